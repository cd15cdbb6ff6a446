#include "trace/live_code.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"

bool live_code_bias(const struct mapped_module *mapped, uint64_t *bias)
{
    const struct mapping *mapping = &mapped->mapping;
    const struct loaded_part *code = NULL;
    /* A mapping starts on a page boundary, which can lie before its segment. */
    vec_each(segment, &mapped->module->parts)
        if (segment->executable &&
            segment->offset < mapping->offset + (mapping->end - mapping->start) &&
            mapping->offset < segment->offset + segment->size)
            code = segment;
    if (code)
        *bias = mapping->start - mapping->offset + code->offset - code->address;
    return code && mapping->has_code;
}

/* The mapping that has this offset of the file at this address, or NULL. */
static const struct mapping *backing(const mapping_vec *mappings, const struct mapping *file,
                                     uint64_t address, uint64_t offset)
{
    vec_each(mapping, mappings)
        if (mapping_same_file(mapping, file) && address >= mapping->start &&
            address < mapping->end && mapping->offset + (address - mapping->start) == offset)
            return mapping;
    return NULL;
}

/* False after a dlclose or an exec. */
static bool is_loaded(const mapping_vec *mappings, const struct mapped_module *mapped)
{
    const struct mapping *first = &mapped->mapping;
    vec_each(mapping, mappings)
        if (mapping_same_file(mapping, first) &&
            mapping->start - mapping->offset == first->start - first->offset)
            return true;
    return false;
}

enum instruction {
    UNREADABLE,
    AS_IN_FILE,
    WITH_BREAKPOINT,
    CHANGED,
};

static enum instruction compare(const struct mapped_module *mapped, const struct site *site,
                                struct memory memory, uint64_t address,
                                uint8_t original[SITE_MAX_LENGTH])
{
    uint8_t live[SITE_MAX_LENGTH];
    ssize_t length = site->length;
    if (length < arch->breakpoint_size || length > SITE_MAX_LENGTH ||
        pread(mapped->module->fd, original, site->length, (off_t)site->offset) != length ||
        !memory_read(memory, address, live, site->length))
        return UNREADABLE;
    if (memcmp(live, original, site->length) == 0)
        return AS_IN_FILE;
    size_t head = arch->breakpoint_size;
    return memcmp(live, arch->breakpoint, head) == 0 &&
                   memcmp(live + head, original + head, site->length - head) == 0
               ? WITH_BREAKPOINT
               : CHANGED;
}

static int refuse_moved(const struct mapped_module *mapped, struct error *error)
{
    const char *setting = mapped->plan->moving_setting;
    error_set(error, 0, "it runs a copy of the code of %s, which probes cannot reach%s%s",
              mapped->mapping.path, setting ? ": the cause is " : "", setting ?: "");
    error->code = ENODATA;
    return advise(error, setting
                             ? "start it without that setting"
                             : "turn off what moves its code, such as an option for huge pages");
}

static int check_site(const struct mapped_module *mapped, const struct site *site,
                      const mapping_vec *mappings, struct memory memory, uint64_t address,
                      unsigned *unprobed, struct error *error)
{
    const struct mapping *mapping = backing(mappings, &mapped->mapping, address, site->offset);
    uint8_t original[SITE_MAX_LENGTH];
    enum instruction found = compare(mapped, site, memory, address, original);
    if (unprobed && found == AS_IN_FILE)
        *unprobed |= 1U << site->gate;
    if (!mapping && found == WITH_BREAKPOINT &&
        !memory_write(memory, address, original, arch->breakpoint_size))
        return fail_errno(error, errno, "cannot take a breakpoint out of its copy of %s",
                          mapped->mapping.path);
    if (!mapping)
        return refuse_moved(mapped, error);
    if (found == CHANGED) {
        error_set(error, 0, "it has changed the instruction at %#" PRIx64 " of %s", site->address,
                  mapped->mapping.path);
        return advise(error, "a probe there would undo the change; run it without the agent or "
                             "library that patches its code");
    }
    if (found == AS_IN_FILE && mapping->is_writable) {
        error_set(error, 0, "it has made the code of %s writable", mapped->mapping.path);
        return advise(error, "the kernel puts no probes in such code; run it without the agent or "
                             "library that patches its code");
    }
    return 0;
}

