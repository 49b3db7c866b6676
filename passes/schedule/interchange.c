/* Makes the loop with the shortest strides, or one that vectorizes, the innermost. */
#include "sluice/gates.h"
#include "sluice/passes.h"

static int stride_penalty(State *state, const Tasklet *tasklet, int dim) {
  static const int penalties[] = {[STRIDE_NONE] = 0, [STRIDE_UNIT] = 1, [STRIDE_SHORT] = 3, [STRIDE_LONG] = 8};
  int penalty = tasklet->write ? penalties[stride_class(state, tasklet->write, dim)] : 0;
  EACH(node, tasklet->nodes)
    if (node->memlet && node->memlet != tasklet->write) penalty += penalties[stride_class(state, node->memlet, dim)];
  return penalty;
}

/* A loop that walks along no array only repeats, and may well be short. */
static bool walks_densely(State *state, const Tasklet *tasklet, int dim) {
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses) {
    StrideClass stride = stride_class(state, access.memlet, dim);
    if (!access.memlet->container->is_value && (stride == STRIDE_UNIT || stride == STRIDE_SHORT)) return true;
  }
  return false;
}

/* A tasklet that would rather have `loop` innermost. */
static const Tasklet *find_beneficiary(State *state, const Scope *loop) {
  const Site *best = NULL;
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    int inner = effective_depth(site) - 1;
    bool is_settled = false;
    for (int d = loop->depth; d < site->tasklet->depth; d++) is_settled |= site->loops[d]->is_settled;
    if (inner <= loop->depth || is_settled || !site->tasklet->write) continue;
    int now = stride_penalty(state, site->tasklet, inner), then = stride_penalty(state, site->tasklet, loop->depth);
    /* Making a sum innermost pays only if several arrays then stream. */
    const Memlet *write = site->tasklet->write;
    bool is_total = site->tasklet->may_commute && !memlet_uses_dim(state, write, inner);
    if (!memlet_uses_dim(state, write, loop->depth) && !is_total && then + 12 > now) continue;
    bool is_better = 4 * then < 3 * now - 4 || (then <= MIN(now + 2, 7) && tasklet_is_widenable(site->tasklet) &&
                                                loop_latency(state, site->loops[inner]) > 0);
    if (is_better && walks_densely(state, site->tasklet, loop->depth) &&
        (!best || site_instances(site) > site_instances(best)))
      best = site;
  }
  return best ? best->tasklet : NULL;
}

static bool claim_gain(State *state, const Scope *loop, const Scope *result) {
  /* The cost of a while loop is a guess, so a saving for each run of it counts however small a share it is. */
  const Site *hottest = hottest_site(state, loop);
  double before = estimate_cycles(state, loop), runs = 1;
  for (int d = loop->depth; d < effective_depth(hottest); d++) runs *= hottest->loops[d]->trips;
  if (before - estimate_cycles(state, result) < (hottest->tasklet->may_be_cut ? runs : 0.2 * before)) return false;
  state_remark(state, REMARK_PASSED, "Interchanged", loop->location, "made the loop over '%s' the innermost",
               loop->name);
  state_propose(state);
  return true;
}

static bool sink_if_better(State *state, const Scope *loop, Outcome *outcome) {
  *outcome = apply_step(state, (Step){STEP_SINK, .loop = loop});
  return outcome->result && claim_gain(state, loop, outcome->result);
}

/* The statements around an inner loop may first have to move into it, as in a triangular solve. */
static bool sink_embedded(State *state, const Scope *loop, const Tasklet *beneficiary) {
  const Scope *band = beneficiary->depth == loop->depth + 2 && loop->children.count > 1
                          ? apply_step(state, (Step){STEP_EMBED, loop, .number = 2}).result
                          : NULL;
  if (!band || !apply_step(state, (Step){STEP_SINK, band, .number = 1}).result) return false;
  const Site *site = hottest_site(state, loop_holding(state, state->root, beneficiary, loop->depth));
  if (!site || site->tasklet->depth != loop->depth + 2) return false;
  apply_step(state, (Step){STEP_DISTRIBUTE, site->loops[loop->depth + 1], .number = 1});
  const Scope *result = loop_holding(state, state->root, beneficiary, loop->depth);
  return result && claim_gain(state, loop, result);
}

/* Whether each iteration of the loop finishes one column, which its next loop updates again and again. */
static bool looks_left(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (tasklet->depth == loop->depth + 3 && tasklet->write && memlet_uses_dim(state, tasklet->write, loop->depth) &&
        !memlet_uses_dim(state, tasklet->write, loop->depth + 1) &&
        memlet_uses_dim(state, tasklet->write, loop->depth + 2))
      return true;
  return false;
}

