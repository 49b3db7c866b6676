// The layers of a network lie in one block, each at a product of sizes, and the last is smaller. The block of the
// errors follows it at once, so a box around all layers would overlap that.
// RUN: %remarks %s %wide | FileCheck %s
// RUN: %same_output %s %wide --enters=backward
#include "../Inputs/kernels.h"

// CHECK: backward Passed {{Interchanged|RegisterTile|Lanes}}
__attribute__((noinline)) void backward(int layers, int width, int outputs, const double *weights, double *errors) {
  for (int h = layers - 1; h >= 0; h--)
    FOR(j, 0, width) {
      double sum = 0;
      for (int k = 0; k < (h == layers - 1 ? outputs : width); k++)
        sum += errors[(h + 1) * width + k] * weights[(h * width + k) * (width + 1) + j + 1];
      errors[h * width + j] = sum;
    }
}

UNOPTIMIZED void end_to_end(int n, int m, double *a, double *b, double *c) {
  int width = n > 100 ? 100 : n, outputs = m > 0 ? width / 4 : 0;
  if (n > 0) backward(2, width, outputs, a, a + (width + outputs) * (width + 1));
}

// The errors begin within the last layer.
UNOPTIMIZED void overlapping(int n, int m, double *a, double *b, double *c) {
  int width = n > 100 ? 100 : n, outputs = m > 0 ? width / 4 : 0;
  if (n > 7) backward(2, width, outputs, a, a + (width + outputs - 2) * (width + 1));
}

RUN_KERNELS(end_to_end, overlapping)
