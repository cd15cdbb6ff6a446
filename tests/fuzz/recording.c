/* A recording, and then all that `report` and `diff` can make of it. */
#include "recording/recording.h"
#include "compare/build.h"
#include "fuzz/input.h"
#include "report/diff.h"

static void report(FILE *out, const struct snapshot *snapshot)
{
    static const char *const names[] = {"table", "json",  "prometheus", "folded",
                                        "pprof", "trace", "html"};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        format_choose(names[i], NULL, &error)->write(out, snapshot, &(struct style){0});
}

static void compare_with_itself(FILE *out, const struct snapshot *snapshot)
{
    struct run_set runs = {.label = "input"};
    run_set_add(&runs, snapshot);
    struct comparison comparison = {0};
    comparison_build(&comparison, &runs, &runs);
    diff_write_table(out, &comparison, &(struct style){0});
    diff_write_json(out, &comparison, &(struct style){0});
    diff_write_markdown(out, &comparison, &(struct style){0});
    comparison_release(&comparison);
    run_set_release(&runs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct snapshot snapshot = {0};
    struct error error;
    if (recording_parse(&snapshot, (const char *)data, size, &error) == 0) {
        FILE *out = fopen("/dev/null", "we");
        require(out);
        report(out, &snapshot);
        compare_with_itself(out, &snapshot);
        fclose(out);
    }
    snapshot_release(&snapshot);
    return 0;
}
