/* Affine functions, sets and polynomials as text, under given names. */
#ifndef SLUICE_SDFG_NOTATION_H
#define SLUICE_SDFG_NOTATION_H

#include "sluice/sdfg.h"

typedef struct {
  State *state;
  const char *const *counters; /* The names of the dimensions; may be null. */
  /* From symbols, containers and callees to their names in the text form. With it, the order of terms does not depend
   * on how isl holds them. Null gives each its own name. */
  const Table *names;
} Notation;

/* The symbols that a symbol is the product of, or null. */
static inline const Poly *factors_of(const Symbol *symbol) {
  return symbol->kind == SYMBOL_DERIVED ? symbol->product : NULL;
}

const char *spell_name(const Notation *notation, const void *object, const char *own_name);
const char *spell_poly(const Notation *notation, const Poly *poly);
const char *spell_aff(const Notation *notation, __isl_keep isl_aff *aff);
const char *spell_set(const Notation *notation, __isl_keep isl_set *set);
/* "+" or "fmuladd"; for a comparison "<=", without regard to sign or NaN. */
const char *operator_text(Operator op, uint64_t outcomes);

#endif
