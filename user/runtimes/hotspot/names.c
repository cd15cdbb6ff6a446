#include "runtimes/hotspot/names.h"

#include <string.h>
#include <sys/param.h>

#define HAS_LINES 1
#define LONG_STEP 255 /* in a table of lines */
#define LAST_BYTE_BELOW 192
#define SKIPS_ZERO_FROM 20

/* NULL unless it looks like a name. */
static char *symbol_text(struct arena *arena, const struct hotspot *jvm, uint64_t symbol)
{
    if (!symbol || symbol % sizeof(uint32_t))
        return NULL;
    size_t length = MIN(vm_get(jvm, symbol, jvm->vm.symbol_length), JIT_MAX_NAME);
    char *text = remote_text(arena, jvm->remote, symbol + jvm->vm.symbol_text.value, length);
    bool is_name = length && strlen(text) == length;
    for (const char *at = text; *at; at++)
        is_name &= (unsigned char)*at >= ' ';
    return is_name ? text : NULL;
}

static const char *element_name(char *descriptor)
{
    static const char *const primitives[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (*descriptor == *primitives[i])
            return primitives[i] + 1;
    descriptor[strcspn(descriptor, ";")] = '\0';
    return descriptor + (*descriptor == 'L');
}

const char *hotspot_class_name(struct arena *arena, const struct hotspot *jvm, uint64_t class)
{
    char *text = symbol_text(arena, jvm, vm_get(jvm, class, jvm->vm.class_name));
    if (!text)
        return NULL;
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '.';
    size_t dimensions = strspn(text, "[");
    const char *name = dimensions ? element_name(text + dimensions) : text;
    while (dimensions--)
        name = arena_printf(arena, "%s[]", name);
    return name;
}

/* Each byte counts 64 times as much as the one before, and a small one is the last. */
uint32_t hotspot_take_number(const struct hotspot *jvm, uint64_t *address)
{
    uint32_t number = 0, byte = LAST_BYTE_BELOW;
    for (unsigned shift = 0; shift <= 24 && byte >= LAST_BYTE_BELOW; shift += 6) {
        byte = (uint32_t)remote_number(jvm->remote, (*address)++, 1);
        number += (byte - (jvm->release >= SKIPS_ZERO_FROM)) << shift;
    }
    return number;
}

/* The lowest bit is the sign. The result is added modulo 2^32. */
static uint32_t take_change(const struct hotspot *jvm, uint64_t *address)
{
    uint32_t number = hotspot_take_number(jvm, address);
    return number & 1 ? ~(number >> 1) : number >> 1;
}

/* A table of steps in the bytecode and the source follows the bytecode, in no order. */
static uint32_t line_of(const struct hotspot *jvm, uint64_t body, uint32_t wanted)
{
    const struct vm_facts *vm = &jvm->vm;
    uint64_t size = vm_get(jvm, body, vm->bytecode_size), at = body + vm->body_size.value + size;
    if (!(vm_get(jvm, body, vm->body_flags) & HAS_LINES) || wanted >= size)
        return 0;
    uint32_t offset = 0, line = 0, nearest = 0, nearest_line = 0;
    for (uint32_t step; (step = (uint32_t)remote_number(jvm->remote, at++, 1));) {
        offset += step == LONG_STEP ? take_change(jvm, &at) : step / 8;
        line += step == LONG_STEP ? take_change(jvm, &at) : step % 8;
        if (offset == wanted)
            return line;
        if (offset < wanted && offset >= nearest) {
            nearest = offset;
            nearest_line = line;
        }
    }
    return nearest_line;
}

static const char *pool_text(struct arena *arena, const struct hotspot *jvm, uint64_t pool,
                             uint64_t index)
{
    uint64_t entry = pool + jvm->vm.pool_size.value + index * sizeof(uint64_t);
    return index ? symbol_text(arena, jvm, remote_word(jvm->remote, entry)) : NULL;
}

struct source_frame hotspot_method_frame(struct arena *arena, const struct hotspot *jvm,
                                         uint64_t method, uint32_t offset)
{
    const struct vm_facts *vm = &jvm->vm;
    uint64_t body = vm_get(jvm, method, vm->body), pool = vm_get(jvm, body, vm->pool),
             holder = vm_get(jvm, pool, vm->pool_holder);
    const char *class = hotspot_class_name(arena, jvm, holder),
               *name = pool_text(arena, jvm, pool, vm_get(jvm, body, vm->name_index));
    if (!class || !name)
        return (struct source_frame){0};
    uint64_t file =
        vm_get(jvm, pool, vm->pool_file_index) ?: vm_get(jvm, holder, vm->class_file_index);
    return (struct source_frame){arena_printf(arena, "%s.%s", class, name),
                                 pool_text(arena, jvm, pool, file),
                                 .line = line_of(jvm, body, offset)};
}
