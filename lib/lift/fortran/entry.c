/* The values that are known as the function begins, and the test that looks at them.
 *
 * The test grows in a function of its own, so that simplifying the body cannot use or lose its conditions. The body
 * gets each value from a call at its top, which lifting takes for an input. */
#include "editor.h"

Entry entry_create(Arena *arena, Scratch *scratch) {
  Entry entry = {editor_create(arena, scratch), .test = editor_create(arena, scratch)};
  Editor *test = &entry.test;
  test->function = LLVMAddFunction(test->module, USUAL_TEST, LLVMGlobalGetValueType(entry.body.function));
  LLVMBasicBlockRef first = append_block(test);
  entry.failure = append_block(test);
  LLVMPositionBuilderAtEnd(test->builder, first);
  return entry;
}

bool is_entry_value(Value value) {
  return is_call(value) && !strncmp(callee_name(value), ENTRY_VALUE, strlen(ENTRY_VALUE));
}

static bool cannot_trap(Value instruction) {
  if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMIntegerTypeKind) return false;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMAdd:
  case LLVMSub:
  case LLVMMul:
  case LLVMShl:
  case LLVMAShr:
  case LLVMLShr:
  case LLVMAnd:
  case LLVMOr:
  case LLVMXor:
  case LLVMTrunc:
  case LLVMSExt:
  case LLVMZExt:
  case LLVMPtrToInt:
  case LLVMICmp:
  case LLVMSelect: return true;
  case LLVMSDiv:
  case LLVMSRem: {
    Value divisor = LLVMGetOperand(instruction, 1);
    return LLVMIsAConstantInt(divisor) && !is_number(divisor, 0) && !is_number(divisor, -1);
  }
  default: return false;
  }
}

bool is_known_at_entry(Entry *entry, Value value) {
  static const bool no = false, yes = true;
  if (LLVMIsAArgument(value) || LLVMIsAConstantInt(value) || LLVMIsAConstantPointerNull(value)) return true;
  if (!LLVMIsAInstruction(value)) return LLVMIsAConstantExpr(value) && is_index(value) && !is_thread_dependent(value);
  const bool *answer = table_get(&entry->known, value);
  if (answer) return *answer;
  table_put(entry->body.arena, &entry->known, value, &no);
  bool is_known = cannot_trap(value);
  for (int i = 0; is_known && i < LLVMGetNumOperands(value); i++)
    is_known = is_known_at_entry(entry, LLVMGetOperand(value, (unsigned)i));
  is_known |= is_entry_value(value);
  if (is_known) table_put(entry->body.arena, &entry->known, value, &yes);
  return is_known;
}

static Value copy_into_test(Entry *entry, Value value, Table *copies) {
  for (unsigned i = 0; LLVMIsAArgument(value); i++)
    if (LLVMGetParam(entry->body.function, i) == value) return LLVMGetParam(entry->test.function, i);
  if (!LLVMIsAInstruction(value)) return value;
  Value copy = is_entry_value(value) ? cell_of(entry, value)->in_test : table_get(copies, value);
  if (copy) return copy;
  copy = LLVMInstructionClone(value);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
    LLVMSetOperand(copy, i, copy_into_test(entry, LLVMGetOperand(value, i), copies));
  LLVMInsertIntoBuilder(entry->test.builder, copy);
  table_put(entry->body.arena, copies, value, copy);
  return copy;
}

Value in_test(Entry *entry, Value value) { return copy_into_test(entry, value, &(Table){0}); }

/* The body may never compute the condition, so it may be poison here. Either answer is then right. */
void test_that(Entry *entry, Value condition) {
  LLVMBasicBlockRef next = append_block(&entry->test);
  LLVMBuildCondBr(entry->test.builder, LLVMBuildFreeze(entry->test.builder, condition, ""), next, entry->failure);
  LLVMPositionBuilderAtEnd(entry->test.builder, next);
}

static void position_after_entry(const Entry *entry) {
  LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(entry->body.function);
  Value next = LLVMGetFirstInstruction(first);
  EACH_INSTRUCTION(instruction, first)
    if (is_entry_value(instruction)) next = LLVMGetNextInstruction(instruction);
  LLVMPositionBuilderBefore(entry->body.builder, next);
  LLVMSetCurrentDebugLocation2(entry->body.builder, NULL);
}

