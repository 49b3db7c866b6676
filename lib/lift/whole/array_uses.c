/* Finds all uses of the arrays that could be work arrays. One walk follows the address of the object that holds an
 * array, and a second the pointers that are loaded from it. A use that neither understands rules the array out. */
#include "../cfg.h"
#include "sluice/work_arrays.h"

enum { MAX_CALL_DEPTH = 8, MAX_STEPS = 20000, SMALL_ARRAY = 1024 };

static bool is_local_symbol(LLVMValueRef global) {
  return LLVMGetLinkage(global) == LLVMInternalLinkage || LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

static bool is_superseded(LLVMValueRef function) { return called_body(function) && called_body(function) != function; }

static bool add_calls_of(Arena *arena, LLVMValueRef global, ValueList *calls) {
  bool is_complete = is_local_symbol(global);
  EACH_USE(use, global) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAInstruction(user) && is_superseded(function_of(user))) continue;
    if (is_call(user) && LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) == use &&
        LLVMGetCalledFunctionType(user) == LLVMGlobalGetValueType(global))
      PUSH(arena, *calls, user);
    else
      is_complete &= LLVMIsAGlobalAlias(user) && add_calls_of(arena, user, calls);
  }
  return is_complete;
}

bool find_calls(const WorkArrays *all, LLVMValueRef function, ValueList *calls) {
  LLVMValueRef original = table_get(&all->originals, function);
  bool is_complete = add_calls_of(all->arena, function, calls);
  return (!original || add_calls_of(all->arena, original, calls)) && is_complete;
}

static LLVMValueRef body_of_call(LLVMValueRef call) {
  LLVMValueRef body = is_call(call) ? called_body(LLVMGetCalledValue(call)) : NULL;
  if (!body || LLVMGlobalGetValueType(body) != LLVMGetCalledFunctionType(call)) return NULL;
  return has_function_attribute(body, "naked") ? NULL : body;
}

static bool is_choice(LLVMValueRef value) { return LLVMIsAPHINode(value) || LLVMIsASelectInst(value); }

