/* Operations that change when instances run. The automatic passes and a user's script apply the same steps, and each
 * step is checked against the dependences. */
#ifndef SLUICE_TRANSFORM_H
#define SLUICE_TRANSFORM_H

#include "sluice/cost.h"

typedef enum {
  STEP_DISTRIBUTE, /* Splits `loop` into as many as the dependences allow. With `number` 0, sharers of a value stay. */
  STEP_FUSE,       /* Merges `other`, a later sibling, into `loop`, delayed by the least shift that is legal. */
  STEP_EQUATE,   /* Lets the guard demand that the bounds of the statements in `loop` be equal, where symbols differ. */
  STEP_DISTANCE, /* Lets it demand that `loop` reads nothing that it wrote less than `number` iterations before. */
  STEP_JOIN,     /* Makes `loop` one around all nests beside it that have its like, as loop `number` from outside. */
  STEP_ISOLATE,  /* Runs the calls and recurrences of `loop` apart from the rest, in strips of `number`. */
  STEP_DETACH,   /* The same, also under conditions, and with all recurrences side by side in one loop. */
  STEP_SHED,     /* The same for the last loop or statement in the body. */
  STEP_INTERCHANGE, /* Makes `loop` and `other`, of which one holds the other, trade places. */
  STEP_RESCHEDULE,  /* Moves the node `loop` before its sibling `other`; with `number` 1, after it. */
  STEP_TABULATE, /* Makes the math calls that `loop` repeats before it, into tables; with `number` 1, divisions too. */
  STEP_REVERSE,  /* Makes `loop`, which walks down its arrays, walk up. */
  STEP_GATHER,   /* Makes a filter that scatters its inputs, in the nest `loop`, gather them. */
  STEP_SINK,     /* Moves `loop` inside `number` levels of loops; 0 means down to the innermost long loops. */
  STEP_SKEW,     /* Adds `number` times the counter of `other`, an outer loop, to that of `loop`. */
  STEP_SPLIT,    /* Cuts `loop` in two, of which the second begins at `cut`. */
  STEP_SEPARATE, /* Cuts `loop` after the last iteration on which a later one depends. */
  STEP_INSPECT, /* Cuts off the borders of `loop` outside which its index tables are affine. With `number` 1, also takes
                   tables that never are. */
  STEP_TILE,    /* Cuts `loop` into tiles of `number` iterations. */
  STEP_UNTILE,  /* Removes `loop`, which counts tiles, and lets `other` inside it run through all of them. */
  STEP_UNROLL,  /* Runs `number` iterations of `loop` side by side, through all loops inside it. */
  STEP_UNWIND,  /* Replaces `loop`, which has a few iterations, by a copy of its body for each. */
  STEP_VECTORIZE,  /* The same, as vectors. */
  STEP_LANES,      /* Runs the whole body of `loop` for `number` iterations at once, as a gang. */
  STEP_WAVE,       /* Runs `number` rows of the recurrence `loop` at once, each a few columns behind the one before. */
  STEP_DELAY,      /* Lets the updates of the elimination `loop` wait until `number` steps are over. */
  STEP_PEEL,       /* Cuts `loop` where its register tiles begin and cease to be full. */
  STEP_ACCUMULATE, /* Keeps what `loop` updates in registers while it runs. */
  STEP_CARRY,      /* Keeps what an iteration of `loop` writes for the next ones in registers. */
  STEP_PACK,       /* Copies what an iteration of `loop` (with `number` 1: all of them) reads of `container`. */
  STEP_EMBED,      /* Makes `loop` begin with `number` loops that can be freely reordered. */
  STEP_OVERLAY,    /* Stores the transient `container` in the array that finally receives it. */
  STEP_ROLL,       /* Keeps only the rows of the transient `container` that are alive at one time. */
  STEP_PRIVATIZE,  /* Gives each iteration of `loop` its own copy of `container`; with `number` 1, of all of it. */
  STEP_HOLD,       /* Keeps the few elements of `container` that an iteration of `loop` works on in a transient. */
  STEP_UNPICK,     /* Lets `loop` choose among all elements of the small transient `container`, where data picks one. */
  STEP_SCREEN,     /* Runs `loop` only if a test of all its iterations finds one that changes something. */
  STEP_SIFT,       /* Tests the condition of the work in `loop` ahead, in strips of `number`. */
  STEP_SPREAD,     /* Has `loop` count into several copies of `container` in turn. */
  STEP_STAGE,      /* Keeps `container` in a transient, with the dimension that is walked last, while `loop` runs. */
  STEP_FLATTEN,    /* Merges `loop` and its only child into one loop over contiguous data. */
  STEP_STRIP,      /* Cuts `loop` into independent strips of `number` iterations, which recompute their halos. */
  STEP_PARALLELIZE, /* Shares the iterations of `loop` among threads. */
} StepKind;

