/* Turns what lifting took on trust into the guard's checks. */
#include "lifter.h"
#include "sluice/fortran.h"
#include "sluice/guard.h"

/* The values that the symbols of the set can have, by their types and by the guard's first check. */
static __isl_give isl_set *symbol_bounds(Lifter *lifter, isl_set *set) {
  isl_ctx *isl = lifter->state->isl;
  isl_set *bounds = isl_set_universe(isl_set_get_space(set));
  for (int i = 0; i < isl_set_dim(set, isl_dim_param); i++) {
    if (isl_set_involves_dims(set, isl_dim_param, i, 1) != isl_bool_true) continue;
    const Symbol *symbol = isl_id_get_user(KEEP(lifter->arena, isl_set_get_dim_id(set, isl_dim_param, i)));
    int bits = symbol ? symbol->type.bits : 64;
    int64_t high = bits == 1 ? 1 : bits > 40 ? SYMBOL_LIMIT : ((int64_t)1 << (bits - 1)) - 1;
    bounds = isl_set_upper_bound_val(bounds, isl_dim_param, i, isl_val_int_from_si(isl, high));
    bounds = isl_set_lower_bound_val(bounds, isl_dim_param, i, isl_val_int_from_si(isl, bits == 1 ? 0 : -high - 1));
  }
  return bounds;
}

isl_set *possible_part(Lifter *lifter, isl_set *violation) {
  KEEP(lifter->arena, violation);
  if (!violation || set_is_empty(violation)) return NULL;
  isl_set *bounds = symbol_bounds(lifter, violation);
  isl_set *possible = isl_set_intersect(COPY(violation), COPY(bounds));
  bool is_empty = set_is_empty(possible);
  possible = KEEP(lifter->arena, isl_set_coalesce(isl_set_gist(possible, bounds)));
  return is_empty ? NULL : possible;
}

static const Check *add_check(Lifter *lifter, isl_set *violation, Location location, const char *failure) {
  EACH(old, lifter->state->checks)
    if (old->kind == CHECK_SYMBOLS && isl_set_plain_is_equal(old->violation, violation) == isl_bool_true) return old;
  Check *check = state_add_check(lifter->state, CHECK_SYMBOLS, location, failure);
  check->violation = violation;
  return check;
}

const Check *assume_outside(Lifter *lifter, isl_set *violation, Location location, const char *failure) {
  violation = possible_part(lifter, violation);
  return violation ? add_check(lifter, violation, location, failure) : NULL;
}

const Check *exclude(Lifter *lifter, isl_set *violation, Location location, const char *failure) {
  violation = possible_part(lifter, violation);
  if (!violation) return NULL;
  PUSH(lifter->arena, lifter->excluded, violation);
  return add_check(lifter, violation, location, failure);
}

void note_departure(Lifter *lifter, const Check *check, Place place, isl_set *instances, bool is_exit) {
  if (KEEP(lifter->arena, instances) && check)
    PUSH(lifter->arena, lifter->departures, (Departure){check, place, instances, is_exit});
}

static Place place_of(const Lifter *lifter, LLVMValueRef instruction) {
  return *(Place *)table_get(&lifter->places, instruction);
}

/* The values of the symbols for which each loop that can run a few times does. */
static isl_set *large_sizes(Lifter *lifter, isl_set *domain) {
  enum { FEW = 3 };
  isl_set *sizes = table_get(&lifter->large_sizes, domain);
  if (sizes) return sizes;
  sizes = sizes_beyond(isl_set_params(COPY(domain)), domain, FEW);
  table_put(lifter->arena, &lifter->large_sizes, domain, KEEP(lifter->arena, sizes));
  return sizes;
}

bool is_plausible(Lifter *lifter, isl_set *domain, isl_set *violation) {
  return isl_set_is_subset(large_sizes(lifter, domain), violation) == isl_bool_false;
}

static const char *const wraps = "an index wraps around";

/* A numerator wraps at most once if that is so for all but tiny sizes, or if the loops take it up to its divisor
 * wherever it does: the two are then related, and what exceeds them is an offset or a radius. */
