// Each region costs a walk over the whole function. The budget bounds those walks too.
// RUN: %clang -O2 -Xclang -disable-llvm-passes -c -emit-llvm %s -o %t.bc
// RUN: %opt -passes=sluice -sluice-budget=1000000 -pass-remarks-missed=sluice -disable-output %t.bc 2>&1 | FileCheck %s
// CHECK: no rewrite is expected
// CHECK: more analysis than the budget allows

void unknown(void);

#define FOUR_TIMES(code) code code code code

void many(int n, double *a) {
  FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(for (int i = 0; i < n; i++) a[i]++; unknown();))))
}
