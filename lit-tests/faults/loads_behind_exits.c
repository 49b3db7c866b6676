// Each load of a guard waits for the exits and stores that come before it in the original. The guard must still get
// past all of them when the data is in order.
// RUN: %same_output %s --enters=behind_data,behind_later_size,in_second_nest,inverse_first
// RUN: %same_output %s --enters=field_in_row -sluice-force
// RUN: %remarks %s | FileCheck %s
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline)) void
enum { N = 300 };

static jmp_buf failure;
static __attribute__((noinline, noreturn)) void fail(void) { longjmp(failure, 1); }

struct shape {
  int rows, columns;
};

struct image {
  int count;
  struct shape *shape;
};

KERNEL behind_data(int n, const int *valid, const struct image *image, double *a) {
  for (int j = 0; j < n; j++) {
    if (!valid[j]) fail();
    for (int i = 1; i < image->shape->rows; i++) a[i * n + j] += a[(i - 1) * n + j];
  }
}

// The test for all iterations needs the bound that it protects.
KERNEL behind_later_size(int n, const struct image *image, double *a) {
  int j = 0;
  do {
    if (j >= image->count) fail();
    for (int i = 1; i < n; i++) a[i * n + j] += a[(i - 1) * n + j];
  } while (++j < image->shape->columns);
}

// The first loop may clear the count, and the shape is then not read.
KERNEL in_second_nest(int n, int *flags, const struct image *image, double *a) {
  for (int k = 0; k < n; k++) flags[k] = 0;
  for (int j = 0; j < image->count; j++)
    for (int i = 1; i < image->shape->rows; i++) a[i * N + j] += a[(i - 1) * N + j];
  for (int j = 0; j < image->count; j++)
    for (int i = 0; i < image->shape->rows; i++) flags[i] = j;
}

struct matrix {
  int rows;
  const int *start;
  const double *value;
};

// Only a row with entries reads `value`, and a matrix without any may end before that field.
KERNEL field_in_row(const struct matrix *matrix, double *restrict out) {
  int rows = matrix->rows;
  double *sums = malloc(rows * sizeof *sums);
  for (int i = 0; i < rows; i++) {
    double sum = 0;
    for (int k = matrix->start[i]; k < matrix->start[i + 1]; k++) sum += matrix->value[k];
    sums[i] = sum;
  }
  for (int i = 0; i < rows; i++) out[i] += sums[i];
  free(sums);
}

// `order` may be `inverse`, which holds no indices until the first loop has run.
// CHECK: inverse_first Missed UnknownOverlap: {{.*}} may overwrite the indices
KERNEL inverse_first(int n, const int *permutation, int *inverse, const int *order, const int *map, double *a) {
  double *t = malloc(n * sizeof *t);
  for (int k = 0; k < n; k++) inverse[permutation[k]] = k;
  for (int k = 0; k < n; k++) t[k] = a[map[order[k]]];
  for (int k = 0; k < n; k++) a[n + k] += t[k];
  free(t);
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] += a[(i - 1) * n + j];
}

static double a[N * N];

#define TRY(call)                                                                                                      \
  if (setjmp(failure))                                                                                                 \
    printf("failed, ");                                                                                                \
  else                                                                                                                 \
    call;                                                                                                              \
  printf("%a %a\n", a[N - 1], a[N * N - 1])

__attribute__((optnone)) int main(void) {
  static int ones[N], zeros[N + 1], flags[N], counting[N + 1], inverse[N];
  for (int i = 0; i < N * N; i++) a[i] = i % 7, ones[i % N] = 1, counting[i % (N + 1)] = i % (N + 1);
  struct image whole = {N, &(struct shape){N, N}}, empty = {0, NULL}, cleared = {N, NULL};
  TRY(behind_data(N, ones, &whole, a));
  TRY(behind_data(N, zeros, &empty, a));
  TRY(behind_later_size(N, &whole, a));
  TRY(behind_later_size(N, &empty, a));
  TRY(in_second_nest(N, flags, &whole, a));
  TRY(in_second_nest(1, &cleared.count, &cleared, a));

  long page = sysconf(_SC_PAGESIZE);
  char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || mprotect(memory + page, page, PROT_NONE)) return 1;
  struct matrix *full = (void *)memory, *cut = (void *)(memory + page - 2 * sizeof(void *));
  *full = (struct matrix){N, counting, a + N};
  cut->rows = N, cut->start = zeros;
  TRY(field_in_row(full, a));
  TRY(field_in_row(cut, a));

  memset(inverse, 0x7f, sizeof inverse);
  TRY(inverse_first(N, counting, inverse, inverse, counting, a));
}
