/* Turns the strides of descriptors, which count bytes, into the shape of a C array.
 *
 * The test requires the first stride to be the size of an element, and each other one to be a multiple of the one
 * before. So a(1:n, 1:m, :) of a larger array passes too, with rows that are longer than its extents. */
#include "editor.h"

/* The entry values from which the addresses of one array are computed. */
typedef struct {
  const Cell *base;
  Table parts;
  int64_t element_bytes;
} Addresses;

static void collect_parts(const Entry *entry, Table *parts, Value value) {
  if (!LLVMIsAInstruction(value) || !table_add(entry->body.arena, parts, value)) return;
  if (!LLVMIsABinaryOperator(value) && !LLVMIsACastInst(value) && !LLVMIsAGetElementPtrInst(value)) return;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++)
    collect_parts(entry, parts, LLVMGetOperand(value, i));
}

/* The size of what an address picks a part of: a record or a complex number, or else just what is accessed. */
static int64_t element_bytes(const Editor *editor, Value access, Value address) {
  LLVMTypeRef type = LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
  for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0))
    if (LLVMGetGEPSourceElementType(address) != editor->byte) type = LLVMGetGEPSourceElementType(address);
  return (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(editor->module), type);
}

static void collect_addresses(const Entry *entry, Addresses *addresses, Value pointer) {
  EACH_USE(use, pointer) {
    Value user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) collect_addresses(entry, addresses, user);
    if (!LLVMIsALoadInst(user) && !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == pointer)) continue;
    collect_parts(entry, &addresses->parts, pointer);
    addresses->element_bytes = MAX(addresses->element_bytes, element_bytes(&entry->body, user, pointer));
  }
}

/* The field of a dimension, if the addresses depend on it. */
static Cell *used_field(const Entry *entry, const Addresses *addresses, int dimension, int field) {
  Cell *cell = field_of(entry, addresses->base, dimension, field);
  bool is_used = cell && cell->is_in_descriptor && LLVMTypeOf(cell->value) == entry->body.index &&
                 (cell->is_replaced || table_get(&addresses->parts, cell->value));
  return is_used ? cell : NULL;
}

/* `inner` is the stride before it, or null. If an `extent` is given, the rows must have just that length. */
static void guess_stride(Entry *entry, Cell *stride, const Cell *inner, int64_t bytes, const Cell *extent) {
  LLVMBuilderRef builder = entry->test.builder;
  Value unit = inner ? inner->in_test : as_index(&entry->test, bytes), zero = as_index(&entry->test, 0);
  test_that(entry, LLVMBuildICmp(builder, LLVMIntSGT, unit, zero, ""));
  Value length = LLVMBuildSDiv(builder, stride->in_test, unit, "");
  test_that(entry, LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildMul(builder, length, unit, ""), stride->in_test, ""));
  test_that(entry, LLVMBuildICmp(builder, extent ? LLVMIntEQ : LLVMIntSGT, length,
                                 extent ? wide_in_test(entry, extent) : zero, ""));
  stride->factor = extent ? extent : add_narrow_cell(entry, length, stride);
  bound_cell(entry, stride->factor, 1);
  stride->multiple_of = inner;
  stride->constant = bytes;
  stride->is_replaced = true;
}

static void mark_loops_of(const Entry *entry, Value index, int hops) {
  Scratch *scratch = entry->body.scratch;
  LLVMBasicBlockRef block = LLVMIsAPHINode(index) ? LLVMGetInstructionParent(index) : NULL;
  if (block && scratch_loop_header(scratch, block) == block && !scratch_loop_property(scratch, block, LOOP_STRIDED))
    scratch_loop_add_property(scratch, block, LOOP_STRIDED);
  for (int i = 0; hops && (LLVMIsABinaryOperator(index) || LLVMIsACastInst(index)) && i < LLVMGetNumOperands(index);
       i++)
    mark_loops_of(entry, LLVMGetOperand(index, (unsigned)i), hops - 1);
}

/* The cost model must know which loops flang has left with a stride that LLVM cannot vectorize. The loops that stand
 * for calls of its library count from 0 with their phi itself, and are none of those. */
static void mark_strided_loops(const Entry *entry, const Addresses *addresses, Value stride) {
  enum { MAX_HOPS = 8 };
  EACH_USE(use, stride) {
    Value product = LLVMGetUser(use);
    if (opcode_of(product) != LLVMMul || !table_get(&addresses->parts, product)) continue;
    Value index = LLVMGetOperand(product, !operand_index(use));
    if (!LLVMIsAPHINode(index)) mark_loops_of(entry, index, MAX_HOPS);
  }
}

