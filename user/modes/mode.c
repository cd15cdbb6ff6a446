#include "modes/mode.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <string.h>

int mode_map(const struct mode_run *run, const char *name)
{
    return bpf_object__find_map_fd_by_name(run->object, name);
}

const struct interpreter *mode_interpreter(const struct mode_start *start, struct arena *arena,
                                           struct interpreted *process)
{
    for (size_t i = 0; i < start->plans.len; i++) {
        const struct plan *plan = start->plans.at[i];
        const struct interpreter *interpreter = interpreter_of(plan->runtime);
        if (!interpreter)
            continue;
        *process =
            (struct interpreted){.clues = memcpy(arena_alloc(arena, 1, sizeof(plan->clues)),
                                                 plan->clues, sizeof(plan->clues)),
                                 .bias = start->biases.at[i],
                                 .memory = process_open_file(start->process, "mem", O_RDONLY)};
        return interpreter;
    }
    return NULL;
}
