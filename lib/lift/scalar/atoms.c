/* The variables of the lifter's polynomials, and their translation to isl. */
#include "../lifter.h"

#include <math.h>

/* isl computes with unbounded integers, and the generated code with 64 bits and no wrapping. So a function is affine
 * only if its magnitude is bounded, given that symbols and trip counts are under SYMBOL_LIMIT. The other half of the
 * range is left to its constant. */
#define MAX_MAGNITUDE 0x1p62
#define MAX_COEFFICIENT ((int64_t)1 << 21)

static const Atom *atom_of(const Lifter *lifter, int variable) {
  return variable >= FIRST_ATOM ? &lifter->atoms.items[variable - FIRST_ATOM] : NULL;
}

const Poly *counter_poly(Lifter *lifter, int dim) { return poly_variable(lifter->arena, FIRST_COUNTER + dim); }

static const Poly *add_atom(Lifter *lifter, Atom atom) {
  PUSH(lifter->arena, lifter->atoms, atom);
  return poly_variable(lifter->arena, FIRST_ATOM + lifter->atoms.count - 1);
}

static double symbol_bound(const Symbol *symbol) {
  return symbol ? MIN(ldexp(1, symbol->type.bits - 1), (double)SYMBOL_LIMIT) : 0;
}

static double counter_bound(const Lifter *lifter, int dim) { return lifter->origin_bounds[dim] + (double)SYMBOL_LIMIT; }

static double magnitude(__isl_take isl_val *value) {
  double result = value ? fabs(isl_val_get_d(value)) : 0;
  isl_val_free(value);
  return result;
}

/* Infinite if a numerator in it is too large. */
static double aff_bound(const Lifter *lifter, isl_aff *aff) {
  Arena *arena = lifter->arena;
  isl_space *space = KEEP(arena, isl_aff_get_domain_space(aff));
  double bound = magnitude(isl_aff_get_constant_val(aff));
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_param); i++)
    bound += magnitude(isl_aff_get_coefficient_val(aff, isl_dim_param, i)) *
             symbol_bound(isl_id_get_user(KEEP(arena, isl_space_get_dim_id(space, isl_dim_param, i))));
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_in); i++)
    bound += magnitude(isl_aff_get_coefficient_val(aff, isl_dim_in, i)) * counter_bound(lifter, i);
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_div); i++) {
    double factor = magnitude(isl_aff_get_coefficient_val(aff, isl_dim_div, i));
    if (factor > 0) bound += factor * (aff_bound(lifter, KEEP(arena, isl_aff_get_div(aff, i))) + 1);
  }
  return bound * magnitude(isl_aff_get_denominator_val(aff)) <= MAX_MAGNITUDE ? bound : INFINITY;
}

const Poly *function_atom(Lifter *lifter, isl_pw_aff *function) {
  if (!function) return NULL;
  int depth = isl_pw_aff_dim(function, isl_dim_in);
  while (function && depth && !pw_aff_uses_dim(function, depth - 1))
    function = isl_pw_aff_drop_dims(function, isl_dim_in, --depth, 1);
  function = KEEP(lifter->arena, isl_pw_aff_coalesce(function));
  for (int i = 0; i < lifter->atoms.count; i++) {
    Atom atom = lifter->atoms.items[i];
    if (atom.function && atom.depth == depth && isl_pw_aff_plain_is_equal(atom.function, function) == isl_bool_true)
      return poly_variable(lifter->arena, FIRST_ATOM + i);
  }
  double bound = 0;
  PieceList pieces = pw_aff_pieces(lifter->arena, function);
  EACH(piece, pieces) bound = fmax(bound, aff_bound(lifter, piece.value));
  return function && bound <= MAX_MAGNITUDE ? add_atom(lifter, (Atom){function, .depth = depth, .bound = bound}) : NULL;
}

const Poly *data_atom(Lifter *lifter, LLVMValueRef value) {
  for (int i = 0; i < lifter->atoms.count; i++)
    if (lifter->atoms.items[i].value == value) return poly_variable(lifter->arena, FIRST_ATOM + i);
  int depth = 0;
  const Block *block = cfg_block_of(lifter->cfg, value);
  for (const Loop *loop = block->loop;
       loop && table_get(&lifter->inside, loop->header->ref) && loop->header->ref != lifter->region->entry;
       loop = loop->parent)
    depth++;
  EACH(loop, lifter->loops)
    if (loop->rows && loop_contains(loop->loop, block)) depth += loop->rows->counters - 1;
  return add_atom(lifter, (Atom){.value = value, .depth = depth});
}

