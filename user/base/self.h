/* This program's own file, and running it again. */
#pragma once

#include <spawn.h>

const char *self_path(void);
/* As posix_spawn(): returns 0 or an errno value. */
int self_spawn(pid_t *pid, const posix_spawn_file_actions_t *actions,
               const posix_spawnattr_t *attributes, const char *const *argv,
               char *const *environment);
