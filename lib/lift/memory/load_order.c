/* Orders the guard's loads, so that the original would make each of them, at that address.
 *
 * The model says when a witness of a load runs. That is true only if nothing that runs before the witness leaves the
 * model: takes an error exit, wraps around, or overwrites a cell that the address or the condition was taken from. The
 * checks against all that run as soon as their own loads have been made. But the check for the whole region may need
 * this very load, as a bound or a stride. What runs before the witness cannot, so that part gets a check of its own.
 *
 *   for (k = 0; k < count; k++) slots[k] = fresh;      the guard loads *current,
 *   rows = (*current)->rows;                           tests that it lies outside slots[0:count],
 *   for (k = 0; k < rows; k++) slots[k] = NULL;        loads rows, and only then tests slots[0:rows].
 */
#include "../lifter.h"
#include "sluice/guard.h"

typedef struct {
  Lifter *lifter;
  int stages;
  Table needs;     /* From each load that has a stage to those that it relies on, directly or not. */
  Table inspected; /* From error effects to their instances that an inspector of a part has seen. */
} Order;

/* An attempt to make one load the next. */
typedef struct {
  Order *order;
  Lifter *lifter;
  const Witness *witness;
  Needs needs;
  Table errors; /* The tasklets that a new inspector is for. */
  Table owners; /* From tasklets to their effects. */
} Attempt;

/* A key for the table of hints that is not the load itself. */
static const void *witness_key(LLVMValueRef load) { return LLVMGetOperandUse(load, 0); }

bool is_barred_witness(const Lifter *lifter, LLVMValueRef load) {
  return table_get(lifter->demoted, witness_key(load)) != NULL;
}

/* The instances that are no later than some instance of the witness, or earlier, in the first `depth` loops. */
static __isl_give isl_set *following(const Witness *witness, int depth, int own_depth, bool is_strict) {
  isl_set *own = set_at_depth(COPY(witness->instances), depth);
  isl_map *later = (is_strict ? isl_map_lex_lt : isl_map_lex_le)(isl_set_get_space(own));
  return set_at_depth(isl_set_apply(own, later), own_depth);
}

static bool may_precede(const Witness *witness, Place place) {
  return place.position < witness->place.position || common_loop(place.block->loop, witness->block->loop)->loop;
}

/* The instances at `place` that run before the first of the witness, or a few more. Null if there are none. */
static isl_set *before_witness(Lifter *lifter, const Witness *witness, Place place, isl_set *instances) {
  if (!instances || !may_precede(witness, place)) return NULL;
  const LoopModel *around = common_loop(place.block->loop, witness->block->loop);
  /* A loop that became a nest has other counters now. Each of its blocks runs in each iteration. */
  int depth = around->unfolded ? around->dim : around->depth, own_depth = set_depth(instances);
  isl_set *part =
      place.position < witness->place.position ? COPY(instances) : isl_set_empty(isl_set_get_space(instances));
  for (const LoopModel *loop = common_loop(place.block->loop, witness->place.block->loop); loop != around;
       loop = loop->parent)
    if (!loop->unfolded && !loop->rows)
      part = isl_set_intersect(part,
                               isl_pw_aff_zero_set(poly_function(lifter, iteration_number(lifter, loop), own_depth)));
  if (depth) {
    part = isl_set_union(isl_set_subtract(part, following(witness, depth, own_depth, true)),
                         isl_set_subtract(COPY(instances), following(witness, depth, own_depth, false)));
    part = isl_set_intersect_params(part, isl_set_params(COPY(witness->instances)));
  }
  part = KEEP(lifter->arena, set_tidy(part));
  return !part || set_is_empty(part) ? NULL : part;
}

static bool are_staged(const Needs *needs) {
  EACH(load, needs->loads)
    if (!load->load.stage) return false;
  return !needs->is_last;
}

/* Relies on the check if it can run before the load, and tells whether it can. */
static bool rely_on(Attempt *attempt, const Check *check) {
  Needs own = {.state = attempt->lifter->state};
  need_check(&own, check);
  if (!are_staged(&own)) return false;
  need_check(&attempt->needs, check);
  return true;
}

static bool exclude_departures(Attempt *attempt) {
  Lifter *lifter = attempt->lifter;
  EACH(departure, lifter->departures) {
    const Check *whole = departure.check;
    if (!may_precede(attempt->witness, departure.place) || rely_on(attempt, whole)) continue;
    isl_set *part = before_witness(lifter, attempt->witness, departure.place, departure.instances);
    isl_set *violation = part ? possible_part(lifter, isl_set_params(COPY(part))) : NULL;
    if (!violation) continue;
    if (rely_on(attempt, &(Check){CHECK_SYMBOLS, .violation = violation}))
      assume_outside(lifter, COPY(violation), whole->location, whole->failure);
    /* A value that is computed from a later load, as the step of a counter may be, cannot have led here. */
    else if (departure.is_exit)
      return false;
  }
  return true;
}

