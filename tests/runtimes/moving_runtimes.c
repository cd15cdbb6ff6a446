/*
 * Node and PHP with the settings that make them copy their code. Whether they do depends on huge
 * pages and, for PHP, on where it was loaded. So each start must give a count or a refusal.
 */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "support/serve.h"

SUITE(moving_runtimes);

#define FEW 4
#define MANY 100

/* Each waits for a byte, collects, and prints a line for each collection and then "finished". */
struct mover {
    words command;
    const char *setting, *mark;
};

static struct mover node(bool by_environment)
{
    const char *script = "require('fs').readSync(0, Buffer.alloc(1)); gc(); gc(); gc();"
                         "require('fs').writeSync(1, '\\nfinished\\n')";
    const char *option = "--use-largepages=on", *program = cached("node-official/bin/node");

    return (struct mover){words_join(by_environment
                                         ? WORDS("env", format("NODE_OPTIONS=%s", option), program)
                                         : WORDS(program, option),
                                     WORDS("--expose-gc", "--trace-gc", "-e", script)),
                          "--use-largepages", " ms: "};
}

static struct mover php(void)
{
    const char *script = "fread(STDIN, 1); for ($i = 0; $i < 3; $i++) { $a = new stdClass; "
                         "$a->a = $a; unset($a); gc_collect_cycles(); } "
                         "echo str_repeat(\"run\\n\", gc_status()['runs']), \"finished\\n\";";

    return (struct mover){words_join(WORDS("/usr/bin/php", "-d", "opcache.enable_cli=1", "-d",
                                           "opcache.huge_code_pages=1", "-r", script),
                                     NULL),
                          "opcache.huge_code_pages", "run"};
}

static uint64_t lines_with(const char *text, const char *mark)
{
    uint64_t count = 0;

    for (words line = words_from_lines(text); *line; line++)
        count += strstr(*line, mark) != NULL;
    return count;
}

/* If the command fails, gctrace exits with its status. After a refusal it exits with 1. */
static void check_launches(struct mover mover, words launcher, unsigned starts)
{
    const char *file = scratch_path("out.json");

    for (unsigned i = 0; i < starts; i++) {
        struct outcome outcome = run(words_join(GCTRACE("--max-overhead", "none", "-o", file),
                                                words_join(launcher, mover.command)));

        assert_contains(outcome.out, "finished\n");
        assert_lacks(outcome.out, "failed\n");
        assert_status(outcome, strstr(outcome.err, mover.setting) ? 1 : 0);
        if (!outcome.status)
            assert_count("collections",
                         number_at(only_process(parse_json(read_text(file))), "collections.total"),
                         lines_with(outcome.out, mover.mark));
    }
}

static double sum_or_zero(struct server server, const char *name)
{
    const char *metrics = serve_scrape(server);

    return samples_count(metrics, name, NULL) ? samples_sum(metrics, name, NULL) : 0;
}

static void check_beside_serve(struct mover mover, unsigned starts)
{
    struct server server = serve_start(WORDS("--max-overhead", "none", "--all"));
    unsigned refusals = 0;

    for (unsigned i = 0; i < starts; i++) {
        struct child *child = child_start(mover.command);
        const char *pid = format("pid=\"%d\"", child->pid);
        uint64_t deadline = deadline_from_now();

        while (sum_or_zero(server, "gctrace_targets") == 0 &&
               sum_or_zero(server, "gctrace_attach_failures_total") == refusals)
            cr_assert(child_running(child) && monotonic_ns() < deadline);
        bool refused = sum_or_zero(server, "gctrace_targets") == 0;
        struct outcome outcome = child_finish(child);

        assert_status(outcome, 0);
        refusals += refused;
        if (!refused)
            serve_await_sum(server, "gctrace_collections_total", WORDS(pid),
                            (double)lines_with(outcome.out, mover.mark));
        serve_await_sum(server, "gctrace_targets", NULL, 0);
    }
    const char *err = serve_stop(server).err;

    cr_assert(!refusals || strstr(err, mover.setting), "%s", err);
}

#define FOLLOWING WORDS("--follow", "--", "sh", "-c", "\"$@\" || echo failed", "-")
#define TEST_STARTS(name, mover, starts)            \
    Test(moving_runtimes, name##_launched)          \
    {                                               \
        check_launches(mover, WORDS("--"), starts); \
    }                                               \
    Test(moving_runtimes, name##_followed)          \
    {                                               \
        check_launches(mover, FOLLOWING, starts);   \
    }                                               \
    Test(moving_runtimes, name##_beside_serve)      \
    {                                               \
        check_beside_serve(mover, starts);          \
    }

TEST_STARTS(node_survives_its_option, node(false), 1)
TEST_STARTS(node_survives_its_environment, node(true), 1)
TEST_STARTS(php_survives_its_setting, php(), FEW)
TEST_STARTS(a_hundred_nodes_survive_their_option, node(false), MANY)
TEST_STARTS(a_hundred_nodes_survive_their_environment, node(true), MANY)
TEST_STARTS(a_hundred_phps_survive_their_setting, php(), MANY)
