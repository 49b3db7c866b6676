// A time loop that counts in reals gets a bound, which the guard finds by running the clock.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin Passed TimeTile'
// RUN: %same_output %s -march=native --enters=until_end,at_least_once,from_settings
// REQUIRES: x86_64
#define LARGE_SIZE 1000, 1000, 1000 * 1000
#include "../Inputs/kernels.h"

static UNOPTIMIZED double hidden(double value) { return value; }

#define STEP                                                                                                           \
  FOR(i, 1, n - 1)                                                                                                     \
    FOR(j, 1, m - 1) b[i * m + j] = (a[(i - 1) * m + j] + a[(i + 1) * m + j] + a[i * m + j + 1]) / 3;                  \
  FOR(i, 1, n - 1)                                                                                                     \
    FOR(j, 1, m - 1) a[i * m + j] = b[i * m + j]

// Ten steps of 0.1 stay below 1, so there are eleven.
// CHECK-DAG: until_end Passed TimeTile
KERNEL(until_end) {
  double dt = hidden(0.1), end = hidden(n == 17 ? NAN : n == 33 ? 1 : 3), t;
  for (t = 0; t < end; t += dt) {
    STEP;
  }
  show(t);
}

// CHECK-DAG: at_least_once Passed TimeTile
KERNEL(at_least_once) {
  float dt = (float)hidden(0.1), end = (float)hidden(n == 17 ? -1 : 3), t = dt;
  do {
    STEP;
    t += dt;
  } while (!(end <= t));
  show(t);
}

struct settings {
  double end, dt;
};

static UNOPTIMIZED double *hidden_place(double *place) { return place; }

static UNOPTIMIZED struct settings *settings_for(double end, double dt) {
  static struct settings settings;
  settings = (struct settings){end, dt};
  return &settings;
}

// CHECK-DAG: from_settings Passed TimeTile
KERNEL(from_settings) {
  const struct settings *settings = settings_for(4, 0.125);
  for (double t = 0; t < settings->end; t += settings->dt) {
    STEP;
  }
}

// The step of a loop that never runs is not there to be read.
KERNEL(no_step) {
  const double end = hidden(0), *dt = hidden_place(NULL);
  for (double t = 0; t < end; t += *dt) {
    STEP;
  }
}

// The end is an element of the grid.
KERNEL(overwritten) {
  a[m + 1] = 2;
  const double *end = hidden_place(a + m + 1);
  for (double t = 0; t < *end; t += 0.125) {
    STEP;
  }
}

// CHECK-DAG: growing_twin Analysis Loops
KERNEL(growing_twin) {
  for (double t = 0, dt = hidden(0.1); t < 3; t += dt) {
    STEP;
    dt *= 1.25;
  }
}

// CHECK-DAG: early_twin Analysis Loops
KERNEL(early_twin) {
  for (double t = 0; t < 1e30; t += 1) {
    STEP;
    if (a[m + 1] + t > 5) break;
  }
}

RUN_KERNELS(until_end, at_least_once, from_settings, no_step, overwritten, growing_twin, early_twin)
