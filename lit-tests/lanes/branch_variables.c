// A variable that only one branch writes needs no mask, since no lane outside that branch reads it.
// RUN: %same_output %s %wide --enters
// RUN: %same_output %s -march=native
// RUN: %same_output %s -march=x86-64
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

KERNEL(one_branch) {
  FOR(i, 0, n)
    if (a[i] > -0.2) {
      double parts[3] = {a[i], 1, 2};
      FOR(t, 0, m)
        FOR(k, 0, 3) parts[k] = (parts[k] + c[t]) / (2 + parts[k] * parts[k]);
      b[i] = parts[0] + parts[1] * parts[2];
    }
}

// Lanes outside the branch keep what was written before it.
KERNEL(written_before) {
  FOR(i, 0, n) {
    double parts[3] = {a[i], 1, 2};
    if (a[i] > 0)
      FOR(t, 0, m)
        FOR(k, 0, 3) parts[k] = (parts[k] + c[t]) / (2 + parts[k] * parts[k]);
    b[i] = parts[0] + parts[1] * parts[2];
  }
}

// The condition changes while the iteration runs, so a lane keeps what it wrote when that last held.
KERNEL(changing_condition) {
  FOR(i, 0, n) {
    double last, x = 1;
    FOR(t, 0, m > 1 ? m : 1) {
      if (x > 0.3) last = x / (2 + a[i]);
      x = (a[i] + c[t]) / (1 + x * x);
    }
    b[i] = last;
  }
}

RUN_KERNELS(one_branch, written_before, changing_condition)
