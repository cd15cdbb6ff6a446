/* Rows of a name and some figures, in columns that are as wide as they need to be. */
#pragma once

#include "report/text/page.h"

#define LISTING_COLUMNS 6

/* All text is printable. A row without cells has the whole line for its name. */
struct listing_row {
    const char *name;
    const char *suffix; /* follows the name, and is kept when that is cut; may be NULL */
    const char *note;   /* a warning after the figures; may be NULL */
    size_t indent;
    enum ink ink;
    struct human cells[LISTING_COLUMNS];
};

typedef VEC(struct listing_row) listing_vec;

/* Adds a row that says how many more there are, if any. */
void listing_add_rest(struct arena *arena, listing_vec *rows, size_t indent, size_t rest,
                      const char *noun);
/* Starts with a blank line. */
void listing_write(struct page *page, const listing_vec *rows);
