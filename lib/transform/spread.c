/* Spreads the counters of a histogram over several copies, which take turns. An increment then no longer waits for the
 * one before it when both hit the same bin. So `for i: h[x[i]] += v` becomes
 *
 *   copies[0:8][0:bins] = 0;  for i: copies[i % 8][x[i]] += v;  for bin: if (total != 0) h[bin] += total;
 *
 * Only integers are added, so the order does not matter, and a bin with a total is one that the original writes. Where
 * a symbol gives the number of bins, too many of them keep the original statements. */
#include "sluice/transform.h"

/* Without padding, the processor would take the same bin of two copies for one address. */
enum { PADDING = 16, MAX_BINS = 1024, MAX_TALLIES = 4 };

/* The counters that a loop may touch. Its other subscripts are fixed while it runs. */
typedef struct {
  State *state;
  const Scope *loop;
  TaskletList tallies;
  int rank, dims[MAX_RANK];
  int64_t extents[MAX_RANK];
  isl_set *bins;  /* A box, in those dimensions. */
  isl_set *sizes; /* At which it lies within the extents. */
  int turns;
} Histogram;

TaskletList find_tallies(State *state, const Scope *loop, const Container *container) {
  TaskletList tallies = {0}, tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    MemletList memlets = memlets_of(state, tasklet, container);
    if (!memlets.count) continue;
    if (!tasklet_writes(tasklet, container) || tasklet->update != OP_ADD || !tasklet->may_commute ||
        tasklet->may_be_cut || memlet_is_affine(tasklet->write) || tallies.count == MAX_TALLIES)
      return (TaskletList){0};
    EACH(memlet, memlets)
      if (memlet != tasklet->write) return (TaskletList){0};
    PUSH(state->arena, tallies, tasklet);
  }
  return container->stands_for || container->rows ? (TaskletList){0} : tallies;
}

static __isl_give isl_pw_aff *outside_loop(const Histogram *histogram, const Tasklet *tally, int d, int depth) {
  isl_multi_aff *to_tally = state_coordinates(histogram->state, depth, tally->depth);
  return isl_pw_aff_pullback_multi_aff(COPY(tally->write->subscripts[d].affine), to_tally);
}

static bool is_fixed(const Histogram *histogram, int d) {
  State *state = histogram->state;
  int depth = histogram->loop->depth;
  isl_pw_aff *first = KEEP(state->arena, outside_loop(histogram, histogram->tallies.items[0], d, depth));
  EACH(tally, histogram->tallies) {
    Subscript subscript = tally->write->subscripts[d];
    for (int dim = depth; dim < tally->depth; dim++)
      if (pw_aff_uses_dim(subscript.affine, dim)) return false;
    if (subscript.computed ||
        isl_pw_aff_is_equal(first, KEEP(state->arena, outside_loop(histogram, tally, d, depth))) != isl_bool_true)
      return false;
  }
  return true;
}

/* The values of one subscript in all tallies; null if they are not known. */
static isl_set *bins_along(const Histogram *histogram, int d) {
  State *state = histogram->state;
  isl_set *all = KEEP(state->arena, isl_set_empty(state_space(state, 1)));
  EACH(tally, histogram->tallies) {
    Subscript subscript = tally->write->subscripts[d];
    isl_set *picked = subscript.computed ? picked_values(state, state->root, tally, subscript.computed, true) : NULL;
    if (subscript.computed && !picked) return NULL;
    isl_set *own = isl_set_apply(COPY(tally->domain), isl_map_from_pw_aff(COPY(subscript.affine)));
    if (picked) {
      own = isl_set_align_params(own, isl_set_get_space(picked));
      own = isl_set_sum(own, isl_set_align_params(COPY(picked), isl_set_get_space(own)));
    }
    all = KEEP(state->arena, isl_set_coalesce(isl_set_union(COPY(all), own)));
  }
  return all;
}

static __isl_give isl_set *first_numbers(State *state, int64_t count) {
  return isl_set_upper_bound_si(isl_set_lower_bound_si(state_universe(state, 1), isl_dim_set, 0, 0), isl_dim_set, 0,
                                (int)count - 1);
}

