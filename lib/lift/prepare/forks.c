/* Shows lifting the loops of OpenMP's parallel regions. Where the copy forks a team to run worksharing loops, it
 * becomes
 *
 *   if (sluice.fork(values)) what a team of one would run;
 *
 * `sluice.fork` forks the team and gives false, so the function means what it did. Lifting takes it to do nothing and
 * to give true, which is a valid run of the program too. New code thus comes from the plain loops, and the fallback
 * forks. Other calls of the runtime stay opaque: a loop with a reduction, another schedule or a lock is in no state. */
#include "prepare.h"

#include <llvm-c/DebugInfo.h>

enum { STATIC_SCHEDULE = 34 };
/* Stands for the number of the thread in a team of one. No real thread has it. */
enum { LONE_THREAD = -0x51ce };

bool calls_runtime(LLVMValueRef call, const char *prefix) {
  return !strncmp(callee_name(call), prefix, strlen(prefix));
}

LLVMValueRef forked_function(LLVMValueRef call) {
  bool is_fork = LLVMIsACallInst(call) && !strcmp(callee_name(call), "__kmpc_fork_call") &&
                 LLVMGetNumArgOperands(call) >= FIRST_CAPTURE;
  LLVMValueRef function = is_fork ? LLVMIsAFunction(LLVMGetOperand(call, 2)) : NULL;
  return function && LLVMCountParams(function) + 1 == LLVMGetNumArgOperands(call) ? function : NULL;
}

bool shares_work(LLVMValueRef call) {
  if (!LLVMIsACallInst(call)) return false;
  if (!strcmp(callee_name(call), "__kmpc_for_static_fini") || !strcmp(callee_name(call), "__kmpc_barrier")) return true;
  LLVMValueRef schedule = calls_runtime(call, "__kmpc_for_static_init_") ? LLVMGetOperand(call, 2) : NULL;
  return schedule && LLVMIsAConstantInt(schedule) && LLVMConstIntGetZExtValue(schedule) == STATIC_SCHEDULE;
}

bool is_team_function(LLVMValueRef function) {
  EACH_USE(use, function)
    if (forked_function(LLVMGetUser(use)) != function) return false;
  return LLVMGetFirstUse(function) && LLVMGetLinkage(function) == LLVMInternalLinkage;
}

bool asks_for_thread(LLVMValueRef call) { return !strcmp(callee_name(call), "__kmpc_global_thread_num"); }

bool only_deals_work(LLVMValueRef call) {
  return calls_runtime(call, "__kmpc_for_static_") || calls_runtime(call, "__kmpc_dispatch_") || asks_for_thread(call);
}

typedef struct {
  Arena *arena;
  LLVMBuilderRef builder;
  ValueList values;
} Copier;

/* Lists the addresses of the scalars in an object of that type, and their types. */
static void list_fields(Copier *copier, LLVMTypeRef type, LLVMValueRef address, ValueList *types) {
  bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
  if (!is_array && LLVMGetTypeKind(type) != LLVMStructTypeKind) {
    PUSH(copier->arena, copier->values, address);
    PUSH(copier->arena, *types, LLVMGetPoison(type));
    return;
  }
  LLVMTypeRef number = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  for (unsigned i = 0; i < (is_array ? LLVMGetArrayLength2(type) : LLVMCountStructElementTypes(type)); i++) {
    LLVMValueRef indices[] = {LLVMConstNull(number), LLVMConstInt(number, i, false)};
    list_fields(copier, is_array ? LLVMGetElementType(type) : LLVMStructGetTypeAtIndex(type, i),
                LLVMBuildGEP2(copier->builder, type, address, indices, 2, ""), types);
  }
}

static ValueList fields_of(Arena *arena, LLVMBuilderRef builder, LLVMValueRef local, ValueList *types) {
  Copier copier = {arena, .builder = builder};
  list_fields(&copier, LLVMGetAllocatedType(local), local, types);
  return copier.values;
}

