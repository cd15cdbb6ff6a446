/* A process's phases as trees, for the formats that draw them. */
#pragma once

#include "model/snapshot.h"

typedef VEC(struct phase_node *) phase_node_vec;

struct phase_node {
    const char *path, *name, *kind; /* printable; the kind may be NULL */
    /* NULL for a parent without a row, which is there only to hold its children. */
    const struct phase_stats *stats;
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
/* The time of which the phases inside a root have shares; 0 if that is too uncertain. */
uint64_t phase_whole_ns(const struct phase_stats *root);
