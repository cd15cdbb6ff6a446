#include "sandbox/service.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "sandbox/channel.h"
#include "sandbox/confine.h"

#define CHANNEL STDIN_FILENO

static void send_or_exit(enum message_kind kind, struct message *message)
{
    struct parcel parcel = parcel_of(kind, message, -1);
    if (channel_send(CHANNEL, &parcel) != TRANSFER_DONE)
        _exit(0);
    parcel_release(&parcel);
}

static struct parcel receive_or_exit(void)
{
    struct parcel parcel = EMPTY_PARCEL;
    if (channel_receive(CHANNEL, &parcel, SIZE_MAX, true) != TRANSFER_DONE)
        _exit(0);
    return parcel;
}

static struct debug_candidate ask_parent(struct arena *arena, const struct debug_query *query)
{
    struct message message = {0};
    message_put_number(&message, query->place);
    message_put_number(&message, query->directory);
    message_put_string(&message, query->name);
    send_or_exit(MESSAGE_QUERY, &message);
    struct parcel reply = receive_or_exit();
    struct cursor cursor = message_cursor(&reply.message);
    struct debug_candidate candidate = {reply.fd, cursor_optional_string(&cursor, arena, SIZE_MAX)};
    message_release(&reply.message);
    return candidate;
}

/* An arena aborts when malloc() fails. The exit status lets the parent tell that from a crash. */
static void on_abort(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): POSIX allows errno in a handler. */
    _exit(errno == ENOMEM ? SANDBOX_OUT_OF_MEMORY : 1);
}

/* SIGPROF ends the process when the time is up. */
static void allow_cpu(uint64_t ns)
{
    struct timeval time = {(time_t)(ns / NS_PER_S), (suseconds_t)(ns % NS_PER_S / NS_PER_US)};
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = time}, NULL);
}

void service_run_if_named(const struct sandbox_service *service, int argc, char **argv)
{
    if (argc != 2 || !text_equal(argv[0], SANDBOX_PROGRAM) || !text_equal(argv[1], service->name))
        return;
    prctl(PR_SET_NAME, SANDBOX_PROGRAM);
    signal(SIGABRT, on_abort);
    if (!confine(CHANNEL, service->memory))
        _exit(SANDBOX_UNCONFINED);
    const struct debug_search search = {.root = -1, .ask = ask_parent};
    struct sandbox_request request = {.search = &search};
    for (;;) {
        struct parcel parcel = receive_or_exit();
        struct message answer = {0};
        request.cursor = message_cursor(&parcel.message);
        request.fd = parcel.fd;
        allow_cpu(service->cpu_ns);
        service->answer(&request, &answer);
        parcel.fd = request.fd;
        parcel_release(&parcel);
        send_or_exit(MESSAGE_ANSWER, &answer);
    }
}
