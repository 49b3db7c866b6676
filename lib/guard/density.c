/* Tests that enough of the data passes the condition by which the original skips whole loops. The answer only picks the
 * faster of two right ways, so a sample will do, and so will values that the loops later change. */
#include "sluice/gates.h"
#include "sluice/guard.h"

enum { SAMPLE_STEP = 7, SCALE = 1024 };

static const Tasklet *assignment(State *state, isl_set *domain, const Memlet *target, const Expr *value,
                                 const Expr *predicate) {
  return tasklet_create(state, (Tasklet){domain, target, value, .predicate = predicate});
}

static const Memlet *new_output(State *state, Type type, const char *name) {
  return memlet_create(state, state_add_container(state, STORAGE_OUTPUT, type, 0, name), NULL);
}

/* Runs it once for all iterations of the loops that it does not use, and for a few of the outermost other one. */
static const Scope *in_sampling_loops(State *state, const Tasklet *tasklet) {
  for (int d = tasklet->depth - 1; d >= 0; d--)
    if (!tasklet_uses_dim(state, tasklet, d)) tasklet = tasklet_project(state, tasklet, d);
  if (!tasklet->depth) return NULL;
  isl_aff *phase =
      isl_aff_mod_val(state_counter(state, tasklet->depth, 0), isl_val_int_from_si(state->isl, SAMPLE_STEP));
  tasklet = tasklet_restrict(state, tasklet, isl_set_from_basic_set(isl_aff_zero_basic_set(phase)));
  const Scope *scope = scope_tasklet(state, tasklet);
  for (int d = tasklet ? tasklet->depth - 1 : -1; d >= 0; d--)
    scope = scope_loop(state, &(Scope){.name = "sample", .trips = NOMINAL_TRIPS}, d, scope);
  return scope;
}

static void demand_share(State *state, Skip skip, double least, Location location) {
  const Memlet *surplus = new_output(state, INDEX_TYPE, "surplus"), *verdict = new_output(state, BOOL_TYPE, "sparse");
  const Expr *zero = expr_constant(state, INDEX_TYPE, 0), *so_far = expr_read(state, surplus);
  int64_t due = (int64_t)(least * SCALE);
  const Expr *term = expr_choice(state, OP_SELECT, expr_unary(state, OP_FREEZE, BOOL_TYPE, skip.test),
                                 expr_constant(state, INDEX_TYPE, (uint64_t)(SCALE - due)),
                                 expr_constant(state, INDEX_TYPE, (uint64_t)-due));
  const Scope *count =
      in_sampling_loops(state, assignment(state, skip.domain, surplus, expr_binary(state, OP_ADD, so_far, term), NULL));
  if (!count) return;
  isl_set *once = KEEP(state->arena, state_universe(state, 0));
  const Tasklet *judge = assignment(state, once, verdict, expr_constant(state, BOOL_TYPE, true),
                                    expr_compare(state, COMPARE_LESS, so_far, zero));
  Check *check = state_add_check(state, CHECK_INSPECTOR, location, "the original skips most of this work");
  check->inspector =
      scope_pair(state, scope_pair(state, scope_tasklet(state, assignment(state, once, surplus, zero, NULL)), count),
                 scope_tasklet(state, judge));
  check->verdict = verdict->container;
  check->is_advice = true;
}

/* The original's way to skip its busiest work, unless the schedule has it too. */
static Skip lost_skip(State *state) {
  const Site *before = hottest_site(state, state->lifted), *after = hottest_site(state, state->root);
  Skip skip = before && after ? find_skip(state, state->lifted, before->tasklet) : (Skip){0};
  return skip.share > 0 && !skips_for_each_lane(state, after) ? skip : (Skip){0};
}

int depth_of_unknown_density(State *state) {
  Skip skip = lost_skip(state);
  return skip.share > 0.5 && skip.awaits_data ? skip.depth : 0;
}

void check_density(State *state, double gain) {
  const double negligible = 0.005, nearly_all = 0.9;
  Skip skip = lost_skip(state);
  if (!skip.test) return;
  /* With this share of its work, the original takes as long as the new code. */
  double least = 1 - (1 - 1 / MAX(1, gain)) / skip.share;
  if (has_steady_vectors(state, hottest_site(state, state->root))) least = 1;
  if (least > negligible)
    demand_share(state, skip, MIN(least, nearly_all), hottest_site(state, state->lifted)->tasklet->location);
}
