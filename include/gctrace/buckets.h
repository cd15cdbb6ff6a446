/*
 * Prometheus's exponential buckets at schema 4, computed exactly on integer nanoseconds.
 *
 * Prometheus's bucket i holds (2^((i-1)/16), 2^(i/16)] seconds. A slot is such an index moved to
 * start at 0, so that slot / 16 is a power of two and slot % 16 the position within it. Slot 0 ends
 * below one nanosecond and so holds only zero; the last slot ends after 500 years.
 */
#pragma once

#include <linux/types.h>

#define GCT_SCHEMA 4
#define GCT_OCTAVE_SLOTS 16
#define GCT_SLOTS 1024
#define GCT_INDEX_OF_SLOT_0 (-30 * GCT_OCTAVE_SLOTS)

/* The longest duration in a slot. */
static inline __u64 gct_slot_bound(__u32 slot)
{
    /* floor(1e9 * 2^(33 + i/16)): the last octave. Shifting a floor right gives another floor. */
    static const __u64 last_octave[GCT_OCTAVE_SLOTS] = {
        8589934592000000000ULL,  8970243487191923876ULL,  9367390095664785123ULL,
        9782119886672959139ULL,  10215211334214395865ULL, 10667477378275455874ULL,
        11139766950770582417ULL, 11632966569041094487ULL, 12148001999904198769ULL,
        12685839997375745474ULL, 13247490117328543392ULL, 13834006612492462370ULL,
        14446490411353358019ULL, 15086091184665336863ULL, 15754009503455335899ULL,
        16451499092570727389ULL};
    return last_octave[slot % GCT_OCTAVE_SLOTS] >> (63 - slot / GCT_OCTAVE_SLOTS % 64);
}

static inline __u32 gct_slot_of(__u64 ns)
{
    __u32 slot = 0;
    for (__u32 step = GCT_SLOTS / 2; step; step /= 2) {
        /* The borrow of bound - ns. A comparison would give the verifier 1,024 paths to walk. */
        __u64 bound = gct_slot_bound(slot + step - 1);
        slot += step * (__u32)(((~bound & ns) | ((~bound | ns) & (bound - ns))) >> 63);
    }
    return slot;
}
