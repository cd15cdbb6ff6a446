#include <sys/wait.h>

#include <spawn.h>
#include <unistd.h>

#include "report/flame/flame.h"
#include "unit/example.h"

TestSuite(flame, .fini = example_release);

/* What `go tool pprof` prints for the example, with one space between words. */
static const char *pprof(const char *view, const char *option)
{
    FILE *profile = tmpfile(), *out = tmpfile();
    cr_assert(profile && out);
    pprof_write(profile, &example, &(struct style){0});
    rewind(profile);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(profile), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    const char *argv[] = {"go", "tool", "pprof", view, option, "/dev/stdin", NULL};
    pid_t pid;
    int status = posix_spawnp(&pid, argv[0], &actions, NULL, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0)
        cr_skip_test("go is not installed");
    cr_assert(waitpid(pid, &status, 0) == pid && status == 0, "go tool pprof failed");

    VEC(char) text = {0};
    rewind(out);
    for (int c, last = 0; (c = fgetc(out)) != EOF; last = c)
        if (c != ' ' || last != ' ')
            vec_push(&example.arena, &text, (char)c);
    vec_push(&example.arena, &text, '\0');
    fclose(profile);
    fclose(out);
    return text.at;
}

Test(flame, folded_output_holds_only_the_first_measure_that_has_stacks)
{
    struct process_stats *process = example_add_modes(example_busy_process());
    cr_assert_str_eq(render("folded"), "main (app.d:30);work (app.d:12);libgc.so+0x1234 100000000\n"
                                       "main (app.d:31) 3000000\n");
    process->modes.stacks.len = 0;
    cr_assert_str_eq(render("folded"), "collect;sweep;free_list 50000000\n"
                                       "collect;mark;visit 20000000\n"
                                       "collect;mark;push 10000000\n");
    process->modes.samples.len = 0;
    cr_assert_str_eq(render("folded"), "work (app.d:12) 132096\napp+0x42 16\n");
    process->modes.allocations.len = 0;
    cr_assert_str_eq(render("folded"), "scavenge 5000000000\n"
                                       "collect (gen2) 6000000\n"
                                       "collect (gen2);(not armed) 4000000\n"
                                       "collect (gen2);mark 30000000\n"
                                       "collect (gen2);sweep 60000000\n"
                                       "collect (gen0) 3000000\n");
}

Test(flame, several_processes_get_a_root_each_and_names_cannot_add_frames_or_lines)
{
    example_span(example_process(1), "a;b\nc", NULL, 5);
    example_span(example_process(2), "d", NULL, 7);
    cr_assert_str_eq(render("folded"), "python3 (1);a,b\\x0ac 5\npython3 (2);d 7\n");
}

Test(flame, pprof_reads_one_sample_type_for_each_measure)
{
    example_add_modes(example_busy_process())->modes.hot_coverage = 0.5;
    const char *raw = pprof("-raw", "-lines");
    assert_has(raw, "pause/nanoseconds[dflt] sampled/nanoseconds alloc_space/bytes "
                    "phase/nanoseconds\n");
    assert_has(raw, " 100000000 0 0 0: ");
    assert_has(raw, " 0 0 132096 0: ");
    assert_has(raw, "PID 4242 were counted only for 50.0% of the time");
    const char *traces = pprof("-traces", "-lines");
    assert_has(traces, "Duration: 10s");
    assert_has(traces, "100ms libgc.so+0x1234\n work src/app.d:12\n main src/app.d:30\n");
}

Test(flame, pprof_reads_an_empty_profile_and_one_with_many_frames)
{
    struct process_stats *process = example_process(1);
    const char *raw = pprof("-raw", "-lines");
    assert_has(raw, "phase/nanoseconds");
    uint64_t seed = 1;
    for (uint32_t line = 1; line <= 5000; line++)
        vec_push(&example.arena, &process->modes.allocations,
                 {"a.d", line, arena_printf(&example.arena, "f%u", (unsigned)next_random(&seed)),
                  .allocated_bytes = 2});
    const char *top = pprof("-top", "-unit=B");
    assert_has(top, "of 10000B total");
}

Test(flame, weights_whose_sum_overflows_stay_inside_the_picture)
{
    struct process_stats *process = example_process(1);
    vec_push(&example.arena, &process->modes.samples, {"collect", "huge", 1, UINT64_MAX});
    vec_push(&example.arena, &process->modes.samples, {"collect", "small", 1, 2});

    const char *box = strstr(render("html"), "<title>huge:");
    cr_assert(box && strncmp(strstr(box, "width="), "width=999.0 ", strlen("width=999.0 ")) == 0);
}
