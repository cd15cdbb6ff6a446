/* A process's assessment. It is only ever written: whoever reads a recording draws it again. */
#pragma once

#include "base/json_writer.h"
#include "model/findings.h"

void recording_findings_write(struct json_writer *process, const char *key,
                              const struct assessment *assessment);
