/*
 * A connection carries one request and has a fixed time for it. libmicrohttpd's timeout restarts
 * with every byte, and at its connection limit newcomers wait, so this file enforces both limits.
 */
#include "serve/http.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "serve/negotiate.h"
#include "serve/scrape.h"

#define MAX_CLIENTS 64
#define REQUEST_NS (5 * NS_PER_S)
#define CONNECTION_NS (15 * NS_PER_S)
/* Holds the request, then each chunk of the answer. */
#define CONNECTION_BYTES ((size_t)32 * 1024)
#define SEND_BUFFER_BYTES (32 * 1024)

struct client {
    struct MHD_Connection *connection; /* NULL in a free place */
    uint64_t opened_ns;
    bool has_asked;
};

struct http {
    struct arena arena;
    struct loop *loop;
    struct MHD_Daemon *daemon;
    const char *address;
    struct scrapes scrapes;
    struct client clients[MAX_CLIENTS];
    unsigned connections; /* with those that are cut off but not yet closed */
    int unfinished;       /* an eventfd that is readable while the daemon has work left */
    struct watch sockets, resumption, timer;
};

static struct client *find_client(struct http *http, const struct MHD_Connection *connection)
{
    for (struct client *client = http->clients; client < http->clients + MAX_CLIENTS; client++)
        if (client->connection == connection)
            return client;
    return NULL;
}

/* The daemon sees the socket end, and closes it. */
static void hang_up(struct MHD_Connection *connection)
{
    shutdown(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
             SHUT_RDWR);
}

static void cut_off(struct client *client)
{
    hang_up(client->connection);
    *client = (struct client){0};
}

/* Cuts off the oldest of the silent or of the reading clients, whichever there are more of. */
static struct client *make_room(struct http *http)
{
    size_t reading = 0;
    for (struct client *client = http->clients; client < http->clients + MAX_CLIENTS; client++)
        reading += client->has_asked;
    bool among_readers = reading > MAX_CLIENTS / 2;
    struct client *oldest = http->clients;
    for (struct client *client = http->clients; client < http->clients + MAX_CLIENTS; client++)
        if (client->has_asked == among_readers &&
            (oldest->has_asked != among_readers || client->opened_ns < oldest->opened_ns))
            oldest = client;
    cut_off(oldest);
    return oldest;
}

static void run_daemon(void *context)
{
    struct http *http = context;
    eventfd_t ignored;
    eventfd_read(http->unfinished, &ignored);
    MHD_run(http->daemon);
    /* The sockets are edge-triggered, so wake the loop if work is left. Tracing runs in between. */
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(http->daemon, &wait_ms) == MHD_YES && wait_ms == 0)
        eventfd_write(http->unfinished, 1);
}

static void cut_off_late_clients(void *context)
{
    struct http *http = context;
    uint64_t now = monotonic_ns();
    for (struct client *client = http->clients; client < http->clients + MAX_CLIENTS; client++)
        if (client->connection &&
            now - client->opened_ns > (client->has_asked ? CONNECTION_NS : REQUEST_NS))
            cut_off(client);
    run_daemon(http);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **unused,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)unused;
    struct http *http = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        struct client *client = find_client(http, connection);
        if (client)
            *client = (struct client){0};
        if (--http->connections == 0)
            loop_remove(http->loop, &http->timer);
        return;
    }
    http->connections++;
    struct error error;
    if (!http->timer.active &&
        loop_every(http->loop, &http->timer, NS_PER_S, cut_off_late_clients, http, &error) < 0) {
        hang_up(connection);
        return;
    }
    struct client *client = find_client(http, NULL);
    if (!client)
        client = make_room(http);
    *client = (struct client){.connection = connection, .opened_ns = monotonic_ns()};
}

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     const char *type, struct MHD_Response *response)
{
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
                                 const char *text)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    return response ? send_response(connection, status, "text/plain; charset=utf-8", response)
                    : MHD_NO;
}

static ssize_t read_body(void *scrape, uint64_t position, char *buffer, size_t size)
{
    (void)position;
    size_t written = scrape_read(scrape, buffer, size);
    return written ? (ssize_t)written : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_body(void *scrape)
{
    scrape_free(scrape);
}

static enum MHD_Result send_metrics(struct http *http, struct MHD_Connection *connection)
{
    const struct exposition *exposition = negotiate_exposition(
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT));
    bool gzip = negotiate_gzip(
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    struct scrape *scrape = scrape_open(&http->scrapes, exposition, gzip);
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, CONNECTION_BYTES, read_body, scrape, free_body);
    if (!response) {
        scrape_free(scrape);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_VARY, "Accept, Accept-Encoding");
    if (gzip)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return send_response(connection, MHD_HTTP_OK, exposition->content_type, response);
}