static int varying_degree(Term term) {
  int degree = 0;
  while (degree < MIN(term.degree, MAX_DEGREE) && term.variables[degree] >= FIRST_COUNTER) degree++;
  return degree;
}

Term term_varying_part(Term term) {
  term.coefficient = 1;
  term.degree = varying_degree(term);
  return term;
}

Term term_invariant_part(Term term) {
  int skipped = varying_degree(term);
  term.degree -= skipped;
  memmove(term.variables, term.variables + skipped, sizeof(int) * (size_t)term.degree);
  return term;
}

bool poly_is_invariant(const Poly *poly) {
  EACH(term, *poly)
    if (varying_degree(term)) return false;
  return true;
}

bool poly_has_atoms(const Poly *poly) {
  EACH(term, *poly)
    if (term.degree && term.variables[0] >= FIRST_ATOM) return true;
  return false;
}

static bool term_has_data(const Lifter *lifter, Term term) {
  for (int i = 0; i < MIN(term.degree, MAX_DEGREE); i++)
    if (atom_of(lifter, term.variables[i]) && atom_of(lifter, term.variables[i])->value) return true;
  return false;
}

bool has_inner_atom(const Lifter *lifter, const Poly *poly, int dim) {
  for (int t = 0; poly && t < poly->count; t++)
    for (int i = 0; i < poly->items[t].degree; i++) {
      int atom = poly->items[t].variables[i] - FIRST_ATOM;
      if (atom >= 0 && lifter->atoms.items[atom].function && lifter->atoms.items[atom].depth > dim) return true;
    }
  return false;
}

bool poly_has_data(const Lifter *lifter, const Poly *poly) {
  EACH(term, *poly)
    if (term_has_data(lifter, term)) return true;
  return false;
}

static double term_bound(const Lifter *lifter, Term term) {
  int variable = term.variables[0];
  double factor = !term.degree                ? 1
                  : term.degree > 1           ? (double)SYMBOL_LIMIT
                  : variable >= FIRST_ATOM    ? atom_of(lifter, variable)->bound
                  : variable >= FIRST_COUNTER ? counter_bound(lifter, variable - FIRST_COUNTER)
                                              : symbol_bound(lifter->state->symbols.items[variable]);
  return fabs((double)term.coefficient) * factor;
}

double poly_bound(const Lifter *lifter, const Poly *poly) {
  double bound = 0;
  EACH(term, *poly) bound += term_bound(lifter, term);
  return bound;
}

bool poly_is_affine(const Lifter *lifter, const Poly *poly) {
  if (!poly) return false;
  double bound = 0;
  EACH(term, *poly) {
    if (!term.degree) continue;
    if (term.coefficient >= MAX_COEFFICIENT || term.coefficient <= -MAX_COEFFICIENT) return false;
    if (term_has_data(lifter, term) || (varying_degree(term) && term.degree > 1)) return false;
    bound += term_bound(lifter, term);
  }
  return bound <= MAX_MAGNITUDE;
}

bool term_is_affine(const Lifter *lifter, Term term) { return poly_is_affine(lifter, &(Poly){&term, 1}); }

int poly_depth(const Lifter *lifter, const Poly *poly) {
  int depth = 0;
  EACH(term, *poly)
    for (int i = 0; i < varying_degree(term); i++) {
      const Atom *atom = atom_of(lifter, term.variables[i]);
      depth = MAX(depth, atom ? atom->depth : term.variables[i] - FIRST_COUNTER + 1);
    }
  return depth;
}

isl_pw_aff *poly_function(Lifter *lifter, const Poly *poly, int depth) {
  State *state = lifter->state;
  /* The number of an iteration is affine, except in a loop over rows. */
  EACH(term, *poly)
    if (varying_degree(term) && term.degree > 1) give_up_rows(lifter);
  const Poly *invariant = poly_constant(lifter->arena, 0);
  EACH(term, *poly)
    if (!varying_degree(term)) invariant = poly_add(lifter->arena, invariant, poly_term(lifter->arena, term));
  isl_aff *aff = state_affine(state, invariant, depth);
  EACH(term, *poly)
    if (varying_degree(term) && !atom_of(lifter, term.variables[0]))
      aff = isl_aff_set_coefficient_val(aff, isl_dim_in, term.variables[0] - FIRST_COUNTER,
                                        isl_val_int_from_si(state->isl, term.coefficient));
  isl_pw_aff *function = isl_pw_aff_from_aff(aff);
  EACH(term, *poly) {
    const Atom *atom = term.degree ? atom_of(lifter, term.variables[0]) : NULL;
    if (!atom) continue;
    isl_pw_aff *part = isl_pw_aff_add_dims(COPY(atom->function), isl_dim_in, MAX(0, depth - atom->depth));
    function = isl_pw_aff_add(function, isl_pw_aff_scale_val(part, isl_val_int_from_si(state->isl, term.coefficient)));
  }
  return function;
}

