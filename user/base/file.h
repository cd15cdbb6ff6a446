/* Reading files, some of them at paths that other people control. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/*
 * Opens a regular file for reading. Anything else, such as a FIFO or a device, is refused without
 * being opened. Both return a descriptor or a negative errno value.
 */
int file_open_regular(int directory, const char *path);
/* Resolves the path, its symlinks included, as if root were "/". */
int file_open_in_root(int root, const char *path);
/* Opens a folder, resolving the path in the same way. Returns -1 on failure. */
int file_open_folder_in_root(int root, const char *path);

/* Returns the contents with a NUL after them, or NULL with errno set (EFBIG beyond the limit). */
char *file_read(struct arena *arena, int directory, const char *path, size_t limit, size_t *size);
/* The same for an open file, which it closes. A negative descriptor gives NULL. */
char *file_consume(struct arena *arena, int fd, size_t limit, size_t *size);

#define FEW_SPARE_DESCRIPTORS 10
#define MAX_SPARE_DESCRIPTORS 64

/*
 * Fails unless `wanted` more files can be opened. Call it before code that would mistake a file
 * that it cannot open for an absent one, such as the search for debug files.
 */
int file_check_spare(struct error *error, int wanted);
/* Adds a remedy if the error's code is EMFILE, ENFILE or ENOMEM. Returns -1. */
int file_advise_shortage(struct error *error);

/* Closes *fd if it is open, and sets it to -1. */
void file_close(int *fd);
/* Whether two results of stat() describe the same file, with no write to it in between. */
bool file_is_unchanged(const struct stat *a, const struct stat *b);
