/* Loops and calls of the user's module, for rewrites that span functions. */
#ifndef SLUICE_BRIDGE_CALLS_H
#define SLUICE_BRIDGE_CALLS_H

#include "sluice/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The header of the outermost loop that holds the block, or null. Call `host_changed` after editing its function. */
LLVMBasicBlockRef host_outermost_header(Host *host, LLVMBasicBlockRef block);
int host_loop_depth(Host *host, LLVMBasicBlockRef block);
/* Whether the address moves by a fixed step in the innermost loop around the access. */
bool host_walks_array(Host *host, LLVMValueRef access, LLVMValueRef address);
void host_changed(Host *host, LLVMValueRef function);

/* Whether `call_on_leaving` can catch every exception that leaves the loop. */
bool can_call_on_leaving(Host *host, LLVMBasicBlockRef header);
/* Calls `cleanup(pointer)` wherever control leaves the loop, and maybe on other paths to those places. */
void call_on_leaving(Host *host, LLVMBasicBlockRef header, LLVMValueRef cleanup, LLVMValueRef pointer);
/* The same two for a copy. */
bool scratch_can_call_on_leaving(Scratch *scratch, LLVMBasicBlockRef header);
void scratch_call_on_leaving(Scratch *scratch, LLVMBasicBlockRef header, LLVMValueRef cleanup, LLVMValueRef pointer);
/* The most iterations of a loop, as 64 bits in its preheader; or null. */
LLVMValueRef scratch_expand_trips(Scratch *scratch, LLVMBasicBlockRef header, bool *is_exact);
/* Whether the call may write, or else touch at all, the object that the pointer points into. */
bool scratch_call_reaches(Scratch *scratch, LLVMValueRef call, LLVMValueRef pointer, bool only_writes);
bool scratch_dominates(Scratch *scratch, LLVMBasicBlockRef first, LLVMBasicBlockRef second);
/* Whether a second body would behave like the first. */
bool can_clone(LLVMValueRef function);
/* A local copy of the function, with a pointer as a further argument. Replaces `values` by their counterparts in it. */
LLVMValueRef clone_with_pointer(LLVMValueRef function, const char *suffix, LLVMValueRef *values, int count);
/* A local copy of the function, in which the arguments have those values that are not null; if there is a list. */
LLVMValueRef clone_with_constants(LLVMValueRef function, const LLVMValueRef *constants);
bool is_sized_copy(LLVMValueRef function);
/* Replaces the call by one of `callee`, with as many of its arguments as that takes before the pointer. */
void redirect_call(LLVMValueRef call, LLVMValueRef callee, LLVMValueRef pointer, bool keeps_attributes);

#ifdef __cplusplus
}
#endif

#endif
