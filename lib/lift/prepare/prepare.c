/* Brings the scratch copy of a function into the form that lifting expects. Every step keeps its meaning. */
#include "prepare.h"
#include "sluice/bridge_calls.h"
#include "sluice/bridge_versions.h"
#include "sluice/cost.h"
#include "sluice/fortran.h"
#include "sluice/reuse.h"

enum { MAX_PREPARED_SIZE = 20000, INLINE_ROUNDS = 100, THREADING_ROUNDS = 3 };

/* These reveal data movement. GVN, LICM and rotation would hide it, by turning elements into carried scalars. */
#define CLEAN_UP "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg"
#define LOOP_FORM "loop-simplify,lcssa"
#define SIMPLIFY CLEAN_UP ",sccp," CLEAN_UP ",adce,simplifycfg"

ValueList collect_instructions(Arena *arena, LLVMValueRef function, bool (*wanted)(LLVMValueRef)) {
  ValueList found = {0};
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block)
      if (wanted(instruction)) PUSH(arena, found, instruction);
  return found;
}

static LLVMAttributeRef first_argument_attribute(LLVMValueRef function, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, 1, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* Whether memory that the caller may own reaches the call: an allocation, or a local object that may hold one. */
static bool passes_temporary(LLVMValueRef call, const Summary *callee, const Summary *caller) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(argument)) != LLVMPointerTypeKind) continue;
    LLVMValueRef object = underlying_object(argument);
    if (LLVMIsAPHINode(object)) object = underlying_object(LLVMGetIncomingValue(object, 0));
    if (is_allocation_call(object)) return true;
    while (LLVMIsALoadInst(object)) object = underlying_object(LLVMGetOperand(object, 0));
    bool is_array = LLVMIsAAllocaInst(object) &&
                    (LLVMGetTypeKind(LLVMGetAllocatedType(object)) == LLVMArrayTypeKind || !is_static_alloca(object));
    if (is_array || (LLVMIsAAllocaInst(object) && caller->allocates && !callee->is_opaque)) return true;
  }
  return false;
}

/* Whether the pointer is an allocation or null, or lies in such a record: an image from its constructor, say. */
static bool is_from_heap(LLVMValueRef pointer, int hops) {
  LLVMValueRef object = underlying_object(pointer);
  if (is_allocation_call(object)) return true;
  if (LLVMIsAIntToPtrInst(object)) {
    do object = LLVMGetOperand(object, 0);
    while (LLVMIsABinaryOperator(object));
    return hops && LLVMIsAPtrToIntInst(object) && is_from_heap(LLVMGetOperand(object, 0), hops - 1);
  }
  if (!hops || !(LLVMIsALoadInst(object) || LLVMIsAPHINode(object) || LLVMIsASelectInst(object))) return false;
  for (int i = LLVMIsASelectInst(object) != NULL; i < LLVMGetNumOperands(object); i++)
    if (is_from_heap(LLVMGetOperand(object, i), hops - 1)) return true;
  return false;
}

static bool passes_heap_object(LLVMValueRef call) {
  enum { MAX_HOPS = 3 };
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(argument)) == LLVMPointerTypeKind && is_from_heap(argument, MAX_HOPS)) return true;
  }
  return false;
}

/* The loops that the calls in the loop of `call` hold, or very many if one of them is opaque. */
static int loops_called_beside(Survey *survey, Scratch *scratch, LLVMValueRef original, ValueList calls,
                               LLVMValueRef call) {
  LLVMBasicBlockRef header = scratch_loop_header(scratch, LLVMGetInstructionParent(call));
  int loops = header ? 0 : INT16_MAX;
  EACH(other, calls) {
    if (loops >= INT16_MAX || classify_call(other) != CALL_OPAQUE ||
        scratch_loop_header(scratch, LLVMGetInstructionParent(other)) != header)
      continue;
    LLVMValueRef callee =
        *callee_name(other)
            ? survey_inlinable_at(survey, original, scratch_original(scratch, LLVMGetCalledValue(other)), other)
            : NULL;
    loops +=
        callee && !survey_summary(survey, callee)->is_opaque ? survey_summary(survey, callee)->array_loops : INT16_MAX;
  }
  return loops;
}

