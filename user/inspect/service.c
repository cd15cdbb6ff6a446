#include "inspect/service.h"

#include "base/units.h"
#include "binary/elf/needed.h"
#include "inspect/protocol.h"
#include "runtimes/runtime.h"

struct settings {
    struct arena arena;
    struct planner planner;
    struct catalog catalog;
};

static void plan(const struct planner *planner, struct binary *binary,
                 const struct plan_question *question, struct inspection *answer)
{
    const struct profile *profile =
        question_takes(question, answer->identity.profile) ? answer->identity.profile : NULL;
    answer->functions_left = question->functions;
    if (!profile && (!question->functions || question->is_loader || answer->loader))
        return;
    struct error error;
    answer->plan = planner_plan(planner, binary, profile, &answer->functions_left, &error);
    if (!answer->plan)
        answer->refusal = error;
    if (answer->plan && !profile && !answer->plan->results.len) {
        plan_free(answer->plan);
        answer->plan = NULL;
    }
}

static void examine(const struct planner *planner, struct binary *binary,
                    const struct plan_question *question, struct inspection *answer)
{
    /* After `ld.so PROGRAM`, the kernel takes the loader for the executable. */
    bool is_program = linked_as_program(binary->file);
    if (!question->is_identified && !is_program)
        answer->loader = planner_plan_loader(binary);
    is_program |= question->is_executable && !answer->loader;
    answer->identity =
        question->is_identified ? question->identity : planner_detect(planner, binary, is_program);
    if (!answer->identity.profile && question_may_fit(question))
        answer->identity.profile = planner_fit(planner, binary);
    plan(planner, binary, question, answer);
    if (question->lists_libraries) {
        answer->libraries = needed_names(&answer->arena, binary->file);
        answer->run_path = needed_run_path(&answer->arena, binary->file);
    }
}

static void answer_request(struct sandbox_request *request, struct message *message)
{
    struct settings *settings = request->state;
    if (!settings) {
        settings = request->state = arena_new_owner(struct settings);
        planner_take(&request->cursor, &settings->planner, &settings->catalog);
    }
    struct inspection answer = {0};
    struct plan_question question =
        question_take(&request->cursor, &answer.arena, &settings->catalog);
    struct elf_file *file = elf_file_open(request->fd, question.path, &answer.refusal);
    request->fd = -1;
    if (file) {
        struct binary binary;
        binary_init(&binary, file, request->search, runtimes_traits(file));
        examine(&settings->planner, &binary, &question, &answer);
        binary_release(&binary);
    }
    inspection_put(message, &answer, &settings->catalog);
    inspection_release(&answer);
    elf_file_free(file);
}

SANDBOX_SERVICE(plans, .answer = answer_request, .memory = (size_t)2 << 30, .cpu_ns = 20 * NS_PER_S,
                .wall_ns = 60 * NS_PER_S, .longest_answer = ANSWER_MAX_BYTES)

const struct sandbox_service *inspect_service(void)
{
    return &plans;
}
