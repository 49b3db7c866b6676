/* Runs many independent sums at once. Wherever one element is updated over a loop, neighbouring elements become the
 * lanes of vectors, and a second direction that shares their operands becomes unrolled rows. Each sum keeps its order.
 * Every spelling is first brought to one order: vector tiles, row tiles, then the loops of the sum. */
#include "sluice/passes.h"

/* The roles of the loops around an update. */
typedef struct {
  const Tasklet *update;
  int first;       /* The outermost loop that may move. */
  int vector, row; /* `row` is -1 if there is none. */
  int chunks, rows, width;
  double cost;
  bool keeps_rows; /* The sums are short, so the tiles should follow their results through memory. */
} Tiling;

static bool is_sum_dim(State *state, const Tasklet *update, int dim) {
  return !memlet_uses_dim(state, update->write, dim);
}

static bool is_update(State *state, const Site *site, int first) {
  const Tasklet *tasklet = site->tasklet;
  bool reads_own = false;
  EACH(node, tasklet->nodes) reads_own |= tasklet->write && node->memlet == tasklet->write;
  if (!reads_own || !tasklet_is_widenable(tasklet)) return false;
  double terms = 1, outputs = 1;
  for (int d = first; d < tasklet->depth; d++) {
    if (scope_is_lanes(site->loops[d])) return false;
    *(is_sum_dim(state, tasklet, d) ? &terms : &outputs) *=
        site->loops[d]->loop == LOOP_WHILE ? 2 * TINY_LOOP : site->loops[d]->trips;
  }
  /* LLVM unrolls a short sum and vectorizes around it, unless conditions at the borders are in the way. */
  return (terms > TINY_LOOP + 1 || (terms > 2 && site->loops[tasklet->depth - 1]->has_conditions)) && outputs > 1;
}

/* Whether each element is used once in the nest, so that memory sets the pace and the order in memory must be kept. */
static bool is_streamed(const Site *site, const Memlet *memlet, int first) {
  int subscripts = 0;
  for (int d = 0; d < memlet->container->rank; d++) {
    bool varies = memlet->subscripts[d].computed != NULL;
    for (int dim = first; dim < site->tasklet->depth; dim++)
      varies |= pw_aff_uses_dim(memlet->subscripts[d].affine, dim);
    subscripts += varies;
  }
  return subscripts >= site->tasklet->depth - first;
}

static bool is_packable(State *state, const Site *site, const Tiling *tiling, const Memlet *memlet) {
  return memlet && tiling->row >= 0 && memlet_is_affine(memlet) &&
         memlet_uses_dim(state, memlet, tiling->row) != memlet_uses_dim(state, memlet, tiling->vector) &&
         !scope_writes(site->loops[tiling->first], memlet->container);
}

