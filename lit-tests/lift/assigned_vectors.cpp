// `old = now` does not end a time loop while the two are equally long. Any others take the original code.
// RUN: %remarks %s %wide -sluice-skip=run | FileCheck %s
// RUN: %same_output %s -march=native --enters=flat,nested,copied,checked,by_row
// REQUIRES: x86_64
#include <array>
#include <cstdio>
#include <stdexcept>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline)) void
#define FOR(i, from, to) for (int i = (from); i < (to); i++)

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

// CHECK-DAG: flat Passed Version: if {{.*}}sizes
// CHECK-DAG: flat Passed TimeTile
KERNEL flat(int n, int steps, Vector &u, Vector &v) {
  FOR(step, 0, steps) {
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) v[i * n + j] = (u[i * n + j - 1] + u[i * n + j + 1] + u[i * n + j - n] + u[i * n + j + n]) / 4;
    u = v;
  }
}

#define SMOOTH(to, from)                                                                                               \
  FOR(i, 1, n - 1)                                                                                                     \
    FOR(j, 1, n - 1) to[i][j] = (from[i][j - 1] + from[i][j + 1] + from[i - 1][j] + from[i + 1][j]) / 4

// CHECK-DAG: nested Passed Version: if {{.*}}sizes
// CHECK-DAG: nested Passed TimeTile
KERNEL nested(int n, int steps, Matrix &u, Matrix &v) {
  FOR(step, 0, steps) {
    SMOOTH(v, u);
    u = v;
  }
}

// CHECK-DAG: copied Passed Allocation
KERNEL copied(int n, int steps, Matrix &u) {
  FOR(step, 0, steps) {
    const Matrix old = u;
    SMOOTH(u, old);
  }
}

// CHECK-DAG: checked Passed RegisterTile
KERNEL checked(const Matrix &a, const Matrix &b, Matrix &c) {
  for (size_t i = 0; i < a.size(); i++)
    for (size_t j = 0; j < b.at(0).size(); j++) {
      double sum = 0;
      for (size_t k = 0; k < a.at(i).size(); k++) sum += a.at(i).at(k) * b.at(k).at(j);
      c.at(i).at(j) = sum;
    }
}

// Row 0 is not the row that is asked for its length.
// CHECK-DAG: by_row Passed Lanes
KERNEL by_row(const Matrix &a, double *__restrict out) {
  for (size_t j = 0; j < a.size(); j++) {
    double sum = 0;
    for (size_t i = 0; i < a[j].size(); i++) sum += a[j][i] * a[0][i];
    out[j] = sum;
  }
}

using Point = std::array<double, 3>;

static Point operator-(Point a, const Point &b) {
  FOR(i, 0, 3) a[i] -= b[i];
  return a;
}

static Point operator/(Point a, double by) {
  for (double &x : a) x /= by;
  return a;
}

static Point flux(const Point &u) { return {u[1], u[1] * u[1] / u[0], u[1] * u[2] / u[0]}; }

// CHECK-DAG: operators Analysis Loops: {{.*}} 2 exact, 0 approximated, 0 opaque
KERNEL operators(int n, Point *u, Point *f) {
  FOR(i, 1, n) f[i] = (flux(u[i]) - flux(u[i - 1])) / u[i][0] - (u[i] - u[i - 1]) / 3;
  FOR(i, 1, n - 1) u[i] = u[i] - (f[i + 1] - f[i]) / 64;
}

static Vector make_row(int length, int seed) {
  Vector row;
  FOR(j, 0, length) row.push_back(1 + (seed * 7 + j * 3) % 11 / 7.0);
  return row;
}

static Matrix make(int rows, int columns, int long_row) {
  Matrix m;
  FOR(i, 0, rows) m.push_back(make_row(columns + (i == long_row ? 3 : 0), i + long_row));
  return m;
}

static void show(const Matrix &m) {
  double hash = 0;
  for (const auto &row : m)
    for (double x : row) hash = hash * 0.999 + x + row.size();
  std::printf("%zu %a\n", m.size(), hash);
}

// `more` lengthens the target of the assignment if it is positive, and its source if it is negative.
__attribute__((optnone, noinline)) static void run(int n, int steps, int more, int long_row) {
  int in_target = more > 0 ? more : 0, in_source = more < 0 ? -more : 0;
  Vector u = make_row(n * n + in_target, 1), v = make_row(n * n + in_source, 2);
  flat(n, steps, u, v);
  flat(n, steps, v, v);
  Matrix a = make(n + in_target, n, long_row), b = make(n + in_source, n, -1), c = make(n, n, -1);
  nested(n, steps, a, b);
  show({u, v}), show(a), show(b);
  b = make(n, n, long_row);
  nested(n, steps, c, b);
  copied(n, steps, b);
  show(b), show(c);
  Vector sums(n + in_target);
  by_row(make(n + in_target, n, 0), sums.data());
  by_row(make(n, n, -1), sums.data());
  try {
    checked(make(n, n, long_row), make(n - (more < 0 && n), n, -1), c);
  } catch (const std::out_of_range &) {
    std::puts("out of range");
  }
  std::vector<Point> points(n, {1, 2, 3}), fluxes(n + 1);
  FOR(i, 0, n) points[i][i % 3] = v[i];
  operators(n, points.data(), fluxes.data());
  show(c), show({sums, {fluxes[n / 2].begin(), fluxes[n / 2].end()}});
}

int main() {
  run(900, 40, 0, -1);
  for (int n : {0, 1, 3, 70})
    for (int more : {0, 2, -2})
      for (int long_row : {-1, 0, 2}) run(n, 5, more, long_row);
}
