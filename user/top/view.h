/* What `gctrace top` shows on a terminal, and what its keys do. */
#pragma once

#include "profile/catalog.h"
#include "top/board.h"

#define VIEW_LEAST_PAUSE_NS NS_PER_MS

/* A process before and after an exec are two, and so are two runtimes in one process. */
struct process_key {
    int pid;
    uint64_t started_unix_ns;
};

/* Zeroed but for the catalog, it is ready. */
struct view {
    const struct catalog *catalog;
    struct snapshot shown;
    struct snapshot older, newer; /* what is shown happened since the first of these */
    enum board_order order;
    struct process_key chosen; /* pid 0 follows whichever comes first */
    bool is_open;              /* the chosen process is shown by itself */
    size_t scrolled;
    struct error failure; /* the latest */

    struct arena arena;
    VEC(struct pause_lines *) pauses;
};

void view_release(struct view *view);
/* Takes over a snapshot of the running processes. */
void view_update(struct view *view, struct snapshot *now);
void view_add_pause(struct view *view, const struct process_stats *process,
                    const struct pause_event *pause);
/* Returns false for the key that quits. */
bool view_press(struct view *view, int key);
void view_draw(struct view *view);
