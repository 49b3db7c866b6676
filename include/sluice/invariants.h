/* Values that a loop does not change, in a form that can be computed before it. */
#ifndef SLUICE_INVARIANTS_H
#define SLUICE_INVARIANTS_H

#include "sluice/analysis.h"

typedef struct {
  State *state;
  const Scope *loop;   /* Null asks for forms that the guard can compute, from the counters and the state's inputs. */
  const Tasklet *user; /* Forms are in its coordinates. */
  bool is_speculative; /* Some form may be evaluated for instances in which the original does not. */
  Table seen, forms;
} Invariance;

/* The tasklet that writes each element of a value, once, in the iteration that its subscripts name; or null. */
const Tasklet *definition_of(State *state, const Container *container);
/* From the instances of a tasklet of that depth to those of the definition whose value the memlet reads; or null. */
isl_multi_aff *instance_behind(State *state, const Memlet *memlet, int depth);
/* Null if the loop may change the value. */
const Expr *invariant_form(Invariance *job, const Expr *expr);
/* The leading conjuncts that have such a form. Null is true. */
const Expr *invariant_condition(Invariance *job, const Expr *predicate);
/* Whether all those instances can evaluate it without a trap or a race, whatever their conditions say. */
bool is_harmless(State *state, isl_set *instances, const Expr *expr);

#endif
