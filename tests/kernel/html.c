/* The pages in Chromium, which logs on its console each request that their policy refuses. */
#include "support/trace.h"

#define MARKUP "<img src=x>'\""
#define AS_TEXT "&lt;img src=x&gt;'\""

SUITE(html);

/* Tracing needs root, and as root Chromium starts only without its sandbox. */
static struct outcome browse(const char *page)
{
    struct outcome outcome =
        run(WORDS("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-quic",
                  "--no-first-run", "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                  format("--user-data-dir=%s", scratch_path("browser")), "--enable-logging=stderr",
                  "--dump-dom", format("file://%s", page)));
    assert_status(outcome, 0);
    return outcome;
}

static const char *marked_up_recording(void)
{
    json_t *recording = parse_json(read_text("tests/samples/recording-v1.json"));
    json_t *process = json_array_get(value_at(recording, "processes"), 0);
    json_object_set_new(process, "name", json_string("process" MARKUP));
    json_object_set_new(json_array_get(value_at(process, "phases"), 0), "path",
                        json_string("phase" MARKUP));
    json_object_set_new(json_array_get(value_at(process, "types"), 0), "name",
                        json_string("type" MARKUP));
    const char *path = scratch_path("recording.json");
    cr_assert_eq(json_dump_file(recording, path, 0), 0);
    json_decref(recording);
    return path;
}

static const char *quiet_document(words command)
{
    struct outcome outcome = browse(scratch_write("page.html", run_ok(command)));
    assert_lacks(outcome.err, ":CONSOLE");
    assert_lacks(outcome.out, "<img");
    return outcome.out;
}

Test(html, recording_opens_quietly_and_names_stay_text)
{
    const char *document = quiet_document(GCTRACE("report", "-f", "html", marked_up_recording()));
    assert_contains(document, "process" AS_TEXT);
    assert_contains(document, "phase" AS_TEXT);
    assert_contains(document, "type" AS_TEXT);
}

Test(html, diff_opens_quietly_and_names_stay_text)
{
    const char *recording = marked_up_recording();
    assert_contains(quiet_document(GCTRACE("diff", "-f", "html", recording, recording)),
                    "phase" AS_TEXT);
}

Test(html, policy_refuses_a_request_and_the_console_shows_it)
{
    const char *page = run_ok(GCTRACE("report", "-f", "html", marked_up_recording()));
    const char *log = browse(scratch_write("page.html", format("%s<img src=x.png>", page))).err;
    assert_contains(log, ":CONSOLE");
    assert_contains(log, "Content Security Policy");
}
