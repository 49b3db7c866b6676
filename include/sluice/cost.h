/* The cost model: what a schedule takes, in cycles. */
#ifndef SLUICE_COST_H
#define SLUICE_COST_H

#include "sluice/analysis.h"

typedef enum {
  STRIDE_NONE,  /* The same element in each iteration. */
  STRIDE_UNIT,  /* The next element, or the one before. */
  STRIDE_SHORT, /* A few elements on. */
  STRIDE_LONG,  /* Another cache line, or one that depends on data. */
} StrideClass;

/* Whether each iteration touches the element right after that of the last. */
bool is_contiguous(State *state, const Memlet *memlet, int dim);
StrideClass stride_class(State *state, const Memlet *memlet, int dim);
/* The bytes from one iteration's element to the next one's, if that is a polynomial in symbols. Memory only. */
const Poly *stride_bytes(State *state, const Memlet *memlet, int dim);
/* The pairs of iterations in one run of the loop at `dim`. */
__isl_give isl_map *counter_pairs(__isl_keep isl_set *domain, int dim);
double estimate_trips(TaskletList tasklets, int dim, bool is_while);
/* Issue slots for one scalar evaluation, reads included. */
int expr_cost(State *state, const Expr *expr);
int node_cost(const Expr *node);
bool tasklet_is_widenable(const Tasklet *tasklet);
/* Whether LLVM can be expected to vectorize the innermost loop. */
bool loop_vectorizes(State *state, const Scope *loop);
/* The latency in cycles of the chain that the innermost loop carries, or 0. */
int loop_latency(State *state, const Scope *loop);
/* Cycles for one run of the scope, at nominal sizes. */
double estimate_cycles(State *state, const Scope *scope);
/* How often the site runs in one run of the scope that it was found in. */
double site_instances(const Site *site);
/* The site that runs most often; the one with the most work among equals. */
Site *hottest_site(State *state, const Scope *scope);

#endif
