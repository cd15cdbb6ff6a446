#include "sampling/estimates.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

/* One window can fall in an odd spell. Where the measure is exact, several are pooled. */
#define POOLED_SAMPLES 8

enum measure {
    BY_TIME,
    BY_COUNT,
    BY_PARENT,
    BY_COLLECTIONS, /* for the calls of one counter in one kind of collection */
};

struct piece {
    struct estimate *row;
    struct amounts amounts;
};

/*
 * How much of something there is, for scaling spans and for scaling times. The two differ only in
 * the enclosing phase's measure, in which they are its spans and its time.
 */
struct extent {
    double of_spans, of_time;
};

struct seen {
    struct arena arena;
    VEC(struct piece) pieces;
    struct extent size;   /* in the stratum's measure */
    double doubt;         /* of that */
    struct extent copies; /* of it that are in the estimates */
    bool is_random;
};

struct stratum {
    enum measure measure;
    unsigned gate;                             /* for BY_TIME */
    const char *kind;                          /* for BY_COUNT */
    struct estimate *row;                      /* for the others */
    struct seen next, samples[POOLED_SAMPLES]; /* the newest first */
    size_t sample_count;
    double settled; /* in its measure */
    struct extent pending;
};

static struct extent evenly(double amount)
{
    return (struct extent){amount, amount};
}

static void extend(struct extent *extent, struct extent more)
{
    extent->of_spans += more.of_spans;
    extent->of_time += more.of_time;
}

static int by_name(const void *left, const void *right)
{
    const struct row_name *a = left, *b = right;
    return ORDER(a->type, b->type) ?: text_order(a->kind, b->kind) ?: text_order(a->text, b->text);
}

static struct estimate *row_for(struct estimates *estimates, const struct row_name *name)
{
    estimates->by_name.compare = by_name;
    struct estimate *row = set_find(&estimates->by_name, name);
    if (row)
        return row;
    row = arena_new(&estimates->arena, struct estimate);
    row->name = *name;
    row->name.kind = arena_strdup(&estimates->arena, name->kind);
    row->name.text = arena_strdup(&estimates->arena, name->text);
    row->carry = 0.5;
    vec_push(&estimates->arena, &estimates->rows, row);
    return set_add(&estimates->by_name, row);
}

void estimates_release(struct estimates *estimates)
{
    vec_each(stratum, &estimates->strata)
        for (size_t i = 0; i < (*stratum)->sample_count; i++)
            arena_release(&(*stratum)->samples[i].arena);
    set_release(&estimates->by_name);
    arena_release(&estimates->arena);
}

static void add_amounts(struct arena *arena, struct amounts *into, const struct amounts *from)
{
    histogram_merge(arena, &into->spans, &from->spans);
    into->self_ns += from->self_ns;
}

static void clear(struct amounts *amounts)
{
    amounts->spans.buckets.len = 0;
    *amounts = (struct amounts){.spans.buckets = amounts->spans.buckets};
}

void estimates_observe(struct estimates *estimates, const row_vec *seen)
{
    vec_each(row, &estimates->rows) {
        (*row)->count = (*row)->unarmed_count = (*row)->unarmed_ns = 0;
        clear(&(*row)->sampleable);
    }
    vec_each(part, seen) {
        struct estimate *row = row_for(estimates, &part->name);
        row->name.gate = part->name.gate;
        row->name.role = part->name.role;
        row->count += part->amounts.spans.count;
        /* A distorted collection's times are of no use, but its cause is. */
        if (part->is_long || (part->is_distorted && part->name.type != GCT_CELL_COLLECTION))
            continue;
        row->unarmed_count += part->is_unarmed ? part->amounts.spans.count : 0;
        row->unarmed_ns += part->is_unarmed ? part->amounts.self_ns : 0;
        if (!part->is_unarmed && !part->is_distorted)
            add_amounts(&estimates->arena, &row->sampleable, &part->amounts);
    }
}

static struct stratum *stratum_for(struct estimates *estimates, struct stratum key)
{
    vec_each(known, &estimates->strata)
        if ((*known)->measure == key.measure && (*known)->gate == key.gate &&
            text_equal((*known)->kind, key.kind) && (*known)->row == key.row)
            return *known;
    struct stratum *stratum = arena_new(&estimates->arena, struct stratum);
    *stratum = key;
    stratum->kind = arena_strdup(&estimates->arena, key.kind);
    return *vec_push(&estimates->arena, &estimates->strata, stratum);
}

