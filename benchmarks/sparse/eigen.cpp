// The same solver with Eigen's product, on the same arrays.
#include "sparse.h"

#include <Eigen/SparseCore>

void solve_with_eigen(const Matrix *a, int steps, double *x, double *y) {
  const Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> matrix(a->rows, a->rows, a->start[a->rows],
                                                                              a->start, a->column, a->value);
  Eigen::Map<Eigen::VectorXd> operand(x, a->rows), result(y, a->rows);
  for (int step = 0; step < steps; step++) {
    result.noalias() = matrix * operand;
    operand = (operand + result) / 2;
  }
}
