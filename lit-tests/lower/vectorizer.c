// LLVM's vectorizer takes up the loops that Sluice writes. In the source, it can take none of these.
// REQUIRES: x86_64
// RUN: %clang -O3 -march=x86-64-v3 -Rpass=loop-vectorize -c %s -o %t.o 2>&1 | count 0
// RUN: %sluice -O3 -march=x86-64-v3 -Rpass=loop-vectorize -c %s -o %t.o 2>&1 | FileCheck %s
#include <math.h>

void running_products(int n, double *a) {
  // CHECK: vectorizer.c:[[#@LINE+1]]:{{.*}} vectorized loop
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] *= a[(i - 1) * n + j];
}

void roots(int n, const double *a, double *b) {
  // CHECK: vectorizer.c:[[#@LINE+1]]:{{.*}} vectorized loop
  for (int i = 0; i < n; i++) b[i] = sqrt(a[i]);
}
