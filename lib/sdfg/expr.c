/* Interned expressions and memlets, and walks over them. */
#include "sluice/sdfg.h"

typedef struct Interned {
  struct Interned *next;
  const void *object;
} Interned;

static uint64_t mix(uint64_t hash, uint64_t word) { return (hash ^ word) * 0x100000001b3U + (hash >> 29); }

static uint64_t mix_pointer(uint64_t hash, const void *pointer) { return mix(hash, (uintptr_t)pointer); }

static const void *bucket_key(uint64_t hash) {
  return (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr): never dereferenced.
}

static const void *add_to_bucket(State *state, Table *table, const void *key, const void *object) {
  Interned *entry = NEW(state->arena, Interned);
  *entry = (Interned){table_get(table, key), object};
  table_put(state->arena, table, key, entry);
  return object;
}

static bool same_index(isl_pw_aff *a, isl_pw_aff *b) {
  if (a == b) return true;
  if (!a || !b || isl_pw_aff_dim(a, isl_dim_in) != isl_pw_aff_dim(b, isl_dim_in)) return false;
  if (isl_pw_aff_dim(a, isl_dim_param) == isl_pw_aff_dim(b, isl_dim_param))
    return isl_pw_aff_plain_is_equal(a, b) == isl_bool_true;
  /* One was made before the state had all its symbols. */
  b = isl_pw_aff_align_params(COPY(b), isl_pw_aff_get_space(a));
  a = isl_pw_aff_align_params(COPY(a), isl_pw_aff_get_space(b));
  bool is_same = isl_pw_aff_plain_is_equal(a, b) == isl_bool_true;
  isl_pw_aff_free(a);
  isl_pw_aff_free(b);
  return is_same;
}

/* Leaves the parameters out, since equal functions may list different ones. */
static uint64_t mix_index(uint64_t hash, isl_pw_aff *index) {
  isl_aff *aff = pw_aff_single(index);
  if (!aff) return hash;
  int64_t constant;
  val_to_int(isl_aff_get_constant_val(aff), &constant);
  hash = mix(mix(hash, (uint64_t)constant), (uint64_t)isl_aff_dim(aff, isl_dim_in));
  isl_aff_free(aff);
  return hash;
}

static bool same_expr(const Expr *a, const Expr *b) {
  for (int i = 0; i < MAX_OPERANDS; i++)
    if (a->operands[i] != b->operands[i]) return false;
  return a->kind == b->kind && type_equal(a->type, b->type) && a->bits == b->bits && a->symbol == b->symbol &&
         a->memlet == b->memlet && a->op == b->op && a->fast_math == b->fast_math && a->callee == b->callee &&
         same_index(a->index, b->index);
}

const Expr *expr_intern(State *state, Expr model) {
  uint64_t hash = mix(mix(mix(model.kind, model.op), model.bits), (uint64_t)model.type.bits);
  hash = mix_index(mix_pointer(mix_pointer(hash, model.symbol), model.memlet), model.index);
  for (int i = 0; i < model.count; i++) hash = mix_pointer(hash, model.operands[i]);
  for (Interned *entry = table_get(&state->exprs, bucket_key(hash)); entry; entry = entry->next)
    if (same_expr(entry->object, &model)) return entry->object;
  return add_to_bucket(state, &state->exprs, bucket_key(hash), arena_copy(state->arena, &model, sizeof model));
}

const Expr *expr_constant(State *state, Type type, uint64_t bits) {
  if (type.bits < 64) bits &= ((uint64_t)1 << type.bits) - 1;
  return expr_intern(state, (Expr){EXPR_CONSTANT, type, .bits = bits});
}

const Expr *expr_float(State *state, Type type, double value) {
  union {
    double wide;
    float narrow;
    uint64_t wide_bits;
    uint32_t narrow_bits;
  } number = {.wide = value};
  if (type.bits == 64) return expr_constant(state, type, number.wide_bits);
  number.narrow = (float)value;
  return expr_constant(state, type, number.narrow_bits);
}

int64_t expr_signed_value(const Expr *constant) {
  int spare = 64 - constant->type.bits;
  return (int64_t)(constant->bits << spare) >> spare;
}

const Expr *expr_symbol(State *state, const Symbol *symbol) {
  return expr_intern(state, (Expr){EXPR_SYMBOL, symbol->type, .symbol = symbol});
}

