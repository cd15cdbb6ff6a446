/* The parts of the table that say which code: counters, samples and stacks. */
#include "report/text/table.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/call_figures.h"
#include "model/stacks.h"
#include "report/common/words.h"
#include "report/text/listing.h"

#define TOP_PHASES 10
#define TOP_FUNCTIONS 5
#define TOP_STACKS 5
#define TOP_FRAMES 16
#define TOP_SCRIPT_FRAMES 5
#define INDENT 2

static const char *counter_note(struct arena *arena, const struct process_stats *process,
                                const struct counter_stats *counter)
{
    struct figure calls = counter_calls(process, counter);
    const char *covered = words_coverage(arena, counter_coverage(process, counter)),
               *note = calls.certainty == AT_LEAST ? "or more" : "none seen";
    if (figure_is_whole(calls))
        return NULL;
    if (covered && counter->kinds.len && !counter->count)
        return "none seen while armed";
    if (covered && counter->kinds.len)
        return doubt_of_calls(process, counter) ? "seen; all are lower bounds" : "seen while armed";
    return covered ? arena_printf(arena, "%s [armed %s]", note, covered) : note;
}

static struct listing_row kind_row(struct arena *arena, const struct process_stats *process,
                                   const struct kind_calls *kind)
{
    struct kind_call_figures figures = kind_call_figures(process, kind);
    struct listing_row row = {arena_printf(arena, "in %s", words_name(arena, kind->kind)),
                              .note = figure_doubt(figures.per_collection), .indent = INDENT,
                              .cells = {narrow_figure(figures.calls, UNIT_COUNT),
                                        narrow_average(figures.per_collection),
                                        narrow_error(figures.per_collection, UNIT_COUNT)}};
    if (figure_is_whole(figures.time_share))
        row.cells[3] = narrow_figure(figures.time_share, UNIT_SHARE);
    if (figure_is_whole(figures.call_ns))
        row.cells[4] = narrow_figure(figures.call_ns, UNIT_TIME);
    return row;
}

static void write_counters(struct page *page, const struct process_stats *process)
{
    static const struct human headings[] = {
        {"COUNT"}, {"PER COLLECTION"}, {"+-"}, {"OF THEIR TIME"}, {"PER CALL"}};
    listing_vec rows = {0};
    vec_push(page->arena, &rows, {"COUNTER", .ink = INK_DIM});
    vec_each(counter, &process->counters) {
        if (words_heap_covers(process, counter->name))
            continue;
        struct figure mean = counter_per_collection(process, counter);
        vec_push(page->arena, &rows,
                 {words_name(page->arena, counter->name),
                  .note = counter_note(page->arena, process, counter),
                  .cells = {narrow_unmarked(counter_calls(process, counter), UNIT_COUNT),
                            narrow_average(mean), narrow_error(mean, UNIT_COUNT)}});
        for (size_t i = 0; counter_has_kinds_to_show(counter) && i < counter->kinds.len; i++)
            vec_push(page->arena, &rows, kind_row(page->arena, process, &counter->kinds.at[i]));
    }
    for (size_t i = 1; i < rows.len; i++)
        for (size_t column = 0; column < COUNT_OF(headings); column++)
            if (*rows.at[i].cells[column].text)
                rows.at->cells[column] = headings[column];
    if (rows.len > 1)
        listing_write(page, &rows);
}

struct sampled_phase {
    struct sample sum;
    const struct sample *functions; /* the largest first */
    size_t function_count;
};

typedef VEC(struct sampled_phase) sampled_vec;

static int by_path_and_count(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    int order = text_order(a->path, b->path) ?: ORDER(b->count, a->count);
    return order ?: text_order(a->function, b->function);
}

static int by_sum(const void *left, const void *right)
{
    const struct sampled_phase *a = left, *b = right;
    return ORDER(b->sum.count, a->sum.count) ?: text_order(a->sum.path, b->sum.path);
}

static sampled_vec sampled_phases(struct arena *arena, const struct process_stats *process)
{
    VEC(struct sample) samples = {0};
    vec_each(sample, &process->modes.samples)
        vec_push(
            arena, &samples,
            {sample->path && *sample->path ? text_printable(arena, sample->path) : "(no phase)",
             words_name(arena, sample->function), sample->count, sample->estimated_ns});
    vec_sort(&samples, by_path_and_count);
    sampled_vec phases = {0};
    struct sampled_phase *phase = NULL;
    vec_each(sample, &samples) {
        if (!phase || !text_equal(phase->sum.path, sample->path))
            phase = vec_push(arena, &phases, {.sum.path = sample->path, .functions = sample});
        phase->sum.count += sample->count;
        phase->sum.estimated_ns += sample->estimated_ns;
        phase->function_count++;
    }
    vec_sort(&phases, by_sum);
    return phases;
}

