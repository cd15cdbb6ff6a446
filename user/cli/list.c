#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf/layout.h"
#include "cli/cli.h"
#include "inspect/program.h"

static size_t count_stepped(const struct plan *plan)
{
    size_t stepped = 0;
    vec_each(site, &plan->sites)
        stepped += !site->emulated;
    return stepped;
}

static void print_runtime(FILE *out, struct arena *arena, const struct program *program)
{
    result_vec results = program_results(arena, program);
    int width = 0;
    vec_each(result, &results) {
        int own = (int)text_width(text_printable(arena, result->path));
        width = own > width ? own : width;
    }
    vec_each(mapped, &program->mapped) {
        size_t emulated = mapped->plan->sites.len - count_stepped(mapped->plan);
        fprintf(out, "%s in %s: %zu probes, %zu of them on instructions that the kernel emulates\n",
                text_printable(arena, mapped->plan->runtime ?: "functions"),
                text_printable(arena, mapped->plan->file), mapped->plan->sites.len, emulated);
    }
    fprintf(out, "\n%-*s  PROBES  FOUND BY\n", width, "SITE");
    vec_each(result, &results)
        if (result->how)
            fprintf(out, "%-*s  %6zu  %s%s\n", width, text_printable(arena, result->path),
                    result->probes, text_printable(arena, result->how),
                    result->stepped ? arena_printf(arena, "; %zu single-stepped", result->stepped)
                                    : "");

    const char *last = NULL;
    vec_each(result, &results) {
        if (!result->reason)
            continue;
        if (!last)
            fputs("\nMissing\n", out);
        if (!text_equal(last, result->reason))
            fprintf(out, "  %s:\n", text_printable(arena, result->reason));
        fprintf(out, "    %s\n", text_printable(arena, result->path));
        last = result->reason;
    }
}

static json_t *describe_runtime(struct arena *arena, const struct program *program)
{
    json_t *sites = json_array(), *missing = json_array();
    result_vec results = program_results(arena, program);
    vec_each(result, &results) {
        const char *name = text_valid(arena, result->path);
        if (result->how)
            json_array_append_new(sites, json_pack("{ss ss sI sI}", "name", name, "how",
                                                   text_valid(arena, result->how), "probes",
                                                   (json_int_t)result->probes, "single_stepped",
                                                   (json_int_t)result->stepped));
        if (result->reason)
            json_array_append_new(missing, json_pack("{ss ss}", "name", name, "reason",
                                                     text_valid(arena, result->reason)));
    }
    size_t stepped = 0;
    vec_each(mapped, &program->mapped)
        stepped += count_stepped(mapped->plan);
    return json_pack("{ss? ss sI so so}", "runtime",
                     program->profile ? text_valid(arena, program->profile->name) : NULL, "file",
                     text_valid(arena, program->mapped.at->plan->file), "single_stepped",
                     (json_int_t)stepped, "sites", sites, "missing", missing);
}

/* The result shares the host's memory, so it must not be released. */
static struct program program_of(const struct program *host, const struct guest *guest)
{
    return (struct program){
        .modules = host->modules, .profile = guest->profile, .mapped = guest->mapped};
}

static void print_text(FILE *out, struct arena *arena, const struct program *program)
{
    print_runtime(out, arena, program);
    vec_each(guest, &program->guests) {
        struct program own = program_of(program, guest);
        fputc('\n', out);
        print_runtime(out, arena, &own);
    }
}

static void print_json(FILE *out, struct arena *arena, const struct program *program)
{
    json_t *root = describe_runtime(arena, program), *others = json_array();
    vec_each(guest, &program->guests) {
        struct program own = program_of(program, guest);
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

/* The file is only read, so it may be for another architecture. The scan reports any error. */
static void select_arch_of(const char *name)
{
    struct arena scratch = {0};
    int fd = file_open_regular(AT_FDCWD, find_program(&scratch, name));
    layout_select_arch(fd);
    file_close(&fd);
    arena_release(&scratch);
}

static int scan(struct program *program, const struct options *options, struct error *error)
{
    struct process process = {.pidfd = -1};
    if (options->pids.len && process_open(&process, (int)*options->pids.at, error) < 0)
        return -1;
    int status = options->pids.len
                     ? program_scan(program, &process, UINT64_MAX, error)
                     : program_scan_file(
                           program, find_program(&program->arena, options->operands[0]), error);
    process_close(&process);
    if (status == 0 && !program->mapped.len)
        status = program_explain(program, error);
    if (status < 0 && options->pids.len)
        error_prefix(error, "process %d", process.pid);
    return status;
}

static int list(struct program *program, const struct options *options, bool as_json,
                struct error *error)
{
    struct output *output =
        scan(program, options, error) == 0 ? output_open(options->output, stdout, error) : NULL;
    FILE *out = output ? output_begin(output, &(struct style){0}, error) : NULL;
    if (out)
        (as_json ? print_json : print_text)(out, &program->arena, program);
    int status = out ? output_commit(output, error) : -1;
    output_free(output);
    /* The list is shown even so, but a script must be able to tell that tracing would fail. */
    return status == 0 && !program_has_sites(program) ? program_explain(program, error) : status;
}

static int list_with(const struct planner *planner, const struct options *options, bool as_json,
                     struct error *error)
{
    struct modules modules;
    struct program program;
    int status = modules_init(&modules, planner, error);
    program_init(&program, &modules);
    if (status == 0)
        status = list(&program, options, as_json, error);
    program_release(&program);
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