Cell *add_cell(Entry *entry, Value in_the_test, const char *name) {
  LLVMTypeRef type = LLVMTypeOf(in_the_test);
  const char *symbol = arena_format(entry->body.arena, ENTRY_VALUE "%d.%s", entry->cells.count, name);
  call_marker(&entry->test, symbol, type, &in_the_test, 1);
  position_after_entry(entry);
  Cell *cell = NEW(entry->body.arena, Cell);
  *cell = (Cell){call_marker(&entry->body, symbol, type, &(Value){LLVMGetPoison(type)}, 1), in_the_test,
                 .number = entry->cells.count};
  PUSH(entry->body.arena, entry->cells, cell);
  table_put(entry->body.arena, &entry->cells_by_value, cell->value, cell);
  return cell;
}

void add_argument_cells(Entry *entry) {
  for (unsigned i = 0; i < LLVMCountParams(entry->body.function); i++) {
    Value argument = LLVMGetParam(entry->body.function, i);
    if (LLVMTypeOf(argument) == entry->body.index)
      LLVMReplaceAllUsesWith(argument, add_cell(entry, LLVMGetParam(entry->test.function, i), "")->value);
  }
}

Cell *cell_at(const Entry *entry, Value root, int64_t offset) {
  EACH(cell, entry->cells)
    if (cell->root == root && cell->offset == offset) return cell;
  return NULL;
}

Cell *field_of(const Entry *entry, const Cell *base, int dimension, int field) {
  return cell_at(entry, base->root, base->offset + AT_DIMENSIONS + (int64_t)dimension * DIMENSION_BYTES + field);
}

Cell *stand_in(Cell *cell) {
  while (cell && cell->is_replaced)
    cell = cell->constant == 1 && !cell->multiple_of && !cell->first ? (Cell *)cell->factor : NULL;
  return cell;
}

Cell *cell_of(const Entry *entry, Value value) { return table_get(&entry->cells_by_value, value); }

static Value build_meaning(Entry *entry, const Cell *cell) {
  LLVMBuilderRef builder = entry->body.builder;
  if (!cell->is_replaced) return LLVMBuildSExtOrBitCast(builder, cell->value, entry->body.index, "");
  Value product = cell->multiple_of ? build_meaning(entry, cell->multiple_of) : as_index(&entry->body, cell->constant);
  if (!cell->factor) return product;
  Value factor = build_meaning(entry, cell->factor);
  product = is_number(product, 1) ? factor : LLVMBuildNSWMul(builder, product, factor, "");
  if (!cell->first) return product;
  Value end = LLVMBuildNSWAdd(builder, build_meaning(entry, cell->first), product, "");
  return LLVMBuildNSWSub(builder, end, as_index(&entry->body, 1), "");
}

bool replace_cells(Entry *entry) {
  bool has_changed = false;
  EACH(cell, entry->cells) {
    if (!cell->is_replaced || !LLVMGetFirstUse(cell->value)) continue;
    position_after_entry(entry);
    Value meaning = build_meaning(entry, cell);
    LLVMReplaceAllUsesWith(cell->value,
                           LLVMBuildTruncOrBitCast(entry->body.builder, meaning, LLVMTypeOf(cell->value), ""));
    has_changed = true;
  }
  return has_changed;
}

Cell *add_narrow_cell(Entry *entry, Value in_the_test, const Cell *origin) {
  LLVMBuilderRef builder = entry->test.builder;
  Value narrow = LLVMBuildTrunc(builder, in_the_test, LLVMInt32TypeInContext(entry->test.context), "");
  test_that(entry,
            LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildSExt(builder, narrow, entry->test.index, ""), in_the_test, ""));
  Cell *cell = add_cell(entry, narrow, "");
  cell->origin = origin;
  return cell;
}

/* The base address in the same descriptor, or null. */
static const Cell *base_of(const Entry *entry, const Cell *field) {
  const Cell *base = NULL;
  EACH(cell, entry->cells)
    if (cell->root == field->root && cell->offset < field->offset && LLVMTypeOf(cell->value) == entry->body.pointer &&
        (!base || cell->offset > base->offset))
      base = cell;
  return base;
}

