/* Calls of the C library and the thread runtime. They follow the target's ABI, and the program must not notice them:
 * those that could change errno put it back. */
#include "emitter.h"

LLVMTypeRef c_int_type(Emitter *emitter) {
  return LLVMIntTypeInContext(emitter->context, (unsigned)library_int_bits(emitter->module));
}

Value call_library(Emitter *emitter, const char *name, LLVMTypeRef result, Value *arguments, int count) {
  LLVMTypeRef *parameters = NEW_ARRAY(emitter->arena, LLVMTypeRef, count + 1);
  for (int i = 0; i < count; i++) parameters[i] = LLVMTypeOf(arguments[i]);
  LLVMTypeRef type =
      LLVMFunctionType(result ? result : LLVMVoidTypeInContext(emitter->context), parameters, (unsigned)count, false);
  Value callee = declare_function(emitter->module, name, type);
  Value call = LLVMBuildCall2(emitter->builder, type, callee, arguments, (unsigned)count, "");
  add_attribute(emitter, call, LLVMAttributeFunctionIndex, "nounwind", 0);
  /* No such argument is negative, so both extensions give the same. */
  unsigned extension = LLVMIsDeclaration(callee) ? library_int_extension(emitter->module, false) : 0;
  for (int i = 0; extension && i < count; i++)
    if (parameters[i] == LLVMInt32TypeInContext(emitter->context))
      LLVMAddCallSiteAttribute(call, (unsigned)i + 1, LLVMCreateEnumAttribute(emitter->context, extension, 0));
  return call;
}

Value errno_address(Emitter *emitter) {
  const char *name = errno_function(emitter->module);
  Value address = name ? call_library(emitter, name, emitter->pointer, NULL, 0) : NULL;
  /* A memory attribute of 0 says that it touches none, as the library's header does. */
  if (address) add_attribute(emitter, address, LLVMAttributeFunctionIndex, "memory", 0);
  if (address) add_attribute(emitter, address, LLVMAttributeFunctionIndex, "willreturn", 0);
  return address;
}

SavedErrno save_errno(Emitter *emitter) {
  Value address = errno_address(emitter);
  if (!address) return (SavedErrno){0};
  Value value = LLVMBuildLoad2(emitter->builder, c_int_type(emitter), address, "");
  LLVMSetVolatile(value, true);
  return (SavedErrno){address, value};
}

void restore_errno(Emitter *emitter, SavedErrno saved) {
  if (saved.address) LLVMSetVolatile(LLVMBuildStore(emitter->builder, saved.value, saved.address), true);
}

Value call_keeping_errno(Emitter *emitter, const char *name, LLVMTypeRef result, Value *arguments, int count) {
  SavedErrno saved = save_errno(emitter);
  Value call = call_library(emitter, name, result, arguments, count);
  restore_errno(emitter, saved);
  return call;
}

int64_t largest_size(Emitter *emitter) { return INT64_MAX >> (64 - LLVMGetIntTypeWidth(emitter->size)); }

Value emit_malloc(Emitter *emitter, Value bytes) {
  emitter->lacks_heap |= !emitter->state->may_use_heap;
  emitter->has_failed |= emitter->lacks_heap;
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.allocated");
  continue_if(emitter, build_compare(emitter, LLVMIntULE, bytes, index_constant(emitter, largest_size(emitter))),
              after);
  Value size = LLVMBuildTruncOrBitCast(emitter->builder, bytes, emitter->size, "");
  Value memory = call_keeping_errno(emitter, "malloc", emitter->pointer, &size, 1);
  LLVMBasicBlockRef called = current_block(emitter);
  continue_in(emitter, after);
  return called == before ? memory : build_phi(emitter, LLVMConstNull(emitter->pointer), before, memory, called);
}

void emit_release(Emitter *emitter, const char *name, Value memory) {
  LLVMBasicBlockRef after = new_block(emitter, "sluice.released");
  continue_if(emitter, LLVMBuildIsNotNull(emitter->builder, memory, ""), after);
  call_keeping_errno(emitter, name, NULL, &memory, 1);
  continue_in(emitter, after);
}

Value is_linked(Emitter *emitter, const char *name, LLVMTypeRef type) {
  Value function = LLVMGetNamedFunction(emitter->module, name);
  if (!function) {
    function = LLVMAddFunction(emitter->module, name, type);
    LLVMSetLinkage(function, LLVMExternalWeakLinkage);
  }
  return LLVMBuildIsNotNull(emitter->builder, function, "");
}
