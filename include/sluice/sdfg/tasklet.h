/* Tasklets: one write, or one exit, for each point of a domain. */
#ifndef SLUICE_SDFG_TASKLET_H
#define SLUICE_SDFG_TASKLET_H

#include "sluice/sdfg/expr.h"

typedef struct {
  const Memlet *memlet;
  isl_map *relation; /* From instances to the elements that they may touch. */
  bool is_write;
  bool is_exact; /* Each instance touches exactly its element. */
} Access;

typedef VEC(Access) AccessList;

/* For each point of `domain`: if `predicate` holds, write `value`. With no `write`, leave the innermost while loop. */
struct Tasklet {
  isl_set *domain;
  const Memlet *write;
  const Expr *value, *predicate;
  bool may_be_cut;  /* An exit may skip some of its instances. */
  Operator update;  /* value = (what `write` held) op (something else). */
  bool may_commute; /* The update may trade places with others of its operator. */
  Location location;
  bool is_border; /* It has been cut off a loop, and runs too seldom to be worth a rewrite. */

  /* Where it came from, if only its coordinates or its domain have changed. A null map is the identity. */
  const Tasklet *previous;
  isl_multi_aff *to_previous;

  /* Derived from the above. */
  int depth;
  ExprList nodes;
  ErrnoEffect errno_effect;
  struct TaskletCache *cache;
};

typedef VEC(const Tasklet *) TaskletList;

/* A new tasklet, with no history, from the first group of fields. `model.domain` must be kept. */
const Tasklet *tasklet_create(State *state, Tasklet model);
const Tasklet *tasklet_rewrite(Rewrite *rewrite, const Tasklet *tasklet);
/* The tasklet with one memlet in place of another. */
const Tasklet *tasklet_exchange(State *state, const Tasklet *tasklet, const Memlet *old, const Memlet *replacement);
/* With the plain operation in place of a call of sqrt that may set errno. Any other tasklet comes back as it is. */
const Tasklet *tasklet_quiet_root(State *state, const Tasklet *tasklet);
/* The same work on a part of the domain, or null when that part is empty. */
const Tasklet *tasklet_restrict(State *state, const Tasklet *tasklet, __isl_take isl_set *part);
/* The same work in new coordinates. `to_old` must map the points of `where` (null: all) one to one. */
const Tasklet *tasklet_reindex(State *state, const Tasklet *tasklet, __isl_take isl_multi_aff *to_old,
                               __isl_take isl_set *where);
/* One instance for all iterations of `dim`, which the tasklet must not use. It has no history. */
const Tasklet *tasklet_project(State *state, const Tasklet *tasklet, int dim);
AccessList tasklet_accesses(State *state, const Tasklet *tasklet);
/* From the instances in `domain` to the elements that the memlet may touch. */
__isl_give isl_map *memlet_relation(State *state, const Memlet *memlet, __isl_keep isl_set *domain);
/* From the writer's instances to those of the user in which the memlet may touch the same element. */
__isl_give isl_map *writes_meeting(State *state, const Tasklet *writer, const Tasklet *user, const Memlet *memlet);
/* Whether the outer counters leave that counter only one value. */
bool tasklet_has_fixed_dim(const Tasklet *tasklet, int dim);
bool tasklet_reads(const Tasklet *tasklet, const Container *container);
bool tasklet_writes(const Tasklet *tasklet, const Container *container);
bool tasklet_uses_dim(State *state, const Tasklet *tasklet, int dim);
/* Whether it writes only if the new value is greater, or only if it is less, than the old one. */
bool tasklet_keeps_record(const Tasklet *tasklet);
/* With `update` and `may_commute` set, if it has that form. Any other tasklet comes back as it is. */
const Tasklet *tasklet_as_update(State *state, const Tasklet *tasklet);
/* The operator by which such a value would update an element, as OP_ADD for a difference; or OP_NONE. */
Operator update_family(const Expr *expr);
/* The value that an update by this operator leaves others alone with. */
const Expr *expr_identity(State *state, Operator op, Type type);
static inline bool tasklet_always_runs(const Tasklet *tasklet) { return !tasklet->predicate && !tasklet->may_be_cut; }

#endif