static bool is_step(LLVMValueRef value) {
  return LLVMIsAGetElementPtrInst(value) ||
         (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

/* Where a value comes from, if not from its own instruction: the operands of a choice, what a callee returns, or what
 * the callers pass. Empty if that is not known. */
static ValueList sources_of(const WorkArrays *all, LLVMValueRef value) {
  ValueList sources = {0}, calls = {0};
  for (int i = LLVMIsASelectInst(value) != NULL; is_choice(value) && i < LLVMGetNumOperands(value); i++)
    PUSH(all->arena, sources, LLVMGetOperand(value, (unsigned)i));
  LLVMValueRef callee = body_of_call(value);
  for (LLVMBasicBlockRef block = callee ? LLVMGetFirstBasicBlock(callee) : NULL; block;
       block = LLVMGetNextBasicBlock(block))
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
      PUSH(all->arena, sources, LLVMGetOperand(LLVMGetBasicBlockTerminator(block), 0));
  if (!LLVMIsAArgument(value) || !find_calls(all, function_of(value), &calls)) return sources;
  unsigned index = 0;
  while (LLVMGetParam(function_of(value), index) != value) index++;
  EACH(call, calls) PUSH(all->arena, sources, LLVMGetOperand(call, index));
  return sources;
}

/* Whether the block goes nowhere but to the function's result. */
static bool is_only_returned(LLVMValueRef block, int depth) {
  EACH_USE(use, block) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_filled = is_call(user) && classify_call(user) == CALL_MEMSET;
    if (!LLVMIsAICmpInst(user) && !LLVMIsAReturnInst(user) && !is_filled &&
        !(is_choice(user) && depth && is_only_returned(user, depth - 1)))
      return false;
  }
  return true;
}

/* Whether the call gives null, or a block to which nothing else points. */
static bool is_fresh(const WorkArrays *all, LLVMValueRef value, int depth) {
  if (is_allocation_call(value) || calls_library(value, "realloc")) return true;
  ValueList sources = depth && !LLVMIsAArgument(value) ? sources_of(all, value) : (ValueList){0};
  EACH(source, sources)
    if (!LLVMIsNull(source) && !(is_fresh(all, source, depth - 1) && is_only_returned(source, MAX_CALL_DEPTH)))
      return false;
  return sources.count > 0;
}

typedef struct {
  LLVMValueRef object; /* Null if it is not known. */
  int64_t offset;
} Address;

/* The one place to which the pointer leads whenever it is not null. */
static Address resolve(const WorkArrays *all, LLVMModuleRef module, LLVMValueRef pointer, int depth) {
  int64_t offset;
  if (is_step(pointer)) {
    if (decompose_gep(module, pointer, &offset, NULL, NULL, 0)) return (Address){0};
    Address base = resolve(all, module, LLVMGetOperand(pointer, 0), depth);
    return (Address){base.object, base.offset + offset};
  }
  if (LLVMIsAGlobalVariable(pointer) || LLVMIsAAllocaInst(pointer) ||
      (is_call(pointer) && is_fresh(all, pointer, MAX_CALL_DEPTH)))
    return (Address){pointer, 0};
  Address found = {0};
  ValueList sources = depth ? sources_of(all, pointer) : (ValueList){0};
  for (int i = 0; i < sources.count; i++) {
    if (LLVMIsNull(sources.items[i]) || (i && sources.items[i] == sources.items[i - 1])) continue;
    Address own = resolve(all, module, sources.items[i], depth - 1);
    if (!own.object || (found.object && (own.object != found.object || own.offset != found.offset)))
      return (Address){0};
    found = own;
  }
  return found;
}

typedef struct {
  const WorkArrays *all;
  LLVMModuleRef module;
  int64_t cell;
  WorkArray *array;      /* Set for a walk over the module, which it fills in. */
  LLVMValueRef prepared; /* Set for a walk that stays in one prepared function. */
  ArrayUses uses;
  Table offsets, visits, fills;
  ValueList captures; /* Stores of the array's address. Each must be one of `fills`, which set the cell. */
  ValueList writers, unfit;
  int steps;
} Walk;

static bool counts(const Walk *walk, LLVMValueRef user) {
  if (!LLVMIsAInstruction(user)) return true;
  return walk->prepared ? function_of(user) == walk->prepared : !is_superseded(function_of(user));
}

/* The argument of a known callee that the use becomes, or null. */
static LLVMValueRef receiver_of(const Walk *walk, LLVMUseRef use) {
  LLVMValueRef callee = walk->prepared ? NULL : body_of_call(LLVMGetUser(use));
  unsigned index = operand_index(use), by_value = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
  if (!callee || index >= LLVMCountParams(callee) || LLVMGetEnumAttributeAtIndex(callee, index + 1, by_value))
    return NULL;
  return LLVMGetParam(callee, index);
}

static bool is_plain_access(LLVMValueRef access) {
  return !LLVMGetVolatile(access) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

static bool ignores_contents(LLVMValueRef user) {
  CallKind kind = is_call(user) ? classify_call(user) : CALL_OPAQUE;
  return kind == CALL_FREE || kind == CALL_LIFETIME || kind == CALL_IGNORED;
}

static bool note_access(Walk *walk, LLVMValueRef access, bool is_read, LLVMValueRef taker) {
  Arena *arena = walk->all->arena;
  ValueList *accesses = is_read ? &walk->uses.reads : &walk->uses.writes;
  PUSH(arena, *accesses, access);
  if (!walk->array) return true;
  ValueList *takers = is_read ? &walk->array->readers : &walk->writers;
  if (!takers->count || takers->items[takers->count - 1] != taker) PUSH(arena, *takers, taker);
  return true;
}

static bool follow_array(Walk *walk, LLVMValueRef pointer, LLVMValueRef taker);

static bool follow_array_use(Walk *walk, LLVMUseRef use, LLVMValueRef taker) {
  Arena *arena = walk->all->arena;
  LLVMValueRef user = LLVMGetUser(use);
  unsigned index = operand_index(use);
  if (is_step(user) || is_choice(user)) return follow_array(walk, user, taker);
  if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && index))
    return is_plain_access(user) && note_access(walk, user, !index, taker);
  if (LLVMIsAStoreInst(user)) PUSH(arena, walk->captures, user);
  if (LLVMIsAStoreInst(user) || LLVMIsAICmpInst(user) || ignores_contents(user)) return true;
  if (is_call(user) && classify_call(user) >= CALL_MEMSET) return note_access(walk, user, index, taker);
  if (calls_library(user, "realloc")) return follow_array(walk, user, taker);
  LLVMValueRef argument = receiver_of(walk, use);
  if (argument) PUSH(arena, walk->unfit, function_of(argument));
  if (argument) return follow_array(walk, argument, taker);
  ValueList calls = {0};
  if (!LLVMIsAReturnInst(user) || walk->prepared || function_of(user) != taker || !find_calls(walk->all, taker, &calls))
    return false;
  EACH(call, calls)
    if (!follow_array(walk, call, function_of(call))) return false;
  return true;
}

