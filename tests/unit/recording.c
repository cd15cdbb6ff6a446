#include <jansson.h>
#include <stdlib.h>

#include "recording/recording.h"
#include "unit/example.h"

static struct snapshot reread;
static struct error error;

static void release(void)
{
    snapshot_release(&reread);
    example_release();
}

TestSuite(recording, .fini = release);

static int parse(const char *text, size_t size)
{
    snapshot_release(&reread);
    return recording_parse(&reread, text, size, &error);
}

static void assert_renders_like_example(void)
{
    const char *formats[] = {"json", "table", "prometheus", "folded", "trace", "html"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        cr_assert_str_eq(render_styled(&reread, formats[i], (struct style){0}), render(formats[i]));
}

static void assert_reads_as_example(const char *text)
{
    cr_assert_eq(parse(text, strlen(text)), 0, "%s", error.what);
    assert_renders_like_example();
}

static void assert_refused(const char *text, const char *complaint)
{
    cr_assert_eq(parse(text, strlen(text)), -1, "expected: %s", complaint);
    assert_has(error.what, complaint);
    cr_assert_str_not_empty(error.remedy);
}

static const char *compact(void)
{
    return render_styled(&example, "json", (struct style){.one_line = true});
}

static const char *edited(const char *from, const char *to)
{
    const char *text = compact(), *at = strstr(text, from);
    cr_assert(at, "no %s", from);
    return arena_printf(&example.arena, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
}

static struct events *add_events(struct process_stats *process)
{
    const uint64_t ms = 1000000;
    const struct span_event spans[] = {
        {1005 * ms, 30 * ms, 4243, "collect/mark", "gen2", GCT_ROLE_PAUSE, false},
        {1035 * ms, 60 * ms, 4243, "collect/sweep", "gen2", GCT_ROLE_PAUSE, false},
        {1000 * ms, 100 * ms, 4243, "collect", "gen2", GCT_ROLE_PAUSE, false},
        {2000 * ms, 800 * ms, 4242, "collect", "gen2", GCT_ROLE_PAUSE, true},
        {3000 * ms, 5000 * ms, 0, "scavenge", NULL, GCT_ROLE_CONCURRENT, false},
    };
    struct events *events = &process->events;
    *events = (struct events){.recorded = true, .complete_until_ns = UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        events_add_span(&example.arena, events, &spans[i]);
    struct pause_event pause = {1000 * ms, 100 * ms, 4243, "gen2", .cause = "explicit"};
    vec_push(&example.arena, &pause.phases, {"collect/sweep", 60 * ms});
    vec_push(&example.arena, &pause.phases, {"collect/mark", 30 * ms});
    vec_push(&example.arena, &pause.phases, {"collect", 10 * ms});
    events_add_pause(&example.arena, events, &pause);
    events_add_pause(&example.arena, events,
                     &(struct pause_event){2000 * ms, 700 * ms, 4242, "gen2", .distorted = true});
    return events;
}

Test(recording, every_format_is_the_same_after_a_round_trip)
{
    struct process_stats *process = example_add_modes(example_busy_process());
    const char *alike[] = {NULL, "unknown", "", "\xff", "\\xff", "a"};
    for (size_t i = 0; i < COUNT_OF(alike); i++) {
        process_collections(&example.arena, process, alike[i], alike[i])->count = 1;
        example_span(process, "root", alike[i], 5)->coverage = 0.1 * (double)i;
        example_span(process, "root/child", alike[i], 3)->spans.probe_ns = 2 * i;
    }
    example_sampled_process();
    example_uniform_process("\"\\\n\033\xff\xc2\x9b漢\xe6", UINT64_MAX);
    struct events *events = add_events(example_uniform_process("", 0));
    events->complete_until_ns = events->min_pause_ns = UINT64_MAX - 1;
    events->spans.at[0].path = events->worst.at[0].cause = "\"\\\n\xff";
    *example_process(0) = (struct process_stats){0};
    example.is_interval = true;
    assert_reads_as_example(render("json"));
    assert_reads_as_example(compact());
}

Test(recording, a_process_keeps_its_container_and_start)
{
    struct process_stats *process = example_process(1);
    assert_lacks(compact(), "container");
    process->labels.container = "web";
    process->labels.started_unix_ns = 86400000000001;
    assert_has(compact(), "\"started\":\"1970-01-02T00:00:00.000000001Z\"");
    assert_reads_as_example(compact());
    cr_assert_eq(reread.processes.at[0].labels.started_unix_ns, 86400000000001);
    assert_refused(edited("1970-01-02T", ""), "processes[0].started must be a time");
}

Test(recording, key_order_bom_crlf_and_unknown_fields_make_no_difference)
{
    add_events(example_busy_process());
    json_t *json = json_loads(edited("\"pid\"", "\"later\":{\"a\":[1]},\"pid\""), 0, NULL);
    char *sorted = json_dumps(json, JSON_SORT_KEYS | JSON_INDENT(1));
    char *text = arena_alloc(&example.arena, strlen(sorted) + 2, 2);
    char *end = stpcpy(text, "\xef\xbb\xbf");
    for (const char *c = sorted; *c; c++)
        end = *c == '\n' ? stpcpy(end, "\r\n") : mempcpy(end, c, 1);
    free(sorted);
    json_decref(json);
    assert_reads_as_example(text);
}

Test(recording, times_and_numbers_may_be_spelled_another_way)
{
    example_busy_process();
    assert_reads_as_example(edited("T12:00:00.123456789Z", " 17:30:00.123456789+05:30"));
    assert_reads_as_example(edited("T12:00:00.123456789Z", "T05:00:00.123456789-07:00"));
    assert_reads_as_example(edited("\"hits\":1540", "\"hits\":1.54e3"));
    assert_reads_as_example(edited("\"pid\":4242", "\"pid\":4242.0"));
    assert_refused(edited("\"hits\":1540", "\"hits\":1540.5"), "hits must be a whole number");
    assert_refused(edited("\"hits\":1540", "\"hits\":1e17"), "hits must be a whole number");
}

Test(recording, the_version_1_sample_opens_whole)
{
    add_events(example_add_modes(example_busy_process()));
    cr_assert_eq(recording_load(&reread, "tests/samples/recording-v1.json", &error), 0, "%s",
                 error.what);
    assert_renders_like_example();
}

Test(recording, events_keep_every_field)
{
    add_events(example_busy_process())->min_pause_ns = 7;
    assert_reads_as_example(render("json"));
    const struct events *events = &reread.processes.at[0].events;
    cr_assert(events->recorded && events->min_pause_ns == 7);
    cr_assert_eq(events->complete_until_ns, UINT64_MAX);
    cr_assert(events->pauses.len == 2 && events->pauses.at[1].distorted);
    cr_assert(events->worst.len == 1 && events->worst.at[0].thread == 4243);
    cr_assert_str_eq(events->worst.at[0].cause, "explicit");
    cr_assert_eq(events->worst.at[0].phases.at[1].self_ns, 30000000);
    cr_assert(events->spans.len == 5 && events->spans.at[3].distorted);
    cr_assert(!events->spans.at[2].distorted && events->spans.at[2].start_ns == 1000000000);
    cr_assert(events->spans.at[4].role == GCT_ROLE_CONCURRENT && !events->spans.at[4].kind);
}

Test(recording, many_full_processes_fit_the_limit_and_keep_their_worst_pauses)
{
    struct events full = {.recorded = true, .complete_until_ns = UINT64_MAX};
    for (uint64_t i = 0; i < MAX_PAUSE_EVENTS; i++) {
        for (int span = 0; span < 5; span++)
            events_add_span(&example.arena, &full,
                            &(struct span_event){i << 20, i, 1, .path = "collect"});
        events_add_pause(&example.arena, &full, &(struct pause_event){i << 20, i, .thread = 1});
    }
    cr_assert_eq(full.complete_until_ns, UINT64_MAX);
    for (int pid = 1; pid <= 64; pid++)
        example_process(pid)->events = full;
    const char *text = render("json");
    cr_assert_eq(parse(text, strlen(text)), 0, "%s", error.what);
    const struct events *kept = &reread.processes.at[63].events;
    cr_assert(kept->pauses.len > 0 && kept->pauses.len < MAX_PAUSE_EVENTS);
    cr_assert_eq(kept->complete_until_ns, kept->pauses.len << 20);
    cr_assert_eq(kept->worst.len, MAX_WORST_PAUSES);
    cr_assert_eq(kept->worst.at[0].duration_ns, MAX_PAUSE_EVENTS - 1);
}

Test(recording, the_sections_of_the_modes_may_be_left_out)
{
    example_busy_process();
    json_t *json = json_loads(compact(), 0, NULL);
    json_t *process = json_array_get(json_object_get(json, "processes"), 0);
    const char *keys[] = {"gauges", "distorted", "hot_coverage", "allocations",
                          "types",  "stacks",    "samples"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cr_assert_eq(json_object_del(process, keys[i]), 0);
    json_t *phase = json_array_get(json_object_get(process, "phases"), 0);
    cr_assert_eq(json_object_del(phase, "unarmed_ns"), 0);
    char *text = json_dumps(json, 0);
    assert_reads_as_example(text);
    free(text);
    json_decref(json);
}

Test(recording, per_collection_needs_full_coverage_and_a_collection)
{
    struct process_stats *process = example_add_modes(example_lossless_process());
    assert_has(compact(), "\"count\":80000,\"per_collection\":null");
    assert_has(compact(), "\"count\":10,\"per_collection\":2.5");
    process->collections.len = 0;
    assert_has(compact(), "\"count\":10,\"per_collection\":null");
}

Test(recording, what_is_absent_is_null)
{
    example_process(1)->has_collections = false;
    assert_has(compact(),
               "\"collections\":null,\"pauses\":{\"count\":0,\"total_ns\":0,\"probe_ns\":0,"
               "\"max_ns\":null,\"p50_ns\":null,\"p99_ns\":null");
}

Test(recording, buckets_have_prometheus_indexes)
{
    struct process_stats *process = example_process(1);
    histogram_observe(&example.arena, &process->pauses, 0);
    histogram_observe(&example.arena, &process->pauses, 500000000);
    histogram_observe(&example.arena, &process->pauses, 8000000000);
    assert_has(compact(), "{\"schema\":4,\"zero_count\":1,\"buckets\":[[-16,1],[48,1]]}");
}

Test(recording, a_mistake_is_named_by_its_field)
{
    const char *cases[][3] = {
        {"\"pid\":4242", "\"pid\":\"4242\"", "processes[0].pid must be a whole number"},
        {"\"version\":1", "\"version\":0", "version must be"},
        {"2026-01-01T", "", "started must be a time"},
        {"\"self_ns\"", "\"self\"", "processes[0].phases[0].self_ns is missing"},
        {"\"pauses\"", "\"pause\"", "processes[0].pauses is missing"},
        {"\"hits\":1540", "\"hits\":-1", "overhead.hits must be a whole number"},
        {"\"coverage\":0.25", "\"coverage\":1.5", "counters[0].coverage must be"},
        {"\"role\":\"pause\"", "\"role\":\"nap\"", "phases[0].role must be"},
        {"\"total\":4", "\"total\":5", "collections.total is not the sum"},
        {"\"gen0\":3", "\"gen0\":2", "by_kind.gen0 does not agree"},
        {"\"count\":4", "\"count\":9", "pauses.count is not the sum"},
        {"\"total_ns\":103000000", "\"total_ns\":1000", "pauses.total_ns contradicts"},
        {"\"total_ns\":103000000", "\"total_ns\":900000000", "pauses.total_ns contradicts"},
        {"\"max_ns\":100000000", "\"max_ns\":1000", "pauses.max_ns contradicts"},
        {"\"max_ns\":100000000", "\"max_ns\":900000000", "pauses.max_ns contradicts"},
        {"\"schema\":4", "\"schema\":3", "histogram.schema must be 4"},
        {"[[-159,", "[[544,", "buckets[0][0] must be"},
        {"[[-159,", "[[0,", "buckets[1][0] must be"},
        {"\"line\":12", "\"line\":4294967296", "allocations[0].line must fit"},
        {"\"frames\":[", "\"frames\":[1,", "stacks[0].frames[0] must be an object"},
        {"\"roots\"", "\"root\"", "distorted.roots is missing"},
        {"\"lost\":{", "\"lost\":1,\"x\":{", "lost must be an object"},
        {"\"pid\"", "\"pid\":1,\"pid\"", "duplicate object key"},
        {",4243,0]", ",4243,5]", "events.spans[0][3] is not an index into paths"},
        {",4243,0]", ",4243]", "events.spans[0] must be [start_ns,"},
        {"[1005000000,", "[\"18446744073709551615\",", "spans[0][1] takes the end beyond"},
        {"\"complete_until_ns\"", "\"until\"", "events.complete_until_ns is missing"},
    };
    add_events(example_add_modes(example_busy_process()));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(edited(cases[i][0], cases[i][1]), cases[i][2]);
}

Test(recording, a_cut_at_any_byte_is_called_truncated)
{
    add_events(example_busy_process());
    example.processes.at[0].labels.command = "漢😀\033\"";
    const char *text = compact();
    for (size_t size = 1; size < strlen(text) - 1; size++) {
        cr_assert_eq(parse(text, size), -1);
        cr_assert(strstr(error.what, "truncated"), "at %zu: %s", size, error.what);
    }
}

Test(recording, foreign_newer_and_repeated_recordings_are_told_apart)
{
    example_busy_process();
    const char *foreign[] = {"", "[1]", "{\"format\":\"other\"}", "\177ELF", render("table")};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        assert_refused(foreign[i], "not a gctrace recording");
    assert_refused("{\"format\":\"gctrace\",\"version\":2}", "format version 2");
    assert_refused(arena_printf(&example.arena, "%s%s", compact(), compact()), "more follows");
}

Test(recording, an_endless_or_unreadable_file_is_refused)
{
    cr_assert_eq(recording_load(&reread, "/dev/zero", &error), -1);
    assert_has(error.what, "/dev/zero: larger than the 64 MiB");
    cr_assert_eq(recording_load(&reread, "tests", &error), -1);
    assert_has(error.what, "is a directory");
}

Test(recording, damaged_bytes_are_refused_or_rendered)
{
    add_events(example_add_modes(example_busy_process()));
    const char *text = compact();
    uint64_t seed = 1, accepted = 0;
    for (int round = 0; round < 1000; round++) {
        char *damaged = arena_strdup(&example.arena, text);
        damaged[next_random(&seed) % strlen(text)] = "09-/\"[{,e"[next_random(&seed) % 9];
        if (parse(damaged, strlen(text)) == 0) {
            accepted++;
            assert_has(render_styled(&reread, "table", (struct style){0}), "Overhead");
            assert_has(render_styled(&reread, "trace", (struct style){0}), "process_name");
        }
    }
    cr_assert(accepted > 0 && accepted < 1000);
}

/* Release 0.1.0 wrote it, with one site of collections missing and its phases disarmed. */
Test(recording, the_flags_of_an_earlier_release_still_mark_its_figures)
{
    cr_assert_eq(recording_load(&reread, "tests/samples/recording-v1-partial.json", &error), 0,
                 "%s", error.what);
    const char *table = render_styled(&reread, "table", (struct style){0}),
               *json = render_styled(&reread, "json", (struct style){0});

    assert_has(table, "Collections  at least 60,000");
    assert_has(table, "Pauses       60,000");
    assert_has(table, "Warning      other: no symbol gone");
    assert_has(table, "armed for 60.3% of the time");
    assert_has(json, "\"collections_lower_bound\": true");
    assert_has(json, "\"warning\": true");
    assert_lacks(json, "pauses_lower_bound");
}
