#include "proc/mappings.h"

#include <unistd.h>

#include "unit/example.h"

TestSuite(mappings, .fini = example_release);

Test(mappings, the_program_from_before_an_exec_is_not_opened_as_the_one_after_it)
{
    const struct process self = {.pid = getpid()};
    mapping_vec mappings = {0};
    struct error error;

    cr_assert_eq(mappings_read_all(&example.arena, &self, &mappings, &error), 0);
    struct mapping program = mappings.at[0];

    /* Its addresses mean nothing any more, so only /proc/PID/exe is left to try. */
    program.start = program.end = 0;
    cr_assert(program.is_executable);
    cr_assert_geq(mapping_open(&self, &program, &error), 0);
    program.inode++;
    cr_assert_eq(mapping_open(&self, &program, &error), -1);
}
