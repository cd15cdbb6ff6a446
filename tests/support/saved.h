/*
 * The recordings in tests/recordings. Whether a share of time passes a threshold depends on the
 * machine, so slow tests check that live, and the gate checks what they once recorded. To renew
 * one, run its slow test on a quiet machine, with GCTRACE_TEST_SAVE_IN naming a folder.
 */
#pragma once

#include "support/json.h"

/*
 * If that variable is set, saves it as SUITE-TEST-N.json, where N counts the calls from 1. It
 * leaves out the conclusions, the list of pauses, and the folders in the command.
 */
void saved_offer(json_t *recording);
/* The file with this name, which is without its ending. */
const char *saved_path(const char *name);
/* Its one process, with the conclusions that `gctrace report` draws now. */
json_t *saved_process(const char *name);
