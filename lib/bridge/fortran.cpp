// Questions and edits for the specialization of Fortran.
#include "scratch.h"
#include "sluice/bridge_fortran.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

bool can_append_original(Scratch *scratch) {
  Function &original = *scratch->original;
  for (Instruction &instruction : instructions(original))
    if (const auto *call = dyn_cast<CallInst>(&instruction))
      if (call->isMustTailCall() || call->getIntrinsicID() == Intrinsic::localescape) return false;
  return !original.isVarArg() && !original.hasPersonalityFn();
}

void move_blocks_before(LLVMValueRef function, LLVMBasicBlockRef block) {
  unwrap(block)->getParent()->splice(unwrap(block)->getIterator(), unwrap<Function>(function));
}

void scratch_append_original(Scratch *scratch, LLVMBasicBlockRef block) {
  Function &copy = *scratch->copy;
  Function *original = Function::Create(copy.getFunctionType(), GlobalValue::ExternalLinkage, copy.getAddressSpace(),
                                        "sluice.original", scratch->module.get());
  scratch->originals[original] = scratch->original;
  IRBuilder<> builder(unwrap(block));
  if (DISubprogram *subprogram = copy.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(copy.getContext(), subprogram->getLine(), 0, subprogram));
  CallInst *call = builder.CreateCall(original, SmallVector<Value *>(make_pointer_range(copy.args())));
  call->setCallingConv(copy.getCallingConv());
  if (call->getType()->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(call);
  if (!scratch_inline(scratch, wrap(call))) call->getParent()->getTerminator()->eraseFromParent();
}

LLVMValueRef strip_offsets(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset) {
  const DataLayout &layout = unwrap(module)->getDataLayout();
  APInt bytes(layout.getIndexTypeSizeInBits(unwrap(pointer)->getType()), 0);
  Value *root = unwrap(pointer)->stripAndAccumulateConstantOffsets(layout, bytes, true);
  *offset = bytes.getSExtValue();
  return wrap(root);
}

static const MDNode *operandOf(const MDNode *node, unsigned index) {
  return node && node->getNumOperands() > index ? dyn_cast_or_null<MDNode>(node->getOperand(index)) : nullptr;
}

static const MDNode *accessType(LLVMValueRef access) {
  return operandOf(unwrap<Instruction>(access)->getMetadata(LLVMContext::MD_tbaa), 1);
}

// The strings of metadata end in a zero.
static const char *nameOfType(const MDNode *type) {
  const auto *name = type && type->getNumOperands() ? dyn_cast_or_null<MDString>(type->getOperand(0)) : nullptr;
  return name ? name->getString().data() : "";
}

const char *access_type_name(LLVMValueRef access) { return nameOfType(accessType(access)); }

const char *access_root_name(LLVMValueRef access) {
  const MDNode *type = accessType(access);
  while (const MDNode *parent = operandOf(type, 1)) type = parent;
  return nameOfType(type);
}

LLVMValueRef unrelated_access_tag(LLVMContextRef context, const char *name) {
  MDBuilder builder(*unwrap(context));
  MDNode *type = builder.createTBAAScalarTypeNode(name, builder.createTBAARoot(std::string("Sluice: ") + name));
  return wrap(MetadataAsValue::get(*unwrap(context), builder.createTBAAStructTagNode(type, type, 0)));
}
