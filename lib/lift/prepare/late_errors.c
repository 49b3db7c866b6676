/* Lets an elimination that aborts or throws on a bad pivot leave its loop first. No guard could foresee that error.
 *
 *   for k: { search; if (pivot == 0) abort(); update; }     =>     for k: { search; if (pivot == 0) break; update; }
 *                                                                  if (it has broken) abort(); */
#include "prepare.h"

static bool has_instruction(const Loop *loop, LLVMOpcode opcode) {
  EACH(block, loop->members)
    EACH_INSTRUCTION(instruction, block->ref)
      if (block->loop == loop && opcode_of(instruction) == opcode) return true;
  return false;
}

/* Whether a loop that compares reals comes before the exit, and a nest that stores after it. */
static bool lies_between_search_and_update(const Cfg *cfg, const Loop *loop, const Edge *exit) {
  bool searches = false, updates = false;
  EACH(inner, cfg->loops) {
    bool is_before = inner->header->order < exit->from->order;
    searches |= is_before && inner->parent == loop && has_instruction(inner, LLVMFCmp);
    updates |= !is_before && inner->parent && inner->parent->parent == loop && has_instruction(inner, LLVMStore);
  }
  return searches && updates;
}

/* The loop's end at its header, and its one error exit that tests a real. */
static bool find_exits(const Cfg *cfg, const Loop *loop, const Edge **end, const Edge **error) {
  *end = *error = NULL;
  EACH(block, cfg->order)
    EACH(edge, block->out) {
      if (!loop_contains(loop, block) || loop_contains(loop, edge->to)) continue;
      LLVMValueRef branch = LLVMIsABranchInst(terminator_of(block));
      bool is_error = edge->is_cold && block->loop == loop && branch && LLVMIsConditional(branch) &&
                      LLVMIsAFCmpInst(LLVMGetCondition(branch));
      if (edge->is_cold && !is_error) continue;
      const Edge **found = is_error ? error : end;
      if (*found || !branch || (!is_error && block != loop->header) ||
          LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(edge->to->ref))))
        return false;
      *found = edge;
    }
  return *end && *error;
}

/* All values leave a loop through the phis at its exits. Those of this one now pass through `join`. */
static void reroute(LLVMBuilderRef builder, const Edge *edge, const Edge *other, LLVMBasicBlockRef join) {
  LLVMValueRef branch = terminator_of(edge->from);
  for (LLVMValueRef old; LLVMIsAPHINode(old = LLVMGetFirstInstruction(edge->to->ref));) {
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(old), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMGetIncomingValue(old, 0), LLVMConstNull(LLVMTypeOf(old))},
                    (LLVMBasicBlockRef[]){edge->from->ref, other->from->ref}, 2);
    LLVMReplaceAllUsesWith(old, phi);
    LLVMInstructionEraseFromParent(old);
  }
  LLVMSetSuccessor(branch, LLVMGetSuccessor(branch, 0) != edge->to->ref, join);
}

bool postpone_error_exit(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  const Cfg *cfg = cfg_build(arena, scratch);
  EACH(loop, cfg->loops) {
    const Edge *end, *error;
    if (!has_inner_loop(loop) || !find_exits(cfg, loop, &end, &error) || end->from == error->from ||
        !lies_between_search_and_update(cfg, loop, error))
      continue;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(scratch_function(scratch)));
    LLVMBasicBlockRef join = LLVMInsertBasicBlockInContext(context, end->to->ref, "");
    LLVMPositionBuilderAtEnd(builder, join);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    reroute(builder, end, error, join);
    reroute(builder, error, end, join);
    LLVMTypeRef flag = LLVMInt1TypeInContext(context);
    LLVMValueRef has_failed = LLVMBuildPhi(builder, flag, "failed");
    LLVMAddIncoming(has_failed, (LLVMValueRef[]){LLVMConstNull(flag), LLVMConstAllOnes(flag)},
                    (LLVMBasicBlockRef[]){end->from->ref, error->from->ref}, 2);
    LLVMBuildCondBr(builder, has_failed, error->to->ref, end->to->ref);
    scratch_changed(scratch);
    return true;
  }
  return false;
}
