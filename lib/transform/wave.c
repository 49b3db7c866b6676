/* Runs the rows of a two-dimensional recurrence side by side, although each needs the one before it. The rows of a band
 * follow each other at a distance of a few columns. The triangles at its two ends keep the order of the source:
 *
 *      h h h 1 2 3 4 5           h: the head, row by row
 *      h h 1 2 3 4 5 t           1, 2, ...: the steps of the front, each for all rows at once
 *      h 1 2 3 4 5 t t           t: the tail, row by row
 *
 * So does whatever stands before or after the inner loop, and so do the rows that fill no band. */
#include "wave.h"

enum { MAX_SKEW = 3 };

/* Old coordinates end in (row, column), those of a triangle in (band, lane, column), and those of the front in
 * (band, step, lane). */
typedef struct {
  WaveNest nest;
  const Scope *columns; /* The inner loop of its leaders. */
  Scope lane;           /* The model of the front's loops over a band's rows. */
  int dim, skew;
  isl_set *interior;           /* In which each statement of the inner loop runs everywhere, or nowhere. */
  isl_aff *top, *left, *right; /* Its bounds, in old coordinates. */
  isl_set *full;               /* The bands that have a front. */
  Front front;
} Wave;

/* ---- The shape ---- */

static bool is_thick(State *state, isl_set *part, int dim) {
  return set_spans(state, part, dim, TINY_LOOP / 2) && set_spans(state, part, dim + 1, TINY_LOOP / 2);
}

static isl_set *find_interior(State *state, TaskletList tasklets, int dim) {
  isl_set *interior = state_universe(state, dim + 2), *edges = isl_set_empty(state_space(state, dim + 2));
  EACH(tasklet, tasklets) {
    isl_set *thick = NULL;
    SetList parts = set_parts(state->arena, tasklet->domain);
    EACH(part, parts)
      if (!thick && is_thick(state, part, dim)) thick = part;
    if (thick)
      interior = isl_set_intersect(interior, COPY(thick));
    else
      edges = isl_set_union(edges, COPY(tasklet->domain));
  }
  return KEEP(state->arena, set_tidy(isl_set_subtract(interior, edges)));
}

/* A first or last value of the counter. Of several, one that follows the counter before it holds most of the time. */
static isl_aff *bound_of(State *state, isl_set *polyhedron, int dim, bool is_last) {
  isl_aff *bound = NULL;
  AffList inequalities = inequalities_of(state->arena, polyhedron);
  EACH(aff, inequalities)
    if (aff_coefficient(aff, dim) == (is_last ? -1 : 1) && (!bound || (dim && aff_coefficient(aff, dim - 1))))
      bound = aff;
  if (!bound) return NULL;
  bound = isl_aff_set_coefficient_si(aff_scale(COPY(bound), is_last ? 1 : -1), isl_dim_in, dim, 0);
  return KEEP(state->arena, isl_aff_align_params(bound, isl_set_get_space(state->context)));
}

static isl_aff *plus(isl_aff *aff, int constant) { return isl_aff_add_constant_si(aff, constant); }

static isl_aff *at_depth(isl_aff *aff, int depth) {
  return isl_aff_add_dims(COPY(aff), isl_dim_in, depth - isl_aff_dim(aff, isl_dim_in));
}

/* From `depth` new coordinates to `old_depth` old ones, given the lane and the column. */
static isl_multi_aff *to_old(State *state, const Wave *wave, int depth, int old_depth, isl_aff *lane, isl_aff *column) {
  isl_multi_aff *map = state_coordinates(state, depth, old_depth);
  isl_aff *row = isl_aff_add(
      isl_aff_set_coefficient_si(at_depth(wave->top, depth), isl_dim_in, wave->dim, wave->lane.lanes), lane);
  for (int d = wave->dim + 1; d < old_depth; d++)
    map = isl_multi_aff_set_at(map, d, column ? COPY(column) : state_counter(state, depth, d + 1));
  isl_aff_free(column);
  return isl_multi_aff_set_at(map, wave->dim, row);
}

/* From a band to the point at which that lane is in that step. */
static isl_multi_aff *point_of(State *state, const Wave *wave, int lane, isl_aff *step) {
  int depth = wave->dim + 1;
  return to_old(state, wave, depth, depth + 1, aff_constant(state_space(state, depth), lane),
                plus(step, -wave->skew * lane));
}

