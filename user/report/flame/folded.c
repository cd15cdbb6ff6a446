#include <inttypes.h>

#include "base/text.h"
#include "report/flame/flame.h"

/* The format has no escape for its separator. */
static void write_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc(*name == ';' ? ',' : *name, out);
}

static void write_frame(FILE *out, const struct source_frame *frame)
{
    write_name(out, frame->function);
    if (!frame->file)
        return;
    fputs(" (", out);
    write_name(out, text_basename(frame->file));
    if (frame->line)
        fprintf(out, ":%" PRIu32, frame->line);
    fputc(')', out);
}

void folded_write(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    struct arena arena = {0};
    flame_vec stacks = {0};
    for (enum flame_measure measure = 0; measure < FLAME_MEASURES && !stacks.len; measure++)
        stacks = flame_stacks(&arena, snapshot, measure, style->verbose);
    vec_each(stack, &stacks) {
        for (size_t i = stack->frames.len; i-- > 0;) {
            write_frame(out, &stack->frames.at[i]);
            fputs(i || stack->type ? ";" : "", out);
        }
        write_name(out, stack->type ?: "");
        fprintf(out, " %" PRIu64 "\n", stack->weight);
    }
    arena_release(&arena);
}
