/* Tasklets, and the relations between their instances and the elements that they touch. */
#include "sluice/sdfg.h"

struct TaskletCache {
  AccessList accesses;
  bool has_accesses, has_fixed_dims;
  unsigned fixed_dims;
};

static Tasklet *build(State *state, Tasklet model) {
  Arena *arena = state->arena;
  if (model.predicate && model.predicate->kind == EXPR_CONSTANT && model.predicate->bits) model.predicate = NULL;
  /* Neighbours mostly have one domain. What is known of it is kept by its address. */
  isl_set *last = state->last_domain;
  if (last && model.domain && isl_set_plain_is_equal(last, model.domain) == isl_bool_true) model.domain = last;
  state->last_domain = model.domain;
  model.depth = set_depth(model.domain);
  model.cache = NEW(arena, struct TaskletCache);
  model.nodes = (ExprList){0};
  model.errno_effect = ERRNO_NONE;

  const Expr *roots[2 + MAX_RANK] = {model.predicate, model.value};
  for (int d = 0; model.write && d < model.write->container->rank; d++)
    roots[2 + d] = model.write->subscripts[d].computed;
  Table seen = {0};
  for (int i = 0; i < LENGTH(roots); i++) {
    ExprList nodes = expr_nodes(state, roots[i]);
    EACH(node, nodes) {
      if (table_add(arena, &seen, node)) PUSH(arena, model.nodes, node);
      if (node->callee) model.errno_effect |= node->callee->errno_effect;
    }
  }
  return arena_copy(arena, &model, sizeof model);
}

const Tasklet *tasklet_create(State *state, Tasklet model) {
  model.previous = NULL;
  model.to_previous = NULL;
  return build(state, model);
}

static Tasklet rewritten(Rewrite *rewrite, Tasklet model) {
  const Memlet *old_write = model.write;
  model.write = rewrite_memlet(rewrite, model.write);
  /* An update reads its element once. If another read has come to name that element, it is an update no longer. */
  EACH(node, model.nodes)
    if (model.update && node->memlet && node->memlet != old_write &&
        rewrite_memlet(rewrite, node->memlet) == model.write) {
      model.update = OP_NONE;
      model.may_commute = false;
    }
  model.value = rewrite_expr(rewrite, model.value);
  model.predicate = rewrite_expr(rewrite, model.predicate);
  return model;
}

const Tasklet *tasklet_rewrite(Rewrite *rewrite, const Tasklet *tasklet) {
  Tasklet model = rewritten(rewrite, *tasklet);
  if (model.write == tasklet->write && model.value == tasklet->value && model.predicate == tasklet->predicate)
    return tasklet;
  /* Only a rewrite of memlets alone is sure to keep the form of an update. */
  if (rewrite->expr) {
    model.update = OP_NONE;
    model.may_commute = false;
  }
  return tasklet_create(rewrite->state, model);
}

static const Memlet *exchange(Rewrite *rewrite, const Memlet *memlet) {
  const Memlet **pair = rewrite->user;
  return memlet == pair[0] ? pair[1] : memlet;
}

const Tasklet *tasklet_exchange(State *state, const Tasklet *tasklet, const Memlet *old, const Memlet *replacement) {
  const Memlet *pair[] = {old, replacement};
  return tasklet_rewrite(&(Rewrite){state, (void *)pair, .memlet = exchange}, tasklet);
}

const Tasklet *tasklet_quiet_root(State *state, const Tasklet *tasklet) {
  const Expr *call = tasklet->value;
  if (!call || !call->callee || !call->callee->is_square_root || !call->callee->errno_effect) return tasklet;
  Tasklet root = *tasklet;
  Expr operation = *call;
  operation.op = OP_SQRT;
  operation.callee = NULL;
  root.value = expr_operation(state, operation);
  return tasklet_create(state, root);
}

typedef struct {
  isl_multi_aff *to_old;
  isl_set *domain;
} Coordinates;

/* Plain affine functions stay as they are: substituting the domain's equalities would disguise equal subscripts. */
static isl_pw_aff *move_index(Rewrite *rewrite, isl_pw_aff *index) {
  const Coordinates *coordinates = rewrite->user;
  if (coordinates->to_old) index = isl_pw_aff_pullback_multi_aff(index, COPY(coordinates->to_old));
  isl_aff *aff = pw_aff_single(index);
  bool is_plain = aff && isl_aff_dim(aff, isl_dim_div) == 0;
  isl_aff_free(aff);
  if (is_plain) return index;
  /* gist may leave a piece that holds nowhere in the domain. */
  PieceList pieces = isl_pw_aff_n_piece(index) > 1 ? pw_aff_pieces(rewrite->state->arena, index) : (PieceList){0};
  EACH(piece, pieces)
    if (set_was_empty(isl_set_intersect(COPY(piece.where), COPY(coordinates->domain))))
      index = isl_pw_aff_subtract_domain(index, COPY(piece.where));
  return isl_pw_aff_coalesce(isl_pw_aff_gist(index, COPY(coordinates->domain)));
}

