/* What must be tested at run time, and in which order. */
#ifndef SLUICE_GUARD_H
#define SLUICE_GUARD_H

#include "sluice/cost.h"

/* The tasklets in `seeds` with all that they need. Null if they need memory that the state writes. */
const Scope *inspector_slice(State *state, const Scope *root, const Table *seeds);
/* The bounds that an inspector must find. */
typedef struct {
  const Container *container;
  int dim;
  const Container *low, *high;
} Unknown;

typedef VEC(Unknown) UnknownList;

/* Null if no inspector can find them. It is right only if `order_test`, unless that is null, does not write `verdict`.
 */
const Scope *range_inspector(State *state, UnknownList unknowns, const Container *verdict, const Scope **order_test);
const Scope *join_sparse_rows(State *state, const Scope *inspector, const Container *verdict, const Scope **order_test);
/* The index of the latest load that a symbol, or any symbol of the set, depends on; -1 if none. */
int latest_load_in_symbol(State *state, const Symbol *symbol);
int latest_load_in_set(State *state, __isl_keep isl_set *set);
int latest_load_in_check(State *state, const Check *check);
const Footprint *footprint_of(State *state, const Container *container);
/* Adds the checks that the final schedule relies on. Returns null, or the reason that no guard can be built. */
const char *plan_guard(State *state);
/* Whether the guard keeps apart two containers that the original uses one after the other. */
bool relies_across_nests(const State *state);
/* Whether the guard, or the types and objects, show that the two share no byte. */
bool known_apart(const State *state, const Container *a, const Container *b);

/* False if the bounds of all loops are constants, and too small for the rewrites to pay. */
bool may_have_enough_work(State *state);
/* Whether the planned inspectors cost less than the new schedule is expected to save. */
bool inspectors_pay(State *state);
/* Adds the test that there is enough work. */
void check_work(State *state);

#endif
