/* A target's names: its own, and those behind the numbers that the kernel gives. */
#include <string.h>

#include "base/text.h"
#include "trace/target.h"

const char *target_label_text(struct arena *arena, const struct target *target, uint32_t label)
{
    const struct program *program = &target->program;
    if (!(label & GCT_LABEL_ADDRESS))
        return labels_text(&target->engine->labels, label);
    /* From the file, not from memory: the target may never have touched that page. */
    const char *text = NULL;
    vec_each(mapped, &program->mapped)
        if (mapped->plan->runtime && mapped->plan->sites.len && !text)
            text = layout_string(arena, &mapped->module->parts, mapped->module->fd,
                                 label & ~GCT_LABEL_ADDRESS);
    text = text ? text + strspn(text, " ") : "";
    return *text ? text : "unknown";
}

const char *target_path(struct arena *arena, const struct target *target, const uint32_t *labels,
                        uint32_t depth)
{
    string_vec names = {0};
    for (uint32_t i = 0; i < depth && i < GCT_PATH_SLOTS; i++) {
        char *name = arena_strdup(arena, target_label_text(arena, target, labels[i]) ?: "unknown");
        for (char *slash; (slash = strchr(name, '/'));)
            *slash = '|';
        vec_push(arena, &names, name);
    }
    return text_join(arena, &names, "/");
}

struct process_labels target_labels(const struct target *target)
{
    return (struct process_labels){
        .pid = target->pid,
        .name = target->name,
        .command = target->command,
        .container = target->home.container,
        .container_id = target->home.container_id,
        .service = target->home.service,
        .runtime = target->program.profile ? target->program.profile->name : NULL,
        .started_unix_ns = target->began_unix,
    };
}