/* A function of one piece is extended to all points, which gives each function one spelling. */
static isl_pw_aff *canonical_index(State *state, __isl_take isl_pw_aff *index) {
  isl_aff *aff = pw_aff_single(index);
  if (aff) {
    isl_pw_aff_free(index);
    index = isl_pw_aff_from_aff(aff);
  }
  return KEEP(state->arena, index);
}

const Expr *expr_index(State *state, isl_pw_aff *index) {
  index = canonical_index(state, index);
  isl_aff *aff = KEEP(state->arena, pw_aff_single(index));
  int64_t value;
  if (aff && isl_aff_is_cst(aff) == isl_bool_true && val_to_int(isl_aff_get_constant_val(aff), &value))
    return expr_constant(state, INDEX_TYPE, (uint64_t)value);
  return expr_intern(state, (Expr){EXPR_INDEX, INDEX_TYPE, .index = index});
}

const Expr *expr_member(State *state, isl_set *set) {
  return expr_unary(state, OP_TRUNC, BOOL_TYPE, expr_index(state, isl_set_indicator_function(set)));
}

const Expr *expr_read(State *state, const Memlet *memlet) {
  return expr_intern(state, (Expr){EXPR_READ, memlet->container->type, .memlet = memlet});
}

const Expr *expr_of_poly(State *state, const Poly *poly) {
  const Expr *sum = expr_constant(state, INDEX_TYPE, 0);
  EACH(term, *poly) {
    const Expr *product = expr_constant(state, INDEX_TYPE, (uint64_t)term.coefficient);
    for (int i = 0; i < term.degree; i++) {
      const Expr *factor = expr_symbol(state, state->symbols.items[term.variables[i]]);
      product = expr_binary(state, OP_MUL, product, expr_convert(state, factor, INDEX_TYPE));
    }
    sum = expr_binary(state, OP_ADD, sum, product);
  }
  return sum;
}

static bool same_memlet(const Memlet *a, const Memlet *b) {
  if (a->container != b->container) return false;
  for (int d = 0; d < a->container->rank; d++)
    if (a->subscripts[d].computed != b->subscripts[d].computed ||
        !same_index(a->subscripts[d].affine, b->subscripts[d].affine))
      return false;
  return true;
}

/* A computed subscript that forwarding has made affine joins the affine part. */
static Subscript canonical_subscript(State *state, Subscript subscript) {
  const Expr *computed = subscript.computed;
  isl_pw_aff *affine = COPY(subscript.affine);
  if (computed && computed->kind == EXPR_INDEX) {
    affine = isl_pw_aff_add(affine, COPY(computed->index));
    computed = NULL;
  } else if (computed && computed->kind == EXPR_CONSTANT) {
    affine = isl_pw_aff_add_constant_val(affine, isl_val_int_from_si(state->isl, expr_signed_value(computed)));
    computed = NULL;
  }
  return (Subscript){canonical_index(state, affine), computed};
}

const Memlet *memlet_create(State *state, const Container *container, const Subscript *subscripts) {
  Memlet *memlet = arena_alloc(state->arena, sizeof(Memlet) + sizeof(Subscript) * (size_t)container->rank);
  memlet->container = container;
  uint64_t hash = mix_pointer(0, container);
  for (int d = 0; d < container->rank; d++) {
    memlet->subscripts[d] = canonical_subscript(state, subscripts[d]);
    hash = mix_index(mix_pointer(hash, memlet->subscripts[d].computed), memlet->subscripts[d].affine);
  }
  for (Interned *entry = table_get(&state->memlets, bucket_key(hash)); entry; entry = entry->next)
    if (same_memlet(entry->object, memlet)) return entry->object;
  return add_to_bucket(state, &state->memlets, bucket_key(hash), memlet);
}

const Memlet *memlet_of_counters(State *state, const Container *container, int depth, const int *dims) {
  Subscript subscripts[MAX_RANK] = {0};
  for (int d = 0; d < container->rank; d++)
    subscripts[d].affine = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, depth, dims ? dims[d] : d)));
  return memlet_create(state, container, subscripts);
}

bool memlet_is_affine(const Memlet *memlet) {
  for (int d = 0; d < memlet->container->rank; d++)
    if (memlet->subscripts[d].computed) return false;
  return true;
}

