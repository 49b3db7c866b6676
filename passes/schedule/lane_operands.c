/* Where the operands of a gang lie. Lanes that run across rows or records would gather and scatter at each access, so
 * each way to avoid that is tried, and kept if the model sees a gain. */
#include "lanes.h"

/* Keeps the steps since the checkpoint, which gave the loop or null, if they leave under `share` of the cycles. A share
 * of zero accepts any. */
static bool keep_if_faster(State *state, Checkpoint checkpoint, const Scope *loop, Choice *choice, double share) {
  Choice with_steps = loop ? best_lanes(state, loop) : (Choice){0};
  bool is_kept = with_steps.lanes && (share == 0 || with_steps.cycles < share * choice->cycles);
  if (is_kept)
    *choice = with_steps;
  else
    state_restore(state, checkpoint);
  return is_kept;
}

static double unless_forced(const State *state, double share) { return state->options->force ? 0 : share; }

static const Scope *if_independent(State *state, const Scope *loop) {
  return loop && is_independent(state, loop) ? loop : NULL;
}

/* What each lane reads again and again from a row of its own is better read once, into an array of vectors. That
 * wins a tie, in which the model expects a chain to hide the transposes. */
static const Scope *pack_rows(State *state, const Scope *loop, Choice *choice) {
  const Tasklet *busiest = hottest_site(state, loop)->tasklet;
  unsigned inner = ((1U << busiest->depth) - 1) & -(2U << loop->depth);
  EACH(node, busiest->nodes) {
    unsigned dims = node->memlet ? memlet_dims(state, node->memlet) : 0;
    if (!(dims >> loop->depth & 1) || !(dims & inner) || !(~dims & inner) ||
        node->memlet->container->storage != STORAGE_MEMORY || is_contiguous(state, node->memlet, loop->depth))
      continue;
    Checkpoint checkpoint = state_checkpoint(state);
    const Scope *packed = apply_step(state, (Step){STEP_PACK, loop, .container = node->memlet->container}).result;
    if (keep_if_faster(state, checkpoint, packed, choice, unless_forced(state, 1.03))) loop = packed;
  }
  return loop;
}

static bool writes_rows(State *state, const Scope *loop, const Container *container) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (tasklet_writes(tasklet, container) && !is_contiguous(state, tasklet->write, loop->depth)) return true;
  return false;
}

/* Rows of the program that the lanes only work in can become arrays of vectors. A loop around the gang overwrites them
 * again and again, so only its last iteration needs to store them. */
static const Scope *own_rows(State *state, const Scope *loop, Choice *choice) {
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    const Site *site = site_of(scope_sites(state, state->root), hottest_site(state, loop)->tasklet);
    if (!loop->depth || scope_tasklets(state, site->loops[0]).count > MANY_TASKLETS / 2 ||
        !writes_rows(state, loop, container) || !may_be_workspace(state, site->loops[0], container))
      continue;
    Checkpoint checkpoint = state_checkpoint(state);
    const Scope *nest = apply_step(state, (Step){STEP_PRIVATIZE, site->loops[0], .container = container}).result;
    for (int d = 1; nest && d <= loop->depth; d++) nest = nest->children.items[site->position[d]];
    nest = nest && nest->name == loop->name ? if_independent(state, nest) : NULL;
    if (keep_if_faster(state, checkpoint, nest, choice, 0.98)) loop = nest;
  }
  return loop;
}

static bool is_written_inside(const Scope *loop, const Container *container) {
  EACH(child, loop->children)
    if (!child->tasklet && scope_writes(child, container)) return true;
  return false;
}

/* The fields of records are better loaded together and stored together. A vector that is loaded just after a store to
 * one of its elements waits long, which the model does not know. */
static const Scope *hold_fields(State *state, const Scope *loop, Choice *choice) {
  Checkpoint checkpoint = state_checkpoint(state);
  const Scope *held = loop;
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    if (container->storage != STORAGE_MEMORY || !(is_written_inside(held, container) || scope_reads(held, container)) ||
        crossing_on(state, held, container).source || !writes_rows(state, held, container))
      continue;
    const Scope *result = apply_step(state, (Step){STEP_HOLD, held, .container = container}).result;
    if (result) held = result;
  }
  held = held != loop ? if_independent(state, held) : NULL;
  return keep_if_faster(state, checkpoint, held, choice, unless_forced(state, 1.1)) ? held : loop;
}

/* Whether an iteration touches the elements that it writes several times each, and further apart than whole vectors. */
static bool reworks_rows(State *state, const Scope *loop, const Container *container) {
  enum { SEVERAL = 4 };
  return container->storage == STORAGE_MEMORY && writes_rows(state, loop, container) &&
         relations_to(state, loop, container, false).count >= SEVERAL && scope_reads(loop, container) &&
         !scope_is_innermost(loop) && !crossing_on(state, loop, container).source;
}

/* A line that is solved in place is better gathered once, and scattered once. */
static const Scope *copy_lines(State *state, const Scope *loop, Choice *choice) {
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    if (!reworks_rows(state, loop, container)) continue;
    Checkpoint checkpoint = state_checkpoint(state);
    const Scope *own = apply_step(state, (Step){STEP_PRIVATIZE, loop, .number = 1, .container = container}).result;
    if (keep_if_faster(state, checkpoint, if_independent(state, own), choice, unless_forced(state, 0.95))) loop = own;
  }
  return loop;
}

/* Whether the child is a loop that LLVM vectorizes along a row, which lanes across the rows would have to scatter. */
static bool walks_own_row(State *state, const Scope *loop, const Scope *child) {
  if (child->kind != SCOPE_LOOP || child->trips <= 2 * TINY_LOOP || !is_left_to_llvm(state, child)) return false;
  const Memlet *write = hottest_site(state, child)->tasklet->write;
  return write->container->storage == STORAGE_MEMORY && is_contiguous(state, write, child->depth) &&
         !is_contiguous(state, write, loop->depth);
}

static bool has_private_array(State *state, const Scope *loop) {
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && !container->is_value && scope_writes(loop, container)) return true;
  return false;
}

/* A sum along each row, and then an update of that row by it: only the sums need lanes. They take turns with the
 * updates on a few rows, which are still in the cache. */
static const Scope *spare_rows(State *state, const Scope *loop, Choice *choice) {
  ScopeList items = loop->children;
  if (items.count < 2 || !walks_own_row(state, loop, items.items[items.count - 1]) || has_private_array(state, loop))
    return loop;
  Checkpoint checkpoint = state_checkpoint(state);
  const Scope *strips = apply_step(state, (Step){STEP_SHED, loop, .number = MAX(16, choice->lanes)}).result;
  const Scope *sums = strips ? if_independent(state, strips->children.items[0]) : NULL;
  return keep_if_faster(state, checkpoint, sums, choice, unless_forced(state, 0.9)) ? sums : loop;
}

const Scope *place_operands(State *state, const Scope *loop, Choice *choice) {
  loop = spare_rows(state, loop, choice);
  loop = hold_fields(state, loop, choice);
  loop = pack_rows(state, loop, choice);
  loop = own_rows(state, loop, choice);
  return copy_lines(state, loop, choice);
}
