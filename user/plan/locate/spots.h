/* What the kinds of locator share. Each locate_ function appends to `found`. */
#pragma once

#include "plan/locate/locate.h"

const char *quoted(struct binary *binary, const char *text);
void add_spot(struct located *found, struct spot spot);
int add_function(struct binary *binary, uint64_t entry, bool clone, struct located *found,
                 struct error *error);

/* The results of a locator's nested locators (`in` and `call`), which direct its search. */
struct scope {
    code_vec hosts; /* the functions to search, if the search is limited */
    bool is_limited;
    u64_vec callees; /* the functions in this file that a `call` may go to */
};

node_vec calls_to(struct code *code, const u64_vec *addresses, const struct locator *locator);
int locate_function(struct binary *binary, const char *name, bool each, struct located *found,
                    struct error *error);
int locate_calls(struct binary *binary, const struct locator *locator, const struct scope *scope,
                 struct located *found, struct error *error);
int locate_string(struct binary *binary, const char *text, const struct locator *locator,
                  const struct scope *scope, struct located *found, struct error *error);
int locate_field(const struct locator *locator, const struct scope *scope, struct located *found,
                 struct error *error);
int locate_increment(struct binary *binary, const char *reader, const code_vec *parent,
                     struct located *found, struct error *error);
int locate_marker(struct binary *binary, const char *number, bool each, struct located *found,
                  struct error *error);
int locate_listed(struct binary *binary, const char *name, const struct locator *locator,
                  struct located *found, struct error *error);
