// RUN: %remarks %s -sluice-force | FileCheck %s --implicit-check-not='twin{{.*}} Passed DivisionRemoved'
// RUN: %same_output %s --enters=recycled,cells,torus,shifted,volume,by_hand
#include "../Inputs/kernels.h"

// CHECK: recycled Passed DivisionRemoved
// CHECK: recycled Analysis Loops: {{.*}} 2 exact
KERNEL(recycled) {
  double sum = 0;
  if (m > 0)
    FOR(i, 3, 90 * n + 3) sum += b[i] = a[i] + c[i % m];
  show(sum);
}

// CHECK: cells Passed DivisionRemoved
// CHECK: cells Analysis Loops: {{.*}} 2 exact
KERNEL(cells) {
  FOR(k, 0, n * m) {
    int y = k / m, x = k % m;
    if (y > 0) b[k] = a[k - m] * x + a[y * m + (x + 1) % m];
  }
}

// CHECK: torus Passed IndexSetSplit
// CHECK: torus Analysis Loops: {{.*}} 0 approximated
KERNEL(torus) {
  FOR(y, 0, n)
    FOR(x, 0, m) {
      double sum = 0;
      FOR(dy, -1, 2)
        FOR(dx, -2, 3) sum += a[(y + dy + n) % n * m + ((x + dx) % m + m) % m];
      b[y * m + x] = sum;
    }
}

// The guard turns away a shift that wraps twice.
// CHECK: shifted Passed DivisionRemoved
KERNEL(shifted) {
  FOR(i, 0, n) b[(i + (m < 0 ? 0 : m)) % n] = a[i];
}

// CHECK: volume Passed DivisionRemoved
// CHECK: volume Analysis Loops: {{.*}} 3 exact
KERNEL(volume) {
  int depth = n / 9, height = n % 9;
  FOR(k, 0, depth * height * m) b[k] = k / (m * height) + a[k / m % height] * c[k % m];
}

// CHECK: by_hand Passed DivisionRemoved
// CHECK: by_hand Analysis Loops: {{.*}} 2 exact
KERNEL(by_hand) {
  int x = 0, y = 0;
  if (m > 0)
    FOR(i, 0, 90 * n) {
      b[i] = a[x] * c[y];
      if (++x == m) x = 0, y++;
    }
}

// CHECK: twin_skipping Analysis Loops: {{.*}} 1 approximated
KERNEL(twin_skipping) {
  int x = 0;
  FOR(i, 0, n) {
    b[i] = a[x];
    x += 2;
    if (x >= m) x = 0;
  }
}

// CHECK: twin_squared Analysis Loops: {{.*}} 1 approximated
KERNEL(twin_squared) {
  if (m > 0)
    FOR(i, 0, n) b[i] = a[i * i % m];
}

// CHECK: twin_changing Analysis Loops: {{.*}} 1 approximated
KERNEL(twin_changing) {
  FOR(i, 0, n) b[i] = a[i % (1 + (c[i] > 0.2) + i / 2)];
}

RUN_KERNELS(recycled, cells, torus, shifted, volume, by_hand, twin_skipping, twin_squared, twin_changing)
