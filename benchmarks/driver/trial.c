#include "trial.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "heap.h"

enum { MAX_INPUTS = 32 };

struct Trial {
  Measurement measured;
  bool watch_heap;
  uint64_t random;
  size_t result_count, input_count;
  void *inputs[MAX_INPUTS];
  struct timespec start;
};

Measurement run_trial(Workload *workload, const int *size, bool watch_heap) {
  Trial trial = {.watch_heap = watch_heap, .random = 1};
  workload(&trial, size);
  for (size_t i = 0; i < trial.input_count; i++) free(trial.inputs[i]);
  return trial.measured;
}

void *zeroed(Trial *trial, size_t count, size_t element_bytes) {
  void *input = trial->input_count < MAX_INPUTS ? calloc(count, element_bytes) : NULL;
  if (!input) {
    fprintf(stderr, "no room for an input of %zu elements\n", count);
    exit(EXIT_FAILURE);
  }
  return trial->inputs[trial->input_count++] = input;
}

uint32_t random_below(Trial *trial, uint32_t limit) {
  trial->random = trial->random * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((trial->random >> 32) * limit >> 32);
}

/* Inexact, so that the order of a sum shows in its bits. */
static double random_real(Trial *trial) { return (random_below(trial, 2047) + 1) / 2047.0; }

double *random_doubles(Trial *trial, size_t count) {
  double *values = zeroed(trial, count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = random_real(trial);
  return values;
}

float *random_floats(Trial *trial, size_t count) {
  float *values = zeroed(trial, count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = (float)random_real(trial);
  return values;
}

void start_timing(Trial *trial) {
  if (trial->watch_heap) heap_watch_start();
  clock_gettime(CLOCK_MONOTONIC, &trial->start);
}

void stop_timing(Trial *trial) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  trial->measured.seconds =
      (double)(now.tv_sec - trial->start.tv_sec) + 1e-9 * (double)(now.tv_nsec - trial->start.tv_nsec);
  if (trial->watch_heap) trial->measured.peak_heap = heap_watch_stop();
}

void result_value(Trial *trial, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  uint64_t hash = (trial->measured.hash ^ bits) * 0x9e3779b97f4a7c15u;
  trial->measured.hash = hash ^ hash >> 32;
  trial->measured.digest += fabs(value) * (double)(1 + trial->result_count++ % 8);
}

void result_doubles(Trial *trial, const double *values, size_t count) {
  for (size_t i = 0; i < count; i++) result_value(trial, values[i]);
}

void result_floats(Trial *trial, const float *values, size_t count) {
  for (size_t i = 0; i < count; i++) result_value(trial, values[i]);
}

void allow_rounding(Trial *trial) { trial->measured.rounding_allowed = true; }

void report_rate(Trial *trial, double amount, const char *unit) {
  trial->measured.amount = amount;
  trial->measured.unit = unit;
}
