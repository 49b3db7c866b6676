// A row that each branch loads for itself is there, so the guard may test it.
// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s %wide --enters=either_way,read_before,layers
#define _DEFAULT_SOURCE
#include "../Inputs/kernels.h"

#include <sys/mman.h>
#include <unistd.h>

#define ROWS(name) __attribute__((noinline)) void name(int n, int m, double **a, double **b)

// CHECK: either_way Analysis Loops: {{.*}} 0 opaque; 2 generated anew
ROWS(either_way) {
  FOR(j, 0, m)
    FOR(i, 0, n) {
      if (a[i][j] > 0.5)
        b[i][j] = 1 / a[i][j];
      else if (a[i][j] < 0)
        b[i][j] = 0;
      else
        b[i][j] += a[i][j];
    }
}

// CHECK: read_before Analysis Loops: {{.*}} 0 opaque
ROWS(read_before) {
  FOR(j, 0, m)
    FOR(i, 0, n) b[i][j] /= 3;
  FOR(j, 0, m)
    FOR(i, 1, n)
      if (a[i][j] > 0) b[i - 1][j] = a[i][j];
}

// The data knows that the table is short.
// CHECK: twin Analysis Loops: {{.*}} 2 opaque
ROWS(twin) {
  FOR(j, 0, m)
    FOR(i, 0, n) {
      if (a[i][j] > 0.5)
        b[i][j] = 1 / a[i][j];
      else if (a[i][j] > 0)
        b[i][j] += a[i][j];
    }
}

typedef struct {
  int inputs, outputs;
  double **weights, *in, *out;
} Layer;

// Bounds and tables that change with the outer loop are fixed inside it.
// CHECK: layers Passed Lanes
__attribute__((noinline)) void layers(const Layer *layer, int count) {
  FOR(k, 0, count)
    FOR(o, 0, layer[k].outputs) {
      double sum = 0;
      FOR(i, 0, layer[k].inputs) sum += layer[k].weights[o][i] * layer[k].in[i];
      layer[k].out[o] = sum;
    }
}

static UNOPTIMIZED double **before_hole(int count, int length, double *first) {
  long page = sysconf(_SC_PAGESIZE);
  char *block = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED || mprotect(block + page, page, PROT_NONE)) abort();
  double **table = (double **)(block + page) - count;
  FOR(i, 0, count) table[i] = first + i * length;
  return table;
}

UNOPTIMIZED void through_rows(int n, int m, double *a, double *b, double *c) {
  if (n < 0) return;
  double **from = before_hole(n, m, a), **to = before_hole(n, m, b);
  either_way(n, m, from, to);
  read_before(n, m, from, to);
  layers((Layer[]){{m, n, from, b, c}, {m / 2, n, to, c, a}}, 2);
  FOR(i, n / 2 * m, n * m) a[i] = -1;
  static double own[ELEMENTS];
  twin(n, m, from, before_hole(n / 2, m, own));
  show(own[n / 4 * m]);
}

RUN_KERNELS(through_rows)