/* Dimensions of a constant extent go first, and one that has none gets the room that is left. */
static bool find_bins(Histogram *histogram, const Container *container) {
  State *state = histogram->state;
  isl_set *along[MAX_RANK];
  int64_t room = MAX_BINS, low, high;
  int open = -1;
  for (int d = 0; d < container->rank; d++) {
    if (is_fixed(histogram, d)) continue;
    int own = histogram->rank++;
    histogram->dims[own] = d;
    if (!(along[own] = bins_along(histogram, d))) return false;
    bool is_known = set_constant_bounds(along[own], 0, &low, &high) && low >= 0 && high < MAX_BINS;
    if (!is_known && open >= 0) return false;
    if (is_known) room /= histogram->extents[own] = high + 1;
    if (!is_known) open = own;
  }
  if (!room) return false;
  histogram->sizes = KEEP(state->arena, isl_set_params(state_universe(state, 0)));
  isl_set *box = state_universe(state, 0);
  for (int own = 0; own < histogram->rank; own++) {
    if (own == open) histogram->extents[own] = room;
    isl_set *side = first_numbers(state, histogram->extents[own]);
    if (own == open) {
      isl_set *misfits = isl_set_params(isl_set_subtract(COPY(along[own]), COPY(side)));
      histogram->sizes = KEEP(
          state->arena, set_tidy(isl_set_intersect(isl_set_complement(misfits), isl_set_params(COPY(along[own])))));
      isl_set *used = isl_set_intersect_params(COPY(along[own]), COPY(histogram->sizes));
      side = isl_set_intersect(side, isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(used))));
    }
    box = isl_set_flat_product(box, side);
  }
  histogram->bins = KEEP(state->arena, isl_set_intersect_params(box, COPY(histogram->sizes)));
  histogram->turns = histogram->tallies.count > 1 || histogram->rank > 1 || open >= 0 ? 4 : 8;
  return open < 0 || set_spans(state, histogram->bins, open, TINY_LOOP);
}

static isl_pw_aff *as_subscript(State *state, __isl_take isl_aff *aff) {
  return KEEP(state->arena, isl_pw_aff_from_aff(aff));
}

/* The tasklet in one loop for each of its dimensions that the loop of the histogram does not lie in. */
static const Scope *in_loops(const Histogram *histogram, Tasklet model) {
  State *state = histogram->state;
  const Scope *scope = scope_tasklet(state, tasklet_create(state, model));
  for (int d = scope->depth - 1, own = histogram->rank - 1; d >= histogram->loop->depth; d--, own--) {
    double trips = own < 0 ? histogram->turns : (double)histogram->extents[own];
    scope = scope_loop(state, &(Scope){.name = own < 0 ? "copy" : "bin", .trips = trips, .is_settled = true}, d, scope);
  }
  return scope;
}

static const Scope *clear_copies(const Histogram *histogram, const Container *copies, Tasklet model) {
  State *state = histogram->state;
  int dims[MAX_RANK];
  for (int d = 0; d < copies->rank; d++) dims[d] = histogram->loop->depth + d;
  isl_set *turns = isl_set_flat_product(COPY(model.domain), first_numbers(state, histogram->turns));
  model.domain = KEEP(state->arena, isl_set_flat_product(turns, COPY(histogram->bins)));
  model.write = memlet_of_counters(state, copies, histogram->loop->depth + copies->rank, dims);
  model.value = expr_constant(state, copies->type, 0);
  return in_loops(histogram, model);
}

