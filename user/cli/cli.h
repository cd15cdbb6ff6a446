/* The subcommands, and what they share. Each returns the exit status. */
#pragma once

#include "cli/options.h"
#include "cli/output.h"
#include "plan/planner/planner.h"

enum {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_SLOWER, /* than --fail-above allows */
};

int run_trace(const struct options *options);
int run_list(const struct options *options);
int run_report(const struct options *options);
int run_diff(const struct options *options);
int run_bench(const struct options *options);
int run_check(const struct options *options);
int run_serve(const struct options *options);
int run_top(const struct options *options);

/* These print to stderr, escaping what they print, and return the status that fits. */
int print_failure(const struct error *error);
int print_misuse(const struct error *error);
PRINTF(1, 2) int misuse(const char *format, ...);
PRINTF(1, 2) void print_notice(const char *format, ...);
/* Prints to stderr with no escaping and no newline, and does not wait for a slow reader. */
PRINTF(1, 2) void print_message(const char *format, ...);
/* Call before exiting. Waits until the queued messages are written. */
void finish_messages(void);

/* The profiles and the planner that the options describe. */
struct planning {
    struct catalog catalog;
    struct planner planner;
};

/* Returns a status, having printed any error. Release it either way. */
int planning_init(struct planning *planning, const struct options *options);
void planning_release(struct planning *planning);

/* Both assess the snapshot and report it. Only write_snapshot() waits until it is written. */
int send_snapshot(struct output *output, const struct format *format, struct snapshot *snapshot,
                  const struct catalog *catalog, struct style style, struct error *error);
int write_snapshot(struct output *output, const struct format *format, struct snapshot *snapshot,
                   const struct catalog *catalog, struct style style, struct error *error);
/* Refuses a binary format where it would reach a terminal or mix with other output. */
int check_destination(const struct options *options, const struct format *format);
