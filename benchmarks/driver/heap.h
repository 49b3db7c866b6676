/* Measures how much heap a stretch of code holds at once. For one thread only. */
#ifndef SLUICE_BENCHMARKS_HEAP_H
#define SLUICE_BENCHMARKS_HEAP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void heap_watch_start(void);

/* The most bytes held at once since the start, beyond those held then. */
size_t heap_watch_stop(void);

#ifdef __cplusplus
}
#endif

#endif
