/* --stacks: copies the registers and the top of the stack at a pause's end or an `origin` site. */
#define CAPTURED_PAGES GCT_STACK_PAGES

#include "gctrace/modes/stacks.h"

#include "modes/capture.h"
#include "modes/script.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 32 << 20);
} stack_events SEC(".maps");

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
    event->serial = thread->serial;
    capture_thread(&event->capture, event->pages, thread, regs);
    copy_script(event);
    bpf_ringbuf_submit(event, 0);

    thread->meter.owed_ns += charge_routine(thread, began);
    return run_routines(regs, thread);
}