/* The step from which all lanes are past the left bound, or up to which none is past the right one. */
static isl_aff *common_step(State *state, const Wave *wave, isl_aff *bound, bool is_last) {
  bool rises = aff_coefficient(bound, wave->dim) + wave->skew > 0;
  int lane = rises == is_last ? 0 : wave->lane.lanes - 1;
  isl_multi_aff *point = point_of(state, wave, lane, aff_constant(state_space(state, wave->dim + 1), 0));
  return plus(isl_aff_pullback_multi_aff(COPY(bound), point), wave->skew * lane);
}

/* The interior is convex, so it holds a front if it holds the four corners. */
static void find_bands(State *state, Wave *wave) {
  Front *front = &wave->front;
  isl_aff *start = KEEP(state->arena, common_step(state, wave, wave->left, false));
  front->reach = 2 * wave->skew + 2;
  front->first = KEEP(state->arena, plus(COPY(start), front->reach));
  front->last = KEEP(state->arena, common_step(state, wave, wave->right, true));
  isl_set *full = isl_aff_ge_set(COPY(front->last), plus(COPY(front->first), front->reach));
  for (int corner = 0; corner < 4; corner++) {
    isl_multi_aff *point =
        point_of(state, wave, corner & 1 ? wave->lane.lanes - 1 : 0, COPY(corner & 2 ? front->last : start));
    full = isl_set_intersect(full, isl_set_preimage_multi_aff(COPY(wave->interior), point));
  }
  wave->full = KEEP(state->arena, set_tidy(isl_set_lower_bound_si(full, isl_dim_set, wave->dim, 0)));
}

/* ---- The parts ---- */

typedef enum { PART_HEAD, PART_TAIL, PART_REST, PART_FOLLOWERS } Part;

typedef struct {
  const Wave *wave;
  Part part;
  bool is_cut; /* The tasklets are those of the inner loop. */
} Placing;

static isl_set *in_lanes(State *state, const Wave *wave, int depth, int dim) {
  isl_set *set = isl_set_lower_bound_si(state_universe(state, depth), isl_dim_set, wave->dim, 0);
  return isl_set_upper_bound_si(isl_set_lower_bound_si(set, isl_dim_set, dim, 0), isl_dim_set, dim,
                                wave->lane.lanes - 1);
}

static const Scope *place_in_row(State *state, const Tasklet *tasklet, void *user) {
  const Placing *placing = user;
  const Wave *wave = placing->wave;
  int depth = tasklet->depth + 1, lane = wave->dim + 1;
  isl_set *where = in_lanes(state, wave, depth, lane);
  if (placing->part != PART_FOLLOWERS)
    where = (placing->part == PART_REST ? isl_set_subtract : isl_set_intersect)(where,
                                                                                set_at_depth(COPY(wave->full), depth));
  if (placing->is_cut) {
    isl_aff *step = isl_aff_set_coefficient_si(state_counter(state, depth, lane + 1), isl_dim_in, lane, wave->skew);
    where =
        isl_set_intersect(where, placing->part == PART_HEAD ? isl_aff_lt_set(step, at_depth(wave->front.first, depth))
                                                            : isl_aff_gt_set(step, at_depth(wave->front.last, depth)));
  }
  tasklet = tasklet_reindex(state, tasklet,
                            to_old(state, wave, depth, depth - 1, state_counter(state, depth, lane), NULL), where);
  return scope_tasklet(state, tasklet ? tasklet_restrict(state, tasklet, state_universe(state, depth)) : NULL);
}

static const Scope *with_trips(State *state, const Scope *loop, double trips) {
  if (!loop) return NULL;
  Scope model = *loop;
  model.trips = MIN(loop->trips, trips);
  model.domain_source = NULL;
  model.is_settled = true;
  return scope_loop(state, &model, loop->depth, scope_body(state, loop));
}

static const Scope *row_by_row(State *state, const Wave *wave, Part part) {
  ScopeList items = {0};
  Part side = PART_HEAD;
  const Scope *rows = wave->nest.leaders;
  EACH(child, rows->children) {
    bool is_cut = child == wave->columns && part != PART_REST;
    const Scope *placed = is_cut || part == PART_REST || part == side
                              ? scope_map(state, child, 1, place_in_row, &(Placing){wave, part, is_cut})
                              : NULL;
    double trips = is_cut ? wave->skew * wave->lane.lanes / 2.0 + 2 : child->trips;
    PUSH(state->arena, items, child->tasklet ? placed : with_trips(state, placed, trips));
    if (child == wave->columns) side = PART_TAIL;
  }
  /* On average, half a band is left over. */
  double trips = part == PART_REST ? wave->lane.lanes * wave->lane.lanes / (2 * rows->trips) : wave->lane.lanes;
  return with_trips(state, scope_loop(state, rows, wave->dim + 1, scope_sequence(state, items)), trips);
}

