#include "runtimes/routines.h"

#include "runtimes/allocators.h"
#include "runtimes/moarvm/types.h"

const struct routines *routines_of(enum trace_mode mode)
{
    static const struct routines *const known[TRACE_MODES] = {
        [MODE_ALLOC] = &allocator_routines,
        [MODE_TYPES] = &moarvm_type_routines,
    };
    return known[mode];
}
