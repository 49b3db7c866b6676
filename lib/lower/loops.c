/* The isl AST as blocks and branches. */
#include "gang.h"
#include "sluice/gates.h"
#include "threads.h"

typedef struct {
  Emitter *emitter;
  Value iterators[MAX_DEPTH];
  const Scope *loops[MAX_DEPTH];
  Fullness fullness;
  Table parallel;
  Gang *gang;       /* The step that is being emitted, if any. */
  bool names_lanes; /* An expression may use the counter of the gang. */
  Table decided;    /* From the tests that were made before their loop to how they came out. */
} Walker;

typedef VEC(isl_ast_expr *) CallList;

static void release_expr(void *expr) { isl_ast_expr_free(expr); }

static void release_node(void *node) { isl_ast_node_free(node); }

static isl_ast_expr *own_expr(Walker *walker, isl_ast_expr *expr) {
  return arena_own(walker->emitter->arena, expr, release_expr);
}

static isl_ast_node *own_node(Walker *walker, isl_ast_node *node) {
  return arena_own(walker->emitter->arena, node, release_node);
}

static isl_ast_expr *argument(Walker *walker, isl_ast_expr *expr, int index) {
  return own_expr(walker, isl_ast_expr_op_get_arg(expr, index));
}

static isl_id *id_of(Walker *walker, isl_ast_expr *expr) {
  return KEEP(walker->emitter->arena, isl_ast_expr_id_get_id(expr));
}

static Value emit_ast_expr(Walker *walker, isl_ast_expr *expr);

static Value as_bool(Walker *walker, isl_ast_expr *expr) {
  Value value = emit_ast_expr(walker, expr);
  return LLVMTypeOf(value) == walker->emitter->boolean ? value
                                                       : LLVMBuildIsNotNull(walker->emitter->builder, value, "");
}

static Value as_index(Walker *walker, isl_ast_expr *expr) {
  return LLVMBuildZExtOrBitCast(walker->emitter->builder, emit_ast_expr(walker, expr), walker->emitter->index, "");
}

static Value emit_binary(Emitter *emitter, enum isl_ast_expr_op_type op, Value a, Value b) {
  LLVMBuilderRef builder = emitter->builder;
  switch (op) {
  case isl_ast_expr_op_max:
  case isl_ast_expr_op_min: return build_extremum(emitter, op == isl_ast_expr_op_max, a, b);
  case isl_ast_expr_op_add: return LLVMBuildNSWAdd(builder, a, b, "");
  case isl_ast_expr_op_sub: return LLVMBuildNSWSub(builder, a, b, "");
  case isl_ast_expr_op_mul: return LLVMBuildNSWMul(builder, a, b, "");
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q:
  case isl_ast_expr_op_fdiv_q:
    return emit_floor_division(emitter, a, LLVMIsAConstantInt(b) ? LLVMConstIntGetSExtValue(b) : 1);
  case isl_ast_expr_op_pdiv_r: return LLVMBuildURem(builder, a, b, "");
  case isl_ast_expr_op_zdiv_r: return LLVMBuildSRem(builder, a, b, "");
  case isl_ast_expr_op_eq: return build_compare(emitter, LLVMIntEQ, a, b);
  case isl_ast_expr_op_le: return build_compare(emitter, LLVMIntSLE, a, b);
  case isl_ast_expr_op_lt: return build_compare(emitter, LLVMIntSLT, a, b);
  case isl_ast_expr_op_ge: return build_compare(emitter, LLVMIntSGE, a, b);
  case isl_ast_expr_op_gt: return build_compare(emitter, LLVMIntSGT, a, b);
  default: emitter->has_failed = true; return a;
  }
}