/* A callee with loop nests is optimized by itself, unless the caller adds something: a temporary, or a loop that is
 * simple enough to be reordered with them. */
static bool is_worth_inlining(Survey *survey, Scratch *scratch, LLVMValueRef original, ValueList calls,
                              LLVMValueRef call, const Summary *callee) {
  enum { FEW_LOOPS = 9 };
  LLVMValueRef function = LLVMGetCalledValue(call);
  bool joins_all = survey->exposes_forks || table_get(&survey->joiners, original);
  if (callee->forks && !survey->exposes_forks) return false;
  if (is_small_helper(callee) || (joins_all && !callee->is_opaque)) return true;
  if (survey->keeps_calls) return has_function_attribute(function, "alwaysinline");
  bool returns_array =
      callee->allocates && (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind ||
                            first_argument_attribute(function, "sret") || (!callee->has_nest && !callee->is_opaque));
  const Summary *caller = survey_summary(survey, original);
  /* An array can only vanish if the caller ends its life, and if it sees all that happens to it. */
  bool has_temporary = (returns_array && !callee->is_opaque && caller->releases) ||
                       (passes_temporary(call, callee, caller) && (caller->releases || caller->has_local_array) &&
                        (!callee->is_opaque || callee->size <= LARGE_HELPER));
  if (has_temporary || has_function_attribute(function, "alwaysinline") ||
      loops_called_beside(survey, scratch, original, calls, call) <= (callee->has_nest ? FEW_LOOPS : INT16_MAX - 1))
    return true;
  if (survey->keeps_numbers || !caller->releases || callee->is_opaque || !passes_heap_object(call)) return false;
  return survey->is_beyond_scripts = true;
}

typedef struct {
  int size;          /* Of all that has been inlined. */
  bool spares_stack; /* Callees that have a frame stay calls. */
} Inlining;

static void drop_noinline(LLVMValueRef call) {
  unsigned kind = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
  LLVMRemoveEnumAttributeAtIndex(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, kind);
}

static const char *gainer_property(Arena *arena, int number) {
  return arena_format(arena, "llvm.loop.sluice.from.%d", number);
}

bool comes_from_gainer(Arena *arena, Scratch *scratch, LLVMBasicBlockRef header, int number) {
  return scratch_loop_property(scratch, header, gainer_property(arena, number)) != NULL;
}

/* Marks the loops that come from a function which gains by itself. */
static bool inline_call(Survey *survey, Scratch *scratch, LLVMValueRef call) {
  LLVMValueRef callee = called_body(scratch_original(scratch, LLVMGetCalledValue(call)));
  int number = survey->gainers.count - 1;
  while (number >= 0 && survey->gainers.items[number].function != callee) number--;
  survey->is_beyond_scripts |= callee && is_sized_copy(callee);
  if (number < 0) return scratch_inline(scratch, call);
  Table old = {0};
  EACH_BLOCK(block, scratch_function(scratch)) table_add(survey->arena, &old, block);
  if (!scratch_inline(scratch, call)) return false;
  scratch_changed(scratch);
  bool is_new = false;
  EACH_BLOCK(block, scratch_function(scratch)) {
    if (table_get(&old, block) || scratch_loop_header(scratch, block) != block) continue;
    scratch_loop_add_property(scratch, block, gainer_property(survey->arena, number));
    is_new = true;
  }
  EACH(other, survey->inlined_gainers) is_new &= other != number;
  if (is_new) PUSH(survey->arena, survey->inlined_gainers, number);
  return true;
}

