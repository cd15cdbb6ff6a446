#include "trace/archive.h"

#include "trace/collect.h"

struct archive_entry {
    struct target *target; /* NULL once it is frozen */
    struct snapshot frozen;
    bool shown; /* it must then keep its place, for the next interval */
};

void archive_add(struct archive *archive, struct target *target)
{
    vec_push(&archive->arena, &archive->entries, {.target = target});
    if (!archive->total++) {
        archive->began = target->began;
        archive->began_unix = target->began_unix;
    }
}

static void free_target(const struct archive *archive, struct archive_entry *entry)
{
    if (entry->target)
        modes_forget(archive->modes, entry->target);
    target_free(entry->target);
    entry->target = NULL;
}

void archive_release(struct archive *archive)
{
    vec_each(entry, &archive->entries) {
        free_target(archive, entry);
        snapshot_release(&entry->frozen);
    }
    arena_release(&archive->arena);
}

static void collect(const struct archive *archive, const struct target *target,
                    const cell_vec *cells, uint64_t now, struct snapshot *snapshot)
{
    collect_target(snapshot, target, cells, now);
    modes_collect(archive->modes, target, &snapshot->arena,
                  &snapshot->processes.at[snapshot->processes.len - 1]);
}

static void freeze_ended(struct archive *archive, const cell_vec *cells)
{
    size_t kept = 0;
    vec_each(entry, &archive->entries) {
        if (entry->target && entry->target->fleeting && !entry->shown) {
            free_target(archive, entry);
            continue;
        }
        if (entry->target && entry->target->ended) {
            collect(archive, entry->target, cells, entry->target->ended, &entry->frozen);
            free_target(archive, entry);
        }
        if (entry->target || !archive->on_retire) {
            archive->entries.at[kept++] = *entry;
        } else {
            archive->on_retire(archive->context, entry->frozen.processes.at);
            snapshot_release(&entry->frozen);
        }
    }
    archive->entries.len = kept;
}

int archive_snapshot(struct archive *archive, struct snapshot *snapshot, uint64_t now,
                     struct error *error)
{
    struct arena scratch = {0};
    cell_vec cells = {0};
    int status = engine_read_cells(archive->engine, &scratch, &cells, error);
    collect_prepare(&cells);
    if (status == 0)
        freeze_ended(archive, &cells);
    for (size_t i = 0; status == 0 && snapshot && i < archive->entries.len; i++) {
        struct archive_entry *entry = &archive->entries.at[i];
        entry->shown = true;
        if (entry->target)
            collect(archive, entry->target, &cells, now, snapshot);
        else
            vec_push(&snapshot->arena, &snapshot->processes,
                     process_copy(&snapshot->arena, entry->frozen.processes.at));
    }
    arena_release(&scratch);
    return status;
}

int archive_sweep(struct archive *archive, struct error *error)
{
    bool any = archive->engine->dead_serials.len;
    vec_each(entry, &archive->entries)
        any |= entry->target && entry->target->ended;
    return any ? archive_snapshot(archive, NULL, 0, error) : 0;
}

struct target *archive_find(const struct archive *archive, int pid)
{
    struct target *latest = NULL;
    vec_each(entry, &archive->entries)
        if (entry->target && entry->target->pid == pid)
            latest = entry->target;
    return latest;
}

void archive_labels(const struct archive *archive, struct snapshot *snapshot)
{
    vec_each(entry, &archive->entries)
        if (entry->target)
            vec_push(&snapshot->arena, &snapshot->processes, collect_labels(entry->target));
}
