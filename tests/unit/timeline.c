#include <jansson.h>

#include "unit/example.h"

TestSuite(timeline, .fini = example_release);

static struct events *new_events(void)
{
    struct events *events = &example_process(7)->events;
    *events = (struct events){.recorded = true, .complete_until_ns = UINT64_MAX};
    return events;
}

static void add_span(struct events *events, const char *path, int thread, uint64_t start_ns,
                     uint64_t end_ns)
{
    events_add_span(&example.arena, events,
                    &(struct span_event){start_ns, end_ns - start_ns, thread, .path = path});
}

/* Each slice as "track: name", in the order of the file. */
static const char *slices(void)
{
    json_t *root = json_loads(render("trace"), 0, NULL), *tracks = json_object(), *event;
    cr_assert(root);
    const char *text = "";
    size_t index;
    json_array_foreach(json_object_get(root, "traceEvents"), index, event) {
        const char *type, *name;
        int thread;
        cr_assert_eq(json_unpack(event, "{ss ss si}", "ph", &type, "name", &name, "tid", &thread),
                     0);
        const char *key = arena_printf(&example.arena, "%d", thread);
        if (strcmp(name, "thread_name") == 0)
            json_object_set(tracks, key, json_object_get(json_object_get(event, "args"), "name"));
        if (*type == 'X')
            text = arena_printf(&example.arena, "%s%s: %s\n", text,
                                json_string_value(json_object_get(tracks, key)), name);
    }
    json_decref(root);
    json_decref(tracks);
    return text;
}

Test(timeline, a_parent_precedes_a_child_with_the_same_times)
{
    struct events *events = new_events();
    add_span(events, "collect/a", 7, 1001, 3000);
    add_span(events, "collect", 7, 1001, 3000);
    cr_assert_str_eq(slices(), "main thread: collect\nmain thread: a\n");
    assert_has(render("trace"), "\"ts\":1.001,\"dur\":1.999");
    assert_lacks(render("trace"), "partial");
}

Test(timeline, what_cannot_nest_gets_another_track)
{
    struct events *events = new_events();
    add_span(events, "first", 8, 0, 10);
    add_span(events, "straddling", 8, 5, 15);
    add_span(events, "assist", 0, 0, 10);
    add_span(events, "assist", 0, 2, 4);
    add_span(events, "assist", 0, 10, 12);
    cr_assert_str_eq(slices(), "thread: first\nthread 8 #2: straddling\n"
                               "assist (any thread): assist\nassist (any thread) #2: assist\n"
                               "assist (any thread): assist\n");
}

Test(timeline, a_worst_pause_is_shown_once_even_beyond_the_bound)
{
    struct events *events = new_events();
    events_add_pause(&example.arena, events, &(struct pause_event){0, 5, 7, .kind = "early"});
    events->complete_until_ns = 10;
    events_add_pause(&example.arena, events, &(struct pause_event){20, 9, 7, .kind = "late"});
    cr_assert_str_eq(slices(), "GC pauses: early\nGC pauses: late\n");
    assert_has(render("trace"), "only the worst pauses");
    assert_has(render("trace"), "python3 (partial)");
}

Test(timeline, it_says_what_is_left_out)
{
    new_events()->min_pause_ns = 2000000;
    example.processes.at[0].lost[GCT_EVENTS_DROPPED] = 3;
    example_process(8);
    assert_has(render("trace"), "shorter than 2.00 ms");
    assert_has(render("trace"), "Events lost: 3");
    assert_has(render("trace"), "No events were recorded");
}

Test(timeline, its_extension_wins_over_plain_json)
{
    struct error error;
    cr_assert_str_eq(format_choose(NULL, "a.trace.json", &error)->name, "trace");
    cr_assert_str_eq(format_choose(NULL, "trace.json", &error)->name, "json");
}
