#include "base/text.h"
#include "report/common/diff_words.h"
#include "report/text/diff.h"
#include "report/text/page.h"

/* Where each column ends, and where the verdict starts. */
enum {
    NAME = 27,
    BEFORE = 39,
    AFTER = 51,
    CHANGE = 59,
    INTERVAL = 76,
    SELF = 86,
    VERDICT = 88
};

static void put_row(struct page *page, const struct row_words *words, enum ink ink,
                    enum ink verdict_ink)
{
    if (text_width(words->name) > NAME)
        page_paragraph(page, ink, 0, words->name);
    else
        page_put(page, ink, "%s", words->name);
    page_put_right(page, ink, BEFORE, words->before);
    page_put_right(page, ink, AFTER, words->after);
    page_put_right(page, ink, CHANGE, words->change);
    page_put_right(page, ink, INTERVAL, words->interval);
    page_put_right(page, ink, SELF, words->self);
    page_skip_to(page, VERDICT);
    page_put(page, verdict_ink, "%s", words->verdict);
    page_end_line(page);
    if (words->detail)
        page_paragraph(page, INK_DIM, 2, words->detail);
}

static void put_side(struct page *page, const char *title, const struct comparison_side *side)
{
    page_put(page, INK_BOLD, "%s", title);
    page_paragraph(page, INK_PLAIN, 8, diff_runs_words(page->arena, side));
}

void diff_write_table(FILE *out, const struct comparison *comparison, const struct style *style)
{
    static const enum ink inks[VERDICTS] = {[VERDICT_INCONCLUSIVE] = INK_DIM,
                                            [VERDICT_SLOWER] = INK_WARNING,
                                            [VERDICT_FASTER] = INK_ACCENT};
    static const struct row_words heading = {"PER RUN",      "BEFORE",  "AFTER", "CHANGE",
                                             "95% INTERVAL", "VERDICT", "SELF",  NULL};
    struct arena arena = {0};
    struct page page = {.out = out, .arena = &arena, .color = style->color};
    put_side(&page, "Before", &comparison->before);
    put_side(&page, "After", &comparison->after);
    page_end_line(&page);
    if (comparison->rates.len) {
        struct row_words title = heading;
        title.name = "WHATEVER THE WORK";
        title.self = "";
        put_row(&page, &title, INK_BOLD, INK_BOLD);
    }
    vec_each(row, &comparison->rates) {
        struct row_words words = diff_row_words(&arena, row);
        put_row(&page, &words, INK_PLAIN, inks[row->total.verdict]);
    }
    if (comparison->rates.len)
        page_end_line(&page);
    put_row(&page, &heading, INK_BOLD, INK_BOLD);
    enum row_type previous = ROW_WALL;
    vec_each(row, &comparison->rows) {
        if (row->type != previous && row->type >= ROW_PHASE)
            page_end_line(&page);
        previous = row->type;
        struct row_words words = diff_row_words(&arena, row);
        put_row(&page, &words, INK_PLAIN, inks[row->total.verdict]);
    }
    page_end_line(&page);
    vec_each(note, &comparison->notes)
        page_paragraph(&page, INK_DIM, 0, *note);
    string_vec conclusions = diff_conclusions(&arena, comparison);
    vec_each(line, &conclusions)
        page_paragraph(&page, INK_BOLD, 0, *line);
    arena_release(&arena);
}
