#include "runtimes/v8/positions.h"

#include <string.h>
#include <sys/param.h>

#define MOST_TABLE_BYTES (1 << 20)
#define MOST_SOURCE (64 << 20)       /* characters of one script */
#define MOST_SCRIPT_BYTES (64 << 20) /* for the lines of all */
#define CHUNK 65536U

/* The fields of a position, each of which has 1 added. */
#define IS_EXTERNAL 1
#define OFFSET_BITS 30
#define INLINING_BITS 16

#define DEBUG_SCRIPT 24
#define SCRIPT_FIRST_LINE 24

/* A script stays known while its name and its source are where they were. */
struct script {
    uint64_t name, source;
    const char *file;
    uint32_t first_line; /* 0 if its source could not be read */
    VEC(uint32_t) line_ends;
};

/* Groups of 7 bits, the lowest first. */
static uint64_t take_number(const struct v8 *v8, uint64_t *at)
{
    uint64_t number = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        byte = remote_number(v8->remote, (*at)++, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

struct v8_position v8_position_at(const struct v8 *v8, uint64_t table, uint64_t offset,
                                  bool is_next)
{
    struct v8_position entry = {0, UINT64_MAX}, found = {0};
    uint64_t type = v8_type(v8, table), at = v8_place(table, v8->is.array_data);
    if (type != v8->is.bytes_type && (!type || type != v8->is.trusted_bytes_type))
        return found;
    uint64_t end = at + MIN(v8_number(v8, table, v8->is.array_length), MOST_TABLE_BYTES);
    while (at < end && !v8->remote->failed) {
        /* An entry is two changes. The lowest bits of the first are flags, and of the second its
         * sign. */
        uint64_t step = take_number(v8, &at), move = take_number(v8, &at);
        entry.code_offset += step >> v8->position_flags;
        entry.packed += move & 1 ? ~(move >> 1) : move >> 1;
        if (is_next && entry.code_offset + 1 > offset)
            return entry;
        if (entry.code_offset + 1 > offset + 1)
            break;
        found = entry;
    }
    return is_next ? (struct v8_position){0} : found;
}

uint64_t v8_position_inlining(uint64_t packed)
{
    return packed >> (1 + OFFSET_BITS) & ((1 << INLINING_BITS) - 1);
}

static bool add_line_ends(struct v8 *v8, struct script *script, struct v8_run run, uint64_t before)
{
    uint8_t bytes[CHUNK];
    for (uint64_t done = 0, count; done < run.length; done += count) {
        count = MIN(run.length - done, CHUNK / run.width);
        if (before + done > MOST_SOURCE || v8->script_bytes > MOST_SCRIPT_BYTES ||
            !memory_read(v8->remote->memory, run.address + done * run.width, bytes,
                         count * run.width))
            return false;
        const uint8_t *end = bytes + count * run.width;
        for (const uint8_t *at = bytes; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
            size_t offset = (size_t)(at - bytes);
            if (run.width == 1 || (offset % 2 == 0 && !at[1]))
                vec_push(&v8->reader->arena, &script->line_ends,
                         (uint32_t)(before + done + offset / run.width));
            v8->script_bytes += sizeof(uint32_t);
        }
    }
    return true;
}

static const struct script *script_at(struct arena *arena, struct v8 *v8, uint64_t address)
{
    static const struct script unread = {.file = "(script)"};
    struct arena *lasting = &v8->reader->arena;
    struct script *script = memo_get(&v8->scripts, address),
                  fresh = {v8_field(v8, address, v8->is.script_name),
                           .source = v8_field(v8, address, v8->is.script_source)};
    if (script && script->name == fresh.name && script->source == fresh.source)
        return script;
    if (v8->script_bytes > MOST_SCRIPT_BYTES || v8->remote->failed)
        return &unread;
    const char *file = v8_string(arena, v8, fresh.name);
    v8_run_vec runs = {0};
    bool is_read = v8_string_runs(arena, v8, fresh.source, &runs);
    uint64_t before = 0;
    vec_each(run, &runs) {
        is_read = is_read && add_line_ends(v8, &fresh, *run, before);
        before += run->length;
    }
    fresh.file = file && *file ? arena_strdup(lasting, file) : unread.file;
    fresh.first_line = is_read ? 1 + v8_number(v8, address, SCRIPT_FIRST_LINE) : 0;
    v8->script_bytes += sizeof(fresh) + strlen(fresh.file);
    if (script) {
        v8->script_bytes -= script->line_ends.len * sizeof(uint32_t);
        arena_drop(lasting, script->line_ends.at);
    }
    script = script ?: memo_put(lasting, &v8->scripts, address, arena_new(lasting, struct script));
    *script = fresh;
    return script;
}

static uint32_t line_at(const struct script *script, uint64_t packed)
{
    uint64_t offset = packed >> 1 & ((1 << OFFSET_BITS) - 1);
    if (!offset || (packed & IS_EXTERNAL) || !script->first_line)
        return 0;
    size_t low = 0;
    for (size_t high = script->line_ends.len; low < high;) {
        size_t middle = (low + high) / 2;
        bool is_before = script->line_ends.at[middle] < offset - 1;
        *(is_before ? &low : &high) = middle + is_before;
    }
    return script->first_line + (uint32_t)low;
}

struct source_frame v8_frame_at(struct arena *arena, struct v8 *v8, uint64_t shared,
                                uint64_t packed)
{
    const char *name = v8_function_name(arena, v8, shared);
    if (!name)
        return (struct source_frame){0};
    struct source_frame frame = {.function = *name ? name : "(anonymous)"};
    uint64_t address = v8_field(v8, shared, v8->is.shared_script);
    if (v8_type(v8, address) == v8->is.debug_type)
        address = v8_field(v8, address, DEBUG_SCRIPT);
    if (v8_type(v8, address) != v8->is.script_type)
        return frame;
    const struct script *script = script_at(arena, v8, address);
    frame.file = script->file;
    frame.line = line_at(script, packed);
    return frame;
}
