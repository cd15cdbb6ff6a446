/* Text for a terminal, in lines of at most PAGE_WIDTH columns. All text given is printable. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "report/common/narrow.h"

#define PAGE_WIDTH 100

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_WARNING,
    INK_ACCENT,
};

struct page {
    FILE *out; /* NULL only counts the lines */
    struct arena *arena;
    bool color, verbose, all_phases;
    size_t column, lines;
};

/* Writes on the current line, cutting what does not fit. */
PRINTF(3, 4) void page_put(struct page *page, enum ink ink, const char *format, ...);
/* Writes the text so that it ends at the column. */
void page_put_right(struct page *page, enum ink ink, size_t column, const char *text);
/* Moves right to the column, if the line has not passed it. */
void page_skip_to(struct page *page, size_t column);
void page_end_line(struct page *page);

/* Each continues the current line, goes on in lines with this indent, and ends the last. */
void page_paragraph(struct page *page, enum ink ink, size_t indent, const char *text);
/* Separates the items with commas, and breaks lines between them. */
void page_list(struct page *page, enum ink ink, size_t indent, const string_vec *items);
