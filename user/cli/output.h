/* Where a report goes: a standard stream, or a file that is replaced whole or not at all. */
#pragma once

#include "report/format.h"

struct output;

/*
 * Proves that the path can be written, and leaves what is there untouched. With no path, or "-",
 * reports go to the fallback stream.
 */
struct output *output_open(const char *path, FILE *fallback, struct error *error);
/*
 * True if each report replaces the last, false if they follow each other (streams, pipes, devices).
 */
bool output_replaces(const struct output *output);
/* From now on only the first report replaces the file, and later reports are appended. */
void output_keep_all(struct output *output);

/* Starts a report, and sets style->color from the destination and NO_COLOR. */
FILE *output_begin(struct output *output, struct style *style, struct error *error);
/* Finishes the report, and returns before it is written. Fails if an earlier one could not be. */
int output_send(struct output *output, struct error *error);
/* Whether so much is waiting to be written that optional output should be skipped. */
bool output_is_behind(const struct output *output);
/* Waits until all is written. After a failure an earlier file is intact. */
int output_wait(struct output *output, struct error *error);
/* Sends and waits. */
int output_commit(struct output *output, struct error *error);
void output_free(struct output *output);