/* Cycles for each update, or 0 if the tile does not fit the registers. */
static double tile_cost(State *state, const Site *site, const Tiling *tiling) {
  enum { LATENCY = 4 };
  const Tasklet *update = site->tasklet;
  double loads = 0, operations = 0;
  int registers = tiling->rows * tiling->chunks + 1;
  /* Work on one operand alone is done while it is packed. */
  Table packed = {0};
  EACH(node, update->nodes) {
    if (!is_packable(state, site, tiling, node->memlet)) continue;
    ExprList parts = expr_nodes(state, operand_around(state, update, node->memlet));
    EACH(part, parts)
      if (part != node) table_add(state->arena, &packed, part);
  }
  EACH(node, update->nodes) {
    bool by_lane = expr_uses_dim(state, node, tiling->vector),
         by_row = tiling->row >= 0 && expr_uses_dim(state, node, tiling->row);
    double copies = (by_lane ? tiling->chunks : 1) * (by_row ? tiling->rows : 1);
    /* A multiply-add negates for nothing. */
    if (table_get(&packed, node) || node->op == OP_FNEG) continue;
    if (!node->memlet) operations += node->type.kind == TYPE_FLOAT || by_lane ? copies * node_cost(node) : 0;
    registers += node->type.kind == TYPE_FLOAT && (node->kind == EXPR_SYMBOL || node->kind == EXPR_CONSTANT);
    if (!node->memlet || node->memlet == update->write) continue;
    bool is_packed = is_packable(state, site, tiling, node->memlet);
    bool is_dense = !by_lane || is_packed || node->memlet->container->is_value ||
                    is_contiguous(state, node->memlet, tiling->vector);
    if (by_lane && !node->memlet->container->is_value && is_streamed(site, node->memlet, tiling->first)) return 0;
    loads += copies * (is_dense ? 1 : 2 * tiling->width);
    /* What comes from far away for each tile costs more than a load from the first-level cache. */
    loads += by_lane && tiling->row >= 0 ? copies : 0;
    if (by_lane && !by_row && tiling->rows > 1) registers += tiling->chunks;
  }
  /* A test that skips a whole row may skip most of the work, which masks would do all the same. */
  if (registers > state->target->vector_registers ||
      (update->predicate && (!expr_uses_dim(state, update->predicate, tiling->vector) ||
                             !expr_uses_dim(state, update->predicate, update->depth - 1))))
    return 0;
  double lanes = MIN(site->loops[tiling->vector]->trips, tiling->chunks * tiling->width);
  double edge = tiling->chunks * tiling->width / (2 * site->loops[tiling->vector]->trips);
  bool writes_densely = update->write->container->is_value || is_contiguous(state, update->write, tiling->vector);
  /* Sums that may not be written cannot stay in registers. */
  if (!update->write->container->is_value && !tasklet_always_runs(update))
    loads += tiling->rows * tiling->chunks * (writes_densely ? 4 : 8 * tiling->width);
  double cycles = MAX(MAX(loads / 2, operations / 2), LATENCY) + 0.1 * loads + 1;
  int rows = tiling->row < 0 ? 1 : (int)MIN(site->loops[tiling->row]->trips, 1 << 20);
  int padded_rows = (rows + tiling->rows - 1) / tiling->rows * tiling->rows;
  if (rows < 64) edge += (double)(padded_rows - rows) / rows;
  return cycles / (tiling->rows * lanes) * (1 + edge) * (writes_densely ? 1 : 1.3);
}

/* A sum in a variable ends up somewhere; that decides which direction is dense. */
static bool results_are_dense(State *state, const Scope *nest, const Tasklet *update, int dim) {
  TaskletList tasklets = scope_tasklets(state, nest);
  EACH(tasklet, tasklets)
    if (tasklet->write && !tasklet->write->container->is_value && dim < tasklet->depth &&
        tasklet_reads(tasklet, update->write->container))
      return is_contiguous(state, tasklet->write, dim);
  return true;
}

static bool shares_operand(State *state, const Tasklet *update, int vector, int row) {
  EACH(node, update->nodes)
    if (node->memlet && memlet_uses_dim(state, node->memlet, vector) && !memlet_uses_dim(state, node->memlet, row))
      return true;
  return false;
}

static Tiling choose_tiling(State *state, const Scope *nest, const Site *site, bool with_rows, int not_vector) {
  enum { MAX_CHUNKS = 8, MAX_ROWS = 8 };
  const Tasklet *update = site->tasklet;
  Tiling best = {0}, tiling = {update, nest->depth, .width = vector_width(state, scope_tasklet(state, update))};
  for (tiling.vector = update->depth - 1; tiling.vector >= nest->depth; tiling.vector--)
    for (tiling.row = with_rows ? update->depth - 1 : -1; tiling.row >= (with_rows ? nest->depth : -1); tiling.row--) {
      const Scope *across = site->loops[tiling.vector];
      if (tiling.vector == not_vector || is_sum_dim(state, update, tiling.vector) || across->loop != LOOP_COUNTED ||
          2 * across->trips < tiling.width)
        continue;
      if (with_rows && (is_sum_dim(state, update, tiling.row) || site->loops[tiling.row]->loop != LOOP_COUNTED ||
                        !shares_operand(state, update, tiling.vector, tiling.row)))
        continue;
      double penalty = results_are_dense(state, nest, update, tiling.vector) ? 1 : 1.3;
      for (tiling.chunks = 1; tiling.chunks <= MAX_CHUNKS; tiling.chunks++)
        for (tiling.rows = with_rows ? 2 : 1;
             tiling.rows <= (with_rows ? MIN(MAX_ROWS, site->loops[tiling.row]->trips) : 1); tiling.rows++) {
          tiling.cost = tile_cost(state, site, &tiling) * penalty;
          bool is_too_wide = !with_rows && tiling.chunks * tiling.width > 32 && tiling.chunks > 2;
          if (tiling.cost > 0 && !is_too_wide && (!best.update || tiling.cost < best.cost)) best = tiling;
        }
    }
  return best;
}

