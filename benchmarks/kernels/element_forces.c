/* A mesh kernel in a simulation's style: fields in a struct, a gather loop that may exit, and a scatter loop in another
 * function under a condition. */
#include "kernel.h"

typedef struct {
  int elements, *corners;
  double *x, *y, *force, *volume;
} Mesh;

static void gather(const Mesh *mesh, int e, double *x, double *y, double *slope) {
  for (int c = 0; c < 8; c++) x[c] = mesh->x[mesh->corners[8 * e + c]], y[c] = mesh->y[mesh->corners[8 * e + c]];
  for (int c = 0; c < 8; c++) slope[c] = (x[c] - x[7 - c]) * (y[c] + y[7 - c]);
}

static void scatter(Mesh *mesh, int e, double stiffness, const double *x, const double *y, const double *slope) {
  double mode = 0;
  for (int c = 0; c < 8; c++) mode += x[c] * y[c];
  for (int c = 0; c < 8; c++) mesh->force[mesh->corners[8 * e + c]] += stiffness * mode * slope[c] / mesh->volume[e];
}

KERNEL void add_forces(Mesh *mesh, double stiffness) {
  int elements = mesh->elements;
  double *x = malloc(8 * elements * sizeof *x), *y = malloc(8 * elements * sizeof *y);
  double *slope = malloc(8 * elements * sizeof *slope);
  for (int e = 0; e < elements; e++) {
    gather(mesh, e, x + 8 * e, y + 8 * e, slope + 8 * e);
    if (mesh->volume[e] <= 0) exit(3);
  }
  if (stiffness > 0)
    for (int e = 0; e < elements; e++) scatter(mesh, e, stiffness, x + 8 * e, y + 8 * e, slope + 8 * e);
  free(slope), free(y), free(x);
}

static void run(Trial *trial, const int *size) {
  int side = size[0], wide = side + 1, nodes = wide * wide * wide;
  Mesh mesh = {.elements = side * side * side};
  mesh.corners = zeroed(trial, 8 * mesh.elements, sizeof *mesh.corners);
  mesh.x = random_doubles(trial, nodes);
  mesh.y = random_doubles(trial, nodes);
  mesh.force = random_doubles(trial, nodes);
  mesh.volume = random_doubles(trial, mesh.elements);
  for (int e = 0; e < mesh.elements; e++) {
    int origin = (e / side / side * wide + e / side % side) * wide + e % side;
    for (int c = 0; c < 8; c++) mesh.corners[8 * e + c] = origin + (c / 4 * wide + c / 2 % 2) * wide + c % 2;
  }
  TIMED(trial, for (int s = 0; s < 5; s++) add_forces(&mesh, 0.1 * s));
  result_doubles(trial, mesh.force, nodes);
}

RUN_AT_SIZES(run, {50})
