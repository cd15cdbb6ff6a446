#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"
#include "plan/planner/planner.h"

#define FIELD(name) offsetof(struct options, name)
#define PROBING (COMMAND_TRACE | COMMAND_SERVE)
#define PLANNING (PROBING | COMMAND_LIST)
#define SELECTING (PROBING | COMMAND_TOP)
#define REPORTING (COMMAND_TRACE | COMMAND_LIST | COMMAND_REPORT)
#define COMPARING (COMMAND_DIFF | COMMAND_BENCH)
#define FIRST_LONG_CODE 256

/* Stores the text in the field, or returns what was expected instead. */
typedef const char *setter(struct arena *arena, void *field, const char *text);

static const char *set_flag(struct arena *arena, void *field, const char *text)
{
    (void)arena, (void)text;
    *(bool *)field = true;
    return NULL;
}

static const char *set_text(struct arena *arena, void *field, const char *text)
{
    *(const char **)field = arena_strdup(arena, text);
    return *text ? NULL : "a name";
}

static const char *add_text(struct arena *arena, void *field, const char *text)
{
    string_vec *texts = field;
    if (text_is_among(text, texts))
        return NULL;
    vec_push(arena, texts, text);
    return *text ? NULL : "a name";
}

static const char *add_counted(struct arena *arena, void *field, const char *text)
{
    struct counting *counting = field;
    counting->callbacks |= !text;
    return text ? add_text(arena, &counting->functions, text) : NULL;
}

static const char *add_directory(struct arena *arena, void *field, const char *text)
{
    struct stat status;
    return stat(text, &status) == 0 && S_ISDIR(status.st_mode) ? add_text(arena, field, text)
                                                               : "a directory that exists";
}

static const char *add_pids(struct arena *arena, void *field, const char *text)
{
    char *rest = arena_strdup(arena, text);
    for (const char *word; (word = strsep(&rest, ", \n"));) {
        uint64_t pid;
        if (!parse_number(word, 1, INT_MAX, &pid))
            return "a process id";
        u64_vec_add(arena, field, pid);
    }
    return NULL;
}

static const char *set_period(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    return parse_duration(text, field) && *(uint64_t *)field >= NS_PER_MS
               ? NULL
               : "a time of at least 1ms, such as 10 (seconds), 100ms or 5m";
}

static const char *set_threshold(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    bool valid = parse_duration(text, field);
    *(uint64_t *)field = *(uint64_t *)field ?: 1;
    return valid ? NULL : "a time, such as 500us or 10ms";
}

static const char *set_grouping(struct arena *arena, void *field, const char *text)
{
    return set_text(arena, field, text ?: "runtime,process,container,service");
}

static const char *set_count(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    return parse_number(text, 1, INT_MAX, field) ? NULL : "a positive number";
}

static const char *set_target_count(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    return parse_number(text, 1, 16384, field) ? NULL : "a number from 1 to 16384";
}

const char *const link_option_names[] = {
    [LINK_AUTO] = "auto", [LINK_MULTI] = "multi", [LINK_PERF] = "perf"};

static const char *set_link(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    for (unsigned link = 0; link < COUNT_OF(link_option_names); link++) {
        *(enum link_type *)field = link;
        if (text_equal(text, link_option_names[link]))
            return NULL;
    }
    return "auto, multi or perf";
}

static const char *set_budget(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    char *end;
    double percent = strtod(text, &end);
    bool none = text_equal(text, "none");
    *(double *)field = none ? INFINITY : percent / 100;
    return none || (percent > 0 && percent <= 100 && (!*end || text_equal(end, "%")))
               ? NULL
               : "a percentage above 0 and up to 100, or none";
}

static const char *set_gate(struct arena *arena, void *field, const char *text)
{
    (void)arena;
    char *end;
    double percent = strtod(text, &end);
    *(struct gate *)field = (struct gate){true, percent / 100};
    return end != text && percent >= 0 && isfinite(percent) && (!*end || text_equal(end, "%"))
               ? NULL
               : "a percentage, such as 5";
}

