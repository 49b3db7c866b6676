/* Cuts the borders off a loop whose subscripts are clamped, reflected or wrapped there. In the interior they are then
 * plain, and vectors can load them. */
#include "sluice/passes.h"

enum { FAR = 64, MAX_CUTS = 4 };

static bool reaches_middle(State *state, isl_set *part, isl_set *domain, int dim) {
  int depth = set_depth(domain);
  isl_set *middle = isl_set_intersect(COPY(part), COPY(domain));
  for (int distance = -FAR; distance <= FAR; distance += 2 * FAR)
    middle =
        isl_set_intersect(middle, isl_set_preimage_multi_aff(COPY(domain), state_offset(state, depth, dim, distance)));
  return !set_was_empty(middle);
}

/* Adds the iterations in which the subscript is not always the one of the interior. */
static __isl_give isl_set *add_border(State *state, __isl_take isl_set *border, const Tasklet *tasklet,
                                      isl_pw_aff *subscript, int dim) {
  if (isl_pw_aff_n_piece(subscript) < 2) return border;
  isl_set *own = NULL, *line = KEEP(state->arena, set_at_depth(COPY(tasklet->domain), dim + 1));
  int best = 0;
  PieceList pieces = pw_aff_pieces(state->arena, subscript);
  EACH(piece, pieces) {
    int64_t step = aff_coefficient(piece.value, dim);
    if (!step || !reaches_middle(state, piece.where, tasklet->domain, dim)) continue;
    isl_set *rest =
        KEEP(state->arena, set_at_depth(isl_set_subtract(COPY(tasklet->domain), COPY(piece.where)), dim + 1));
    /* The outer taps of a wide window wrap around even in the middle, but only one piece ever serves them all. */
    bool serves_all = reaches_middle(state, KEEP(state->arena, isl_set_subtract(COPY(line), COPY(rest))), line, dim);
    int rank = 1 + (step > 0) + 2 * serves_all;
    if (rank > best || (rank == best && step > 0)) own = rest, best = rank;
  }
  return !own ? border : border ? isl_set_union(border, COPY(own)) : COPY(own);
}

static bool has_conditional_read(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    GuardedMemletList memlets = guarded_memlets(state, tasklet);
    EACH(guarded, memlets)
      if (guarded.condition && guarded.memlet->container->storage == STORAGE_MEMORY) return true;
  }
  return false;
}

/* Those of the iterations in which the tasklet lacks some of the instances that it has in others. */
static isl_set *clipped_iterations(State *state, const Tasklet *tasklet, isl_set *iterations) {
  int dim = set_depth(iterations) - 1;
  isl_set *unclipped = isl_set_intersect(isl_set_eliminate(COPY(tasklet->domain), isl_dim_set, dim, 1),
                                         set_at_depth(COPY(iterations), tasklet->depth));
  return KEEP(state->arena, set_at_depth(isl_set_subtract(unclipped, COPY(tasklet->domain)), dim + 1));
}

/* Whether the counter decides how many neighbours there are: in a short loop, or as a number in pieces. */
static bool clips_window(State *state, const Scope *loop, const Scope *line) {
  TaskletList tasklets = scope_tasklets(state, line);
  EACH(tasklet, tasklets) {
    EACH(node, tasklet->nodes)
      if (node->index && isl_pw_aff_n_piece(node->index) > 2 && pw_aff_uses_dim(node->index, loop->depth)) return true;
    if (tasklet->depth == line->depth + 1) continue;
    isl_set *own = KEEP(state->arena, set_at_depth(COPY(tasklet->domain), loop->depth + 1));
    if (!set_is_empty(clipped_iterations(state, tasklet, own))) return true;
  }
  return false;
}

static bool is_narrow(State *state, const Tasklet *tasklet) {
  EACH(node, tasklet->nodes)
    if (node->memlet && node->memlet->container->storage == STORAGE_MEMORY &&
        !can_mask(state->target, type_bytes(node->type)))
      return true;
  return false;
}

/* Lowering cuts an innermost loop where its statements begin and end. That is too late to show that conditional reads
 * are safe in the interior, and it leaves the size of a window unknown. */
