/* Decides which functions are worth copying at all. Most are not, and cost one walk over their instructions. */
#include "../survey.h"
#include "sluice/bridge_versions.h"
#include "sluice/fortran.h"

enum { MAX_INLINED_SIZE = 3000, MAX_SURVEY_DEPTH = 40, SMALL_OPAQUE_SIZE = 60 };
/* In code that is not numerical, loops are incidental if they are rare or their function is large. */
enum { INSTRUCTIONS_PER_LOOP = 150, LARGE_FUNCTION = 2000 };

static bool is_opted_out(LLVMValueRef function) {
  LLVMValueRef annotations = LLVMGetNamedGlobal(LLVMGetGlobalParent(function), "llvm.global.annotations");
  LLVMValueRef list = annotations ? LLVMGetInitializer(annotations) : NULL;
  for (int i = 0; list && i < LLVMGetNumOperands(list); i++) {
    LLVMValueRef entry = LLVMGetOperand(list, i);
    if (LLVMGetNumOperands(entry) < 2 || LLVMGetOperand(entry, 0) != function) continue;
    LLVMValueRef global = LLVMGetOperand(entry, 1);
    LLVMValueRef text = LLVMIsAGlobalVariable(global) ? LLVMGetInitializer(global) : NULL;
    size_t length;
    if (!text || !LLVMIsAConstantDataSequential(text) || !LLVMIsConstantString(text)) continue;
    const char *string = LLVMGetAsString(text, &length);
    if (length == sizeof "sluice.off" && !memcmp(string, "sluice.off", length)) return true;
  }
  return false;
}

/* After setjmp, code can run again along an edge that the function's control flow does not show. */
static bool calls_returns_twice(LLVMValueRef function) {
  unsigned kind = LLVMGetEnumAttributeKindForName("returns_twice", strlen("returns_twice"));
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(call, block)
      if (is_call(call) && (LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind) ||
                            (*callee_name(call) && has_function_attribute(LLVMGetCalledValue(call), "returns_twice"))))
        return true;
  return false;
}

const char *survey_objection(Survey *survey, LLVMValueRef function) {
  static const char *const attributes[] = {
      "optnone",
      "optsize",
      "minsize",
      "naked",
      "strictfp",
      "presplitcoroutine",
      "sanitize_address",
      "sanitize_hwaddress",
      "sanitize_memory",
      "sanitize_thread",
      "sanitize_memtag",
      "sanitize_type",
      "sanitize_realtime",
      "sanitize_numerical_stability",
      "null_pointer_is_valid",
      "noimplicitfloat",
  };
  for (int i = 0; i < LENGTH(attributes); i++)
    if (has_function_attribute(function, attributes[i])) return arena_format(survey->arena, "it is %s", attributes[i]);
  if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage) return "it is compiled elsewhere";
  if (calls_returns_twice(function)) return "it calls a function that returns twice";
  if (LLVMGetGC(function)) return "it is garbage collected";
  return is_opted_out(function) ? "it is annotated sluice.off" : NULL;
}

static const Summary *summarize(Survey *survey, LLVMValueRef function, int depth);

static bool is_step_of(LLVMValueRef next, LLVMValueRef phi) {
  return LLVMIsABinaryOperator(next) && LLVMGetOperand(next, 0) == phi;
}

/* Whether the value is a few steps of plain arithmetic, or one load, away from a counter. */
static bool follows_counter(LLVMValueRef value, int hops) {
  if (LLVMIsAPHINode(value))
    return LLVMCountIncoming(value) == 2 &&
           (is_step_of(LLVMGetOperand(value, 0), value) || is_step_of(LLVMGetOperand(value, 1), value));
  LLVMOpcode opcode = opcode_of(value);
  bool is_plain = opcode == LLVMAdd || opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMGetElementPtr ||
                  opcode == LLVMLoad || LLVMIsACastInst(value);
  for (int i = 0; is_plain && hops && i < LLVMGetNumOperands(value); i++)
    if (follows_counter(LLVMGetOperand(value, i), hops - 1)) return true;
  return false;
}

