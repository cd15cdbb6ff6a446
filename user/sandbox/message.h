/*
 * Bytes that cross between gctrace and a sandbox. Both are the same program, so numbers and plain
 * structs go as they are in memory, and a cursor takes things in the order in which they were put.
 *
 * A cursor trusts nothing. Taking more than there is, or a value beyond its limit, marks it as bad,
 * and from then on all that is taken is zero. So take everything, then ask cursor_done() once.
 */
#pragma once

#include "base/arena.h"

/* Zeroed, it is empty. */
struct message {
    struct arena arena;
    VEC(uint8_t) bytes;
};

void message_put(struct message *message, const void *data, size_t size);
void message_put_number(struct message *message, uint64_t number);
/* Accepts NULL. */
void message_put_string(struct message *message, const char *text);
void message_put_strings(struct message *message, const string_vec *texts);
/* Leaves it empty. */
void message_release(struct message *message);

struct cursor {
    const uint8_t *at;
    size_t left;
    bool bad;
};

struct cursor message_cursor(const struct message *message);
/* Copies raw bytes. Not for a bool, an enum or a pointer, which have invalid bit patterns. */
void cursor_take(struct cursor *cursor, void *to, size_t size);
uint64_t cursor_number(struct cursor *cursor, uint64_t most);
bool cursor_flag(struct cursor *cursor);
/* A count of the items that follow. Each takes a byte or more, so the bytes left bound it too. */
size_t cursor_count(struct cursor *cursor, size_t most);
/* Returns a copy, or NULL if NULL was sent or the cursor is bad. */
const char *cursor_optional_string(struct cursor *cursor, struct arena *arena, size_t longest);
/* Never returns NULL: receiving NULL makes the cursor bad, and a bad cursor gives "". */
const char *cursor_string(struct cursor *cursor, struct arena *arena, size_t longest);
string_vec cursor_strings(struct cursor *cursor, struct arena *arena, size_t most, size_t longest);
/* Makes the cursor bad unless the condition holds. Returns whether it is still good. */
bool cursor_require(struct cursor *cursor, bool condition);
/* Whether all went well and nothing is left over. */
bool cursor_done(const struct cursor *cursor);
