/* Register tiles: lanes, their steady state, and their accumulators. */
#include "sluice/transform.h"

int vector_width(State *state, const Scope *scope) {
  int widest = 4;
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    if (tasklet->write) widest = MAX(widest, type_bytes(tasklet->write->container->type));
    EACH(node, tasklet->nodes)
      if (node->type.kind == TYPE_FLOAT) widest = MAX(widest, type_bytes(node->type));
  }
  return MAX(2, state->target->vector_bytes / widest);
}

/* Masks need the domain, and its shadows along the lanes, to be polyhedra. */
static bool has_simple_masks(State *state, const Tasklet *tasklet, int first_lane_dim) {
  bool is_simple = set_is_polyhedron(tasklet->domain);
  for (int d = first_lane_dim; d < tasklet->depth && is_simple; d++)
    is_simple = set_is_polyhedron(KEEP(state->arena, isl_set_eliminate(COPY(tasklet->domain), isl_dim_set, d, 1)));
  return is_simple && set_is_polyhedron(KEEP(state->arena, set_at_depth(COPY(tasklet->domain), first_lane_dim)));
}

/* Unrolled rows alone need no shadows, since each is skipped as a whole. */
bool has_simple_lanes(State *state, const Scope *scope) {
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    int first = tasklet->depth;
    while (first > scope->depth && scope_is_lanes(site->loops[first - 1])) first--;
    if (first == tasklet->depth) continue;
    bool is_vector = site->loops[tasklet->depth - 1]->loop == LOOP_VECTOR;
    if (is_vector ? !has_simple_masks(state, tasklet, first) : !set_is_polyhedron(tasklet->domain)) return false;
  }
  return true;
}

static bool can_be_vector(State *state, const Scope *loop) {
  const Tasklet *tasklet = loop->children.items[0]->tasklet;
  return tasklet && tasklet_is_widenable(tasklet) && memlet_uses_dim(state, tasklet->write, loop->depth) &&
         loop_is_map(state, loop);
}

/* Gives each tasklet lanes of its own. Where it cannot have them, it gets an ordinary loop. */
static const Scope *make_lanes(State *state, const Scope *scope, const Scope *model) {
  if (!scope || scope->kind == SCOPE_TASKLET) return scope;
  ScopeList items = {0};
  if (scope->kind == SCOPE_SEQUENCE || scope->name != model->name) {
    EACH(child, scope->children) PUSH(state->arena, items, make_lanes(state, child, model));
    return scope_with_children(state, scope, items);
  }
  Scope plain = *model;
  plain.loop = LOOP_COUNTED;
  const Scope *whole = scope_loop(state, &plain, scope->depth, scope_body(state, scope));
  ScopeList parts = scope_items(
      state, scope->children.count > 1 ? distribute_loop(state, whole, find_groups(state, whole, false)) : whole);
  EACH(loop, parts) {
    const Scope *child = loop->children.items[0], *single = drop_single_iterations(state, loop, false);
    bool is_leaf = child->kind == SCOPE_TASKLET || (child->loop == LOOP_VECTOR && model->loop == LOOP_UNROLLED);
    const Scope *lanes = scope_loop(state, model, scope->depth, child);
    bool has_lanes = single == loop && loop->children.count == 1 && is_leaf && has_simple_lanes(state, lanes) &&
                     (model->loop == LOOP_UNROLLED || can_be_vector(state, loop));
    PUSH(state->arena, items, has_lanes ? lanes : single);
  }
  return scope_sequence(state, items);
}

Outcome jam_loop(State *state, const Scope *loop, int lanes, bool is_vector) {
  const Scope *tiles = strip_mine(state, loop, lanes);
  if (!tiles) return refused("the budget is spent");
  Scope model = *tiles->children.items[0];
  model.name = arena_format(state->arena, "%s", loop->name); /* Its address marks the loops that it becomes. */
  model.lanes = lanes;
  model.width = vector_width(state, loop);
  while (lanes % model.width) model.width /= 2;
  const Scope *sunk =
      sink_loop(state, scope_loop(state, &model, model.depth, scope_body(state, tiles->children.items[0])),
                is_vector ? SINK_EVERYWHERE : SINK_INTO_CHAINS);
  model.loop = is_vector && model.width > 1 ? LOOP_VECTOR : LOOP_UNROLLED;
  Scope settled = *tiles;
  settled.is_settled = true;
  return checked(state, loop, scope_loop(state, &settled, loop->depth, make_lanes(state, sunk, &model)));
}