/* A loop that gives each call another row can only be understood together with the callee, even a `noinline` one.
 * One that gains by itself stays a call, since the loop's rewrite and its fallback might both lose that gain. */
static bool passes_row(LLVMValueRef call) {
  enum { MAX_HOPS = 5 };
  for (unsigned i = 0; call && i < LLVMGetNumArgOperands(call); i++)
    if (follows_counter(LLVMGetOperand(call, i), MAX_HOPS)) return true;
  return false;
}

static LLVMValueRef inlinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee, LLVMValueRef call, int depth) {
  callee = called_body(callee);
  bool is_reluctant = callee && has_function_attribute(callee, "noinline");
  if (!callee || depth > MAX_SURVEY_DEPTH) return NULL;
  if (is_reluctant && (!passes_row(call) || table_get(&survey->rewritten, callee))) return NULL;
  const Summary *summary = summarize(survey, callee, depth + 1);
  if (is_reluctant && (summary->is_opaque || summary->allocates || !summary->array_loops)) return NULL;
  if (summary->is_recursive || summary->size > (summary->is_opaque ? SMALL_OPAQUE_SIZE : MAX_INLINED_SIZE)) {
    /* Opaque parts do not hide the temporaries that a callee shares with its caller. */
    if (summary->is_recursive || summary->size > MAX_INLINED_SIZE || !summary->array_loops) return NULL;
  }
  bool is_elsewhere = LLVMGetLinkage(callee) == LLVMAvailableExternallyLinkage;
  return (is_elsewhere || !survey_objection(survey, callee)) && can_inline(caller, callee) ? callee : NULL;
}

LLVMValueRef survey_inlinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee) {
  return inlinable(survey, caller, callee, NULL, 0);
}

LLVMValueRef survey_inlinable_at(Survey *survey, LLVMValueRef caller, LLVMValueRef callee, LLVMValueRef call) {
  return inlinable(survey, caller, callee, survey->keeps_numbers ? NULL : call, 0);
}

LLVMValueRef survey_joinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee) {
  callee = called_body(callee);
  const Summary *summary = callee ? survey_summary(survey, callee) : NULL;
  if (!summary || summary->is_recursive || summary->forks || summary->size > MAX_INLINED_SIZE) return NULL;
  bool is_elsewhere = LLVMGetLinkage(callee) == LLVMAvailableExternallyLinkage;
  return (is_elsewhere || !survey_objection(survey, callee)) && can_inline(caller, callee) ? callee : NULL;
}

/* Whether all ways from the block end in a call that does not return, such as a throw, or go on unwinding. */
static bool is_error_path(LLVMBasicBlockRef block, int hops) {
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block), first = LLVMGetFirstInstruction(block);
  while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
  if (LLVMIsAUnreachableInst(last) || LLVMIsAResumeInst(last) || LLVMIsALandingPadInst(first)) return true;
  if (LLVMIsAInvokeInst(last)) return hops && is_error_path(LLVMGetNormalDest(last), hops - 1);
  bool is_error = hops && LLVMIsABranchInst(last);
  for (unsigned i = 0; is_error && i < LLVMGetNumSuccessors(last); i++)
    is_error = is_error_path(LLVMGetSuccessor(last, i), hops - 1);
  return is_error;
}

/* What one block adds to the summary. `array_loops` counts the loops of its callees. */
typedef struct {
  Summary summary;
  bool has_arrays, has_bent_index;
  bool is_firm;     /* It makes an opaque call whenever it runs. */
  bool is_optional; /* It is opaque, but a flag or a range test may well turn that off. */
} BlockSummary;

