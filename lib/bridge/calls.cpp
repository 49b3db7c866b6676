// Calls through pointers.
#include "scratch.h"

#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

using namespace llvm;

void scratch_guess_callee(Scratch *scratch, LLVMValueRef call, LLVMValueRef callee) {
  promoteCallWithIfThenElse(*unwrap<CallBase>(call), unwrap<Function>(scratch_import(scratch, callee)));
  scratch_changed(scratch);
}
