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
  struct Instance *outer; /* The instance of which this is a conditional part. */
  Table cache;
} Instance;

/* exprs.c */
Value emit_expr(Instance *instance, const Expr *expr);
Value widen(Instance *instance, Value value);
bool is_vector(Value value);

/* memory.c */
Value emit_load(Instance *instance, const Memlet *memlet);
void emit_prefetch(Instance *instance, const Memlet *memlet, int lane);
void emit_store(Instance *instance, const Memlet *memlet, Value value);
/* The address of a container's element or, for a container in rows, of the start of a row. */
Value emit_address(Emitter *emitter, const Container *container, const Value *subscripts, Value mask);

/* lanes.c */
typedef enum { TILE_UNKNOWN, TILE_FULL, TILE_PARTIAL } Fullness;
/* Whether all lanes of the statement, a tasklet or the lane loops around one, are in its domain. */
Value emit_is_full(Emitter *emitter, const Scope *statement, const Value *counters);
void emit_statement(Emitter *emitter, const Scope *statement, const Value *counters, Fullness fullness);
/* Which lanes may touch the memlet (null: write it); null if all may. */
Value tile_mask(Instance *instance, const Memlet *memlet, bool is_write);
/* Where the value of an expression is remembered for other lanes that share it. */
Table *tile_cache(Instance *instance, const Expr *expr);
/* Whether the loop just around the lanes moves the memlet from one vector to the next. */
bool steps_along_row(const Memlet *memlet, int vector_dim);
const Expr *leading_conjunct(const Expr *predicate);

#endif
