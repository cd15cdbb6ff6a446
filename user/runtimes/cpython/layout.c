#include "runtimes/cpython/layout.h"

#include <string.h>

#define DEBUG_WORDS 96
#define MAX_OFFSET 0x4000

const char *const cpython_clue_names[CPYTHON_CLUES + 1] = {
    [CPYTHON_RUNTIME] = "_PyRuntime",
    [CPYTHON_VERSION] = "Py_Version",
    [CPYTHON_CODE_TYPE] = "PyCode_Type",
    [CPYTHON_TEXT_TYPE] = "PyUnicode_Type",
    [CPYTHON_BYTES_TYPE] = "PyBytes_Type",
    [CPYTHON_MAIN_INTERPRETER] = "PyInterpreterState_Main",
    [CPYTHON_GIL_HOLDER] = "_PyThreadState_UncheckedGet",
    [CPYTHON_SINCE_3_8] = "PyCode_NewWithPosOnlyArgs",
    [CPYTHON_SINCE_3_10] = "Py_NewRef",
    [CPYTHON_FINALIZING] = "Py_IsFinalizing",
    [CPYTHON_FINALIZING_UNTIL_3_12] = "_Py_IsFinalizing",
};

#define OBJECTS                                                                         \
    .type = 8, .bytes_size = 16, .bytes_data = 32, .text_length = 16, .text_state = 32, \
    .state_shift = 2
#define FRAME_OBJECTS                                                                      \
    .current_frame = 24, .caller = 24, .code = 32, .file = 104, .name = 112, .lines = 120, \
    .first_line = 40, .ascii_data = 48, .wide_data = 72

/* Releases before 3.13 do not describe themselves. */
static const struct cpython_layout tables[] = {
    {.minor = 9, OBJECTS, FRAME_OBJECTS, .position = 104},
    {.minor = 10, OBJECTS, FRAME_OBJECTS, .position = 96},
    {.minor = 11,
     OBJECTS,
     .c_frame = 56,
     .current_frame = 8,
     .caller = 48,
     .code = 32,
     .position = 56,
     .owner = 69,
     .file = 112,
     .name = 120,
     .lines = 136,
     .first_line = 72,
     .bytecode = 184,
     .first_traceable = 168,
     .ascii_data = 48,
     .wide_data = 72},
    {.minor = 12,
     OBJECTS,
     .first_thread = 72,
     .next_thread = 8,
     .thread_id = 144,
     .c_frame = 56,
     .caller = 8,
     .position = 56,
     .owner = 70,
     .file = 112,
     .name = 120,
     .lines = 136,
     .first_line = 68,
     .bytecode = 192,
     .ascii_data = 40,
     .wide_data = 56},
};

#define FIELD(name) offsetof(struct cpython_layout, name)

/* Which word of _Py_DebugOffsets has each offset, in 3.13 and 3.14. */
static const struct {
    size_t field;
    uint8_t words[2];
} described[] = {
    {FIELD(first_thread), {9, 9}},     {FIELD(next_thread), {21, 24}},
    {FIELD(current_frame), {23, 26}},  {FIELD(thread_id), {25, 28}},
    {FIELD(caller), {29, 32}},         {FIELD(code), {30, 33}},
    {FIELD(position), {31, 34}},       {FIELD(owner), {33, 36}},
    {FIELD(code_copy), {0, 38}},       {FIELD(file), {35, 40}},
    {FIELD(name), {36, 41}},           {FIELD(lines), {38, 43}},
    {FIELD(first_line), {39, 44}},     {FIELD(bytecode), {43, 48}},
    {FIELD(bytecode_copies), {0, 49}}, {FIELD(type), {45, 51}},
    {FIELD(bytes_size), {65, 75}},     {FIELD(bytes_data), {66, 76}},
    {FIELD(text_state), {68, 78}},     {FIELD(text_length), {69, 79}},
    {FIELD(ascii_data), {70, 80}},
};

static bool read_description(const struct interpreted *process, struct cpython_layout *layout)
{
    uint64_t words[DEBUG_WORDS];
    if (!interpreted_read(process, interpreted_address(process, CPYTHON_RUNTIME), words,
                          sizeof(words)) ||
        memcmp(words, "xdebugpy", sizeof(*words)) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(described); i++) {
        uint8_t word = described[i].words[layout->minor - 13];
        if (word && words[word] > MAX_OFFSET)
            return false;
        *(uint64_t *)((char *)layout + described[i].field) = word ? words[word] : 0;
    }
    layout->free_threaded = words[2];
    layout->wide_data = layout->ascii_data + 2 * sizeof(uint64_t);
    layout->state_shift = layout->free_threaded && layout->minor > 13 ? 8 : 2;
    return true;
}

static unsigned minor_version(const struct interpreted *process)
{
    uint64_t version = 0;
    if (!process->clues[CPYTHON_VERSION].found)
        return process->clues[CPYTHON_SINCE_3_10].found  ? 10
               : process->clues[CPYTHON_SINCE_3_8].found ? 9
                                                         : 0;
    interpreted_read(process, interpreted_address(process, CPYTHON_VERSION), &version,
                     sizeof(version));
    return version >> 24 == 3 ? version >> 16 & 0xff : 0;
}

int cpython_layout(const struct interpreted *process, struct cpython_layout *layout,
                   struct error *error)
{
    unsigned minor = minor_version(process);
    *layout = (struct cpython_layout){.minor = minor};
    if (minor < 9 || minor > 14)
        return fail(error, "only the structures of CPython 3.8 to 3.14 are known");
    if (minor < 13)
        *layout = tables[minor - 9];
    else if (!read_description(process, layout))
        return fail(error, "this CPython does not describe its structures as 3.%u does", minor);
    layout->code_type = interpreted_address(process, CPYTHON_CODE_TYPE);
    layout->text_type = interpreted_address(process, CPYTHON_TEXT_TYPE);
    layout->bytes_type = interpreted_address(process, CPYTHON_BYTES_TYPE);
    return 0;
}