static const struct option_row {
    char letter;
    const char *name, *argument;
    size_t commands;
    setter *set;
    size_t field;
    const char *help;
} rows[] = {
    {'p', "pid", "PID", PLANNING | COMMAND_TOP, add_pids, FIELD(pids),
     "a running process, or several: -p 1,2 or -p $(pgrep NAME)"},
    {'d', "duration", "TIME", COMMAND_TRACE | COMMAND_TOP, set_period, FIELD(duration_ns),
     "stop after this long: 10 (seconds), 100ms, 5m"},
    {'i', "interval", "TIME", PROBING, set_period, FIELD(interval_ns),
     "also report on each interval; for serve, the period of --otlp"},
    {'i', "interval", "TIME", COMMAND_TOP, set_period, FIELD(interval_ns),
     "refresh the screen this often (1)"},
    {'o', "output", "FILE", REPORTING | COMPARING | COMMAND_TOP, set_text, FIELD(output),
     "write the result to FILE"},
    {'f', "format", "FORMAT", COMMAND_TRACE | COMMAND_REPORT, set_text, FIELD(format),
     "table, json, html, trace, prometheus, folded or pprof; or by extension"},
    {'f', "format", "FORMAT", COMMAND_LIST | COMMAND_TOP, set_text, FIELD(format),
     "table or json; or by FILE's extension"},
    {'f', "format", "FORMAT", COMPARING, set_text, FIELD(format),
     "table, json, markdown or html; or by FILE's extension"},
    {'v', "verbose", NULL, COMMAND_TRACE | COMMAND_REPORT, set_flag, FIELD(verbose),
     "every phase, process and stack frame"},
    {0, "full-command", NULL, SELECTING | COMMAND_REPORT | COMMAND_BENCH, set_flag,
     FIELD(full_command), "do not mask passwords and tokens in command lines"},
    {0, "runs", "N", COMMAND_BENCH, set_count, FIELD(runs),
     "runs of each command, after one to warm up (12)"},
    {0, "keep", "DIR", COMMAND_BENCH, set_text, FIELD(keep),
     "keep the recordings in DIR/before and DIR/after"},
    {0, "fail-above", "PERCENT", COMPARING, set_gate, FIELD(fail_above),
     "exit with status 3 if a time is slower by more than this"},
    {0, "events", NULL, COMMAND_TRACE, set_flag, FIELD(modes[MODE_EVENTS]),
     "a line for each pause as it happens; JSON Lines with -f json"},
    {0, "min-pause", "TIME", COMMAND_TRACE, set_threshold, FIELD(min_pause_ns),
     "the same, for pauses of at least this length"},
    {0, "phase", "SYMBOL", PLANNING | COMMAND_BENCH, add_text, FIELD(phases),
     "also time this function, real or inlined; repeatable"},
    {0, "count", "[=SYMBOL]", PLANNING | COMMAND_BENCH, add_counted, FIELD(count),
     "count the runtime's trace callbacks, or this function; repeatable"},
    {0, "sample", NULL, COMMAND_TRACE, set_flag, FIELD(modes[MODE_SAMPLE]),
     "time per function inside collections"},
    {0, "alloc", NULL, COMMAND_TRACE | COMMAND_LIST, set_flag, FIELD(modes[MODE_ALLOC]),
     "bytes allocated by line and type (HotSpot, Go, Node, D, Boehm)"},
    {0, "types", NULL, COMMAND_TRACE | COMMAND_LIST, set_flag, FIELD(modes[MODE_TYPES]),
     "what fills the heap (HotSpot, Go, Node, CPython, MoarVM)"},
    {0, "stacks", NULL, COMMAND_TRACE, set_flag, FIELD(modes[MODE_STACKS]),
     "where in the program collections ran"},
    {0, "max-overhead", "PERCENT", SELECTING | COMMAND_BENCH, set_budget, FIELD(max_overhead),
     "the budget for the probes' cost (5; serve, top: 0.5; bench: none), or none"},
    {0, "follow", NULL, COMMAND_TRACE, set_flag, FIELD(follow), "trace children too"},
    {0, "match", "REGEX", SELECTING, add_text, FIELD(patterns),
     "processes whose command line matches; repeatable"},
    {0, "cgroup", "PATH", SELECTING, add_text, FIELD(cgroups),
     "processes in or below this cgroup; repeatable"},
    {0, "all", NULL, SELECTING, set_flag, FIELD(all), "every process with a known runtime"},
    {0, "listen", "ADDR:PORT", COMMAND_SERVE, set_text, FIELD(listen),
     "serve here (127.0.0.1:9780)"},
    {0, "otlp", "URL", COMMAND_SERVE, set_text, FIELD(otlp),
     "also push to this OTLP/HTTP receiver"},
    {0, "group-by", "[=LABELS]", COMMAND_SERVE, set_grouping, FIELD(group_by),
     "drop pid, and keep these (runtime,process,container,service)"},
    {0, "retention", "TIME", COMMAND_SERVE, set_period, FIELD(retention_ns),
     "keep an exited process's series this long (5m)"},
    {0, "max-series", "N", COMMAND_SERVE, set_count, FIELD(max_series),
     "show at most this many series (100000)"},
    {0, "max-targets", "N", SELECTING | COMMAND_BENCH, set_target_count, FIELD(max_targets),
     "trace at most this many processes at once (512; with -p or --: 64)"},
    {0, "runtime", "NAME", PLANNING | COMMAND_BENCH | COMMAND_TOP, set_text, FIELD(runtime),
     "look for this runtime only, and wait for it to be loaded"},
    {0, "profile", "FILE", PLANNING | COMPARING | COMMAND_REPORT | COMMAND_TOP, add_text,
     FIELD(profiles), "load a runtime's profile; repeatable"},
    {0, "debug-dir", "DIR", PLANNING | COMMAND_BENCH | COMMAND_TOP, add_directory,
     FIELD(debug_directories), "also look here for debug files; repeatable"},
    {0, "link", "TYPE", SELECTING | COMMAND_CHECK | COMMAND_BENCH, set_link, FIELD(link),
     "attach with auto (the default), multi or perf links"},
    {'h', "help", NULL, UINT_MAX, set_flag, FIELD(help), "show this help"},
    {'V', "version", NULL, UINT_MAX, set_flag, FIELD(version), "show the version"},
};