/* The elements that some instances of the reference touch. Null unless isl can bound them. */
static __isl_give isl_set *elements_of(Lifter *lifter, const Reference *reference, isl_set *instances) {
  isl_map *relation = isl_map_from_domain(COPY(instances));
  for (int d = 0; d < reference->container->rank; d++) {
    if (!poly_is_affine(lifter, reference->subscripts[d])) return (isl_set *)isl_map_free(relation);
    isl_pw_aff *subscript = poly_function(lifter, reference->subscripts[d], set_depth(instances));
    relation = isl_map_flat_range_product(relation, isl_map_from_pw_aff(subscript));
  }
  isl_set *elements = isl_set_coalesce(isl_map_range(relation));
  return isl_set_is_bounded(elements) == isl_bool_true ? elements : isl_set_free(elements);
}

/* Whether the test of `written` against a cell, which planning the guard will add, comes before the load. */
static bool has_early_footprint(Attempt *attempt, const Container *written) {
  State *state = attempt->lifter->state;
  isl_set *elements = KEEP(state->arena, elements_used(state, state->root, written));
  return isl_set_is_bounded(elements) == isl_bool_true && !written->rows &&
         rely_on(attempt, &(Check){CHECK_SYMBOLS, .violation = elements, .first = written});
}

/* Keeps the stores before the witness away from `part`, which is what the guard has read of `read`. */
static bool exclude_stores(Attempt *attempt, const Container *read, const Container *part) {
  Lifter *lifter = attempt->lifter;
  State *state = lifter->state;
  EACH(write, lifter->references) {
    const Container *written = write->container;
    if (!write->is_write || !table_get(&read->may_see, written) || write->place.position > read->last_use) continue;
    isl_set *instances = before_witness(lifter, attempt->witness, write->place, write->domain);
    if (!instances || (read->is_hoisted && has_early_footprint(attempt, written))) continue;
    isl_set *elements = part && !written->rows ? elements_of(lifter, write, instances) : NULL;
    if (!elements) return false;
    Check *check = state_add_check(state, CHECK_APART, written->location,
                                   arena_format(lifter->arena, "'%s' overlaps '%s'", written->name, read->name));
    check->first = part_of_container(state, written, elements);
    check->second = part;
    if (!rely_on(attempt, check)) return false;
  }
  return true;
}

static bool is_data_exit(const Effect *effect) {
  return effect->kind == EFFECT_ERROR && !effect->target && effect->scope;
}

static const Scope *keep_early_part(State *state, const Tasklet *tasklet, void *user) {
  Attempt *attempt = user;
  const Effect *effect = table_get(&attempt->owners, tasklet);
  if (!effect || effect->write || (effect->kind == EFFECT_ERROR && !is_data_exit(effect))) return NULL;
  Tasklet model = *tasklet;
  model.domain =
      before_witness(attempt->lifter, attempt->witness, effect->place, effect_instances(attempt->lifter, effect));
  if (!model.domain) return NULL;
  const Tasklet *part = tasklet_create(state, model);
  if (is_data_exit(effect)) table_add(state->arena, &attempt->errors, part);
  return scope_tasklet(state, part);
}

static const Scope *count_trips_anew(State *state, const Scope *loop) {
  Scope model = *loop;
  model.trips = estimate_trips(scope_tasklets(state, loop), loop->depth, loop->loop == LOOP_WHILE);
  return scope_loop(state, &model, loop->depth, scope_body(state, loop));
}

/* The instances of a data exit that come before the witness, unless an inspector has already seen them. */
static isl_set *uninspected_part(const Order *order, const Witness *witness, const Effect *effect) {
  if (!is_data_exit(effect)) return NULL;
  isl_set *part = before_witness(order->lifter, witness, effect->place, effect_instances(order->lifter, effect));
  isl_set *seen = table_get(&order->inspected, effect);
  return part && seen && set_is_subset(part, seen) ? NULL : part;
}

static bool exclude_data_exits(Attempt *attempt) {
  Lifter *lifter = attempt->lifter;
  State *state = lifter->state;
  const Effect *first = NULL;
  EACH(effect, lifter->effects)
    if (!first && uninspected_part(attempt->order, attempt->witness, effect)) first = effect;
  if (!first) return true;
  EACH(effect, lifter->effects)
    if (effect->scope && effect->scope->tasklet)
      table_put(lifter->arena, &attempt->owners, effect->scope->tasklet, effect);
  const Scope *early = scope_map(state, lifter->with_errors, 0, keep_early_part, attempt);
  const Scope *slice = inspector_slice(state, early, &attempt->errors);
  if (!slice) return false;
  Check *check =
      state_add_check(state, CHECK_INSPECTOR, first->scope->tasklet->location, "the data leads to an error exit");
  check->inspector = scope_map_loops(state, slice, count_trips_anew);
  check->verdict = lifter->verdict;
  pin_check(state, check, attempt->order->stages);
  ContainerList containers = scope_containers(state, slice);
  EACH(read, containers) {
    if (read->storage != STORAGE_MEMORY) continue;
    isl_set *elements = KEEP(lifter->arena, elements_used(state, slice, read));
    bool is_known = read->may_see.count && !read->rows && isl_set_is_bounded(elements) == isl_bool_true;
    if (!exclude_stores(attempt, read, is_known ? part_of_container(state, read, COPY(elements)) : NULL) ||
        (read->rows && !exclude_stores(attempt, read->rows, NULL)))
      return false;
  }
  return rely_on(attempt, check);
}