static bool needs_whole_interior(State *state, const Scope *loop) {
  enum { MAX_OUTER_LOOPS = 2 };
  const Site *site = hottest_site(state, loop);
  int depth = site->tasklet->depth - 1;
  /* Register tiles peel the edges of a wide window themselves, but take no test of its shape. */
  double widest = site->tasklet->predicate && is_narrow(state, site->tasklet) ? 4 * TINY_LOOP : TINY_LOOP;
  while (depth > loop->depth && site->loops[depth]->trips <= widest) depth--;
  const Scope *line = site->loops[depth];
  if (loop->loop != LOOP_COUNTED || depth > loop->depth + MAX_OUTER_LOOPS || !is_innermost_when_unrolled(state, line))
    return false;
  return clips_window(state, loop, line) || (line == loop && has_conditional_read(state, loop));
}

/* Adds the few iterations at the ends in which some instances are left out, or which have statements of their own. */
static __isl_give isl_set *add_tested_border(State *state, __isl_take isl_set *border, const Scope *loop) {
  int dim = loop->depth;
  TaskletList tasklets = scope_tasklets(state, loop);
  isl_set *line = isl_set_empty(state_space(state, dim + 1));
  EACH(tasklet, tasklets) line = isl_set_union(line, set_at_depth(COPY(tasklet->domain), dim + 1));
  line = KEEP(state->arena, isl_set_coalesce(line));
  Table seen = {0};
  EACH(tasklet, tasklets) {
    if (!table_add(state->arena, &seen, tasklet->domain)) continue;
    isl_set *rest = KEEP(state->arena, set_at_depth(COPY(tasklet->domain), dim + 1));
    if (reaches_middle(state, rest, line, dim)) {
      rest = clipped_iterations(state, tasklet, line);
      /* The reach of a window may be a symbol. */
      bool is_thin =
          tasklet->depth > dim + 1
              ? reaches_middle(state, KEEP(state->arena, isl_set_subtract(COPY(line), COPY(rest))), line, dim)
              : !reaches_middle(state, rest, line, dim);
      if (set_is_empty(rest) || !is_thin) continue;
    }
    border = border ? isl_set_union(border, COPY(rest)) : COPY(rest);
  }
  return border;
}

static isl_set *find_border(State *state, const Scope *loop, bool has_tests) {
  isl_set *border = NULL;
  TaskletList tasklets = scope_tasklets(state, loop);
  /* Rows may wrap as they like, but not the records that the loop itself walks over. */
  bool is_line = is_innermost_when_unrolled(state, loop);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses)
      for (int rank = access.memlet->container->rank, d = is_line ? 0 : MAX(0, rank - 1); d < rank; d++)
        border = add_border(state, border, tasklet, access.memlet->subscripts[d].affine, loop->depth);
  }
  if (has_tests) border = add_tested_border(state, border, loop);
  if (!border || set_is_empty(KEEP(state->arena, border))) return NULL;
  return KEEP(state->arena, isl_set_coalesce(isl_set_remove_divs(COPY(border))));
}

/* Cuts one convex part of the border off, and returns the rest of the loop. */
static const Scope *cut_off(State *state, const Scope *loop, isl_set *part) {
  int dim = loop->depth;
  isl_set *whole = KEEP(state->arena, set_at_depth(COPY(hottest_site(state, loop)->tasklet->domain), dim + 1));
  AffList constraints = inequalities_of(state->arena, part);
  EACH(constraint, constraints) {
    int64_t coefficient = aff_coefficient(constraint, dim);
    if (coefficient != 1 && coefficient != -1) continue;
    isl_set *outside = isl_aff_lt_set(COPY(constraint), aff_constant(isl_aff_get_domain_space(constraint), 0));
    if (!reaches_middle(state, KEEP(state->arena, outside), whole, dim)) continue;
    isl_aff *cut = cut_at(state, COPY(constraint), dim);
    ContainerList locals = local_values(state, loop);
    ScopeList halves = scope_items(state, apply_step(state, (Step){STEP_SPLIT, loop, .cut = cut}).result);
    if (halves.count < 2) return NULL;
    const Scope *interior = halves.items[coefficient > 0 ? 0 : halves.count - 1];
    ScopeList rare = {halves.items + (coefficient < 0 ? 0 : 1), halves.count - 1, 0},
              border = as_border(state, loop, rare, locals);
    for (int i = 0; i < border.count; i++)
      state->root = scope_replace(state, state->root, rare.items[i], border.items[i]);
    return interior->kind == SCOPE_LOOP && interior->name == loop->name ? interior : NULL;
  }
  return NULL;
}

static const Scope *without_conditions(State *state, const Scope *loop) {
  Scope model = *loop;
  model.has_conditions = false;
  return scope_loop(state, &model, loop->depth, scope_body(state, loop));
}

