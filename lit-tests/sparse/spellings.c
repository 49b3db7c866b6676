// A matrix is known by what its loops do with it.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='Missed MatrixKept'
// RUN: %same_output %s --enters %wide
// RUN: %same_output %s -march=native
#include "Inputs/matrices.h"

#define COPY(Type, count, element)                                                                                     \
  ({                                                                                                                   \
    Type *copy = malloc(((count) + 1) * sizeof(Type));                                                                 \
    FOR(e, 0, count) copy[e] = element;                                                                                \
    copy;                                                                                                              \
  })

// CHECK: row_pointers Passed MatrixSliced
SOLVER(row_pointers) {
  int n = a->n, *length = COPY(int, n, a->start[e + 1] - a->start[e]),
      **columns = COPY(int *, n, a->column + a->start[e]);
  double **values = COPY(double *, n, a->value + a->start[e]);
  FOR(s, 0, steps) {
    FOR(i, 0, n) {
      double sum = 0;
      FOR(k, 0, length[i]) sum += values[i][k] * x[columns[i][k]];
      y[i] = sum;
    }
    RELAX(a, x, y);
  }
  free(length), free(columns), free(values);
}

typedef struct {
  short column;
  float value;
} Entry;

typedef struct {
  Entry *entries;
  unsigned count;
} Row;

// CHECK: records Passed MatrixSliced
SOLVER(records) {
  Entry *entries = COPY(Entry, a->start[a->n], ((Entry){a->column[e] % 32768, a->value[e]}));
  Row *rows = COPY(Row, a->n, ((Row){entries + a->start[e], a->start[e + 1] - a->start[e]}));
  FOR(s, 0, steps) {
    FOR(i, 0, a->n) {
      y[i] = 0;
      for (unsigned k = 0; k < rows[i].count; k++) y[i] += rows[i].entries[k].value * x[rows[i].entries[k].column];
    }
    RELAX(a, x, y);
  }
  free(entries), free(rows);
}

// CHECK: from_one Passed MatrixSliced
SOLVER(from_one) {
  size_t n = a->n, *start = COPY(size_t, a->n, a->start[e] + 1);
  unsigned *length = COPY(unsigned, a->n, a->start[e + 1] - a->start[e]);
  unsigned *column = COPY(unsigned, a->start[a->n], a->column[e] + 1);
  FOR(s, 0, steps) {
    for (size_t i = 1; i <= n; i++)
      for (size_t k = start[i - 1]; k != start[i - 1] + length[i - 1]; k++)
        y[i - 1] -= a->value[k - 1] * x[column[k - 1] - 1];
    FOR(i, 0, a->n) x[i] = 0.5 * x[i] - 0.25 * y[i], y[i] *= 0.125;
  }
  free(start), free(length), free(column);
}

// The change is summed in the order of the rows, and ends the loop.
// CHECK: jacobi Passed MatrixSliced
SOLVER(jacobi) {
  double change = 1;
  for (int s = 0; s < steps && change != 0; s++) {
    change = 0;
    FOR(i, 0, a->n) {
      double sum = 0.001 * i, diagonal = 0;
      FOR(k, a->start[i], a->start[i + 1])
        if (a->column[k] == i)
          diagonal = a->value[k];
        else
          sum -= a->value[k] * x[a->column[k]];
      y[i] = sum / (2 + diagonal);
      change += fabs(y[i] - x[i]);
    }
    double *old = x;
    x = y, y = old;
  }
  printf("%a\n", change == change ? change : 0);
}

// CHECK: moving_pointers Passed MatrixSliced
SOLVER(moving_pointers) {
  for (int left = steps; left > 0; left--) {
    FOR(i, 0, a->n) {
      const double *value = a->value + a->start[i], *end = a->value + a->start[i + 1];
      const int *column = a->column + a->start[i];
      double sum = -0.0;
      while (value < end) sum += *value++ * x[*column++];
      y[i] = sum;
    }
    memcpy(x, y, a->n * sizeof *x);
  }
}

// A graph has no values. Rows without entries are left alone.
// CHECK: labels Passed MatrixSliced
SOLVER(labels) {
  int n = a->n, *label = COPY(int, n, e * 7919 % 10007), *next = COPY(int, n, -e);
  FOR(s, 0, steps) {
    FOR(i, 0, n) {
      if (a->start[i] == a->start[i + 1]) continue;
      int least = label[i] + 9;
      FOR(k, a->start[i], a->start[i + 1])
        if (label[a->column[k]] + s < least) least = label[a->column[k]] + s;
      next[i] = least;
    }
    int *old = label;
    label = next, next = old;
  }
  FOR(i, 0, n) x[i] = label[i];
  free(label), free(next);
}

// CHECK: padded_rows Passed MatrixSliced
SOLVER(padded_rows) {
  int n = a->n, width = 5 + n % 8;
  int *column =
      COPY(int, n *width,
           a->start[e / width] + e % width < a->start[e / width + 1] ? a->column[a->start[e / width] + e % width]
                                                                     : -1000000000);
  FOR(s, 0, steps) {
    FOR(i, 0, n) {
      double sum = 0;
      FOR(k, 0, width)
        if (column[i * width + k] >= 0) sum += x[column[i * width + k]] - x[i];
      y[i] = sum / width;
    }
    RELAX(a, x, y);
  }
  free(column);
}

// CHECK: springs Passed MatrixSliced
SOLVER(springs) {
  FOR(s, 0, steps) {
    FOR(i, 0, a->n) {
      double force = 0, energy = 0;
      FOR(k, a->start[i], a->start[i + 1]) {
        double gap = x[a->column[k]] - x[i], length = sqrt(gap * gap + a->value[k]);
        if (length > 0.1) force += gap / length, energy += length;
      }
      y[i] = force / (1 + energy);
    }
    RELAX(a, x, y);
  }
}

typedef struct {
  double *data;
} Vector;

// Only an entry shows that the vector exists.
// CHECK: held_vector Passed MatrixSliced
static __attribute__((noinline)) void held_vector(Matrix *a, int steps, const Vector *x, double *y) {
  const int n = a->n, *start = a->start;
  FOR(s, 0, steps)
    FOR(i, 0, n)
      FOR(k, start[i], start[i + 1]) y[i] += a->value[k] * x->data[a->column[k]];
}

static UNOPTIMIZED void vector_or_none(Matrix *a, int steps, double *x, double *y) {
  held_vector(a, steps, &(Vector){x}, y);
  memset(a->start, 0, (a->n + 1) * sizeof *a->start);
  held_vector(a, steps, NULL, y);
}

RUN_SOLVERS(vector_or_none, row_pointers, records, from_one, jacobi, moving_pointers, labels, padded_rows, springs)