/* The function that makes the same fork from the values of the variables. */
static LLVMValueRef define_marker(Arena *arena, LLVMValueRef fork, const Table *copied, ValueList values) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(fork));
  LLVMTypeRef *types = NEW_ARRAY(arena, LLVMTypeRef, values.count + 1), boolean = LLVMInt1TypeInContext(context);
  for (int i = 0; i < values.count; i++) types[i] = LLVMTypeOf(values.items[i]);
  LLVMValueRef marker = LLVMAddFunction(LLVMGetGlobalParent(function_of(fork)), FORK_MARKER,
                                        LLVMFunctionType(boolean, types, (unsigned)values.count, false));
  LLVMSetLinkage(marker, LLVMInternalLinkage);
  add_function_attribute(marker, "nounwind", 0);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, marker, ""));
  ValueList arguments = {0};
  unsigned next = 0;
  for (unsigned i = 0; i < FIRST_CAPTURE; i++) PUSH(arena, arguments, LLVMGetOperand(fork, i));
  ValueList captures = captures_of(arena, fork);
  EACH(capture, captures) {
    LLVMValueRef argument = capture, local = table_get(copied, argument) ? argument : NULL;
    if (local) {
      argument = LLVMBuildAlloca(builder, LLVMGetAllocatedType(local), "");
      LLVMSetAlignment(argument, LLVMGetAlignment(local));
      ValueList fields = fields_of(arena, builder, argument, &(ValueList){0});
      EACH(field, fields) LLVMSetAlignment(LLVMBuildStore(builder, LLVMGetParam(marker, next++), field), 1);
    } else if (!LLVMIsAConstant(argument)) {
      argument = LLVMGetParam(marker, next++);
    }
    PUSH(arena, arguments, argument);
  }
  if (record_stores(arena, fork).count) {
    LLVMValueRef record = LLVMBuildAlloca(builder, LLVMGetAllocatedType(LLVMGetOperand(fork, FIRST_CAPTURE)), "");
    for (int i = 0; i < captures.count; i++)
      LLVMBuildStore(builder, arguments.items[FIRST_CAPTURE + i],
                     LLVMBuildStructGEP2(builder, LLVMGetAllocatedType(record), record, (unsigned)i, ""));
    arguments.items[FIRST_CAPTURE] = record;
    arguments.count = FIRST_CAPTURE + 1;
  }
  LLVMBuildCall2(builder, LLVMGetCalledFunctionType(fork), LLVMGetCalledValue(fork), arguments.items,
                 (unsigned)arguments.count, "");
  LLVMBuildRet(builder, LLVMConstNull(boolean));
  LLVMDisposeBuilder(builder);
  return marker;
}

/* Gives the call that a team of one would make. */
static LLVMValueRef expose(Arena *arena, LLVMBuilderRef builder, LLVMValueRef fork, const Table *copied) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(fork));
  LLVMTypeRef number = LLVMInt32TypeInContext(context);
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function_of(fork))));
  LLVMValueRef thread = LLVMBuildAlloca(builder, number, ""), bound = LLVMBuildAlloca(builder, number, "");
  ValueList captures = captures_of(arena, fork), stores = record_stores(arena, fork);
  LLVMPositionBuilderBefore(builder, stores.count ? stores.items[0] : fork);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(fork));
  ValueList values = {0}, arguments = {0};
  PUSH(arena, arguments, thread);
  PUSH(arena, arguments, bound);
  for (unsigned i = FIRST_CAPTURE; i < LLVMGetNumArgOperands(fork); i++)
    PUSH(arena, arguments, LLVMGetOperand(fork, i));
  EACH(argument, captures) {
    ValueList types = {0}, fields = table_get(copied, argument) ? fields_of(arena, builder, argument, &types) : types;
    for (int k = 0; k < fields.count; k++) {
      PUSH(arena, values, LLVMBuildLoad2(builder, LLVMTypeOf(types.items[k]), fields.items[k], ""));
      LLVMSetAlignment(values.items[values.count - 1], 1);
    }
    if (!table_get(copied, argument) && !LLVMIsAConstant(argument)) PUSH(arena, values, argument);
  }
  LLVMValueRef marker = define_marker(arena, fork, copied, values), body = forked_function(fork);
  LLVMPositionBuilderBefore(builder, fork);
  LLVMValueRef is_alone =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(marker), marker, values.items, (unsigned)values.count, "");
  LLVMBasicBlockRef before = LLVMGetInstructionParent(fork), alone = split_block_before(fork),
                    after = split_block_before(LLVMGetNextInstruction(fork));
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildCondBr(builder, is_alone, alone, after);
  LLVMPositionBuilderBefore(builder, fork);
  LLVMBuildStore(builder, LLVMConstInt(number, (uint64_t)LONE_THREAD, true), thread);
  LLVMValueRef call =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(body), body, arguments.items, (unsigned)arguments.count, "");
  LLVMInstructionEraseFromParent(fork);
  return call;
}

