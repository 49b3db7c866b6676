/* Prepares the loops in which a thread runs its share of a worksharing loop. The runtime's bounds say nothing of the
 * grid, so its edges could be anywhere. A marker before each loop tells lifting where they are. */
#include "shares.h"
#include "sluice/bridge_calls.h"
#include "sluice/bridge_versions.h"

#include <llvm-c/DebugInfo.h>

bool is_in_body(const Share *share, LLVMBasicBlockRef block) {
  return scratch_dominates(share->scratch, share->body, block);
}

bool is_in_share(const Share *share, LLVMValueRef value) {
  LLVMBasicBlockRef block = LLVMIsAInstruction(value) ? LLVMGetInstructionParent(value) : NULL;
  return block && (block == share->loop->header->ref || is_in_body(share, block));
}

bool gives_share(LLVMValueRef call) {
  return calls_runtime(call, "__kmpc_for_static_init_") || calls_runtime(call, "__kmpc_dispatch_next_");
}

/* If the value is loaded from a local in which the runtime tells a thread its share, and which the loop only reads: the
 * call that does so. */
static LLVMValueRef giver_of(const Share *share, LLVMValueRef load) {
  LLVMValueRef local = LLVMIsALoadInst(load) ? LLVMIsAAllocaInst(LLVMGetOperand(load, 0)) : NULL, giver = NULL;
  if (!local) return NULL;
  EACH_USE(use, local) {
    LLVMValueRef user = LLVMGetUser(use);
    if (gives_share(user)) giver = user;
    bool is_plain = gives_share(user) || (LLVMIsAStoreInst(user) && operand_index(use) == 1) ||
                    (is_call(user) && classify_call(user) == CALL_LIFETIME);
    if (!LLVMIsALoadInst(user) && (!is_plain || is_in_share(share, user))) return NULL;
  }
  return giver;
}

/* A static schedule finds the last number where it leaves the end of the share. Others are told it by an earlier call.
 */
static LLVMValueRef last_number(Scratch *scratch, LLVMValueRef giver) {
  enum { DISPATCHED_END = 4, STATIC_END = 5 };
  if (calls_runtime(giver, "__kmpc_for_static_init_")) {
    for (LLVMValueRef store = giver; store; store = LLVMGetPreviousInstruction(store))
      if (LLVMIsAStoreInst(store) && LLVMGetOperand(store, 1) == LLVMGetOperand(giver, STATIC_END))
        return LLVMGetOperand(store, 0);
    return NULL;
  }
  LLVMValueRef nearest = NULL;
  EACH_BLOCK(block, function_of(giver))
    EACH_INSTRUCTION(call, block)
      if (calls_runtime(call, "__kmpc_dispatch_init_") &&
          scratch_dominates(scratch, block, LLVMGetInstructionParent(giver)) &&
          (!nearest || scratch_dominates(scratch, LLVMGetInstructionParent(nearest), block)))
        nearest = call;
  return nearest ? LLVMGetOperand(nearest, DISPATCHED_END) : NULL;
}

static bool find_counter(Share *share) {
  const Loop *loop = share->loop;
  LLVMValueRef branch = terminator_of(loop->header);
  LLVMValueRef test = LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
  if (!loop->preheader || !loop->latch || loop->latch == loop->header || !test || !LLVMIsAICmpInst(test) ||
      !has_one_use(test) || !is_header_phi(loop, LLVMGetOperand(test, 0)))
    return false;
  share->body = LLVMGetSuccessor(branch, 0);
  share->counter = LLVMGetOperand(test, 0);
  share->bound = LLVMGetOperand(test, 1);
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
  share->includes_bound = predicate == LLVMIntSLE;
  share->is_signed = predicate == LLVMIntSLE || predicate == LLVMIntSLT;
  LLVMValueRef next = incoming_value(share->counter, loop->latch), back = terminator_of(loop->latch);
  return (share->is_signed || predicate == LLVMIntULT) && LLVMCountIncoming(share->counter) == 2 &&
         opcode_of(next) == LLVMAdd && LLVMGetOperand(next, 0) == share->counter &&
         LLVMGetOperand(next, 1) == LLVMConstInt(LLVMTypeOf(next), 1, false) &&
         (!share->includes_bound || LLVMGetNSW(next)) && LLVMIsABranchInst(back) && !LLVMIsConditional(back) &&
         is_in_body(share, loop->latch->ref) && has_one_use(LLVMBasicBlockAsValue(share->body)) &&
         !LLVMIsAPHINode(LLVMGetFirstInstruction(share->body));
}

/* Clang counts from the start of the share, and flang adds that start to a counter. */
static bool find_number(Share *share) {
  LLVMValueRef start = incoming_value(share->counter, share->loop->preheader), giver = giver_of(share, start);
  share->number = share->counter;
  EACH_USE(use, share->counter) {
    LLVMValueRef sum = LLVMGetUser(use);
    if (giver || !LLVMIsNull(start) || opcode_of(sum) != LLVMAdd || operand_index(use) || !is_in_share(share, sum) ||
        is_in_share(share, LLVMGetOperand(sum, 1)))
      continue;
    giver = giver_of(share, LLVMGetOperand(sum, 1));
    share->number = sum;
    share->base = LLVMGetOperand(sum, 1);
  }
  share->last = giver ? last_number(share->scratch, giver) : NULL;
  return giver != NULL;
}

