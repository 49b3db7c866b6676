/* Polynomials with integer coefficients, kept in graded lexicographic order. */
#include "sluice/sdfg.h"

#include <stdlib.h>

enum { MAX_TERMS = 200 };

int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : llabs(a); }

static int compare_monomials(const void *left, const void *right) {
  const Term *a = left, *b = right;
  if (a->degree != b->degree) return b->degree - a->degree;
  for (int i = 0; i < a->degree; i++)
    if (a->variables[i] != b->variables[i]) return b->variables[i] - a->variables[i];
  return 0;
}

/* Sorts `terms` in place and adds like ones. */
static const Poly *collect(Arena *arena, Term *terms, int count) {
  qsort(terms, (size_t)count, sizeof *terms, compare_monomials);
  int kept = 0;
  for (int i = 0; i < count;) {
    Term sum = terms[i++];
    for (; i < count && !compare_monomials(&sum, &terms[i]); i++)
      if (__builtin_add_overflow(sum.coefficient, terms[i].coefficient, &sum.coefficient)) return NULL;
    if (sum.coefficient == INT64_MIN) return NULL;
    if (sum.coefficient) terms[kept++] = sum;
  }
  if (kept > MAX_TERMS) return NULL;
  Poly *poly = NEW(arena, Poly);
  *poly = (Poly){terms, kept};
  return poly;
}

const Poly *poly_term(Arena *arena, Term term) { return collect(arena, arena_copy(arena, &term, sizeof term), 1); }

const Poly *poly_constant(Arena *arena, int64_t value) { return poly_term(arena, (Term){.coefficient = value}); }

const Poly *poly_variable(Arena *arena, int variable) { return poly_term(arena, (Term){1, 1, {variable}}); }

const Poly *poly_add(Arena *arena, const Poly *a, const Poly *b) {
  if (!a || !b) return NULL;
  Term *terms = NEW_ARRAY(arena, Term, a->count + b->count);
  memcpy(terms, a->items, sizeof(Term) * (size_t)a->count);
  memcpy(terms + a->count, b->items, sizeof(Term) * (size_t)b->count);
  return collect(arena, terms, a->count + b->count);
}

const Poly *poly_sub(Arena *arena, const Poly *a, const Poly *b) {
  return poly_add(arena, a, poly_scale(arena, b, -1));
}

static bool multiply_terms(const Term *a, const Term *b, Term *product) {
  *product = (Term){.degree = a->degree + b->degree};
  if (product->degree > MAX_DEGREE) return false;
  const int *left = a->variables, *right = b->variables;
  for (int i = 0, j = 0; i + j < product->degree;) {
    int *next = &product->variables[i + j];
    *next = j == b->degree || (i < a->degree && left[i] > right[j]) ? left[i++] : right[j++];
  }
  return !__builtin_mul_overflow(a->coefficient, b->coefficient, &product->coefficient);
}

const Poly *poly_mul(Arena *arena, const Poly *a, const Poly *b) {
  if (!a || !b) return NULL;
  Term *terms = NEW_ARRAY(arena, Term, a->count * b->count);
  int count = 0;
  EACH(left, *a)
    EACH(right, *b)
      if (!multiply_terms(&left, &right, &terms[count++])) return NULL;
  return collect(arena, terms, count);
}

const Poly *poly_scale(Arena *arena, const Poly *a, int64_t factor) {
  return poly_mul(arena, a, poly_constant(arena, factor));
}

const Poly *poly_substitute(Arena *arena, const Poly *a, int variable, const Poly *value) {
  if (!a) return NULL;
  const Poly *sum = poly_constant(arena, 0);
  EACH(term, *a) {
    const Poly *product = poly_constant(arena, term.coefficient);
    for (int i = 0; i < term.degree; i++)
      product =
          poly_mul(arena, product, term.variables[i] == variable ? value : poly_variable(arena, term.variables[i]));
    sum = poly_add(arena, sum, product);
  }
  return sum;
}

static bool divide_terms(Term a, Term b, Term *quotient) {
  if (a.coefficient % b.coefficient) return false;
  *quotient = (Term){.coefficient = a.coefficient / b.coefficient};
  int matched = 0;
  for (int i = 0; i < a.degree; i++) {
    if (matched < b.degree && a.variables[i] == b.variables[matched])
      matched++;
    else
      quotient->variables[quotient->degree++] = a.variables[i];
  }
  return matched == b.degree;
}

const Poly *poly_divide(Arena *arena, const Poly *a, const Poly *b, const Poly **remainder) {
  const Poly *quotient = poly_constant(arena, 0);
  *remainder = quotient;
  while (a && b && b->count && a->count) {
    Term factor;
    const Poly *taken = poly_term(arena, a->items[0]);
    if (divide_terms(a->items[0], b->items[0], &factor)) {
      quotient = poly_add(arena, quotient, poly_term(arena, factor));
      taken = poly_mul(arena, b, poly_term(arena, factor));
    } else {
      *remainder = poly_add(arena, *remainder, taken);
    }
    a = poly_sub(arena, a, taken);
  }
  if (a && b && b->count && *remainder) return quotient;
  return *remainder = NULL;
}

const Poly *poly_divide_exactly(Arena *arena, const Poly *a, const Poly *b) {
  const Poly *remainder, *quotient = poly_divide(arena, a, b, &remainder);
  return quotient && !remainder->count ? quotient : NULL;
}

bool poly_equal(const Poly *a, const Poly *b) {
  if (!a || !b || a->count != b->count) return false;
  for (int i = 0; i < a->count; i++)
    if (a->items[i].coefficient != b->items[i].coefficient || compare_monomials(&a->items[i], &b->items[i]))
      return false;
  return true;
}

int poly_degree(const Poly *a) { return a->count ? a->items[0].degree : 0; }

int64_t poly_constant_term(const Poly *a) {
  return a->count && !a->items[a->count - 1].degree ? a->items[a->count - 1].coefficient : 0;
}

bool poly_is_constant(const Poly *a, int64_t *value) {
  *value = a ? poly_constant_term(a) : 0;
  return a && !poly_degree(a);
}

int64_t poly_content(const Poly *a) {
  int64_t content = 0;
  EACH(term, *a) content = gcd(content, term.coefficient);
  return content;
}
