#include "kernel/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/links.h"

bool features_has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective >> (capability & 31) & 1);
}

int features_check_privileges(enum link_type link, struct error *error)
{
    if (features_has_capability(CAP_SYS_ADMIN))
        return 0;
    bool bpf = features_has_capability(CAP_BPF), perfmon = features_has_capability(CAP_PERFMON);
    if (link != LINK_PERF && bpf && perfmon)
        return 0;
    error_set(error, EACCES,
              link == LINK_PERF ? "cannot use perf links" : "cannot load BPF programs");
    return advise(error, "run with sudo, or grant %s",
                  link == LINK_PERF ? "CAP_SYS_ADMIN"
                  : bpf             ? "CAP_PERFMON"
                  : perfmon         ? "CAP_BPF"
                                    : "CAP_BPF and CAP_PERFMON");
}

/* Returns a descriptor or a negative errno value. */
static int load_empty_program(enum bpf_attach_type attach_type)
{
    const struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                       {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type);
    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", nothing, COUNT_OF(nothing), &options);
}

/* Without this, whatever forbids BPF would make every later test look like a missing feature. */
static int check_bpf_is_allowed(struct error *error)
{
    int program = load_empty_program(0);
    int code = -program;
    file_close(&program);
    if ((code != EPERM && code != ENOSYS) || features_check_privileges(LINK_AUTO, error) < 0)
        return 0;
    error_set(error, code, "cannot load any BPF program");
    return advise(
        error,
        "a seccomp filter, user namespace, kernel lockdown or security module forbids it, or the "
        "kernel has no BPF; some container runtimes allow it only with CAP_SYS_ADMIN");
}

static bool has_helper(enum bpf_func_id helper)
{
    return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helper, NULL) != 0;
}

bool features_has_loops(void)
{
    return has_helper(BPF_FUNC_loop);
}

static const char *missing_feature(void)
{
    if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
        return "BTF (/sys/kernel/btf/vmlinux)";
    if (access(UPROBE_PMU_TYPE, R_OK) < 0)
        return "uprobes (" UPROBE_PMU_TYPE ")";
    /* Distributions backport BPF, so this asks for the newest helpers in use, not for a version. */
    if (!has_helper(BPF_FUNC_get_attach_cookie))
        return "the BPF helper bpf_get_attach_cookie";
    if (!has_helper(BPF_FUNC_task_pt_regs))
        return "the BPF helper bpf_task_pt_regs";
    return NULL;
}

int features_check_kernel(struct error *error)
{
    if (check_bpf_is_allowed(error) < 0)
        return -1;
    const char *missing = missing_feature();
    struct utsname system;
    if (!missing)
        return 0;
    uname(&system);
    error_set(error, 0, "this kernel (%s) is too old, or was built without %s", system.release,
              missing);
    return advise(
        error, "gctrace needs Linux " OLDEST_KERNEL
               " or later with CONFIG_DEBUG_INFO_BTF and CONFIG_UPROBE_EVENTS, and /sys mounted");
}

/* The first kernels with multi links filter by thread, not process. The fix also refuses pid -1. */
static bool has_sound_multi_links(void)
{
    int program = load_empty_program(UPROBE_MULTI_ATTACH_TYPE);
    const uint64_t zero = 0;
    struct link_request request = {
        .program = program, .pid = 0, .path = "/", .count = 1, .offsets = &zero};
    /* Only a kernel that knows multi links gets far enough to refuse a directory with EBADF. */
    bool known = program >= 0 && links_create_multi(&request) == -EBADF;
    request.pid = -1;
    bool sound = known && links_create_multi(&request) == -EINVAL;
    file_close(&program);
    return sound;
}

int features_choose_link(enum link_type *link, struct error *error)
{
    if (*link != LINK_PERF && has_sound_multi_links()) {
        *link = LINK_MULTI;
        return 0;
    }
    if (*link == LINK_MULTI) {
        error_set(error, 0, "this kernel has no multi links that filter by process");
        return advise(error, "use --link perf, or Linux 6.10 or later");
    }
    *link = LINK_PERF;
    return features_check_privileges(*link, error);
}
