typedef struct {
  int size;
  double *values;
} Vector;

Vector *vector_new(int size);
void vector_free(Vector *vector);
void multiply(int n, const double *x, const double *y, double *z);
void add_to(int n, const double *x, double *y);
/* Keeps the address for `last_remembered`. */
void remember(const double *x);
double last_remembered(int i);
/* Another file may define it too. */
void replaceable(int n, const double *x, double *y);
