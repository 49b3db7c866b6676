/* What an expression needs in a gang beyond plain vector instructions: choices whose arms may be skipped, and
 * operations that must not see the lanes that are masked. */
#include "gang.h"

static bool is_rare(State *state, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node->callee && !node->callee->cost) return true;
  return false;
}

static bool is_known(const Instance *instance, const Expr *expr) {
  return instance && (table_get(&instance->cache, expr) || is_known(instance->outer, expr));
}

static int cost_of_unknown(const Instance *instance, const Expr *expr, Table *seen) {
  if (!expr || is_known(instance, expr) || !table_add(instance->emitter->arena, seen, expr)) return 0;
  int cost = node_cost(expr);
  for (int i = 0; i < expr->count; i++) cost += cost_of_unknown(instance, expr->operands[i], seen);
  for (int d = 0; expr->memlet && d < expr->memlet->container->rank; d++)
    cost += cost_of_unknown(instance, expr->memlet->subscripts[d].computed, seen);
  return cost;
}

/* With few lanes, the branch is often mispredicted. */
bool is_worth_skipping(const Instance *instance, const Expr *expr) {
  enum { COSTLY = 50 };
  return cost_of_unknown(instance, expr, &(Table){0}) >= COSTLY || is_rare(instance->emitter->state, expr);
}

static int cost_of_new_nodes(Arena *arena, const Tasklet *tasklet, Table *seen) {
  int cost = 0;
  EACH(node, tasklet->nodes) cost += table_add(arena, seen, node) ? node_cost(node) : 0;
  return cost;
}

/* Neighbours that begin with one test are one branch of the source, which is long if it is most of the body. LLVM joins
 * their tests again. */
void find_long_branches(Gang *gang, const Scope *loop) {
  enum { LONG_BRANCH = 30, FEW_LANES = 2 };
  State *state = gang->emitter->state;
  const Scope *const *items = loop->children.items;
  int all = 0;
  Table counted = {0};
  EACH(child, loop->children) all += child->tasklet ? cost_of_new_nodes(state->arena, child->tasklet, &counted) : 0;
  for (int first = 0, end; first < loop->children.count && gang->width > FEW_LANES; first = end) {
    const Expr *test = items[first]->tasklet ? leading_conjunct(items[first]->tasklet->predicate) : NULL;
    Table seen = {0};
    ExprList tested = expr_nodes(state, test);
    EACH(node, tested) table_add(state->arena, &seen, node);
    int cost = 0;
    for (end = first; test && end < loop->children.count; end++) {
      const Tasklet *tasklet = items[end]->tasklet;
      if (!tasklet || !tasklet->write || leading_conjunct(tasklet->predicate) != test) break;
      cost += cost_of_new_nodes(state->arena, tasklet, &seen);
    }
    for (int i = first; i < end && cost >= MAX(LONG_BRANCH, all / 2); i++)
      table_add(state->arena, &gang->in_long_branch, items[i]->tasklet);
    if (!items[first]->tasklet) find_long_branches(gang, items[first]);
    end = MAX(end, first + 1);
  }
}

static Instance under(Instance *instance, Value condition) {
  Instance inner = *instance;
  inner.cache = (Table){0};
  inner.outer = instance;
  if (condition) inner.mask = build_and(instance->emitter, instance->mask, condition);
  return inner;
}

/* The arm in the lanes where `test` holds. It is skipped if it is costly and no lane needs it. */
static Value emit_arm(Instance *instance, Value test, const Expr *arm) {
  Emitter *emitter = instance->emitter;
  Instance inner = under(instance, is_vector(test) ? test : NULL);
  if (arm->kind == EXPR_CONSTANT || (is_vector(test) && !is_worth_skipping(instance, arm)))
    return emit_across_lanes(&inner, arm);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.join");
  continue_if(emitter, is_vector(test) ? build_any(emitter, inner.mask) : test, after);
  if (current_block(emitter) != before && is_rare(emitter->state, arm)) expect_successor(emitter, before, 1);
  Value value = emit_across_lanes(&inner, arm);
  LLVMBasicBlockRef computed = current_block(emitter);
  bool has_branched = LLVMGetFirstUse(LLVMBasicBlockAsValue(after)) != NULL;
  continue_in(emitter, after);
  return has_branched ? build_phi(emitter, LLVMGetPoison(LLVMTypeOf(value)), before, value, computed) : value;
}

