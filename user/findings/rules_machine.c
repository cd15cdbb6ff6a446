/* What the machine did to the pauses. These rules give advice of their own. */
#include <math.h>

#include "findings/rules.h"
#include "findings/thresholds.h"

/* Whether the pauses spent more than this share in one state. The sentence ends with `what`. */
static bool waited(const struct facts *facts, struct finding *finding, const char *name,
                   uint64_t ns, double least_share, const char *what)
{
    struct figure share = facts_share_of_pauses(facts, ns);
    finding->cost_ns = (double)ns;
    const char *time = quote(facts, finding, name, figure_exact((double)ns), UNIT_TIME);
    finding->summary =
        arena_printf(facts->arena, "For %s of its pauses (%s), %s.",
                     quote(facts, finding, "share_of_pauses", share, UNIT_SHARE), time, what);
    return facts->is_costly && share.value > least_share;
}

static bool is_throttled(const struct facts *facts, struct finding *finding)
{
    finding->advice =
        "Raise the quota to a whole CPU for each busy thread, or remove it: `cpu.max`, which is "
        "`limits.cpu` in Kubernetes, `--cpus` in Docker and `CPUQuota` in systemd. The process can "
        "then take more from its neighbours. Tune the collector only after that.";
    return waited(facts, finding, "throttled_ns", facts->process->pause_time.throttled_ns,
                  LARGE_PART, "the process was stopped by its cgroup's CPU quota");
}

const struct finding_rule cpu_throttled_rule = {is_throttled, .is_of_machine = true};

static bool is_starved(const struct facts *facts, struct finding *finding)
{
    finding->advice =
        "Give the process a CPU that nothing else keeps busy, for example with `taskset`, or run "
        "fewer workers than there are CPUs. That leaves less for the other work.";
    return waited(facts, finding, "run_queue_ns", facts->process->pause_time.run_queue_ns,
                  STARVED_PART, "the collector was waiting for a CPU that other work had");
}

const struct finding_rule cpu_starved_rule = {is_starved, .is_of_machine = true};

static bool is_paging(const struct facts *facts, struct finding *finding)
{
    const struct pause_time *time = &facts->process->pause_time;
    double faults = (double)time->major_faults, blocked_ns = (double)time->blocked_ns;
    finding->cost_ns = blocked_ns;
    if (!facts->is_costly || fmin(blocked_ns, faults * MAJOR_FAULT_NS) <=
                                 LARGE_PART * process_timed_pauses_ns(facts->process).value)
        return false;
    const char *count = quote(facts, finding, "major_faults", figure_exact(faults), UNIT_COUNT);
    finding->summary = arena_printf(
        facts->arena,
        "Pauses were blocked for %s, and had %s major page faults: part of the heap has to be "
        "read back from a disk.",
        quote(facts, finding, "blocked_ns", figure_exact(blocked_ns), UNIT_TIME), count);
    finding->next = "grep -e VmSwap -e VmRSS /proc/PID/status";
    return true;
}

const struct finding_rule paging_rule = {is_paging, .is_of_machine = true};
