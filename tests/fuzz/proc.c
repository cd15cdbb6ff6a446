/* The text of /proc/PID/maps and of /proc/PID/cgroup, where a target chooses the names. */
#include <string.h>

#include "base/text.h"
#include "fuzz/input.h"
#include "proc/mappings.h"
#include "proc/selectors.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    char *text = arena_strndup(&arena, (const char *)data, size);
    cgroups_contain(text, "/system.slice/app.service");
    const char *container = cgroups_container(&arena, text);
    require(!container || strstr(text, container));

    mapping_vec mappings = mappings_parse(&arena, text);
    vec_each(mapping, &mappings) {
        const char *shown = text_printable(&arena, mapping->path);
        require(*shown == '/' && !strchr(shown, '\033'));
        require(text_equal(shown, text_printable(&arena, shown)));
        require(text_width(text_fit(&arena, shown, 20)) <= 20);
    }
    arena_release(&arena);
    return 0;
}
