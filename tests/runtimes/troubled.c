#include "runtimes/troubled.h"

#include <string.h>

#include "base/text.h"
#include "runtimes/jvm_log.h"
#include "support/saved.h"

static const char *source_of(struct troubled program)
{
    const char *path = format("tests/fixtures/troubled/%s", program.file), *text = read_text(path);
    const char *at = program.from ? strstr(text, program.from) : NULL;

    if (!program.from)
        return path;
    cr_assert(at, "%s has no %s", path, program.from);
    return scratch_write(program.file, format("%.*s%s%s", (int)(at - text), text, program.to,
                                              at + strlen(program.from)));
}

static words dotnet_arguments(const char *source)
{
    words compiler = WORDS("mcs", format("-out:%s", BUILT), source);

    scratch_copy("tests/fixtures/dotnet_churn.runtimeconfig.json", "program.runtimeconfig.json");
    return words_join(NULL,
                      WORDS(scratch_copy(build_fixture("program.exe", compiler), "program.exe")));
}

static words with_runtime(const char *source, words flags)
{
    if (text_ends(source, ".go"))
        return words_join(NULL, WORDS(build_go_fixture(cached("go126/bin/go"), WORDS(source))));
    if (text_ends(source, ".cs"))
        return words_join(WORDS(cached("dotnet10/lib/dotnet/dotnet")), dotnet_arguments(source));
    if (text_ends(source, ".java")) {
        const char *classes =
            build_fixture("classes", WORDS(format("%s/bin/javac", JDK17), "-d", BUILT, source));

        return words_join(
            words_join(WORDS(format("%s/bin/java", JDK17), "-XX:-UsePerfData"), flags),
            WORDS("-cp", classes, "Program"));
    }
    words runtime = text_ends(source, ".py")   ? WORDS("/usr/bin/python3", "-B")
                    : text_ends(source, ".rb") ? WORDS(cached("ruby4/bin/ruby"), "--disable-gems")
                    : text_ends(source, ".js") ? WORDS(cached("node24/bin/node"))
                                               : WORDS("/usr/bin/php", "-n");

    return words_join(words_join(runtime, flags), WORDS(source));
}

words troubled_command(struct troubled program)
{
    words environment = WORDS("env"), flags = NULL;
    char *rest = format("%s", program.options ?: "");

    for (const char *word; (word = strsep(&rest, " "));) {
        if (*word == '-')
            flags = words_join(flags, WORDS(word));
        else if (*word)
            environment = words_join(environment, WORDS(word));
    }
    return words_join(words_join(environment, with_runtime(source_of(program), flags)),
                      WORDS(program.mode));
}

json_t *trace_troubled(words command)
{
    struct child *workload = workload_start(command);
    struct child *tracer = tracer_attach(workload, WORDS("-f", "json"));

    workload_work(workload, 1);
    assert_status(child_finish(workload), 0);
    json_t *recording = tracer_recording(tracer);

    saved_offer(recording);
    return only_process(recording);
}

json_t *finding_of(json_t *process, const char *id)
{
    json_t *finding;
    size_t index;

    json_array_foreach(value_at(process, "findings"), index, finding)
        if (text_equal(string_at(finding, "id"), id))
            return finding;
    return NULL;
}

const char *advised(json_t *finding)
{
    const char *start = strchr(string_at(finding, "advice"), '`');

    cr_assert(start, "the advice names nothing to type");
    return format("%.*s", (int)strcspn(start + 1, "`"), start + 1);
}
