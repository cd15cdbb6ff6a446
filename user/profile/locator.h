/* Reads a profile's description of a place in a binary. */
#pragma once

#include "profile/profile.h"
#include "profile/yaml.h"

#define LOCATOR_KEYS                                                                               \
    "usdt function call string increment marker field listed distance use in nth with after each " \
    "internal"

/* The node is a mapping, whose keys the caller has checked. */
void locator_read(struct reader *reader, const yaml_node_t *node, struct locator *locator);