static Value emit_ast_operation(Walker *walker, isl_ast_expr *expr) {
  LLVMBuilderRef builder = walker->emitter->builder;
  enum isl_ast_expr_op_type op = isl_ast_expr_op_get_type(expr);
  bool is_and = op == isl_ast_expr_op_and || op == isl_ast_expr_op_and_then;
  bool is_choice = op == isl_ast_expr_op_cond || op == isl_ast_expr_op_select;
  if (is_and || is_choice || op == isl_ast_expr_op_or || op == isl_ast_expr_op_or_else) {
    Value test = as_bool(walker, argument(walker, expr, 0));
    Value second = (is_choice ? as_index : as_bool)(walker, argument(walker, expr, 1));
    if (is_choice) return LLVMBuildSelect(builder, test, second, as_index(walker, argument(walker, expr, 2)), "");
    return LLVMBuildBinOp(builder, is_and ? LLVMAnd : LLVMOr, test, second, "");
  }
  Value value = as_index(walker, argument(walker, expr, 0));
  if (op == isl_ast_expr_op_minus) return LLVMBuildNSWNeg(builder, value, "");
  for (int i = 1; i < isl_ast_expr_op_get_n_arg(expr); i++)
    value = emit_binary(walker->emitter, op, value, as_index(walker, argument(walker, expr, i)));
  return value;
}

static Value emit_ast_expr(Walker *walker, isl_ast_expr *expr) {
  Emitter *emitter = walker->emitter;
  int64_t number = 0;
  enum isl_ast_expr_type type = isl_ast_expr_get_type(expr);
  if (type == isl_ast_expr_op) return emit_ast_operation(walker, expr);
  isl_id *id = type == isl_ast_expr_id ? id_of(walker, expr) : NULL;
  /* The control flow of a gang must be that of all its lanes. */
  emitter->has_failed |=
      id && walker->gang && !walker->names_lanes && isl_id_get_user(id) == &walker->iterators[walker->gang->dim];
  if (id)
    return *isl_id_get_name(id) == '#' ? *(Value *)isl_id_get_user(id) : emit_parameter(emitter, isl_id_get_user(id));
  emitter->has_failed |= type != isl_ast_expr_int || !val_to_int(isl_ast_expr_int_get_val(expr), &number);
  return index_constant(emitter, number);
}

/* The statement that a call stands for, and its counters. */
static const Scope *read_call(Walker *walker, isl_ast_expr *call, Value *counters) {
  memset((void *)counters, 0, sizeof(Value) * MAX_DEPTH);
  for (int i = 1; i < isl_ast_expr_op_get_n_arg(call); i++) {
    walker->names_lanes = walker->gang && walker->gang->dim == i - 1;
    counters[i - 1] = as_index(walker, argument(walker, call, i));
  }
  walker->names_lanes = false;
  return isl_id_get_user(id_of(walker, argument(walker, call, 0)));
}

typedef VEC(isl_ast_node *) NodeList;

static NodeList children_of(Walker *walker, isl_ast_node *node) {
  Arena *arena = walker->emitter->arena;
  NodeList children = {0};
  enum isl_ast_node_type type = isl_ast_node_get_type(node);
  if (type == isl_ast_node_mark) PUSH(arena, children, own_node(walker, isl_ast_node_mark_get_node(node)));
  if (type == isl_ast_node_for) PUSH(arena, children, own_node(walker, isl_ast_node_for_get_body(node)));
  if (type == isl_ast_node_if) PUSH(arena, children, own_node(walker, isl_ast_node_if_get_then_node(node)));
  if (type == isl_ast_node_if && isl_ast_node_if_has_else_node(node) == isl_bool_true)
    PUSH(arena, children, own_node(walker, isl_ast_node_if_get_else_node(node)));
  isl_ast_node_list *list = type == isl_ast_node_block ? isl_ast_node_block_get_children(node) : NULL;
  for (int i = 0; list && i < isl_ast_node_list_size(list); i++)
    PUSH(arena, children, own_node(walker, isl_ast_node_list_get_at(list, i)));
  isl_ast_node_list_free(list);
  return children;
}

static bool is_linear(Walker *walker, isl_ast_expr *expr) {
  if (isl_ast_expr_get_type(expr) != isl_ast_expr_op) return true;
  enum isl_ast_expr_op_type op = isl_ast_expr_op_get_type(expr);
  bool linear = op == isl_ast_expr_op_call || (op >= isl_ast_expr_op_minus && op <= isl_ast_expr_op_mul);
  for (int i = 0; i < isl_ast_expr_op_get_n_arg(expr); i++)
    linear = linear && is_linear(walker, argument(walker, expr, i));
  return linear;
}

