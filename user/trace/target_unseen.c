#include "trace/target_unseen.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "trace/target_rows.h"

/* How much of the older windows' figures is kept at each new one. */
#define FIGURES_KEPT 0.875
/* The estimated cost of the hits in a window can be off by this share. */
#define COST_DOUBT 0.3
#define LEAST_WORKING_SHARE 0.1
/* A window that fell mostly in another gate's pause stands for nothing. */
#define LEAST_MOVING_SHARE 0.25
/* The spread of a sighted span, each end of which lies anywhere within a tick. */
#define SPREAD_IN_TICKS 0.41

/* The gates in which every collection is an outermost span. */
static uint32_t collecting_gates(const struct program *program)
{
    uint32_t gates = 0, others = 0;
    vec_each(mapped, &program->mapped) {
        vec_each(site, &mapped->plan->sites) {
            vec_each(op, &site->ops) {
                bool is_root = op->action == GCT_BEGIN && !op->within;
                gates |= (uint32_t)(is_root && (op->flags & GCT_COLLECTS)) << op->gate;
                others |= (uint32_t)(is_root && !(op->flags & GCT_COLLECTS)) << op->gate;
            }
        }
    }
    return gates & ~others;
}

static struct unseen *unseen_of(struct target *target)
{
    if (!target->unseen)
        target->unseen = arena_new_owner(struct unseen, .sampled_at = monotonic_ns(),
                                         .collecting_gates = collecting_gates(&target->program));
    return target->unseen;
}

void unseen_free(struct unseen *unseen)
{
    if (!unseen)
        return;
    estimates_release(&unseen->estimates);
    arena_release(&unseen->arena);
}

uint64_t unseen_collections(const struct target *target)
{
    return target->shared->collections + (target->unseen ? target->unseen->collections : 0);
}

void target_check_count(struct target *target, const struct process *process)
{
    if (target->began && !target->ended && !target->is_suspended)
        own_count_read(&target->own_count, &target->program, target->shared, process);
}

/* Reads what the probes have seen. The runtime's count matters once they can have missed some. */
static struct unseen_measures observe(struct arena *arena, struct target *target,
                                      const struct process *process)
{
    struct unseen *unseen = unseen_of(target);
    struct unseen_measures measures = {.collecting_gates = unseen->collecting_gates};
    measures.holds_back_own =
        !(target->shared->arming.broken & GCT_ESSENTIAL_GATES) && !target->is_dormant;
    if (!measures.holds_back_own) {
        target_check_count(target, process);
        unseen->first_at = unseen->first_at ?: monotonic_ns();
    }
    measures.own = own_count_totals(arena, &target->own_count);
    target->budget.has_only_windows = target->shared->arming.windowed & GCT_ESSENTIAL_GATES &
                                      ~(measures.own.len ? measures.collecting_gates : 0);
    row_vec rows = target_rows(arena, target);
    estimates_observe(&unseen->estimates, &rows);
    return measures;
}

/* While the probes ran, the program did not. Threads that run side by side share that loss. */
static struct window window_of(struct unseen *unseen, const struct closing *closing,
                               const struct process *process, uint64_t now)
{
    uint64_t cpu_ns = process_cpu_ns(process);
    double threads =
        unseen->cpu_ns && cpu_ns != UINT64_MAX
            ? (double)gained(cpu_ns, unseen->cpu_ns) / (double)(now - unseen->sampled_at + 1)
            : 1;
    unseen->cpu_ns = cpu_ns;
    double open_ns = (double)gained(closing->open_ns, closing->still_ns),
           lost_ns = (double)closing->cost_ns / fmax(1, threads),
           working_ns = fmax(open_ns - lost_ns, LEAST_WORKING_SHARE * open_ns);
    return closing->sampled && open_ns >= LEAST_MOVING_SHARE * (double)closing->open_ns
               ? (struct window){working_ns, COST_DOUBT * lost_ns / working_ns, true}
               : (struct window){.is_random = true};
}

