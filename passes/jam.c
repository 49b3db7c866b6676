/* Runs several rows at once where each is one long chain of dependent operations: a sum, or a recurrence. If a row
 * needs the one before it, the rows follow each other at a distance, as a wavefront. */
#include "sluice/passes.h"

enum { MAX_SKEW = 3 };

static int operations_in(State *state, const Scope *loop) {
  int cost = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    if (!tasklet_is_widenable(tasklet) || tasklet->predicate) return INT32_MAX;
    cost += 1 + expr_cost(state, tasklet->value);
  }
  return cost;
}

/* The rows that it takes to hide the latency of the loop; 1 if it is busy enough already. */
static int rows_needed(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->loop != LOOP_COUNTED || loop->trips <= 2 * TINY_LOOP) return 1;
  double idle = 3.5 * loop_latency(state, loop) / operations_in(state, loop);
  return idle >= 2 && 8 * loop->children.count <= state->target->vector_registers ? 8 : idle >= 1.3 ? 4 : 1;
}

static bool has_sum(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (!tasklet->write->container->is_value && !memlet_uses_dim(state, tasklet->write, loop->depth)) return true;
  return false;
}

/* Sums go into registers, which is easiest in a loop of their own. Recurrences overlap best if they stay together. */
static void tidy_loops(State *state, const Scope *tiles) {
  ScopeList loops = scope_items(state, scope_body(state, tiles));
  EACH(loop, loops) {
    if (loop->kind != SCOPE_LOOP || scope_is_lanes(loop)) continue;
    const Tasklet *hottest = hottest_site(state, loop)->tasklet;
    apply_step(state, (Step){STEP_PEEL, .loop = loop});
    const Scope *steady = loop_holding(state, state->root, hottest, loop->depth);
    const Scope *parts =
        has_sum(state, steady) ? apply_step(state, (Step){STEP_DISTRIBUTE, .loop = steady}).result : NULL;
    ScopeList pieces = scope_items(state, parts ? parts : steady);
    EACH(piece, pieces)
      if (piece->kind == SCOPE_LOOP && has_sum(state, piece)) apply_step(state, (Step){STEP_ACCUMULATE, .loop = piece});
  }
}

static bool jam(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  int rows = 1;
  const Scope *chain = NULL;
  EACH(child, loop->children) {
    int needed = child->kind == SCOPE_LOOP ? rows_needed(state, child) : 1;
    if (needed > rows) chain = child;
    rows = MAX(rows, needed);
  }
  if (!chain || hottest->tasklet->depth != loop->depth + 2 || hottest->tasklet->may_be_cut || loop->trips < rows)
    return false;
  const Tasklet *link = hottest_site(state, chain)->tasklet;
  if (!memlet_uses_dim(state, link->write, loop->depth) && !memlet_uses_dim(state, link->write, loop->depth + 1))
    return false;
  Checkpoint checkpoint = state_checkpoint(state);
  const Scope *tiles = apply_step(state, (Step){STEP_UNROLL, loop, .number = rows}).result;
  bool is_recurrence = memlet_uses_dim(state, link->write, loop->depth + 1);
  /* A triangular solve needs its last statement inside the loop of its sum. */
  if (!tiles && !is_recurrence) apply_step(state, (Step){STEP_DISTRIBUTE, loop, .number = 1});
  if (!tiles && !is_recurrence &&
      apply_step(state, (Step){STEP_EMBED, loop_holding(state, state->root, link, loop->depth), .number = 2}).result)
    tiles = apply_step(state, (Step){STEP_UNROLL, loop_holding(state, state->root, link, loop->depth), .number = rows})
                .result;
  for (int skew = 1; !tiles && is_recurrence && skew < MAX_SKEW; skew++) {
    state_restore(state, checkpoint);
    /* One more than is needed frees the rows from each other within an iteration. */
    if (apply_step(state, (Step){STEP_SKEW, chain, loop, .number = skew + 1}).result)
      tiles =
          apply_step(state, (Step){STEP_UNROLL, loop_holding(state, state->root, link, loop->depth), .number = rows})
              .result;
  }
  const Site *site = tiles ? descendant_site(state, tiles, link) : NULL;
  if (!site || site->loops[site->tasklet->depth - 1]->loop != LOOP_UNROLLED) return false;
  while (tiles->children.count == 1 && !scope_is_lanes(tiles->children.items[0]) &&
         tiles->depth + 3 < site->tasklet->depth)
    tiles = tiles->children.items[0];
  tidy_loops(state, tiles);
  state_remark(state, REMARK_PASSED, "Jammed", loop->location, "runs %d iterations of the loop over '%s' side by side",
               rows, loop->name);
  state_expect_gain(state, SOME_WORK);
  return true;
}

void jam_rows(State *state) { visit_loops(state, jam); }
