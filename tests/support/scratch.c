#include "support/scratch.h"

#include <criterion/hooks.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/child.h"

/* How the runner tells each test's process where the scratch folders are. */
#define ROOT_VARIABLE "GCTRACE_TEST_SCRATCH"
/* A folder in which compiled fixtures outlive the run, for a machine that has no compiler. */
#define FIXTURES_VARIABLE "GCTRACE_TEST_FIXTURES"

static char root[] = "/tmp/gctrace-tests.XXXXXX";

ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
    (void)tests;
    if (!mkdtemp(root) || setenv(ROOT_VARIABLE, root, 1) != 0) {
        perror(root);
        exit(1);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

ReportHook(POST_ALL)(struct criterion_global_stats *stats)
{
    (void)stats;
    if (nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0)
        perror(root);
}

static const char *folder(const char *variable, const char *name)
{
    const char *parent = getenv(variable);

    cr_assert(parent, "%s is not set", variable);
    const char *path = format("%s/%s", parent, name);

    cr_assert(mkdir(path, 0700) == 0 || errno == EEXIST, "%s: %s", path, strerror(errno));
    return path;
}

const char *scratch_path(const char *name)
{
    /* Not the test's name, in which a search of an error message could find its words. */
    return format("%s/%s", folder(ROOT_VARIABLE, format("%d", getpid())), name);
}

const char *scratch_write(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "we");

    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "%s: %s", path, strerror(errno));
    return path;
}

const char *scratch_copy(const char *path, const char *name)
{
    const char *copy = scratch_path(name);

    run_ok(WORDS("install", "-D", path, copy));
    return copy;
}

const char *read_text(const char *path)
{
    size_t size;
    const char *text = file_read(&test_arena, AT_FDCWD, path, 1U << 28, &size);

    cr_assert(text, "%s: %s", path, strerror(errno));
    return text;
}

const char *compile_fixture(const char *source, words compiler)
{
    const char *output_flag = strcmp(compiler[0], "ldc2") == 0 ? "-of" : "-o";
    const char *place = getenv(FIXTURES_VARIABLE) ? FIXTURES_VARIABLE : ROOT_VARIABLE;
    const char *build = source;

    for (words word = compiler; *word; word++)
        build = format("%s_%s", build, *word);
    const char *program =
        format("%s/%.*s", folder(place, build), (int)strcspn(source, "."), source);

    if (access(program, X_OK) != 0) {
        const char *path = format("tests/fixtures/%s", source);
        const char *unfinished = format("%s.%d", program, getpid());

        run_ok(words_join(compiler, WORDS(path, output_flag, unfinished)));
        cr_assert(rename(unfinished, program) == 0, "%s: %s", program, strerror(errno));
    }
    return program;
}
