#include "serve/negotiate.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* One element of a header's list. A parameter that is not given is NULL. */
struct wish {
    const char *name, *version, *proto, *encoding;
    double quality;
};

typedef VEC(struct wish) wish_vec;

static wish_vec parse_wishes(struct arena *arena, const char *header)
{
    static const char separators[] = "; \t=\"";
    wish_vec wishes = {0};
    char *rest = arena_strdup(arena, header);
    for (char *element; (element = strsep(&rest, ","));) {
        char *state;
        struct wish wish = {.name = strtok_r(element, separators, &state), .quality = 1};
        if (!wish.name)
            continue;
        for (const char *key, *value; (key = strtok_r(NULL, separators, &state)) &&
                                      (value = strtok_r(NULL, separators, &state));) {
            if (strcasecmp(key, "q") == 0)
                wish.quality = strtod(value, NULL);
            else if (strcasecmp(key, "version") == 0)
                wish.version = value;
            else if (strcasecmp(key, "proto") == 0)
                wish.proto = value;
            else if (strcasecmp(key, "encoding") == 0)
                wish.encoding = value;
        }
        vec_push(arena, &wishes, wish);
    }
    return wishes;
}

static bool names(const struct wish *wish, const char *name, const char *version)
{
    return strcasecmp(wish->name, name) == 0 &&
           (!wish->version || text_equal(wish->version, version));
}

/* How closely the wish names the format, from 0 for not at all. The closest one's q counts. */
static int closeness(const struct wish *wish, const struct exposition *exposition)
{
    bool exact;
    if (exposition == &exposition_text)
        exact = names(wish, "text/plain", "0.0.4");
    else if (exposition == &exposition_openmetrics)
        exact = names(wish, "application/openmetrics-text", "1.0.0");
    else
        return names(wish, "application/vnd.google.protobuf", NULL) &&
               text_equal(wish->proto, "io.prometheus.client.MetricFamily") &&
               text_equal(wish->encoding, "delimited");
    if (exact)
        return 3;
    if (names(wish, exposition == &exposition_text ? "text/*" : "application/*", NULL))
        return 2;
    return names(wish, "*/*", NULL);
}

const struct exposition *negotiate_exposition(const char *accept)
{
    const struct exposition *offers[] = {&exposition_text, &exposition_openmetrics,
                                         &exposition_protobuf};
    struct arena arena = {0};
    wish_vec wishes = parse_wishes(&arena, accept);
    const struct exposition *chosen = &exposition_text;
    const struct wish *best = NULL;
    for (size_t i = 0; i < COUNT_OF(offers); i++) {
        const struct wish *closest = NULL;
        vec_each(wish, &wishes)
            if (closeness(wish, offers[i]) > (closest ? closeness(closest, offers[i]) : 0))
                closest = wish;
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

/* Negative if the header leaves it open. */
static double quality_of(const wish_vec *wishes, const char *coding)
{
    double quality = -1;
    vec_each(wish, wishes) {
        if (names(wish, coding, NULL))
            return wish->quality;
        if (names(wish, "*", NULL))
            quality = wish->quality;
    }
    return quality;
}

bool negotiate_gzip(const char *accept_encoding)
{
    struct arena arena = {0};
    wish_vec wishes = parse_wishes(&arena, accept_encoding);
    double gzip = quality_of(&wishes, "gzip"), identity = quality_of(&wishes, "identity");
    arena_release(&arena);
    return gzip > 0 && gzip >= identity;
}