/* The register tiles in a loop body, unless it holds further loops, or tiles that move along no straight line. */
static bool collect_tiles(Walker *walker, isl_ast_node *node, CallList *calls) {
  if (isl_ast_node_get_type(node) == isl_ast_node_for) return false;
  if (isl_ast_node_get_type(node) == isl_ast_node_user) {
    isl_ast_expr *call = own_expr(walker, isl_ast_node_user_get_expr(node));
    const Scope *statement = isl_id_get_user(id_of(walker, argument(walker, call, 0)));
    if (!statement || statement->kind == SCOPE_TASKLET) return true;
    PUSH(walker->emitter->arena, *calls, call);
    return is_linear(walker, call);
  }
  NodeList children = children_of(walker, node);
  EACH(child, children)
    if (!collect_tiles(walker, child, calls)) return false;
  return true;
}

static void emit_node(Walker *walker, isl_ast_node *node);

static void emit_body(Walker *walker, isl_ast_node *node) {
  emit_node(walker, node);
  if (walker->gang) end_straight_code(walker->gang);
}

static bool holds_plain_loop(const Scope *loop) {
  EACH(child, loop->children)
    if (child->kind == SCOPE_LOOP && !scope_is_lanes(child)) return true;
  return false;
}

/* LLVM joins the strided accesses of a loop into groups, and moves their stores down and their loads up. In a loop that
 * is marked as parallel it seeks no dependences, and so would break one between the statements of one iteration. */
static bool reuses_strided_write(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  for (int i = 0; i < tasklets.count; i++) {
    const Memlet *write = tasklets.items[i]->write;
    if (!write || !memlet_uses_dim(state, write, loop->depth) ||
        (is_contiguous(state, write, loop->depth) &&
         isl_set_involves_locals(tasklets.items[i]->domain) == isl_bool_false))
      continue;
    for (int j = i + 1; j < tasklets.count; j++) {
      MemletList later = memlets_of(state, tasklets.items[j], write->container);
      EACH(memlet, later) {
        int64_t bytes;
        if (!memlet_distance(state, write, memlet, &bytes) || !bytes) return true;
      }
    }
  }
  return false;
}

static bool is_parallel(Walker *walker, const Scope *loop) {
  static const bool answers[] = {false, true};
  if (!loop || !scope_is_innermost(loop) || walker->emitter->check || walker->gang) return false;
  if (!table_get(&walker->parallel, loop))
    table_put(walker->emitter->arena, &walker->parallel, loop,
              &answers[!loop_carries(walker->emitter->state, loop, CARRIES_MEMORY, NULL) &&
                       !reuses_strided_write(walker->emitter->state, loop)]);
  return *(bool *)table_get(&walker->parallel, loop);
}

/* Register tiles are unrolled as far as pays, and their edges are not worth more code. */
static bool is_in_register_tile(Walker *walker, int depth) {
  int outermost = 0;
  while (outermost <= depth && !(walker->loops[outermost] && walker->loops[outermost]->is_settled)) outermost++;
  ScopeList loops = outermost <= depth ? scope_loops(walker->emitter->state, walker->loops[outermost]) : (ScopeList){0};
  EACH(loop, loops)
    if (scope_is_lanes(loop)) return true;
  return false;
}

/* LLVM would gather those bytes one by one into vectors, only to store them. */
static bool copies_bytes_across(State *state, const Scope *loop) {
  bool is_across = false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    const Memlet *read = tasklet->write ? tasklet->value->memlet : NULL;
    if (!read || type_bytes(read->container->type) >= 4) return false;
    is_across |= stride_class(state, read, loop->depth) == STRIDE_LONG ||
                 stride_class(state, tasklet->write, loop->depth) == STRIDE_LONG;
  }
  return is_across;
}

