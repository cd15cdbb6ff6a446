#include "recording/migrate.h"

#include <string.h>

#include "base/text.h"
#include "model/doubts.h"

static bool is_set(const struct field *object, const char *key)
{
    struct field flag = field_member(object, key);
    return flag.json && field_bool(flag);
}

/* Recordings without `lacks` have two *_lower_bound flags, and `warning` on the gaps to blame. */
static void migrate_gaps(const struct field *object, struct process_stats *process)
{
    unsigned lacks = 0;
    if (is_set(object, "collections_lower_bound") && !doubt_of_collections(process))
        lacks |= LACKS_COLLECTIONS | LACKS_PHASES;
    if (is_set(object, "pauses_lower_bound") && !doubt_of_pause_count(process))
        lacks |= LACKS_PAUSES | LACKS_PHASES;
    struct field rows = field_member(object, "missing");
    bool is_explained = !lacks;
    vec_each(gap, &process->gaps) {
        struct field row = field_element(&rows, (size_t)(gap - process->gaps.at));
        if (!is_set(&row, "warning"))
            continue;
        gap->lacks |= lacks ?: gap_is_warning(gap) ? 0 : LACKS_WORK;
        is_explained = true;
    }
    if (!is_explained)
        process_add_gap(object->reader->arena, process, "counts",
                        "the recording calls them lower bounds", lacks);
}

/* NULL unless all collections of the kind had one cause. */
static const char *only_cause(const struct process_stats *process, const char *kind)
{
    const char *cause = NULL;
    size_t rows = 0;
    vec_each(row, &process->collections) {
        rows += text_equal(row->kind, kind);
        cause = text_equal(row->kind, kind) ? row->cause : cause;
    }
    return rows == 1 ? cause : NULL;
}

/* Older recordings lack `pauses_by_kind`. Root phases stand in if each pause was one phase. */
static void migrate_pause_kinds(struct arena *arena, struct process_stats *process)
{
    if (process->pause_kinds.len)
        return;
    pause_kind_vec kinds = {0};
    uint64_t count = 0;
    vec_each(phase, &process->phases) {
        if (phase->role != GCT_ROLE_PAUSE || strchr(phase->path, '/'))
            continue;
        struct pause_kind *row = NULL;
        vec_each(known, &kinds)
            row = text_equal(known->kind, phase->kind) ? known : row;
        if (!row)
            row = vec_push(arena, &kinds,
                           {.kind = phase->kind, .cause = only_cause(process, phase->kind)});
        histogram_merge(arena, &row->spans, &phase->spans);
        count += phase->spans.count;
    }
    if (count == process->pauses.count)
        process->pause_kinds = kinds;
}

void recording_migrate(const struct field *object, struct process_stats *process)
{
    migrate_gaps(object, process);
    migrate_pause_kinds(object->reader->arena, process);
}
