/* A counter begins with a mark, so a search of each module's initialized data finds them all. */
#include "counters.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  CounterVisitor visit;
  void *user;
} Visit;

static int visit_module(struct dl_phdr_info *module, size_t size, void *user) {
  (void)size;
  const Visit *visit = user;
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_W)) continue;
    uintptr_t start = module->dlpi_addr + part->p_vaddr, step = sizeof(uint64_t);
    for (uintptr_t at = (start + step - 1) / step * step; at + sizeof(Counter) < start + part->p_filesz; at += step)
      if (((Counter *)at)->mark == COUNTER_MARK) visit->visit((Counter *)at, visit->user);
  }
  return 0;
}

void visit_counters(CounterVisitor visit, void *user) { dl_iterate_phdr(visit_module, &(Visit){visit, user}); }

static uint64_t read_own_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool has_label(const Counter *counter, const char *label) {
  return !strncmp(counter->label, label, strlen(label));
}

static void set_reader(Counter *counter, void *label) {
  if (has_label(counter, label) && !counter->count) counter->reader = (uintptr_t)read_own_time;
}

void count_own_time(const char *label) { visit_counters(set_reader, (void *)label); }

enum { MOST_WATCHED = 256 };

static struct {
  const volatile Counter *counters[MOST_WATCHED];
  int count;
  uint64_t runs;
  void (*cut)(void);
} watched;

static void note_counter(Counter *counter, void *label) {
  if (watched.count < MOST_WATCHED && has_label(counter, label)) watched.counters[watched.count++] = counter;
}

static uint64_t total(bool of_clocks) {
  uint64_t sum = 0;
  for (int i = 0; i < watched.count; i++)
    if ((watched.counters[i]->kind == COUNTER_CLOCK) == of_clocks) sum += watched.counters[i]->count;
  return sum;
}

/* A clock starts before its guard counts, so none that runs is missed. */
static void *wait_for_region(void *unused) {
  while (total(false) < watched.runs || total(true)) nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
  watched.cut();
  return unused;
}

void watch_region(const char *request, void (*cut)(void)) {
  char *label;
  watched.runs = strtoull(request, &label, 10);
  watched.cut = cut;
  if (*label) visit_counters(note_counter, label + 1);
  if (!watched.count) return;
  /* The program's signals are not for this thread. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_region, NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}
