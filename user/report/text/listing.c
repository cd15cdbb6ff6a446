#include "report/text/listing.h"

#include <sys/param.h>

#include "base/text.h"

#define GAP 2
#define MIN_NAME_WIDTH 20

struct widths {
    size_t name, cells[LISTING_COLUMNS];
};

static size_t spaced_width(const char *text)
{
    return text ? GAP + text_width(text) : 0;
}

static struct widths measure(const listing_vec *rows)
{
    struct widths widths = {0};
    size_t notes = 0;
    vec_each(row, rows) {
        if (!*row->cells[0].text)
            continue;
        widths.name =
            MAX(widths.name, row->indent + text_width(row->name) + spaced_width(row->suffix));
        notes = MAX(notes, spaced_width(row->note));
        for (size_t i = 0; i < LISTING_COLUMNS; i++)
            if (*row->cells[i].text)
                widths.cells[i] = MAX(widths.cells[i], spaced_width(row->cells[i].text));
    }
    size_t room = gained(PAGE_WIDTH, notes);
    for (size_t i = 0; i < LISTING_COLUMNS; i++)
        room = gained(room, widths.cells[i]);
    widths.name = MAX(MIN_NAME_WIDTH, MIN(widths.name, room));
    return widths;
}

static void write_name(struct page *page, const struct listing_row *row, size_t width)
{
    size_t room = width - row->indent;
    size_t for_suffix = MAX(room / 2, gained(room, text_width(row->name) + GAP));
    const char *suffix = row->suffix ? text_fit(page->arena, row->suffix, for_suffix) : NULL;
    page_skip_to(page, row->indent);
    page_put(page, row->ink, "%s", text_fit(page->arena, row->name, room - spaced_width(suffix)));
    if (suffix)
        page_put(page, INK_ACCENT, "%*s%s", GAP, "", suffix);
}

void listing_write(struct page *page, const listing_vec *rows)
{
    struct widths widths = measure(rows);
    page_end_line(page);
    vec_each(row, rows) {
        write_name(page, row, *row->cells[0].text ? widths.name : PAGE_WIDTH);
        size_t edge = widths.name;
        for (size_t i = 0; i < LISTING_COLUMNS; i++) {
            edge += widths.cells[i];
            if (*row->cells[i].text)
                page_put_right(page, row->ink, edge, row->cells[i].text);
        }
        if (row->note)
            page_put(page, INK_WARNING, "%*s%s", GAP, "", row->note);
        page_end_line(page);
    }
}

void listing_add_rest(struct arena *arena, listing_vec *rows, size_t indent, size_t rest,
                      const char *noun)
{
    if (rest)
        vec_push(arena, rows,
                 {arena_printf(arena, "... and %s more %s%s in the recording",
                               human_count(rest).text, noun, rest == 1 ? "" : "s"),
                  .indent = indent, .ink = INK_DIM});
}
