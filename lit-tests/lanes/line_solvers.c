// Solvers along lines, with work arrays that the program owns, and bounds that it keeps in two variables.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin_of_sweeps Passed Fused: put'
// RUN: %same_output %s %wide --enters=blocks,sweeps,preset_end
// REQUIRES: x86_64
#define LARGE_SIZE 15, 200, 20 * 36 * 36 * 5
#include "../Inputs/kernels.h"

enum { SIDE = 36, FIELDS = 8, UNKNOWNS = 5 };
#define EACH_FIELD(X, r) X(r, 0) X(r, 1) X(r, 2) X(r, 3) X(r, 4) X(r, 5) X(r, 6) X(r, 7)
#define EACH_PAIR(X)                                                                                                   \
  EACH_FIELD(X, 0)                                                                                                     \
  EACH_FIELD(X, 1) EACH_FIELD(X, 2) EACH_FIELD(X, 3) EACH_FIELD(X, 4) EACH_FIELD(X, 5) EACH_FIELD(X, 6) EACH_FIELD(X, 7)

double block[SIDE][FIELDS][FIELDS], scale, work[SIDE][SIDE][UNKNOWNS];
int points, inner, planes;

static UNOPTIMIZED void set_bounds(int n, int m) {
  planes = m > MAX_SIZE ? 20 : m % 4;
  points = n < SIDE ? n : SIDE;
  inner = points - 2 - (n == 17);
}

static UNOPTIMIZED void show_work(void) {
  double sum = scale;
  FOR(i, 0, SIDE)
    FOR(f, 0, UNKNOWNS) sum += block[i][f][3] + work[i][i / 2][f] + work[i / 2][i][f];
  show(sum);
}

// Over 500 statements, and a global scalar for a temporary.
// CHECK: blocks Passed Lanes: runs {{[0-9]+}} iterations of the loop over 'line'
KERNEL(blocks) {
  double (*x)[SIDE][FIELDS] = (double (*)[SIDE][FIELDS])a;
  set_bounds(n, m);
  int lines = m < 80 ? m : 80, length = points;
  FOR(line, 0, lines) {
    FOR(i, 0, length) {
      scale = 1 / (2 + x[line][i][0] * x[line][i][0]);
#define FILL(r, f) block[i][r][f] = scale * x[line][i][f] + r;
      EACH_PAIR(FILL)
    }
    FOR(i, 1, length) {
#define MIX(r, f, s) block[i][r][f] = block[i][r][f] * 0.5 - block[i - 1][f][s] * block[i][s][r] * 1e-3;
#define MIX_SOME(r, f) MIX(r, f, 0) MIX(f, r, 1) MIX(r, f, 2) MIX(f, r, 3) MIX(r, f, 4) MIX(f, r, 5)
      EACH_PAIR(MIX_SOME)
#define SOLVE(r, f) x[line][i][f] -= block[i][r][f] * x[line][i - 1][r] * 1e-2;
      EACH_PAIR(SOLVE)
    }
  }
  show_work();
}

#define EACH_UNKNOWN(X, r) X(r, 0) X(r, 1) X(r, 2) X(r, 3) X(r, 4)
#define SWEEPS(neighbour)                                                                                              \
  double (*x)[SIDE][SIDE][UNKNOWNS] = (double (*)[SIDE][SIDE][UNKNOWNS])a;                                             \
  set_bounds(n, m);                                                                                                    \
  FOR(plane, 0, planes) {                                                                                              \
    FOR(j, 1, inner + 1) {                                                                                             \
      EACH_UNKNOWN(START, 0)                                                                                           \
    }                                                                                                                  \
    FOR(i, 1, inner + 2)                                                                                               \
      FOR(j, 1, points - 1) {                                                                                          \
        EACH_UNKNOWN(WEIGH, 0) EACH_UNKNOWN(DAMP, 0)                                                                   \
      }                                                                                                                \
    FOR(i, 1, points)                                                                                                  \
      FOR(j, 1, points - 1) {                                                                                          \
        EACH_UNKNOWN(ELIMINATE, neighbour)                                                                             \
      }                                                                                                                \
    FOR(j, 1, points - 1)                                                                                              \
      for (int i = points - 2; i >= 0; i--) {                                                                          \
        EACH_UNKNOWN(SUBSTITUTE, 0)                                                                                    \
      }                                                                                                                \
  }                                                                                                                    \
  show_work();
#define START(r, f) work[0][j][f] = f + 1;
#define WEIGH(r, f) work[i][j][f] = 3 + x[plane][i][j][f] * x[plane][i][j][4 - f];
#define DAMP(r, f) work[i][j][f] += 1 / (work[i][j][(f + 4) % 5] + 1 / work[i][j][(f + 2) % 5]);
#define ELIMINATE(r, f)                                                                                                \
  work[i][j][f] -= 1 / (1 + work[i - 1][j + (r)][4 - f] * work[i - 1][j][f]);                                          \
  x[plane][i][j][f] -= x[plane][i - 1][j][4 - f] / work[i][j][f];
#define SUBSTITUTE(r, f) x[plane][i][j][f] -= x[plane][i + 1][j][4 - f] / work[i][j][f];

// CHECK: sweeps Passed Fused: put one loop over 'j' around the nests
KERNEL(sweeps){SWEEPS(0)}

// A line reads the work array of the next.
// CHECK: twin_of_sweeps Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_of_sweeps){SWEEPS(1)}

#define PRESET(first)                                                                                                  \
  FOR(i, 0, n) {                                                                                                       \
    FOR(k, 1, m) c[k] = 1 / (2 + a[i * m + k] * c[k - 1] * c[k - 1]);                                                  \
    for (int k = m - 2; k >= (first); k--) c[k] = c[k] / (1 + c[k + 1] * c[k + 1]);                                    \
    b[i] = m > 1 ? c[1] : 0;                                                                                           \
  }

// No iteration writes c[0], so each gets a copy of it.
// CHECK: preset_end Passed Lanes
KERNEL(preset_end){PRESET(1)}

// The next iteration starts from what this one leaves in c[0].
// CHECK-NOT: twin_of_preset_end Passed Lanes: {{.*}} 'i'
// CHECK:     twin_of_preset_end Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_of_preset_end){PRESET(0)}

RUN_KERNELS(blocks, sweeps, twin_of_sweeps, preset_end, twin_of_preset_end)
