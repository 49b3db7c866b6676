/* Tasklets, alone or as register tiles: rows that are unrolled, each of one scalar or a few vectors.
 *
 * isl generates the loops around a tile as if it were one statement. A tile that sticks out of the domain is masked,
 * which costs no analysis and handles triangles as well as edges. */
#include "instance.h"

enum { USES_ROW = 1, USES_VECTOR = 2 };

typedef struct Tile {
  const Tasklet *tasklet;
  int row_dim, rows, vector_dim, lanes, width; /* A dimension is -1 if there is none. */
  int row, chunk;
  bool is_partial;
  Table *caches, uses;
  isl_set *shadows[4]; /* The domain without the lane dimensions that a memlet does not use. */
} Tile;

static Tile tile_of(const Scope *scope) {
  Tile tile = {.row_dim = -1, .rows = 1, .vector_dim = -1};
  for (; scope->kind == SCOPE_LOOP; scope = scope->children.items[0]) {
    *(scope->loop == LOOP_VECTOR ? &tile.vector_dim : &tile.row_dim) = scope->depth;
    *(scope->loop == LOOP_VECTOR ? &tile.lanes : &tile.rows) = scope->lanes;
    if (scope->loop == LOOP_VECTOR) tile.width = scope->width;
  }
  tile.tasklet = scope->tasklet;
  return tile;
}

static int chunks_of(const Tile *tile) { return tile->width ? tile->lanes / tile->width : 1; }

static bool uses_lanes(const Tile *tile, isl_aff *aff) {
  return (tile->row_dim >= 0 && aff_coefficient(aff, tile->row_dim)) ||
         (tile->vector_dim >= 0 && aff_coefficient(aff, tile->vector_dim));
}

Value emit_is_full(Emitter *emitter, const Scope *statement, const Value *counters) {
  Tile tile = tile_of(statement);
  Value full = bool_constant(emitter, true), corner[MAX_DEPTH];
  memcpy((void *)corner, (const void *)counters, sizeof corner);
  emitter->has_failed |= !set_is_polyhedron(tile.tasklet->domain);
  AffList inequalities = inequalities_of(emitter->arena, tile.tasklet->domain);
  EACH(aff, inequalities) {
    if (!uses_lanes(&tile, aff)) continue;
    if (tile.row_dim >= 0)
      corner[tile.row_dim] = index_constant(emitter, aff_coefficient(aff, tile.row_dim) < 0 ? tile.rows - 1 : 0);
    if (tile.vector_dim >= 0)
      corner[tile.vector_dim] = index_constant(emitter, aff_coefficient(aff, tile.vector_dim) < 0 ? tile.lanes - 1 : 0);
    full = build_and(emitter, full,
                     build_compare(emitter, LLVMIntSGE, emit_aff(emitter, aff, corner), index_constant(emitter, 0)));
  }
  return full;
}

static unsigned lane_uses(Instance *instance, const Expr *expr) {
  static const unsigned kinds[] = {0, 1, 2, 3};
  Tile *tile = instance->tile;
  State *state = instance->emitter->state;
  const unsigned *known = table_get(&tile->uses, expr);
  if (known) return *known;
  unsigned uses = (tile->row_dim >= 0 && expr_uses_dim(state, expr, tile->row_dim) ? USES_ROW : 0) |
                  (tile->vector_dim >= 0 && expr_uses_dim(state, expr, tile->vector_dim) ? USES_VECTOR : 0);
  table_put(state->arena, &tile->uses, expr, &kinds[uses]);
  return uses;
}

static Table *cache_for(Tile *tile, unsigned uses) {
  return &tile->caches[(uses & USES_ROW ? tile->row + 1 : 0) * (chunks_of(tile) + 1) +
                       (uses & USES_VECTOR ? tile->chunk + 1 : 0)];
}

Table *tile_cache(Instance *instance, const Expr *expr) {
  Tile *tile = instance->tile;
  /* What one row writes, the next may read. */
  ExprList nodes = expr_nodes(instance->emitter->state, expr);
  EACH(node, nodes)
    if (node->memlet && node->memlet->container == tile->tasklet->write->container) return &instance->cache;
  return cache_for(tile, lane_uses(instance, expr));
}