static bool is_good_guess(Lifter *lifter, const Obligation *guess, isl_set *domain, isl_set *violation) {
  enum { NEAR = 16 };
  isl_set *large = large_sizes(lifter, domain);
  EACH(pair, lifter->likely_equal) {
    const Form *a = table_get(&lifter->forms, pair.a), *b = table_get(&lifter->forms, pair.b);
    const Poly *excess = a && b ? poly_sub(lifter->arena, a->poly, b->poly) : NULL;
    if (!poly_is_affine(lifter, excess) || !poly_is_invariant(excess)) continue;
    isl_set *equal = isl_set_params(isl_pw_aff_zero_set(poly_function(lifter, excess, 0)));
    large = KEEP(lifter->arena, isl_set_intersect(COPY(large), equal));
  }
  if (set_was_empty(isl_set_intersect(COPY(large), COPY(violation)))) return true;
  if (!guess->shortfall) return false;
  const Poly *nearness = poly_sub(lifter->arena, poly_constant(lifter->arena, NEAR), guess->shortfall);
  isl_set *near =
      isl_set_intersect(isl_pw_aff_nonneg_set(poly_function(lifter, nearness, set_depth(domain))), COPY(domain));
  isl_set *usual = isl_set_subtract(COPY(large), COPY(violation));
  for (int i = 0; i < isl_set_dim(usual, isl_dim_param); i++)
    usual = isl_set_lower_bound_si(usual, isl_dim_param, i, 0);
  return set_was_empty(isl_set_subtract(usual, isl_set_params(near)));
}

static void discharge_affine(Lifter *lifter, Commitment commitment, isl_set *domain) {
  const Obligation *obligation = commitment.obligation;
  int depth = set_depth(domain);
  isl_set *outside = isl_set_empty(state_space(lifter->state, depth));
  for (int is_high = 0; is_high < 2; is_high++) {
    int64_t bound = is_high ? obligation->high : obligation->low;
    if (bound == (is_high ? INT64_MAX : INT64_MIN)) continue;
    isl_pw_aff *value = poly_function(lifter, obligation->poly, depth);
    isl_pw_aff *limit = poly_function(lifter, poly_constant(lifter->arena, bound), depth);
    outside = isl_set_union(outside, is_high ? isl_pw_aff_gt_set(value, limit) : isl_pw_aff_lt_set(value, limit));
  }
  KEEP(lifter->arena, outside);
  isl_set *violation = possible_part(lifter, isl_set_params(isl_set_intersect(COPY(outside), COPY(domain))));
  bool is_wrong_guess = violation && obligation->is_guess && !is_good_guess(lifter, obligation, domain, violation);
  if (is_wrong_guess || (violation && !obligation->check && !is_plausible(lifter, domain, violation)))
    demote(lifter, obligation->culprit);
  if (!violation) return;
  const Place *end = table_get(&lifter->places, terminator_of(commitment.block->block));
  const Check *check = obligation->check
                           ? obligation->check
                           : add_check(lifter, violation, value_location(lifter, obligation->culprit), wraps);
  /* It can lead control astray only at the end of the block. */
  if (end)
    note_departure(lifter, check, *end, isl_set_intersect(COPY(outside), COPY(block_domain(lifter, commitment.block))),
                   false);
}

