/* Profiles the process that it is loaded into. A timer on the processor time raises a signal, whose handler notes the
 * call stack in a mapped file: that needs no privilege and no hardware counter. At the end it also writes out the
 * counters that the plugin has left in the program's data. */
#include "counters.h"
#include "hook.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* SIGPROF is left to the program. */
#define SAMPLE_SIGNAL (SIGRTMAX - 3)

static char stem[PATH_MAX];
static Samples *samples;
static bool has_ended;

static void take_sample(int signal_number, siginfo_t *information, void *context) {
  enum { OWN_FRAMES = 2 };
  (void)signal_number, (void)context;
  uint64_t index = atomic_fetch_add(&samples->count, 1);
  if (index >= MAX_SAMPLES) return;
  int saved = errno;
  void *frames[OWN_FRAMES + MAX_FRAMES];
  int count = backtrace(frames, OWN_FRAMES + MAX_FRAMES);
  Sample *sample = &samples->items[index];
  for (int i = OWN_FRAMES; i < count; i++) sample->frames[sample->depth++] = (uintptr_t)frames[i];
  sample->periods = 1 + (uint32_t)information->si_overrun;
  errno = saved;
}

/* Unlike that of setitimer, this timer does not outlive an exec. */
static void start_timer(void) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SAMPLE_SIGNAL};
  struct itimerspec period = {{.tv_nsec = SAMPLE_NANOSECONDS}, {.tv_nsec = SAMPLE_NANOSECONDS}};
  if (!timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer)) timer_settime(timer, 0, &period, NULL);
}

static void start_sampling(int file) {
  void *memory = ftruncate(file, sizeof *samples)
                     ? MAP_FAILED
                     : mmap(NULL, sizeof *samples, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return;
  samples = memory;
  /* The first call loads the unwinder, which a signal handler could not. */
  void *frame;
  backtrace(&frame, 1);
  struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SAMPLE_SIGNAL, &action, NULL);
  start_timer();
}

static int write_module(struct dl_phdr_info *module, size_t size, void *file) {
  (void)size;
  char path[PATH_MAX];
  if (!realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", path)) return 0;
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
    unsigned long bias = module->dlpi_addr, start = bias + part->p_vaddr;
    if (part->p_type == PT_LOAD && part->p_flags & PF_X)
      fprintf(file, "%lx %lx %lx %s\n", start, start + (unsigned long)part->p_memsz, bias, path);
  }
  return 0;
}

static void write_counter(Counter *counter, void *file) {
  if (counter->count || counter->ticks)
    fprintf(file, "%d %lld %lld %d %s\n", (int)counter->kind, (long long)counter->count, (long long)counter->ticks,
            counter->reader != 0, counter->label);
}

static void write_modules(FILE *file) { dl_iterate_phdr(write_module, file); }

static void write_counters(FILE *file) { visit_counters(write_counter, file); }

static void append_to(const char *ending, void (*write_contents)(FILE *)) {
  char path[PATH_MAX + 16];
  (void)snprintf(path, sizeof path, "%s%s", stem, ending);
  FILE *file = fopen(path, "ae");
  if (!file) return;
  if (write_contents) write_contents(file);
  fclose(file);
}

/* The modules are written again, for those that dlopen has added. */
__attribute__((destructor)) static void end_profile(void) {
  static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&writing);
  if (*stem && !has_ended) {
    append_to(MODULES_ENDING, write_modules);
    append_to(COUNTERS_ENDING, write_counters);
  }
  has_ended = true;
  pthread_mutex_unlock(&writing);
}

/* The command has given the run a process group of its own. */
static void cut_run(void) {
  end_profile();
  append_to(CUT_ENDING, NULL);
  kill(0, SIGKILL);
}

static void clear_counter(Counter *counter, void *unused) {
  (void)unused;
  counter->count = counter->ticks = 0;
}

/* A child of fork has the same addresses, and so shares its parent's files. */
static void continue_in_child(void) {
  visit_counters(clear_counter, NULL);
  if (samples) start_timer();
}

static void open_profile(const char *folder) {
  (void)snprintf(stem, sizeof stem, "%s/XXXXXX", folder);
  int file = mkstemp(stem);
  if (file < 0) {
    *stem = 0;
    return;
  }
  append_to(MODULES_ENDING, write_modules);
  pthread_atfork(NULL, NULL, continue_in_child);
  if (getenv(SAMPLING_VARIABLE)) start_sampling(file);
  close(file);
  const char *cut = getenv(CUT_VARIABLE), *timed = getenv(OWN_TIME_VARIABLE);
  if (timed) count_own_time(timed);
  if (cut) watch_region(cut, cut_run);
}

__attribute__((constructor)) static void begin_profile(void) {
  int saved = errno;
  const char *folder = getenv(PROFILE_VARIABLE);
  if (folder) open_profile(folder);
  errno = saved;
}