static const Scope *loop_at(State *state, const Tiling *tiling, int dim) {
  return loop_holding(state, state->root, tiling->update, dim);
}

static bool sink_dim(State *state, Tiling *tiling, int from, int to) {
  if (!apply_step(state, (Step){STEP_SINK, loop_at(state, tiling, from), .number = to - from}).result) return false;
  int *roles[] = {&tiling->vector, &tiling->row};
  for (int i = 0; i < LENGTH(roles); i++)
    *roles[i] = *roles[i] == from ? to : *roles[i] - (*roles[i] > from && *roles[i] <= to);
  return true;
}

/* Brings the loops of the sum inside all others, and the rows inside the vectors. */
static bool arrange(State *state, Tiling *tiling) {
  int outermost = tiling->row < 0 ? tiling->vector : MIN(tiling->vector, tiling->row);
  int last = tiling->update->depth - 1;
  while (is_sum_dim(state, tiling->update, last)) last--;
  for (int dim = last - 1; dim >= tiling->first; dim--) {
    const Site *site = descendant_site(state, state->root, tiling->update);
    if (!site || !is_sum_dim(state, site->tasklet, dim)) continue;
    /* A loop that is outside both may well be one of time, and stay there. */
    bool has_inner_sum = false;
    for (int d = last + 1; d < site->tasklet->depth; d++)
      has_inner_sum |= is_sum_dim(state, site->tasklet, d) && site->loops[d]->trips > TINY_LOOP;
    if (dim < outermost && has_inner_sum) continue;
    if (!sink_dim(state, tiling, dim, last--)) return false;
  }
  /* Without rows nothing is packed, and the tiles should follow each other in memory. */
  const Site *site = descendant_site(state, state->root, tiling->update);
  int last_output = tiling->vector;
  while (site && last_output + 1 < site->tasklet->depth && !is_sum_dim(state, site->tasklet, last_output + 1))
    last_output++;
  if (tiling->row < 0 && last_output > tiling->vector) sink_dim(state, tiling, tiling->vector, last_output);
  if (tiling->row >= 0 && tiling->row < tiling->vector && !tiling->keeps_rows)
    sink_dim(state, tiling, tiling->row, tiling->vector);
  /* Further loops over rows, such as a batch or the source's own tiles, can use the same panels. */
  for (int dim = tiling->vector - 1; dim >= tiling->first && tiling->row > tiling->vector; dim--) {
    site = descendant_site(state, state->root, tiling->update);
    if (!site || is_sum_dim(state, site->tasklet, dim) || !shares_operand(state, site->tasklet, tiling->vector, dim) ||
        !sink_dim(state, tiling, dim, tiling->vector))
      break;
  }
  return true;
}

/* The loops of the sum that lie just around the lanes. */
static int first_sum_dim(State *state, const Site *site) {
  int dim = site->tasklet->depth;
  while (dim && (scope_is_lanes(site->loops[dim - 1]) || is_sum_dim(state, site->tasklet, dim - 1)) &&
         !site->loops[dim - 1]->is_settled)
    dim--;
  return dim;
}

/* A nest keeps its place in the tree, though steps replace it. */
static const Scope *loop_at_position(State *state, const int *position, int depth) {
  const Scope *scope = state->root;
  ScopeList items = scope_items(state, scope);
  for (int d = 0; d <= depth; d++) {
    if (position[d] >= items.count) return NULL;
    scope = items.items[position[d]];
    items = scope->children;
  }
  return scope->kind == SCOPE_LOOP ? scope : NULL;
}

static bool pack(State *state, const Scope *loop, const Memlet *memlet, bool is_before) {
  if (!apply_step(state, (Step){STEP_PACK, loop, .number = is_before, .container = memlet->container}).result)
    return false;
  state_remark(state, REMARK_PASSED, "Packed", loop->location, "packed '%s' into dense panels",
               memlet->container->name);
  return true;
}

