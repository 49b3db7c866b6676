/* Checks: what the guard tests before a state may run. */
#ifndef SLUICE_SDFG_CHECK_H
#define SLUICE_SDFG_CHECK_H

#include "sluice/sdfg/scope.h"

/* The values sum(x[d] * stride[d]) for x in `points`. */
typedef struct {
  isl_set *points;
  const Poly *stride[MAX_RANK];
  /* Where isl cannot bound a dimension, an inspector stores its least and greatest value in these. */
  const Container *low[MAX_RANK], *high[MAX_RANK];
} Footprint;

enum { MAX_SIZES = 6 };

/* Each size lies in [least, most], and their product reaches `volume`. */
typedef struct {
  int64_t least[MAX_SIZES], most[MAX_SIZES], volume;
} SizeRange;

/* The sizes at which a schedule pays: those in any of the ranges. */
typedef struct {
  AffList sizes; /* The trips of loops, as functions of the symbols. */
  VEC(SizeRange) ranges;
  double typical_gain; /* At sizes that are all large. */
  const char *gains;   /* In words: those that are predicted if all sizes are equal. */
} Crossing;

typedef enum {
  CHECK_SYMBOLS,   /* The symbols lie outside `violation`. */
  CHECK_RANGE,     /* `range` lies in [low, high]. */
  CHECK_NESTED,    /* Each stride of `range` steps over all that the shorter ones reach. The last is one element. */
  CHECK_INSPECTOR, /* Runs `inspector`, which must leave `verdict` (if any) false. */
  CHECK_QUIET,     /* The calls that `inspector` makes leave errno alone. */
  CHECK_APART,     /* `first` and `second` share no byte. */
  CHECK_ROWS,      /* The rows of `containers` share no byte with each other or with the other containers there. */
  CHECK_WORK,      /* The sizes lie in `crossing`; without that, the boxes around `work` hold `low` points. */
} CheckKind;

typedef struct {
  CheckKind kind;
  const char *failure; /* What is wrong when it fails, in the user's terms. */
  Location location;
  isl_set *violation;
  isl_set *assumed; /* Its complement, if the schedule has no work outside that. */
  const Footprint *range;
  int64_t low, high;
  const Scope *inspector;
  const Container *verdict;
  bool is_advice; /* It only tells whether the new code pays. */
  const Container *first, *second;
  bool may_coincide; /* The two may also be exactly the same array. */
  ContainerList containers;
  SetList work;
  const Crossing *crossing;
} Check;

typedef VEC(const Check *) CheckList;

/* Whether it runs an inspector, or walks a table of rows. */
static inline bool check_reads_data(const Check *check) {
  return check->inspector || check->kind == CHECK_ROWS || (check->first && (check->first->rows || check->second->rows));
}

#endif
