/* Uses isl's scheduler to find skews and shifts under which the outer loops of a nest can be freely reordered. */
#include "sluice/transform.h"

#include <isl/schedule.h>
#include <isl/schedule_node.h>
#include <stdlib.h>

enum { MAX_EMBEDDED_TASKLETS = 14, MAX_CONSTRAINTS = 12 };

static __isl_give isl_id *id_of(State *state, int index) {
  return isl_id_alloc(state->isl, arena_format(state->arena, "T%d", index), NULL);
}

/* The counters in a constraint, as bits. */
static unsigned counters_in(isl_aff *constraint) {
  unsigned counters = 0;
  for (int d = 0; d < isl_aff_dim(constraint, isl_dim_in); d++)
    counters |= (unsigned)!!aff_coefficient(constraint, d) << d;
  return counters;
}

/* The pairs whose distance in each loop lies within the bounds of those in the relation. */
static __isl_give isl_set *box_of_distances(isl_map *relation) {
  isl_map *box = isl_map_universe(isl_map_get_space(relation));
  for (int d = 0; d < MIN(isl_map_dim(relation, isl_dim_in), isl_map_dim(relation, isl_dim_out)); d++) {
    int64_t bounds[2];
    distance_bounds(relation, d, d, &bounds[0], &bounds[1]);
    for (int is_upper = 0; is_upper < 2; is_upper++) {
      if (bounds[is_upper] < -TINY_LOOP || bounds[is_upper] > TINY_LOOP) continue;
      int sign = is_upper ? -1 : 1;
      isl_constraint *limit = isl_constraint_alloc_inequality(isl_local_space_from_space(isl_map_get_space(relation)));
      limit = isl_constraint_set_coefficient_si(isl_constraint_set_coefficient_si(limit, isl_dim_out, d, sign),
                                                isl_dim_in, d, -sign);
      box = isl_map_add_constraint(box, isl_constraint_set_constant_si(limit, -sign * (int)bounds[is_upper]));
    }
  }
  return isl_map_wrap(box);
}

/* The scheduler eliminates a variable for each constraint, in a time that can be exponential and that the budget does
 * not see. So it gets more pairs than there are, in fewer constraints: a counter that stays near another one loses its
 * bounds. If too many are left, only the bounds on the distances stay. */
static __isl_give isl_map *loosen(State *state, __isl_take isl_map *pairs) {
  isl_set *all = KEEP(state->arena, isl_set_remove_redundancies(isl_set_remove_divs(isl_map_wrap(pairs))));
  isl_set *loose = isl_set_empty(isl_set_get_space(all));
  SetList parts = set_parts(state->arena, all);
  EACH(part, parts) {
    isl_set *own = set_affine_hull(COPY(part));
    AffList equalities = inequalities_of(state->arena, own), constraints = inequalities_of(state->arena, part);
    unsigned tied = 0;
    EACH(equality, equalities)
      if (__builtin_popcount(counters_in(equality)) > 1) tied |= counters_in(equality);
    isl_map *relation = KEEP(state->arena, isl_set_unwrap(COPY(part)));
    int sources = isl_map_dim(relation, isl_dim_in);
    for (int d = 0; d < MIN(sources, isl_map_dim(relation, isl_dim_out)); d++) {
      int64_t least = 0, greatest = 0;
      if (!(tied >> d & 1)) distance_bounds(relation, d, d, &least, &greatest);
      if (!(tied >> d & 1) && least >= -TINY_LOOP && greatest <= TINY_LOOP) tied |= (1U | 1U << sources) << d;
    }
    int kept = -equalities.count;
    EACH(constraint, constraints) {
      unsigned counters = counters_in(constraint);
      if (!counters || (__builtin_popcount(counters) == 1 && counters & tied)) continue;
      own = isl_set_add_constraint(own, isl_inequality_from_aff(COPY(constraint)));
      kept++;
    }
    if (kept > MAX_CONSTRAINTS) {
      isl_set_free(own);
      own = box_of_distances(relation);
    }
    loose = isl_set_union(loose, own);
  }
  return isl_set_unwrap(loose);
}