/* Tells whether the sums are in registers, or else at least next to each other in memory. */
static bool finish_tile(State *state, const Tiling *tiling) {
  const Site *site = descendant_site(state, state->root, tiling->update);
  int dim = first_sum_dim(state, site);
  bool is_dense =
      site->tasklet->write->container->is_value || is_contiguous(state, site->tasklet->write, site->tasklet->depth - 1);
  if (scope_is_lanes(site->loops[dim])) return is_dense;
  /* The taps of a filter are cut short only near its borders, where its sums can stay in registers all the same. */
  if (site->loops[dim]->has_conditions && !site->tasklet->write->container->is_value && tiling->row < 0) {
    const Scope *parts = apply_step(state, (Step){STEP_ACCUMULATE, .loop = site->loops[dim]}).result;
    if (parts) apply_step(state, (Step){STEP_PEEL, .loop = parts->children.items[1]});
    if (parts) return true;
  }
  if (apply_step(state, (Step){STEP_PEEL, .loop = site->loops[dim]}).result)
    apply_step(state, (Step){STEP_DISTRIBUTE, .loop = loop_at(state, tiling, dim)});
  site = descendant_site(state, state->root, tiling->update);
  if (!site) return false;
  const Tasklet *update = site->tasklet;
  /* A variable that is used beyond its tile becomes an array like any other. */
  int common_depth;
  sites_using(state, scope_sites(state, state->root), update->write->container, &common_depth);
  if ((!update->write->container->is_value || common_depth < dim) &&
      !apply_step(state, (Step){STEP_ACCUMULATE, .loop = site->loops[dim]}).result && !is_dense)
    return false;
  if (tiling->keeps_rows && tiling->row < tiling->vector)
    EACH(node, update->nodes)
      if (node->memlet && node->memlet != update->write && !memlet_uses_dim(state, node->memlet, tiling->row))
        pack(state, loop_at(state, tiling, tiling->row), node->memlet, 1);
  if (tiling->row < tiling->vector) return true;
  int position[MAX_DEPTH + 1], last_sum_dim = update->depth - 1;
  while (scope_is_lanes(site->loops[last_sum_dim])) last_sum_dim--;
  memcpy(position, site->position, sizeof position);
  EACH(node, update->nodes) {
    const Memlet *memlet = node->memlet;
    if (memlet && memlet != update->write && !memlet_uses_dim(state, memlet, tiling->row) &&
        memlet_uses_dim(state, memlet, tiling->vector))
      pack(state, loop_at_position(state, position, tiling->vector), memlet, 0);
  }
  /* The rows' operand is worth a copy of all of it only if there is work on it, or if the sum walks down its columns.
   */
  EACH(node, update->nodes) {
    const Memlet *memlet = node->memlet;
    if (memlet && memlet_uses_dim(state, memlet, tiling->row) && !memlet_uses_dim(state, memlet, tiling->vector) &&
        (operand_around(state, update, memlet) != node || stride_class(state, memlet, last_sum_dim) == STRIDE_LONG) &&
        pack(state, loop_at_position(state, position, tiling->vector), memlet, 1))
      position[tiling->vector]++;
  }
  return true;
}

/* Whether each lane of the tile would read from another row. */
static bool reads_across_rows(State *state, const Tiling *tiling) {
  EACH(node, tiling->update->nodes)
    if (node->memlet && stride_class(state, node->memlet, tiling->vector) == STRIDE_LONG) return true;
  return false;
}

static bool build_tile(State *state, const Site *site, Tiling tiling) {
  bool with_rows = tiling.row >= 0;
  int lanes = tiling.chunks * tiling.width;
  const Scope *before = state->root;
  bool has_rival = !with_rows && !state->options->force && reads_across_rows(state, &tiling);
  double in_gang = has_rival ? cycles_in_lanes(state, site->loops[tiling.vector]) : 0;
  if (!arrange(state, &tiling) ||
      !apply_step(state, (Step){STEP_VECTORIZE, loop_at(state, &tiling, tiling.vector), .number = lanes}).result ||
      (with_rows &&
       !apply_step(state, (Step){STEP_UNROLL, loop_at(state, &tiling, tiling.row), .number = tiling.rows}).result))
    return false;
  site = descendant_site(state, state->root, tiling.update);
  if (!site || site->loops[site->tasklet->depth - 1]->loop != LOOP_VECTOR || !finish_tile(state, &tiling)) return false;
  /* The statements beside the sum have become lanes too, and may have lost their own vectors. */
  if (!with_rows && !state->options->force && estimate_cycles(state, state->root) > estimate_cycles(state, before))
    return false;
  /* A gang transposes the rows that a tile would gather, and works out what all lanes share only once. */
  if (in_gang > 0 && in_gang < 0.7 * estimate_cycles(state, with_private_storage(state, state->root))) return false;
  state_remark(state, REMARK_PASSED, "RegisterTile", tiling.update->location,
               "runs %d x %d sums of '%s' at once, in registers", tiling.rows, lanes,
               tiling.update->write->container->name);
  state_propose(state);
  return true;
}

