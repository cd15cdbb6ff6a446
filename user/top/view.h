/* What `gctrace top` shows on a terminal, and what its keys do. */
#pragma once

#include "model/recent.h"
#include "profile/catalog.h"
#include "top/board.h"

#define VIEW_WINDOW_NS RECENT_STEP_NS
#define VIEW_LEAST_PAUSE_NS NS_PER_MS

/* Set the catalog and recent.window_ns, and zero the rest. */
struct view {
    const struct catalog *catalog;
    struct snapshot shown;
    struct recent recent;
    enum board_order order;
    struct process_labels chosen; /* without strings; pid 0 follows whichever comes first */
    bool is_open;                 /* the chosen process is shown by itself */
    size_t scrolled;
    struct error failure; /* the latest */
};

void view_release(struct view *view);
/* Takes a snapshot of the running processes. */
void view_update(struct view *view, const struct snapshot *now);
/* Returns false for the key that quits. */
bool view_press(struct view *view, int key);
void view_draw(struct view *view);
