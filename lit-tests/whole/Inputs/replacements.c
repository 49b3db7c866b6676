void replaceable(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] -= x[i];
}

void __wrap_add_to(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] *= x[i];
}
