#include "unwind/confined/service.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memo.h"
#include "base/units.h"
#include "unwind/answers.h"
#include "unwind/confined/image.h"

struct images {
    struct arena arena;
    struct memo by_number;
};

static struct image *take_image(struct sandbox_request *request)
{
    if (!request->state)
        request->state = arena_new_owner(struct images);
    struct images *images = request->state;
    uint64_t number = cursor_number(&request->cursor, UINT64_MAX);
    const char *path = cursor_optional_string(&request->cursor, &images->arena, SIZE_MAX);
    if (!path)
        return memo_get(&images->by_number, number);
    struct image *image = image_open(request->fd, path, request->search);
    request->fd = -1;
    return memo_put(&images->arena, &images->by_number, number, image);
}

static void answer_one(struct image *image, enum question question, uint64_t address,
                       struct message *message)
{
    struct arena scratch = {0};
    errno = 0;
    if (question == ASK_RULE) {
        struct frame_rule rule = image_rule(image, address);
        answer_put_rule(message, &rule);
    } else if (question == ASK_NAME) {
        answer_put_text(message, image_function(image, &scratch, address));
    } else if (question == ASK_TYPE) {
        answer_put_text(message, image_allocated_type(image, &scratch, address) ?: "");
    } else {
        frame_vec frames = image_frames(image, &scratch, address);
        answer_put_frames(message, &frames);
    }
    /* libdw treats a table that it had no memory for as absent, which would give wrong answers. */
    if (errno == ENOMEM)
        abort();
    arena_release(&scratch);
}

static void answer(struct sandbox_request *request, struct message *message)
{
    struct cursor *cursor = &request->cursor;
    struct image *image = take_image(request);
    uint64_t start = cursor_number(cursor, UINT64_MAX);
    uint64_t size = cursor_number(cursor, UINT64_MAX);
    uint64_t shift = image_shift(image, start, size);
    enum question question = (enum question)cursor_number(cursor, QUESTIONS - 1);
    for (size_t left = cursor_count(cursor, SIZE_MAX); left; left--)
        answer_one(image, question, cursor_number(cursor, UINT64_MAX) + shift, message);
}

/* The memory is for all files of a process, and most of it for their DWARF once it is inflated. */
SANDBOX_SERVICE(unwinding, .answer = answer, .memory = 4ULL << 30, .cpu_ns = 20 * NS_PER_S,
                .wall_ns = 120 * NS_PER_S, .longest_answer = 64 << 20)

const struct sandbox_service *unwind_service(void)
{
    return &unwinding;
}
