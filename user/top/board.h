/* Processes as a ranked table: what `gctrace top` prints, or draws. */
#pragma once

#include "model/snapshot.h"

enum board_order {
    BY_PAUSED,
    BY_LONGEST,
    BY_RATE,
    BY_WAITING,
    BY_HEAP,
    BOARD_ORDERS,
};

/* The heading of the column. Its first letter is the key that sorts by it. */
const char *board_order_name(enum board_order order);

/* Moves the snapshot's processes, so its services must be grouped afterwards. */
void board_sort(struct snapshot *snapshot, enum board_order order);
/* The headings, then a line for each process. They are printable, and fit if the figures do. */
string_vec board_lines(struct arena *arena, const struct snapshot *snapshot, size_t width);
