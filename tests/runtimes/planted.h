/* The programs of tests/fixtures/memory, and what a trace says of their lines. */
#pragma once

#include "support/trace.h"

#define NODE(release) cached("node" #release "/bin/node")

/* The options are the JVM's, and may be NULL. */
words java_program(const char *jdk, words options, const char *class);
/* The number of the line that ends in this comment. */
uint64_t marked_line(const char *source, const char *comment);

/* A field's sum over the rows of an array, or over those at a line of a source. */
uint64_t rows_total(json_t *rows, const char *field);
uint64_t rows_at_line(json_t *rows, const char *source, uint64_t line, const char *field);
