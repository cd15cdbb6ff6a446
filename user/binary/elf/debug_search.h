/* Where debug files may come from. This code opens them for a parser, and does not parse them. */
#pragma once

#include "base/arena.h"

#define SYSTEM_DEBUG "/usr/lib/debug"

enum debug_place {
    DEBUG_IN_TARGET, /* the name is a path in the target's root */
    DEBUG_IN_GIVEN,  /* a path below one of the directories from --debug-dir */
    DEBUG_IN_SYSTEM, /* a path below SYSTEM_DEBUG */
    DEBUG_ON_SERVER, /* a build id in hex, for debuginfod if DEBUGINFOD_URLS is set */
    DEBUG_PLACES,
};

struct debug_query {
    enum debug_place place;
    size_t directory; /* for DEBUG_IN_GIVEN: an index into the search's directories */
    const char *name;
};

struct debug_candidate {
    int fd;           /* negative if there is no such file */
    const char *path; /* NULL if there is no such directory either */
};

/* Where a search has looked on this machine, and what was there. Zeroed, it is empty. */
struct debug_trail {
    struct arena arena;
    VEC(struct debug_visit) visits;
};

struct debug_search {
    int root;                  /* the target's root directory, or -1; its paths stay inside it */
    string_vec directories;    /* from --debug-dir */
    struct debug_trail *trail; /* records where the search looks; or NULL */
    /* Set in a sandbox, which can open nothing: it asks the parent, and the above are unused. */
    struct debug_candidate (*ask)(struct arena *arena, const struct debug_query *query);
};

/* The query need not be trusted: it gets only a regular ELF file, and only from its place. */
struct debug_candidate debug_search_open(const struct debug_search *search, struct arena *arena,
                                         const struct debug_query *query);
/* Whether each place on the trail still has the same file for this search, or still has none. */
bool debug_trail_holds(const struct debug_trail *trail, const struct debug_search *search);
