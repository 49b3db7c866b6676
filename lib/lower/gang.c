/* Runs the body of a loop for several iterations at once. Control flow is that of the scalar code, and is shared by all
 * lanes; a lane that has nothing to do in a tasklet is masked. For example, with four lanes,
 *
 *   for i: { s = 0; for k: s += a[i][k]; if (s > 0) b[i] = s; }
 *
 * becomes a loop over i in steps of 4, around one loop over k, in which s is a vector of four sums. */
#include "gang.h"

Instance gang_instance(Gang *gang, const Value *counters) {
  Instance instance = {gang->emitter, .vector_dim = gang->dim, .width = gang->width, .gang = gang};
  memcpy((void *)instance.counters, (const void *)counters, sizeof instance.counters);
  instance.mask = gang->tail;
  return instance;
}

Value lane_counter(const Gang *gang, int lane) {
  Emitter *emitter = gang->emitter;
  Value counter = LLVMBuildNSWAdd(emitter->builder, gang->first, index_constant(emitter, lane), "");
  return gang->last && lane ? build_extremum(emitter, false, counter, gang->last) : counter;
}

static LLVMTypeRef mask_type(const Gang *gang) { return LLVMVectorType(gang->emitter->boolean, (unsigned)gang->width); }

static Value active_lanes(Gang *gang) {
  return gang->live ? LLVMBuildLoad2(gang->emitter->builder, mask_type(gang), gang->live, "") : gang->tail;
}

Value enter_while(Gang *gang, const Scope *loop) {
  Value outer = gang->live;
  if (!table_get(&gang->plan->varying, loop)) return outer;
  Value active = active_lanes(gang);
  gang->live = build_local(gang->emitter, mask_type(gang), 16);
  LLVMBuildStore(gang->emitter->builder, active ? active : LLVMConstAllOnes(mask_type(gang)), gang->live);
  return outer;
}

static Value lanes_in(Instance *instance, isl_set *set) {
  Emitter *emitter = instance->emitter;
  Value any = LLVMConstNull(mask_type(instance->gang));
  if (isl_set_involves_locals(set) != isl_bool_false)
    return emit_expr(instance, expr_member(emitter->state, COPY(set)));
  SetList parts = set_parts(emitter->arena, set);
  EACH(part, parts) {
    Value all = bool_constant(emitter, true);
    AffList inequalities = inequalities_of(emitter->arena, part);
    EACH(aff, inequalities) all = build_and(emitter, all, lanes_where(instance, aff));
    any = LLVMBuildOr(emitter->builder, widen(instance, all), any, "");
  }
  return any;
}

/* A test that is the same in all lanes is a branch. Tells whether the predicate has narrowed the mask. */
static bool apply_predicate(Instance *instance, const Expr *predicate, LLVMBasicBlockRef skipped) {
  Emitter *emitter = instance->emitter;
  if (predicate->op == OP_AND_THEN) {
    bool narrows = apply_predicate(instance, predicate->operands[0], skipped);
    return apply_predicate(instance, predicate->operands[1], skipped) || narrows;
  }
  /* Where no lane is left, the test may be poison. */
  Value test = LLVMBuildFreeze(emitter->builder, emit_across_lanes(instance, predicate), "");
  if (is_vector(test))
    instance->mask = build_and(emitter, instance->mask, test);
  else
    continue_if(emitter, test, skipped);
  return is_vector(test);
}

static void leave_while(Instance *instance) {
  Gang *gang = instance->gang;
  Emitter *emitter = instance->emitter;
  Value leaving = instance->mask ? instance->mask : LLVMConstAllOnes(mask_type(gang));
  Value staying = LLVMBuildAnd(emitter->builder, active_lanes(gang),
                               LLVMBuildNot(emitter->builder, widen(instance, leaving), ""), "");
  LLVMBuildStore(emitter->builder, staying, gang->live);
  continue_mostly_if(emitter, build_any(emitter, staying), emitter->after_while);
}

typedef struct {
  const Expr *old, *identity;
} Neutralizing;

