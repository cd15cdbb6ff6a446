/* The report for people. */
#pragma once

#include "model/snapshot.h"
#include "report/common/style.h"
#include "report/text/page.h"

void table_write(FILE *out, const struct snapshot *snapshot, const struct style *style);

/* Its larger parts. Each starts with a blank line, or writes nothing if it has nothing to show. */
void table_findings(struct page *page, const struct assessment *assessment);
void table_phases(struct page *page, const struct process_stats *process);
void table_modes(struct page *page, const struct process_stats *process);
void table_histogram(struct page *page, const char *title, const struct histogram *histogram);
