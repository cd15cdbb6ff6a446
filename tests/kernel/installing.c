#include <glob.h>
#include <unistd.h>

#include "base/text.h"
#include "support/serve.h"

SUITE(installing);

#define MAN_PAGE "docs/gctrace.1"
#define PACKAGER "packager@example.org"
/* A make that takes no settings from the one that runs the tests. */
#define MAKE "env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "make"

/* Runs make on the gctrace under test, without building it again. */
static struct outcome make_as(const char *email, words arguments)
{
    const char *program = scratch_copy(gctrace_path(), "build/gctrace");
    return run(words_join(WORDS("env", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.email",
                                format("GIT_CONFIG_VALUE_0=%s", email), MAKE, "-o", program,
                                format("BUILD=%s", scratch_path("build"))),
                          arguments));
}

static const char *make_package(void)
{
    glob_t found;
    assert_status(make_as(PACKAGER, WORDS("deb")), 0);
    cr_assert(glob(scratch_path("build/gctrace_" GCTRACE_VERSION "_*.deb"), 0, NULL, &found) == 0);
    const char *package = format("%s", found.gl_pathv[0]);
    globfree(&found);
    return package;
}

static const char *unpack(const char *package)
{
    run_ok(WORDS("dpkg-deb", "--extract", package, scratch_path("root")));
    return scratch_path("root");
}

static const char *files_under(const char *folder)
{
    return run_ok(WORDS("find", folder, "!", "-type", "d", "-printf", "%m %P\n"));
}

static const char seven_collections[] =
    "import gc, os; gc.disable(); print('ready'); os.read(0, 1)\n"
    "for _ in range(7): gc.collect()\n"
    "print('{}'); os.read(0, 1); os._exit(0)";

static void assert_traces_cpython(words gctrace, words place)
{
    struct child *python =
        workload_start(words_join(place, WORDS("/usr/bin/python3", "-Iuc", seven_collections)));
    struct child *tracer =
        child_start(words_join(gctrace, WORDS("-p", format("%d", python->pid), "-f", "json")));
    child_await_line(tracer, tracer->err, "Tracing", 1);
    workload_work(python, 1);
    assert_status(child_finish(python), 0);
    json_t *process = only_process(tracer_recording(tracer));
    cr_assert_str_eq(string_at(process, "runtime"), "cpython");
    assert_count("collections", number_at(process, "collections.total"), 7);
}

Test(installing, uninstall_removes_what_install_added_and_nothing_else)
{
    const char *stage = scratch_path("a stage"), *destination = format("DESTDIR=%s", stage);
    scratch_copy("/bin/true", "a stage/opt/gc/bin/neighbour");
    assert_status(make_as(PACKAGER, WORDS("install", destination, "PREFIX=/opt/gc")), 0);
    const char *files = files_under(stage);
    assert_contains(files, "755 opt/gc/bin/gctrace\n");
    for (words file = WORDS("man/man1/gctrace.1", "bash-completion/completions/gctrace",
                            "doc/gctrace/LICENSE", "doc/gctrace/docs/security.md",
                            "doc/gctrace/deploy/systemd/gctrace.service");
         *file; file++)
        assert_contains(files, format("644 opt/gc/share/%s\n", *file));
    assert_status(make_as(PACKAGER, WORDS("uninstall", destination, "PREFIX=/opt/gc")), 0);
    cr_assert_str_eq(files_under(stage), "755 opt/gc/bin/neighbour\n");
}

Test(installing, the_package_traces_with_nothing_but_its_libraries)
{
    assert_traces_cpython(WORDS("unshare", "--mount", "tests/fixtures/bare-root",
                                unpack(make_package()), "/usr/bin/gctrace"),
                          NULL);
}

/* Returns the folder that the archive unpacks to. */
static const char *unpacked_archive(void)
{
    struct outcome made = make_as(PACKAGER, WORDS("--silent", "dist"));
    assert_status(made, 0);
    words lines = words_from_lines(made.out);
    while (lines[1])
        lines++;
    run_ok(WORDS("mkdir", scratch_path("unpacked")));
    run_ok(WORDS("tar", "-C", scratch_path("unpacked"), "--strip-components=1", "-xf", *lines));
    return scratch_path("unpacked");
}

