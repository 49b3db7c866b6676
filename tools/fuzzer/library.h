/* Operations on vectors. With SPLIT they live in library.c, and else in the program's own file. */
#include <stdlib.h>

struct vector {
  long size;
  double *values;
};

#if defined(SPLIT) && !defined(LIBRARY)
struct vector *vector_new(long size);
void vector_free(struct vector *vector);
struct vector *vector_product(const struct vector *a, const struct vector *b);
struct vector *vector_slope(const struct vector *a);
void vector_add(struct vector *to, double scale, const struct vector *a);
void vector_note(const struct vector *a);
double vector_noted(void);
#else
struct vector *vector_new(long size) {
  struct vector *vector = malloc(sizeof *vector);
  if (!vector) exit(1);
  vector->size = size > 0 ? size : 0;
  vector->values = calloc((size_t)vector->size + 1, sizeof(double));
  if (!vector->values) exit(1);
  return vector;
}

void vector_free(struct vector *vector) {
  free(vector->values);
  free(vector);
}

struct vector *vector_product(const struct vector *a, const struct vector *b) {
  struct vector *product = vector_new(a->size);
  for (long i = 0; i < a->size; i++) product->values[i] = a->values[i] * b->values[i] / 8;
  return product;
}

struct vector *vector_slope(const struct vector *a) {
  struct vector *slope = vector_new(a->size);
  for (long i = 1; i < a->size - 1; i++) slope->values[i] = a->values[i + 1] - a->values[i - 1];
  return slope;
}

void vector_add(struct vector *to, double scale, const struct vector *a) {
  for (long i = 0; i < to->size; i++) to->values[i] += scale * a->values[i];
}

static const double *noted;

void vector_note(const struct vector *a) { noted = a->values + a->size / 2; }

double vector_noted(void) { return *noted; }
#endif
