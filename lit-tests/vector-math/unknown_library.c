// RUN: not %sluice -O2 -mllvm -sluice-vector-math=svml -c %s -o %t 2>&1 | FileCheck %s
// CHECK: error: sluice: -sluice-vector-math: there is no library 'svml'; the libraries are libmvec, sleef
// CHECK-NOT: error:
void nothing(void) {}
