#include "cli/cli.h"
#include "export/recording.h"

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
    struct output *output = recording_load(&snapshot, options->operands[0], &error) == 0
                                ? output_open(options->output, stdout, &error)
                                : NULL;
    int status = output && write_snapshot(output, format, &snapshot, false, &error) == 0
                     ? STATUS_OK
                     : print_failure(&error);
    output_free(output);
    snapshot_release(&snapshot);
    return status;
}
