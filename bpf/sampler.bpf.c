/*
 * The sampler looks at the threads of chosen processes without any probe: at a running one on the
 * scheduler's tick, which interrupts it anyway, and at the others when userspace asks. It sends
 * each sighting to userspace, which unwinds the stack to see where in a pause the thread is.
 *
 * It also marks the pauses that probes are timing, if it sees them for long enough to report them.
 * Windows then leave out exactly what the sampler adds, however the ticks happen to fall.
 */
#include "gctrace/sightings.h"

#include "pids.h"
#include "registers.h"
#include "routines.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Enough for a collector's own frames. A thread that is known to be in a pause gets them all. */
#define FEW_PAGES 3
/* For what the program cannot time: the tracepoint, and the cache lines that it displaces. */
#define UNTIMED_COST_NS 500

const volatile __u64 least_gap_ns = 0; /* between two sightings of a running thread */
const volatile __u64 overdue_ns = 0;   /* a thread without a tick for so long is not running */

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, GCT_SIGHTING_RING);
} sightings SEC(".maps");

/* From a pid to the slot of its target. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, __u32);
} sampled SEC(".maps");

struct last_sighting {
    __u64 time, ticked_at;
    __u64 switches; /* at the last copy of its stack while it was not running; otherwise 0 */
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct last_sighting);
} last_sightings SEC(".maps");

struct look {
    struct task_struct *task;
    struct gct_target *target;
    struct gct_thread *paused; /* if probes saw its pause begin */
    __u64 time;
    __u8 state, copy;
};

GCT_INLINE struct gct_target *sampled_target(const struct task_struct *task)
{
    __u32 pid = visible_number((__u64)BPF_CORE_READ(task, group_leader, thread_pid));
    const __u32 *slot = bpf_map_lookup_elem(&sampled, &pid);
    struct gct_target *target = slot ? bpf_map_lookup_elem(&targets, slot) : NULL;
    return target && target->live ? target : NULL;
}

/* Only a program that may sleep can read the memory of another process than the current one. */
GCT_INLINE bool read_memory(struct task_struct *other, void *to, __u32 size, __u64 from)
{
    return !(other ? bpf_copy_from_user_task(to, size, (const void *)from, other, 0)
                   : bpf_probe_read_user(to, size, (const void *)from));
}

GCT_INLINE bool read_state(struct task_struct *other, const struct gct_watching *watching,
                           __u64 *words)
{
    for (int i = 0; i < GCT_STATE_WORDS && watching->addresses[i]; i++)
        if (!read_memory(other, &words[i], sizeof(*words), watching->addresses[i]))
            return false;
    return true;
}

GCT_INLINE void describe_spans(struct gct_sighting *sighting, const struct gct_thread *paused)
{
    sighting->pause_start = paused ? paused->pause_start : 0;
    sighting->depth = paused ? (__u8)paused->depth : 0;
    for (int depth = 0; paused && depth < GCT_MAX_DEPTH; depth++) {
        sighting->names[depth] = paused->spans[depth].name;
        sighting->rules[depth] = paused->spans[depth].rule;
    }
}

/* Page by page, because a read that runs past the end of the stack yields nothing at all. */
GCT_INLINE bool send(const struct look *look, struct task_struct *other, const __u64 pages)
{
    struct gct_sighting *sighting =
        bpf_ringbuf_reserve(&sightings, sizeof(*sighting) + pages * GCT_SIGHTING_PAGE, 0);
    if (!sighting)
        return false;
    const struct gct_watching *watching = &look->target->watching;
    const struct pt_regs *regs = (const void *)bpf_task_pt_regs(look->task);
    const struct task_struct *task = look->task;
    sighting->time = look->time;
    sighting->serial = look->target->serial;
    sighting->thread = visible_number((__u64)BPF_CORE_READ(task, thread_pid));
    sighting->state = look->state;
    sighting->copy = look->copy;
    sighting->minor_faults = task->min_flt;
    sighting->major_faults = task->maj_flt;
    sighting->pc = program_counter(regs);
    copy_registers(sighting->regs, regs);
    describe_spans(sighting, look->paused);
    sighting->has_words = watching->addresses[0] && read_state(other, watching, sighting->words);
    __u64 first = user_stack_pointer(regs) & -GCT_SIGHTING_PAGE;
    sighting->start = sighting->end = user_stack_pointer(regs) % GCT_SIGHTING_PAGE;
    for (__u64 at = 0; at < pages * GCT_SIGHTING_PAGE; at += GCT_SIGHTING_PAGE) {
        if (!read_memory(other, (char *)(sighting + 1) + at, GCT_SIGHTING_PAGE, first + at))
            break;
        sighting->end = (__u16)(at + GCT_SIGHTING_PAGE);
    }
    bpf_ringbuf_submit(sighting, watching->purposes & GCT_WAKE_READER ? BPF_RB_FORCE_WAKEUP
                                                                      : BPF_RB_NO_WAKEUP);
    return true;
}

