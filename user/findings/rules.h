/* Each rule says whether it holds. If so, it has filled in the summary, the stake and the evidence.
 */
#pragma once

#include "findings/facts.h"

typedef bool finding_rule(const struct facts *facts, struct finding *finding);

/* rules_machine.c: what the machine did to the pauses. These give advice of their own. */
finding_rule is_throttled, is_starved, is_paging;
/* rules_heap.c: how much room the heap has. */
finding_rule is_nearly_full, is_growing, is_stalling, collects_too_often;
/* rules_program.c: what the program makes the collector do. */
finding_rule asks_for_collections, collects_at_shutdown, has_slow_finalizers, is_slow_to_stop,
    frees_little, makes_cyclic_garbage;

/* Adds to the evidence, and returns the value. */
static inline double cite(const struct facts *facts, struct finding *finding, const char *name,
                          double value)
{
    return vec_push(facts->arena, &finding->evidence, {name, value})->value;
}

/* For a sentence. Unless it was not measured, it is added to the evidence too. */
const char *quote(const struct facts *facts, struct finding *finding, const char *name,
                  struct figure figure, enum unit unit);
/* For a size that was read or chosen, and so is exact. */
const char *say_bytes(const struct facts *facts, double bytes);
/* "pauses take 7.0% of the time, and concurrent work runs 40.0% of it"; NULL if there is none. */
const char *say_costs(const struct facts *facts, const struct role_figures *roles);
