// RUN: %same_output %s

// t looks like a temporary to contract, but on one path its buffer is moved to the caller. The snapshot
// looks like a removable copy, but its source is overwritten while the snapshot is still being read.
#include <stdio.h>
#include <utility>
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

__attribute__((noinline)) void smooth(int n, bool keep, const double *a, double *out, std::vector<double> &kept) {
  std::vector<double> t(static_cast<size_t>(n) * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) t[i * n + j] = a[i * n + j] * 3.0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) out[i * n + j] += t[i * n + j];
  if (keep) kept = std::move(t);
}

__attribute__((noinline)) std::vector<double> difference(int count, std::vector<double> &v) {
  std::vector<double> snapshot = v;
  std::vector<double> delta(v.size());
  for (int i = 1; i < count; i++) v[i] = (snapshot[i] + snapshot[i - 1]) * 0.5;
  for (int i = 0; i < count; i++) delta[i] = v[i] - snapshot[i];
  return delta;
}

int main() {
  constexpr int N = 230, S = N * N;
  const int cases[][2] = {{N, 0}, {N, 1}, {150, 0}, {1, 1}, {0, 1}};
  std::vector<double> a = fresh(S, 62), out = fresh(S, 63), kept;
  for (const auto &c : cases) {
    int n = opaque(c[0]);
    smooth(n, opaque(c[1]), a.data(), out.data(), kept);
    show("kept", kept.data(), kept.size() * sizeof(double));
    auto delta = difference(n * n, out);
    show("delta", delta.data(), S * sizeof(double));
    show("out", out.data(), S * sizeof(double));
  }
}
