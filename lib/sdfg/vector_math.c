/* The functions of the vector math libraries. Both name them by the x86-64 vector function ABI, and both have all of
 * these, so they differ only in what the user links. */
#include "sluice/vector_math.h"

const char *check_vector_library(Arena *arena, const char *name) {
  if (!*name || !strcmp(name, "libmvec") || !strcmp(name, "sleef")) return NULL;
  return arena_format(arena, "-sluice-vector-math: there is no library '%s'; the libraries are libmvec, sleef", name);
}

const char *find_vector_function(Arena *arena, const char *callee, Type type, int arguments) {
  static const char *const unary[] = {"acos",  "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos",
                                      "cosh",  "erf",   "erfc", "exp",   "exp2", "expm1", "log",  "log10",
                                      "log1p", "log2",  "sin",  "sinh",  "tan",  "tanh"};
  static const char *const binary[] = {"atan2", "hypot", "pow"};
  if (type.kind != TYPE_FLOAT || arguments < 1 || arguments > 2) return NULL;
  for (int i = 0; i < (arguments == 1 ? LENGTH(unary) : LENGTH(binary)); i++) {
    const char *stem = arguments == 1 ? unary[i] : binary[i];
    if (!strstr(callee, stem)) continue;
    const char *name = arena_format(arena, "%s%s", stem, type.bits == 32 ? "f" : "");
    if (!strcmp(callee, name) || !strcmp(callee, arena_format(arena, "llvm.%s.f%d", stem, type.bits))) return name;
  }
  return NULL;
}
