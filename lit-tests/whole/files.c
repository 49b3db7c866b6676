// RUN: %clang -O2 -c %S/Inputs/replacements.c -o %t.native.o
// RUN: for kind in full thin; do \
// RUN:   %sluice -O2 -g -flto=$kind -fuse-ld=lld -Wl,--load-pass-plugin=%plugin,--thinlto-jobs=1 -Rpass=sluice \
// RUN:     %s %S/Inputs/vectors.c %t.native.o -o %t 2>&1 | FileCheck %s --implicit-check-not="removed 'kept" && \
// RUN:   %same_output %s %S/Inputs/vectors.c %t.native.o -flto=$kind -fuse-ld=lld --enters=shown,caller || exit 1; \
// RUN: done
#include "../Inputs/kernels.h"
#include "Inputs/vectors.h"

KERNEL(shown) {
  if (n < 0) return;
  // CHECK-DAG: files.c:[[#@LINE+1]]:{{.*}} removed '
  Vector *product = vector_new(n * m);
  multiply(product->size, a, b, product->values);
  add_to(n * m, product->values, c);
  vector_free(product);
}

// Its caller has inlined it long before the link.
static void step(int n, const double *a, const double *b, double *c) {
  // CHECK-DAG: files.c:[[#@LINE+1]]:{{.*}} removed 'square
  double *square = malloc(n * sizeof *square);
  multiply(n, a, a, square);
  add_to(n, square, c);
  free(square);
}

KERNEL(caller) {
  if (n >= 0) step(n * m, a, b, c);
  show(c[0]);
  if (n >= 0) step(n * m, b, a, c);
}

KERNEL(escapes) {
  if (n <= 0 || m <= 0) return;
  double *kept = malloc(n * m * sizeof *kept);
  remember(kept);
  multiply(n * m, a, b, kept);
  add_to(n * m, kept, c);
  show(last_remembered(n - 1));
  free(kept);
}

KERNEL(replaced) {
  if (n < 0) return;
  double *kept = malloc(n * m * sizeof *kept);
  multiply(n * m, a, b, kept);
  replaceable(n * m, kept, c);
  free(kept);
}

RUN_KERNELS(shown, caller, escapes, replaced)
