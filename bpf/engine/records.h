/*
 * From completed spans to histogram cells.
 *
 * A collection's phases wait as records until the collection ends. By then its kind is known, and
 * whether it was a collection at all; and a parent and its children reach the maps together.
 */
#pragma once

#include "engine/arch.h"
#include "engine/cells.h"

GCT_INLINE __u64 gct_root_hash(const struct gct_thread *thread)
{
    return thread->levels[0].path_hash;
}

/* Adds to a cell whose path is the one label, or sets it if it is a gauge. */
GCT_INLINE int gct_tally(struct gct_thread *thread, struct gct_cell_key key, __u32 label,
                         __u64 amount)
{
    __u32 root = thread->new_cell.path[0];
    thread->new_cell.path[0] = label;
    key.depth = 1;
    struct gct_cell *cell =
        gct_cell(thread, gct_hash(gct_root_hash(thread), label), key, thread->now);
    thread->new_cell.path[0] = root;
    if (cell && key.type == GCT_CELL_GAUGE)
        cell->total = amount;
    else if (cell)
        __sync_fetch_and_add(&cell->total, amount);
    return 0;
}

/*
 * Whether the call that GCT_CAUSE_OF_CALL noted is still running. Its return has no probe, but
 * leaves the stack pointer above its frame, or its return address overwritten.
 */
GCT_INLINE bool gct_is_in_causing_call(struct gct_thread *thread)
{
    if (thread->call.frame &&
        (!gct_arch_saved_return_address(thread, thread->call.frame, &thread->value) ||
         thread->value != thread->call.return_address))
        thread->call.frame = 0;
    return thread->call.frame;
}

/* A record's own cause, or else one that a note has given, or else the usual one. */
GCT_INLINE __u32 gct_cause(struct gct_thread *thread, __u32 own)
{
    if (!own && gct_is_in_causing_call(thread))
        return thread->call.cause;
    const struct gct_causes *causes = own ? 0 : gct_host_causes(thread);
    return causes ? causes->next ?: causes->usual : own;
}

GCT_INLINE struct gct_cell_key gct_key_of(const struct gct_thread *thread,
                                          const struct gct_record *record)
{
    return (struct gct_cell_key){.kind = record->kind,
                                 .type = record->type,
                                 .role = record->role,
                                 .gate = record->gate,
                                 .is_long = thread->is_long,
                                 .distorted = record->distorted,
                                 .unarmed = record->unarmed};
}

GCT_INLINE int gct_count_collection(struct gct_thread *thread, const struct gct_record *record)
{
    gct_host_count_collection(thread, !record->unarmed);
    thread->spent_cause = thread->has_collected = true;
    thread->collection_kind = record->kind;
    __u32 cause = gct_cause(thread, record->cause);
    struct gct_causes *causes = gct_host_causes(thread);
    if (causes) {
        causes->last_kind = record->kind;
        causes->last_cause = cause;
        causes->last_at = thread->meter.last_hit;
    }
    struct gct_cell_key key = gct_key_of(thread, record);
    key.type = GCT_CELL_COLLECTION;
    key.role = GCT_ROLE_NONE;
    return gct_tally(thread, key, cause, 1);
}

/* An announced cause is cleared only after the commit, because the pause needs that cause too. */
GCT_INLINE void gct_forget_spent_cause(struct gct_thread *thread)
{
    struct gct_causes *causes = thread->spent_cause ? gct_host_causes(thread) : 0;
    if (causes)
        causes->next = 0;
    thread->spent_cause = false;
}

GCT_INLINE int gct_observe(struct gct_thread *thread, const struct gct_record *record,
                           __u64 path_hash)
{
    __u32 slot = gct_slot_of(record->duration);
    struct gct_cell_key key = gct_key_of(thread, record);
    key.octave = (__u8)(slot / GCT_OCTAVE_SLOTS);
    key.depth = record->type == GCT_CELL_PHASE ? record->depth + 1 : 1;
    struct gct_cell *cell = gct_cell(thread, path_hash, key, record->start);
    if (!cell)
        return 0;
    gct_cell_add(cell, slot, record->duration, record->duration - record->self, record->probe);
    /* Records are committed backwards, so the later of two spans may have claimed the cell. */
    if (record->start < cell->name.first)
        cell->name.first = record->start;
    if (record->role == GCT_ROLE_ASSIST || record->role == GCT_ROLE_STALL)
        gct_host_note_role(thread, record->role, record->self);
    return 0;
}

