/* What LLVM knows of the processor. */
#ifndef SLUICE_BRIDGE_TARGET_H
#define SLUICE_BRIDGE_TARGET_H

#include "sluice/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int vector_bits, vector_registers, line_bytes; /* 0 where the target does not say. */
  bool has_masked_memory;
  const char *processor; /* The one to tune for. It lives as long as the function. */
} HostTarget;

HostTarget host_target(Host *host, LLVMValueRef function);

#ifdef __cplusplus
}
#endif

#endif
