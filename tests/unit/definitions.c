#include "profile/profile.h"
#include "unit/example.h"

static struct profile *profile;
static struct error error;

static void release(void)
{
    profile_free(profile);
    example_release();
}

TestSuite(definitions, .fini = release);

/* The text starts on line 3. */
static void parse(const char *rest)
{
    const char *text = arena_printf(&example.arena, "name: a\ndetect: [{symbol: a}]\n%s", rest);
    profile_free(profile);
    profile = profile_parse("a.yaml", text, strlen(text), &error);
}

static const struct rule *first_rule(const char *rest)
{
    parse(rest);
    cr_assert(profile, "%s", error.what);
    return profile->rules.at;
}

static void assert_refused(const char *rest, const char *complaint)
{
    parse(rest);
    cr_assert_null(profile, "expected: %s", complaint);
    assert_has(error.what, complaint);
}

Test(definitions, a_name_stands_for_a_locator_a_text_a_list_or_a_probe_in_any_order)
{
    const struct rule *rule = first_rule("probes: [{ref: probe}]\n"
                                         "define:\n"
                                         "  probe:\n"
                                         "    phase: collect\n"
                                         "    find:\n"
                                         "      - call: {ref: same_logger}\n"
                                         "        in: {ref: logger}\n"
                                         "        kind: {from: arg1, names: {ref: kinds}}\n"
                                         "  same_logger: {ref: logger}\n"
                                         "  logger: {string: {ref: message}}\n"
                                         "  message: collecting\n"
                                         "  kinds: [minor, major]\n");
    const struct alternative *found = rule->find.at;
    cr_assert_str_eq(rule->name, "collect");
    cr_assert_eq(found->begin.callee->type, LOCATE_STRING);
    cr_assert_str_eq(found->begin.callee->names.at[0], "collecting");
    cr_assert_str_eq(found->begin.in->names.at[0], "collecting");
    cr_assert_str_eq(found->kind.names.at[1], "major");
}

Test(definitions, anchors_work_alone_and_on_references)
{
    const struct rule *rule =
        first_rule("probes: [{phase: p, find: [{begin: &f {function: ref}, end: *f}]}]\n");
    cr_assert_str_eq(rule->find.at->end.names.at[0], "ref");
    rule = first_rule("define: {f: {function: sweep}}\n"
                      "probes: [{phase: p, find: [{begin: &f {ref: f}, end: *f}]}]\n");
    cr_assert_str_eq(rule->find.at->begin.names.at[0], "sweep");
    cr_assert_str_eq(rule->find.at->end.names.at[0], "sweep");
}

Test(definitions, an_unknown_name_is_refused_with_its_line)
{
    assert_refused("define: {mark: m}\nprobes:\n  - phase: {ref: marc}\n",
                   "a.yaml:5: there is no \"marc\" under \"define\"");
    assert_refused("probes: [{ref: mark}]\n", "a.yaml:3: there is no \"mark\"");
    assert_refused("define: {unused: {ref: b}}\nprobes: [{phase: p}]\n", "there is no \"b\"");
}

Test(definitions, a_circle_is_refused_with_its_names)
{
    assert_refused("define:\n"
                   "  outside: {ref: a}\n"
                   "  a: {call: {ref: b}}\n"
                   "  b: {in: [{ref: a}]}\n",
                   "a.yaml:6: \"a\" is defined in terms of itself: a -> b -> a");
    assert_refused("define: {a: {ref: a}}\n", "itself: a -> a");
    assert_refused("define: {a: &x {call: {ref: b}}, b: *x}\n", "\"b\" is defined in terms of");
}

Test(definitions, malformed_definitions_and_references_are_refused)
{
    assert_refused("define: [a]\n", "a.yaml:3: \"define\" must be a mapping");
    assert_refused("define:\n  a: 1\n  a: 2\n", "a.yaml:5: \"a\" is defined twice");
    assert_refused("define: {ref: 1}\n", "cannot be called \"ref\"");
    assert_refused("define: {a: 1}\nprobes: [{ref: a, at: exit}]\n",
                   "unknown key \"at\" in a reference");
    assert_refused("probes: [{ref: [a]}]\n", "expected a text");
}

Test(definitions, a_mistake_in_a_definition_is_reported_at_the_definition)
{
    assert_refused("define:\n  f: {funktion: a}\nprobes: [{phase: p, find: [{ref: f}]}]\n",
                   "a.yaml:4: unknown key \"funktion\"");
}

Test(definitions, a_small_file_cannot_expand_without_bound)
{
    const char *chain = "define:\n", *tree = "define:\n  d0: []\n";
    for (int i = 0; i < 600; i++)
        chain = arena_printf(&example.arena, "%s  d%d: {ref: d%d}\n", chain, i, i + 1);
    assert_refused(chain, "nested too deep");
    for (int i = 1; i <= 12; i++) {
        const char *probe = arena_printf(&example.arena, "{phase: p, inside: {ref: d%d}}", i - 1);
        tree =
            arena_printf(&example.arena, "%s  d%d: [%s, %s, %s]\n", tree, i, probe, probe, probe);
    }
    assert_refused(arena_printf(&example.arena, "%sprobes: {ref: d12}\n", tree), "too large");
}
