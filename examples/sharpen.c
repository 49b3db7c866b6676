/* An unsharp mask, written one stage a loop. Prints a checksum on stdout, and the time on stderr. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) void sharpen(int height, int width, const float *in, float *out) {
  size_t bytes = (size_t)height * width * sizeof(float);
  float *across = malloc(bytes), *blurred = malloc(bytes);
  for (int y = 0; y < height; y++)
    for (int x = 1; x < width - 1; x++)
      across[y * width + x] = in[y * width + x - 1] + in[y * width + x] + in[y * width + x + 1];
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++)
      blurred[y * width + x] = across[(y - 1) * width + x] + across[y * width + x] + across[(y + 1) * width + x];
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) out[y * width + x] = 2 * in[y * width + x] - blurred[y * width + x] / 9;
  free(across);
  free(blurred);
}

static double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
  /* Volatile, so that the compiler does not know the size. */
  volatile int height = 2000, width = 3000;
  size_t pixels = (size_t)height * width;
  float *in = calloc(pixels, sizeof *in), *out = calloc(pixels, sizeof *out);
  if (!in || !out) abort();
  for (size_t i = 0; i < pixels; i++) in[i] = out[i] = (float)(i * 2654435761u % 251) / 251;

  double start = seconds();
  for (int frame = 0; frame < 10; frame++) sharpen(height, width, in, out);
  fprintf(stderr, "%.4f seconds\n", seconds() - start);

  uint64_t hash = 14695981039346656037u;
  for (size_t i = 0; i < pixels * sizeof *out; i++) hash = (hash ^ ((const unsigned char *)out)[i]) * 1099511628211u;
  printf("checksum %016llx\n", (unsigned long long)hash);
  free(in);
  free(out);
}