int live_code_check(const struct mapped_module *mapped, const struct process *process,
                    unsigned *unprobed, struct error *error)
{
    /* Opened before the maps are read, so that after an exec no write reaches the new program. */
    struct memory memory = memory_open(process, true);
    struct arena scratch = {0};
    mapping_vec mappings = {0};
    uint64_t bias = 0;
    int status = mappings_read_all(&scratch, process, &mappings, error);
    if (status == 0 && mapped->plan->sites.len && is_loaded(&mappings, mapped)) {
        if (!live_code_bias(mapped, &bias))
            status = refuse_moved(mapped, error);
        else
            vec_each(site, &mapped->plan->sites)
                status |= check_site(mapped, site, &mappings, memory, bias + site->address,
                                     unprobed, error);
    }
    arena_release(&scratch);
    memory_close(&memory);
    return status;
}

bool live_code_is_probed(const struct mapped_module *mapped, unsigned gate,
                         const struct process *process)
{
    struct memory memory = memory_open(process, false);
    uint64_t bias = 0;
    bool known = live_code_bias(mapped, &bias);
    bool probed = true;
    uint8_t original[SITE_MAX_LENGTH];
    vec_each(site, &mapped->plan->sites)
        if (known && site->gate == gate)
            probed &= compare(mapped, site, memory, bias + site->address, original) != AS_IN_FILE;
    memory_close(&memory);
    return probed || process_has_exited(process);
}

/* The kernel lowers a USDT probe's semaphore only if it finds the breakpoint still in place. */
static void lower_semaphore(const struct mapped_module *mapped, const struct site *site,
                            struct memory memory, uint64_t bias)
{
    vec_each(part, &mapped->module->parts) {
        uint64_t address = bias + part->address + site->semaphore - part->offset;
        uint16_t users;
        if (site->semaphore && site->semaphore >= part->offset &&
            site->semaphore - part->offset < part->size &&
            memory_read(memory, address, &users, sizeof(users)) && users--)
            memory_write(memory, address, &users, sizeof(users));
    }
}

void live_code_restore(const struct mapped_module *mapped, unsigned gate,
                       const struct process *process)
{
    struct memory memory = memory_open(process, true);
    uint64_t bias = 0;
    bool known = live_code_bias(mapped, &bias);
    uint8_t original[SITE_MAX_LENGTH];
    vec_each(site, &mapped->plan->sites)
        if (known && site->gate == gate &&
            compare(mapped, site, memory, bias + site->address, original) == WITH_BREAKPOINT &&
            memory_write(memory, bias + site->address, original, arch->breakpoint_size))
            lower_semaphore(mapped, site, memory, bias);
    memory_close(&memory);
}

region_map live_code_regions(struct arena *arena, const struct program *program,
                             struct labels *labels)
{
    region_map regions = {0};
    vec_each(mapped, &program->mapped) {
        uint64_t bias;
        /* A collector that is loaded from a file of its own may pause where no probe sees it. */
        if (!mapped->plan->sites.len || !live_code_bias(mapped, &bias))
            continue;
        vec_each(own, &mapped->plan->regions) {
            if (own->type == REGION_PAUSE && !mapped->plan->has_pauses)
                continue;
            struct region *region = &vec_push(arena, &regions, {*own, bias})->region;
            region->label = labels_import(labels, &mapped->plan->labels, own->label, 0);
            region->kind = labels_import(labels, &mapped->plan->labels, own->kind, 0);
        }
    }
    return regions;
}

struct runtime_process live_code_runtime(const struct mapped_module *mapped)
{
    struct runtime_process process = {runtime_named(mapped->plan->runtime),
                                      &mapped->plan->variables, .memory = {-1}};
    live_code_bias(mapped, &process.bias);
    return process;
}
