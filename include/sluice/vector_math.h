/* What the vector math libraries offer. docs/vector-math.md describes them. */
#ifndef SLUICE_VECTOR_MATH_H
#define SLUICE_VECTOR_MATH_H

#include "sluice/sdfg.h"

/* Null if the name is empty or that of a library, and else the error. */
const char *check_vector_library(Arena *arena, const char *name);
/* The C name of the function, such as "tanhf", if the libraries have it for vectors. `callee` is that name, or an
 * intrinsic's; its result and its `arguments` operands have the given type. */
const char *find_vector_function(Arena *arena, const char *callee, Type type, int arguments);

#endif
