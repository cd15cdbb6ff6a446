#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "proc/process.h"

static const struct subcommand {
    const char *name;
    enum command command;
    int (*run)(const struct options *options);
    const char *usage, *purpose;
} subcommands[] = {
    {NULL, COMMAND_TRACE, run_trace, "-p PID [OPTION]...",
     "trace until Ctrl-C, -d, or the target's exit"},
    {NULL, COMMAND_TRACE, run_trace, "[OPTION]... -- COMMAND...",
     "run a command, traced from its first collection"},
    {"top", COMMAND_TOP, run_top, "top [SELECTOR]...",
     "which process suffers most from its collector"},
    {"list", COMMAND_LIST, run_list, "list (-p PID | FILE)",
     "what would be probed, and what is missing"},
    {"report", COMMAND_REPORT, run_report, "report RECORDING", "render a recording in any format"},
    {"diff", COMMAND_DIFF, run_diff, "diff BEFORE AFTER",
     "compare recordings, or folders with one for each run"},
    {"bench", COMMAND_BENCH, run_bench, "bench [OPTION]... 'A' 'B'",
     "run two commands in turn, then compare them"},
    {"serve", COMMAND_SERVE, run_serve, "serve [OPTION]... SELECTOR...",
     "an agent for Prometheus and OTLP"},
    {"check", COMMAND_CHECK, run_check, "check", "what this kernel and these privileges allow"},
};

static void print_help(const struct subcommand *chosen)
{
    if (!chosen->name)
        puts("gctrace shows where a garbage collector's time goes, in a running, unmodified "
             "program.\n");
    puts("Usage:");
    for (const struct subcommand *row = subcommands; row < subcommands + COUNT_OF(subcommands);
         row++)
        if (!chosen->name || row == chosen)
            printf("  gctrace %-32s%s\n", row->usage, row->purpose);
    puts("\nOptions:");
    options_print_help(chosen->command);
    if (chosen->name)
        return;
    struct catalog catalog = {0};
    struct error error;
    if (catalog_load(&catalog, &(string_vec){0}, NULL, &error) == 0)
        printf("\nRuntimes: %s\n", catalog_names(&catalog.arena, &catalog));
    catalog_release(&catalog);
    puts("Tracing needs root. `gctrace SUBCOMMAND --help` lists a subcommand's options.");
}

static bool asks_for_help(const struct options *options, const struct subcommand *chosen)
{
    return !chosen->name && !options->after_dashes && text_equal(options->operands[0], "help");
}

/* A closed stderr must not end a trace. Unlike SIG_IGN, a handler is not passed on to a command. */
static void do_nothing(int signal_number)
{
    (void)signal_number;
}

int main(int argc, char **argv)
{
    const struct subcommand *chosen = subcommands;
    for (size_t i = 0; argc > 1 && i < COUNT_OF(subcommands); i++)
        if (text_equal(argv[1], subcommands[i].name))
            chosen = &subcommands[i];
    int skipped = chosen->name != NULL;
    signal(SIGPIPE, do_nothing);
    monotonic_set_offset(process_clock_offset(getpid()));

    struct options options = {0};
    struct error error;
    int status = STATUS_OK;
    if (options_parse(&options, chosen->command, argc - skipped, argv + skipped, &error) < 0)
        status = print_misuse(&error);
    else if (options.help || asks_for_help(&options, chosen))
        print_help(chosen);
    else if (options.version)
        puts("gctrace " GCTRACE_VERSION);
    else
        status = chosen->run(&options);
    options_release(&options);
    finish_messages();
    return status;
}