/* `taker` is the function that has the array from the object, and so answers for what its callees do with it. */
static bool follow_array(Walk *walk, LLVMValueRef pointer, LLVMValueRef taker) {
  Arena *arena = walk->all->arena;
  Table *takers = table_get(&walk->visits, pointer);
  if (!takers) table_put(arena, &walk->visits, pointer, takers = NEW(arena, Table));
  if (!table_add(arena, takers, taker ? taker : pointer)) return true;
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use), own = !taker && LLVMIsAInstruction(user) ? function_of(user) : taker;
    if (counts(walk, user) && (++walk->steps > MAX_STEPS || !follow_array_use(walk, use, own))) return false;
  }
  return true;
}

static bool start_array(Walk *walk, LLVMValueRef pointer) {
  table_add(walk->all->arena, &walk->uses.starts, pointer);
  return follow_array(walk, pointer, LLVMIsAInstruction(pointer) ? function_of(pointer) : NULL);
}

static bool is_new_array(Walk *walk, LLVMValueRef value, int depth) {
  if (LLVMIsNull(value) || table_get(&walk->uses.starts, value)) return true;
  if (!is_choice(value))
    return is_call(value) && is_fresh(walk->all, value, MAX_CALL_DEPTH) && start_array(walk, value);
  ValueList sources = sources_of(walk->all, value);
  EACH(source, sources)
    if (!depth || !is_new_array(walk, source, depth - 1)) return false;
  return true;
}

static bool misses_cell(const Walk *walk, int64_t offset, uint64_t bytes) {
  int64_t size = LLVMPointerSize(LLVMGetModuleDataLayout(walk->module));
  return offset >= walk->cell + size || (bytes < INT32_MAX && offset + (int64_t)bytes <= walk->cell);
}

static bool follow_field_access(Walk *walk, LLVMValueRef access, int64_t offset) {
  LLVMValueRef value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
  if (misses_cell(walk, offset, LLVMStoreSizeOfType(LLVMGetModuleDataLayout(walk->module), LLVMTypeOf(value))))
    return true;
  if (offset != walk->cell || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind || !is_plain_access(access))
    return false;
  if (value == access) return start_array(walk, access);
  table_add(walk->all->arena, &walk->fills, access);
  return is_new_array(walk, value, MAX_CALL_DEPTH);
}

static bool follow_object(Walk *walk, LLVMValueRef pointer, int64_t offset);

static bool follow_object_use(Walk *walk, LLVMUseRef use, int64_t offset) {
  Arena *arena = walk->all->arena;
  LLVMValueRef user = LLVMGetUser(use);
  unsigned index = operand_index(use);
  int64_t step;
  if (is_step(user))
    return !decompose_gep(walk->module, user, &step, NULL, NULL, 0) && follow_object(walk, user, offset + step);
  if (is_choice(user)) return !walk->prepared && follow_object(walk, user, offset);
  if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && index)) return follow_field_access(walk, user, offset);
  if (LLVMIsAICmpInst(user) || ignores_contents(user) || calls_library(user, "posix_memalign")) return true;
  CallKind kind = is_call(user) ? classify_call(user) : CALL_OPAQUE;
  if (kind == CALL_MEMSET && LLVMIsNull(LLVMGetOperand(user, 1))) return true;
  if (kind >= CALL_MEMSET)
    return LLVMIsAConstantInt(LLVMGetOperand(user, 2)) &&
           misses_cell(walk, offset, LLVMConstIntGetZExtValue(LLVMGetOperand(user, 2)));
  LLVMValueRef argument = receiver_of(walk, use);
  if (argument) table_add(arena, &walk->array->names, argument);
  if (argument) return follow_object(walk, argument, offset);
  ValueList calls = {0};
  if (!LLVMIsAReturnInst(user) || walk->prepared || !find_calls(walk->all, function_of(user), &calls)) return false;
  EACH(call, calls) {
    PUSH(arena, walk->unfit, function_of(call));
    if (!follow_object(walk, call, offset)) return false;
  }
  return true;
}

static bool follow_object(Walk *walk, LLVMValueRef pointer, int64_t offset) {
  const int64_t *known = table_get(&walk->offsets, pointer);
  if (known) return *known == offset;
  table_put(walk->all->arena, &walk->offsets, pointer, arena_copy(walk->all->arena, &offset, sizeof offset));
  EACH_USE(use, pointer)
    if (counts(walk, LLVMGetUser(use)) && (++walk->steps > MAX_STEPS || !follow_object_use(walk, use, offset)))
      return false;
  return true;
}

static bool follow(Walk *walk, LLVMValueRef object, int64_t offset) {
  return walk->cell == NO_CELL ? start_array(walk, object) : follow_object(walk, object, offset);
}

