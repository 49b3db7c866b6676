/* The frame of a test with sparse matrices. SOLVER(name) begins a function of a matrix, a number of steps and two
 * vectors. RUN_SOLVERS(name, ...) is a main that calls each with matrices of every kind, and prints a hash of the
 * vectors, the matrix and errno after each call. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

#define UNOPTIMIZED __attribute__((optnone, noinline))
#define FOR(i, from, to) for (int i = (from); i < (to); i++)

typedef struct {
  int n, *start, *column;
  double *value;
} Matrix;

#define SOLVER(name) C_LINKAGE __attribute__((noinline)) void name(Matrix *a, int steps, double *x, double *y)
#define MULTIPLY(a, x, y)                                                                                              \
  FOR(i, 0, (a)->n) {                                                                                                  \
    double sum = 0;                                                                                                    \
    FOR(k, (a)->start[i], (a)->start[i + 1]) sum += (a)->value[k] * (x)[(a)->column[k]];                               \
    (y)[i] = sum;                                                                                                      \
  }
#define RELAX(a, x, y)                                                                                                 \
  FOR(i, 0, (a)->n) (x)[i] = 0.5 * (x)[i] + 0.25 * (y)[i]

typedef void Solver(Matrix *a, int steps, double *x, double *y);
typedef enum { BANDED, BLOCKS_OF_3, BLOCKS_OF_4, BLOCKS_OF_6, SHORT_ROWS, LONG_ROWS, ONE_LONG_ROW, KINDS } Kind;

static unsigned seed;

static UNOPTIMIZED int draw(int limit) { return (int)(((seed = seed * 1664525u + 1013904223u) >> 8) % limit); }

/* Columns are neither sorted nor distinct. */
static UNOPTIMIZED int fill_row(Kind kind, int n, int i, int *column) {
  int size = kind == BLOCKS_OF_3 ? 3 : kind == BLOCKS_OF_4 ? 4 : kind == BLOCKS_OF_6 ? 6 : 1, count = 0;
  seed = 77 * (i / size) + n;
  draw(2);
  int length = kind == LONG_ROWS ? 20 + draw(200) : kind == ONE_LONG_ROW && i == n / 2 ? 70000 : draw(8) * size;
  if (kind == BANDED) {
    FOR(k, 0, 9) {
      column[count] = i + (k / 3 - 1) * 50 + k % 3 - 1;
      count += column[count] >= 0 && column[count] < n && (i % 50 || k % 3);
    }
    return count;
  }
  FOR(k, 0, length) column[k] = k % size ? (column[k - 1] + 1) % n : (i / size * size + draw(500)) % n;
  return length;
}

static UNOPTIMIZED Matrix make_matrix(Kind kind, int n) {
  Matrix a = {n, (int *)calloc(n + 1, sizeof(int)), (int *)malloc((220 * (size_t)n + 70000) * sizeof(int)), NULL};
  FOR(i, 0, n) a.start[i + 1] = a.start[i] + fill_row(kind, n, i, a.column + a.start[i]);
  a.value = (double *)malloc((a.start[n] + 1) * sizeof(double));
  FOR(i, 0, n)
    FOR(k, a.start[i], a.start[i + 1]) a.value[k] = (draw(2000) - 300) / 1000.0 / (a.start[i + 1] - a.start[i]);
  return a;
}

static UNOPTIMIZED unsigned long long mix(unsigned long long hash, const double *data, int count) {
  FOR(i, 0, count) {
    /* The sign and payload of a NaN are not specified. */
    unsigned long long bits = 1;
    if (data[i] == data[i]) memcpy(&bits, &data[i], sizeof bits);
    hash = (hash ^ hash >> 31 ^ bits) * 1099511628211u;
  }
  return hash;
}

/* With `is_odd`, the first element is infinite, so that padding which read it would show; and others are -0. */
static UNOPTIMIZED void run_once(Solver *solver, Kind kind, int n, int steps, int is_odd) {
  Matrix a = make_matrix(kind, n);
  double *x = (double *)malloc((2 * n + 1) * sizeof *x);
  FOR(i, 0, 2 * n) x[i] = !is_odd ? draw(1000) / 999.0 : i ? -0.0 : INFINITY;
  errno = 0;
  solver(&a, steps, x, x + n);
  printf("kind %d, %d rows, %d steps: %016llx %d\n", kind, n, steps, mix(mix(0, x, 2 * n), a.value, a.start[n]), errno);
  free(a.start), free(a.column), free(a.value), free(x);
}

static UNOPTIMIZED int run_solvers(Solver *const *solvers, int count) {
  static const int runs[][3] = {{0, 3, 0}, {1, 2, 0}, {13, 4, 0}, {300, 0, 0}, {300, 2, 1}, {2500, 120, 0}};
  FOR(s, 0, count)
    FOR(kind, 0, KINDS)
      FOR(r, 0, 6) run_once(solvers[s], (Kind)kind, runs[r][0], runs[r][1], runs[r][2]);
  return 0;
}

#define RUN_SOLVERS(...)                                                                                               \
  int main(void) {                                                                                                     \
    static Solver *const solvers[] = {__VA_ARGS__};                                                                    \
    return run_solvers(solvers, sizeof solvers / sizeof *solvers);                                                     \
  }
