#include "kernel/calibrate.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/self.h"
#include "base/units.h"
#include "kernel/probes.h"

#define BATCHES 32
#define CALLS 16
#define TYPICAL_PACE_NS 50

struct lookup {
    uint64_t address, offset;
};

static int find_offset(struct dl_phdr_info *program, size_t size, void *context)
{
    struct lookup *lookup = context;
    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        uint64_t within = lookup->address - program->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && within < segment->p_filesz)
            lookup->offset = segment->p_offset + within;
    }
    return 1; /* the program itself comes first */
}

static int by_value(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The first batch is cold, and any other may have been preempted. */
static uint32_t median(uint64_t batches[BATCHES])
{
    qsort(batches, BATCHES, sizeof(*batches), by_value);
    return (uint32_t)MIN(batches[BATCHES / 2], UINT32_MAX);
}

static uint64_t call_ns(void (*function)(void))
{
    uint64_t start = monotonic_ns();
    for (size_t call = 0; call < CALLS; call++)
        function();
    return (monotonic_ns() - start) / CALLS;
}

/* The target's own costs are zero, so it is charged only with the BPF program's time. */
static void measure(struct engine *engine, const volatile struct gct_target *target)
{
    const volatile struct gct_gate *gate = &target->gates[0];
    uint64_t hit_ns[2][BATCHES], paces[BATCHES], ratios[BATCHES];
    for (size_t i = 0; i < BATCHES; i++) {
        uint64_t before = gate->spent_ns;
        hit_ns[0][i] = call_ns(arch_samples[0].function);
        uint64_t trap_ns = gained(hit_ns[0][i], (gate->spent_ns - before) / CALLS);
        paces[i] = MAX(target->pace, GCT_PACE_UNITS);
        ratios[i] = trap_ns * GCT_PACE_UNITS * GCT_RATIO_UNITS / paces[i];
    }
    for (size_t i = 0; i < BATCHES; i++)
        hit_ns[1][i] = call_ns(arch_samples[1].function);
    engine->calibrated = gate->hits == UINT64_C(2) * BATCHES * CALLS;
    if (!engine->calibrated)
        return;
    for (size_t stepped = 0; stepped < 2; stepped++)
        engine->hit_ns[stepped] = median(hit_ns[stepped]);
    engine->costs = (struct gct_costs){.pace = median(paces), .trap_per_pace = median(ratios)};
}

void calibrate(struct engine *engine)
{
    /* Each hit ends a span and begins the next, as a typical one does. */
    struct gct_op ops[] = {
        {.action = GCT_END, .rule = 1, .frame_reg = arch->stack_pointer},
        {.action = GCT_BEGIN,
         .rule = 1,
         .label = 1,
         .frame_reg = arch->stack_pointer,
         .return_distance = 1,
         .flags = GCT_LAST},
    };
    struct site sites[2];
    for (size_t stepped = 0; stepped < 2; stepped++) {
        struct lookup lookup = {.address = (uintptr_t)arch_samples[stepped].function};
        dl_iterate_phdr(find_offset, &lookup);
        sites[stepped] = (struct site){
            .offset = lookup.offset, .emulated = !stepped, .ops = {ops, COUNT_OF(ops), 0}};
        engine->hit_ns[stepped] = arch_samples[stepped].typical_hit_ns;
    }

    const char *label = "calibration";
    const struct plan plan = {.sites = {sites, COUNT_OF(sites), COUNT_OF(sites)},
                              .labels.texts = {&label, 1, 1}};
    struct error ignored;
    int self = file_open_regular(AT_FDCWD, self_path());
    struct gct_target *target = self < 0 ? NULL : engine_add_target(engine, getpid());
    struct probes *probes = target ? probes_new(engine, target, self, &plan, 0, &ignored) : NULL;
    if (probes && probes_arm(probes, getpid(), &ignored) == 0) {
        target->arming.armed = GCT_ALL_GATES;
        target->gates[0].limit_ns = UINT64_MAX;
        target->live = 1;
        measure(engine, target);
    }
    probes_free(probes);
    if (target)
        engine_remove_target(engine, target);
    file_close(&self);
    if (!engine->calibrated)
        engine->costs = (struct gct_costs){.pace = TYPICAL_PACE_NS * GCT_PACE_UNITS,
                                           .trap_per_pace = engine->hit_ns[0] * GCT_RATIO_UNITS /
                                                            TYPICAL_PACE_NS};
    engine->costs.step_ns = (uint32_t)gained(engine->hit_ns[1], engine->hit_ns[0]);
}
