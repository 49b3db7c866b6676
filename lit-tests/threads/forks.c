// Counts the forks of the built program: none for little work, none until the work adds up to the cost of starting the
// runtime, none on one thread, and none in a parallel region.
// RUN: %sluice -O3 -g -fopenmp -fverify-intermediate-code -mllvm -sluice-parallel -Wl,--wrap=GOMP_parallel %s -o %t
// RUN: %t | FileCheck %s -DFORKS=1
// RUN: env OMP_NUM_THREADS=1 %t | FileCheck %s -DFORKS=0
//
// The runtime may grant fewer threads than it has promised.
// RUN: env OMP_NUM_THREADS=7 OMP_THREAD_LIMIT=2 KMP_WARNINGS=0 %t | FileCheck %s -DFORKS=1
//
// Without the option, nothing needs the runtime.
// RUN: %sluice -O3 -mllvm -sluice-force -S -emit-llvm %s -o - | FileCheck %s --check-prefix=PLAIN
// PLAIN-NOT: @omp_
#include <stdio.h>

enum { LARGE = 1 << 18, ENOUGH_CALLS = 1000 };

static int forks;

void __real_GOMP_parallel(void (*worker)(void *), void *frame, unsigned threads, unsigned flags);

void __wrap_GOMP_parallel(void (*worker)(void *), void *frame, unsigned threads, unsigned flags) {
  forks++;
  __real_GOMP_parallel(worker, frame, threads, flags);
}

__attribute__((noinline)) long count_up(int n, int *x) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += ++x[i];
  return sum;
}

__attribute__((optnone, noinline)) int main(void) {
  static int x[5][LARGE];
  // CHECK: small: 100 in 0 forks
  long sum = count_up(100, x[0]);
  printf("small: %ld in %d forks\n", sum, forks);

  // CHECK: first: 262144 in 0 forks
  sum = count_up(LARGE, x[4]);
  printf("first: %ld in %d forks\n", sum, forks);
  for (int i = 0; i < ENOUGH_CALLS; i++) count_up(LARGE, x[4]);
  forks = 0;

  // CHECK: nested: 524288 in 0 forks
  sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
  for (int i = 1; i < 3; i++) sum += count_up(LARGE, x[i]);
  printf("nested: %ld in %d forks\n", sum, forks);

  // CHECK: large: 262144 in [[FORKS]] forks
  sum = count_up(LARGE, x[3]);
  printf("large: %ld in %d forks\n", sum, forks);
}
