/*
 * What privileged code reads of a file and of a sandbox's answer. The input is an ELF file for the
 * reader of program headers, and also a list of changes to a sound answer about that file.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/input.h"
#include "inspect/protocol.h"

#define MOST_CHANGES 4

static void write_answer(struct message *message, const struct loaded_part *part,
                         const struct catalog *catalog)
{
    struct inspection answer = {.plan = plan_new("input")};
    struct plan *plan = answer.plan;
    for (uint64_t i = 0; i < 2; i++) {
        struct site *site = vec_push(
            &plan->arena, &plan->sites,
            {.address = part->address + 8 * i, .offset = part->offset + 8 * i, .length = 4});
        vec_push(&plan->arena, &site->ops,
                 {.address = site->address,
                  .label = labels_add(&plan->labels, "label"),
                  .flags = GCT_LAST});
    }
    vec_push(&plan->arena, &plan->results, {.path = "path", .how = "how"});
    vec_push(&answer.arena, &answer.libraries, "library");
    inspection_put(message, &answer, catalog);
    inspection_release(&answer);
}

/* The changes are at the end of the input: two bytes for the place, and one for the value. */
static void change(struct message *message, const uint8_t *data, size_t size)
{
    for (size_t i = 1; i <= data[size - 1] % (MOST_CHANGES + 1) && 3 * i < size; i++) {
        const uint8_t *at = data + size - 1 - 3 * i;
        message->bytes.at[(size_t)(at[0] | at[1] << 8) % message->bytes.len] = at[2];
    }
}

/* The kernel gets these offsets and ops. */
static void use_plan(const struct plan *plan, size_t file_size)
{
    struct labels shared = {0};
    vec_each(site, &plan->sites) {
        require(site->offset < file_size && site->length <= file_size - site->offset);
        require(site->semaphore < file_size);
        require(site->ops.at[site->ops.len - 1].flags & GCT_LAST);
        vec_each(op, &site->ops) {
            labels_import(&shared, &plan->labels, op->label, op->choices);
            labels_import(&shared, &plan->labels, op->other_label, 0);
        }
    }
    labels_release(&shared);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    struct arena arena = {0};
    struct error error;
    layout parts = {0};
    layout_read(&arena, fd, "input", &parts, &error);
    vec_each(part, &parts) {
        require(part->offset < size && part->size <= size - part->offset);
        const char *text = layout_string(&arena, &parts, fd, part->address + part->size / 2);
        require(!text || strlen(text) < LAYOUT_MAX_STRING);

        const struct catalog catalog = {0};
        struct message message = {0};
        struct inspection answer = {0};
        write_answer(&message, part, &catalog);
        change(&message, data, size);
        if (inspection_take(&message, &answer, &(struct plan_question){.path = "input"}, &catalog,
                            &parts) &&
            answer.plan)
            use_plan(answer.plan, size);
        inspection_release(&answer);
        message_release(&message);
    }
    arena_release(&arena);
    close(fd);
    return 0;
}
