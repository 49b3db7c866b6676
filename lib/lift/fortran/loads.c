/* Moves loads of sizes and bases into the test, where nothing before them can have changed what they read.
 *
 * An assignment in a loop may change the shape that its next iteration loads, but only in the unusual case. If the test
 * rules that case out for the first iteration, it is ruled out for all, by induction. So such loads may move as well,
 * provided that no unusual writer is left in the end. */
#include "editor.h"

enum { MAX_CELLS = 400 };

typedef struct {
  Entry *entry;
  const Editor *editor;
  ValueList writers, unusual_writers;
  Table earlier; /* From blocks to the set of those from which they can be reached. */
} Search;

typedef struct {
  Value load, root;
  int64_t offset, bytes;
} Read;

static int64_t bytes_of(const Editor *editor, Value value) {
  return (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(editor->module), LLVMTypeOf(value));
}

static bool is_marker(Value call) { return !strncmp(callee_name(call), "sluice.", strlen("sluice.")); }

static bool is_opaque_call(Value value) {
  return is_call(value) && classify_call(value) == CALL_OPAQUE && !is_marker(value) && !only_deals_work(value);
}

static bool may_write(Value instruction) {
  if (is_call(instruction)) return is_opaque_call(instruction) || classify_call(instruction) >= CALL_MEMSET;
  return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
         LLVMIsAFenceInst(instruction) || LLVMIsAVAArgInst(instruction) ||
         (LLVMIsALoadInst(instruction) && LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic);
}

static const Table *blocks_before(Search *search, LLVMBasicBlockRef block) {
  Arena *arena = search->editor->arena;
  Table *found = table_get(&search->earlier, block);
  if (found) return found;
  found = NEW(arena, Table);
  table_put(arena, &search->earlier, block, found);
  BasicBlockList stack = {0};
  PUSH(arena, stack, block);
  while (stack.count) {
    Value next = LLVMBasicBlockAsValue(stack.items[--stack.count]);
    EACH_USE(use, next) {
      LLVMBasicBlockRef from = LLVMGetInstructionParent(LLVMGetUser(use));
      if (table_add(arena, found, from)) PUSH(arena, stack, from);
    }
  }
  return found;
}

static bool may_precede(Search *search, Value first, Value second) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(first);
  if (table_get(blocks_before(search, LLVMGetInstructionParent(second)), block)) return true;
  for (Value next = first; next && block == LLVMGetInstructionParent(second); next = LLVMGetNextInstruction(next))
    if (next == second) return true;
  return false;
}

static bool is_only_accessed(Value pointer) {
  EACH_USE(use, pointer) {
    Value user = LLVMGetUser(use);
    bool is_access = LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer) ||
                     (is_call(user) && classify_call(user) >= CALL_MEMSET);
    if (!is_access && !(LLVMIsAGetElementPtrInst(user) && is_only_accessed(user))) return false;
  }
  return true;
}

/* Whether no callee can reach the argument's memory. */
static bool is_hidden(const Editor *editor, Value root) {
  unsigned noalias = LLVMGetEnumAttributeKindForName("noalias", strlen("noalias"));
  for (unsigned i = 0; i < LLVMCountParams(editor->function); i++)
    if (LLVMGetParam(editor->function, i) == root)
      return LLVMGetEnumAttributeAtIndex(editor->function, i + 1, noalias) && is_only_accessed(root);
  return false;
}

static bool is_real_store(Value instruction) {
  LLVMTypeKind kind =
      LLVMIsAStoreInst(instruction) ? LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) : LLVMVoidTypeKind;
  return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static bool may_share(const Editor *editor, Value operand, Value root) {
  if (LLVMTypeOf(operand) != editor->pointer || LLVMIsNull(operand) || LLVMIsAAllocaInst(underlying_object(operand)))
    return false;
  return scratch_objects_may_alias(editor->scratch, operand, root);
}

/* Whether it reads an integer variable of a module that has its storage to itself. */
static bool is_lone_scalar(Read read) {
  return LLVMIsAGlobalVariable(read.root) && LLVMGlobalGetValueType(read.root) == LLVMTypeOf(read.load);
}

