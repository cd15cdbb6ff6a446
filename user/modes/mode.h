/*
 * A mode is an optional part of a trace, such as --alloc. It keeps a state for each target, and
 * adds that to the target's part of a snapshot. modes.c loads its BPF object and reads its ring
 * buffer.
 */
#pragma once

#include "base/loop.h"
#include "gctrace/modes.h"
#include "kernel/engine.h"
#include "model/snapshot.h"
#include "plan/planner/planner.h"
#include "proc/process.h"
#include "runtimes/runtime.h"

typedef void pause_handler(void *context, const struct process_labels *labels,
                           const struct pause_event *pause);

typedef void open_pause_handler(void *context, const struct process_labels *labels,
                                const struct open_pause *pause);

struct event_options {
    uint64_t min_pause_ns;
    bool keeps_none;                   /* events go only to the handlers, not into snapshots */
    pause_handler *on_pause;           /* may be NULL */
    open_pause_handler *on_long_pause; /* once, while it lasts; may be NULL */
    void *context;
};

/* What the modes of a trace share. */
struct mode_host {
    struct engine *engine;
    struct loop *loop;
    const struct planner *planner;
    struct event_options events;
};

/* A mode that is on. */
struct mode_run {
    const struct mode_host *host;
    struct bpf_object *object; /* loaded; or NULL */
};

/* One gate of a target, since the trace began. */
struct gate_times {
    uint64_t end; /* now, or when the process was last traced */
    uint64_t open_ns, shut_ns;
    uint64_t cost_ns; /* of the hits that it let in */
    bool is_shut;
};

/* All that a mode sees of a target. It stays valid until the mode's end(). */
struct mode_target {
    uint32_t slot, serial; /* in the kernel's maps */
    const uint64_t *began; /* on the monotonic clock; it is set after begin() */
    struct gct_target *shared;
    void *owner;
    struct process_labels (*labels)(const void *owner); /* the strings stay the owner's */
    /* The path of a phase, from the labels that the kernel gives. */
    const char *(*path)(struct arena *arena, const void *owner, const uint32_t *labels,
                        uint32_t depth);
    /* The oldest first. */
    open_pause_vec (*open_pauses)(struct arena *arena, const void *owner);
    struct gate_times (*gate_times)(const void *owner, unsigned gate);
    /* Takes the probes of these gates out, and puts those of any others back. */
    void (*rest_gates)(void *owner, uint32_t gates);
};

/* A target whose probes are in place, and not live yet. It is valid only during begin(). */
struct mode_start {
    const struct mode_run *run;       /* lasts as long as the trace */
    const struct mode_target *target; /* lasts until end() */
    const struct process *process;
    bool is_guest; /* an earlier target covers the same process, and lasts as long */
    VEC(const struct plan *) plans;
    struct runtime_process runtime; /* a mode that reads its memory must open that */
    u64_vec main_files; /* an address in the program, and one in each file that has a plan */
};

/* A ring buffer of records, each about one target. */
struct mode_ring {
    int (*open)(const struct mode_run *run); /* gives the map */
    size_t least_size, serial_offset;        /* of a record */
    /* For on_period. The ring is read then too, so that the target need not wake gctrace. */
    uint64_t period_ns;
    void (*on_record)(void *state, const void *record, size_t size);
    void (*on_period)(void *state); /* after the waiting records have been read */
    void (*on_stray)(const struct mode_run *run, const void *record); /* of no known target */
};

/* Any member can be left out. */
struct mode {
    /* Its BPF object: NAME_bpf__elf_bytes. */
    const void *(*object)(size_t *size);
    bool needs_loops; /* that object calls bpf_loop() */
    struct mode_ring ring;

    /*
     * Returns the target's state, or NULL after an error. Tracing then goes on, and the message is
     * listed as missing under the option's name.
     */
    void *(*begin)(const struct mode_start *start, struct error *error);
    /* The target's probes are about to go. */
    void (*wind_down)(void *state);
    /* Adds to the target's row, also after it has exited. The waiting records have been read. */
    void (*collect)(void *state, struct arena *arena, struct process_stats *stats);
    void (*end)(void *state);

    const char *absent; /* what to say of a target without sites, if it takes rules */
    bool (*needs_no_sites)(const struct runtime *runtime);
};

#define MODE_DECLARATION(id, name, rules) extern const struct mode name##_mode;
EACH_MODE(MODE_DECLARATION)

/* The descriptor of a map in the mode's object. */
int mode_map(const struct mode_run *run, const char *name);
