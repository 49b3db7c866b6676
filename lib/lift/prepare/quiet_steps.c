/* Cuts a time loop that writes its results now and then into runs of steps:
 *
 *   for (t = 0; t < n; t++) {          for (t = 0; t < n;)
 *     step();                     =>     for (rest = t % k, left = rest ? k - rest : 1; left-- && t < n; t++) {
 *     if (t % k == 0) write();             step();
 *   }                                      if (rest == 0) write();
 *                                        }
 *
 * The call now hangs on a flag, so the quiet runs get the version for the usual paths.
 *
 * A loop that appends to a vector is cut in the same way, wherever that is full. Within a run it need not grow. */
#include "prepare.h"
#include "sluice/bridge_calls.h"

#include <llvm-c/DebugInfo.h>

enum { SHORTEST_RUN = 8, LONGEST_RUN = 1 << 20 };

/* `test` compares the remainder of `counter` + `offset` with zero. */
typedef struct {
  LLVMValueRef test, counter, offset;
} Interval;

typedef VEC(Interval) IntervalList;

static bool is_one(LLVMValueRef value) { return LLVMIsAConstantInt(value) && LLVMConstIntGetSExtValue(value) == 1; }

static bool counts_steps(const Loop *loop, LLVMValueRef value) {
  if (!is_header_phi(loop, value)) return false;
  LLVMValueRef next = incoming_value(value, loop->latch);
  unsigned bits =
      LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 0;
  return (bits == 32 || bits == 64) && opcode_of(next) == LLVMAdd && LLVMGetOperand(next, 0) == value &&
         is_one(LLVMGetOperand(next, 1));
}

/* Without a test if the instruction is anything else. */
static Interval interval_of(const Cfg *cfg, const Loop *loop, LLVMValueRef test) {
  bool is_equality =
      LLVMIsAICmpInst(test) && (LLVMGetICmpPredicate(test) == LLVMIntEQ || LLVMGetICmpPredicate(test) == LLVMIntNE);
  LLVMValueRef rest =
      is_equality && LLVMIsNull(LLVMGetOperand(test, 1)) ? LLVMIsAInstruction(LLVMGetOperand(test, 0)) : NULL;
  LLVMOpcode opcode = rest ? opcode_of(rest) : 0;
  if (opcode != LLVMSRem && opcode != LLVMURem && opcode != LLVMAnd) return (Interval){0};
  LLVMValueRef step = LLVMGetOperand(rest, 0), divisor = LLVMGetOperand(rest, 1);
  bool is_moved = opcode_of(step) == LLVMAdd && LLVMIsAConstantInt(LLVMGetOperand(step, 1));
  LLVMValueRef counter = is_moved ? LLVMGetOperand(step, 0) : step;
  const Block *home = cfg_block_of(cfg, divisor);
  if (!counts_steps(loop, counter) || (home && loop_contains(loop, home))) return (Interval){0};
  uint64_t known = LLVMIsAConstantInt(divisor) ? LLVMConstIntGetZExtValue(divisor) + (opcode == LLVMAnd) : 0;
  bool is_long = opcode == LLVMAnd ? known >= SHORTEST_RUN && known <= LONGEST_RUN && !(known & (known - 1))
                                   : !known || known >= SHORTEST_RUN;
  if (!is_long) return (Interval){0};
  return (Interval){test, counter, is_moved ? LLVMGetOperand(step, 1) : LLVMConstNull(LLVMTypeOf(step))};
}

/* The block to which the header leaves, if that is the only way out and the header may run once more; or null. */
static const Block *only_exit(Arena *arena, const Loop *loop) {
  const Block *header = loop->header;
  if (!loop->preheader || !loop->latch || loop->preheader->out.count != 1 || header->in.count != 2 ||
      !LLVMIsABranchInst(terminator_of(header)) || header->out.count != 2)
    return NULL;
  EACH_INSTRUCTION(instruction, header->ref)
    if (is_call(instruction) || LLVMIsAStoreInst(instruction) || LLVMIsAAllocaInst(instruction) ||
        instruction_refusal(LLVMGetGlobalParent(LLVMGetBasicBlockParent(header->ref)), instruction))
      return NULL;
  const Edge *exit = sole_exit(arena, loop);
  if (!exit || exit->from != header) return NULL;
  return LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(exit->to->ref))) ? NULL : exit->to;
}

