// A loop over the directions of a lattice becomes one statement for each, and the cells inside need no remainders.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin {{.*}}its own statements'
// RUN: %same_output %s %wide --enters=pull,unflattened
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static const int east[] = {0, 1, 0, -1, 0}, north[] = {0, 0, 1, 0, -1};

// CHECK: pull Passed IndexSetSplit: gave each iteration of the loop over 'q' its own statements
// CHECK: pull Passed IndexSetSplit: split the loop over 'x'
KERNEL(pull) {
  n /= 5;
  FOR(y, 0, n)
    FOR(x, 0, m) {
      double own[5], mass = 2;
      FOR(q, 0, 5) own[q] = a[(q * n + (y - north[q] + n) % n) * m + (x - east[q] + m) % m];
      FOR(q, 0, 5) mass += own[q];
      FOR(q, 0, 5) b[(q * n + y) * m + x] = own[q] + (0.2 * mass - own[q]) / mass;
    }
}

// A window's offsets follow its counter, so its loop can stay.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(x, 0, m) {
    double sum = 0;
    FOR(q, -1, 2) sum += a[(x + q + m) % m];
    b[x] = sum;
  }
}

// Six tests for the faces of a box are one affine condition.
// CHECK: unflattened Analysis Loops: {{.*}} 3 exact
KERNEL(unflattened) {
  int depth = n / 10, height = n % 7 + 6;
  FOR(p, 0, m * height * depth) {
    int x = p % m, y = p / m % height, z = p / (m * height);
    if (x == 0 || y == 0 || z == 0 || x == m - 1 || y == height - 1 || z == depth - 1)
      b[p] = a[p];
    else
      b[p] = a[p - 1] + a[p + m] + a[p - m * height];
  }
}

RUN_KERNELS(pull, twin, unflattened)