/* Answers as soon as the headers are in, so a request's body is never read. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  /* NOLINTNEXTLINE(readability-non-const-parameter) */
                                  const char *body, size_t *body_size, void **state)
{
    (void)version, (void)body, (void)body_size, (void)state;
    struct http *http = context;
    struct client *client = find_client(http, connection);
    if (!client)
        return MHD_NO;
    client->has_asked = true;
    bool metrics = text_equal(path, "/metrics");
    if (!metrics && !text_equal(path, "/healthz"))
        return send_text(connection, MHD_HTTP_NOT_FOUND, "There are /metrics and /healthz.\n");
    if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD))
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET or HEAD.\n");
    return metrics ? send_metrics(http, connection) : send_text(connection, MHD_HTTP_OK, "ok\n");
}

static struct addrinfo *resolve(struct arena *arena, const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    size_t length = colon ? (size_t)(colon - address) : 0;
    bool bracketed = length > 2 && address[0] == '[' && address[length - 1] == ']';
    const char *host = arena_strndup(arena, address + bracketed, bracketed ? length - 2 : length);
    uint64_t port;
    if (!colon || !parse_number(colon + 1, 0, UINT16_MAX, &port) ||
        (!bracketed && strpbrk(host, ":[]"))) {
        error_set(error, 0, "--listen takes HOST:PORT, [IPV6]:PORT or :PORT, not \"%s\"", address);
        error->code = EINVAL;
        return NULL;
    }
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int status = getaddrinfo(*host ? host : "127.0.0.1", colon + 1, &hints, &found);
    if (status == 0)
        return found;
    error_set(error, 0, "cannot listen on %s: %s", address, gai_strerror(status));
    error_advise(error, "give --listen an address of this host, such as 127.0.0.1:9780");
    return NULL;
}

static int listen_on(const struct addrinfo *where, const char *address, struct error *error)
{
    int fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Left alone, the kernel would keep megabytes for each client that does not read. */
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int)) == 0 &&
        bind(fd, where->ai_addr, where->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    error_set(error, errno, "cannot listen on %s", address);
    file_close(&fd);
    return advise(error, "choose another address or port with --listen");
}

static int learn_address(struct http *http, int fd, struct error *error)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof(bound);
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&bound, &size) < 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return fail(error, "cannot tell which address the server has");
    http->address =
        arena_printf(&http->arena, bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return 0;
}

static int start(struct http *http, const char *address, struct error *error)
{
    struct addrinfo *where = resolve(&http->arena, address, error);
    if (!where)
        return -1;
    int fd = listen_on(where, address, error);
    freeaddrinfo(where);
    if (fd < 0 || learn_address(http, fd, error) < 0) {
        file_close(&fd);
        return -1;
    }
    /* The daemon takes the socket over. */
    http->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, 2U * MAX_CLIENTS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        CONNECTION_BYTES, MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_END);
    if (!http->daemon)
        return fail(error, "libmicrohttpd cannot start a server on %s", http->address);
    http->unfinished = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (http->unfinished < 0)
        return fail_errno(error, errno, "cannot start a server on %s", http->address);
    int sockets = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    if (loop_add(http->loop, &http->sockets, sockets, run_daemon, http, error) < 0)
        return -1;
    return loop_add(http->loop, &http->resumption, http->unfinished, run_daemon, http, error);
}

struct http *http_open(struct loop *loop, const char *address, struct supplier supplier,
                       struct error *error)
{
    struct http *http =
        arena_new_owner(struct http, .loop = loop, .scrapes.supplier = supplier, .unfinished = -1);
    if (start(http, address, error) == 0)
        return http;
    http_free(http);
    return NULL;
}

void http_free(struct http *http)
{
    if (!http)
        return;
    loop_remove(http->loop, &http->sockets);
    loop_remove(http->loop, &http->resumption);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    loop_remove(http->loop, &http->timer);
    file_close(&http->unfinished);
    arena_release(&http->arena);
}

const char *http_address(const struct http *http)
{
    return http->address;
}