/* The row of the phase around it, or NULL. */
static struct estimate *parent_of(struct estimates *estimates, const struct estimate *row)
{
    const char *slash = row->name.type == GCT_CELL_PHASE ? strrchr(row->name.text, '/') : NULL;
    if (!slash)
        return NULL;
    struct row_name name = row->name;
    name.text = arena_strndup(&estimates->arena, name.text, (size_t)(slash - name.text));
    struct estimate *parent = set_find(&estimates->by_name, &name);
    arena_drop(&estimates->arena, (void *)name.text);
    return parent;
}

/* The kind under which the runtime counts it: its own, or else NULL for all. */
static const char *counted_kind(const own_total_vec *own, const char *kind)
{
    vec_each(total, own)
        if (text_equal(total->kind, kind))
            return kind;
    return NULL;
}

static void add_piece(struct stratum *stratum, struct estimate *row, const struct amounts *amounts,
                      struct extent size)
{
    struct piece *piece = vec_push(&stratum->next.arena, &stratum->next.pieces, {.row = row});
    add_amounts(&stratum->next.arena, &piece->amounts, amounts);
    extend(&stratum->next.size, size);
}

static void sort_into_strata(struct estimates *estimates, struct estimate *row,
                             const struct amounts *gain, const struct unseen_measures *measures)
{
    double count = (double)gain->spans.count;
    if (row->name.type == GCT_CELL_CALLS) {
        add_piece(stratum_for(estimates, (struct stratum){.measure = BY_COLLECTIONS, .row = row}),
                  row, gain, evenly(count));
        return;
    }
    struct estimate *root = row, *holder = NULL;
    for (struct estimate *each = row; each; each = parent_of(estimates, each)) {
        holder = holder ?: gct_is_essential(each->name.gate) ? each : NULL;
        root = each;
    }
    if (holder && row->name.type == GCT_CELL_PHASE)
        add_piece(stratum_for(estimates, (struct stratum){.measure = BY_PARENT, .row = holder}),
                  row, row == holder ? &(struct amounts){.self_ns = gain->self_ns} : gain,
                  (struct extent){row == holder ? count : 0, (double)gain->self_ns});
    add_piece(stratum_for(estimates, (struct stratum){.measure = BY_TIME, .gate = root->name.gate}),
              row, gain, evenly(0));
    bool is_collection = row->name.type == GCT_CELL_COLLECTION;
    const char *kind = counted_kind(&measures->own, row->name.kind);
    if (is_collection || (measures->collecting_gates >> root->name.gate & 1))
        add_piece(stratum_for(estimates, (struct stratum){.measure = BY_COUNT, .kind = kind}), row,
                  gain, evenly(is_collection ? count : 0));
    if (is_collection && kind)
        extend(&stratum_for(estimates, (struct stratum){.measure = BY_COUNT})->next.size,
               evenly(count));
}

/*
 * What was seen before the first window serves only until there is one. By time only the newest is
 * scaled up, so there it can stay, to show how much a lone window may be off.
 */
static void keep_next(struct stratum *stratum, bool is_random)
{
    struct seen *samples = stratum->samples;
    if (stratum->next.size.of_spans > 0 && stratum->next.size.of_time > 0 &&
        (is_random || !stratum->sample_count || !samples->is_random)) {
        if (stratum->sample_count == POOLED_SAMPLES ||
            (stratum->sample_count && !samples->is_random && stratum->measure != BY_TIME))
            arena_release(&samples[--stratum->sample_count].arena);
        memmove(samples + 1, samples, stratum->sample_count++ * sizeof(*samples));
        *samples = stratum->next;
        samples->is_random = is_random;
    } else {
        arena_release(&stratum->next.arena);
    }
    stratum->next = (struct seen){0};
}

