#include "kernel/engine.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "gctrace/events.h"
#include "kernel/links.h"

#include "base/skeleton.h"

#include <gctrace.skel.h>

#define ROOM_TO_LOAD ((size_t)32 << 20) /* mostly for the kernel's BTF */

PRINTF(2, 0) static int log_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
    return level != LIBBPF_DEBUG && getenv("GCTRACE_DEBUG") ? vfprintf(stderr, format, args) : 0;
}

static int deliver_notice(void *context, void *data, size_t size)
{
    struct engine *engine = context;
    const struct gct_notice *notice = data;
    (void)size;
    engine->latest_notice_ns = notice->time_ns;
    if (engine->on_notice)
        engine->on_notice(engine->context, notice);
    return -EAGAIN; /* makes libbpf stop after this one */
}

static void *share(const struct bpf_map *map)
{
    void *memory = mmap(NULL, (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map),
                        PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool has_room_to_load(void)
{
    void *room =
        mmap(NULL, ROOM_TO_LOAD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, ROOM_TO_LOAD) == 0;
}

/*
 * When libbpf runs out of descriptors or memory, it tries fallbacks and reports their errors
 * instead. So this checks for a shortage before it trusts `code`.
 */
static int refuse(struct error *error, int code, const char *action)
{
    if (file_check_spare(error, MAX_SPARE_DESCRIPTORS) < 0)
        code = error->code;
    else if (!has_room_to_load())
        code = ENOMEM;
    error_set(error, code, "cannot %s", action);
    if (code == EPERM)
        return advise(error,
                      "kernel lockdown or a security module may forbid programs that read memory");
    if (code == EACCES || code == EINVAL || code == E2BIG) {
        struct utsname system;
        uname(&system);
        error_set(error, 0, "cannot %s: this kernel (%s) refuses them", action, system.release);
        return advise(error, "gctrace is tested on Linux " OLDEST_TESTED_KERNEL
                             " and later; GCTRACE_DEBUG=1 shows what the kernel's verifier says");
    }
    return advise(
        error,
        "`gctrace check` tests this kernel, and GCTRACE_DEBUG=1 shows the kernel's own message");
}

static int load(struct engine *engine, struct error *error)
{
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) < 0)
        return fail_errno(error, errno, "cannot read /proc/self/ns/pid");
    struct gctrace_bpf *skeleton = engine->skeleton = gctrace_bpf__open();
    if (!skeleton)
        return refuse(error, errno, "open the BPF programs");
    skeleton->rodata->pid_namespace = (uint32_t)pid_namespace.st_ino;
    bpf_map__set_max_entries(skeleton->maps.ops, engine->limits.ops);
    bpf_map__set_max_entries(skeleton->maps.targets, engine->limits.targets);
    bpf_map__set_max_entries(skeleton->maps.cells, engine->limits.cells);
    bpf_map__set_max_entries(skeleton->maps.undebugged, engine->limits.targets);
    skeleton->rodata->cell_count = engine->limits.cells;
    if (engine->limits.events)
        bpf_map__set_max_entries(skeleton->maps.batches, GCT_EVENT_RING);
    if (engine->link == LINK_MULTI)
        bpf_program__set_expected_attach_type(skeleton->progs.on_site, UPROBE_MULTI_ATTACH_TYPE);
    bpf_program__set_autoattach(skeleton->progs.on_system_call, false);
    bpf_program__set_autoattach(skeleton->progs.on_signal, false);
    bpf_program__set_autoattach(skeleton->progs.list_registers, false);
    if (gctrace_bpf__load(skeleton) < 0 || gctrace_bpf__attach(skeleton) < 0)
        return refuse(error, errno, "load the BPF programs");

    engine->site_program = bpf_program__fd(skeleton->progs.on_site);
    engine->ops = share(skeleton->maps.ops);
    engine->targets = share(skeleton->maps.targets);
    engine->cells = share(skeleton->maps.cells);
    engine->notices =
        ring_buffer__new(bpf_map__fd(skeleton->maps.notices), deliver_notice, engine, NULL);
    return engine->ops && engine->targets && engine->cells && engine->notices
               ? 0
               : refuse(error, errno, "map the BPF maps");
}

/* Each perf link is a descriptor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct engine_limits engine_limits_for(uint32_t targets)
{
    /* Averages: CPython has about 70 ops and 150 cells, HotSpot up to a few times that. */
    return (struct engine_limits){
        .targets = targets, .ops = 4096 + 96 * targets, .cells = 4096 + 192 * targets};
}