static bool has_matching_types(LLVMValueRef fork) {
  if (!LLVMIsAConstant(LLVMGetOperand(fork, 0)) || !LLVMIsAConstant(LLVMGetOperand(fork, 1))) return false;
  for (unsigned i = FIRST_CAPTURE; i < LLVMGetNumArgOperands(fork); i++)
    if (LLVMTypeOf(LLVMGetOperand(fork, i)) != LLVMTypeOf(LLVMGetParam(forked_function(fork), i - 1))) return false;
  return true;
}

/* flang's teams ask the runtime for their numbers. So does the function around them, which seldom uses the answer. */
static void inline_teams(Arena *arena, Scratch *scratch, ValueList teams) {
  Table outside = {0};
  ValueList questions = collect_instructions(arena, scratch_function(scratch), asks_for_thread);
  EACH(call, questions) table_add(arena, &outside, call);
  EACH(call, teams) scratch_inline(scratch, call);
  questions = collect_instructions(arena, scratch_function(scratch), asks_for_thread);
  EACH(call, questions) {
    if (!table_get(&outside, call))
      LLVMReplaceAllUsesWith(call, LLVMConstInt(LLVMTypeOf(call), (uint64_t)LONE_THREAD, true));
    if (!LLVMGetFirstUse(call)) LLVMInstructionEraseFromParent(call);
  }
  scratch_changed(scratch);
}

bool expose_forks(Survey *survey, Scratch *scratch, LLVMBuilderRef builder) {
  Arena *arena = survey->arena;
  ValueList calls = collect_instructions(arena, scratch_function(scratch), is_call), forks = {0}, alone = {0};
  Table copied = {0};
  EACH(call, calls) {
    /* A clause such as num_threads is a call before the fork. */
    if (calls_runtime(call, "__kmpc_push_")) return false;
    LLVMValueRef body =
        survey_inlinable(survey, scratch_source(scratch), scratch_original(scratch, forked_function(call)));
    if (!body || survey_summary(survey, body)->is_opaque || !has_matching_types(call)) continue;
    PUSH(arena, forks, call);
    ValueList captures = captures_of(arena, call);
    EACH(capture, captures)
      if (can_copy_capture(arena, scratch, capture)) table_add(arena, &copied, capture);
  }
  EACH(fork, forks) PUSH(arena, alone, expose(arena, builder, fork, &copied));
  scratch_changed(scratch);
  if (alone.count) inline_teams(arena, scratch, alone);
  return forks.count > 0;
}

/* Whether the loop after the call carries no variable but its counter. Each thread would begin another anew. */
static bool carries_only_counter(Scratch *scratch, LLVMValueRef start) {
  enum { MAX_BLOCKS = 16 };
  LLVMBasicBlockRef block = LLVMGetInstructionParent(start);
  for (int i = 0; i < MAX_BLOCKS && LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)); i++) {
    block = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), 0);
    if (scratch_loop_header(scratch, block) == block)
      return !LLVMIsAPHINode(LLVMGetNextInstruction(LLVMGetFirstInstruction(block)));
  }
  return false;
}

/* The bounds that clang has prepared are those of the whole loop, and so they stay. */
void drop_worksharing(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  ValueList calls = collect_instructions(arena, scratch_function(scratch), shares_work);
  EACH(call, calls) {
    LLVMValueRef thread = LLVMIsAConstantInt(LLVMGetOperand(call, 1));
    if (!thread || LLVMConstIntGetSExtValue(thread) != LONE_THREAD) continue;
    bool is_start = calls_runtime(call, "__kmpc_for_static_init_");
    if (is_start && !carries_only_counter(scratch, call)) continue;
    LLVMPositionBuilderBefore(builder, call);
    if (is_start) LLVMBuildStore(builder, LLVMConstInt(LLVMTypeOf(thread), 1, false), LLVMGetOperand(call, 3));
    LLVMInstructionEraseFromParent(call);
  }
  scratch_changed(scratch);
}
