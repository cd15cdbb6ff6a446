/* The sections of a recording's page. One with nothing to show says why, or writes nothing. */
#pragma once

#include "model/snapshot.h"
#include "model/utilisation.h"
#include "report/html/markup.h"

void html_timeline(struct html *html, const struct process_stats *process, struct stretch covered,
                   struct stretch traced);
void html_heap(struct html *html, const struct process_stats *process, struct stretch traced);
void html_histogram(struct html *html, const struct histogram *pauses);
void html_utilisation(struct html *html, const struct process_stats *process,
                      const struct utilisation *utilisation);
void html_phases(struct html *html, const struct process_stats *process);
void html_worst_pauses(struct html *html, const struct process_stats *process);
/* Counters, allocations and types. */
void html_counts(struct html *html, const struct process_stats *process);
void html_flames(struct html *html, const struct process_stats *process);

void html_members(struct html *html, const struct snapshot *snapshot,
                  const struct service *service);
/* The pauses of all members, with their times since the start of the report. */
struct events html_shared_events(struct html *html, const struct snapshot *snapshot,
                                 const struct service *service);
