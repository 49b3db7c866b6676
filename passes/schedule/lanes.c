/* Runs the independent loop of a nest in the lanes of vectors, around a body that LLVM would leave scalar.
 *
 * Each loop around the busiest tasklet is tried. Where its iterations share a workspace, each gets its own; where only
 * some of its statements depend on earlier iterations, those take turns with the rest on strips. The model then picks
 * the loop, the number of lanes, and the operands that are worth a packed copy. */
#include "lanes.h"

enum { STRIP = 256, SHORT_STRIP = 32, LANES_FOR_TESTS = 4, MAX_LANES = 64, LONG_BODY = 250 };

const Scope *with_private_storage(State *state, const Scope *nest) {
  const Scope *root = state->root;
  ContainerList containers = scope_containers(state, nest);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && container->rank) root = drop_private_dims(state, root, container);
  return root;
}

static int place_among_loops(State *state, const Scope *loop) {
  ScopeList loops = scope_loops(state, state->root);
  int place = 0;
  while (loops.items[place] != loop) place++;
  return place;
}

static int widest_real(State *state, const Scope *loop) {
  int widest = 0, widest_stored = 1;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      if (node->type.kind == TYPE_FLOAT) widest = MAX(widest, type_bytes(node->type));
      if (node->memlet && node->type.kind == TYPE_INTEGER) widest_stored = MAX(widest_stored, type_bytes(node->type));
    }
  return widest ? widest : MAX(widest_stored, 4);
}

static int native_lanes(State *state, const Scope *loop) {
  return MAX(2, state->target->vector_bytes / widest_real(state, loop));
}

static int nodes_in_busiest_loop(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  int nodes = 0;
  TaskletList tasklets = scope_tasklets(state, hottest->loops[hottest->tasklet->depth - 1]);
  EACH(tasklet, tasklets) nodes += expr_cost(state, tasklet->value) > 0 ? tasklet->nodes.count : 0;
  return nodes;
}

/* By how much more lanes must beat fewer. Several vectors hide the latency of a chain, but the model does not know
 * what it costs once their values and the addresses of their rows no longer fit the registers. */
static double required_saving(State *state, int vectors, int nodes) {
  return vectors <= 1 ? 1.07 : nodes * vectors <= 2 * state->target->vector_registers ? 0.93 : 0.75;
}

/* Whether the lanes lie side by side in memory, and a recurrence takes them from one distant row to the next. One
 * vector then waits for its chain and for a new line in each step, and no prefetcher follows it. */
static bool sweeps_columns(State *state, const Scope *loop) {
  EACH(inner, loop->children) {
    if (inner->kind != SCOPE_LOOP || !scope_is_innermost(inner) || loop_is_map(state, inner)) continue;
    TaskletList tasklets = scope_tasklets(state, inner);
    EACH(tasklet, tasklets) {
      AccessList accesses = tasklet_accesses(state, tasklet);
      EACH(access, accesses)
        if (access.memlet->container->storage == STORAGE_MEMORY && is_contiguous(state, access.memlet, loop->depth) &&
            stride_class(state, access.memlet, inner->depth) == STRIDE_LONG &&
            (access.is_write || (tasklet->write && memlet_uses_dim(state, tasklet->write, inner->depth))))
          return true;
    }
  }
  return false;
}

/* Whether an iteration is one long chain. Its waiting operations then keep those of the next out of the processor's
 * window, unless two vectors go in step. */
static bool fills_window(State *state, const Scope *loop) {
  enum { LONG_CHAIN = 70, MANY_REGISTERS = 32 };
  return state->target->vector_registers >= MANY_REGISTERS && loop->trips >= 2 * MAX_LANES &&
         scope_is_innermost(loop) && iteration_latency(state, loop) >= LONG_CHAIN;
}

