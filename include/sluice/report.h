/* The graph, shown to people. */
#ifndef SLUICE_REPORT_H
#define SLUICE_REPORT_H

#include "sluice/text.h"

/* ---- The visual report of one source file. docs/report.md describes it. ---- */

typedef struct Report Report;

/* The location's file, with the folder from which debug information names it. */
const char *source_path(Arena *arena, Location location);

Report *report_create(Arena *arena, const char *folder, const char *source);
/* The states come in the order in which they were lifted, last in the code first. */
void report_function(Report *report, const Sdfg *graph, State *const *states, int count);
/* Writes the page. Returns null, or the first error. */
const char *report_finish(Report *report);

#endif