/* Inlines the calls that are in view now, and tells whether there were any. */
static bool inline_round(Survey *survey, Scratch *scratch, LLVMValueRef original, bool with_loops, Inlining *inlining) {
  int *size = &inlining->size;
  ValueList calls = collect_instructions(survey->arena, scratch_function(scratch), is_call), chosen = {0};
  EACH(call, calls) {
    CallKind kind = classify_call(call);
    if (!*callee_name(call) || (kind != CALL_OPAQUE && (kind != CALL_PURE || library_function(call)))) continue;
    bool is_joined = survey->joins_loops && scratch_loop_header(scratch, LLVMGetInstructionParent(call));
    if (is_joined && is_standard_output(call)) continue;
    LLVMValueRef target = scratch_original(scratch, LLVMGetCalledValue(call));
    LLVMValueRef callee =
        is_joined ? survey_joinable(survey, original, target) : survey_inlinable_at(survey, original, target, call);
    if (!callee || callee == original || table_get(&survey->spared, callee)) continue;
    const Summary *summary = survey_summary(survey, callee);
    /* A `const` function, such as the begin() of an array, is modelled as a call unless it is plain arithmetic. */
    if (kind == CALL_PURE && (summary->has_loop || summary->is_opaque || survey->keeps_numbers)) continue;
    /* Scripts number the loops without those of such an allocator. */
    if (summary->aligns && summary->has_loop && !summary->has_floats && survey->keeps_numbers) continue;
    survey->is_beyond_scripts |= summary->aligns && summary->has_loop;
    if ((summary->has_loop && !with_loops) || *size + summary->size > MAX_PREPARED_SIZE) continue;
    if (inlining->spares_stack && summary->has_frame && !has_function_attribute(callee, "alwaysinline")) continue;
    if (is_joined && summary->has_frame && !summary->has_loop && summary->is_opaque && is_self_contained(scratch, call))
      continue;
    drop_noinline(call);
    if (is_joined || is_worth_inlining(survey, scratch, original, calls, call, summary))
      PUSH(survey->arena, chosen, call);
    EACH_BLOCK(block, callee)
      EACH_INSTRUCTION(instruction, block) *size += chosen.count && chosen.items[chosen.count - 1] == call;
  }
  bool any = false;
  EACH(call, chosen) any |= inline_call(survey, scratch, call);
  return any;
}

static bool is_posix_memalign(LLVMValueRef call) {
  if (strcmp(callee_name(call), "posix_memalign") != 0 || !LLVMIsACallInst(call) || !library_function(call) ||
      !LLVMIsAConstantInt(LLVMGetOperand(call, 1)))
    return false;
  uint64_t alignment = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
  return alignment >= 8 && !(alignment & (alignment - 1)) &&
         strstr(LLVMGetTarget(LLVMGetGlobalParent(LLVMGetCalledValue(call))), "linux-gnu");
}

/* posix_memalign hides its result in memory. With a valid alignment, glibc's fails only for want of memory, so a
 * wrapper that returns the block or null tells all. */
static void expose_posix_memalign(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call) {
  enum { OUT_OF_MEMORY = 12 };
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetCalledValue(call));
  LLVMValueRef place = LLVMGetOperand(call, 0), arguments[] = {LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)};
  LLVMTypeRef pointer = LLVMTypeOf(place);
  unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(arguments[0]));
  if (!LLVMGetNamedFunction(module, ALIGNED_BLOCK))
    link_assembly(module,
                  arena_format(arena,
                               "declare i32 @posix_memalign(ptr, i%u, i%u)\n"
                               "define internal noalias ptr @" ALIGNED_BLOCK "(i%u %%alignment, i%u %%size)"
                               " alwaysinline nounwind willreturn %s {\n"
                               "  %%place = alloca ptr\n"
                               "  %%error = call i32 @posix_memalign(ptr %%place, i%u %%alignment, i%u %%size)\n"
                               "  %%block = load ptr, ptr %%place, align %u\n"
                               "  %%failed = icmp ne i32 %%error, 0\n"
                               "  %%result = select i1 %%failed, ptr null, ptr %%block\n"
                               "  ret ptr %%result\n"
                               "}\n",
                               bits, bits, bits, bits, effects_of_allocation(), bits, bits, bits / 8));
  LLVMValueRef allocate = LLVMGetNamedFunction(module, ALIGNED_BLOCK);
  if (!allocate) return;
  LLVMPositionBuilderBefore(builder, call);
  LLVMValueRef memory = LLVMBuildCall2(builder, LLVMGlobalGetValueType(allocate), allocate, arguments, 2, "");
  LLVMValueRef failed = LLVMBuildIsNull(builder, memory, "");
  LLVMBuildStore(builder, LLVMBuildSelect(builder, failed, LLVMBuildLoad2(builder, pointer, place, ""), memory, ""),
                 place);
  LLVMValueRef error = LLVMConstInt(LLVMTypeOf(call), OUT_OF_MEMORY, false);
  LLVMReplaceAllUsesWith(call, LLVMBuildSelect(builder, failed, error, LLVMConstNull(LLVMTypeOf(call)), ""));
  LLVMInstructionEraseFromParent(call);
}

