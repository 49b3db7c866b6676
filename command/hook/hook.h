/* What the command and the library that it preloads agree on. The library does nothing unless a variable asks. */
#ifndef SLUICE_COMMAND_HOOK_H
#define SLUICE_COMMAND_HOOK_H

#include <stdatomic.h>
#include <stdint.h>

/* The program that stands in for every compiler. It is run as: PROGRAM STAND_IN_WORD DRIVER COMPILER ARGUMENT... */
#define STAND_IN_VARIABLE "SLUICE_STAND_IN"
#define STAND_IN_WORD "--stand-in"

/* The folder in which each process leaves a file of Samples, and beside it, with these endings, two of text. */
#define PROFILE_VARIABLE "SLUICE_PROFILE"
#define MODULES_ENDING ".modules"   /* Lines of: first address, end, bias, path. */
#define COUNTERS_ENDING ".counters" /* Lines of: kind, count, ticks, whether those are nanoseconds, label. */
/* If this is set too, the process is sampled. */
#define SAMPLING_VARIABLE "SLUICE_SAMPLING"
/* "COUNT LABEL": once that region has run so often, the process leaves an empty file, and ends its process group. */
#define CUT_VARIABLE "SLUICE_CUT"
#define CUT_ENDING ".cut"
/* The label of a region whose clock is to count its thread's processor time. That leaves out the time in which other
 * processes run, but takes a system call to read. */
#define OWN_TIME_VARIABLE "SLUICE_OWN_TIME"

enum { MAX_FRAMES = 31, MAX_SAMPLES = 1 << 18, SAMPLE_NANOSECONDS = 1000000 };

typedef struct {
  uint32_t periods, depth;
  uint64_t frames[MAX_FRAMES]; /* The instruction that was interrupted, and then the return addresses. */
} Sample;

typedef struct {
  _Atomic uint64_t count;
  Sample items[MAX_SAMPLES];
} Samples;

#endif
