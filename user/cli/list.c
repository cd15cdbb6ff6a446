#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf/layout.h"
#include "cli/cli.h"
#include "inspect/survey.h"

static size_t count_stepped(const struct plan *plan)
{
    size_t stepped = 0;
    vec_each(site, &plan->sites)
        stepped += !site->emulated;
    return stepped;
}

static void print_runtime(FILE *out, struct arena *arena, const struct survey *survey)
{
    ruling_vec rulings = survey_rulings(arena, survey);
    int width = 0;
    vec_each(ruling, &rulings) {
        int own = (int)text_width(text_printable(arena, ruling->path));
        width = own > width ? own : width;
    }
    vec_each(mapped, &survey->mapped) {
        size_t emulated = mapped->plan->sites.len - count_stepped(mapped->plan);
        fprintf(out, "%s in %s: %zu probes, %zu of them on instructions that the kernel emulates\n",
                text_printable(arena, mapped->plan->runtime ?: "functions"),
                text_printable(arena, mapped->plan->file), mapped->plan->sites.len, emulated);
    }
    fprintf(out, "\n%-*s  PROBES  FOUND BY\n", width, "SITE");
    vec_each(ruling, &rulings)
        if (ruling->how)
            fprintf(out, "%-*s  %6zu  %s%s\n", width, text_printable(arena, ruling->path),
                    ruling->probes, text_printable(arena, ruling->how),
                    ruling->stepped ? arena_printf(arena, "; %zu single-stepped", ruling->stepped)
                                    : "");

    const char *last = NULL;
    vec_each(ruling, &rulings) {
        if (!ruling->reason)
            continue;
        if (!last)
            fputs("\nMissing\n", out);
        if (!text_equal(last, ruling->reason))
            fprintf(out, "  %s:\n", text_printable(arena, ruling->reason));
        fprintf(out, "    %s\n", text_printable(arena, ruling->path));
        last = ruling->reason;
    }
}

static json_t *describe_runtime(struct arena *arena, const struct survey *survey)
{
    json_t *sites = json_array(), *missing = json_array();
    ruling_vec rulings = survey_rulings(arena, survey);
    vec_each(ruling, &rulings) {
        const char *name = text_valid(arena, ruling->path);
        if (ruling->how)
            json_array_append_new(sites, json_pack("{ss ss sI sI}", "name", name, "how",
                                                   text_valid(arena, ruling->how), "probes",
                                                   (json_int_t)ruling->probes, "single_stepped",
                                                   (json_int_t)ruling->stepped));
        if (ruling->reason)
            json_array_append_new(missing, json_pack("{ss ss}", "name", name, "reason",
                                                     text_valid(arena, ruling->reason)));
    }
    size_t stepped = 0;
    vec_each(mapped, &survey->mapped)
        stepped += count_stepped(mapped->plan);
    return json_pack("{ss? ss sI so so}", "runtime",
                     survey->profile ? text_valid(arena, survey->profile->name) : NULL, "file",
                     text_valid(arena, survey->mapped.at->plan->file), "single_stepped",
                     (json_int_t)stepped, "sites", sites, "missing", missing);
}

/* A view, which must not be released. */
static struct survey survey_of(const struct survey *host, const struct guest *guest)
{
    return (struct survey){
        .modules = host->modules, .profile = guest->profile, .mapped = guest->mapped};
}

static void print_text(FILE *out, struct arena *arena, const struct survey *survey)
{
    print_runtime(out, arena, survey);
    vec_each(guest, &survey->guests) {
        struct survey own = survey_of(survey, guest);
        fputc('\n', out);
        print_runtime(out, arena, &own);
    }
}

static void print_json(FILE *out, struct arena *arena, const struct survey *survey)
{
    json_t *root = describe_runtime(arena, survey), *others = json_array();
    vec_each(guest, &survey->guests) {
        struct survey own = survey_of(survey, guest);
        json_array_append_new(others, describe_runtime(arena, &own));
    }
    json_object_set_new(root, "other_runtimes", others);
    json_dumpf(root, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(root);
}

/* A name that is no file here is a command, as in `gctrace list python3`. */
static const char *find_program(struct arena *arena, const char *name)
{
    char *rest =
        strchr(name, '/') || access(name, F_OK) == 0 ? NULL : arena_strdup(arena, getenv("PATH"));
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *path = arena_printf(arena, "%s/%s", directory, name);
        if (*directory && access(path, X_OK) == 0)
            return path;
    }
    return name;
}

/* A file is only read, so it need not be for this machine. Its errors come when it is surveyed. */
static void select_arch_of(const char *name)
{
    struct arena scratch = {0};
    int fd = file_open_regular(AT_FDCWD, find_program(&scratch, name));
    layout_select_arch(fd);
    file_close(&fd);
    arena_release(&scratch);
}

static int look(struct survey *survey, const struct options *options, struct error *error)
{
    struct process process = {.pidfd = -1};
    if (options->pids.len && process_open(&process, (int)*options->pids.at, error) < 0)
        return -1;
    int status =
        options->pids.len
            ? survey_process(survey, &process, UINT64_MAX, error)
            : survey_file(survey, find_program(&survey->arena, options->operands[0]), error);
    process_close(&process);
    if (status == 0 && !survey->mapped.len)
        status = survey_explain(survey, error);
    if (status < 0 && options->pids.len)
        error_prefix(error, "process %d", process.pid);
    return status;
}

static int list(struct survey *survey, const struct options *options, bool as_json,
                struct error *error)
{
    struct output *output =
        look(survey, options, error) == 0 ? output_open(options->output, stdout, error) : NULL;
    FILE *out = output ? output_begin(output, &(struct style){0}, error) : NULL;
    if (out)
        (as_json ? print_json : print_text)(out, &survey->arena, survey);
    int status = out ? output_commit(output, error) : -1;
    output_free(output);
    /* The list is shown even so, but a script must be able to tell that tracing would fail. */
    return status == 0 && !survey_has_sites(survey) ? survey_explain(survey, error) : status;
}

static int list_with(const struct planner *planner, const struct options *options, bool as_json,
                     struct error *error)
{
    struct modules modules;
    struct survey survey;
    int status = modules_init(&modules, planner, error);
    survey_init(&survey, &modules);
    if (status == 0)
        status = list(&survey, options, as_json, error);
    survey_release(&survey);
    modules_release(&modules);
    return status;
}

int run_list(const struct options *options)
{
    if (options->pids.len + options->operand_count != 1)
        return misuse("list takes one file, or one -p PID");
    struct error error;
    const struct format *format = format_choose(options->format, options->output, &error);
    if (!format || (!text_equal(format->name, "table") && !text_equal(format->name, "json")))
        return misuse("list writes a table or json");
    if (options->operand_count)
        select_arch_of(options->operands[0]);
    struct planning planning;
    int status = planning_init(&planning, options);
    if (status == STATUS_OK &&
        list_with(&planning.planner, options, text_equal(format->name, "json"), &error) < 0)
        status = print_failure(&error);
    planning_release(&planning);
    return status;
}
