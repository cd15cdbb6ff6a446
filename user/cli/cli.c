#include "cli/cli.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/writer.h"
#include "findings/assess.h"
#include "runtimes/runtime.h"

/* A message waits this long to be written, so that it normally precedes a command's output. */
#define MESSAGE_WAIT_NS (20 * NS_PER_MS)
#define MAX_MESSAGE_BACKLOG ((size_t)16 << 20)

static struct writer *messages;

void print_message(const char *format, ...)
{
    if (!messages)
        messages = writer_open(STDERR_FILENO);
    size_t backlog = writer_backlog(messages);
    if (backlog > MAX_MESSAGE_BACKLOG)
        return;
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0)
        out_of_memory();
    writer_add(messages,
               (struct write_job){.text = text, .size = (size_t)size, .fd = STDERR_FILENO});
    if (!backlog)
        writer_wait(messages, MESSAGE_WAIT_NS);
}

void finish_messages(void)
{
    writer_close(messages);
    messages = NULL;
}

void print_notice(const char *format, ...)
{
    struct arena scratch = {0};
    va_list args;
    va_start(args, format);
    print_message("%s\n", text_printable(&scratch, arena_vprintf(&scratch, format, args)));
    va_end(args);
    arena_release(&scratch);
}

int print_failure(const struct error *error)
{
    struct error shown = *error;
    file_advise_shortage(&shown);
    print_notice("gctrace: %s", shown.what);
    if (*shown.remedy)
        print_notice("  %s", shown.remedy);
    return STATUS_FAILED;
}

int print_misuse(const struct error *error)
{
    print_failure(error);
    if (!*error->remedy)
        print_notice("  see gctrace --help");
    return STATUS_USAGE;
}

int misuse(const char *format, ...)
{
    struct error error = {0};
    va_list args;
    va_start(args, format);
    vsnprintf(error.what, sizeof(error.what), format, args);
    va_end(args);
    return print_misuse(&error);
}

int planning_init(struct planning *planning, const struct options *options)
{
    struct error error;
    *planning = (struct planning){.planner = {.catalog = &planning->catalog,
                                              .phase_count = options->phases.len,
                                              .debug_directories = options->debug_directories}};
    planning->planner.modes = (unsigned)options->count.callbacks << MODE_COUNT;
    for (unsigned mode = 0; mode < TRACE_MODES; mode++)
        planning->planner.modes |= (unsigned)options->modes[mode] << mode;
    vec_each(name, &options->phases)
        vec_push(&planning->catalog.arena, &planning->planner.functions, *name);
    vec_each(name, &options->count.functions)
        vec_push(&planning->catalog.arena, &planning->planner.functions, *name);
    if (catalog_load(&planning->catalog, &options->profiles, options->runtime, &error) < 0)
        return error.code == EINVAL ? print_misuse(&error) : print_failure(&error);
    vec_each(profile, &planning->catalog.profiles)
        if (runtimes_check_routines(*profile, &error) < 0)
            return print_failure(&error);
    return STATUS_OK;
}

void planning_release(struct planning *planning)
{
    catalog_release(&planning->catalog);
}

int check_destination(const struct options *options, const struct format *format)
{
    bool to_file = options->output && !text_equal(options->output, "-");
    bool to_stderr = !options->output && options->after_dashes;
    if (text_equal(format->name, "pprof") && !to_file &&
        (to_stderr || options->interval_ns || isatty(STDOUT_FILENO)))
        return misuse("a pprof profile is binary; write it to a file with -o FILE.pprof");
    return STATUS_OK;
}

int send_snapshot(struct output *output, const struct format *format, struct snapshot *snapshot,
                  const struct catalog *catalog, struct style style, struct error *error)
{
    FILE *out = output_begin(output, &style, error);
    if (!out)
        return -1;
    assess_snapshot(snapshot, catalog);
    format->write(out, snapshot, &style);
    return output_send(output, error);
}

int write_snapshot(struct output *output, const struct format *format, struct snapshot *snapshot,
                   const struct catalog *catalog, struct style style, struct error *error)
{
    return send_snapshot(output, format, snapshot, catalog, style, error) < 0
               ? -1
               : output_wait(output, error);
}