static const Scope *following(State *state, const Wave *wave) {
  const Scope *rows = wave->nest.followers;
  if (!rows) return NULL;
  Scope lanes = *rows;
  lanes.trips = wave->lane.lanes;
  const Scope *body =
      scope_map(state, scope_body(state, rows), 1, place_in_row, &(Placing){wave, PART_FOLLOWERS, false});
  return scope_loop(state, &lanes, wave->dim + 1, body);
}

static const Scope *place_in_front(State *state, const Tasklet *tasklet, void *user) {
  const Wave *wave = user;
  if (!set_is_subset(wave->interior, tasklet->domain)) return NULL;
  int depth = wave->dim + 3;
  isl_aff *step = KEEP(state->arena, state_counter(state, depth, depth - 2));
  isl_set *where = isl_set_intersect(in_lanes(state, wave, depth, depth - 1), set_at_depth(COPY(wave->full), depth));
  where = isl_set_intersect(where, isl_set_intersect(isl_aff_ge_set(COPY(step), at_depth(wave->front.first, depth)),
                                                     isl_aff_le_set(COPY(step), at_depth(wave->front.last, depth))));
  isl_multi_aff *map = to_old(state, wave, depth, depth - 1, state_counter(state, depth, depth - 1),
                              isl_aff_set_coefficient_si(COPY(step), isl_dim_in, depth - 1, -wave->skew));
  tasklet = tasklet_reindex(state, tasklet, map, where);
  tasklet = tasklet ? tasklet_restrict(state, tasklet, state_universe(state, depth)) : NULL;
  return scope_loop(state, &wave->lane, depth - 1, scope_tasklet(state, tasklet));
}

static const Scope *rows_above(State *state, const Wave *wave) {
  isl_set *above = KEEP(state->arena, isl_aff_lt_set(state_counter(state, wave->dim + 1, wave->dim), COPY(wave->top)));
  ScopeList halves = scope_items(state, partition_loop(state, wave->nest.whole, above));
  return halves.count == 2 ? with_trips(state, halves.items[0], 1) : NULL;
}

static const Scope *with_own_values(State *state, const Wave *wave, const Scope *part, ContainerList values) {
  return part ? scope_sequence(state, as_border(state, &wave->lane, (ScopeList){&part, 1, 1}, values)) : NULL;
}

/* [..., row, column] becomes [..., band, step, lane], so that the front stores whole vectors. */
static void by_steps(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  const Wave *wave = user;
  int dim = wave->dim;
  isl_aff *top = isl_aff_set_coefficient_si(at_depth(wave->top, tasklet->depth), isl_dim_in, dim, wave->lane.lanes);
  isl_pw_aff *lane = KEEP(state->arena, isl_pw_aff_sub(COPY(old->subscripts[dim].affine), isl_pw_aff_from_aff(top)));
  isl_pw_aff *delay = isl_pw_aff_scale_val(COPY(lane), isl_val_int_from_si(state->isl, wave->skew));
  memcpy(subscripts, old->subscripts, sizeof(Subscript) * (size_t)dim);
  subscripts[dim].affine = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, tasklet->depth, dim)));
  subscripts[dim + 1].affine = KEEP(state->arena, isl_pw_aff_add(COPY(old->subscripts[dim + 1].affine), delay));
  subscripts[dim + 2].affine = lane;
}

static const Scope *with_buffers_by_steps(State *state, Wave *wave, const Scope *bands) {
  EACH(buffer, wave->nest.buffers) {
    Container *laid_out = state_clone_container(state, buffer, buffer->rank + 1);
    laid_out->is_panel = true;
    laid_out->fold[buffer->rank] = wave->lane.lanes;
    bands = replace_container(state, bands, buffer, laid_out, by_steps, wave);
  }
  return bands;
}

