/* The sizes of a state: the numbers on which its guard decides whether there is enough work. */
#ifndef SLUICE_COST_SIZES_H
#define SLUICE_COST_SIZES_H

#include "model.h"

enum { FEW = 4 };

/* A size is made to take a value through its pivot, a symbol that no earlier size has. */
typedef struct {
  const Poly *poly;
  int pivot;
  double earliest; /* For a pivot at which a loop starts: its least value. */
  int64_t most;    /* What the shapes of the arrays allow. */
} Size;

/* A symbol whose value follows from those of others, since the polynomial is 0. */
typedef struct {
  const Poly *poly;
  int symbol;
  double coefficient;
} Tie;

typedef struct {
  State *state;
  Size sizes[MAX_SIZES];
  AffList extents; /* The same, as functions of the symbols. */
  int count;
  VEC(const Poly *) demands; /* What is taken not to be negative. */
  VEC(Tie) ties;
  VEC(const Symbol *) followers; /* Those that other sizes decide, as in min(m, n). */
  bool *is_set;                  /* For each symbol: whether some size has it. */
  double *values;                /* For each symbol. */
} Sizing;

Sizing choose_sizes(State *state);
/* Gives the symbols their values. False if those do not meet the demands. */
bool set_sizes(Sizing *sizing, const int64_t *sizes);

#endif