/* Whether LLVM is sure to unroll it when asked. A call for each lane would only make that slow to compile. */
static bool is_short_and_small(State *state, const Scope *loop) {
  enum { MAX_NODES = 4000 };
  double nodes = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) nodes += loop->trips * (runs_lane_by_lane(node) ? MAX_NODES : 1);
  return loop->loop == LOOP_COUNTED && loop->trips <= TINY_LOOP && nodes <= MAX_NODES;
}

static void emit_loop(Walker *walker, isl_ast_node *body, int depth, Value low, Value high, Value step) {
  Emitter *emitter = walker->emitter;
  const Scope *scope = walker->loops[depth];
  LLVMMetadataRef properties[4];
  int count = 0;
  Value outer_group = emitter->access_group;
  if (scope && scope->location.handle && LLVMGetSubprogram(emitter->function))
    properties[count++] = scope->location.handle;
  if (is_parallel(walker, scope)) {
    LLVMMetadataRef group = access_group(emitter->context);
    emitter->access_group = LLVMMetadataAsValue(emitter->context, group);
    properties[count++] = named_node(emitter, "llvm.loop.parallel_accesses", group);
  }
  if (scope && copies_bytes_across(emitter->state, scope))
    properties[count++] =
        named_node(emitter, "llvm.loop.vectorize.enable", LLVMValueAsMetadata(bool_constant(emitter, false)));
  /* LLVM warns of a request to unroll fully that it cannot meet. */
  bool has_constant_trips = LLVMIsAConstantInt(low) && high && LLVMIsAConstantInt(high);
  if (is_in_register_tile(walker, depth))
    properties[count++] = named_node(emitter, "llvm.loop.unroll.disable", NULL);
  else if (scope && scope->hints.unrolling && (has_constant_trips || !scope->hints.unrolls))
    properties[count++] = scope->hints.unrolling;
  else if (scope && walker->gang && has_constant_trips && is_short_and_small(emitter->state, scope))
    properties[count++] = named_node(emitter, "llvm.loop.unroll.full", NULL);
  OpenLoop loop = open_loop(emitter, low, high, step);
  walker->iterators[depth] = loop.counter;
  emit_body(walker, body);
  if (scope) set_location(emitter, scope->location.handle);
  close_loop(emitter, loop, properties, count);
  emitter->access_group = outer_group;
}

/* A tile that is full at both ends of a loop is full in between, since its domain is convex. */
static Value tiles_are_full(Walker *walker, CallList calls, int depth, Value low, Value high) {
  Value full = bool_constant(walker->emitter, true), counters[MAX_DEPTH];
  for (int end = 0; end < 2; end++) {
    walker->iterators[depth] = end ? high : low;
    EACH(call, calls) {
      const Scope *statement = read_call(walker, call, counters);
      full = build_and(walker->emitter, full, emit_is_full(walker->emitter, statement, counters));
    }
  }
  return full;
}

/* Whether the loop goes from one vector to the next along a row, so that only its first and last can be partial. */
static bool steps_over_lanes(const Scope *loop) {
  for (int i = 0; loop && i < loop->children.count; i++) {
    const Scope *lanes = loop->children.items[i];
    if (lanes->loop == LOOP_VECTOR && steps_along_row(lanes->children.items[0]->tasklet->write, lanes->depth))
      return true;
  }
  return false;
}

/* A loop without its bounds. */
typedef struct {
  Walker *walker;
  isl_ast_node *body;
  int depth;
  Value step;
} Iterations;

static void emit_gang_step(void *user, Gang *gang) {
  const Iterations *iterations = user;
  Walker *walker = iterations->walker;
  walker->gang = gang;
  walker->iterators[iterations->depth] = gang->first;
  emit_body(walker, iterations->body);
  walker->gang = NULL;
}

/* A call of a statement in the body, if each iteration runs all the statements of its loop. */
static isl_ast_expr *call_in_plain_body(Walker *walker, isl_ast_node *body, const Scope *loop) {
  NodeList nodes = children_of(walker, body);
  if (isl_ast_node_get_type(body) != isl_ast_node_block) nodes = (NodeList){&body, 1, 1};
  EACH(node, nodes)
    if (isl_ast_node_get_type(node) != isl_ast_node_user) return NULL;
  return nodes.count == loop->children.count ? own_expr(walker, isl_ast_node_user_get_expr(nodes.items[0])) : NULL;
}

