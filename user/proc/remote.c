#include "proc/remote.h"

#include <string.h>
#include <sys/param.h>

#define LINE_BYTES 1024
#define LINES 4093 /* a prime, because runtimes align what they map */

struct remote_line {
    uint64_t number, generation;
    bool is_readable;
    uint8_t bytes[LINE_BYTES];
};

struct remote remote_new(struct arena *arena, struct memory memory)
{
    return (struct remote){memory, arena_array(arena, struct remote_line, LINES), .generation = 1};
}

void remote_forget(struct remote *remote)
{
    remote->generation++;
}

void remote_allow(struct remote *remote, size_t reads)
{
    remote->reads_left = reads;
    remote->failed = false;
}

/* NULL if it cannot be read. */
static const uint8_t *line_at(struct remote *remote, uint64_t number)
{
    struct remote_line *line = &remote->lines[number % LINES];
    if (!remote->reads_left)
        return NULL;
    remote->reads_left--;
    if (line->number != number || line->generation != remote->generation) {
        line->number = number;
        line->generation = remote->generation;
        line->is_readable =
            memory_read(remote->memory, number * LINE_BYTES, line->bytes, LINE_BYTES);
    }
    return line->is_readable ? line->bytes : NULL;
}

bool remote_read(struct remote *remote, uint64_t address, void *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        const uint8_t *line = line_at(remote, (address + done) / LINE_BYTES);
        size_t skipped = (address + done) % LINE_BYTES,
               part = MIN(size - done, LINE_BYTES - skipped);
        if (!line) {
            memset(to, 0, size);
            remote->failed = true;
            return false;
        }
        memcpy((uint8_t *)to + done, line + skipped, part);
        done += part;
    }
    return true;
}

uint64_t remote_number(struct remote *remote, uint64_t address, size_t size)
{
    uint64_t number = 0;
    remote_read(remote, address, &number, MIN(size, sizeof(number)));
    return number;
}

uint64_t remote_word(struct remote *remote, uint64_t address)
{
    return remote_number(remote, address, sizeof(uint64_t));
}

int32_t remote_int(struct remote *remote, uint64_t address)
{
    return (int32_t)remote_number(remote, address, sizeof(int32_t));
}

char *remote_text(struct arena *arena, struct remote *remote, uint64_t address, size_t most)
{
    char *text = arena_array(arena, char, most + 1);
    for (size_t done = 0, part; done < most && strlen(text) == done; done += part) {
        part = MIN(most - done, LINE_BYTES - (address + done) % LINE_BYTES);
        remote_read(remote, address + done, text + done, part);
    }
    return text;
}