static Value emit_choice(Instance *instance, const Expr *expr) {
  Emitter *emitter = instance->emitter;
  State *state = emitter->state;
  Value test = LLVMBuildFreeze(emitter->builder, emit_across_lanes(instance, expr->operands[0]), "");
  const Expr *yes = expr->op == OP_OR_ELSE ? expr_constant(state, BOOL_TYPE, 1) : expr->operands[1];
  const Expr *no = expr->op == OP_AND_THEN ? expr_constant(state, BOOL_TYPE, 0) : expr->operands[expr->count - 1];
  Value a = emit_arm(instance, test, yes), b = emit_arm(instance, LLVMBuildNot(emitter->builder, test, ""), no);
  if (is_vector(test) || is_vector(a) || is_vector(b)) a = widen(instance, a), b = widen(instance, b);
  return LLVMBuildSelect(emitter->builder, test, a, b, "");
}

/* The operation on scalars that are given. */
static Value operate(Emitter *emitter, const Expr *expr, const Value *operands) {
  Instance scalar = {.emitter = emitter};
  for (int i = 0; i < expr->count; i++) table_put(emitter->arena, &scalar.cache, expr->operands[i], operands[i]);
  return emit_expr(&scalar, expr);
}

/* An array with the lanes of a vector; one of bools has bytes. */
typedef struct {
  Value local;
  LLVMTypeRef element, stored;
} Spill;

static Spill make_spill(Emitter *emitter, LLVMTypeRef element, int width) {
  bool is_integer = LLVMGetTypeKind(element) == LLVMIntegerTypeKind;
  int bytes = is_integer ? type_bytes((Type){TYPE_INTEGER, (int)LLVMGetIntTypeWidth(element)}) : 0;
  Spill spill = {.element = element,
                 .stored = is_integer ? LLVMIntTypeInContext(emitter->context, 8U * (unsigned)bytes) : element};
  spill.local = build_local(emitter, LLVMVectorType(spill.stored, (unsigned)width), 16);
  build_lifetime_start(emitter->builder, spill.local);
  return spill;
}

/* Null stands for all lanes. */
static Value spill_place(Emitter *emitter, Spill spill, Value lane) {
  return lane ? LLVMBuildGEP2(emitter->builder, spill.stored, spill.local, &lane, 1, "") : spill.local;
}

static void spill_store(Emitter *emitter, Spill spill, Value lane, Value value) {
  LLVMTypeRef type = lane ? spill.stored : LLVMGetAllocatedType(spill.local);
  value = LLVMBuildZExtOrBitCast(emitter->builder, value, type, "");
  LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, spill_place(emitter, spill, lane)), 1);
}

static Value spill_load(Emitter *emitter, Spill spill, Value lane) {
  LLVMTypeRef all = LLVMGetAllocatedType(spill.local);
  Value value = LLVMBuildLoad2(emitter->builder, lane ? spill.stored : all, spill_place(emitter, spill, lane), "");
  LLVMSetAlignment(value, 1);
  return LLVMBuildTruncOrBitCast(emitter->builder, value,
                                 lane ? spill.element : LLVMVectorType(spill.element, LLVMGetVectorSize(all)), "");
}

static void end_spill(Emitter *emitter, Spill spill) {
  if (spill.local) build_lifetime_end(emitter->builder, spill.local);
}

static Value call_for_lane(Gang *gang, const Expr *expr, const Value *operands, Value lane) {
  Emitter *emitter = gang->emitter;
  if (!gang->errors || !expr->callee || !expr->callee->errno_effect) return operate(emitter, expr, operands);
  SavedErrno error = save_errno(emitter);
  LLVMTypeRef number = LLVMTypeOf(error.value);
  restore_errno(emitter, (SavedErrno){error.address, LLVMConstNull(number)});
  Value result = operate(emitter, expr, operands), now = save_errno(emitter).value;
  Value place = LLVMBuildGEP2(emitter->builder, number, gang->errors, &lane, 1, "");
  Value old = LLVMBuildLoad2(emitter->builder, number, place, "");
  LLVMBuildStore(emitter->builder,
                 LLVMBuildSelect(emitter->builder, LLVMBuildIsNull(emitter->builder, now, ""), old, now, ""), place);
  return result;
}

