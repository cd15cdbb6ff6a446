/* bpf/routines.h explains why a uprobe program without a tail call endangers the host. */
#include <bpf/libbpf.h>
#include <criterion/criterion.h>
#include <glob.h>

static bool has_tail_call(const struct bpf_program *program)
{
    const struct bpf_insn *code = bpf_program__insns(program);

    for (size_t i = 0; i < bpf_program__insn_cnt(program); i++)
        if (code[i].code == (BPF_JMP | BPF_CALL) && !code[i].src_reg &&
            code[i].imm == BPF_FUNC_tail_call)
            return true;
    return false;
}

/* Returns how many uprobe programs the object has. */
static size_t check_object(const char *path)
{
    struct bpf_object *object = bpf_object__open(path);
    size_t count = 0;

    cr_assert(object, "cannot open %s", path);
    for (struct bpf_program *program = NULL;
         (program = bpf_object__next_program(object, program));) {
        if (bpf_program__type(program) != BPF_PROG_TYPE_KPROBE)
            continue;
        cr_assert(has_tail_call(program), "%s in %s", bpf_program__name(program), path);
        count++;
    }
    bpf_object__close(object);
    return count;
}

/* It reads the objects that the build made, so a new one needs no line here. */
Test(private_stack, every_uprobe_program_has_a_tail_call)
{
    glob_t objects;
    size_t count = 0;

    cr_assert(glob(BPF_OBJECTS "/*.linked.o", 0, NULL, &objects) == 0);
    for (size_t i = 0; i < objects.gl_pathc; i++)
        count += check_object(objects.gl_pathv[i]);
    cr_assert(count > 1, "the span engine and the modes have such programs");
    globfree(&objects);
}
