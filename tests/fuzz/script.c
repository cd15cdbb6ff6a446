/* What the kernel copied of an interpreter's frames, for each layout that has a table. */
#include "runtimes/script.h"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/input.h"
#include "runtimes/cpython/lines.h"

#define VERSION_ADDRESS 8

/* Every variable leads to the version. */
static void read_as(const char *runtime, uint64_t version, struct bytes copied)
{
    static int memory = -1;
    variable_vec variables = {0};
    struct arena arena = {0};
    struct error error;

    memory = memory < 0 ? memfd_create("memory", 0) : memory;
    require(pwrite(memory, &version, sizeof(version), VERSION_ADDRESS) == sizeof(version));
    struct script_reader reader = {.runtime = runtime_named(runtime)};
    struct runtime_process process = {reader.runtime, &variables, 0, {memory}};

    vec_each(locator, &reader.runtime->variables)
        vec_push(&arena, &variables, {locator->symbol, {1, sizeof(version), {VERSION_ADDRESS}}});
    reader.layout = reader.runtime->write_recipe(&arena, &process, &reader.recipe, &error);
    require(reader.layout);
    frame_vec frames = script_read(&arena, &reader, copied, true);

    require(frames.len <= SCRIPT_MAX_FRAMES + 1);
    vec_each(frame, &frames)
        require(frame->function && frame->language);
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes copied = {data, size};

    for (unsigned minor = 9; minor <= 12; minor++) {
        read_as("cpython", UINT64_C(3) << 24 | minor << 16, copied);
        cpython_line(minor, copied, 1, size);
    }
    read_as("php", 0, copied);
    read_as("ruby", UINT64_C(7) << 32 | 2, copied);
    read_as("ruby", 4, copied);
    return 0;
}