Choice best_lanes(State *state, const Scope *loop) {
  const Scope *root = with_private_storage(state, loop);
  ScopeList loops = scope_loops(state, root);
  Choice best = {0};
  if (budget_failed(state->isl)) return best;
  const Scope *plain = loops.items[place_among_loops(state, loop)];
  int width = native_lanes(state, loop), nodes = nodes_in_busiest_loop(state, loop);
  int most = MIN(MAX_LANES, width * (nodes <= LONG_BODY ? 4 : 1));
  int least = MAX(2, width / 4);
  if (loop->trips >= 2 * MAX_LANES && sweeps_columns(state, plain)) least = most = MIN(MAX_LANES, 8 * width);
  for (int lanes = least; lanes <= most; lanes *= 2) {
    Scope gang = *plain;
    gang.gang = lanes;
    double cycles = estimate_cycles(
        state, scope_replace(state, root, plain, scope_loop(state, &gang, gang.depth, scope_body(state, plain))));
    double saving =
        lanes == 2 * width && fills_window(state, plain) ? 1.05 : required_saving(state, lanes / width, nodes);
    if (!best.lanes || cycles < saving * best.cycles) best = (Choice){cycles, lanes};
  }
  return best;
}

bool is_left_to_llvm(State *state, const Scope *loop) {
  return loop_vectorizes(state, loop) && gathers_in(state, loop) == GATHERS_NONE;
}

bool is_independent(State *state, const Scope *loop) { return !gang_objection(state, loop, &(Obstacle){0}); }

/* Of the tasklets that write the container, or of all. */
static double work_in(State *state, const Scope *scope, const Container *container) {
  double work = 0;
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites)
    if (!container || tasklet_writes(site->tasklet, container))
      work += site_instances(site) * (1 + expr_cost(state, site->tasklet->value));
  return work;
}

/* What is left of the work on the container once LLVM has vectorized the loops inside this one. */
static double serial_work(State *state, const Scope *loop, const Container *container) {
  double work = work_in(state, loop, container);
  EACH(inner, loop->children)
    if (inner->kind == SCOPE_LOOP && inner->trips > 4 * TINY_LOOP && is_left_to_llvm(state, inner))
      work -= loop->trips * work_in(state, inner, container) * (1 - 1.0 / vector_width(state, inner));
  return work;
}

/* The terms that a strip leaves for the serial statements must fit the cache. */
static int strip_for(State *state, const Scope *loop, double serial_instances) {
  enum { TERMS = 64 * STRIP };
  if (state->options->force) return 6;
  int strip = scope_tasklets(state, loop).count > MANY_TASKLETS / 2 ? SHORT_STRIP : STRIP;
  while (strip > 2 * native_lanes(state, loop) && strip * serial_instances > TERMS) strip /= 2;
  return strip;
}

static double instances_of_writers(State *state, const Scope *loop, const Container *container) {
  double most = 0;
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites)
    if (tasklet_writes(site->tasklet, container)) most = MAX(most, site_instances(site) / loop->trips);
  return most;
}

/* Returns the loop that has most of the work and can be a gang, after the steps that it takes; or null. */
static const Scope *free_iterations(State *state, const Scope *loop) {
  if (is_independent(state, loop)) return loop;
  ContainerList containers = scope_containers(state, loop);
  double serial_instances = 0;
  double serial = 0, all = work_in(state, loop, NULL);
  EACH(container, containers) {
    if (!crossing_on(state, loop, container).source) continue;
    const Scope *freed = apply_step(state, (Step){STEP_PRIVATIZE, loop, .number = 1, .container = container}).result;
    if (freed) loop = freed;
    if (!freed) serial_instances = MAX(serial_instances, instances_of_writers(state, loop, container));
    if (!freed && (serial += serial_work(state, loop, container)) > all / 2) return NULL;
  }
  if (serial == 0) return is_independent(state, loop) ? loop : NULL;
  const Scope *strips =
      apply_step(state, (Step){STEP_DETACH, loop, .number = strip_for(state, loop, serial_instances)}).result;
  loop = NULL;
  for (int i = 0; strips && i < strips->children.count; i++)
    if (!loop || serial_work(state, strips->children.items[i], NULL) > serial_work(state, loop, NULL))
      loop = strips->children.items[i];
  return loop && is_independent(state, loop) ? loop : NULL;
}

static bool has_picked_write(State *state, const Scope *loop, const Container *array) {
  TaskletList tasklets =
      array->storage == STORAGE_TRANSIENT && !array->is_value ? scope_tasklets(state, loop) : (TaskletList){0};
  EACH(tasklet, tasklets)
    if (tasklet_writes(tasklet, array) && !memlet_is_affine(tasklet->write)) return true;
  return false;
}

