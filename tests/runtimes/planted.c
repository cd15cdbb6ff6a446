#include "runtimes/planted.h"

#include "base/text.h"
#include "runtimes/jvm_log.h"

words java_program(const char *jdk, words options, const char *class)
{
    const char *classes =
        build_fixture("classes", WORDS(format("%s/bin/javac", JDK17), "--release", "8", "-d", BUILT,
                                       format("tests/fixtures/memory/%s.java", class)));

    return words_join(words_join(WORDS(format("%s/bin/java", jdk)), options),
                      WORDS("-cp", classes, class));
}

uint64_t marked_line(const char *source, const char *comment)
{
    words lines = words_from_lines(read_text(format("tests/fixtures/memory/%s", source)));
    uint64_t index = 0;

    while (lines[index] && !text_ends(lines[index], format("// %s", comment)))
        index++;
    cr_assert(lines[index], "%s has no comment \"%s\"", source, comment);
    return index + 1;
}

uint64_t rows_total(json_t *rows, const char *field)
{
    return rows_at_line(rows, NULL, 0, field);
}

uint64_t rows_at_line(json_t *rows, const char *source, uint64_t line, const char *field)
{
    uint64_t sum = 0;
    size_t i;
    json_t *row;

    json_array_foreach(rows, i, row) {
        const char *file = json_string_value(json_object_get(row, "file"));

        if (!source || (file && text_ends(file, source) &&
                        (uint64_t)json_integer_value(json_object_get(row, "line")) == line))
            sum += (uint64_t)json_integer_value(json_object_get(row, field));
    }
    return sum;
}
