// With partial pivoting, the updates wait for a block of steps, and a row that is needed earlier catches up.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed UpdatesDelayed'
// RUN: %same_output %s %wide --enters=solve,invert,gives_up,jumps_out,in_rows
// REQUIRES: x86_64
#define LARGE_SIZE 1100, 1100, 1100 * 1100
#include "../Inputs/kernels.h"
#include <setjmp.h>

#define A(i, j) a[(i) * n + (j)]
#define ROWS(i, j) rows[i][j]
#define SEARCH(AT)                                                                                                     \
  int p = k;                                                                                                           \
  FOR(i, k + 1, n)                                                                                                     \
    if (fabs(AT(i, k)) > fabs(AT(p, k))) p = i;
#define SWAP(AT)                                                                                                       \
  FOR(j, 0, n) {                                                                                                       \
    double t = AT(k, j);                                                                                               \
    AT(k, j) = AT(p, j), AT(p, j) = t;                                                                                 \
  }
#define ELIMINATE(AT)                                                                                                  \
  FOR(i, k + 1, n) {                                                                                                   \
    AT(i, k) /= AT(k, k);                                                                                              \
    FOR(j, k + 1, n) AT(i, j) -= AT(i, k) * AT(k, j);                                                                  \
  }

// CHECK: solve Passed UpdatesDelayed: the updates of 'a' wait for 32 steps
// CHECK: solve Passed RegisterTile
KERNEL(solve) {
  FOR(k, 0, n) {
    SEARCH(A)
    if (p != k) SWAP(A)
    ELIMINATE(A)
  }
}

// The rows above the pivot take part, and so do the columns to its left.
// CHECK: invert Passed UpdatesDelayed
KERNEL(invert) {
  FOR(k, 0, n) {
    SEARCH(A)
    SWAP(A)
    double scale = 1 / A(k, k);
    A(k, k) = 1;
    FOR(j, 0, n) A(k, j) *= scale;
    FOR(i, 0, n) {
      if (i == k) continue;
      double factor = A(i, k);
      A(i, k) = 0;
      FOR(j, 0, n) A(i, j) -= factor * A(k, j);
    }
  }
}

// CHECK: gives_up Passed UpdatesDelayed
KERNEL(gives_up) {
  FOR(k, 0, n) {
    SEARCH(A)
    if (A(p, k) == 0) return;
    SWAP(A)
    ELIMINATE(A)
  }
}

static jmp_buf on_error;

// CHECK: jumps_out Passed UpdatesDelayed
KERNEL(jumps_out) {
  FOR(k, 0, n) {
    SEARCH(A)
    if (A(p, k) == 0) longjmp(on_error, k + 1);
    SWAP(A)
    ELIMINATE(A)
  }
}

// CHECK: in_rows Passed UpdatesDelayed
__attribute__((noinline)) void in_rows(int n, double **rows) {
  FOR(k, 0, n) {
    SEARCH(ROWS)
    SWAP(ROWS)
    ELIMINATE(ROWS)
  }
}

// The search looks at elements whose updates would still be waiting.
// CHECK: diagonal_twin Analysis Loops
KERNEL(diagonal_twin) {
  FOR(k, 0, n) {
    int p = k;
    FOR(i, k + 1, n)
      if (fabs(A(i, i)) > fabs(A(p, k))) p = i;
    SWAP(A)
    ELIMINATE(A)
  }
}

// The pivot row changes while the others read it.
// CHECK: own_row_twin Analysis Loops
KERNEL(own_row_twin) {
  FOR(k, 0, n) {
    SEARCH(A)
    SWAP(A)
    FOR(i, 0, n) {
      double factor = A(i, k) / 4;
      FOR(j, k + 1, n) A(i, j) -= factor * A(k, j);
    }
  }
}

// A column of zeros stops the factorization in the middle of a block.
UNOPTIMIZED KERNEL(singular) {
  FOR(i, 0, n) A(i, n / 14) = 0, b[i * n + n / 11] = 0;
  gives_up(n, m, a, b, c);
  int step = setjmp(on_error);
  if (!step) jumps_out(n, m, b, a, c);
  show(step);
}

UNOPTIMIZED KERNEL(with_table) {
  double *rows[1100];
  FOR(i, 0, n) rows[i] = a + (n - 1 - i) * n;
  in_rows(n, rows);
}

UNOPTIMIZED KERNEL(twins) {
  diagonal_twin(n < 150 ? n : 150, m, a, b, c);
  own_row_twin(n < 150 ? n : 150, m, b, a, c);
}

RUN_KERNELS(solve, invert, singular, with_table, twins)
