#include "proc/captured.h"

#include <string.h>

#include "arch/arch.h"

struct captured captured_from(const struct gct_capture *capture, const void *pages)
{
    struct captured thread = {.pc = capture->pc,
                              .stack = (const uint8_t *)pages + capture->start,
                              .stack_size = capture->end - capture->start,
                              .pins = capture->pins,
                              .pin_count = capture->pin_count};
    memcpy(thread.regs, capture->regs, sizeof(thread.regs));
    return thread;
}

uint64_t captured_word(const struct captured *thread, uint64_t address)
{
    uint64_t word = 0, offset = address - thread->regs[arch->stack_pointer];
    if (offset < thread->stack_size && thread->stack_size - offset >= sizeof(word))
        memcpy(&word, thread->stack + offset, sizeof(word));
    return word;
}
