// The same where the call may throw into a cleanup, with many functions to choose from, and through std::function.
// RUN: %remarks %s %wide | FileCheck %s
// RUN: %same_output %s %wide --enters=among_many,wrapped
#include "../Inputs/kernels.h"
#include <functional>
#include <vector>

template <int K> static double damped(double x) { return x / (K + fabs(x)); }
static UNOPTIMIZED double throwing(double x) { return x > 3 ? throw x : x; }
static double (*const functions[])(double) = {damped<1>, damped<2>, damped<3>, damped<4>,
                                              damped<5>, damped<6>, damped<7>, throwing};

#define LAYER                                                                                                          \
  std::vector<double> out(n > 0 ? n : 1);                                                                              \
  FOR(i, 0, n) {                                                                                                       \
    double sum = 0;                                                                                                    \
    FOR(k, 0, m) sum += w[i * m + k] * in[k];                                                                          \
    out[i] = f(sum);                                                                                                   \
  }                                                                                                                    \
  return out;

// CHECK-DAG: among_many Passed Lanes
C_LINKAGE __attribute__((noinline)) void among_many(std::vector<double> &result, int n, int m, const double *w,
                                                    const double *in, double (*f)(double)) {
  result = [&]() __attribute__((always_inline)) { LAYER }();
}

// CHECK-DAG: wrapped Passed Lanes
C_LINKAGE __attribute__((noinline)) void wrapped(std::vector<double> &result, int n, int m, const double *w,
                                                 const double *in, const std::function<double(double)> &f) {
  result = [&]() __attribute__((always_inline)) { LAYER }();
}

UNOPTIMIZED void all_callees(int n, int m, double *a, double *b, double *c) {
  std::vector<double> out;
  for (int k : {0, 6, 7}) {
    try {
      among_many(out, n, m, a, c, functions[k]);
      b[k] = out.back();
      if (k == 7) wrapped(out, n, m, a, c, throwing);
      if (k < 7) wrapped(out, n, m, a, c, [k](double x) { return x > 0 ? x : x / (2 + k); });
      b[k + 8] = out[out.size() / 2];
    } catch (double sum) {
      show(sum);
    }
  }
}

RUN_KERNELS(all_callees)