/* None unless the loop holds others, and opaque calls that are not made in every step. */
static IntervalList intervals_of(Arena *arena, Scratch *scratch, const Cfg *cfg, const Loop *loop) {
  IntervalList intervals = {0};
  bool has_call = false;
  EACH(member, loop->members) {
    if (member->loop != loop) continue;
    EACH_INSTRUCTION(instruction, member->ref) {
      bool is_opaque = is_call(instruction) && classify_call(instruction) == CALL_OPAQUE;
      if (is_opaque && scratch_dominates(scratch, member->ref, loop->latch->ref)) return (IntervalList){0};
      has_call |= is_opaque;
      Interval interval = member == loop->header ? (Interval){0} : interval_of(cfg, loop, instruction);
      if (interval.test) PUSH(arena, intervals, interval);
    }
  }
  return has_call && has_inner_loop(loop) ? intervals : (IntervalList){0};
}

LLVMValueRef build_lesser(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b) {
  return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, a, b, ""), a, b, "");
}

/* Makes the test one of the run's first step. Gives the steps for which its outcome is the same. */
static LLVMValueRef fix_for_run(LLVMBuilderRef builder, Interval interval, LLVMValueRef first) {
  LLVMValueRef old = LLVMGetOperand(interval.test, 0);
  LLVMTypeRef type = LLVMTypeOf(old);
  LLVMValueRef one = LLVMConstInt(type, 1, false), divisor = LLVMBuildFreeze(builder, LLVMGetOperand(old, 1), "");
  if (opcode_of(old) == LLVMAnd) divisor = LLVMBuildAdd(builder, divisor, one, "");
  if (opcode_of(old) == LLVMSRem)
    divisor = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, divisor, LLVMConstNull(type), ""),
                              LLVMBuildNeg(builder, divisor, ""), divisor, "");
  /* The original may never come to divide. */
  divisor = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, divisor, ""), one, divisor, "");
  LLVMValueRef step = LLVMBuildAdd(builder, LLVMBuildFreeze(builder, first, ""), interval.offset, "");
  LLVMValueRef rest = LLVMBuildBinOp(builder, opcode_of(old) == LLVMSRem ? LLVMSRem : LLVMURem, step, divisor, "");
  LLVMSetOperand(interval.test, 0, rest);
  if (!LLVMGetFirstUse(old)) LLVMInstructionEraseFromParent(old);
  /* Steps that are negative, or about to wrap around, go one at a time. */
  LLVMValueRef limit = LLVMConstInt(type, ((uint64_t)1 << (LLVMGetIntTypeWidth(type) - 1)) - LONGEST_RUN, false);
  LLVMValueRef is_single =
      LLVMBuildOr(builder, LLVMBuildIsNull(builder, rest, ""), LLVMBuildICmp(builder, LLVMIntUGE, step, limit, ""), "");
  LLVMValueRef quiet =
      build_lesser(builder, LLVMBuildSub(builder, divisor, rest, ""), LLVMConstInt(type, LONGEST_RUN, false));
  return LLVMBuildTruncOrBitCast(builder, LLVMBuildSelect(builder, is_single, one, quiet, ""),
                                 LLVMInt32TypeInContext(LLVMGetTypeContext(type)), "");
}

/* The iterations that fit. The one that grows the vector is a run of its own, except in the first run: a short vector
 * grows so often that a guard for each time would cost more than its runs gain. The builder stands after the phis of a
 * block that is entered first from `from[0]`, and then from `from[1]`. */
static LLVMValueRef steps_with_room(LLVMBuilderRef builder, LLVMValueRef end, LLVMValueRef limit, int64_t step,
                                    LLVMBasicBlockRef from[2]) {
  enum { FIRST_RUN = 32 };
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(end));
  LLVMTypeRef type = LLVMInt64TypeInContext(context);
  LLVMValueRef least = LLVMBuildPhi(builder, type, "");
  LLVMAddIncoming(least, (LLVMValueRef[]){LLVMConstInt(type, FIRST_RUN, false), LLVMConstInt(type, 1, false)}, from, 2);
  LLVMValueRef room =
      LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, limit, type, ""), LLVMBuildPtrToInt(builder, end, type, ""), "");
  room = LLVMBuildUDiv(builder, LLVMBuildFreeze(builder, room, ""), LLVMConstInt(type, (uint64_t)step, false), "");
  room = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, room, least, ""), least, room, "");
  return LLVMBuildTrunc(builder, build_lesser(builder, room, LLVMConstInt(type, LONGEST_RUN, false)),
                        LLVMInt32TypeInContext(context), "");
}