/* Builds a small returned object, such as a vector, in a local that is copied out on return. SROA then sees its fields.
 */
static void localize_result(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function) {
  LLVMAttributeRef result = first_argument_attribute(function, "sret");
  if (!result || !first_argument_attribute(function, "noalias") || !first_argument_attribute(function, "writable") ||
      !first_argument_attribute(function, "dead_on_unwind"))
    return;
  LLVMValueRef outside = LLVMGetParam(function, 0);
  LLVMTypeRef type = LLVMGetTypeAttributeValue(result);
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  uint64_t bytes = LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
  if (bytes > 128 || !has_only_field_accesses(outside)) return;
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMValueRef local = LLVMBuildAlloca(builder, type, "");
  LLVMAttributeRef alignment = first_argument_attribute(function, "align");
  unsigned outside_alignment = alignment ? (unsigned)LLVMGetEnumAttributeValue(alignment) : 1;
  LLVMSetAlignment(local, MAX(outside_alignment, LLVMGetAlignment(local)));
  LLVMReplaceAllUsesWith(outside, local);
  clear_tail_marks(local);
  LLVMValueRef size = LLVMConstInt(LLVMInt64TypeInContext(LLVMGetModuleContext(module)), bytes, false);
  /* Bytes that the function does not write keep their values. */
  LLVMValueRef first = local;
  while (is_static_alloca(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderBefore(builder, first);
  LLVMBuildMemCpy(builder, local, LLVMGetAlignment(local), outside, outside_alignment, size);
  ValueList returns = {0};
  EACH_BLOCK(block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block))) PUSH(arena, returns, LLVMGetBasicBlockTerminator(block));
  EACH(exit, returns) {
    LLVMPositionBuilderBefore(builder, exit);
    LLVMBuildMemCpy(builder, outside, outside_alignment, local, LLVMGetAlignment(local), size);
  }
}

static bool may_end_state(LLVMValueRef instruction) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
  if (LLVMIsATerminatorInst(instruction)) return false;
  if (is_call(instruction) && classify_call(instruction) > CALL_PURE) return true;
  if (!strncmp(callee_name(instruction), "llvm.lifetime.start", strlen("llvm.lifetime.start"))) return true;
  return instruction_refusal(module, instruction) || (is_call(instruction) && classify_call(instruction) == CALL_STACK);
}

bool can_split_before(LLVMValueRef instruction) {
  LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
  if (LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction) || LLVMIsAFuncletPadInst(instruction) ||
      LLVMGetInstructionOpcode(instruction) == LLVMCatchSwitch)
    return false;
  if (previous && LLVMIsACallInst(previous) && LLVMGetTailCallKind(previous) == LLVMTailCallKindMustTail) return false;
  for (LLVMValueRef later = instruction; later; later = LLVMGetNextInstruction(later))
    if (is_static_alloca(later)) return false;
  return true;
}

/* States consist of whole blocks. So that one can begin or end anywhere, calls and loops get blocks of their own. */
static void split_blocks(Arena *arena, Scratch *scratch) {
  LLVMValueRef function = scratch_function(scratch);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  ValueList cuts = {0};
  EACH_BLOCK(block, function) {
    bool previous_ends = false;
    EACH_INSTRUCTION(instruction, block) {
      bool ends = may_end_state(instruction);
      bool both_opaque = ends && previous_ends && block == entry && is_static_alloca(instruction);
      if ((ends || previous_ends) && !both_opaque) PUSH(arena, cuts, instruction);
      previous_ends = ends;
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    LLVMBasicBlockRef next = LLVMGetNumSuccessors(last) == 1 ? LLVMGetSuccessor(last, 0) : NULL;
    bool enters_loop =
        next && scratch_loop_header(scratch, next) == next && scratch_loop_header(scratch, block) != next;
    if (enters_loop || LLVMIsAInvokeInst(last)) PUSH(arena, cuts, last);
  }
  EACH(cut, cuts)
    if (can_split_before(cut)) split_block_before(cut);
  scratch_changed(scratch);
}

/* Static allocas may stand anywhere in the entry block. Gathered at its top, they let the rest be split off. */
static void gather_allocas(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function) {
  ValueList allocas = collect_instructions(arena, function, is_static_alloca);
  for (int i = allocas.count - 1; i >= 0; i--) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    if (first == allocas.items[i]) continue;
    size_t length;
    const char *name = LLVMGetValueName2(allocas.items[i], &length);
    name = arena_format(arena, "%.*s", (int)length, name);
    LLVMInstructionRemoveFromParent(allocas.items[i]);
    LLVMPositionBuilderBefore(builder, first);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMInsertIntoBuilderWithName(builder, allocas.items[i], name);
  }
}

