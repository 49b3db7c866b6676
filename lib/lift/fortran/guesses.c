/* Decides the conditions that are known at entry and have a usual answer. The test then requires that answer.
 *
 * A wrong guess is never a wrong result. But it sends every call to the original body, so only the conditions that
 * flang and the expansions make are guessed, and not the user's. */
#include "editor.h"

typedef enum { NO_GUESS = -1, GUESS_FALSE, GUESS_TRUE } Guess;

enum { MAX_CONDITION_DEPTH = 12 };

static void assume(Entry *entry, Value condition, bool answer) {
  Value own = in_test(entry, condition);
  test_that(entry, answer ? own : LLVMBuildNot(entry->test.builder, own, ""));
  LLVMReplaceAllUsesWith(condition, LLVMConstInt(entry->body.boolean, answer, false));
}

/* ---- Equal sizes ---- */

/* The cell that an index is, or extends, if the body still uses it for itself. */
static Cell *plain_cell(const Entry *entry, Value value) {
  Cell *cell = cell_of(entry, LLVMIsASExtInst(value) ? LLVMGetOperand(value, 0) : value);
  return cell && !cell->is_replaced && LLVMTypeOf(value) == entry->body.index ? cell : NULL;
}

/* Gives two equal values one name, as far as they are built alike from cells. */
static bool unify(Entry *entry, Value a, Value b) {
  if (a == b) return false;
  if (opcode_of(a) == LLVMMul && opcode_of(b) == LLVMMul) {
    bool has_changed = unify(entry, LLVMGetOperand(a, 0), LLVMGetOperand(b, 0));
    return unify(entry, LLVMGetOperand(a, 1), LLVMGetOperand(b, 1)) || has_changed;
  }
  Cell *first = plain_cell(entry, a), *second = plain_cell(entry, b);
  if (!first || !second || first == second) return false;
  /* The narrower one stays. */
  Cell *kept = LLVMIsASExtInst(a) && !LLVMIsASExtInst(b) ? first : second, *replaced = kept == first ? second : first;
  equate_cell(entry, replaced, 1, kept);
  return true;
}

static void assume_and_unify(Entry *entry, Value condition) {
  if (LLVMIsAICmpInst(condition) && LLVMGetICmpPredicate(condition) == LLVMIntEQ)
    unify(entry, LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1));
  assume(entry, condition, true);
}

/* ---- The markers of the expansions ---- */

static bool is_own_object(Value object) { return LLVMIsAAllocaInst(object) || is_allocation_call(object); }

static bool is_whole_object(Entry *entry, Value object) {
  return is_own_object(object) || LLVMIsAGlobalVariable(object) || is_known_at_entry(entry, object);
}

static bool are_apart(Entry *entry, Value first, Value second) {
  Value a = underlying_object(first), b = underlying_object(second);
  if (LLVMIsAGlobalVariable(a) && LLVMIsAGlobalVariable(b)) return a != b;
  if (!is_own_object(a)) return is_own_object(b) && are_apart(entry, second, first);
  return a != b && is_whole_object(entry, b);
}

/* The answer of a marker, or null if it has none yet. */
static Value answer_of(Entry *entry, Value call) {
  Value yes = LLVMConstInt(entry->body.boolean, 1, false);
  if (!strcmp(callee_name(call), APART))
    return are_apart(entry, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)) ? yes : NULL;
  if (!strcmp(callee_name(call), SHARED)) {
    Value a = underlying_object(LLVMGetOperand(call, 0)), b = underlying_object(LLVMGetOperand(call, 1));
    bool is_known = a == b || (is_whole_object(entry, a) && is_whole_object(entry, b));
    return is_known ? LLVMConstInt(entry->body.boolean, a == b, false) : NULL;
  }
  if (strcmp(callee_name(call), USUALLY) != 0) return NULL;
  Value condition = LLVMGetOperand(call, 0);
  if (LLVMIsAConstant(condition)) return condition;
  if (!LLVMIsAInstruction(condition) || !is_known_at_entry(entry, condition)) return NULL;
  assume_and_unify(entry, condition);
  return yes;
}

