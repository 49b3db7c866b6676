// The guard can test an array's elements ahead of the loops, if those write each element only after its test.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s %wide --enters=checked
// REQUIRES: x86_64
#define LARGE_SIZE 300, 300, 100000
#include "../Inputs/kernels.h"

#include <setjmp.h>

static jmp_buf failure;

static UNOPTIMIZED _Noreturn void fail(void) { longjmp(failure, 1); }

// CHECK: checked Passed
// CHECK: checked Analysis Loops: {{.*}} 2 exact, 0 approximated, 0 opaque
__attribute__((noinline)) void checked(int n, double floor, double *u) {
  if (n < 1) return;
  double flux[n];
  FOR(i, 0, n) {
    if (u[i] < floor) fail();
    flux[i] = sqrt(3 + u[i + 1]) / (2 + u[i]) - sqrt(4 + u[i]) / (5 - u[i + 1]);
  }
  FOR(i, 1, n) u[i] -= 0.1 * (flux[i] - flux[i - 1]);
}

// The test sees what the iteration before has written.
__attribute__((noinline)) void twin(int n, double floor, double *u, double *flux) {
  FOR(i, 0, n) {
    if (u[i] < floor) fail();
    flux[i] = u[i + 1] -= 0.01;
  }
}

UNOPTIMIZED KERNEL(all) {
  FOR(k, 0, 2) {
    if (!setjmp(failure)) checked(n * m, k ? -0.2 : -1, a);
    if (!setjmp(failure)) twin(n * m, k ? -1 : -0.25, c, b);
  }
}

RUN_KERNELS(all)