/* As between a nest and a flat walk over its array. No gentle skew fits such a dependence, and isl's search for one
 * takes minutes, on ever longer numbers. */
static bool is_steep(State *state, isl_map *pairs) {
  enum { STEEP = 9 };
  SetList parts = set_parts(state->arena, KEEP(state->arena, isl_map_wrap(COPY(pairs))));
  EACH(part, parts) {
    AffList constraints = inequalities_of(state->arena, part);
    EACH(constraint, constraints)
      for (int d = 0; d < isl_aff_dim(constraint, isl_dim_in); d++)
        if (llabs(aff_coefficient(constraint, d)) >= STEEP) return true;
  }
  return false;
}

static __isl_give isl_schedule *compute_schedule(State *state, SiteList sites, int depth) {
  isl_union_set *domain = isl_union_set_empty(isl_set_get_space(state->context));
  isl_union_map *validity = isl_union_map_empty(isl_set_get_space(state->context));
  for (int a = 0; a < sites.count; a++) {
    domain =
        isl_union_set_add_set(domain, isl_set_set_tuple_id(COPY(sites.items[a]->tasklet->domain), id_of(state, a)));
    for (int b = 0; b < sites.count; b++) {
      isl_map *pairs = dependences(state, sites.items[a], sites.items[b], depth);
      if (!pairs) continue;
      pairs = loosen(state, pairs);
      if (!state->is_scripted && is_steep(state, pairs)) validity = isl_union_map_free(validity);
      pairs =
          isl_map_set_tuple_id(isl_map_set_tuple_id(pairs, isl_dim_in, id_of(state, a)), isl_dim_out, id_of(state, b));
      validity = isl_union_map_add_map(validity, pairs);
    }
  }
  isl_options_set_schedule_max_coefficient(state->isl, 4);
  isl_options_set_schedule_max_constant_term(state->isl, 16);
  isl_options_set_schedule_whole_component(state->isl, true);
  isl_options_set_schedule_treat_coalescing(state->isl, false);
  return isl_schedule_constraints_compute_schedule(
      isl_schedule_constraints_set_validity(isl_schedule_constraints_on_domain(domain), validity));
}

/* One member of the band, as a function of the counters of the tasklet with that index. */
static isl_aff *member_for(State *state, isl_multi_union_pw_aff *band, int member, const Tasklet *tasklet, int index) {
  isl_union_pw_aff *all = isl_multi_union_pw_aff_get_at(band, member);
  isl_space *space = isl_space_set_tuple_id(state_space(state, tasklet->depth), isl_dim_set, id_of(state, index));
  isl_pw_aff *own =
      isl_union_pw_aff_extract_pw_aff(all, isl_space_add_dims(isl_space_from_domain(space), isl_dim_out, 1));
  isl_union_pw_aff_free(all);
  return KEEP(state->arena, pw_aff_single(KEEP(state->arena, isl_pw_aff_reset_tuple_id(own, isl_dim_in))));
}

typedef struct {
  int depth, count;
  Table functions; /* From tasklets to arrays of them. */
} Embedding;

static const Scope *embed_tasklet(State *state, const Tasklet *tasklet, void *user) {
  const Embedding *embedding = user;
  isl_aff **functions = table_get(&embedding->functions, tasklet);
  for (int m = 0; tasklet && m < embedding->count; m++)
    tasklet = tasklet_insert_dim(state, tasklet, embedding->depth + m,
                                 isl_aff_insert_dims(COPY(functions[m]), isl_dim_in, embedding->depth, m));
  return scope_tasklet(state, tasklet);
}