/* Walks only the blocks that the answers so far leave alive, since the others may expect the opposite. */
bool guess_markers(Entry *entry) {
  Arena *arena = entry->body.arena;
  BasicBlockList stack = {0};
  Table seen = {0};
  ValueList answered = {0};
  PUSH(arena, stack, LLVMGetEntryBasicBlock(entry->body.function));
  while (stack.count) {
    LLVMBasicBlockRef block = stack.items[--stack.count];
    EACH_INSTRUCTION(call, block) {
      Value answer = is_call(call) ? answer_of(entry, call) : NULL;
      if (!answer) continue;
      LLVMReplaceAllUsesWith(call, answer);
      PUSH(arena, answered, call);
    }
    Value last = LLVMGetBasicBlockTerminator(block);
    Value decided =
        LLVMIsABranchInst(last) && LLVMIsConditional(last) ? LLVMIsAConstantInt(LLVMGetCondition(last)) : NULL;
    /* The markers behind it expect different objects. */
    if (LLVMIsABranchInst(last) && LLVMIsConditional(last) && !strcmp(callee_name(LLVMGetCondition(last)), SHARED) &&
        !is_own_object(underlying_object(LLVMGetOperand(LLVMGetCondition(last), 1))))
      continue;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
      if ((!decided || (LLVMIsNull(decided) != 0) == (i == 1)) && table_add(arena, &seen, LLVMGetSuccessor(last, i)))
        PUSH(arena, stack, LLVMGetSuccessor(last, i));
  }
  EACH(call, answered) LLVMInstructionEraseFromParent(call);
  return answered.count > 0;
}

/* ---- Arrays are not empty ---- */

static void collect_comparisons(const Entry *entry, ValueList *found, Value condition, int depth) {
  if (!LLVMIsAInstruction(condition) || LLVMTypeOf(condition) != entry->body.boolean || !depth) return;
  if (LLVMIsAICmpInst(condition) && is_index(LLVMGetOperand(condition, 0)))
    PUSH(entry->body.arena, *found, condition);
  else if (LLVMIsABinaryOperator(condition) || LLVMIsASelectInst(condition) || LLVMIsAICmpInst(condition))
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(condition); i++)
      collect_comparisons(entry, found, LLVMGetOperand(condition, i), depth - 1);
}

static bool is_negative(Value value) { return LLVMIsAConstantInt(value) && LLVMConstIntGetSExtValue(value) < 0; }

/* The outcome of a comparison with 0 or 1, if sizes are large. MODULO compares signs by an exclusive or. */
static Guess guess_for_large_sizes(Value comparison) {
  Value size = LLVMGetOperand(comparison, 0), limit = LLVMGetOperand(comparison, 1);
  if (!is_number(limit, 0) && !is_number(limit, 1)) return NO_GUESS;
  bool is_below =
      opcode_of(size) == LLVMXor && (is_negative(LLVMGetOperand(size, 0)) || is_negative(LLVMGetOperand(size, 1)));
  switch (LLVMGetICmpPredicate(comparison)) {
  case LLVMIntEQ: return GUESS_FALSE;
  case LLVMIntNE: return GUESS_TRUE;
  case LLVMIntSGT:
  case LLVMIntSGE: return is_below ? GUESS_FALSE : GUESS_TRUE;
  case LLVMIntSLT:
  case LLVMIntSLE: return is_below ? GUESS_TRUE : GUESS_FALSE;
  default: return NO_GUESS;
  }
}

static bool may_be_bound(const Cell *cell) {
  return cell && !cell->is_replaced && !is_index(cell->value) && !cell->origin &&
         !least_entry_value(cell->value, &(int64_t){0});
}

/* With a(first:last), shapes and loops are simpler in terms of the length than of both ends. */
static void measure_if_range(Entry *entry, const Poly *size) {
  Cell *ends[2] = {0};
  if (!size || size->count != 2 + (poly_constant_term(size) != 0) || poly_constant_term(size) < 0) return;
  for (int i = 0; i < 2; i++) {
    Term term = size->items[i];
    if (term.degree == 1 && (term.coefficient == 1 || term.coefficient == -1))
      ends[term.coefficient > 0] = entry->cells.items[term.variables[0]];
  }
  if (may_be_bound(ends[0]) && may_be_bound(ends[1])) measure_range(entry, ends[0], ends[1]);
}