struct engine *engine_open(enum link_type link, struct engine_limits limits, struct error *error)
{
    libbpf_set_print(log_libbpf);
    if (features_check_privileges(link, error) < 0 || features_check_kernel(error) < 0 ||
        features_choose_link(&link, error) < 0)
        return NULL;
    raise_descriptor_limit();
    struct engine *engine = arena_new_owner(struct engine, .limits = limits, .link = link);
    closer_init(&engine->closer);
    if (load(engine, error) == 0)
        return engine;
    engine_free(engine);
    return NULL;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    ring_buffer__free(engine->notices);
    if (engine->ops)
        munmap(engine->ops, engine->limits.ops * sizeof(*engine->ops));
    if (engine->targets)
        munmap(engine->targets, engine->limits.targets * sizeof(*engine->targets));
    if (engine->cells)
        munmap(engine->cells, engine->limits.cells * sizeof(*engine->cells));
    gctrace_bpf__destroy(engine->skeleton);
    closer_release(&engine->closer);
    labels_release(&engine->labels);
    arena_release(&engine->arena);
}

struct gct_target *engine_add_target(struct engine *engine, int pid)
{
    for (struct gct_target *target = engine->targets;
         target < engine->targets + engine->limits.targets; target++) {
        if (!target->serial) {
            *target = (struct gct_target){.serial = ++engine->last_serial,
                                          .pid = (uint32_t)pid,
                                          .costs = engine->costs,
                                          .arming.window = 1};
            return target;
        }
    }
    return NULL;
}

void engine_remove_target(struct engine *engine, struct gct_target *target)
{
    if (target->arming.armed || target->newest_cell)
        vec_push(&engine->arena, &engine->dead_serials, target->serial);
    target->live = 0;
    target->serial = 0;
}

int engine_load_object(struct engine *engine, struct bpf_object *object, struct error *error)
{
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map));) {
        const struct bpf_map *shared =
            bpf_map__is_internal(map)
                ? NULL
                : bpf_object__find_map_by_name(engine->skeleton->obj, bpf_map__name(map));
        if (shared && bpf_map__reuse_fd(map, bpf_map__fd(shared)) < 0)
            return refuse(error, errno, "share the BPF maps");
    }
    return bpf_object__load(object) < 0 ? refuse(error, errno, "load more BPF programs") : 0;
}

int engine_load_mode(struct engine *engine, struct bpf_object *object, enum trace_mode mode,
                     struct error *error)
{
    struct bpf_program *callee = NULL;
    for (struct bpf_program *program = NULL; (program = bpf_object__next_program(object, program));)
        if (bpf_program__type(program) == BPF_PROG_TYPE_KPROBE)
            callee = program;
    if (callee && engine->link == LINK_MULTI)
        bpf_program__set_expected_attach_type(callee, UPROBE_MULTI_ATTACH_TYPE);
    if (engine_load_object(engine, object, error) < 0)
        return -1;
    int fd = callee ? bpf_program__fd(callee) : -1;
    if (callee &&
        bpf_map_update_elem(bpf_map__fd(engine->skeleton->maps.routines), &mode, &fd, BPF_ANY) < 0)
        return refuse(error, errno, "install a mode's BPF program");
    return 0;
}

int engine_watch(struct engine *engine, int pid, uint32_t flags, struct error *error)
{
    if (engine->skeleton->bss->audience != GCT_EVERYONE &&
        bpf_map_update_elem(bpf_map__fd(engine->skeleton->maps.watched), &pid, &flags, BPF_ANY) < 0)
        return fail_errno(error, errno, "cannot watch process %d", pid);
    return 0;
}

void engine_unwatch(struct engine *engine, int pid)
{
    bpf_map_delete_elem(bpf_map__fd(engine->skeleton->maps.watched), &pid);
}

void engine_watch_everyone(struct engine *engine)
{
    engine->skeleton->bss->audience = GCT_EVERYONE;
}

void engine_watch_nobody(struct engine *engine)
{
    __atomic_store_n(&engine->skeleton->bss->audience, GCT_NOBODY, __ATOMIC_SEQ_CST);
}

int engine_await_flag(struct engine *engine, int pid, uint64_t address)
{
    struct gctrace_bpf *skeleton = engine->skeleton;
    if (!engine->flags_awaited++)
        skeleton->links.on_system_call = bpf_program__attach(skeleton->progs.on_system_call);
    if (skeleton->links.on_system_call &&
        bpf_map_update_elem(bpf_map__fd(skeleton->maps.starting), &pid, &address, BPF_ANY) == 0)
        return 0;
    engine_forget_flag(engine, pid);
    return -1;
}

