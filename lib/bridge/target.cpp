// Questions to the target.
#include "host.h"
#include "sluice/bridge_target.h"

#include <llvm/Analysis/TargetTransformInfo.h>

using namespace llvm;

HostTarget host_target(Host *host, LLVMValueRef function) {
  using TTI = TargetTransformInfo;
  Function &body = *unwrap<Function>(function);
  const TTI &info = host->analyses.getResult<TargetIRAnalysis>(body);
  HostTarget target = {};
  target.vector_bits = int(info.getRegisterBitWidth(TTI::RGK_FixedWidthVector).getFixedValue());
  target.vector_registers = int(info.getNumberOfRegisters(info.getRegisterClassForType(true)));
  target.cache_bytes[0] = int(info.getCacheSize(TTI::CacheLevel::L1D).value_or(0));
  target.cache_bytes[1] = int(info.getCacheSize(TTI::CacheLevel::L2D).value_or(0));
  target.line_bytes = int(info.getCacheLineSize());
  return target;
}
