// Loops that wait for a chain which no rewrite shortens, and do their other work meanwhile.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not=Passed
// REQUIRES: x86_64

// What is made of each number is done while the generator finds the next.
// CHECK: generated Analysis Loops: {{.*}} 0 opaque
void generated(int n, int seed, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      seed = 16807 * (seed % 127773) - seed / 127773 * 2836;
      if (seed < 0) seed += 2147483647;
      a[i + j * n] = 2 * (seed * 4.656612875e-10) - 1, a[j + i * n] = -a[i + j * n];
    }
}

// Only the addition lies on the chain.
// CHECK: distance Analysis Loops: {{.*}} 0 opaque
double distance(int n, const double *a) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double t = i == j ? a[i + j * n] - 1 : a[i + j * n];
      sum += t * t;
    }
  return sum;
}
