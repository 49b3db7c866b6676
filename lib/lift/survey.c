/* Decides which functions are worth copying at all. Most are not, and cost one walk over their instructions. */
#include "survey.h"

enum { MAX_INLINED_SIZE = 3000, MAX_SURVEY_DEPTH = 40, SMALL_OPAQUE_SIZE = 60 };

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
  if (LLVMGetGC(function)) return "it is garbage collected";
  return is_opted_out(function) ? "it is annotated sluice.off" : NULL;
}

static const Summary *summarize(Survey *survey, LLVMValueRef function, int depth);

static LLVMValueRef inlinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee, int depth) {
  if (callee && LLVMIsAGlobalAlias(callee) && LLVMGetLinkage(callee) != LLVMWeakAnyLinkage) return NULL;
  if (!callee || !LLVMIsAFunction(callee) || LLVMIsDeclaration(callee) || depth > MAX_SURVEY_DEPTH) return NULL;
  const Summary *summary = summarize(survey, callee, depth + 1);
  if (summary->is_recursive || summary->size > (summary->is_opaque ? SMALL_OPAQUE_SIZE : MAX_INLINED_SIZE)) {
    /* Opaque parts do not hide the temporaries that a callee shares with its caller. */
    if (summary->is_recursive || summary->size > MAX_INLINED_SIZE || !summary->array_loops) return NULL;
  }
  bool is_elsewhere = LLVMGetLinkage(callee) == LLVMAvailableExternallyLinkage;
  return (is_elsewhere || !survey_objection(survey, callee)) && can_inline(caller, callee) ? callee : NULL;
}

LLVMValueRef survey_inlinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee) {
  return inlinable(survey, caller, callee, 0);
}

static bool is_error_path(LLVMBasicBlockRef block) {
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  if (LLVMIsAInvokeInst(last)) last = LLVMGetFirstInstruction(LLVMGetNormalDest(last));
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
  return LLVMIsAUnreachableInst(last) || LLVMIsAResumeInst(last) || LLVMIsALandingPadInst(first);
}

/* What one block adds to the summary. `array_loops` counts the loops of its callees. */
typedef struct {
  Summary summary;
  bool has_arrays, has_math;
} BlockSummary;

static void add_summary(Summary *total, const Summary *part) {
  total->size = MIN(total->size + part->size, 1 << 24);
  total->array_loops = MIN(total->array_loops + part->array_loops, 1 << 24);
  total->copies = MIN(total->copies + part->copies, 1 << 24);
  total->has_nest |= part->has_nest;
  total->has_loop |= part->has_loop;
  total->has_math_loop |= part->has_math_loop;
  total->allocates |= part->allocates;
  total->has_local_array |= part->has_local_array;
  total->is_opaque |= part->is_opaque;
  total->may_recurse |= part->may_recurse;
}

static void summarize_call(Survey *survey, LLVMValueRef function, LLVMValueRef call, int depth, BlockSummary *block) {
  Summary *summary = &block->summary;
  CallKind kind = classify_call(call);
  const char *name = callee_name(call);
  summary->allocates |= is_allocation_call(call) || !strcmp(name, "posix_memalign");
  block->has_math |= kind == CALL_PURE && describe_callee(call).cost > 1;
  summary->copies += kind >= CALL_MEMSET && !LLVMIsAConstant(LLVMGetOperand(call, 2));
  if (kind != CALL_OPAQUE || !strncmp(name, "llvm.", 5)) return;
  LLVMValueRef callee = *name ? inlinable(survey, function, LLVMGetCalledValue(call), depth) : NULL;
  if (callee) {
    add_summary(summary, summarize(survey, callee, depth + 1));
    block->has_arrays = true;
  } else {
    summary->is_opaque = summary->may_recurse = true;
  }
}

static BlockSummary summarize_block(Survey *survey, LLVMValueRef function, LLVMBasicBlockRef ref, int depth) {
  BlockSummary block = {0};
  EACH_INSTRUCTION(instruction, ref) {
    block.summary.size++;
    if (is_call(instruction)) summarize_call(survey, function, instruction, depth, &block);
    if (LLVMIsAAllocaInst(instruction))
      block.summary.has_local_array |=
          LLVMGetTypeKind(LLVMGetAllocatedType(instruction)) == LLVMArrayTypeKind || !is_static_alloca(instruction);
    block.has_arrays |= LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
  }
  if (is_error_path(ref)) block = (BlockSummary){.summary.size = block.summary.size};
  return block;
}

/* Takes a jump to an earlier block for a loop over the blocks between, as front ends lay loops out. */
static void find_loops(Arena *arena, LLVMValueRef function, const BlockSummary *blocks, Summary *total) {
  Table numbers = {0};
  int number = 0, latest_start = -1;
  EACH_BLOCK(ref, function) {
    table_put(arena, &numbers, ref, &blocks[number]);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(ref);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      const BlockSummary *start = table_get(&numbers, LLVMGetSuccessor(terminator, i));
      if (!start) continue;
      BlockSummary loop = {0};
      for (const BlockSummary *block = start; block <= &blocks[number]; block++) {
        add_summary(&loop.summary, &block->summary);
        loop.has_arrays |= block->has_arrays;
        loop.has_math |= block->has_math;
      }
      total->has_loop = true;
      if (loop.summary.is_opaque || !loop.has_arrays) continue;
      total->array_loops++;
      total->has_math_loop |= loop.has_math;
      total->has_nest |= loop.summary.has_loop || latest_start >= start - blocks;
      latest_start = (int)(start - blocks);
    }
    number++;
  }
}

static const Summary *summarize(Survey *survey, LLVMValueRef function, int depth) {
  Summary *summary = table_get(&survey->functions, function);
  if (summary) return summary;
  summary = NEW(survey->arena, Summary);
  summary->is_recursive = true;
  table_put(survey->arena, &survey->functions, function, summary);
  BlockSummary *blocks = NEW_ARRAY(survey->arena, BlockSummary, LLVMCountBasicBlocks(function));
  Summary total = {0};
  int number = 0;
  EACH_BLOCK(ref, function) {
    blocks[number] = summarize_block(survey, function, ref, depth);
    add_summary(&total, &blocks[number++].summary);
    EACH_INSTRUCTION(instruction, ref)
      total.is_recursive |= is_call(instruction) && LLVMGetCalledValue(instruction) == function;
  }
  find_loops(survey->arena, function, blocks, &total);
  *summary = total;
  return summary;
}

const Summary *survey_summary(Survey *survey, LLVMValueRef function) { return summarize(survey, function, 0); }

bool survey_is_promising(Survey *survey, LLVMValueRef function, bool force) {
  const Summary *summary = survey_summary(survey, function);
  if (force) return summary->has_loop || summary->copies;
  bool has_temporary = summary->allocates || summary->has_local_array;
  return summary->has_nest || summary->has_math_loop || summary->array_loops >= 2 ||
         (has_temporary && summary->array_loops && summary->copies);
}

bool survey_may_recurse(Survey *survey, LLVMValueRef function) { return survey_summary(survey, function)->may_recurse; }