static void add_summary(Summary *total, const Summary *part) {
  total->size = MIN(total->size + part->size, 1 << 24);
  total->array_loops = MIN(total->array_loops + part->array_loops, 1 << 24);
  total->copies = MIN(total->copies + part->copies, 1 << 24);
  total->has_nest |= part->has_nest;
  total->has_loop |= part->has_loop;
  total->own_loops = MIN(total->own_loops + part->own_loops, 1 << 24);
  total->has_own_work |= part->has_own_work;
  total->computes |= part->computes;
  total->combines |= part->combines;
  total->has_computing_loop |= part->has_computing_loop;
  total->has_slow_step |= part->has_slow_step;
  total->has_floats |= part->has_floats;
  total->has_float_loop |= part->has_float_loop;
  total->indexes |= part->indexes;
  total->allocates |= part->allocates;
  total->releases |= part->releases;
  total->aligns |= part->aligns;
  total->has_local_array |= part->has_local_array;
  total->is_opaque |= part->is_opaque;
  total->may_recurse |= part->may_recurse;
  total->forks |= part->forks;
  total->shared_loops = MIN(total->shared_loops + part->shared_loops, 1 << 24);
  total->stays_opaque |= part->stays_opaque;
  total->crosses_files |= part->crosses_files;
}

bool is_small_helper(const Summary *callee) {
  return !callee->has_loop || (!callee->has_nest && !callee->is_opaque && callee->size <= SMALL_HELPER);
}

bool has_variable_index(LLVMValueRef address) {
  for (int i = 1; LLVMIsAGetElementPtrInst(address) && i < LLVMGetNumOperands(address); i++)
    if (!LLVMIsAConstant(LLVMGetOperand(address, i))) return true;
  return false;
}

/* Whether the address may be that of an array's element, and not of a variable or of a field behind a pointer. */
static bool may_be_element(LLVMValueRef address) {
  bool is_field = false;
  for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0), is_field = true)
    if (has_variable_index(address) || LLVMGetNumOperands(address) == 2) return true;
  return !LLVMIsAAllocaInst(address) && !LLVMIsAConstant(address) && !(is_field && LLVMIsALoadInst(address));
}

/* Whether it stores to an array what is no mere copy or constant. */
static bool stores_result(LLVMValueRef store) {
  LLVMValueRef value = without_casts(LLVMGetOperand(store, 0));
  return !LLVMIsALoadInst(value) && !LLVMIsAConstant(value) && may_be_element(LLVMGetOperand(store, 1));
}

static bool combines_element(LLVMValueRef instruction) {
  for (int i = 0; LLVMIsABinaryOperator(instruction) && i < 2; i++) {
    LLVMValueRef operand = without_casts(LLVMGetOperand(instruction, i));
    if (LLVMIsALoadInst(operand) && has_variable_index(LLVMGetOperand(operand, 0))) return true;
  }
  return false;
}

/* Whether a real that a loop carries is compared with one that it loads or computes, as in a search. */
static bool compares_record(LLVMValueRef instruction) {
  for (int i = 0; LLVMIsAFCmpInst(instruction) && i < 2; i++)
    if (LLVMIsAPHINode(LLVMGetOperand(instruction, i)) && LLVMIsAInstruction(LLVMGetOperand(instruction, !i)))
      return true;
  return false;
}

static void summarize_values(LLVMValueRef instruction, Summary *summary) {
  bool is_store = LLVMIsAStoreInst(instruction);
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(is_store ? LLVMGetOperand(instruction, 0) : instruction));
  summary->has_floats |= kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
  summary->computes |= summary->has_floats || (is_store && kind == LLVMIntegerTypeKind && stores_result(instruction));
  summary->has_slow_step |= is_tally(instruction) || opcode_of(instruction) == LLVMFDiv || compares_record(instruction);
  summary->combines |= combines_element(instruction);
  summary->indexes |= has_variable_index(instruction);
}