void estimates_sample(struct estimates *estimates, uint32_t gates, struct window window,
                      const struct unseen_measures *measures)
{
    struct arena scratch = {0};
    vec_each(each, &estimates->rows) {
        struct estimate *row = *each;
        bool is_hot = row->name.gate == GCT_HOT_GATE;
        uint32_t own_gates = is_hot ? GCT_HOT_BIT : gct_group_gates(row->name.gate);
        if (!(gates & own_gates) || row->name.type == GCT_CELL_GAUGE ||
            row->name.type == GCT_CELL_COUNTER || row->name.type == GCT_CELL_CUT ||
            row->name.type == GCT_CELL_DISTORTED)
            continue;
        struct amounts gain = {histogram_since(&scratch, &row->sampleable.spans, &row->taken.spans),
                               gained(row->sampleable.self_ns, row->taken.self_ns)};
        clear(&row->taken);
        add_amounts(&estimates->arena, &row->taken, &row->sampleable);
        if (gain.spans.count)
            sort_into_strata(estimates, row, &gain, measures);
    }
    for (unsigned gate = 0; gate < GCT_HOT_GATE; gate++) {
        if (!(gates >> gate & 1))
            continue;
        struct seen *next =
            &stratum_for(estimates, (struct stratum){.measure = BY_TIME, .gate = gate})->next;
        next->size = evenly(window.open_ns);
        next->doubt = window.doubt;
    }
    vec_each(stratum, &estimates->strata)
        keep_next(*stratum, window.is_random || (*stratum)->measure == BY_COLLECTIONS);
    arena_release(&scratch);
}

/* Whole spans only: what is left over goes to the next bucket, and then to the next call. */
static void add_scaled(struct arena *arena, struct estimate *row, const struct amounts *amounts,
                       struct extent copies)
{
    struct histogram added = {0};
    vec_each(bucket, &amounts->spans.buckets) {
        double whole = floor(row->carry += copies.of_spans * (double)bucket->count);
        row->carry -= whole;
        histogram_add_slot(arena, &added, bucket->slot, (uint64_t)whole);
    }
    struct bounds were = histogram_total_bounds(&amounts->spans),
                  are = histogram_total_bounds(&added);
    double factor = were.most > 0 ? are.most / were.most : copies.of_spans;
    added.total_ns = (uint64_t)(factor * (double)amounts->spans.total_ns);
    added.probe_ns = (uint64_t)(factor * (double)amounts->spans.probe_ns);
    added.max_ns = amounts->spans.max_ns;
    histogram_reconcile(&added);
    /* Self times follow the rounding, unless they have a known time to add up to. */
    bool divides = copies.of_time != copies.of_spans;
    factor = divides ? copies.of_time : factor;
    row->scaled_count += added.count;
    row->unseen_ns +=
        divides ? (uint64_t)(factor * (double)amounts->spans.total_ns) : added.total_ns;
    add_amounts(arena, &row->unseen,
                &(struct amounts){added, (uint64_t)(factor * (double)amounts->self_ns)});
    arena_drop(arena, added.buckets.at);
}

static struct extent size_of(const struct stratum *stratum, size_t samples)
{
    struct extent size = {0};
    for (size_t i = 0; i < samples; i++)
        extend(&size, stratum->samples[i].size);
    return size;
}

static struct extent ratio(struct extent a, struct extent b)
{
    return (struct extent){a.of_spans / b.of_spans, a.of_time / b.of_time};
}

struct triple {
    double count, total, self;
};

static struct triple seen_in(const struct seen *sample, const struct estimate *row)
{
    vec_each(piece, &sample->pieces)
        if (piece->row == row)
            return (struct triple){(double)piece->amounts.spans.count,
                                   (double)piece->amounts.spans.total_ns,
                                   (double)piece->amounts.self_ns};
    return (struct triple){0};
}

/* By how many times a sample's variance more copies of it raise that of the estimate. */
static double weight_of(double copies, double earlier_copies)
{
    return copies * (2 * earlier_copies + copies + 1);
}

/*
 * Each sample differs from what the stratum's samples together would give for its size. That is its
 * error, and all its copies share it. A lone sample is taken to vary as its number of spans would.
 */
