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
/* Likewise for a folder, but a failure is -1. */
int file_open_folder_in_root(int root, const char *path);

/* Returns the contents with a NUL after them, or NULL with errno set (EFBIG beyond the limit). */
char *file_read(struct arena *arena, int directory, const char *path, size_t limit, size_t *size);
/* The same for an open file, which it closes. A negative descriptor gives NULL. */
char *file_consume(struct arena *arena, int fd, size_t limit, size_t *size);

#define FEW_SPARE_DESCRIPTORS 10
#define MAX_SPARE_DESCRIPTORS 64

/*
 * Fails unless so many more files can be opened. Code that takes a file which it cannot open for
 * one that is absent, as the search for debug files does, must come after this.
 */
int file_check_spare(struct error *error, int wanted);
/* Gives an error that has a code for a shortage the remedy for that. Returns -1. */
int file_advise_shortage(struct error *error);

/* Closes *fd if it is open, and sets it to -1. */
void file_close(int *fd);
/* Whether both are of one file, to which nothing was written in between. */
bool file_is_unchanged(const struct stat *a, const struct stat *b);
