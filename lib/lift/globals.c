/* What the user's module shows of the contents of its tables. */
#include "cfg.h"

static bool is_only_read(LLVMValueRef address, int hops) {
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_step =
        LLVMIsAGetElementPtrInst(user) || (LLVMIsAConstantExpr(user) && LLVMGetConstOpcode(user) == LLVMGetElementPtr);
    if (is_step ? !hops || !is_only_read(user, hops - 1) : !LLVMIsALoadInst(user) || LLVMGetVolatile(user))
      return false;
  }
  return true;
}

LLVMValueRef likely_contents(Scratch *scratch, LLVMValueRef object) {
  enum { MAX_HOPS = 4 };
  LLVMValueRef global = LLVMIsAGlobalVariable(object) ? LLVMIsAGlobalVariable(scratch_original(scratch, object)) : NULL;
  LLVMLinkage linkage = global ? LLVMGetLinkage(global) : LLVMExternalWeakLinkage;
  bool is_defined = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage ||
                    linkage == LLVMLinkOnceODRLinkage || linkage == LLVMExternalLinkage;
  return is_defined && !LLVMIsExternallyInitialized(global) &&
                 (LLVMIsGlobalConstant(global) || is_only_read(global, MAX_HOPS))
             ? LLVMGetInitializer(global)
             : NULL;
}

LLVMValueRef fixed_contents(Scratch *scratch, LLVMValueRef object) {
  LLVMValueRef contents = likely_contents(scratch, object),
               global = contents ? scratch_original(scratch, object) : NULL;
  return global && (LLVMIsGlobalConstant(global) || LLVMGetLinkage(global) == LLVMInternalLinkage) ? contents : NULL;
}

static bool reaches_address(LLVMValueRef value, int hops) {
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_index =
        LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMIntegerTypeKind &&
        (LLVMIsABinaryOperator(user) || LLVMIsACastInst(user) || LLVMIsASelectInst(user) || LLVMIsAIntrinsicInst(user));
    if (LLVMIsAGetElementPtrInst(user) || (is_index && hops && reaches_address(user, hops - 1))) return true;
  }
  return false;
}

bool feeds_subscript(LLVMValueRef value) {
  enum { MAX_HOPS = 8 };
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind && reaches_address(value, MAX_HOPS);
}