static const Tasklet *move(State *state, const Tasklet *tasklet, isl_multi_aff *to_old, isl_set *domain) {
  Tasklet model = rewritten(&(Rewrite){state, &(Coordinates){to_old, domain}, .index = move_index}, *tasklet);
  model.domain = domain;
  model.previous = tasklet;
  model.to_previous = to_old;
  return build(state, model);
}

const Tasklet *tasklet_restrict(State *state, const Tasklet *tasklet, isl_set *part) {
  isl_set *domain = KEEP(state->arena, set_tidy(isl_set_intersect(COPY(tasklet->domain), part)));
  return !domain || set_is_empty(domain) ? NULL : move(state, tasklet, NULL, domain);
}

const Tasklet *tasklet_reindex(State *state, const Tasklet *tasklet, isl_multi_aff *to_old, isl_set *where) {
  isl_set *domain = isl_set_preimage_multi_aff(COPY(tasklet->domain), COPY(to_old));
  if (where) domain = isl_set_intersect(domain, where);
  KEEP(state->arena, to_old);
  return domain ? move(state, tasklet, to_old, KEEP(state->arena, domain)) : NULL;
}

const Tasklet *tasklet_project(State *state, const Tasklet *tasklet, int dim) {
  int depth = tasklet->depth - 1;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth + 1);
  for (int d = dim; d < depth; d++) to_old = isl_multi_aff_set_at(to_old, d + 1, state_counter(state, depth, d));
  isl_set *domain =
      KEEP(state->arena, isl_set_coalesce(isl_set_project_out(COPY(tasklet->domain), isl_dim_set, dim, 1)));
  Tasklet model =
      rewritten(&(Rewrite){state, &(Coordinates){KEEP(state->arena, to_old), domain}, .index = move_index}, *tasklet);
  model.domain = domain;
  return tasklet_create(state, model);
}

/* The bounds of a sum of conditions, each 0 or 1, times small constants. */
static bool is_few_values(const Expr *expr, int64_t *least, int64_t *most) {
  enum { SMALL = 1 << 20 };
  int64_t low[2] = {0}, high[2] = {0};
  if (expr->op == OP_ADD || expr->op == OP_MUL) {
    for (int i = 0; i < 2; i++)
      if (!is_few_values(expr->operands[i], &low[i], &high[i])) return false;
    int64_t corners[] = {low[0] * low[1], low[0] * high[1], high[0] * low[1], high[0] * high[1]};
    *least = expr->op == OP_ADD ? low[0] + low[1] : MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3]));
    *most = expr->op == OP_ADD ? high[0] + high[1] : MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3]));
  } else if (expr->kind == EXPR_CONSTANT) {
    *least = *most = expr_signed_value(expr);
  } else if (expr->op == OP_ZEXT && expr->operands[0]->type.bits == 1) {
    *least = 0, *most = 1;
  } else {
    return false;
  }
  return expr->type.bits == INDEX_TYPE.bits && *least > -SMALL && *most < SMALL;
}

isl_map *memlet_relation(State *state, const Memlet *memlet, isl_set *domain) {
  const Container *container = memlet->container;
  isl_map *relation = isl_map_from_domain(state_universe(state, set_depth(domain)));
  for (int d = 0; d < container->rank; d++) {
    Subscript subscript = memlet->subscripts[d];
    if (!subscript.computed) {
      relation = isl_map_flat_range_product(relation, isl_map_from_pw_aff(COPY(subscript.affine)));
      continue;
    }
    isl_set *whole = state_universe(state, 1);
    if (container->extent[d]) {
      whole = isl_set_lower_bound_si(whole, isl_dim_set, 0, 0);
      isl_aff *extent = state_affine(state, container->extent[d], 1);
      whole = isl_set_intersect(whole, isl_aff_lt_set(state_counter(state, 1, 0), extent));
    }
    isl_map *anywhere = isl_map_from_domain_and_range(state_universe(state, set_depth(domain)), whole);
    int64_t least, most;
    if (is_few_values(subscript.computed, &least, &most)) {
      isl_set *offsets = isl_set_lower_bound_si(state_universe(state, 1), isl_dim_set, 0, (int)least);
      offsets = isl_set_upper_bound_si(offsets, isl_dim_set, 0, (int)most);
      isl_map *near = isl_map_from_domain_and_range(state_universe(state, set_depth(domain)), offsets);
      anywhere = isl_map_intersect(anywhere, map_sum(isl_map_from_pw_aff(COPY(subscript.affine)), near));
    }
    relation = isl_map_flat_range_product(relation, anywhere);
  }
  return isl_map_intersect_domain(relation, COPY(domain));
}

