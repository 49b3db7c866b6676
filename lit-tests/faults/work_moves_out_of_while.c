// A sieve or a table is filled outside the while loop that holds all the work.
// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// CHECK: sifted Analysis Loops: {{.*}} 0 opaque
__attribute__((noinline)) void sifted(int m, const unsigned *start, const unsigned *flag, const unsigned *terms,
                                      unsigned *sum) {
  FOR(i, 0, m) {
    unsigned value = start[i];
    if (flag[i])
      for (int count = 0; value > 9 && count < 7; count++) value = 1;
    FOR(j, 0, i) value += terms[j * (m + 1) + i];
    sum[i] = value;
  }
}

// CHECK: tabulated Passed Tabulated
KERNEL(tabulated) {
  for (long i = 0; i < 3; i++)
    for (long j = 0; j < 22; j++) {
      double value = 1;
      if (a[j] > -0.1) value += sqrt(a[j]);
      for (int count = 0; value > 0.2 && count < 7; count++)
        if (a[j] > -0.1) value += exp(a[j]);
    }
}

UNOPTIMIZED KERNEL(as_words) {
  unsigned words[4][MAX_SIZE * (MAX_SIZE + 1)] = {0};
  FOR(k, 0, 3)
    FOR(i, 0, MAX_SIZE * MAX_SIZE) words[k][i] = (unsigned)(fabs(a[i + k]) * 20);
  sifted(n, words[0], words[1], words[2], words[3]);
  FOR(i, 0, n) b[i] = words[3][i];
}

RUN_KERNELS(as_words, tabulated)
