#include <metrics.pb-c.h>
#include <zlib.h>

#include "base/units.h"
#include "serve/negotiate.h"
#include "serve/scrape.h"
#include "unit/example.h"

#define PROTOBUF \
    "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"
#define ROOM ((size_t)4 << 20)

TestSuite(exposition, .fini = example_release);

static unsigned snapshots_taken;

static void take_example(void *context, struct snapshot *snapshot)
{
    (void)context;
    snapshot->processes = example.processes;
    snapshot->agent = example.agent;
    snapshot->agent.targets = ++snapshots_taken;
}

static struct scrapes scrapes = {.supplier.take = take_example};

static struct scrape *begin(const struct exposition *exposition, bool gzip)
{
    return scrape_open(&scrapes, exposition, gzip);
}

/* Reads it in small, odd steps, and frees it. The size may be NULL. */
static char *finish(struct scrape *scrape, size_t *size)
{
    char *body = arena_alloc(&example.arena, ROOM, 1), *end = body;
    for (size_t got; (got = scrape_read(scrape, end, 777));)
        end += got;
    scrape_free(scrape);
    if (size)
        *size = (size_t)(end - body);
    return body;
}

Test(exposition, the_highest_quality_that_is_offered_wins)
{
    const struct {
        const char *accept;
        const struct exposition *expected;
    } cases[] = {
        {NULL, &exposition_text},
        {"*/*", &exposition_text},
        {",;=, image/png;q", &exposition_text},
        {PROTOBUF ",application/openmetrics-text;version=1.0.0;q=0.8,*/*;q=0.1",
         &exposition_protobuf},
        {PROTOBUF ";q=0.2, Application/OpenMetrics-Text; q=0.3", &exposition_openmetrics},
        {"application/openmetrics-text, text/plain", &exposition_openmetrics},
        {"application/openmetrics-text;q=0", &exposition_text},
        {"application/openmetrics-text;version=2.0.0,text/plain;q=0.1", &exposition_text},
        {"application/vnd.google.protobuf;encoding=text", &exposition_text},
        {"text/plain;q=0,*/*", &exposition_openmetrics},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_eq(negotiate_exposition(cases[i].accept), cases[i].expected, "case %zu", i);
}

Test(exposition, gzip_is_used_only_if_accepted)
{
    cr_assert(negotiate_gzip("deflate, GZIP;q=0.5") && negotiate_gzip("*"));
    cr_assert(!negotiate_gzip(NULL) && !negotiate_gzip("br") && !negotiate_gzip("*, gzip;q=0"));
    cr_assert(!negotiate_gzip("gzip;q=0.5, identity"));
}

Test(exposition, a_long_gzipped_body_inflates_to_the_plain_one)
{
    for (int pid = 1; pid <= 40; pid++)
        example_busy_process()->labels.pid = pid;
    size_t size;
    char *packed = finish(begin(&exposition_text, true), &size);
    char *text = arena_alloc(&example.arena, ROOM, 1);
    z_stream stream = {.next_in = (Bytef *)packed,
                       .avail_in = (uInt)size,
                       .next_out = (Bytef *)text,
                       .avail_out = ROOM};
    cr_assert_eq(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    cr_assert_eq(inflate(&stream, Z_FINISH), Z_STREAM_END);
    inflateEnd(&stream);
    cr_assert_gt(strlen(text), 200000);
    cr_assert(strcmp(text, render("prometheus")) == 0);
    cr_assert(strcmp(text, finish(begin(&exposition_text, false), NULL)) == 0);
}

Test(exposition, slow_readers_share_the_newest_of_three_snapshots)
{
    example.agent.present = true;
    struct scrape *readers[20];
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        readers[i] = begin(&exposition_text, false);
    cr_assert_eq(snapshots_taken, 3);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        const char *text = finish(readers[i], NULL);
        assert_has(text,
                   arena_printf(&example.arena, "\ngctrace_targets %zu\n", i < 2 ? i + 1 : 3));
    }
    const char *fresh = finish(begin(&exposition_text, false), NULL);
    assert_has(fresh, "\ngctrace_targets 4\n");
}

Test(exposition, openmetrics_names_a_counter_without_total_and_states_units)
{
    example_busy_process();
    const char *text = finish(begin(&exposition_openmetrics, false), NULL);
    assert_has(text,
               "# TYPE gctrace_traced_seconds counter\n# UNIT gctrace_traced_seconds seconds\n"
               "gctrace_traced_seconds_total{");
    cr_assert_str_eq(text + strlen(text) - 7, "\n# EOF\n");
}

static Prom__Family *decode_family(const char *name)
{
    size_t size;
    const uint8_t *next = (uint8_t *)finish(begin(&exposition_protobuf, false), &size);
    for (const uint8_t *end = next + size; next < end; next += size) {
        size = *next & 0x7fU;
        for (unsigned shift = 7; *next++ & 0x80; shift += 7)
            size |= (size_t)(*next & 0x7f) << shift;
        Prom__Family *family = prom__family__unpack(NULL, size, next);
        cr_assert(family);
        if (strcmp(family->name, name) == 0)
            return family;
        prom__family__free_unpacked(family, NULL);
    }
    cr_assert_fail("no family %s", name);
    return NULL;
}

Test(exposition, protobuf_has_classic_buckets_beside_spans_of_native_deltas)
{
    struct process_stats *process = example_process(1);
    const uint64_t pauses[] = {0, NS_PER_S / 2, NS_PER_S / 2, NS_PER_S, NS_PER_S + 1};
    for (size_t i = 0; i < COUNT_OF(pauses); i++)
        histogram_observe(&example.arena, &process->pauses, pauses[i]);
    example_process(2);
    Prom__Family *family = decode_family("gctrace_pause_duration_seconds");
    cr_assert_eq(family->n_metric, 2);
    const Prom__Histogram *full = family->metric[0]->histogram,
                          *empty = family->metric[1]->histogram;
    cr_assert(full->sample_count == 5 && full->zero_count == 1 && full->schema == 4);
    cr_assert(full->bucket[9]->upper_bound == 1 && full->bucket[9]->cumulative_count == 4);
    cr_assert(full->n_positive_span == 2 && full->n_positive_delta == 3);
    cr_assert(full->positive_span[0]->offset == -16 && full->positive_span[0]->length == 1);
    cr_assert(full->positive_span[1]->offset == 15 && full->positive_span[1]->length == 2);
    const int64_t deltas[] = {2, -1, 0};
    cr_assert_arr_eq(full->positive_delta, deltas, sizeof(deltas));
    cr_assert(empty->n_positive_span == 1 && empty->positive_span[0]->length == 0);
    prom__family__free_unpacked(family, NULL);
}

Test(exposition, a_group_in_a_container_has_that_label_and_no_pid)
{
    example_process(0)->labels.container = "web";
    const char *text = render("prometheus");
    assert_has(text, "gctrace_traced_seconds_total{runtime=\"cpython\",process=\"python3\","
                     "container=\"web\"} 10\n");
    assert_lacks(text, "gctrace_targets");
}

Test(exposition, the_agent_reports_its_health_and_exports_only_if_it_has_any)
{
    example.agent = (struct agent_stats){.present = true,
                                         .max_targets = 5,
                                         .max_series = 6,
                                         .attach_failures[FAILURE_NO_SITES] = 8,
                                         .export_results[EXPORT_RETRIED] = 9};
    const char *text = render("prometheus");
    assert_has(text, "\ngctrace_targets_limit 5\n");
    assert_has(text, "\ngctrace_series_limit 6\n");
    assert_has(text, arena_printf(&example.arena, "\ngctrace_series_limit_hidden_processes %zu\n",
                                  example.processes.len));
    assert_has(text, "\ngctrace_attach_failures_total{reason=\"no_sites\"} 8\n");
    assert_lacks(text, "otlp");
    example.agent.exports = true;
    assert_has(render("prometheus"), "\ngctrace_otlp_exports_total{result=\"retried\"} 9\n");
}
