/* What the lowering of threaded loops shares.
 *   threads.c  the fork and the workers      reductions.c  each thread's copies      outline.c  the worker function
 *   scatters.c the inspector for duplicates */
#ifndef SLUICE_LOWER_THREADS_H
#define SLUICE_LOWER_THREADS_H

#include "emitter.h"
#include "sluice/threads.h"

/* The copies of a container that threads reduce into: dense boxes around the elements. */
typedef struct {
  Reduction reduction;
  Placement layout;
  Value high[MAX_RANK], bytes;
  bool is_single; /* There is one element. */
} Copies;

/* threads.c */
/* Plans the threaded loops, and asks the runtime for the number of threads. Lists the storage that they need. */
typedef VEC(Copies *) CopiesList;
CopiesList prepare_threads(Emitter *emitter);
/* Emits the iterations from `low` to `high` included. */
typedef void (*RangeEmitter)(void *user, Value low, Value high);
/* Shares the iterations among threads. Returns false, and emits nothing, if the loop is not to run on threads. */
bool emit_threaded(Emitter *emitter, const Scope *loop, Value low, Value high, Value step, RangeEmitter emit_range,
                   void *user);

/* scatters.c */
/* `threads` if the subscript differs in all iterations, and else 1. */
Value unless_duplicates(Emitter *emitter, Scatter scatter, Value threads);

/* reductions.c */
/* Returns the bytes of one copy. */
Value lay_out_copies(Emitter *emitter, Copies *copies);
Value copy_of_thread(Emitter *emitter, const Copies *copies, Value thread);
void clear_copies(Emitter *emitter, const Copies *copies, Value threads);
void merge_copies(Emitter *emitter, const Copies *copies, Value threads);

#endif
