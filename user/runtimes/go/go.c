/* How the code of Go's compiler differs from C's, and what --alloc and --types know of Go. */
#include <string.h>

#include "base/text.h"
#include "gctrace/runtimes/allocators.h"
#include "runtimes/go/convention.h"
#include "runtimes/go/samples.h"
#include "runtimes/go/table.h"
#include "runtimes/go/types.h"

/* Go's symbol table, unlike its own table, adds ".abi0" to functions in assembly. */
static bool is_called(const char *function, const char *name)
{
    return text_equal(function, name) ||
           (text_starts(function, name) && text_equal(function + strlen(name), ".abi0"));
}

/* Go's .debug_frame marks neither a stack's end nor a switch. */
static enum stack_edge stack_edge(const char *function)
{
    static const char *const switches[] = {"runtime.systemstack", "runtime.mcall",
                                           "runtime.morestack", "runtime.asmcgocall",
                                           "runtime.cgocallback"};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (is_called(function, switches[i]))
            return STACK_SWITCHES;
    return is_called(function, "runtime.goexit") ? STACK_ENDS : STACK_CONTINUES;
}

static bool never_returns(const char *function)
{
    static const char *const fatal[] = {"runtime.throw", "runtime.fatal", "runtime.gopanic",
                                        "runtime.panicdivide", "runtime.panicshift"};
    static const char *const failed_checks[] = {"runtime.panicIndex", "runtime.panicSlice",
                                                "runtime.panicBounds"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        found |= is_called(function, fatal[i]);
    for (size_t i = 0; i < COUNT_OF(failed_checks); i++)
        found |= text_starts(function, failed_checks[i]);
    return found;
}

static const char *language_of(const char *function)
{
    bool is_own = text_starts(function, "runtime.") || text_starts(function, "internal/runtime/");
    return strchr(function, '.') && !is_own ? "go" : NULL;
}

static const struct traits traits = {
    .convention = go_convention,
    .stack_moves = true,
    .hides_callers = true,
    .no_computed_tail_calls = true,
    .keeps_frame_pointer = true,
    .read_stripped_symbols = gotable_read,
    .never_returns = never_returns,
    .stack_edge = stack_edge,
    .language_of = language_of,
    .read_frames = gotable_frames,
    .allocated_type = go_allocated_type,
};

/*
 * Must hold for every file that go.yaml probes, whose operands rely on Go's calling convention. An
 * older plugin has only the last of these sections.
 */
static const struct traits *traits_of(const struct elf_file *file)
{
    GElf_Shdr header;
    bool is_built = elf_file_section(file, ".gopclntab", &header) ||
                    elf_file_section(file, ".data.rel.ro.gopclntab", &header) ||
                    elf_file_section(file, ".go.buildinfo", &header) ||
                    elf_file_section(file, ".note.go.buildid", &header);
    return is_built ? &traits : NULL;
}

static const struct routine routines[] = {
    {"sample_go_used_span", MODE_ALLOC, GCT_SAMPLE_GO_USED_SPAN, .gate = GCT_SMALL_GATE},
    {"sample_go_new_span", MODE_ALLOC, GCT_SAMPLE_GO_NEW_SPAN, .gate = GCT_SMALL_GATE}};
/* The standard packages that allocate for their callers. */
static const char *const packages[] = {
    "bufio.",    "bytes.",   "compress/", "container/", "context.",  "crypto/", "database/",
    "encoding/", "errors.",  "fmt.",      "html/",      "internal/", "io.",     "io/",
    "log.",      "log/",     "maps.",     "math/",      "net.",      "net/",    "os.",
    "path/",     "reflect.", "regexp.",   "regexp/",    "slices.",   "sort.",   "strconv.",
    "strings.",  "sync.",    "syscall.",  "text/",      "time."};

const struct runtime go_runtime = {.name = "go",
                                   .traits_of = traits_of,
                                   .routines = LIST_OF(routines),
                                   .own_functions = LIST_OF(packages),
                                   .language = "go",
                                   .layout_variables = LIST_OF(go_sample_variables),
                                   .is_sampled = true,
                                   .learn = go_learn,
                                   .read_allocated = go_read_allocated,
                                   .read_own_samples = go_read_samples};
