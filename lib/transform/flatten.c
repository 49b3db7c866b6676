/* Merges a perfect nest into one loop, where each row of every array begins right after the one before. */
#include "sluice/transform.h"

/* The counters of a rectangular dimension run from `low` for `count` iterations. */
typedef struct {
  isl_aff *low;
  const Poly *count;
} Side;

static Side side_of(State *state, isl_set *domain, int dim) {
  isl_aff *ends[2] = {0};
  AffList inequalities = inequalities_of(state->arena, domain);
  EACH(aff, inequalities) {
    int64_t coefficient = aff_coefficient(aff, dim);
    if (!coefficient) continue;
    isl_aff *rest = KEEP(state->arena, isl_aff_set_coefficient_si(COPY(aff), isl_dim_in, dim, 0));
    if ((coefficient != 1 && coefficient != -1) || ends[coefficient < 0] || !state_poly(state, rest)) return (Side){0};
    ends[coefficient < 0] = rest;
  }
  if (!ends[0] || !ends[1]) return (Side){0};
  const Poly *span = poly_add(state->arena, state_poly(state, ends[0]), state_poly(state, ends[1]));
  return (Side){KEEP(state->arena, isl_aff_neg(COPY(ends[0]))),
                poly_add(state->arena, span, poly_constant(state->arena, 1))};
}

static bool is_seamless(State *state, const Memlet *memlet, int dim, const Poly *columns) {
  if (!memlet_uses_dim(state, memlet, dim) && !memlet_uses_dim(state, memlet, dim + 1)) return true;
  if (memlet->container->storage != STORAGE_MEMORY) return false;
  return poly_equal(stride_bytes(state, memlet, dim),
                    poly_mul(state->arena, stride_bytes(state, memlet, dim + 1), columns));
}

typedef struct {
  isl_multi_aff *to_old;
  isl_set *domain;
} Flattening;

static const Scope *flatten_tasklet(State *state, const Tasklet *tasklet, void *user) {
  const Flattening *flattening = user;
  Tasklet model = *tasklet;
  model.domain = flattening->domain;
  model.write = memlet_pull_back(state, tasklet->write, flattening->to_old);
  model.value = expr_pull_back(state, tasklet->value, flattening->to_old);
  model.predicate = expr_pull_back(state, tasklet->predicate, flattening->to_old);
  return scope_tasklet(state, tasklet_create(state, model));
}

/* The new loop stays in the first row and runs past its end. Subscripts then name addresses and no longer elements, so
 * this is the last thing done to a nest, and only to one in which no iteration depends on another through memory. */
Outcome flatten_loop(State *state, const Scope *loop) {
  const Scope *inner = loop->children.items[0];
  int dim = loop->depth;
  if (loop->children.count != 1 || !scope_is_innermost(inner) || inner->loop != LOOP_COUNTED ||
      loop->loop != LOOP_COUNTED)
    return refused("it is no perfect nest of two counted loops");
  TaskletList tasklets = scope_tasklets(state, loop);
  isl_set *domain = KEEP(state->arena, set_tidy(COPY(tasklets.items[0]->domain)));
  Side rows = set_is_polyhedron(domain) ? side_of(state, domain, dim) : (Side){0};
  Side columns = rows.count ? side_of(state, domain, dim + 1) : (Side){0};
  const Poly *total = poly_mul(state->arena, rows.count, columns.count);
  if (!total) return refused("it is not rectangular");
  EACH(tasklet, tasklets) {
    bool is_flat = tasklet->write && is_seamless(state, tasklet->write, dim, columns.count);
    EACH(node, tasklet->nodes)
      is_flat = is_flat && !pw_aff_uses_dim(node->index, dim) && !pw_aff_uses_dim(node->index, dim + 1) &&
                (!node->memlet || is_seamless(state, node->memlet, dim, columns.count));
    if (!is_flat || !set_is_equal(tasklet->domain, domain))
      return refused("its rows do not follow each other in memory");
  }
  Outcome outcome = refused("its iterations depend on each other");
  if (loop_carries(state, inner, CARRIES_MEMORY, &outcome.obstacle)) return outcome;
  /* In the nest, the inner loop may have been flattened before. Its outer loop then has to be checked by address. */
  EACH(tasklet, tasklets)
    EACH(other, tasklets) {
      MemletList memlets = memlets_of(state, other, tasklet->write->container);
      EACH(memlet, memlets)
        if (memlet != tasklet->write || (memlet->container->rank && !memlet_uses_dim(state, memlet, dim + 1)))
          return outcome;
    }

  isl_aff *count = state_affine(state, total, dim + 1);
  isl_multi_aff *to_old = state_coordinates(state, dim + 1, dim + 2);
  to_old = isl_multi_aff_set_at(to_old, dim, state_affine(state, state_poly(state, rows.low), dim + 1));
  to_old = isl_multi_aff_set_at(
      to_old, dim + 1,
      isl_aff_add(state_affine(state, state_poly(state, columns.low), dim + 1), state_counter(state, dim + 1, dim)));
  isl_set *flat = isl_set_lower_bound_si(set_at_depth(set_at_depth(COPY(domain), dim), dim + 1), isl_dim_set, dim, 0);
  flat = isl_set_intersect(flat, isl_aff_lt_set(state_counter(state, dim + 1, dim), count));
  Scope model = *inner;
  model.name = arena_format(state->arena, "%s_%s", loop->name, inner->name);
  model.location = loop->location;
  model.trips = loop->trips * inner->trips;
  model.is_flat = true;
  model.is_threaded = loop->is_threaded;
  Flattening flattening = {KEEP(state->arena, to_old), KEEP(state->arena, flat)};
  return (Outcome){.result = scope_loop(state, &model, dim,
                                        scope_map(state, scope_body(state, inner), -1, flatten_tasklet, &flattening))};
}
