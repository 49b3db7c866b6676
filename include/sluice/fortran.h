/* Code that flang made. Its scratch copy is specialized for the usual arguments, and so comes to look like C. */
#ifndef SLUICE_FORTRAN_H
#define SLUICE_FORTRAN_H

#include "sluice/lift.h"

bool is_fortran(LLVMValueRef function);
/* Whether specializing may turn the call into loops, allocations and releases. */
bool is_array_runtime_call(LLVMValueRef call);
/* Whether the call stands for a value that the test for the usual case computes. */
bool is_entry_value(LLVMValueRef value);
/* Tells whether it is one, and has a lower bound. */
bool least_entry_value(LLVMValueRef value, int64_t *least);

/* Copies descriptors field by field. Run it before SROA, which would leave no sign of what the fields are. */
void unpack_descriptors(Arena *arena, Scratch *scratch);
/* Makes the function right only for the usual arguments: see lib/lift/fortran/specialize.c. */
void specialize_fortran(Arena *arena, Scratch *scratch);
/* Puts those bounds into the context of a state that is being lifted. */
void add_entry_bounds(State *state);
/* Makes it right for all arguments again, with a test that sends the others to the original body. */
void generalize_fortran(Arena *arena, Scratch *scratch);

#endif
