// Every function links, and stays within the bound that docs/vector-math.md gives for its library.
// REQUIRES: libmvec
// DEFINE: %{build} = %sluice -O3 -fno-math-errno -ffp-contract=off -fverify-intermediate-code %s -o %t
// RUN: %{build} -DULPS=4 -mllvm -sluice-vector-math=libmvec -lmvec -lm && %t | FileCheck %s
// RUN: llvm-nm -u %t | grep -c _ZGVb | grep -x 50
// RUN: %{build} -DULPS=4 -march=native -mllvm -sluice-vector-math=libmvec -lmvec -lm && %t | FileCheck %s
// RUN: %{build} -DULPS=3.5 -mllvm -sluice-vector-math=sleef -lsleefgnuabi -lm && %t | FileCheck %s
// RUN: %{build} -DULPS=3.5 -march=native -mllvm -sluice-vector-math=sleef -lsleefgnuabi -lm && %t | FileCheck %s
// CHECK: 50 functions, 0 results too far off
#include <math.h>
#include <stdio.h>

enum { SIZE = 1003 };

#define ONE(f, x) f(x)
#define TWO(f, x) f(x, 1.7f - (x))
#define ABOVE_ONE(f, x) f((x) + 1)
// clang-format off
#define FUNCTIONS(X) \
  X(acos, ONE) X(acosh, ABOVE_ONE) X(asin, ONE) X(asinh, ONE) X(atan, ONE) X(atanh, ONE) X(cbrt, ONE) X(cos, ONE) \
  X(cosh, ONE) X(erf, ONE) X(erfc, ONE) X(exp, ONE) X(exp2, ONE) X(expm1, ONE) X(log, ONE) X(log10, ONE) \
  X(log1p, ONE) X(log2, ONE) X(sin, ONE) X(sinh, ONE) X(tan, ONE) X(tanh, ONE) X(atan2, TWO) X(hypot, TWO) \
  X(pow, TWO)
// clang-format on

static int functions, wrong;

#define DEFINE(name, exact, CALL, Type, digits)                                                                        \
  __attribute__((noinline)) void map_##name(int n, const Type *x, Type *y) {                                           \
    for (int i = 0; i < n; i++) y[i] = CALL(name, x[i]);                                                               \
  }                                                                                                                    \
  __attribute__((optnone, noinline)) static void check_##name(void) {                                                  \
    static Type x[SIZE], y[SIZE];                                                                                      \
    for (int i = 0; i < SIZE; i++) x[i] = (Type)(i + 1) / 1024;                                                        \
    map_##name(SIZE, x, y);                                                                                            \
    for (int i = 0; i < SIZE; i++) {                                                                                   \
      long double expected = CALL(exact, x[i]);                                                                        \
      wrong += !(fabsl(y[i] - expected) <= ldexpl(ULPS, ilogbl(expected) + 1 - (digits)));                             \
    }                                                                                                                  \
    functions++;                                                                                                       \
  }
#define DEFINE_BOTH(name, CALL) DEFINE(name, name##l, CALL, double, 53) DEFINE(name##f, name##l, CALL, float, 24)
FUNCTIONS(DEFINE_BOTH)

#define CHECK_BOTH(name, CALL) check_##name(), check_##name##f();
int main(void) {
  FUNCTIONS(CHECK_BOTH)
  printf("%d functions, %d results too far off\n", functions, wrong);
}
