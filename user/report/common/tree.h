/* A process's phases as trees, for the formats that draw them. */
#pragma once

#include "model/phase_figures.h"
#include "report/common/narrow.h"

typedef VEC(struct phase_node *) phase_node_vec;

struct phase_node {
    const char *path, *name, *kind; /* printable; the kind may be NULL */
    /* NULL for a parent without a row, which is there only to hold its children. */
    const struct phase_stats *stats;
    struct phase_figures figures; /* of that row */
    struct figure whole_ns;       /* its total, whatever may be missing from that */
    struct phase_node *parent;
    phase_node_vec children; /* in the order that they first ran */
    uint64_t children_ns;    /* their total */
    size_t order;
};

/*
 * Returns the roots: those of one kind together, and the largest first. A row goes under the
 * parent of its own kind or, failing that, under the only parent whose children lack that much
 * time.
 */
phase_node_vec phase_trees(struct arena *arena, const struct process_stats *process);
/* The name, with the kind where that differs from the parent's. */
const char *phase_label(struct arena *arena, const struct phase_node *node);

/* Trees that are drawn together, with shares of one whole. */
struct phase_section {
    phase_node_vec roots;
    bool is_of_pauses;
    struct figure whole_ns; /* the time of the pauses that were timed, or else that of the roots */
};

/* The trees that have a pause in them, then the others. Either can be empty. */
struct phase_sections {
    struct phase_section at[2];
};

struct phase_sections phase_sections(struct arena *arena, const struct process_stats *process);
/* The divisor for the row's share; 0 if it has no share, as for other work among pauses. */
uint64_t phase_whole_ns(const struct phase_section *section, const struct phase_stats *row);
/* A sentence for each reason why rows of the process are lower bounds. */
string_vec phase_footnotes(struct arena *arena, const struct process_stats *process);
/* Whether its times may be nothing but the error in the probes' cost. */
bool phase_is_too_short(const struct phase_node *node);
/* The time seen in the phase or, if it has no row, in its children. For layout, not for showing. */
uint64_t phase_total_ns(const struct phase_node *node);
/* One of its figures in a column. A lower bound is marked, unless the whole row is. */
struct human phase_cell(const struct phase_node *node, struct figure figure, enum unit unit);
