/* What gctrace asks the sandbox about one file, and what it is told. */
#pragma once

#include "binary/elf/layout.h"
#include "plan/planner/planner.h"
#include "sandbox/message.h"

#define ANSWER_MAX_BYTES ((size_t)32 << 20)

/* A file's plan depends on what the files before it in the process left to be found. */
struct plan_question {
    const char *path;
    bool is_executable;
    bool has_runtime;    /* the process has one already */
    bool takes_fallback; /* a collector library counts as the runtime */
    uint64_t functions;  /* a bit for each named function that is still to be found */
    bool lists_libraries;
    bool only_identifies; /* no plan is wanted */

    /* From an earlier answer about the file, if there was one. */
    bool is_identified, is_loader;
    struct identity identity;
};

/* The answer. */
struct inspection {
    struct arena arena;
    struct error refusal; /* if it has a message, the other members do not count */
    struct identity identity;
    struct plan *loader; /* if it is a dynamic loader, and was not identified before */
    struct plan *plan;   /* NULL if it has nothing to show */
    uint64_t functions_left;
    string_vec libraries; /* by name */
    const char *run_path; /* may be NULL */
};

/* Whether a file that the profile recognises is to be planned with it. Accepts NULL. */
bool question_takes(const struct plan_question *question, const struct profile *profile);

/* Whether to try --runtime's rules on a file that the profile does not recognise. That is slow. */
static inline bool question_may_fit(const struct plan_question *question)
{
    return !question->has_runtime && !question->only_identifies;
}

/* Sends what the user asked for. Only the first request to each child carries it. */
void planner_put(struct message *message, const struct planner *planner);
/* Fills a zeroed planner and catalog. */
void planner_take(struct cursor *cursor, struct planner *planner, struct catalog *catalog);

void question_put(struct message *message, const struct plan_question *question,
                  const struct catalog *catalog);
struct plan_question question_take(struct cursor *cursor, struct arena *arena,
                                   const struct catalog *catalog);

void inspection_put(struct message *message, const struct inspection *answer,
                    const struct catalog *catalog);
/* Fills a zeroed answer from bytes that cannot be trusted. False if they fail any check. */
bool inspection_take(const struct message *message, struct inspection *answer,
                     const struct plan_question *question, const struct catalog *catalog,
                     const layout *parts);
void inspection_release(struct inspection *answer);
