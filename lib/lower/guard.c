/* The guard: computes the symbols, runs the checks, and allocates. It changes nothing that the fallback could see. */
#include "instance.h"

void require(Emitter *emitter, Value condition, const char *failure, Location location) {
  condition = build_and(emitter, LLVMBuildNot(emitter->builder, emitter->overflow, ""), condition);
  emitter->overflow = bool_constant(emitter, false);
  if (condition == bool_constant(emitter, true)) return;
  continue_if(emitter, condition,
              emitter->state->options->trace_guards ? tracing_block(emitter, failure, location) : emitter->fallback);
}

static Value load_symbol(Emitter *emitter, const Symbol *symbol) {
  LLVMTypeRef type = llvm_type(emitter, symbol->type);
  Value is_loaded = emit_member(emitter, symbol->when, NULL);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.loaded");
  continue_if(emitter, is_loaded, after);
  emitter->in_guard = false;
  Value value =
      LLVMBuildLoad2(emitter->builder, type, emit_expr(&(Instance){.emitter = emitter}, symbol->definition), "");
  emitter->in_guard = true;
  LLVMSetAlignment(value, (unsigned)symbol->alignment);
  LLVMBasicBlockRef loaded = current_block(emitter);
  continue_in(emitter, after);
  return loaded == before ? value : build_phi(emitter, LLVMConstNull(type), before, value, loaded);
}

/* A call that has left its loop must have no effect there. */
static Value call_quietly(Emitter *emitter, const Symbol *symbol) {
  SavedErrno saved = save_errno(emitter);
  restore_errno(emitter, (SavedErrno){saved.address, LLVMConstNull(LLVMTypeOf(saved.value))});
  Value value = emit_symbol(emitter, symbol), error = save_errno(emitter).value;
  restore_errno(emitter, saved);
  require(emitter, LLVMBuildIsNull(emitter->builder, error, ""),
          arena_format(emitter->arena, "%s sets errno", symbol->definition->callee->name), emitter->state->location);
  return value;
}

static void define_symbol(Emitter *emitter, const Symbol *symbol) {
  const Callee *callee = symbol->kind == SYMBOL_DERIVED ? symbol->definition->callee : NULL;
  Value value = symbol->kind == SYMBOL_LOAD      ? load_symbol(emitter, symbol)
                : callee && callee->errno_effect ? call_quietly(emitter, symbol)
                : symbol->product                ? emit_poly(emitter, symbol->product, symbol->id != NULL)
                                                 : emit_symbol(emitter, symbol);
  table_put(emitter->arena, &emitter->values, symbol, value);
  if (symbol->type.kind != TYPE_INTEGER) return;
  Value index = emit_parameter(emitter, symbol);
  table_put(emitter->arena, &emitter->indices, symbol, index);
  if (!symbol->id || symbol->type.bits <= 40) return;
  Value shifted = LLVMBuildAdd(emitter->builder, index, index_constant(emitter, SYMBOL_LIMIT), "");
  require(emitter, build_compare(emitter, LLVMIntULE, shifted, index_constant(emitter, 2 * SYMBOL_LIMIT)),
          arena_format(emitter->arena, "'%s' is too large", symbol->name), emitter->state->location);
}

static void run_inspector(Emitter *emitter, const Check *check) {
  State *state = emitter->state;
  ContainerList containers = scope_containers(state, check->inspector);
  EACH(container, containers) placement_of(emitter, container);
  emitter->check = check;
  emitter->in_guard = false;
  emit_scope(emitter, check->inspector, KEEP(emitter->arena, isl_set_universe(isl_set_get_space(state->context))));
  emitter->in_guard = true;
  emitter->check = NULL;
}

static Value emit_check(Emitter *emitter, const Check *check) {
  LLVMBuilderRef builder = emitter->builder;
  switch (check->kind) {
  case CHECK_SYMBOLS: return LLVMBuildNot(builder, emit_member(emitter, check->violation, NULL), "");
  case CHECK_RANGE: {
    Interval range = emit_footprint(emitter, check->range);
    Value within =
        LLVMBuildAnd(builder, build_compare(emitter, LLVMIntSGE, range.low, index_constant(emitter, check->low)),
                     build_compare(emitter, LLVMIntSLE, range.high, index_constant(emitter, check->high)), "");
    return LLVMBuildOr(builder, range.is_empty, within, "");
  }
  case CHECK_INSPECTOR: run_inspector(emitter, check); return bool_constant(emitter, true);
  case CHECK_APART: return emit_apart(emitter, check);
  case CHECK_ROWS: return emit_rows_apart(emitter, check);
  case CHECK_WORK: return emit_work_test(emitter, check);
  }
  return NULL;
}

static bool needs_inspector(State *state, const Container *container) {
  for (int d = 0; d < container->rank; d++)
    if (footprint_of(state, container)->low[d]) return true;
  return false;
}

/* Cheap checks come first. Inspectors wait for the checks that make their reads meaningful. */
static int urgency_of(State *state, const Check *check) {
  switch (check->kind) {
  case CHECK_WORK: return 0;
  case CHECK_APART: return needs_inspector(state, check->first) || needs_inspector(state, check->second) ? 5 : 2;
  case CHECK_INSPECTOR: return check->verdict ? 3 : 4;
  case CHECK_ROWS: return 6;
  default: return 1;
  }
}

