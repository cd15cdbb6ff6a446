/*
 * The kernel places a breakpoint only in the memory of a link's thread, and a thread that has
 * exited has none. A perf link can be made again for another thread. A multi link is always the
 * main thread's, but runs for any breakpoint that the process hits, so anchors hold those in place.
 */
#include "kernel/probes.h"

#include <errno.h>

#include "arch/arch.h"
#include "base/units.h"
#include "kernel/links.h"

#define KERNEL_ENOTSUPP 524
#define PERF_CLOSING_NS (100 * NS_PER_MS)

typedef VEC(int) fd_vec;

struct probes {
    struct arena arena;
    struct engine *engine;
    struct link_request request;
    uint64_t *cookies;
    uint32_t first_op, op_count;
    fd_vec links, anchors;
    uint64_t placing_ns; /* the CPU time that arming them took; 0 while they are disarmed */
};

static bool find_room(const struct engine *engine, uint32_t count, uint32_t *first)
{
    uint32_t run = 0;
    for (uint32_t i = 0; i < engine->limits.ops && run < count; i++) {
        run = engine->ops[i].serial ? 0 : run + 1;
        *first = i + 1 - run;
    }
    return run == count;
}

static void add_site(struct probes *probes, const struct gct_target *target,
                     const struct site *site, const struct labels *labels)
{
    struct labels *shared = &probes->engine->labels;
    struct gct_op *first = &probes->engine->ops[probes->first_op + probes->op_count];
    probes->cookies[probes->request.count++] = probes->first_op + probes->op_count;
    for (size_t i = 0; i < site->ops.len; i++) {
        first[i] = site->ops.at[i];
        first[i].label = labels_import(shared, labels, first[i].label, first[i].choices);
        first[i].other_label = labels_import(shared, labels, first[i].other_label, 0);
        first[i].target = (uint16_t)(target - probes->engine->targets);
        first[i].shortcut = (uint8_t)gct_shortcut_for(&first[i], arch->stack_pointer);
    }
    first->site_gate = site->gate;
    first->stepping = site->emulated ? GCT_EMULATED : GCT_MAYBE_STEPPED;
    probes->op_count += (uint32_t)site->ops.len;
}

/* A new serial keeps links that are still closing from running these ops, or their successors. */
static void renew_serial(struct probes *probes)
{
    uint32_t serial = ++probes->engine->last_serial;
    for (uint32_t i = 0; i < probes->op_count; i++)
        probes->engine->ops[probes->first_op + i].serial = serial;
    for (size_t i = 0; i < probes->request.count; i++)
        probes->cookies[i] = (uint64_t)serial << 32 | (uint32_t)probes->cookies[i];
}

struct probes *probes_new(struct engine *engine, const struct gct_target *target, int file,
                          const struct plan *plan, unsigned gate, struct error *error)
{
    const struct site *sites = plan->sites.at;
    size_t count = plan->sites.len;
    uint32_t op_count = 0, first = 0;
    for (size_t i = 0; i < count; i++)
        op_count += sites[i].gate == gate ? (uint32_t)sites[i].ops.len : 0;
    if (!find_room(engine, op_count, &first)) {
        error_set(error, 0, "no room for %u more probe actions; the limit is %u", op_count,
                  engine->limits.ops);
        error->code = ENOSPC;
        error_advise(error, "trace fewer processes or functions at once, or raise --max-targets");
        return NULL;
    }
    struct probes *probes = arena_new_owner(struct probes, .engine = engine, .first_op = first);
    uint64_t *offsets = arena_array(&probes->arena, uint64_t, 3 * count);
    uint64_t *semaphores = offsets + count;
    probes->cookies = semaphores + count;
    const char *path = arena_printf(&probes->arena, "/proc/self/fd/%d", file);
    probes->request = (struct link_request){
        engine->site_program, (int)target->pid, path, 0, offsets, semaphores, probes->cookies};
    for (const struct site *site = sites; site && site < sites + count; site++) {
        if (site->gate != gate)
            continue;
        offsets[probes->request.count] = site->offset;
        semaphores[probes->request.count] = site->semaphore;
        add_site(probes, target, site, &plan->labels);
    }
    renew_serial(probes);
    return probes;
}

void probes_free(struct probes *probes)
{
    if (!probes)
        return;
    probes_disarm(probes);
    for (uint32_t i = 0; i < probes->op_count; i++)
        probes->engine->ops[probes->first_op + i].serial = 0;
    arena_release(&probes->arena);
}

size_t probes_count(const struct probes *probes)
{
    return probes->request.count;
}