/* For the small arrays that only the body uses, and that it writes where data says. */
static const Scope *without_picks(State *state, const Scope *loop) {
  ContainerList containers = scope_containers(state, loop);
  EACH(array, containers) {
    int depth = 0;
    if (has_picked_write(state, loop, array) && can_unpick(state, loop, array))
      sites_using(state, scope_sites(state, state->root), array, &depth);
    const Scope *chosen =
        depth > loop->depth ? apply_step(state, (Step){STEP_UNPICK, loop, .container = array}).result : NULL;
    if (chosen) loop = chosen;
  }
  return loop;
}

double try_gang(State *state, const Scope *loop) {
  const Scope *freed = free_iterations(state, without_picks(state, loop));
  /* If the steps so far are all that LLVM needs, the pass that distributes loops will take them. */
  if (freed && is_left_to_llvm(state, freed) && !state->options->force) return 0;
  Choice choice = freed ? best_lanes(state, freed) : (Choice){0};
  if (!choice.lanes) return 0;
  freed = place_operands(state, freed, &choice);
  if (state->options->force) choice.lanes = LANES_FOR_TESTS;
  if (!apply_step(state, (Step){STEP_LANES, freed, .number = choice.lanes}).result) return 0;
  state_remark(state, REMARK_PASSED, "Lanes", loop->location,
               "runs %d iterations of the loop over '%s' at once, in the lanes of vectors", choice.lanes, loop->name);
  return choice.cycles;
}

double cycles_in_lanes(State *state, const Scope *loop) {
  Checkpoint checkpoint = state_checkpoint(state);
  double cycles = try_gang(state, loop);
  state_restore(state, checkpoint);
  return cycles;
}

/* All lanes of such a loop would do the same. */
static bool only_repeats(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if ((node->index || (node->memlet && !scope_writes(loop, node->memlet->container))) &&
          expr_dims(state, node) >> loop->depth & 1)
        return false;
  EACH(tasklet, tasklets)
    if (tasklet->write && tasklet->write->container->storage == STORAGE_MEMORY &&
        memlet_dims(state, tasklet->write) >> loop->depth & 1)
      return false;
  return !scope_is_innermost(loop);
}

static bool is_candidate(State *state, const Scope *loop) {
  return loop->loop == LOOP_COUNTED && loop->trips >= TINY_LOOP && !holds_gang(loop) &&
         !(loop->is_settled && holds_lanes(state, loop)) && !only_repeats(state, loop);
}

/* Such a nest waits for memory, and is left to the tiles for the cache. */
static bool only_copies(State *state, const Scope *nest) {
  TaskletList tasklets = scope_tasklets(state, nest);
  EACH(tasklet, tasklets)
    if (!tasklet->write || tasklet->predicate || !tasklet->value->memlet) return false;
  return true;
}

static bool is_large(State *state, const Scope *loop) { return scope_tasklets(state, loop).count > LONG_BODY_TASKLETS; }

static double trips_around(const Site *site, int depth) {
  double trips = 1;
  for (int d = 0; d < depth; d++) trips *= site->loops[d]->trips;
  return trips;
}

double cycles_if_distributed(State *state, const Scope *loop) {
  Checkpoint checkpoint = state_checkpoint(state);
  const Scope *freed = is_candidate(state, loop) && !is_large(state, loop) ? free_iterations(state, loop) : NULL;
  double cycles =
      freed && is_left_to_llvm(state, freed) ? estimate_cycles(state, with_private_storage(state, freed)) : 0;
  state_restore(state, checkpoint);
  return cycles;
}

static double cycles_if_sifted(State *state, const Scope *loop) {
  Checkpoint checkpoint = state_checkpoint(state);
  double cycles = try_sifting(state, loop);
  state_restore(state, checkpoint);
  return cycles;
}

