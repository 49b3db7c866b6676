/* Keeps the few elements of an array that one iteration of a loop works on in a private array, for as long as that
 * iteration runs. In a gang, the fields of records are then shuffled apart once, and not in each inner iteration.
 *
 *   for i: for t: p[i].v += f(p[i].x);     =>     for i: { x = p[i].x; v = p[i].v; for t: v += f(x); p[i].v = v; }
 *
 * An element is copied in only if the iteration is certain to touch it or elements on both sides, and back only if it
 * is certain to write it. One that data decides about stays where it is. */
#include "sluice/transform.h"

enum { MAX_ELEMENTS = 32 };

/* Each subscript is a key, which is the same function of the outer counters in all memlets, plus a small offset. */
typedef struct {
  State *state;
  const Container *array, *own;
  int depth; /* Of the loop's body. */
  isl_aff *keys[MAX_RANK];
  Table held, left;                                          /* The memlets that have that key. */
  isl_map *read, *written, *surely_touched, *surely_written; /* From iterations to offsets. */
  isl_set *spared;                                           /* Null, or the offsets that stay in the array. */
} Holding;

static isl_aff *key_of(Holding *holding, isl_aff *subscript) {
  int inner = isl_aff_dim(subscript, isl_dim_in) - holding->depth;
  isl_aff *key = isl_aff_set_constant_si(isl_aff_drop_dims(COPY(subscript), isl_dim_in, holding->depth, inner), 0);
  return KEEP(holding->state->arena, isl_aff_align_params(key, isl_set_get_space(holding->state->context)));
}

static bool has_common_key(Holding *holding, const Memlet *memlet) {
  for (int d = 0; d < memlet->container->rank; d++) {
    isl_aff *subscript = KEEP(holding->state->arena, pw_aff_single(memlet->subscripts[d].affine));
    if (memlet->subscripts[d].computed || !aff_is_linear(subscript)) return false;
    isl_aff *key = key_of(holding, subscript);
    if (!holding->keys[d]) holding->keys[d] = key;
    if (isl_aff_plain_is_equal(key, holding->keys[d]) != isl_bool_true) return false;
  }
  return true;
}

static __isl_give isl_pw_aff *offset_of(const Holding *holding, const Memlet *memlet, int d, int depth) {
  isl_aff *key = isl_aff_add_dims(COPY(holding->keys[d]), isl_dim_in, (unsigned)(depth - holding->depth));
  return isl_pw_aff_sub(COPY(memlet->subscripts[d].affine), isl_pw_aff_from_aff(key));
}

static void include(State *state, isl_map **all, isl_map *more) {
  *all = KEEP(state->arena, isl_map_coalesce(isl_map_union(COPY(*all), COPY(more))));
}

static bool note_accesses(Holding *holding, const Tasklet *tasklet) {
  State *state = holding->state;
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets) {
    if (guarded.memlet->container != holding->array) continue;
    if (!has_common_key(holding, guarded.memlet)) {
      if (guarded.memlet == tasklet->write) return false;
      continue;
    }
    isl_map *offsets = isl_map_from_domain(COPY(tasklet->domain));
    for (int d = 0; d < holding->array->rank; d++)
      offsets = isl_map_flat_range_product(offsets,
                                           isl_map_from_pw_aff(offset_of(holding, guarded.memlet, d, tasklet->depth)));
    offsets =
        KEEP(state->arena, isl_map_project_out(offsets, isl_dim_in, holding->depth, tasklet->depth - holding->depth));
    if (holding->spared && set_is_subset(KEEP(state->arena, isl_map_range(COPY(offsets))), holding->spared)) {
      if (table_get(&holding->held, guarded.memlet)) return false;
      table_add(state->arena, &holding->left, guarded.memlet);
      continue;
    }
    if (table_get(&holding->left, guarded.memlet)) return false;
    table_add(state->arena, &holding->held, guarded.memlet);
    bool is_write = guarded.memlet == tasklet->write;
    if (is_write) include(state, &holding->written, offsets);
    if (!is_write || tasklet_reads(tasklet, holding->array)) include(state, &holding->read, offsets);
    if (!tasklet->may_be_cut && !guarded.condition) include(state, &holding->surely_touched, offsets);
    if (is_write && tasklet_always_runs(tasklet)) include(state, &holding->surely_written, offsets);
  }
  return true;
}

