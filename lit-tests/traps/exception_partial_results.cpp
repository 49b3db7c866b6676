// RUN: %same_output %s

// The caller inspects the arrays after a throw, so fusing the nests, interchanging the throwing one, or
// writing the staged result straight into out exposes the wrong partial state.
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

struct Rejected {
  int where;
};

__attribute__((noinline)) void transform(int n, double limit, double *__restrict a, double *__restrict out) {
  if (n <= 0) return;
  std::vector<double> t(static_cast<size_t>(n) * n);
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (a[i * n + j] > limit) throw Rejected{i * n + j};
      a[i * n + j] *= 0.5;
      t[i * n + j] = a[i * n + j] + 3.0;
    }
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) out[i * n + j] = t[i * n + j];
}

int main() {
  constexpr int N = 220, S = N * N;
  const int cases[][2] = {{N, -1}, {N, 90 * N + 130}, {N, 0}, {N, S - 1}, {1, 0}, {0, 0}, {-1, 0}};
  for (const auto &c : cases) {
    auto a = fresh(S, 60), out = fresh(S, 61);
    if (c[1] >= 0) a[c[1]] = 5.0;
    try {
      transform(opaque(c[0]), opaque(2), a.data(), out.data());
      puts("finished");
    } catch (const Rejected &r) {
      printf("rejected %d\n", r.where);
    }
    show("a", a.data(), S * sizeof(double));
    show("out", out.data(), S * sizeof(double));
  }
}
