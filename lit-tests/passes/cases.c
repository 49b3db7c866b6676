// Statements that take turns by parity get one iteration together, and the cases of a switch become one write.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin{{.*}} Passed {{IndexSetSplit: takes|Select}}'
// RUN: %same_output %s --enters=mosaic,finer %wide
// RUN: %remarks %s -sluice-force -sluice-passes=selects | FileCheck %s --check-prefix=JOINED --implicit-check-not='twin{{.*}} Passed Select'
#define LARGE_SIZE 300, 300, 600 * 600
#include "../Inputs/kernels.h"

// CHECK-DAG: mosaic Passed IndexSetSplit: takes 2 iterations
KERNEL(mosaic) {
  const unsigned char *raw = (const unsigned char *)a;
  unsigned char *pairs = (unsigned char *)b;
  FOR(y, 0, n)
    FOR(x, 1, m - 1) {
      const unsigned char *from = raw + y * m + x;
      unsigned char *to = pairs + 2 * (y * m + x), mean = (unsigned char)((from[-1] + from[1]) / 2);
      if (x % 2)
        to[0] = *from, to[1] = mean;
      else
        to[0] = mean, to[1] = (unsigned char)(*from ^ 1);
    }
}

// Its rows have 2*m - 1 elements, and LLVM joins the two tests for even counters.
// CHECK-DAG: finer Passed IndexSetSplit: takes 2 iterations
KERNEL(finer) {
  int wide = 2 * m - 1;
  FOR(i, 0, n / 2)
    FOR(j, 0, wide) {
      const double *coarse = a + i / 2 * m + j / 2;
      if (i % 2 == 0 && j % 2 == 0)
        b[i * wide + j] += coarse[0];
      else if (j % 2)
        b[i * wide + j] += (coarse[0] + coarse[1]) / 3;
      else
        b[i * wide + j] -= (coarse[0] + coarse[m]) / 5;
    }
}

// Only every other iteration has work, so there are no cases.
KERNEL(twin_of_mosaic) {
  FOR(i, 0, n)
    FOR(j, 1, m - 1)
      if ((i + j) % 2) a[i * m + j] = a[i * m + j - 1] + a[i * m + j + 1];
}

#define CASES                                                                                                          \
  case 0: b[i] = a[i + 1] / 3; break;                                                                                  \
  case 1: b[i] = 100; break;                                                                                           \
  case 2: b[i] = a[i + 2] * a[i]; break

// JOINED: kinds Passed Select
KERNEL(kinds) {
  const int *kind = (const int *)c;
  FOR(i, 0, n) switch (kind[i] & 7) {
      CASES;
    default: b[i] = a[i];
    }
}

KERNEL(twin_of_kinds) {
  const int *kind = (const int *)c;
  FOR(i, 0, n) switch (kind[i] & 7) {
      CASES;
    default: a[i] = 7;
    }
}

RUN_KERNELS(mosaic, finer, twin_of_mosaic, kinds, twin_of_kinds)
