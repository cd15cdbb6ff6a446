/* The parent's side of a child's queries for debug files. */
#pragma once

#include "binary/elf/debug_search.h"
#include "sandbox/channel.h"

/* False if the message is no query. The name goes into the message's own arena. */
bool query_take(struct message *message, struct debug_query *query);
/* The reply, with the file if there is one. Without a search there is none. */
struct parcel query_reply(const struct debug_search *search, const struct debug_query *query);
/*
 * For DEBUG_ON_SERVER, which can take minutes. A thread makes the reply and sends it to the socket
 * that this returns, which does not block. Closing that abandons it. Returns -1 on failure.
 */
int query_download(const char *build_id);
