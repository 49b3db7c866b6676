// The loops run over one grid, and wrap around at the size of another. The guard tests that the two fit.
// RUN: %remarks %s %wide | FileCheck %s
// RUN: %same_output %s %wide --enters=step
#include "../Inputs/kernels.h"

typedef struct {
  int width, height;
  unsigned char *cells;
} Grid;

// CHECK: step Passed {{.*}}needs no division
// CHECK: step Passed {{.*}}split the loop over 'x' into its borders and its interior
__attribute__((noinline)) void step(const Grid *old, Grid *next) {
  FOR(y, 0, next->height)
    FOR(x, 0, next->width) {
      int row = y % old->height * old->width, above = (y - 1 + old->height) % old->height * old->width;
      next->cells[y * next->width + x] =
          old->cells[row + (x - 1 + old->width) % old->width] + old->cells[above + (x + 1) % old->width];
    }
}

// The second call wraps around several times.
UNOPTIMIZED void both(int n, int m, double *a, double *b, double *c) {
  Grid next = {n, m, (unsigned char *)b};
  if (n > 0 && m > 0) step(&(Grid){n, m, (unsigned char *)a}, &next);
  next.cells = (unsigned char *)c;
  if (n > 3 && m > 3) step(&(Grid){n / 3, m / 3, (unsigned char *)a}, &next);
}

RUN_KERNELS(both)
