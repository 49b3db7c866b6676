/* The processor that a function is built for. */
#ifndef SLUICE_MACHINE_H
#define SLUICE_MACHINE_H

#include "sluice/support.h"

typedef struct {
  int vector_bytes, vector_registers;
  int cache_bytes[2], line_bytes;
} Target;

#endif
