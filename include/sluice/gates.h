/* The conditions under which an iteration of a loop does a piece of work. */
#ifndef SLUICE_GATES_H
#define SLUICE_GATES_H

#include "sluice/analysis.h"

/* The tasklet whose predicate decides whether the site runs, given the loops up to that depth. */
const Tasklet *gate_of(const Site *site, int depth);
/* What must all hold for the work behind the gate to be done, in the order in which it is tested. */
ExprList gate_conjuncts(State *state, const Tasklet *gate);
/* The first conditions of the site's work, as far as they are fixed in an iteration of the loop. */
ExprList conditions_in(State *state, const Scope *loop, const Site *site);
/* Whether the condition may come out differently within one run of the loop. */
bool changes_in(State *state, const Scope *loop, const Expr *condition);
/* The sieve of a sifted loop, if it has room for whole words and no iteration with a clear entry has any effect. */
const Container *sieve_of(State *state, const Scope *loop);

/* A test of data that skips the long loops around a tasklet. */
typedef struct {
  int depth;        /* Of the first of those loops; 0 if there is no such test. */
  double share;     /* Of all work, that which it skips, less what is done instead. */
  const Expr *test; /* Null unless it can be made before all loops, for the points of `domain`. */
  isl_set *domain;
  bool awaits_data; /* It reads an array that the loops fill. */
} Skip;

Skip find_skip(State *state, const Scope *root, const Tasklet *tasklet);
/* Whether the site has such a test, and no vector shares the loops that it skips. */
bool skips_for_each_lane(State *state, const Site *site);

#endif