/* A sum of symbolic strides times affine values is bounded in the guard, from the bounds of those values. */
static void discharge_polynomial(Lifter *lifter, const Obligation *obligation, isl_set *domain) {
  Arena *arena = lifter->arena;
  Footprint *range = NEW(arena, Footprint);
  const Poly *factors[MAX_RANK];
  int count = 0;
  EACH(term, *obligation->poly) {
    const Poly *factor = poly_term(arena, term_varying_part(term));
    int d = 0;
    while (d < count && !poly_equal(factors[d], factor)) d++;
    if (d == MAX_RANK || !poly_is_affine(lifter, factor)) {
      demote(lifter, obligation->culprit);
      return;
    }
    if (d == count) range->stride[count++] = poly_constant(arena, 0);
    factors[d] = factor;
    range->stride[d] = poly_add(arena, range->stride[d], poly_term(arena, term_invariant_part(term)));
  }
  isl_map *values = isl_map_from_domain(COPY(domain));
  for (int d = 0; d < count; d++)
    values =
        isl_map_flat_range_product(values, isl_map_from_pw_aff(poly_function(lifter, factors[d], set_depth(domain))));
  range->points = KEEP(arena, isl_set_coalesce(isl_map_range(values)));
  if (isl_set_is_bounded(range->points) != isl_bool_true) demote(lifter, obligation->culprit);
  Check *check = state_add_check(lifter->state, CHECK_RANGE, value_location(lifter, obligation->culprit), wraps);
  check->range = range;
  check->low = obligation->low;
  check->high = obligation->high;
}

void narrow_context(Lifter *lifter, isl_set *violation, bool must) {
  State *state = lifter->state;
  isl_set *rest = KEEP(lifter->arena, set_tidy(isl_set_subtract(COPY(state->context), COPY(violation))));
  if (rest && (must || (isl_set_n_basic_set(rest) <= isl_set_n_basic_set(state->context) && !set_is_empty(rest))))
    state->context = rest;
}

void discharge_assumptions(Lifter *lifter) {
  EACH(edge, lifter->avoided_edges) {
    isl_set *violation = KEEP(lifter->arena, isl_set_params(edge_domain(lifter, edge)));
    if ((edge->grows || edge->usually) &&
        !is_plausible(lifter, block_domain(lifter, block_model(lifter, edge->from)), violation))
      refuse(lifter, REFUSE_GROWTH, terminator_of(edge->from));
    lifter->state->is_speculative |= edge->grows && !set_is_empty(violation);
    if (edge->usually) add_to_version(lifter, edge->usually);
    const char *failure = edge->usually      ? arena_format(lifter->arena, "it is not true that %s", edge->usually)
                          : edge->grows      ? "an array has to grow"
                          : edge->unforeseen ? "a pointer leads to an unforeseen function"
                          : edge->is_cold    ? "an error path may be taken"
                                             : "an array is nearly empty";
    const Check *check = exclude(lifter, COPY(violation), value_location(lifter, terminator_of(edge->from)), failure);
    if (check)
      note_departure(lifter, check, place_of(lifter, terminator_of(edge->from)), edge_domain(lifter, edge), true);
  }
  /* Sizes 0 and 1 can be cut off in one piece only after the negative ones. */
  for (int round = 0; round < 3; round++)
    EACH(violation, lifter->excluded) narrow_context(lifter, violation, false);
  EACH(loop, lifter->loops) {
    LLVMBasicBlockRef header = loop->loop->header->ref;
    /* A loop with a bound needs it for all values of the symbols, or isl would generate it with none. */
    if (!loop->affine_exits && scratch_loop_must_progress(lifter->scratch, header)) continue;
    isl_set *entered = isl_set_intersect(COPY(loop_domain(lifter, loop->parent)), COPY(loop->entry.set));
    isl_set *runs = KEEP(lifter->arena, isl_set_subtract(entered, COPY(loop->stops)));
    isl_set *endless = KEEP(lifter->arena, isl_set_params(COPY(runs)));
    if (!endless || set_is_empty(endless)) continue;
    if (isl_set_plain_is_universe(endless) == isl_bool_true)
      refuse(lifter, REFUSE_ENDLESS, LLVMGetBasicBlockTerminator(header));
    const Check *check =
        add_check(lifter, endless, value_location(lifter, LLVMGetBasicBlockTerminator(header)), "a loop does not end");
    note_departure(lifter, check, (Place){loop->last_position, block_model(lifter, loop->loop->preheader), NULL},
                   COPY(runs), true);
    narrow_context(lifter, endless, true);
  }
  EACH(commitment, lifter->commitments) {
    const Obligation *obligation = commitment.obligation;
    bool is_affine = poly_is_affine(lifter, obligation->poly);
    /* The ends of the 64-bit range need no test, unless a huge constant brings the value near them. */
    if (is_affine && poly_bound(lifter, obligation->poly) >= 0x1p63) {
      demote(lifter, obligation->culprit);
      continue;
    }
    if (is_affine && obligation->low == INT64_MIN && obligation->high == INT64_MAX) continue;
    isl_set *domain = block_domain(lifter, commitment.block);
    if (isl_set_plain_is_universe(lifter->state->context) != isl_bool_true)
      domain = KEEP(lifter->arena, isl_set_intersect_params(COPY(domain), COPY(lifter->state->context)));
    if (!domain) return;
    if (is_affine)
      discharge_affine(lifter, commitment, domain);
    else
      discharge_polynomial(lifter, obligation, domain);
  }
}

