#include "kernel/sampler.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

#include "base/skeleton.h"

#include <ctype.h>
#include <fcntl.h>
#include <gctrace.skel.h>
#include <sampler.skel.h>
#include <stdio.h>

/* Where ticks come more often, the sampler skips some. */
#define SHORTEST_GAP_NS (3 * NS_PER_MS)

static struct lookout *lookout_of(const struct sampler *sampler, uint32_t serial)
{
    vec_each(lookout, &sampler->lookouts)
        if ((*lookout)->target->serial == serial)
            return *lookout;
    return NULL;
}

static int deliver_sighting(void *context, void *data, size_t size)
{
    const struct gct_sighting *sighting = data;
    const struct lookout *lookout = lookout_of(context, sighting->serial);
    (void)size;
    if (lookout)
        lookout->on_sighting(lookout->context, sighting, (const uint8_t *)(sighting + 1));
    return 0;
}

static int deliver_pause(void *context, void *data, size_t size)
{
    struct sampler *sampler = context;
    const struct gct_batch *batch = data;
    ring_buffer__consume(sampler->sightings);
    const struct lookout *lookout = lookout_of(sampler, batch->serial);
    if (lookout)
        lookout->on_pause(lookout->context, batch, (const struct gct_record *)(batch + 1),
                          (size - sizeof(*batch)) / sizeof(struct gct_record));
    return 0;
}

static uint64_t resolution_ns(clockid_t clock)
{
    struct timespec resolution = {0};
    clock_getres(clock, &resolution);
    return (uint64_t)resolution.tv_nsec;
}

static bool has_tickless_cpus(struct arena *arena)
{
    const char *cpus =
        file_read(arena, AT_FDCWD, "/sys/devices/system/cpu/nohz_full", BUFSIZ, NULL);
    return cpus && isdigit((unsigned char)*cpus);
}

static int load(struct sampler *sampler, struct error *error)
{
    struct engine *engine = sampler->engine;
    uint64_t tick_ns = resolution_ns(CLOCK_MONOTONIC_COARSE);
    if (resolution_ns(CLOCK_MONOTONIC) >= tick_ns)
        return fail(error, "this kernel runs without high-resolution timers");
    sampler->tick_ns = tick_ns * howmany(SHORTEST_GAP_NS, tick_ns);
    sampler->has_blind_spots = has_tickless_cpus(&sampler->arena);
    struct sampler_bpf *skeleton = sampler->skeleton = sampler_bpf__open();
    if (!skeleton)
        return fail_errno(error, errno, "cannot open the sampler's BPF programs");
    skeleton->rodata->pid_namespace = engine->skeleton->rodata->pid_namespace;
    skeleton->rodata->least_gap_ns = sampler->tick_ns - tick_ns * 3 / 4;
    skeleton->rodata->overdue_ns = sampler->tick_ns * 5 / 4;
    bpf_map__set_max_entries(skeleton->maps.sampled, engine->limits.targets);
    if (engine_load_object(engine, skeleton->obj, error) < 0)
        return -1;
    sampler->sightings =
        ring_buffer__new(bpf_map__fd(skeleton->maps.sightings), deliver_sighting, sampler, NULL);
    sampler->pauses =
        ring_buffer__new(bpf_map__fd(engine->skeleton->maps.sighted), deliver_pause, sampler, NULL);
    bpf_program__set_autoattach(skeleton->progs.on_poll, false);
    if (!sampler->sightings || !sampler->pauses || sampler_bpf__attach(skeleton) < 0)
        return fail_errno(error, errno, "cannot attach to the kernel's timers");
    sampler_bpf__detach(skeleton);
    return 0;
}

static void unload(struct sampler *sampler)
{
    ring_buffer__free(sampler->sightings);
    ring_buffer__free(sampler->pauses);
    sampler_bpf__destroy(sampler->skeleton);
    sampler->sightings = sampler->pauses = NULL;
    sampler->skeleton = NULL;
}

void sampler_release(struct sampler *sampler)
{
    unload(sampler);
    arena_release(&sampler->arena);
}

bool sampler_is_ready(struct sampler *sampler)
{
    if (!sampler->is_tried && load(sampler, &sampler->failure) < 0)
        unload(sampler);
    sampler->is_tried = true;
    return sampler->skeleton;
}

int sampler_fd(const struct sampler *sampler)
{
    return ring_buffer__epoll_fd(sampler->sightings);
}

bool sampler_turn_on(struct sampler *sampler, struct lookout *lookout, struct gct_target *target)
{
    uint32_t slot = (uint32_t)(target - sampler->engine->targets);
    /* A process with two runtimes has room for only one of them. */
    if (!sampler_is_ready(sampler) ||
        bpf_map_update_elem(bpf_map__fd(sampler->skeleton->maps.sampled), &target->pid, &slot,
                            BPF_NOEXIST) < 0)
        return false;
    /* Every timer on the machine runs the program, so it is attached only while it is needed. */
    if (!sampler->lookouts.len)
        sampler_bpf__attach(sampler->skeleton);
    lookout->target = target;
    vec_push(&sampler->arena, &sampler->lookouts, lookout);
    return true;
}

void sampler_turn_off(struct sampler *sampler, struct lookout *lookout)
{
    if (!lookout->target)
        return;
    bpf_map_delete_elem(bpf_map__fd(sampler->skeleton->maps.sampled), &lookout->target->pid);
    vec_each(each, &sampler->lookouts)
        if (*each == lookout)
            *each = sampler->lookouts.at[--sampler->lookouts.len];
    if (!sampler->lookouts.len)
        sampler_bpf__detach(sampler->skeleton);
    bpf_link__destroy(lookout->threads);
    lookout->threads = NULL;
    lookout->target = NULL;
}

void sampler_poll(struct sampler *sampler, struct lookout *lookout)
{
    if (!lookout->threads)
        lookout->threads =
            engine_link_threads(sampler->skeleton->progs.on_poll, (int)lookout->target->pid);
    int threads = lookout->threads ? bpf_iter_create(bpf_link__fd(lookout->threads)) : -1;
    /* The program writes nothing, so one read runs it on them all. */
    while (read(threads, &(char){0}, 1) > 0)
        continue;
    file_close(&threads);
}

void sampler_read(struct sampler *sampler)
{
    if (!sampler->skeleton)
        return;
    ring_buffer__consume(sampler->pauses);
    ring_buffer__consume(sampler->sightings);
}
