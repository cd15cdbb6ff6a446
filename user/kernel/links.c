#include "kernel/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define SEMAPHORE_SHIFT 32 /* in perf_event_attr.config */

int links_create_multi(const struct link_request *request)
{
    /* The start of union bpf_attr, as BPF_LINK_CREATE reads it for this attach type. */
    struct {
        uint32_t program, target, attach_type, flags;
        uint64_t path, offsets, semaphores, cookies;
        uint32_t count, multi_flags, pid, unused;
    } attributes = {
        .program = (uint32_t)request->program,
        .attach_type = UPROBE_MULTI_ATTACH_TYPE,
        .path = (uintptr_t)request->path,
        .offsets = (uintptr_t)request->offsets,
        .semaphores = (uintptr_t)request->semaphores,
        .cookies = (uintptr_t)request->cookies,
        .count = (uint32_t)request->count,
        .pid = (uint32_t)request->pid, /* 0 would mean every process */
    };
    int link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
    return link < 0 ? -errno : link;
}

static uint32_t uprobe_event_type(void)
{
    struct arena scratch = {0};
    const char *text = file_read(&scratch, AT_FDCWD, UPROBE_PMU_TYPE, 32, NULL);
    uint32_t type = text ? (uint32_t)strtoul(text, NULL, 10) : UINT32_MAX;
    arena_release(&scratch);
    return type;
}

int links_create_anchor(const struct link_request *request, size_t site)
{
    struct perf_event_attr attributes = {
        .type = uprobe_event_type(),
        .size = sizeof(attributes),
        .config = request->semaphores[site] << SEMAPHORE_SHIFT,
        .uprobe_path = (uintptr_t)request->path,
        .probe_offset = request->offsets[site],
    };
    int event =
        (int)syscall(SYS_perf_event_open, &attributes, request->pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return event < 0 ? -errno : event;
}

int links_create_perf(const struct link_request *request, size_t site)
{
    int event = links_create_anchor(request, site);
    if (event < 0)
        return event;
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = request->cookies[site]);
    int link = bpf_link_create(request->program, event, BPF_PERF_EVENT, &options);
    close(event);
    return link;
}
