/* The routines of --types: what becomes of the objects of each type. */
#include "runtimes/type_routines.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("uprobe")
int on_types(struct pt_regs *regs)
{
    struct gct_thread *thread = known_thread();
    if (!thread)
        return 0;
    struct gct_target *target = target_of(thread);
    if (target && accepted_target(thread))
        count_types(thread, target);
    return run_routines(regs, thread);
}
