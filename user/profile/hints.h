/* A profile's hints for the findings: what its kinds, causes and phases mean, and its advice. */
#pragma once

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
    bool has_types; /* the profile has rules for --types */
    VEC(struct advice) advice[FINDING_IDS];
    struct size_setting size;
    string_vec settings; /* every setting named in `advice` and `size`, to read from a process */
};

struct reader;
struct yaml_node_s;

/* The node may be NULL. */
void hints_read(struct reader *reader, const struct yaml_node_s *node, struct hints *hints);
