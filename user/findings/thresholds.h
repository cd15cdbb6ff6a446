/* Every threshold of the rules, with its reason. */
#pragma once

#include "base/units.h"

/* A shorter trace can fall between two collections, or inside one burst of them. */
#define LEAST_TRACE_NS NS_PER_S

/*
 * The collector is a problem from this share of the time, and a severe one from the second. JDK
 * Mission Control draws the same two lines.
 */
#define COSTLY_SHARE 0.05
#define SEVERE_SHARE 0.10
/* Or from one pause this long, which a person notices; and the second is a timeout for many. */
#define LONG_PAUSE_NS (100 * NS_PER_MS)
#define SEVERE_PAUSE_NS NS_PER_S
/* Work beside the program takes a CPU, and not the program's time. Go gives it a quarter of them.
 */
#define CONCURRENT_WEIGHT 0.25

/* A cause is worth naming if removing it would take this much off the pauses. */
#define LARGE_PART 0.3
/* Some waiting for a CPU is normal on a busy machine, so that needs more. */
#define STARVED_PART 0.4
/* A read from a busy disk, to tell whether major faults can account for the time blocked. */
#define MAJOR_FAULT_NS (500 * NS_PER_US)

/* Beyond this share of its limit, a heap's collections each free less than half of what they keep.
 */
#define NEARLY_FULL 0.7
/* A program grows as it starts, so a leak needs this long, this much, and several full collections.
 */
#define GROWTH_TRACE_NS (10 * NS_PER_S)
#define GROWTH_STEP 1.15 /* from each third of the trace to the next */
#define GROWTH_BYTES (16 << 20)
#define GROWTH_COLLECTIONS 6
/* A concurrent collector is chosen to keep threads from waiting, so a little is already too much.
 */
#define STALLED_SHARE 0.01

/*
 * Finding and freeing an object of garbage takes 150 to 300 ns in CPython and PHP. At twice that,
 * most of the time goes to objects that stay.
 */
#define WASTEFUL_NS_PER_OBJECT 600
/* Below this, what stays is too little to be worth setting aside, and they are just too many. */
#define LEAST_WASTEFUL_NS (10 * NS_PER_MS)
/* With fewer in a second, the trouble is their length, and more room would make each longer. */
#define FREQUENT_PER_SECOND 5
/* Advice on sizes aims for this share of the time, and grows them by a factor within these bounds.
 */
#define AIMED_SHARE 0.01
#define LEAST_FACTOR 4
#define MOST_FACTOR 16
/* If that does not fit, a smaller size is advised, but less than this is not worth a restart. */
#define LEAST_GAIN 1.5
/* Of the free memory. The rest is for caches, and for a busier day. */
#define USABLE_SHARE 0.5
/* What a collector's tables and unused gaps add to a heap's size. */
#define HEAP_OVERHEAD 1.125
/* A runtime rounds its limit up, and refuses to start with more than the limit it was given. */
#define START_OF_LIMIT 0.75
/* With less, even a far higher threshold keeps only a few more objects waiting. */
#define SOME_GARBAGE_PER_COLLECTION 0.1
/* Objects of cyclic garbage in a second. Fewer than this do not fill a young generation often. */
#define MUCH_GARBAGE_PER_SECOND 10000
/* If freeing it explains less of the pauses than this, they would run without it too. */
#define GARBAGE_PART 0.1
