/* The test collector, tests/fixtures/toy.c. */
#pragma once

#include "support/trace.h"

#define TOY_PROFILE "--profile", "tests/fixtures/toy.yaml"

#define TOY_EXPORT "-Wl,--export-dynamic-symbol=toy_version"

/* Builds it with debug information and these flags. */
#define TOY(...) compile_fixture("toy.c", WORDS("gcc", "-g", TOY_EXPORT, __VA_ARGS__))

/* Writes a profile that detects it and has these lines under "probes:", from line 4. */
const char *toy_profile(const char *probes);

/* The phase ran as often as the oracle's span, and took between its inside and outside times. */
void assert_toy_span(json_t *process, const char *phase, json_t *oracle, const char *span);
/* Collections, their kinds and pauses are the oracle's. */
void assert_toy_collections(json_t *process, json_t *oracle);
