/* Runs several rows at once where each is one long chain of dependent operations: a sum, or a recurrence. If a row
 * needs the one before it, the rows follow each other at a distance, as a wavefront. */
#include "sluice/passes.h"

enum { MAX_SKEW = 3, LONG_CHAIN = 10 };

static bool has_sum(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (tasklet->write && !tasklet->write->container->is_value && !memlet_uses_dim(state, tasklet->write, loop->depth))
      return true;
  return false;
}

/* What stands beside a sum gets a loop of its own, which LLVM vectorizes if it walks along a row. */
static int operations_in(State *state, const Scope *loop) {
  int cost = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    if (!tasklet_is_widenable(tasklet) || tasklet->predicate) return INT32_MAX;
    bool goes_apart = tasklet->write && tasklet->write->container->storage == STORAGE_MEMORY &&
                      is_contiguous(state, tasklet->write, loop->depth) && has_sum(state, loop);
    cost += goes_apart ? 1 : 1 + expr_cost(state, tasklet->value);
  }
  return cost;
}

/* The rows that it takes to hide the latency of the loop; 1 if it is busy enough already. */
static int rows_needed(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->loop != LOOP_COUNTED || loop->trips <= 2 * TINY_LOOP ||
      operations_in(state, loop) == INT32_MAX)
    return 1;
  /* Integer chains are short, and hard to overlap without more loads than they save. */
  if (hottest_site(state, loop)->tasklet->value->type.kind != TYPE_FLOAT && loop_latency(state, loop) < LONG_CHAIN)
    return 1;
  double idle = 3.5 * loop_latency(state, loop) / operations_in(state, loop);
  return idle >= 2 && 8 * loop->children.count <= state->target->vector_registers ? 8 : idle >= 1.3 ? 4 : 1;
}

/* Whether vectors across the rows save more arithmetic than it costs to gather and scatter their lanes. */
static bool suits_vectors(State *state, const Scope *loop) {
  double scalar = 0, vector = 0, width = vector_width(state, loop);
  Table seen = {0};
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    if (tasklet->depth != loop->depth + 2 || tasklet_has_fixed_dim(tasklet, loop->depth)) continue;
    const Scope *chain = site->loops[loop->depth + 1];
    if (loop_vectorizes(state, chain) || !tasklet_is_widenable(tasklet)) return false;
    ExprList nodes = {0};
    PUSH(state->arena, nodes, expr_read(state, tasklet->write));
    EACH(node, tasklet->nodes)
      if (!node->memlet || !scope_writes(chain, node->memlet->container)) PUSH(state->arena, nodes, node);
    EACH(node, nodes) {
      if (!table_add(state->arena, &seen, node) || (node->memlet && node->memlet->container->is_value)) continue;
      bool is_gathered = node->memlet && memlet_uses_dim(state, node->memlet, loop->depth) &&
                         !is_contiguous(state, node->memlet, loop->depth);
      scalar += node_cost(node);
      vector += is_gathered ? 2 : node_cost(node) / width;
    }
  }
  return vector < 0.8 * scalar && loop_is_map(state, loop);
}

/* Sums go into registers, which is easiest in a loop of their own. Recurrences overlap best if they stay together. */
static void tidy_loops(State *state, const Scope *tiles) {
  ScopeList loops = scope_items(state, scope_body(state, tiles));
  EACH(loop, loops) {
    if (loop->kind != SCOPE_LOOP || scope_is_lanes(loop)) continue;
    const Tasklet *hottest = hottest_site(state, loop)->tasklet;
    apply_step(state, (Step){STEP_PEEL, .loop = loop});
    const Scope *steady = loop_holding(state, state->root, hottest, loop->depth);
    if (!steady) continue;
    const Scope *parts =
        has_sum(state, steady) ? apply_step(state, (Step){STEP_DISTRIBUTE, .loop = steady}).result : NULL;
    ScopeList pieces = scope_items(state, parts ? parts : steady);
    EACH(piece, pieces)
      if (piece->kind == SCOPE_LOOP)
        apply_step(state, (Step){has_sum(state, piece) ? STEP_ACCUMULATE : STEP_CARRY, .loop = piece});
  }
}

/* Statements that feed each other from row to row stay in an ordinary loop over the rows. */
static bool has_lanes(State *state, const Scope *tiles, const Tasklet *link) {
  const Site *site = tiles ? descendant_site(state, tiles, link) : NULL;
  return site && scope_is_lanes(site->loops[site->tasklet->depth - 1]);
}

static bool jam(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  int rows = 1;
  double waiting = 0;
  const Scope *chain = NULL;
  EACH(child, loop->children) {
    int needed = child->kind == SCOPE_LOOP ? rows_needed(state, child) : 1;
    if (needed > rows) chain = child;
    rows = MAX(rows, needed);
    if (needed > 1) waiting += estimate_cycles(state, child);
  }
  if (!chain || hottest->tasklet->depth != loop->depth + 2 || hottest->tasklet->may_be_cut || loop->trips < rows ||
      waiting * loop->trips < 0.4 * estimate_cycles(state, loop))
    return false;
  const Tasklet *link = hottest_site(state, chain)->tasklet;
  if (!memlet_uses_dim(state, link->write, loop->depth) && !memlet_uses_dim(state, link->write, loop->depth + 1))
    return false;
  /* Rows that take turns on one workspace need one each. */
  Text workspaces = {.arena = state->arena};
  const Scope *freed = privatize_workspaces(state, loop, &workspaces);
  if (freed != loop) return jam(state, freed);
  Checkpoint checkpoint = state_checkpoint(state);
  bool is_vector = suits_vectors(state, loop);
  if (is_vector) rows = MAX(8, vector_width(state, loop));
  const Scope *tiles = apply_step(state, (Step){is_vector ? STEP_VECTORIZE : STEP_UNROLL, loop, .number = rows}).result;
  bool is_recurrence = memlet_uses_dim(state, link->write, loop->depth + 1);
  /* A triangular solve needs its last statement inside the loop of its sum. */
  if (!tiles && !is_recurrence) apply_step(state, (Step){STEP_DISTRIBUTE, loop, .number = 1});
  if (!tiles && !is_recurrence &&
      apply_step(state, (Step){STEP_EMBED, loop_holding(state, state->root, link, loop->depth), .number = 2}).result)
    tiles = apply_step(state, (Step){STEP_UNROLL, loop_holding(state, state->root, link, loop->depth), .number = rows})
                .result;
  for (int skew = 1; !has_lanes(state, tiles, link) && is_recurrence && skew < MAX_SKEW; skew++) {
    state_restore(state, checkpoint);
    tiles = NULL;
    /* One more than is needed frees the rows from each other within an iteration. */
    if (apply_step(state, (Step){STEP_SKEW, chain, loop, .number = skew + 1}).result)
      tiles =
          apply_step(state, (Step){STEP_UNROLL, loop_holding(state, state->root, link, loop->depth), .number = rows})
              .result;
  }
  if (!has_lanes(state, tiles, link)) return false;
  const Site *site = descendant_site(state, tiles, link);
  while (tiles->children.count == 1 && !scope_is_lanes(tiles->children.items[0]) &&
         tiles->depth + 3 < site->tasklet->depth)
    tiles = tiles->children.items[0];
  tidy_loops(state, tiles);
  state_remark(state, REMARK_PASSED, "Jammed", loop->location, "runs %d iterations of the loop over '%s' side by side",
               rows, loop->name);
  state_propose(state);
  return true;
}

void jam_rows(State *state) { visit_loops(state, jam); }
