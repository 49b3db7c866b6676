/* Runs several time steps of a stencil while its rows are in the cache. A wavefront moves along the outermost
 * dimension of space, and rows stay whole, so that they stream and vectorize as before. A single line is cut
 * into pieces. */
#include "sluice/passes.h"
#include "sluice/threads.h"

enum { LINE_PIECE = 4096 };

/* Whether each step takes other elements, and not just the next of a few buffers. */
static bool moves_with_time(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  int banks = container->rows ? container->rows->base_count : container->base_count;
  for (int d = banks > 1; d < container->rank; d++)
    if (pw_aff_uses_dim(memlet->subscripts[d].affine, dim) &&
        aff_is_linear(KEEP(state->arena, pw_aff_single(memlet->subscripts[d].affine))))
      return true;
  return false;
}

static bool is_long_line(State *state, const Site *site, int dim) {
  int64_t low, high;
  if (site->tasklet->write->container->was_in_loop || is_uneven(state, site->loops[dim - 1])) return false;
  /* Steps that each take another row of a matrix have no data to reuse. */
  TaskletList tasklets = scope_tasklets(state, site->loops[dim - 1]);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->memlet && tasklet->depth > dim && memlet_uses_dim(state, node->memlet, dim) &&
          !node->memlet->container->is_value && moves_with_time(state, node->memlet, dim - 1))
        return false;
  return !set_constant_bounds(site->tasklet->domain, dim, &low, &high) || high - low > 16 * LINE_PIECE;
}

static bool is_stencil(State *state, const Scope *loop, const Site *hottest) {
  const Tasklet *tasklet = hottest->tasklet;
  int dims = effective_depth(hottest) - loop->depth - 1;
  if (dims < 1 || loop->trips < 4 || !loop_vectorizes(state, hottest->loops[tasklet->depth - 1])) return false;
  /* Time only picks the buffer; the arrays are the same in each step. */
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(other, tasklets) {
    /* In three dimensions, skewed borders make code so tangled that it loses what cutting them off has gained. */
    if (other->is_border && dims > 2) return false;
    /* A source or a probe, at one point in each step, moves along with the wavefront. */
    if (other->write && other->depth == loop->depth + 1 && memlet_is_affine(other->write)) continue;
    const Container *written = other->write ? other->write->container : NULL;
    if (!written || !memlet_is_affine(other->write) ||
        (written->storage == STORAGE_TRANSIENT && !written->is_value && written->is_expanded))
      return false;
    if (!written->is_value && moves_with_time(state, other->write, loop->depth)) return false;
  }
  for (int d = loop->depth + 1; d < tasklet->depth; d++)
    if (hottest->loops[d]->is_settled || (d <= loop->depth + dims && !memlet_uses_dim(state, tasklet->write, d)))
      return false;
  return !loop_is_map(state, loop);
}

static bool tile_steps(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  if (!is_stencil(state, loop, hottest)) return false;
  /* The rows of all steps in a tile should fit the second-level cache; planes can only hope for the third. */
  int dims = effective_depth(hottest) - loop->depth - 1, steps = dims == 1 ? 16 : dims == 2 ? 8 : 4;
  if (dims == 1 && !is_long_line(state, hottest, loop->depth + 1)) return false;
  /* What keeps count of the steps or swaps the buffers leaves the loop. */
  if (apply_step(state, (Step){STEP_DISTRIBUTE, .loop = loop}).result)
    loop = loop_holding(state, state->root, hottest->tasklet, loop->depth);
  const Scope *band = apply_step(state, (Step){STEP_EMBED, loop, .number = 2}).result;
  const Site *site = band ? descendant_site(state, band, hottest->tasklet) : NULL;
  if (!site || site->tasklet->depth != hottest->tasklet->depth || band->name != loop->name ||
      band->children.items[0]->name != hottest->loops[loop->depth + 1]->name)
    return false;
  if (dims == 1) {
    const Scope *pieces = apply_step(state, (Step){STEP_TILE, band->children.items[0], .number = LINE_PIECE}).result;
    if (!pieces) return false;
    apply_step(state, (Step){STEP_DISTRIBUTE, pieces->children.items[0], .number = 0});
    band = loop_holding(state, state->root, hottest->tasklet, loop->depth);
    site = descendant_site(state, band, hottest->tasklet);
  }
  const Scope *tiles = loop_vectorizes(state, site->loops[site->tasklet->depth - 1])
                           ? apply_step(state, (Step){STEP_TILE, band, .number = steps}).result
                           : NULL;
  if (!tiles || !apply_step(state, (Step){STEP_SINK, tiles->children.items[0], .number = 1}).result) return false;
  tiles = loop_holding(state, state->root, hottest->tasklet, loop->depth);
  settle_loop(state, tiles, tiles->trips);
  state_remark(state, REMARK_PASSED, "TimeTile", loop->location, "runs %d steps of the loop over '%s' in one sweep",
               steps, loop->name);
  state_propose(state);
  return true;
}

void tile_time(State *state) { visit_loops(state, tile_steps); }
