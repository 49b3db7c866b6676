// A lane that is masked, or beyond the end of its loop, never loads, stores, traps or sets errno.
// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s %wide --enters=last_error,last_rows
// RUN: %same_output %s -march=native
// RUN: %same_output %s -march=x86-64
#define _DEFAULT_SOURCE
#include "../Inputs/kernels.h"

#include <sys/mman.h>
#include <unistd.h>

#define SETTLE(x)                                                                                                      \
  FOR(step, 0, m) x = (x + 1) / (2 + x * x)

// Some calls give EDOM and some ERANGE. The last that the original makes decides.
// CHECK: last_error Passed Lanes
KERNEL(last_error) {
  FOR(i, 0, n) {
    double x = a[i];
    SETTLE(x);
    if (a[i] > -0.1) x += sqrt(a[i]);
    if (c[i] > 0.7) x += exp(2000 * c[i]) > 1;
    b[i] = x;
  }
}

// CHECK: divides Passed Lanes
KERNEL(divides) {
  FOR(i, 0, n) {
    double x = a[i];
    int divisor = (int)(4 * a[i]);
    SETTLE(x);
    if (divisor) x += 100 / divisor;
    b[i] = x;
  }
}

// CHECK: last_rows Passed Lanes
__attribute__((noinline)) void last_rows(int n, int m, const double *restrict rows, double *restrict sums) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, m) sum += rows[i * m + j];
    sums[i] = sum;
  }
}

// So many elements, which end where the memory ends.
static UNOPTIMIZED double *before_hole(int count) {
  long page = sysconf(_SC_PAGESIZE), bytes = (count * sizeof(double) / page + 1) * page;
  char *block = mmap(NULL, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED || mprotect(block + bytes, page, PROT_NONE)) abort();
  return (double *)(block + bytes) - count;
}

UNOPTIMIZED void at_the_edge(int n, int m, double *a, double *b, double *c) {
  if (n < 0) return;
  double *rows = memcpy(before_hole(n * m), a, n * m * sizeof *a), *sums = before_hole(n);
  last_rows(n, m, rows, sums);
  memcpy(b, sums, n * sizeof *b);
}

RUN_KERNELS(last_error, divides, at_the_edge)