static bool attempt(State *state, const Scope *nest, bool with_rows) {
  const Site *site = hottest_site(state, nest);
  Checkpoint checkpoint = state_checkpoint(state);
  Tiling tiling = {.vector = -1};
  /* The best direction for the vectors may be one that the dependences forbid. */
  for (int tries = 0; tries <= with_rows && is_update(state, site, nest->depth); tries++) {
    tiling = choose_tiling(state, nest, site, with_rows, tiling.vector);
    if (!tiling.update) break;
    bool may_pay = state->options->force || tiling.cost <= 0.7 * estimate_cycles(state, nest) / site_instances(site);
    if (may_pay && build_tile(state, site, tiling)) return true;
    state_restore(state, checkpoint);
  }
  return false;
}

bool tile_product(State *state, const Scope *nest) {
  const Site *site = hottest_site(state, nest);
  Checkpoint checkpoint = state_checkpoint(state);
  Tiling tiling = is_update(state, site, nest->depth) ? choose_tiling(state, nest, site, true, -1) : (Tiling){0};
  tiling.keeps_rows = true;
  if (tiling.update && build_tile(state, site, tiling)) return true;
  state_restore(state, checkpoint);
  return false;
}

/* A tile holds the sums of one array. Those of another would be left in memory, and in the wrong direction. */
static bool updates_one_array(State *state, const Scope *nest, const Tasklet *update) {
  TaskletList tasklets = scope_tasklets(state, nest);
  EACH(other, tasklets)
    if (other->depth == update->depth && !tasklet_writes(other, update->write->container)) return false;
  return true;
}

/* A factorization updates the array that it reads. Its statements must first be brought into one perfect nest. */
static bool attempt_embedded(State *state, const Scope *nest) {
  const Site *hottest = hottest_site(state, nest);
  if (hottest->tasklet->depth != nest->depth + 3 || !choose_tiling(state, nest, hottest, true, -1).update) return false;
  Checkpoint checkpoint = state_checkpoint(state);
  const Site *place = site_of(scope_sites(state, state->root), hottest->tasklet);
  ContainerList containers = scope_containers(state, nest);
  /* One value may pass through another on its way to the array. */
  for (int i = containers.count - 1; i >= 0; i--)
    if (containers.items[i]->is_value && containers.items[i]->rank > nest->depth)
      apply_step(state, (Step){STEP_OVERLAY, .container = containers.items[i]});
  nest = loop_at_position(state, place->position, nest->depth);
  bool is_single = updates_one_array(state, nest, hottest_site(state, nest)->tasklet);
  const Scope *band = apply_step(state, (Step){STEP_EMBED, nest, .number = 3}).result;
  /* What clears the sums can now do so beforehand. */
  const Scope *parts = band || !is_single ? NULL : apply_step(state, (Step){STEP_DISTRIBUTE, nest, .number = 1}).result;
  if (parts)
    band = apply_step(state, (Step){STEP_EMBED, hottest_site(state, parts)->loops[nest->depth], .number = 3}).result;
  nest = band;
  if (nest && attempt(state, nest, true)) return true;
  state_restore(state, checkpoint);
  return false;
}

/* The candidates of a search are often too few to fill a tile, so the searches themselves are left to run in lanes. */
static bool feeds_search(State *state, const Site *site) {
  int depth = site->tasklet->depth;
  if (depth < 3 || !site->tasklet->write->container->is_value) return false;
  const Scope *searches = site->loops[depth - 3], *candidates = site->loops[depth - 2];
  if (searches->loop != LOOP_COUNTED || searches->trips <= TINY_LOOP) return false;
  ContainerList containers = scope_containers(state, candidates);
  EACH(container, containers)
    if (!container->is_value && scope_writes(candidates, container))
      return fills_searched_array(state, searches, candidates);
  return is_search(state, candidates);
}

