#include <stdlib.h>

void blur(int h, int w, const float *in, float *out) {
  float *t = malloc(sizeof(float) * h * w);
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w - 1; x++) {
      const float *p = &in[y * w + x];
      t[y * w + x] = (p[-1] + p[0] + p[1]) / 3;
    }
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      const float *p = &t[y * w + x];
      out[y * w + x] = (p[-w] + p[0] + p[w]) / 3;
    }
  free(t);
}
