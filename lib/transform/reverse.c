/* Turns round a loop that walks down its arrays, so that it has the shape that all other rewrites expect. */
#include "sluice/transform.h"

isl_aff *falling_subscript(State *state, const Scope *loop) {
  isl_aff *found = NULL;
  bool is_written = false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses)
      for (int d = 0; !access.memlet->container->is_value && d < access.memlet->container->rank; d++) {
        isl_aff *subscript = KEEP(state->arena, pw_aff_single(access.memlet->subscripts[d].affine));
        int64_t step = subscript ? aff_coefficient(subscript, loop->depth) : 0;
        if (step > 0) return NULL;
        /* With the subscripts of their results for counters, neighbouring nests line up. */
        if (step != -1 || !aff_is_linear(subscript) || (is_written && !access.is_write)) continue;
        found = subscript;
        is_written = access.is_write;
      }
  }
  int inner = found ? isl_aff_dim(found, isl_dim_in) - loop->depth - 1 : 0;
  return found ? KEEP(state->arena, isl_aff_drop_dims(COPY(found), isl_dim_in, loop->depth + 1, inner)) : NULL;
}

typedef struct {
  int dim;
  isl_aff *counter; /* The new one in terms of the old; as a mirror, also the old one in terms of the new. */
  Table values;     /* Those that have an element for each iteration. */
} Mirror;

static const Memlet *by_new_counter(Rewrite *rewrite, const Memlet *memlet) {
  const Mirror *mirror = rewrite->user;
  if (!table_get(&mirror->values, memlet->container)) return memlet;
  Subscript subscripts[MAX_RANK];
  memcpy(subscripts, memlet->subscripts, sizeof(Subscript) * (size_t)memlet->container->rank);
  isl_aff *counter = state_counter(rewrite->state, isl_pw_aff_dim(subscripts[0].affine, isl_dim_in), mirror->dim);
  subscripts[mirror->dim].affine = KEEP(rewrite->state->arena, isl_pw_aff_from_aff(counter));
  return memlet_create(rewrite->state, memlet->container, subscripts);
}

static const Scope *mirror_tasklet(State *state, const Tasklet *tasklet, void *user) {
  Mirror *mirror = user;
  isl_aff *old = isl_aff_align_params(COPY(mirror->counter), isl_set_get_space(state->context));
  old = isl_aff_add_dims(old, isl_dim_in, tasklet->depth - mirror->dim - 1);
  isl_multi_aff *to_old =
      isl_multi_aff_set_at(state_coordinates(state, tasklet->depth, tasklet->depth), mirror->dim, old);
  const Tasklet *moved = tasklet_reindex(state, tasklet, to_old, NULL);
  if (!moved) return NULL;
  /* Renaming the elements of its own values leaves each instance what it was, so the history still holds. */
  Tasklet renamed = *tasklet_rewrite(&(Rewrite){state, mirror, .memlet = by_new_counter}, moved);
  renamed.previous = moved->previous;
  renamed.to_previous = moved->to_previous;
  return scope_tasklet(state, arena_copy(state->arena, &renamed, sizeof renamed));
}

Outcome reverse_loop(State *state, const Scope *loop) {
  Mirror mirror = {loop->depth, .counter = falling_subscript(state, loop)};
  if (!mirror.counter) return refused("it does not walk down its arrays");
  Outcome outcome = refused("its iterations depend on each other");
  if (loop_carries(state, loop, CARRIES_ANY, &outcome.obstacle)) return outcome;
  ContainerList values = local_values(state, loop);
  EACH(value, values) table_add(state->arena, &mirror.values, value);
  return (Outcome){.result = scope_map(state, loop, 0, mirror_tasklet, &mirror)};
}
