// An old caller allocates only the fields that its version has, and here the page ends with them. That one field of a
// struct is read does not show that its sibling is there: `passes` may be loaded only where the original loads it.
// RUN: %same_output %s
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct options {
  int version, side, passes;
};

__attribute__((noinline)) void accumulate(const struct options *options, double *a) {
  for (int j = 0; j < options->side; j++)
    for (int i = 1; i < options->side; i++) a[i * options->side + j] += a[(i - 1) * options->side + j];
  if (options->version >= 2)
    for (int pass = 0; pass < options->passes; pass++)
      for (int j = 0; j < options->side; j++) a[j] *= 0.5;
}

int main(void) {
  enum { N = 300 };
  static double a[N * N];
  long page = sysconf(_SC_PAGESIZE);
  char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || mprotect(memory + page, page, PROT_NONE)) return 1;
  struct options *old = (struct options *)(memory + page - offsetof(struct options, passes));
  old->version = 1;
  old->side = N;
  for (int i = 0; i < N * N; i++) a[i] = i % 7;
  accumulate(old, a);
  printf("%g\n", a[N * N - 1]);
}