/* The thread's state, if probes saw it begin a pause and will see it end. */
GCT_INLINE struct gct_thread *paused_thread(const struct look *look)
{
    struct gct_thread *thread = bpf_task_storage_get(&threads, look->task, NULL, 0);
    const struct gct_target *target = look->target;
    return thread && thread->serial == target->serial && thread->pause_start && thread->depth &&
                   gct_is_armed_since(target, thread->spans[0].gate, thread->epoch)
               ? thread
               : NULL;
}

/* Notes the sighting in a pause that probes saw begin. Returns whether userspace wants it. */
GCT_INLINE bool mark_pause(const struct look *look, struct gct_thread *thread)
{
    const struct gct_watching *watching = &look->target->watching;
    const struct gct_span *root = &thread->spans[0];
    bool is_watched = gct_has(watching->gates, root->gate);
    thread->sighted_at = thread->sighted_at ?: look->time;
    thread->is_long = is_watched && look->time - thread->sighted_at >= watching->long_ns;
    if ((watching->purposes & GCT_WEIGH_CALLS) ||
        (is_watched && !is_timed_in_full(thread, root, look->target)))
        thread->was_sent = true;
    return thread->was_sent;
}

GCT_INLINE void look_at(struct look *look, struct task_struct *other)
{
    const struct gct_watching *watching = &look->target->watching;
    __u32 flag = 1;
    look->paused = paused_thread(look);
    if (!look->paused && !(watching->purposes & GCT_FIND_PAUSES))
        return;
    if (!look->paused && watching->flag_address)
        read_memory(other, &flag, sizeof(flag), watching->flag_address);
    if (look->paused ? !mark_pause(look, look->paused) : !flag)
        look->copy = GCT_NO_PAUSE;
    bool is_sent = look->copy != GCT_NEW_STACK              ? send(look, other, 0)
                   : look->paused || watching->flag_address ? send(look, other, GCT_SIGHTING_PAGES)
                                                            : send(look, other, FEW_PAGES);
    if (!is_sent)
        __sync_fetch_and_add(&look->target->lost[GCT_EVENTS_DROPPED], 1);
}

/* The tick is a hard timer. Which other ones there are does no harm, since sightings are timed. */
SEC("raw_tp/hrtimer_expire_entry")
int on_timer(struct bpf_raw_tracepoint_args *context)
{
    const struct hrtimer *timer = (const void *)context->args[0];
    struct look look = {.task = bpf_get_current_task_btf(), .copy = GCT_NEW_STACK};
    if (!look.task->mm || !BPF_CORE_READ(timer, is_hard) ||
        !(look.target = sampled_target(look.task)))
        return 0;
    struct last_sighting *last =
        bpf_task_storage_get(&last_sightings, look.task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    look.time = bpf_ktime_get_ns();
    if (!last || look.time - last->time < least_gap_ns)
        return 0;
    *last = (struct last_sighting){.time = look.time, .ticked_at = look.time};
    look.target->watching.ticked_at = look.time;
    look_at(&look, NULL);
    __sync_fetch_and_add(&look.target->gates[GCT_SAMPLER_GATE].spent_ns,
                         bpf_ktime_get_ns() - look.time + UNTIMED_COST_NS);
    return 0;
}

/* The member's size differs between kernels. */
GCT_INLINE bool is_on_cpu(const struct task_struct *task)
{
    return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

GCT_INLINE enum gct_thread_state state_of(const struct task_struct *task)
{
    const struct cfs_rq *queue = BPF_CORE_READ(task, se.cfs_rq);
    if (task->__state)
        return GCT_BLOCKED;
    return bpf_core_field_exists(queue->throttle_count) && BPF_CORE_READ(queue, throttle_count)
               ? GCT_THROTTLED
               : GCT_QUEUED;
}

/* A pause that is blocked, or waits for a CPU, has no ticks. */
SEC("iter.s/task")
int on_poll(struct bpf_iter__task *context)
{
    struct look look = {.task = context->task, .time = bpf_ktime_get_ns()};
    if (!look.task || is_on_cpu(look.task) || !(look.target = sampled_target(look.task)))
        return 0;
    struct last_sighting *last =
        bpf_task_storage_get(&last_sightings, look.task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!last || (look.time - last->ticked_at < overdue_ns && !look.task->__state))
        return 0;
    __u64 switches = look.task->nvcsw + look.task->nivcsw;
    look.state = state_of(look.task);
    look.copy = last->switches == switches ? GCT_SAME_STACK : GCT_NEW_STACK;
    look_at(&look, look.task);
    last->time = look.time;
    last->switches = look.copy == GCT_NO_PAUSE ? 0 : switches;
    return 0;
}

/* From Linux 6.16, a process still has its memory here. Before, it seems to be in no pause. */
SEC("raw_tp/sched_process_exit")
int on_last_moment(void *context)
{
    struct look look = {.task = bpf_get_current_task_btf(), .copy = GCT_NEW_STACK};
    if (!(look.target = sampled_target(look.task)))
        return 0;
    look.time = bpf_ktime_get_ns();
    look_at(&look, NULL);
    return 0;
}
