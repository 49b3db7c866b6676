/* What a scope tree moves and computes, as functions of the symbols, for the report.
 *
 * Each count is taken in a typical iteration: the middle one of every loop around it, at nominal sizes. That is exact
 * for rectangular nests, close for triangular ones, and leaves out work at the borders. */
#ifndef SLUICE_TRAFFIC_H
#define SLUICE_TRAFFIC_H

#include "sluice/analysis.h"

/* constant + while_trips * (the iterations of a loop that data ends) + the sum of by_symbol[k] * (symbol k). */
typedef struct {
  double constant, while_trips;
  double *by_symbol; /* Null if all are 0. */
} Linear;

typedef VEC(Linear) Product;

/* The box around the elements of one container that a scope touches. */
typedef struct {
  const Container *container;
  int first_dim; /* Earlier dimensions count the loops in which the source allocates the same memory again. */
  Product extents[MAX_RANK];
} Box;

typedef VEC(Box) BoxList;

typedef struct Profile {
  Linear trips;
  int operations;           /* Of a tasklet. */
  BoxList whole, iteration; /* What all of it touches, and what one of its iterations does. */
  VEC(const struct Profile *) children;
} Profile;

/* For each symbol, a large value at which as many tasklets run as can. */
const int64_t *nominal_sizes(State *state);
/* Null for an empty tree. Until a tree is final, its SSA values are registers, whatever their rank. */
const Profile *profile_scope(State *state, const Scope *root, const int64_t *sizes, bool is_final);

enum { USE_READ = 1, USE_WRITE = 2 };

/* From the first `depth` counters to the elements that the scope may use in those ways. Null if it never does. */
isl_map *scope_relation(State *state, const Scope *scope, const Container *container, int depth, unsigned uses);
/* The distance from the least to the greatest value of one output, inclusive. Null if that is unbounded. */
isl_pw_aff *relation_extent(State *state, isl_map *relation, int dim);

#endif
