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

/* Each is for a sentence, and takes any number. */
const char *say_time(const struct facts *facts, double ns);
const char *say_share(const struct facts *facts, double share);
const char *say_count(const struct facts *facts, double count);
const char *say_bytes(const struct facts *facts, double bytes);
