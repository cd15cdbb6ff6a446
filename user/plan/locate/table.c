/* Nameless functions that a table lists beside their names, as interpreters do with built-ins. */
#include "binary/elf/pointers.h"
#include "binary/flow/references.h"
#include "plan/locate/spots.h"

static bool starts_function(struct binary *binary, uint64_t address)
{
    const struct segment *segment = elf_file_segment(binary->file, address);
    struct range range;
    return segment && segment->executable && binary_range(binary, address, &range) &&
           range.start == address;
}

int locate_listed(struct binary *binary, const char *name, const struct locator *locator,
                  struct located *found, struct error *error)
{
    u64_vec texts = references_strings(&binary->arena, binary->file, name);
    u64_vec functions = {0};
    vec_each(text, &texts) {
        u64_vec entries = pointers_to(&binary->arena, binary->file, *text);
        vec_each(entry, &entries) {
            uint64_t function = pointer_at(binary->file, *entry + (uint64_t)locator->distance);
            if (starts_function(binary, function))
                u64_vec_add(&binary->arena, &functions, function);
        }
    }
    if (functions.len > 1 && !locator->each)
        return fail(error, "the %s is ambiguous", found->how);
    vec_each(function, &functions)
        if (add_function(binary, *function, false, found, error) < 0)
            return -1;
    return 0;
}
