/* The counters that -sluice-count-guards leaves in a program's data. The program links nothing for them: the library
 * that the `sluice` command preloads finds them by their mark, when the program ends. */
#ifndef SLUICE_LOWER_COUNTERS_H
#define SLUICE_LOWER_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

#define COUNTER_MARK UINT64_C(0xc07e51d1ce9a4db3)
/* Names a region by its function, its number, whether it is a nest alone, and its line. */
#define COUNTER_REGION "%s\t%d\t%d\t%d\t"

typedef enum { COUNTER_PASSED, COUNTER_REFUSED, COUNTER_CLOCK } CounterKind;

typedef struct {
  uint64_t mark, kind;
  uint64_t count; /* For a clock, the runs of the region that have begun and not ended. */
  uint64_t ticks;
  uint64_t reader; /* The address of a function that gives the ticks; or 0, for the processor's cycle counter. */
  char label[];    /* The region, and then the reason of a refusal. */
} Counter;

#endif
