/* Whole messages over a stream socket, each with a kind and perhaps a descriptor. */
#pragma once

#include "sandbox/message.h"

enum message_kind {
    MESSAGE_REQUEST,
    MESSAGE_ANSWER,
    MESSAGE_QUERY, /* the child asks for a debug file */
    MESSAGE_FILE,  /* the parent's reply to that */
};

enum transfer {
    TRANSFER_DONE,
    TRANSFER_PENDING, /* only if the socket does not block: call again when it is ready */
    TRANSFER_BROKEN,
    TRANSFER_TOO_LONG,
};

/* A message on its way in or out. */
struct parcel {
    struct {
        uint64_t kind, size;
    } header;
    struct message message;
    int fd;       /* the parcel's own, or -1 */
    size_t moved; /* of the header and the message together */
};

#define EMPTY_PARCEL ((struct parcel){.fd = -1})

/* Takes over the message and the descriptor. */
struct parcel parcel_of(enum message_kind kind, struct message *message, int fd);
/* Leaves it empty. */
void parcel_release(struct parcel *parcel);

enum transfer channel_send(int socket, struct parcel *parcel);
/* Fills an empty parcel. Without takes_fd, the kernel discards a descriptor that comes with it. */
enum transfer channel_receive(int socket, struct parcel *parcel, size_t longest, bool takes_fd);
