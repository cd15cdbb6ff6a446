#include "serve/negotiate.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* One element of a header's list. A parameter that is not given is NULL. */
struct preference {
    const char *name, *version, *proto, *encoding;
    double quality;
};

typedef VEC(struct preference) preference_vec;

static preference_vec parse_preferences(struct arena *arena, const char *header)
{
    static const char separators[] = "; \t=\"";
    preference_vec preferences = {0};
    char *rest = arena_strdup(arena, header);
    for (char *element; (element = strsep(&rest, ","));) {
        char *state;
        struct preference preference = {.name = strtok_r(element, separators, &state),
                                        .quality = 1};
        if (!preference.name)
            continue;
        for (const char *key, *value; (key = strtok_r(NULL, separators, &state)) &&
                                      (value = strtok_r(NULL, separators, &state));) {
            if (strcasecmp(key, "q") == 0)
                preference.quality = strtod(value, NULL);
            else if (strcasecmp(key, "version") == 0)
                preference.version = value;
            else if (strcasecmp(key, "proto") == 0)
                preference.proto = value;
            else if (strcasecmp(key, "encoding") == 0)
                preference.encoding = value;
        }
        vec_push(arena, &preferences, preference);
    }
    return preferences;
}

static bool names(const struct preference *preference, const char *name, const char *version)
{
    return strcasecmp(preference->name, name) == 0 &&
           (!preference->version || text_equal(preference->version, version));
}

/* How exactly the preference names the format, or 0. Only the most specific one's q counts. */
static int specificity(const struct preference *preference, const struct exposition *exposition)
{
    bool exact;
    if (exposition == &exposition_text)
        exact = names(preference, "text/plain", "0.0.4");
    else if (exposition == &exposition_openmetrics)
        exact = names(preference, "application/openmetrics-text", "1.0.0");
    else
        return names(preference, "application/vnd.google.protobuf", NULL) &&
               text_equal(preference->proto, "io.prometheus.client.MetricFamily") &&
               text_equal(preference->encoding, "delimited");
    if (exact)
        return 3;
    if (names(preference, exposition == &exposition_text ? "text/*" : "application/*", NULL))
        return 2;
    return names(preference, "*/*", NULL);
}

const struct exposition *negotiate_exposition(const char *accept)
{
    const struct exposition *offers[] = {&exposition_text, &exposition_openmetrics,
                                         &exposition_protobuf};
    struct arena arena = {0};
    preference_vec preferences = parse_preferences(&arena, accept);
    const struct exposition *chosen = &exposition_text;
    const struct preference *best = NULL;
    for (size_t i = 0; i < COUNT_OF(offers); i++) {
        const struct preference *closest = NULL;
        vec_each(preference, &preferences)
            if (specificity(preference, offers[i]) >
                (closest ? specificity(closest, offers[i]) : 0))
                closest = preference;
        if (closest && closest->quality > 0 &&
            (!best || closest->quality > best->quality ||
             (closest->quality == best->quality && closest < best))) {
            best = closest;
            chosen = offers[i];
        }
    }
    arena_release(&arena);
    return chosen;
}

/* The q of the coding; negative if the header names neither it nor "*". */
static double quality_of(const preference_vec *preferences, const char *coding)
{
    double quality = -1;
    vec_each(preference, preferences) {
        if (names(preference, coding, NULL))
            return preference->quality;
        if (names(preference, "*", NULL))
            quality = preference->quality;
    }
    return quality;
}

bool negotiate_gzip(const char *accept_encoding)
{
    struct arena arena = {0};
    preference_vec preferences = parse_preferences(&arena, accept_encoding);
    double gzip = quality_of(&preferences, "gzip"), identity = quality_of(&preferences, "identity");
    arena_release(&arena);
    return gzip > 0 && gzip >= identity;
}
