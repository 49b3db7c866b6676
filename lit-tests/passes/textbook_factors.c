// Factorizations as textbooks spell them: with a sum of their own, and looking left.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin Passed RegisterTile'
// RUN: %same_output %s -march=native -fno-math-errno --enters=cholesky,gram_schmidt
// REQUIRES: x86_64
#define LARGE_SIZE 400, 400, 400 * 400
#include "../Inputs/kernels.h"

static UNOPTIMIZED void strengthen_diagonal(int n, double *a) {
  FOR(i, 0, n) a[i * n + i] += n;
}

#define CHOLESKY(AFTER)                                                                                                \
  strengthen_diagonal(n, a);                                                                                           \
  FOR(i, 0, n)                                                                                                         \
    FOR(j, 0, i + 1) {                                                                                                 \
      double sum = 0;                                                                                                  \
      FOR(k, 0, j) sum += b[i * n + k] * b[j * n + k];                                                                 \
      b[i * n + j] = i == j ? sqrt(a[i * n + i] - sum) : 1 / b[j * n + j] * (a[i * n + j] - sum);                      \
      AFTER;                                                                                                           \
    }

// CHECK-DAG: cholesky Passed RegisterTile
KERNEL(cholesky){CHOLESKY((void)0)}

// Each element also changes the first of its row, which the next sum reads.
// CHECK-DAG: cholesky_twin Analysis
KERNEL(cholesky_twin){CHOLESKY(b[i * n] -= sum / 64)}

#define GRAM_SCHMIDT(AFTER)                                                                                            \
  FOR(j, 0, m) {                                                                                                       \
    FOR(i, 0, j) {                                                                                                     \
      double sum = 0;                                                                                                  \
      FOR(k, 0, n) sum += a[k * m + i] * a[k * m + j];                                                                 \
      b[i * m + j] = sum;                                                                                              \
      FOR(k, 0, n) a[k * m + j] -= sum * a[k * m + i];                                                                 \
    }                                                                                                                  \
    double norm = 1;                                                                                                   \
    FOR(k, 0, n) norm += a[k * m + j] * a[k * m + j];                                                                  \
    FOR(k, 0, n) a[k * m + j] /= norm;                                                                                 \
    AFTER;                                                                                                             \
  }

// CHECK-DAG: gram_schmidt Passed Interchange
KERNEL(gram_schmidt){GRAM_SCHMIDT((void)0)}

// A finished column changes the first, which the later ones are then projected on.
// CHECK-DAG: gram_schmidt_twin Analysis
KERNEL(gram_schmidt_twin){GRAM_SCHMIDT(FOR(k, 0, n) a[k * m] += a[k * m + j] / 64)}

RUN_KERNELS(cholesky, cholesky_twin, gram_schmidt, gram_schmidt_twin)
