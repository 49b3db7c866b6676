/* Which loops can run on threads, and what the threads must then keep to themselves. docs/threads.md describes it. */
#ifndef SLUICE_THREADS_H
#define SLUICE_THREADS_H

#include "sluice/analysis.h"

/* A container whose elements several iterations update, in any order. Each thread updates a copy. */
typedef struct {
  const Container *container;
  Operator op;
  isl_set *elements; /* Bounded; at least those that are updated. */
} Reduction;

/* A subscript that depends on data. If it differs from one iteration to the next, so do the elements. */
typedef struct {
  const Expr *subscript; /* Of the loop's counter alone, as dimension 0. */
  isl_set *iterations;
} Scatter;

typedef struct {
  const char *problem; /* Null if the iterations can run at the same time. */
  Obstacle obstacle;
  VEC(Reduction) reductions;
  VEC(Scatter) scatters; /* With a duplicate in one of these, the loop stays on one thread. */
  bool sets_errno;
} ThreadPlan;

ThreadPlan plan_threads(State *state, const Scope *loop);
/* Whether each thread of the loop has its own storage for the container. */
static inline bool is_private_to(const Container *container, const Scope *loop) {
  return container->is_per_thread && container->private_depth > loop->depth;
}
bool holds_threads(const Scope *scope);
/* Whether some iterations of the loop may take much longer than others. */
bool is_uneven(State *state, const Scope *loop);

#endif