static bool bounds_one_argument(Lifter *lifter, isl_set *bound) {
  int symbols = 0;
  for (int i = 0; i < isl_set_dim(bound, isl_dim_param); i++) {
    if (isl_set_involves_dims(bound, isl_dim_param, i, 1) != isl_bool_true) continue;
    const Symbol *symbol = isl_id_get_user(KEEP(lifter->arena, isl_set_get_dim_id(bound, isl_dim_param, i)));
    symbols += symbol && symbol->kind == SYMBOL_INPUT && symbol->type.bits > 1 ? 1 : 2;
  }
  return symbols == 1;
}

/* The inequality that is all of the violation wherever the loops have work; or null. */
static isl_set *bound_behind(Lifter *lifter, isl_set *violation, isl_set *busy) {
  isl_set *bound = KEEP(lifter->arena, isl_set_gist(COPY(violation), COPY(busy)));
  return set_is_polyhedron(bound) && inequalities_of(lifter->arena, bound).count == 1 ? bound : NULL;
}

static isl_set *busy_sizes(Lifter *lifter) {
  isl_set *busy = COPY(lifter->state->context);
  EACH(loop, lifter->loops) {
    isl_set *both = isl_set_intersect(COPY(busy), COPY(large_sizes(lifter, loop_domain(lifter, loop))));
    bool is_simple = isl_set_n_basic_set(both) == 1 && !set_is_empty(both);
    isl_set_free(is_simple ? busy : both);
    if (is_simple) busy = both;
  }
  return KEEP(lifter->arena, busy);
}

static bool has_rows_of_fixed_length(const State *state) {
  EACH(container, state->containers)
    for (int d = 1; d < container->rank; d++)
      if (container->extent[d] && !poly_degree(container->extent[d])) return true;
  return false;
}

/* "The lower bound is over 1 and the loops have work" cannot be left out of a convex context, but its first half can.
 * The passes would otherwise keep a piece of each domain for values that the guard turns away. Other such bounds, from
 * rows of a fixed length, at least tell how long the loops are. */
void simplify_violations(Lifter *lifter) {
  State *state = lifter->state;
  bool narrows = is_fortran(scratch_source(lifter->scratch));
  if (!narrows && !has_rows_of_fixed_length(state)) return;
  isl_set *busy = busy_sizes(lifter);
  EACH(check, state->checks) {
    isl_set *bound = check->kind == CHECK_SYMBOLS ? bound_behind(lifter, check->violation, busy) : NULL;
    if (!bound || set_is_subset(busy, bound) || set_was_empty(isl_set_intersect(COPY(bound), COPY(state->context))))
      continue;
    isl_set *rest = isl_set_subtract(COPY(state->likely_sizes ? state->likely_sizes : busy), COPY(bound));
    if (!set_is_empty(KEEP(lifter->arena, rest))) state->likely_sizes = rest;
    if (!narrows || !bounds_one_argument(lifter, bound)) continue;
    add_check(lifter, bound, check->location, check->failure);
    narrow_context(lifter, bound, false);
  }
}

