/* The JSON recording. docs/recording.md describes it. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "model/snapshot.h"

#define RECORDING_VERSION 1
#define RECORDING_SIZE_LIMIT (64UL << 20)

void recording_write(FILE *out, const struct snapshot *snapshot, bool one_line);

/* Each fills an empty snapshot, which the caller releases after a failure too. */
int recording_parse(struct snapshot *snapshot, const char *text, size_t size, struct error *error);
/* The path "-" is standard input. Of what -i wrote, it takes the whole trace at the end. */
int recording_load(struct snapshot *snapshot, const char *path, struct error *error);

/*
 * Also takes what -i writes to a stream, which is one recording on each line. The visitor gets each
 * in turn, and is told which is the last.
 */
int recording_load_each(const char *path,
                        void (*visit)(struct snapshot *snapshot, bool is_last, void *context),
                        void *context, struct error *error);
