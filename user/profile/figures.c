#include "profile/figures.h"

#include "base/text.h"

enum gct_figure figure_of_rule(const struct rule *rule)
{
    static const struct {
        const char *name;
        enum rule_type type;
        enum gct_figure figure;
    } known[] = {
        {"heap_before_bytes", RULE_GAUGE, GCT_HEAP_BEFORE},
        {"heap_after_bytes", RULE_GAUGE, GCT_HEAP_AFTER},
        {"heap_live_bytes", RULE_GAUGE, GCT_HEAP_AFTER},
        {"heap_capacity_bytes", RULE_GAUGE, GCT_HEAP_CAPACITY},
        {"heap_limit_bytes", RULE_GAUGE, GCT_HEAP_LIMIT},
        {"objects_collected", RULE_COUNTER, GCT_COLLECTED},
        {"mixed_pauses", RULE_COUNTER, GCT_MIXED},
        {"evacuation_failures", RULE_COUNTER, GCT_EVACUATION_FAILED},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (rule->type == known[i].type && text_equal(rule->name, known[i].name))
            return known[i].figure;
    return GCT_NO_FIGURE;
}
