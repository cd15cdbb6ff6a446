/* The phase trees of the table. */
#include "report/text/table.h"

#include <sys/param.h>

#include "base/text.h"
#include "report/common/tree.h"
#include "report/common/words.h"

#define GAP 2
#define MAX_INDENT 32
#define MIN_NAME_WIDTH 24

enum column {
    COUNT,
    TOTAL,
    SHARE,
    P50,
    P99,
    MAXIMUM,
    COLUMNS
};

struct row {
    size_t indent;
    const char *name;
    const char *note; /* what sets it apart from its parent; empty if nothing does */
    enum ink ink;
    bool after_blank;
    struct human cells[COLUMNS];
};

struct grid {
    struct arena *arena;
    VEC(struct row) rows;
    bool has_role[GCT_ROLES], has_too_short;
    const struct phase_stats *starred; /* one of several rows that share a coverage, or NULL */
    size_t name_width, widths[COLUMNS];
};

static const struct human too_short = {"~"};

static const char *const role_meanings[GCT_ROLES] = {
    [GCT_ROLE_CONCURRENT] = "runs beside the application",
    [GCT_ROLE_ASSIST] = "collector work that an application thread does",
    [GCT_ROLE_STALL] = "one thread waits for memory",
    [GCT_ROLE_OTHER] = "not the collector's time",
};

/* The budget arms inner phases together, so a footnote can stand for a note on each of them. */
static const struct phase_stats *with_shared_coverage(const struct process_stats *process)
{
    const struct phase_stats *first = NULL, *last = NULL;
    vec_each(phase, &process->phases) {
        if (phase->coverage >= 1)
            continue;
        first = first ? first : phase;
        last = phase;
        if (ORDER(phase->coverage, first->coverage))
            return NULL;
    }
    return first == last ? NULL : first;
}

static const char *note_for(struct grid *grid, const struct phase_node *node)
{
    const struct phase_stats *stats = node->stats;
    if (!stats)
        return "[no completed span]";
    const struct phase_stats *above = node->parent ? node->parent->stats : NULL;
    string_vec notes = {0};
    /* A tree is a pause unless it says otherwise. */
    if (stats->role && stats->role != (above ? above->role : GCT_ROLE_PAUSE))
        vec_push(grid->arena, &notes, role_names[stats->role]);
    grid->has_role[stats->role] = true;
    bool starred = grid->starred && stats->coverage < 1;
    if (stats->coverage < 1 && !starred)
        vec_push(grid->arena, &notes,
                 arena_printf(grid->arena, "%s coverage", narrow_coverage(stats->coverage).text));
    if (!notes.len)
        return starred ? "*" : "";
    return arena_printf(grid->arena, "%s[%s]", starred ? "* " : "",
                        text_join(grid->arena, &notes, ", "));
}

static void fill_cells(struct row *row, const struct histogram *spans, uint64_t root_ns)
{
    static const struct human none = {"-"};
    row->cells[COUNT] = narrow_count(spans->count);
    if (histogram_is_below_probe_cost(spans)) {
        row->cells[TOTAL] = too_short;
        return;
    }
    row->cells[TOTAL] = narrow_duration(spans->total_ns);
    row->cells[SHARE] = narrow_share(spans->total_ns, root_ns);
    row->cells[P50] = spans->count ? narrow_duration(histogram_quantile(spans, 0.5)) : none;
    row->cells[P99] = spans->count ? narrow_duration(histogram_quantile(spans, 0.99)) : none;
    row->cells[MAXIMUM] = spans->count ? narrow_duration(spans->max_ns) : none;
}

static void add_remainder(struct grid *grid, const char *name, size_t indent, uint64_t ns,
                          uint64_t root_ns)
{
    struct row row = {.indent = indent, .name = name, .note = "", .ink = INK_DIM};
    row.cells[TOTAL] = narrow_duration(ns);
    row.cells[SHARE] = narrow_share(ns, root_ns);
    vec_push(grid->arena, &grid->rows, row);
}