/* Tasklets that have come to do the same on parts of one polyhedron become one. */
static const Scope *merge_twins(State *state, const Scope *loop) {
  ScopeList items = scope_items(state, scope_body(state, loop));
  for (int a = 0; a < items.count; a++)
    for (int b = a + 1; b < items.count && items.items[a] && items.items[a]->tasklet; b++) {
      const Tasklet *x = items.items[a]->tasklet, *y = items.items[b] ? items.items[b]->tasklet : NULL;
      if (!y || x->write != y->write || x->value != y->value || x->predicate || y->predicate) continue;
      bool is_alone = set_was_empty(isl_set_intersect(COPY(x->domain), COPY(y->domain)));
      for (int between = a + 1; between < b && is_alone; between++)
        is_alone = !items.items[between] || !scopes_conflict(state, items.items[between], items.items[b]);
      Tasklet model = *x;
      model.domain = KEEP(state->arena, set_tidy(isl_set_union(COPY(x->domain), COPY(y->domain))));
      if (!is_alone || !set_is_polyhedron(model.domain)) continue;
      items.items[a] = scope_tasklet(state, tasklet_create(state, model));
      items.items[b] = NULL;
    }
  return scope_with_children(state, loop, items);
}

/* The loop that contributes most to a new counter gives it its name. */
static const Scope *model_for(const Site *site, isl_aff *function, int depth) {
  for (int d = site->tasklet->depth - 1; d >= depth; d--)
    if (aff_coefficient(function, d)) return site->loops[d];
  return NULL;
}

Outcome embed_loop(State *state, const Scope *loop, int members) {
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites)
    if (site->tasklet->may_be_cut || site->tasklet->depth + members > MAX_DEPTH)
      return refused("it holds a while loop, or is too deep");
  if (sites.count > MAX_EMBEDDED_TASKLETS) return refused("it has too many statements");
  isl_schedule *schedule = compute_schedule(state, sites, loop->depth);
  isl_schedule_node *node = isl_schedule_node_child(isl_schedule_get_root(schedule), 0);
  bool is_band = node && isl_schedule_node_get_type(node) == isl_schedule_node_band &&
                 isl_schedule_node_band_get_permutable(node) == isl_bool_true;
  isl_multi_union_pw_aff *band = is_band ? isl_schedule_node_band_get_partial_schedule(node) : NULL;
  isl_schedule_node_free(node);
  isl_schedule_free(schedule);

  Embedding embedding = {.depth = loop->depth};
  const Site *hottest = hottest_site(state, loop);
  const Scope *models[MAX_DEPTH] = {0};
  EACH(site, sites)
    table_put(state->arena, &embedding.functions, site->tasklet, NEW_ARRAY(state->arena, isl_aff *, MAX_DEPTH));
  for (int member = 0; band && member < isl_multi_union_pw_aff_size(band) && embedding.count < members; member++) {
    bool is_complete = true;
    for (int i = 0; i < sites.count; i++) {
      isl_aff **functions = table_get(&embedding.functions, sites.items[i]->tasklet);
      functions[embedding.count] = member_for(state, band, member, sites.items[i]->tasklet, i);
      is_complete &= functions[embedding.count] != NULL;
    }
    isl_aff **functions = table_get(&embedding.functions, hottest->tasklet);
    models[embedding.count] = is_complete ? model_for(hottest, functions[embedding.count], loop->depth) : NULL;
    embedding.count += models[embedding.count] != NULL;
  }
  isl_multi_union_pw_aff_free(band);
  if (embedding.count < members) return refused("its dependences allow no such order");
  const Scope *result = drop_single_iterations(state, scope_map(state, loop, members, embed_tasklet, &embedding), true);
  for (int m = members - 1; m >= 0; m--) result = scope_loop(state, models[m], loop->depth + m, result);
  Outcome outcome = checked(state, loop, result);
  if (outcome.result) outcome.result = scope_map_loops(state, outcome.result, merge_twins);
  return outcome;
}