/* Clang loads the end in each iteration, and may add 1. Tells whether the header is then as a share's must be. */
static bool hoist_bound(const Share *share, LLVMBuilderRef builder) {
  LLVMValueRef branch = terminator_of(share->loop->header), next;
  LLVMPositionBuilderBefore(builder, terminator_of(share->loop->preheader));
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(branch));
  for (LLVMValueRef at = LLVMGetFirstInstruction(share->loop->header->ref); at != branch; at = next) {
    next = LLVMGetNextInstruction(at);
    if (LLVMIsAPHINode(at) || at == LLVMGetCondition(branch)) continue;
    bool is_sum = opcode_of(at) == LLVMAdd && !is_in_share(share, LLVMGetOperand(at, 0)) &&
                  LLVMIsAConstant(LLVMGetOperand(at, 1));
    if (!is_sum && !giver_of(share, at)) return false;
    LLVMInstructionRemoveFromParent(at);
    LLVMInsertIntoBuilder(builder, at);
  }
  return !is_in_share(share, share->bound);
}

static LLVMValueRef widened(LLVMBuilderRef builder, const Share *share, LLVMValueRef value) {
  return LLVMBuildIntCast2(builder, value, LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value))),
                           share->is_signed, "");
}

void mark_share(LLVMBuilderRef builder, const Share *share, LLVMValueRef first, LLVMValueRef count, LLVMValueRef size) {
  LLVMModuleRef module = LLVMGetGlobalParent(function_of(share->counter));
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef index = LLVMInt64TypeInContext(context);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), (LLVMTypeRef[]){index, index, index}, 3, false);
  LLVMValueRef marker = declare_function(module, SHARE_MARKER, type);
  make_marker(marker);
  LLVMValueRef arguments[3];
  arguments[0] = widened(builder, share, first);
  arguments[1] = widened(builder, share, count);
  arguments[2] = size ? widened(builder, share, size) : LLVMConstNull(index);
  LLVMBuildCall2(builder, type, marker, arguments, 3, "");
}

static void mark_whole_share(LLVMBuilderRef builder, const Share *share) {
  LLVMValueRef start = widened(builder, share, incoming_value(share->counter, share->loop->preheader));
  LLVMValueRef count = LLVMBuildNSWSub(builder, widened(builder, share, share->bound), start, "");
  LLVMValueRef one = LLVMConstInt(LLVMTypeOf(count), 1, false);
  if (share->includes_bound) count = LLVMBuildNSWAdd(builder, count, one, "");
  LLVMValueRef size = share->last ? LLVMBuildNSWAdd(builder, widened(builder, share, share->last), one, "") : NULL;
  mark_share(builder, share, share->base ? share->base : start, count, size);
}

static void note_gain(Survey *survey, LLVMValueRef at, const char *name, const char *message) {
  Location location = location_of(survey->arena, LLVMInstructionGetDebugLoc(at));
  PUSH(survey->arena, survey->early_gains, (Remark){REMARK_PASSED, name, location, message});
}

/* Tells whether it has changed the loops of the function. */
static bool prepare_more(Survey *survey, Scratch *scratch, LLVMBuilderRef builder, Table *seen) {
  Arena *arena = survey->arena;
  const Cfg *cfg = cfg_build(arena, scratch);
  bool may_cut = may_be_collapsed(arena, scratch_function(scratch));
  EACH(loop, cfg->loops) {
    Share share = {scratch, .loop = loop};
    if (!table_add(arena, seen, loop->header->ref) || !find_counter(&share) || !find_number(&share) ||
        !hoist_bound(&share, builder))
      continue;
    scratch_changed(scratch);
    if (may_cut && cut_into_boxes(arena, builder, &share)) {
      note_gain(survey, terminator_of(loop->header), "DivisionRemoved",
                "each thread runs its share of the collapsed loops as a nest");
      return true;
    }
    mark_whole_share(builder, &share);
  }
  return false;
}

void prepare_shares(Survey *survey, Scratch *scratch, LLVMBuilderRef builder) {
  if (!collect_instructions(survey->arena, scratch_function(scratch), gives_share).count) return;
  survey->is_beyond_scripts = true;
  if (read_shared_values_once(survey->arena, scratch, builder))
    note_gain(survey, collect_instructions(survey->arena, scratch_function(scratch), gives_share).items[0], "Freed",
              "each thread reads the shared variables once, since nothing can change them");
  scratch_run_passes(scratch, "sroa,early-cse<memssa>,simplifycfg,loop-simplify,lcssa");
  Table seen = {0};
  while (prepare_more(survey, scratch, builder, &seen)) {
  }
  scratch_changed(scratch);
}

void remove_share_markers(Scratch *scratch) {
  LLVMValueRef marker = LLVMGetNamedFunction(LLVMGetGlobalParent(scratch_function(scratch)), SHARE_MARKER);
  if (!marker) return;
  while (LLVMGetFirstUse(marker)) LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(marker)));
  LLVMDeleteFunction(marker);
  scratch_changed(scratch);
}