static Value domain_mask(Instance *instance, unsigned uses) {
  Tile *tile = instance->tile;
  Emitter *emitter = instance->emitter;
  if (!tile->shadows[uses]) {
    isl_set *shadow = COPY(tile->tasklet->domain);
    if (tile->row_dim >= 0 && !(uses & USES_ROW)) shadow = isl_set_eliminate(shadow, isl_dim_set, tile->row_dim, 1);
    if (tile->vector_dim >= 0 && !(uses & USES_VECTOR))
      shadow = isl_set_eliminate(shadow, isl_dim_set, tile->vector_dim, 1);
    tile->shadows[uses] = KEEP(emitter->arena, isl_set_remove_redundancies(shadow));
    /* A shadow with holes is no polyhedron. Such domains are not given lanes. */
    emitter->has_failed |= !set_is_polyhedron(tile->shadows[uses]);
  }
  Value mask = NULL;
  AffList inequalities = inequalities_of(emitter->arena, tile->shadows[uses]);
  EACH(aff, inequalities)
    if (uses_lanes(tile, aff)) mask = build_and(emitter, mask, lanes_where(instance, aff));
  return mask == bool_constant(emitter, true) ? NULL : mask;
}

/* A transient that has room for all lanes can be read in all of them. */
static bool is_padded(const Tile *tile, const Memlet *memlet) {
  const Container *container = memlet->container;
  for (int d = 0; d < container->rank; d++) {
    isl_pw_aff *subscript = memlet->subscripts[d].affine;
    if (container->storage != STORAGE_TRANSIENT || memlet->subscripts[d].computed) return false;
    for (int is_vector = 0; is_vector < 2; is_vector++) {
      int dim = is_vector ? tile->vector_dim : tile->row_dim;
      if (dim < 0 || !pw_aff_uses_dim(subscript, dim)) continue;
      isl_pw_aff *lane = isl_pw_aff_from_aff(aff_dim(isl_pw_aff_get_domain_space(subscript), dim));
      bool is_lane = isl_pw_aff_plain_is_equal(subscript, lane) == isl_bool_true;
      isl_pw_aff_free(lane);
      if (!is_lane || container->fold[d] < (is_vector ? tile->lanes : tile->rows)) return false;
    }
  }
  return true;
}

Value tile_mask(Instance *instance, const Memlet *memlet, bool is_write) {
  Tile *tile = instance->tile;
  if (!tile || !tile->is_partial || (!is_write && is_padded(tile, memlet))) return NULL;
  unsigned uses = is_write ? USES_ROW | USES_VECTOR : lane_uses(instance, expr_read(instance->emitter->state, memlet));
  return uses ? domain_mask(instance, uses) : NULL;
}

bool is_safe_in_tile(Instance *instance, const Memlet *memlet) {
  const Tasklet *tasklet = instance->tile ? instance->tile->tasklet : NULL;
  if (!tasklet || tasklet->may_be_cut || !memlet_is_affine(memlet)) return false;
  return memlet->container->is_value || is_safe_read(instance->emitter->state, tasklet->domain, memlet);
}

bool steps_along_row(const Memlet *memlet, int vector_dim) {
  for (int d = 0; vector_dim && d < memlet->container->rank; d++) {
    isl_pw_aff *subscript = memlet->subscripts[d].affine;
    if (pw_aff_uses_dim(subscript, vector_dim - 1) && pw_aff_uses_dim(subscript, vector_dim)) return true;
  }
  return false;
}

/* Tests the conjuncts in turn. A first one that holds for a whole loop skips that loop. */
static void test_predicate(Instance *instance, const Expr *predicate, LLVMBasicBlockRef skipped, bool is_leading) {
  Emitter *emitter = instance->emitter;
  if (predicate->op == OP_AND_THEN) {
    test_predicate(instance, predicate->operands[0], skipped, is_leading);
    test_predicate(instance, predicate->operands[1], skipped, false);
    return;
  }
  continue_if(emitter, emit_expr(instance, predicate),
              is_leading && emitter->after_skipped ? emitter->after_skipped : skipped);
}

/* Whether the rows of the tile are ordered sums along distant rows of an array. LLVM would join them into a vector, and
 * gather its terms more slowly than scalars load them. */
static bool sums_distant_rows(State *state, const Tile *tile) {
  const Tasklet *tasklet = tile->tasklet;
  if (tile->row_dim < 1 || tasklet->may_commute || tasklet->value->type.kind != TYPE_FLOAT ||
      memlet_uses_dim(state, tasklet->write, tile->row_dim - 1) ||
      !memlet_uses_dim(state, tasklet->write, tile->row_dim) || !tasklet_reads(tasklet, tasklet->write->container))
    return false;
  EACH(node, tasklet->nodes)
    if (node->memlet && node->memlet->container->storage == STORAGE_MEMORY &&
        stride_class(state, node->memlet, tile->row_dim) == STRIDE_LONG)
      return true;
  return false;
}

