// A temporary is filled with one row length and read with another. The guard tests that they are equal.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s %wide --enters=products
// RUN: %same_output %s -march=native
// RUN: %sluice -O2 -g %s -o %t -lm -mllvm -sluice-force -mllvm -sluice-trace-guards -mllvm -sluice-only=twin
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static UNOPTIMIZED int hidden(int value) { return value; }

#define PRODUCTS(READ_LENGTH)                                                                                          \
  if (n < 1 || m < 2) return;                                                                                          \
  size_t rows = m, written = n, read = hidden(READ_LENGTH);                                                            \
  double *turned = calloc(rows * written, sizeof *turned);                                                             \
  for (size_t i = 0; i < written; i++)                                                                                 \
    for (size_t j = 0; j < rows; j++) turned[j * written + i] = a[i * rows + j];                                       \
  for (size_t i = 0; i < rows; i++)                                                                                    \
    for (size_t j = 0; j < rows; j++)                                                                                  \
      for (size_t k = 0; k < read; k++) c[i * rows + j] += turned[i * read + k] * b[k * rows + j];                     \
  free(turned)

// CHECK-DAG: products Passed RegisterTile
KERNEL(products) { PRODUCTS(n); }

// TRACE: 'turned' is used with rows of two lengths
KERNEL(twin) { PRODUCTS(n - 1); }

RUN_KERNELS(products, twin)
