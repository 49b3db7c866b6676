// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed'
// RUN: %remarks %s -sluice-passes=forward | FileCheck %s --check-prefix=UNFUSED --implicit-check-not=Passed
// RUN: %same_output %s --enters=printing,stepping
// A script that names the second region still finds it.
// RUN: printf 'sluice 1\nfunction printing\nregion 2\n' > %t.script
// RUN: %remarks %s -sluice-script=%t.script -sluice-only=printing | FileCheck %s --check-prefix=UNFUSED \
// RUN:   --implicit-check-not=StatesFused
#define LARGE_SIZE 400000, 5, 400000
#include "../Inputs/kernels.h"

static double *reachable;

static UNOPTIMIZED void report(int step) { printf("step %d\n", step); }

static UNOPTIMIZED void change(void) { reachable[0] += 1; }

// CHECK: printing Passed Forwarded: removed 't'
// CHECK: printing Passed StatesFused
// UNFUSED: printing Analysis Loops
KERNEL(printing) {
  if (n < 0) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = 2 * a[i];
  puts("halfway");
  FOR(i, 0, n) b[i] = t[i] + c[i];
  free(t);
}

// CHECK: stepping Passed {{Forwarded|Contracted}}: {{.*}}'t'
// CHECK: stepping Passed StatesFused
static __attribute__((noinline)) void stepping(int n, int m, const double *restrict a, double *restrict b) {
  double *t = malloc(n * sizeof *t);
  FOR(step, 0, m) {
    FOR(i, 0, n) t[i] = a[i] + b[i];
    if (step % 2) report(step);
    FOR(i, 0, n) b[i] = t[i] / 2;
  }
  free(t);
}

static UNOPTIMIZED void step_apart(int n, int m, double *a, double *b, double *c) {
  if (n >= 0 && b - a >= n) stepping(n, m, a, b);
}

// The call changes the input.
KERNEL(twin_input) {
  if (n < 0) return;
  double *t = malloc(n * sizeof *t);
  reachable = a;
  FOR(i, 0, n) t[i] = 2 * a[i];
  change();
  FOR(i, 0, n) b[i] = t[i] + c[i];
  free(t);
}

// It changes the temporary.
KERNEL(twin_temporary) {
  if (n < 1) return;
  double *t = reachable = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = i;
  change();
  FOR(i, 0, n) b[i] = t[i] + c[i];
  free(t);
}

// It prints from the temporary.
KERNEL(twin_printed) {
  if (n < 1) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = 2 * a[i];
  printf("%a\n", t[n / 2]);
  FOR(i, 0, n) b[i] = t[i] + c[i];
  free(t);
}

// The first loop also sets errno, which the call shows.
static UNOPTIMIZED void show_errno(void) { printf("%d\n", errno); }

KERNEL(twin_errno) {
  if (n < 0) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = log(i - 1.0);
  show_errno();
  FOR(i, 0, n) b[i] = t[i] + c[i];
  free(t);
}

RUN_KERNELS(printing, step_apart, twin_input, twin_temporary, twin_printed, twin_errno)