GCT_INLINE int gct_observe_pause(struct gct_thread *thread, const struct gct_record *record)
{
    __u32 root = thread->new_cell.path[0];
    thread->new_cell.path[0] = record->cause;
    gct_observe(thread, record, gct_hash(gct_root_hash(thread), record->cause));
    thread->new_cell.path[0] = root;
    return 0;
}

/* Makes the span at this depth the parent of the records that follow. */
GCT_INLINE struct gct_level *gct_descend(struct gct_thread *thread, __u32 depth, __u32 name)
{
    struct gct_level *level = &thread->levels[gct_index(depth + 1, GCT_PATH_SLOTS)];
    level->path_hash = gct_hash(thread->levels[gct_index(depth, GCT_PATH_SLOTS)].path_hash, name);
    thread->new_cell.path[gct_index(depth, GCT_PATH_SLOTS)] = name;
    return level;
}

GCT_FUNCTION int gct_commit_record(struct gct_thread *thread, __u32 index)
{
    if (!thread)
        return 0;
    struct gct_record *record = &thread->records[gct_index(index, GCT_RECORDS)];
    const struct gct_level *parent = &thread->levels[gct_index(record->depth, GCT_PATH_SLOTS)];
    if (!record->kind)
        record->kind = parent->kind;
    if (!record->cause)
        record->cause = parent->cause;
    if (parent->not_gc)
        record->role = GCT_ROLE_OTHER;
    if (record->held)
        record->distorted = parent->distorted;

    if (record->type == GCT_CELL_COLLECTION) {
        if (record->distorted)
            gct_tally(thread, (struct gct_cell_key){.type = GCT_CELL_DISTORTED}, 0, 1);
        return gct_count_collection(thread, record);
    }
    if (record->type == GCT_CELL_PAUSE) {
        record->cause = gct_cause(thread, record->cause);
        return gct_observe_pause(thread, record);
    }
    struct gct_level *level = gct_descend(thread, record->depth, record->name);
    level->kind = record->kind;
    record->kind = level->tree_kind = parent->tree_kind ?: record->kind;
    level->cause = record->cause;
    level->not_gc = record->role == GCT_ROLE_OTHER;
    level->distorted = record->distorted;

    return record->type == GCT_CELL_PHASE ? gct_observe(thread, record, level->path_hash) : 0;
}

/* Commits the waiting records. Walking them backwards meets every parent before its children. */
GCT_FUNCTION int gct_commit(struct gct_thread *thread)
{
    if (!thread)
        return 0;
    for (__u32 depth = 0; depth < GCT_MAX_DEPTH && depth < thread->depth; depth++) {
        struct gct_span *span = gct_span_at(thread, depth);
        struct gct_level *level = gct_descend(thread, depth, span->name);
        const struct gct_level *outer = &thread->levels[gct_index(depth, GCT_PATH_SLOTS)];
        level->kind = span->kind ?: outer->kind;
        level->tree_kind = outer->tree_kind ?: span->kind;
        level->cause = span->cause ?: outer->cause;
        level->not_gc = span->role == GCT_ROLE_OTHER || outer->not_gc;
        level->distorted = gct_is_distorted(thread, span);
        span->first_record = 0;
    }
    for (__u32 done = 0; done < GCT_RECORDS && done < thread->record_count; done++)
        gct_commit_record(thread, thread->record_count - 1 - done);
    gct_forget_spent_cause(thread);
    gct_host_publish(thread);
    thread->record_count = 0;
    if (!thread->depth)
        gct_forget_sightings(thread);
    return 0;
}

GCT_INLINE bool gct_is_held(struct gct_thread *thread)
{
    return gct_innermost(thread)->flags & GCT_HOLD;
}

/* Appends a record as a child of the innermost open span. There must be room. */
GCT_INLINE struct gct_record *gct_append(struct gct_thread *thread, __u8 type, __u64 start)
{
    struct gct_record *record = &thread->records[gct_index(thread->record_count++, GCT_RECORDS)];
    *record = (struct gct_record){.start = start,
                                  .duration = thread->now - start,
                                  .type = type,
                                  .depth = (__u8)thread->depth,
                                  .gate = (__u8)thread->gate,
                                  .unarmed = !!(gct_innermost(thread)->flags & GCT_UNARMED),
                                  .held = gct_is_held(thread)};
    return record;
}

GCT_INLINE struct gct_record *gct_record(struct gct_thread *thread, __u8 type, __u64 start)
{
    if (thread->record_count >= GCT_RECORDS)
        gct_commit(thread);
    return gct_append(thread, type, start);
}

GCT_INLINE void gct_commit_unless_held(struct gct_thread *thread)
{
    if (!gct_is_held(thread))
        gct_commit(thread);
}
