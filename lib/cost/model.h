/* The cost model gives the cycles of a schedule as a function of the sizes. It is built once for a scope tree, and
 * evaluating it needs no isl, so that it can be asked about hundreds of sizes.
 *   counts.c      how often each tasklet runs      operations.c  what one operation takes
 *   vectorizer.c  what LLVM makes of a loop        bodies.c      what one iteration takes
 *   caches.c      the bytes that move              model.c       the sum
 *   crossing.c    the sizes at which a new schedule beats the old one */
#ifndef SLUICE_COST_MODEL_H
#define SLUICE_COST_MODEL_H

#include "sluice/cost.h"

/* In cycles, where the name does not say otherwise. */
typedef struct {
  double operation, vector_operation, multiplication, load, store;
  double vector_store; /* It has a port of its own, and mostly hides behind the loads. */
  double move_lane;    /* Between a vector and a scalar. */
  double masked_lane;  /* To load one element of a vector under its own mask. */
  double new_record;   /* A branch that was not foreseen, and a store under a mask. */
  double slow_masked_store;
  double range_mask;    /* A test of the counters in each lane, and the load and the choice under it. */
  double masked_reload; /* From a store under a mask to a load of the same place. */
  double reload;        /* The same without a mask. */
  double far_access;    /* What a walk with a long stride loses on sets, pages and prefetching. */
  double mispredict;
  double gathered_chain; /* From one step of a search in lanes to the next. */
  double branch, iteration, loop_start, vector_loop_start;
  double overlapped_iterations;   /* Of a chain, with those of the next run of its loop. */
  double partial_tile;            /* The share that masks add to a register tile. */
  double unmasked_tile;           /* The same, where loads and stores have no masks. */
  double partial_gang;            /* The steps that masks add to the last one of a gang. */
  double call_in_lane;            /* Taking one lane to a scalar call and back, with the vectors that it makes spill. */
  double paired;                  /* The share that is left of two statements which LLVM joins in a short vector. */
  double doubt_of_data;           /* Further doubt, if data decides about all the work. */
  double doubt_of_unrolling;      /* And if new vectors replace a block of short loops with constant bounds. */
  double records;                 /* The least share of its strips in which a screened loop runs. */
  double sifted;                  /* The share of its iterations that a sifted loop visits. */
  double divergence;              /* The iterations of a while loop that its slowest lane takes, over the mean. */
  double byte_from[CACHE_LEVELS]; /* To bring a byte into that level. */
  double cache_share;             /* Of a cache, which data can fill without evictions. */
  double unhidden;                /* Of the smaller of two costs that overlap. */
  double allocation, fresh_byte;
  double least_kept_bytes, most_kept_bytes; /* Of freed memory, whose pages then need not be mapped again. */
  double copied_byte;                       /* Of a sparse matrix, into its slices, with a margin for the gain. */
  double new_length;                        /* Of a row, after one of another length. */
  double sparse_far_byte;                   /* From memory, while operands are picked from there too. */
  double products_before_plan[2];           /* For a matrix in the cache, and for a larger one. */
  double entry;                             /* To call the new code, and to set up its bounds. */
  double check, row_check, read_row_check, fork;
  double unrolled_size;
  int register_array_bytes;
  double doubt; /* The share that a large state loses to what LLVM does better with its original. */
  double least_gain, least_tolerated; /* A rewrite must reach the one somewhere, and nowhere fall under the other. */
} Tuning;

extern const Tuning TUNING;

/* The value of each symbol. Null stands for the nominal trips that the loops carry. */
typedef const double *Sizes;

/* counts.c */
typedef struct Outline Outline;
/* points[d] is the number of iterations of the first d loops in which the tasklet has work. */
typedef struct {
  double points[MAX_DEPTH + 1];
} Counts;
const Outline *outline_of(State *state, const Tasklet *tasklet);
Counts count_instances(const Outline *outline, const Site *site, Sizes sizes);
static inline double mean_trips(const Counts *counts, int dim) {
  return counts->points[dim] > 0 ? counts->points[dim + 1] / counts->points[dim] : 0;
}
bool has_constant_bounds(State *state, const Tasklet *tasklet, int dim, bool may_use_counters);
double poly_value(const Poly *poly, Sizes sizes);

