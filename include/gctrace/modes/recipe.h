/*
 * How to copy an interpreter's frames. Userspace writes a recipe for each target, and the kernel
 * follows it without knowing the runtime. Names and line tables are copied as well, because by the
 * time that userspace looks, their code may have been freed.
 */
#pragma once

#include <linux/types.h>

#define GCT_RECIPE_FETCHES 64
#define GCT_SCRIPT_BYTES (48 << 10) /* no fetch starts beyond this */
#define GCT_COPY_BYTES (16 << 10)   /* of one fetch */
#define GCT_TEXT_BYTES 512

/*
 * A fetch computes a value from an address, which is an earlier fetch's value plus an offset. The
 * value is 0 if that earlier value was 0, or if the memory cannot be read.
 */
enum gct_fetch_kind {
    GCT_SKIP,
    GCT_ADDRESS, /* the address itself */
    GCT_LOAD,    /* the number of `size` bytes there */
    GCT_COPY,    /* how many bytes it has copied from there */
    GCT_TEXT,    /* likewise, up to and with a NUL */
    /* The node of a list that has the current thread's id at `key`. `link` leads to the next. */
    GCT_FIND_THREAD,
    /* The first of `size` pointers there to a stack's {start, size in words, top within it}. */
    GCT_FIND_STACK,
};

struct gct_fetch {
    __s64 offset;
    __u16 size;
    __u16 link, key;
    __u8 kind;
    __u8 base; /* 0 if the offset is an address by itself */
    __u8 tags; /* low bits of the base that are no part of the pointer */
    /* The value of fetch `count`, times `unit`, is added to a copy's size or to the address. */
    __u8 count;
    __u8 unit;
};

/*
 * Fetch 0 is unused. Those before `frame` run once, and `frame` gives the innermost frame. Those
 * after it run for each frame, and `next` among them gives the caller's.
 */
struct gct_recipe {
    __u8 frame, next;
    __u8 limit; /* if not 0, frames end at this fetch's value, and not just at 0 */
    __u8 length;
    struct gct_fetch fetches[GCT_RECIPE_FETCHES];
};

/* For each fetch that ran: its value as 8 bytes, then what it copied, padded to a multiple of 8. */
struct gct_script {
    __u32 size;
    __u32 is_whole; /* it reached the outermost frame */
    __u8 bytes[GCT_SCRIPT_BYTES + GCT_COPY_BYTES + 2 * sizeof(__u64)];
};
