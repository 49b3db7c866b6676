/* Takes the one iteration that may fail out of a loop, as that on the diagonal of a Cholesky factorization:
 *
 *   for (i = j; i < n; i++) {                     s = ...; if (s <= 0) return; ...
 *     s = ...;                               =>   for (i = j + 1; i < n; i++) { s = ...; ... }
 *     if (i == j) { if (s <= 0) return; ... }
 *   }
 *
 * Where that iteration comes last, a copy of the loop takes all before it. */
#include "prepare.h"
#include "sluice/bridge_calls.h"

enum { MAX_BLOCKS = 32 };
#define LOOP_AFTER_COPY "llvm.loop.sluice.after_copy"

/* A comparison of a loop's counter with a value that is fixed in it. */
typedef struct {
  LLVMValueRef test;
  LLVMBasicBlockRef if_equal;
  bool is_first;
} Diagonal;

static bool counts_by_one(const Loop *loop, LLVMValueRef phi) {
  LLVMValueRef next = incoming_value(phi, loop->latch);
  return opcode_of(next) == LLVMAdd && LLVMGetOperand(next, 0) == phi && LLVMIsAConstantInt(LLVMGetOperand(next, 1)) &&
         LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1)) == 1;
}

/* It then never comes back to its start. */
static bool never_wraps(const Cfg *cfg, const Loop *loop, LLVMValueRef counter) {
  LLVMValueRef next = incoming_value(counter, loop->latch), test = LLVMGetCondition(terminator_of(loop->header));
  bool stays_if_true = loop_contains(loop, cfg_block(cfg, LLVMGetSuccessor(terminator_of(loop->header), 0)));
  bool stays_below = stays_if_true && LLVMIsAICmpInst(test) && LLVMGetICmpPredicate(test) == LLVMIntULT &&
                     LLVMGetOperand(test, 0) == counter;
  return LLVMGetNSW(next) || LLVMGetNUW(next) || stays_below;
}

/* A comparison whose operands are equal if the condition has that outcome. */
static LLVMValueRef equality_in(LLVMValueRef condition, bool outcome) {
  if (LLVMIsAICmpInst(condition))
    return LLVMGetICmpPredicate(condition) == (outcome ? LLVMIntEQ : LLVMIntNE) ? condition : NULL;
  bool is_lazy = LLVMIsASelectInst(condition) &&
                 LLVMGetOperand(condition, 1 + outcome) == LLVMConstInt(LLVMTypeOf(condition), !outcome, false);
  if (!is_lazy && opcode_of(condition) != (outcome ? LLVMAnd : LLVMOr)) return NULL;
  LLVMValueRef first = equality_in(LLVMGetOperand(condition, 0), outcome);
  return first ? first : equality_in(LLVMGetOperand(condition, is_lazy && !outcome ? 2 : 1), outcome);
}

static Diagonal diagonal_at(const Cfg *cfg, const Loop *loop, const Block *block, bool outcome) {
  LLVMValueRef branch = terminator_of(block);
  LLVMValueRef test =
      LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? equality_in(LLVMGetCondition(branch), outcome) : NULL;
  if (!test || block == loop->header || block->loop != loop) return (Diagonal){0};
  for (unsigned side = 0; side < 2; side++) {
    LLVMValueRef counter = LLVMGetOperand(test, side), other = LLVMGetOperand(test, !side);
    const Block *home = cfg_block_of(cfg, other);
    if (!is_header_phi(loop, counter) || !counts_by_one(loop, counter) || (home && loop_contains(loop, home))) continue;
    LLVMValueRef start = incoming_value(counter, loop->preheader);
    if (start == other ? never_wraps(cfg, loop, counter) : LLVMIsAConstantInt(start) != NULL)
      return (Diagonal){test, LLVMGetSuccessor(branch, !outcome), .is_first = start == other};
  }
  return (Diagonal){0};
}

/* Whether the loop may end early on the diagonal, and elsewhere only by an error. */
static bool holds_all_exits(Scratch *scratch, const Cfg *cfg, const Loop *loop, Diagonal diagonal) {
  bool has_end = false, has_early_end = false;
  EACH(block, cfg->order)
    EACH(edge, block->out) {
      if (!loop_contains(loop, block) || loop_contains(loop, edge->to)) continue;
      bool is_on_diagonal =
          edge->to->ref == diagonal.if_equal || scratch_dominates(scratch, diagonal.if_equal, block->ref);
      if (block != loop->header && !is_on_diagonal && !edge->is_cold) return false;
      has_end |= block == loop->header;
      has_early_end |= is_on_diagonal;
    }
  return has_end && has_early_end;
}

/* The header runs once more than before. */
static bool can_be_copied(const Cfg *cfg, const Loop *loop) {
  int blocks = 0;
  EACH(block, cfg->order) blocks += loop_contains(loop, block);
  EACH_INSTRUCTION(instruction, loop->header->ref)
    if (is_call(instruction) || LLVMIsAStoreInst(instruction) || LLVMIsAAllocaInst(instruction) ||
        instruction_refusal(LLVMGetGlobalParent(function_of(instruction)), instruction))
      return false;
  return blocks <= MAX_BLOCKS && loop->preheader && loop->latch && LLVMIsABranchInst(terminator_of(loop->header)) &&
         loop->header->out.count == 2;
}

static bool separate_diagonal(Scratch *scratch, const Cfg *cfg, const Loop *loop) {
  if (!loop->parent || !has_inner_loop(loop) || !can_be_copied(cfg, loop) ||
      scratch_loop_property(scratch, loop->header->ref, LOOP_AFTER_COPY))
    return false;
  EACH(member, loop->members) {
    Diagonal diagonal = diagonal_at(cfg, loop, member, true);
    if (!diagonal.test) diagonal = diagonal_at(cfg, loop, member, false);
    if (!diagonal.test || !holds_all_exits(scratch, cfg, loop, diagonal)) continue;
    bool elsewhere = LLVMGetICmpPredicate(diagonal.test) == LLVMIntNE;
    if (!scratch_copy_loop_ahead(scratch, loop->header->ref, diagonal.test, diagonal.is_first != elsewhere)) continue;
    if (diagonal.is_first)
      LLVMReplaceAllUsesWith(diagonal.test, LLVMConstInt(LLVMTypeOf(diagonal.test), elsewhere, false));
    scratch_loop_add_property(scratch, loop->header->ref, LOOP_AFTER_COPY);
    return true;
  }
  return false;
}

bool separate_diagonals(Arena *arena, Scratch *scratch) {
  const Cfg *cfg = cfg_build(arena, scratch);
  EACH(loop, cfg->loops)
    if (separate_diagonal(scratch, cfg, loop)) return true;
  return false;
}