/* Where a constraint that ties the loop's counter to lanes begins or ceases to hold for all of them. */
static isl_aff *turning_point(State *state, const Site *site, isl_aff *constraint, int dim) {
  int depth = site->tasklet->depth;
  int64_t own = aff_coefficient(constraint, dim), worst = 0;
  bool has_lanes = false;
  for (int d = dim + 1; d < depth; d++) {
    int64_t coefficient = aff_coefficient(constraint, d);
    if (coefficient && !scope_is_lanes(site->loops[d])) return NULL;
    has_lanes |= coefficient != 0;
    worst += coefficient < 0 ? coefficient * (site->loops[d]->lanes - 1) : 0;
  }
  if (!has_lanes || (own != 1 && own != -1)) return NULL;
  return cut_at(state, isl_aff_add_constant_si(COPY(constraint), (int)worst), dim);
}

/* Rows that are only used at the fringes are not worth unrolling. */
static const Scope *roll_rows(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(node, tasklets.items[0]->nodes)
    if (node->memlet && node->memlet->container->is_value) return loop;
  const Memlet *write = tasklets.items[0]->write;
  if (loop->loop != LOOP_UNROLLED || !write || write->container->is_value) return loop;
  Scope rolled = *loop;
  rolled.loop = LOOP_COUNTED;
  return scope_loop(state, &rolled, loop->depth, scope_body(state, loop));
}

static const Scope *as_fringe(State *state, const Scope *loop) {
  if (!loop) return NULL;
  Scope fringe = *loop;
  fringe.trips = MIN(loop->trips, TINY_LOOP);
  return scope_map_loops(state, scope_loop(state, &fringe, loop->depth, scope_body(state, loop)), roll_rows);
}

Outcome peel_loop(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  const Scope *before = NULL, *steady = loop, *after = NULL;
  AffList constraints = inequalities_of(state->arena, KEEP(state->arena, set_tidy(COPY(hottest->tasklet->domain))));
  EACH(constraint, constraints) {
    isl_aff *cut =
        set_is_polyhedron(hottest->tasklet->domain) ? turning_point(state, hottest, constraint, loop->depth) : NULL;
    ScopeList halves = cut ? scope_items(state, split_loop(state, steady, cut)) : (ScopeList){0};
    if (halves.count != 2) continue;
    bool is_lower = aff_coefficient(constraint, loop->depth) > 0;
    if (is_lower)
      before = scope_pair(state, before, as_fringe(state, halves.items[0]));
    else
      after = scope_pair(state, as_fringe(state, halves.items[1]), after);
    steady = halves.items[is_lower];
  }
  const Scope *result = scope_pair(state, scope_pair(state, before, steady), after);
  if (steady == loop) return refused("its register tiles are as full at its ends as in between");
  return has_simple_lanes(state, result) ? (Outcome){.result = result} : refused("a part would have no simple shape");
}

static bool touches_elsewhere(State *state, const Scope *loop, const Tasklet *update) {
  AccessList own = tasklet_accesses(state, update);
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != update->write->container || (tasklet == update && access.memlet == update->write))
        continue;
      isl_map *pairs =
          isl_map_apply_range(COPY(own.items[own.count - 1].relation), isl_map_reverse(COPY(access.relation)));
      pairs = map_equate_outer(pairs, loop->depth);
      if (!map_was_empty(pairs)) return true;
    }
  }
  return false;
}

/* A copy between the accumulators and their elements, once for each run of the loop at `dim`. */
static const Scope *transfer(State *state, const Site *site, const Memlet *to, const Memlet *from, int dim,
                             int first_lane_dim) {
  Tasklet model = {site->tasklet->domain, to, expr_read(state, from), .location = site->tasklet->location};
  const Tasklet *tasklet = tasklet_create(state, model);
  for (int d = first_lane_dim - 1; d >= dim; d--) tasklet = tasklet_project(state, tasklet, d);
  const Scope *scope = scope_tasklet(state, tasklet);
  for (int d = site->tasklet->depth - 1; d >= first_lane_dim; d--)
    scope = scope_loop(state, site->loops[d], d - (first_lane_dim - dim), scope);
  return has_simple_lanes(state, scope) ? scope : NULL;
}

