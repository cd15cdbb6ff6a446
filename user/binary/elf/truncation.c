#include "binary/elf/truncation.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* A signal handler has no other way to its data. */
static struct truncation_guard *guards;
static struct sigaction previous;
static uintptr_t page_size;

static bool replace_with_zeros(struct truncation_guard *guard, uintptr_t address)
{
    uintptr_t start = (uintptr_t)guard->start, page = address - address % page_size;
    if (start && address - start >= guard->size)
        return false;
    guard->tripped = true;
    return mmap((void *)page, start ? start + guard->size - page : page_size, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    struct truncation_guard *guard = info->si_code == BUS_ADRERR ? guards : NULL;
    while (guard && !replace_with_zeros(guard, (uintptr_t)info->si_addr))
        guard = guard->next;
    if (!guard) {
        sigaction(number, &previous, NULL);
        raise(number);
    }
    errno = saved;
}

void truncation_guard_begin(struct truncation_guard *guard)
{
    if (!page_size) {
        page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
                  &previous);
    }
    *guard = (struct truncation_guard){.next = guards};
    guards = guard;
}

void truncation_guard_cover(struct truncation_guard *guard, const void *start, size_t size)
{
    guard->start = start;
    guard->size = size;
}

void truncation_guard_end(struct truncation_guard *guard)
{
    struct truncation_guard **link = &guards;
    while (*link && *link != guard)
        link = &(*link)->next;
    if (*link)
        *link = guard->next;
}
