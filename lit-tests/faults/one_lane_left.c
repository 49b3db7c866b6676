// The last vector has one lane, whose value is narrowed as it is stored. The element after it must keep its value.
// RUN: %remarks %s %wide -sluice-force | FileCheck %s
// RUN: %same_output %s -march=native -sluice-force --enters=bytes,shorts,ints
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define NARROWING(name, Narrow, Wide)                                                                                  \
  KERNEL(name) {                                                                                                       \
    const Wide *from = (const Wide *)a;                                                                                \
    Narrow *to = (Narrow *)b;                                                                                          \
    FOR(step, 0, m)                                                                                                    \
      FOR(i, 0, 29) to[i] = (Narrow)((from[i] + to[i]) / (from[i] >> 9 | 1) + step);                                   \
  }

// CHECK: bytes Passed Lanes
NARROWING(bytes, unsigned char, unsigned)
// CHECK: shorts Passed Lanes
NARROWING(shorts, unsigned short, unsigned)
// CHECK: ints Passed Lanes
NARROWING(ints, unsigned, unsigned long)

RUN_KERNELS(bytes, shorts, ints)
