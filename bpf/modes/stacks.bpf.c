/* --stacks: copies the registers and the top of the stack at a pause's end or an `origin` site. */
#include "modes/script.h"
#include "registers.h"
#include "routines.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 32 << 20);
} stack_events SEC(".maps");

/* Page by page, because a read that runs past the end of the stack yields nothing at all. */
GCT_INLINE void copy_stack(struct gct_stack_event *event, __u64 stack_pointer)
{
    event->start = stack_pointer % GCT_STACK_PAGE;
    event->end = event->start;
    const char *from = (const char *)(stack_pointer - event->start);
    for (__u64 page = 0; page < GCT_STACK_PAGES; page++) {
        if (bpf_probe_read_user(event->pages[page], GCT_STACK_PAGE, from + page * GCT_STACK_PAGE))
            break;
        event->end = (page + 1) * GCT_STACK_PAGE;
    }
}

SEC("uprobe")
int on_stack(struct pt_regs *regs)
{
    struct gct_thread *thread = known_thread();
    if (!thread)
        return 0;
    __u64 began = bpf_ktime_get_ns();
    const struct gct_target *target = target_of(thread);
    bool is_origin = !thread->has_ended_pause;
    thread->has_ended_pause = false;
    struct gct_stack_event *event = bpf_ringbuf_reserve(&stack_events, sizeof(*event), 0);
    if (!event) {
        count_loss(thread, GCT_STACKS_DROPPED);
        return run_routines(regs, thread);
    }
    event->pause_ns = thread->ended_pause_ns;
    event->collections = target ? target->collections : 0;
    event->is_origin = is_origin;
    bpf_get_current_comm(event->thread, sizeof(event->thread));
    event->pc = program_counter(regs);
    __builtin_memcpy(event->regs, thread->regs, sizeof(event->regs));
    event->serial = thread->serial;
    copy_stack(event, thread->stack_pointer);
    copy_script(event);
    bpf_ringbuf_submit(event, 0);

    thread->meter.owed_ns += charge_routine(thread, began);
    return run_routines(regs, thread);
}
