/* The cost model: what a schedule takes, in cycles. */
#ifndef SLUICE_COST_H
#define SLUICE_COST_H

#include "sluice/analysis.h"

/* LLVM unrolls a small loop fully up to so many constant trips. */
enum { UNROLLED_TRIPS = 32 };
/* In a nest with more tasklets than this, few rewrites are worth an analysis of all pairs. */
enum { MANY_TASKLETS = 64 };
/* A body with more counts as long: its own work hides any chain, and only cheap rewrites are tried on it. */
enum { LONG_BODY_TASKLETS = 2 * MANY_TASKLETS };
/* A state with more is one nest, and gets only the passes that work from summaries. */
enum { MAX_TASKLETS = 480 };
/* With more it can still be shown, but LLVM would take too long over a second copy. */
enum { MAX_REWRITTEN_TASKLETS = 1500 };

/* The cycles to move the values of a vector on by one lane, and to fill the first. */
enum { LANE_MOVE_LATENCY = 9 };

/* Whether the operation has no vector form. */
bool runs_lane_by_lane(const Expr *node);
bool tasklet_is_widenable(const Tasklet *tasklet);
/* Whether LLVM can be expected to vectorize the innermost loop. */
bool loop_vectorizes(State *state, const Scope *loop);
/* Whether a statement of an innermost loop reads the array that it writes, at a distance that a symbol gives. */
bool walks_at_symbolic_offset(State *state, const Scope *loop);
/* The short period with which an innermost loop's statements take turns, as under `if (i % 2)`; or 1. */
int period_of_cases(const Scope *loop);
/* Whether lowering leaves the conditions of its statements inside the loop. Each order of the symbols in them would
 * get a copy of it. */
bool has_tangled_conditions(State *state, const Scope *loop);
/* Whether LLVM lacks what the new code has: the vector form of a call, or a guard that spares it loading bounds and
 * pointers again after each store. */
bool stays_scalar_as_written(State *state, const Scope *loop);
/* How the loop touches elements that data picks, on a processor without good instructions for that. LLVM may then find
 * that vectors do not pay, and with masks it will. */
typedef enum { GATHERS_NONE, GATHERS_PLAIN, GATHERS_MASKED } Gathers;
Gathers gathers_in(State *state, const Scope *loop);
/* Whether vectors along that dimension will store the old values of the lanes that fail the tasklet's predicate. */
bool is_blended(State *state, const Tasklet *tasklet, int dim);
/* Whether stores under a mask are slow, and the tasklet has the same one in each iteration of `outer`. That is a test
 * by which the source skips rows, and the guard sees to it that nearly all pass. */
bool has_steady_mask(State *state, const Tasklet *tasklet, const Scope *outer);
/* The same for one that has become vectors along a row. */
bool has_steady_vectors(State *state, const Site *site);
/* The latency in cycles of the chain that the innermost loop carries, or 0. */
int loop_latency(State *state, const Scope *loop);
/* The longest chain within one of its iterations. */
int iteration_latency(State *state, const Scope *loop);
/* Cycles for one run of the scope, at nominal sizes. */
double estimate_cycles(State *state, const Scope *scope);

/* The sizes at which the state's schedule, with the checks that it has so far, is faster than its original. */
const Crossing *find_crossing(State *state);

#endif