static const Expr *neutralize(Rewrite *rewrite, const Expr *expr) {
  const Neutralizing *job = rewrite->user;
  return expr == job->old ? job->identity : expr;
}

static Value fold_lanes(Emitter *emitter, Operator op, Value start, Value lanes) {
  static const char *const names[] = {[OP_ADD] = "add",   [OP_MUL] = "mul",   [OP_AND] = "and",   [OP_OR] = "or",
                                      [OP_XOR] = "xor",   [OP_FADD] = "fadd", [OP_FMUL] = "fmul", [OP_SMIN] = "smin",
                                      [OP_SMAX] = "smax", [OP_UMIN] = "umin", [OP_UMAX] = "umax"};
  bool is_float = op == OP_FADD || op == OP_FMUL;
  Value operands[] = {start, lanes};
  Value total = call_intrinsic(emitter, arena_format(emitter->arena, "llvm.vector.reduce.%s", names[op]),
                               (LLVMTypeRef[]){LLVMTypeOf(lanes)}, 1, operands + !is_float, 1 + is_float);
  if (is_float) LLVMSetFastMathFlags(total, LLVMFastMathAllowReassoc);
  return total;
}

/* All lanes update one element, in a way that commutes. It takes the sum of their terms. */
static void update_once(Instance *instance, const Tasklet *tasklet) {
  Emitter *emitter = instance->emitter;
  State *state = emitter->state;
  const Memlet *write = tasklet->write;
  Neutralizing job = {expr_read(state, write), expr_identity(state, tasklet->update, write->container->type)};
  Value terms = widen(
      instance, emit_across_lanes(instance, rewrite_expr(&(Rewrite){state, &job, .expr = neutralize}, tasklet->value)));
  Value identity = emit_expr(instance, job.identity);
  if (instance->mask) terms = LLVMBuildSelect(emitter->builder, instance->mask, terms, widen(instance, identity), "");
  const Expr *sum = expr_intern(state, (Expr){EXPR_OPERATION, job.old->type, .op = OP_FREEZE});
  Instance shared = gang_instance(instance->gang, instance->counters);
  table_put(emitter->arena, &shared.cache, sum, fold_lanes(emitter, tasklet->update, identity, terms));
  store_shared(&shared, write, emit_across_lanes(&shared, expr_binary(state, tasklet->update, job.old, sum)));
}

static bool is_reduction(Gang *gang, const Tasklet *tasklet) {
  return tasklet->may_commute && !is_private_to_gang(tasklet->write->container, gang->plan->loop) &&
         is_same_in_lanes(gang->emitter->state, gang->plan, tasklet->write);
}

static bool is_slow_to_store(Gang *gang, const Tasklet *tasklet) {
  State *state = gang->emitter->state;
  int64_t step;
  /* The element of a reduction is stored without a mask, which only a scalar of the state's own allows. */
  if (is_reduction(gang, tasklet))
    return tasklet->write->container->storage == STORAGE_MEMORY || tasklet->write->container->rank;
  if (!has_lane_step(state, gang->plan, tasklet->write, &step) || step != 1) return true;
  return !is_private_to_gang(tasklet->write->container, gang->plan->loop) &&
         (!state->target->has_masked_memory || state->target->has_slow_masked_stores);
}

void emit_in_gang(Gang *gang, const Tasklet *tasklet, const Value *counters) {
  Emitter *emitter = gang->emitter;
  isl_set *part = table_get(&gang->plan->parts, tasklet);
  flush_stores(gang, tasklet->predicate || part || gang->live || !tasklet->write ? NULL : tasklet);
  emitter->has_failed |= counters[gang->dim] != gang->first;
  Instance instance = gang_instance(gang, counters);
  bool is_shared = !table_get(&gang->plan->varying, tasklet);
  instance.mask = is_shared ? NULL : active_lanes(gang);
  if (part) instance.mask = build_and(emitter, instance.mask, widen(&instance, lanes_in(&instance, part)));
  LLVMBasicBlockRef after = new_block(emitter, "sluice.next");
  bool may_be_idle = (tasklet->predicate && apply_predicate(&instance, tasklet->predicate, after)) || part;
  set_location(emitter, tasklet->location.handle);
  if (!tasklet->write && is_shared) {
    LLVMBuildBr(emitter->builder, emitter->after_while);
  } else if (!tasklet->write) {
    leave_while(&instance);
  } else {
    if (may_be_idle && (is_worth_skipping(emitter->state, tasklet->value) || is_slow_to_store(gang, tasklet)))
      continue_if(emitter, build_any(emitter, instance.mask), after);
    if (is_reduction(gang, tasklet))
      update_once(&instance, tasklet);
    else
      store_in_gang(&instance, tasklet->write, emit_across_lanes(&instance, tasklet->value));
  }
  if (tasklet->predicate || part || gang->live) flush_stores(gang, NULL);
  continue_in(emitter, after);
}

