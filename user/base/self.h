/* This program's own file, and running it again. */
#pragma once

#include <spawn.h>

/*
 * The words by which the dynamic loader in the archive from `make dist` runs a program under a
 * name, with the libraries beside the loader. The program's own arguments follow them.
 */
#define LOADER_WORDS(name, program) name, "--library-path", "$ORIGIN", "--argv0", name, program

const char *self_path(void);
/* As posix_spawn(): returns 0 or an errno value. */
int self_spawn(pid_t *pid, const posix_spawn_file_actions_t *actions,
               const posix_spawnattr_t *attributes, const char *const *argv,
               char *const *environment);
