#include "sandbox/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/file.h"

union control {
    char room[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
};

struct parcel parcel_of(enum message_kind kind, struct message *message, int fd)
{
    struct parcel parcel = {.header = {kind, message->bytes.len}, .message = *message, .fd = fd};
    *message = (struct message){0};
    return parcel;
}

void parcel_release(struct parcel *parcel)
{
    message_release(&parcel->message);
    file_close(&parcel->fd);
    *parcel = EMPTY_PARCEL;
}

/* What is left of the header or, after that, of the message. */
static struct iovec next_part(struct parcel *parcel)
{
    if (parcel->moved < sizeof(parcel->header))
        return (struct iovec){(char *)&parcel->header + parcel->moved,
                              sizeof(parcel->header) - parcel->moved};
    size_t done = parcel->moved - sizeof(parcel->header), left = parcel->message.bytes.len - done;
    return (struct iovec){left ? parcel->message.bytes.at + done : NULL, left};
}

static enum transfer interruption(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR) ? TRANSFER_PENDING : TRANSFER_BROKEN;
}

enum transfer channel_send(int socket, struct parcel *parcel)
{
    for (struct iovec part; (part = next_part(parcel)).iov_len;) {
        union control control = {0};
        struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
        if (!parcel->moved && parcel->fd >= 0) {
            control.header.cmsg_len = CMSG_LEN(sizeof(int));
            control.header.cmsg_level = SOL_SOCKET;
            control.header.cmsg_type = SCM_RIGHTS;
            memcpy(control.room + CMSG_LEN(0), &parcel->fd, sizeof(int));
            envelope.msg_control = &control;
            envelope.msg_controllen = sizeof(control);
        }
        ssize_t sent = sendmsg(socket, &envelope, MSG_NOSIGNAL);
        if (sent <= 0)
            return interruption(sent);
        parcel->moved += (size_t)sent;
    }
    return TRANSFER_DONE;
}

enum transfer channel_receive(int socket, struct parcel *parcel, size_t longest, bool takes_fd)
{
    for (struct iovec part; (part = next_part(parcel)).iov_len;) {
        union control control = {0};
        struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
        if (!parcel->moved && takes_fd) {
            envelope.msg_control = &control;
            envelope.msg_controllen = sizeof(control);
        }
        ssize_t got = recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC);
        if (got <= 0)
            return interruption(got);
        if (control.header.cmsg_type == SCM_RIGHTS)
            memcpy(&parcel->fd, control.room + CMSG_LEN(0), sizeof(int));
        parcel->moved += (size_t)got;
        if (parcel->moved != sizeof(parcel->header))
            continue;
        if (parcel->header.size > longest)
            return TRANSFER_TOO_LONG;
        struct message *message = &parcel->message;
        message->bytes.len = message->bytes.cap = parcel->header.size;
        message->bytes.at = arena_alloc(&message->arena, message->bytes.len, 1);
    }
    return TRANSFER_DONE;
}
