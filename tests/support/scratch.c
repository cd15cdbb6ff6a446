#include "support/scratch.h"

#include <criterion/hooks.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "support/child.h"

/* How the runner tells each test's process where the scratch folders are. */
#define ROOT_VARIABLE "GCTRACE_TEST_SCRATCH"
/* A folder in which built fixtures outlive this program, for other runs of it. */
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

const char *scratch_cgroup(void)
{
    const char *unified = "/sys/fs/cgroup/unified";
    char *path =
        format("%s/gctrace-test.XXXXXX", access(unified, F_OK) == 0 ? unified : "/sys/fs/cgroup");

    cr_assert(mkdtemp(path), "%s: %s", path, strerror(errno));
    return path;
}

const char *read_text(const char *path)
{
    size_t size;
    const char *text = file_read(&test_arena, AT_FDCWD, path, 1U << 28, &size);

    cr_assert(text, "%s: %s", path, strerror(errno));
    return text;
}

/* FNV-1a. The command itself would be too long for the name of a folder. */
static uint64_t hash_of(words command)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (; *command; command++)
        for (size_t i = 0; i <= strlen(*command); i++)
            hash = (hash ^ (unsigned char)(*command)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static words with_output(words command, const char *path)
{
    words filled = NULL;

    for (; *command; command++) {
        const char *mark = strstr(*command, BUILT);

        filled =
            words_join(filled, WORDS(mark ? format("%.*s%s", (int)(mark - *command), *command, path)
                                          : *command));
    }
    return filled;
}

const char *build_fixture(const char *name, words command)
{
    const char *place = getenv(FIXTURES_VARIABLE) ? FIXTURES_VARIABLE : ROOT_VARIABLE;
    const char *home = folder(place, format("%016" PRIx64, hash_of(command)));
    const char *built = format("%s/%s", home, name), *done = format("%s.done", built);
    int lock = open(home, O_RDONLY | O_CLOEXEC);

    cr_assert(lock >= 0 && flock(lock, LOCK_EX) == 0, "%s: %s", home, strerror(errno));
    if (access(done, F_OK) != 0) {
        assert_status(child_wait_longer(child_start(with_output(command, built))), 0);
        cr_assert(mkdir(done, 0700) == 0, "%s: %s", done, strerror(errno));
    }
    close(lock);
    return built;
}

const char *compile_fixture(const char *source, words compiler)
{
    const char *output_flag = text_ends(compiler[0], "ldc2") ? "-of" : "-o";

    return build_fixture(
        format("%.*s", (int)strcspn(source, "."), source),
        words_join(compiler, WORDS(format("tests/fixtures/%s", source), output_flag, BUILT)));
}

/* Compiling Go's library takes long, so its cache outlives the tests. */
const char *build_go_fixture(const char *go, words arguments)
{
    words environment =
        WORDS("env", "GOTOOLCHAIN=local", "GOPROXY=off", "GOFLAGS=", "CGO_ENABLED=1", "CC=gcc",
              format("GOCACHE=%s/go-build", cached(".")));

    return build_fixture(
        "program", words_join(words_join(environment, WORDS(go, "build", "-o", BUILT)), arguments));
}
