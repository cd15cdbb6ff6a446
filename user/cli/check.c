#include <linux/capability.h>
#include <sys/utsname.h>

#include "cli/cli.h"
#include "kernel/engine.h"

static bool report(const char *subject, bool ok, const char *detail, const struct error *error)
{
    printf("%-4s%-24s%s\n", ok ? "ok" : "no", subject, ok ? detail : error->what);
    if (!ok && *error->remedy)
        printf("%28s%s\n", "", error->remedy);
    return ok;
}

static void report_capability(const char *name, int capability, const char *purpose)
{
    printf("%-4s%-24sneeded for %s\n", features_has_capability(capability) ? "ok" : "no", name,
           purpose);
}

static bool try_link(const char *subject, enum link_type link)
{
    struct error error;
    struct engine *engine = engine_open(link, engine_limits_for(1), &error);
    bool works = report(subject, engine, "the programs load", &error);
    engine_free(engine);
    return works;
}

int run_check(const struct options *options)
{
    if (options->operand_count)
        return misuse("check takes no arguments");
    struct error error;
    struct utsname system;
    uname(&system);
    bool usable = report("kernel", features_check_kernel(&error) == 0, system.release, &error);
    report_capability("CAP_BPF", CAP_BPF, "loading programs");
    report_capability("CAP_PERFMON", CAP_PERFMON, "loading programs, and multi links");
    report_capability("CAP_SYS_ADMIN", CAP_SYS_ADMIN, "perf links");
    report_capability("CAP_SYS_PTRACE", CAP_SYS_PTRACE, "other users' processes");
    report_capability("CAP_DAC_READ_SEARCH", CAP_DAC_READ_SEARCH, "other users' files");
    report_capability("CAP_CHECKPOINT_RESTORE", CAP_CHECKPOINT_RESTORE,
                      "deleted and replaced libraries, and chroots");
    if (usable) {
        bool multi = options->link != LINK_PERF && try_link("multi links", LINK_MULTI);
        bool perf = options->link != LINK_MULTI && try_link("perf links", LINK_PERF);
        usable = multi || perf;
    }
    puts(usable ? "\ngctrace can trace here." : "\ngctrace cannot trace here.");
    return usable ? STATUS_OK : STATUS_FAILED;
}
