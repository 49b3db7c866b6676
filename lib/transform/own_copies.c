/* Gives each iteration of a loop its own copy of the elements of an array that it works on. What it reads before it
 * writes is copied in first, and what no later iteration writes again is copied back last.
 *
 *   for i: { for k = 1:n: w[k] = f(i, w[k - 1]); b[i] = w[n - 1]; }
 *
 * becomes a loop whose iterations are independent: each reads w[0], which none writes, and only the last stores w[1:n].
 *
 * No value may pass from one iteration to another. That often depends on the sizes, as when one bound is loaded from
 * `nx` and another from `points`, so the guard turns away those at which it would. */
#include "sluice/transform.h"

/* In a gang, stores to all fields of a record are joined if they stand in one piece of code. */
static const Scope *unwind_fields(State *state, const Scope *loop) {
  const Scope *fields = scope_is_innermost(loop) && loop->trips <= TINY_LOOP && loop->children.count == 1
                            ? unwind_loop(state, loop).result
                            : NULL;
  return fields ? fields : loop;
}

/* Copies the elements that the map relates to each iteration. */
static const Scope *copy_between(State *state, const Scope *loop, const Container *array, const Container *own,
                                 isl_map *elements, bool is_back) {
  int first = loop->depth + 1, depth = first + array->rank, dims[MAX_DEPTH];
  for (int d = 0; d < array->rank; d++) dims[d] = first + d;
  const Memlet *outside = memlet_of_counters(state, array, depth, dims),
               *inside = memlet_of_counters(state, own, depth, NULL);
  isl_set *domain = KEEP(state->arena, set_tidy(isl_set_flatten(isl_map_wrap(COPY(elements)))));
  if (!domain || set_is_empty(domain)) return NULL;
  Tasklet copy = {domain, is_back ? outside : inside, expr_read(state, is_back ? inside : outside),
                  .location = loop->location};
  const Scope *loops =
      drop_single_iterations(state, in_element_loops(state, tasklet_create(state, copy), first), false);
  return is_back ? scope_map_loops(state, loops, unwind_fields) : loops;
}

typedef struct {
  isl_set *usual; /* The conditions of the tasklets hold, and each loop is long if it can be. */
  isl_set *busy;  /* No loop is empty that need not be. */
} Sizes;

static Sizes sizes_of(State *state, const Scope *loop) {
  isl_set *usual = isl_set_params(state_universe(state, 0)), *busy = COPY(usual);
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    if (!table_add(state->arena, &seen, tasklet->domain)) continue;
    usual = sizes_beyond(usual, tasklet->domain, TINY_LOOP);
    if (!set_is_polyhedron(tasklet->domain)) continue;
    isl_set *bounds =
        isl_set_drop_constraints_not_involving_dims(COPY(tasklet->domain), isl_dim_set, 0, tasklet->depth);
    busy = sizes_beyond(busy, KEEP(state->arena, bounds), 0);
  }
  return (Sizes){KEEP(state->arena, usual), KEEP(state->arena, busy)};
}

/* From each iteration to those in earlier runs of the loop, as far out as the loops around it hold no other use of the
 * array. */
static __isl_give isl_map *earlier_runs(State *state, const Scope *loop, const Container *array) {
  isl_map *pairs = KEEP(state->arena, isl_map_universe(isl_space_map_from_set(state_space(state, loop->depth + 1))));
  isl_map *earlier = isl_map_empty(isl_map_get_space(pairs));
  for (const Scope *around = parent_of(state->root, loop);
       around && around->kind == SCOPE_LOOP && around->loop == LOOP_COUNTED && !around->is_threaded &&
       !scope_uses(scope_replace(state, around, loop, NULL), array);
       around = parent_of(state->root, around)) {
    int dim = around->depth;
    earlier =
        isl_map_union(earlier, isl_map_order_gt(map_equate_outer(COPY(pairs), dim), isl_dim_in, dim, isl_dim_out, dim));
  }
  return earlier;
}

typedef struct {
  isl_map *first, *last; /* From iterations to the elements that they copy in, and back. */
  isl_set *sizes;        /* At which that is right; null for all. */
} Copies;

/* Sizes outside the violation, with the usual ones among them, and in one piece if possible: the copies would otherwise
 * get a case for each way in which a loop can be empty. Null if the usual sizes all lie in the violation. */
static isl_set *sizes_outside(State *state, Sizes sizes, isl_set *violation) {
  isl_set *good = KEEP(state->arena, isl_set_coalesce(isl_set_subtract(COPY(sizes.usual), COPY(violation))));
  if (!good || set_was_empty(isl_set_intersect(COPY(good), isl_set_params(COPY(state->context))))) return NULL;
  good = isl_set_intersect(isl_set_gist(COPY(good), COPY(sizes.usual)), COPY(sizes.busy));
  return KEEP(state->arena, set_tidy(isl_set_subtract(good, COPY(violation))));
}