static const Scope *in_bands(State *state, const Wave *wave, const Scope **parts, int count) {
  Scope bands = *wave->nest.whole;
  bands.name = arena_format(state->arena, "%s_tile", bands.name);
  bands.trips = MAX(1, bands.trips / wave->lane.lanes);
  bands.domain_source = NULL;
  bands.is_settled = true;
  return scope_loop(state, &bands, wave->dim, scope_sequence(state, (ScopeList){parts, count, count}));
}

static Outcome try_skew(State *state, Wave *wave) {
  const WaveNest *nest = &wave->nest;
  find_bands(state, wave);
  if (set_is_empty(wave->full)) return refused("it has too few rows or columns");
  const Scope *steps = scope_map(state, wave->columns, 0, place_in_front, wave);
  steps = wave->front.steps = with_trips(state, steps, MAX(1, wave->columns->trips - wave->skew * wave->lane.lanes));
  /* Too small a skew shows in the front alone. */
  Outcome outcome = checked(state, nest->whole, in_bands(state, wave, &steps, 1));
  if (outcome.result) outcome = stream_values(state, &wave->front);
  if (!outcome.result) return outcome;
  const Scope *above = rows_above(state, wave);
  const Scope *parts[] = {row_by_row(state, wave, PART_HEAD), steps, row_by_row(state, wave, PART_TAIL),
                          row_by_row(state, wave, PART_REST), following(state, wave)};
  Outcome order = checked(state, nest->whole, scope_pair(state, above, in_bands(state, wave, parts, LENGTH(parts))));
  if (!order.result) return order;
  for (int i = 0; i + 1 < LENGTH(parts); i++)
    parts[i] = parts[i] == steps ? outcome.result : with_own_values(state, wave, parts[i], nest->locals);
  above = with_own_values(state, wave, above, local_values(state, nest->whole));
  const Scope *bands = with_buffers_by_steps(state, wave, in_bands(state, wave, parts, LENGTH(parts)));
  return (Outcome){.result = scope_pair(state, above, bands)};
}

static bool has_conditional_read(State *state, const Scope *columns) {
  EACH(child, columns->children) {
    GuardedMemletList memlets = guarded_memlets(state, child->tasklet);
    EACH(guarded, memlets)
      if (guarded.condition && !guarded.memlet->container->is_value && scope_writes(columns, guarded.memlet->container))
        return true;
  }
  return false;
}

Outcome form_wave(State *state, const Scope *rows, int lanes) {
  TaskletList tasklets = scope_tasklets(state, rows);
  EACH(tasklet, tasklets)
    if (!tasklet->write || tasklet->may_be_cut || tasklet->depth >= MAX_RANK) return refused("it may end early");
  if (!columns_of(state, rows)) return refused("it holds no innermost counted loop");
  Wave wave = {prepare_wave(state, rows), .lane = *rows, .dim = rows->depth};
  wave.columns = wave.nest.leaders ? columns_of(state, wave.nest.leaders) : NULL;
  if (!wave.columns) return refused("its work depends on a variable that runs through all rows");
  EACH(local, wave.nest.locals) table_add(state->arena, &wave.front.locals, local);
  wave.interior = find_interior(state, scope_tasklets(state, wave.columns), wave.dim);
  if (!set_is_polyhedron(wave.interior)) return refused("its inner loop has no interior");
  wave.top =
      bound_of(state, KEEP(state->arena, set_tidy(set_at_depth(COPY(wave.interior), wave.dim + 1))), wave.dim, false);
  wave.left = bound_of(state, wave.interior, wave.dim + 1, false);
  wave.right = bound_of(state, wave.interior, wave.dim + 1, true);
  if (!wave.top || !wave.left || !wave.right) return refused("its inner loop has no interior");
  /* The first lane reads the row above it without a condition, so that row must be a written one. */
  if (has_conditional_read(state, wave.columns)) wave.top = KEEP(state->arena, plus(COPY(wave.top), 1));
  wave.lane.name = arena_format(state->arena, "%s", rows->name);
  wave.lane.domain_source = NULL;
  wave.lane.trips = wave.lane.lanes = lanes;
  for (wave.lane.width = vector_width(state, rows); lanes % wave.lane.width;) wave.lane.width /= 2;
  wave.lane.loop = wave.lane.width > 1 ? LOOP_VECTOR : LOOP_UNROLLED;
  Outcome outcome = {0};
  for (wave.skew = 1; wave.skew <= MAX_SKEW && !outcome.result && !budget_failed(state->isl); wave.skew++)
    outcome = try_skew(state, &wave);
  return outcome;
}
