/* The parent's side of a child's queries for debug files. */
#pragma once

#include "binary/elf/debug_search.h"
#include "sandbox/channel.h"

/* False if the message is no query. The name goes into the message's own arena. */
bool query_take(struct message *message, struct debug_query *query);
/* The reply to a query, with the file if one was found. A NULL search finds nothing. */
struct parcel query_reply(const struct debug_search *search, const struct debug_query *query);
/*
 * Starts a DEBUG_ON_SERVER query on a thread, since it can take minutes. Returns a non-blocking
 * socket on which the reply will arrive, or -1. Closing the socket abandons the download.
 */
int query_download(const char *build_id);
