/* The table of stacks, on this test's own process and a runtime whose JIT is made up. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "stacks/table.h"

#define JIT_CODE 0x1000 /* no file is mapped there */

static struct arena arena;
static struct runtime_reader *reader;
static struct stack_table *table;
static const char *jit_function; /* in the process's memory, as a JIT's names are */

static void *learn(struct runtime_reader *own, struct error *error)
{
    (void)error;
    return own;
}

static void read_jit_frames(struct arena *scratch, struct runtime_reader *own,
                            const struct captured *thread, struct frame_state from,
                            frame_vec *frames)
{
    char *name = arena_array(scratch, char, 4);

    (void)thread;
    cr_assert(memory_read(own->process.memory, (uintptr_t)jit_function, name, 3));
    vec_push(scratch, frames, {name, "Main.toy", (uint32_t)(from.pc - JIT_CODE), "toy"});
}

static void open_table(const struct runtime *runtime)
{
    static const string_vec no_folders;
    struct process process;
    struct error error;

    cr_assert_eq(process_open(&process, getpid(), &error), 0);
    reader = reader_new(&process, (struct runtime_process){runtime, .memory = {-1}});
    reader_refresh(reader, 0);
    table = stack_table_new(&process, reader, STACKS_OF_PAUSES, &no_folders, &error);
    cr_assert(table, "%s", error.what);
    process_close(&process);
}

static void release(void)
{
    stack_table_free(table);
    reader_free(reader);
    arena_release(&arena);
}

TestSuite(stack_table, .fini = release);

static void take(uint64_t line, const char *reason, uint64_t weight)
{
    struct stack_total *total =
        stack_table_take(table, &(struct captured){.pc = JIT_CODE + line}, (frame_vec){0}, reason);

    total->count++;
    total->weight += weight;
}

Test(stack_table, stacks_are_one_only_if_their_frames_and_reasons_are_equal)
{
    open_table(runtime_named(NULL));
    take(1, "byte[]", 10);
    take(1, arena_strdup(&arena, "byte[]"), 5);
    take(1, "String", 7);
    take(2, "byte[]", 3);

    stack_vec rows = stack_table_rows(table, &arena, true);

    cr_assert_eq(rows.len, 3);
    cr_expect(rows.at[0].count == 2 && rows.at[0].weight == 15);
    cr_expect_str_eq(rows.at[1].reason, "String");
    cr_expect_eq(rows.at[2].weight, 3);
    cr_expect_str_eq(rows.at[0].frames.at[1].function, "[truncated]");
}

Test(stack_table, a_jit_frame_keeps_the_name_that_its_code_had_when_the_stack_was_taken)
{
    static const struct runtime toy = {.learn = learn, .read_jit_frames = read_jit_frames};

    open_table(&toy);
    jit_function = "old";
    take(41, NULL, 1);
    jit_function = "new";
    take(41, NULL, 1);

    stack_vec rows = stack_table_rows(table, &arena, true);

    cr_assert_eq(rows.len, 2);
    cr_assert_eq(rows.at[0].frames.len, 1);
    cr_expect_str_eq(rows.at[0].frames.at->function, "old");
    cr_expect_eq(rows.at[0].frames.at->line, 41);
    cr_expect_str_eq(rows.at[1].frames.at->function, "new");
}

Test(stack_table, beyond_its_last_limit_stacks_share_one_row)
{
    open_table(runtime_named(NULL));
    for (uint64_t i = 0; i < 100005; i++)
        take(1, arena_printf(&arena, "%lu", i), 1);

    stack_vec rows = stack_table_rows(table, &arena, true);
    const struct stack_stats *last = &rows.at[rows.len - 1];

    cr_assert_eq(rows.len, 100001);
    cr_expect_str_eq(last->frames.at->function, "[other stacks]");
    cr_expect_eq(last->count, 5);
}
