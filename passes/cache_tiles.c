/* Tiles two loops when no order suits all accesses, as in a transposition. Lines that one row of a tile brings in are
 * still in the cache for the next. */
#include "sluice/passes.h"

enum { TILE_ROWS = 32, TILE_COLUMNS = 32 };

static bool crosses(State *state, const Memlet *memlet, int outer, int inner) {
  return memlet && !memlet->container->is_value && memlet_is_affine(memlet) &&
         stride_class(state, memlet, inner) == STRIDE_LONG && stride_class(state, memlet, outer) == STRIDE_UNIT;
}

static bool tile(State *state, const Scope *loop) {
  const Site *site = hottest_site(state, loop);
  const Tasklet *tasklet = site->tasklet;
  int inner = effective_depth(site) - 1;
  if (inner <= loop->depth || loop->trips < 4 * TILE_ROWS || site->loops[inner]->trips < 4 * TILE_COLUMNS) return false;
  bool is_crossed = crosses(state, tasklet->write, loop->depth, inner);
  EACH(node, tasklet->nodes) is_crossed |= crosses(state, node->memlet, loop->depth, inner);
  for (int d = loop->depth; d < inner; d++)
    is_crossed &= site->loops[d]->children.count == 1 && !site->loops[d + 1]->is_settled;
  if (!is_crossed || loop_latency(state, site->loops[inner]) ||
      !apply_step(state, (Step){STEP_TILE, site->loops[inner], .number = TILE_COLUMNS}).result)
    return false;
  const Scope *tiles =
      apply_step(state, (Step){STEP_TILE, loop_holding(state, state->root, tasklet, loop->depth), .number = TILE_ROWS})
          .result;
  if (!tiles || !apply_step(state, (Step){STEP_SINK, tiles->children.items[0], .number = inner - loop->depth}).result)
    return false;
  state_remark(state, REMARK_PASSED, "CacheTile", loop->location, "tiled the loops over '%s' and '%s' for the cache",
               loop->name, site->loops[inner]->name);
  state_expect_gain(state, MUCH_WORK);
  return true;
}

void tile_caches(State *state) { visit_loops(state, tile); }
