/* Takes from the calling process all that a parser does not need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Afterwards it can allocate so much more memory, read and map the descriptors that it is sent, and
 * talk on the channel, which is its standard input. False if any of that could not be enforced.
 */
bool confine(int channel, size_t memory);
