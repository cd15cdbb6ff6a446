#include <math.h>

#include "findings/rules.h"
#include "findings/thresholds.h"

bool is_throttled(const struct facts *facts, struct finding *finding)
{
    finding->stake_ns =
        cite(facts, finding, "throttled_ns", (double)facts->process->pause_time.throttled_ns);
    if (!facts->is_costly || finding->stake_ns <= LARGE_PART * facts->paused_ns)
        return false;
    double share = cite(facts, finding, "share_of_pauses", finding->stake_ns / facts->paused_ns);
    finding->summary = arena_printf(
        facts->arena,
        "For %s of its pauses (%s of %s), the process was stopped by its cgroup's CPU quota.",
        say_share(facts, share), say_time(facts, finding->stake_ns),
        say_time(facts, facts->paused_ns));
    finding->advice =
        "Raise the quota to a whole CPU for each busy thread, or remove it: `cpu.max`, which is "
        "`limits.cpu` in Kubernetes, `--cpus` in Docker and `CPUQuota` in systemd. The process can "
        "then take more from its neighbours. Tune the collector only after that.";
    return true;
}

bool is_starved(const struct facts *facts, struct finding *finding)
{
    finding->stake_ns =
        cite(facts, finding, "run_queue_ns", (double)facts->process->pause_time.run_queue_ns);
    if (!facts->is_costly || finding->stake_ns <= STARVED_PART * facts->paused_ns)
        return false;
    double share = cite(facts, finding, "share_of_pauses", finding->stake_ns / facts->paused_ns);
    finding->summary = arena_printf(
        facts->arena,
        "For %s of its pauses (%s of %s), the collector was waiting for a CPU that other work had.",
        say_share(facts, share), say_time(facts, finding->stake_ns),
        say_time(facts, facts->paused_ns));
    finding->advice =
        "Give the process a CPU that nothing else keeps busy, for example with `taskset`, or run "
        "fewer workers than there are CPUs. That leaves less for the other work.";
    return true;
}

bool is_paging(const struct facts *facts, struct finding *finding)
{
    const struct pause_time *time = &facts->process->pause_time;
    double faults = cite(facts, finding, "major_faults", (double)time->major_faults),
           blocked_ns = cite(facts, finding, "blocked_ns", (double)time->blocked_ns);
    finding->stake_ns = blocked_ns;
    if (!facts->is_costly ||
        fmin(blocked_ns, faults * MAJOR_FAULT_NS) <= LARGE_PART * facts->paused_ns)
        return false;
    finding->summary = arena_printf(
        facts->arena,
        "Pauses were blocked for %s, and had %s major page faults: part of the heap has to be "
        "read back from a disk.",
        say_time(facts, blocked_ns), say_count(facts, faults));
    finding->next = "grep -e VmSwap -e VmRSS /proc/PID/status";
    return true;
}
