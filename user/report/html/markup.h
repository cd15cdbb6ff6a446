/* The frame of an HTML page, and the only way to write into it. */
#pragma once

#include <stdio.h>

#include "base/arena.h"

/* The classes c0 to c7 tell series apart; "rest" is for any beyond them. */
#define HTML_COLORS 8

struct html {
    FILE *out;
    struct arena *arena;
    bool verbose;
};

/*
 * The markup is written as it is. Each %s takes raw bytes and escapes them, for an element or a
 * quoted attribute. The only other conversions are %d, %.1f and %%.
 */
PRINTF(2, 3) void html_put(struct html *html, const char *markup, ...);

void html_begin(struct html *html, const char *title);
void html_end(struct html *html);

/* A headline figure, for inside <div class=figures>. */
void html_figure(struct html *html, const char *caption, const char *value, const char *detail);
PRINTF(2, 3) void html_note(struct html *html, const char *format, ...);
PRINTF(2, 3) void html_warning(struct html *html, const char *format, ...);

/* Headings end with NULL. One that starts with '<' is of a column of text, and the rest numbers. */
void html_table_begin(struct html *html, const char *const *headings);
#define HTML_TABLE(html, ...) html_table_begin(html, (const char *const[]){__VA_ARGS__, NULL})
void html_table_end(struct html *html);

/* The part's share of the width, and at most all of it: a recording's sums can overflow. */
double html_scaled(uint64_t part, uint64_t whole, int width);

/* The class of a name's color. Names get colors in the order in which they are first asked for. */
const char *html_color(struct html *html, string_vec *names, const char *name);
void html_legend(struct html *html, string_vec *names);
