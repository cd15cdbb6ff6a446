#include "unwind/files.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/units.h"
#include "proc/vdso.h"
#include "unwind/confined/service.h"

/* All answers are kept, so this bounds the memory that one file can make gctrace use. */
#define MAX_ANSWERED (256 << 20)

struct files *files_new(const struct process *process, const string_vec *debug_directories,
                        struct error *error)
{
    struct sandbox *sandbox = sandbox_new(unwind_service(), error);
    if (!sandbox)
        return NULL;
    struct files *files = arena_new_owner(struct files, .sandbox = sandbox, .generation = 1);
    files->search.root = process_open_file(process, "root", O_PATH | O_DIRECTORY);
    vec_each(directory, debug_directories)
        vec_push(&files->arena, &files->search.directories,
                 arena_strdup(&files->arena, *directory));
    return files;
}

void files_free(struct files *files)
{
    if (!files)
        return;
    sandbox_free(files->sandbox);
    vec_each(file, &files->all)
        file_close(&(*file)->fd);
    file_close(&files->search.root);
    arena_release(&files->arena);
}

struct mapped_file *files_add(struct files *files, const struct process *process,
                              const struct mapping *mapping)
{
    vec_each(file, &files->all)
        if (mapping_same_file(&(*file)->mapping, mapping))
            return *file;
    struct error ignored;
    struct mapped_file *file = arena_new(&files->arena, struct mapped_file);
    *file = (struct mapped_file){.mapping = *mapping,
                                 .number = files->all.len,
                                 .fd = mapping->inode ? mapping_open(process, mapping, &ignored)
                                                      : vdso_open()};
    file->mapping.path = arena_strdup(&files->arena, mapping->path);
    return *vec_push(&files->arena, &files->all, file);
}

static uint64_t offset_of(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}

/* Notices a child that died between two questions, so that the next file is not blamed for it. */
static void notice_idle_death(struct files *files)
{
    struct message unasked = {0};
    struct error ignored;
    if (sandbox_poll(files->sandbox, &unasked, &ignored) < 0)
        files->generation++;
    message_release(&unasked);
}

static int call(struct files *files, struct mapped_file *file, const struct mapping *mapping,
                enum question question, const u64_vec *addresses, struct message *reply,
                struct error *error)
{
    notice_idle_death(files);
    bool is_new = file->sent_to != files->generation;
    file->sent_to = files->generation;
    struct message request = {0};
    message_put_number(&request, file->number);
    message_put_string(&request, is_new ? file->mapping.path : NULL);
    message_put_number(&request, mapping->offset);
    message_put_number(&request, mapping->end - mapping->start);
    message_put_number(&request, question);
    message_put_number(&request, addresses->len);
    vec_each(address, addresses)
        message_put_number(&request, offset_of(mapping, *address));
    return sandbox_call(files->sandbox, &request, is_new ? file->fd : -1, &files->search, reply,
                        error);
}

static int take_answers(struct files *files, struct mapped_file *file, const struct message *reply,
                        enum question question, size_t count, void **answers, struct error *error)
{
    file->answered += reply->bytes.len;
    if (file->answered > MAX_ANSWERED)
        return fail(error, "its names and lines take more than %s", human_bytes(MAX_ANSWERED).text);
    struct cursor cursor = message_cursor(reply);
    for (size_t i = 0; i < count; i++)
        answers[i] = answer_take(question, &cursor, &files->arena);
    return cursor_done(&cursor) ? 0 : fail(error, "the parser's answer makes no sense");
}

static void give_up(struct files *files, struct mapped_file *file, const struct error *error)
{
    file->failure = error_text(&files->arena, error);
    file_close(&file->fd);
    sandbox_stop(files->sandbox);
    files->generation++;
}

void files_ask(struct files *files, struct mapped_file *file, const struct mapping *mapping,
               enum question question, const u64_vec *addresses, void **answers)
{
    struct message reply = {0};
    struct error error;
    if (file->fd >= 0 &&
        (call(files, file, mapping, question, addresses, &reply, &error) < 0 ||
         take_answers(files, file, &reply, question, addresses->len, answers, &error) < 0))
        give_up(files, file, &error);
    message_release(&reply);
    for (size_t i = 0; file->fd < 0 && i < addresses->len; i++)
        answers[i] = answer_without_file(question, &files->arena, file->mapping.path,
                                         offset_of(mapping, addresses->at[i]));
}
