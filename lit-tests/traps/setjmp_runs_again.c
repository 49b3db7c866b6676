// RUN: %same_output %s

// After the jump, the loops read what their first run left in the temporary.
#include "../Inputs/kernels.h"

#include <setjmp.h>

static jmp_buf again;

KERNEL(twice) {
  if (n < 1) return;
  double *t = malloc(n * sizeof *t);
  int is_second = setjmp(again);
  if (is_second)
    FOR(i, 0, n) b[i] = t[i];
  FOR(i, 0, n) t[i] = 2 * a[i];
  if (!is_second) longjmp(again, 1);
  free(t);
}

RUN_KERNELS(twice)
