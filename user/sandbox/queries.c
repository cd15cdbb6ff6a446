#include "sandbox/queries.h"

#include <limits.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/thread.h"

#define MAX_NAME ((size_t)4 * PATH_MAX)

bool query_take(struct message *message, struct debug_query *query)
{
    struct cursor cursor = message_cursor(message);
    query->place = (enum debug_place)cursor_number(&cursor, DEBUG_PLACES - 1);
    query->directory = cursor_number(&cursor, SIZE_MAX);
    query->name = cursor_string(&cursor, &message->arena, MAX_NAME);
    return cursor_done(&cursor);
}

struct parcel query_reply(const struct debug_search *search, const struct debug_query *query)
{
    struct message reply = {0};
    struct debug_candidate found = search ? debug_search_open(search, &reply.arena, query)
                                          : (struct debug_candidate){.fd = -1};
    message_put_string(&reply, found.path);
    return parcel_of(MESSAGE_FILE, &reply, found.fd < 0 ? -1 : found.fd);
}

/* The thread shares nothing with the one that started it. */
struct download {
    struct arena arena;
    struct debug_query query;
    int socket;
};

static void *run_download(void *context)
{
    struct download *download = context;
    struct parcel reply = query_reply(&(struct debug_search){.root = -1}, &download->query);
    channel_send(download->socket, &reply); /* an empty socket has room for it */
    parcel_release(&reply);
    close(download->socket);
    arena_release(&download->arena);
    return NULL;
}

int query_download(const char *build_id)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;
    struct download *download = arena_new_owner(struct download, .socket = ends[1]);
    download->query = (struct debug_query){.place = DEBUG_ON_SERVER,
                                           .name = arena_strdup(&download->arena, build_id)};
    if (thread_start(NULL, run_download, download) == 0)
        return ends[0];
    arena_release(&download->arena);
    close(ends[0]);
    close(ends[1]);
    return -1;
}
