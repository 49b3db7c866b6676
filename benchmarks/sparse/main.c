/* Times the solvers in turn on matrices of each kind, within the cache and far beyond it. */
#include "sparse.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STEPS = 200, ROUNDS = 2, LONGEST_ROW = 120, SOLVERS = 4 };

typedef enum { DIAGONALS, BLOCKS, SHORT_ROWS, LONG_ROWS, KINDS } Kind;

static const struct {
  const char *name;
  int mean_length;
} kinds[KINDS] = {{"27 diagonals", 27}, {"blocks of 4", 28}, {"short rows", 4}, {"long rows", 80}};

static void *checked(void *memory) {
  if (!memory) abort();
  return memory;
}

static int draw(uint64_t *seed, int limit) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((*seed >> 33) % (uint64_t)limit);
}

static int fill_row(Kind kind, int rows, int row, int *column) {
  int size = kind == BLOCKS ? 4 : 1;
  uint64_t seed = (uint64_t)(row / size) * 0x9e3779b97f4a7c15U;
  seed ^= seed >> 29;
  int length = kind == DIAGONALS    ? 27
               : kind == BLOCKS     ? 4 * (5 + draw(&seed, 5))
               : kind == SHORT_ROWS ? draw(&seed, 9)
                                    : 40 + draw(&seed, 81);
  for (int k = 0; k < length; k++) {
    int at = kind == DIAGONALS ? row + k / 9 * 1600 + k / 3 % 3 * 40 + k % 3
             : k % size        ? column[k - 1] + 1
                               : row / size * size + draw(&seed, 3000);
    column[k] = at % rows;
  }
  return length;
}

static Matrix make_matrix(Kind kind, int rows) {
  size_t room = (size_t)rows * LONGEST_ROW;
  Matrix a = {rows, checked(calloc((size_t)rows + 1, sizeof(int))), checked(malloc(room * sizeof(int))), NULL};
  for (int i = 0; i < rows; i++) a.start[i + 1] = a.start[i] + fill_row(kind, rows, i, a.column + a.start[i]);
  a.value = checked(calloc((size_t)a.start[rows] + 1, sizeof(double)));
  for (int i = 0; i < rows; i++)
    for (int k = a.start[i]; k < a.start[i + 1]; k++) a.value[k] = 1.0 / (a.start[i + 1] - a.start[i]);
  return a;
}

/* Only moves what any layout must: the values and the vectors. */
static void move_data(const Matrix *a, int steps, double *x, double *y) {
  for (int step = 0; step < steps; step++) {
    uint64_t all = 0, bits;
    for (int k = 0, entries = a->start[a->rows]; k < entries; k++) {
      memcpy(&bits, &a->value[k], sizeof bits);
      all += bits;
    }
    for (int i = 0; i < a->rows; i++) y[i] = x[i] + (double)(all & 1);
    for (int i = 0; i < a->rows; i++) x[i] = (x[i] + y[i]) / 2;
  }
}

static double seconds_of(Solver *solver, const Matrix *a, double *x) {
  struct timespec begun, ended;
  for (int i = 0; i < a->rows; i++) x[i] = 1 + i % 7;
  clock_gettime(CLOCK_MONOTONIC, &begun);
  solver(a, STEPS, x, x + a->rows);
  clock_gettime(CLOCK_MONOTONIC, &ended);
  return (double)(ended.tv_sec - begun.tv_sec) + 1e-9 * (double)(ended.tv_nsec - begun.tv_nsec);
}

/* Tells whether Sluice's results are clang's. */
static int run_case(Kind kind, int entries) {
  static Solver *const solvers[SOLVERS] = {solve_with_clang, solve_with_sluice, solve_with_eigen, move_data};
  Matrix a = make_matrix(kind, entries / kinds[kind].mean_length);
  size_t room = 2 * (size_t)a.rows;
  double best[SOLVERS] = {0}, *vectors = checked(calloc(SOLVERS * room, sizeof(double)));
  for (int round = 0; round < ROUNDS; round++)
    for (size_t s = 0; s < SOLVERS; s++) {
      double seconds = seconds_of(solvers[s], &a, vectors + s * room);
      if (!round || seconds < best[s]) best[s] = seconds;
    }
  int agrees = 1;
  for (size_t i = 0; i < room; i++) agrees &= vectors[i] == vectors[room + i];
  printf("%-14s %8.1f %10.2f %7.2f %7.2f %7.2f%s\n", kinds[kind].name, 12e-6 * a.start[a.rows],
         1e9 * best[0] / STEPS / a.start[a.rows], best[0] / best[1], best[0] / best[2], best[0] / best[3],
         agrees ? "" : "  the results differ");
  fflush(stdout);
  free(vectors), free(a.start), free(a.column), free(a.value);
  return agrees;
}

int main(void) {
  static const int entries[] = {400000, 10000000};
  int agrees = 1;
  printf("%-14s %8s %10s %7s %7s %7s\n", "Matrix", "MB", "ns/entry", "Sluice", "Eigen", "Bound");
  for (int size = 0; size < 2; size++)
    for (Kind kind = 0; kind < KINDS; kind++) agrees &= run_case(kind, entries[size]);
  return !agrees;
}
