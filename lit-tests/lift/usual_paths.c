// A version of the nest leaves out the calls that a flag turns on.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin Passed Version'
// RUN: %same_output %s -march=native --enters=now_and_then,complaining,debugged,verbose,whole_array
// REQUIRES: x86_64
#define LARGE_SIZE 702, 700, 702 * 702
#include "../Inputs/kernels.h"

static UNOPTIMIZED int hidden(int value) { return value; }

// CHECK-DAG: debugged Passed Version: if its optional calls are off
// CHECK-DAG: debugged Passed RegisterTile
KERNEL(debugged) {
  int debug = hidden(n == 17);
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, 0, m) sum += a[i * m + k] * b[k * m + j];
      c[i * m + j] = sum;
      if (debug) show(sum);
    }
}

struct options {
  int level;
  void (*watch)(double);
};

static UNOPTIMIZED struct options *options_for(int n) {
  static struct options options;
  options = (struct options){n % 4, n == 33 ? show : NULL};
  return &options;
}

#define SMOOTH(to, from)                                                                                               \
  FOR(i, 1, n - 1)                                                                                                     \
    FOR(j, 1, m - 1) to[i * m + j] = (from[(i - 1) * m + j] + from[(i + 1) * m + j] + from[i * m + j + 1]) / 4

// CHECK-DAG: verbose Passed Version: if its optional calls are off
KERNEL(verbose) {
  const struct options *options = options_for(n + 2);
  FOR(step, 0, m / 16) {
    SMOOTH(b, a);
    SMOOTH(a, b);
    if (options->level > 2 && step % 2) show(a[m + 1]);
    if (options->watch) options->watch(b[m + 1]);
  }
}

// A walk over all elements has the rows of the stencil, if its length is their product.
// CHECK-DAG: whole_array Passed {{Fuse|TimeTile}}
KERNEL(whole_array) {
  int size = hidden(n * m - (n == 33));
  FOR(step, 0, m / 16) {
    SMOOTH(b, a);
    FOR(k, 0, size) a[k] += b[k] / 8;
  }
}

struct matrix {
  size_t rows, columns;
  double *data;
};

static double get(const struct matrix *from, size_t i, size_t j) {
  if (i >= from->rows || j >= from->columns) {
    show(-1);
    return 0;
  }
  return from->data[i * from->columns + j];
}

// At one size the first matrix is a column short.
// CHECK-DAG: complaining Passed Version: if its range tests pass
// CHECK-DAG: complaining Passed RegisterTile
KERNEL(complaining) {
  struct matrix left = {hidden(n), hidden(m - (n == 17)), a}, right = {hidden(m), hidden(m), b};
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, 0, m) sum += get(&left, i, k) * get(&right, k, j);
      c[i * m + j] = sum;
    }
}

// CHECK-DAG: now_and_then Passed TimeTile: if its optional calls are off
KERNEL(now_and_then) {
  int every = hidden(n == 17 ? -3 : n == 33 ? 1 : n == 7 ? 0 : 20);
  FOR(step, n == 7 ? 99 : -5, m / 8) {
    if (step % every == 0) show(a[m + 1] + step);
    SMOOTH(b, a);
    SMOOTH(a, b);
    if ((step + 1) % 32 == 0) show(b[m + 1] + step);
  }
}

// The call changes the interval.
// CHECK-DAG: interval_twin Analysis
KERNEL(interval_twin) {
  int every = hidden(8);
  FOR(step, 0, m / 8) {
    SMOOTH(b, a);
    SMOOTH(a, b);
    if (step % every == 0) show(a[m + 1] + step), every = hidden(every + 1);
  }
}

// The data decide whether the call is made.
// CHECK-DAG: data_twin Analysis
KERNEL(data_twin) {
  FOR(step, 0, m / 16) {
    SMOOTH(b, a);
    SMOOTH(a, b);
    if (a[m + 1] > 0.01) show(a[m + 1]);
  }
}

// The loops themselves turn the flag on.
// CHECK-DAG: flag_twin Analysis
KERNEL(flag_twin) {
  struct options *options = options_for(0);
  FOR(step, 0, m / 16) {
    SMOOTH(b, a);
    SMOOTH(a, b);
    if (options->level) show(a[m + 1]);
    options[hidden(0)].level = step == 1;
  }
}

RUN_KERNELS(now_and_then, interval_twin, complaining, debugged, verbose, whole_array, data_twin, flag_twin)