static bool is_optional(const struct option_row *row)
{
    return row->argument && *row->argument == '[';
}

static int code_of(const struct option_row *row)
{
    return row->letter ?: FIRST_LONG_CODE + (int)(row - rows);
}

/* Takes the further pids of `-p 1 2`, and refuses `--count NAME`. To getopt, both are operands. */
static int read_extra_words(struct options *options, enum command command,
                            const struct option_row *row, char **argv, struct error *error)
{
    while (row->set == add_pids && argv[optind] && isdigit((unsigned char)*argv[optind]) &&
           !add_pids(&options->arena, &options->pids, argv[optind]))
        optind++;
    if (row->set == add_counted && !optarg && (command & PROBING) && argv[optind] &&
        *argv[optind] != '-') {
        error_set(error, 0, "--count takes a function's name only after \"=\"");
        return advise(error, "write --count=%s; or, if that is a command, put -- before it",
                      argv[optind]);
    }
    return 0;
}

static int apply(struct options *options, enum command command, int code, char **argv,
                 struct error *error)
{
    const char *word = argv[optind - 1];
    if (code == ':')
        return fail(error, "%s needs a value", word);
    const char *elsewhere = NULL;
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (code_of(row) != code)
            continue;
        elsewhere = row->name;
        if (!(row->commands & command))
            continue;
        const char *expected = row->set(&options->arena, (char *)options + row->field, optarg);
        return expected ? fail(error, "--%s takes %s, not \"%s\"", row->name, expected, optarg)
                        : read_extra_words(options, command, row, argv, error);
    }
    if (elsewhere)
        return fail(error, "--%s does not apply to this command", elsewhere);
    return optopt > 0 && optopt < FIRST_LONG_CODE && !text_starts(word, "--")
               ? fail(error, "unknown option -%c", optopt)
               : fail(error, "unknown option %s", word);
}

int options_parse(struct options *options, enum command command, int argc, char **argv,
                  struct error *error)
{
    struct option longs[COUNT_OF(rows) + 1] = {0};
    /* A command's own options follow it, so tracing stops at the first operand. */
    char shorts[2 * COUNT_OF(rows) + 3] = "";
    char *end = stpcpy(shorts, command == COMMAND_TRACE ? "+:" : ":");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        longs[i] = (struct option){rows[i].name,
                                   !rows[i].argument       ? no_argument
                                   : is_optional(&rows[i]) ? optional_argument
                                                           : required_argument,
                                   NULL, code_of(&rows[i])};
        if (rows[i].letter)
            end += sprintf(end, "%c%s", rows[i].letter, rows[i].argument ? ":" : "");
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, shorts, longs, NULL)) != -1;)
        if (apply(options, command, code, argv, error) < 0)
            return -1;
    options->operands = argv + optind;
    options->operand_count = (size_t)(argc - optind);
    options->after_dashes = text_equal(argv[optind - 1], "--");
    if (options->phases.len + options->count.functions.len > MAX_USER_FUNCTIONS)
        return fail(error,
                    "--phase and --count can name at most %d functions; a profile can have more",
                    MAX_USER_FUNCTIONS);
    return 0;
}

void options_release(struct options *options)
{
    arena_release(&options->arena);
}

void options_print_help(unsigned commands)
{
    for (const struct option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        char left[64];
        snprintf(left, sizeof(left), "%c%c%c --%s%s%s", row->letter ? '-' : ' ', row->letter ?: ' ',
                 row->letter ? ',' : ' ', row->name, is_optional(row) ? "" : " ",
                 row->argument ?: "");
        if (row->commands & commands)
            printf("  %-28s%s\n", left, row->help);
    }
}