static const Scope *add_totals(const Histogram *histogram, const Container *copies, Tasklet model) {
  State *state = histogram->state;
  const Tasklet *tally = histogram->tallies.items[0];
  int depth = histogram->loop->depth + histogram->rank;
  Subscript counter[MAX_RANK] = {0}, copy[MAX_RANK] = {0};
  for (int d = 0; d < tally->write->container->rank; d++)
    counter[d].affine = KEEP(state->arena, outside_loop(histogram, tally, d, depth));
  for (int own = 0; own < histogram->rank; own++)
    counter[histogram->dims[own]].affine = copy[1 + own].affine =
        as_subscript(state, state_counter(state, depth, histogram->loop->depth + own));
  const Expr *zero = expr_constant(state, copies->type, 0), *total = zero;
  for (int turn = 0; turn < histogram->turns; turn++) {
    copy[0].affine = as_subscript(state, aff_constant(state_space(state, depth), turn));
    total = expr_binary(state, OP_ADD, total, expr_read(state, memlet_create(state, copies, copy)));
  }
  model.domain = KEEP(state->arena, isl_set_flat_product(COPY(model.domain), COPY(histogram->bins)));
  model.write = memlet_create(state, tally->write->container, counter);
  model.value = expr_binary(state, OP_ADD, expr_read(state, model.write), total);
  model.predicate = expr_compare(state, COMPARE_LESS | COMPARE_GREATER, total, zero);
  return in_loops(histogram, model);
}

/* The copies take turns with the innermost long loop. */
static const Scope *count_in_copies(const Histogram *histogram, const Container *copies, const Site *site) {
  State *state = histogram->state;
  const Tasklet *tally = site->tasklet;
  int dim = tally->depth - 1;
  while (dim > histogram->loop->depth && site->loops[dim]->trips <= TINY_LOOP) dim--;
  isl_aff *turn = state_counter(state, tally->depth, dim);
  Subscript place[MAX_RANK] = {
      {as_subscript(state, isl_aff_mod_val(turn, isl_val_int_from_si(state->isl, histogram->turns))), NULL}};
  for (int own = 0; own < histogram->rank; own++) place[1 + own] = tally->write->subscripts[histogram->dims[own]];
  const Tasklet *spread = tasklet_exchange(state, tally, tally->write, memlet_create(state, copies, place));
  isl_set *few = isl_set_intersect_params(state_universe(state, tally->depth), COPY(histogram->sizes));
  const Tasklet *rest = tasklet_restrict(state, tally, isl_set_complement(COPY(few)));
  if (rest) {
    Tasklet rare = *rest;
    rare.is_border = true;
    rest = tasklet_create(state, rare);
  }
  return scope_pair(state, scope_tasklet(state, tasklet_restrict(state, spread, few)), scope_tasklet(state, rest));
}

Outcome spread_counters(State *state, const Scope *loop, const Container *container) {
  Histogram histogram = {state, loop, .tallies = find_tallies(state, loop, container)};
  if (!histogram.tallies.count || loop->depth + 1 + container->rank >= MAX_RANK || !find_bins(&histogram, container))
    return refused("that is no array of a few counters, picked by data");
  Container *copies = state_add_container(state, STORAGE_TRANSIENT, container->type, 1 + histogram.rank,
                                          arena_format(state->arena, "%s.copies", container->name));
  copies->stands_for = container;
  copies->extent[0] = poly_constant(state->arena, histogram.turns);
  for (int own = 0; own < histogram.rank; own++)
    copies->extent[1 + own] = poly_constant(state->arena, histogram.extents[own] + (own + 1 < histogram.rank ? 0
                                                                                    : own ? 1
                                                                                          : PADDING));
  const Scope *counting = loop;
  isl_set *runs = isl_set_empty(state_space(state, loop->depth));
  SiteList sites = scope_sites(state, loop);
  EACH(tally, histogram.tallies) {
    counting =
        scope_replace_tasklet(state, counting, tally, count_in_copies(&histogram, copies, site_of(sites, tally)));
    runs = isl_set_union(runs, set_at_depth(COPY(tally->domain), loop->depth));
  }
  Tasklet around = {KEEP(state->arena, isl_set_coalesce(runs)), .location = histogram.tallies.items[0]->location};
  return (Outcome){.result = scope_pair(state, scope_pair(state, clear_copies(&histogram, copies, around), counting),
                                        add_totals(&histogram, copies, around))};
}
