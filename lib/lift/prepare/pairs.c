/* Complex numbers, as clang gives them. The calling convention turns two floats into a short vector, and a product
 * whose parts are both NaN is computed again by the run-time library, which returns both parts at once. */
#include "prepare.h"
#include "sluice/bridge_versions.h"

bool is_complex_product(LLVMValueRef call) {
  const char *name = callee_name(call);
  if (!LLVMIsACallInst(call) || (strcmp(name, "__mulsc3") != 0 && strcmp(name, "__muldc3") != 0) ||
      !LLVMIsDeclaration(LLVMGetCalledValue(call)) || LLVMGetNumArgOperands(call) != 4)
    return false;
  LLVMTypeRef pair = LLVMTypeOf(call), part = LLVMTypeOf(LLVMGetOperand(call, 0));
  if (LLVMGetTypeKind(pair) == LLVMVectorTypeKind)
    return LLVMGetVectorSize(pair) == 2 && LLVMGetElementType(pair) == part;
  return LLVMGetTypeKind(pair) == LLVMStructTypeKind && LLVMCountStructElementTypes(pair) == 2 &&
         LLVMStructGetTypeAtIndex(pair, 0) == part && LLVMStructGetTypeAtIndex(pair, 1) == part;
}

/* A function that touches no memory, and gives one part of the library's product. */
static LLVMValueRef part_of_product(Arena *arena, LLVMValueRef call, unsigned part) {
  LLVMValueRef product = LLVMGetCalledValue(call);
  LLVMModuleRef module = LLVMGetGlobalParent(product);
  const char *name = arena_format(arena, RARE_PREFIX "%s.%u", callee_name(call), part);
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (function) return function;
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef real = LLVMTypeOf(LLVMGetOperand(call, 0));
  function = LLVMAddFunction(module, name, LLVMFunctionType(real, (LLVMTypeRef[]){real, real, real, real}, 4, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  /* As a number, `memory` says that there is no access. */
  static const char *const attributes[] = {"memory", "nounwind", "willreturn", "cold"};
  for (int i = 0; i < LENGTH(attributes); i++) add_function_attribute(function, attributes[i], 0);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMValueRef factors[4];
  LLVMGetParams(function, factors);
  LLVMValueRef pair = LLVMBuildCall2(builder, LLVMGlobalGetValueType(product), product, factors, 4, "");
  LLVMSetInstructionCallConv(pair, LLVMGetInstructionCallConv(call));
  LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(context), part, false);
  LLVMBuildRet(builder, LLVMGetTypeKind(LLVMTypeOf(pair)) == LLVMVectorTypeKind
                            ? LLVMBuildExtractElement(builder, pair, index, "")
                            : LLVMBuildExtractValue(builder, pair, part, ""));
  LLVMDisposeBuilder(builder);
  return function;
}

static void split_product(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef pair = LLVMGetPoison(LLVMTypeOf(call)), factors[4];
  for (int i = 0; i < LENGTH(factors); i++) factors[i] = LLVMGetOperand(call, i);
  LLVMPositionBuilderBefore(builder, call);
  for (unsigned part = 0; part < 2; part++) {
    LLVMValueRef function = part_of_product(arena, call, part);
    LLVMValueRef value = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, factors, 4, "");
    LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(call))), part, false);
    pair = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVectorTypeKind
               ? LLVMBuildInsertElement(builder, pair, value, index, "")
               : LLVMBuildInsertValue(builder, pair, value, part, "");
  }
  LLVMReplaceAllUsesWith(call, pair);
  LLVMInstructionEraseFromParent(call);
}

static LLVMTypeRef moved_type(LLVMValueRef instruction) {
  return LLVMTypeOf(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
}

static bool has_vector(LLVMValueRef instruction) {
  return LLVMGetTypeKind(moved_type(instruction)) == LLVMVectorTypeKind;
}

/* Vectors that the programmer computes with stay as they are. */
static bool only_moves_pair(LLVMValueRef instruction) {
  LLVMTypeRef type = moved_type(instruction);
  return LLVMGetVectorSize(type) == 2 && LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMFloatTypeKind &&
         !LLVMIsABinaryOperator(instruction);
}

void split_pairs(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  ValueList products = collect_instructions(arena, scratch_function(scratch), is_complex_product);
  EACH(product, products) split_product(arena, builder, product);
  if (products.count) scratch_changed(scratch);
  ValueList vectors = collect_instructions(arena, scratch_function(scratch), has_vector);
  bool only_pairs = vectors.count > 0;
  EACH(vector, vectors) only_pairs &= only_moves_pair(vector);
  if (only_pairs) scratch_scalarize(scratch);
}