/* Whether no read that stays in the array can meet an element that is written. */
static bool others_are_apart(Holding *holding, TaskletList tasklets) {
  State *state = holding->state;
  isl_set *written = isl_set_empty(state_space(state, holding->array->rank)), *read = COPY(written);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != holding->array || table_get(&holding->left, access.memlet) ||
          (!access.is_write && table_get(&holding->held, access.memlet)))
        continue;
      isl_set **all = access.is_write ? &written : &read;
      *all = isl_set_union(*all, isl_map_range(COPY(access.relation)));
    }
  }
  return set_was_empty(isl_set_intersect(written, read));
}

static void to_own(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  const Holding *holding = user;
  for (int d = 0; d < holding->depth; d++)
    subscripts[d].affine = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, tasklet->depth, d)));
  for (int d = 0; d < old->container->rank; d++)
    subscripts[holding->depth + d].affine = KEEP(state->arena, offset_of(holding, old, d, tasklet->depth));
}

/* Copies the element at those offsets, in the iterations that `wanted` relates to it. */
static const Scope *copy_element(Holding *holding, isl_map *wanted, const int64_t *offsets, bool is_back,
                                 Location location) {
  State *state = holding->state;
  Subscript outside[MAX_RANK] = {0}, inside[MAX_RANK] = {0};
  wanted = COPY(wanted);
  for (int d = 0; d < holding->array->rank; d++) {
    wanted = isl_map_fix_si(wanted, isl_dim_out, d, (int)offsets[d]);
    outside[d].affine =
        KEEP(state->arena, isl_pw_aff_from_aff(isl_aff_add_constant_si(COPY(holding->keys[d]), (int)offsets[d])));
  }
  Tasklet copy = {KEEP(state->arena, set_tidy(isl_map_domain(wanted))), .location = location, .depth = holding->depth};
  if (!copy.domain || set_is_empty(copy.domain)) return NULL;
  const Memlet *element = memlet_create(state, holding->array, outside);
  to_own(state, &copy, element, inside, holding);
  const Memlet *kept = memlet_create(state, holding->own, inside);
  copy.write = is_back ? element : kept;
  copy.value = expr_read(state, is_back ? kept : element);
  return scope_tasklet(state, tasklet_create(state, copy));
}

/* The box around the offsets. Gives its volume, or 0 if that is large. */
static int find_box(Holding *holding, int64_t *low, int64_t *extent) {
  isl_set *offsets = KEEP(holding->state->arena, isl_map_range(COPY(holding->surely_touched)));
  int volume = 1;
  for (int d = 0; d < holding->array->rank; d++) {
    int64_t high;
    if (!set_constant_bounds(offsets, d, &low[d], &high) || low[d] < -INT16_MAX || high > INT16_MAX) return 0;
    extent[d] = high - low[d] + 1;
    if ((volume *= (int)extent[d]) > MAX_ELEMENTS) return 0;
  }
  return volume;
}

/* What lies between two elements of one row can be read too. */
static isl_map *with_gaps_filled(State *state, isl_map *touched) {
  int last = isl_map_dim(touched, isl_dim_out) - 1;
  if (last < 0) return touched;
  isl_map *row = map_equate_outer(isl_map_universe(isl_space_map_from_set(state_space(state, last + 1))), last);
  isl_map *later = KEEP(state->arena, isl_map_order_le(row, isl_dim_in, last, isl_dim_out, last));
  return KEEP(state->arena,
              isl_map_coalesce(isl_map_intersect(isl_map_apply_range(COPY(touched), COPY(later)),
                                                 isl_map_apply_range(COPY(touched), isl_map_reverse(COPY(later))))));
}

