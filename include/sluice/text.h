/* The text form of the graph, which docs/sdfg.md defines: printing it, and reading it back. */
#ifndef SLUICE_TEXT_H
#define SLUICE_TEXT_H

#include "sluice/sdfg/notation.h"

void print_state(Text *text, State *state, const Scope *root, int indent);
void print_sdfg(Text *text, const Sdfg *graph);

typedef struct {
  Sdfg graph;
  const char *after; /* The pass that its heading names, or null. */
  bool is_bare;      /* It is one state, with no outline around it. */
} ParsedGraph;

typedef VEC(ParsedGraph *) ParsedGraphList;

/* Null, or the first error, as "path:line:column: problem". The states take their arena, isl context, options and
 * target from `model`, and their locations from the text. */
const char *parse_graphs(const State *model, const char *path, const char *text, size_t length,
                         ParsedGraphList *graphs);
void print_parsed_graph(Text *text, const ParsedGraph *parsed);

/* ---- Parts of it, for labels and messages ---- */

/* "map", "loop", "while", "threads", "vector" or "unrolled". */
const char *loop_word(State *state, const Scope *loop);
/* The values of the loop's counter, and of those around it, for which it has work. */
isl_set *loop_domain_around(State *state, const Scope *loop);
/* The bounds of dimension `dim` in terms of those before it, as "0:n". */
const char *format_range(State *state, __isl_keep isl_set *set, int dim, const char *const *counters);

/* Printing runs under the budget too. What cannot be worked out within it is shown as "?". */
typedef struct {
  State *state;
  uint64_t end;       /* No summary is tried once isl has spent this much. */
  const Table *names; /* As in a Notation. */
} Allowance;

Allowance allowance_for_graph(State *state);
/* Gives isl what one label may spend. */
void begin_item(State *state);
/* The text that has been made since, or "?" if that was not enough. Begins the next item. */
const char *end_item(State *state, const char *text);
/* What one run of `scope` reads or writes of a container, as "a[i, 0:n]" or "a[?]"; null if nothing. */
const char *subset_within(const Allowance *allowance, const Scope *scope, const Container *container, bool written,
                          const char *const *counters);
/* As loop_word. In doubt, a map is called a loop. */
const char *word_within(const Allowance *allowance, const Scope *loop);

#endif
