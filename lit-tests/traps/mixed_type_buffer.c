// RUN: %same_output %s

// One buffer is accessed as doubles, bytes and 32-bit words. Equal subscripts name different bytes, so
// fusing by subscript, or ignoring a store because its type differs, is wrong.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

union cell {
  double real;
  uint32_t half[2];
};

__attribute__((noinline)) void through_bytes(int count, double *restrict out, const double *restrict a) {
  double *t = malloc(sizeof *t * count);
  unsigned char *bytes = (unsigned char *)t;
  for (int i = 0; i < count; i++) t[i] = a[i] + 1.0;
  for (int i = 0; i < count; i++) bytes[8 * i + 3] ^= 0x55;
  for (int i = 0; i < count; i++) out[i] += t[i];
  free(t);
}

__attribute__((noinline)) void straddling_words(int count, double *restrict a, uint32_t *restrict words) {
  for (int i = 0; i < count - 1; i++) a[i] *= 1.7;
  for (int i = 0; i < count - 1; i++) memcpy(&words[i], (char *)&a[i] + 6, sizeof *words);
}

__attribute__((noinline)) void through_union(int count, union cell *restrict c, double *restrict a) {
  for (int i = 0; i < count; i++) c[i].real = a[i] * 3.0;
  for (int i = 0; i < count; i++) c[i].half[0] = i;
  for (int i = 0; i < count; i++) a[i] = c[i].real;
}

int main(void) {
  enum { S = 250 * 250 };
  static uint32_t words[S];
  static union cell cells[S];
  for (int k = 0; k < 4; k++) {
    int count = opaque(k ? 3 - k : S);
    double *a = fresh(S, 39), *out = fresh(S, 40);
    through_bytes(count, out, a);
    straddling_words(count, a, words);
    through_union(count, cells, out);
    show("words", words, sizeof words);
    show("out", out, S * sizeof *out);
    free(a), free(out);
  }
}
