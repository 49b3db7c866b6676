// Questions to the target.
#include "host.h"
#include "sluice/bridge_target.h"
#include "versions.h"

#include <llvm/Analysis/TargetTransformInfo.h>

using namespace llvm;

HostTarget host_target(Host *host, LLVMValueRef function) {
  using TTI = TargetTransformInfo;
  Function &body = *unwrap<Function>(function);
  const TTI &info = host->analyses.getResult<TargetIRAnalysis>(body);
  HostTarget target = {};
  target.vector_bits = int(info.getRegisterBitWidth(TTI::RGK_FixedWidthVector).getFixedValue());
  target.vector_registers = int(info.getNumberOfRegisters(info.getRegisterClassForType(true)));
  auto *vector = FixedVectorType::get(Type::getFloatTy(body.getContext()), 8);
  target.has_masked_memory = hasMaskedMemory(info, vector, Align(4));
  Attribute tuned = body.getFnAttribute("tune-cpu");
  StringRef processor = (tuned.isValid() ? tuned : body.getFnAttribute("target-cpu")).getValueAsString();
  target.processor = processor.empty() ? "" : processor.data();
  target.line_bytes = int(info.getCacheLineSize());
  return target;
}
