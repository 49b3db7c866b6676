/* What `delay` must know of an elimination, in whose every step one nest updates much of a matrix. */
#ifndef SLUICE_TRANSFORM_DELAY_H
#define SLUICE_TRANSFORM_DELAY_H

#include "sluice/transform.h"

/* A row that an item of the step uses. */
typedef struct {
  int item;
  const Expr *row; /* In the coordinates of the step. */
  isl_set *steps;
} Pick;

/* A part of an update that is the same in a whole row, or in a whole column. */
typedef struct {
  const Expr *value;
  bool is_by_column;
} Factor;

typedef struct {
  State *state;
  const Scope *loop, *rows, *columns;
  int item; /* The place of `rows` in `loop`. */
  TaskletList updates;
  isl_aff *row, *column; /* The element that an instance of the updates writes. */
  isl_set *elements;     /* The same instances as (outer counters, step, row, column). */
  int64_t first_step;
  const Poly *row_count; /* All those rows lie in [0, row_count). */
  VEC(Factor) factors;
  VEC(Pick) picks;
  VEC(isl_aff *) columns_in_use; /* In the coordinates of the step. */
} Elimination;

/* Whether it is a union of polyhedra, without strides. */
bool has_plain_parts(State *state, __isl_keep isl_set *set);

/* Gives null, or why the loop is none. */
const char *find_elimination(State *state, const Scope *loop, Elimination *job);

#endif
