#include "unit/planner_fixture.h"

#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "plan/planner/planner.h"
#include "runtimes/runtime.h"

/* As the fixtures' macro `label` writes it. The name follows. */
struct label_record {
    uint64_t address, frame, frame_base;
};

struct label {
    struct label_record record;
    const char *name;
};

static struct arena arena;
static struct binary binary;
static struct planner planner;
static struct plan *plan;
static VEC(struct label) labels;

void fixture_release(void)
{
    struct elf_file *file = binary.file;
    if (file)
        binary_release(&binary);
    elf_file_free(file);
    plan_free(plan);
    arena_release(&arena);
    binary.file = NULL;
    plan = NULL;
    planner = (struct planner){0};
    labels = (__typeof__(labels)){0};
}

void fixture_select_arm64(void)
{
    cr_assert(arch_select(EM_AARCH64));
}

/* Returns a descriptor of the library. Its addresses differ from its offsets in the file. */
static int assemble(const char *source)
{
    int fd = memfd_create("fixture", 0), status = -1;
    const char *output = arena_printf(&arena, "/proc/self/fd/%d", fd);
    bool is_arm64 = arch->elf_machine == EM_AARCH64;
    const char *command[] = {is_arm64 ? "clang" : "cc",
                             "-shared",
                             "-nostdlib",
                             "-Wl,-Ttext-segment=0x400000",
                             "-o",
                             output,
                             source,
                             is_arm64 ? "--target=aarch64-linux-gnu" : NULL,
                             "-fno-integrated-as",
                             NULL};
    pid_t pid;
    cr_assert_eq(posix_spawnp(&pid, *command, NULL, NULL, (char *const *)command, environ), 0);
    cr_assert(waitpid(pid, &status, 0) == pid && status == 0, "cannot assemble %s", source);
    return fd;
}

struct binary *load_fixture(const char *fixture)
{
    static const struct debug_search nowhere = {.root = -1};
    fixture_release();
    unsetenv("DEBUGINFOD_URLS");
    const char *source = arena_printf(&arena, "tests/fixtures/arch/%s/%s.S", arch->name, fixture);
    struct error error;
    struct elf_file *file = elf_file_open(assemble(source), fixture, &error);
    cr_assert(file, "%s", error.what);
    binary_init(&binary, file, &nowhere, runtimes_traits(file));

    struct bytes rest = elf_file_section_bytes(file, ".labels", NULL);
    while (rest.size > sizeof(struct label_record)) {
        struct label *label = vec_push(&arena, &labels, {0});
        memcpy(&label->record, rest.at, sizeof(label->record));
        rest = (struct bytes){rest.at + sizeof(label->record), rest.size - sizeof(label->record)};
        label->name = bytes_take_string(&rest);
    }
    return &binary;
}

void plan_rules(const char *fixture, const char *rules)
{
    load_fixture(fixture);
    const char *text =
        arena_printf(&arena, "{name: fixture, detect: [{symbol: work}], probes: [%s]}", rules);
    struct error error;
    struct profile *profile = profile_parse("rules", text, strlen(text), &error);
    cr_assert(profile, "%s", error.what);
    plan = planner_plan(&planner, &binary, profile, &(uint64_t){0}, &error);
    profile_free(profile);
    cr_assert(plan, "%s", error.what);
}

void plan_named(const char *fixture, const char *const *names)
{
    load_fixture(fixture);
    for (; *names; names++)
        vec_push(&arena, &planner.functions, *names);
    planner.phase_count = planner.functions.len;
    struct error error;
    plan = planner_plan(&planner, &binary, NULL, &(uint64_t){UINT64_MAX}, &error);
    cr_assert(plan, "%s", error.what);
}

/* An end has no name of its own, and takes that of its rule's beginning. */
static const char *name_of(const struct gct_op *op)
{
    if (op->action != GCT_END)
        return labels_text(&plan->labels, op->label) ?: "(none)";
    vec_each(site, &plan->sites)
        vec_each(other, &site->ops)
            if (other->action == GCT_BEGIN && other->rule == op->rule)
                return name_of(other);
    return "(never begun)";
}

static const char *condition_of(const struct gct_op *op)
{
    struct insn insn;
    cr_assert(arch->decode(elf_file_code(binary.file, op->address), op->address, &insn));
    if (!op->skip_if)
        return "";
    return op->skip_if == insn.taken                   ? " if not taken"
           : op->skip_if == arch->opposite(insn.taken) ? " if taken"
                                                       : " on a condition that is not the branch's";
}

static const char *describe(const struct gct_op *op)
{
    static const char *const actions[GCT_LOADER + 1] = {
        [GCT_BEGIN] = "begin", [GCT_END] = "end", [GCT_STEP] = "step", [GCT_COUNT] = "count"};
    const char *place = arena_printf(&arena, "%#" PRIx64, (uint64_t)op->address);
    /* Spans with different frames can share an instruction, which then has a label for each. */
    bool labelled = false, frame_agrees = op->action == GCT_COUNT || op->frame_reg == GCT_REG_NONE;
    vec_each(label, &labels) {
        if (label->record.address != op->address || (labelled && frame_agrees))
            continue;
        place = label->name;
        labelled = true;
        frame_agrees |= op->frame_reg == arch->from_dwarf[label->record.frame_base] &&
                        op->frame_offset == (int64_t)label->record.frame;
    }
    cr_expect(!labelled || frame_agrees, "the frame at %s is register %d + %d", place,
              op->frame_reg, op->frame_offset);
    return arena_printf(&arena, "%s: %s %s%s%s", place, actions[op->action] ?: "other", name_of(op),
                        condition_of(op), op->test == GCT_RETURNS_TO ? " if it returns there" : "");
}

void assert_ops(const char *const *expected)
{
    string_vec got = {0}, wanted = {0};
    vec_each(site, &plan->sites) {
        cr_assert_eq(binary.file->image.at + site->offset,
                     elf_file_bytes(binary.file, site->address).at);
        vec_each(op, &site->ops)
            vec_push(&arena, &got, describe(op));
    }
    for (; *expected; expected++)
        vec_push(&arena, &wanted, *expected);
    const char *text = text_join(&arena, &got, "\n");
    cr_assert_str_eq(text, text_join(&arena, &wanted, "\n"), "the plan is:\n%s", text);
}

void assert_reason(const char *path, const char *text)
{
    const char *reason = "nothing is missing";
    vec_each(result, &plan->results)
        if (text_equal(result->path, path) && result->reason)
            reason = result->reason;
    cr_assert(strstr(reason, text), "%s: %s", path, reason);
}

uint64_t label_address(const char *name)
{
    uint64_t address = 0;
    vec_each(label, &labels)
        if (text_equal(label->name, name))
            address = label->record.address;
    cr_assert(address, "the fixture has no label %s", name);
    return address;
}

const struct site *site_at(const char *label)
{
    const struct site *found = NULL;
    vec_each(site, &plan->sites)
        if (site->address == label_address(label))
            found = site;
    cr_assert(found, "nothing is probed at %s", label);
    return found;
}
