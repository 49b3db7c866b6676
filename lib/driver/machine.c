/* Asks the host what it knows of the processor. */
#include "driver.h"
#include "sluice/bridge_target.h"

Machine target_of(Host *host, LLVMValueRef function) {
  HostTarget known = host_target(host, function);
  Machine machine = {MAX(known.vector_bits / 8, 8), MAX(known.vector_registers, 8), .line_bytes = known.line_bytes,
                     .has_masked_memory = known.has_masked_memory};
  return complete_machine(machine, known.processor);
}
