// The arrays in one struct are told apart. A loop that runs from one into the next takes the original code.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s %wide --enters=pulls,layer
// RUN: %same_output %s -march=native
// RUN: %sluice -O2 -g %s -o %t -lm -mllvm -sluice-force -mllvm -sluice-trace-guards -mllvm -sluice-only=twin
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static struct {
  double x[200], y[200], push_x[200], push_y[200];
} bodies;

static UNOPTIMIZED void copy(void *to, const void *from) { memcpy(to, from, sizeof bodies); }

// CHECK-DAG: pulls Passed Interchanged: {{.*}} over 'i'
KERNEL(pulls) {
  copy(&bodies, a);
  FOR(i, 0, n)
    FOR(j, 0, n) {
      double x = bodies.x[j] - bodies.x[i], y = bodies.y[j] - bodies.y[i], force = 1 / (x * x + y * y + 0.01);
      bodies.push_x[i] += x * force, bodies.push_y[i] += y * force;
    }
  copy(b, &bodies);
}

typedef struct {
  double in[MAX_SIZE], weights[MAX_SIZE][MAX_SIZE], out[MAX_SIZE];
} Layer;

// CHECK-DAG: layer Passed Interchanged
KERNEL(layer) {
  Layer *net = (Layer *)a;
  FOR(j, 0, m)
    FOR(i, 0, n) net->out[j] += net->weights[i][j] * net->in[i];
}

// The inputs reach beyond the start of the sums at the largest size only.
// TRACE: {{overlap}}
KERNEL(twin) {
  copy(&bodies, a);
  FOR(j, 0, m)
    FOR(i, 0, n + 60) bodies.y[j] += bodies.x[i] / (2 + bodies.x[i] * bodies.x[i] + j);
  copy(b, &bodies);
}

RUN_KERNELS(pulls, layer, twin)
