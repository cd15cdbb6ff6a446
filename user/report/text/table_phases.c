/* The phase trees of the table. */
#include "report/text/table.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/common/tree.h"
#include "report/common/words.h"

#define GAP 2
#define MAX_INDENT 32
#define MIN_NAME_WIDTH 24
/* Limits on the inner phases that are shown when there is no room for all. */
#define FEWEST_SHOWN 3
#define MOST_SHOWN 24
#define LEAST_SHARE 0.01

enum column {
    COUNT,
    TOTAL,
    ERROR,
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
    const struct phase_section *section; /* that is being added */
    double least_share;                  /* of the section's whole; smaller phases are folded */
    size_t folded;
    size_t name_width, widths[COLUMNS];
};

static const struct human too_short = {"~"};

static const char *const role_meanings[GCT_ROLES] = {
    [GCT_ROLE_CONCURRENT] = "runs beside the application",
    [GCT_ROLE_ASSIST] = "collector work that an application thread does",
    [GCT_ROLE_STALL] = "one thread waits for memory",
    [GCT_ROLE_OTHER] = "not the collector's time",
};

static const char *note_for(struct grid *grid, const struct phase_node *node)
{
    const struct phase_stats *stats = node->stats;
    if (!stats)
        return "[no completed span]";
    const struct phase_stats *above = node->parent ? node->parent->stats : NULL;
    bool is_starred = node->figures.doubt;
    grid->has_role[stats->role] = true;
    /* A tree is a pause unless it says otherwise. */
    if (!stats->role || stats->role == (above ? above->role : GCT_ROLE_PAUSE))
        return is_starred ? "*" : "";
    return arena_printf(grid->arena, "%s[%s]", is_starred ? "* " : "", role_names[stats->role]);
}

static void fill_cells(struct row *row, const struct phase_node *node, uint64_t whole_ns)
{
    static const struct human none = {"-"};
    const struct phase_figures *figures = &node->figures;
    row->cells[COUNT] = phase_cell(node, figures->count, UNIT_COUNT);
    if (phase_is_too_short(node)) {
        row->cells[TOTAL] = too_short;
        return;
    }
    bool has_run = figures->count.value > 0;
    row->cells[TOTAL] = narrow_unmarked(figures->total_ns, UNIT_TIME);
    row->cells[ERROR] = narrow_error(figures->total_ns, UNIT_TIME);
    row->cells[SHARE] = narrow_share(figure_number(figures->total_ns), whole_ns);
    row->cells[P50] = has_run ? narrow_unmarked(figures->p50_ns, UNIT_TIME) : none;
    row->cells[P99] = has_run ? narrow_unmarked(figures->p99_ns, UNIT_TIME) : none;
    row->cells[MAXIMUM] = has_run ? phase_cell(node, figures->longest_ns, UNIT_TIME) : none;
}

static void add_remainder(struct grid *grid, const char *name, size_t indent, uint64_t ns,
                          uint64_t whole_ns)
{
    struct row row = {.indent = indent, .name = name, .note = "", .ink = INK_DIM};
    row.cells[TOTAL] = narrow_duration(ns);
    row.cells[SHARE] = narrow_share(ns, whole_ns);
    vec_push(grid->arena, &grid->rows, row);
}

static bool matters(const struct grid *grid, uint64_t ns)
{
    return (double)ns >= grid->least_share * grid->section->whole_ns.value;
}

static size_t count_nodes(const struct phase_node *node)
{
    size_t count = 1;
    vec_each(child, &node->children)
        count += count_nodes(*child);
    return count;
}

/* What is left of a phase after the children that are shown, so that its rows add up. */
static void add_rest(struct grid *grid, const struct phase_node *node, size_t indent)
{
    size_t small = 0;
    uint64_t small_ns = 0;
    vec_each(child, &node->children) {
        small += !matters(grid, phase_total_ns(*child));
        small_ns += matters(grid, phase_total_ns(*child)) ? 0 : phase_total_ns(*child);
    }
    if (!node->stats || phase_is_too_short(node))
        return;
    uint64_t unarmed_ns = figure_number(node->figures.self.unarmed_ns),
             own_ns = figure_number(node->figures.self.own_ns),
             whole_ns = phase_whole_ns(grid->section, node->stats);
    if (small == node->children.len && (!unarmed_ns || !matters(grid, unarmed_ns)))
        return;
    if (unarmed_ns)
        add_remainder(grid, NOT_ARMED, indent, unarmed_ns, whole_ns);
    bool folds_own = small && !matters(grid, own_ns);
    if (small)
        add_remainder(
            grid,
            arena_printf(grid->arena, "(%s)", words_counted(grid->arena, small, "smaller phase")),
            indent, small_ns + (folds_own ? own_ns : 0), whole_ns);
    if (!folds_own && node->figures.self.own_ns.certainty != NOT_MEASURED)
        add_remainder(grid, "(unexplained)", indent, own_ns, whole_ns);
}

