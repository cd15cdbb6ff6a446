/* What a client's Accept and Accept-Encoding headers ask for. Either may be NULL. */
#pragma once

#include "metrics/exposition.h"

/* The one with the highest q, of equals the first named, and the text format if none is. */
const struct exposition *negotiate_exposition(const char *accept);
bool negotiate_gzip(const char *accept_encoding);
