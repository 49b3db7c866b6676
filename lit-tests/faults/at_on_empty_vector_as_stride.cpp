// strides.at(0) looks like a fixed step that the guard can load once, but the vector may be empty.
// The original then throws before it reads the element, whose address is null.
// RUN: %same_output %s
#include <cstdio>
#include <stdexcept>
#include <vector>

__attribute__((noinline)) void row_sums(int n, int m, const std::vector<int> &strides, const double *row,
                                        double *sums) {
  for (int i = 0; i < n; i++, row += strides.at(0))
    for (int j = 0; j < m; j++) sums[i] += row[j];
}

int main() {
  volatile int size = 300;
  const int n = size;
  std::vector<double> a(n * n, 1.0), sums(n);
  for (const std::vector<int> &strides : {std::vector<int>{n}, std::vector<int>{}}) {
    try {
      row_sums(n, n, strides, a.data(), sums.data());
      std::printf("done %g %g\n", sums.front(), sums.back());
    } catch (const std::out_of_range &) {
      std::printf("out of range %g %g\n", sums.front(), sums.back());
    }
  }
}