static bool assume_large_sizes(Entry *entry, ValueList comparisons) {
  bool has_changed = false;
  EACH(comparison, comparisons) {
    Guess guess = guess_for_large_sizes(comparison);
    if (guess == NO_GUESS || !LLVMGetFirstUse(comparison) || !is_known_at_entry(entry, comparison)) continue;
    const Poly *size = size_poly(entry, LLVMGetOperand(comparison, 0));
    if (sole_cell(entry, size)) bound_cell(entry, sole_cell(entry, size), 1 - poly_constant_term(size));
    measure_if_range(entry, size);
    assume(entry, comparison, guess == GUESS_TRUE);
    has_changed = true;
  }
  return has_changed;
}

/* MODULO is a remainder, which is corrected if the signs differ. */
static bool is_modulo(Value remainder) {
  if (opcode_of(remainder) != LLVMSRem || !is_index(remainder) || LLVMIsAConstant(LLVMGetOperand(remainder, 1)))
    return false;
  EACH_USE(use, LLVMGetOperand(remainder, 1))
    if (opcode_of(LLVMGetUser(use)) == LLVMXor) return true;
  return false;
}

/* A circular shift goes less than once around. */
static bool assume_short_shift(Entry *entry, Value remainder) {
  Value shift = LLVMGetOperand(remainder, 0), size = LLVMGetOperand(remainder, 1);
  if (!LLVMGetFirstUse(remainder) || !is_known_at_entry(entry, shift) || !is_known_at_entry(entry, size)) return false;
  LLVMBuilderRef builder = entry->test.builder;
  Value own_shift = in_test(entry, shift), own_size = in_test(entry, size);
  test_that(entry, LLVMBuildICmp(builder, LLVMIntSLT, own_shift, own_size, ""));
  test_that(entry, LLVMBuildICmp(builder, LLVMIntSGT, own_shift, LLVMBuildNeg(builder, own_size, ""), ""));
  LLVMReplaceAllUsesWith(remainder, shift);
  return true;
}

/* Whether the value tests that the two operands of the remainder differ in sign. */
static bool compares_signs(Value test, Value remainder) {
  Value signs = LLVMIsAICmpInst(test) && LLVMGetICmpPredicate(test) == LLVMIntSLT ? LLVMGetOperand(test, 0) : NULL;
  return signs && is_number(LLVMGetOperand(test, 1), 0) && opcode_of(signs) == LLVMXor &&
         LLVMGetOperand(signs, 0) == LLVMGetOperand(remainder, 0) &&
         LLVMGetOperand(signs, 1) == LLVMGetOperand(remainder, 1);
}

/* The remainder that MODULO corrects if this condition holds, or null. */
static Value corrected_remainder(Value condition) {
  for (unsigned i = 0; opcode_of(condition) == LLVMAnd && i < 2; i++) {
    Value test = LLVMIsAICmpInst(LLVMGetOperand(condition, i));
    if (test && LLVMGetICmpPredicate(test) == LLVMIntNE && is_number(LLVMGetOperand(test, 1), 0) &&
        opcode_of(LLVMGetOperand(test, 0)) == LLVMSRem &&
        compares_signs(LLVMGetOperand(condition, !i), LLVMGetOperand(test, 0)))
      return LLVMGetOperand(test, 0);
  }
  return NULL;
}

static bool corrects_remainder(Value condition) { return corrected_remainder(condition) != NULL; }

/* A period is positive. The correction is then for a negative remainder, which has far fewer cases. */
static bool assume_positive_period(Entry *entry, Value condition) {
  Value remainder = corrected_remainder(condition), period = LLVMGetOperand(remainder, 1);
  if (!LLVMGetFirstUse(condition) || LLVMIsAConstant(period) || !is_known_at_entry(entry, period) ||
      is_known_at_entry(entry, LLVMGetOperand(remainder, 0)))
    return false;
  Value zero = LLVMConstNull(LLVMTypeOf(period));
  test_that(entry, LLVMBuildICmp(entry->test.builder, LLVMIntSGT, in_test(entry, period), zero, ""));
  LLVMPositionBuilderBefore(entry->body.builder, condition);
  LLVMReplaceAllUsesWith(condition, LLVMBuildICmp(entry->body.builder, LLVMIntSLT, remainder, zero, ""));
  return true;
}