static bool guess_array(Entry *entry, const Cell *base) {
  Addresses addresses = {.base = base};
  collect_addresses(entry, &addresses, base->value);
  const Cell *inner = NULL;
  bool has_changed = false;
  for (int d = 0; d < FORTRAN_RANKS && addresses.element_bytes; d++) {
    Cell *stride = used_field(entry, &addresses, d, DIMENSION_STRIDE);
    if (!stride) continue;
    has_changed |= !stride->is_replaced;
    if (!stride->is_replaced && !d) {
      mark_strided_loops(entry, &addresses, stride->value);
      test_that(entry, build_equal(&entry->test, stride->in_test, addresses.element_bytes));
      stride->constant = addresses.element_bytes;
      stride->is_replaced = true;
    } else if (!stride->is_replaced) {
      /* Code that knows an array to be contiguous addresses it by its extents. */
      const Cell *extent = d == 1 || used_field(entry, &addresses, d - 1, DIMENSION_STRIDE)
                               ? stand_in(used_field(entry, &addresses, d - 1, DIMENSION_EXTENT))
                               : NULL;
      guess_stride(entry, stride, inner, addresses.element_bytes,
                   extent && table_get(&addresses.parts, extent->value) ? extent : NULL);
    }
    inner = stride;
  }
  return has_changed;
}

bool guess_strides(Entry *entry) {
  bool has_changed = false;
  EACH(cell, entry->cells)
    if (cell->is_in_descriptor && LLVMTypeOf(cell->value) == entry->body.pointer)
      has_changed |= guess_array(entry, cell);
  return has_changed;
}

/* ---- flang's loops for a unit stride shift a sum of strides, to count elements ---- */

enum { MAX_TERM_DEPTH = 12 };

static bool is_multiple(Value value, int64_t unit, int depth) {
  if (LLVMIsAConstantInt(value)) return LLVMConstIntGetSExtValue(value) % unit == 0;
  LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
  if (!depth || (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul)) return false;
  bool left = is_multiple(LLVMGetOperand(value, 0), unit, depth - 1);
  if (left == (opcode == LLVMMul)) return left;
  return is_multiple(LLVMGetOperand(value, 1), unit, depth - 1);
}

static Value build_quotient(const Editor *editor, Value value, int64_t unit, int depth) {
  if (LLVMIsAConstantInt(value)) return as_index(editor, LLVMConstIntGetSExtValue(value) / unit);
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  Value left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
  bool divides_left = is_multiple(left, unit, depth - 1);
  if (divides_left) left = build_quotient(editor, left, unit, depth - 1);
  if (!divides_left || opcode != LLVMMul) right = build_quotient(editor, right, unit, depth - 1);
  return LLVMBuildBinOp(editor->builder, opcode, left, right, "");
}

/* Whether the value is only ever scaled by `unit` again, so that its highest bits do not matter. */
static bool is_only_index(const Editor *editor, Value value, int64_t unit, int depth) {
  EACH_USE(use, value) {
    Value user = LLVMGetUser(use);
    bool is_index =
        LLVMIsAGetElementPtrInst(user) && LLVMGetNumOperands(user) == 2 && !LLVMGEPGetNoWrapFlags(user) &&
        (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(editor->module), LLVMGetGEPSourceElementType(user)) == unit;
    bool is_sum = opcode_of(user) == LLVMAdd && !LLVMGetNSW(user) && !LLVMGetNUW(user);
    if (!is_index && !(is_sum && depth && is_only_index(editor, user, unit, depth - 1))) return false;
  }
  return true;
}

static bool is_small_shift(Value value) {
  Value by = opcode_of(value) == LLVMAShr ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
  return by && LLVMGetIntTypeWidth(LLVMTypeOf(by)) == 64 && LLVMConstIntGetZExtValue(by) < 8;
}

bool divide_offsets(Entry *entry) {
  const Editor *editor = &entry->body;
  ValueList shifts = instructions_where(editor, is_small_shift);
  bool has_changed = false;
  EACH(shift, shifts) {
    int64_t unit = (int64_t)1 << LLVMConstIntGetZExtValue(LLVMGetOperand(shift, 1));
    Value bytes = LLVMGetOperand(shift, 0);
    if (!is_multiple(bytes, unit, MAX_TERM_DEPTH) || !is_only_index(editor, shift, unit, MAX_TERM_DEPTH)) continue;
    LLVMPositionBuilderBefore(editor->builder, shift);
    replace_instruction(shift, build_quotient(editor, bytes, unit, MAX_TERM_DEPTH));
    has_changed = true;
  }
  return has_changed;
}
