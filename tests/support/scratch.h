/* Temporary files. All of them go when the test program ends, even after a crash in a test. */
#pragma once

#include "support/test.h"

/* A path in a folder that only this test uses. */
const char *scratch_path(const char *name);
/* Returns the new file's path. */
const char *scratch_write(const char *name, const char *text);
const char *scratch_copy(const char *path, const char *name);
/* Makes an empty cgroup and returns its folder. This one the test must remove. */
const char *scratch_cgroup(void);
const char *read_text(const char *path);

/*
 * Runs a command that builds something, and returns its path, which ends in `name`. That path takes
 * the place of BUILT at the end of a word. Tests with the same command share one build, so change
 * only a copy.
 */
const char *build_fixture(const char *name, words command);
#define BUILT "{built}"
/* Likewise for tests/fixtures/SOURCE, with a compiler and its flags. */
const char *compile_fixture(const char *source, words compiler);
/* Likewise for `go build` with these flags and files. */
const char *build_go_fixture(const char *go, words arguments);