static struct listing_row sample_row(const struct sample *sample, uint64_t total)
{
    return (struct listing_row){
        sample->function ? sample->function : sample->path, .indent = sample->function ? INDENT : 0,
        .ink = sample->function ? INK_PLAIN : INK_BOLD,
        .cells = {narrow_count(sample->count), narrow_duration(sample->estimated_ns),
                  narrow_share(sample->count, total)}};
}

static void write_samples(struct page *page, const struct process_stats *process)
{
    struct arena *arena = page->arena;
    sampled_vec phases = sampled_phases(arena, process);
    uint64_t total = 0;
    vec_each(phase, &phases)
        total += phase->sum.count;
    listing_vec rows = {0};
    vec_push(arena, &rows,
             {"SAMPLED FUNCTION, BY PHASE", .ink = INK_DIM,
              .cells = {{"SAMPLES"}, {"ABOUT"}, {"SHARE"}}});
    for (size_t i = 0; i < MIN(phases.len, TOP_PHASES); i++) {
        const struct sampled_phase *phase = &phases.at[i];
        vec_push(arena, &rows, sample_row(&phase->sum, total));
        for (size_t j = 0; j < MIN(phase->function_count, TOP_FUNCTIONS); j++)
            vec_push(arena, &rows, sample_row(&phase->functions[j], total));
        listing_add_rest(arena, &rows, INDENT, gained(phase->function_count, TOP_FUNCTIONS),
                         "function");
    }
    listing_add_rest(arena, &rows, 0, gained(phases.len, TOP_PHASES), "phase");
    listing_write(page, &rows);
}

static void add_frames(struct page *page, listing_vec *rows, const frame_vec *frames)
{
    struct arena *arena = page->arena;
    size_t most = page->verbose                                ? frames->len
                  : frames->len && frame_is_script(frames->at) ? TOP_SCRIPT_FRAMES
                                                               : TOP_FRAMES;
    for (size_t i = 0; i < MIN(frames->len, most); i++) {
        const struct source_frame *frame = &frames->at[i];
        vec_push(arena, rows,
                 {words_name(arena, frame->function), words_place(arena, frame->file, frame->line),
                  .indent = INDENT});
    }
    listing_add_rest(arena, rows, INDENT, gained(frames->len, most), "frame");
}

static const char *stack_title(struct arena *arena, const struct stack_stats *stack, size_t rank)
{
    if (stack->reason)
        return arena_printf(arena, "stack %zu, of thread %s", rank,
                            words_name(arena, stack->reason));
    return arena_printf(arena, "stack %zu%s", rank, stack->frames.len ? "" : " (unknown)");
}

static void write_stacks(struct page *page, const struct process_stats *process)
{
    struct arena *arena = page->arena;
    stack_vec stacks =
        page->verbose ? process->modes.stacks : stacks_by_script(arena, &process->modes.stacks);
    uint64_t total_ns = 0;
    vec_each(stack, &stacks)
        total_ns += stack->weight;
    listing_vec rows = {0};
    vec_push(arena, &rows,
             {"COLLECTIONS RAN AT, INNERMOST FIRST", .ink = INK_DIM,
              .cells = {{"PAUSES"}, {"TOTAL"}, {"SHARE"}}});
    for (size_t i = 0; i < MIN(stacks.len, TOP_STACKS); i++) {
        const struct stack_stats *stack = &stacks.at[i];
        vec_push(arena, &rows,
                 {stack_title(arena, stack, i + 1), .ink = INK_BOLD,
                  .cells = {narrow_count(stack->count), narrow_duration(stack->weight),
                            narrow_share(stack->weight, total_ns)}});
        add_frames(page, &rows, &stack->frames);
    }
    listing_add_rest(arena, &rows, 0, gained(stacks.len, TOP_STACKS), "stack");
    listing_write(page, &rows);
}

void table_modes(struct page *page, const struct process_stats *process)
{
    if (process->counters.len)
        write_counters(page, process);
    table_memory(page, process);
    if (process->modes.samples.len)
        write_samples(page, process);
    if (process->modes.stacks.len)
        write_stacks(page, process);
}
