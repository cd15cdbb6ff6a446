/* Snapshots for tests, and their renderings. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "report/format.h"

/* Released after each test of a suite that has `.fini = example_release`. */
extern struct snapshot example;
void example_release(void);

/* Adds one span, as the kernel would. */
void histogram_observe(struct arena *arena, struct histogram *histogram, uint64_t ns);
/* Appends a process that was traced for 10 s, and in which nothing happened. */
struct process_stats *example_process(int pid);
/* Adds one span, all of it self time. */
struct phase_stats *example_span(struct process_stats *process, const char *path, const char *kind,
                                 uint64_t ns);
/* Appends a process with something in every field that a plain trace fills. */
struct process_stats *example_busy_process(void);
/* The same without the losses that make its counts lower bounds. */
struct process_stats *example_lossless_process(void);
/* Appends a process of which probes saw a tenth. */
struct process_stats *example_sampled_process(void);
/* Fills the other fields of a busy process, and returns it. */
struct process_stats *example_add_modes(struct process_stats *process);
/* Appends a process whose strings are all this one, and whose numbers are all that one. */
struct process_stats *example_uniform_process(const char *text, uint64_t number);

/* The result lives as long as the example. */
char *render_styled(const struct snapshot *snapshot, const char *format, struct style style);
char *render(const char *format);

/* Removes a temporary folder with all that is in it. */
void remove_tree(const char *folder);

/* The same sequence for the same seed. */
uint64_t next_random(uint64_t *seed);

#define assert_has(text, part) cr_assert(strstr(text, part), "no '%s' in:\n%s", part, text)
#define assert_lacks(text, part) cr_assert(!strstr(text, part), "'%s' in:\n%s", part, text)