static void add_rows(struct grid *grid, const struct phase_node *node, size_t indent)
{
    struct row row = {.indent = indent,
                      .name = phase_label(grid->arena, node),
                      .note = note_for(grid, node),
                      .ink = node->parent ? INK_PLAIN : INK_BOLD};
    if (node->stats) {
        fill_cells(&row, node, phase_whole_ns(grid->section, node->stats));
        grid->has_too_short |= phase_is_too_short(node);
    }
    vec_push(grid->arena, &grid->rows, row);

    indent = MIN(indent + GAP, MAX_INDENT);
    vec_each(child, &node->children) {
        if (matters(grid, phase_total_ns(*child)))
            add_rows(grid, *child, indent);
        else
            grid->folded += count_nodes(*child);
    }
    add_rest(grid, node, indent);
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
        room -= grid->widths[column] ? GAP + grid->widths[column] : 0;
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
        edge += grid->widths[column] ? GAP + grid->widths[column] : 0;
        if (*row->cells[column].text)
            page_put_right(page, row->ink, edge, row->cells[column].text);
    }
    page_end_line(page);
    if (*row->note && !note_fits)
        page_paragraph(page, INK_WARNING, row->indent + 1, row->note);
}

static void write_legend(struct page *page, const struct grid *grid, string_vec footnotes)
{
    if (grid->folded) {
        page_put(page, INK_DIM, "(%s not shown; -v shows all)",
                 words_counted(page->arena, grid->folded, "smaller phase"));
        page_end_line(page);
    }
    if (footnotes.len || grid->has_too_short)
        page_end_line(page);
    if (grid->has_too_short) {
        page_put(page, INK_DIM, "%s %s", too_short.text, why_too_short);
        page_end_line(page);
    }
    vec_each(note, &footnotes)
        page_paragraph(page, INK_WARNING, 0, arena_printf(page->arena, "* %s", *note));
    bool first = !footnotes.len && !grid->has_too_short;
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

static void add_section(struct grid *grid, const struct phase_section *section, bool has_pauses,
                        bool separates_trees)
{
    if (!section->roots.len)
        return;
    grid->section = section;
    size_t heading = grid->rows.len;
    struct row *header =
        vec_push(grid->arena, &grid->rows,
                 {.name = has_pauses && !section->is_of_pauses ? "NOT IN PAUSES" : "PHASE",
                  .note = "",
                  .ink = INK_DIM,
                  .after_blank = true,
                  .cells = {{"COUNT"}, {"TOTAL"}, {""}, {"SHARE"}, {"P50"}, {"P99"}, {"MAX"}}});
    if (section->is_of_pauses)
        header->cells[SHARE] = (struct human){"OF PAUSES"};
    const phase_node_vec *roots = &section->roots;
    for (size_t i = 0; i < roots->len; i++) {
        size_t first = grid->rows.len;
        add_rows(grid, roots->at[i], 0);
        grid->rows.at[first].after_blank =
            separates_trees && i && (roots->at[i]->children.len || roots->at[i - 1]->children.len);
    }
    for (size_t i = heading + 1; i < grid->rows.len; i++)
        if (*grid->rows.at[i].cells[ERROR].text)
            grid->rows.at[heading].cells[ERROR] = (struct human){"+-"};
}

static void write_grid(struct page *page, const struct process_stats *process,
                       const struct phase_sections *sections, double least_share)
{
    struct grid grid = {.arena = page->arena, .least_share = least_share};
    for (size_t i = 0; i < COUNT_OF(sections->at); i++)
        add_section(&grid, &sections->at[i], process->has_pauses, page->verbose);
    measure(&grid);
    vec_each(row, &grid.rows)
        write_row(page, &grid, row);
    write_legend(page, &grid, phase_footnotes(page->arena, process));
}

typedef VEC(double) share_vec;

static void add_shares(struct arena *arena, share_vec *shares, const struct phase_node *node,
                       uint64_t whole_ns)
{
    vec_each(child, &node->children) {
        /* A little less, so that rounding cannot fold the row that sets the threshold. */
        vec_push(arena, shares, 0.999999 * (double)phase_total_ns(*child) / (double)whole_ns);
        add_shares(arena, shares, *child, whole_ns);
    }
}

static int largest_first(const void *a, const void *b)
{
    return ORDER(*(const double *)b, *(const double *)a);
}

/* The share below which phases must be folded for the rest to fit; 0 if they all do. */
static double fitting_share(const struct page *page, const struct process_stats *process,
                            const struct phase_sections *sections, size_t room)
{
    share_vec shares = {0};
    for (size_t i = 0; i < COUNT_OF(sections->at); i++)
        vec_each(root, &sections->at[i].roots)
            add_shares(page->arena, &shares, *root,
                       figure_number(sections->at[i].whole_ns) ?: UINT64_MAX);
    vec_sort(&shares, largest_first);
    double share = 0;
    for (size_t shown = MIN(shares.len, MOST_SHOWN); shown >= FEWEST_SHOWN; shown--) {
        struct page trial = {.arena = page->arena};
        write_grid(&trial, process, sections, share);
        if (trial.lines <= room)
            break;
        share = fmax(shares.at[shown - 1], LEAST_SHARE);
    }
    return share;
}

void table_phases(struct page *page, const struct process_stats *process, size_t room)
{
    struct phase_sections sections = phase_sections(page->arena, process);
    bool shows_all = page->verbose || page->all_phases;
    write_grid(page, process, &sections,
               shows_all ? 0 : fitting_share(page, process, &sections, room));
}