/* The only direction in which rows share an operand may be one in which another must be gathered. */
static bool is_better_without_rows(State *state, const Scope *nest) {
  const Site *site = hottest_site(state, nest);
  Tiling with_rows = choose_tiling(state, nest, site, true, -1), without = choose_tiling(state, nest, site, false, -1);
  return with_rows.update && without.update && 2 * without.cost < with_rows.cost;
}

/* Sums for the few coordinates of a point fill no tile, and the work that feeds them would be torn from them. Gives the
 * state's cycles if the points run in lanes instead; or 0. */
static double cycles_across_points(State *state, const Site *site) {
  enum { COORDINATES = 4 };
  int last = site->tasklet->depth - 1;
  if (state->options->force || site->loops[last]->trips > COORDINATES || is_sum_dim(state, site->tasklet, last))
    return 0;
  int dim = last - 1;
  while (dim >= 0 && is_sum_dim(state, site->tasklet, dim)) dim--;
  return dim >= 0 && site->loops[dim]->loop == LOOP_COUNTED && site->loops[dim]->trips >= TINY_LOOP
             ? cycles_in_lanes(state, site->loops[dim])
             : 0;
}

static bool tile_nest(State *state, const Scope *loop) {
  const Tasklet *update = NULL;
  SiteList sites = scope_sites(state, loop);
  double most = 0;
  EACH(site, sites) {
    bool is_settled = false;
    for (int d = loop->depth; d < site->tasklet->depth; d++) is_settled |= site->loops[d]->is_settled;
    if (is_settled || site_instances(site) <= most || !is_update(state, site, loop->depth)) continue;
    if (!choose_tiling(state, loop, site, true, -1).update && !choose_tiling(state, loop, site, false, -1).update)
      continue;
    update = site->tasklet;
    most = site_instances(site);
  }
  if (!update || feeds_search(state, site_of(scope_sites(state, state->root), update))) return false;
  double in_gang = cycles_across_points(state, site_of(scope_sites(state, state->root), update));
  /* A small array of sums would grow to the size of the result if it left the loops that now reuse it. */
  const Container *sums = update->write->container;
  if (sums->is_expanded && !is_worth_removing(sums) && !sums->is_value) {
    const Site *place = site_of(scope_sites(state, state->root), update);
    if (apply_step(state, (Step){STEP_OVERLAY, .container = sums}).result) {
      loop = loop_at_position(state, place->position, loop->depth);
      if (!loop) return false;
      update = hottest_site(state, loop)->tasklet;
    }
  }
  apply_step(state, (Step){STEP_DISTRIBUTE, .loop = loop});
  const Scope *nest = loop_holding(state, state->root, update, loop->depth);
  if (!nest || !is_update(state, hottest_site(state, nest), nest->depth)) return false;
  bool is_tiled = (is_better_without_rows(state, nest) && attempt(state, nest, false)) || attempt(state, nest, true) ||
                  attempt_embedded(state, nest) || attempt(state, nest, false);
  return is_tiled && !(in_gang > 0 && in_gang < estimate_cycles(state, with_private_storage(state, state->root)));
}

/* The sums of a filter that scatters show only once it gathers. */
static bool tile_as_gathered(State *state, const Scope *loop) {
  const Tasklet *scatter = NULL;
  double most = site_instances(hottest_site(state, loop));
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites)
    if (site->tasklet->update && 2 * site_instances(site) >= most && scatters_taps(state, site->tasklet, loop->depth))
      scatter = site->tasklet;
  if (!scatter) return false;
  apply_step(state, (Step){STEP_DISTRIBUTE, loop, .number = 1});
  const Scope *nest =
      apply_step(state, (Step){STEP_GATHER, .loop = loop_holding(state, state->root, scatter, loop->depth)}).result;
  if (!nest) return false;
  state_remark(state, REMARK_PASSED, "Gathered", scatter->location,
               "each element of '%s' gathers its terms, in the order in which they were scattered",
               scatter->write->container->name);
  return tile_nest(state, nest);
}

void tile_registers(State *state) {
  visit_loops(state, tile_as_gathered);
  visit_loops(state, tile_nest);
}