static void summarize_call(Survey *survey, LLVMValueRef function, LLVMValueRef call, int depth, BlockSummary *block) {
  Summary *summary = &block->summary;
  CallKind kind = classify_call(call);
  const char *name = callee_name(call);
  summary->allocates |= is_allocation_call(call) || (library_function(call) && kind == CALL_OPAQUE);
  if (calls_library(call, "posix_memalign")) {
    summary->aligns = true;
    return;
  }
  /* A function that touches no memory may call back like any other. */
  summary->may_recurse |= kind == CALL_PURE && !LLVMIsAIntrinsicInst(call) && !describe_callee(call).is_portable;
  summary->releases |= kind == CALL_FREE;
  block->has_arrays |= kind == CALL_MEMCPY && LLVMIsAConstant(LLVMGetOperand(call, 2));
  summary->has_slow_step |= kind == CALL_PURE && describe_callee(call).cost > 1;
  summary->copies += kind == CALL_CALLOC || (kind >= CALL_MEMSET && !LLVMIsAConstant(LLVMGetOperand(call, 2)));

  bool is_foreseen = is_complex_product(call) || likely_callees(survey, function, call).count;
  summary->has_slow_step |= is_foreseen;
  summary->may_recurse |= is_foreseen && !*name;
  if (kind != CALL_OPAQUE || is_foreseen || !strncmp(name, "llvm.", 5)) return;
  if (is_array_runtime_call(call)) {
    add_summary(summary, &(Summary){.copies = 1, .allocates = true, .releases = true});
    return;
  }
  summary->shared_loops += shares_work(call) && strstr(name, "_init_");
  if (shares_work(call) || (asks_for_thread(call) && is_fortran(function))) return;
  LLVMValueRef team = inlinable(survey, function, forked_function(call), NULL, depth);
  if (team && !summarize(survey, team, depth + 1)->is_opaque) {
    add_summary(summary, summarize(survey, team, depth + 1));
    summary->forks = true;
    block->has_arrays = true;
    return;
  }
  LLVMValueRef target = LLVMGetCalledValue(call);
  bool is_direct = LLVMIsAGlobalValue(target) && LLVMGlobalGetValueType(target) == LLVMGetCalledFunctionType(call);
  LLVMValueRef callee = is_direct ? inlinable(survey, function, target, call, depth) : NULL;
  Summary part = callee ? *summarize(survey, callee, depth + 1) : (Summary){.is_opaque = true, .may_recurse = true};
  if (!callee) part.stays_opaque = !may_be_in_other_file(target);
  if (callee) part.crosses_files |= are_from_different_files(function, callee);
  block->is_firm |= part.is_opaque && (!part.is_optional || part.has_loop) && !ordered_function(call);
  if (!is_small_helper(&part) && !has_function_attribute(callee, "alwaysinline")) {
    part.own_loops = 0;
    part.has_own_work = part.has_slow_step = false;
    /* It will stay a call. */
    if (part.is_opaque && part.size > LARGE_HELPER)
      part = (Summary){.is_opaque = true, .may_recurse = part.may_recurse, .stays_opaque = true};
  }
  add_summary(summary, &part);
  block->has_arrays |= callee != NULL;
}

/* Whether the value is chosen or wraps around, or is a few operations away from one that does. */
static bool is_bent(LLVMValueRef value, int hops) {
  LLVMOpcode opcode = opcode_of(value);
  if (opcode == LLVMSRem || opcode == LLVMURem || opcode == LLVMSelect) return true;
  if (opcode == LLVMPHI)
    return LLVMCountIncoming(value) == 2 && !is_step_of(LLVMGetOperand(value, 0), value) &&
           !is_step_of(LLVMGetOperand(value, 1), value);
  for (int i = 0; hops && (LLVMIsACastInst(value) || LLVMIsABinaryOperator(value)) && i < LLVMGetNumOperands(value);
       i++)
    if (is_bent(LLVMGetOperand(value, i), hops - 1)) return true;
  return false;
}

