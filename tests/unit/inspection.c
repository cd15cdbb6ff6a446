/* What gctrace accepts from the sandbox that plans, and what a file that ends that sandbox costs.
 */
#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "inspect/program.h"
#include "unit/crafted.h"

static struct loaded_part part_list[] = {
    {.address = 0x1000, .offset = 0, .size = 0x100},
    {.address = 0x2000, .offset = 0x100, .size = 0x100, .executable = true},
    {.address = 0x3000, .offset = 0x200, .size = 0x100, .writable = true},
};
static const layout parts = {part_list, COUNT_OF(part_list), COUNT_OF(part_list)};

static struct arena arena;
static struct inspection sent, received;
static struct site *site;
static struct gct_op *op;

static void tear_down(void)
{
    inspection_release(&sent);
    inspection_release(&received);
    arena_release(&arena);
    sent = received = (struct inspection){0};
}

/* An answer in which the site and its semaphore are the last bytes of their segments. */
static void set_up(void)
{
    struct plan *plan = sent.plan = plan_new("file");
    const char *kinds[] = {"minor", "major"};
    site = vec_push(&plan->arena, &plan->sites,
                    {.address = 0x20fc, .offset = 0x1fc, .semaphore = 0x2fe, .length = 4});
    op = vec_push(&plan->arena, &site->ops,
                  {.address = 0x20fc,
                   .action = GCT_NEXT_KIND,
                   .label = labels_add_choices(&plan->labels, &(string_vec){kinds, 2, 2}),
                   .choices = 2,
                   .flags = GCT_LAST});
    vec_push(&plan->arena, &plan->results, {.path = "collect", .how = "by name", .probes = 1});
}

TestSuite(inspection, .init = set_up, .fini = tear_down);

static bool is_accepted(void)
{
    const struct catalog catalog = {0};
    const struct plan_question question = {.path = "file", .functions = 2};
    struct message message = {0};
    inspection_put(&message, &sent, &catalog);
    bool accepted = inspection_take(&message, &received, &question, &catalog, &parts);
    message_release(&message);
    return accepted;
}

Test(inspection, a_sound_plan_arrives_whole)
{
    cr_assert(is_accepted());
    const struct plan *plan = received.plan;
    cr_assert(plan->sites.len == 1 && plan->sites.at->ops.len == 1);
    cr_assert(plan->sites.at->offset == 0x1fc && plan->sites.at->semaphore == 0x2fe);
    cr_assert_str_eq(labels_text(&plan->labels, plan->sites.at->ops.at->label + 1), "major");
    cr_assert_str_eq(plan->results.at->how, "by name");
}

#define assert_refused(change)                       \
    do {                                             \
        (change);                                    \
        cr_assert_not(is_accepted(), "%s", #change); \
        tear_down();                                 \
        set_up();                                    \
    } while (0)

static void move_site(uint64_t address, uint64_t offset)
{
    op->address = site->address = address;
    site->offset = offset;
}

Test(inspection, a_site_outside_the_code_is_refused)
{
    assert_refused(move_site(0x1010, 0x10));
    assert_refused(move_site(0x3010, 0x210));
    assert_refused(move_site(0x2100, 0x200));
    assert_refused(move_site(0x2010, 0x210));
    assert_refused(move_site(0x20fd, 0x1fd));
    assert_refused(site->length = 0);
    assert_refused(vec_push(&sent.plan->arena, &sent.plan->sites, *site));
}

Test(inspection, a_semaphore_outside_the_data_is_refused)
{
    assert_refused(site->semaphore = 0x10);
    assert_refused(site->semaphore = 0x110);
    assert_refused(site->semaphore = 0x2ff);
}

Test(inspection, a_malformed_op_is_refused)
{
    assert_refused(op->flags = 0);
    assert_refused(site->ops.len = 0);
    assert_refused(op->choices = 3);
    assert_refused(op->choices = UINT32_MAX);
    assert_refused(op->other_label = 4);
    assert_refused(op->gate = GCT_SAMPLER_GATE);
    assert_refused(op->role = GCT_ROLES);
    assert_refused(op->routine = TRACE_MODES);
    assert_refused(op->key.reg = GCT_REG_NONE + 1);
    assert_refused(op->action = GCT_LOADER);
    assert_refused(sent.functions_left = 1);
}

static void count_failure(void *context, const struct error *error)
{
    (void)error;
    ++*(int *)context;
}

/* Its DWARF claims to inflate to 3 GiB. */
static int craft_bomb(void)
{
    size_t size = (size_t)4 << 20;
    Elf64_Chdr *packed = arena_alloc(&arena, size, 1);
    *packed = (Elf64_Chdr){.ch_type = ELFCOMPRESS_ZLIB, .ch_size = 3ULL << 30, .ch_addralign = 1};
    return craft({.name = ".debug_info", packed, size, .flags = SHF_COMPRESSED});
}

static int program_path(struct modules *modules, const char *path, struct error *error)
{
    struct program program;
    program_init(&program, modules);
    int status = program_scan_file(&program, path, error);
    status = status < 0 ? status : program_has_sites(&program);
    program_release(&program);
    return status;
}

Test(inspection, a_file_that_exhausts_the_memory_is_refused_once_and_others_are_still_planned)
{
    const char *function = "plan_new", *bomb = arena_printf(&arena, "/dev/fd/%d", craft_bomb());
    const struct catalog catalog = {0};
    const struct planner planner = {
        .catalog = &catalog, .functions = {&function, 1, 1}, .phase_count = 1};
    struct modules modules;
    struct error error;
    int failures = 0;
    cr_assert_eq(modules_init(&modules, &planner, &error), 0);
    modules.on_parser_failure = count_failure;
    modules.context = &failures;

    for (int i = 0; i < 2; i++) {
        cr_assert_eq(program_path(&modules, bomb, &error), -1);
        cr_assert(strstr(error.what, bomb) && strstr(error.what, "ran out of memory"), "%s",
                  error.what);
    }
    cr_assert_eq(program_path(&modules, "/proc/self/exe", &error), 1, "%s", error.what);
    cr_assert_eq(failures, 1);
    modules_release(&modules);
}