bool engine_forget_flag(struct engine *engine, int pid)
{
    struct gctrace_bpf *skeleton = engine->skeleton;
    bool never_set = bpf_map_delete_elem(bpf_map__fd(skeleton->maps.starting), &pid) == 0;
    if (!--engine->flags_awaited) {
        bpf_link__destroy(skeleton->links.on_system_call);
        skeleton->links.on_system_call = NULL;
    }
    return never_set;
}

void engine_await_debugger(struct engine *engine, int pid)
{
    struct gctrace_bpf *skeleton = engine->skeleton;
    if (!skeleton->links.on_signal)
        skeleton->links.on_signal = bpf_program__attach(skeleton->progs.on_signal);
    bpf_map_update_elem(bpf_map__fd(skeleton->maps.undebugged), &pid, &(uint32_t){0}, BPF_ANY);
}

void engine_forget_debugger(struct engine *engine, int pid)
{
    bpf_map_delete_elem(bpf_map__fd(engine->skeleton->maps.undebugged), &pid);
}

void engine_allow_holds(struct engine *engine, bool allowed)
{
    __atomic_store_n(&engine->skeleton->bss->holds_are_off, !allowed, __ATOMIC_SEQ_CST);
}

void engine_note_real_time_holder(struct engine *engine)
{
    __atomic_store_n(&engine->skeleton->bss->holder_is_real_time, 1, __ATOMIC_RELAXED);
}

struct bpf_link *engine_link_threads(const struct bpf_program *program, int pid)
{
    union bpf_iter_link_info threads = {.task.pid = (uint32_t)pid};
    LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &threads,
                .link_info_len = sizeof(threads));
    return bpf_program__attach_iter(program, &options);
}

thread_registers_vec engine_read_registers(struct engine *engine, struct arena *arena, int pid)
{
    struct bpf_link *link = engine_link_threads(engine->skeleton->progs.list_registers, pid);
    int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
    thread_registers_vec all = {0};
    for (struct gct_thread_registers next; read(fd, &next, sizeof(next)) == sizeof(next);)
        vec_push(arena, &all, next);
    file_close(&fd);
    bpf_link__destroy(link);
    return all;
}

int engine_holds_fd(const struct engine *engine)
{
    return bpf_map__fd(engine->skeleton->maps.holds);
}

int engine_notice_fd(const struct engine *engine)
{
    return ring_buffer__epoll_fd(engine->notices);
}

bool engine_read_notice(struct engine *engine)
{
    return ring_buffer__consume(engine->notices) < 0;
}

void engine_read_notices(struct engine *engine)
{
    uint64_t began = monotonic_ns();
    while (engine_read_notice(engine) && engine->latest_notice_ns < began)
        continue;
}

int engine_send_events(struct engine *engine, uint64_t min_ns)
{
    engine->skeleton->data->event_threshold_ns = min_ns;
    return bpf_map__fd(engine->skeleton->maps.batches);
}

static void free_cell(struct gct_cell *cell)
{
    memset((char *)cell + sizeof(cell->tag), 0, sizeof(*cell) - sizeof(cell->tag));
    __atomic_store_n(&cell->tag, 0, __ATOMIC_RELEASE);
}

void engine_free_cells(struct engine *engine)
{
    for (size_t i = 0; engine->dead_serials.len && i < engine->limits.cells; i++) {
        uint32_t serial = __atomic_load_n(&engine->cells[i].name.serial, __ATOMIC_ACQUIRE);
        if (serial && u64_vec_has(&engine->dead_serials, serial))
            free_cell(&engine->cells[i]);
    }
    engine->dead_serials.len = 0;
}

static int by_time(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;
    return ORDER(a->first, b->first) ?: ORDER(a->depth, b->depth);
}

cell_vec engine_cells_of(const struct engine *engine, struct arena *arena,
                         const struct gct_target *target)
{
    cell_vec cells = {0};
    for (uint32_t next = __atomic_load_n(&target->newest_cell, __ATOMIC_ACQUIRE); next;) {
        const struct gct_cell *cell = &engine->cells[next - 1];
        vec_push(arena, &cells, {cell->name.first, cell->name.key.depth, cell});
        next = cell->older;
    }
    vec_sort(&cells, by_time);
    return cells;
}
