// RUN: %clang -O2 -g -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<sluice>' -S %t.ll -o %t.after.ll 2>&1 | FileCheck %s
// Printing changes nothing.
// RUN: %opt -passes=verify -S %t.ll | diff - %t.after.ll
#include <stdlib.h>

// CHECK-LABEL: sdfg flat_subscripts
// CHECK: array a: double[][m]
// CHECK: loop i = 1:n
// CHECK-NEXT: map j = 0:m
// CHECK-NEXT: a[i, j] = a[i - 1, j]
void flat_subscripts(int n, int m, double *a) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] = a[(i - 1) * m + j] + 1;
}

// CHECK-LABEL: sdfg temporary
// CHECK: transient t: float[n]
float temporary(int n, const float *a) {
  float *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[i] = a[i];
  float last = t[n - 1];
  free(t);
  return last;
}

struct Vector {
  int size;
  float *data;
};

// CHECK-LABEL: sdfg loaded_bounds
// CHECK: symbols {{.*}}v->size (loaded)
// CHECK: map i = 0:v->size
void loaded_bounds(struct Vector *v) {
  for (int i = 0; i < v->size; i++) v->data[i] *= 2;
}

// CHECK-LABEL: sdfg approximated
// CHECK: if ({{.*}}) y[i] = x[{{.*}}index[i]{{.*}}]
void approximated(int n, const int *index, const float *x, float *y) {
  for (int i = 0; i < n; i++)
    if (index[i] >= 0) y[i] = x[index[i]];
}

// CHECK-LABEL: sdfg search
// CHECK: while
// CHECK: if ({{.*}}) break
int search(const int *a) {
  int i = 0;
  while (a[i]) i++;
  return i;
}

void unknown(int);

// CHECK-LABEL: sdfg opaque_call
// CHECK: opaque: loop
// CHECK: state 0
// CHECK: opaque: {{.*}}'unknown'
void opaque_call(int n, float *a) {
  for (int t = 0; t < n; t++) {
    for (int i = 0; i < n; i++) a[i] += t;
    unknown(t);
  }
}