static bool is_constancy_test(LLVMValueRef call) {
  return !strncmp(callee_name(call), "llvm.is.constant.", strlen("llvm.is.constant."));
}

/* LLVM answers __builtin_constant_p late. For a value that a loop computes, the answer can only be no. */
static bool answer_constancy_tests(Arena *arena, Scratch *scratch) {
  ValueList tests = collect_instructions(arena, scratch_function(scratch), is_constancy_test), answered = {0};
  EACH(test, tests) {
    LLVMValueRef value = LLVMIsAInstruction(LLVMGetOperand(test, 0));
    if (value && scratch_loop_header(scratch, LLVMGetInstructionParent(value))) PUSH(arena, answered, test);
  }
  EACH(test, answered) {
    LLVMReplaceAllUsesWith(test, LLVMConstNull(LLVMTypeOf(test)));
    LLVMInstructionEraseFromParent(test);
  }
  if (answered.count) scratch_changed(scratch);
  return answered.count > 0;
}

static bool starts_small_local(LLVMValueRef call) {
  if (strncmp(callee_name(call), "llvm.lifetime.start", strlen("llvm.lifetime.start")) != 0) return false;
  LLVMValueRef local = LLVMGetOperand(call, (int)LLVMGetNumArgOperands(call) - 1);
  Type type;
  return is_static_alloca(local) && type_of(LLVMGetGlobalParent(function_of(call)), LLVMGetAllocatedType(local), &type);
}

/* A variable has no value when its life begins. SROA forgets that, and hands it the value of the last iteration. */
static void forget_old_values(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function) {
  ValueList starts = collect_instructions(arena, function, starts_small_local);
  EACH(start, starts) {
    LLVMValueRef local = LLVMGetOperand(start, (int)LLVMGetNumArgOperands(start) - 1);
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(start));
    LLVMSetAlignment(LLVMBuildStore(builder, LLVMGetUndef(LLVMGetAllocatedType(local)), local),
                     LLVMGetAlignment(local));
  }
}

bool is_small_size(LLVMValueRef value) {
  return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) >= 16 &&
         LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 && LLVMConstIntGetZExtValue(value) <= UNROLLED_TRIPS;
}

/* The value of a static integer that is small, and that nothing changes; or null. */
static LLVMValueRef fixed_size(Scratch *scratch, LLVMValueRef load) {
  LLVMValueRef address = LLVMIsAGlobalVariable(LLVMGetOperand(load, 0));
  LLVMValueRef global = address ? LLVMIsAGlobalVariable(scratch_original(scratch, address)) : NULL;
  LLVMValueRef value = global && LLVMGetLinkage(global) == LLVMInternalLinkage && !LLVMIsExternallyInitialized(global)
                           ? LLVMGetInitializer(global)
                           : NULL;
  if (!value || LLVMTypeOf(value) != LLVMTypeOf(load) || !is_small_size(value) || LLVMGetVolatile(load)) return NULL;
  EACH_USE(use, global)
    if (!LLVMIsALoadInst(LLVMGetUser(use)) || LLVMGetVolatile(LLVMGetUser(use))) return NULL;
  return value;
}

static bool is_load(LLVMValueRef instruction) { return LLVMIsALoadInst(instruction) != NULL; }

/* LLVM will do the same, and then unroll the loops that they bound. */
static void fold_fixed_sizes(Arena *arena, Scratch *scratch) {
  ValueList loads = collect_instructions(arena, scratch_function(scratch), is_load);
  EACH(load, loads) {
    LLVMValueRef value = fixed_size(scratch, load);
    if (value) LLVMReplaceAllUsesWith(load, value);
  }
}

