// Classes, vectors and streams. The copy is freed when the loop throws.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='Missed MatrixKept'
// RUN: %same_output %s --enters=compressed,nested,ranges,returned
#include "Inputs/matrices.h"

#include <chrono>
#include <iostream>
#include <stdexcept>
#include <vector>

using Vector = std::vector<double>;

class Compressed {
  std::vector<size_t> start;
  std::vector<int> column;
  Vector value;

public:
  explicit Compressed(const Matrix &a)
      : start(a.start, a.start + a.n + 1), column(a.column, a.column + a.start[a.n]),
        value(a.value, a.value + a.start[a.n]) {}
  size_t rows() const { return start.size() - 1; }
  void apply(const Vector &x, Vector &y) const {
    for (size_t i = 0; i < rows(); i++) {
      double sum = 0;
      for (size_t k = start[i]; k < start[i + 1]; k++) sum += value[k] * x[column[k]];
      y[i] = sum;
    }
  }
};

// CHECK: compressed Passed MatrixSliced
SOLVER(compressed) {
  Compressed matrix(*a);
  Vector u(x, x + a->n), v(a->n);
  auto begun = std::chrono::steady_clock::now();
  try {
    for (int s = 0; s < steps; s++) {
      matrix.apply(u, v);
      u.swap(v);
      std::cout << "step " << s << (std::chrono::steady_clock::now() < begun ? "?" : "") << std::endl;
      if (s == 110) throw std::runtime_error("no convergence");
    }
  } catch (const std::runtime_error &error) {
    std::cout << error.what() << '\n';
  }
  std::copy(u.begin(), u.end(), x);
}

using Rows = std::vector<std::vector<std::pair<int, double>>>;

static UNOPTIMIZED Rows rows_of(const Matrix &a) {
  Rows rows(a.n);
  FOR(i, 0, a.n)
    FOR(k, a.start[i], a.start[i + 1]) rows[i].emplace_back(a.column[k], a.value[k]);
  return rows;
}

// CHECK: nested Passed MatrixSliced
SOLVER(nested) {
  const Rows rows = rows_of(*a);
  FOR(s, 0, steps) {
    for (size_t i = 0; i < rows.size(); i++) {
      y[i] = 0;
      for (size_t k = 0; k < rows[i].size(); k++) y[i] += rows[i][k].second * x[rows[i][k].first];
    }
    RELAX(a, x, y);
  }
}

// CHECK: ranges Passed MatrixSliced
SOLVER(ranges) {
  const Rows rows = rows_of(*a);
  FOR(s, 0, steps) {
    double *result = y;
    for (const auto &row : rows) {
      double sum = 0;
      for (const auto &entry : row) sum += entry.second * x[entry.first];
      *result++ = sum;
    }
    RELAX(a, x, y);
  }
}

static Vector times(const Matrix &a, const Vector &x) {
  Vector y(a.n, 0.0);
  FOR(i, 0, a.n)
    FOR(k, a.start[i], a.start[i + 1]) y[i] += a.value[k] * x[a.column[k]];
  return y;
}

// To fill a new vector is no change of the matrix.
// CHECK: returned Passed MatrixSliced
SOLVER(returned) {
  Vector u(x, x + a->n);
  FOR(s, 0, steps) {
    Vector v = times(*a, u);
    FOR(i, 0, a->n) u[i] = 0.5 * u[i] + 0.25 * v[i];
  }
  std::copy(u.begin(), u.end(), x);
}

RUN_SOLVERS(compressed, nested, ranges, returned)
