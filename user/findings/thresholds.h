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
/* The same two levels for a single pause: a person notices 100 ms, and 1 s is a common timeout. */
#define LONG_PAUSE_NS (100 * NS_PER_MS)
#define SEVERE_PAUSE_NS NS_PER_S
/* Concurrent work takes CPUs, not the program's time. Go gives it a quarter of the CPUs. */
#define CONCURRENT_WEIGHT 0.25

/* A cause is worth naming if removing it would take this much off the pauses. */
#define LARGE_PART 0.3
/* Some waiting for a CPU is normal on a busy machine, so that cause needs a larger part. */
#define STARVED_PART 0.4
/* A read from a busy disk, to tell whether major faults can account for the time blocked. */
#define MAJOR_FAULT_NS (500 * NS_PER_US)

/* Above this share of the heap's limit, each collection frees less than half of what it keeps. */
#define NEARLY_FULL 0.7
/* All programs grow at first, so a leak needs this time, growth and count of full collections. */
#define GROWTH_TRACE_NS (10 * NS_PER_S)
#define GROWTH_STEP 1.15 /* from each third of the trace to the next */
#define GROWTH_BYTES (16 << 20)
#define GROWTH_COLLECTIONS 6
/* A concurrent collector exists to keep threads from waiting, so even few stalls matter. */
#define STALLED_SHARE 0.01

/*
 * Finding and freeing an object of garbage takes 150 to 300 ns in CPython and PHP. At twice that,
 * most of the time goes to objects that stay.
 */
#define WASTEFUL_NS_PER_OBJECT 600
/* If full collections are shorter, too little survives to matter; they are just too frequent. */
#define LEAST_WASTEFUL_NS (10 * NS_PER_MS)
/* With fewer collections a second, their length is the trouble, and a larger heap adds to it. */
#define FREQUENT_PER_SECOND 5
/* Advised sizes aim for this share of the time, by a factor of growth within these bounds. */
#define AIMED_SHARE 0.01
#define LEAST_FACTOR 4
#define MOST_FACTOR 16
/* A size that does not fit is reduced, but a smaller factor than this is not worth a restart. */
#define LEAST_GAIN 1.5
/* Advice uses this share of the free memory. The rest is for caches, and for a busier day. */
#define USABLE_SHARE 0.5
/* What a collector's tables and unused gaps add to a heap's size. */
#define HEAP_OVERHEAD 1.125
/* A runtime rounds its limit up, and refuses to start with more than the limit it was given. */
#define START_OF_LIMIT 0.75
/* With fewer objects freed per collection, even a far higher threshold holds little garbage. */
#define SOME_GARBAGE_PER_COLLECTION 0.1
/* Objects of cyclic garbage in a second. Fewer than this do not fill a young generation often. */
#define MUCH_GARBAGE_PER_SECOND 10000
/* If freeing garbage explains less of the pauses than this, they would run without it too. */
#define GARBAGE_PART 0.1