static bool is_choice_of_indices(Value value) { return LLVMIsASelectInst(value) && is_index(value); }

bool guess_sizes(Entry *entry) {
  ValueList choices = instructions_where(&entry->body, is_choice_of_indices), comparisons = {0};
  EACH(choice, choices) collect_comparisons(entry, &comparisons, LLVMGetOperand(choice, 0), MAX_CONDITION_DEPTH);
  bool has_changed = assume_large_sizes(entry, comparisons);
  ValueList remainders = instructions_where(&entry->body, is_modulo);
  EACH(remainder, remainders) has_changed |= assume_short_shift(entry, remainder);
  ValueList corrections = instructions_where(&entry->body, corrects_remainder);
  EACH(correction, corrections) has_changed |= assume_positive_period(entry, correction);
  return has_changed;
}

/* ---- Tests for contiguity ---- */

/* Whether it is a size times the bytes of an element. */
static bool is_stride(Value value) {
  if (opcode_of(value) != LLVMMul) return false;
  for (unsigned i = 0; i < 2; i++) {
    Value factor = LLVMGetOperand(value, i);
    if (is_number(factor, 4) || is_number(factor, 8) || is_number(factor, 16) || is_stride(factor)) return true;
  }
  return false;
}

/* A stride that spans a row is not that of an element, but it is likely that of the next dimension. */
static bool guess_stride_test(Entry *entry, Value comparison) {
  Value left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
  if (LLVMGetICmpPredicate(comparison) != LLVMIntEQ || !LLVMGetFirstUse(comparison) ||
      !is_known_at_entry(entry, comparison))
    return false;
  if (is_stride(left) && is_stride(right))
    assume_and_unify(entry, comparison);
  else if ((is_stride(left) && LLVMIsAConstant(right)) || (is_stride(right) && LLVMIsAConstant(left)))
    assume(entry, comparison, false);
  else
    return false;
  return true;
}

static bool is_conditional_branch(Value value) { return LLVMIsABranchInst(value) && LLVMIsConditional(value); }

bool guess_contiguity(Entry *entry) {
  ValueList branches = instructions_where(&entry->body, is_conditional_branch);
  bool has_changed = false;
  EACH(branch, branches) {
    ValueList comparisons = {0};
    collect_comparisons(entry, &comparisons, LLVMGetCondition(branch), MAX_CONDITION_DEPTH);
    bool tests_stride = false;
    EACH(comparison, comparisons) tests_stride |= guess_stride_test(entry, comparison);
    if (tests_stride) assume_large_sizes(entry, comparisons);
    has_changed |= tests_stride;
  }
  return has_changed;
}

/* ---- SIZE and UBOUND fit a default integer ---- */

static bool narrow_cells(Entry *entry, Value value, int depth) {
  if (!LLVMIsAInstruction(value) || !is_index(value) || !depth) return false;
  Cell *cell = cell_of(entry, value);
  if (cell && cell->is_in_descriptor && !cell->is_replaced) {
    equate_cell(entry, cell, 1, add_narrow_cell(entry, cell->in_test, cell));
    return true;
  }
  bool has_changed = false;
  for (unsigned i = 0; LLVMIsABinaryOperator(value) && i < 2; i++)
    has_changed |= narrow_cells(entry, LLVMGetOperand(value, i), depth - 1);
  return has_changed;
}

static bool is_narrowing(Value value) {
  return LLVMIsATruncInst(value) && LLVMTypeOf(value) == LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)));
}

bool narrow_sizes(Entry *entry) {
  ValueList casts = instructions_where(&entry->body, is_narrowing);
  bool has_changed = false;
  EACH(cast, casts) has_changed |= narrow_cells(entry, LLVMGetOperand(cast, 0), MAX_CONDITION_DEPTH);
  return has_changed;
}
