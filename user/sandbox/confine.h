/* Takes from the calling process all that a parser does not need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Afterwards the process can only allocate `memory` more bytes, read and map the descriptors that
 * it is sent, and talk on the channel, its standard input. False if any limit could not be
 * enforced.
 */
bool confine(int channel, size_t memory);
