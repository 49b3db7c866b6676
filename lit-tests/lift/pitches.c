// Strides that are sizes of their own. Where the rows of a written array run into each other, the original code runs.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='Passed Version'
// RUN: %same_output %s -march=native --enters=boxed,ghosts,heads,batches,columns,exchanged
// RUN: %sluice -O2 -g %wide %s -o %t -lm -mllvm -sluice-force -mllvm -sluice-trace-guards -mllvm -sluice-only=twin
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE
// REQUIRES: x86_64
#define LARGE_SIZE 100, 101, 110 * 110 * 110
#include "../Inputs/kernels.h"

static UNOPTIMIZED int hidden(int value) { return value; }

static UNOPTIMIZED double *moved(double *start, int by) { return start + by; }

static UNOPTIMIZED int side_for(int n, int m) { return n == 100 ? m : m / 8; }

// CHECK-DAG: heads Passed RegisterTile
KERNEL(heads) {
  int tokens = side_for(n, m), count = hidden(3), size = hidden(n / 2), channels = hidden(count * size);
  FOR(h, 0, count)
    FOR(t, 0, tokens)
      FOR(s, 0, tokens) {
        double sum = 0;
        FOR(i, 0, size) sum += a[t * channels + h * size + i] * b[s * channels + h * size + i];
        c[(h * tokens + t) * tokens + s] = sum;
      }
}

// CHECK-DAG: batches Passed RegisterTile
KERNEL(batches) {
  int side = side_for(n, m), row = hidden(side + 1), step = hidden(row * side + 5);
  FOR(batch, 0, n / 16)
    FOR(i, 0, side)
      FOR(j, 0, side)
        FOR(k, 0, side) c[batch * step + i * row + j] += a[batch * step + i * row + k] * b[batch * step + k * row + j];
}

#define COLUMNS(ROW, PLANE)                                                                                            \
  int side = side_for(n, m), row = hidden(ROW), plane = hidden(PLANE);                                                 \
  FOR(y, 0, side)                                                                                                      \
    FOR(x, 0, side)                                                                                                    \
      FOR(z, 1, side) a[z * plane + y * row + x] += a[(z - 1) * plane + y * row + x] / 4

// CHECK-DAG: columns Passed Interchanged
KERNEL(columns) { COLUMNS(side, (side * side)); }

KERNEL(exchanged) { COLUMNS(((side + 1) * side), side + 1); }

// The last element of a plane is the first of the next.
// TRACE: the rows of 'a' run into each other
KERNEL(twin) { COLUMNS(side, (side * side - 1)); }

#define SWEEPS(ROW)                                                                                                    \
  int wide = n == 100 ? 1000 : m, high = n == 100 ? 1000 : n - 2, row = ROW;                                           \
  double *u = moved(a, row + 1), *v = moved(b, row + 1);                                                               \
  FOR(step, 0, m / 8) {                                                                                                \
    FOR(y, 0, high)                                                                                                    \
      FOR(x, 0, wide) v[y * row + x] = (u[y * row + x - 1] + u[y * row + x + 1] + u[(y - 1) * row + x]) / 4;           \
    FOR(y, 0, high)                                                                                                    \
      FOR(x, 0, wide) u[y * row + x] = v[y * row + x];                                                                 \
  }

// CHECK-DAG: ghosts Passed TimeTile
KERNEL(ghosts){SWEEPS(wide + 2)}

// What lies before a row is the end of the last one.
// CHECK-DAG: ghost_twin Analysis Loops: {{.*}} 0 exact
KERNEL(ghost_twin){SWEEPS(wide)}

// CHECK-DAG: boxed Passed TimeTile
KERNEL(boxed) {
  int low = hidden(-3), bottom = hidden(-1), high = hidden(n == 100 ? 1000 : m - 4),
      last = hidden(n == 100 ? 1000 : n - 4);
#define AT(array, y, x) array[((y) - bottom) * (high - low + 1) + (x) - low]
  FOR(step, 0, m / 8) {
    FOR(y, 0, last)
      FOR(x, 0, last < high ? last : high) AT(b, y, x) = (AT(a, y, x - 1) + AT(a, y, x + 1) + AT(a, y + 1, x)) / 4;
    FOR(y, 0, last)
      FOR(x, 0, last < high ? last : high) AT(a, y, x) = AT(b, y, x);
  }
}

RUN_KERNELS(boxed, ghosts, ghost_twin, heads, batches, columns, exchanged, twin)
