/*
 * The routine of --alloc: sends each allocation to userspace with enough of the stack to find its
 * source line. An event is made from one hit, so disarming the sites can never mix two up.
 */
#include "alloc_sizes.h"
#include "registers.h"
#include "routines.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define PAGE 4096
#define WAKE_AT (1 << 20)

const volatile __u32 labels[GCT_ALLOC_ROUTINES] = {0};

struct draft {
    struct gct_alloc_event event;
    bool waiting; /* for Boehm's collector to choose the size class */
    bool uncollectable;
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct draft);
} drafts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, GCT_ALLOC_RING);
} events SEC(".maps");

GCT_INLINE void capture(struct gct_alloc_event *event, const struct gct_thread *thread, __u64 pc)
{
    event->serial = thread->serial;
    event->requested = event->taken = event->grown = 0;
    event->pc = pc;
    __builtin_memcpy(event->regs, thread->regs, sizeof(event->regs));

    /* A read that runs off the end of the stack fails as a whole. */
    const void *top = (const void *)thread->stack_pointer;
    __u32 size = GCT_ALLOC_STACK;
    if (bpf_probe_read_user(event->stack, size, top) < 0) {
        size = (__u32)gct_index(~thread->stack_pointer, PAGE) + 1;
        if (bpf_probe_read_user(event->stack, size, top) < 0)
            size = 0;
    }
    event->stack_size = size;
}

GCT_INLINE void send(struct gct_alloc_event *event, const struct gct_thread *thread)
{
    /* A wakeup costs more than the rest of the hit, so there is one for each batch. */
    __u64 queued = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA);
    bool wake = queued >= WAKE_AT && queued < WAKE_AT + 2 * sizeof(*event);
    if (bpf_ringbuf_output(&events, event, sizeof(*event),
                           wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) < 0)
        count_loss(thread, GCT_EVENTS_DROPPED);
}

GCT_INLINE void send_once_sized(struct draft *draft, const struct gct_thread *thread)
{
    draft->event.taken = boehm_size(thread, draft->event.requested, draft->uncollectable);
    draft->waiting = !draft->event.taken;
    if (!draft->waiting)
        send(&draft->event, thread);
}

GCT_INLINE void record(struct draft *draft, const struct gct_thread *thread, __u64 pc)
{
    struct gct_alloc_event *event = &draft->event;
    __u32 label = thread->routine_label;
    __u64 amount = thread->arguments[0], second = thread->arguments[1];

    if (draft->waiting && event->serial == thread->serial)
        send_once_sized(draft, thread);
    if (label == labels[GCT_BOEHM_REFILLED])
        return;
    if (draft->waiting)
        count_loss(thread, GCT_EVENTS_DROPPED);
    draft->waiting = false;

    capture(event, thread, pc);
    draft->uncollectable = label == labels[GCT_ALLOCATE_BOEHM_UNCOLLECTABLE];
    if (label == labels[GCT_ALLOCATE_BOEHM] || draft->uncollectable) {
        event->requested = amount;
        send_once_sized(draft, thread);
        return;
    }
    if (label == labels[GCT_GROW]) {
        event->grown = amount * second;
    } else if (label == labels[GCT_ALLOCATE_D_BIN]) {
        event->requested = amount;
        event->taken = d_bin_size(amount);
    } else if (label == labels[GCT_ALLOCATE]) {
        event->requested = amount;
        event->taken = round_up_to(amount, second);
    } else {
        return;
    }
    send(event, thread);
}

SEC("uprobe")
int on_allocation(struct pt_regs *regs)
{
    struct gct_thread *thread = known_thread();
    if (!thread)
        return 0;
    struct draft *draft = bpf_task_storage_get(&drafts, bpf_get_current_task_btf(), NULL,
                                               BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (draft)
        record(draft, thread, program_counter(regs));
    else
        count_loss(thread, GCT_MAP_FULL);

    struct gct_target *target = target_of(thread);
    if (target)
        __sync_fetch_and_add(&target->gates[GCT_TIER_COUNTERS].extra_ns,
                             bpf_ktime_get_ns() - thread->now);
    return run_routines(regs, thread);
}
