// Integer loops in which no pass could find anything are not lifted, unless the user wants to hear about them. Asking
// must not change the object.
// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-print-after=flatten 2>&1 | FileCheck %s --implicit-check-not=heap_order
// RUN: %sluice -O2 -g -c %s -o %t.asked.o -Rpass-missed=sluice 2>&1 | FileCheck %s --check-prefix=ASKED
// RUN: cmp %t.o %t.asked.o

// ASKED: prospects.c:[[#@LINE+2]]:{{.*}} no rewrite is expected
void heap_order(int n, int *heap) {
  for (int i = n / 2; i > 0; i--)
    for (int k = i; 2 * k < n && heap[k] > heap[2 * k]; k *= 2) heap[k] -= heap[2 * k];
}

typedef struct {
  int width, height, *pixels;
} Image;

// CHECK: sdfg columns
void columns(Image *image) {
  for (int x = 0; x < image->width; x++)
    for (int y = 1; y < image->height; y++) image->pixels[y * image->width + x] += y;
}

// CHECK: sdfg rows_by_pointer
void rows_by_pointer(int n, short **rows) {
  for (int j = 0; j < n; j++)
    for (short **row = rows; row != rows + n; row++) (*row)[j] *= 3;
}

// CHECK: sdfg two_passes
void two_passes(long n, unsigned *a) {
  for (long i = 0; i < n; i++) a[i] *= 3;
  for (unsigned *at = a; at != a + n; at++) *at ^= *at >> 7;
}
