// A matrix whose columns are rotated again and again is kept transposed meanwhile.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Planes'
// RUN: %same_output %s %wide --enters=jacobi,in_rows
// REQUIRES: x86_64
#define LARGE_SIZE 200, 200, 200 * 200
#include "../Inputs/kernels.h"
#include <sys/mman.h>

#define ROTATE(AT)                                                                                                     \
  FOR(p, 0, m - 1)                                                                                                     \
    FOR(q, p + 1, m) {                                                                                                 \
      double overlap = 0;                                                                                              \
      FOR(i, 0, n) overlap += AT(i, p) * AT(i, q);                                                                     \
      if (fabs(overlap) < 0.05 * n) continue;                                                                          \
      FOR(i, 0, n) {                                                                                                   \
        double x = AT(i, p), y = AT(i, q);                                                                             \
        AT(i, p) = 0.6 * x - 0.8 * y;                                                                                  \
        AT(i, q) = 0.8 * x + 0.6 * y;                                                                                  \
      }                                                                                                                \
    }

#define FLAT(i, j) a[(i) * m + (j)]
#define ROWS(i, j) rows[i][j]

// CHECK: jacobi Passed Planes: keeps 'a' transposed
KERNEL(jacobi) { ROTATE(FLAT) }

// CHECK: in_rows Passed Planes: keeps '{{.*}}' transposed
__attribute__((noinline)) void in_rows(int n, int m, double **rows){ROTATE(ROWS)}

// A column may never be touched, and need not exist.
// CHECK: skipping_twin Analysis Loops
KERNEL(skipping_twin) {
  FOR(p, 0, m - 1)
    FOR(q, p + 1, m)
      if (b[q] > 0.1) {
        double overlap = 0;
        FOR(i, 0, n) overlap += FLAT(i, p) * FLAT(i, q);
        FOR(i, 0, n) FLAT(i, q) -= FLAT(i, p) * overlap / (1 + n * overlap * overlap);
      }
}

UNOPTIMIZED KERNEL(with_table) {
  double *rows[200];
  FOR(i, 0, n) rows[i] = a + (i * 7 % n) * m;
  in_rows(n, m, rows);
}

// No pair needs a rotation, so nothing may be written.
UNOPTIMIZED KERNEL(read_only) {
  size_t bytes = sizeof(double) * 200 * 200;
  double *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  jacobi(n, m, zeros, b, c);
  munmap(zeros, bytes);
}

RUN_KERNELS(jacobi, skipping_twin, with_table, read_only)
