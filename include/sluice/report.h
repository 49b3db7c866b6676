/* The graph, shown to people. */
#ifndef SLUICE_REPORT_H
#define SLUICE_REPORT_H

#include "sluice/sdfg.h"

void print_state(Text *text, State *state, const Scope *root, int indent);
void print_sdfg(Text *text, const Sdfg *graph);
/* "map", "loop", "while", "threads", "vector" or "unrolled". */
const char *loop_word(State *state, const Scope *loop);
/* The values of the loop's counter, and of those around it, for which it has work. */
isl_set *loop_domain_around(State *state, const Scope *loop);

/* ---- The visual report of one source file. docs/report.md describes it. ---- */

typedef struct Report Report;

Report *report_create(Arena *arena, const char *folder, const char *source);
/* The states come in the order in which they were lifted, last in the code first. */
void report_function(Report *report, const Sdfg *graph, State *const *states, int count);
/* Writes the page. Returns null, or the first error. */
const char *report_finish(Report *report);

#endif
