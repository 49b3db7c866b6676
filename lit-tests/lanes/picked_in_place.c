// Quotients pick the elements of an update in place. Private copies would be right only where no row has an element.
// RUN: %clang -O2 -fno-vectorize -fno-unroll-loops -emit-llvm -c %s -o %t.bc
// RUN: %opt -passes=sluice -sluice-force -sluice-verify -sluice-print-after=lanes -disable-output %t.bc 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=private

// CHECK: sdfg rotate
void rotate(int n, unsigned short *a) {
  for (int k = 0; k < n * n; k++) {
    int y = k / n, x = k - y * n;
    a[y * (n + 1) + x] = a[(y + n) % n * (n + 1) + (x + 1) % n];
  }
}