static uint64_t frame_bytes(Arena *arena, LLVMValueRef function) {
  uint64_t bytes = 0;
  ValueList locals = collect_instructions(arena, function, is_static_alloca);
  EACH(local, locals) bytes += local_bytes(local);
  return bytes;
}

/* An inlined frame lies under all the calls that are left, and under recursion it does so many times. */
static uint64_t allowed_growth(Survey *survey, Scratch *scratch) {
  enum { LITTLE_STACK = 1024 };
  /* A solver that prints calls unknown code, but is not known to recurse. */
  if (survey_may_recurse(survey, scratch_source(scratch))) return survey->joins_loops ? LITTLE_STACK : 0;
  ValueList calls = collect_instructions(survey->arena, scratch_function(scratch), is_call);
  EACH(call, calls) {
    LLVMValueRef callee = scratch_original(scratch, LLVMGetCalledValue(call));
    if (callee && LLVMIsAFunction(callee) && !LLVMIsDeclaration(callee) && survey_summary(survey, callee)->has_frame)
      return LITTLE_STACK;
  }
  return UINT32_MAX;
}

/* Whether the pointer is either an array or a fresh copy of it, as strides decide that are not known. */
static bool may_be_own_copy(LLVMValueRef pointer) {
  if (!LLVMIsAPHINode(pointer) || LLVMCountIncoming(pointer) != 2) return false;
  LLVMValueRef a = LLVMGetIncomingValue(pointer, 0), b = LLVMGetIncomingValue(pointer, 1);
  return (is_allocation_call(a) && LLVMIsAGetElementPtrInst(b)) ||
         (is_allocation_call(b) && LLVMIsAGetElementPtrInst(a));
}

/* What an attempt must do without. */
typedef struct {
  bool spares_stack, spares_induction;
} Caution;

