/* The sandbox itself, with a service that does what a parser must not. */
#include "sandbox/sandbox.h"

#include <criterion/criterion.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

#define MIB ((size_t)1 << 20)

enum deed {
    ECHO,
    COUNT,
    READ,
    TRESPASS,
    FETCH,
    CRASH,
    LOOP,
    HOARD,
    RAMBLE
};

/* Memory must run out, and a fault must kill, as they do without a sanitizer. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:handle_segv=0";
}

static void put_outcome(struct message *answer, bool worked)
{
    message_put_number(answer, worked ? 0 : (uint64_t)errno);
}

static void trespass(struct message *answer)
{
    put_outcome(answer, open("/proc/self/exe", O_RDONLY) >= 0);
    put_outcome(answer, socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
    put_outcome(answer, socket(AF_INET, SOCK_DGRAM, 0) >= 0);
    put_outcome(answer, execve("/bin/true", (char *[]){(char *)"true", NULL}, NULL) == 0);
    put_outcome(answer, _Fork() >= 0);
    put_outcome(answer, memfd_create("", 0) >= 0);
    put_outcome(answer, mmap(NULL, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void put_contents(struct message *answer, int fd)
{
    char start[8] = "";
    message_put_string(answer, read(fd, start, sizeof(start) - 1) > 0 ? start : NULL);
}

static void fetch(struct sandbox_request *request, struct message *answer)
{
    struct debug_query query = {.place = (enum debug_place)cursor_number(&request->cursor, 9)};
    query.name = cursor_string(&request->cursor, &answer->arena, 100);
    put_contents(answer, debug_search_open(request->search, &answer->arena, &query).fd);
}

static void obey(struct sandbox_request *request, struct message *answer)
{
    enum deed deed = (enum deed)cursor_number(&request->cursor, RAMBLE);
    if (deed == ECHO)
        message_put(answer, request->cursor.at, request->cursor.left);
    if (deed == COUNT) {
        request->state = request->state ?: calloc(1, sizeof(uint64_t));
        message_put_number(answer, ++*(uint64_t *)request->state);
    }
    if (deed == READ)
        put_contents(answer, request->fd);
    if (deed == TRESPASS)
        trespass(answer);
    if (deed == FETCH)
        fetch(request, answer);
    if (deed == CRASH)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    for (volatile bool looping = deed == LOOP; looping;)
        continue;
    for (int i = 0; deed == HOARD && i < 64; i++)
        arena_alloc(&answer->arena, 4, MIB);
    if (deed == RAMBLE)
        message_put(answer, arena_alloc(&answer->arena, 2, MIB), 2 * MIB);
}

SANDBOX_SERVICE(obedient, .answer = obey, .memory = 64 * MIB, .cpu_ns = 200 * NS_PER_MS,
                .wall_ns = 60 * NS_PER_S, .longest_answer = MIB)
SANDBOX_SERVICE(hurried, .answer = obey, .memory = 64 * MIB, .cpu_ns = 60 * NS_PER_S,
                .wall_ns = 100 * NS_PER_MS, .longest_answer = MIB)

static struct sandbox *sandbox;
static struct message request, answer;
static struct cursor cursor;
static struct arena arena;
static struct error error;

static void set_up(void)
{
    sandbox = sandbox_new(&obedient, &error);
    cr_assert(sandbox, "%s", error.what);
}

static void tear_down(void)
{
    sandbox_free(sandbox);
    message_release(&answer);
    arena_release(&arena);
}

TestSuite(sandbox, .init = set_up, .fini = tear_down);

static int call(int fd, const struct debug_search *search)
{
    message_release(&answer);
    int status = sandbox_call(sandbox, &request, fd, search, &answer, &error);
    cursor = message_cursor(&answer);
    return status;
}

static int order(enum deed deed)
{
    message_put_number(&request, deed);
    return call(-1, NULL);
}

static uint64_t count_requests(void)
{
    cr_assert_eq(order(COUNT), 0, "%s", error.what);
    return cursor_number(&cursor, UINT64_MAX);
}

static void assert_fails(enum deed deed, const char *reason)
{
    cr_assert_eq(count_requests(), 1);
    cr_assert_eq(count_requests(), 2);
    cr_assert_eq(order(deed), -1);
    cr_assert_str_eq(error.what, reason);
    cr_assert_eq(error.code, 0);
    cr_assert_eq(count_requests(), 1, "the next request has a new child");
}

Test(sandbox, a_crash_costs_one_request)
{
    assert_fails(CRASH, "the parser crashed (SIGSEGV)");
}

Test(sandbox, a_loop_costs_one_request)
{
    assert_fails(LOOP, "the parser needed more than 200 ms of CPU time");
}

Test(sandbox, running_out_of_memory_costs_one_request)
{
    assert_fails(HOARD, "the parser ran out of memory, of which it gets 64.0 MiB at most");
}

Test(sandbox, an_overlong_answer_costs_one_request)
{
    assert_fails(RAMBLE, "the parser's answer is too long");
}

Test(sandbox, a_child_that_does_not_answer_is_killed)
{
    sandbox_free(sandbox);
    sandbox = sandbox_new(&hurried, &error);
    cr_assert_eq(order(LOOP), -1);
    cr_assert_str_eq(error.what, "the parser gave no answer in 100 ms");
    cr_assert_eq(sandbox_pid(sandbox), 0);
}

Test(sandbox, a_long_request_to_a_stopped_child_blocks_nothing)
{
    count_requests();
    kill(sandbox_pid(sandbox), SIGSTOP);
    uint8_t *bytes = arena_alloc(&arena, 1, MIB);
    for (size_t i = 0; i < MIB; i++)
        bytes[i] = (uint8_t)(i % 251);
    message_put_number(&request, ECHO);
    message_put(&request, bytes, MIB);
    message_release(&answer);
    cr_assert_eq(sandbox_send(sandbox, &request, -1, NULL, &error), 0);
    cr_assert_eq(sandbox_poll(sandbox, &answer, &error), 0);
    kill(sandbox_pid(sandbox), SIGCONT);
    int status;
    while ((status = sandbox_poll(sandbox, &answer, &error)) == 0)
        sandbox_wait(sandbox);
    cr_assert_eq(status, 1, "%s", error.what);
    cr_assert(answer.bytes.len == MIB && memcmp(answer.bytes.at, bytes, MIB) == 0);
}

Test(sandbox, the_child_can_open_no_file_or_socket_and_start_nothing)
{
    cr_assert_eq(order(TRESPASS), 0, "%s", error.what);
    for (int i = 0; i < 7; i++)
        cr_assert_eq(cursor_number(&cursor, UINT64_MAX), EPERM, "attempt %d", i);
    cr_assert(cursor_done(&cursor));
}

Test(sandbox, the_child_has_no_privileges_and_outlives_an_interrupt)
{
    count_requests();
    const char *path = arena_printf(&arena, "/proc/%d/status", sandbox_pid(sandbox));
    const char *status = file_read(&arena, AT_FDCWD, path, MIB, NULL);
    const char *lines[] = {"CapPrm:\t0000000000000000\n", "CapAmb:\t0000000000000000\n",
                           "NoNewPrivs:\t1\n", "Seccomp:\t2\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        cr_assert(strstr(status, lines[i]), "no %s in %s", lines[i], status);
    cr_assert_not(strstr(status, "Uid:\t0\t"));
    kill(sandbox_pid(sandbox), SIGINT);
    kill(sandbox_pid(sandbox), SIGTERM);
    cr_assert_eq(count_requests(), 2);
}

static int file_with(const char *text)
{
    int fd = memfd_create("", 0);
    cr_assert_eq(pwrite(fd, text, strlen(text), 0), (ssize_t)strlen(text));
    return fd;
}

Test(sandbox, the_child_has_the_descriptor_that_it_is_sent_and_inherits_none)
{
    int ends[2];
    char byte;
    cr_assert_eq(pipe2(ends, O_NONBLOCK), 0);
    message_put_number(&request, READ);
    cr_assert_eq(call(file_with("given"), NULL), 0, "%s", error.what);
    cr_assert_str_eq(cursor_string(&cursor, &arena, 9), "given");
    close(ends[1]);
    cr_assert_eq(read(ends[0], &byte, 1), 0, "the child keeps the pipe open");
}

static bool gets(enum debug_place place, const char *name)
{
    const char *directory = "/proc/self/fd";
    struct debug_search search = {.root = -1, .directories = {&directory, 1, 1}};
    message_put_number(&request, FETCH);
    message_put_number(&request, place);
    message_put_string(&request, name);
    cr_assert_eq(call(-1, &search), 0, "%s", error.what);
    return cursor_optional_string(&cursor, &arena, 9);
}

Test(sandbox, the_child_gets_only_elf_files_from_the_places_that_it_may_search)
{
    int elf = file_with(ELFMAG), secret = file_with("secret");
    cr_assert(gets(DEBUG_IN_GIVEN, arena_printf(&arena, "%d", elf)));
    cr_assert_not(gets(DEBUG_IN_GIVEN, arena_printf(&arena, "%d", secret)));
    cr_assert_not(gets(DEBUG_IN_GIVEN, arena_printf(&arena, "../fd/%d", elf)));
    cr_assert_not(gets(DEBUG_IN_TARGET, "/bin/true"));
}

Test(sandbox, a_cursor_refuses_what_is_too_much_or_not_there)
{
    message_put_string(&answer, "four");
    cursor = message_cursor(&answer);
    cr_assert_str_eq(cursor_string(&cursor, &arena, 4), "four");
    cr_assert(cursor_done(&cursor));
    cr_assert(cursor_number(&cursor, 9) == 0 && cursor.bad);
    cursor = message_cursor(&answer);
    cr_assert(!*cursor_string(&cursor, &arena, 3) && cursor.bad);
    cursor = message_cursor(&answer);
    cursor.left--;
    cr_assert(!*cursor_string(&cursor, &arena, 4) && cursor.bad);
    cursor = message_cursor(&answer);
    cr_assert(cursor_count(&cursor, 9) == 0 && cursor.bad, "five things in four bytes");
}
