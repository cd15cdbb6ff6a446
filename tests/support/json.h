/* Looking things up in recordings, lists and oracles. What is absent fails, and is never 0. */
#pragma once

#include <jansson.h>

#include "support/test.h"

json_t *parse_json(const char *text);
/* Follows keys joined by dots, such as "pauses.count". */
json_t *value_at(json_t *object, const char *keys);
uint64_t number_at(json_t *object, const char *keys);
const char *string_at(json_t *object, const char *keys);

/* The one process of a recording. */
json_t *only_process(json_t *recording);
uint64_t collections_of_kind(json_t *process, const char *kind);

/*
 * A phase is named by its path, or by its last name after a slash: "/sweep" is any sweep.
 * Sums are over every row that matches, and so over kinds.
 */
bool has_phase(json_t *process, const char *phase);
uint64_t phase_sum(json_t *process, const char *phase, const char *field);
uint64_t phase_sum_of_kind(json_t *process, const char *phase, const char *kind, const char *field);

/*
 * With the probes' time left in, as a clock in the traced process has it. probe_time.c checks what
 * is taken off, against the same work untraced.
 */
uint64_t phase_clocked_ns(json_t *process, const char *phase);
uint64_t pauses_clocked_ns(json_t *process);

/* The row of "counters", "missing" or "sites" with this name, or with a path that ends in it. */
json_t *named_row(json_t *object, const char *array, const char *name);

void assert_nothing_lost(json_t *process);
