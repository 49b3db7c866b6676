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
/* The sieve of a sifted loop, if it has room for whole words and no iteration with a clear entry has any effect. */
const Container *sieve_of(State *state, const Scope *loop);

#endif