/* An accessor, such as operator[], takes its index last. */
static bool has_bent_index(LLVMValueRef instruction) {
  enum { MAX_HOPS = 3 };
  LLVMOpcode opcode = opcode_of(instruction);
  if (opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem)
    return !LLVMIsAConstant(LLVMGetOperand(instruction, 1)) &&
           LLVMIsAPHINode(without_casts(LLVMGetOperand(instruction, 0)));
  bool is_accessor = is_call(instruction) && LLVMGetNumArgOperands(instruction) > 1 &&
                     LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind;
  if (!is_accessor && !LLVMIsAGetElementPtrInst(instruction)) return false;
  LLVMValueRef index = LLVMGetOperand(
      instruction, (is_accessor ? (int)LLVMGetNumArgOperands(instruction) : LLVMGetNumOperands(instruction)) - 1);
  return LLVMGetTypeKind(LLVMTypeOf(index)) == LLVMIntegerTypeKind && is_bent(index, MAX_HOPS);
}

static bool is_behind_flag(LLVMBasicBlockRef ref) {
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(ref));
  bool tests_ranges = use != NULL;
  for (LLVMUseRef each = use; each; each = LLVMGetNextUse(each)) {
    LLVMValueRef user = LLVMIsABranchInst(LLVMGetUser(each));
    tests_ranges &= user && LLVMIsConditional(user) && is_range_test(LLVMGetCondition(user));
  }
  if (tests_ranges) return true;
  LLVMValueRef branch = use && !LLVMGetNextUse(use) ? LLVMIsABranchInst(LLVMGetUser(use)) : NULL;
  LLVMValueRef test = branch && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
  if (!test || !(LLVMIsAICmpInst(test) || LLVMIsATruncInst(test) || LLVMIsAArgument(test))) return false;
  LLVMValueRef flag = LLVMIsAICmpInst(test) ? without_casts(LLVMGetOperand(test, 0)) : without_casts(test);
  if (LLVMIsALoadInst(flag) && !has_variable_index(LLVMGetOperand(flag, 0))) return true;
  return LLVMIsAArgument(flag) ||
         (LLVMIsAInstruction(flag) && !LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(flag)));
}

static BlockSummary summarize_block(Survey *survey, LLVMValueRef function, LLVMBasicBlockRef ref, int depth) {
  enum { STEPS_OF_A_THROW = 6 };
  BlockSummary block = {0};
  EACH_INSTRUCTION(instruction, ref) {
    block.summary.size++;
    summarize_values(instruction, &block.summary);
    if (is_call(instruction)) summarize_call(survey, function, instruction, depth, &block);
    if (LLVMIsAAllocaInst(instruction))
      block.summary.has_local_array |=
          LLVMGetTypeKind(LLVMGetAllocatedType(instruction)) == LLVMArrayTypeKind || !is_static_alloca(instruction);
    block.has_bent_index |= has_bent_index(instruction);
    block.has_arrays |= LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
  }
  if (is_error_path(ref, STEPS_OF_A_THROW)) block = (BlockSummary){.summary.size = block.summary.size};
  block.is_optional = block.summary.is_opaque && (!block.is_firm || is_behind_flag(ref));
  return block;
}

/* The jumps that close a cycle in a depth-first walk, each as its source and its target. */
static BasicBlockList find_back_edges(Arena *arena, LLVMValueRef function) {
  typedef struct {
    LLVMBasicBlockRef block;
    unsigned next;
  } Frame;
  VEC(Frame) stack = {0};
  Table seen = {0}, finished = {0};
  BasicBlockList ends = {0};
  PUSH(arena, stack, (Frame){LLVMGetEntryBasicBlock(function), 0});
  while (stack.count) {
    Frame *top = &stack.items[stack.count - 1];
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(top->block);
    if (top->next == LLVMGetNumSuccessors(terminator)) {
      table_add(arena, &finished, stack.items[--stack.count].block);
      continue;
    }
    LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, top->next++);
    if (table_add(arena, &seen, next)) {
      PUSH(arena, stack, (Frame){next, 0});
    } else if (!table_get(&finished, next)) {
      PUSH(arena, ends, top->block);
      PUSH(arena, ends, next);
    }
  }
  return ends;
}