typedef struct {
  StepKind kind;
  const Scope *loop, *other;
  int number;
  isl_aff *cut; /* Over the counters outside `loop`. */
  const Container *container;
} Step;

typedef struct {
  const Scope *result; /* What stands in the loop's place; null if the step failed. */
  const Scope *whole;  /* For a fusion or a move, what stands in the place of the loops' parent, */
  const Scope *parent; /* or of this one, if that is given. */
  const char *problem;
  Obstacle obstacle; /* Has a source if a dependence is the problem. */
} Outcome;

/* On success, changes the root and adds the step to the state's script. */
Outcome apply_step(State *state, Step step);
/* The first loop at `depth`, in `scope`, that holds the tasklet or one descended from it. */
const Scope *loop_holding(State *state, const Scope *scope, const Tasklet *ancestor, int depth);
/* Its descendant in `scope` that runs most often. */
Site *descendant_site(State *state, const Scope *scope, const Tasklet *ancestor);
const Scope *parent_of(const Scope *root, const Scope *scope);
bool lies_in_while_loop(State *state, const Scope *scope);
bool scope_holds(const Scope *outer, const Scope *inner);
/* Whether it holds unrolled or vector loops. */
bool holds_lanes(State *state, const Scope *scope);
/* The container's name, numbered from its second use in `root` on: a, a@2. */
const char *container_label(State *state, const Scope *root, const Container *container);
/* A name as one word of a script. */
const char *quote_name(Arena *arena, const char *name);

/* ---- The builders behind the steps. They check nothing unless they say so. ---- */

/* The cost from which a value is worth passing from one loop to another through a buffer. */
enum { WORTH_A_BUFFER = 8 };

const Tasklet *tasklet_move_dim(State *state, const Tasklet *tasklet, int from, int to);
/* Adds a dimension at `dim` that equals `value`, a function of the old counters. */
const Tasklet *tasklet_insert_dim(State *state, const Tasklet *tasklet, int dim, __isl_take isl_aff *value);
/* The counter of `dim` as a function of the outer ones, if it has only one value. */
__isl_give isl_aff *only_value(State *state, const Tasklet *tasklet, int dim);
/* Removes loops that run once. With `is_bold`, also where their tasklets run at different counts. */
const Scope *drop_single_iterations(State *state, const Scope *scope, bool is_bold);
const Scope *shift_loop(State *state, const Scope *loop, int outer_dim, int factor, int64_t constant);
const Scope *strip_mine(State *state, const Scope *loop, int size);
enum {
  SINK_EVERYWHERE = -1,
  SINK_INTO_CHAINS = -2, /* Everywhere but into loops of several statements that vectorize as they are. */
};
const Scope *sink_loop(State *state, const Scope *loop, int levels);
/* The first iteration for which `constraint >= 0` changes its outcome. Its coefficient for `dim` is 1 or -1, and the
 * counters after that one are taken as 0. */
isl_aff *cut_at(State *state, __isl_take isl_aff *constraint, int dim);
const Scope *split_loop(State *state, const Scope *loop, __isl_keep isl_aff *cut);
/* The values that belong to one iteration of the loop each. */
ContainerList local_values(State *state, const Scope *loop);
/* Those whose subscripts in all of `dims`, a set of bits, are the counters there. */
ContainerList values_by_counters(State *state, const Scope *loop, unsigned dims);
/* The items that have been cut off the loop, marked as too rare for further rewrites, and with their own `locals`. */
ScopeList as_border(State *state, const Scope *loop, ScopeList items, ContainerList locals);
/* Two loops, of which the first has the iterations in `early`, a set over the counters up to its own. */
const Scope *partition_loop(State *state, const Scope *loop, __isl_keep isl_set *early);
/* The groups of tasklets that must stay in one loop, in an order that keeps the dependences. */
typedef VEC(TaskletList) GroupList;
GroupList find_groups(State *state, const Scope *loop, bool keeps_values);
const Scope *distribute_loop(State *state, const Scope *loop, GroupList groups);

