#include "cli/diff.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "compare/build.h"
#include "findings/assess.h"
#include "recording/recording.h"
#include "report/common/diff_words.h"

int diffing_init(struct diffing *diffing, const struct options *options)
{
    struct error error;
    *diffing = (struct diffing){.options = options};
    for (unsigned side = 0; side < SIDES; side++)
        diffing->sides[side].label = options->operands[side];
    diffing->write = diff_choose(options->format, options->output, &error);
    if (!diffing->write)
        return print_misuse(&error);
    if (catalog_load(&diffing->catalog, &options->profiles, NULL, &error) < 0)
        return print_failure(&error);
    diffing->output = output_open(options->output, stdout, &error);
    return diffing->output ? STATUS_OK : print_failure(&error);
}

struct loading {
    struct run_set *set;
    const struct catalog *catalog;
    size_t count;
    bool is_unfinished;
};

static void add_recording(struct snapshot *snapshot, bool is_last, void *context)
{
    struct loading *loading = context;
    loading->is_unfinished |=
        loading->count++ && is_last ? snapshot->is_interval : !is_last && !snapshot->is_interval;
    if (!is_last) {
        rate_set_add(&loading->set->rates, snapshot);
        return;
    }
    assess_snapshot(snapshot, loading->catalog);
    run_set_add(loading->set, snapshot);
}

int diffing_load(struct diffing *diffing, unsigned side, const char *path, struct error *error)
{
    struct loading loading = {.set = &diffing->sides[side], .catalog = &diffing->catalog};
    if (recording_load_each(path, add_recording, &loading, error) < 0)
        return -1;
    if (!loading.is_unfinished)
        return 0;
    error_set(error, 0, "%s is not the intervals of one trace and then its whole", path);
    return advise(error, "give each trace a file of its own, and end it with Ctrl-C or -d");
}

static int apply_gate(const struct gate *gate, struct comparison *comparison)
{
    const struct comparison_row *worst =
        gate->given ? comparison_worst_above(comparison, gate->fraction) : NULL;
    if (!worst)
        return STATUS_OK;
    struct row_words words = diff_row_words(&comparison->arena, worst);
    print_notice("gctrace: %s is slower (%s), beyond --fail-above %g", words.name, words.change,
                 100 * gate->fraction);
    return STATUS_SLOWER;
}

int diffing_report(struct diffing *diffing)
{
    struct error error;
    struct style style = {0};
    FILE *out = output_begin(diffing->output, &style, &error);
    if (!out)
        return print_failure(&error);
    struct comparison comparison = {0};
    comparison_build(&comparison, &diffing->sides[SIDE_BEFORE], &diffing->sides[SIDE_AFTER]);
    diffing->write(out, &comparison, &style);
    int status = output_commit(diffing->output, &error) < 0
                     ? print_failure(&error)
                     : apply_gate(&diffing->options->fail_above, &comparison);
    bool is_partial = diffing->sides[SIDE_BEFORE].untraced || diffing->sides[SIDE_AFTER].untraced;
    if (status == STATUS_OK && is_partial && diffing->options->fail_above.given) {
        print_notice("gctrace: --fail-above cannot pass runs in which processes were not traced");
        status = STATUS_FAILED;
    }
    comparison_release(&comparison);
    return status;
}

void diffing_release(struct diffing *diffing)
{
    output_free(diffing->output);
    catalog_release(&diffing->catalog);
    for (unsigned side = 0; side < SIDES; side++)
        run_set_release(&diffing->sides[side]);
}

static int is_recording(const struct dirent *entry)
{
    return *entry->d_name != '.' && text_has_extension(entry->d_name, ".json");
}

static int load_side(struct diffing *diffing, unsigned side, struct error *error)
{
    struct run_set *set = &diffing->sides[side];
    struct dirent **entries;
    int count = scandir(set->label, &entries, is_recording, alphasort);
    if (count < 0)
        return errno == ENOTDIR || errno == ENOENT
                   ? diffing_load(diffing, side, set->label, error)
                   : fail_errno(error, errno, "cannot read %s", set->label);
    int result = 0;
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(&set->arena, "%s/%s", set->label, entries[i]->d_name);
        if (result == 0)
            result = diffing_load(diffing, side, path, error);
        free(entries[i]);
    }
    free((void *)entries);
    if (count)
        return result;
    error_set(error, 0, "%s has no recordings", set->label);
    return advise(error, "give a folder with one NAME.json for each run, such as the before and "
                         "after folders of gctrace bench --keep");
}

int run_diff(const struct options *options)
{
    if (options->operand_count != SIDES)
        return misuse("diff takes BEFORE and AFTER, each a recording or a folder of recordings");
    struct diffing diffing;
    struct error error;
    int status = diffing_init(&diffing, options);
    for (unsigned side = 0; side < SIDES && status == STATUS_OK; side++)
        if (load_side(&diffing, side, &error) < 0)
            status = print_failure(&error);
    if (status == STATUS_OK)
        status = diffing_report(&diffing);
    diffing_release(&diffing);
    return status;
}
