// A loop that hands one row at a time to a `noinline` function is a map. So is one around a very large body.
// RUN: %clang -O2 -g -DLARGE -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<sluice>' -disable-output %t.ll 2>&1 | FileCheck %s
// RUN: %same_output %s --enters=own_rows
#define LARGE_SIZE 300, 300, 100000
#include "../Inputs/kernels.h"

static __attribute__((noinline)) void smooth(int m, double *row, const double *other) {
  FOR(j, 1, m) row[j] += 0.5 * row[j - 1] + other[j];
}

// CHECK-LABEL: sdfg own_rows
// CHECK: map i =
KERNEL(own_rows) {
  FOR(i, 0, n) smooth(m, a + i * m, b);
}

// CHECK-LABEL: sdfg twin
// CHECK: loop i =
KERNEL(twin) {
  FOR(i, 1, n) smooth(m, a + i * m, a + (i - 1) * m);
}

#define TEN(X, k) X(k##0) X(k##1) X(k##2) X(k##3) X(k##4) X(k##5) X(k##6) X(k##7) X(k##8) X(k##9)
#define STATEMENT(k) a[i][k] = b[i][k * 7 % 2000] + a[i][k - 1];
#define TENS(k) TEN(STATEMENT, k)
#define EACH_OF_TEN(X, k) X(k##0) X(k##1) X(k##2) X(k##3) X(k##4) X(k##5) X(k##6) X(k##7) X(k##8) X(k##9)
#define HUNDRED(k) EACH_OF_TEN(TENS, k)

#ifdef LARGE
// CHECK-LABEL: sdfg large
// CHECK: map i =
void large(int n, double (*restrict a)[2000], double (*restrict b)[2000]) {
  FOR(i, 0, n) {
    HUNDRED(10)
    HUNDRED(11) HUNDRED(12) HUNDRED(13) HUNDRED(14) HUNDRED(15) HUNDRED(16) HUNDRED(17) HUNDRED(18) HUNDRED(19)
  }
}
#endif

RUN_KERNELS(own_rows, twin)
