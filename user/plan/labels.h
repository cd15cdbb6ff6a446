/* The strings behind the labels that ops carry. Each plan has a table, as has the kernel engine. */
#pragma once

#include "base/arena.h"

struct labels {
    struct arena arena;
    string_vec texts; /* label 1 is the first */
};

/* NULL gives 0. */
uint32_t labels_add(struct labels *labels, const char *text);
/* Consecutive labels for the names, and one more for a value beyond them. Returns the first. */
uint32_t labels_add_choices(struct labels *labels, const string_vec *names);
/* Copies a label and the `choices` labels after it from another table. Returns its new number. */
uint32_t labels_import(struct labels *labels, const struct labels *from, uint32_t label,
                       uint32_t choices);
/* NULL for 0, and for any label that was not handed out. */
const char *labels_text(const struct labels *labels, uint32_t label);
void labels_release(struct labels *labels);
