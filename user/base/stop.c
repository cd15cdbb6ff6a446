#include "base/stop.h"

#include <signal.h>

/* timeout(1) sends one signal twice: to its child, and to its process group. */
#define SAME_SIGNAL_NS (300 * NS_PER_MS)

static _Atomic uint64_t requested_at, urgent_at;

void stop_request(int signal_number)
{
    uint64_t now = monotonic_ns();
    if (!requested_at)
        requested_at = now;
    if (!urgent_at && (signal_number != SIGINT || now - requested_at > SAME_SIGNAL_NS))
        urgent_at = now;
}

bool stop_is_requested(void)
{
    return requested_at;
}

bool stop_is_overdue(uint64_t allowed_ns)
{
    uint64_t since = urgent_at;
    return since && monotonic_ns() - since > allowed_ns;
}
