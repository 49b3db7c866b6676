// RUN: %same_output %s

// These math calls write errno. Deleting the loop whose results are unused loses EDOM, and fusing the
// two loops changes which error is reported last.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static void show(const char *tag, const void *p, size_t bytes) {
  unsigned long long h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ ((const unsigned char *)p)[i]) * 1099511628211u;
  printf("%s %016llx\n", tag, h);
}
static double *fresh(size_t count, unsigned s) {
  double *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++) p[i] = ((s = s * 1664525u + 1013904223u) >> 8) / 16777259.0;
  return p;
}

__attribute__((noinline)) void unused_roots(int count, const double *a) {
  double *t = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = sqrt(a[i]);
  free(t);
}

__attribute__((noinline)) void log_then_exp(int count, double *restrict x, double *restrict y,
                                            const double *restrict a) {
  for (int i = 0; i < count; i++) x[i] = log(a[i]);
  for (int i = 0; i < count; i++) y[i] = exp(a[i]);
}

static const char *error_name(void) { return errno == EDOM ? "domain" : errno == ERANGE ? "range" : "none"; }

int main(void) {
  enum { S = 200 * 200 };
  const int counts[] = {S, S, 1, 0};
  for (int k = 0; k < 4; k++) {
    int count = opaque(counts[k]);
    double *a = fresh(S, 43), *x = fresh(S, 44), *y = fresh(S, 45);
    for (int i = 0; i < S; i++) a[i] += 0.5;
    if (k > 0) a[100] = 1e4, a[S - 100] = -1.0;
    errno = 0;
    unused_roots(count, a);
    const char *first = error_name();
    errno = 0;
    log_then_exp(count, x, y, a);
    printf("%s %s\n", first, error_name());
    for (int i = 0; i < S; i++) x[i] = isnan(x[i]) ? -7.0 : x[i] + y[i];
    show("x", x, S * sizeof *x);
    free(a), free(x), free(y);
  }
}
