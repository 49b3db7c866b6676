/* Instances of tasklets, as scalars and as vectors. */
#ifndef SLUICE_LOWER_INSTANCE_H
#define SLUICE_LOWER_INSTANCE_H

#include "emitter.h"

/* One instance of a tasklet, or a vector of them. */
typedef struct Instance {
  Emitter *emitter;
  Value counters[MAX_DEPTH];
  int vector_dim, width;  /* `width` is 0 for a scalar. The counter of `vector_dim` is that of the first lane. */
  Value mask;             /* The predicate so far, for each lane. */
  struct Tile *tile;      /* The register tile that it belongs to. */
  struct Gang *gang;      /* The gang that it belongs to. */
  struct Instance *outer; /* The instance of which this is a conditional part. */
  Table cache;
  const Tasklet *tasklet; /* Null in an inspector, and in a register tile. */
} Instance;

/* exprs.c */
Value emit_expr(Instance *instance, const Expr *expr);
Value widen(Instance *instance, Value value);
bool is_vector(Value value);

/* memory.c */
/* Bools are kept in bytes, so that a vector of them has the layout of an array. */
LLVMTypeRef stored_type(Emitter *emitter, const Container *container);
Value resize(Emitter *emitter, Value value, LLVMTypeRef element);
/* Gives an access its alignment, and says what it does not overlap. */
Value annotate(Emitter *emitter, const Container *container, Value access);
/* For an access that also covers other fields of a record. */
void forget_aliases(Emitter *emitter, Value access);
void store_masked(Emitter *emitter, const Container *container, Value value, Value address, Value mask);
Value call_masked(Emitter *emitter, const Container *container, const char *name, LLVMTypeRef type, Value *arguments,
                  int address_at);
/* Reads nothing of the container if no lane of the mask is set. */
Value load_scalar(Emitter *emitter, const Container *container, Value address, Value mask);
Value lane_address(Instance *instance, const Memlet *memlet, int lane, Value mask);
Value gather_lanes(Instance *instance, const Memlet *memlet, Value mask);
void store_lane(Instance *instance, const Memlet *memlet, Value lanes, int lane);
void scatter_lanes(Instance *instance, const Memlet *memlet, Value value, Value mask);
Value disguise_old_value(Emitter *emitter, Value old);
Value emit_load(Instance *instance, const Memlet *memlet);
void prefetch(Emitter *emitter, Value address);
void emit_store(Instance *instance, const Memlet *memlet, Value value);
/* The address of a container's element or, for a container in rows, of the start of a row. */
Value emit_address(Emitter *emitter, const Container *container, const Value *subscripts, Value mask);

/* rows_apart.c: the assembly of `sluice.rows_apart` */
extern const char ROWS_APART[];

/* shuffles.c */
Value build_shuffle(Emitter *emitter, Value a, Value b, const int *picks, int count);
/* Of vectors that have one type. */
Value concatenate(Emitter *emitter, const Value *vectors, int count);
/* The lanes for which first + step * lane is not negative. */
Value lanes_up_to(Instance *instance, Value first, int64_t step);
/* The lanes, from the instance's first on, for which the function is not negative. */
Value lanes_where(Instance *instance, isl_aff *aff);

/* lanes.c */
typedef enum { TILE_UNKNOWN, TILE_FULL, TILE_PARTIAL } Fullness;
/* Whether all lanes of the statement, a tasklet or the lane loops around one, are in its domain. */
Value emit_is_full(Emitter *emitter, const Scope *statement, const Value *counters);
void emit_statement(Emitter *emitter, const Scope *statement, const Value *counters, Fullness fullness);
/* Which lanes may touch the memlet (null: write it); null if all may. */
Value tile_mask(Instance *instance, const Memlet *memlet, bool is_write);
/* Whether those lanes may read it whatever the predicate says. */
bool is_safe_in_tile(Instance *instance, const Memlet *memlet);
/* Where the value of an expression is remembered for other lanes that share it. */
Table *tile_cache(Instance *instance, const Expr *expr);
/* Whether the loop just around the lanes moves the memlet from one vector to the next. */
bool steps_along_row(const Memlet *memlet, int vector_dim);

#endif
