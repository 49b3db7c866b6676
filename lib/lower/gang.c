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

static Value load_local(Emitter *emitter, Value local) {
  Value value = LLVMBuildLoad2(emitter->builder, LLVMGetAllocatedType(local), local, "");
  LLVMSetAlignment(value, LLVMGetAlignment(local));
  return value;
}

static void store_local(Emitter *emitter, Value local, Value value) {
  LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, local), LLVMGetAlignment(local));
}

/* The lanes of a vector whose highest bits are set. */
static Value signs_of(Emitter *emitter, Value lanes) {
  return build_compare(emitter, LLVMIntSLT, lanes, LLVMConstNull(LLVMTypeOf(lanes)));
}

static Value active_lanes(Gang *gang) {
  return gang->live ? signs_of(gang->emitter, load_local(gang->emitter, gang->live)) : gang->tail;
}

/* Without mask registers, LLVM packs a vector of bools at the end of each iteration, and unpacks it again. Integers as
 * wide as what the exits compare stay as they are. */
static unsigned bits_of_live_lane(State *state, const Scope *loop) {
  int of_exits = 0, of_all = 1;
  TaskletList tasklets = state->target->has_mask_registers ? (TaskletList){0} : scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      int bits = node->op == OP_ICMP || node->op == OP_FCMP ? 8 * type_bytes(node->operands[0]->type) : 0;
      of_all = MAX(of_all, bits);
      if (!tasklet->write) of_exits = MAX(of_exits, bits);
    }
  return (unsigned)(of_exits ? of_exits : of_all);
}

Value enter_while(Gang *gang, const Scope *loop) {
  Emitter *emitter = gang->emitter;
  Value outer = gang->live;
  if (!table_get(&gang->plan->varying, loop)) return outer;
  Value active = active_lanes(gang);
  LLVMTypeRef type = LLVMVectorType(LLVMIntTypeInContext(emitter->context, bits_of_live_lane(emitter->state, loop)),
                                    (unsigned)gang->width);
  gang->live = build_local(emitter, type, 16);
  store_local(emitter, gang->live,
              active ? LLVMBuildSExtOrBitCast(emitter->builder, active, type, "") : LLVMConstAllOnes(type));
  return outer;
}

bool has_same_lanes_throughout(const Gang *gang, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(gang->emitter->state, loop);
  const Tasklet *only = tasklets.items[0];
  isl_set *part =
      tasklets.count == 1 && !only->predicate && !only->may_be_cut ? table_get(&gang->plan->parts, only) : NULL;
  return part && isl_set_involves_dims(part, isl_dim_set, loop->depth, only->depth - loop->depth) == isl_bool_false;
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

/* The bits of all lanes, joined into as many lanes as one register holds. */
static Value joined_into_register(Emitter *emitter, Value lanes) {
  int bits = (int)LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(lanes)));
  for (int half = (int)LLVMGetVectorSize(LLVMTypeOf(lanes)) / 2;
       half * bits >= 8 * emitter->state->target->vector_bytes; half /= 2) {
    int *picks = NEW_ARRAY(emitter->arena, int, 2 * half);
    for (int i = 0; i < 2 * half; i++) picks[i] = i;
    lanes = LLVMBuildOr(emitter->builder, build_shuffle(emitter, lanes, lanes, picks, half),
                        build_shuffle(emitter, lanes, lanes, picks + half, half), "");
  }
  return lanes;
}

