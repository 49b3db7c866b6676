/* What must be tested at run time, and in which order. */
#ifndef SLUICE_GUARD_H
#define SLUICE_GUARD_H

#include "sluice/cost.h"
#include "sluice/sparse.h"

/* Sorting the rows of a table, to show that they are apart, pays from this much work for each. */
enum { WORK_PER_ROW = 2000 };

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

/* The loads of the guard that something cannot be computed without. */
typedef struct {
  State *state;
  VEC(const Symbol *) loads;
  bool is_last; /* It waits for an allocation or an inspector, and so for all loads. */
  Table seen;
} Needs;

void need_symbol(Needs *needs, const Symbol *symbol);
void need_expr(Needs *needs, const Expr *expr);
void need_set(Needs *needs, __isl_keep isl_set *set);
void need_check(Needs *needs, const Check *check);
/* The stage of the latest load that must come first; 0 if there is none, and INT32_MAX if all must. */
int stage_of_symbol(State *state, const Symbol *symbol);
int stage_of_check(State *state, const Check *check);
/* Makes an inspector run at that stage. Others wait for all loads, and so for all cheaper checks. */
void pin_check(State *state, const Check *check, int stage);

const Footprint *footprint_of(State *state, const Container *container);
/* Adds the checks that the final schedule relies on. Returns null, or the reason that no guard can be built. */
const char *plan_guard(State *state);
/* For a state with a product: null, or why one of its late loads cannot be made. */
const char *plan_late_loads(State *state);
const SureAccess *witness_of(State *state, const Symbol *pointer);
ContainerList written_memory(State *state);
/* Adds only the checks under which the original code writes within the footprints of those containers. False if that
 * would take an inspector. */
bool plan_watch(State *state);
/* The failure of a planned check that no sizes worth a rewrite can pass, or null. */
const char *certain_failure(State *state);
/* Whether the guard keeps apart two containers that the original uses one after the other. */
bool relies_across_nests(const State *state);
/* Whether the guard, or the types and objects, show that the two share no byte. */
bool known_apart(const State *state, const Container *a, const Container *b);

/* Whether the cost model has the last word on the state, and not a script or -sluice-force. */
bool is_up_to_model(const State *state);
/* Whether the new schedule is faster at some sizes, before the cost of any check. */
bool may_pay(State *state);
/* Adds the test that the sizes are among those at which the schedule pays for its planned checks. False if none are. */
bool check_work(State *state);
/* Where the original skips loops that the schedule runs, adds the test that it skips too few to make up for `gain`. */
void check_density(State *state, double gain);
/* If that test is needed, but the state itself makes its data: the loops around the condition. Else 0. */
int depth_of_unknown_density(State *state);

#endif
