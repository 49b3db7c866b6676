/* The frame of a run test. KERNEL(name) begins a function of two sizes and three arrays, each of ELEMENTS doubles.
 * RUN_KERNELS(name, ...) is a main that calls each at many sizes, on separate and on overlapping arrays, and prints a
 * hash of the memory and errno after each call. Where those sizes are too small for a rewrite to pay, define LARGE_SIZE
 * first, as `n, m, elements`: each kernel is then also called once with those. */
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

#define KERNEL(name) C_LINKAGE __attribute__((noinline)) void name(int n, int m, double *a, double *b, double *c)
#define UNOPTIMIZED __attribute__((optnone, noinline))
#define FOR(i, from, to) for (int i = (from); i < (to); i++)

enum { MAX_SIZE = 150, ELEMENTS = 160 * 160 };

typedef void Kernel(int n, int m, double *a, double *b, double *c);

/* A kernel reports a scalar by calling this, which also ends any state. */
static UNOPTIMIZED void show(double value) { printf("%a ", value); }

static UNOPTIMIZED void run_once(Kernel *kernel, const int *size, const int *start, int elements) {
  static double *initial, *memory;
  static int filled;
  if (filled < elements) {
    unsigned seed = 0;
    free(initial), free(memory);
    initial = (double *)malloc(3 * elements * sizeof *initial),
    memory = (double *)malloc(3 * elements * sizeof *memory);
    FOR(i, 0, 3 * elements) initial[i] = ((seed = seed * 1664525u + 1013904223u) >> 8) / 16777259.0 - 0.25;
    filled = elements;
  }
  memcpy(memory, initial, 3 * elements * sizeof *memory);
  errno = 0;
  kernel(size[0], size[1], memory + start[0], memory + start[1], memory + start[2]);
  int error = errno;
  unsigned long long hash = 0;
  FOR(i, 0, 3 * elements) {
    /* The sign and payload of a NaN are not specified. */
    unsigned long long bits = 1;
    if (memory[i] == memory[i]) memcpy(&bits, &memory[i], sizeof bits);
    hash = (hash ^ hash >> 31 ^ bits) * 1099511628211u;
  }
  printf("%d x %d at %d %d %d: %016llx %d\n", size[0], size[1], start[0], start[1], start[2], hash, error);
}

static UNOPTIMIZED int run_kernels(Kernel *const *kernels, int count) {
  static const int sizes[][2] = {{0, 0}, {-1, 5}, {1, 1}, {2, 3}, {7, 0}, {17, 9}, {33, 64}, {MAX_SIZE, 131}};
  static const int starts[][3] = {{0, ELEMENTS, 2 * ELEMENTS}, {0, 0, 0}, {1, 0, ELEMENTS}, {0, ELEMENTS, 3}};
  FOR(k, 0, count)
    FOR(s, 0, 8)
      FOR(p, 0, s < 5 ? 1 : 4) run_once(kernels[k], sizes[s], starts[p], ELEMENTS);
#ifdef LARGE_SIZE
  static const int large[] = {LARGE_SIZE};
  const int apart[] = {0, large[2], 2 * large[2]};
  FOR(k, 0, count) run_once(kernels[k], large, apart, large[2]);
#endif
  return 0;
}

#define RUN_KERNELS(...)                                                                                               \
  int main(void) {                                                                                                     \
    static Kernel *const kernels[] = {__VA_ARGS__};                                                                    \
    return run_kernels(kernels, sizeof kernels / sizeof *kernels);                                                     \
  }