static void improve_nest(State *state, const Site *site) {
  const Tasklet *busiest = site->tasklet;
  if (only_copies(state, site->loops[0]) && !state->options->force) return;
  Checkpoint checkpoint = state_checkpoint(state), with_best = checkpoint;
  double least = 0, margin = 0;
  const Scope *best = NULL;
  for (int d = busiest->depth - 1; d >= 0 && !budget_failed(state->isl); d--) {
    double cycles = is_candidate(state, site->loops[d]) ? try_gang(state, site->loops[d]) : 0;
    Checkpoint with_gang = state_checkpoint(state);
    state_restore(state, checkpoint);
    if (cycles <= 0 || (best && cycles > margin * least)) continue;
    least = cycles;
    /* A search is mostly among a few, and its comparisons would stay scalar. */
    bool is_searched =
        is_search(state, site->loops[d]) || (d && fills_searched_array(state, site->loops[d - 1], site->loops[d]));
    margin = is_searched ? 1.3 : 0.85;
    best = site->loops[d];
    with_best = with_gang;
    /* A loop further out could take in little more work, and costs as much to try. */
    if (is_large(state, best) &&
        work_in(state, best, NULL) * trips_around(site, d) > 0.9 * work_in(state, site->loops[0], NULL))
      break;
  }
  if (!best) return;
  const Scope *inner = site->loops[busiest->depth - 1];
  double rival = best != inner && !state->options->force ? cycles_if_distributed(state, inner) : 0;
  if (rival > 0 && rival < least) return;
  rival = state->options->force ? 0 : cycles_if_sifted(state, site->loops[MAX(1, effective_depth(site)) - 1]);
  if (rival > 0 && rival < least) return;
  const Scope *plain = with_private_storage(state, best);
  double saved = estimate_cycles(state, plain) - least, own = trips_around(site, best->depth);
  own *= budget_failed(state->isl)
             ? 0
             : estimate_cycles(state, scope_loops(state, plain).items[place_among_loops(state, best)]);
  /* The model takes LLVM to vectorize around loops that it unrolls, but with reals it often fails at that. Integers
   * it also narrows, which a gang does not. */
  bool is_surer =
      busiest->value->type.kind == TYPE_FLOAT && !scope_is_innermost(best) && is_innermost_when_unrolled(state, best);
  if (saved <= (is_surer ? -0.1 : 0.25) * own && !state->options->force) return;
  state_restore(state, with_best);
  state_propose(state);
}

/* The busiest tasklet in a loop that is scalar, and that has not been looked at. */
static const Site *next_site(State *state, Table *seen) {
  const Site *busiest = NULL;
  double most = 0;
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    bool is_open = tasklet->write && tasklet->depth;
    for (int d = 0; d < tasklet->depth; d++) is_open &= !site->loops[d]->gang && !scope_is_lanes(site->loops[d]);
    int depth = MAX(1, effective_depth(site));
    if (!is_open || tasklet->is_border || table_get(seen, site->loops[depth - 1]->name)) continue;
    double work = site_instances(site) * (1 + expr_cost(state, tasklet->value));
    if (work > most) busiest = site;
    most = MAX(most, work);
  }
  if (busiest) table_add(state->arena, seen, busiest->loops[MAX(1, effective_depth(busiest)) - 1]->name);
  return busiest;
}

/* The guard alone may be all that LLVM needs. */
static void free_for_llvm(State *state, const Scope *loop) {
  if (state->is_proposed || loop->trips <= 4 * TINY_LOOP || !stays_scalar_as_written(state, loop)) return;
  state_remark(state, REMARK_PASSED, "Freed", loop->location,
               "the loop over '%s' can be vectorized, since the guard has tested its bounds and its arrays",
               loop->name);
  state_propose(state);
}

void run_in_lanes(State *state) {
  enum { MAX_NESTS = 24 };
  Table seen = {0};
  const Site *site;
  uint64_t spent = budget_spent(state->isl), costliest = 0, limit = isl_ctx_get_max_operations(state->isl);
  /* A spent budget would undo the whole pass, so it ends while there is still room for a nest. */
  for (int nests = 0;
       nests < MAX_NESTS && !budget_failed(state->isl) && spent + costliest < limit && (site = next_site(state, &seen));
       nests++) {
    const Scope *line = site->loops[MAX(1, effective_depth(site)) - 1];
    if (is_left_to_llvm(state, line)) {
      free_for_llvm(state, line);
      continue;
    }
    improve_nest(state, site);
    if (line->hints.is_strided) free_for_llvm(state, line);
    uint64_t before = spent;
    spent = budget_spent(state->isl);
    costliest = MAX(costliest, spent - before);
  }
}