/* The statements of a large body have one domain and few memlets, so they share their relations. */
static Access access_of(State *state, const Tasklet *tasklet, const Memlet *memlet, bool is_write) {
  Table *known = table_get(&state->relations, tasklet->domain);
  if (!known) table_put(state->arena, &state->relations, tasklet->domain, known = NEW(state->arena, Table));
  isl_map *relation = table_get(known, memlet);
  if (!relation) relation = KEEP(state->arena, memlet_relation(state, memlet, tasklet->domain));
  if (memlet_is_affine(memlet) && !budget_failed(state->isl)) table_put(state->arena, known, memlet, relation);
  return (Access){memlet, relation, is_write, memlet_is_affine(memlet) && tasklet_always_runs(tasklet)};
}

AccessList tasklet_accesses(State *state, const Tasklet *tasklet) {
  struct TaskletCache *cache = tasklet->cache;
  if (cache->has_accesses) return cache->accesses;
  AccessList accesses = {0};
  EACH(node, tasklet->nodes)
    if (node->memlet) PUSH(state->arena, accesses, access_of(state, tasklet, node->memlet, false));
  if (tasklet->write) PUSH(state->arena, accesses, access_of(state, tasklet, tasklet->write, true));
  cache->accesses = accesses;
  cache->has_accesses = !budget_failed(state->isl);
  return accesses;
}

static isl_stat note_equality(isl_constraint *equality, void *fixed_dims) {
  int dim = isl_constraint_dim(equality, isl_dim_set) - 1;
  while (dim >= 0 && isl_constraint_involves_dims(equality, isl_dim_set, dim, 1) != isl_bool_true) dim--;
  if (dim >= 0) *(unsigned *)fixed_dims |= 1U << dim;
  isl_constraint_free(equality);
  return isl_stat_ok;
}

bool tasklet_has_fixed_dim(const Tasklet *tasklet, int dim) {
  struct TaskletCache *cache = tasklet->cache;
  if (!cache->has_fixed_dims) {
    isl_basic_set *hull = isl_basic_set_remove_divs(isl_set_affine_hull(COPY(tasklet->domain)));
    cache->has_fixed_dims = isl_basic_set_foreach_constraint(hull, note_equality, &cache->fixed_dims) == isl_stat_ok;
    isl_basic_set_free(hull);
  }
  return cache->fixed_dims >> dim & 1;
}

bool tasklet_reads(const Tasklet *tasklet, const Container *container) {
  EACH(node, tasklet->nodes)
    if (node->memlet && node->memlet->container == container) return true;
  return false;
}

bool tasklet_writes(const Tasklet *tasklet, const Container *container) {
  return tasklet->write && tasklet->write->container == container;
}

bool tasklet_uses_dim(State *state, const Tasklet *tasklet, int dim) {
  return expr_uses_dim(state, tasklet->value, dim) || expr_uses_dim(state, tasklet->predicate, dim) ||
         (tasklet->write && memlet_uses_dim(state, tasklet->write, dim));
}

static bool demands_record(const Tasklet *tasklet, const Expr *test) {
  if (test->op == OP_AND_THEN || test->op == OP_AND)
    return demands_record(tasklet, test->operands[1]) || demands_record(tasklet, test->operands[0]);
  if (test->op != OP_ICMP && test->op != OP_FCMP) return false;
  uint64_t outcomes = test->bits & (COMPARE_EQUAL | COMPARE_GREATER | COMPARE_LESS);
  bool compares_both = (test->operands[0] == tasklet->value && test->operands[1]->memlet == tasklet->write) ||
                       (test->operands[1] == tasklet->value && test->operands[0]->memlet == tasklet->write);
  return compares_both && (outcomes == COMPARE_GREATER || outcomes == COMPARE_LESS);
}

bool tasklet_keeps_record(const Tasklet *tasklet) {
  return tasklet->write && tasklet->predicate && demands_record(tasklet, tasklet->predicate);
}

isl_map *writes_meeting(State *state, const Tasklet *writer, const Tasklet *user, const Memlet *memlet) {
  return isl_map_apply_range(memlet_relation(state, writer->write, writer->domain),
                             isl_map_reverse(memlet_relation(state, memlet, user->domain)));
}