static void check_archive_in(const char *root, const char *folder)
{
    words inside = WORDS("unshare", "--mount", "tests/fixtures/in-root", root, folder);
    words gctrace = words_join(inside, WORDS("/mnt/gctrace"));
    assert_traces_cpython(gctrace, inside);
    assert_contains(run_ok(words_join(gctrace, WORDS("check"))), "gctrace can trace here");

    struct child *python =
        workload_start(words_join(inside, WORDS("/usr/bin/python3", "-Iuc", seven_collections)));
    struct server server = serve_await(child_start(words_join(
        gctrace, WORDS("serve", "--listen=127.0.0.1:0", "-p", format("%d", python->pid)))));
    workload_work(python, 1);
    serve_await_sum(server, "gctrace_collections_total", NULL, 7);
    assert_lacks(read_text(format("/proc/%d/maps", server.child->pid)), "/usr/lib/");
    serve_stop(server);
}

Test(installing, the_archive_traces_and_serves_in_bare_debian_11_and_13)
{
    const char *folder = unpacked_archive();
    check_archive_in(cached("bare-bullseye"), folder);
    check_archive_in(cached("bare-trixie"), folder);

    /* It also brings what it loads on demand, and can run itself again. */
    const char *link = scratch_path("link");
    run_ok(WORDS("ln", "-s", format("%s/gctrace", folder), link));
    const char *line = "/usr/bin/python3 -c pass";
    assert_contains(run_ok(WORDS(link, "bench", "--runs", "2", line, line)), "collections");
    for (words file =
             WORDS("lib/libcurl-gnutls.so.4\n", "lib/libdebuginfod.so.1\n", "licenses/libc6\n");
         *file; file++)
        assert_contains(files_under(folder), *file);

    struct outcome copied = run(WORDS(scratch_copy(link, "alone/gctrace"), "--version"));
    assert_status(copied, 1);
    assert_contains(copied.err, "link to this file instead of copying it");
}

Test(installing, the_package_only_recommends_what_is_loaded_on_demand)
{
    const char *package = make_package();
    const char *depends = run_ok(WORDS("dpkg-deb", "--field", package, "Depends"));
    const char *recommends = run_ok(WORDS("dpkg-deb", "--field", package, "Recommends"));
    assert_contains(depends, "libbpf1 (>= ");
    for (words library = WORDS("libcurl", "libdebuginfod"); *library; library++) {
        assert_contains(recommends, *library);
        assert_lacks(depends, *library);
    }
    assert_contains(run_ok(WORDS("dpkg-deb", "--field", package, "Maintainer")), "<" PACKAGER ">");
}

Test(installing, the_package_has_the_unit_but_does_not_enable_it)
{
    const char *package = make_package(), *root = unpack(package);
    struct outcome unit = run(WORDS("systemctl", "--root", root, "is-enabled", "gctrace.service"));
    cr_assert_str_eq(unit.out, "disabled\n");
    run_ok(WORDS("dpkg-deb", "--control", package, scratch_path("control")));
    cr_assert_str_eq(run_ok(WORDS("ls", scratch_path("control"))), "conffiles\ncontrol\nmd5sums\n");
}

Test(installing, a_package_without_a_maintainer_is_refused)
{
    struct outcome outcome = make_as("", WORDS("deb"));
    assert_status(outcome, 2);
    assert_contains(outcome.err, "git config user.email");
}

