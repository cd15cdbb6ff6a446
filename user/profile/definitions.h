/* Named definitions: `{ref: NAME}` stands for the value of NAME under a profile's `define`. */
#pragma once

#include "profile/yaml.h"

/*
 * Points each reference in the document at its definition, so that what reads the document next
 * meets no reference. An unknown or circular name fails the reader, even in an unused definition.
 */
void definitions_resolve(struct reader *reader, const yaml_node_t *root);
