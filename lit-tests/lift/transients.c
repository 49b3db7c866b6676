// Each way to get a temporary array in C gives a transient, which then vanishes.
// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

#include <alloca.h>

#define THROUGH(t)                                                                                                     \
  FOR(i, 0, n) t[i] = 2 * a[i];                                                                                        \
  FOR(i, 1, n) b[i] = t[i - 1] + t[i]

// CHECK: from_malloc Passed Forwarded
KERNEL(from_malloc) {
  if (n < 1) return;
  double *t = malloc(n * sizeof *t);
  if (!t) return;
  THROUGH(t);
  free(t);
}

// CHECK: from_calloc Passed Forwarded
KERNEL(from_calloc) {
  if (n < 1) return;
  double *t = calloc(n + 1, sizeof *t);
  FOR(i, 0, n) t[i] = 2 * a[i];
  FOR(i, 0, n) b[i] = t[i] + t[i + 1];
  free(t);
}

// CHECK: from_aligned_alloc Passed Forwarded
KERNEL(from_aligned_alloc) {
  if (n < 1) return;
  double *t = aligned_alloc(64, 64 * (size_t)n);
  THROUGH(t);
  free(t);
}

// CHECK: from_posix_memalign Passed Forwarded
KERNEL(from_posix_memalign) {
  double *t;
  if (n < 1 || posix_memalign((void **)&t, 64, n * sizeof *t)) return;
  THROUGH(t);
  free(t);
}

// CHECK: from_alloca Passed Forwarded
KERNEL(from_alloca) {
  if (n < 1) return;
  double *t = alloca(n * sizeof *t);
  THROUGH(t);
}

// CHECK: from_variable_length Passed Forwarded
KERNEL(from_variable_length) {
  if (n < 1) return;
  double t[n];
  THROUGH(t);
}

// CHECK: from_local Passed Forwarded
KERNEL(from_local) {
  double t[MAX_SIZE];
  THROUGH(t);
}

static void *allocate_or_exit(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory) fputs("out of memory\n", stderr), exit(1);
  return memory;
}

// CHECK: from_wrapper Passed Forwarded
KERNEL(from_wrapper) {
  if (n < 1) return;
  double *t = allocate_or_exit(n * sizeof *t);
  THROUGH(t);
  free(t);
}

double *doubled(int n, const double *a) {
  double *t = allocate_or_exit(n * sizeof *t);
  FOR(i, 0, n) t[i] = 2 * a[i];
  return t;
}

// CHECK: from_helper Passed Forwarded
KERNEL(from_helper) {
  if (n < 1) return;
  double *t = doubled(n, a);
  FOR(i, 1, n) b[i] = t[i - 1] + t[i];
  free(t);
}

RUN_KERNELS(from_malloc, from_calloc, from_aligned_alloc, from_posix_memalign, from_alloca, from_variable_length,
            from_local, from_wrapper, from_helper)
