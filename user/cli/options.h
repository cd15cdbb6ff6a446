/* The command line of every subcommand. */
#pragma once

#include "base/error.h"
#include "gctrace/modes.h"
#include "kernel/features.h"

enum command {
    COMMAND_TRACE = 1 << 0,
    COMMAND_LIST = 1 << 1,
    COMMAND_REPORT = 1 << 2,
    COMMAND_CHECK = 1 << 3,
    COMMAND_SERVE = 1 << 4,
    COMMAND_DIFF = 1 << 5,
    COMMAND_BENCH = 1 << 6,
    COMMAND_TOP = 1 << 7,
};

struct options {
    struct arena arena;
    bool help, version, verbose, full_command;
    u64_vec pids;
    uint64_t duration_ns, interval_ns;
    const char *output, *format;
    const char *runtime;
    bool modes[TRACE_MODES];
    struct counting {
        bool callbacks;
        string_vec functions;
    } count;
    string_vec profiles, phases, debug_directories;
    enum link_type link;
    bool follow, all;
    uint64_t min_pause_ns;
    string_vec patterns, cgroups;
    const char *listen, *otlp, *group_by;
    uint64_t retention_ns, max_targets, max_series;
    double max_overhead; /* a fraction; 0 if it was not given, and infinite for none */
    uint64_t runs;
    const char *keep;
    struct gate {
        bool given;
        double fraction;
    } fail_above;
    char **operands; /* what is left; ends with NULL */
    size_t operand_count;
    bool after_dashes; /* the operands follow "--" */
};

/* As --link takes them, by enum link_type. */
extern const char *const link_option_names[3];

/* argv[0] is skipped. Every error is one of usage. */
int options_parse(struct options *options, enum command command, int argc, char **argv,
                  struct error *error);
void options_release(struct options *options);
/* Prints the options that any of the commands takes. */
void options_print_help(unsigned commands);
