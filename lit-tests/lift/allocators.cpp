// Temporaries from the less common allocators, and from constructors that return null when they fail.
// RUN: %remarks %s -std=c++17 | FileCheck %s --implicit-check-not='twin Passed Forwarded'
// RUN: %same_output %s -std=c++17 --enters=quiet_new,aligned_new,old_aligned,constructed
#define LARGE_SIZE 600, 600, 400000
#include "../Inputs/kernels.h"

#include <malloc.h>
#include <new>

static void through(double *t, int n, int m, const double *a, double *b) {
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = a[i * m + j] * 2;
  FOR(i, 1, n)
    FOR(j, 0, m) b[i * m + j] = t[i * m + j] - t[(i - 1) * m + j];
}

// CHECK: quiet_new Passed Forwarded
KERNEL(quiet_new) {
  double *t = new (std::nothrow) double[(size_t)n * m];
  if (!t) return show(-1);
  through(t, n, m, a, b);
  delete[] t;
}

// CHECK: aligned_new Passed Forwarded
KERNEL(aligned_new) {
  if (n < 0) return;
  void *t = __builtin_operator_new(sizeof(double) * n * m, std::align_val_t(64));
  through(static_cast<double *>(t), n, m, a, b);
  __builtin_operator_delete(t, std::align_val_t(64));
}

// CHECK: old_aligned Passed Forwarded
KERNEL(old_aligned) {
  if (n < 0) return;
  void *t = memalign(64, sizeof(double) * n * m);
  through(static_cast<double *>(t), n, m, a, b);
  free(t);
}

struct Image {
  int rows, columns;
  double *pixels;
};

static Image *create(int rows, int columns) {
  Image *image = static_cast<Image *>(malloc(sizeof *image));
  if (!image) return nullptr;
  image->pixels = static_cast<double *>(calloc((size_t)rows * columns, sizeof(double)));
  if (!image->pixels) {
    free(image);
    return nullptr;
  }
  image->rows = rows, image->columns = columns;
  return image;
}

static void destroy(Image *image) {
  if (image) free(image->pixels), free(image);
}

// CHECK: constructed Passed Forwarded
KERNEL(constructed) {
  Image *image = create(n, m);
  if (image) through(image->pixels, image->rows, image->columns, a, b);
  if (!image) c[0] = -1;
  destroy(image);
}

static UNOPTIMIZED void look_at(const double *element) { show(*element + (double)((size_t)element % 4096)); }

// The block outlives the loops, with its alignment.
KERNEL(kept_twin) {
  if (n < 1 || m < 1) return;
  double *t = static_cast<double *>(memalign(4096, sizeof(double) * n * m));
  through(t, n, m, a, b);
  look_at(t + n * m / 2);
  free(t);
}

RUN_KERNELS(quiet_new, aligned_new, old_aligned, constructed, kept_twin)