/* operations.c */
double vectors_of(const Machine *machine, Type type, int lanes);
double operation_cycles(const Machine *machine, const Expr *node, int lanes);
/* For one iteration of the source's loop and of the tiny ones in it: the divisions that its graph does not show. */
double hidden_division_cycles(const Scope *loop);
/* The tests of overlap with which LLVM begins each run of a loop that it vectorizes without a guard. */
double overlap_test_cycles(State *state, const Scope *loop);
/* For one iteration: what gathers through inspected tables take beyond loads of their lanes one by one. */
double lookup_cycles(State *state, const Scope *loop);
/* The longest way from a read of something that the loop writes to the tasklet's result; -1 if there is none. */
int chain_latency(State *state, const Tasklet *tasklet, const Scope *loop);
/* The time that an iteration adds to the longest cycle through the loop's variables and small arrays. */
int cycle_latency(State *state, const Scope *loop);

/* Whether it chooses the place at which the next test of a short search looks. LLVM makes a branch of that, so as not
 * to wait for the load, and the processor mispredicts it. */
bool is_guessed_wrong(State *state, const Tasklet *tasklet, const Scope *inner);
/* Whether it adds to an integer that data picks. The model takes that to be the same one again and again. */
bool counts_in_bins(const Tasklet *tasklet);

/* vectorizer.c */
/* The cycles from a store to a load of an element that data has picked for both. */
enum { PICKED_AGAIN = 6 };
bool is_unrolled_fully(State *state, const Scope *loop);
/* Whether LLVM will keep the array in registers, once its loops are unrolled. */
bool is_small_local(const Container *container);
/* For a loop whose inner loops are all unrolled. */
bool vectorizes_when_unrolled(State *state, const Scope *loop);
/* Whether the source tests its counters before the tasklet, as at the edge of an image. */
bool is_under_range_test(const Scope *loop, const Tasklet *tasklet);
/* The share of the tasklet's work that is left once LLVM has joined like statements or terms in short vectors. */
double share_after_pairing(State *state, const Scope *loop, const Tasklet *tasklet);

/* A tasklet in its place, with its counts at the sizes that were last asked about. */
typedef struct Worker {
  const Site *site;
  const Site *counted; /* The same, with the instances that a gang runs under masks. */
  const Outline *outline;
  const struct Worker *twin; /* An earlier one with the same counts. */
  Counts counts;
  int search_depth; /* In a screened loop, that at which its search begins anew; else -1. */
} Worker;
typedef VEC(Worker *) WorkerList;

/* bodies.c */
typedef struct Body Body;
typedef VEC(Body *) BodyList;
BodyList build_bodies(State *state, WorkerList workers, bool is_original);
double body_cycles(const Body *body, Sizes sizes);
bool lives_in_registers(const Container *container);

/* caches.c */
typedef struct Traffic Traffic;
Traffic *build_traffic(State *state, const Scope *scope, WorkerList workers);
/* The bytes that one run of the scope touches; only those of `container`, unless that is null. */
double touched_bytes(const Traffic *traffic, const Container *container, Sizes sizes);
double rows_touched(const Traffic *traffic, const Container *container);
/* The cycles to move data through the caches. Those that hold `resident` bytes have it already. */
double traffic_cycles(const Traffic *traffic, double resident, Sizes sizes);

/* model.c */
typedef struct Model Model;
Model *model_of(State *state, const Scope *scope, bool is_original);
/* The factor by which the instructions of new code may be slower than is known. It moves no further bytes. */
double doubt_of_size(const Model *original);
/* `original`, unless null, does the same work, and has just been asked about these sizes. */
double model_cycles(Model *model, const Model *original, Sizes sizes);
/* How many tasklets have work, at the sizes that were last asked about. */
int busy_tasklets(const Model *model);
/* The rows behind the table of pointers of a container, at the sizes that were last asked about. */
double rows_in_use(const Model *model, const Container *container);

#endif
