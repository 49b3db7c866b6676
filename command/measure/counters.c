/* Reads what the guards of a run have counted. */
#include "../hook/hook.h"
#include "measure.h"
#include "sluice/lower_counters.h"

#include <stdlib.h>
#include <time.h>

/* What llvm.readcyclecounter reads. */
static double read_ticks(void) {
#if defined(__x86_64__) || defined(__i386__)
  return (double)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return (double)ticks;
#else
  fail("regions can be timed on x86 and AArch64 only");
#endif
}

static double ticks_per_second(void) {
  static double rate;
  if (rate > 0) return rate;
  double start = now(), first = read_ticks();
  nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  return rate = (read_ticks() - first) / (now() - start);
}

static void add_refusal(Tally *tally, const char *reason, double count) {
  tally->refused += count;
  int i = 0;
  while (i < tally->refusals.count && !equal(tally->refusals.items[i].reason, reason)) i++;
  if (i == tally->refusals.count) ADD(tally->refusals, (Refusal){reason, 0});
  tally->refusals.items[i].count += count;
}

static void add_counter(Tally *tally, const char *line, const char *label) {
  char *rest;
  long kind = strtol(line, &rest, 10);
  double count = strtod(rest, &rest), ticks = strtod(rest, &rest);
  bool are_nanoseconds = strtol(rest, &rest, 10);
  if (!*rest || !starts_with(rest + 1, label)) return;
  if (kind == COUNTER_PASSED) tally->passed += count;
  if (kind == COUNTER_REFUSED) add_refusal(tally, rest + 1 + strlen(label), count);
  /* The clock of a program that has ended inside the region still runs. */
  if (kind == COUNTER_CLOCK && count == 0) tally->seconds += ticks / (are_nanoseconds ? 1e9 : ticks_per_second());
}

static int by_count(const void *a, const void *b) {
  double x = ((const Refusal *)a)->count, y = ((const Refusal *)b)->count;
  return (x < y) - (x > y);
}

Strings read_counters(const Outcome *outcome) {
  Strings lines = {0}, names = list_folder(outcome->profile);
  EACH(name, names)
    if (ends_with(name, COUNTERS_ENDING)) add_all(&lines, split_lines(read_text(path_in(outcome->profile, name))));
  return lines;
}

Tally tally_of(Strings counters, const Region *region) {
  Tally tally = {0};
  EACH(line, counters) add_counter(&tally, line, region->label);
  if (tally.refusals.count) qsort(tally.refusals.items, (size_t)tally.refusals.count, sizeof(Refusal), by_count);
  return tally;
}

void set_tallies(Catalog *catalog, const Outcome *outcome) {
  Strings counters = read_counters(outcome);
  EACH(region, catalog->regions) region->tally = tally_of(counters, region);
}