/* Of the lanes that have met an error, the last decides, as it would in the scalar loop. */
static void settle_errno(Gang *gang, SavedErrno saved, LLVMTypeRef type) {
  Emitter *emitter = gang->emitter;
  Value errors = LLVMBuildLoad2(emitter->builder, type, gang->errors, "");
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  restore_errno(emitter, saved);
  continue_if(emitter, build_any(emitter, LLVMBuildIsNotNull(emitter->builder, errors, "")), next);
  for (int lane = 0; lane < gang->width; lane++) {
    Value own = LLVMBuildExtractElement(emitter->builder, errors, index_constant(emitter, lane), "");
    saved.value = LLVMBuildSelect(emitter->builder, LLVMBuildIsNull(emitter->builder, own, ""), saved.value, own, "");
  }
  restore_errno(emitter, saved);
  continue_in(emitter, next);
}

static void emit_steps(Gang gang, Value low, Value high, BodyEmitter emit_body, void *user) {
  Emitter *emitter = gang.emitter;
  OpenLoop loop = open_loop(emitter, low, high, index_constant(emitter, gang.width));
  gang.first = loop.counter;
  if (gang.last) {
    Value counters[MAX_DEPTH] = {0};
    Instance instance = gang_instance(&gang, counters);
    gang.tail = lanes_up_to(&instance, LLVMBuildNSWSub(emitter->builder, gang.last, gang.first, ""), -1);
  }
  SavedErrno saved = gang.plan->orders_errno ? save_errno(emitter) : (SavedErrno){0};
  LLVMTypeRef errors = saved.address ? LLVMVectorType(LLVMTypeOf(saved.value), (unsigned)gang.width) : NULL;
  if (errors) {
    gang.errors = build_local(emitter, errors, 4 * gang.width);
    LLVMBuildStore(emitter->builder, LLVMConstNull(errors), gang.errors);
  }
  emit_body(user, &gang);
  if (errors) settle_errno(&gang, saved, errors);
  close_loop(emitter, loop, (LLVMMetadataRef[]){named_node(emitter, "llvm.loop.unroll.disable", NULL)}, 1);
}

/* Where masks are nearly free, a large body is not worth a second copy without them. */
static bool has_one_version(State *state, const Scope *loop) {
  enum { LARGE_BODY = 600 };
  int nodes = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) nodes += tasklet->nodes.count;
  return nodes > LARGE_BODY;
}

void emit_gang(Emitter *emitter, const Scope *loop, Value low, Value high, BodyEmitter emit_body, void *user) {
  LLVMBuilderRef builder = emitter->builder;
  Gang gang = {emitter, plan_gang(emitter->state, loop), loop->depth, .width = loop->gang};
  if (!has_one_version(emitter->state, loop)) {
    Value count = LLVMBuildNSWAdd(builder, LLVMBuildNSWSub(builder, high, low, ""), index_constant(emitter, 1), "");
    count = build_extremum(emitter, true, count, index_constant(emitter, 0));
    Value rest =
        LLVMBuildNSWAdd(builder, low, LLVMBuildAnd(builder, count, index_constant(emitter, -gang.width), ""), "");
    emit_steps(gang, low, LLVMBuildNSWSub(builder, rest, index_constant(emitter, 1), ""), emit_body, user);
    low = rest;
  }
  gang.last = high;
  emit_steps(gang, low, high, emit_body, user);
}
