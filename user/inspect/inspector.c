#include "inspect/inspector.h"

#include "base/text.h"
#include "inspect/service.h"
#include "sandbox/sandbox.h"

struct inspector {
    struct arena arena;
    const struct planner *planner;
    struct sandbox *sandbox;
    char *owner; /* of the files that the child has seen */

    /* Of the question under way. */
    struct plan_question question;
    const layout *parts;
    struct debug_search search;
};

struct inspector *inspector_new(const struct planner *planner, struct error *error)
{
    struct sandbox *sandbox = sandbox_new(inspect_service(), error);
    return sandbox ? arena_new_owner(struct inspector, .planner = planner, .sandbox = sandbox)
                   : NULL;
}

void inspector_free(struct inspector *inspector)
{
    if (!inspector)
        return;
    sandbox_free(inspector->sandbox);
    arena_release(&inspector->arena);
}

int inspector_ask(struct inspector *inspector, const struct inspected *file,
                  const struct plan_question *question, struct error *error)
{
    if (!text_equal(inspector->owner, file->owner)) {
        sandbox_stop(inspector->sandbox);
        arena_drop(&inspector->arena, inspector->owner);
        inspector->owner = arena_strdup(&inspector->arena, file->owner);
    }
    inspector->question = *question;
    inspector->parts = file->parts;
    inspector->search = (struct debug_search){.root = file->root,
                                              .directories = inspector->planner->debug_directories,
                                              .trail = file->trail};
    struct message request = {0};
    if (!sandbox_pid(inspector->sandbox))
        planner_put(&request, inspector->planner);
    question_put(&request, question, inspector->planner->catalog);
    return sandbox_send(inspector->sandbox, &request, file->fd, &inspector->search, error);
}

int inspector_fd(const struct inspector *inspector)
{
    return sandbox_fd(inspector->sandbox);
}

void inspector_wait(const struct inspector *inspector)
{
    sandbox_wait(inspector->sandbox);
}

static void refuse(const struct inspector *inspector, struct inspection *answer,
                   struct error *error)
{
    error_prefix(error, "cannot analyse %s", inspector->question.path);
    if (!error->code) {
        error->code = PARSER_FAILED;
        error_advise(error,
                     "the file or its debug file may be damaged, or was changed while it was "
                     "read; if it is a real runtime, please report it");
    }
    inspection_release(answer);
    *answer = (struct inspection){.refusal = *error};
}

bool inspector_poll(struct inspector *inspector, struct inspection *answer, bool *saw_debug_file)
{
    struct message message = {0};
    struct error error;
    int status = sandbox_poll(inspector->sandbox, &message, &error);
    if (status == 0)
        return false;
    if (status > 0 && !inspection_take(&message, answer, &inspector->question,
                                       inspector->planner->catalog, inspector->parts))
        status = fail(&error, "the parser's answer does not fit the file");
    message_release(&message);
    if (status < 0)
        refuse(inspector, answer, &error);
    /* A debug file can have another owner, so a child that has parsed one is not used again. */
    *saw_debug_file = sandbox_gave_debug_file(inspector->sandbox);
    if (status < 0 || *saw_debug_file)
        sandbox_stop(inspector->sandbox);
    return true;
}

void inspector_rest(struct inspector *inspector)
{
    sandbox_stop(inspector->sandbox);
}
