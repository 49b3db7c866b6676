// RUN: %same_output %s

// Each t looks like a private temporary to contract away, but its address leaves through a global,
// a callback or an integer, and its contents are read through that copy.
#include <stdint.h>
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

double *published;
static void poke(double *t, int count) {
  if (count > 0) t[count / 2] = -9.0;
}

__attribute__((noinline)) void via_global(int count, double *restrict out, const double *restrict a) {
  double *t = published = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = a[i] * 3.0;
  for (int i = 0; i < count; i++) out[i] += t[i];
}

__attribute__((noinline)) void via_callback(int count, double *restrict out, const double *restrict a,
                                            void (*f)(double *, int)) {
  double *t = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = a[i] * 5.0;
  f(t, count);
  for (int i = 0; i < count; i++) out[i] += t[i];
  free(t);
}

__attribute__((noinline)) uintptr_t via_integer(int count, double *restrict out, const double *restrict a,
                                                uintptr_t key) {
  double *t = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = a[i] * 7.0;
  for (int i = 0; i < count; i++) out[i] += t[i];
  return (uintptr_t)t ^ key;
}

int main(void) {
  enum { S = 300 * 300 };
  void (*volatile callback)(double *, int) = poke;
  for (int k = 0; k < 3; k++) {
    int count = opaque(k ? 2 - k : S), key = opaque(0x5a5a);
    double *a = fresh(S, 28), *out = fresh(S, 29);
    via_global(count, out, a);
    via_callback(count, out, a, callback);
    double *hidden = (double *)(via_integer(count, out, a, key) ^ key);
    show("global", published, count * sizeof *a);
    show("integer", hidden, count * sizeof *a);
    show("out", out, S * sizeof *out);
    free(published), free(hidden), free(a), free(out);
  }
}
