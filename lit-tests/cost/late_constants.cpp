// Sizes that LLVM would find to be constants: in a static that nothing changes, and in a local object.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %sluicexx -O2 -g -c %s -o %t.o -mllvm -sluice-print-after=updates 2>&1 | FileCheck %s --check-prefix=GRAPH
// RUN: %sluicexx -O3 -march=x86-64-v3 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// RUN: %same_output %s %wide --enters=changed_twin,once
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static int taps = 3, later_taps = 3;

// GRAPH-LABEL: sdfg fixed
// GRAPH: loop k = 0:3
KERNEL(fixed) {
  FOR(i, 0, n * m) {
    double sum = 0;
    FOR(k, 0, taps) sum += a[i + k] * c[k];
    b[i] = sum;
  }
}

// GRAPH-LABEL: sdfg changed_twin
// GRAPH: loop k = 0:later_taps
KERNEL(changed_twin) {
  later_taps = m % 11 + 9;
  show(0);
  FOR(i, 0, n * m) {
    double sum = 0;
    FOR(k, 0, later_taps) sum += a[i + k] * c[k];
    b[i] = sum;
  }
}

struct Square {
  int side;
  double *cells;
};

// CHECK-DAG: multiply Passed RegisterTile
C_LINKAGE void multiply(const Square &a, const Square &b, Square &c) {
  FOR(i, 0, a.side)
    FOR(j, 0, a.side) {
      double sum = 0;
      FOR(k, 0, a.side) sum += a.cells[i * a.side + k] * b.cells[k * a.side + j];
      c.cells[i * a.side + j] = sum;
    }
}

// The function is inlined as it would be without its rewrite, of which nothing is then left.
// IR-LABEL: define {{.*}} @small(
// IR-NOT:   {{@multiply|@malloc}}
// IR:       ret void
KERNEL(small) {
  Square x = {2, a}, y = {2, b}, z = {2, c};
  multiply(x, y, z);
  multiply(z, y, x);
}

// A loop that runs once is no loop.
// CHECK-DAG: once Analysis Loops: loops in 'once': 2 exact, 0 approximated
KERNEL(once) {
  FOR(i, 0, n)
    FOR(j, 0, 1) {
      double sum = 0;
      FOR(k, 0, m) sum += a[i * m + k] * c[k + j];
      b[i + j] = sum;
    }
}

RUN_KERNELS(fixed, changed_twin, small, once)
