#include "sandbox/message.h"

#include <string.h>

void message_put(struct message *message, const void *data, size_t size)
{
    if (!size)
        return;
    size_t len = message->bytes.len;
    if (size > message->bytes.cap - len) {
        message->bytes.cap = 2 * len + size;
        uint8_t *grown = arena_alloc(&message->arena, message->bytes.cap, 1);
        if (len)
            memcpy(grown, message->bytes.at, len);
        arena_drop(&message->arena, message->bytes.at);
        message->bytes.at = grown;
    }
    memcpy(message->bytes.at + len, data, size);
    message->bytes.len += size;
}

void message_put_number(struct message *message, uint64_t number)
{
    message_put(message, &number, sizeof(number));
}

/* The length goes first, plus one so that 0 can stand for NULL. */
void message_put_string(struct message *message, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    message_put_number(message, text ? length + 1 : 0);
    message_put(message, text, length);
}

void message_put_strings(struct message *message, const string_vec *texts)
{
    message_put_number(message, texts->len);
    vec_each(text, texts)
        message_put_string(message, *text);
}

void message_release(struct message *message)
{
    arena_release(&message->arena);
    *message = (struct message){0};
}

struct cursor message_cursor(const struct message *message)
{
    return (struct cursor){.at = message->bytes.at, .left = message->bytes.len};
}

bool cursor_require(struct cursor *cursor, bool condition)
{
    cursor->bad |= !condition;
    return !cursor->bad;
}

void cursor_take(struct cursor *cursor, void *to, size_t size)
{
    if (!size)
        return;
    if (!cursor_require(cursor, size <= cursor->left)) {
        memset(to, 0, size);
        return;
    }
    memcpy(to, cursor->at, size);
    cursor->at += size;
    cursor->left -= size;
}

uint64_t cursor_number(struct cursor *cursor, uint64_t most)
{
    uint64_t number;
    cursor_take(cursor, &number, sizeof(number));
    return cursor_require(cursor, number <= most) ? number : 0;
}

bool cursor_flag(struct cursor *cursor)
{
    return cursor_number(cursor, 1);
}

size_t cursor_count(struct cursor *cursor, size_t most)
{
    size_t count = cursor_number(cursor, most);
    return cursor_require(cursor, count <= cursor->left) ? count : 0;
}

const char *cursor_optional_string(struct cursor *cursor, struct arena *arena, size_t longest)
{
    size_t size = cursor_number(cursor, UINT64_MAX);
    if (!size || !cursor_require(cursor, size - 1 <= longest && size - 1 <= cursor->left))
        return NULL;
    char *text = arena_alloc(arena, size, 1);
    cursor_take(cursor, text, size - 1);
    return text;
}

const char *cursor_string(struct cursor *cursor, struct arena *arena, size_t longest)
{
    const char *text = cursor_optional_string(cursor, arena, longest);
    cursor_require(cursor, text);
    return text ?: "";
}

string_vec cursor_strings(struct cursor *cursor, struct arena *arena, size_t most, size_t longest)
{
    string_vec texts = {0};
    for (size_t left = cursor_count(cursor, most); left && !cursor->bad; left--)
        vec_push(arena, &texts, cursor_string(cursor, arena, longest));
    return texts;
}

bool cursor_done(const struct cursor *cursor)
{
    return !cursor->bad && !cursor->left;
}