/* The way that a block goes on when it is entered from `from`, or null if data decides. A `return` passes through such
 * a block at the end of each scope that has a variable, and so seems to lie in the loop. */
static LLVMBasicBlockRef way_through(LLVMBasicBlockRef block, LLVMBasicBlockRef from) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  bool is_switch = LLVMIsASwitchInst(branch);
  if (!is_switch && !(LLVMIsABranchInst(branch) && LLVMIsConditional(branch))) return NULL;
  LLVMValueRef choice = is_switch ? LLVMGetOperand(branch, 0) : LLVMGetCondition(branch), wanted = NULL;
  if (LLVMIsAICmpInst(choice) && LLVMGetICmpPredicate(choice) == LLVMIntEQ) {
    wanted = LLVMGetOperand(choice, 1);
    choice = LLVMGetOperand(choice, 0);
  }
  if (!LLVMIsAPHINode(choice) || LLVMGetInstructionParent(choice) != block ||
      (wanted && (is_switch || !LLVMIsAConstantInt(wanted))))
    return NULL;
  LLVMValueRef value = NULL;
  for (unsigned i = 0; i < LLVMCountIncoming(choice); i++)
    if (LLVMGetIncomingBlock(choice, i) == from) value = LLVMIsAConstantInt(LLVMGetIncomingValue(choice, i));
  if (!value) return NULL;
  if (!is_switch) return LLVMGetSuccessor(branch, wanted ? value != wanted : LLVMIsNull(value) != 0);
  unsigned way = LLVMGetNumSuccessors(branch) - 1;
  while (way && switch_case_value(branch, (int)way) != value) way--;
  return LLVMGetSuccessor(branch, way);
}

/* Walks back from the latch, and stops at the first block that would leave the loop opaque. */
static BlockSummary summarize_loop(Arena *arena, const Table *blocks, const Table *headers, LLVMBasicBlockRef latch,
                                   LLVMBasicBlockRef header) {
  BlockSummary loop = {0};
  Table seen = {0};
  BasicBlockList stack = {0};
  table_add(arena, &seen, latch);
  PUSH(arena, stack, latch);
  while (stack.count && !loop.summary.is_opaque) {
    LLVMBasicBlockRef ref = stack.items[--stack.count];
    const BlockSummary *block = table_get(blocks, ref);
    Summary usual = block->summary;
    usual.is_opaque &= !block->is_optional;
    if (!block->is_optional || !block->is_firm) add_summary(&loop.summary, &usual);
    loop.is_optional |= block->is_optional;
    loop.has_arrays |= block->has_arrays;
    loop.has_bent_index |= block->has_bent_index;
    if (ref == header) continue;
    loop.summary.has_loop |= table_get(headers, ref) != NULL;
    EACH_USE(use, LLVMBasicBlockAsValue(ref)) {
      LLVMValueRef jump = LLVMIsAInstruction(LLVMGetUser(use));
      LLVMBasicBlockRef next = jump ? way_through(ref, LLVMGetInstructionParent(jump)) : NULL;
      if (next && next != header && !table_get(&seen, next)) continue;
      if (jump && table_add(arena, &seen, LLVMGetInstructionParent(jump)))
        PUSH(arena, stack, LLVMGetInstructionParent(jump));
    }
  }
  return loop;
}

/* Whether the loop of the back edge holds the header of another. */
static bool holds_loop(Arena *arena, const Table *headers, LLVMBasicBlockRef latch, LLVMBasicBlockRef header) {
  Table seen = {0};
  BasicBlockList stack = {0};
  table_add(arena, &seen, header);
  if (table_add(arena, &seen, latch)) PUSH(arena, stack, latch);
  while (stack.count) {
    LLVMBasicBlockRef ref = stack.items[--stack.count];
    if (table_get(headers, ref)) return true;
    EACH_USE(use, LLVMBasicBlockAsValue(ref)) {
      LLVMValueRef jump = LLVMIsAInstruction(LLVMGetUser(use));
      if (jump && table_add(arena, &seen, LLVMGetInstructionParent(jump)))
        PUSH(arena, stack, LLVMGetInstructionParent(jump));
    }
  }
  return false;
}