const Memlet *rewrite_memlet(Rewrite *rewrite, const Memlet *memlet) {
  if (!memlet) return NULL;
  const Memlet *result = table_get(&rewrite->done, memlet);
  if (result) return result;
  State *state = rewrite->state;
  Subscript subscripts[MAX_RANK];
  bool changed = false;
  for (int d = 0; d < memlet->container->rank; d++) {
    Subscript old = memlet->subscripts[d];
    subscripts[d].affine = rewrite->index ? KEEP(state->arena, rewrite->index(rewrite, COPY(old.affine))) : old.affine;
    subscripts[d].computed = rewrite_expr(rewrite, old.computed);
    changed |= subscripts[d].affine != old.affine || subscripts[d].computed != old.computed;
  }
  result = changed ? memlet_create(state, memlet->container, subscripts) : memlet;
  if (rewrite->memlet) result = rewrite->memlet(rewrite, result);
  table_put(state->arena, &rewrite->done, memlet, result);
  return result;
}

const Expr *rewrite_expr(Rewrite *rewrite, const Expr *expr) {
  if (!expr) return NULL;
  const Expr *result = table_get(&rewrite->done, expr);
  if (result) return result;
  State *state = rewrite->state;
  result = expr;
  if (expr->kind == EXPR_INDEX && rewrite->index)
    result = expr_index(state, rewrite->index(rewrite, COPY(expr->index)));
  if (expr->kind == EXPR_READ) result = expr_read(state, rewrite_memlet(rewrite, expr->memlet));
  if (expr->kind == EXPR_OPERATION) {
    Expr model = *expr;
    for (int i = 0; i < expr->count; i++) model.operands[i] = rewrite_expr(rewrite, expr->operands[i]);
    result = expr_operation(state, model);
  }
  if (rewrite->expr) result = rewrite->expr(rewrite, result);
  table_put(state->arena, &rewrite->done, expr, result);
  return result;
}

static isl_pw_aff *pull_back_index(Rewrite *rewrite, isl_pw_aff *index) {
  return isl_pw_aff_pullback_multi_aff(index, isl_multi_aff_copy(rewrite->user));
}

unsigned mirrored_outcomes(unsigned outcomes) {
  unsigned order = outcomes & (COMPARE_LESS | COMPARE_GREATER);
  return order == COMPARE_LESS || order == COMPARE_GREATER ? outcomes ^ (COMPARE_LESS | COMPARE_GREATER) : outcomes;
}

const Expr *leading_conjunct(const Expr *predicate) {
  while (predicate && predicate->op == OP_AND_THEN) predicate = predicate->operands[0];
  return predicate;
}

const Expr *expr_pull_back(State *state, const Expr *expr, isl_multi_aff *to_old) {
  return rewrite_expr(&(Rewrite){state, to_old, .index = pull_back_index}, expr);
}

const Memlet *memlet_pull_back(State *state, const Memlet *memlet, isl_multi_aff *to_old) {
  return rewrite_memlet(&(Rewrite){state, to_old, .index = pull_back_index}, memlet);
}

static void collect_nodes(Arena *arena, const Expr *expr, Table *seen, ExprList *nodes) {
  if (!expr || !table_add(arena, seen, expr)) return;
  for (int i = 0; i < expr->count; i++) collect_nodes(arena, expr->operands[i], seen, nodes);
  for (int d = 0; expr->memlet && d < expr->memlet->container->rank; d++)
    collect_nodes(arena, expr->memlet->subscripts[d].computed, seen, nodes);
  PUSH(arena, *nodes, expr);
}

ExprList expr_nodes(State *state, const Expr *expr) {
  ExprList nodes = {0};
  collect_nodes(state->arena, expr, &(Table){0}, &nodes);
  return nodes;
}

static bool affine_part_uses_dim(const Memlet *memlet, int dim) {
  for (int d = 0; d < memlet->container->rank; d++)
    if (pw_aff_uses_dim(memlet->subscripts[d].affine, dim)) return true;
  return false;
}

bool expr_uses_dim(State *state, const Expr *expr, int dim) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (pw_aff_uses_dim(node->index, dim) || (node->memlet && affine_part_uses_dim(node->memlet, dim))) return true;
  return false;
}

bool memlet_uses_dim(State *state, const Memlet *memlet, int dim) {
  for (int d = 0; d < memlet->container->rank; d++)
    if (expr_uses_dim(state, memlet->subscripts[d].computed, dim)) return true;
  return affine_part_uses_dim(memlet, dim);
}

const Expr *expr_at_depth(State *state, const Expr *expr, int depth, int new_depth) {
  if (depth == new_depth) return expr;
  return expr_pull_back(state, expr, KEEP(state->arena, state_coordinates(state, new_depth, depth)));
}

bool expr_reads(State *state, const Expr *expr, const Container *container) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node->memlet && node->memlet->container == container) return true;
  return false;
}
