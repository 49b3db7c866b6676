// The widest functions that the processor has are called, those that LLVM's own tables lack among them.
// DEFINE: %{compile} = %sluice -O3 -fverify-intermediate-code -S %s -o - -mllvm -sluice-vector-math=libmvec
// RUN: %{compile} -fno-math-errno -march=x86-64 | FileCheck %s -DSINGLE=bN4 -DDOUBLE=bN2
// RUN: %{compile} -fno-math-errno -march=sandybridge | FileCheck %s -DSINGLE=cN8 -DDOUBLE=cN4
// RUN: %{compile} -fno-math-errno -march=x86-64-v3 | FileCheck %s -DSINGLE=dN8 -DDOUBLE=dN4
// RUN: %{compile} -fno-math-errno -march=x86-64-v4 -mprefer-vector-width=512 | FileCheck %s -DSINGLE=eN16 -DDOUBLE=eN8
// RUN: %remarks %s -fno-math-errno -sluice-vector-math=sleef | FileCheck %s --check-prefix=USED
//
// A call that may set errno stays, and so does a function that only has the name of the library's.
// RUN: %{compile} | not grep '_ZGV.*_\(tanhf\|atan2\)'
// RUN: %remarks %s -sluice-vector-math=libmvec | FileCheck %s --check-prefix=ERRNO
// RUN: %{compile} -fno-math-errno -fno-builtin | not grep _ZGV
#include <math.h>

// CHECK-LABEL: activate:
// CHECK: call{{.*}} _ZGV[[SINGLE]]v_tanhf
// USED: activate Passed VectorMath: uses tanhf from sleef on vectors
// ERRNO: activate Missed MathErrno: tanhf stays a scalar call, since it may set errno; compile with -fno-math-errno
void activate(int n, const float *x, float *y) {
  for (int i = 0; i < n; i++) y[i] = tanhf(x[i]);
}

// CHECK-LABEL: angles:
// CHECK-DAG: call{{.*}} _ZGV[[DOUBLE]]v_erf
// CHECK-DAG: call{{.*}} _ZGV[[DOUBLE]]vv_atan2
void angles(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] = atan2(erf(x[i]), y[i]);
}
