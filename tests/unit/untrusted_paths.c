/* The paths that a target's files name cannot lead out of its root, or to something that blocks. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit/crafted.h"
#include "unit/example.h"

static const struct {
    Elf64_Nhdr head;
    char owner[4], id[4];
} note = {{4, 4, NT_GNU_BUILD_ID}, "GNU", {'i', 'd', 'i', 'd'}};

static char folder[] = "/tmp/gctrace-paths-XXXXXX";
static struct arena arena;
static struct debug_search search;
static const char *outside; /* a debug file that would be accepted */
static int watch;

static void write_debug_file(const char *path)
{
    int from =
        craft({.name = ".note", &note, sizeof(note), SHT_NOTE}, {.name = ".debug_str", "", 1});
    int to = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert_gt(sendfile(to, from, NULL, 1 << 20), 0);
    close(from);
    close(to);
}

static void set_up(void)
{
    unsetenv("DEBUGINFOD_URLS");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("root", 0700) == 0);
    search.root = open("root", O_PATH | O_CLOEXEC);
    outside = arena_printf(&arena, "%s/outside", folder);
    write_debug_file(outside);
    write_debug_file("root/inside");
    cr_assert_eq(mkfifo("root/fifo", 0600), 0);
    watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    cr_assert_geq(inotify_add_watch(watch, outside, IN_OPEN), 0);
}

static void tear_down(void)
{
    remove_tree(folder);
    arena_release(&arena);
}

TestSuite(untrusted_paths, .init = set_up, .fini = tear_down, .timeout = 60);

/* A section that holds the path, and then four bytes of build id or checksum. */
static struct crafted_section link_to(const char *section, const char *path)
{
    return (struct crafted_section){
        .name = section, arena_printf(&arena, "%s%cidid", path, 0), strlen(path) + 5};
}

static bool is_followed(bool dwz, const char *path)
{
    struct elf_file *file =
        crafted_open(craft({.name = ".note", &note, sizeof(note), SHT_NOTE},
                           link_to(dwz ? ".gnu_debugaltlink" : ".gnu_debuglink", path)));
    struct elf_file *found = dwz ? debug_file_find_shared(file, &search, &(bool){0})
                                 : debug_file_find(&arena, file, &search, &(const char *){0});
    bool followed = found;
    elf_file_free(found);
    elf_file_free(file);
    return followed;
}

static bool outside_was_opened(void)
{
    struct inotify_event event;
    return read(watch, &event, sizeof(event)) > 0;
}

Test(untrusted_paths, links_are_resolved_inside_the_root)
{
    cr_assert_eq(symlink("/inside", "root/to-inside"), 0);
    cr_assert_eq(symlink(outside, "root/absolute"), 0);
    cr_assert_eq(symlink("../outside", "root/relative"), 0);
    for (int dwz = 0; dwz < 2; dwz++) {
        cr_assert(is_followed(dwz, "inside"));
        cr_assert(is_followed(dwz, "to-inside"));
        cr_assert_not(is_followed(dwz, "absolute"));
        cr_assert_not(is_followed(dwz, "relative"));
        cr_assert_not(is_followed(dwz, "../outside"));
        cr_assert_not(is_followed(dwz, outside));
        cr_assert_not(
            is_followed(dwz, arena_printf(&arena, "/usr/lib/debug/.dwz/../../../..%s", outside)));
    }
    cr_assert_not(outside_was_opened());
}

Test(untrusted_paths, a_fifo_or_a_loop_of_symlinks_is_passed_over)
{
    cr_assert_eq(symlink("loop", "root/loop"), 0);
    for (int dwz = 0; dwz < 2; dwz++) {
        cr_assert_not(is_followed(dwz, "fifo"));
        cr_assert_not(is_followed(dwz, "loop"));
    }
}

Test(untrusted_paths, libdw_does_not_follow_a_dwz_link_by_itself)
{
    struct elf_file *file =
        crafted_open(craft({.name = ".debug_info", "", 1}, link_to(".gnu_debugaltlink", outside)));
    Dwarf *guarded = elf_file_dwarf(file), *plain = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

    cr_assert(guarded && plain);
    dwarf_getalt(guarded);
    cr_assert_not(outside_was_opened());
    dwarf_getalt(plain);
    cr_assert(outside_was_opened());
    dwarf_end(guarded);
    dwarf_end(plain);
    elf_file_free(file);
}
