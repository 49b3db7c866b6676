/* Polynomials with integer coefficients. In the graph, variable k is symbol k. Null means "no polynomial" (it
 * overflowed, say), and passes through every operation. */
#ifndef SLUICE_SDFG_POLY_H
#define SLUICE_SDFG_POLY_H

#include "sluice/sdfg/types.h"

typedef struct {
  int64_t coefficient;
  int degree;
  int variables[MAX_DEGREE]; /* Descending. */
} Term;

typedef struct {
  Term *items; /* Highest degree first. */
  int count;
} Poly;

const Poly *poly_constant(Arena *arena, int64_t value);
const Poly *poly_variable(Arena *arena, int variable);
const Poly *poly_term(Arena *arena, Term term);
const Poly *poly_add(Arena *arena, const Poly *a, const Poly *b);
const Poly *poly_sub(Arena *arena, const Poly *a, const Poly *b);
const Poly *poly_mul(Arena *arena, const Poly *a, const Poly *b);
const Poly *poly_scale(Arena *arena, const Poly *a, int64_t factor);
const Poly *poly_substitute(Arena *arena, const Poly *a, int variable, const Poly *value);
/* a = quotient * b + remainder, where the leading term of b divides no term of the remainder. */
const Poly *poly_divide(Arena *arena, const Poly *a, const Poly *b, const Poly **remainder);
/* The quotient, or null when there is a remainder. */
const Poly *poly_divide_exactly(Arena *arena, const Poly *a, const Poly *b);
bool poly_equal(const Poly *a, const Poly *b);
bool poly_is_constant(const Poly *a, int64_t *value);
int64_t poly_constant_term(const Poly *a);
int poly_degree(const Poly *a);
/* The greatest common divisor of the coefficients. */
int64_t poly_content(const Poly *a);
int64_t gcd(int64_t a, int64_t b);

#endif