/* With its two outer loops exchanged, such an orthogonalization looks right, and updates all later columns together. */
static bool sink_exchanged(State *state, const Scope *loop, const Tasklet *beneficiary) {
  int dim = loop->depth;
  const Scope *band = beneficiary->depth == dim + 3 && loop->children.count > 1 && looks_left(state, loop)
                          ? apply_step(state, (Step){STEP_EMBED, loop, .number = 2}).result
                          : NULL;
  if (!band || (band->name == loop->name && !apply_step(state, (Step){STEP_SINK, band, .number = 1}).result))
    return false;
  const Scope *inner = loop_holding(state, state->root, beneficiary, dim + 1);
  if (!inner || inner->name != loop->name) return false;
  apply_step(state, (Step){STEP_DISTRIBUTE, inner, .number = 1});
  ScopeList parts = loop_holding(state, state->root, beneficiary, dim)->children;
  EACH(part, parts)
    if (part->kind == SCOPE_LOOP && part->name == loop->name && find_beneficiary(state, part))
      apply_step(state, (Step){STEP_SINK, .loop = part});
  const Scope *result = loop_holding(state, state->root, beneficiary, dim);
  return result && claim_gain(state, loop, result);
}

/* Sinking would need a copy of each iteration's work array at once. In lanes, a few iterations have one each. */
static bool suits_lanes_better(State *state, const Scope *loop) {
  bool has_work_array = false;
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    has_work_array |= container->storage == STORAGE_TRANSIENT && !container->is_value && container->source_rank &&
                      container->rank - container->source_rank > loop->depth;
  return has_work_array && !gang_objection(state, loop, &(Obstacle){0});
}

/* Sinking leaves in memory each variable and each field of a record that an inner loop carries. In lanes they stay in
 * registers. */
static bool carries_variables(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  TaskletList tasklets = scope_tasklets(state, hottest->loops[hottest->tasklet->depth - 1]);
  int variables = 0;
  EACH(tasklet, tasklets) {
    const Memlet *write = tasklet->write;
    if (!write || tasklet->depth <= loop->depth + 1 || memlet_uses_dim(state, write, loop->depth + 1)) continue;
    variables += write->container->is_value || stride_class(state, write, loop->depth) == STRIDE_SHORT;
  }
  return variables > 1;
}

/* Whether the loop's iterations skip their work by a test that the guard cannot sample. Lanes could still skip some. */
static bool may_be_sparse(State *state, const Scope *loop, const Tasklet *tasklet) {
  Skip skip = tasklet->predicate && !state->options->force ? find_skip(state, state->root, tasklet) : (Skip){0};
  return skip.depth == loop->depth + 1 && skip.share > 0.5 && !skip.test;
}

/* LLVM's vectors would do that work under masks, however seldom it is wanted. A gang can skip it. */
static bool has_costly_branch(State *state, const Scope *loop) {
  enum { COSTLY = 30 };
  const Site *hottest = hottest_site(state, loop);
  const Scope *inner = hottest->loops[hottest->tasklet->depth - 1];
  int conditional = 0;
  TaskletList tasklets = scope_tasklets(state, inner);
  EACH(tasklet, tasklets)
    if (changes_in(state, inner, tasklet->predicate)) conditional += expr_cost(state, tasklet->value);
  return conditional >= COSTLY;
}

static bool interchange(State *state, const Scope *loop) {
  const Tasklet *beneficiary = loop->trips > TINY_LOOP ? find_beneficiary(state, loop) : NULL;
  if (!beneficiary || suits_lanes_better(state, loop) || may_be_sparse(state, loop, beneficiary)) return false;
  Checkpoint checkpoint = state_checkpoint(state);
  Outcome whole, part;
  const double worth_of_skipping = 1.3;
  bool may_skip = has_costly_branch(state, loop);
  double in_lanes =
      (may_skip || carries_variables(state, loop)) && !state->options->force ? cycles_in_lanes(state, loop) : 0;
  if (may_skip) in_lanes /= worth_of_skipping;
  if (sink_if_better(state, loop, &whole)) return in_lanes <= 0 || in_lanes > estimate_cycles(state, state->root);
  state_restore(state, checkpoint);
  if (apply_step(state, (Step){STEP_DISTRIBUTE, .loop = loop}).result &&
      sink_if_better(state, loop_holding(state, state->root, beneficiary, loop->depth), &part))
    return true;
  state_restore(state, checkpoint);
  if (whole.obstacle.container && sink_embedded(state, loop, beneficiary)) return true;
  state_restore(state, checkpoint);
  if (whole.obstacle.container && sink_exchanged(state, loop, beneficiary)) return true;
  state_restore(state, checkpoint);
  if (whole.obstacle.container)
    state_remark(
        state, REMARK_MISSED, "InterchangeBlocked", loop->location,
        "the loop over '%s' cannot become the innermost: %s would be reversed; write the results to a separate array",
        loop->name, describe_obstacle(state, whole.obstacle));
  return false;
}

void interchange_loops(State *state) { visit_loops(state, interchange); }
