/* Prints two checksums, and writes one into results/sum.txt. Of its calls of sum_columns, five have separate arrays,
 * two have overlapping ones, and one has hardly any work. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void sum_columns(int n, const double *in, double *out);
double scramble(int n, const double *in, FILE *log);

int main(void) {
  enum { N = 500 };
  double *in = calloc(N * N + 1, sizeof *in), *out = calloc(N * N, sizeof *out), sum = 0;
  if (!in || !out || mkdir("results", 0777)) return 1;
  for (int i = 0; i < N * N; i++) in[i] = i % 17;
  for (int round = 0; round < 5; round++) sum_columns(N, in, out);
  for (int round = 0; round < 2; round++) sum_columns(N, in + 1, in);
  sum_columns(1, in, out);
  for (int i = 0; i < N * N; i++) sum += out[i];
  printf("sum %a\nscrambled %a\n", sum, scramble(N, in, stderr));
  usleep(25000); /* The command refuses to time a shorter run, however fast the machine is. */
  FILE *file = fopen("results/sum.txt", "w");
  return !file || fprintf(file, "%.17g\n", sum) < 0 || fclose(file);
}
