// A call through a pointer is modelled as one of the file's small functions. Any other callee takes the original code.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s --enters=layer %wide
// RUN: %same_output %s -march=native
// RUN: %sluice -O2 -g %s -o %t -lm -mllvm -sluice-trace-guards -mllvm -sluice-force
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE
#include "../Inputs/kernels.h"

typedef double Activation(double);

static double ramp(double x) { return x > 0 ? x : 0; }
static double soft_sign(double x) { return x / (1 + fabs(x)); }

static double *tampered;
static UNOPTIMIZED double tampering(double x) { return tampered[0] = x / 64; }

// CHECK: layer Passed Lanes
// TRACE: a pointer leads to an unforeseen function
__attribute__((noinline)) void layer(int n, int m, const double *w, const double *in, double *out, Activation *f) {
  for (int left = n; left > 0; left--) {
    double sum = *w++;
    for (int k = 1; k <= m; k++) sum += *w++ * in[k - 1];
    *out++ = f(sum);
  }
}

// Each row has a function of its own.
// CHECK: twin Missed OpaqueCall
__attribute__((noinline)) void twin(int n, int m, const double *w, const double *in, double *out, Activation **f) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, 0, m) sum += w[i * m + k] * in[k];
    out[i] = f[i % 3](sum);
  }
}

UNOPTIMIZED void all_callees(int n, int m, double *a, double *b, double *c) {
  Activation *functions[] = {ramp, soft_sign, tampering};
  tampered = c;
  FOR(k, 0, 3) layer(n, m, a, c, b + k * MAX_SIZE, functions[k]);
  twin(n, m, a, c, b + 3 * MAX_SIZE, functions);
}

RUN_KERNELS(all_callees)
