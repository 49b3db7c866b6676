/* The loops that flang makes for array statements: their operands conform, and short ones are really lists.
 *
 * Such a loop takes its length from one operand, and nothing in it says that the others have that length too. But
 * a temporary can vanish only if the loops that write and read it are seen to cover the same elements. */
#include "editor.h"

/* Variables of polynomials: cells by their number, and then the loops' iterations, counted from 0. */
enum { FIRST_LOOP = 1 << 20 };
enum { SHORT_LOOP = 8, MAX_UNROLLED_SIZE = 800, MAX_EXPRESSION_DEPTH = 24 };

typedef struct {
  Value counter, trips;
} StatementLoop;

typedef VEC(StatementLoop) StatementLoopList;
typedef VEC(const Poly *) PolyList;

/* The first value of a phi that moves by a constant step, or null. */
static Value start_of(Value phi, int64_t step) {
  if (!LLVMIsAPHINode(phi) || LLVMCountIncoming(phi) != 2 || !is_index(phi)) return NULL;
  for (unsigned i = 0; i < 2; i++) {
    Value next = LLVMGetIncomingValue(phi, i);
    LLVMOpcode opcode = opcode_of(next);
    if ((opcode == LLVMAdd || opcode == LLVMSub) && LLVMGetOperand(next, 0) == phi &&
        is_number(LLVMGetOperand(next, 1), opcode == LLVMAdd ? step : -step))
      return LLVMGetIncomingValue(phi, !i);
  }
  return NULL;
}

/* flang counts the trips that are left down to 0. */
static Value trips_of(LLVMBasicBlockRef header) {
  Value branch = LLVMGetBasicBlockTerminator(header);
  Value test =
      LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
  if (!test || LLVMGetICmpPredicate(test) != LLVMIntSGT || !is_number(LLVMGetOperand(test, 1), 0)) return NULL;
  Value left = LLVMIsAPHINode(LLVMGetOperand(test, 0));
  return left && LLVMGetInstructionParent(left) == header ? start_of(left, -1) : NULL;
}

/* The counter of an array statement is an index from 1. That of a DO loop is seldom so wide. */
static StatementLoopList statement_loops(const Editor *editor) {
  StatementLoopList loops = {0};
  EACH_BLOCK(block, editor->function)
    for (Value phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
      if (start_of(phi, 1) && is_number(start_of(phi, 1), 1) && trips_of(block))
        PUSH(editor->arena, loops, (StatementLoop){phi, trips_of(block)});
  return loops;
}

/* ---- Polynomials, which serve only for guesses and so ignore that integers wrap ---- */

static const Poly *poly_of(const Entry *entry, const StatementLoopList *loops, Value value, int depth) {
  Arena *arena = entry->body.arena;
  if (LLVMIsAConstantInt(value))
    return LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 ? poly_constant(arena, LLVMConstIntGetSExtValue(value)) : NULL;
  if (cell_of(entry, value)) return poly_variable(arena, cell_of(entry, value)->number);
  for (int i = 0; LLVMIsAPHINode(value) && i < loops->count; i++)
    if (loops->items[i].counter == value)
      return poly_add(arena, poly_variable(arena, FIRST_LOOP + i), poly_constant(arena, 1));
  LLVMOpcode opcode = depth ? opcode_of(value) : LLVMRet;
  if (opcode == LLVMSExt || opcode == LLVMTrunc) return poly_of(entry, loops, LLVMGetOperand(value, 0), depth - 1);
  if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul) return NULL;
  const Poly *a = poly_of(entry, loops, LLVMGetOperand(value, 0), depth - 1);
  const Poly *b = a ? poly_of(entry, loops, LLVMGetOperand(value, 1), depth - 1) : NULL;
  return (opcode == LLVMAdd ? poly_add : opcode == LLVMSub ? poly_sub : poly_mul)(arena, a, b);
}

const Poly *size_poly(const Entry *entry, Value value) {
  return poly_of(entry, &(StatementLoopList){0}, value, MAX_EXPRESSION_DEPTH);
}

Cell *sole_cell(const Entry *entry, const Poly *poly) {
  if (!poly || poly->count != 1 + (poly_constant_term(poly) != 0)) return NULL;
  Term term = poly->items[0];
  bool is_cell = term.degree == 1 && term.coefficient == 1 && term.variables[0] < FIRST_LOOP;
  return is_cell ? entry->cells.items[term.variables[0]] : NULL;
}

/* ---- Conformance ---- */

