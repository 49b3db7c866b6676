/* The user's choices. docs/options.md describes them. An empty string means that the option was not given. */
#ifndef SLUICE_OPTIONS_H
#define SLUICE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *passes; /* Null selects the whole pipeline; "" selects no pass. */
  const char *print_after, *only, *skip, *vector_math, *report, *script;
  uint64_t budget;
  bool force, verify, parallel, trace_guards, trace_entries, warnings;
  bool print_only;
} Options;

#endif
