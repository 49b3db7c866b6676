/* Early copies, which carry a function to the link as Sluice sees it when it compiles one file.
 *
 * By the time of the link, LLVM has rotated, unrolled and vectorized a function, and Sluice may have put a guard in it.
 * So under LTO each function gets a copy that the passes leave alone. Copies are `available_externally` and nothing but
 * other copies calls them: a link without the plugin drops them. */
#ifndef SLUICE_BRIDGE_LINK_H
#define SLUICE_BRIDGE_LINK_H

#include "sluice/bridge.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Begins the name of each function attribute that is meant for the link, and that it removes. */
#define LINK_ATTRIBUTE "sluice-"

/* The attribute by which a copy for constant sizes, or a step of a time loop, names its function. */
#define GENERAL_ATTRIBUTE "sluice.general"

/* ---- Before the link ---- */

/* A text that no other file of a program has, or else "". The caller frees it. */
char *identify_file(LLVMModuleRef module);
/* Null if the function can have none. ThinLTO brings a copy that is offered to the files that call its function. */
LLVMValueRef make_early_copy(LLVMValueRef function, bool is_offered, const char *file);
/* Makes the copies call each other, and keeps them from the passes until `seal_early_copies`. */
void hold_early_copies(LLVMModuleRef module);
/* Ties each copy to what the passes have left of its function. */
void seal_early_copies(LLVMModuleRef module);

/* ---- At the link ---- */

/* Drops the copies that cannot be used, and makes the others local. Tells whether the module had any. */
bool open_early_copies(LLVMModuleRef module);
bool is_early_copy(LLVMValueRef function);
/* The name of the function that a copy was made from, or else the global's own. */
const char *source_symbol(LLVMValueRef global);
bool are_from_different_files(LLVMValueRef copy, LLVMValueRef other);
/* The definition that a call of this global is known to run, through aliases and as its early copy if it has one. */
LLVMValueRef called_body(LLVMValueRef global);
/* Whether the function has an early copy that may take the place of its body. */
bool can_rewind(LLVMValueRef function);
void rewind_function(LLVMValueRef function);
/* Drops the copies that no rewound function needs. */
void close_early_copies(LLVMModuleRef module);

/* Whether a declaration could be defined in another file of the program, and not in the C or C++ library. */
bool may_be_in_other_file(LLVMValueRef global);

#ifdef __cplusplus
}
#endif

#endif
