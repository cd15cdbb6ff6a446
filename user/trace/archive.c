#include "trace/archive.h"

#include "trace/collect.h"

struct archive_entry {
    struct target *target; /* NULL once it is frozen */
    struct snapshot frozen;
    bool shown; /* it has been in a snapshot, so the next interval needs its row too */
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
        modes_end(archive->modes, entry->target->shared->serial);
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

static void collect(const struct archive *archive, const struct target *target, uint64_t now,
                    struct snapshot *snapshot)
{
    collect_target(snapshot, target, now);
    modes_collect(archive->modes, target->shared->serial, &snapshot->arena,
                  &snapshot->processes.at[snapshot->processes.len - 1]);
    collect_partial_modes(snapshot, target);
}

void archive_sweep(struct archive *archive)
{
    /* Those that the last sweep removed: any hit that was still running then is over by now. */
    engine_free_cells(archive->engine);
    size_t kept = 0;
    vec_each(entry, &archive->entries) {
        if (entry->target && entry->target->fleeting && !entry->shown) {
            free_target(archive, entry);
            continue;
        }
        if (entry->target && entry->target->ended) {
            collect(archive, entry->target, entry->target->ended, &entry->frozen);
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

void archive_snapshot(struct archive *archive, struct snapshot *snapshot, uint64_t now)
{
    archive_sweep(archive);
    vec_each(entry, &archive->entries) {
        entry->shown = true;
        if (entry->target)
            collect(archive, entry->target, now, snapshot);
        else
            vec_push(&snapshot->arena, &snapshot->processes,
                     process_since(&snapshot->arena, entry->frozen.processes.at, NULL));
    }
}

struct target *archive_find(const struct archive *archive, int pid)
{
    struct target *latest = NULL;
    vec_each(entry, &archive->entries)
        if (entry->target && entry->target->pid == pid && !entry->target->is_guest)
            latest = entry->target;
    return latest;
}

void archive_note_thread_exit(const struct archive *archive, int pid, int thread)
{
    const struct target *host = archive_find(archive, pid);
    vec_each(entry, &archive->entries)
        if (host && entry->target && entry->target->pid == pid &&
            entry->target->began >= host->began)
            target_note_thread_exit(entry->target, thread);
}

labels_vec archive_labels(const struct archive *archive, struct arena *arena)
{
    labels_vec labels = {0};
    vec_each(entry, &archive->entries)
        if (entry->target)
            vec_push(arena, &labels, target_labels(entry->target));
    return labels;
}