static int explain(struct error *error, int code)
{
    if (code == KERNEL_ENOTSUPP)
        return fail(error, "the kernel refuses to probe one of the instructions");
    error_set(error, code, "cannot place probes");
    if (code == EACCES || code == EPERM)
        return advise(error, "run with sudo, or grant CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE; "
                             "`gctrace check` shows what is missing");
    if (code == EINVAL)
        return advise(error, "another tracer may hold the same USDT probe without its semaphore; "
                             "stop that one first");
    return -1;
}

static void close_all(struct probes *probes, fd_vec *fds)
{
    vec_each(fd, fds)
        closer_add(&probes->engine->closer, *fd);
    arena_drop(&probes->arena, fds->at);
    *fds = (fd_vec){0};
}

/* Adds a link or an anchor for each site to `fds`. Returns 0 or a negative errno. */
static int open_each(struct probes *probes, int thread,
                     int (*create)(const struct link_request *, size_t), fd_vec *fds)
{
    struct link_request request = probes->request;
    request.pid = thread;
    for (size_t site = 0; site < request.count; site++) {
        int fd = create(&request, site);
        if (fd < 0)
            return fd;
        vec_push(&probes->arena, fds, fd);
    }
    return 0;
}

/* The old links are closed after the new ones are open, so the breakpoints stay in place. */
static int link_to_thread(struct probes *probes, int thread, struct error *error)
{
    fd_vec fresh = {0};
    renew_serial(probes);
    int status = open_each(probes, thread, links_create_perf, &fresh);
    close_all(probes, status < 0 ? &fresh : &probes->links);
    if (status < 0)
        return explain(error, -status);
    probes->links = fresh;
    return 0;
}

static int anchor_to_thread(struct probes *probes, int thread, struct error *error)
{
    int status = open_each(probes, thread, links_create_anchor, &probes->anchors);
    if (status != -EACCES && status != -EPERM)
        return status < 0 ? explain(error, -status) : 0;
    error_set(error, -status, "cannot keep probes in a process whose main thread has exited");
    return advise(error, "run with sudo, or grant CAP_SYS_ADMIN");
}

static int place(struct probes *probes, int thread, struct error *error)
{
    if (probes->engine->link != LINK_MULTI)
        return link_to_thread(probes, thread, error);
    renew_serial(probes);
    int link = links_create_multi(&probes->request);
    if (link < 0)
        return explain(error, -link);
    vec_push(&probes->arena, &probes->links, link);
    if (thread == probes->request.pid || anchor_to_thread(probes, thread, error) == 0)
        return 0;
    probes_disarm(probes);
    return -1;
}

int probes_arm(struct probes *probes, int thread, struct error *error)
{
    if (probes->links.len || !probes->request.count)
        return 0;
    uint64_t before = thread_cpu_ns();
    if (place(probes, thread, error) < 0)
        return -1;
    probes->placing_ns = thread_cpu_ns() - before + 1;
    pacer_note_placed(&probes->engine->pacer, probes->placing_ns);
    return 0;
}

int probes_move(struct probes *probes, int thread, bool prune, struct error *error)
{
    if (!probes || !probes->links.len)
        return 0;
    if (probes->engine->link != LINK_MULTI)
        return link_to_thread(probes, thread, error);
    if (!prune)
        return anchor_to_thread(probes, thread, error);
    fd_vec old = probes->anchors;
    probes->anchors = (fd_vec){0};
    int status = anchor_to_thread(probes, thread, error);
    close_all(probes, &old);
    return status;
}

uint64_t probes_disarm(struct probes *probes)
{
    /* Perf links close one after another, so the average one waits for half of the others. */
    uint64_t lingers_ns =
        probes->engine->link == LINK_PERF ? PERF_CLOSING_NS * probes->links.len / 2 : 0;
    if (probes->placing_ns)
        pacer_note_removed(&probes->engine->pacer, probes->placing_ns);
    probes->placing_ns = 0;
    close_all(probes, &probes->links);
    close_all(probes, &probes->anchors);
    return lingers_ns;
}

void probes_release_children(struct probes *probes)
{
    if (!probes || !probes->links.len || probes->engine->link != LINK_MULTI)
        return;
    /*
     * Closing a link makes the kernel check again which processes need its breakpoints. This extra
     * link has no cookies, so its hits do nothing.
     */
    struct link_request request = probes->request;
    request.cookies = NULL;
    int link = links_create_multi(&request);
    if (link >= 0)
        closer_add(&probes->engine->closer, link);
}
