#include "kernel/pacer.h"

#include <math.h>

#include "base/units.h"

#define SHARE_OF_TIME 0.05
#define BURST_NS 300e6
/* Fewer are never a burden, however slow the machine is. */
#define FEW_SETS 96

static void owe(struct pacer *pacer, uint64_t cost_ns)
{
    uint64_t now = monotonic_ns();
    pacer->debt_ns = fmax(0, pacer->debt_ns - SHARE_OF_TIME * (double)(now - pacer->settled_at)) +
                     (double)cost_ns;
    pacer->settled_at = now;
}

void pacer_note_placed(struct pacer *pacer, uint64_t cost_ns)
{
    owe(pacer, cost_ns);
    pacer->standing_ns += cost_ns;
    pacer->sets++;
}

void pacer_note_removed(struct pacer *pacer, uint64_t cost_ns)
{
    owe(pacer, cost_ns);
    pacer->standing_ns -= cost_ns;
    pacer->sets--;
}

bool pacer_allows(struct pacer *pacer)
{
    owe(pacer, 0);
    return pacer->sets < FEW_SETS || pacer->debt_ns < 2 * BURST_NS;
}

bool pacer_is_crowded(const struct pacer *pacer)
{
    return pacer->sets >= FEW_SETS && (double)pacer->standing_ns >= BURST_NS;
}