/* The sizes at which no row of the array is empty. */
static __isl_give isl_set *with_elements(State *state, const Container *array) {
  isl_set *sizes = isl_set_params(state_universe(state, 0));
  for (int d = 1; d < array->rank; d++)
    if (array->extent[d] && poly_degree(array->extent[d]) == 1)
      sizes = isl_set_intersect(
          sizes, isl_set_params(isl_pw_aff_pos_set(isl_pw_aff_from_aff(state_affine(state, array->extent[d], 0)))));
  return sizes;
}

/* Plans for iterations of which none reads what another writes, with their order given by `earlier`. Tells whether
 * that holds at usual sizes. */
static bool plan_copies(State *state, const Scope *loop, const Container *array, IterationUse use,
                        __isl_take isl_map *earlier, Copies *copies) {
  Arena *arena = state->arena;
  isl_map *later = KEEP(arena, isl_map_apply_range(isl_map_reverse(COPY(earlier)), COPY(use.written)));
  isl_map *shared = isl_map_union(isl_map_apply_range(earlier, COPY(use.written)), COPY(later));
  isl_set *violation = isl_map_params(isl_map_intersect(COPY(use.exposed), shared));
  violation = KEEP(arena, isl_set_coalesce(isl_set_union(violation, COPY(use.unclear))));
  bool is_exposed = isl_map_plain_is_empty(use.exposed) != isl_bool_true, is_violated = !set_is_empty(violation);
  Sizes all = is_exposed || is_violated ? sizes_of(state, loop) : (Sizes){0};
  isl_set *sizes = NULL;
  /* A read that only some sizes expose is more likely never exposed than worth a copy. */
  if (is_exposed)
    sizes = sizes_outside(state, all, KEEP(arena, isl_set_union(COPY(violation), isl_map_params(COPY(use.exposed)))));
  if (!sizes && is_violated) sizes = sizes_outside(state, all, violation);
  if (!sizes && is_violated) return false;
  /* Accesses that data picks are clear only where the rows are empty, and such sizes are of no use. */
  if (sizes && set_was_empty(isl_set_intersect(isl_set_intersect(isl_map_params(COPY(use.written)), COPY(sizes)),
                                               with_elements(state, array))))
    return false;
  isl_map *first = COPY(use.exposed), *last = COPY(use.written);
  if (sizes) {
    first = isl_map_coalesce(isl_map_intersect_params(first, COPY(sizes)));
    last = isl_map_coalesce(isl_map_intersect_params(last, COPY(sizes)));
  }
  *copies = (Copies){KEEP(arena, first), KEEP(arena, isl_map_subtract(last, COPY(later))), sizes};
  return true;
}

Outcome privatize_whole(State *state, const Scope *loop, const Container *container) {
  Arena *arena = state->arena;
  int rank = loop->depth + 1 + container->rank;
  /* The lanes of a gang need one more dimension. */
  if (rank >= MAX_RANK || container->is_value || container->storage == STORAGE_OUTPUT ||
      !scope_writes(loop, container) || lies_in_while_loop(state, loop))
    return refused("that is no array which its iterations write");
  IterationUse use = use_in_iterations(state, loop, container);
  isl_map *in_run = KEEP(arena, earlier_iterations(state, loop->depth)),
          *outside = KEEP(arena, earlier_runs(state, loop, container));
  Copies copies;
  if (!plan_copies(state, loop, container, use, isl_map_union(COPY(in_run), COPY(outside)), &copies) &&
      (isl_map_plain_is_empty(outside) == isl_bool_true ||
       !plan_copies(state, loop, container, use, COPY(in_run), &copies)))
    return refused("an iteration may read what another has written");
  Container *own = state_add_container(state, STORAGE_TRANSIENT, container->type, rank,
                                       arena_format(arena, "%s.private", container->name));
  own->is_expanded = true;
  /* Nothing else bounds an element that data picks. */
  for (int d = 0; d < container->rank && container->storage == STORAGE_TRANSIENT; d++)
    own->extent[loop->depth + 1 + d] = container->extent[d];
  const Scope *body = expand_uses(state, scope_body(state, loop), container, own);
  if (copies.sizes)
    body = assume_sizes(state, body, copies.sizes, loop->location,
                        arena_format(arena, "'%s' may be read before it is written", container->name));
  const Scope *copy_in = copy_between(state, loop, container, own, copies.first, false);
  body = scope_pair(state, copy_in, body);
  /* The next run of the loop may copy in what this one leaves. */
  if (container->storage == STORAGE_MEMORY || copy_in ||
      scope_reads(scope_replace(state, state->root, loop, NULL), container))
    body = scope_pair(state, body, copy_between(state, loop, container, own, copies.last, true));
  return (Outcome){.result = scope_loop(state, loop, loop->depth, body)};
}
