#include "trace/left_out.h"

#include "base/file.h"
#include "base/text.h"

#define MAX_REASONS 4

void left_out_explain(struct left_out *left_out, const struct error *error)
{
    struct error cause = *error;
    file_advise_shortage(&cause);
    if (text_is_among(cause.remedy, &left_out->remedies) || left_out->reasons.len == MAX_REASONS)
        return;
    vec_push(&left_out->arena, &left_out->remedies, arena_strdup(&left_out->arena, cause.remedy));
    vec_push(&left_out->arena, &left_out->reasons, error_text(&left_out->arena, &cause));
}

const char *left_out_reasons(struct arena *arena, const struct left_out *left_out)
{
    return left_out->reasons.len ? text_join(arena, &left_out->reasons, "; also, ") : NULL;
}
