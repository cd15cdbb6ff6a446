/* The report for people. */
#pragma once

#include "model/snapshot.h"
#include "report/common/style.h"
#include "report/text/page.h"

void table_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
/* Only what comes before the phases. */
void table_write_headlines(FILE *out, const struct snapshot *snapshot);

/*
 * For a sum of processes, `heap_owner` is the pid whose heap is shown, and `wall_ns` is the trace's
 * length, which the summed traced time can exceed. For a single process, both are 0.
 */
void table_headline(struct page *page, const struct process_stats *process, int heap_owner,
                    uint64_t wall_ns);
/* Writes nothing if the text is NULL. */
void table_warning(struct page *page, const char *caption, const char *text);

/* The table's larger parts. Each starts with a blank line, or writes nothing if it is empty. */
void table_findings(struct page *page, const struct assessment *assessment, size_t most);
/* Without -v, these two leave out the smallest rows to fit in `room` lines, if they can. */
void table_phases(struct page *page, const struct process_stats *process, size_t room);
void table_members(struct page *page, const struct service *service, size_t room);
void table_footer(struct page *page, const struct process_stats *process);
void table_modes(struct page *page, const struct process_stats *process);
void table_memory(struct page *page, const struct process_stats *process);
void table_histogram(struct page *page, const struct histogram *histogram);
