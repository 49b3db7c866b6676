// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed BestKept'
// RUN: %same_output %s %wide --enters=nearest,by_pointer,runner_up
// RUN: %same_output %s
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

enum { CENTRES = 20 };

#define DISTANCES                                                                                                      \
  FOR(k, 0, centres) {                                                                                                 \
    double sum = 0;                                                                                                    \
    FOR(j, 0, m) sum += (a[i * m + j] - c[k * m + j]) * (a[i * m + j] - c[k * m + j]);                                 \
    distance[k] = sum;                                                                                                 \
  }

// CHECK: nearest Passed BestKept: keeps the best value of 'distance' beside its place
// CHECK: nearest Passed Lanes
KERNEL(nearest) {
  int centres = m / 8 + 1;
  double *distance = malloc(centres * sizeof *distance);
  FOR(i, 0, n) {
    DISTANCES
    int best = 0;
    FOR(k, 1, centres)
      if (distance[k] < distance[best]) best = k;
    b[i] = best;
  }
  free(distance);
}

// As std::max_element does it.
// CHECK: by_pointer Passed BestKept
// CHECK: by_pointer Passed Lanes
KERNEL(by_pointer) {
  int centres = m / 8 + 1;
  double *distance = malloc(centres * sizeof *distance);
  FOR(i, 0, n) {
    DISTANCES
    double *best = distance;
    for (double *at = distance; ++at != distance + centres;)
      if (*best < *at) best = at;
    b[i] = (double)(best - distance) + *best;
  }
  free(distance);
}

// The lanes' own copies of the array are as long as that, so data may pick from them.
// CHECK: runner_up Passed Lanes
KERNEL(runner_up) {
  int centres = m / 8 + 1;
  double *distance = malloc(centres * sizeof *distance);
  FOR(i, 0, n) {
    DISTANCES
    int best = 0;
    FOR(k, 1, centres)
      if (distance[k] < distance[best]) best = k;
    b[i] = distance[best] + distance[best / 2];
  }
  free(distance);
}

// The best element changes before it is read again.
KERNEL(stale) {
  FOR(i, 0, m > 0 ? n : 0) {
    int best = 0;
    FOR(j, 1, m)
      if (a[i * m + j] > a[i * m + best]) best = j;
    b[i] = a[i * m + best];
    FOR(j, 0, m) a[i * m + j] -= a[i * m + best];
    c[i] = a[i * m + best];
  }
}

// Ties and NaNs decide as in the original.
KERNEL(unordered) {
  FOR(i, 0, n * m) a[i] = a[i] > 0.7 ? NAN : (int)(4 * a[i]);
  FOR(i, 0, n) {
    int best = 0;
    FOR(j, 1, m)
      if (!(a[i * m + j] < a[i * m + best])) best = j;
    b[i] = best;
  }
}

// The best element changes during the search.
KERNEL(written_twin) {
  FOR(i, 0, n) {
    int best = 0;
    FOR(j, 1, m) {
      if (a[i * m + j] > a[i * m + best]) best = j;
      a[i * m + j - 1] *= 0.5;
    }
    b[i] = best;
  }
}

// The place that is kept is not the one that was compared.
KERNEL(shifted_twin) {
  FOR(i, 0, n) {
    int best = 0;
    FOR(j, 1, m)
      if (a[i * m + j] > a[i * m + best]) best = j - 1;
    b[i] = best;
  }
}

// The place wraps around.
KERNEL(narrow) {
  FOR(i, 0, 2) {
    unsigned char best = 0;
    FOR(j, 1, n * m)
      if (a[i + j] > a[i + best]) best = j;
    b[i] = best;
  }
}

RUN_KERNELS(nearest, by_pointer, runner_up, stale, unordered, written_twin, shifted_twin, narrow)
