#include <cstdio>
#include <unistd.h>

using Kernel = void(int n, const double *in, double *out);
Kernel first, second, third, fourth, fifth;

constexpr int n = 300;
static double a[(n + 2) * n], b[(n + 2) * n];

// With an argument, it calls only `second`, and often.
int main(int count, char **) {
  Kernel *const kernels[] = {first, second, third, fourth, fifth};
  for (Kernel *kernel : kernels) {
    if (count > 1 && kernel != second) continue;
    for (int i = 0; i < n * n; i++) a[i] = b[i] = i % 17;
    bool overlaps = kernel == second || kernel == fourth;
    for (int round = 0; round < (count > 1 ? 100 : 1); round++) kernel(n, overlaps ? b + n - 1 : a, b);
    double sum = 0;
    for (int i = 0; i < n * n; i++) sum += b[i];
    std::printf("sum %.17g\n", sum);
  }
  usleep(25000);
}
