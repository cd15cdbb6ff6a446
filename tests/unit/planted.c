#include "unit/planted.h"

#include "findings/assess.h"
#include "recording/recording.h"

const struct names runtime_names[] = {
    {"boehm", NULL, NULL, NULL, NULL, NULL},
    {"chez", "gen0", "gen4", NULL, NULL, NULL},
    {"cpython", "gen0", "gen2", "explicit", "finalize_garbage", NULL},
    {"d", NULL, "full", NULL, NULL, NULL},
    {"dotnet", "gen0", "gen2", "explicit", NULL, NULL},
    {"emacs", NULL, NULL, NULL, NULL, NULL},
    {"erlang", "minor", "major", NULL, NULL, NULL},
    {"ghc", "gen0", "gen1", NULL, NULL, NULL},
    {"go", NULL, "full", "forced", NULL, NULL},
    {"hotspot", "young", "full", "System.gc()", NULL, "time_to_safepoint"},
    {"julia", "incremental", "full", NULL, NULL, NULL},
    {"moarvm", NULL, "full", NULL, NULL, NULL},
    {"mono", "minor", "major", NULL, NULL, NULL},
    {"ocaml", "minor", "major", NULL, NULL, NULL},
    {"php", NULL, NULL, "explicit", NULL, NULL},
    {"pypy", NULL, "major", NULL, NULL, NULL},
    {"r", "level0", "level2", NULL, NULL, NULL},
    {"ruby", "minor", "major", "explicit", NULL, NULL},
    {"sbcl", "gen0", "gen5", NULL, NULL, NULL},
    {"v8", "minor", "major", "testing", NULL, NULL},
};
const size_t runtime_count = COUNT_OF(runtime_names);

struct process_stats *planted_process(const char *runtime, int pid)
{
    struct process_stats *process = example_process(pid);

    process->labels.runtime = runtime;
    process->has_roles = process->has_pause_time = process->pause_time.has_times = true;
    process->has_open_pauses = true;
    return process;
}

void plant_pauses(struct process_stats *process, const char *kind, const char *cause,
                  uint64_t count, uint64_t each_ns)
{
    struct arena *arena = &example.arena;
    struct histogram spans = {.total_ns = count * each_ns, .max_ns = each_ns};
    struct phase_stats *phase = process_phase(arena, process, "collect", kind);

    histogram_add_slot(arena, &spans, gct_slot_of(each_ns), count);
    process_collections(arena, process, kind, cause)->count += count;
    vec_push(arena, &process->pause_kinds, {kind, cause, spans});
    histogram_merge(arena, &process->pauses, &spans);
    histogram_merge(arena, &phase->spans, &spans);
    phase->role = GCT_ROLE_PAUSE;
    phase->self_ns += spans.total_ns;
    process->pause_time.on_cpu_ns += spans.total_ns;
}

struct phase_stats *plant_inner(struct process_stats *process, const char *name, const char *kind,
                                uint64_t ns)
{
    process_phase(&example.arena, process, "collect", kind)->self_ns -= ns;
    struct phase_stats *phase =
        example_span(process, arena_printf(&example.arena, "collect/%s", name), kind, ns);

    phase->role = GCT_ROLE_PAUSE;
    return phase;
}

struct phase_stats *plant_role(struct process_stats *process, enum gct_role role, const char *kind,
                               uint64_t ns)
{
    struct phase_stats *phase = example_span(process, role_names[role], kind, ns);

    phase->role = role;
    vec_each(row, &process->roles)
        if (row->role == role)
            return phase;
    vec_push(&example.arena, &process->roles, {.role = role, .coverage = 1});
    return phase;
}

struct assessment assess_example(void)
{
    static struct catalog catalog;
    struct error error;

    if (!catalog.profiles.len)
        cr_assert_eq(catalog_load(&catalog, &(string_vec){0}, NULL, &error), 0);
    cr_assert_eq(catalog.profiles.len, runtime_count, "runtime_names lacks a runtime");
    assess_snapshot(&example, &catalog);
    return example.processes.at->assessment;
}

const struct finding *finding_in(const struct assessment *assessment, enum finding_id id)
{
    vec_each(finding, &assessment->findings)
        if (finding->id == id)
            return finding;
    return NULL;
}

void reread_example(void)
{
    struct snapshot reread = {0};
    struct error error;
    const char *text = render("json");

    cr_assert_eq(recording_parse(&reread, text, strlen(text), &error), 0, "%s", error.what);
    example_release();
    example = reread;
}
