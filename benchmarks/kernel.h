/* What a kernel's file uses. Each file is compiled once by each compiler, so all that it defines must be static. */
#ifndef SLUICE_BENCHMARKS_KERNEL_H
#define SLUICE_BENCHMARKS_KERNEL_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_SIZE_NUMBERS = 4 };

/* One run of one build of a kernel. It owns the inputs, and collects the time and the results. */
typedef struct Trial Trial;
typedef void Workload(Trial *trial, const int *size);

/* Inputs, freed when the trial ends. Random values lie in (0, 1], and are the same in every trial. */
void *zeroed(Trial *trial, size_t count, size_t element_bytes);
double *random_doubles(Trial *trial, size_t count);
float *random_floats(Trial *trial, size_t count);
uint32_t random_below(Trial *trial, uint32_t limit);

void start_timing(Trial *trial);
void stop_timing(Trial *trial);

/* Results, to be compared between the builds. */
void result_doubles(Trial *trial, const double *values, size_t count);
void result_floats(Trial *trial, const float *values, size_t count);
void result_value(Trial *trial, double value);

/* Says that not even Sluice's build need agree with clang's to the bit, as with a vector math library. */
void allow_rounding(Trial *trial);

/* Has the report give a rate for the timed part: billions of `unit` a second. */
void report_rate(Trial *trial, double amount, const char *unit);

void register_workload(const char *kernel, const char *build, Workload *workload, const int *size);

#ifdef __cplusplus
}
#endif

/* A function that its caller cannot specialize, as if it stood in a library. */
#ifdef __clang__
#define KERNEL static __attribute__((noinline, used))
#else
#define KERNEL static __attribute__((noipa))
#endif

#define TIMED(trial, ...)                                                                                              \
  do {                                                                                                                 \
    start_timing(trial);                                                                                               \
    __VA_ARGS__;                                                                                                       \
    stop_timing(trial);                                                                                                \
  } while (0)

/* Runs the workload at each size, which is a list in braces of up to four positive numbers. */
#define RUN_AT_SIZES(workload, ...)                                                                                    \
  __attribute__((constructor)) static void register_sizes(void) {                                                      \
    static const int sizes[][MAX_SIZE_NUMBERS] = {__VA_ARGS__};                                                        \
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)                                                          \
      register_workload(KERNEL_NAME, BUILD_NAME, workload, sizes[i]);                                                  \
  }

#endif
