#include "runtimes/reader.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"

#define MOST_KNOWN_CODE 100000
#define READS_TO_LEARN 200000
#define MOST_DOUBLINGS 10

struct runtime_reader *reader_new(const struct process *owner, struct runtime_process process)
{
    static const _Atomic bool never;
    process.memory = memory_open(owner, false);
    struct runtime_reader *reader = arena_new_owner(
        struct runtime_reader, .owner = process_copy(owner), .process = process, .give_up = &never);
    reader->remote = remote_new(&reader->arena, process.memory);
    error_set(&reader->failure, 0, "the process ended before its runtime could be read");
    return reader;
}

void reader_free(struct runtime_reader *reader)
{
    if (!reader)
        return;
    memory_close(&reader->process.memory);
    process_close(&reader->owner);
    arena_release(&reader->code_arena);
    arena_release(&reader->arena);
}

static void learn(struct runtime_reader *reader)
{
    uint64_t now = reader->refreshed_at;
    if (now < reader->next_try)
        return;
    reader->next_try = now + (NS_PER_MS << MIN(reader->tries, MOST_DOUBLINGS));
    reader->tries++;
    remote_allow(&reader->remote, READS_TO_LEARN);
    reader->layout = reader->process.runtime->learn(reader, &reader->failure);
}

bool reader_refresh(struct runtime_reader *reader, uint64_t time)
{
    if (!reader->process.runtime->learn || time < reader->refreshed_at)
        return reader->layout;
    reader->refreshed_at = monotonic_ns();
    reader->is_gone = reader->is_gone || memory_is_gone(reader->process.memory);
    if (reader->is_gone)
        return reader->layout;
    remote_forget(&reader->remote);
    if (reader->code_count > MOST_KNOWN_CODE) {
        arena_release(&reader->code_arena);
        reader->code = (struct memo){0};
        reader->code_count = 0;
    }
    if (!reader->layout)
        learn(reader);
    return reader->layout;
}

bool reader_refresh_for(struct runtime_reader *reader, uint64_t time, struct gct_target *target)
{
    bool was_ready = reader->layout, is_ready = reader_refresh(reader, time);
    if (is_ready && !was_ready)
        target->layout = reader->told;
    return is_ready;
}

uint64_t reader_stamp(struct runtime_reader *reader, struct known_code *code, uint64_t address)
{
    uint64_t word = remote_word(&reader->remote, address);
    for (size_t i = 0; i < CODE_STAMPS; i++) {
        if (!code->stamps[i].address) {
            code->stamps[i].address = address;
            code->stamps[i].word = word;
            break;
        }
    }
    return word;
}

static uint64_t hash_of(const uint64_t *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < CODE_KEYS; i++)
        hash = (hash ^ key[i]) * 0x9e3779b97f4a7c15ULL;
    return hash;
}

const struct known_code *reader_recall(struct runtime_reader *reader, const uint64_t *key)
{
    struct remote *remote = &reader->remote;
    struct known_code *code = memo_get(&reader->code, hash_of(key));
    if (!code || memcmp(code->key, key, sizeof(code->key)) != 0)
        return NULL;
    if (reader->is_gone || code->checked_in == remote->generation)
        return code;
    for (size_t i = 0; i < CODE_STAMPS && code->stamps[i].address; i++)
        if (remote_word(remote, code->stamps[i].address) != code->stamps[i].word)
            return NULL;
    code->checked_in = remote->generation;
    return code;
}

const struct known_code *reader_remember(struct runtime_reader *reader,
                                         const struct known_code *code)
{
    struct arena *arena = &reader->code_arena;
    struct known_code *copy = arena_new(arena, struct known_code);
    *copy = *code;
    copy->checked_in = reader->remote.generation;
    copy->frames =
        (frame_vec){arena_array(arena, struct source_frame, code->frames.len), 0, code->frames.len};
    vec_each(frame, &code->frames)
        vec_push(arena, &copy->frames,
                 {arena_strdup(arena, frame->function), arena_strdup(arena, frame->file),
                  frame->line, reader->process.runtime->language});
    reader->code_count += 1 + code->frames.len;
    return memo_put(arena, &reader->code, hash_of(code->key), copy);
}
