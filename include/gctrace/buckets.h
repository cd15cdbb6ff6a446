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

/* The position of the highest bit, for which BPF has no instruction. */
static inline __u32 gct_log2(__u64 value)
{
    __u32 position = 0;
    _Pragma("GCC unroll 4") for (__u32 half = 32; half >= 4; half /= 2)
    {
        if (value >> half) {
            value >>= half;
            position += half;
            /* Stays a branch: a phase's times are alike, so the CPU can run ahead. */
            __asm__ volatile("");
        }
    }
    /* Two bits for each of the 16 values that are left. */
    return position + (0xffffaa50U >> 2 * value & 3);
}

static inline __u32 gct_slot_of(__u64 ns)
{
    /* The slot of 1 + i/32 ns. Such a step is narrower than a slot, so one test finishes. */
    static const __u16 first_octave[32] = {2,  3,  4,  4,  5,  5,  6,  7,  7,  8,  8,
                                           9,  9,  10, 11, 11, 12, 12, 12, 13, 13, 14,
                                           14, 15, 15, 15, 16, 16, 17, 17, 17, 18};
    if (!ns)
        return 0;
    __u32 octave = gct_log2(ns) & 63;
    __u32 slot = octave * GCT_OCTAVE_SLOTS + first_octave[ns << (63 - octave) >> 58 & 31];
    if (slot >= GCT_SLOTS - 1)
        return GCT_SLOTS - 1;
    return slot + (__u32)((gct_slot_bound(slot) - ns) >> 63);
}
