/* Finds the pages of V8's old generation among a process's mappings. */
#pragma once

#include "proc/mappings.h"
#include "runtimes/v8/objects.h"

#define V8_PAGE (UINT64_C(1) << 18) /* every page starts at a multiple of this */

struct v8_page {
    struct range objects;
    bool is_large; /* it holds one object */
};

typedef VEC(struct v8_page) v8_page_vec;

/* Of all isolates, by address. It stops after 64 GiB of memory. */
v8_page_vec v8_old_pages(struct arena *arena, const struct v8 *v8, const mapping_vec *data);
