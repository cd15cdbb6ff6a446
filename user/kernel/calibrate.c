#include "kernel/calibrate.h"

#include <fcntl.h>
#include <link.h>

#include <unistd.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/units.h"
#include "kernel/probes.h"

#define BATCHES 32
#define CALLS 16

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

/* The quickest batch, because the first is cold and any other may have been preempted. */
static uint32_t call_ns(void (*function)(void))
{
    uint64_t quickest = UINT32_MAX;
    for (size_t i = 0; i < BATCHES; i++) {
        uint64_t start = monotonic_ns();
        for (size_t call = 0; call < CALLS; call++)
            function();
        uint64_t each = (monotonic_ns() - start) / CALLS;
        quickest = each < quickest ? each : quickest;
    }
    return (uint32_t)quickest;
}

void calibrate(struct engine *engine)
{
    /* Each hit ends a span and begins the next, as a typical one does. */
    struct gct_op ops[] = {
        {.action = GCT_END, .rule = 1, .frame_reg = arch.stack_pointer},
        {.action = GCT_BEGIN,
         .rule = 1,
         .label = 1,
         .frame_reg = arch.stack_pointer,
         .return_distance = 1,
         .flags = GCT_LAST},
    };
    struct site sites[2];
    for (size_t stepped = 0; stepped < 2; stepped++) {
        struct lookup lookup = {.address = (uintptr_t)arch.samples[stepped].function};
        dl_iterate_phdr(find_offset, &lookup);
        sites[stepped] = (struct site){
            .offset = lookup.offset, .emulated = !stepped, .ops = {ops, COUNT_OF(ops), 0}};
        engine->hit_ns[stepped] = arch.samples[stepped].typical_hit_ns;
    }

    const char *label = "calibration";
    const struct plan plan = {.sites = {sites, COUNT_OF(sites), COUNT_OF(sites)},
                              .labels.texts = {&label, 1, 1}};
    struct error ignored;
    int self = file_open_regular(AT_FDCWD, "/proc/self/exe");
    struct gct_target *target = self < 0 ? NULL : engine_add_target(engine, getpid());
    struct probes *probes =
        target ? probes_new(engine, target, self, &plan, GCT_TIER_ESSENTIAL, &ignored) : NULL;
    if (probes && probes_arm(probes, getpid(), &ignored) == 0) {
        target->gates[GCT_TIER_PHASES].epoch = 1; /* armed */
        target->live = 1;
        uint32_t measured[2] = {call_ns(arch.samples[0].function),
                                call_ns(arch.samples[1].function)};
        const __u64 *hits = target->gates[GCT_TIER_ESSENTIAL].hits;
        engine->calibrated = hits[0] == (uint64_t)BATCHES * CALLS && hits[1] == hits[0];
        for (size_t stepped = 0; engine->calibrated && stepped < 2; stepped++)
            engine->hit_ns[stepped] = measured[stepped];
    }
    probes_free(probes);
    if (target)
        engine_remove_target(engine, target);
    file_close(&self);
}
