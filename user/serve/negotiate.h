/* What a client's Accept and Accept-Encoding headers ask for. Either may be NULL. */
#pragma once

#include "metrics/exposition.h"

/* The format with the highest q, and of equals the first named. The default is the text format. */
const struct exposition *negotiate_exposition(const char *accept);
bool negotiate_gzip(const char *accept_encoding);
