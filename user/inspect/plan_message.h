/* A plan as bytes, and the checks on one that comes out of a sandbox. */
#pragma once

#include "binary/elf/layout.h"
#include "plan/plan.h"
#include "sandbox/message.h"

#define PLAN_MAX_SITES 65536
#define PLAN_MAX_LABELS 65536
#define PLAN_MAX_RESULTS 65536
#define PLAN_MAX_VARIABLES 256
#define PLAN_MAX_TEXT ((size_t)1 << 20)

/* Accepts NULL. */
void plan_put(struct message *message, const struct plan *plan);
/*
 * Returns NULL if NULL was sent, or if the plan is refused, which makes the cursor bad. In a plan
 * that is accepted, each site lies in the file's code and each semaphore in its writable data, and
 * the ops are well formed and use only the plan's labels.
 */
struct plan *plan_take(struct cursor *cursor, const char *file, const layout *parts);
