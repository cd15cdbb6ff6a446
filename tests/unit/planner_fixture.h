/*
 * Plans a fixture in assembly, from tests/fixtures/arch, and compares the plan with the labels that
 * the fixture puts on its instructions. Each function here fails the test instead of returning.
 */
#pragma once

#include <criterion/criterion.h>

#include "binary/binary.h"
#include "plan/plan.h"

#define PLANNER_SUITE(name) TestSuite(name, .fini = fixture_release)
void fixture_release(void);
/* The same for the fixtures of arm64. */
#define ARM64_SUITE(name) TestSuite(name, .init = fixture_select_arm64, .fini = fixture_release)
void fixture_select_arm64(void);

/* Each of these three releases the fixture that was loaded before. */
struct binary *load_fixture(const char *fixture);
/* The rules are the items of a profile's `probes`, with commas between them. */
void plan_rules(const char *fixture, const char *rules);
/* As --phase does. */
#define plan_functions(fixture, ...) plan_named(fixture, (const char *const[]){__VA_ARGS__, NULL})
void plan_named(const char *fixture, const char *const *names);

/*
 * Takes all the plan's ops, by address and then in the order that they run. Each is written as
 * "LABEL: ACTION NAME", and then any of " if taken", " if not taken" and " if it returns there".
 * Also checks that each op that has a frame has the one that its label gives.
 */
#define assert_plan(...) assert_ops((const char *const[]){__VA_ARGS__, NULL})
void assert_ops(const char *const *expected);
/* The plan's account of what is missing from this path must contain the text. */
void assert_reason(const char *path, const char *text);

uint64_t label_address(const char *label);
const struct site *site_at(const char *label);
