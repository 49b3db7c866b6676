// A guard compares static pointers, after which LLVM no longer finds by itself that their blocks are apart.
// RUN: %sluice -O2 -S -emit-llvm %s -o - | FileCheck %s
// RUN: %same_output %s --enters=rewritten
#define LARGE_SIZE 400, 400, 400 * 400
#include "../Inputs/kernels.h"

static double *first, *second, *alias;

__attribute__((noinline)) void rewritten(int n, int m) {
  FOR(j, 0, m)
    FOR(i, 0, n) first[i * m + j] += second[i * m + j] * alias[i * m + j];
}

// CHECK-LABEL: define {{.*}}@bystander(
// CHECK:       ret double 1.0
__attribute__((noinline)) double bystander(void) {
  first[0] = 1, second[0] = 2;
  return first[0];
}

// This pointer is given another's block.
// CHECK-LABEL: define {{.*}}@twin(
// CHECK:       store double 2.0
// CHECK:       load double
__attribute__((noinline)) double twin(void) {
  second[0] = 1, alias[0] = 2;
  return second[0];
}

UNOPTIMIZED void run(int n, int m, double *a, double *b, double *c) {
  int count = n > 0 ? n * m + 1 : 1;
  first = calloc(count, sizeof *a), second = calloc(count, sizeof *a);
  alias = second;
  FOR(i, 0, count - 1) second[i] = a[i];
  rewritten(n, m);
  FOR(i, 0, count - 1) b[i] = first[i];
  show(bystander()), show(twin());
  free(first), free(second);
}

RUN_KERNELS(run)
