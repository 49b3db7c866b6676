// A function that may recurse keeps its frame small, and takes stack for its strips only while their loop runs.
// RUN: %sluice -O2 -march=x86-64-v3 -mllvm -sluice-only=descend -S -emit-llvm %s -o - | FileCheck %s
// RUN: %same_output %s %wide --enters=descend
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK-LABEL: define {{.*}} @descend(
// CHECK-NOT: {{alloca|@malloc}}
// CHECK: @llvm.stacksave
// CHECK: alloca
// CHECK-NOT: @malloc
// CHECK: @llvm.stackrestore
// CHECK-LABEL: define
__attribute__((noinline)) double descend(int depth, int n, const double *a) {
  double sum = 0;
  FOR(i, 0, n) sum += 1 / (1 + a[i] * a[i]) / (depth + 2 + a[i]);
  if (!depth) show(sum);
  return depth ? sum / (1 + descend(depth - 1, n, a)) : sum;
}

// With the buffer in each frame, this would take 16 MiB.
KERNEL(deep) { show(descend(n == MAX_SIZE ? 16000 : 3, n, a)); }

RUN_KERNELS(deep)
