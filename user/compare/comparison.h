/*
 * The result of comparing two sets of runs, as plain data. docs/methods.md states the method.
 * Names are raw bytes from the target, so every exporter escapes them.
 */
#pragma once

#include "model/figure.h"

#define COMPARISON_CONFIDENCE 0.95
/* "Same" means that the interval lies within this fraction of the figure before. */
#define COMPARISON_MARGIN 0.05

/* For a count, "slower" means more and "faster" fewer. */
enum verdict {
    VERDICT_INCONCLUSIVE,
    VERDICT_SAME,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_ONLY_BEFORE,
    VERDICT_ONLY_AFTER,
    VERDICTS,
};

/* One figure on both sides. What is not known is NAN. */
struct change {
    double before, after;    /* means per run; geometric unless a run had 0 */
    double ratio, low, high; /* the relative change and its interval: 0.08 is 8% more */
    double p_value;          /* corrected for the number of tests */
    enum verdict verdict;
    enum certainty before_is, after_is; /* the worst of each side's runs */
};

enum row_type {
    ROW_WALL,
    ROW_PAUSES,
    ROW_COLLECTIONS,
    ROW_PHASE,
    ROW_COUNTER,
    /* These occur only in comparison.rates. */
    ROW_SHARE,
    ROW_P99,
    ROW_LONGEST,
    ROW_KIND,
    ROW_TYPES,
};

/* Why a row's total time changed. */
enum driver {
    DRIVER_UNKNOWN,
    DRIVER_COUNT,
    DRIVER_EACH,
    DRIVER_BOTH,
};

struct comparison_row {
    enum row_type type;
    const char *name;    /* a phase's path, a counter's name, "wall time", "pauses", ... */
    bool is_time;        /* total is in nanoseconds; otherwise it is a count */
    struct change total; /* has the row's verdict */

    /* Pauses and phases only. These explain the total. */
    bool has_spans;
    struct change count, each; /* spans per run, and nanoseconds per span */
    enum driver driver;

    double self_change_ns; /* per run, outside its inner phases; NAN unless it is a phase */
    const char *caveat;    /* why the verdict is withheld, or NULL */
};

typedef VEC(struct comparison_row) comparison_rows;

/* The rows of phases that have one verdict. With none, the ratios are NAN. */
struct verdict_summary {
    size_t count;
    double mean, least, most;
};

/* Zeroed, it is empty. Its arena owns everything that it points to. */
struct comparison {
    struct arena arena;
    struct comparison_side {
        const char *label; /* a command or a path */
        size_t runs;
        size_t batches; /* into which its one run was cut, for the rates; or 0 */
    } before, after;
    /* In the order of their types. Phases with the largest change in self time come first. */
    comparison_rows rows;
    comparison_rows rates; /* valid even if the runs did unequal work */
    bool has_findings;     /* both sides had enough evidence to compare findings */
    string_vec came, went, stayed;
    struct verdict_summary regressions, improvements;
    string_vec notes; /* sentences for the reader, such as how to get more runs */
};

/* As in JSON. DRIVER_UNKNOWN has NULL. */
extern const char *const verdict_names[VERDICTS];
extern const char *const row_type_names[ROW_TYPES];
extern const char *const driver_names[DRIVER_BOTH + 1];

void comparison_release(struct comparison *comparison);
bool comparison_is_of_single_runs(const struct comparison *comparison);
/* Appends an empty row, unless the list has a row of that type and name. */
void comparison_add_row(struct arena *arena, comparison_rows *rows, enum row_type type,
                        const char *name);
