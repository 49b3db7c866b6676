// A loop that appends to a vector runs as a plain loop between the times that the vector grows.
// RUN: %remarks %s -march=x86-64-v3 -sluice-skip=run | FileCheck %s
// RUN: %same_output %s %wide --enters=to_local,to_reference,reserved
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include <algorithm>
#include <cstdio>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline)) void

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

static inline double dot(const Vector &a, const Vector &b) {
  double sum = 0;
  for (size_t j = 0; j < b.size(); j++) sum += a[j] * b[j];
  return sum;
}

// CHECK-DAG: to_local Passed Jammed
KERNEL to_local(const Matrix &w, const Vector &x, Vector &result) {
  Vector out;
  for (size_t i = 0; i < w.size(); i++) out.push_back(dot(w[i], x));
  result.swap(out);
}

// CHECK-DAG: to_reference Passed Jammed
KERNEL to_reference(const Matrix &w, const Vector &x, Vector &out) {
  for (size_t i = 0; i < w.size(); i++) out.push_back(dot(w[i], x));
}

// CHECK-DAG: reserved Passed Lanes
KERNEL reserved(const Matrix &w, const Vector &x, Vector &result) {
  Vector out;
  out.reserve(x.size());
  for (size_t i = 0; i < w.size(); i++) out.push_back(dot(w[i], x));
  result.swap(out);
}

// Each value needs the one that was appended before it.
KERNEL twin(const Matrix &w, const Vector &x, Vector &out) {
  out.push_back(1);
  for (size_t i = 0; i < w.size(); i++) out.push_back(dot(w[i], x) / (1 + out.back() * out.back()));
}

// CHECK-DAG: best_of_three Analysis Loops: {{.*}} 1 exact, 0 approximated, 0 opaque
KERNEL best_of_three(int n, const double *a, double *b) {
  for (int i = 1; i < n - 1; i++) b[i] = std::max({a[i - 1], a[i] / 3, a[i + 1], b[i - 1] / 2});
}

static void show(const Vector &values) {
  double hash = 0;
  for (double x : values) hash = hash * 0.999 + x;
  std::printf("%zu %zu %a\n", values.size(), values.capacity(), hash);
}

__attribute__((optnone, noinline)) static void run(int rows, int columns) {
  Matrix w(rows, Vector(columns + rows + 1));
  Vector x(columns), out;
  for (int j = 0; j < columns; j++) x[j] = 1.0 / (j + 3);
  for (int i = 0; i < rows; i++)
    for (size_t j = 0; j < w[i].size(); j++) w[i][j] = (i * 7 + j * 3) % 11 / 7.0;
  for (auto kernel : {to_local, to_reference, to_reference, reserved, twin}) kernel(w, x, out), show(out);
  // The vector that grows is the one that is read.
  to_reference(w, x, x), show(x);
  best_of_three(out.size(), out.data(), out.data()), show(out);
}

int main() {
  for (int rows : {0, 1, 5, 33, 700})
    for (int columns : {0, 3, 300}) run(rows, columns);
}
