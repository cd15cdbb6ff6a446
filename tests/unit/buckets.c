#include <criterion/criterion.h>
#include <stdint.h>

#include "gctrace/buckets.h"

#define LIMBS 20

/* A number of up to 1,280 bits, with its lowest limb first. */
struct big {
    uint64_t limbs[LIMBS];
};

/* base^16 * 2^shift */
static struct big power(uint64_t base, unsigned shift)
{
    struct big result = {0};
    result.limbs[shift / 64] = 1ULL << (shift % 64);
    for (int i = 0; i < 16; i++) {
        unsigned __int128 carry = 0;
        for (int limb = 0; limb < LIMBS; limb++, carry >>= 64) {
            carry += (unsigned __int128)result.limbs[limb] * base;
            result.limbs[limb] = (uint64_t)carry;
        }
    }
    return result;
}

/* Whether ns / 1e9 <= 2^(index/16), decided without rounding by raising both sides to the 16th. */
static bool within(uint64_t ns, int index)
{
    struct big left = power(ns, index < 0 ? (unsigned)-index : 0);
    struct big right = power(1000000000, index > 0 ? (unsigned)index : 0);
    for (int limb = LIMBS - 1; limb >= 0; limb--)
        if (left.limbs[limb] != right.limbs[limb])
            return left.limbs[limb] < right.limbs[limb];
    return true;
}

Test(buckets, every_bound_is_the_last_nanosecond_of_its_prometheus_bucket)
{
    for (int slot = 0; slot < GCT_SLOTS; slot++) {
        uint64_t bound = gct_slot_bound((uint32_t)slot);
        cr_assert(within(bound, slot - 480) && !within(bound + 1, slot - 480), "slot %d", slot);
    }
}

Test(buckets, both_sides_of_every_edge_fall_in_their_prometheus_bucket)
{
    for (uint32_t edge = 0; edge < GCT_SLOTS - 1; edge++) {
        for (uint64_t ns = gct_slot_bound(edge); ns <= gct_slot_bound(edge) + 1; ns++) {
            int index = (int)gct_slot_of(ns) + GCT_INDEX_OF_SLOT_0;
            cr_assert(within(ns, index) && (!ns || !within(ns, index - 1)), "edge %u", edge);
        }
    }
}

Test(buckets, one_second_closes_bucket_zero)
{
    cr_assert_eq((int)gct_slot_of(1000000000) + GCT_INDEX_OF_SLOT_0, 0);
    cr_assert_eq((int)gct_slot_of(1000000001) + GCT_INDEX_OF_SLOT_0, 1);
}

Test(buckets, the_extremes_take_the_end_slots)
{
    cr_assert_eq(gct_slot_of(0), 0);
    cr_assert_eq(gct_slot_of(UINT64_MAX), GCT_SLOTS - 1);
}