static bool split(State *state, const Scope *loop) {
  if (loop->trips <= 2 * TINY_LOOP) return false;
  EACH(node, hottest_site(state, loop)->tasklet->nodes)
    if (runs_lane_by_lane(node)) return false;
  const Scope *interior = loop;
  isl_set *border;
  bool has_tests = needs_whole_interior(state, loop);
  for (int cuts = 0; interior && (border = find_border(state, interior, has_tests)); cuts++) {
    SetList parts = set_parts(state->arena, border);
    interior = cuts < MAX_CUTS && parts.count ? cut_off(state, interior, parts.items[0]) : NULL;
  }
  if (!interior || interior == loop ||
      (scope_is_innermost(interior) && !loop_vectorizes(state, interior) && !loop_is_map(state, interior)))
    return false;
  if (has_tests && is_innermost_when_unrolled(state, interior))
    state->root = scope_replace(state, state->root, interior, scope_map_loops(state, interior, without_conditions));
  state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location,
               "split the loop over '%s' into its borders and its interior", loop->name);
  state_propose(state);
  return true;
}

/* Whether no piece of the subscript serves all iterations of the short loop, as when a table gives its offsets. */
static bool differs_by_iteration(State *state, const Tasklet *tasklet, isl_pw_aff *subscript, int dim) {
  if (isl_pw_aff_n_piece(subscript) < 2) return false;
  int64_t first, last, low, high;
  if (!set_constant_bounds(tasklet->domain, dim, &first, &last)) return false;
  PieceList pieces = pw_aff_pieces(state->arena, subscript);
  EACH(piece, pieces) {
    isl_set *own = KEEP(state->arena, isl_set_intersect(COPY(piece.where), COPY(tasklet->domain)));
    if (!set_constant_bounds(own, dim, &low, &high) || low != first || high != last) continue;
    bool has_gap = false;
    for (int64_t value = first + 1; value < last && !has_gap; value++)
      has_gap = set_was_empty(isl_set_fix_si(COPY(own), isl_dim_set, (unsigned)dim, (int)value));
    if (!has_gap) return false;
  }
  return true;
}

/* A loop over the directions of a lattice hides that each of them is a plain neighbour. */
static bool unwind_directions(State *state, const Scope *loop) {
  enum { MAX_DIRECTIONS = 27, MAX_STATEMENTS = 4 * MANY_TASKLETS / 3 };
  if (!loop->depth || loop->trips > MAX_DIRECTIONS || !scope_is_innermost(loop) ||
      loop->trips * loop->children.count > MAX_STATEMENTS)
    return false;
  bool is_hidden = false;
  EACH(child, loop->children) {
    AccessList accesses = tasklet_accesses(state, child->tasklet);
    EACH(access, accesses)
      for (int d = 0; d < access.memlet->container->rank && !is_hidden; d++)
        is_hidden = access.memlet->container->storage == STORAGE_MEMORY &&
                    differs_by_iteration(state, child->tasklet, access.memlet->subscripts[d].affine, loop->depth);
  }
  if (!is_hidden || !apply_step(state, (Step){STEP_UNWIND, .loop = loop}).result) return false;
  state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location,
               "gave each iteration of the loop over '%s' its own statements, whose neighbours are fixed", loop->name);
  state_propose(state);
  return true;
}

/* The cells of a mosaic, or of a finer grid, differ by their parity. Two of them together are always alike. */
static bool take_in_pairs(State *state, const Scope *loop) {
  int period = loop->trips > 4 * TINY_LOOP && loop->depth + 2 <= MAX_DEPTH ? period_of_cases(loop) : 1;
  const Scope *groups = period > 1 ? apply_step(state, (Step){STEP_TILE, loop, .number = period}).result : NULL;
  const Scope *cases = groups ? apply_step(state, (Step){STEP_UNWIND, .loop = groups->children.items[0]}).result : NULL;
  if (!cases) return false;
  state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location,
               "takes %d iterations of the loop over '%s' together, so that each has its own case", period, loop->name);
  state_propose(state);
  return true;
}

void split_borders(State *state) {
  /* Lifting has already cut a loop that divides its counter. */
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops)
    if (loop->divisions || loop->wraps) {
      state_remark(state, REMARK_PASSED, "DivisionRemoved", loop->location, "the loop over '%s' needs no %s",
                   loop->name, loop->divisions ? "division" : "index that wraps around");
      state_propose(state);
    }
  visit_loops(state, unwind_directions);
  visit_loops(state, split);
  visit_loops(state, take_in_pairs);
}
