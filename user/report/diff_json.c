#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/diff.h"

#define DIFF_VERSION 1

/* Jansson fails here only when memory runs out. */
static json_t *must(json_t *value)
{
    if (!value)
        abort();
    return value;
}

static json_t *real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *nanoseconds(double value)
{
    return fabs(value) < 0x1p63 ? json_integer(llround(value)) : real(value);
}

static const char *only_side(enum verdict verdict)
{
    if (verdict == VERDICT_ONLY_BEFORE)
        return "before";
    return verdict == VERDICT_ONLY_AFTER ? "after" : NULL;
}

static const char *certainty_of(double value, enum certainty certainty)
{
    return certainty_names[isnan(value) ? NOT_MEASURED : certainty];
}

static json_t *change_json(const struct change *change, bool is_time)
{
    json_t *(*amount)(double) = is_time ? nanoseconds : real;
    enum verdict verdict = only_side(change->verdict) ? VERDICT_INCONCLUSIVE : change->verdict;
    return must(json_pack("{so so ss ss so so so so ss}", is_time ? "before_ns" : "before",
                          amount(change->before), is_time ? "after_ns" : "after",
                          amount(change->after), "before_is",
                          certainty_of(change->before, change->before_is), "after_is",
                          certainty_of(change->after, change->after_is), "change",
                          real(change->ratio), "low", real(change->low), "high", real(change->high),
                          "p_value", real(change->p_value), "verdict", verdict_names[verdict]));
}

static json_t *row_json(struct arena *arena, const struct comparison_row *row)
{
    json_t *json = must(json_pack("{ss ss sn sn}", "path", text_valid(arena, row->name), "type",
                                  row_type_names[row->type], "before_ns", "after_ns"));
    json_t *rest = must(json_pack(
        "{ss? ss? so ss? so? so?}", "only", only_side(row->total.verdict), "caveat", row->caveat,
        "self_change_ns", nanoseconds(row->self_change_ns), "driver", driver_names[row->driver],
        "count", row->has_spans ? change_json(&row->count, false) : NULL, "each",
        row->has_spans ? change_json(&row->each, true) : NULL));
    if (json_object_update_new(json, change_json(&row->total, row->is_time)) < 0 ||
        json_object_update_new(json, rest) < 0)
        abort();
    return json;
}

static json_t *side_json(struct arena *arena, const struct comparison_side *side)
{
    return json_pack("{ss sI sI}", "label", text_valid(arena, side->label), "runs",
                     (json_int_t)side->runs, "batches", (json_int_t)side->batches);
}

static json_t *summary_json(const struct verdict_summary *summary)
{
    return json_pack("{sI so so so}", "count", (json_int_t)summary->count, "mean",
                     real(summary->mean), "least", real(summary->least), "most",
                     real(summary->most));
}

static json_t *rows_json(struct arena *arena, const comparison_rows *rows)
{
    json_t *array = json_array();
    vec_each(row, rows)
        if (json_array_append_new(array, row_json(arena, row)) < 0)
            abort();
    return array;
}

static json_t *texts_json(const string_vec *texts)
{
    json_t *array = json_array();
    vec_each(text, texts)
        if (json_array_append_new(array, json_string(*text)) < 0)
            abort();
    return array;
}

void diff_write_json(FILE *out, const struct comparison *comparison, const struct style *style)
{
    (void)style;
    struct arena arena = {0};
    json_t *findings =
        comparison->has_findings
            ? json_pack("{so so so}", "came", texts_json(&comparison->came), "went",
                        texts_json(&comparison->went), "stayed", texts_json(&comparison->stayed))
            : json_null();
    json_t *json = must(json_pack(
        "{si sf sf so so so so so so so so}", "diff_version", DIFF_VERSION, "confidence",
        COMPARISON_CONFIDENCE, "margin", COMPARISON_MARGIN, "before",
        side_json(&arena, &comparison->before), "after", side_json(&arena, &comparison->after),
        "rows", rows_json(&arena, &comparison->rows), "rates",
        rows_json(&arena, &comparison->rates), "findings", findings, "regressions",
        summary_json(&comparison->regressions), "improvements",
        summary_json(&comparison->improvements), "notes", texts_json(&comparison->notes)));
    json_dumpf(json, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fputc('\n', out);
    json_decref(json);
    arena_release(&arena);
}
