// Accessors that throw, and tables of rows that are returned, leave the nests around them to the passes.
// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s %wide --enters
#include "../Inputs/kernels.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

struct Matrix {
  size_t rows, columns;
  double *data;
  double &at(size_t i, size_t j) const {
    if (i >= rows || j >= columns) throw std::out_of_range("no such element");
    return data[i * columns + j];
  }
};

// CHECK: multiply{{.*}} Passed RegisterTile
__attribute__((noinline)) void multiply(Matrix a, Matrix b, Matrix c) {
  for (size_t i = 0; i < a.rows; i++)
    for (size_t j = 0; j < b.columns; j++)
      for (size_t k = 0; k < a.columns; k++) c.at(i, j) += a.at(i, k) * b.at(k, j);
}

using Image = std::vector<std::vector<double>>;

// The new code runs for an image that is far wider than the window, though not for one that is as wide.
// CHECK: blur{{.*}} Passed IndexSetSplit
__attribute__((noinline)) Image blur(const Image &in, int height, int width, int radius) {
  Image out(height, std::vector<double>(width));
  FOR(y, 0, height)
    FOR(x, 0, width) {
      double sum = 0;
      FOR(v, -radius, radius + 1)
        FOR(u, -radius, radius + 1)
          sum += in[std::min(std::max(y + v, 0), height - 1)][std::min(std::max(x + u, 0), width - 1)];
      out[y][x] = sum;
    }
  return out;
}

UNOPTIMIZED void products(int n, int m, double *a, double *b, double *c) {
  size_t rows = n, columns = m;
  for (size_t missing = 0; missing < 2 && n > 0; missing++) try {
      multiply({rows, columns, a}, {columns, rows, b}, {rows - missing, rows, c});
    } catch (const std::out_of_range &) {
      show(-1);
    }
}

UNOPTIMIZED void images(int n, int m, double *a, double *b, double *c) {
  if (n < 4) return;
  Image in;
  FOR(y, 0, n / 4) in.emplace_back(a + 4 * m * y, a + 4 * m * (y + 1));
  for (const auto &row : blur(in, n / 4, 4 * m, 2)) b = std::copy(row.begin(), row.end(), b);
}

RUN_KERNELS(products, images)