void name_cells(const Entry *entry) {
  static const char *const inquiries[] = {"lbound", "size", "stride"};
  EACH(cell, entry->cells) {
    const Cell *field = cell->origin ? cell->origin : cell,
               *base = field->is_in_descriptor ? base_of(entry, field) : NULL;
    int place = base ? (int)(field->offset - base->offset) - AT_DIMENSIONS : -1;
    char array[80];
    if (place < 0 || !source_name(base->value, NAME_IN_SOURCE, array, sizeof array)) continue;
    const char *name =
        arena_format(entry->body.arena, ENTRY_VALUE "%d.%s(%s,%d)", cell->number,
                     inquiries[place % DIMENSION_BYTES / DIMENSION_EXTENT], array, 1 + place / DIMENSION_BYTES);
    LLVMSetValueName2(LLVMGetCalledValue(cell->value), name, strlen(name));
  }
}

Value wide_in_test(const Entry *entry, const Cell *cell) {
  return LLVMBuildSExtOrBitCast(entry->test.builder, cell->in_test, entry->test.index, "");
}

void equate_cell(Entry *entry, Cell *cell, int64_t constant, const Cell *other) {
  LLVMBuilderRef builder = entry->test.builder;
  Value product = as_index(&entry->test, constant);
  if (other) product = LLVMBuildMul(builder, product, wide_in_test(entry, other), "");
  test_that(entry, LLVMBuildICmp(builder, LLVMIntEQ, wide_in_test(entry, cell), product, ""));
  cell->constant = constant;
  cell->factor = other;
  cell->is_replaced = true;
  if (other && constant == 1 && least_entry_value(cell->value, &constant)) bound_cell(entry, other, constant);
}

void measure_range(Entry *entry, const Cell *lower, Cell *upper) {
  LLVMBuilderRef builder = entry->test.builder;
  Value last = wide_in_test(entry, upper), distance = LLVMBuildSub(builder, last, wide_in_test(entry, lower), "");
  upper->factor = add_narrow_cell(entry, LLVMBuildAdd(builder, distance, as_index(&entry->test, 1), ""), NULL);
  bound_cell(entry, upper->factor, 1);
  upper->first = lower;
  upper->constant = 1;
  upper->is_replaced = true;
}

bool least_entry_value(Value value, int64_t *least) {
  Value bound = is_entry_value(value) ? LLVMIsAConstantInt(LLVMGetOperand(value, 0)) : NULL;
  if (bound) *least = LLVMConstIntGetSExtValue(bound);
  return bound != NULL;
}

void bound_cell(Entry *entry, const Cell *cell, int64_t least) {
  int64_t known;
  LLVMTypeRef type = LLVMTypeOf(cell->value);
  if (least < 0 || least > INT8_MAX || LLVMGetIntTypeWidth(type) < 8 ||
      (least_entry_value(cell->value, &known) && known >= least))
    return;
  Value bound = LLVMConstInt(type, (uint64_t)least, true);
  test_that(entry, LLVMBuildICmp(entry->test.builder, LLVMIntSGE, cell->in_test, bound, ""));
  LLVMSetOperand(cell->value, 0, bound);
}

static const Scope *within_bounds(State *state, const Tasklet *tasklet, void *bounds) {
  Tasklet model = *tasklet;
  isl_set *domain = isl_set_intersect_params(COPY(tasklet->domain), isl_set_copy(bounds));
  model.domain = KEEP(state->arena, set_tidy(isl_set_gist_params(domain, isl_set_copy(bounds))));
  if (!model.domain) return scope_tasklet(state, tasklet);
  return set_is_empty(model.domain) ? NULL : scope_tasklet(state, tasklet_create(state, model));
}

void add_entry_bounds(State *state) {
  isl_set *bounds = KEEP(state->arena, isl_set_universe(isl_set_get_space(state->context)));
  EACH(symbol, state->symbols) {
    int64_t least;
    if (symbol->kind != SYMBOL_INPUT || !symbol->id || !least_entry_value(symbol->value, &least)) continue;
    int position = isl_set_find_dim_by_id(state->context, isl_dim_param, symbol->id);
    if (position >= 0)
      bounds = KEEP(state->arena, isl_set_lower_bound_si(COPY(bounds), isl_dim_param, position, (int)least));
  }
  isl_set *context = KEEP(state->arena, isl_set_intersect(COPY(state->context), COPY(bounds)));
  if (!context || isl_set_plain_is_universe(bounds) != isl_bool_false) return;
  state->context = context;
  /* Scripts number the statements as they were lifted. */
  if (!state->is_scripted) state->root = scope_map(state, state->root, 0, within_bounds, bounds);
}