static void sample_figures(struct unseen *unseen, const struct gct_target *shared, uint64_t now)
{
    const struct gct_figures figures = shared->window_figures;
    for (size_t i = 0; i < GCT_FIGURE_SLOTS; i++)
        unseen->recent_figures[i] = FIGURES_KEPT * unseen->recent_figures[i] +
                                    (double)(figures.at[i] - unseen->taken_figures.at[i]);
    unseen->taken_figures = figures;

    const struct gct_heap heap = shared->heap;
    uint64_t seen_ns = heap.allocated_ns - unseen->taken_heap.allocated_ns;
    if (seen_ns)
        unseen->allocation_rate =
            (double)(heap.allocated - unseen->taken_heap.allocated) / (double)seen_ns;
    /* A window without a collection gives no reason to think that the program went on. */
    double unseen_ns = heap.used_at ? (double)gained(now - unseen->sampled_at, seen_ns) : 0;
    unseen->allocated_bytes += unseen->allocation_rate * unseen_ns;
    unseen->allocated_ns += unseen->allocation_rate > 0 ? unseen_ns : 0;
    unseen->taken_heap = heap;
}

void unseen_take_sample(struct target *target, const struct closing *closing,
                        const struct process *process)
{
    struct arena scratch = {0};
    struct unseen_measures measures = observe(&scratch, target, process);
    struct unseen *unseen = target->unseen;
    uint64_t now = monotonic_ns();
    struct window window = window_of(unseen, closing, process, now);
    if (closing->sampled)
        estimates_sample(&unseen->estimates, closing->sampled, window, &measures);
    /* Such a stretch ended because the program got busy, so its average says little. */
    if (closing->gates & ~closing->sampled)
        estimates_sample(&unseen->estimates, closing->gates & ~closing->sampled,
                         (struct window){.open_ns = (double)closing->kept_ns, .doubt = 1},
                         &measures);
    if (closing->gates & GCT_ESSENTIAL_GATES)
        sample_figures(unseen, target->shared, now);
    unseen->sampled_at = now;
    arena_release(&scratch);
}

static void follow_estimates(struct unseen *unseen)
{
    uint64_t paused_ns = 0;
    unseen->collections = 0;
    vec_each(each, &unseen->estimates.rows) {
        const struct estimate *row = *each;
        paused_ns += row->name.type == GCT_CELL_PAUSE ? row->unseen.spans.total_ns : 0;
        unseen->collections += row->name.type == GCT_CELL_COLLECTION ? row->unseen.spans.count : 0;
    }
    double sampled_ns = unseen->recent_figures[GCT_WINDOW_PAUSE_NS],
           copies = sampled_ns > 0 ? (double)gained(paused_ns, unseen->paused_ns) / sampled_ns : 0;
    for (size_t i = GCT_RUN_QUEUE_NS; i <= GCT_COLLECTED; i++)
        unseen->figures.at[i] += (uint64_t)round(copies * unseen->recent_figures[i]);
    unseen->paused_ns = paused_ns;
}

void unseen_fill(struct target *target, const struct process *process, bool is_last)
{
    const struct budget *budget = &target->budget;
    if ((!target->unseen && !target->shared->arming.broken) || target->is_suspended)
        return;
    struct arena scratch = {0};
    struct unseen_measures measures = observe(&scratch, target, process);
    struct unseen *unseen = target->unseen;
    uint64_t now = monotonic_ns();
    if (is_last && (target->shared->arming.windowed & GCT_ESSENTIAL_GATES) && measures.own.len) {
        unseen->guessed = own_count_extend(&target->own_count, target->shared->exited_at ?: now);
        measures.own = own_count_totals(&scratch, &target->own_count);
    }
    if (is_last)
        estimates_sample(&unseen->estimates, budget->probed & GCT_HOT_BIT, (struct window){0},
                         &measures);
    /* A pause that the sampler is about to report may be in the runtime's count already. */
    measures.holds_back_own |= !is_last && target->is_sighting_pause;
    each_gate(gate,
              is_last || (budget->state == WINDOW_DONE && budget->period_end) ? budget->gates : 0)
        measures.shut_ns[gate] = budget_missed_ns(budget, gate, target->shared->exited_at ?: now);
    estimates_fill(&unseen->estimates, &measures);
    follow_estimates(unseen);
    arena_release(&scratch);
}

