#include "modes/mode.h"

#include <bpf/libbpf.h>

int mode_map(const struct mode_run *run, const char *name)
{
    return bpf_object__find_map_fd_by_name(run->object, name);
}
