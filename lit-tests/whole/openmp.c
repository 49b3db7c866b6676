// REQUIRES: openmp
// RUN: %sluice -O2 -g -fopenmp -Rpass=sluice -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not="'kept"
// RUN: env OMP_NUM_THREADS=3 KMP_BLOCKTIME=0 %same_output %s -fopenmp --enters=chain,helpers,collapsed
#include "../Inputs/kernels.h"
int omp_get_thread_num(void);

#define PRAGMA(text) _Pragma(#text)
#define CHAIN(array, clause, value)                                                                                    \
  if (n < 0) return;                                                                                                   \
  double *array = malloc(n * m * sizeof *array);                                                                       \
  PRAGMA(omp parallel for clause) FOR(i, 0, n * m) array[i] = (value);                                                 \
  PRAGMA(omp parallel for) FOR(i, 1, n * m) b[i] = array[i] - array[i - 1]

// CHECK-DAG: removed 'squares
// CHECK-DAG: on threads
KERNEL(chain) {
  CHAIN(squares, , a[i] * a[i]);
  free(squares);
}

static void scale(int n, double factor, const double *x, double *y) {
#pragma omp parallel for schedule(static)
  FOR(i, 0, n) y[i] = factor * x[i];
}

KERNEL(helpers) {
  if (n < 0) return;
  // CHECK-DAG: openmp.c:[[#@LINE+1]]:{{.*}} removed '
  double *scaled = malloc(n * m * sizeof *scaled);
  // Where the two overlap, the guard fails and both regions run.
  scale(n * m, 3, a, scaled);
  scale(n * m, 5, scaled, b);
  free(scaled);
}

KERNEL(collapsed) {
  if (n < 0) return;
  int planes = n / 8, rows = m % 9;
  // CHECK-DAG: removed 'cubes
  double *cubes = malloc(planes * rows * m * sizeof *cubes);
#pragma omp parallel for collapse(3)
  FOR(k, 0, planes)
    FOR(i, 0, rows)
      FOR(j, 0, m) cubes[(k * rows + i) * m + j] = a[(k * rows + i) * m + j] * 3;
#pragma omp parallel for collapse(3)
  FOR(k, 0, planes)
    FOR(i, 1, rows)
      FOR(j, 1, m) b[(k * rows + i) * m + j] = cubes[(k * rows + i - 1) * m + j] - cubes[(k * rows + i) * m + j - 1];
  free(cubes);
}

KERNEL(asks_for_thread) {
  CHAIN(kept, , a[i] + omp_get_thread_num());
  free(kept);
}

KERNEL(has_team_size) {
  CHAIN(kept, num_threads(2), a[i]);
  free(kept);
}

// Each thread counts from its own start.
KERNEL(counts_privately) {
  int count = 0;
  CHAIN(kept, firstprivate(count), a[i] + count++);
  free(kept);
}

static _Thread_local int calls;

KERNEL(counts_in_thread) {
  CHAIN(kept, , calls++);
  free(kept);
}

KERNEL(reduces) {
  long sum = 0;
  CHAIN(kept, reduction(+ : sum), (sum += i, a[i]));
  show(sum);
  free(kept);
}

RUN_KERNELS(chain, helpers, collapsed, asks_for_thread, has_team_size, counts_privately, counts_in_thread, reduces)
