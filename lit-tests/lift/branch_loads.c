// LLVM joins the loads of several cases into one through a pointer. Each case gets its load back.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s -fno-strict-aliasing %wide --enters=thinned -sluice-force
// RUN: %same_output %s -fno-strict-aliasing -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define PICK(WHERE_EQUAL)                                                                                              \
  FOR(y, 1, n - 1)                                                                                                     \
    FOR(x, 1, m - 1) {                                                                                                 \
      int at = y * m + x;                                                                                              \
      const double *other;                                                                                             \
      switch (((const unsigned char *)c)[at] & 3) {                                                                    \
      case 0: other = &a[at - 1]; break;                                                                               \
      case 1: other = &a[at - m - 1]; break;                                                                           \
      case 2: other = &a[at - m]; break;                                                                               \
      default: other = &a[at - m + 1];                                                                                 \
      }                                                                                                                \
      WHERE_EQUAL;                                                                                                     \
      b[at] = a[at] >= *other ? a[at] / (1 + *other * *other) : 0;                                                     \
    }

// CHECK-DAG: thinned Analysis Loops: {{.*}} 0 opaque
KERNEL(thinned) { PICK(); }

// A store lies between the cases and the load.
KERNEL(twin) { PICK(a[at - 1] += 1); }

RUN_KERNELS(thinned, twin)