static void leave_while(Instance *instance) {
  Gang *gang = instance->gang;
  Emitter *emitter = instance->emitter;
  Value leaving = instance->mask ? widen(instance, instance->mask) : LLVMConstAllOnes(mask_type(gang));
  Value live = load_local(emitter, gang->live);
  Value staying = LLVMBuildSelect(emitter->builder, leaving, LLVMConstNull(LLVMTypeOf(live)), live, "");
  store_local(emitter, gang->live, staying);
  continue_mostly_if(emitter, build_any(emitter, signs_of(emitter, joined_into_register(emitter, staying))),
                     emitter->after_while);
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

/* The two values, joined by the operator of the update. */
static Value combine(Gang *gang, const Tasklet *update, Value a, Value b) {
  State *state = gang->emitter->state;
  Type type = update->write->container->type;
  const Expr *first = expr_read(state, update->write),
             *second = expr_intern(state, (Expr){EXPR_OPERATION, type, .op = OP_FREEZE});
  Instance given = {gang->emitter, .width = gang->width};
  table_put(state->arena, &given.cache, first, a);
  table_put(state->arena, &given.cache, second, b);
  return emit_expr(&given, expr_binary(state, update->update, first, second));
}

static const Expr *identity_of(State *state, const Tasklet *update) {
  return expr_identity(state, update->update, update->write->container->type);
}

static void add_lanes_to_element(Instance *shared, const Tasklet *update, Value terms) {
  Emitter *emitter = shared->emitter;
  Value total = fold_lanes(emitter, update->update, emit_expr(shared, identity_of(emitter->state, update)), terms);
  Value old = emit_across_lanes(shared, expr_read(emitter->state, update->write));
  store_shared(shared, update->write, combine(shared->gang, update, old, total));
}

/* All lanes update one element, in a way that commutes. It takes the sum of their terms. */
static void update_once(Instance *instance, const Tasklet *tasklet) {
  Emitter *emitter = instance->emitter;
  State *state = emitter->state;
  Gang *gang = instance->gang;
  Neutralizing job = {expr_read(state, tasklet->write), identity_of(state, tasklet)};
  Value terms = widen(
      instance, emit_across_lanes(instance, rewrite_expr(&(Rewrite){state, &job, .expr = neutralize}, tasklet->value)));
  if (instance->mask)
    terms = LLVMBuildSelect(emitter->builder, instance->mask, terms, widen(instance, emit_expr(instance, job.identity)),
                            "");
  Value parts = table_get(&gang->sums, tasklet->write->container);
  Instance shared = gang_instance(gang, instance->counters);
  if (parts)
    store_local(emitter, parts, combine(gang, tasklet, load_local(emitter, parts), terms));
  else
    add_lanes_to_element(&shared, tasklet, terms);
}

static bool is_reduction(Gang *gang, const Tasklet *tasklet) {
  return tasklet->may_commute && !is_private_to_gang(tasklet->write->container, gang->plan->loop) &&
         is_same_in_lanes(gang->emitter->state, gang->plan, tasklet->write);
}

/* Each lane keeps its own part of a scalar sum until the loop ends. Gives one update of each such scalar. */
static TaskletList open_sums(Gang *gang) {
  Emitter *emitter = gang->emitter;
  TaskletList tasklets = scope_tasklets(emitter->state, gang->plan->loop), updates = {0};
  EACH(tasklet, tasklets) {
    const Container *sum = is_reduction(gang, tasklet) ? tasklet->write->container : NULL;
    if (!sum || sum->storage == STORAGE_MEMORY || sum->rank || table_get(&gang->sums, sum)) continue;
    Value start = emit_expr(&(Instance){.emitter = emitter}, identity_of(emitter->state, tasklet));
    start = build_splat(emitter, start, gang->width);
    Value parts = build_local(emitter, LLVMTypeOf(start), 16);
    store_local(emitter, parts, start);
    table_put(emitter->arena, &gang->sums, sum, parts);
    PUSH(emitter->arena, updates, tasklet);
  }
  return updates;
}

static void close_sums(Gang *gang, TaskletList updates) {
  EACH(update, updates) {
    Instance shared = gang_instance(gang, (Value[MAX_DEPTH]){0});
    add_lanes_to_element(&shared, update, load_local(gang->emitter, table_get(&gang->sums, update->write->container)));
  }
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

void end_straight_code(Gang *gang) {
  flush_stores(gang, NULL);
  gang->known = (Known){0};
}

/* Lifting repeats a value in each tasklet that uses it. LLVM cannot join the copies once they have masks. */
static void remember(Instance *instance, const Expr *expr) {
  Known *known = &instance->gang->known;
  State *state = instance->emitter->state;
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes) {
    Value value = table_get(&instance->cache, node);
    if (!value || table_get(&known->instance.cache, node)) continue;
    ContainerList sources = {0};
    bool sets_errno = false;
    ExprList parts = expr_nodes(state, node);
    EACH(part, parts) {
      if (part->memlet) PUSH(state->arena, sources, part->memlet->container);
      sets_errno |= part->callee && part->callee->errno_effect;
    }
    if (sets_errno) continue;
    table_put(state->arena, &known->instance.cache, node, value);
    PUSH(state->arena, known->values,
         (KnownValue){node, sources, table_get(&instance->gang->plan->parts, instance->tasklet)});
  }
}

/* Drops the values that read `written`, if that is given, and those of other parts. */
static void forget_stale(Gang *gang, const Container *written, isl_set *part) {
  Known *known = &gang->known;
  int kept = 0;
  EACH(value, known->values) {
    bool is_stale = value.part && value.part != part;
    EACH(source, value.sources) is_stale |= written && (source == written || table_get(&written->may_overlap, source));
    if (is_stale)
      table_put(gang->emitter->arena, &known->instance.cache, value.expr, NULL);
    else
      known->values.items[kept++] = value;
  }
  known->values.count = kept;
}

static Instance open_instance(Gang *gang, const Value *counters) {
  Instance instance = gang_instance(gang, counters), *known = &gang->known.instance;
  if (memcmp((const void *)known->counters, (const void *)counters, sizeof known->counters) != 0)
    gang->known = (Known){.instance = instance};
  instance.outer = known;
  return instance;
}

static void skip_if_idle(Instance *instance, Value test, LLVMBasicBlockRef skipped) {
  Emitter *emitter = instance->emitter;
  Value passing = build_and(emitter, instance->mask, widen(instance, LLVMBuildFreeze(emitter->builder, test, "")));
  continue_if(emitter, build_any(emitter, passing), skipped);
}

void emit_in_gang(Gang *gang, const Tasklet *tasklet, const Value *counters) {
  Emitter *emitter = gang->emitter;
  isl_set *part = gang->is_whole ? NULL : table_get(&gang->plan->parts, tasklet);
  flush_stores(gang, tasklet->predicate || part || gang->live || !tasklet->write ? NULL : tasklet);
  emitter->has_failed |= counters[gang->dim] != gang->first;
  forget_stale(gang, NULL, part);
  Instance instance = open_instance(gang, counters);
  bool is_shared = !table_get(&gang->plan->varying, tasklet);
  instance.tasklet = tasklet;
  instance.mask = gang->busy = is_shared ? NULL : active_lanes(gang);
  if (part) instance.mask = build_and(emitter, instance.mask, widen(&instance, lanes_in(&instance, part)));
  LLVMBasicBlockRef after = new_block(emitter, "sluice.next");
  if (tasklet->predicate) {
    Value test = emit_across_lanes(&instance, leading_conjunct(tasklet->predicate));
    remember(&instance, leading_conjunct(tasklet->predicate));
    if (gang->after_skipped && !part)
      skip_if_idle(&instance, test, gang->after_skipped);
    else if (table_get(&gang->in_long_branch, tasklet))
      skip_if_idle(&instance, test, after);
  }
  bool narrows = tasklet->predicate && apply_predicate(&instance, tasklet->predicate, after);
  bool may_be_skipped = tasklet->write && (narrows || part) &&
                        (is_worth_skipping(&instance, tasklet->value) || is_slow_to_store(gang, tasklet));
  set_location(emitter, tasklet->location.handle);
  if (!tasklet->write && is_shared) {
    LLVMBuildBr(emitter->builder, emitter->after_while);
  } else if (!tasklet->write) {
    leave_while(&instance);
  } else {
    if (may_be_skipped)
      continue_if(emitter, build_any(emitter, gang->busy = instance.mask), gang->after_idle ? gang->after_idle : after);
    if (is_reduction(gang, tasklet))
      update_once(&instance, tasklet);
    else
      store_in_gang(&instance, tasklet->write, emit_across_lanes(&instance, tasklet->value));
  }
  if (!tasklet->predicate && !may_be_skipped && tasklet->write) remember(&instance, tasklet->value);
  if (tasklet->write) forget_stale(gang, tasklet->write->container, part);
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
  enum { LARGE_BODY = 600, HUGE_BODY = 3000 };
  int nodes = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) nodes += tasklet->nodes.count;
  return nodes > (state->target->has_mask_registers ? LARGE_BODY : HUGE_BODY);
}

static void find_careless_writes(Gang *gang) {
  State *state = gang->emitter->state;
  const Scope *loop = gang->plan->loop;
  Table in_branch = {0};
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (is_private_to_gang(container, loop) && is_written_in_one_branch(state, loop, container))
      table_add(state->arena, &in_branch, container);
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    const Container *variable = tasklet->write ? tasklet->write->container : NULL;
    /* Its one dimension is that of the lanes. */
    bool starts = variable && variable->rank == 1 && starts_variable(site->loops[tasklet->depth - 1], tasklet);
    if (starts || (table_get(&in_branch, variable) && !table_get(&gang->plan->parts, tasklet)))
      table_add(state->arena, &gang->careless, tasklet);
  }
}

void emit_gang(Emitter *emitter, const Scope *loop, Value low, Value high, BodyEmitter emit_body, void *user) {
  LLVMBuilderRef builder = emitter->builder;
  Gang gang = {emitter, plan_gang(emitter->state, loop), loop->depth, .width = loop->gang};
  TaskletList updates = open_sums(&gang);
  find_careless_writes(&gang);
  find_long_branches(&gang, loop);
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
  close_sums(&gang, updates);
}