static bool stays_in_cell(const Walk *walk) {
  EACH(store, walk->captures)
    if (!table_get(&walk->fills, store)) return false;
  return true;
}

static void add_with_callers(const WorkArrays *all, Table *functions, LLVMValueRef function) {
  ValueList calls = {0};
  if (table_add(all->arena, functions, function)) find_calls(all, function, &calls);
  EACH(call, calls) add_with_callers(all, functions, function_of(call));
}

static void consider(WorkArrays *all, LLVMModuleRef module, Table *tried, LLVMValueRef object, int64_t cell) {
  Arena *arena = all->arena;
  Table *cells = table_get(tried, object);
  if (!cells) table_put(arena, tried, object, cells = NEW(arena, Table));
  if (!table_add(arena, cells,
                 LLVMConstInt(LLVMInt64TypeInContext(LLVMGetModuleContext(module)), (uint64_t)cell, true)))
    return;
  if (LLVMIsAGlobalVariable(object) && (!is_local_symbol(object) || LLVMGetSection(object) ||
                                        LLVMIsExternallyInitialized(object) || !LLVMIsNull(LLVMGetInitializer(object))))
    return;
  WorkArray *array = arena_copy(arena, &(WorkArray){object, .cell = cell}, sizeof *array);
  Walk walk = {all, module, cell, .array = array};
  if (!follow(&walk, object, 0) || !stays_in_cell(&walk) || !array->readers.count) return;
  EACH(reader, array->readers) add_with_callers(all, &array->reaching, reader);
  EACH(writer, walk.writers) add_with_callers(all, &array->writers, writer);
  if (LLVMIsAInstruction(object)) add_with_callers(all, &array->unfit, function_of(object));
  EACH(function, walk.unfit) table_add(arena, &array->unfit, function);
  PUSH(arena, all->arrays, array);
}

/* The place to which the instruction writes the address of a new block, or null. */
static LLVMValueRef filled_cell(const WorkArrays *all, LLVMValueRef instruction) {
  if (calls_library(instruction, "posix_memalign")) return LLVMGetOperand(instruction, 0);
  LLVMValueRef value = LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
  bool is_block = value && is_call(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
                  is_fresh(all, value, MAX_CALL_DEPTH);
  return is_block ? LLVMGetOperand(instruction, 1) : NULL;
}

WorkArrays *find_work_arrays(Arena *arena, LLVMModuleRef module) {
  WorkArrays *all = arena_copy(arena, &(WorkArrays){.arena = arena}, sizeof *all);
  Table tried = {0};
  EACH_FUNCTION(function, module)
  if (is_superseded(function)) table_put(arena, &all->originals, called_body(function), function);
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    if (is_local_symbol(global) && !LLVMIsGlobalConstant(global) &&
        LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(global)) > SMALL_ARRAY)
      consider(all, module, &tried, global, NO_CELL);
  EACH_FUNCTION(function, module) {
    if (is_superseded(function)) continue;
    EACH_BLOCK(block, function)
      EACH_INSTRUCTION(instruction, block) {
        LLVMValueRef cell = filled_cell(all, instruction);
        Address address = cell ? resolve(all, module, cell, MAX_CALL_DEPTH / 2) : (Address){0};
        if (address.object && address.offset >= 0) consider(all, module, &tried, address.object, address.offset);
      }
  }
  return all;
}

bool find_array_uses(const WorkArrays *all, const WorkArray *array, Scratch *scratch, ArrayUses *uses) {
  LLVMValueRef source = scratch_source(scratch), prepared = scratch_function(scratch);
  Walk walk = {all, LLVMGetGlobalParent(prepared), array->cell, .prepared = prepared};
  if (table_get(&array->unfit, source)) return false;
  for (LLVMValueRef global = LLVMGetFirstGlobal(walk.module); global; global = LLVMGetNextGlobal(global))
    if (scratch_original(scratch, global) == array->object && !follow(&walk, global, 0)) return false;
  for (unsigned i = 0; i < LLVMCountParams(source); i++) {
    if (!table_get(&array->names, LLVMGetParam(source, i))) continue;
    Address address = resolve(all, LLVMGetGlobalParent(source), LLVMGetParam(source, i), MAX_CALL_DEPTH / 2);
    if (address.object != array->object || !follow(&walk, LLVMGetParam(prepared, i), address.offset)) return false;
  }
  EACH_BLOCK(block, prepared)
    EACH_INSTRUCTION(call, block)
      if (is_call(call) &&
          table_get(&array->reaching, called_body(scratch_original(scratch, LLVMGetCalledValue(call)))))
        return false;
  *uses = walk.uses;
  return stays_in_cell(&walk);
}
