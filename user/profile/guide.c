#include "profile/guide.h"

#include "base/text.h"
#include "profile/yaml.h"

void guide_read(struct reader *reader, const yaml_node_t *node, struct guide *guide)
{
    if (!node || !reader_mapping(reader, node, "\"findings\"",
                                 "full_kinds explicit_causes finalizer_phases stop_phases advice"))
        return;
    guide->full_kinds = reader_texts(reader, reader_get(reader, node, "full_kinds"));
    guide->explicit_causes = reader_texts(reader, reader_get(reader, node, "explicit_causes"));
    guide->finalizer_phases = reader_texts(reader, reader_get(reader, node, "finalizer_phases"));
    guide->stop_phases = reader_texts(reader, reader_get(reader, node, "stop_phases"));

    const yaml_node_t *advice = reader_get(reader, node, "advice");
    const string_vec ids = {(const char **)finding_names, FINDING_IDS, 0};
    if (!advice ||
        !reader_mapping(reader, advice, "\"advice\"", text_join(reader->arena, &ids, " ")))
        return;
    for (size_t id = 0; id < FINDING_IDS; id++)
        guide->advice[id] = reader_text(reader, reader_get(reader, advice, finding_names[id]));
}