bool survey_has_any_nest(Survey *survey, LLVMValueRef function) {
  BasicBlockList ends = find_back_edges(survey->arena, function);
  Table headers = {0};
  for (int i = 1; i < ends.count; i += 2) table_add(survey->arena, &headers, ends.items[i]);
  for (int i = 0; i < ends.count; i += 2)
    if (holds_loop(survey->arena, &headers, ends.items[i], ends.items[i + 1])) return true;
  return false;
}

uint64_t local_bytes(LLVMValueRef local) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(local)));
  LLVMTypeRef type = LLVMGetAllocatedType(local);
  if (LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind || LLVMGetTypeKind(type) == LLVMTargetExtTypeKind ||
      (LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMCountStructElementTypes(type) &&
       LLVMGetTypeKind(LLVMStructGetTypeAtIndex(type, 0)) == LLVMScalableVectorTypeKind))
    return 0;
  return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type) * LLVMConstIntGetZExtValue(LLVMGetOperand(local, 0));
}

static bool has_frame(LLVMValueRef function) {
  enum { TWO_REGISTERS = 16 };
  EACH_INSTRUCTION(local, LLVMGetEntryBasicBlock(function))
    if (is_static_alloca(local) &&
        (local_bytes(local) > TWO_REGISTERS || LLVMGetTypeKind(LLVMGetAllocatedType(local)) == LLVMArrayTypeKind))
      return true;
  return false;
}

static void find_loops(Arena *arena, LLVMValueRef function, const Table *blocks, Summary *total) {
  BasicBlockList ends = find_back_edges(arena, function);
  Table headers = {0}, counted = {0};
  for (int i = 1; i < ends.count; i += 2) table_add(arena, &headers, ends.items[i]);
  for (int i = 0; i < ends.count; i += 2) {
    BlockSummary loop = summarize_loop(arena, blocks, &headers, ends.items[i], ends.items[i + 1]);
    total->has_loop = true;
    bool works_on_variables = loop.summary.has_floats && (loop.summary.has_slow_step || loop.summary.has_loop);
    if (loop.summary.is_opaque || !(loop.has_arrays || works_on_variables)) continue;
    if (loop.is_optional && loop.summary.has_loop && loop.summary.has_floats)
      total->has_own_work = total->has_float_loop = true;
    if (loop.is_optional) continue;
    bool is_new = table_add(arena, &counted, ends.items[i + 1]);
    total->array_loops += is_new;
    bool computes = loop.summary.computes || loop.summary.copies;
    total->own_loops += is_new && computes;
    total->has_computing_loop |= loop.summary.computes || loop.summary.combines;
    total->has_float_loop |= loop.summary.has_floats;
    total->has_own_work |= loop.summary.has_slow_step || (loop.has_bent_index && computes) ||
                           (loop.summary.has_loop && (loop.summary.computes || loop.summary.indexes));
    total->has_nest |= loop.summary.has_loop;
  }
}

static const Summary *summarize(Survey *survey, LLVMValueRef function, int depth) {
  Summary *summary = table_get(&survey->functions, function);
  if (summary) return summary;
  summary = NEW(survey->arena, Summary);
  summary->is_recursive = true;
  table_put(survey->arena, &survey->functions, function, summary);
  Table blocks = {0};
  Summary total = {.is_optional = true};
  EACH_BLOCK(ref, function) {
    BlockSummary block = summarize_block(survey, function, ref, depth);
    total.is_optional &= block.is_optional || !block.summary.is_opaque;
    table_put(survey->arena, &blocks, ref, arena_copy(survey->arena, &block, sizeof block));
    add_summary(&total, &block.summary);
    EACH_INSTRUCTION(instruction, ref)
      total.is_recursive |= is_call(instruction) && called_body(LLVMGetCalledValue(instruction)) == function;
  }
  find_loops(survey->arena, function, &blocks, &total);
  total.may_recurse |= total.is_recursive;
  total.has_frame = has_frame(function);
  *summary = total;
  return summary;
}

