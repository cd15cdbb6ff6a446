#include <string.h>

#include "compare/verdicts.h"
#include "report/common/diff_words.h"
#include "report/text/diff.h"

static void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~!#$@:", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void put_rows(FILE *out, struct arena *arena, const char *title, const comparison_rows *rows)
{
    fprintf(out,
            "\n| %s | Before | After | Change | 95%% interval | Self | Verdict | Why |\n"
            "|---|--:|--:|--:|--:|--:|---|---|\n",
            title);
    vec_each(row, rows) {
        struct row_words words = diff_row_words(arena, row);
        const char *bold = change_is_flagged(&row->total) ? "**" : "";
        fputs("| ", out);
        put_escaped(out, words.name);
        fprintf(out, " | %s | %s | %s | %s | %s | %s%s%s | %s |\n", words.before, words.after,
                words.change, words.interval, words.self, bold, words.verdict, bold,
                words.detail ?: "");
    }
}

void diff_write_markdown(FILE *out, const struct comparison *comparison, const struct style *style)
{
    (void)style;
    struct arena arena = {0};
    fputs("- Before: ", out);
    put_escaped(out, diff_runs_words(&arena, &comparison->before));
    fputs("\n- After: ", out);
    put_escaped(out, diff_runs_words(&arena, &comparison->after));
    fputc('\n', out);
    if (comparison->rates.len)
        put_rows(out, &arena, "Whatever the work", &comparison->rates);
    put_rows(out, &arena, "Per run", &comparison->rows);
    vec_each(note, &comparison->notes)
        fprintf(out, "\n%s\n", *note);
    string_vec conclusions = diff_conclusions(&arena, comparison);
    fputc('\n', out);
    vec_each(line, &conclusions)
        fprintf(out, "- %s\n", *line);
    arena_release(&arena);
}
