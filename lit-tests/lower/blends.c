// A conditional write needs no mask if the state writes its elements anyway.
// RUN: %sluice -O3 -march=x86-64-v3 -S -emit-llvm %s -o - -mllvm -sluice-force -mllvm -sluice-passes=interchange | FileCheck %s
// RUN: %same_output %s %wide --enters=greatest
// RUN: %same_output %s --enters=greatest
// REQUIRES: x86_64
#define LARGE_SIZE 500, 500, 260000
#include "../Inputs/kernels.h"

// CHECK-LABEL: define {{.*}} @greatest(
// CHECK-NOT: masked.store
KERNEL(greatest) {
  FOR(i, 0, n) {
    b[i] = c[i];
    FOR(j, 0, m)
      if (b[i] < a[j * n + i]) b[i] = a[j * n + i];
  }
}

// The original may never write b[0].
// CHECK-LABEL: define {{.*}} @twin(
// CHECK: masked.store
KERNEL(twin) {
  FOR(i, 0, n) {
    if (i) b[i] = c[i];
    FOR(j, 0, m)
      if (b[i] < a[j * n + i]) b[i] = a[j * n + i];
  }
}

RUN_KERNELS(greatest, twin)