/* Emits the iterations of a loop in a gang for which whole pieces of rows can be loaded. Returns the first of the rest.
 */
static Value emit_transposed(const Iterations *iterations, Value low, Value high) {
  Walker *walker = iterations->walker;
  Emitter *emitter = walker->emitter;
  LLVMBuilderRef builder = emitter->builder;
  const Scope *scope = walker->loops[iterations->depth];
  MemletList rows = {0};
  int count =
      scope && high && iterations->step == index_constant(emitter, 1) ? plan_transposes(walker->gang, scope, &rows) : 0;
  isl_ast_expr *call = count ? call_in_plain_body(walker, iterations->body, scope) : NULL;
  if (!call || isl_ast_expr_get_type(argument(walker, call, iterations->depth + 1)) != isl_ast_expr_id) return low;
  Value trips = LLVMBuildNSWAdd(builder, LLVMBuildNSWSub(builder, high, low, ""), iterations->step, "");
  trips = LLVMBuildAnd(builder, build_extremum(emitter, true, trips, index_constant(emitter, 0)),
                       index_constant(emitter, -count), "");
  Value rest = LLVMBuildNSWAdd(builder, low, trips, ""), counters[MAX_DEPTH];
  OpenLoop loop =
      open_loop(emitter, low, LLVMBuildNSWSub(builder, rest, iterations->step, ""), index_constant(emitter, count));
  walker->iterators[iterations->depth] = loop.counter;
  read_call(walker, call, counters);
  /* Near a diagonal, some lanes have no work, and their rows may end. */
  Value is_whole = all_lanes_work(walker->gang, scope, counters, count);
  LLVMBasicBlockRef partial = new_block(emitter, "sluice.partial"), next = new_block(emitter, "sluice.next");
  continue_mostly_if(emitter, is_whole, partial);
  require_predicates(walker->gang, scope, counters, partial);
  walker->gang->is_whole = true;
  Value **vectors = NEW_ARRAY(emitter->arena, Value *, rows.count);
  for (int r = 0; r < rows.count; r++) vectors[r] = load_transposed(walker->gang, rows.items[r], counters, count);
  for (int i = 0; i < count; i++) {
    for (int r = 0; r < rows.count; r++)
      table_put(emitter->arena, &walker->gang->transposed, rows.items[r], vectors[r][i]);
    walker->iterators[iterations->depth] = LLVMBuildNSWAdd(builder, loop.counter, index_constant(emitter, i), "");
    emit_body(walker, iterations->body);
  }
  walker->gang->transposed = (Table){0};
  walker->gang->is_whole = false;
  LLVMBuildBr(builder, next);
  continue_in(emitter, partial);
  if (LLVMGetFirstUse(LLVMBasicBlockAsValue(partial)))
    emit_loop(walker, iterations->body, iterations->depth, loop.counter,
              LLVMBuildNSWAdd(builder, loop.counter, index_constant(emitter, count - 1), ""), iterations->step);
  continue_in(emitter, next);
  close_loop(emitter, loop, (LLVMMetadataRef[]){named_node(emitter, "llvm.loop.unroll.disable", NULL)}, 1);
  return rest;
}

static bool names_iterator(Walker *walker, isl_ast_expr *expr, int depth) {
  enum isl_ast_expr_type type = isl_ast_expr_get_type(expr);
  if (type == isl_ast_expr_id) return isl_id_get_user(id_of(walker, expr)) == &walker->iterators[depth];
  for (int i = 0; type == isl_ast_expr_op && i < isl_ast_expr_op_get_n_arg(expr); i++)
    if (names_iterator(walker, argument(walker, expr, i), depth)) return true;
  return false;
}