static void emit_scalar(Instance *instance, const Tasklet *tasklet, Value in_domain) {
  Emitter *emitter = instance->emitter;
  LLVMBasicBlockRef after =
      tasklet->predicate || in_domain || !tasklet->write ? new_block(emitter, "sluice.next") : NULL;
  if (in_domain) continue_if(emitter, in_domain, after);
  if (tasklet->predicate) test_predicate(instance, tasklet->predicate, after, true);
  Value value = tasklet->write ? emit_expr(instance, tasklet->value) : NULL;
  if (value && instance->tile && sums_distant_rows(emitter->state, instance->tile))
    value = call_intrinsic(emitter, "llvm.arithmetic.fence", (LLVMTypeRef[]){LLVMTypeOf(value)}, 1, &value, 1);
  set_location(emitter, tasklet->location.handle);
  if (!tasklet->write)
    LLVMBuildBr(emitter->builder, emitter->after_while);
  else if (emitter->check && tasklet_writes(tasklet, emitter->check->verdict))
    require(emitter, bool_constant(emitter, false), emitter->check->failure, tasklet->location);
  else
    emit_store(instance, tasklet->write, value);
  if (after) continue_in(emitter, after);
}

/* Whether to test the mask before a store: for a record, and for what is written beside it along a row. Other lanes
 * may use the values of a computed subscript, so those cannot stand behind a branch. */
static bool may_skip_store(Instance *instance, const Tasklet *tasklet) {
  const Memlet *write = tasklet->write;
  return tasklet->predicate && memlet_is_affine(write) &&
         !placement_of(instance->emitter, write->container)->is_register &&
         (tasklet_keeps_record(tasklet) || steps_along_row(write, instance->vector_dim));
}

/* A conjunct that is the same in all lanes becomes a branch. In the mask it would cost LLVM several shuffles. */
static void narrow_mask(Instance *instance, const Expr *condition, LLVMBasicBlockRef skipped) {
  Emitter *emitter = instance->emitter;
  if (condition->op == OP_AND_THEN || condition->op == OP_AND) {
    for (int i = 0; i < 2; i++) narrow_mask(instance, condition->operands[i], skipped);
    return;
  }
  Value test = LLVMBuildFreeze(emitter->builder, emit_expr(instance, condition), "");
  if (is_vector(test))
    instance->mask = build_and(emitter, instance->mask, test);
  else
    continue_if(emitter, test, skipped);
}

/* Goes on only if some lane fails the predicate. */
static void store_if_whole(const Instance *instance, const Tasklet *tasklet, Value value, LLVMBasicBlockRef after) {
  Emitter *emitter = instance->emitter;
  if (instance->tile->is_partial || !is_contiguous(emitter->state, tasklet->write, instance->vector_dim)) return;
  LLVMBasicBlockRef masked = new_block(emitter, "sluice.masked");
  Value is_mixed = build_any(emitter, LLVMBuildNot(emitter->builder, instance->mask, ""));
  continue_if(emitter, LLVMBuildNot(emitter->builder, is_mixed, ""), masked);
  Instance whole = *instance;
  whole.mask = NULL;
  emit_store(&whole, tasklet->write, value);
  LLVMBuildBr(emitter->builder, after);
  continue_in(emitter, masked);
}

static void emit_vector(Instance *instance, const Tasklet *tasklet) {
  Emitter *emitter = instance->emitter;
  LLVMBasicBlockRef after = may_skip_store(instance, tasklet) ? new_block(emitter, "sluice.next") : NULL;
  Instance inner = *instance;
  if (tasklet->predicate) {
    inner.outer = instance;
    inner.cache = (Table){0};
  }
  if (after) narrow_mask(&inner, tasklet->predicate, after);
  /* Lanes outside the domain may hold poison. */
  if (tasklet->predicate && !after)
    inner.mask = LLVMBuildFreeze(emitter->builder, emit_expr(instance, tasklet->predicate), "");
  Value value = emit_expr(&inner, tasklet->value);
  set_location(emitter, tasklet->location.handle);
  if (after && inner.mask && !tasklet_keeps_record(tasklet) && emitter->state->target->has_slow_masked_stores)
    store_if_whole(&inner, tasklet, value, after);
  if (after && inner.mask) continue_if(emitter, build_any(emitter, inner.mask), after);
  emit_store(&inner, tasklet->write, value);
  if (after) continue_in(emitter, after);
}

