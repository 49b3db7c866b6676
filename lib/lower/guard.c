/* The guard: computes the symbols, runs the checks, and then allocates. It changes nothing that the fallback could see.
 */
#include "instance.h"

void require(Emitter *emitter, Value condition, const char *failure, Location location) {
  condition = build_and(emitter, LLVMBuildNot(emitter->builder, emitter->overflow, ""), condition);
  emitter->overflow = bool_constant(emitter, false);
  if (condition == bool_constant(emitter, true)) return;
  continue_if(emitter, condition, refusing_block(emitter, failure, location));
}

static void require_one_page(Emitter *emitter, const Symbol *symbol, Value address) {
  LLVMBuilderRef builder = emitter->builder;
  Value number = LLVMBuildPtrToInt(builder, address, emitter->index, "");
  Value first = LLVMBuildSub(builder, number, index_constant(emitter, symbol->load.bytes_before), "");
  Value last = LLVMBuildAdd(builder, number, index_constant(emitter, symbol->load.bytes_from - 1), "");
  /* This branch is conditional, so it must leave what has been noted of overflows to a later one. */
  Value overflow = emitter->overflow;
  require(emitter, build_in_one_page(emitter, first, last),
          arena_format(emitter->arena, "'%s' may lie past the end of its struct", symbol->name),
          emitter->state->location);
  emitter->overflow = overflow;
}

/* A static pointer can always be loaded. Merged with another value, it would seem to LLVM to escape. */
static bool is_static_pointer(Emitter *emitter, const Symbol *symbol) {
  const Symbol *address = symbol->definition->kind == EXPR_SYMBOL ? symbol->definition->symbol : NULL;
  Value global = address && address->kind == SYMBOL_INPUT ? scratch_original(emitter->scratch, address->value) : NULL;
  return global && LLVMIsAGlobalVariable(global) && LLVMGetLinkage(global) == LLVMInternalLinkage &&
         symbol->type.kind == TYPE_POINTER && LLVMGlobalGetValueType(global) == emitter->pointer;
}

static Value load_symbol(Emitter *emitter, const Symbol *symbol) {
  LLVMTypeRef type = llvm_type(emitter, symbol->type);
  if (symbol->load.is_late) require_witness(emitter, symbol);
  Value is_loaded =
      is_static_pointer(emitter, symbol) ? bool_constant(emitter, true) : emit_member(emitter, symbol->when, NULL);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.loaded");
  continue_if(emitter, is_loaded, after);
  emitter->in_guard = false;
  Value address = emit_expr(&(Instance){.emitter = emitter}, symbol->definition);
  emitter->in_guard = true;
  if (symbol->load.bytes_from) require_one_page(emitter, symbol, address);
  Value value = LLVMBuildLoad2(emitter->builder, type, address, "");
  LLVMSetAlignment(value, (unsigned)symbol->load.alignment);
  /* Only a volatile load may leave its object. */
  LLVMSetVolatile(value, symbol->load.bytes_from != 0);
  LLVMBasicBlockRef loaded = current_block(emitter);
  continue_in(emitter, after);
  return is_loaded == bool_constant(emitter, true) ? value
                                                   : build_phi(emitter, LLVMConstNull(type), before, value, loaded);
}

static SavedErrno clear_errno(Emitter *emitter) {
  SavedErrno saved = save_errno(emitter);
  restore_errno(emitter, (SavedErrno){saved.address, LLVMConstNull(LLVMTypeOf(saved.value))});
  return saved;
}

/* Puts errno back, and tells whether it has stayed clear. */
static Value was_quiet(Emitter *emitter, SavedErrno saved) {
  Value error = save_errno(emitter).value;
  restore_errno(emitter, saved);
  return LLVMBuildIsNull(emitter->builder, error, "");
}

/* A call that has left its loop must have no effect there. */
static Value call_quietly(Emitter *emitter, const Symbol *symbol) {
  SavedErrno saved = clear_errno(emitter);
  Value value = emit_symbol(emitter, symbol);
  require(emitter, was_quiet(emitter, saved),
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
  EACH(symbol, state->symbols)
    if (symbol->kind == SYMBOL_INSPECTED && scope_writes(check->inspector, symbol->definition->memlet->container))
      table_put(emitter->arena, &emitter->values, symbol,
                emit_expr(&(Instance){.emitter = emitter}, symbol->definition));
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
  case CHECK_NESTED: return emit_nested(emitter, check->range);
  case CHECK_INSPECTOR: run_inspector(emitter, check); return bool_constant(emitter, true);
  case CHECK_QUIET: {
    SavedErrno saved = clear_errno(emitter);
    run_inspector(emitter, check);
    return was_quiet(emitter, saved);
  }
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
  case CHECK_APART:
    if (check->first->rows || check->second->rows) return 6;
    return needs_inspector(state, check->first) || needs_inspector(state, check->second) ? 5 : 2;
  case CHECK_INSPECTOR: return check->is_advice ? 7 : check->verdict ? 3 : 4;
  case CHECK_ROWS: return 6;
  case CHECK_QUIET: return 7;
  default: return 1;
  }
}

/* The stage of each symbol and check. */
typedef struct {
  int *symbols, *checks;
  int symbol_count, last;
} Stages;

static Stages find_stages(State *state) {
  Stages stages = {NEW_ARRAY(state->arena, int, state->symbols.count + 1),
                   NEW_ARRAY(state->arena, int, state->checks.count + 1), .symbol_count = state->symbols.count};
  EACH(symbol, state->symbols) stages.last = MAX(stages.last, symbol->load.stage);
  EACH(symbol, state->symbols) stages.symbols[symbol->index] = stage_of_symbol(state, symbol);
  for (int i = 0; i < state->checks.count; i++) {
    int stage = stage_of_check(state, state->checks.items[i]);
    stages.checks[i] = MIN(stage, stages.last);
  }
  return stages;
}

static void run_stage(Emitter *emitter, const Stages *stages, int stage) {
  enum { URGENCIES = 8 };
  State *state = emitter->state;
  for (int i = 0; i < stages->symbol_count; i++)
    if (stages->symbols[i] == stage) define_symbol(emitter, state->symbols.items[i]);
  for (int urgency = 0; urgency < URGENCIES; urgency++)
    for (int i = 0; i < state->checks.count; i++) {
      const Check *check = state->checks.items[i];
      if (stages->checks[i] == stage && urgency_of(state, check) == urgency)
        require(emitter, emit_check(emitter, check), check->failure, check->location);
    }
}

void emit_checks(Emitter *emitter) {
  State *state = emitter->state;
  /* Relations may bring in new symbols, which must all exist before the first is defined. */
  TaskletList tasklets = scope_tasklets(state, state->root);
  EACH(tasklet, tasklets) tasklet_accesses(state, tasklet);
  Stages stages = find_stages(state);
  emitter->in_guard = true;
  for (int stage = 0; stage <= stages.last; stage++) run_stage(emitter, &stages, stage);
}

void emit_guard(Emitter *emitter) {
  emit_checks(emitter);
  emit_allocations(emitter);
  trace_entry(emitter);
  emitter->in_guard = false;
}