void unseen_note_dormancy(struct target *target, const struct process *process)
{
    uint64_t cpu_ns = process_cpu_ns(process);
    if (cpu_ns == UINT64_MAX || cpu_ns == target->dormant_cpu_ns)
        return;
    struct arena scratch = {0};
    uint64_t counted = 0;
    target_check_count(target, process);
    own_total_vec totals = own_count_totals(&scratch, &target->own_count);
    vec_each(total, &totals)
        counted += total->count;
    if (!totals.len || !target->own_count.counters.has_every_kind)
        target->unprobed_ns += gained(cpu_ns, target->dormant_cpu_ns);
    target->dormant_cpu_ns = cpu_ns;
    target->is_waking = target->is_dormant && (counted || target->is_waking);
    if (counted) {
        unseen_of(target);
        unseen_fill(target, process, false);
    }
    arena_release(&scratch);
}

static struct row row_of(struct arena *arena, const struct target *target,
                         const struct gct_record *record, const char *path, uint32_t kind)
{
    uint32_t cause = record->cause ?: target->shared->causes.usual;
    struct row row = {
        {.type = record->type,
         .kind = target_label_text(arena, target, kind),
         .text = record->type == GCT_CELL_PHASE ? path : target_label_text(arena, target, cause),
         .gate = record->gate,
         .role = record->role},
        .amounts = {{.total_ns = record->duration, .max_ns = record->duration}, record->self}};
    histogram_add_slot(arena, &row.amounts.spans, gct_slot_of(record->duration), 1);
    return row;
}

void unseen_add_pause(struct target *target, const struct sighted_pause *pause)
{
    struct unseen *unseen = unseen_of(target);
    struct arena scratch = {0};
    const char *paths[GCT_RECORDS] = {0};
    uint32_t labels[GCT_PATH_SLOTS] = {0}, kind = pause->records[pause->count - 1].kind;
    for (size_t i = pause->count; i-- > 0;) {
        const struct gct_record *record = &pause->records[i];
        if (record->type != GCT_CELL_PHASE && record->type != GCT_CELL_NONE)
            continue;
        labels[record->depth % GCT_PATH_SLOTS] = record->name;
        paths[i] = target_path(&scratch, target, labels, record->depth + 1U);
    }
    bool is_counted = own_count_totals(&scratch, &target->own_count).len;
    /* Rows keep the order in which they first come, so parents must come first. */
    for (size_t depth = 0; depth < GCT_MAX_DEPTH; depth++) {
        for (size_t i = 0; i < pause->count; i++) {
            const struct gct_record *record = &pause->records[i];
            if (record->depth != depth || record->type == GCT_CELL_NONE ||
                (pause->is_timed[i] && (record->type != GCT_CELL_PHASE || !record->unarmed)))
                continue;
            struct row row = row_of(&scratch, target, record, paths[i], kind);
            if (pause->is_timed[i])
                row.amounts.spans = (struct histogram){0};
            estimates_add(&unseen->estimates, &row,
                          SPREAD_IN_TICKS * (double)target->sampler->tick_ns, is_counted);
            unseen->paused_ns += row.name.type == GCT_CELL_PAUSE ? record->duration : 0;
        }
    }
    for (size_t i = 0; i < GCT_FIGURE_SLOTS; i++)
        unseen->figures.at[i] += pause->figures.at[i];
    arena_release(&scratch);
}

void unseen_add_weights(struct target *target, const char *kind, const struct call_weights *weights)
{
    struct unseen *unseen = unseen_of(target);
    struct kind_weights *sum = NULL;
    vec_each(known, &unseen->weights)
        sum = text_equal(known->kind, kind) ? known : sum;
    sum = sum
              ?: vec_push(&unseen->arena, &unseen->weights,
                          {.kind = arena_strdup(&unseen->arena, kind)});
    sum->weights.ticks += weights->ticks;
    for (size_t i = 0; i < GCT_COUNTED_SITES && weights->counters[i].label; i++)
        call_weights_add(&sum->weights, weights->counters[i].label, weights->counters[i].ticks);
}
