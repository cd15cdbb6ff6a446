#include "base/self.h"

#include <sys/auxv.h>

#include "base/arena.h"

#define RUNNING "/proc/self/exe"

/* The archive from `make dist` runs its own loader, so /proc/self/exe is then the loader. */
static bool was_run_by_loader(void)
{
    return !getauxval(AT_BASE);
}

const char *self_path(void)
{
    return was_run_by_loader() ? (const char *)getauxval(AT_EXECFN) : RUNNING;
}

int self_spawn(pid_t *pid, const posix_spawn_file_actions_t *actions,
               const posix_spawnattr_t *attributes, const char *const *argv,
               char *const *environment)
{
    const char *loader[] = {LOADER_WORDS(*argv, self_path())};
    struct arena scratch = {0};
    string_vec words = {0};
    for (size_t i = 0; i < (was_run_by_loader() ? COUNT_OF(loader) : 1); i++)
        vec_push(&scratch, &words, loader[i]);
    while (*argv++)
        vec_push(&scratch, &words, *argv);
    int code = posix_spawn(pid, RUNNING, actions, attributes, (char *const *)words.at, environment);
    arena_release(&scratch);
    return code;
}
