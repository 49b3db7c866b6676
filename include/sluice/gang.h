/* Gangs: loops whose whole body runs for several iterations at once, one in each lane of a vector. docs/lanes.md
 * explains them. */
#ifndef SLUICE_GANG_H
#define SLUICE_GANG_H

#include "sluice/analysis.h"

typedef struct {
  const Scope *loop;
  isl_set *range; /* The iterations of the loop, and of those around it, in which a tasklet may have work. */
  /* What differs from lane to lane: private containers, the tasklets that run as vectors, and the while loops that
   * lanes leave at different times. All else is computed once for all lanes. */
  Table varying;
  Table parts;   /* From the tasklets that only some lanes run to the set that tells which. */
  Table reached; /* From those sets to gang_domain. */
  bool has_while;
  bool orders_errno; /* The calls of different lanes run out of order, and may leave different errors. */
} GangPlan;

/* Null if the iterations of the loop can run in lanes, or else why not. */
const char *gang_objection(State *state, const Scope *loop, Obstacle *obstacle);
const GangPlan *plan_gang(State *state, const Scope *loop);
/* The instances for which the gang comes to the tasklet: those in which any lane of the loop has work. */
__isl_give isl_set *gang_domain(const GangPlan *plan, const Tasklet *tasklet);

static inline bool is_private_to_gang(const Container *container, const Scope *loop) {
  return container->storage != STORAGE_MEMORY && container->private_depth > loop->depth;
}
/* Whether an exit may take some lanes away before the tasklet. One outside the gang takes all or none. */
static inline bool may_leave_gang(const GangPlan *plan, const Tasklet *tasklet) {
  return tasklet->may_be_cut && plan->has_while;
}
bool varies_in_gang(State *state, const GangPlan *plan, const Expr *expr);
/* Whether data gives the lanes different subscripts. */
bool has_varying_subscript(State *state, const GangPlan *plan, const Memlet *memlet);
bool is_same_in_lanes(State *state, const GangPlan *plan, const Memlet *memlet);
/* The elements from that of one lane to that of the next, if that is a small constant other than 0. */
bool has_lane_step(State *state, const GangPlan *plan, const Memlet *memlet, int64_t *step);
/* Whether the read needs no mask in the lanes that lie within the loop's range. */
bool is_safe_in_gang(State *state, const GangPlan *plan, const Tasklet *tasklet, const Memlet *memlet);
/* Whether each lane reads a row of its own in the loop `inner`, so that pieces of the rows can be loaded ahead. That
 * may take a test that all lanes pass the tasklet's predicate, which the loop then does not change. */
bool is_transposable(State *state, const GangPlan *plan, const Scope *inner, const Tasklet *tasklet,
                     const Memlet *memlet);
bool holds_gang(const Scope *scope);
/* Gives each varying private container a last dimension, for the lanes. Subscripts name its first lane. */
const Scope *make_room_for_lanes(State *state, const Scope *root);

#endif
