#include "recording/findings.h"

#include <math.h>

static void write_finding(struct json_writer *array, const struct finding *finding)
{
    struct json_writer object = write_object(array, NULL, SPACING_WIDE);
    write_text(&object, "id", finding_names[finding->id]);
    write_text(&object, "severity", finding->is_severe ? "warning" : "info");
    write_text(&object, "summary", finding->summary);
    write_text(&object, "advice", finding->advice);
    write_text(&object, "next", finding->next);
    struct json_writer evidence = write_object(&object, "evidence", SPACING_WIDE);
    vec_each(figure, &finding->evidence) {
        if (fabs(figure->value) < 0x1p62 && fabs(figure->value - round(figure->value)) < 1e-9)
            write_integer(&evidence, figure->name, llround(figure->value));
        else
            write_real(&evidence, figure->name, figure->value);
    }
    write_end(&evidence);
    write_end(&object);
}

void recording_findings_write(struct json_writer *process, const char *key,
                              const struct assessment *assessment)
{
    struct json_writer array = write_array(process, key, SPACING_WIDE);
    vec_each(finding, &assessment->findings)
        write_finding(&array, finding);
    write_end(&array);
    if (!assessment->conclusion)
        return;
    struct json_writer object = write_object(process, "assessment", SPACING_WIDE);
    write_text(&object, "outlook", conclusion_names[assessment->conclusion]);
    write_text(&object, "summary", assessment->summary);
    write_end(&object);
}
