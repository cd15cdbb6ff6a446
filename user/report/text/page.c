#include "report/text/page.h"

#include <string.h>

#include "base/text.h"

void page_put(struct page *page, enum ink ink, const char *format, ...)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_DIM] = "2", [INK_WARNING] = "33", [INK_ACCENT] = "36"};
    struct arena arena = {0};
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(&arena, format, args);
    va_end(args);
    size_t room = PAGE_WIDTH - page->column;
    text = text_fit(&arena, text, room);
    size_t width = text_width(text);
    if (width && width <= room) {
        if (page->out && page->color && ink != INK_PLAIN)
            fprintf(page->out, "\033[%sm%s\033[0m", codes[ink], text);
        else if (page->out)
            fputs(text, page->out);
        page->column += width;
    }
    arena_release(&arena);
}

void page_skip_to(struct page *page, size_t column)
{
    for (; page->column < column && page->column < PAGE_WIDTH; page->column++)
        if (page->out)
            fputc(' ', page->out);
}

void page_put_right(struct page *page, enum ink ink, size_t column, const char *text)
{
    size_t width = text_width(text);
    page_skip_to(page, column > width ? column - width : 0);
    page_put(page, ink, "%s", text);
}

void page_end_line(struct page *page)
{
    if (page->out)
        fputc('\n', page->out);
    page->lines++;
    page->column = 0;
}

/* Writes text that stays on one line, after a space or on a new line. */
static void put_unbroken(struct page *page, enum ink ink, size_t indent, const char *text)
{
    if (page->column > indent && page->column + 1 + text_width(text) > PAGE_WIDTH)
        page_end_line(page);
    page_skip_to(page, page->column > indent ? page->column + 1 : indent);
    page_put(page, ink, "%s", text);
}

/* The bytes of the first word, or of as much of it as fits. A long path must not lose its end. */
static size_t word_length(const char *text, size_t room)
{
    size_t length = 0;
    while (text[length] && text[length] != ' ' && length < room)
        length++;
    /* Bytes are never fewer than columns, so this fits. Back up so as not to split a character. */
    while ((text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void page_paragraph(struct page *page, enum ink ink, size_t indent, const char *text)
{
    while (*(text += strspn(text, " "))) {
        size_t length = word_length(text, PAGE_WIDTH - indent);
        put_unbroken(page, ink, indent, arena_strndup(page->arena, text, length));
        text += length;
    }
    page_end_line(page);
}

void page_list(struct page *page, enum ink ink, size_t indent, const string_vec *items)
{
    for (size_t i = 0; i < items->len; i++)
        put_unbroken(
            page, ink, indent,
            arena_printf(page->arena, "%s%s", items->at[i], i + 1 < items->len ? "," : ""));
    page_end_line(page);
}
