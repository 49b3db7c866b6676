/* Calls of a vector math library: direct ones in register tiles, and elsewhere an offer to LLVM's vectorizer. */
#include "emitter.h"

static bool has_feature(Emitter *emitter, const char *feature) {
  static const char key[] = "target-features";
  LLVMAttributeRef features =
      LLVMGetStringAttributeAtIndex(emitter->function, LLVMAttributeFunctionIndex, key, sizeof key - 1);
  unsigned length = 0;
  const char *list = features ? LLVMGetStringAttributeValue(features, &length) : "";
  return strstr(arena_format(emitter->arena, "%.*s,", (int)length, list),
                arena_format(emitter->arena, "+%s,", feature));
}

/* The letter of the instruction set for vectors of this size, or 0. Wider vectors than the target prefers would be
 * passed in halves. */
static char instruction_set(Emitter *emitter, int bytes) {
  if (bytes == 16) return 'b';
  if (bytes > emitter->state->target->vector_bytes) return 0;
  if (bytes == 32 && has_feature(emitter, "avx")) return has_feature(emitter, "avx2") ? 'd' : 'c';
  return bytes == 64 && has_feature(emitter, "avx512f") ? 'e' : 0;
}

static const char *signature(Emitter *emitter, const Expr *call, int width) {
  return arena_format(emitter->arena, "N%d%s", width, call->count == 1 ? "v" : "vv");
}

/* Null if the library has no function of this width. */
static Value declare_variant(Emitter *emitter, const Expr *call, int width) {
  char letter = instruction_set(emitter, width * type_bytes(call->type));
  if (!letter) return NULL;
  const char *name = arena_format(emitter->arena, "_ZGV%c%s_%s", letter, signature(emitter, call, width),
                                  call->callee->vector_function);
  LLVMTypeRef vector = LLVMVectorType(llvm_type(emitter, call->type), (unsigned)width);
  LLVMTypeRef type = LLVMFunctionType(vector, (LLVMTypeRef[]){vector, vector}, (unsigned)call->count, false);
  Value variant = declare_function(emitter->module, name, type);
  if (!LLVMIsAFunction(variant) || LLVMGlobalGetValueType(variant) != type) return NULL;
  /* A memory attribute of 0 says that the function touches none. */
  static const char *const attributes[] = {"nounwind", "willreturn", "memory"};
  for (int i = 0; i < LENGTH(attributes); i++)
    add_attribute(emitter, variant, LLVMAttributeFunctionIndex, attributes[i], 0);
  return variant;
}

void offer_vector_variants(Emitter *emitter, const Expr *expr, Value call) {
  static const char key[] = "vector-function-abi-variant";
  Text variants = {.arena = emitter->arena};
  for (int bytes = 16; bytes <= 64; bytes *= 2) {
    int width = bytes / type_bytes(expr->type);
    Value variant = declare_variant(emitter, expr, width);
    if (variant)
      text_add(&variants, "%s_ZGV_LLVM_%s_%s(%s)", variants.length ? "," : "", signature(emitter, expr, width),
               expr->callee->name, LLVMGetValueName2(variant, &(size_t){0}));
  }
  if (variants.length)
    LLVMAddCallSiteAttribute(
        call, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(emitter->context, key, sizeof key - 1, variants.data, (unsigned)variants.length));
}

Value emit_vector_math(Emitter *emitter, const Expr *expr, LLVMTypeRef type, const Value *operands) {
  LLVMBuilderRef builder = emitter->builder;
  int width = (int)LLVMGetVectorSize(type);
  Value variant = declare_variant(emitter, expr, width), frozen[MAX_OPERANDS], lanes[MAX_OPERANDS];
  /* Lanes outside the domain may hold poison. */
  for (int i = 0; i < expr->count; i++) frozen[i] = LLVMBuildFreeze(builder, operands[i], "");
  if (variant)
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(variant), variant, frozen, (unsigned)expr->count, "");
  Value scalar = LLVMGetCalledValue(expr->callee->call), result = LLVMGetPoison(type);
  for (int lane = 0; lane < width; lane++) {
    Value position = index_constant(emitter, lane);
    for (int i = 0; i < expr->count; i++) lanes[i] = LLVMBuildExtractElement(builder, frozen[i], position, "");
    Value call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(scalar), scalar, lanes, (unsigned)expr->count, "");
    add_attribute(emitter, call, LLVMAttributeFunctionIndex, "memory", 0);
    result = LLVMBuildInsertElement(builder, result, call, position, "");
  }
  return result;
}
