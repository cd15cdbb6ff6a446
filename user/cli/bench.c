/* gctrace bench 'A' 'B'. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/secrets.h"
#include "base/units.h"
#include "cli/bench_runner.h"
#include "cli/diff.h"

#define DEFAULT_RUNS 12

struct bench {
    struct arena arena;
    struct diffing diffing;
    struct bench_runner runner;
    const char *folder, *side_folders[SIDES];
    bool keeps, shows_progress;
    uint64_t rounds; /* after round 0, the warm-up */
    uint64_t finished_runs, started_ns;
};

static int make_side_folder(struct bench *bench, unsigned side, struct error *error)
{
    const char *path = arena_printf(&bench->arena, "%s/%s", bench->folder,
                                    side == SIDE_BEFORE ? "before" : "after");
    /* A bench that failed may have left the folder behind, empty. */
    rmdir(path);
    if (mkdir(path, 0777) < 0) {
        error_set(error, errno, "cannot create %s", path);
        return advise(error, "give --keep a new folder, so that runs of two benches do not mix");
    }
    bench->side_folders[side] = path;
    return 0;
}

static int make_folders(struct bench *bench, const char *keep, struct error *error)
{
    char *folder =
        keep ? arena_strdup(&bench->arena, keep)
             : arena_printf(&bench->arena, "%s/gctrace-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (keep ? mkdir(folder, 0777) < 0 && errno != EEXIST : !mkdtemp(folder))
        return fail_errno(error, errno, "cannot create %s", folder);
    bench->folder = folder;
    if (make_side_folder(bench, SIDE_BEFORE, error) < 0)
        return -1;
    return make_side_folder(bench, SIDE_AFTER, error);
}

/* rmdir() fails on a folder that holds recordings, so kept runs stay. */
static void remove_folders(const struct bench *bench)
{
    for (unsigned side = 0; side < SIDES; side++)
        if (bench->side_folders[side])
            rmdir(bench->side_folders[side]);
    if (bench->folder && !bench->keeps)
        rmdir(bench->folder);
}

static void show_progress(const struct bench *bench, uint64_t round)
{
    static const char bar[] = "##############################";
    const int width = (int)strlen(bar);
    uint64_t done = bench->finished_runs, all = SIDES * (bench->rounds + 1);
    print_message("\r\033[K[%-*.*s] ", width, (int)(done * strlen(bar) / all), bar);
    if (round)
        print_message(
            "round %" PRIu64 " of %" PRIu64 ", about %s left", round, bench->rounds,
            human_duration((monotonic_ns() - bench->started_ns) / (done ?: 1) * (all - done)).text);
    else
        print_message("warming up");
}

static int run_once(struct bench *bench, uint64_t round, unsigned side, struct error *error)
{
    const char *path =
        arena_printf(&bench->arena, "%s/%03" PRIu64 ".json", bench->side_folders[side], round);
    if (bench->shows_progress)
        show_progress(bench, round);
    if (bench_runner_record(&bench->runner, bench->diffing.options->operands[side],
                            bench->diffing.sides[side].label, path, error) < 0)
        return -1;
    bench->finished_runs++;
    int result = round ? diffing_load(&bench->diffing, side, path, error) : 0;
    if (!round || !bench->keeps)
        unlink(path);
    return result;
}

/* Each round runs both commands, so that drift in the machine's speed affects both sides alike. */
static int run_rounds(struct bench *bench, struct error *error)
{
    int result = 0;
    bench->started_ns = monotonic_ns();
    srand48((long)unix_ns());
    for (uint64_t round = 0; round <= bench->rounds && result == 0; round++) {
        unsigned first = drand48() < 0.5;
        result = run_once(bench, round, first, error);
        if (result == 0)
            result = run_once(bench, round, !first, error);
    }
    if (bench->shows_progress)
        print_message("\r\033[K");
    return result;
}

static int report_failure(struct bench *bench, const struct error *error)
{
    const struct run_set *sides = bench->diffing.sides;
    if (bench->runner.interrupted && sides[SIDE_BEFORE].runs.len && sides[SIDE_AFTER].runs.len) {
        print_notice("gctrace: interrupted; comparing the runs that finished");
        diffing_report(&bench->diffing);
        return STATUS_FAILED;
    }
    char *rest = arena_strdup(&bench->arena, bench->runner.messages);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            print_notice("| %s", line);
    return print_failure(error);
}

static int measure(struct bench *bench, const struct options *options)
{
    struct error error;
    bench_runner_init(&bench->runner, options);
    int result = make_folders(bench, options->keep, &error);
    if (result == 0)
        result = run_rounds(bench, &error);
    remove_folders(bench);
    bench_runner_finish(&bench->runner);
    int status = result < 0 ? report_failure(bench, &error) : diffing_report(&bench->diffing);
    bench_runner_release(&bench->runner);
    return status;
}

int run_bench(const struct options *options)
{
    if (options->operand_count != SIDES)
        return misuse("bench takes two shell commands, each in quotes: gctrace bench 'A' 'B'");
    /* A wrong profile or runtime is a mistake of usage, not a failure of the first run. */
    struct planning planning;
    int status = planning_init(&planning, options);
    planning_release(&planning);
    if (status != STATUS_OK)
        return status;

    struct bench bench = {.keeps = options->keep != NULL,
                          .shows_progress = isatty(STDERR_FILENO),
                          .rounds = options->runs ?: DEFAULT_RUNS};
    status = diffing_init(&bench.diffing, options);
    for (unsigned side = 0; side < SIDES && !options->full_command; side++)
        bench.diffing.sides[side].label = secrets_mask(&bench.arena, options->operands[side]);
    if (status == STATUS_OK)
        status = measure(&bench, options);
    diffing_release(&bench.diffing);
    arena_release(&bench.arena);
    return status;
}
