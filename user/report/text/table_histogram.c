/* The text histogram of the table. Its rows end on powers of two seconds, so counts are exact. */
#include "report/text/table.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define BAR_WIDTH 40
#define OCTAVES (GCT_SLOTS / GCT_OCTAVE_SLOTS + 1)

enum edge {
    FROM_EDGE = 8,
    TO_EDGE = 20,
    COUNT_EDGE = 33,
    BAR_START = 35
};

static uint32_t octave_of(uint32_t slot)
{
    return (slot + GCT_OCTAVE_SLOTS - 1) / GCT_OCTAVE_SLOTS;
}

static struct human octave_bound(uint32_t octave)
{
    return narrow_duration(gct_slot_bound(MIN(octave * GCT_OCTAVE_SLOTS, GCT_SLOTS - 1)));
}

static void write_bar(struct page *page, uint64_t count, uint64_t tallest)
{
    /* Rounding up keeps a lone outlier in sight. */
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '*', (size_t)ceil((double)count / (double)tallest * BAR_WIDTH));
    page_put_right(page, count ? INK_PLAIN : INK_DIM, COUNT_EDGE, narrow_count(count).text);
    page_skip_to(page, BAR_START);
    page_put(page, INK_DIM, "|");
    page_put(page, INK_ACCENT, "%s", bar);
    page_skip_to(page, BAR_START + 1 + BAR_WIDTH);
    page_put(page, INK_DIM, "|");
    page_end_line(page);
}

void table_histogram(struct page *page, const struct histogram *histogram)
{
    if (!histogram->buckets.len)
        return;
    uint64_t counts[OCTAVES] = {0}, tallest = 1;
    vec_each(bucket, &histogram->buckets) {
        counts[octave_of(bucket->slot)] += bucket->count;
        tallest = MAX(tallest, counts[octave_of(bucket->slot)]);
    }
    page_end_line(page);
    page_put(page, INK_DIM, "PAUSE LENGTH");
    page_put_right(page, INK_DIM, COUNT_EDGE, "COUNT");
    page_end_line(page);

    uint32_t last = octave_of(histogram->buckets.at[histogram->buckets.len - 1].slot);
    for (uint32_t octave = octave_of(histogram->buckets.at[0].slot); octave <= last; octave++) {
        page_put_right(page, INK_PLAIN, FROM_EDGE, octave_bound(octave ? octave - 1 : 0).text);
        /* A long empty stretch takes one row. */
        uint32_t empty = 0;
        while (octave + empty < last && !counts[octave + empty])
            empty++;
        octave += empty > 3 ? empty - 1 : 0;
        page_put(page, INK_DIM, " ..");
        page_put_right(page, INK_PLAIN, TO_EDGE, octave_bound(octave).text);
        write_bar(page, counts[octave], tallest);
    }
}
