// Loops that ask each row for its length are rewritten for rows of one length, and any others take the original code.
// RUN: %remarks %s -sluice-skip=run | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s
// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-trace-guards -mllvm -sluice-only='product|sums'
// RUN: %clangxx %t.o -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE
#include <cstdio>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline)) void

using Matrix = std::vector<std::vector<double>>;

// CHECK: product Passed RegisterTile
KERNEL product(const Matrix &a, const Matrix &b, Matrix &c) {
  for (size_t i = 0; i < c.size(); i++)
    for (size_t j = 0; j < c[i].size(); j++)
      for (size_t k = 0; k < a[i].size(); k++) c[i][j] += a[i][k] * b[k][j];
}

// CHECK: sums Passed Lanes
KERNEL sums(const Matrix &a, double *__restrict out) {
  for (const auto &row : a) {
    double sum = 0;
    for (double x : row) sum += x * x;
    *out++ = sum;
  }
}

// Row 0 says nothing about the rows that the loops use.
// CHECK: sweep Passed Lanes
KERNEL sweep(Matrix &a) {
  for (size_t i = 1; i < a.size(); i++)
    for (size_t j = 1; j < a[i].size(); j++) a[i][j] += a[i][j - 1] / 3;
}

// Which rows are asked depends on the data, so the guard may not ask any.
KERNEL twin(int n, const double *wanted, Matrix &a) {
  for (int i = 0; i < n; i++)
    if (wanted[i] > 0)
      for (size_t j = 1; j < a[i].size(); j++) a[i][j] += a[i][j - 1] / 3;
}

static Matrix make(int rows, int columns, int short_row) {
  Matrix m(rows);
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns - (i == short_row ? 3 : 0); j++) m[i].push_back((i * 7 + j * 3) % 11 / 7.0);
  return m;
}

static void show(const Matrix &m) {
  double hash = 0;
  for (const auto &row : m)
    for (double x : row) hash = hash * 0.999 + x;
  std::printf("%a\n", hash);
}

__attribute__((optnone, noinline)) static void run(int n, int short_row) {
  Matrix a = make(n, n, short_row), b = make(n, n, -1), c = make(n, n, n - 1 - short_row), none;
  std::vector<double> totals(n), nothing(n);
  product(a, b, c);
  sums(a, totals.data());
  sweep(a);
  twin(n, totals.data(), c);
  twin(n, nothing.data(), none);
  show(a), show(c), show({totals});
}

// TRACE-NOT: sluice:
// TRACE: all rows were equal
// TRACE-COUNT-2: the rows differ in length
int main() {
  run(400, -1);
  std::fputs("all rows were equal\n", stderr);
  run(400, 40);
  for (int short_row : {-1, 0, 1, 69}) run(70, short_row);
  for (int n : {0, 1, 3}) run(n, 0);
}
