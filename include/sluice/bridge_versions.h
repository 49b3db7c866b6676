/* What the versions of LLVM spell differently in their IR, or lack in their C API. */
#ifndef SLUICE_BRIDGE_VERSIONS_H
#define SLUICE_BRIDGE_VERSIONS_H

#include "sluice/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the IR says that the operands of an `icmp` have the same sign. */
bool compares_same_signs(LLVMValueRef comparison);
/* The constant for which a switch goes to that successor, from 1. */
LLVMValueRef switch_case_value(LLVMValueRef branch, int successor);
/* The module's global of that name, which is declared as such a function if there is none. */
LLVMValueRef declare_function(LLVMModuleRef module, const char *name, LLVMTypeRef type);
/* Splits the vectors of the copy into their elements, in loads and stores too. */
void scratch_scalarize(Scratch *scratch);
/* The `memory` attribute that LLVM gives to malloc, as text. */
const char *effects_of_allocation(void);
/* Whether `llvm.get.fpenv` becomes a call of the math library on a target for which a later LLVM has instructions. */
bool lacks_fp_environment(LLVMModuleRef module);

/* The local whose life a marker starts or ends. */
LLVMValueRef marked_local(LLVMValueRef marker);
void build_lifetime_start(LLVMBuilderRef builder, LLVMValueRef local);
void build_lifetime_end(LLVMBuilderRef builder, LLVMValueRef local);
/* Calls a masked load, store, gather or scatter of `type`. The three arguments do not include the alignment. */
LLVMValueRef build_masked_access(LLVMBuilderRef builder, const char *intrinsic, LLVMTypeRef type,
                                 LLVMValueRef *arguments, int address_at, int alignment);

#ifdef __cplusplus
}
#endif

#endif
