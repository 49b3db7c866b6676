// RUN: %remarks %s -ffast-math | FileCheck %s --check-prefix FAST
// RUN: %remarks %s | FileCheck %s --implicit-check-not='column_sum Passed Interchanged'
// RUN: %same_output %s -ffast-math
#include "../Inputs/kernels.h"

// The terms are small integers, so that the sum is exact in any order.
// FAST: column_sum Analysis Update: 'sum' {{.*}} in any order
// CHECK: column_sum Analysis Update: 'sum' is updated in place{{$}}
KERNEL(column_sum) {
  double sum = 0;
  FOR(j, 0, m)
    FOR(i, 0, n) sum += (int)(16 * a[i * m + j]);
  show(sum);
}

RUN_KERNELS(column_sum)
