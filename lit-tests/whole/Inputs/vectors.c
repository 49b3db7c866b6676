#include "vectors.h"

#include <stdlib.h>

static const double *remembered;

Vector *vector_new(int size) {
  Vector *vector = malloc(sizeof *vector);
  if (!vector) return NULL;
  *vector = (Vector){size, malloc(size * sizeof(double))};
  if (!vector->values) abort();
  return vector;
}

void vector_free(Vector *vector) { free(vector->values), free(vector); }

static double product(double x, double y) { return x * y; }

void multiply(int n, const double *x, const double *y, double *z) {
  for (int i = 0; i < n; i++) z[i] = product(x[i], y[i]);
}

void add_to(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] += x[i];
}

void remember(const double *x) { remembered = x; }

double last_remembered(int i) { return remembered[i]; }

__attribute__((weak)) void replaceable(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] += x[i];
}
