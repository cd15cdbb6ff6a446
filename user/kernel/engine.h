/* The loaded BPF programs and their maps. */
#pragma once

#include "gctrace/maps.h"
#include "gctrace/ops.h"
#include "kernel/closer.h"
#include "kernel/features.h"
#include "kernel/pacer.h"
#include "plan/labels.h"

struct engine_limits {
    uint32_t targets, ops, cells;
    bool events;
};

struct engine {
    struct arena arena;
    struct engine_limits limits;
    enum link_type link;
    struct gctrace_bpf *skeleton;
    int site_program;
    struct gct_op *ops;         /* shared with the kernel; a serial of 0 marks a free entry */
    struct gct_target *targets; /* likewise */
    struct gct_cell *cells;     /* likewise */
    struct labels labels;       /* the names of the labels in those three arrays */
    uint32_t last_serial;
    uint32_t hit_ns[2]; /* emulated, single-stepped; see calibrate.h */
    struct gct_costs costs;
    bool calibrated;

    u64_vec dead_serials; /* of removed targets whose cells are still in the map */
    struct closer closer;
    struct pacer pacer;

    unsigned flags_awaited;
    struct ring_buffer *notices;
    uint64_t latest_notice_ns;
    void (*on_notice)(void *context, const struct gct_notice *notice);
    void *context;
};

/* A cell in the kernel's map, with stable copies of the members that cells are sorted by. */
struct cell {
    uint64_t first;
    uint32_t depth;
    const struct gct_cell *shared; /* the kernel goes on counting in it */
};

typedef VEC(struct cell) cell_vec;

struct engine_limits engine_limits_for(uint32_t targets);
struct engine *engine_open(enum link_type link, struct engine_limits limits, struct error *error);
void engine_free(struct engine *engine);

/* Claims an entry, not yet live. Returns NULL if all are taken. */
struct gct_target *engine_add_target(struct engine *engine, int pid);
/* The target's cells are freed by the next engine_free_cells(). */
void engine_remove_target(struct engine *engine, struct gct_target *target);

/* Loads an opened BPF object against the shared maps of bpf/maps.h. */
struct bpf_object;
int engine_load_object(struct engine *engine, struct bpf_object *object, struct error *error);
/* The same for a mode's. Its program of type uprobe, if it has one, becomes the mode's routine. */
int engine_load_mode(struct engine *engine, struct bpf_object *object, enum trace_mode mode,
                     struct error *error);

/* Starts or stops notices about a process. The flags are enum gct_watch. */
int engine_watch(struct engine *engine, int pid, uint32_t flags, struct error *error);
void engine_unwatch(struct engine *engine, int pid);
void engine_watch_everyone(struct engine *engine);
void engine_watch_nobody(struct engine *engine);
/*
 * Asks for a GCT_NOTICE_STARTED at the first system call of the process's main thread after the
 * byte at this address is set. While any flag is awaited, every system call on the machine runs a
 * short BPF program. After a success, call engine_forget_flag() once.
 */
int engine_await_flag(struct engine *engine, int pid, uint64_t address);
/* Stops waiting for the flag. Returns true if the kernel never saw it set. */
bool engine_forget_flag(struct engine *engine, int pid);
/* Asks for one GCT_NOTICE_SEIZED, when a thread of the process next stops under ptrace. */
void engine_await_debugger(struct engine *engine, int pid);
void engine_forget_debugger(struct engine *engine, int pid);
/* Holds (see holder.h) are allowed at first. Any thread may call this. */
void engine_allow_holds(struct engine *engine, bool allowed);
/* Lets the BPF program wait longer for a process to be seized. Any thread may call this. */
void engine_note_real_time_holder(struct engine *engine);
/* The ring buffer that holder.h reads. */
int engine_holds_fd(const struct engine *engine);
/* When this is readable, there is a notice for on_notice. */
int engine_notice_fd(const struct engine *engine);
/* Passes the next notice to on_notice. Returns false if there was none. */
bool engine_read_notice(struct engine *engine);
/* Passes on every notice that was sent before this call, and returns even if more keep coming. */
void engine_read_notices(struct engine *engine);

typedef VEC(struct gct_thread_registers) thread_registers_vec;

/* The registers of each thread. A running thread's can be as old as one scheduler tick. */
thread_registers_vec engine_read_registers(struct engine *engine, struct arena *arena, int pid);

/* Runs an iterator's program on each thread of a process, until its link is destroyed. */
struct bpf_program;
struct bpf_link *engine_link_threads(const struct bpf_program *program, int pid);

/* Turns events on for collections of at least this length, and returns their ring buffer. */
int engine_send_events(struct engine *engine, uint64_t min_ns);

/* Sorted by time, so that phases come in the order in which they first ran. */
cell_vec engine_cells_of(const struct engine *engine, struct arena *arena,
                         const struct gct_target *target);
/* Frees those of removed targets. This reads every cell, so it is best done for several at once. */
void engine_free_cells(struct engine *engine);
