#include "runtimes/cpython/lines.h"

#define NO_LINE_IN_3_10 (-128)

/* The sorts of entry since 3.11. Those below the first leave the line as it is. */
enum {
    SAME_LINE = 10,
    TWO_LINES_ON = 12,
    WITHOUT_COLUMNS = 13,
    LONG_FORM = 14,
    WITHOUT_PLACE = 15,
};

static uint32_t line_of(int64_t line)
{
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Pairs of steps in the code and in the line; each line holds until the next pair's place. */
static uint32_t line_in_3_9(struct bytes table, int64_t line, uint64_t place)
{
    uint64_t reached = 0;
    for (size_t i = 0; i + 1 < table.size && (reached += table.at[i]) <= place; i += 2)
        line += (int8_t)table.at[i + 1];
    return line_of(line);
}

/* Pairs of a length of code and the step to its line. */
static uint32_t line_in_3_10(struct bytes table, int64_t line, uint64_t place)
{
    uint64_t reached = 0;
    for (size_t i = 0; i + 1 < table.size; i += 2) {
        int step = table.at[i + 1] < 128 ? table.at[i + 1] : table.at[i + 1] - 256;
        line += step == NO_LINE_IN_3_10 ? 0 : step;
        reached += table.at[i];
        if (reached > place)
            return step == NO_LINE_IN_3_10 ? 0 : line_of(line);
    }
    return 0;
}

/* Six bits in each byte, the lowest first; then the sign is in the lowest bit. */
static bool signed_number(struct bytes table, size_t at, int64_t *number)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; at < table.size && shift < 36; shift += 6, at++) {
        bits |= (uint64_t)(table.at[at] & 63) << shift;
        *number = bits & 1 ? -(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
        if (!(table.at[at] & 64))
            return true;
    }
    return false;
}

/* Only the first byte of an entry has its top bit set. It holds the sort and the code's length. */
static uint32_t line_since_3_11(struct bytes table, int64_t line, uint64_t place)
{
    uint64_t reached = 0;
    for (size_t i = 0; i < table.size; i++) {
        if (!(table.at[i] & 128))
            continue;
        int sort = table.at[i] >> 3 & 15;
        int64_t step = sort > SAME_LINE && sort <= TWO_LINES_ON ? sort - SAME_LINE : 0;
        if ((sort == WITHOUT_COLUMNS || sort == LONG_FORM) && !signed_number(table, i + 1, &step))
            return 0;
        line += step;
        reached += UINT64_C(2) * ((table.at[i] & 7U) + 1);
        if (reached > place)
            return sort == WITHOUT_PLACE ? 0 : line_of(line);
    }
    return 0;
}

uint32_t cpython_line(unsigned minor, struct bytes table, uint32_t first_line, uint64_t place)
{
    return (minor < 10    ? line_in_3_9
            : minor == 10 ? line_in_3_10
                          : line_since_3_11)(table, first_line, place);
}
