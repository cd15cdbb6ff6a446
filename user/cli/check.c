#include <linux/capability.h>
#include <sys/utsname.h>

#include "cli/cli.h"
#include "kernel/calibrate.h"

static const struct capability {
    const char *name;
    int number;
    bool within_sys_admin; /* the kernel accepts CAP_SYS_ADMIN in its place */
    const char *purpose;
} capabilities[] = {
    {"CAP_BPF", CAP_BPF, true, "loading programs"},
    {"CAP_PERFMON", CAP_PERFMON, true, "loading programs, and multi links"},
    {"CAP_SYS_ADMIN", CAP_SYS_ADMIN, false, "perf links"},
    {"CAP_SYS_PTRACE", CAP_SYS_PTRACE, false, "other users' processes"},
    {"CAP_DAC_READ_SEARCH", CAP_DAC_READ_SEARCH, false, "other users' private or deleted files"},
    {"CAP_CHECKPOINT_RESTORE", CAP_CHECKPOINT_RESTORE, true,
     "deleted and replaced libraries, and chroots"},
};

static void begin_row(bool ok, const char *subject)
{
    printf("%-4s%-24s", ok ? "ok" : "no", subject);
}

static bool report_failure(const char *subject, const struct error *error)
{
    begin_row(false, subject);
    puts(error->what);
    if (*error->remedy)
        printf("%28s%s\n", "", error->remedy);
    return false;
}

static bool check_kernel(void)
{
    struct error error;
    struct utsname system;
    if (features_check_kernel(&error) < 0)
        return report_failure("kernel", &error);
    uname(&system);
    begin_row(true, "kernel");
    puts(system.release);
    return true;
}

static void report_capability(const struct capability *capability)
{
    bool held = features_has_capability(capability->number);
    bool covered = !held && capability->within_sys_admin && features_has_capability(CAP_SYS_ADMIN);
    begin_row(held || covered, capability->name);
    printf("%s %s\n", covered ? "CAP_SYS_ADMIN stands in for" : "needed for", capability->purpose);
}

/* The kernel can accept a probe and never place it, so only counted hits are proof. */
static bool check_link(const char *subject, enum link_type link)
{
    struct error error;
    struct engine *engine = engine_open(link, engine_limits_for(1), &error);
    if (!engine)
        return report_failure(subject, &error);
    calibrate(engine);
    bool fired = engine->calibrated;
    if (fired) {
        begin_row(true, subject);
        printf("probes fire; a hit costs %.1f us, or %.1f us if single-stepped\n",
               engine->hit_ns[0] / 1e3, engine->hit_ns[1] / 1e3);
    } else {
        error_set(&error, 0, "the programs load, but a probe on gctrace itself did not fire");
        error_advise(&error, "gctrace must be able to read its own file; a seccomp filter or "
                             "security module can also forbid probes");
        report_failure(subject, &error);
    }
    engine_free(engine);
    return fired;
}

int run_check(const struct options *options)
{
    if (options->operand_count)
        return misuse("check takes no arguments");
    bool usable = check_kernel();
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        report_capability(&capabilities[i]);
    if (usable) {
        bool multi = options->link != LINK_PERF && check_link("multi links", LINK_MULTI);
        bool perf = options->link != LINK_MULTI && check_link("perf links", LINK_PERF);
        usable = multi || perf;
    }
    puts(usable ? "\ngctrace can trace here." : "\ngctrace cannot trace here.");
    return usable ? STATUS_OK : STATUS_FAILED;
}
