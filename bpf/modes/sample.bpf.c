/* --sample: at each tick of a thread's CPU clock, counts where it is if it has a phase open. */
#include "gctrace/modes/sample.h"

#include "registers.h"
#include "routines.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 32768);
    __type(key, struct gct_sample_key);
    __type(value, __u64);
} sample_counts SEC(".maps");

/* Each key once, so that userspace can get hold of its file while the process still lives. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 512 << 10);
} sample_keys SEC(".maps");

/* A span stays on the thread's stack until the next probe, even if its end was missed. */
GCT_INLINE bool is_running(const struct gct_thread *thread, const struct gct_span *span,
                           const struct gct_target *target, __u64 stack_pointer)
{
    if (!gct_is_armed_since(target, span->gate, thread->epoch))
        return false;
    return !span->frame || (span->flags & GCT_LINGERS) || stack_pointer <= span->frame;
}

/* A pause that another thread may end is on no thread's stack. Returns its name, or 0. */
GCT_INLINE __u32 keyed_pause_of(const struct gct_thread *thread, const struct gct_target *target)
{
    for (__u32 place = 0; place < GCT_OPEN_PAUSES; place++) {
        const struct gct_open_pause *pause = &target->open_pauses[place];
        if (pause->start && target->pause_owners[place] >> 63 &&
            pause->thread == thread->batch.thread)
            return pause->path[0];
    }
    return 0;
}

GCT_INLINE __u64 *add_key(const struct gct_thread *thread, const struct gct_sample_key *key)
{
    struct gct_sample_key *notice = bpf_ringbuf_reserve(&sample_keys, sizeof(*notice), 0);
    if (!notice) {
        count_loss(thread, GCT_EVENTS_DROPPED);
        return NULL;
    }
    *notice = *key;
    __u64 zero = 0;
    if (bpf_map_update_elem(&sample_counts, key, &zero, BPF_NOEXIST) == 0)
        bpf_ringbuf_submit(notice, 0);
    else
        bpf_ringbuf_discard(notice, 0);
    __u64 *count = bpf_map_lookup_elem(&sample_counts, key);
    if (!count)
        count_loss(thread, GCT_MAP_FULL);
    return count;
}

SEC("perf_event")
int on_tick(void *context)
{
    struct gct_thread *thread = known_thread();
    if (!thread)
        return 0;
    const struct gct_target *target = target_of(thread);
    if (!target || !target->live || target->serial != thread->serial)
        return 0;

    /* User registers, so that kernel time, as in page faults, goes to the code that caused it. */
    const struct pt_regs *regs = (const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
    struct gct_sample_key key = {.pc = program_counter(regs), .serial = thread->serial};
    for (__u32 depth = 0; depth < GCT_MAX_DEPTH && depth < thread->depth; depth++) {
        if (!is_running(thread, &thread->spans[depth], target, user_stack_pointer(regs)))
            break;
        key.path[depth] = thread->spans[depth].name;
        key.depth = depth + 1;
    }
    if (key.depth)
        key.is_unarmed = !is_timed_in_full(thread, gct_span_at(thread, key.depth - 1), target);
    else if ((key.path[0] = keyed_pause_of(thread, target)))
        key.depth = 1;
    if (!key.depth)
        return 0;
    __u64 *count = bpf_map_lookup_elem(&sample_counts, &key) ?: add_key(thread, &key);
    if (count)
        __sync_fetch_and_add(count, 1);
    return 0;
}