isl_set *points_before(Lifter *lifter, int dim, const Poly *const *limits, int count) {
  int depth = dim + count;
  isl_set *before = isl_set_empty(state_space(lifter->state, depth));
  for (int i = count - 1; i >= 0; i--) {
    isl_pw_aff *lead = poly_function(lifter, poly_sub(lifter->arena, limits[i], counter_poly(lifter, dim + i)), depth);
    before = isl_set_intersect(before, isl_pw_aff_zero_set(COPY(lead)));
    before = isl_set_union(before, isl_pw_aff_pos_set(lead));
  }
  return before;
}

/* One piece for each value of a quotient that has few on the domain, and a long period. Null if there is none. */
static __isl_give isl_pw_aff *unwrap(Lifter *lifter, Piece piece, isl_set *domain) {
  enum { LONG_PERIOD = 16, FEW_VALUES = 3 };
  Arena *arena = lifter->arena;
  for (int i = 0; i < isl_aff_dim(piece.value, isl_dim_div); i++) {
    isl_aff *fraction = KEEP(arena, isl_aff_get_div(piece.value, i)),
            *quotient = KEEP(arena, isl_aff_floor(COPY(fraction)));
    isl_set *where = KEEP(arena, isl_set_intersect(COPY(piece.where), COPY(domain)));
    int64_t period, factor, least, most;
    if (!val_to_int(isl_aff_get_denominator_val(fraction), &period) || period < LONG_PERIOD ||
        !val_to_int(isl_aff_get_coefficient_val(piece.value, isl_dim_div, i), &factor) || !factor ||
        !val_to_int(isl_set_min_val(where, quotient), &least) || !val_to_int(isl_set_max_val(where, quotient), &most) ||
        most - least >= FEW_VALUES)
      continue;
    isl_pw_aff *pieces = NULL;
    for (int64_t value = most; value >= least; value--) {
      isl_aff *constant = aff_constant(isl_aff_get_domain_space(fraction), value);
      isl_pw_aff *own = isl_pw_aff_from_aff(
          isl_aff_add(COPY(piece.value), aff_scale(isl_aff_sub(COPY(constant), COPY(quotient)), factor)));
      isl_set *is_next = isl_aff_ge_set(COPY(fraction), isl_aff_add_constant_si(constant, 1));
      pieces = value == most ? own : isl_pw_aff_cond(isl_set_indicator_function(COPY(is_next)), pieces, own);
      isl_set_free(is_next);
    }
    return isl_pw_aff_intersect_domain(pieces, COPY(piece.where));
  }
  return NULL;
}

const Poly *simplest_subscript(Lifter *lifter, const Poly *poly, isl_set *domain) {
  Arena *arena = lifter->arena;
  if (!poly_is_affine(lifter, poly) || !poly_has_atoms(poly)) return poly;
  isl_pw_aff *simple =
      isl_pw_aff_empty(isl_space_add_dims(isl_space_from_domain(isl_set_get_space(domain)), isl_dim_out, 1));
  PieceList pieces = pw_aff_pieces(arena, KEEP(arena, poly_function(lifter, poly, set_depth(domain))));
  bool is_unwrapped = false;
  EACH(piece, pieces) {
    if (set_was_empty(isl_set_intersect(COPY(piece.where), COPY(domain)))) continue;
    isl_pw_aff *own = unwrap(lifter, piece, domain);
    is_unwrapped |= own != NULL;
    simple = isl_pw_aff_union_add(simple, own ? own : isl_pw_aff_alloc(COPY(piece.where), COPY(piece.value)));
  }
  simple = KEEP(arena, isl_pw_aff_coalesce(simple));
  if (isl_pw_aff_n_piece(simple) < 1 || (!is_unwrapped && pieces.count == 1)) return poly;
  const Poly *atom = function_atom(lifter, isl_pw_aff_coalesce(isl_pw_aff_gist(COPY(simple), COPY(domain))));
  return poly_is_affine(lifter, atom) ? atom : poly;
}
