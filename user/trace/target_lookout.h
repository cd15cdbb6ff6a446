/* Has the sampler watch a target while its probes are out, and turns what it sees into pauses. */
#pragma once

#include "trace/target.h"

/* Turns the sampler on or off for the target, as the state of its gates requires. */
void lookout_adjust(struct target *target, const struct process *process);
/* Looks at the threads that are not running, if that is due. Returns when it next is. */
uint64_t lookout_poll(struct target *target);
/* Takes in what the sampler has sent. With `is_last`, that is all that there will be. */
void lookout_read(struct target *target, bool is_last);
void lookout_end(struct target *target);
/* Appends the long pauses that no probe saw begin, and that have not ended by `now`. */
void lookout_add_open_pauses(struct arena *arena, const struct target *target, uint64_t now,
                             open_pause_vec *pauses);