static bool may_overwrite(const Search *search, Value writer, Read read) {
  const Editor *editor = search->editor;
  if (!strcmp(access_type_name(writer), MOVES_REALS) && is_descriptor_access(read.load))
    return may_share(editor, LLVMGetOperand(writer, 0), read.root) ||
           may_share(editor, LLVMGetOperand(writer, 1), read.root);
  if (!strcmp(access_type_name(writer), MOVES_REALS) && is_lone_scalar(read)) return false;
  if (is_call(writer) && is_fortran_output(callee_name(writer))) return false;
  bool is_store = LLVMIsAStoreInst(writer) != NULL;
  if (!is_store && (!is_call(writer) || is_opaque_call(writer))) return !is_hidden(editor, read.root);
  Value address = LLVMGetOperand(writer, is_store), object = underlying_object(address);
  int64_t offset;
  if (is_store && strip_offsets(editor->module, address, &offset) == read.root)
    return offset < read.offset + read.bytes && read.offset < offset + bytes_of(editor, LLVMGetOperand(writer, 0));
  /* Reals and integers share storage only by EQUIVALENCE and in COMMON, which show in the address. */
  bool is_typed = is_descriptor_access(read.load) || (*access_root_name(read.load) && object != read.root);
  if (LLVMIsAAllocaInst(object) || is_allocation_call(object) || (is_typed && is_real_store(writer))) return false;
  if (object == read.root) return true;
  /* The tag of a dummy says nothing about another inlined call of its procedure. */
  bool has_true_tag = is_descriptor_access(read.load) || LLVMIsAGlobalVariable(read.root);
  return scratch_objects_may_alias(editor->scratch, address, read.root) &&
         (!has_true_tag || scratch_types_may_alias(editor->scratch, writer, read.load));
}

static bool is_own_barrier(const Search *search, Value call) {
  return !strcmp(callee_name(call), "__kmpc_barrier") && search->entry->is_of_team;
}

/* A barrier shows what other threads have written. They run the same code, so those writers precede it here too. */
static bool may_come_between(Search *search, Value writer, Read read) {
  return !is_own_barrier(search, writer) && may_precede(search, writer, read.load) &&
         may_overwrite(search, writer, read);
}

static bool may_have_changed(Search *search, Read read) {
  EACH(writer, search->writers)
    if (may_come_between(search, writer, read)) return true;
  return false;
}

static void rely_on_usual_case(Search *search, Read read) {
  const Editor *editor = search->editor;
  EACH(writer, search->unusual_writers) {
    Value before = LLVMGetPreviousInstruction(writer);
    if ((before && !strcmp(callee_name(before), MUST_VANISH)) || !may_come_between(search, writer, read)) continue;
    LLVMPositionBuilderBefore(editor->builder, writer);
    call_marker(editor, MUST_VANISH, LLVMVoidTypeInContext(editor->context), NULL, 0);
  }
}

static bool is_out_of_memory(LLVMBasicBlockRef block) {
  Value last = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
  Value request = last && !strcmp(callee_name(last), "llvm.trap") ? LLVMGetPreviousInstruction(last) : NULL;
  return request && is_array_runtime_call(request);
}

/* Whether each path from the block comes to the load before it can return or stop. */
static bool always_reaches(const Search *search, LLVMBasicBlockRef block, Value load, Table *seen) {
  if (!table_add(search->editor->arena, seen, block) || is_out_of_memory(block)) return true;
  EACH_INSTRUCTION(instruction, block) {
    if (instruction == load) return true;
    if (is_opaque_call(instruction) && !is_own_barrier(search, instruction)) return false;
  }
  Value last = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
    if (!always_reaches(search, LLVMGetSuccessor(last, i), load, seen)) return false;
  return LLVMGetNumSuccessors(last) > 0;
}

static bool is_optional(Value argument) {
  EACH_USE(use, argument)
    if (LLVMIsAICmpInst(LLVMGetUser(use)) || LLVMIsAPtrToIntInst(LLVMGetUser(use))) return true;
  return false;
}

/* flang gives a team the addresses of the variables that it shares in one record. */
static bool is_dummy(const Entry *entry, Value root) {
  const Cell *cell = entry->is_of_team ? cell_of(entry, root) : NULL;
  return LLVMIsAArgument(cell && cell->root ? cell->root : root);
}

/* Whether the test may make the load, once it knows that the root is not null. A dummy's descriptor is always whole. */
static bool is_safe(const Search *search, Read read) {
  const Editor *editor = search->editor;
  if (LLVMIsAGlobalVariable(read.root))
    return !LLVMIsThreadLocal(read.root) &&
           is_dereferenceable(editor->module, read.root, read.offset, (int)read.bytes, 1);
  if (is_dummy(search->entry, read.root) && is_descriptor_access(read.load) && !is_optional(read.root)) return true;
  return always_reaches(search, LLVMGetEntryBasicBlock(editor->function), read.load, &(Table){0});
}