static Cell *equal_cell(const Entry *entry, const Poly *poly) {
  return poly && !poly_constant_term(poly) ? sole_cell(entry, poly) : NULL;
}

/* The accesses of array statements to one temporary. */
typedef struct {
  Entry *entry;
  const StatementLoopList *loops;
  PolyList offsets;
  PolyList strides; /* Its size is the last of them. */
} Temporary;

static void collect_offsets(Temporary *temporary, Value pointer, const Poly *offset) {
  const Editor *editor = &temporary->entry->body;
  EACH_USE(use, pointer) {
    Value user = LLVMGetUser(use), indices[MAX_RANK];
    if (LLVMIsALoadInst(user) || LLVMIsAStoreInst(user)) PUSH(editor->arena, temporary->offsets, offset);
    if (!LLVMIsAGetElementPtrInst(user)) continue;
    int64_t constant = 0, scales[MAX_RANK];
    int count = decompose_gep(editor->module, user, &constant, indices, scales, MAX_RANK);
    const Poly *sum = count < 0 ? NULL : poly_add(editor->arena, offset, poly_constant(editor->arena, constant));
    for (int i = 0; i < count; i++) {
      const Poly *index = poly_of(temporary->entry, temporary->loops, indices[i], MAX_EXPRESSION_DEPTH);
      sum = poly_add(editor->arena, sum, poly_scale(editor->arena, index, scales[i]));
    }
    if (sum) collect_offsets(temporary, user, sum);
  }
}

/* The loop along which the term moves, or -1. */
static int loop_of(Term term) {
  return term.degree && term.variables[0] >= FIRST_LOOP ? term.variables[0] - FIRST_LOOP : -1;
}

static const Poly *stride_in(Arena *arena, const Poly *offset, int loop) {
  return poly_divide(arena, offset, poly_variable(arena, FIRST_LOOP + loop), &(const Poly *){0});
}

/* The number of steps from this stride to the next larger one, or null. */
static const Poly *extent_of(const Temporary *temporary, const Poly *stride) {
  Arena *arena = temporary->entry->body.arena;
  const Poly *least = NULL;
  EACH(other, temporary->strides) {
    const Poly *quotient = poly_equal(other, stride) ? NULL : poly_divide_exactly(arena, other, stride);
    if (quotient && (!least || poly_divide_exactly(arena, least, quotient))) least = quotient;
  }
  return least;
}

/* Whether each access of the loop begins at the first element of its dimension. Else it may take a section. */
static bool starts_at_first(const Temporary *temporary, int loop, const Poly *stride, const Poly *extent) {
  Arena *arena = temporary->entry->body.arena;
  EACH(offset, temporary->offsets) {
    const Poly *own = stride_in(arena, offset, loop), *in_row = NULL, *start = poly_constant(arena, 0);
    if (!own || !own->count) continue;
    EACH(term, *offset)
      if (loop_of(term) < 0) start = poly_add(arena, start, poly_term(arena, term));
    poly_divide(arena, start, poly_mul(arena, stride, extent), &in_row);
    const Poly *steps = in_row ? poly_divide(arena, in_row, stride, &(const Poly *){0}) : NULL;
    if (!steps || steps->count || !poly_equal(own, stride)) return false;
  }
  return true;
}

/* The extent of a descriptor for which the loop runs, or null. */
static Cell *whole_length(const Temporary *temporary, int loop) {
  Cell *trips = equal_cell(temporary->entry, size_poly(temporary->entry, temporary->loops->items[loop].trips));
  return trips && trips->is_in_descriptor && !trips->is_replaced ? trips : NULL;
}

/* A loop over the whole of a dimension of some array likely covers the whole of the temporary's too. */
static bool guess_trips(const Temporary *temporary, int loop, const Poly *stride) {
  Entry *entry = temporary->entry;
  Cell *trips = whole_length(temporary, loop);
  const Poly *extent = trips ? extent_of(temporary, stride) : NULL;
  if (!extent || !starts_at_first(temporary, loop, stride, extent)) return false;
  int64_t constant;
  Cell *other = equal_cell(entry, extent);
  bool is_short = poly_is_constant(extent, &constant) && constant > 0 && constant <= SHORT_LOOP;
  if (other ? other == trips || other->is_replaced : !is_short) return false;
  equate_cell(entry, trips, other ? 1 : constant, other);
  return true;
}