static Outcome accumulate(State *state, const Scope *loop, const Site *site) {
  const Tasklet *update = site->tasklet;
  int first_lane_dim = update->depth, dims[MAX_DEPTH], rank = 0;
  while (first_lane_dim > loop->depth && scope_is_lanes(site->loops[first_lane_dim - 1])) first_lane_dim--;
  /* A store that the original might not make would be a new one. */
  if (!update->write || !tasklet_always_runs(update) || !memlet_is_affine(update->write))
    return refused("its update does not always run");
  for (int d = 0; d < update->depth; d++) {
    bool is_inside = d >= loop->depth && d < first_lane_dim;
    if (is_inside ? memlet_uses_dim(state, update->write, d)
                  : d >= first_lane_dim && !memlet_uses_dim(state, update->write, d))
      return refused("it does not update one element in each lane");
    if (!is_inside) dims[rank++] = d;
  }
  isl_map *element = isl_map_project_out(memlet_relation(state, update->write, update->domain), isl_dim_in, loop->depth,
                                         first_lane_dim - loop->depth);
  isl_map *twins = isl_map_apply_range(COPY(KEEP(state->arena, element)), isl_map_reverse(COPY(element)));
  twins = map_equate_outer(twins, loop->depth);
  if (rank > MAX_RANK || isl_map_is_single_valued(KEEP(state->arena, twins)) != isl_bool_true ||
      touches_elsewhere(state, loop, update))
    return refused("the elements that it updates are also used otherwise");
  const Container *target = update->write->container;
  Container *sums = state_add_value(state, target->type, rank, arena_format(state->arena, "%s.sums", target->name));
  for (int d = loop->depth; d < rank; d++) sums->fold[d] = site->loops[dims[d]]->lanes;
  const Memlet *pair[] = {update->write, memlet_of_counters(state, sums, update->depth, dims)};
  const Scope *load = transfer(state, site, pair[1], pair[0], loop->depth, first_lane_dim);
  const Scope *store = transfer(state, site, pair[0], pair[1], loop->depth, first_lane_dim);
  if (!load || !store) return refused("its outputs have no simple shape");
  const Scope *inner = scope_tasklet(state, tasklet_exchange(state, update, pair[0], pair[1]));
  return (Outcome){
      .result = scope_pair(state, scope_pair(state, load, scope_replace_tasklet(state, loop, update, inner)), store)};
}

Outcome accumulate_loop(State *state, const Scope *loop) { return accumulate(state, loop, hottest_site(state, loop)); }

/* Whether the loop uses other elements of the array that the tasklet updates, which LLVM cannot tell from its own. */
static bool is_sum_among_others(State *state, const Scope *loop, const Tasklet *update) {
  const Memlet *sum = update->write;
  if (!sum || !sum->container->rank || sum->container->is_value || memlet_uses_dim(state, sum, loop->depth) ||
      !tasklet_reads(update, sum->container))
    return false;
  EACH(child, loop->children) {
    MemletList memlets = memlets_of(state, child->tasklet, sum->container);
    EACH(other, memlets)
      if (!memlet_distance(state, sum, other, &(int64_t){0})) return true;
  }
  return false;
}

const Scope *with_sums_in_registers(State *state, const Scope *scope) {
  if (!scope || scope->tasklet || scope->gang || scope->is_threaded || scope->is_flat || scope_is_lanes(scope))
    return scope;
  if (scope->kind != SCOPE_LOOP || !scope_is_innermost(scope)) {
    ScopeList items = {0};
    EACH(child, scope->children) PUSH(state->arena, items, with_sums_in_registers(state, child));
    return scope_with_children(state, scope, items);
  }
  if (scope->loop != LOOP_COUNTED || scope->trips <= TINY_LOOP || scope->children.count > 2 * TINY_LOOP) return scope;
  const Scope *before = NULL, *after = NULL;
  for (int i = 0; i < scope->children.count; i++) {
    const Scope *parts = is_sum_among_others(state, scope, scope->children.items[i]->tasklet)
                             ? accumulate(state, scope, scope_sites(state, scope).items[i]).result
                             : NULL;
    if (!parts) continue;
    before = scope_pair(state, before, parts->children.items[0]);
    scope = parts->children.items[1];
    after = scope_pair(state, after, parts->children.items[2]);
  }
  return scope_pair(state, scope_pair(state, before, scope), after);
}
