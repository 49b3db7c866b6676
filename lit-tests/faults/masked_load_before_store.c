// A variable's lanes are loaded under a mask, and chosen under the same mask after the variable has been stored again.
// RUN: %same_output %s -march=native -fno-unroll-loops -sluice-force
// RUN: %sluice -O2 %wide -S -emit-llvm %s -o - -mllvm -sluice-force | FileCheck %s
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK-LABEL: @exchanged(
// CHECK: [[LOAD:%.*]] = {{.*}}@llvm.masked.load
// CHECK: freeze {{.*}}[[LOAD]]
KERNEL(exchanged) {
  double result = 0;
  FOR(step, 0, m % 8) {
    double other = 1;
    FOR(j, 0, n) {
      double one = 1;
      other = step / 64.0;
      FOR(i, 0, n) {
        double old = one;
        a[i * (n + 2) + j] = old;
        one = other;
        other = old;
      }
    }
    result += other;
  }
  show(result);
}

RUN_KERNELS(exchanged)