/* An equality holds at a border, and the other tests in the steady part of a nest. */
static bool mostly_holds(Walker *walker, isl_ast_expr *test) {
  if (isl_ast_expr_get_type(test) != isl_ast_expr_op) return true;
  enum isl_ast_expr_op_type op = isl_ast_expr_op_get_type(test);
  bool is_and = op == isl_ast_expr_op_and || op == isl_ast_expr_op_and_then;
  if (!is_and && op != isl_ast_expr_op_or && op != isl_ast_expr_op_or_else) return op != isl_ast_expr_op_eq;
  bool first = mostly_holds(walker, argument(walker, test, 0)),
       second = mostly_holds(walker, argument(walker, test, 1));
  return is_and ? first && second : first || second;
}

static const bool OUTCOMES[] = {false, true};

/* Decides the tests in the body that the loop cannot change, as they mostly come out. Gives whether they do. */
static Value decide_tests(Walker *walker, isl_ast_node *node, int depth, NodeList *tests) {
  Emitter *emitter = walker->emitter;
  Value usual = bool_constant(emitter, true);
  enum isl_ast_node_type type = isl_ast_node_get_type(node);
  NodeList children = type == isl_ast_node_for ? (NodeList){0} : children_of(walker, node);
  if (type == isl_ast_node_if) {
    isl_ast_expr *test = own_expr(walker, isl_ast_node_if_get_cond(node));
    if (names_iterator(walker, test, depth)) return usual;
    bool holds = mostly_holds(walker, test);
    usual = LLVMBuildFreeze(emitter->builder, as_bool(walker, test), "");
    if (!holds) usual = LLVMBuildNot(emitter->builder, usual, "");
    table_put(emitter->arena, &walker->decided, node, &OUTCOMES[holds]);
    PUSH(emitter->arena, *tests, node);
    children = (NodeList){children.items + !holds, holds || children.count > 1, 0};
  }
  EACH(child, children) usual = build_and(emitter, usual, decide_tests(walker, child, depth, tests));
  return usual;
}

/* LLVM turns a test that the loop cannot change into masks, or after jump threading into a second exit. So the loop is
 * emitted once for the usual outcomes of such tests, and once for the rest. */
static void emit_unswitched(Walker *walker, isl_ast_node *body, int depth, Value low, Value high, Value step) {
  Emitter *emitter = walker->emitter;
  NodeList tests = {0};
  const Scope *loop = walker->loops[depth];
  bool is_vector_loop = isl_ast_node_get_type(body) == isl_ast_node_block && is_parallel(walker, loop) &&
                        loop_vectorizes(emitter->state, loop);
  Value usual = is_vector_loop ? decide_tests(walker, body, depth, &tests) : NULL;
  if (!tests.count) {
    emit_loop(walker, body, depth, low, high, step);
    return;
  }
  LLVMBasicBlockRef otherwise = new_block(emitter, "sluice.else"), after = new_block(emitter, "sluice.next");
  continue_if(emitter, usual, otherwise);
  emit_loop(walker, body, depth, low, high, step);
  LLVMBuildBr(emitter->builder, after);
  continue_in(emitter, otherwise);
  const bool *outcome = table_get(&walker->decided, tests.items[0]);
  walker->decided = (Table){0};
  if (tests.count == 1) table_put(emitter->arena, &walker->decided, tests.items[0], &OUTCOMES[!*outcome]);
  emit_loop(walker, body, depth, low, high, step);
  walker->decided = (Table){0};
  continue_in(emitter, after);
}

static void emit_iteration(void *user, Value counter) {
  const Iterations *iterations = user;
  iterations->walker->iterators[iterations->depth] = counter;
  emit_body(iterations->walker, iterations->body);
}