/* These return their own outcome, and have checked it. */
Outcome fuse_loops(State *state, const Scope *parent, const Scope *first, const Scope *second);
const Scope *equate_bounds(State *state, const Scope *loop);
Outcome demand_distance(State *state, const Scope *loop, int distance);
Outcome join_nests(State *state, const Scope *loop, int depth);
Outcome isolate_loop(State *state, const Scope *loop, int size);
Outcome shed_last_item(State *state, const Scope *loop, int size);
/* Has the body read its running variables from copies, one for each iteration. */
const Scope *record_running_values(State *state, const Scope *loop);
Outcome detach_recurrences(State *state, const Scope *loop, int size);
Outcome exchange_loops(State *state, const Scope *outer, const Scope *inner);
Outcome move_node(State *state, const Scope *node, const Scope *anchor, bool is_after);
Outcome jam_loop(State *state, const Scope *loop, int lanes, bool is_vector);
Outcome form_wave(State *state, const Scope *rows, int lanes);
Outcome delay_updates(State *state, const Scope *loop, int steps);
Outcome peel_loop(State *state, const Scope *loop);
Outcome accumulate_loop(State *state, const Scope *loop);
/* Accumulates those sums of scalar loops that LLVM would leave in memory. */
const Scope *with_sums_in_registers(State *state, const Scope *scope);
/* Makes the conditional writes of vector loops unconditional, where that is allowed and faster. */
const Scope *with_blended_stores(State *state, const Scope *scope);
Outcome carry_values(State *state, const Scope *loop);
Outcome pack_operand(State *state, const Scope *loop, const Container *container, bool is_before);
/* The read, with the arithmetic on it that needs nothing else but constants and symbols. */
const Expr *operand_around(State *state, const Tasklet *tasklet, const Memlet *memlet);
Outcome embed_loop(State *state, const Scope *loop, int members);
Outcome overlay_transient(State *state, const Container *container, bool only_copies);
/* Whether only a few subscripts of the first dimension are alive at one time. */
bool can_roll(State *state, const Container *container);
/* Gives the new root. Its container is the state's last. */
Outcome roll_transient(State *state, const Container *container);
/* A quick test, without dataflow, that the step below does not certainly fail. */
bool may_be_workspace(State *state, const Scope *loop, const Container *container);
Outcome privatize_workspace(State *state, const Scope *loop, const Container *container);
/* The same with one copy for a whole iteration, which needs no dataflow between statements. */
Outcome privatize_whole(State *state, const Scope *loop, const Container *container);
/* The tasklet in final loops over its dimensions from `first` on. */
const Scope *in_element_loops(State *state, const Tasklet *tasklet, int first);
Outcome hold_elements(State *state, const Scope *loop, const Container *array);
bool can_unpick(State *state, const Scope *loop, const Container *array);
Outcome unpick_array(State *state, const Scope *loop, const Container *array);
Outcome screen_loop(State *state, const Scope *loop);
/* Whether some effect of the loop lies under a condition that is fixed in each iteration, but not in all. */
bool has_conditional_work(State *state, const Scope *loop);
Outcome sift_loop(State *state, const Scope *loop, int size);
Outcome stage_array(State *state, const Scope *loop, const Container *container);
Outcome inspect_tables(State *state, const Scope *loop, bool may_fall_back);
/* The tasklets of the loop that use the container, if they are few and each adds to an integer that data picks. */
TaskletList find_tallies(State *state, const Scope *loop, const Container *container);
Outcome spread_counters(State *state, const Scope *loop, const Container *container);
void form_selects(State *state);
/* The same as a line of the script, and as a pass. */
void select_writes(State *state);
/* A subscript that falls by one in each iteration, without the inner counters; null if none does, or one rises. */
isl_aff *falling_subscript(State *state, const Scope *loop);
Outcome reverse_loop(State *state, const Scope *loop);
const Scope *skew_loop(State *state, const Scope *loop, int outer_dim, int factor);
/* The first value of a counter whose two bounds move together with outer counters, in terms of those; or null. */
isl_aff *window_start(State *state, const Scope *loop);
Outcome untile_loop(State *state, const Scope *tiles, const Scope *points);
/* Whether it writes at the sum of two counters, from `first` on. */
bool scatters_taps(State *state, const Tasklet *tasklet, int first);
Outcome gather_taps(State *state, const Scope *loop);
/* Lets math calls take the results of earlier ones, as a line of the script. Gives their number. */
int share_calls(State *state);
bool has_costly_call(State *state, const Scope *scope);
/* Whether it divides integers that only the loops inside it change. */
bool has_repeated_division(State *state, const Scope *loop);
Outcome tabulate_calls(State *state, const Scope *loop, bool takes_divisions);
Outcome unwind_loop(State *state, const Scope *loop);
Outcome flatten_loop(State *state, const Scope *loop);
Outcome cut_into_strips(State *state, const Scope *loop, int size);
Outcome separate_loop(State *state, const Scope *loop);
Outcome parallelize_loop(State *state, const Scope *loop);
/* Whether lowering can mask the partial register tiles of the scope. */
bool has_simple_lanes(State *state, const Scope *scope);
/* The scope for those values of the symbols alone. The guard turns all others away, and says `failure`. */
const Scope *assume_sizes(State *state, const Scope *scope, __isl_keep isl_set *sizes, Location location,
                          const char *failure);
Outcome checked(State *state, const Scope *before, const Scope *after);
static inline Outcome refused(const char *problem) { return (Outcome){.problem = problem}; }
/* The elements of one vector, for the widest type that the scope's tasklets use. */
int vector_width(State *state, const Scope *scope);

#endif