static LLVMValueRef first_after_phis(LLVMBasicBlockRef block) {
  LLVMValueRef instruction = LLVMGetFirstInstruction(block);
  while (LLVMIsAPHINode(instruction)) instruction = LLVMGetNextInstruction(instruction);
  return instruction;
}

/* Gives the header of the loop over the runs. */
static LLVMBasicBlockRef cut_into_runs(Arena *arena, LLVMBuilderRef builder, const Loop *loop, const Block *exit,
                                       IntervalList intervals, Appending appending) {
  LLVMValueRef branch = terminator_of(loop->header), condition = LLVMGetCondition(branch);
  LLVMBasicBlockRef before = loop->preheader->ref, header = loop->header->ref, end = exit->ref,
                    latch = loop->latch->ref;
  LLVMBasicBlockRef run = split_block_before(terminator_of(loop->preheader));
  LLVMBasicBlockRef after = split_block_before(first_after_phis(end));
  LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(run));
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(branch));
  Table firsts = {0};
  EACH_INSTRUCTION(phi, header) {
    if (!LLVMIsAPHINode(phi)) break;
    unsigned entry = LLVMGetIncomingBlock(phi, 0) != run;
    LLVMValueRef first = LLVMBuildPhi(builder, LLVMTypeOf(phi), "");
    LLVMAddIncoming(first, (LLVMValueRef[]){LLVMGetIncomingValue(phi, entry), phi}, (LLVMBasicBlockRef[]){before, end},
                    2);
    LLVMSetOperand(phi, entry, first);
    table_put(arena, &firsts, phi, first);
  }
  LLVMValueRef length = NULL;
  if (appending.step)
    length = steps_with_room(builder, table_get(&firsts, appending.end), table_get(&firsts, appending.limit),
                             appending.step, (LLVMBasicBlockRef[]){before, end});
  EACH(interval, intervals) {
    LLVMValueRef own = fix_for_run(builder, interval, table_get(&firsts, interval.counter));
    length = length ? build_lesser(builder, length, own) : own;
  }

  LLVMTypeRef type = LLVMTypeOf(length);
  LLVMPositionBuilder(builder, header, LLVMGetFirstInstruction(header));
  LLVMValueRef done = LLVMBuildPhi(builder, type, "");
  LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(latch));
  LLVMValueRef next = LLVMBuildNSWAdd(builder, done, LLVMConstInt(type, 1, false), "");
  LLVMAddIncoming(done, (LLVMValueRef[]){LLVMConstNull(type), next}, (LLVMBasicBlockRef[]){run, latch}, 2);
  bool stays_if_true = LLVMGetSuccessor(branch, 1) == end;
  LLVMPositionBuilderBefore(builder, branch);
  LLVMValueRef in_run = LLVMBuildICmp(builder, stays_if_true ? LLVMIntSLT : LLVMIntSGE, done, length, "");
  LLVMSetCondition(branch, LLVMBuildBinOp(builder, stays_if_true ? LLVMAnd : LLVMOr, condition, in_run, ""));

  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(end));
  LLVMPositionBuilderAtEnd(builder, end);
  LLVMBuildCondBr(builder, condition, stays_if_true ? run : after, stays_if_true ? after : run);
  return run;
}

bool separate_quiet_steps(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  const Cfg *cfg = cfg_build(arena, scratch);
  EACH(loop, cfg->loops) {
    const Block *exit = only_exit(arena, loop);
    IntervalList intervals = exit ? intervals_of(arena, scratch, cfg, loop) : (IntervalList){0};
    Appending appending = exit && !loop->joins_runs ? appending_of(scratch, cfg, loop) : (Appending){0};
    if (!intervals.count && !appending.step) continue;
    LLVMBasicBlockRef header = cut_into_runs(arena, builder, loop, exit, intervals, appending);
    scratch_changed(scratch);
    scratch_loop_add_property(scratch, header, LOOP_OF_RUNS);
    return true;
  }
  return false;
}
