#include <fcntl.h>
#include <glob.h>
#include <pty.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/output.h"
#include "unit/example.h"

static char directory[] = "/tmp/gctrace-output-XXXXXX";
static struct output *output;
static struct error error;
static struct style style;

static void enter_directory(void)
{
    cr_assert(mkdtemp(directory) && chdir(directory) == 0);
}

static void leave_directory(void)
{
    output_free(output);
    example_release();
    remove_tree(directory);
}

TestSuite(output, .init = enter_directory, .fini = leave_directory);

static void open_output(const char *path)
{
    output_free(output);
    output = output_open(path, stdout, &error);
    cr_assert(output, "%s", error.what);
}

static int report(const char *text)
{
    fputs(text, output_begin(output, &style, &error));
    return output_commit(output, &error);
}

static void create(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void assert_holds(const char *path, const char *text)
{
    cr_assert_str_eq(file_read(&example.arena, AT_FDCWD, path, 4096, NULL), text);
}

static size_t entries(void)
{
    glob_t found = {0};
    glob("{*,.[!.]*}", GLOB_BRACE, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static const char *path_of(int fd)
{
    return arena_printf(&example.arena, "/dev/fd/%d", fd);
}

Test(output, nothing_appears_before_the_commit_and_each_report_replaces_the_last)
{
    open_output("out");
    fputs("first", output_begin(output, &style, &error));
    cr_assert(output_replaces(output) && entries() == 0);
    cr_assert(output_commit(output, &error) == 0 && report("last") == 0);
    assert_holds("out", "last");
    cr_assert_eq(entries(), 1);
}

Test(output, a_replaced_file_keeps_its_mode_and_owner)
{
    struct stat status;
    uid_t owner = geteuid() ? geteuid() : 12345;
    create("out", "old");
    cr_assert(chmod("out", 0640) == 0 && chown("out", owner, (gid_t)-1) == 0);
    open_output("out");
    assert_holds("out", "old");
    cr_assert(report("new") == 0 && stat("out", &status) == 0);
    cr_assert((status.st_mode & 0777) == 0640 && status.st_uid == owner);
}

Test(output, a_symlink_stays_and_its_target_is_written)
{
    struct stat status;
    cr_assert(mkdir("sub", 0700) == 0 && symlink("../target", "sub/link") == 0);
    for (size_t existing = 0; existing < 2; existing++) {
        open_output("sub/link");
        cr_assert_eq(entries(), 1 + existing);
        cr_assert(report("new") == 0 && lstat("sub/link", &status) == 0 && S_ISLNK(status.st_mode));
        assert_holds("target", "new");
    }
}

Test(output, an_impossible_path_is_refused_at_once)
{
    const char *cases[][2] = {{"no/out", "cannot write no/out: no such file"},
                              {".", "is a directory"},
                              {"", "no such file"},
                              {"loop", "too many levels"}};
    cr_assert_eq(symlink("loop", "loop"), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(output_open(cases[i][0], stdout, &error));
        assert_has(error.what, cases[i][1]);
        cr_assert_str_not_empty(error.remedy);
    }
}

Test(output, a_failed_write_leaves_the_earlier_file_and_nothing_else)
{
    struct rlimit before;
    create("out", "old");
    open_output("out");
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    int result = report("more than four bytes");
    setrlimit(RLIMIT_FSIZE, &before);
    cr_assert(result == -1 && entries() == 1);
    assert_has(error.what, "file too large");
    assert_holds("out", "old");
}

Test(output, a_full_device_is_an_error)
{
    open_output("/dev/full");
    cr_assert_not(output_replaces(output));
    cr_assert_eq(report("text"), -1);
    cr_assert_str_eq(error.what, "cannot write /dev/full: no space left on device");
}

Test(output, a_fifo_gets_every_report_and_its_closing_is_an_error_not_a_signal)
{
    char got[8] = "";
    cr_assert_eq(mkfifo("fifo", 0600), 0);
    int reader = open("fifo", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    open_output("fifo");
    cr_assert(report("a") == 0 && report("b") == 0 && read(reader, got, sizeof(got)) == 2);
    close(reader);
    cr_assert_eq(report("c"), -1);
    assert_has(error.what, "broken pipe");
}

Test(output, a_descriptor_that_leads_to_a_file_is_written_where_it_stands)
{
    int fd = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert_eq(write(fd, "1", 1), 1);
    open_output(path_of(fd));
    cr_assert(report("2") == 0 && write(fd, "3", 1) == 1);
    assert_holds("log", "123");
}

Test(output, a_launched_command_inherits_no_descriptor)
{
    const char *paths[] = {"out", "/dev/null", "/dev/stderr"};
    bool was_open[64];
    for (int fd = 0; fd < 64; fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        open_output(paths[i]);
        for (int fd = 0; fd < 64; fd++)
            cr_assert(was_open[fd] || fcntl(fd, F_GETFD) != 0, "%s", paths[i]);
    }
}

Test(output, color_needs_a_capable_terminal_and_no_refusal)
{
    int master, terminal;
    cr_assert_eq(openpty(&master, &terminal, NULL, NULL, NULL), 0);
    const struct {
        const char *path, *term, *no_color;
        bool color;
    } cases[] = {{path_of(terminal), "xterm", "", true},
                 {path_of(terminal), "xterm", "1", false},
                 {path_of(terminal), "dumb", "", false},
                 {"/dev/null", "xterm", "", false},
                 {"out", "xterm", "", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("TERM", cases[i].term, 1);
        setenv("NO_COLOR", cases[i].no_color, 1);
        open_output(cases[i].path);
        cr_assert(report("") == 0 && style.color == cases[i].color, "case %zu", i);
    }
}

Test(output, a_named_format_wins_over_the_extension)
{
    cr_assert_str_eq(format_choose("table", "a.json", &error)->name, "table");
    cr_assert_str_eq(format_choose(NULL, "a.prom", &error)->name, "prometheus");
    cr_assert_str_eq(format_choose(NULL, "json", &error)->name, "table");
    cr_assert_null(format_choose("xml", NULL, &error));
    assert_has(error.remedy, "table, json, prometheus");
}
