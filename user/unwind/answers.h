/* What a sandbox can be asked about an address in a file, and how its answers cross. */
#pragma once

#include "model/snapshot.h"
#include "sandbox/message.h"
#include "unwind/rule.h"

#define MAX_INLINED 128    /* frames at one address, besides the function that holds the code */
#define LONGEST_TEXT 16384 /* of a name or a path; a longer one is cut */

/* Each comment gives the type of the answer. */
enum question {
    ASK_RULE,   /* struct frame_rule */
    ASK_NAME,   /* a string: the function's */
    ASK_FRAMES, /* frame_vec: inlined ones first, and always at least one */
    ASK_TYPE,   /* a string: the type that the call allocates; empty if that is not known */
    QUESTIONS,
};

void answer_put_rule(struct message *message, const struct frame_rule *rule);
void answer_put_text(struct message *message, const char *text);
void answer_put_frames(struct message *message, const frame_vec *frames);

/* Never NULL. Unless the cursor is bad afterwards, the answer is within its limits. */
void *answer_take(enum question question, struct cursor *cursor, struct arena *arena);
/* The answer for a file that cannot be read. */
void *answer_without_file(enum question question, struct arena *arena, const char *path,
                          uint64_t offset);
/* "libfoo.so+0x1234" */
char *name_by_place(struct arena *arena, const char *path, uint64_t address);