/* Shares are of `root`, the outermost measured phase around this one. */
static void add_rows(struct grid *grid, const struct phase_node *node, size_t indent,
                     const struct phase_stats *root)
{
    root = root ? root : node->stats;
    struct row row = {.indent = indent,
                      .name = phase_label(grid->arena, node),
                      .note = note_for(grid, node),
                      .ink = node->parent ? INK_PLAIN : INK_BOLD};
    if (node->stats) {
        fill_cells(&row, &node->stats->spans, phase_whole_ns(root));
        grid->has_too_short |= histogram_is_below_probe_cost(&node->stats->spans);
    }
    vec_push(grid->arena, &grid->rows, row);

    indent = MIN(indent + GAP, MAX_INDENT);
    vec_each(child, &node->children)
        add_rows(grid, *child, indent, root);
    if (!node->stats || histogram_is_below_probe_cost(&node->stats->spans))
        return;
    uint64_t self_ns = node->stats->self_ns, unarmed_ns = MIN(node->stats->unarmed_ns, self_ns);
    if (unarmed_ns)
        add_remainder(grid, "(not armed)", indent, unarmed_ns, phase_whole_ns(root));
    if (unarmed_ns || node->children.len)
        add_remainder(grid, "(unexplained)", indent, self_ns - unarmed_ns, phase_whole_ns(root));
}

static size_t label_width(const struct row *row)
{
    return row->indent + text_width(row->name) + (*row->note ? 1 + text_width(row->note) : 0);
}

static void measure(struct grid *grid)
{
    size_t room = PAGE_WIDTH;
    for (size_t column = 0; column < COLUMNS; column++) {
        vec_each(row, &grid->rows)
            grid->widths[column] = MAX(grid->widths[column], text_width(row->cells[column].text));
        room -= GAP + grid->widths[column];
    }
    grid->name_width = MIN_NAME_WIDTH;
    vec_each(row, &grid->rows)
        grid->name_width = MAX(grid->name_width, MIN(label_width(row), room));
}

/* What does not fit beside the numbers gets a line of its own, so that names stay whole. */
static void write_row(struct page *page, const struct grid *grid, const struct row *row)
{
    bool note_fits = label_width(row) <= grid->name_width;
    if (row->after_blank)
        page_end_line(page);
    page_skip_to(page, row->indent);
    page_put(page, row->ink, "%s", row->name);
    if (*row->note && note_fits)
        page_put(page, INK_WARNING, " %s", row->note);
    if (page->column > grid->name_width && *row->cells[TOTAL].text)
        page_end_line(page);
    size_t edge = grid->name_width;
    for (size_t column = 0; column < COLUMNS; column++) {
        edge += GAP + grid->widths[column];
        if (*row->cells[column].text)
            page_put_right(page, row->ink, edge, row->cells[column].text);
    }
    page_end_line(page);
    if (*row->note && !note_fits)
        page_paragraph(page, INK_WARNING, row->indent + 1, row->note);
}

static void write_legend(struct page *page, const struct grid *grid)
{
    if (grid->starred || grid->has_too_short)
        page_end_line(page);
    if (grid->has_too_short) {
        page_put(page, INK_DIM, "%s %s", too_short.text, words_too_short);
        page_end_line(page);
    }
    if (grid->starred) {
        page_put(page, INK_WARNING, "* %s coverage: armed for only that share of the time",
                 narrow_coverage(grid->starred->coverage).text);
        page_end_line(page);
    }
    bool first = !grid->starred && !grid->has_too_short;
    for (size_t role = 0; role < GCT_ROLES; role++) {
        if (!grid->has_role[role] || !role_meanings[role])
            continue;
        if (first)
            page_end_line(page);
        first = false;
        page_put(page, INK_DIM, "[%s] is not a pause: %s", role_names[role], role_meanings[role]);
        page_end_line(page);
    }
}

void table_phases(struct page *page, const struct process_stats *process)
{
    if (!process->phases.len)
        return;
    struct grid grid = {.arena = page->arena, .starred = with_shared_coverage(process)};
    vec_push(grid.arena, &grid.rows,
             {.name = "PHASE",
              .note = "",
              .ink = INK_DIM,
              .after_blank = true,
              .cells = {{"COUNT"}, {"TOTAL"}, {"SHARE"}, {"P50"}, {"P99"}, {"MAX"}}});
    phase_node_vec roots = phase_trees(grid.arena, process);
    for (size_t i = 0; i < roots.len; i++) {
        size_t first = grid.rows.len;
        add_rows(&grid, roots.at[i], 0, NULL);
        grid.rows.at[first].after_blank =
            i && (roots.at[i]->children.len || roots.at[i - 1]->children.len);
    }
    measure(&grid);
    vec_each(row, &grid.rows)
        write_row(page, &grid, row);
    write_legend(page, &grid);
}
