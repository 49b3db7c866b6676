// The ways in which std::vector is built, grown, nested and swapped.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed'
// RUN: %same_output %s
#include <vector>

#include "../Inputs/kernels.h"

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

// CHECK: reserved Passed Forwarded
KERNEL(reserved) {
  if (n < 0) return;
  Vector t;
  t.reserve(n);
  FOR(i, 0, n) t.push_back(a[i] * a[i]);
  FOR(i, 0, n) b[i] = t[i] + 1;
}

// It has to grow for most sizes.
KERNEL(too_little_room) {
  Vector t;
  t.reserve(m > 0 ? m : 1);
  FOR(i, 0, n) t.push_back(a[i] * a[i]);
  FOR(i, 0, n) b[i] = t[i] + 1;
}

// CHECK: twin_filtered Missed
KERNEL(twin_filtered) {
  Vector t;
  FOR(i, 0, n)
    if (a[i] > 0) t.push_back(a[i]);
  for (size_t i = 0; i < t.size(); i++) b[i] = t[i];
}

// CHECK: nested Passed Forwarded
KERNEL(nested) {
  if (n < 0 || m < 0) return;
  Matrix t(n, Vector(m));
  FOR(i, 0, n)
    FOR(j, 0, m) t[i][j] = a[i * m + j] * 2;
  FOR(i, 1, n)
    FOR(j, 0, m) b[i * m + j] = t[i][j] - t[i - 1][j];
}

// CHECK: diffuse Passed TimeTile
extern "C" __attribute__((noinline)) void diffuse(int steps, int m, Matrix &now, Matrix &next) {
  FOR(t, 0, steps) {
    for (size_t i = 1; i + 1 < now.size(); i++)
      FOR(j, 1, m - 1) next[i][j] = 0.3 * (now[i - 1][j] + now[i + 1][j] + now[i][j - 1]);
    std::swap(now, next);
  }
}

UNOPTIMIZED KERNEL(swapped) {
  if (n < 0) return;
  Matrix now, next;
  FOR(i, 0, n) now.emplace_back(a + i * m, a + i * m + m), next.emplace_back(b + i * m, b + i * m + m);
  diffuse(m, m, now, next);
  diffuse(3, m, now, now);
  FOR(i, 0, n)
    FOR(j, 0, m) c[i * m + j] = now[i][j] - next[i][j];
}

RUN_KERNELS(reserved, too_little_room, twin_filtered, nested, swapped)
