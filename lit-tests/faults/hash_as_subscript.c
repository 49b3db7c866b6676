// A hash of the counter is data. As an affine function it would keep isl busy for minutes.
// RUN: %clang -O2 -g -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<sluice>' -disable-output %t.ll 2>&1 | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// CHECK-LABEL: sdfg hashed
// CHECK: = a[int64({{.*}} %u 251)]
KERNEL(hashed) {
  if (n < 0) return;
  double *t = malloc(n * sizeof *t);
  for (size_t i = n; i-- > 0;) t[i] = a[(((unsigned)i + 2147483639u) * 1000003u >> 3) % 251];
  FOR(i, 2, n - 2) b[i] += t[i + 1] - t[i + 2];
  free(t);
}

RUN_KERNELS(hashed)
