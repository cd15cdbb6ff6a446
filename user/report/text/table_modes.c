/* The parts of the table that say which code: counters, allocations, types, samples and stacks. */
#include "report/text/table.h"

#include <sys/param.h>

#include <inttypes.h>

#include "base/text.h"
#include "model/call_figures.h"
#include "model/process_figures.h"
#include "model/stacks.h"
#include "model/types.h"
#include "report/common/words.h"
#include "report/text/listing.h"

#define TOP_ROWS 15
#define TOP_PHASES 10
#define TOP_FUNCTIONS 5
#define TOP_STACKS 5
#define TOP_FRAMES 16
#define TOP_SCRIPT_FRAMES 5
#define TOP_RANKED 6
#define INDENT 2

/* Returns NULL if the file is not known. */
static const char *place(struct arena *arena, const char *file, uint32_t line)
{
    if (!file)
        return NULL;
    const char *name = text_printable(arena, text_basename(file));
    return line ? arena_printf(arena, "%s:%" PRIu32, name, line) : name;
}

static struct human average(struct figure figure)
{
    double mean = figure.value;
    if (mean <= 0 || mean >= 100)
        return narrow_unmarked(figure, UNIT_COUNT);
    struct human result = {"<0.01"};
    if (mean >= 0.01)
        snprintf(result.text, sizeof(result.text), "%s%.*f",
                 figure.certainty == ESTIMATED ? "~" : "", mean < 10 ? 2 : 1, mean);
    return result;
}

static void warn_of_partial_rows(struct page *page, const struct process_stats *process)
{
    const char *warning = words_partial_rows(page->arena, process);
    if (warning)
        page_paragraph(page, INK_WARNING, 0, arena_printf(page->arena, "%s.", warning));
}

static void add_rest(struct arena *arena, listing_vec *rows, size_t indent, size_t rest,
                     const char *noun)
{
    if (rest)
        vec_push(arena, rows,
                 {arena_printf(arena, "... and %s more %s%s in the recording",
                               human_count(rest).text, noun, rest == 1 ? "" : "s"),
                  .indent = indent, .ink = INK_DIM});
}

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
                                        average(figures.per_collection),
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
                            average(mean), narrow_error(mean, UNIT_COUNT)}});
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

static void write_allocations(struct page *page, const struct process_stats *process)
{
    struct arena *arena = page->arena;
    listing_vec rows = {0};
    vec_push(arena, &rows,
             {"ALLOCATED BY", .ink = INK_DIM,
              .cells = {{"COUNT"}, {"REQUESTED"}, {"ALLOCATED"}, {"GROWN"}}});
    for (size_t i = 0; i < MIN(process->modes.allocations.len, TOP_ROWS); i++) {
        const struct allocation *site = &process->modes.allocations.at[i];
        vec_push(arena, &rows,
                 {words_name(arena, site->function), place(arena, site->file, site->line),
                  .cells = {narrow_count(site->count), human_bytes(site->requested_bytes),
                            human_bytes(site->allocated_bytes), human_bytes(site->grown_bytes)}});
    }
    add_rest(arena, &rows, 0, gained(process->modes.allocations.len, TOP_ROWS), "line");
    listing_write(page, &rows);
    warn_of_partial_rows(page, process);
}

static struct human type_cell(uint64_t count, uint64_t collections)
{
    return collections ? average(figure_exact((double)count / (double)collections))
                       : narrow_count(count);
}

/* Gives totals if `collections` is 0. */
static void add_types(struct arena *arena, listing_vec *rows, const struct process_stats *process,
                      uint64_t collections)
{
    const char *title = collections ? "TYPE, PER COLLECTION" : "TYPE";
    vec_push(
        arena, rows,
        {title, .ink = INK_DIM,
         .cells = {{"PROMOTED"}, {"THEIR SIZE"}, {"FREED YOUNG"}, {"FREED AGED"}, {"FREED OLD"}}});
    for (size_t i = 0; i < MIN(process->modes.types.len, TOP_ROWS); i++) {
        const struct type_stats *type = &process->modes.types.at[i];
        vec_push(arena, rows,
                 {words_name(arena, type->name),
                  .cells = {type_cell(type->promoted, collections),
                            human_bytes(type->promoted_bytes / MAX(collections, 1)),
                            type_cell(type->freed_young, collections),
                            type_cell(type->freed_aged, collections),
                            type_cell(type->freed_old, collections)}});
    }
}

static void write_ranking(struct page *page, const char *title, struct type_ranking ranking)
{
    size_t most = page->verbose ? TOP_ROWS : TOP_RANKED;
    listing_vec rows = {0};
    vec_push(page->arena, &rows, {title, .ink = INK_DIM, .cells = {{"OBJECTS"}, {"SHARE"}}});
    for (size_t i = 0; i < MIN(ranking.rows.len, most); i++) {
        const struct tally *type = &ranking.rows.at[i];
        vec_push(page->arena, &rows,
                 {words_name(page->arena, type->name),
                  .cells = {narrow_count(type->count), narrow_share(type->count, ranking.total)}});
    }
    add_rest(page->arena, &rows, 0, gained(ranking.rows.len, most), "type");
    if (ranking.total)
        listing_write(page, &rows);
}

static void write_types(struct page *page, const struct process_stats *process)
{
    if (types_have_garbage(process)) {
        write_ranking(page, "CYCLIC GARBAGE, BY TYPE", types_by_garbage(page->arena, process));
        warn_of_partial_rows(page, process);
        write_ranking(page, "LIVE TRACKED OBJECTS, BY TYPE", types_by_live(page->arena, process));
        return;
    }
    struct figure collections = process_collection_count(process);
    listing_vec rows = {0};
    add_types(page->arena, &rows, process, 0);
    add_rest(page->arena, &rows, 0, gained(process->modes.types.len, TOP_ROWS), "type");
    if (figure_is_whole(collections) && collections.value > 0 &&
        hot_coverage(process).of_time >= 1) {
        vec_push(page->arena, &rows, {.name = ""});
        add_types(page->arena, &rows, process, figure_number(collections));
    }
    listing_write(page, &rows);
    warn_of_partial_rows(page, process);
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
        add_rest(arena, &rows, INDENT, gained(phase->function_count, TOP_FUNCTIONS), "function");
    }
    add_rest(arena, &rows, 0, gained(phases.len, TOP_PHASES), "phase");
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
                 {words_name(arena, frame->function), place(arena, frame->file, frame->line),
                  .indent = INDENT});
    }
    add_rest(arena, rows, INDENT, gained(frames->len, most), "frame");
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
    add_rest(arena, &rows, 0, gained(stacks.len, TOP_STACKS), "stack");
    listing_write(page, &rows);
}

void table_modes(struct page *page, const struct process_stats *process)
{
    if (process->counters.len)
        write_counters(page, process);
    if (process->modes.allocations.len)
        write_allocations(page, process);
    if (process->modes.types.len)
        write_types(page, process);
    if (process->modes.samples.len)
        write_samples(page, process);
    if (process->modes.stacks.len)
        write_stacks(page, process);
}