static void add_variance(const struct stratum *stratum, struct estimate *row, size_t used,
                         struct extent copies)
{
    size_t count = stratum->sample_count;
    struct triple sum = {0}, each[POOLED_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        each[i] = seen_in(&stratum->samples[i], row);
        sum = (struct triple){sum.count + each[i].count, sum.total + each[i].total,
                              sum.self + each[i].self};
    }
    for (size_t i = 0; i < used; i++) {
        const struct seen *sample = &stratum->samples[i];
        struct extent part = count > 1 ? ratio(sample->size, size_of(stratum, count)) : evenly(0);
        double unbiasing = count > 1 ? (double)count / (double)(count - 1) : 2 / fmax(1, sum.count),
               of_spans = unbiasing * weight_of(copies.of_spans, sample->copies.of_spans),
               of_time = unbiasing * weight_of(copies.of_time, sample->copies.of_time);
        row->doubtful_count += sample->doubt * copies.of_spans * each[i].count;
        row->count_variance += of_spans * pow(each[i].count - part.of_spans * sum.count, 2);
        row->total_variance += of_time * pow(each[i].total - part.of_time * sum.total, 2);
        row->self_variance += of_time * pow(each[i].self - part.of_time * sum.self, 2);
    }
}

static bool is_left_to_count(const struct estimate *row, const struct stratum *stratum,
                             const struct unseen_measures *measures)
{
    if (row->name.type != GCT_CELL_COLLECTION)
        return false;
    vec_each(total, &measures->own)
        if (!total->kind || text_equal(total->kind, row->name.kind))
            return true;
    return stratum->measure == BY_COUNT;
}

/* A window by time stands for its own period alone, which keeps a burst in proportion. */
static void scale_up(struct estimates *estimates, struct stratum *stratum,
                     const struct unseen_measures *measures)
{
    size_t used =
        stratum->measure == BY_TIME ? MIN(stratum->sample_count, 1) : stratum->sample_count;
    if (!used || stratum->pending.of_spans + stratum->pending.of_time <= 0)
        return;
    struct extent copies = ratio(stratum->pending, size_of(stratum, used));
    stratum->pending = evenly(0);
    VEC(struct estimate *) rows = {0};
    for (size_t i = 0; i < stratum->sample_count; i++) {
        vec_each(piece, &stratum->samples[i].pieces) {
            if (is_left_to_count(piece->row, stratum, measures))
                continue;
            if (i < used)
                add_scaled(&estimates->arena, piece->row, &piece->amounts, copies);
            if (!piece->row->is_listed)
                vec_push(&estimates->arena, &rows, piece->row);
            piece->row->is_listed = true;
        }
    }
    vec_each(row, &rows) {
        add_variance(stratum, *row, used, copies);
        (*row)->is_listed = false;
    }
    arena_drop(&estimates->arena, rows.at);
    for (size_t i = 0; i < used; i++)
        extend(&stratum->samples[i].copies, copies);
}

static bool is_collection_of(const struct estimate *row, const char *kind)
{
    return row->name.type == GCT_CELL_COLLECTION && (!kind || text_equal(row->name.kind, kind));
}

static uint64_t collections_of(const struct estimates *estimates, const char *kind)
{
    uint64_t count = 0;
    vec_each(row, &estimates->rows)
        count += is_collection_of(*row, kind) ? (*row)->count + (*row)->unseen.spans.count : 0;
    return count;
}

static void add_count(struct estimates *estimates, struct estimate *row, uint64_t count)
{
    histogram_add_slot(&estimates->arena, &row->unseen.spans, 0, count);
}

/* Gives exactly so many collections to the rows of their causes, in the windows' proportions. */
static void share_out(struct estimates *estimates, const struct stratum *stratum, uint64_t count)
{
    struct estimate *most = NULL;
    double copies = (double)count / size_of(stratum, stratum->sample_count).of_spans;
    for (size_t i = 0; i < stratum->sample_count; i++) {
        vec_each(piece, &stratum->samples[i].pieces) {
            struct estimate *row = piece->row;
            if (!is_collection_of(row, stratum->kind))
                continue;
            row->carry += copies * (double)piece->amounts.spans.count;
            uint64_t whole = (uint64_t)fmin(fmax(0, row->carry), (double)count);
            add_count(estimates, row, whole);
            row->carry -= (double)whole;
            count -= whole;
            most = most && most->carry >= row->carry ? most : row;
        }
    }
    if (!count)
        return;
    most = most
               ?: row_for(estimates,
                          &(struct row_name){.type = GCT_CELL_COLLECTION, .kind = stratum->kind});
    add_count(estimates, most, count);
    most->carry -= (double)count;
}

