#include <string.h>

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

void diff_write_markdown(FILE *out, const struct comparison *comparison, const struct style *style)
{
    (void)style;
    struct arena arena = {0};
    fputs("- Before: ", out);
    put_escaped(out, diff_runs_words(&arena, &comparison->before));
    fputs("\n- After: ", out);
    put_escaped(out, diff_runs_words(&arena, &comparison->after));
    fputs("\n\n| Per run | Before | After | Change | 95% interval | Self | Verdict | Why |\n"
          "|---|--:|--:|--:|--:|--:|---|---|\n",
          out);
    vec_each(row, &comparison->rows) {
        struct row_words words = diff_row_words(&arena, row);
        const char *bold =
            row->total.verdict == VERDICT_SLOWER || row->total.verdict == VERDICT_FASTER ? "**"
                                                                                         : "";
        fputs("| ", out);
        put_escaped(out, words.name);
        fprintf(out, " | %s | %s | %s | %s | %s | %s%s%s | %s |\n", words.before, words.after,
                words.change, words.interval, words.self, bold, words.verdict, bold,
                words.detail ?: "");
    }
    vec_each(note, &comparison->notes)
        fprintf(out, "\n%s\n", *note);
    fprintf(out, "\n- %s\n- %s\n",
            diff_summary_words(&arena, "Regressions", &comparison->regressions),
            diff_summary_words(&arena, "Improvements", &comparison->improvements));
    arena_release(&arena);
}
