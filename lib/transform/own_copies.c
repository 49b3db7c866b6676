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

/* Copies the elements that the map relates to each iteration. */
static const Scope *copy_between(State *state, const Scope *loop, const Container *array, const Container *own,
                                 __isl_take isl_map *elements, bool is_back) {
  int first = loop->depth + 1, depth = first + array->rank, dims[MAX_DEPTH];
  for (int d = 0; d < array->rank; d++) dims[d] = first + d;
  const Memlet *outside = memlet_of_counters(state, array, depth, dims),
               *inside = memlet_of_counters(state, own, depth, NULL);
  isl_set *domain = KEEP(state->arena, set_tidy(isl_set_flatten(isl_map_wrap(elements))));
  if (!domain || set_is_empty(domain)) return NULL;
  Tasklet copy = {domain, is_back ? outside : inside, expr_read(state, is_back ? inside : outside),
                  .location = loop->location};
  return drop_single_iterations(state, in_element_loops(state, tasklet_create(state, copy), first), false);
}

/* The sizes at which all of the loop has work, and no loop in it is short that need not be. */
static __isl_give isl_set *usual_sizes(State *state, const Scope *loop) {
  isl_set *sizes = isl_set_params(COPY(state->context));
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (table_add(state->arena, &seen, tasklet->domain)) sizes = sizes_beyond(sizes, tasklet->domain, TINY_LOOP);
  return sizes;
}

/* From each iteration to what the loop writes in later iterations of the loops around it, as far as those hold no
 * other use of the array. */
static __isl_give isl_map *written_in_later_runs(State *state, const Scope *loop, const Container *array,
                                                 isl_map *written) {
  isl_map *pairs = isl_map_universe(isl_space_map_from_set(state_space(state, loop->depth + 1)));
  isl_map *later = isl_map_empty(isl_map_get_space(KEEP(state->arena, pairs)));
  for (const Scope *around = parent_of(state->root, loop);
       around && around->kind == SCOPE_LOOP && around->loop == LOOP_COUNTED && !around->is_threaded &&
       !scope_uses(scope_replace(state, around, loop, NULL), array);
       around = parent_of(state->root, around)) {
    int dim = around->depth;
    later =
        isl_map_union(later, isl_map_order_lt(map_equate_outer(COPY(pairs), dim), isl_dim_in, dim, isl_dim_out, dim));
  }
  return isl_map_apply_range(later, COPY(written));
}

Outcome privatize_whole(State *state, const Scope *loop, const Container *container) {
  Arena *arena = state->arena;
  int rank = loop->depth + 1 + container->rank;
  /* The lanes of a gang need one more dimension. */
  if (rank >= MAX_RANK || container->is_value || container->storage == STORAGE_OUTPUT ||
      !scope_reads(loop, container) || hottest_site(state, loop)->tasklet->may_be_cut)
    return refused("that is no array which its iterations write and then read");
  IterationUse use = use_in_iterations(state, loop, container);
  isl_map *earlier = KEEP(arena, earlier_iterations(state, loop->depth));
  isl_map *written_later = KEEP(arena, isl_map_apply_range(isl_map_reverse(COPY(earlier)), COPY(use.written)));
  isl_map *by_others =
      KEEP(arena, isl_map_union(isl_map_apply_range(COPY(earlier), COPY(use.written)), COPY(written_later)));
  isl_set *violation =
      isl_set_union(isl_map_params(isl_map_intersect(COPY(use.exposed), COPY(by_others))), COPY(use.unclear));
  violation = KEEP(arena, isl_set_coalesce(violation));
  isl_map *needed = use.exposed;
  if (isl_map_plain_is_empty(needed) != isl_bool_true || !set_is_empty(violation)) {
    isl_set *usual = KEEP(arena, isl_set_subtract(usual_sizes(state, loop), COPY(violation)));
    if (!usual || set_is_empty(usual)) return refused("an iteration may read what another has written");
    /* Reads that only odd sizes expose are not worth a copy. */
    if (map_was_empty(isl_map_intersect_params(COPY(needed), COPY(usual)))) {
      violation = KEEP(arena, isl_set_coalesce(isl_set_union(COPY(violation), isl_map_params(COPY(needed)))));
      by_others = needed;
    }
    needed = KEEP(arena, isl_map_subtract(COPY(needed), COPY(by_others)));
  }
  Container *own = state_add_container(state, STORAGE_TRANSIENT, container->type, rank,
                                       arena_format(arena, "%s.private", container->name));
  own->is_expanded = true;
  const Scope *copy_in = copy_between(state, loop, container, own, COPY(needed), false);
  const Scope *body = scope_pair(state, copy_in, expand_uses(state, scope_body(state, loop), container, own));
  if (container->storage == STORAGE_MEMORY || scope_reads(scope_replace(state, state->root, loop, NULL), container)) {
    isl_map *last = isl_map_subtract(COPY(use.written), COPY(written_later));
    if (!copy_in) last = isl_map_subtract(last, written_in_later_runs(state, loop, container, use.written));
    body = scope_pair(state, body, copy_between(state, loop, container, own, last, true));
  }
  if (violation && !set_is_empty(violation))
    state_add_check(state, CHECK_SYMBOLS, loop->location,
                    arena_format(arena, "'%s' is read before it is written", container->name))
        ->violation = violation;
  return (Outcome){.result = scope_loop(state, loop, loop->depth, body)};
}