/* Whether a type, a mask or a clamp keeps the subscript within a row of a constant length. */
static bool stays_in_row(State *state, const Tasklet *tasklet, const Memlet *memlet, int d) {
  int64_t length, low, high, least, most;
  if (!poly_is_constant(memlet->container->extent[d], &length)) return false;
  Subscript subscript = memlet->subscripts[d];
  isl_set *picked = picked_values(state, state->root, tasklet, subscript.computed, true);
  isl_set *offsets =
      KEEP(state->arena, isl_set_apply(COPY(tasklet->domain), isl_map_from_pw_aff(COPY(subscript.affine))));
  return picked && set_constant_bounds(picked, 0, &low, &high) && set_constant_bounds(offsets, 0, &least, &most) &&
         low + least >= 0 && high + most < length;
}

/* Puts a test before the tasklet for each inner subscript of it that depends on data. */
static const Scope *test_rows(State *state, const Tasklet *tasklet, void *user) {
  Lifter *lifter = user;
  ScopeList tests = {0};
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets) {
    const Container *container = guarded.memlet->container;
    bool is_unchecked = false;
    EACH(other, lifter->unchecked_rows) is_unchecked |= other == container;
    for (int d = 1; is_unchecked && d < container->rank; d++) {
      if (!guarded.memlet->subscripts[d].computed || !container->extent[d] ||
          stays_in_row(state, tasklet, guarded.memlet, d))
        continue;
      const Expr *outside = expr_compare(
          state, COMPARE_UNSIGNED | COMPARE_GREATER | COMPARE_EQUAL, subscript_expr(state, guarded.memlet, d),
          expr_binary(state, OP_SMAX, expr_of_poly(state, container->extent[d]), expr_constant(state, INDEX_TYPE, 0)));
      Tasklet test = {tasklet->domain,
                      memlet_create(state, lifter->verdict, NULL),
                      expr_constant(state, BOOL_TYPE, 1),
                      expr_both(state, guarded.condition, outside),
                      tasklet->may_be_cut,
                      .location = tasklet->location};
      PUSH(lifter->arena, tests, scope_tasklet(state, tasklet_create(state, test)));
    }
  }
  PUSH(lifter->arena, tests, scope_tasklet(state, tasklet));
  return scope_sequence(state, tests);
}

/* Tests on data move into an inspector, which runs them all before the state changes anything. */
void extract_inspectors(Lifter *lifter) {
  State *state = lifter->state;
  const Scope *tested =
      lifter->unchecked_rows.count ? scope_map(state, state->root, 0, test_rows, lifter) : state->root;
  if (!scope_writes(tested, lifter->verdict)) return;
  Table tests = {0}, rest = {0};
  TaskletList tasklets = scope_tasklets(state, tested);
  Location location = {0};
  EACH(tasklet, tasklets) {
    table_add(lifter->arena, tasklet_writes(tasklet, lifter->verdict) ? &tests : &rest, tasklet);
    if (!location.line && tasklet_writes(tasklet, lifter->verdict)) location = tasklet->location;
  }
  const Scope *inspector = inspector_slice(state, tested, &tests);
  if (!inspector) {
    EACH(container, lifter->unchecked_rows) demote(lifter, container->bases[0]->value);
    EACH(effect, lifter->effects) {
      Table one = {0};
      if (effect->kind != EFFECT_ERROR || !effect->scope || lifter->unchecked_rows.count) continue;
      table_add(lifter->arena, &one, effect->scope->tasklet);
      if (inspector_slice(state, tested, &one)) continue;
      if (effect->target)
        demote(lifter, effect->target);
      else
        refuse(lifter, REFUSE_EXIT, effect->value);
    }
    if (!lifter_has_failed(lifter)) refuse(lifter, REFUSE_EXIT, NULL);
    return;
  }
  const char *failure = lifter->row_lengths.count ? "the rows differ in length, or the data leads to an error exit"
                        : lifter->likely_entries.count
                            ? "a table of offsets has changed, or the data leads to an error exit"
                            : "the data leads to an error exit, or out of a row";
  Check *check = state_add_check(state, CHECK_INSPECTOR, location, failure);
  check->inspector = inspector;
  check->verdict = lifter->verdict;
  lifter->with_errors = state->root;
  state->root = scope_filter(state, tested, &rest);
}
