#include "trace/target_rows.h"

#include <string.h>

#include "base/set.h"

struct known_row {
    struct gct_cell_name name; /* without what tells the cells of one row apart */
    size_t index;
};

static int by_name(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct gct_cell_name));
}

static struct known_row key_of(const struct gct_cell *cell)
{
    const struct gct_cell_key *key = &cell->name.key;
    struct known_row known;
    memset(&known, 0, sizeof(known));
    memcpy(&known.name.key, key, sizeof(*key));
    known.name.key.octave = 0;
    memcpy(known.name.path, cell->name.path,
           key->depth % GCT_PATH_SLOTS * sizeof(*known.name.path));
    return known;
}

static struct row row_for(struct arena *arena, const struct target *target,
                          const struct gct_cell_name *name)
{
    const struct gct_cell_key *key = &name->key;
    return (struct row){.name = {.type = key->type,
                                 .kind = target_label_text(arena, target, key->kind),
                                 .text = key->type == GCT_CELL_PHASE
                                             ? target_path(arena, target, name->path, key->depth)
                                             : target_label_text(arena, target, name->path[0]),
                                 .gate = key->gate % GCT_GATES,
                                 .role = key->role < GCT_ROLES ? key->role : GCT_ROLE_NONE},
                        .is_unarmed = key->unarmed,
                        .is_long = key->is_long,
                        .is_distorted = key->distorted};
}

/* Each member is read once, so that sums and differences hold even while the cell grows. */
static void add_cell(struct arena *arena, struct amounts *amounts, const struct gct_cell *cell)
{
    enum gct_cell_type type = cell->name.key.type;
    if (type != GCT_CELL_PHASE && type != GCT_CELL_PAUSE && type != GCT_CELL_CALLS) {
        histogram_add_slot(arena, &amounts->spans, 0, cell->total);
        return;
    }
    struct bucket buckets[GCT_OCTAVE_SLOTS];
    struct histogram octave = {.buckets.at = buckets};
    for (uint32_t i = 0; i < GCT_OCTAVE_SLOTS; i++) {
        uint64_t count = __atomic_load_n(&cell->slots[i], __ATOMIC_RELAXED);
        if (count)
            buckets[octave.buckets.len++] =
                (struct bucket){cell->name.key.octave * GCT_OCTAVE_SLOTS + i, count};
    }
    octave.total_ns = cell->total;
    octave.probe_ns = cell->probe;
    octave.max_ns = cell->max;
    amounts->self_ns += gained(octave.total_ns, cell->children);
    histogram_reconcile(&octave);
    histogram_merge(arena, &amounts->spans, &octave);
}

row_vec target_rows(struct arena *arena, const struct target *target)
{
    row_vec rows = {0};
    struct set known_rows = {.compare = by_name};
    cell_vec cells = engine_cells_of(target->engine, arena, target->shared);
    struct known_row *keys = arena_array(arena, struct known_row, cells.len);
    for (size_t i = 0; i < cells.len; i++) {
        keys[i] = key_of(cells.at[i].shared);
        keys[i].index = rows.len;
        const struct known_row *known = set_add(&known_rows, &keys[i]);
        if (known == &keys[i])
            vec_push(arena, &rows, row_for(arena, target, &known->name));
        add_cell(arena, &rows.at[known->index].amounts, cells.at[i].shared);
    }
    set_release(&known_rows);
    return rows;
}
