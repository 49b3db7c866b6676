// What the loops around a nest compute is no obstacle to the nest.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Interchanged'
// RUN: %same_output %s %wide --enters=patches,through,fresh_variable,wrapped_sum
// RUN: %same_output %s -march=native
// RUN: printf 'sluice 1\nfunction patches\nregion 2 alone\n  sink i\n' > %t.sluice
// RUN: %same_output %s --enters=patches -sluice-script=%t.sluice
// REQUIRES: x86_64
#define LARGE_SIZE 400, 400, 400 * 400
#include "../Inputs/kernels.h"

// Each patch has a size and a place that data gives.
// CHECK: patches Passed Interchanged
KERNEL(patches) {
  FOR(p, 0, 3) {
    int first = c[p] > 0.2, rows = n - (c[p] > 0.4);
    FOR(i, 1, m)
      FOR(j, 0, rows) b[first + j * m + i - 1] += a[j * m + i];
  }
}

// An element needs one from the column before and the row after.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(p, 0, 3) {
    int rows = n - 1 - (c[p] > 0.4);
    FOR(i, 1, m)
      FOR(j, 0, rows) b[j * m + i] += b[(j + 1) * m + i - 1];
  }
}

struct Layer {
  double *values;
  struct Layer *next;
};

// The pointer that the outer loop chases is fixed in the inner ones, and so is what it points to.
// CHECK: through Passed Lanes
__attribute__((noinline)) void through(int n, int m, const double *weights, const struct Layer *layer) {
  for (; layer->next; layer = layer->next)
    FOR(i, 0, n) {
      double sum = 0;
      FOR(j, 0, m) sum += weights[i * m + j] * layer->values[j];
      layer->next->values[i] = sum;
    }
}

UNOPTIMIZED void layers(int n, int m, double *a, double *b, double *c) {
  struct Layer last = {b}, first = {c, &last};
  through(n, m, a, &first);
}

static int hits(double x, double y, double *distance) {
  if (x * y > 0.1) return 0;
  *distance = x / (1 + y * y);
  return *distance > 0;
}

// `distance` is not set in each iteration, but none sees that of another. The nearest picks a field of a record.
// CHECK: fresh_variable Passed {{Lanes|Interchanged}}: {{.*}} over 'i'
KERNEL(fresh_variable) {
  FOR(i, 0, n) {
    double least = 9;
    int nearest = -1;
    for (long k = 0; k < m; k++) {
      double distance;
      if (hits(a[i], c[2 * k], &distance) && distance < least) least = distance, nearest = (int)k;
    }
    b[i] = nearest < 0 ? 0 : least * c[2 * nearest + 1];
  }
}

// The sum is looked at before the remainders in it have been reached. LLVM joins the two tests of the middle.
// CHECK: wrapped_sum Passed IndexSetSplit
KERNEL(wrapped_sum) {
  const unsigned char *cells = (const unsigned char *)a;
  unsigned char *counts = (unsigned char *)b;
  FOR(y, 0, n)
    FOR(x, 0, m) {
      int sum = 0;
      FOR(j, -1, 2)
        FOR(i, -1, 2) sum += cells[(y + j + n) % n * m + (x + i + m) % m];
      FOR(j, -1, 2)
        FOR(i, -1, 2)
          if (i || j) sum += cells[(y + j + n) % n * m + (x + i + m) % m];
      counts[y * m + x] = (unsigned char)sum;
    }
}

RUN_KERNELS(patches, twin, layers, fresh_variable, wrapped_sum)
