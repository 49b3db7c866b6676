/* What LLVM knows of the processor. */
#ifndef SLUICE_BRIDGE_TARGET_H
#define SLUICE_BRIDGE_TARGET_H

#include "sluice/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int vector_bits, vector_registers, cache_bytes[2], line_bytes; /* 0 where the target does not say. */
} HostTarget;

HostTarget host_target(Host *host, LLVMValueRef function);

#ifdef __cplusplus
}
#endif

#endif