static void run_stage(Emitter *emitter, const int *stages, int stage) {
  enum { URGENCIES = 7 };
  State *state = emitter->state;
  EACH(symbol, state->symbols)
    if (symbol->kind != SYMBOL_ALLOCATION && latest_load_in_symbol(state, symbol) == stage)
      define_symbol(emitter, symbol);
  for (int urgency = 0; urgency < URGENCIES; urgency++)
    for (int i = 0; i < state->checks.count; i++) {
      const Check *check = state->checks.items[i];
      if (stages[i] == stage && urgency_of(state, check) == urgency)
        require(emitter, emit_check(emitter, check), check->failure, check->location);
    }
}

/* An allocation that the program goes on to use. `new` is called in the form that does not throw: if it fails, the
 * fallback calls it again, and throws from the right place. */
static Value reallocate(Emitter *emitter, const Symbol *symbol, Value bytes) {
  CallKind kind = classify_call(symbol->value);
  const char *name = callee_name(symbol->value);
  Value size = LLVMBuildTruncOrBitCast(emitter->builder, bytes, emitter->size, "");
  Value arguments[] = {size, size};
  if (kind == CALL_CALLOC) arguments[1] = LLVMConstInt(emitter->size, 1, false);
  if (kind == CALL_ALIGNED_ALLOC) arguments[0] = LLVMGetOperand(symbol->value, 0);
  if (kind == CALL_NEW) {
    arguments[1] = build_local(emitter, LLVMInt8TypeInContext(emitter->context), 1);
    name = arena_format(emitter->arena, "%sRKSt9nothrow_t", name);
  }
  Value memory = call_library(emitter, name, emitter->pointer, arguments, kind == CALL_MALLOC ? 1 : 2);
  add_attribute(emitter, memory, LLVMAttributeReturnIndex, "noalias", 0);
  return memory;
}

static void allocate(Emitter *emitter) {
  State *state = emitter->state;
  LLVMBuilderRef builder = emitter->builder;
  Table sizes = {0};
  int64_t limit = LLVMGetIntTypeWidth(emitter->size) < 64 ? INT32_MAX : INT64_MAX;
  EACH(symbol, state->symbols) {
    if (!symbol->allocated) continue;
    Value bytes = emit_poly(emitter, symbol->product, true);
    Value is_valid = LLVMBuildOr(builder, build_compare(emitter, LLVMIntULE, bytes, index_constant(emitter, limit)),
                                 LLVMBuildNot(builder, emit_member(emitter, symbol->when, NULL), ""), "");
    require(emitter, is_valid, "an allocation is too large", state->location);
    table_put(emitter->arena, &sizes, symbol, bytes);
  }
  Value succeeded = allocate_transients(emitter), null = LLVMConstNull(emitter->pointer);
  require(emitter, bool_constant(emitter, true), "the temporaries are too large", state->location);
  EACH(symbol, state->symbols) {
    if (!symbol->allocated) continue;
    Value is_made = emit_member(emitter, symbol->when, NULL);
    LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.allocated");
    continue_if(emitter, is_made, after);
    Value memory = reallocate(emitter, symbol, table_get(&sizes, symbol));
    LLVMBasicBlockRef made = current_block(emitter);
    continue_in(emitter, after);
    if (made != before) memory = build_phi(emitter, null, before, memory, made);
    table_put(emitter->arena, &emitter->values, symbol, memory);
    succeeded = build_and(
        emitter, succeeded,
        LLVMBuildOr(builder, LLVMBuildIsNotNull(builder, memory, ""), LLVMBuildNot(builder, is_made, ""), ""));
  }
  /* The checks may have placed a container before one of its buffers existed. */
  EACH(container, state->containers)
    for (int bank = 0; container->storage == STORAGE_MEMORY && bank < container->base_count; bank++)
      if (container->bases[bank]->allocated) table_put(emitter->arena, &emitter->placements, container, NULL);
  if (!succeeded) return;
  LLVMBasicBlockRef failed = new_block(emitter, "sluice.exhausted"), done = new_block(emitter, "sluice.ready");
  LLVMBuildCondBr(builder, succeeded, done, failed);
  continue_in(emitter, failed);
  if (emitter->heap) call_library(emitter, "free", NULL, &emitter->heap, 1);
  EACH(symbol, state->symbols) {
    if (!symbol->allocated) continue;
    const char *release = classify_call(symbol->value) != CALL_NEW ? "free"
                          : callee_name(symbol->value)[3] == 'w'   ? "_ZdlPv"
                                                                   : "_ZdaPv";
    call_library(emitter, release, NULL, (Value[]){emit_symbol(emitter, symbol)}, 1);
  }
  require(emitter, bool_constant(emitter, false), "memory is exhausted", state->location);
  LLVMBuildUnreachable(builder);
  continue_in(emitter, done);
}

void emit_guard(Emitter *emitter) {
  State *state = emitter->state;
  /* Relations may bring in new symbols, which must all exist before the first is defined. */
  TaskletList tasklets = scope_tasklets(state, state->root);
  EACH(tasklet, tasklets) tasklet_accesses(state, tasklet);
  int last = -1, *stages = NEW_ARRAY(emitter->arena, int, state->checks.count + 1);
  EACH(symbol, state->symbols)
    if (symbol->kind == SYMBOL_LOAD) last = symbol->index;
  for (int i = 0; i < state->checks.count; i++) {
    int stage = latest_load_in_check(state, state->checks.items[i]);
    stages[i] = MIN(stage, last);
  }
  emitter->in_guard = true;
  for (int stage = -1; stage <= last; stage++)
    if (stage < 0 || state->symbols.items[stage]->kind == SYMBOL_LOAD) run_stage(emitter, stages, stage);
  allocate(emitter);
  if (state->options->trace_entries) trace_entry(emitter);
  emitter->in_guard = false;
}
