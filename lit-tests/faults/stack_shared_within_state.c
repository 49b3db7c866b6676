// One state could hold the last loop over `first` and the first loop over `second`, but would need both arrays at once.
// RUN: %sluice -O3 -c %s -o %t.o -Werror -Wframe-larger-than=300000 -Rpass=sluice 2>&1 | FileCheck %s
// CHECK-COUNT-2: remark: {{.*}}innermost
enum { N = 32768 };
void fill(double *), report(const double *);

void stages(int n, int m, double *restrict a) {
  {
    double first[N];
    fill(first);
    for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++) a[i * m + j] += first[i * m + j];
  }
  {
    double second[N];
    for (int j = 0; j < m; j++)
      for (int i = 0; i < n; i++) second[i * m + j] = a[i * m + j] * 2;
    report(second);
  }
}
