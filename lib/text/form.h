/* What the printer and the parser of the text form share, so that each reads what the other writes. */
#ifndef SLUICE_TEXT_FORM_H
#define SLUICE_TEXT_FORM_H

#include "sluice/text.h"

/* ---- words.c ---- */

/* The length of the name that the text begins with, if that needs no quotes; else 0. */
size_t plain_name_length(const char *text);
/* Whether an expression gives the word a meaning of its own. */
bool is_reserved(const char *word);
const char *type_word(Arena *arena, Type type);
bool type_named(const char *word, Type *type);
/* The word of an operator that is written like a call, and the reverse, which may be OP_NONE. */
const char *function_word(Operator op);
Operator function_named(const char *word, size_t length);
static inline bool is_cast(Operator op) { return op >= OP_TRUNC && op <= OP_BITCAST; }
/* The cast that `to(x)` stands for, as in C; OP_NONE if one must be named. */
Operator natural_cast(Type from, Type to);
/* Whether the state's `fast-math` line holds for such an operation. */
bool takes_fast_math(const Expr *operation);

#define DEFAULT_SYMBOL_TYPE ((Type){TYPE_INTEGER, 32})

/* ---- traits.c: the fields that are written as "(settled)" or "(lanes 8)", if they differ from a plain object's ----
 */

typedef enum { TRAIT_FLAG, TRAIT_COUNT, TRAIT_REAL, TRAIT_POLY, TRAIT_ERRNO } TraitKind;

typedef struct {
  const char *word; /* Null ends a table. */
  TraitKind kind;
  size_t offset;
  int most; /* Of a count. */
} Trait;

extern const Trait STATE_TRAITS[], CONTAINER_TRAITS[], CALLEE_TRAITS[], LOOP_TRAITS[], TASKLET_TRAITS[];
extern const char *const ERRNO_WORDS[ERRNO_ANY + 1];
extern const State PLAIN_STATE;
extern const Callee PLAIN_CALLEE;

/* The leading dimensions that pick a buffer or a row, and so have no stride. */
int picking_dims(const Container *container);
/* The stride that a dimension has if the rows lie one after the other; null if that is unknown. */
const Poly *dense_stride(Arena *arena, const Container *container, int dim);

/* ---- ranges.c ---- */

/* The same set, as one polyhedron without floors if it is one. */
__isl_give isl_set *plain_set(__isl_take isl_set *set);
/* The points whose counter at `dim` lies in [first, end). Each bound is null, or a function of the outer counters. */
isl_set *points_between(State *state, __isl_keep isl_pw_aff *first, __isl_keep isl_pw_aff *end, int dim);

#endif
