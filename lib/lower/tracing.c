/* What a traced program says on standard error: why a guard took the fallback, or that it passed. Each guard says each
 * of the two only once. */
#include "emitter.h"

static Value new_flag(Emitter *emitter) {
  LLVMTypeRef byte = LLVMInt8TypeInContext(emitter->context);
  Value flag = LLVMAddGlobal(emitter->module, byte, "sluice.traced");
  LLVMSetInitializer(flag, LLVMConstNull(byte));
  LLVMSetLinkage(flag, LLVMPrivateLinkage);
  return flag;
}

/* Prints the message unless the flag is set, sets the flag, and jumps to `next`. */
static void say_once(Emitter *emitter, Value flag, const char *place, const char *text, LLVMBasicBlockRef next) {
  LLVMBuilderRef builder = emitter->builder;
  const char *message = arena_format(emitter->arena, "sluice: %s: %s\n", place, text);
  Value before =
      LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpXchg, flag, LLVMConstInt(LLVMGlobalGetValueType(flag), 1, false),
                         LLVMAtomicOrderingMonotonic, false);
  continue_if(emitter, LLVMBuildIsNull(builder, before, ""), next);
  Value arguments[] = {LLVMConstInt(c_int_type(emitter), 2, false),
                       LLVMBuildGlobalString(builder, message, "sluice.why"),
                       LLVMConstInt(emitter->size, strlen(message), false)};
  if (!module_claims_name(LLVMGetGlobalParent(scratch_source(emitter->scratch)), "write"))
    call_keeping_errno(emitter, "write", emitter->size, arguments, 3);
  LLVMBuildBr(builder, next);
}

LLVMBasicBlockRef tracing_block(Emitter *emitter, const char *failure, Location location) {
  LLVMBasicBlockRef resume = current_block(emitter), trace = new_block(emitter, "sluice.trace");
  if (!emitter->has_traced) emitter->has_traced = new_flag(emitter);
  if (!location.line) location = emitter->state->location;
  const char *place =
      location.line ? arena_format(emitter->arena, "%s:%d", location.file, location.line) : emitter->state->function;
  LLVMPositionBuilderAtEnd(emitter->builder, trace);
  say_once(emitter, emitter->has_traced, place, failure, emitter->fallback);
  LLVMPositionBuilderAtEnd(emitter->builder, resume);
  return trace;
}

void trace_entry(Emitter *emitter) {
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  say_once(emitter, new_flag(emitter), emitter->state->function, "the new code runs", next);
  continue_in(emitter, next);
}
