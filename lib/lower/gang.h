/* What the lowering of gangs shares.
 *   gang.c         the loop, its masks and its tasklets      gang_exprs.c  branches and calls within an expression
 *   gang_memory.c  loads and stores                          transpose.c   rows that become lanes */
#ifndef SLUICE_LOWER_GANG_H
#define SLUICE_LOWER_GANG_H

#include "instance.h"
#include "sluice/gang.h"

/* A store to one field of each lane's record, which waits for those to the other fields. */
typedef struct {
  const Memlet *memlet;
  Value address, value;
  int fields;
} FieldStore;

typedef struct {
  const Expr *expr;
  ContainerList sources;
  isl_set *part; /* Set if it holds only in the lanes of this part. */
} KnownValue;

/* What the tasklets of a straight piece of the body have computed for all active lanes, and is still valid. */
typedef struct {
  Instance instance; /* Its cache has the values. */
  VEC(KnownValue) values;
} Known;

/* One step of a gang. */
typedef struct Gang {
  Emitter *emitter;
  const GangPlan *plan;
  int dim, width;
  Value first, last; /* The counter of the first lane, and the loop's greatest; null if all lanes are within that. */
  Value tail;        /* The lanes within the loop's range; null for all. */
  Value live;        /* In a while loop that lanes leave one by one: a local with those that are still in it. */
  Value busy;        /* The latest mask that is known to have a lane set. */
  /* Set in a loop that has work for the same lanes in all iterations: where to go on if those are none. */
  LLVMBasicBlockRef after_idle;
  LLVMBasicBlockRef after_skipped; /* The end of a loop whose tasklets all begin with one test. */
  Table in_long_branch;            /* The tasklets that are skipped together if no lane passes their first test. */
  Table careless;   /* The tasklets whose masked lanes hold nothing of use in the variable that they write. */
  Table sums;       /* From the scalars that all lanes update to the locals that hold a part for each lane. */
  Value errors;     /* If the plan orders errno: a local with the latest error of each lane. */
  Table transposed; /* From memlets to their values in the iteration of an inner loop that is being emitted. */
  bool is_whole;    /* All lanes are known to have work in that iteration. */
  VEC(FieldStore) waiting;
  Known known;
  /* Set if the lanes are the rows of a slice, and no range of iterations. */
  Value (*load)(Instance *instance, const Memlet *memlet);
} Gang;

/* gang.c */
typedef void (*BodyEmitter)(void *user, Gang *gang);
/* Runs the iterations from `low` to `high` included. The body may be emitted twice: for full steps, and for the last.
 */
void emit_gang(Emitter *emitter, const Scope *loop, Value low, Value high, BodyEmitter emit_body, void *user);
void emit_in_gang(Gang *gang, const Tasklet *tasklet, const Value *counters);
/* Call it wherever control may branch or join. */
void end_straight_code(Gang *gang);
/* Call it before a while loop. Returns what `gang->live` must be again afterwards. */
Value enter_while(Gang *gang, const Scope *loop);
/* Whether the loop holds one tasklet, which only some lanes run, and those in all its iterations. */
bool has_same_lanes_throughout(const Gang *gang, const Scope *loop);
Instance gang_instance(Gang *gang, const Value *counters);
/* The counter of a lane. One beyond the loop's range repeats the last within it. */
Value lane_counter(const Gang *gang, int lane);

/* gang_exprs.c */
Value emit_across_lanes(Instance *instance, const Expr *expr);
/* Whether the expression takes longer than a test whether any lane needs it. */
bool is_worth_skipping(const Instance *instance, const Expr *expr);
/* Fills `in_long_branch` for the loop and those inside it. */
void find_long_branches(Gang *gang, const Scope *loop);

/* gang_memory.c */
/* For lanes whose elements lie so many apart, and which all may read. The instance needs no gang. */
Value load_spread(Instance *instance, const Memlet *memlet, int64_t step);
Value load_in_gang(Instance *instance, const Memlet *memlet);
/* One store of a scalar, for all lanes. */
void store_shared(Instance *instance, const Memlet *memlet, Value value);
void store_in_gang(Instance *instance, const Memlet *memlet, Value value);
/* Makes the stores that wait, if `tasklet` is null or may touch their elements. */
void flush_stores(Gang *gang, const Tasklet *tasklet);

/* transpose.c */
/* The iterations that one piece of each row serves, or 0 if the loop reads no rows. Lists those that it reads. */
int plan_transposes(const Gang *gang, const Scope *loop, MemletList *rows);
/* Whether each lane runs each tasklet of the loop in `count` iterations, from those counters on. */
Value all_lanes_work(Gang *gang, const Scope *loop, const Value *counters, int count);
/* Goes on only if all lanes pass the predicates under which the loop reads its rows. */
void require_predicates(Gang *gang, const Scope *loop, const Value *counters, LLVMBasicBlockRef otherwise);
/* The memlet's vectors for `count` iterations of the innermost loop, from those counters on. */
Value *load_transposed(Gang *gang, const Memlet *memlet, const Value *counters, int count);

#endif
