/* One pause as one line, for --events. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"

void event_line_text(FILE *out, const struct process_labels *process,
                     const struct pause_event *pause);
void event_line_json(FILE *out, const struct process_labels *process,
                     const struct pause_event *pause);
/* The same for a pause that has not ended yet. */
void open_pause_line_text(FILE *out, const struct process_labels *process,
                          const struct open_pause *pause);
void open_pause_line_json(FILE *out, const struct process_labels *process,
                          const struct open_pause *pause);