Test(installing, a_fresh_clone_builds_a_gctrace_that_needs_and_names_no_checkout)
{
    const char *clone = scratch_path("clone"), *program = scratch_path("prefix/bin/gctrace");
    run_ok(WORDS("git", "clone", "--quiet", ".", clone));
    struct child *make =
        child_start(WORDS(MAKE, "-C", clone, format("-j%ld", sysconf(_SC_NPROCESSORS_ONLN)),
                          "install", "CFLAGS=-O0 -g1", format("BUILD=%s/build", clone),
                          format("PREFIX=%s", scratch_path("prefix"))));
    /* On a busy machine the build outlasts one wait, so each of its steps gets its own. */
    for (unsigned step = 1; !text_starts(child_await_line(make, make->out, "  ", step), "  LINK");
         step++)
        continue;
    assert_status(child_wait(make), 0);
    run_ok(WORDS("rm", "-rf", clone));
    assert_traces_cpython(WORDS("env", "--chdir=/", program), NULL);
    assert_status(run(WORDS("grep", "--fixed-strings", "--quiet", clone, program)), 1);
}

/* The words that match in the help of a subcommand, or in the main one if that is NULL. */
static words words_of_help(const char *subcommand, const char *pattern)
{
    const char *help = run_ok(subcommand ? GCTRACE(subcommand, "--help") : GCTRACE("--help"));
    return words_from_lines(run_ok(WORDS("grep", "-oP", pattern, scratch_write("help", help))));
}

static words subcommands(void)
{
    return words_of_help(NULL, "^  gctrace \\K[a-z]+");
}

static words options_of(const char *subcommand)
{
    return words_of_help(subcommand, "(?<=  )-\\w(?=, --)|(?<=    |-\\w, )--[-\\w]+");
}

static void assert_has_entries(const char *page, words names)
{
    for (; *names; names++) {
        const char *entry = format("^ {7}(-\\w, )?%s([ ,[]|$)", *names);
        cr_assert(run(WORDS("grep", "-qE", entry, page)).status == 0, MAN_PAGE " lacks %s", *names);
    }
}

Test(installing, the_man_page_has_an_entry_for_every_subcommand_and_option)
{
    /* So wide that only an entry, and no running text, starts a line with an option. */
    struct outcome shown =
        run(WORDS("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rIN=7n", "-rLL=1000n", MAN_PAGE));
    assert_status(shown, 0);
    cr_assert_str_empty(shown.err, "%s", shown.err);
    const char *page = scratch_write("page", shown.out);
    assert_has_entries(page, subcommands());
    assert_has_entries(page, options_of(NULL));
    for (words subcommand = subcommands(); *subcommand; subcommand++)
        assert_has_entries(page, options_of(*subcommand));
}

/* What bash offers for the last of these arguments, a line each. */
static const char *complete(words arguments)
{
    const char *script = ". packaging/completion.bash\n"
                         "COMP_WORDS=(\"$0\" \"$@\") COMP_CWORD=$#\n"
                         "read -r _ _ _ _ function _ < <(complete -p gctrace)\n"
                         "$function \"$0\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                         "for word in \"${COMPREPLY[@]}\"; do echo \"$word\"; done";
    return run_ok(words_join(WORDS("bash", "-c", script, gctrace_path()), arguments));
}

static const char *lines(words list)
{
    const char *text = "";
    for (; *list; list++)
        text = format("%s%s\n", text, *list);
    return text;
}

Test(installing, completion_offers_every_subcommand_and_just_its_options)
{
    cr_assert_str_eq(complete(WORDS("")), lines(subcommands()));
    cr_assert_str_eq(complete(WORDS("-")), lines(options_of(NULL)));
    for (words subcommand = subcommands(); *subcommand; subcommand++)
        cr_assert_str_eq(complete(WORDS(*subcommand, "-")), lines(options_of(*subcommand)));
    cr_assert_str_eq(complete(WORDS("serve", "--li")), "--listen\n--link\n");
}

Test(installing, completion_offers_values_and_leaves_a_commands_options_alone)
{
    cr_assert_str_eq(complete(WORDS("--link", "p")), "perf\n");
    cr_assert_str_eq(complete(WORDS("--runtime", "cpy")), "cpython\n");
    cr_assert_str_eq(complete(WORDS("diff", "--format", "=", "m")), "markdown\n");
    assert_contains(complete(WORDS("-p", "")), format("\n%d\n", getpid()));
    assert_contains(complete(WORDS("--", "pytho")), "python3\n");
    cr_assert_str_empty(complete(WORDS("--", "python3", "--li")));
}
