// RUN: %remarks %s -sluice-force | FileCheck %s --implicit-check-not='twin Passed Planes'
// RUN: %remarks %s | FileCheck %s --check-prefix=CHOSEN
// RUN: %same_output %s --enters=shown
#define LARGE_SIZE 2000, 300, 16000
#include "../Inputs/kernels.h"

typedef struct {
  double at[3], speed[3];
} Body;

#define MOVE(body, condition)                                                                                          \
  {                                                                                                                    \
    double square = 1;                                                                                                 \
    FOR(d, 0, 3) square += (body).at[d] * (body).at[d];                                                                \
    double pull = -0.01 / square;                                                                                      \
    FOR(d, 0, 3) (body).speed[d] += pull * (body).at[d];                                                               \
    FOR(d, 0, 3)                                                                                                       \
      if (condition) (body).at[d] += 0.01 * (body).speed[d];                                                           \
  }

// CHECK: shown Passed Planes
// CHOSEN: shown Passed Planes
KERNEL(shown) {
  Body *bodies = (Body *)a;
  FOR(t, 0, m) {
    FOR(i, 0, n) MOVE(bodies[i], 1);
    bodies[0].speed[0] = n > 0 ? bodies[n - 1].speed[1] : 0;
  }
}

// Each pair is met once, and moves both of its bodies.
// CHOSEN: pairs Passed Planes
KERNEL(pairs) {
  Body *bodies = (Body *)a;
  FOR(i, 0, n)
    FOR(j, i + 1, n) {
      double apart[3], square = 0.01;
      FOR(d, 0, 3) apart[d] = bodies[i].at[d] - bodies[j].at[d], square += apart[d] * apart[d];
      double pull = 1 / (square * sqrt(square));
      FOR(d, 0, 3) bodies[i].speed[d] -= pull * apart[d], bodies[j].speed[d] += pull * apart[d];
    }
}

// A body may never be touched.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  Body *bodies = (Body *)a;
  FOR(t, 0, m) {
    FOR(i, 0, n)
      if (b[i] > 0) MOVE(bodies[i], 1);
    bodies[0].speed[0] = n > 0 ? bodies[n - 1].speed[1] : 0;
  }
}

RUN_KERNELS(shown, pairs, twin)
