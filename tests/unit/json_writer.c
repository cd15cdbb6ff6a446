#include <math.h>
#include <stdlib.h>

#include "base/json_writer.h"
#include "unit/example.h"

static void assert_written_as(enum json_spacing spacing, const char *expected)
{
    char *text;
    size_t size;
    struct json_writer document = {.out = open_memstream(&text, &size), .spacing = spacing};
    struct json_writer root = write_object(&document, NULL, SPACING_WIDE);
    write_text(&root, "\"\xff", "\n");
    struct json_writer empty = write_array(&root, "empty", SPACING_WIDE);
    write_end(&empty);
    struct json_writer lines = write_object(&root, "lines", SPACING_LINES);
    struct json_writer row = write_array(&lines, "row", SPACING_NONE);
    write_count(&row, NULL, INT64_MAX);
    write_count(&row, NULL, 1ULL << 63);
    write_real(&row, NULL, 1);
    write_real(&row, NULL, NAN);
    write_end(&row);
    write_end(&lines);
    write_end(&root);
    cr_assert_eq(fclose(document.out), 0);
    cr_assert_str_eq(text, expected);
    free(text);
}

#define ROW "\"row\":[9223372036854775807,\"9223372036854775808\",1.0,null]"

Test(json_writer, each_object_and_array_has_its_own_spacing)
{
    assert_written_as(SPACING_WIDE, "{\n"
                                    "  \"\\\"\\\\xff\": \"\\n\",\n"
                                    "  \"empty\": [],\n"
                                    "  \"lines\": {\n"
                                    "    " ROW "\n"
                                    "  }\n"
                                    "}");
}

Test(json_writer, nothing_inside_a_line_breaks_it)
{
    assert_written_as(SPACING_NONE, "{\"\\\"\\\\xff\":\"\\n\",\"empty\":[],\"lines\":{" ROW "}}");
}
