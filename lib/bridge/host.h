// The compiler that runs the pass, as the files of the bridge share it.
#ifndef SLUICE_BRIDGE_HOST_H
#define SLUICE_BRIDGE_HOST_H

#include "sluice/bridge.h"

#include <llvm/IR/PassManager.h>

struct Host {
  llvm::FunctionAnalysisManager &analyses;
};

#endif