/* The list of needs grows as it is walked. */
static bool exclude_overwrites(Attempt *attempt) {
  for (int i = 0; i < attempt->needs.loads.count; i++) {
    const Symbol *load = attempt->needs.loads.items[i];
    const Needs *further = table_get(&attempt->order->needs, load);
    for (int k = 0; further && k < further->loads.count; k++) need_symbol(&attempt->needs, further->loads.items[k]);
    const Container *cell = table_get(&attempt->lifter->origins, load);
    if (cell && !exclude_stores(attempt, cell, cell)) return false;
  }
  return true;
}

static void note_inspected(Order *order, const Witness *witness) {
  Lifter *lifter = order->lifter;
  EACH(effect, lifter->effects) {
    isl_set *part = uninspected_part(order, witness, effect), *seen = table_get(&order->inspected, effect);
    if (part)
      table_put(lifter->arena, &order->inspected, effect,
                seen ? KEEP(lifter->arena, isl_set_union(COPY(part), COPY(seen))) : part);
  }
}

/* Makes the load the next, with the checks that it needs. If it cannot be, `blocked` is the witness that is not safe
 * yet, or null if its address or condition is not known yet. */
static bool stage_load(Order *order, Symbol *symbol, const Witness **blocked) {
  Lifter *lifter = order->lifter;
  State *state = lifter->state;
  Attempt attempt = {order, lifter, .needs = {.state = state}};
  need_expr(&attempt.needs, symbol->definition);
  need_set(&attempt.needs, symbol->when);
  *blocked = NULL;
  if (!are_staged(&attempt.needs)) return false;
  int checks = state->checks.count;
  for (int i = 0; i < lifter->witnesses.count; i++) {
    attempt.witness = &lifter->witnesses.items[i];
    if (attempt.witness->symbol != symbol ||
        (exclude_departures(&attempt) && exclude_data_exits(&attempt) && exclude_overwrites(&attempt)))
      continue;
    state->checks.count = checks;
    *blocked = attempt.witness;
    return false;
  }
  for (int i = 0; i < lifter->witnesses.count; i++)
    if (lifter->witnesses.items[i].symbol == symbol) note_inspected(order, &lifter->witnesses.items[i]);
  table_put(lifter->arena, &order->needs, symbol, arena_copy(lifter->arena, &attempt.needs, sizeof(Needs)));
  symbol->load.stage = ++order->stages;
  return true;
}

/* The load without a stage whose last witness comes first, among those that have not just been tried. */
static Symbol *next_candidate(const Lifter *lifter, const Table *tried) {
  Symbol *best = NULL;
  int best_position = INT32_MAX;
  EACH(symbol, lifter->state->symbols) {
    if (symbol->kind != SYMBOL_LOAD || symbol->load.stage || table_get(tried, symbol)) continue;
    int position = symbol->load.is_late ? INT32_MAX - 1 : 0;
    EACH(witness, lifter->witnesses)
      if (witness.symbol == symbol) position = MAX(position, witness.place.position);
    if (position < best_position) best = symbol, best_position = position;
  }
  return best;
}

/* The inspector of the whole is not needed if those of its parts have seen everything. */
static void drop_repeated_inspector(Order *order, const Check *whole) {
  Lifter *lifter = order->lifter;
  bool is_repeated = whole && order->inspected.count && !lifter->row_lengths.count && !lifter->unchecked_rows.count;
  EACH(effect, lifter->effects) {
    isl_set *seen = table_get(&order->inspected, effect);
    if (is_repeated && is_data_exit(effect))
      is_repeated = seen && set_is_subset(effect_instances(lifter, effect), seen);
  }
  CheckList kept = {0};
  EACH(check, lifter->state->checks)
    if (check != whole || !is_repeated) PUSH(lifter->arena, kept, check);
  lifter->state->checks = kept;
}

void order_loads(Lifter *lifter) {
  Order order = {.lifter = lifter};
  const Check *inspection = NULL;
  EACH(check, lifter->state->checks)
    if (check->inspector) inspection = check;
  while (next_candidate(lifter, &(Table){0}) && !budget_failed(lifter->state->isl)) {
    const Witness *blocked, *first_blocked = NULL;
    Table tried = {0};
    Symbol *symbol;
    while ((symbol = next_candidate(lifter, &tried)) && !stage_load(&order, symbol, &blocked)) {
      table_add(lifter->arena, &tried, symbol);
      if (!first_blocked) first_blocked = blocked;
    }
    if (symbol) continue;
    if (!first_blocked) {
      refuse(lifter, REFUSE_POINTER, NULL);
      return;
    }
    /* The next attempt does without that witness. This one goes on, to find all the others that must go too. */
    table_add(lifter->arena, lifter->demoted, witness_key(first_blocked->load));
    lifter->must_retry = true;
    lifter->state->symbols.items[first_blocked->symbol->index]->load.stage = ++order.stages;
  }
  drop_repeated_inspector(&order, inspection);
}