/* A loop over the lanes that makes the call for each active one, in order. */
static Value call_each_lane(Instance *instance, const Expr *expr, const Value *operands, Value mask) {
  Emitter *emitter = instance->emitter;
  Spill spills[MAX_OPERANDS + 1] = {0}, results = make_spill(emitter, llvm_type(emitter, expr->type), instance->width);
  for (int i = 0; i <= expr->count; i++) {
    Value value = i < expr->count ? operands[i] : mask;
    if (!value || !is_vector(value)) continue;
    spills[i] = make_spill(emitter, LLVMGetElementType(LLVMTypeOf(value)), instance->width);
    spill_store(emitter, spills[i], NULL, value);
  }
  OpenLoop loop = open_loop(emitter, index_constant(emitter, 0), index_constant(emitter, instance->width - 1),
                            index_constant(emitter, 1));
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  if (mask) continue_if(emitter, spill_load(emitter, spills[expr->count], loop.counter), next);
  Value own[MAX_OPERANDS];
  for (int i = 0; i < expr->count; i++)
    own[i] = spills[i].local ? spill_load(emitter, spills[i], loop.counter) : operands[i];
  spill_store(emitter, results, loop.counter, call_for_lane(instance->gang, expr, own, loop.counter));
  continue_in(emitter, next);
  close_loop(emitter, loop, (LLVMMetadataRef[]){named_node(emitter, "llvm.loop.unroll.disable", NULL)}, 1);
  Value result = spill_load(emitter, results, NULL);
  for (int i = 0; i <= expr->count; i++) end_spill(emitter, spills[i]);
  end_spill(emitter, results);
  return result;
}

/* The instruction gives the library's result. Only negative lanes need the call, for its effect on errno. */
static Value emit_square_root(Instance *instance, const Expr *expr, Value operand) {
  Emitter *emitter = instance->emitter;
  operand = widen(instance, operand);
  LLVMTypeRef type = LLVMTypeOf(operand);
  Value negative = LLVMBuildFCmp(emitter->builder, LLVMRealOLT, operand, LLVMConstNull(type), "");
  negative = build_and(emitter, instance->mask, LLVMBuildFreeze(emitter->builder, negative, ""));
  LLVMBasicBlockRef rare = new_block(emitter, "sluice.rare"), after = new_block(emitter, "sluice.next");
  continue_mostly_if(emitter, LLVMBuildNot(emitter->builder, build_any(emitter, negative), ""), rare);
  LLVMBuildBr(emitter->builder, after);
  continue_in(emitter, rare);
  call_each_lane(instance, expr, &operand, negative);
  continue_in(emitter, after);
  return call_intrinsic(emitter, "llvm.sqrt", &type, 1, &operand, 1);
}

static Value emit_risky(Instance *instance, const Expr *expr, Value *operands) {
  Emitter *emitter = instance->emitter;
  bool varies = expr->callee && expr->callee->errno_effect;
  for (int i = 0; i < expr->count; i++) varies |= is_vector(operands[i]);
  if (varies && expr->callee)
    return expr->callee->is_square_root ? emit_square_root(instance, expr, operands[0])
                                        : call_each_lane(instance, expr, operands, instance->mask);
  if (varies && expr->op == OP_FREM) return emit_expr(instance, expr);
  if (varies) {
    Value divisor = widen(instance, operands[1]),
          one = widen(instance, LLVMConstInt(llvm_type(emitter, expr->type), 1, false));
    if (instance->mask) divisor = LLVMBuildSelect(emitter->builder, instance->mask, divisor, one, "");
    return LLVMBuildBinOp(emitter->builder, (LLVMOpcode[]){LLVMSDiv, LLVMUDiv, LLVMSRem, LLVMURem}[expr->op - OP_SDIV],
                          widen(instance, operands[0]), divisor, "");
  }
  if (!instance->mask || instance->mask == instance->gang->tail) return operate(emitter, expr, operands);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.join");
  continue_if(emitter, build_any(emitter, instance->mask), after);
  Value value = operate(emitter, expr, operands);
  LLVMBasicBlockRef computed = current_block(emitter);
  continue_in(emitter, after);
  return build_phi(emitter, LLVMConstNull(LLVMTypeOf(value)), before, value, computed);
}

/* Operands are emitted first, and emit_expr finds them in the cache. */
Value emit_across_lanes(Instance *instance, const Expr *expr) {
  if (is_known(instance, expr)) return emit_expr(instance, expr);
  bool is_choice = expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE || expr->op == OP_CHOOSE;
  Value operands[MAX_OPERANDS] = {0};
  for (int i = 0; !is_choice && i < expr->count; i++) operands[i] = emit_across_lanes(instance, expr->operands[i]);
  if (!is_choice && !runs_lane_by_lane(expr)) return emit_expr(instance, expr);
  set_location(instance->emitter, expr->location);
  Value value = is_choice ? emit_choice(instance, expr) : emit_risky(instance, expr, operands);
  table_put(instance->emitter->arena, &instance->cache, expr, value);
  return value;
}