/* A tile that walks down the columns of an array needs a new line in each step, and no hardware foresees which. */
static void prefetch_lines(Emitter *emitter, const Tile *tile, const Value *counters) {
  enum { STEPS_AHEAD = 10 };
  State *state = emitter->state;
  int lane_dim = tile->width ? tile->vector_dim : tile->row_dim, lanes = tile->width ? tile->lanes : tile->rows;
  int dim = (tile->row_dim >= 0 ? tile->row_dim : tile->vector_dim) - 1;
  Table seen = {0};
  AccessList accesses = dim >= 0 && emitter->is_in_long_loop ? tasklet_accesses(state, tile->tasklet) : (AccessList){0};
  EACH(access, accesses) {
    const Container *container = access.memlet->container;
    if (container->storage != STORAGE_MEMORY || container->rows || !memlet_is_affine(access.memlet) ||
        stride_class(state, access.memlet, dim) != STRIDE_LONG || !is_contiguous(state, access.memlet, lane_dim) ||
        !table_add(emitter->arena, &seen, container))
      continue;
    Instance ahead = {emitter, .vector_dim = lane_dim};
    for (int d = 0; d < tile->tasklet->depth; d++)
      ahead.counters[d] = d <= dim ? counters[d] : index_constant(emitter, 0);
    ahead.counters[dim] = LLVMBuildAdd(emitter->builder, counters[dim], index_constant(emitter, STEPS_AHEAD), "");
    /* The row may begin anywhere in a line. */
    int per_line = state->target->line_bytes / type_bytes(container->type);
    for (int lane = 0; lane < lanes - 1 + per_line; lane += per_line)
      prefetch(emitter, lane_address(&ahead, access.memlet, MIN(lane, lanes - 1), NULL));
  }
}

static void emit_tile(Emitter *emitter, Tile tile, const Value *counters) {
  if (!tile.is_partial) prefetch_lines(emitter, &tile, counters);
  tile.caches = NEW_ARRAY(emitter->arena, Table, (tile.rows + 1) * (chunks_of(&tile) + 1));
  for (tile.row = 0; tile.row < tile.rows; tile.row++)
    for (tile.chunk = 0; tile.chunk < chunks_of(&tile); tile.chunk++) {
      Instance instance = {emitter, .vector_dim = tile.vector_dim, .width = tile.width, .tile = &tile};
      memcpy((void *)instance.counters, (const void *)counters, sizeof instance.counters);
      if (tile.row_dim >= 0) instance.counters[tile.row_dim] = index_constant(emitter, tile.row);
      if (tile.width) {
        instance.counters[tile.vector_dim] = index_constant(emitter, (int64_t)tile.chunk * tile.width);
        emit_vector(&instance, tile.tasklet);
        continue;
      }
      Value in_domain = tile.is_partial ? domain_mask(&instance, USES_ROW) : NULL;
      /* Rows behind branches share nothing. */
      if (tile.is_partial || tile.tasklet->predicate) instance.tile = NULL;
      emit_scalar(&instance, tile.tasklet, in_domain);
    }
}

void emit_statement(Emitter *emitter, const Scope *statement, const Value *counters, Fullness fullness) {
  Tile tile = tile_of(statement);
  set_location(emitter, tile.tasklet->location.handle);
  if (statement->kind == SCOPE_TASKLET) {
    Instance instance = {emitter, .tasklet = emitter->check ? NULL : statement->tasklet};
    memcpy((void *)instance.counters, (const void *)counters, sizeof instance.counters);
    emit_scalar(&instance, statement->tasklet, NULL);
    return;
  }
  Value is_full = fullness == TILE_UNKNOWN ? emit_is_full(emitter, statement, counters)
                                           : bool_constant(emitter, fullness == TILE_FULL);
  if (LLVMIsAConstantInt(is_full)) {
    tile.is_partial = LLVMIsNull(is_full);
    emit_tile(emitter, tile, counters);
    return;
  }
  LLVMBasicBlockRef partial = new_block(emitter, "sluice.partial"), after = new_block(emitter, "sluice.next");
  continue_mostly_if(emitter, is_full, partial);
  emit_tile(emitter, tile, counters);
  LLVMBuildBr(emitter->builder, after);
  continue_in(emitter, partial);
  tile.is_partial = true;
  emit_tile(emitter, tile, counters);
  continue_in(emitter, after);
}
