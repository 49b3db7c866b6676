/* What the lowering of threaded loops shares.
 *   threads.c  the fork and the workers      reductions.c  each thread's copies      outline.c  the worker function
 *   scatters.c the inspector for duplicates  effort.c      whether threads pay */
#ifndef SLUICE_LOWER_THREADS_H
#define SLUICE_LOWER_THREADS_H

#include "instance.h"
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

/* effort.c */
/* The work from which it pays to start the runtime and its threads, which takes a few milliseconds. */
enum { START_CYCLES = 1 << 23 };
/* A product that saturates, far above any threshold. */
Value times_at_most(Emitter *emitter, Value work, Value factor);
Value most_iterations(Emitter *emitter, const Scope *loop);
/* The cost model's cycles for `count` iterations of the loop. */
Value cycles_of_run(Emitter *emitter, const Scope *loop, Value count);
Value cycles_of_all_runs(Emitter *emitter, const Scope *loop, Value once);
/* How many threads to use for that much work. It is 1 until the program's work adds up to START_CYCLES. */
Value count_threads(Emitter *emitter, Value cycles);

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
