/* Asks the host what it knows of the processor. */
#include "driver.h"
#include "sluice/bridge_target.h"

Target target_of(Host *host, LLVMValueRef function) {
  HostTarget known = host_target(host, function);
  Target target = {MAX(known.vector_bits / 8, 8),
                   MAX(known.vector_registers, 8),
                   {known.cache_bytes[0], known.cache_bytes[1]},
                   known.line_bytes ? known.line_bytes : 64};
  if (!target.cache_bytes[0]) target.cache_bytes[0] = 32 << 10;
  if (!target.cache_bytes[1]) target.cache_bytes[1] = 256 << 10;
  return target;
}
