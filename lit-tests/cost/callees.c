// A noinline callee that gains by itself stays a call. One that does not is inlined, for the loop around it.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='accounts Passed' --implicit-check-not='words Passed'
// RUN: %same_output %s %wide --enters=totals,lines
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static __attribute__((noinline)) void totals(int days, const double *income, double *balance) {
  FOR(day, 0, days) {
    double total = 0;
    FOR(d, 0, day + 1) total += income[d];
    balance[day] = total;
  }
}

// CHECK: totals Passed
KERNEL(accounts) {
  FOR(i, 0, n) totals(m, a + i * m, b + i * m);
}

static __attribute__((noinline)) void smooth(int length, const double *in, double *out) {
  double level = 0;
  FOR(i, 0, length) out[i] = level = (level + in[i]) / (2 + level * level);
}

// CHECK: lines Passed
KERNEL(lines) {
  FOR(i, 0, n) smooth(m, a + i * m, b + i * m);
}

// Lanes would load these bytes one by one, for a loop that mostly ends at once.
// CHECK: words Missed NoGain
int words(int size, const char *text, int length, const char *word) {
  int count = 0;
  FOR(i, 0, size - length) {
    int matched = 0;
    while (matched < length && word[matched] == text[i + matched]) matched++;
    count += matched == length;
  }
  return count;
}

RUN_KERNELS(accounts, lines)
