// RUN: %sluice -O2 -g -Rpass=sluice -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not="'kept"
// RUN: %same_output %s --enters=fixed,grown,shared,held
#include "../Inputs/kernels.h"
#include <signal.h>

#define SQUARES(array)                                                                                                 \
  FOR(i, 0, n * m) array[i] = a[i] * a[i]
#define SLOPES(array)                                                                                                  \
  FOR(i, 1, n * m) c[i] = array[i] - array[i - 1]

// CHECK-DAG: removed 'squares
KERNEL(fixed) {
  static double squares[ELEMENTS];
  SQUARES(squares);
  SLOPES(squares);
}

static struct {
  int room;
  double *values;
} pool;

static void reserve(int size) {
  if (size > pool.room) pool.values = realloc(pool.values, (pool.room = size) * sizeof(double));
}

KERNEL(grown) {
  reserve(n * m);
  // CHECK-DAG: work_arrays.c:[[#@LINE+1]]:{{.*}} removed '
  SQUARES(pool.values);
  SLOPES(pool.values);
}

KERNEL(shared) {
  reserve(n * m);
  // CHECK-DAG: work_arrays.c:[[#@LINE+1]]:{{.*}} removed '
  FOR(i, 0, n * m) pool.values[i] = a[i] + b[i];
  SLOPES(pool.values);
}

typedef struct {
  double *flux;
} Solver;

static __attribute__((noinline)) void held(Solver *solver, int n, int m, double *a, double *c) {
  // CHECK-DAG: removed 'solver->flux
  SQUARES(solver->flux);
  SLOPES(solver->flux);
}

KERNEL(holder) {
  Solver solver = {malloc(ELEMENTS * sizeof(double))};
  held(&solver, n, m, a, c);
  free(solver.flux);
}

KERNEL(survives) {
  static double kept[ELEMENTS];
  FOR(i, 1, n * m - 1) kept[i] = a[i] * a[i];
  SLOPES(kept);
}

// Only at some sizes, for which the guard would take the original code.
KERNEL(survives_a_wrap) {
  static double kept[ELEMENTS];
  size_t first = m > 1 ? m % 3 : 1, count = n > 0 ? n : 0;
  for (size_t i = first - 1; i < count; i++) kept[i] = a[i] * a[i];
  for (size_t i = first; i < count; i++) c[i] = kept[i] + b[i];
}

static double kept_for_handler[ELEMENTS];

static void handler(int number) { show(kept_for_handler[number]); }

KERNEL(signalled) {
  SQUARES(kept_for_handler);
  SLOPES(kept_for_handler);
  signal(SIGINT, handler), raise(SIGINT);
}

double kept_for_others[ELEMENTS];

KERNEL(visible) {
  SQUARES(kept_for_others);
  SLOPES(kept_for_others);
}

const double *published;

KERNEL(escapes) {
  static double *kept;
  if (!kept) published = kept = calloc(ELEMENTS, sizeof *kept);
  SQUARES(kept);
  SLOPES(kept);
  show(published[0]);
}

// The caller writes first only by way of its callee, which must therefore store.
static double kept_for_caller[ELEMENTS];

void callee(int n, int m, double *a, double *c) {
  SQUARES(kept_for_caller);
  SLOPES(kept_for_caller);
}

__attribute__((annotate("sluice.off"))) KERNEL(caller) {
  callee(n, m, a, c);
  SLOPES(kept_for_caller);
}

// One array under two names.
static double kept_as_argument[ELEMENTS];

__attribute__((noinline)) void aliased(int n, int m, double *a, double *c) {
  SQUARES(kept_as_argument);
  SLOPES(kept_as_argument);
  FOR(i, 0, n * m) a[i] = kept_as_argument[i];
}

KERNEL(passes_it) { aliased(n, m, a, kept_as_argument); }

RUN_KERNELS(fixed, grown, shared, holder, survives, survives_a_wrap, signalled, visible, escapes, caller, passes_it)
