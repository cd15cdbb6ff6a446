#include "inspect/protocol.h"

#include <limits.h>
#include <stdio.h>

#include "arch/arch.h"
#include "inspect/plan_message.h"

#define MAX_LIBRARIES 1024

bool question_takes(const struct plan_question *question, const struct profile *profile)
{
    return profile && !question->only_identifies &&
           (!profile->fallback || (question->takes_fallback && !question->has_runtime));
}

void planner_put(struct message *message, const struct planner *planner)
{
    const struct catalog *catalog = planner->catalog;
    message_put_number(message, arch->elf_machine);
    message_put_strings(message, &planner->functions);
    message_put_number(message, planner->phase_count);
    message_put_number(message, planner->modes);
    message_put_number(message, catalog->forced);
    message_put_number(message, catalog->profiles.len);
    vec_each(profile, &catalog->profiles) {
        message_put_string(message, (*profile)->origin);
        message_put_number(message, (*profile)->size);
        message_put(message, (*profile)->text, (*profile)->size);
    }
}

void planner_take(struct cursor *cursor, struct planner *planner, struct catalog *catalog)
{
    struct arena *arena = &catalog->arena;
    planner->catalog = catalog;
    cursor_require(cursor, arch_select((uint16_t)cursor_number(cursor, UINT16_MAX)));
    planner->functions = cursor_strings(cursor, arena, MAX_USER_FUNCTIONS, SIZE_MAX);
    planner->phase_count = cursor_number(cursor, MAX_USER_FUNCTIONS);
    planner->modes = (unsigned)cursor_number(cursor, UINT_MAX);
    catalog->forced = cursor_flag(cursor);
    for (size_t left = cursor_count(cursor, SIZE_MAX); left; left--) {
        const char *origin = cursor_string(cursor, arena, SIZE_MAX);
        size_t size = cursor_count(cursor, SIZE_MAX);
        char *text = arena_alloc(arena, size + 1, 1);
        cursor_take(cursor, text, size);
        struct error ignored;
        struct profile *profile = profile_parse(origin, text, size, &ignored);
        if (cursor_require(cursor, profile))
            vec_push(arena, &catalog->profiles, profile);
    }
}

/* A profile is sent as its index in the catalog plus 1, or as 0 for none. */
static void put_identity(struct message *message, struct identity identity,
                         const struct catalog *catalog)
{
    size_t number = catalog->profiles.len;
    while (number && catalog->profiles.at[number - 1] != identity.profile)
        number--;
    message_put_number(message, number);
    message_put_number(message, identity.is_part);
}

static struct identity take_identity(struct cursor *cursor, const struct catalog *catalog)
{
    size_t number = cursor_number(cursor, catalog->profiles.len);
    return (struct identity){number ? catalog->profiles.at[number - 1] : NULL, cursor_flag(cursor)};
}

void question_put(struct message *message, const struct plan_question *question,
                  const struct catalog *catalog)
{
    message_put_string(message, question->path);
    message_put_number(message, question->is_executable);
    message_put_number(message, question->has_runtime);
    message_put_number(message, question->takes_fallback);
    message_put_number(message, question->functions);
    message_put_number(message, question->lists_libraries);
    message_put_number(message, question->only_identifies);
    message_put_number(message, question->is_identified);
    message_put_number(message, question->is_loader);
    put_identity(message, question->identity, catalog);
}

struct plan_question question_take(struct cursor *cursor, struct arena *arena,
                                   const struct catalog *catalog)
{
    struct plan_question question;
    question.path = cursor_string(cursor, arena, SIZE_MAX);
    question.is_executable = cursor_flag(cursor);
    question.has_runtime = cursor_flag(cursor);
    question.takes_fallback = cursor_flag(cursor);
    question.functions = cursor_number(cursor, UINT64_MAX);
    question.lists_libraries = cursor_flag(cursor);
    question.only_identifies = cursor_flag(cursor);
    question.is_identified = cursor_flag(cursor);
    question.is_loader = cursor_flag(cursor);
    question.identity = take_identity(cursor, catalog);
    return question;
}

void inspection_put(struct message *message, const struct inspection *answer,
                    const struct catalog *catalog)
{
    message_put_string(message, answer->refusal.what);
    message_put_string(message, answer->refusal.remedy);
    put_identity(message, answer->identity, catalog);
    plan_put(message, answer->loader);
    plan_put(message, answer->plan);
    message_put_number(message, answer->functions_left);
    message_put_strings(message, &answer->libraries);
    message_put_string(message, answer->run_path);
}

static void take_text(struct cursor *cursor, struct arena *arena, char *to, size_t size)
{
    snprintf(to, size, "%s", cursor_string(cursor, arena, size - 1));
}

/* GCT_LOADER stops a launched command, so only the loader's plan has it, and has no other op. */
static bool has_only(const struct plan *plan, bool loader_ops)
{
    for (size_t i = 0; plan && i < plan->sites.len; i++)
        vec_each(op, &plan->sites.at[i].ops)
            if ((op->action == GCT_LOADER) != loader_ops)
                return false;
    return true;
}

bool inspection_take(const struct message *message, struct inspection *answer,
                     const struct plan_question *question, const struct catalog *catalog,
                     const layout *parts)
{
    struct cursor bytes = message_cursor(message), *cursor = &bytes;
    struct arena *arena = &answer->arena;
    take_text(cursor, arena, answer->refusal.what, sizeof(answer->refusal.what));
    take_text(cursor, arena, answer->refusal.remedy, sizeof(answer->refusal.remedy));
    answer->identity = take_identity(cursor, catalog);
    answer->loader = plan_take(cursor, question->path, parts);
    answer->plan = plan_take(cursor, question->path, parts);
    answer->functions_left = cursor_number(cursor, UINT64_MAX);
    answer->libraries = cursor_strings(cursor, arena, MAX_LIBRARIES, PATH_MAX);
    answer->run_path = cursor_optional_string(cursor, arena, PATH_MAX);
    return cursor_done(cursor) && !(answer->functions_left & ~question->functions) &&
           has_only(answer->loader, true) && has_only(answer->plan, false);
}

void inspection_release(struct inspection *answer)
{
    plan_free(answer->loader);
    plan_free(answer->plan);
    arena_release(&answer->arena);
}
