// Kernels for the script tests. The program prints a hash of all arrays after each, at several sizes.
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

KERNEL void product(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void chain(int n, const double *a, double *b, double *c) {
  double *t = malloc(n * sizeof *t);
  double sum = 0;
  for (int p = 0; p < n; p++) t[p] = sum += a[p] / 3;
  for (int q = 1; q < n; q++) b[q] = t[q] * t[q - 1] + t[q];
  for (int r = 0; r < n; r++) c[r] = a[r] + 1;
  free(t);
}

KERNEL void wave(int n, double *a) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++) a[i * n + j] = a[(i - 1) * n + j + 1] / 3 + 1;
}

KERNEL void rows(int n, const double *a, double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      b[i * n + j] = a[i * n + j] / 7;
      c[i * n + j] += 1;
    }
}

KERNEL void mirror(int n, double *a, double *b) {
  for (int p = 0; p < n; p++) a[p] += 1;
  for (int q = 0; q < n; q++) b[q] = a[n - 1 - q];
}

KERNEL void recur(int n, const double *a, double *b, double *c) {
  for (int i = 1; i < n; i++) {
    c[i] = a[i] / 3 + a[i - 1] / 7;
    b[i] = b[i - 1] / 5 + c[i];
  }
}

KERNEL void search(int n, const double *a, double *b) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) {
      if (a[i * n + j] > 0.9) break;
      for (int k = 0; k < n; k++) sum += a[j * n + k];
    }
    b[i] = sum;
  }
}

KERNEL void scratch(int n, double *a, double *row) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) row[j] = a[i * n + j] / 3;
    for (int j = 0; j < n; j++) a[i * n + j] += row[n - 1 - j];
  }
}

enum { MOST = 37 * 37 };
static double data[3][MOST];

static void show(void) {
  unsigned long hash = 0;
  for (size_t i = 0; i < sizeof data; i++) hash = hash * 1099511628211U + ((unsigned char *)data)[i];
  printf("%lx\n", hash);
  for (int i = 0; i < 3 * MOST; i++) data[i % 3][i / 3] = i * 37 % 101 / 101.0;
}

int main(void) {
  static volatile int sizes[] = {0, 1, 2, 5, 16, 37};
  double *a = data[0], *b = data[1], *c = data[2];
  for (int s = 0; s < 6; s++) {
    int n = sizes[s];
    product(n, a, b, c), show();
    product(n, a, b, a), show();
    chain(n, a, b, c), show();
    wave(n, a), show();
    rows(n, a, b, c), show();
    mirror(n, a, b), show();
    recur(n, a, b, c), show();
    search(n, a, b), show();
    scratch(n, a, b), show();
  }
}