static const Poly *bytes_of(const Entry *entry, Value allocation) {
  const Poly *count = size_poly(entry, LLVMGetOperand(allocation, 0));
  if (!LLVMIsAAllocaInst(allocation)) return count;
  uint64_t bytes = LLVMABISizeOfType(LLVMGetModuleDataLayout(entry->body.module), LLVMGetAllocatedType(allocation));
  return poly_scale(entry->body.arena, count, (int64_t)bytes);
}

static bool is_temporary(Value value) {
  return LLVMIsAAllocaInst(value) || (is_call(value) && classify_call(value) == CALL_MALLOC);
}

static bool conform_to(Entry *entry, const StatementLoopList *loops, Value allocation) {
  Arena *arena = entry->body.arena;
  Temporary temporary = {entry, .loops = loops};
  const Poly *bytes = bytes_of(entry, allocation);
  if (!bytes) return false;
  collect_offsets(&temporary, allocation, poly_constant(arena, 0));
  VEC(int) walkers = {0};
  EACH(offset, temporary.offsets)
    EACH(term, *offset) {
      const Poly *stride = loop_of(term) < 0 ? NULL : stride_in(arena, offset, loop_of(term));
      if (!stride) continue;
      PUSH(arena, temporary.strides, stride);
      PUSH(arena, walkers, loop_of(term));
    }
  PUSH(arena, temporary.strides, bytes);
  bool has_changed = false;
  for (int i = 0; i < walkers.count; i++)
    has_changed |= guess_trips(&temporary, walkers.items[i], temporary.strides.items[i]);
  return has_changed;
}

/* A dummy of assumed shape starts at 1, so its first elements look like the whole. Others subtract their lower bound.
 */
static bool shows_sections(const Entry *entry, const Cell *base) {
  if (!base->is_in_descriptor || LLVMTypeOf(base->value) != entry->body.pointer) return false;
  const Cell *lower = field_of(entry, base, 0, DIMENSION_LOWER);
  return lower ? !lower->is_replaced : base->offset || LLVMIsAGlobalVariable(base->root);
}

/* Whether one is a constant multiple of the other. */
static bool are_alike(Arena *arena, const Poly *stride, const Poly *elements) {
  const Poly *bytes = stride && stride->count ? poly_divide_exactly(arena, stride, elements) : NULL;
  return bytes && poly_is_constant(bytes, &(int64_t){0});
}

/* An operand that a statement walks from its start, for the whole length of another array, has that length too. */
static bool conform_operand(Entry *entry, const StatementLoopList *loops, const Cell *base) {
  Arena *arena = entry->body.arena;
  Temporary operand = {entry, .loops = loops};
  collect_offsets(&operand, base->value, poly_constant(arena, 0));
  const Poly *elements = poly_constant(arena, 1);
  for (int d = 0; d < FORTRAN_RANKS && elements; d++) {
    Cell *extent = stand_in(field_of(entry, base, d, DIMENSION_EXTENT));
    if (!extent) return false;
    const Poly *length = poly_variable(arena, extent->number);
    EACH(offset, operand.offsets)
      EACH(term, *offset) {
        int loop = loop_of(term);
        Cell *trips = loop < 0 ? NULL : whole_length(&operand, loop);
        const Poly *stride = trips ? stride_in(arena, offset, loop) : NULL;
        if (trips == extent || !are_alike(arena, stride, elements) || !starts_at_first(&operand, loop, stride, length))
          continue;
        equate_cell(entry, trips, 1, extent);
        return true;
      }
    elements = poly_mul(arena, elements, length);
  }
  return false;
}

bool guess_conformance(Entry *entry) {
  StatementLoopList loops = statement_loops(&entry->body);
  ValueList allocations = instructions_where(&entry->body, is_temporary);
  bool has_changed = false;
  EACH(allocation, allocations) has_changed |= conform_to(entry, &loops, allocation);
  EACH(base, entry->cells)
    has_changed = has_changed || (shows_sections(entry, base) && conform_operand(entry, &loops, base));
  return has_changed;
}

/* ---- Short loops ---- */

/* A statement over three species becomes three statements, like those that name one species each. */
bool unroll_short_statements(Entry *entry) {
  StatementLoopList loops = statement_loops(&entry->body);
  BasicBlockList headers = {0};
  EACH(loop, loops)
    if (LLVMIsAConstantInt(loop.trips) && LLVMConstIntGetSExtValue(loop.trips) <= SHORT_LOOP)
      PUSH(entry->body.arena, headers, LLVMGetInstructionParent(loop.counter));
  return headers.count && scratch_unroll(entry->body.scratch, headers.items, headers.count, MAX_UNROLLED_SIZE);
}
