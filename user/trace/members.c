#include "trace/members.h"

#include <unistd.h>

#include "base/text.h"
#include "sandbox/service.h"

void member_drop(void *context)
{
    struct member *member = context;
    struct members *members = member->members;
    engine_unwatch(members->tracer->engine, member->subject.process.pid);
    subject_end_image(&member->subject);
    loop_remove(members->loop, &member->exit);
    process_close(&member->subject.process);
    for (size_t i = 0; i < members->all.len; i++)
        if (members->all.at[i] == member)
            members->all.at[i] = members->all.at[--members->all.len];
    arena_drop(&members->arena, member->complaint);
    arena_drop(&members->arena, member);
}

/* A member that has exited is dropped here, because its pid may be a new process's already. */
struct member *members_find(const struct members *members, int pid)
{
    vec_each(member, &members->all) {
        if ((*member)->subject.process.pid != pid)
            continue;
        if (!process_has_exited(&(*member)->subject.process))
            return *member;
        member_drop(*member);
        break;
    }
    return NULL;
}

/* Not twice in a row: if a fork's notice is read after the exec, one image is begun twice. */
void member_complain(struct member *member, const struct error *error)
{
    struct members *members = member->members;
    if (process_has_exited(&member->subject.process) || text_equal(member->complaint, error->what))
        return;
    arena_drop(&members->arena, member->complaint);
    member->complaint = arena_strdup(&members->arena, error->what);
    members->tracer->options.on_failure(members->tracer->options.context, error);
}

struct member *members_add(struct members *members, struct process process, enum patience patience,
                           bool named, struct error *error)
{
    struct member *member = arena_new(&members->arena, struct member);
    *member = (struct member){
        .subject = {members->tracer, process, patience}, .members = members, .named = named};
    vec_push(&members->arena, &members->all, member);
    uint32_t flags = (patience == WAIT_HELD ? GCT_WATCH_HOLD : 0) |
                     (process.pid == members->own_child ? GCT_WATCH_OWN_CHILD : 0) |
                     (members->tracer->options.follow ? GCT_WATCH_CHILDREN : 0);
    if (loop_add(members->loop, &member->exit, process.pidfd, member_drop, member, error) == 0 &&
        engine_watch(members->tracer->engine, process.pid, flags, error) == 0)
        return member;
    member_drop(member);
    return NULL;
}

bool members_select(const struct members *members, const struct process *process)
{
    return members->tracer->options.selectors &&
           selectors_match(members->tracer->options.selectors, process);
}

/* To look at a sandbox may take another. One that has only just started has no command line. */
static bool is_own_sandbox(const struct process *process)
{
    struct arena scratch = {0};
    const char *command = process_command(&scratch, process);
    bool own =
        (!*command || text_starts(command, SANDBOX_PROGRAM)) && process_parent(process) == getpid();
    arena_release(&scratch);
    return own;
}

struct member *members_adopt(struct members *members, int pid, const struct member *parent,
                             bool just_forked)
{
    struct process process;
    struct error error;
    if (members_find(members, pid))
        return NULL;
    if (process_open(&process, pid, &error) < 0 ||
        (!parent && !members_select(members, &process)) || is_own_sandbox(&process)) {
        process_close(&process);
        engine_unwatch(members->tracer->engine, pid);
        return NULL;
    }
    enum patience patience = parent ? parent->subject.patience : WAIT_POLLING;
    struct member *member =
        members_add(members, process, patience == MUST_MATCH_NOW ? WAIT_RUNNING : patience,
                    parent && parent->named, &error);
    if (!member) {
        members->tracer->options.on_failure(members->tracer->options.context, &error);
        return NULL;
    }
    member->subject.ran_unprobed = just_forked;
    if (subject_begin_image(&member->subject, just_forked, &error) < 0)
        member_complain(member, &error);
    return member;
}

void members_adopt_children(struct members *members, const struct member *parent)
{
    struct arena scratch = {0};
    u64_vec children = process_children(&scratch, &parent->subject.process);
    vec_each(pid, &children) {
        const struct member *child = members_adopt(members, (int)*pid, parent, false);
        if (child)
            members_adopt_children(members, child);
    }
    arena_release(&scratch);
}

void members_scan(struct members *members)
{
    struct arena scratch = {0};
    u64_vec pids = members->tracer->options.selectors ? process_all(&scratch) : (u64_vec){0};
    vec_each(pid, &pids)
        members_adopt(members, (int)*pid, NULL, false);
    arena_release(&scratch);
}

struct member *members_longest_waiting(const struct members *members)
{
    struct member *longest = NULL;
    vec_each(member, &members->all) {
        uint64_t since = subject_waiting_since(&(*member)->subject);
        if (since && (!longest || since < subject_waiting_since(&longest->subject)))
            longest = *member;
    }
    return longest;
}

static void refresh(struct member *member)
{
    struct error error;
    if (subject_refresh(&member->subject, &error) < 0)
        member_complain(member, &error);
}

/* They take turns, a file each, so that one with many slow files cannot keep the others waiting. */
void members_resume(struct members *members)
{
    struct modules *modules = &members->tracer->modules;
    if (modules->inquiry)
        return;
    for (struct member *next; !modules->inquiry && (next = members_longest_waiting(members));)
        refresh(next);
    /* The one that asked last has its answer, and may need no further turn. */
    vec_each(member, &members->all)
        if ((*member)->subject.target && (*member)->subject.target->survey.asked.module)
            refresh(*member);
    modules_rest(modules);
}
