// RUN: %same_output %s

// Indices repeat, so running the scatter in parallel or reordering it loses or reorders updates. Checking
// or caching the index array beforehand does not help relink, which rewrites it as it goes.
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

__attribute__((noinline)) void histogram(int n, double *__restrict bins, const int *__restrict index,
                                         const double *__restrict w) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) bins[index[i * n + j]] += w[i * n + j];
}

__attribute__((noinline)) void relink(int count, int *__restrict index, double *__restrict out,
                                      const double *__restrict w) {
  for (int i = 0; i < count; i++) {
    int k = index[i];
    out[i] += w[k];
    index[k] = i / 2;
  }
}

int main() {
  constexpr int N = 300, S = N * N;
  const int cases[][2] = {{N, S}, {N, 251}, {N, 1}, {N, S - 1}, {1, 1}, {0, 1}, {-1, 1}};
  const auto w = fresh(S, 68);
  for (const auto &c : cases) {
    std::vector<int> index(S);
    for (int i = 0; i < S; i++) index[i] = i * 7 % c[1];
    auto bins = fresh(S, 69);
    int n = opaque(c[0]);
    histogram(n, bins.data(), index.data(), w.data());
    show("bins", bins.data(), S * sizeof(double));
    relink(n * N, index.data(), bins.data(), w.data());
    show("relinked", bins.data(), S * sizeof(double));
    show("index", index.data(), S * sizeof(int));
  }
}
