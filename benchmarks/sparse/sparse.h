/* The benchmark of sparse products. Each solver runs `steps` of y = A x and x = (x + y) / 2. */
#ifndef SLUICE_BENCHMARKS_SPARSE_H
#define SLUICE_BENCHMARKS_SPARSE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int rows, *start, *column;
  double *value;
} Matrix;

typedef void Solver(const Matrix *a, int steps, double *x, double *y);

Solver solve, solve_with_clang, solve_with_sluice, solve_with_eigen;

#ifdef __cplusplus
}
#endif

#endif
