/* The user's choices. docs/options.md describes them. An empty string means that the option was not given. */
#ifndef SLUICE_OPTIONS_H
#define SLUICE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { DEFAULT_BUDGET = 12000000 };

/* Where in a build the pass runs. */
typedef enum { BUILD_WITHOUT_LTO, BUILD_BEFORE_LINK, BUILD_AT_LINK, BUILD_LAST } BuildStep;

typedef struct {
  const char *passes; /* Null selects the whole pipeline; "" selects no pass. */
  const char *print_after, *only, *skip, *vector_math, *report, *script;
  uint64_t budget;
  uint64_t sparse_bytes; /* The most for the copy of one matrix. */
  bool force, verify, parallel, trace_guards, trace_entries, warnings;
  bool count_guards, describe; /* These and the next serve the `sluice` command. */
  int explore;                 /* The region whose other schedules are wanted, or 0. */
  bool print_only;
  BuildStep step;
} Options;

#endif
