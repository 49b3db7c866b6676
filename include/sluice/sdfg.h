/* The stateful dataflow multigraph. docs/sdfg.md explains it.
 *
 * Expressions, memlets, tasklets and scopes are immutable, so a rewrite builds new ones, and undoing it means keeping
 * the old pointer. Dimension d of a tasklet's domain is the counter of the loop at depth d around it: the scope tree
 * is the whole schedule. A `Handle` is an LLVM object that only lift and lower look into. */
#ifndef SLUICE_SDFG_H
#define SLUICE_SDFG_H

#include "sluice/sdfg/state.h"

/* ---- The graph of a function: an outline of its control flow, whose leaves are states and opaque nodes. ---- */

typedef struct {
  int nesting;
  State *state;
  const char *opaque; /* Describes a node that is no state. */
  Location location;
} OutlineNode;

typedef struct {
  const char *function;
  Location location;
  VEC(OutlineNode) outline;
  int opaque_loops;
  bool is_beyond_scripts; /* Under a script the function has other regions, so none can describe these. */
  RemarkList remarks;
} Sdfg;

/* ---- Validation and printing ---- */

/* Null, or the first broken invariant. */
const char *state_validate(State *state);

const char *format_poly(State *state, const Poly *poly);
/* `counters` names the dimensions. */
const char *format_index(State *state, __isl_keep isl_pw_aff *index, const char *const *counters);
const char *format_set(State *state, __isl_keep isl_set *set, const char *const *counters);
const char *format_expr(State *state, const Expr *expr, const char *const *counters);
const char *format_memlet(State *state, const Memlet *memlet, const char *const *counters);

#endif
