/* Where OCaml 4 counts its minor collections. The profile names the variable of OCaml 5. */
#include "runtimes/runtime.h"

static const struct variable_locator variables[] = {
    {.symbol = "Caml_state"},
    {.symbol = "caml_empty_minor_heap", .way = VARIABLE_INCREMENTED_FIELD},
};

static bool find_counters(struct arena *arena, const struct runtime_process *process,
                          struct own_counters *counters)
{
    uint64_t state, offset = runtime_field(process, "caml_empty_minor_heap");
    if (offset && runtime_read(process, "Caml_state", &state) && state)
        vec_push(arena, &counters->all, {"minor", state + offset, sizeof(uint64_t)});
    return true;
}

const struct runtime ocaml_runtime = {
    .name = "ocaml", .variables = LIST_OF(variables), .find_counters = find_counters};
