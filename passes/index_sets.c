/* Splits an innermost loop where a few of its iterations are all that keeps it from being vectorized: one that the
 * others depend on, or those at the border, for which a condition or a clamped subscript differs. */
#include "sluice/passes.h"

/* The one iteration that all carried dependences start or end in. */
static isl_aff *find_pivot(State *state, const Scope *loop) {
  int dim = loop->depth;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(a, tasklets)
    EACH(b, tasklets) {
      isl_map *pairs = conflicts_within(state, a, b, dim);
      SetList parts = {0};
      if (pairs)
        parts = set_parts(state->arena,
                          KEEP(state->arena, isl_map_wrap(isl_map_order_lt(pairs, isl_dim_in, dim, isl_dim_out, dim))));
      EACH(part, parts) {
        Tasklet sources = {.domain = KEEP(state->arena, isl_map_domain(isl_set_unwrap(COPY(part))))};
        isl_aff *pivot = set_is_empty(sources.domain) ? NULL : KEEP(state->arena, only_value(state, &sources, dim));
        if (pivot) return pivot;
      }
    }
  return NULL;
}

/* The cut at which a constraint on the loop's counter changes its truth. */
static isl_aff *cut_of(State *state, isl_set *set, isl_set *domain, int dim) {
  SetList parts = set_parts(state->arena, KEEP(state->arena, isl_set_gist(COPY(set), COPY(domain))));
  EACH(part, parts) {
    AffList constraints = set_is_polyhedron(part) ? inequalities_of(state->arena, part) : (AffList){0};
    EACH(constraint, constraints) {
      int64_t coefficient = aff_coefficient(constraint, dim);
      if (coefficient != 1 && coefficient != -1) continue;
      isl_aff *rest = isl_aff_drop_dims(COPY(constraint), isl_dim_in, dim, 1);
      return KEEP(state->arena, coefficient > 0 ? isl_aff_neg(rest) : isl_aff_add_constant_si(rest, 1));
    }
  }
  return NULL;
}

static isl_aff *border_in(State *state, isl_pw_aff *function, const Tasklet *tasklet, int dim) {
  PieceList pieces =
      function && isl_pw_aff_n_piece(function) > 1 ? pw_aff_pieces(state->arena, function) : (PieceList){0};
  EACH(piece, pieces) {
    isl_aff *cut = cut_of(state, piece.where, tasklet->domain, dim);
    if (cut) return cut;
  }
  return NULL;
}

static isl_aff *find_border(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      for (int d = 0; node->memlet && d < node->memlet->container->rank; d++) {
        isl_aff *cut = border_in(state, node->memlet->subscripts[d].affine, tasklet, loop->depth);
        if (cut) return cut;
      }
  return NULL;
}

static bool is_any_vectorized(State *state, const Scope *scope) {
  ScopeList loops = scope_loops(state, scope);
  EACH(loop, loops)
    if (loop_vectorizes(state, loop)) return true;
  return false;
}

static bool split(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->trips <= 2 * TINY_LOOP) return false;
  isl_aff *border = find_border(state, loop),
          *pivot = border || !loop_latency(state, loop) ? NULL : find_pivot(state, loop);
  const Scope *parts =
      border || pivot ? apply_step(state, (Step){STEP_SPLIT, loop, .cut = border ? border : pivot}).result : NULL;
  if (parts && pivot) {
    ScopeList items = scope_items(state, parts);
    const Scope *late = items.items[items.count - 1];
    parts = late->kind != SCOPE_LOOP
                ? NULL
                : apply_step(state, (Step){STEP_SPLIT, late,
                                           .cut = KEEP(state->arena, isl_aff_add_constant_si(COPY(pivot), 1))})
                      .result;
  }
  bool is_split = parts && is_any_vectorized(state, parts);
  if (!is_split) return false;
  state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location, "split the loop over '%s' %s", loop->name,
               pivot ? "around the one iteration that the others depend on" : "into its borders and its interior");
  state_expect_gain(state, SOME_WORK);
  return true;
}

void split_index_sets(State *state) {
  /* Conditions on the counter are part of the domains, so generating such a loop anew splits it. */
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops)
    if (loop->has_conditions && loop->trips > 2 * TINY_LOOP && loop_vectorizes(state, loop)) {
      state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location,
                   "split the loop over '%s' into its borders and its interior", loop->name);
      state_expect_gain(state, SOME_WORK);
    }
  visit_loops(state, split);
}
