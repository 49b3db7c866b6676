// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// log sets EDOM for a negative argument and ERANGE for 0. The latest must remain, on whichever thread it ran.
// CHECK: logarithms Passed Threads
__attribute__((noinline)) void logarithms(int size, const double *restrict x, double *restrict y) {
  FOR(i, 0, size) y[i] = log(x[i]);
}

static UNOPTIMIZED void run_with(int negative, int zero, double *x, double *y) {
  FOR(i, 0, ELEMENTS) x[i] = i == negative ? -1 : i == zero ? 0 : 2;
  errno = EINTR;
  logarithms(ELEMENTS, x, y);
  printf("%d\n", errno);
}

UNOPTIMIZED int main(void) {
  static const int places[] = {-1, 0, ELEMENTS / 2, ELEMENTS - 1};
  static double x[ELEMENTS], y[ELEMENTS];
  FOR(negative, 0, 4)
    FOR(zero, 0, 4) run_with(places[negative], places[zero], x, y);
}