static void follow_own_count(struct estimates *estimates, const struct own_total *total)
{
    uint64_t unseen = gained(total->count, collections_of(estimates, total->kind));
    vec_each(row, &estimates->rows) {
        uint64_t sighted =
            is_collection_of(*row, total->kind) ? MIN((*row)->long_sighted, unseen) : 0;
        add_count(estimates, *row, sighted);
        (*row)->long_sighted -= sighted;
        unseen -= sighted;
    }
    struct stratum *stratum =
        stratum_for(estimates, (struct stratum){.measure = BY_COUNT, .kind = total->kind});
    share_out(estimates, stratum, unseen);
    extend(&stratum->pending, evenly((double)unseen));
    if (total->kind)
        extend(&stratum_for(estimates, (struct stratum){.measure = BY_COUNT})->pending,
               evenly((double)unseen));
}

/* Adds what has gone unseen since the last call to what is pending. */
static void measure(struct estimates *estimates, struct stratum *stratum,
                    const struct unseen_measures *measures)
{
    double total = stratum->settled;
    if (stratum->measure == BY_TIME)
        total = (double)measures->shut_ns[stratum->gate];
    if (stratum->measure == BY_COLLECTIONS)
        total =
            (double)gained(collections_of(estimates, stratum->row->name.kind), stratum->row->count);
    bool is_counted = stratum->measure == BY_TIME && measures->own.len &&
                      (measures->collecting_gates >> stratum->gate & 1);
    extend(&stratum->pending, evenly(is_counted ? 0 : fmax(0, total - stratum->settled)));
    stratum->settled = fmax(total, stratum->settled);
}

void estimates_fill(struct estimates *estimates, const struct unseen_measures *measures)
{
    vec_each(total, &measures->own)
        if (!measures->holds_back_own)
            follow_own_count(estimates, total);
    vec_each(each, &estimates->rows) {
        struct estimate *row = *each;
        uint64_t unarmed_ns = gained(row->unarmed_ns, row->settled_ns);
        uint64_t unarmed_count = gained(row->unarmed_count, row->settled_count);
        if (row->name.type != GCT_CELL_PHASE || !unarmed_count)
            continue;
        struct stratum *stratum =
            stratum_for(estimates, (struct stratum){.measure = BY_PARENT, .row = row});
        row->settled_ns += unarmed_ns;
        row->settled_count += unarmed_count;
        if (stratum->sample_count)
            extend(&stratum->pending, (struct extent){(double)unarmed_count, (double)unarmed_ns});
        else
            row->unfilled_ns += unarmed_ns;
    }
    vec_each(stratum, &estimates->strata) {
        measure(estimates, *stratum, measures);
        scale_up(estimates, *stratum, measures);
    }
}

void estimates_add(struct estimates *estimates, const struct row *found, double spread_ns,
                   bool is_counted)
{
    struct estimate *row = row_for(estimates, &found->name);
    if (is_counted && found->name.type == GCT_CELL_COLLECTION) {
        row->long_sighted++;
        return;
    }
    add_amounts(&estimates->arena, &row->unseen, &found->amounts);
    row->unseen_ns += found->amounts.spans.total_ns;
    row->has_sightings |= found->amounts.spans.count;
    row->total_variance += found->amounts.spans.total_ns ? spread_ns * spread_ns : 0;
    row->self_variance += found->amounts.self_ns ? spread_ns * spread_ns : 0;
}

double estimates_untimed(const struct estimates *estimates)
{
    double of_kinds = 0, of_all = 0;
    bool has_kinds = false;
    vec_each(stratum, &estimates->strata) {
        if ((*stratum)->measure != BY_COUNT)
            continue;
        has_kinds |= (*stratum)->kind != NULL;
        *((*stratum)->kind ? &of_kinds : &of_all) += (*stratum)->pending.of_spans;
    }
    return has_kinds ? of_kinds : of_all;
}