static void emit_range(void *user, Value low, Value high) {
  const Iterations *iterations = user;
  Walker *walker = iterations->walker;
  Emitter *emitter = walker->emitter;
  isl_ast_node *body = iterations->body;
  int depth = iterations->depth;
  Value step = iterations->step;
  if (walker->loops[depth] && walker->loops[depth]->gang) {
    emitter->has_failed |= !high || step != index_constant(emitter, 1);
    if (!emitter->has_failed) emit_gang(emitter, walker->loops[depth], low, high, emit_gang_step, user);
    return;
  }
  bool is_plain = high && step == index_constant(emitter, 1) && !walker->gang;
  const Container *sieve = is_plain ? sieve_of(emitter->state, walker->loops[depth]) : NULL;
  if (sieve) {
    emit_sifted(emitter, walker->loops[depth], sieve, low, high, emit_iteration, user);
    return;
  }
  if (walker->gang) low = emit_transposed(iterations, low, high);
  CallList tiles = {0};
  if (!collect_tiles(walker, body, &tiles) || !tiles.count || !high || steps_over_lanes(walker->loops[depth])) {
    emit_unswitched(walker, body, depth, low, high, step);
    return;
  }
  Value full = tiles_are_full(walker, tiles, depth, low, high);
  LLVMBasicBlockRef partial = new_block(emitter, "sluice.partial"), after = new_block(emitter, "sluice.next");
  continue_mostly_if(emitter, full, partial);
  for (walker->fullness = TILE_FULL; walker->fullness <= TILE_PARTIAL; walker->fullness++) {
    if (walker->fullness == TILE_PARTIAL) continue_in(emitter, partial);
    if (full != bool_constant(emitter, walker->fullness == TILE_PARTIAL))
      emit_loop(walker, body, depth, low, high, step);
    LLVMBuildBr(emitter->builder, after);
  }
  walker->fullness = TILE_UNKNOWN;
  continue_in(emitter, after);
}

static void emit_for(Walker *walker, isl_ast_node *node) {
  Emitter *emitter = walker->emitter;
  Value *iterator = isl_id_get_user(id_of(walker, own_expr(walker, isl_ast_node_for_get_iterator(node))));
  isl_ast_node *body = own_node(walker, isl_ast_node_for_get_body(node));
  Value low = as_index(walker, own_expr(walker, isl_ast_node_for_get_init(node))), high = NULL;
  if (!iterator) return;
  int depth = (int)(iterator - walker->iterators);
  if (isl_ast_node_for_is_degenerate(node) == isl_bool_true) {
    *iterator = low;
    if (walker->loops[depth] && walker->loops[depth]->gang)
      emit_range(&(Iterations){walker, body, depth, index_constant(emitter, 1)}, low, low);
    else
      emit_body(walker, body);
    return;
  }
  isl_ast_expr *condition = own_expr(walker, isl_ast_node_for_get_cond(node));
  if (isl_ast_expr_get_type(condition) == isl_ast_expr_op) {
    enum isl_ast_expr_op_type op = isl_ast_expr_op_get_type(condition);
    emitter->has_failed |= op != isl_ast_expr_op_lt && op != isl_ast_expr_op_le;
    high = as_index(walker, argument(walker, condition, 1));
    if (op == isl_ast_expr_op_lt) high = LLVMBuildNSWSub(emitter->builder, high, index_constant(emitter, 1), "");
  }
  Value step = as_index(walker, own_expr(walker, isl_ast_node_for_get_inc(node)));
  Iterations iterations = {walker, body, depth, step};
  if (!emit_threaded(emitter, walker->loops[depth], low, high, step, emit_range, &iterations))
    emit_range(&iterations, low, high);
}

/* Whether all tasklets of the loop begin their predicates with one test, whose outcome the loop cannot change. */
static bool has_common_test(State *state, const Scope *loop) {
  const Expr *common = NULL;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    const Expr *test = leading_conjunct(tasklet->predicate);
    for (int d = loop->depth; d < tasklet->depth; d++)
      if (!test || expr_uses_dim(state, test, d)) return false;
    test = expr_at_depth(state, test, tasklet->depth, loop->depth);
    if (common && common != test) return false;
    common = test;
  }
  ExprList nodes = expr_nodes(state, common);
  EACH(node, nodes)
    if (node->memlet && scope_writes(loop, node->memlet->container)) return false;
  return true;
}

