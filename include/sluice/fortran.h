/* Code that flang made. Its scratch copy is specialized for the usual arguments, and so comes to look like C. */
#ifndef SLUICE_FORTRAN_H
#define SLUICE_FORTRAN_H

#include "sluice/lift.h"

/* The property of a loop that, before it was specialized, walked an array by an unknown stride. */
#define LOOP_STRIDED "llvm.loop.sluice.strided"

bool is_fortran(LLVMValueRef function);
bool is_main_program(LLVMValueRef function);
/* Whether specializing may turn the call into loops, allocations and releases. */
bool is_array_runtime_call(LLVMValueRef call);
/* Whether the function of flang's library prints, and writes nothing of the program's. */
bool is_fortran_output(const char *name);
bool is_local_descriptor(LLVMValueRef local);
/* Whether some loop of a specialized function still has to look up a shape. */
bool has_descriptors_in_loops(Arena *arena, Scratch *scratch);
/* Whether the call stands for a value that the test for the usual case computes. */
bool is_entry_value(LLVMValueRef value);
/* Tells whether it is one, and has a lower bound. */
bool least_entry_value(LLVMValueRef value, int64_t *least);

/* Copies descriptors field by field. Run it before SROA, which would leave no sign of what the fields are. */
void unpack_descriptors(Arena *arena, Scratch *scratch);
/* Makes the function right only for the usual arguments: see lib/lift/fortran/specialize.c. The induction that shows
 * shapes to stay as they are in loops can fail, and the copy is then of no use. */
bool specialize_fortran(Survey *survey, Scratch *scratch, bool may_use_induction);
/* Puts those bounds into the context of a state that is being lifted, and drops the cases that they rule out. */
void add_entry_bounds(State *state);
/* Makes it right for all arguments again, with a test that sends the others to the original body. */
void generalize_fortran(Arena *arena, Scratch *scratch);

#endif
