/* A whole ELF file: symbols, frames, control flow and DWARF, through the planner and for stacks. */
#include "plan/planner/planner.h"
#include "fuzz/input.h"
#include "runtimes/runtime.h"
#include "unwind/confined/rule_read.h"
#include "unwind/confined/source.h"

#define MOST_DESCRIBED 32

static const struct catalog *toy_catalog(void)
{
    static struct catalog catalog;
    const char *path = "tests/fuzz/seeds/locators.yaml";
    struct error error;
    if (!catalog.profiles.len)
        require(catalog_load(&catalog, &(string_vec){&path, 1, 1}, "toy", &error) == 0);
    return &catalog;
}

/* The kernel gets these offsets, so each must lie in the file. */
static void check_plan(struct binary *binary, struct plan *plan)
{
    if (!plan)
        return;
    vec_each(site, &plan->sites) {
        require(site->offset < binary->file->image.size);
        require(site->semaphore < binary->file->image.size);
        frames_at(binary_frames(binary), site->address);
        binary_describe(binary, site->address);
    }
    plan_free(plan);
}

/* What --stacks and --alloc read of each function. */
static void describe_functions(struct binary *binary)
{
    struct source *source = source_open(binary);
    const struct frames *frames = binary_frames(binary);
    symbols_function_at(binary_symbols(binary), 0);
    for (size_t i = 0; i < binary->symbols.functions.len && i < MOST_DESCRIBED; i++) {
        const struct symbol *function = &binary->symbols.functions.at[i];
        uint64_t middle = function->address + function->size / 2;
        rule_read(frames->cfi, middle);
        if (source) {
            rule_read(source_cfi(source), middle);
            source_frames(source, &binary->arena, middle);
        }
    }
    source_free(source);
}

static void plan_binary(struct binary *binary)
{
    const char *functions[] = {"main",    "runtime.gcStart", "gc_collect",
                               "gc_mark", "spend",           "toy_visit"};
    struct planner planner = {.catalog = toy_catalog(),
                              .functions = {functions, COUNT_OF(functions), COUNT_OF(functions)},
                              .phase_count = COUNT_OF(functions) - 1,
                              .modes = (1U << TRACE_MODES) - 1};
    uint64_t wanted = (1U << COUNT_OF(functions)) - 1;
    struct error error;
    const struct profile *profile = planner_detect(&planner, binary, true).profile;
    check_plan(binary, planner_plan(&planner, binary, profile, &wanted, &error));
    check_plan(binary, planner_plan_loader(binary));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsetenv("DEBUGINFOD_URLS");
    struct elf_file *file = input_as_elf(data, size);
    if (!file)
        return 0;
    struct debug_search nowhere = {.root = -1};
    struct binary binary;
    binary_init(&binary, file, &nowhere, runtimes_traits(file));
    plan_binary(&binary);
    describe_functions(&binary);
    binary_release(&binary);
    elf_file_free(file);
    return 0;
}