const Summary *survey_summary(Survey *survey, LLVMValueRef function) { return summarize(survey, function, 0); }

static bool allocates_itself(LLVMValueRef function) {
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block)
      if (is_allocation_call(instruction) && !LLVMIsAConstant(LLVMGetOperand(instruction, 0))) return true;
  return false;
}

bool survey_is_numerical(Survey *survey, LLVMValueRef function) {
  const Summary *summary = survey_summary(survey, function);
  return summary->has_float_loop || (summary->allocates && summary->releases) ||
         (summary->has_nest && summary->size <= LARGE_FUNCTION);
}

bool survey_is_promising(Survey *survey, LLVMValueRef function, bool force) {
  const Summary *summary = survey_summary(survey, function);
  if (force) return summary->has_loop || summary->copies;
  if (summary->array_loops && (is_team_function(function) || may_be_collapsed(survey->arena, function))) return true;
  /* Whatever its loops do, they may overrun that allocation. */
  if (summary->array_loops && summary->allocates && allocates_itself(function)) return true;
  if (!survey_is_numerical(survey, function) &&
      summary->size > MIN(LARGE_FUNCTION, INSTRUCTIONS_PER_LOOP * summary->array_loops))
    return false;
  if (summary->has_own_work) return true;
  if (!summary->has_computing_loop) return false;
  if (summary->own_loops >= 2) return true;
  if (!summary->allocates && !summary->has_local_array) return false;
  return (summary->array_loops >= 2 && (summary->releases || summary->has_local_array)) || summary->copies;
}

bool survey_is_plain_callee(Survey *survey, LLVMValueRef caller, LLVMValueRef callee) {
  callee = LLVMIsAFunction(callee) ? survey_inlinable(survey, caller, callee) : NULL;
  return callee && !survey_summary(survey, callee)->is_opaque;
}

bool survey_stays_call(Survey *survey, LLVMValueRef caller, LLVMValueRef call) {
  return is_call(call) && classify_call(call) == CALL_OPAQUE && !LLVMIsAIntrinsicInst(call) &&
         !survey_is_plain_callee(survey, caller, LLVMGetCalledValue(call));
}

bool survey_has_loop(Survey *survey, LLVMValueRef function) { return survey_summary(survey, function)->has_loop; }

bool survey_may_recurse(Survey *survey, LLVMValueRef function) { return survey_summary(survey, function)->may_recurse; }

bool survey_could_serve_others(Survey *survey, LLVMValueRef function) {
  const Summary *summary = survey_summary(survey, function);
  /* A timer stays opaque, but a loop that keeps a sparse matrix must see that it writes nothing. */
  bool is_wrapper = !summary->has_loop && summary->has_floats && summary->size <= SMALL_OPAQUE_SIZE;
  return (!summary->stays_opaque || is_wrapper) && !summary->is_recursive && summary->size <= MAX_INLINED_SIZE &&
         !has_function_attribute(function, "noinline");
}

bool survey_crosses_files(Survey *survey, LLVMValueRef function) {
  return survey_summary(survey, function)->crosses_files;
}

bool survey_is_recursive(Survey *survey, LLVMValueRef function) {
  return survey_summary(survey, function)->is_recursive;
}

bool survey_has_float_loop(Survey *survey, LLVMValueRef function) {
  return survey_summary(survey, function)->has_float_loop;
}

bool survey_has_chain(Survey *survey, LLVMValueRef function) {
  const Summary *summary = survey_summary(survey, function);
  return summary->forks && summary->shared_loops > 1;
}
