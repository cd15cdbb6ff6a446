#include "modes/stacks_script.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

void scripts_begin(struct scripts *scripts, const struct mode_start *start)
{
    struct script_reader *reader = &scripts->reader;
    struct runtime_process process = start->runtime;
    struct error error;
    if (!process.runtime->write_recipe)
        return;
    process.memory = memory_open(start->process, false);
    scripts->map = mode_map(start->run, "recipes");
    scripts->serial = start->target->serial;
    scripts->texts.compare = by_text;
    reader->layout =
        process.runtime->write_recipe(&scripts->arena, &process, &reader->recipe, &error);
    if (reader->layout &&
        bpf_map_update_elem(scripts->map, &scripts->serial, &reader->recipe, BPF_ANY) == 0)
        reader->runtime = process.runtime;
    else
        scripts->failure = reader->layout ? strerror(errno) : error_text(&scripts->arena, &error);
    memory_close(&process.memory);
}

static const char *intern(struct scripts *scripts, const char *text)
{
    if (!text)
        return NULL;
    return set_find(&scripts->texts, text)
               ?: set_add(&scripts->texts, arena_strdup(&scripts->arena, text));
}

frame_vec scripts_read(struct scripts *scripts, struct arena *arena,
                       const struct gct_stack_event *event)
{
    const struct gct_script *script = &event->script;
    if (!scripts->reader.runtime)
        return (frame_vec){0};
    struct bytes copied = {script->bytes, MIN(script->size, sizeof(script->bytes))};
    frame_vec frames = script_read(arena, &scripts->reader, copied, script->is_whole);
    vec_each(frame, &frames) {
        frame->function = intern(scripts, frame->function);
        frame->file = intern(scripts, frame->file);
    }
    return frames;
}

const char *scripts_failure(const struct scripts *scripts)
{
    return scripts->reader.invalid && !scripts->reader.valid
               ? "this build's frames are not laid out as those of its release usually are"
               : scripts->failure;
}

void scripts_end(struct scripts *scripts)
{
    if (scripts->reader.runtime)
        bpf_map_delete_elem(scripts->map, &scripts->serial);
    set_release(&scripts->texts);
    arena_release(&scripts->arena);
}
