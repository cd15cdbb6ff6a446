/* A profile's hints for the findings: what its kinds, causes and phases mean, and its advice. */
#pragma once

#include "gctrace/modes.h"
#include "model/findings.h"

/* One way to word a piece of advice. The first that applies is given. */
struct advice {
    const char *text;    /* {NAME} stands for a figure of the finding's evidence */
    const char *program; /* it is only for processes whose name matches this glob; or NULL */
    string_vec unless;   /* figures and settings, any of which rules it out */
};

/* The setting that {advised_size} or {advised_percent} is a value for. */
struct size_setting {
    string_vec names; /* the names under which a process may have set it already */
    uint64_t usual;   /* the value assumed if the process has not set it */
    uint64_t aim;     /* the value to advise, if there is memory for it */
    uint64_t bytes;   /* of memory that each unit takes, in each heap */
    bool is_hexadecimal;
    const char *heap_thread; /* there is a heap for each thread with this name; or NULL */
};

struct hints {
    string_vec full_kinds;      /* of collections that examine the whole heap; none if all do */
    string_vec young_kinds;     /* none if all other kinds are young */
    string_vec explicit_causes; /* with which the program asks for a collection */
    string_vec finalizer_phases, stop_phases;
    /* The command that shows what a mode is for: gctrace's, another tool's, or NULL for none. */
    const char *next[TRACE_MODES];
    VEC(struct advice) advice[FINDING_IDS];
    struct size_setting size;
    string_vec settings; /* every setting named in `advice` and `size`, to read from a process */
};

struct reader;
struct yaml_node_s;

/* The node may be NULL. `modes` has a bit for each mode that the profile has rules for. */
void hints_read(struct reader *reader, const struct yaml_node_s *node, unsigned modes,
                struct hints *hints);

/* Whether the command for the mode is gctrace's own. */
bool hints_offer(const struct hints *hints, enum trace_mode mode);
/* Puts the pid, unless it is 0, in the place of "PID". The command may be NULL. */
const char *hints_with_pid(struct arena *arena, const char *command, int pid);