/* Tells whether the copy is fit for use. If not, `caution` has grown. */
static bool inline_and_simplify(Survey *survey, Scratch *scratch, LLVMBuilderRef builder, Caution *caution) {
  bool spares_stack = caution->spares_stack;
  LLVMValueRef function = scratch_function(scratch), original = scratch_source(scratch);
  survey->inlined_gainers = (NumberList){0};
  survey->is_beyond_scripts = survey->spared.count > 0 || table_get(&survey->split, original);
  unpack_descriptors(survey->arena, scratch);
  scratch_run_passes(scratch, "sroa,simplifycfg");
  uint64_t own_frame = frame_bytes(survey->arena, function);
  /* Small helpers go first, since they show which arrays the larger ones receive. */
  Inlining inlining = {.spares_stack = spares_stack};
  for (int round = 0; round < INLINE_ROUNDS; round++) {
    if (inline_round(survey, scratch, original, false, &inlining)) continue;
    if (round) unpack_descriptors(survey->arena, scratch);
    if (round) forget_old_values(survey->arena, builder, function);
    if (round) scratch_run_passes(scratch, "sroa");
    if (!inline_round(survey, scratch, original, true, &inlining) && !guess_callbacks(survey, scratch) &&
        !(survey->exposes_forks && !spares_stack && expose_forks(survey, scratch, builder)))
      break;
  }
  if (!survey->keeps_numbers) fold_fixed_sizes(survey->arena, scratch);
  ValueList calls = collect_instructions(survey->arena, function, is_posix_memalign);
  EACH(call, calls) expose_posix_memalign(survey->arena, builder, call);
  scratch_changed(scratch);
  scratch_run_passes(scratch, "sroa");
  if (survey->exposes_forks) drop_worksharing(survey->arena, scratch, builder);
  if (survey->exposes_forks) restore_remainders(survey->arena, scratch, builder);
  survey->early_gains.count = 0;
  if (survey->prepares_shares) prepare_shares(survey, scratch, builder);
  if (LLVMCountParams(function)) localize_result(survey->arena, builder, function);
  scratch_changed(scratch);
  split_pairs(survey->arena, scratch, builder);
  if (!specialize_fortran(survey, scratch, !caution->spares_induction)) {
    caution->spares_induction = true;
    return false;
  }
  do scratch_run_passes(scratch, SIMPLIFY);
  while (localize_records(survey->arena, scratch, builder));
  for (int round = 0; round < THREADING_ROUNDS && !survey->keeps_numbers && has_rejoined_paths(survey->arena, scratch);
       round++) {
    survey->is_beyond_scripts = true;
    do scratch_run_passes(scratch, "correlated-propagation,jump-threading," SIMPLIFY);
    while (localize_records(survey->arena, scratch, builder));
  }
  while (!survey->keeps_numbers && clear_headers(survey->arena, scratch, builder)) {
    scratch_run_passes(scratch, SIMPLIFY);
    survey->is_beyond_scripts = true;
  }
  if (!has_function_attribute(original, "alwaysinline") && answer_constancy_tests(survey->arena, scratch))
    scratch_run_passes(scratch, CLEAN_UP);
  scratch_run_passes(scratch, LOOP_FORM);
  while (!survey->keeps_numbers &&
         (unroll_single_runs(survey->arena, scratch) || unroll_over_small_objects(survey->arena, scratch)))
    scratch_run_passes(scratch, SIMPLIFY "," LOOP_FORM);
  while (!survey->keeps_numbers && unroll_over_neighbours(survey->arena, scratch)) {
    scratch_run_passes(scratch, SIMPLIFY "," LOOP_FORM);
    survey->is_beyond_scripts = true;
  }
  if (!survey->keeps_numbers && remember_subscripts(survey->arena, scratch, builder)) {
    scratch_run_passes(scratch, SIMPLIFY "," LOOP_FORM);
    address_after_searches(survey->arena, scratch, builder);
    scratch_run_passes(scratch, "adce," LOOP_FORM);
    survey->is_beyond_scripts = true;
  }
  while (!survey->keeps_numbers && separate_diagonals(survey->arena, scratch)) {
    scratch_run_passes(scratch, SIMPLIFY "," LOOP_FORM);
    survey->is_beyond_scripts = true;
  }
  while (!survey->keeps_numbers && return_loads_to_branches(survey->arena, scratch, builder)) {
  }
  if (!survey->keeps_numbers && separate_chosen_loads(survey->arena, scratch, builder))
    scratch_run_passes(scratch, "adce," LOOP_FORM);
  bool cuts_runs = !survey->keeps_numbers && !survey->joins_loops && !survey->exposes_forks;
  while (cuts_runs && carry_vector_ends(survey->arena, scratch, builder))
    scratch_run_passes(scratch, "sroa," LOOP_FORM);
  while (cuts_runs && separate_quiet_steps(survey->arena, scratch, builder)) scratch_run_passes(scratch, LOOP_FORM);
  if (cuts_runs && order_library_calls(survey->arena, scratch, builder)) {
    scratch_run_passes(scratch, "sroa," LOOP_FORM);
    survey->is_beyond_scripts = true;
  }
  while (cuts_runs && postpone_error_exit(survey->arena, scratch, builder)) {
    scratch_run_passes(scratch, LOOP_FORM);
    survey->is_beyond_scripts = true;
  }
  survey->is_beyond_scripts |= !survey->keeps_numbers && restore_high_bits(survey->arena, scratch);
  survey->has_lost_shape = inlining.size && collect_instructions(survey->arena, function, may_be_own_copy).count;
  uint64_t frame = frame_bytes(survey->arena, function);
  caution->spares_stack |= inlining.size && frame > own_frame && frame - own_frame > allowed_growth(survey, scratch);
  return caution->spares_stack == spares_stack;
}

Scratch *prepare_function(Survey *survey, LLVMValueRef original) {
  Scratch *scratch = scratch_create(original);
  if (!scratch) return NULL;
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(original)));
  /* Scripts number the loops as they are without induction. A main program may yet have to allocate its arrays. */
  Caution caution = {.spares_induction = survey->keeps_numbers || is_main_program(original)};
  /* Most locals of a callee dissolve once it is inlined, so only the result shows which ones stay. */
  while (!inline_and_simplify(survey, scratch, builder, &caution)) {
    LLVMClearInsertionPosition(builder);
    scratch_destroy(scratch);
    scratch = scratch_create(original);
  }
  gather_allocas(survey->arena, builder, scratch_function(scratch));
  LLVMDisposeBuilder(builder);
  split_blocks(survey->arena, scratch);
  return scratch;
}
