// A thread's share of a collapsed nest runs as a nest again, and knows where the grid ends.
// REQUIRES: openmp
// RUN: %sluice -O2 %wide -gline-tables-only -fopenmp -Rpass=sluice -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %sluice -O2 -gline-tables-only -fopenmp -Rpass=sluice -DTWINS -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=TWIN --allow-empty
// RUN: env OMP_NUM_THREADS=3 KMP_BLOCKTIME=0 %same_output %s -fopenmp -DTWINS
// RUN: env OMP_NUM_THREADS=3 KMP_BLOCKTIME=0 %same_output %s -fopenmp \
// RUN:   --enters=product_nest.omp_outlined,torus_nest.omp_outlined
#include "../Inputs/kernels.h"

// Threads must not race, so they write into a block of their own.
#define SHARED(name) static __attribute__((noinline)) void name##_nest(int n, int m, const double *a, double *b)
#define CALLER(name)                                                                                                   \
  UNOPTIMIZED void name(int n, int m, double *a, double *b, double *c) {                                               \
    double *own = calloc(ELEMENTS, sizeof *own);                                                                       \
    name##_nest(n, m, a, own);                                                                                         \
    memcpy(b, own, ELEMENTS * sizeof *own);                                                                            \
    free(own);                                                                                                         \
  }

#ifndef TWINS
SHARED(product) {
  // CHECK-DAG: shares.c:[[#@LINE+2]]:{{.*}} runs its share of the collapsed loops as a nest
  // CHECK-DAG: shares.c:[[#@LINE+5]]:{{.*}} at once, in registers
#pragma omp parallel for collapse(2)
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, 0, n) sum += a[i * n + k] * a[k * m + j];
      b[i * m + j] = sum;
    }
}

// Each thread numbers its iterations, which shows that it has the same ones in the same order.
SHARED(numbered) {
  int count = 0;
  // CHECK-DAG: shares.c:[[#@LINE+1]]:{{.*}} runs its share of the collapsed loops as a nest
#pragma omp parallel for collapse(3) firstprivate(count) schedule(static, 50)
  FOR(i, 1, n / 8)
    for (int j = m % 7; j >= 0; j--)
      for (int k = 0; k < m; k += 2) b[(i * 7 + j) * m + k] = count++;
}

SHARED(torus) {
  // CHECK-DAG: shares.c:[[#@LINE+2]]:{{.*}} runs its share of the collapsed loops as a nest
  // CHECK-DAG: shares.c:[[#@LINE+1]]:{{.*}} into its borders and its interior
#pragma omp parallel for
  FOR(cell, 0, n * m) {
    int y = cell / m, x = cell % m;
    b[cell] = a[(y + 1) % n * m + x] - a[y * m + (x + m - 1) % m];
  }
}

// The divisor is negative, so each box is one point.
SHARED(backward) {
  int width = -m;
#pragma omp parallel for
  FOR(cell, 0, n * m) b[cell] = a[cell % width] + cell / width;
}

SHARED(bytes) {
  int weights[3] = {1, 2, 1};
  unsigned char *to = (unsigned char *)b;
  // CHECK-DAG: shares.c:[[#@LINE+1]]:{{.*}} reads the shared variables once
#pragma omp parallel for
  FOR(i, 0, n * m) {
    to[i] = 0;
    FOR(k, 0, 3) to[i] += weights[k] * ((const unsigned char *)a)[i + k];
  }
}

CALLER(product)
CALLER(numbered)
CALLER(torus)
CALLER(backward)
CALLER(bytes)
RUN_KERNELS(product, numbered, torus, backward, bytes)
#else
// TWIN-NOT: collapsed loops
// TWIN-NOT: shared variables

// The divisor may be 0 where the loop does not divide.
SHARED(seldom) {
#pragma omp parallel for
  FOR(i, 0, n) b[i] = m > 0 ? a[i % m] : 1;
}

// The team changes the divisor and the table between its loops.
SHARED(changed) {
  int width = 3, table[2] = {1, 2};
  unsigned char *to = (unsigned char *)b;
  static unsigned char **kept;
  kept = &to;
#pragma omp parallel
  {
#pragma omp single
    width = 20, table[1] = 5, *kept += 8;
#pragma omp for
    FOR(i, 0, 100) to[i] = i % width + table[i & 1];
  }
}

CALLER(seldom)
CALLER(changed)
RUN_KERNELS(seldom, changed)
#endif
