/* Reads the samples that Go takes for its heap profile, and its count of allocated bytes. */
#pragma once

#include "runtimes/reader.h"

#define GO_SAMPLE_VARIABLES 7
extern const struct variable_locator go_sample_variables[GO_SAMPLE_VARIABLES];

/* As the members of struct runtime. */
void *go_learn(struct runtime_reader *reader, struct error *error);
bool go_read_allocated(struct runtime_reader *reader, uint64_t *bytes);
int go_read_samples(struct arena *arena, struct runtime_reader *reader, own_sample_vec *samples,
                    struct error *error);