static Cell *load_in_test(Entry *entry, Read read) {
  const Editor *test = &entry->test;
  Value root = in_test(entry, read.root);
  if (!LLVMIsAConstant(root) && table_add(test->arena, &entry->null_tests, root))
    test_that(entry, LLVMBuildIsNotNull(test->builder, root, ""));
  Value address = bytes_after(test, root, as_index(test, read.offset));
  Value load = LLVMBuildLoad2(test->builder, LLVMTypeOf(read.load), address, "");
  LLVMSetAlignment(load, LLVMGetAlignment(read.load));
  char name[80];
  bool is_named = source_name(read.load, NAME_IN_SOURCE, name, sizeof name);
  Cell *cell = add_cell(entry, LLVMBuildFreeze(test->builder, load, ""), is_named ? name : "");
  cell->root = read.root;
  cell->offset = read.offset;
  return cell;
}

static bool is_plain_load(Value instruction) {
  if (!LLVMIsALoadInst(instruction) || LLVMGetVolatile(instruction) || may_write(instruction)) return false;
  LLVMTypeRef type = LLVMTypeOf(instruction);
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
         (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

static bool move_loads(Search search, ValueList loads) {
  Entry *entry = search.entry;
  const Editor *editor = search.editor;
  ValueList moved = {0};
  EACH(load, loads) {
    Read read = {load, .bytes = bytes_of(editor, load)};
    read.root = strip_offsets(editor->module, LLVMGetOperand(load, 0), &read.offset);
    if (!LLVMIsAArgument(read.root) && !LLVMIsAGlobalVariable(read.root) && !is_entry_value(read.root)) continue;
    Cell *cell = cell_at(entry, read.root, read.offset);
    bool is_possible =
        cell ? LLVMTypeOf(cell->value) == LLVMTypeOf(load) : entry->cells.count < MAX_CELLS && is_safe(&search, read);
    if (!is_possible || may_have_changed(&search, read)) continue;
    rely_on_usual_case(&search, read);
    if (!cell) cell = load_in_test(entry, read);
    cell->is_in_descriptor |= is_descriptor_access(load);
    LLVMReplaceAllUsesWith(load, cell->value);
    PUSH(editor->arena, moved, load);
  }
  EACH(load, moved) LLVMInstructionEraseFromParent(load);
  return moved.count > 0;
}

bool load_at_entry(Entry *entry) {
  const Editor *editor = &entry->body;
  return move_loads((Search){entry, editor, .writers = instructions_where(editor, may_write)},
                    instructions_where(editor, is_plain_load));
}

/* Those that can run while every marker has its usual answer. */
static Table usual_blocks(const Editor *editor) {
  Table found = {0};
  BasicBlockList stack = {0};
  PUSH(editor->arena, stack, LLVMGetEntryBasicBlock(editor->function));
  while (stack.count) {
    LLVMBasicBlockRef block = stack.items[--stack.count];
    if (!table_add(editor->arena, &found, block)) continue;
    Value last = LLVMGetBasicBlockTerminator(block);
    const char *marker = LLVMIsABranchInst(last) && LLVMIsConditional(last) ? callee_name(LLVMGetCondition(last)) : "";
    bool is_marked = !strcmp(marker, USUALLY) || !strcmp(marker, APART);
    for (unsigned i = !strcmp(marker, SHARED); i < (is_marked ? 1 : LLVMGetNumSuccessors(last)); i++)
      PUSH(editor->arena, stack, LLVMGetSuccessor(last, i));
  }
  return found;
}

bool load_by_induction(Entry *entry) {
  const Editor *editor = &entry->body;
  if (!entry->may_use_induction) return false;
  Table usual = usual_blocks(editor);
  Search search = {entry, .editor = editor};
  ValueList writers = instructions_where(editor, may_write), all = instructions_where(editor, is_plain_load),
            loads = {0};
  EACH(writer, writers) {
    ValueList *list = table_get(&usual, LLVMGetInstructionParent(writer)) ? &search.writers : &search.unusual_writers;
    PUSH(editor->arena, *list, writer);
  }
  EACH(load, all) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(load);
    if (table_get(&usual, block) && table_get(blocks_before(&search, block), block)) PUSH(editor->arena, loads, load);
  }
  bool has_moved = search.unusual_writers.count && move_loads(search, loads);
  entry->has_used_induction |= has_moved;
  return has_moved;
}
