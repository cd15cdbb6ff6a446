#include "base/secrets.h"
#include "base/text.h"
#include "cli/cli.h"
#include "recording/recording.h"

static int check_events(const struct snapshot *snapshot, const struct format *format,
                        struct error *error)
{
    if (!text_equal(format->name, "trace"))
        return 0;
    vec_each(process, &snapshot->processes)
        if (process->events.recorded)
            return 0;
    error_set(error, 0, "the recording has no events to make a timeline of");
    return advise(error, "record again with: gctrace -p PID -o FILE.json");
}

int run_report(const struct options *options)
{
    if (options->operand_count != 1)
        return misuse("report takes one recording, made with -f json");
    struct error error;
    const struct format *format = format_choose(options->format, options->output, &error);
    if (!format)
        return print_misuse(&error);
    if (check_destination(options, format) != STATUS_OK)
        return STATUS_USAGE;
    struct snapshot snapshot = {0};
    struct catalog catalog = {0};
    bool usable = catalog_load(&catalog, &options->profiles, NULL, &error) == 0 &&
                  recording_load(&snapshot, options->operands[0], &error) == 0 &&
                  check_events(&snapshot, format, &error) == 0;
    /* It may have been made with --full-command, or before commands were masked. */
    vec_each(process, &snapshot.processes)
        if (!options->full_command)
            process->labels.command = secrets_mask(&snapshot.arena, process->labels.command);
    struct output *output = usable ? output_open(options->output, stdout, &error) : NULL;
    int status = output && write_snapshot(output, format, &snapshot, &catalog,
                                          (struct style){.verbose = options->verbose}, &error) == 0
                     ? STATUS_OK
                     : print_failure(&error);
    output_free(output);
    snapshot_release(&snapshot);
    catalog_release(&catalog);
    return status;
}