static bool survey_accesses(Holding *holding, TaskletList tasklets) {
  State *state = holding->state;
  holding->held = holding->left = (Table){0};
  holding->read = holding->written = holding->surely_touched = holding->surely_written =
      KEEP(state->arena, isl_map_from_domain_and_range(isl_set_empty(state_space(state, holding->depth)),
                                                       state_universe(state, holding->array->rank)));
  /* The writes give the key. */
  EACH(tasklet, tasklets)
    if (tasklet_writes(tasklet, holding->array) && !has_common_key(holding, tasklet->write)) return false;
  EACH(tasklet, tasklets)
    if (!note_accesses(holding, tasklet)) return false;
  holding->surely_touched = with_gaps_filled(state, holding->surely_touched);
  return others_are_apart(holding, tasklets);
}

/* The offsets that some iteration may read and need not touch, or may write and need not. */
static isl_set *unsure_offsets(const Holding *holding) {
  isl_map *unsure = isl_map_union(isl_map_subtract(COPY(holding->read), COPY(holding->surely_touched)),
                                  isl_map_subtract(COPY(holding->written), COPY(holding->surely_written)));
  isl_set *offsets = isl_map_range(unsure);
  return KEEP(holding->state->arena,
              isl_set_project_out(offsets, isl_dim_param, 0, isl_set_dim(offsets, isl_dim_param)));
}

/* Whether no memlet that is held has an element in common with one that is left. */
static bool holds_only_sure_ones(const Holding *holding) {
  isl_set *held = isl_map_range(isl_map_union(COPY(holding->read), COPY(holding->written)));
  return set_was_empty(isl_set_intersect(held, COPY(holding->spared))) &&
         isl_map_is_empty(holding->written) == isl_bool_false;
}

Outcome hold_elements(State *state, const Scope *loop, const Container *array) {
  Holding holding = {state, array, .depth = loop->depth + 1};
  /* The lanes of a gang need one more dimension. */
  if (array->storage != STORAGE_MEMORY || holding.depth + array->rank >= MAX_RANK || !scope_writes(loop, array))
    return refused("that is no array of the program which the loop writes");
  TaskletList tasklets = scope_tasklets(state, loop);
  bool is_regular = survey_accesses(&holding, tasklets);
  if (is_regular && !set_is_empty(holding.spared = unsure_offsets(&holding)) &&
      !(holding.spared && survey_accesses(&holding, tasklets) && holds_only_sure_ones(&holding)))
    return refused("data decides which of its elements an iteration touches");
  int64_t low[MAX_RANK] = {0}, extent[MAX_RANK] = {0}, offsets[MAX_RANK] = {0};
  int volume = is_regular ? find_box(&holding, low, extent) : 0;
  if (!volume) return refused("an iteration touches more than a few neighbouring elements of it");
  Container *own = state_add_value(state, array->type, holding.depth + array->rank,
                                   arena_format(state->arena, "%s.held", array->name));
  holding.own = own;
  const Scope *in = NULL, *out = NULL;
  for (int i = 0; i < volume; i++) {
    int64_t rest = i;
    for (int d = array->rank - 1; d >= 0; d--) {
      offsets[d] = low[d] + rest % MAX(1, extent[d]);
      rest /= MAX(1, extent[d]);
    }
    in = scope_pair(state, in, copy_element(&holding, holding.read, offsets, false, loop->location));
    out = scope_pair(state, out, copy_element(&holding, holding.written, offsets, true, loop->location));
  }
  const Scope *body = replace_memlets(state, scope_body(state, loop), array, &holding.held, own, to_own, &holding);
  return (Outcome){.result = scope_loop(state, loop, loop->depth, scope_pair(state, scope_pair(state, in, body), out))};
}
