/* Temporary files. All of them go when the test program ends, even after a crash in a test. */
#pragma once

#include "support/test.h"

/* A path in a folder that only this test uses. */
const char *scratch_path(const char *name);
/* Returns the new file's path. */
const char *scratch_write(const char *name, const char *text);
const char *scratch_copy(const char *path, const char *name);
const char *read_text(const char *path);

/*
 * Compiles tests/fixtures/SOURCE with a compiler and its flags, and returns the program's path.
 * Tests that ask for the same build share it, so change only a copy.
 */
const char *compile_fixture(const char *source, words compiler);
