// Each function is rewritten. Two are wrongly called with overlapping arrays, and give other results for that.
#define KERNEL(name)                                                                                                   \
  void name(int n, const double *__restrict in, double *__restrict out) {                                              \
    for (int x = 0; x < n; x++)                                                                                        \
      for (int y = 1; y < n; y++) out[y * n + x] = out[(y - 1) * n + x] / 2 + in[y * n + x];                           \
  }

KERNEL(first)
KERNEL(second)
KERNEL(third)
KERNEL(fourth)
KERNEL(fifth)