static void emit_marked(Walker *walker, isl_ast_node *node) {
  Emitter *emitter = walker->emitter;
  const Scope *loop = isl_id_get_user(KEEP(emitter->arena, isl_ast_node_mark_get_id(node)));
  if (!loop) return;
  LLVMBasicBlockRef after = new_block(emitter, "sluice.next"), after_while = emitter->after_while,
                    after_skipped = emitter->after_skipped;
  if (loop->loop == LOOP_WHILE) emitter->after_while = after;
  bool has_test = has_common_test(emitter->state, loop);
  if (!after_skipped && has_test) emitter->after_skipped = after;
  bool may_be_skipped =
      walker->gang && !walker->gang->after_skipped && has_test && loop->loop == LOOP_COUNTED && loop->trips > TINY_LOOP;
  if (may_be_skipped) walker->gang->after_skipped = after;
  walker->loops[loop->depth] = loop;
  set_location(emitter, loop->location.handle);
  Value live = walker->gang && loop->loop == LOOP_WHILE ? enter_while(walker->gang, loop) : NULL;
  bool may_be_idle = walker->gang && !walker->gang->after_idle && has_same_lanes_throughout(walker->gang, loop);
  if (may_be_idle) walker->gang->after_idle = after;
  emit_body(walker, children_of(walker, node).items[0]);
  if (may_be_idle) walker->gang->after_idle = NULL;
  if (may_be_skipped) walker->gang->after_skipped = NULL;
  if (walker->gang && loop->loop == LOOP_WHILE) walker->gang->live = live;
  continue_in(emitter, after);
  emitter->after_while = after_while;
  emitter->after_skipped = after_skipped;
}

static void emit_if(Walker *walker, isl_ast_node *node) {
  Emitter *emitter = walker->emitter;
  NodeList branches = children_of(walker, node);
  const bool *outcome = table_get(&walker->decided, node);
  if (outcome) {
    if (*outcome || branches.count > 1) emit_body(walker, branches.items[!*outcome]);
    return;
  }
  LLVMBasicBlockRef otherwise = new_block(emitter, "sluice.else"), after = new_block(emitter, "sluice.next");
  continue_if(emitter, as_bool(walker, own_expr(walker, isl_ast_node_if_get_cond(node))), otherwise);
  emit_body(walker, branches.items[0]);
  LLVMBuildBr(emitter->builder, after);
  continue_in(emitter, otherwise);
  if (branches.count > 1) emit_body(walker, branches.items[1]);
  continue_in(emitter, after);
}

static void emit_node(Walker *walker, isl_ast_node *node) {
  Emitter *emitter = walker->emitter;
  emitter->has_failed |= !node || budget_failed(emitter->state->isl);
  if (emitter->has_failed) return;
  Value counters[MAX_DEPTH];
  if (walker->gang && isl_ast_node_get_type(node) != isl_ast_node_user) end_straight_code(walker->gang);
  switch (isl_ast_node_get_type(node)) {
  case isl_ast_node_for: emit_for(walker, node); break;
  case isl_ast_node_if: emit_if(walker, node); break;
  case isl_ast_node_mark: emit_marked(walker, node); break;
  case isl_ast_node_user: {
    const Scope *statement = read_call(walker, own_expr(walker, isl_ast_node_user_get_expr(node)), counters);
    const Scope *loop = statement && statement->depth ? walker->loops[statement->depth - 1] : NULL;
    emitter->is_in_long_loop = loop && loop->trips > 64 && !holds_plain_loop(loop);
    for (int d = 0; statement && d < statement->depth; d++)
      emitter->has_failed |= walker->loops[d]->gang && !walker->gang;
    if (statement && walker->gang)
      emit_in_gang(walker->gang, statement->tasklet, counters);
    else if (statement && !emitter->has_failed)
      emit_statement(emitter, statement, counters, walker->fullness);
    break;
  }
  default: {
    NodeList children = children_of(walker, node);
    EACH(child, children) emit_node(walker, child);
  }
  }
}

void emit_scope(Emitter *emitter, const Scope *root, isl_set *context) {
  Walker walker = {.emitter = emitter};
  if (root) emit_node(&walker, own_node(&walker, generate_ast(emitter->state, root, context, walker.iterators)));
}
