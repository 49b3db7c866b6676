// Temporaries that begin after something else in their block: at a rounded address, or after a record's fields.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed Forwarded'
// RUN: %same_output %s --enters=rounded_up,padded_up,hand_made,flexible,squared
#define LARGE_SIZE 600, 600, 400000
#include "../Inputs/kernels.h"

#include <stdint.h>

static void through(double *t, int n, int m, const double *a, double *b) {
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = a[i * m + j] * 2;
  FOR(i, 1, n)
    FOR(j, 0, m) b[i * m + j] = t[i * m + j] - t[(i - 1) * m + j];
}

// CHECK: rounded_up Passed Forwarded
KERNEL(rounded_up) {
  if (n < 0) return;
  void *raw = malloc(sizeof(double) * n * m + 63);
  through((double *)(((uintptr_t)raw + 63) & ~(uintptr_t)63), n, m, a, b);
  free(raw);
}

// CHECK: padded_up Passed Forwarded
KERNEL(padded_up) {
  if (n < 0) return;
  char *raw = malloc(sizeof(double) * n * m + 32);
  through((double *)(raw + (32 - (uintptr_t)raw % 32) % 32), n, m, a, b);
  free(raw);
}

static void *allocate(size_t bytes) {
  void *raw = malloc(bytes + 64 + sizeof raw);
  if (!raw) return NULL;
  void **start = (void **)(((uintptr_t)raw + sizeof raw + 63) & ~(uintptr_t)63);
  start[-1] = raw;
  return start;
}

static void release(void *start) {
  if (start) free(((void **)start)[-1]);
}

// CHECK: hand_made Passed Forwarded
KERNEL(hand_made) {
  if (n < 0) return;
  double *t = allocate(sizeof(double) * n * m);
  through(t, n, m, a, b);
  release(t);
}

typedef struct {
  int rows, columns;
  double pixels[];
} Image;

// CHECK: flexible Passed Forwarded
KERNEL(flexible) {
  if (n < 0) return;
  Image *t = malloc(sizeof *t + sizeof(double) * n * m);
  t->rows = n, t->columns = m;
  FOR(i, 0, t->rows)
    FOR(j, 0, t->columns) t->pixels[i * t->columns + j] = a[i * m + j] * 2;
  FOR(i, 1, t->rows)
    FOR(j, 0, t->columns) b[i * m + j] = t->pixels[i * t->columns + j] - t->pixels[(i - 1) * t->columns + j];
  free(t);
}

static Image *create(int rows, int columns) {
  Image *image = malloc(sizeof *image + sizeof(double) * rows * columns);
  if (!image) return NULL;
  image->rows = rows, image->columns = columns;
  return image;
}

// The caller reads the result's fields from its block.
// CHECK: squared Passed Forwarded
__attribute__((noinline)) Image *squared(int n, int m, const double *a) {
  Image *t = create(n, m), *result = create(n, m);
  FOR(i, 0, t->rows)
    FOR(j, 0, t->columns) t->pixels[i * t->columns + j] = a[i * m + j] * a[i * m + j];
  FOR(i, 0, result->rows)
    FOR(j, 0, result->columns) result->pixels[i * result->columns + j] = t->pixels[i * t->columns + j] + j;
  free(t);
  return result;
}

static UNOPTIMIZED void returned(int n, int m, double *a, double *b, double *c) {
  if (n < 0) return;
  Image *image = squared(n, m, a);
  memcpy(b, image->pixels, sizeof(double) * image->rows * image->columns);
  free(image);
}

static UNOPTIMIZED void look_at(const double *start) { show((double)((uintptr_t)start % 4096)); }

// Other code sees the rounded address.
KERNEL(seen_twin) {
  if (n < 0) return;
  void *raw = malloc(sizeof(double) * n * m + 4095);
  double *t = (double *)(((uintptr_t)raw + 4095) & ~(uintptr_t)4095);
  through(t, n, m, a, b);
  look_at(t);
  free(raw);
}

// A subscript that data picks reaches the fields.
KERNEL(reached_twin) {
  if (n < 1 || m < 1) return;
  int *block = malloc(sizeof(int) * (n * m + 2)), *t = block + 2;
  block[0] = n, block[1] = m;
  FOR(i, 0, n * m) t[i] = a[i] * 100;
  FOR(i, 0, n * m) b[i] = t[a[i] < 0 ? i % 2 - 2 : i];
  free(block);
}

RUN_KERNELS(rounded_up, padded_up, hand_made, flexible, returned, seen_twin, reached_twin)
