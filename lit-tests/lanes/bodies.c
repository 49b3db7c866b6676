// Bodies that LLVM leaves scalar run in lanes, with every kind of vector that x86 has.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Lanes'
// RUN: %same_output %s --enters=ordered_sums,escape_times,private_arrays,records,triangle %wide
// RUN: %same_output %s -march=native
// RUN: %same_output %s --enters=ordered_sums,escape_times -march=x86-64
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-only=ordered_sums \
// RUN:   -mllvm -sluice-print-after=lanes 2>&1 | FileCheck %s --check-prefix=GRAPH
#include "../Inputs/kernels.h"

// CHECK: ordered_sums Passed Lanes: {{.*}} over 'i'
// GRAPH: lanes({{[0-9]+}}) i = 0:n
// GRAPH: loop j = 0:m
KERNEL(ordered_sums) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, m) sum += a[i * m + j] * c[j];
    if (sum > 4) b[i] = sum;
  }
}

// CHECK: escape_times Passed Lanes
KERNEL(escape_times) {
  FOR(i, 0, n * m) {
    double x = 0;
    int steps = 0;
    while (steps < 30 && x * x < 4) x = x * x + a[i], steps++;
    b[i] = steps + x;
  }
}

// CHECK: private_arrays Passed Lanes
KERNEL(private_arrays) {
  FOR(i, 0, n) {
    double state[3] = {1, 0, a[i]};
    FOR(j, 0, m) {
      double next = (state[0] + c[j]) / (3 + state[2] * state[2]);
      FOR(k, 0, 2) state[k] = state[k + 1];
      state[2] = next;
    }
    b[i] = state[0] + state[2];
  }
}

typedef struct {
  double x, y, mass;
} Body;

// CHECK: records Passed Lanes
KERNEL(records) {
  const Body *bodies = (const Body *)a;
  Body *pulled = (Body *)b;
  FOR(i, 0, n) {
    double x = 0, y = 0;
    FOR(j, 0, m) {
      double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
      double pull = bodies[j].mass / (dx * dx + dy * dy + 0.5);
      if (fabs(x + y) > 20) break;
      x += dx * pull, y += dy * pull;
    }
    pulled[i].x = x, pulled[i].y = y, pulled[i].mass = bodies[i].mass;
  }
}

// The lanes' inner loops differ in length.
// CHECK: triangle Passed Lanes
KERNEL(triangle) {
  FOR(i, 0, n) {
    double x = a[i];
    double y = 1;
    FOR(j, 0, i) y = (x + c[j]) / (2 + y * y), x -= y;
    b[i] = x;
  }
}

// Each sum starts from the one before it.
// CHECK: carried_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(carried_twin) {
  FOR(i, 1, n) {
    double x = b[i - 1];
    FOR(j, 0, m) x = (x + a[i * m + j]) / (2 + x * x);
    b[i] = x;
  }
}

// The array outlives an iteration, which does not write all of it.
// CHECK: shared_array_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(shared_array_twin) {
  double state[3] = {1, 0, 2};
  FOR(i, 0, n) {
    state[0] = a[i];
    FOR(j, 0, m) state[1] = (state[0] + c[j]) / (3 + state[1] * state[1]);
    b[i] = state[1];
  }
}

RUN_KERNELS(ordered_sums, escape_times, private_arrays, records, triangle, carried_twin, shared_array_twin)
