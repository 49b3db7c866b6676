// LLVM must keep the order of two accesses to one field, also when it joins the fields of records into whole vectors.
// RUN: %same_output %s -march=native -O2 -fno-unroll-loops
// RUN: %same_output %s %wide
#include "../Inputs/kernels.h"

__attribute__((noinline)) void floats(float *fields, float *tests, float *values) {
  for (size_t i = 0; i < 19; i++)
    FOR(j, 0, 19) {
      fields[2 * i] = 1;
      if (tests[j]) fields[2 * i] = values[j];
      fields[2 * i + 1] = 1;
    }
}

UNOPTIMIZED void written_twice(int n, int m, double *a, double *b, double *c) {
  float fields[38], values[19];
  FOR(j, 0, 19) values[j] = (float)a[j];
  floats(fields, values, values);
  FOR(i, 0, 38) b[i] = fields[i];
}

KERNEL(read_again) {
  FOR(i, 0, n) {
    double first = b[2 * i];
    if (a[i] > 0) b[2 * i + 1] = c[i];
    c[i] = first + b[2 * i + 1];
  }
}

RUN_KERNELS(written_twice, read_again)
