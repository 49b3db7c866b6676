/* The part of the bridge that only Fortran needs. */
#ifndef SLUICE_BRIDGE_FORTRAN_H
#define SLUICE_BRIDGE_FORTRAN_H

#include "sluice/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each value that is known as a specialized procedure begins has a function, which is named by this, a number, a dot
 * and the value's name. The test passes it the value. The body calls it for that, with a lower bound if one is known.
 */
#define ENTRY_VALUE "sluice.entry."

/* Moves the body of an outermost loop into a new function, which it gives; or null. The locals that only the body uses
 * go with it if each iteration sets them anew, as it does those for which `is_temporary` holds. */
LLVMValueRef extract_loop_body(Host *host, LLVMBasicBlockRef header, bool (*is_temporary)(LLVMValueRef));
bool can_append_original(Scratch *scratch);
/* Moves all blocks of the function in front of a block of another. */
void move_blocks_before(LLVMValueRef function, LLVMBasicBlockRef block);
/* Ends the empty block with the body that the function had in the user's module. If that fails, the block has no
 * end, which the verifier will see. */
void scratch_append_original(Scratch *scratch, LLVMBasicBlockRef block);
/* The pointer without its constant offsets, which are added up in `offset`. */
LLVMValueRef strip_offsets(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset);
/* The name of the type in an access's tag for type-based alias analysis, or of the root above it; or "". */
const char *access_type_name(LLVMValueRef access);
const char *access_root_name(LLVMValueRef access);
/* Makes a tag that says nothing about aliasing. Each name has its own root, as tags under one root are disjoint. */
LLVMValueRef unrelated_access_tag(LLVMContextRef context, const char *name);

#ifdef __cplusplus
}
#endif

#endif
