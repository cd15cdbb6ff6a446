/* Keeps the process of a notice waiting while its new code is probed, unseen by its parent. */
#pragma once

#include "kernel/engine.h"

struct holder;

/* The engine must outlive it. */
struct holder *holder_open(struct engine *engine, struct error *error);
/* Lets go of every thread that it still holds. */
void holder_free(struct holder *holder);

/* Whether the notice's thread has got no further than the notice, and waits for its release. */
bool holder_has(struct holder *holder, const struct gct_notice *notice);
/* Call it once for every notice. Without a holder, it ends only a hold by signal. */
void holder_release(struct holder *holder, const struct gct_notice *notice);
