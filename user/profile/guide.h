/* What a profile tells the rules of findings: which of its names mean what, and its advice. */
#pragma once

#include "model/findings.h"

struct guide {
    string_vec full_kinds;      /* of collections that examine the whole heap; none if all do */
    string_vec explicit_causes; /* with which the program asks for a collection */
    string_vec finalizer_phases, stop_phases;
    const char *advice[FINDING_IDS]; /* {NAME} stands for a figure of the finding's evidence */
};

struct reader;
struct yaml_node_s;

/* The node may be NULL. */
void guide_read(struct reader *reader, const struct yaml_node_s *node, struct guide *guide);
