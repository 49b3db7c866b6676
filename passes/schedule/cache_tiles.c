/* Uses data again while it is in the cache: by tiles where no order suits all accesses, as in a transposition, and by
 * slices where a few passes read the same large array. */
#include "sluice/passes.h"

enum { TILE_SIZE = 32 };

static bool crosses(State *state, const Memlet *memlet, int outer, int inner) {
  return memlet && !memlet->container->is_value && memlet_is_affine(memlet) &&
         stride_class(state, memlet, inner) == STRIDE_LONG &&
         (stride_class(state, memlet, outer) == STRIDE_UNIT || stride_class(state, memlet, outer) == STRIDE_SHORT);
}

/* Whether lanes along `dim` store whole vectors, and find all that they read whole too, or in rows along `other`. */
static bool can_turn_in_registers(State *state, const Scope *nest, int dim, int other) {
  TaskletList tasklets = scope_tasklets(state, nest);
  EACH(tasklet, tasklets) {
    if (!tasklet->write || tasklet->depth != nest->depth + 2) return false;
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      const Memlet *memlet = access.memlet;
      if (!memlet->container->is_value && memlet_uses_dim(state, memlet, dim) && !is_contiguous(state, memlet, dim) &&
          (scope_writes(nest, memlet->container) || !is_contiguous(state, memlet, other)))
        return false;
    }
  }
  return true;
}

/* LLVM would gather or scatter each element of a tile. A gang loads pieces of its rows, and transposes them. */
static void turn_in_registers(State *state, const Scope *points) {
  enum { MOST_LANES = 16 };
  Checkpoint checkpoint = state_checkpoint(state);
  int dim = points->depth;
  if (can_turn_in_registers(state, points, dim + 1, dim))
    points = apply_step(state, (Step){STEP_SINK, points, .number = 1}).result;
  else if (!can_turn_in_registers(state, points, dim, dim + 1))
    return;
  if (!points ||
      !apply_step(state, (Step){STEP_LANES, points, .number = MIN(MOST_LANES, vector_width(state, points))}).result)
    state_restore(state, checkpoint);
}

static bool tile(State *state, const Scope *loop) {
  const Site *site = hottest_site(state, loop);
  const Tasklet *tasklet = site->tasklet;
  int inner = effective_depth(site) - 1;
  if (inner <= loop->depth || loop->trips < 4 * TILE_SIZE || site->loops[inner]->trips < 4 * TILE_SIZE) return false;
  int size = tasklet->write && type_bytes(tasklet->write->container->type) == 1 ? 2 * TILE_SIZE : TILE_SIZE;
  bool writes_across = crosses(state, tasklet->write, loop->depth, inner), is_crossed = writes_across;
  EACH(node, tasklet->nodes) is_crossed |= crosses(state, node->memlet, loop->depth, inner);
  for (int d = loop->depth; d < inner; d++)
    is_crossed &= site->loops[d]->children.count == 1 && !site->loops[d + 1]->is_settled;
  if (!is_crossed || loop_latency(state, site->loops[inner]) ||
      !apply_step(state, (Step){STEP_TILE, site->loops[inner], .number = size}).result)
    return false;
  const Scope *tiles =
      apply_step(state, (Step){STEP_TILE, loop_holding(state, state->root, tasklet, loop->depth), .number = size})
          .result;
  const Scope *sunk =
      tiles ? apply_step(state, (Step){STEP_SINK, tiles->children.items[0], .number = inner - loop->depth}).result
            : NULL;
  if (!sunk) return false;
  /* The fields of a record would be scattered stores each, so those go along the rows. */
  if (writes_across && inner == loop->depth + 1 && tasklet->depth > inner + 1)
    apply_step(state, (Step){STEP_SINK, sunk->children.items[0], .number = 1});
  else
    turn_in_registers(state, loop_holding(state, sunk, tasklet, inner + 1));
  state_remark(state, REMARK_PASSED, "CacheTile", loop->location, "tiled the loops over '%s' and '%s' for the cache",
               loop->name, site->loops[inner]->name);
  state_propose(state);
  return true;
}

/* Whether each iteration of `loop` reads all of an array again, and not just a slice that an outer loop picks. */
static bool is_read_again(State *state, const Scope *loop, const Site *site, const Memlet *memlet) {
  bool is_again = memlet && memlet->container->storage == STORAGE_MEMORY && memlet != site->tasklet->write;
  for (int d = 0; is_again && d < effective_depth(site); d++)
    is_again = memlet_uses_dim(state, memlet, d) == (d > loop->depth);
  return is_again;
}

/* A short loop, over channels or fields, moves inside the loop over the rows or planes. */
static bool take_turns(State *state, const Scope *loop) {
  const Site *site = hottest_site(state, loop);
  const Scope *slices = loop->children.items[0];
  if (loop->trips > 2 * TINY_LOOP || loop->children.count != 1 || effective_depth(site) < loop->depth + 3 ||
      slices->loop != LOOP_COUNTED || slices->is_settled || slices->trips < 4 * TINY_LOOP)
    return false;
  /* A temporary would need room for all of its iterations. */
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && !container->is_value) return false;
  const Memlet *shared = NULL;
  EACH(node, site->tasklet->nodes)
    if (is_read_again(state, loop, site, node->memlet)) shared = node->memlet;
  if (!shared || !apply_step(state, (Step){STEP_SINK, loop, .number = 1}).result) return false;
  state_remark(state, REMARK_PASSED, "CacheTile", loop->location,
               "moved the loop over '%s' inside that over '%s', to read '%s' while it is in the cache", loop->name,
               slices->name, shared->container->name);
  state_propose(state);
  return true;
}

void tile_caches(State *state) {
  visit_loops(state, tile);
  visit_loops(state, take_turns);
}
