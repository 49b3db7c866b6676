// Buffers that take turns are one array with a bank subscript, wherever the pointers are kept.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed TimeTile'
// RUN: %same_output %s
#include "../Inputs/kernels.h"

static void relax(int n, const double *from, double *to) {
  FOR(i, 1, n - 1)
    FOR(j, 1, n - 1) to[i * n + j] = 0.3 * (from[(i - 1) * n + j] + from[(i + 1) * n + j] + from[i * n + j - 1]);
}

typedef struct {
  double *now, *next, *spare;
} Grid;

// CHECK: in_fields Passed TimeTile
__attribute__((noinline)) void in_fields(int steps, int n, Grid *grid) {
  FOR(t, 0, steps) {
    relax(n, grid->now, grid->next);
    double *old = grid->now;
    grid->now = grid->next;
    grid->next = grid->spare;
    grid->spare = old;
  }
}

// The two places may be the same one.
// CHECK: in_two_places Passed TimeTile
__attribute__((noinline)) void in_two_places(int steps, int n, double **now, double **next) {
  FOR(t, 0, steps) {
    double *old = *now;
    *now = *next;
    *next = old;
    relax(n, *now, *next);
  }
}

// CHECK: in_objects Passed TimeTile
__attribute__((noinline)) void in_objects(int steps, int n, Grid *from, Grid *to) {
  FOR(t, 0, steps) {
    relax(n, from->next, to->next);
    Grid *old = from;
    from = to;
    to = old;
  }
}

// CHECK: by_parity Passed TimeTile
KERNEL(by_parity) {
  FOR(t, 0, m) relax(n, t % 2 ? b : a, t % 2 ? a : b);
}

// CHECK: with_fresh_buffer Passed TimeTile
KERNEL(with_fresh_buffer) {
  if (n < 1) return;
  double *fresh = malloc(n * n * sizeof *fresh), *now = a, *next = fresh;
  memcpy(fresh, a, n * n * sizeof *fresh);
  FOR(t, 0, m) {
    relax(n, now, next);
    double *old = now;
    now = next;
    next = old;
  }
  show(now[n * n / 2]);
  free(fresh);
}

// The inner loop reads the fields itself, and its exit is the first successor of its test.
__attribute__((noinline)) void read_in_inner_loop(int steps, size_t n, Grid *grid) {
  FOR(t, 0, steps) {
    for (size_t i = 1; i + 2 <= n; i++) grid->next[i] = 0.5 * (grid->now[i - 1] + grid->now[i + 1]);
    double *old = grid->now;
    grid->now = grid->next;
    grid->next = old;
  }
}

// The data decides when to swap.
__attribute__((noinline)) void twin_sometimes(int steps, int n, Grid *grid, const double *choice) {
  FOR(t, 0, steps) {
    relax(n, grid->now, grid->next);
    if (choice[t] < 0.3) continue;
    double *old = grid->now;
    grid->now = grid->next;
    grid->next = old;
  }
}

// One pointer moves on, so the bases never come round.
__attribute__((noinline)) void twin_drifting(int steps, int n, Grid *grid) {
  FOR(t, 0, steps) {
    relax(n, grid->now, grid->next);
    double *old = grid->now;
    grid->now = grid->next;
    grid->next = old + 1;
  }
}

UNOPTIMIZED KERNEL(all) {
  Grid grid = {a, b, c}, other = {c, a, b};
  in_fields(m, n, &grid);
  read_in_inner_loop(m, n < 0 ? 0 : n, &grid);
  in_two_places(m, n, &grid.now, &grid.spare);
  in_two_places(m, n, &grid.next, &grid.next);
  in_objects(m, n, &grid, &other);
  in_objects(0, n, NULL, NULL);
  in_fields(0, n, NULL);
  twin_sometimes(m, n, &grid, c);
  twin_drifting(m, n, &grid);
  show((double)(grid.now - a) + 3 * (double)(grid.next - a));
}

RUN_KERNELS(all, by_parity, with_fresh_buffer)
