// RUN: %same_output %s

// Flattening the nest into one loop over the entries is wrong if it steps one row at a time or never
// finishes an empty row, and also when a row's end lies before its start so that later rows overlap.
#include <stdio.h>
#include <vector>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static void show(const char *tag, const void *p, size_t bytes) {
  unsigned long long h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ ((const unsigned char *)p)[i]) * 1099511628211u;
  printf("%s %016llx\n", tag, h);
}
static std::vector<double> fresh(size_t count, unsigned s) {
  std::vector<double> v(count);
  for (double &x : v) x = ((s = s * 1664525u + 1013904223u) >> 8) / 16777259.0;
  return v;
}

__attribute__((noinline)) void multiply(int n, const int *start, const int *col, const double *val, const double *x,
                                        double *y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) sum += val[k] * x[col[k]];
    y[i] = y[i] * 0.5 + sum;
  }
}

int main() {
  constexpr int N = 600, WIDTH = 160;
  enum Shape { Full, Gaps, Empty, Backwards };
  const int cases[][2] = {{N, Full}, {N, Gaps}, {N, Empty}, {N, Backwards}, {1, Gaps}, {0, Full}, {-1, Full}};
  const auto x = fresh(N, 70);
  for (const auto &c : cases) {
    std::vector<int> start(N + 1, c[1] == Gaps ? 3 : 0);
    for (int i = 0; i < N; i++) {
      bool empty = c[1] == Empty || (c[1] == Gaps && (i % 7 < 3 || i > N - 5));
      start[i + 1] = start[i] + (empty ? 0 : 1 + i * 37 % WIDTH);
    }
    if (c[1] == Backwards) start[N / 2] = start[N / 2 - 3];
    std::vector<int> col(start[N]);
    for (int k = 0; k < start[N]; k++) col[k] = k * 13 % N;
    auto val = fresh(start[N], 71), y = fresh(N, 72);
    multiply(opaque(c[0]), start.data(), col.data(), val.data(), x.data(), y.data());
    show("y", y.data(), N * sizeof(double));
  }
}
