/* The graph, shown to people. */
#ifndef SLUICE_REPORT_H
#define SLUICE_REPORT_H

#include "sluice/sdfg.h"

/* Printing runs under the budget too. What cannot be worked out within it is shown as "?". */
typedef struct {
  State *state;
  uint64_t end; /* No summary is tried once isl has spent this much. */
} Allowance;

Allowance allowance_for_graph(State *state);
/* Gives isl what one label may spend. */
void begin_item(State *state);
/* The text that has been made since, or "?" if that was not enough. Begins the next item. */
const char *end_item(State *state, const char *text);
/* As format_subset, or "a[?]". */
const char *subset_within(const Allowance *allowance, const Scope *scope, const Container *container, bool written,
                          const char *const *counters);
/* As loop_word. In doubt, a map is called a loop. */
const char *word_within(const Allowance *allowance, const Scope *loop);

void print_state(Text *text, State *state, const Scope *root, int indent);
void print_sdfg(Text *text, const Sdfg *graph);
/* "map", "loop", "while", "threads", "vector" or "unrolled". */
const char *loop_word(State *state, const Scope *loop);
/* The values of the loop's counter, and of those around it, for which it has work. */
isl_set *loop_domain_around(State *state, const Scope *loop);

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
