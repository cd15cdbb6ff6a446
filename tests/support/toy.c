#include "support/toy.h"

const char *toy_profile(const char *probes)
{
    return scratch_write("profile.yaml",
                         format("name: toy\ndetect: [{symbol: toy_version}]\nprobes:\n%s", probes));
}

void assert_toy_span(json_t *process, const char *phase, json_t *oracle, const char *span)
{
    json_t *expected = value_at(oracle, span);

    assert_count(phase, phase_sum(process, phase, "count"), number_at(expected, "count"));
    assert_between(phase, phase_clocked_ns(process, phase), number_at(expected, "inside_ns"),
                   number_at(expected, "outside_ns"));
}

void assert_toy_collections(json_t *process, json_t *oracle)
{
    uint64_t count = number_at(oracle, "collect.count");

    assert_count("collections", number_at(process, "collections.total"), count);
    for (words kind = WORDS("minor", "major"); *kind; kind++) {
        uint64_t expected = number_at(oracle, *kind);

        assert_count(*kind, number_at(value_at(process, "collections.by_kind"), *kind), expected);
        assert_count(*kind, phase_sum_of_kind(process, "collect", *kind, "count"), expected);
    }
    assert_count("pauses", number_at(process, "pauses.count"), count);
    assert_between("pauses", pauses_clocked_ns(process), number_at(oracle, "collect.inside_ns"),
                   number_at(oracle, "collect.outside_ns"));
    assert_toy_span(process, "collect", oracle, "collect");
    assert_nothing_lost(process);
}
