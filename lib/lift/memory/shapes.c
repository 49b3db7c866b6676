/* Recovers one shape from all references to a container, so that a[i*n + j] means the same element in every loop.
 *
 * The coefficients of the counters suggest strides, and dividing each offset by them gives its subscripts. That is
 * always a correct address. It names elements uniquely only while inner subscripts stay within their rows. */
#include "../lifter.h"
#include "sluice/fortran.h"

#include <stdlib.h>

/* A shorter constant stride is as likely to be a step, and must be proved. */
enum { LIKELY_ROW = 16 };

typedef struct {
  Lifter *lifter;
  ReferenceList references;
  unsigned demands;
  int64_t slide; /* The bytes before the first row. */
  bool has_ghosts;
  bool has_lower_bounds; /* As Fortran has, and C that imitates it. */
} Search;

static const Poly **subscript(const Shape *shape, int reference, int dim) {
  return &shape->subscripts[(ptrdiff_t)reference * MAX_RANK + dim];
}

/* The coefficient, over symbols, of each product of counters and atoms. */
static PolyList coefficients_of(Arena *arena, const Poly *poly) {
  PolyList factors = {0}, coefficients = {0};
  EACH(term, *poly) {
    const Poly *factor = poly_term(arena, term_varying_part(term)), *part = poly_term(arena, term_invariant_part(term));
    if (!poly_degree(factor)) continue;
    int i = 0;
    while (i < factors.count && !poly_equal(factors.items[i], factor)) i++;
    if (i == factors.count) {
      PUSH(arena, factors, factor);
      PUSH(arena, coefficients, part);
    } else {
      coefficients.items[i] = poly_add(arena, coefficients.items[i], part);
    }
  }
  return coefficients;
}

PolyList offset_coefficients(Arena *arena, ReferenceList references) {
  PolyList all = {0};
  EACH(reference, references) {
    PolyList own = coefficients_of(arena, reference->offset);
    EACH(coefficient, own) PUSH(arena, all, coefficient);
  }
  return all;
}

const Poly *primitive_part(Arena *arena, const Poly *poly, bool flip_mixed) {
  bool has_positive = false, has_negative = false;
  EACH(term, *poly)
    if (term.degree) *(term.coefficient > 0 ? &has_positive : &has_negative) = true;
  /* As in high - low + 1. */
  int64_t sign = poly_constant_term(poly) ? poly_constant_term(poly) : poly->items[0].coefficient;
  bool flips = has_positive && has_negative ? flip_mixed != (sign < 0) : has_negative;
  return poly_divide_exactly(arena, poly, poly_constant(arena, flips ? -poly_content(poly) : poly_content(poly)));
}

const Poly *leading_stride(Lifter *lifter, const Reference *reference) {
  const Poly *leading = NULL;
  PolyList coefficients = coefficients_of(lifter->arena, reference->offset);
  EACH(coefficient, coefficients)
    if (poly_degree(coefficient) > (leading ? poly_degree(leading) : 0)) leading = coefficient;
  return leading ? primitive_part(lifter->arena, leading, false) : NULL;
}

/* The greatest divisor that `content` shares with the terms of at least that degree. */
static int64_t leading_content(const Poly *poly, int degree, int64_t content) {
  EACH(term, *poly)
    if (term.degree >= degree) content = gcd(content, term.coefficient);
  return content;
}

/* A chain of symbolic strides, innermost first, in which each divides the next. `attempt` picks among rivals. */
static PolyList stride_chain(Arena *arena, PolyList coefficients, int attempt) {
  PolyList chain = {0};
  for (int degree = 1; degree < MAX_DEGREE; degree++) {
    PolyList rivals = {0};
    EACH(coefficient, coefficients) {
      if (poly_degree(coefficient) != degree) continue;
      const Poly *stride = primitive_part(arena, coefficient, attempt & 1);
      bool is_new = !chain.count || poly_divide_exactly(arena, stride, chain.items[chain.count - 1]);
      EACH(rival, rivals) is_new &= !poly_equal(rival, stride);
      if (is_new) PUSH(arena, rivals, stride);
    }
    if (rivals.count) PUSH(arena, chain, rivals.items[attempt / 2 % rivals.count]);
  }
  for (int i = 0; i < chain.count; i++) {
    int degree = poly_degree(chain.items[i]);
    int64_t content = 0, own = leading_content(chain.items[i], degree, 0);
    EACH(coefficient, coefficients) content = leading_content(coefficient, degree, content);
    /* A row of 2*n - 1 elements has a factor of its own. */
    chain.items[i] = poly_scale(arena, chain.items[i], content % own ? content : content / own);
  }
  return chain;
}

/* Whether the violation depends on a size that spans several rows, such as rows*columns against columns. */
static bool spans_rows(Lifter *lifter, isl_set *domain, isl_set *violation, const Poly *limit) {
  if (!poly_degree(limit)) return false;
  violation = KEEP(lifter->arena, isl_set_gist(COPY(violation), isl_set_params(COPY(domain))));
  limit = primitive_part(lifter->arena, limit, false);
  EACH(symbol, lifter->state->symbols) {
    int position = symbol->product && symbol->id ? isl_set_find_dim_by_id(violation, isl_dim_param, symbol->id) : -1;
    const Poly *rest;
    if (position >= 0 && isl_set_involves_dims(violation, isl_dim_param, position, 1) == isl_bool_true &&
        poly_degree(symbol->product) > poly_degree(limit) &&
        poly_divide(lifter->arena, symbol->product, limit, &rest) && !poly_equal(rest, symbol->product))
      return true;
  }
  return false;
}

/* The values of the symbols for which unit * inner leaves [0, limit - unit]. */
static isl_set *row_violation(Lifter *lifter, isl_set *domain, const Poly *inner, int64_t unit, const Poly *limit) {
  Arena *arena = lifter->arena;
  if (!inner) return NULL;
  const Poly *least = extreme_choice(lifter, inner, false), *most = extreme_choice(lifter, inner, true);
  const Poly *room = poly_sub(arena, limit, poly_scale(arena, poly_add(arena, most, poly_constant(arena, 1)), unit));
  int64_t spare, start;
  if (poly_is_constant(room, &spare) && poly_is_constant(least, &start) && spare >= 0 && start >= 0)
    return KEEP(arena, isl_set_empty(isl_space_params(isl_set_get_space(domain))));
  if (!poly_is_affine(lifter, room) || !poly_is_affine(lifter, least)) return NULL;
  isl_set *below = isl_pw_aff_pos_set(isl_pw_aff_neg(poly_function(lifter, least, set_depth(domain))));
  isl_set *above = isl_pw_aff_pos_set(isl_pw_aff_neg(poly_function(lifter, room, set_depth(domain))));
  return KEEP(arena, isl_set_coalesce(isl_set_params(isl_set_intersect(isl_set_union(below, above), COPY(domain)))));
}

static bool is_likely(Lifter *lifter, isl_set *domain, isl_set *violation, const Poly *inner, const Poly *limit) {
  if (poly_degree(inner) && spans_rows(lifter, domain, violation, limit)) return false;
  /* It must fit long rows too, and not just those of one length. */
  if (poly_degree(limit) && poly_is_affine(lifter, limit)) {
    const Poly *lack = poly_sub(lifter->arena, poly_constant(lifter->arena, 1 << 20), limit);
    isl_set *short_rows = isl_set_params(isl_pw_aff_pos_set(poly_function(lifter, lack, 0)));
    violation = KEEP(lifter->arena, isl_set_union(COPY(violation), short_rows));
  }
  return is_plausible(lifter, domain, violation);
}

/* The whole rows in the part of an affine function that is free of counters. */
static const Poly *rows_in(Lifter *lifter, isl_aff *value, const Poly *extent) {
  if (!aff_is_linear(value)) return NULL;
  isl_aff *fixed = isl_aff_drop_dims(COPY(value), isl_dim_in, 0, isl_aff_dim(value, isl_dim_in));
  const Poly *rest, *offset = state_poly(lifter->state, KEEP(lifter->arena, fixed));
  int64_t length;
  if (offset && poly_is_constant(extent, &length))
    return poly_constant(lifter->arena, poly_constant_term(offset) / length);
  return poly_divide(lifter->arena, offset, extent, &rest);
}

/* The rows that must leave the inner subscript on one piece of its domain, or null. */
static const Poly *surplus_rows(Lifter *lifter, isl_set *where, isl_aff *value, const Poly *inner, const Poly *extent) {
  Arena *arena = lifter->arena;
  const Poly *whole = rows_in(lifter, value, extent), *one = poly_constant(arena, 1), *likely = NULL;
  const Poly *candidates[] = {poly_constant(arena, 0), whole, poly_add(arena, whole, one), poly_sub(arena, whole, one)};
  for (int i = 0; i < LENGTH(candidates); i++) {
    const Poly *moved = poly_sub(arena, inner, poly_mul(arena, candidates[i], extent));
    isl_set *violation = row_violation(lifter, where, moved, 1, extent);
    if (violation && set_is_empty(violation)) return candidates[i];
    if (violation && !likely && is_likely(lifter, where, violation, moved, extent)) likely = candidates[i];
  }
  return likely;
}

static PieceList pieces_of(Lifter *lifter, const Poly *poly, int depth) {
  if (!poly_is_affine(lifter, poly)) poly = poly_constant(lifter->arena, 0);
  return pw_aff_pieces(lifter->arena, KEEP(lifter->arena, poly_function(lifter, poly, depth)));
}

/* In `y == 0 ? k : k - width` only one piece lies in another row. This moves the rows of each piece by themselves. */
static void settle_pieces(Lifter *lifter, isl_set *domain, const Poly **outer, const Poly **inner, const Poly *extent) {
  enum { MAX_PIECES = 16 };
  Arena *arena = lifter->arena;
  if (!poly_is_affine(lifter, *inner) || (!poly_has_atoms(*inner) && !poly_has_atoms(*outer))) return;
  isl_set *violation = row_violation(lifter, domain, *inner, 1, extent);
  if (!violation || set_is_empty(violation) ||
      (poly_degree(extent) && is_likely(lifter, domain, violation, *inner, extent) && !poly_has_atoms(*inner)))
    return;
  PieceList own = pieces_of(lifter, *inner, set_depth(domain)), others = pieces_of(lifter, *outer, set_depth(domain));
  if (own.count * others.count > MAX_PIECES) return;
  const Poly *new_outer = *outer, *new_inner = *inner, *common = NULL;
  bool is_uniform = true;
  EACH(piece, own)
    EACH(other, others) {
      isl_set *both = KEEP(arena, isl_set_intersect(COPY(piece.where), COPY(other.where)));
      isl_set *where = KEEP(arena, isl_set_intersect(COPY(both), COPY(domain)));
      const Poly *rows =
          where && !set_is_empty(where) ? surplus_rows(lifter, where, piece.value, *inner, extent) : NULL;
      if (!rows) continue;
      is_uniform &= !common || poly_equal(common, rows);
      common = rows;
      if (!rows->count) continue;
      new_outer = poly_add(arena, new_outer, only_within(lifter, both, rows));
      new_inner = poly_sub(arena, new_inner, only_within(lifter, both, poly_mul(arena, rows, extent)));
    }
  if (is_uniform) {
    new_outer = poly_add(arena, *outer, common);
    new_inner = poly_sub(arena, *inner, poly_mul(arena, common, extent));
  }
  if (!new_outer || !new_inner) return;
  *outer = new_outer;
  *inner = new_inner;
}

/* A subscript in its domain. A long body has the same few again and again. */
typedef struct {
  isl_set *domain;
  const Poly *subscript;
} Placed;

typedef VEC(Placed) PlacedList;

static bool is_listed(PlacedList list, isl_set *domain, const Poly *wanted) {
  EACH(placed, list)
    if (placed.domain == domain && poly_equal(placed.subscript, wanted)) return true;
  return false;
}

/* Moves whole rows between dimensions `dim` and `dim - 1` until each inner subscript can lie within its row. */
static bool settle_dimension(const Search *search, Shape *shape, int dim, bool needs_proof) {
  static const int moves[] = {0, 1, -1, 2, -2};
  Lifter *lifter = search->lifter;
  Arena *arena = lifter->arena;
  const Poly *extent = poly_divide_exactly(arena, shape->stride[dim - 1], shape->stride[dim]);
  shape->extent[dim] = extent;
  for (int r = 0; extent && r < search->references.count; r++)
    settle_pieces(lifter, search->references.items[r]->domain, subscript(shape, r, dim - 1), subscript(shape, r, dim),
                  extent);
  if (!(search->demands & SHAPE_STRICT)) return true;
  int64_t unit = 1;
  if (!extent && !poly_is_constant(shape->stride[dim], &unit)) return false;
  const Poly *limit = extent ? extent : shape->stride[dim - 1];
  PlacedList settled = {0};
  for (int r = 0; r < search->references.count; r++) {
    isl_set *domain = search->references.items[r]->domain;
    const Poly **inner = subscript(shape, r, dim), **outer = subscript(shape, r, dim - 1);
    if (is_listed(settled, domain, *inner)) continue;
    if (!extreme_choice(lifter, *inner, true)) {
      if (needs_proof || !extent || search->demands & SHAPE_FLAT) return false;
      continue;
    }
    int move = 0;
    for (; move < (extent ? LENGTH(moves) : 1); move++) {
      const Poly *moved = poly_add(arena, *inner, poly_scale(arena, limit, moves[move]));
      isl_set *violation = row_violation(lifter, domain, moved, unit, limit);
      if (!violation) return false;
      bool is_proved = set_is_empty(violation);
      if (!is_proved && (needs_proof || !is_likely(lifter, domain, violation, moved, limit))) continue;
      if (!is_proved) PUSH(arena, shape->violations, violation);
      *inner = moved;
      *outer = poly_sub(arena, *outer, poly_constant(arena, moves[move]));
      break;
    }
    if (move == (extent ? LENGTH(moves) : 1) || !*outer) return false;
    if (!move) PUSH(arena, settled, (Placed){domain, *inner});
  }
  return true;
}

static bool mentions(const Poly *poly, int variable) {
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++)
      if (term.variables[i] == variable) return true;
  return false;
}

static bool counts_down(const Poly *offset) {
  EACH(term, *offset)
    if (term.coefficient < 0 && term_varying_part(term).degree && term_invariant_part(term).degree) return true;
  return false;
}

/* What all offsets have in common, and no subscript should carry. */
static const Poly *common_offset(const Search *search, PolyList chain, int bytes) {
  Arena *arena = search->lifter->arena;
  const Poly *first = search->references.items[0]->offset;
  const Poly *common =
      poly_constant(arena, search->slide ? search->slide : (poly_constant_term(first) % bytes + bytes) % bytes);
  EACH(term, *first) {
    bool is_common = search->demands & SHAPE_MAY_SHIFT && term.degree && !term_varying_part(term).degree;
    bool is_in_way =
        term.degree > 1 || term.coefficient % bytes || (chain.count && !mentions(chain.items[0], term.variables[0]));
    EACH(reference, search->references) {
      const Poly *without = poly_sub(arena, reference->offset, poly_term(arena, term));
      is_common = is_common && without && without->count == reference->offset->count - 1;
    }
    /* A loop that counts down starts so many rows in. */
    bool is_start = counts_down(first) && chain.count &&
                    poly_divide_exactly(arena, poly_term(arena, term), chain.items[chain.count - 1]);
    if (is_common && is_in_way && !is_start) common = poly_add(arena, common, poly_term(arena, term));
  }
  return common;
}

bool has_symbolic_coefficient(const Poly *poly) {
  EACH(term, *poly)
    if (term_varying_part(term).degree && term_invariant_part(term).degree) return true;
  return false;
}

bool is_bent(ReferenceList references, const Shape *shape) {
  for (int r = 0; r < references.count; r++)
    for (int d = 0; d < shape->rank; d++)
      if (has_symbolic_coefficient(*subscript(shape, r, d))) return true;
  return false;
}

/* Dividing i - low by high - low + 1 may leave i - high - 1, and one row too many. */
static void count_from_lower_bound(const Search *search, Shape *shape, int dim) {
  Arena *arena = search->lifter->arena;
  const Poly *extent = poly_divide_exactly(arena, shape->stride[dim - 1], shape->stride[dim]);
  const Term *high = NULL, *low = NULL;
  for (int i = 0; extent && i < extent->count; i++)
    if (extent->items[i].degree == 1) *(extent->items[i].coefficient > 0 ? &high : &low) = &extent->items[i];
  for (int r = 0; high && low && r < search->references.count; r++) {
    const Poly **inner = subscript(shape, r, dim), **outer = subscript(shape, r, dim - 1);
    const Poly *moved = poly_add(arena, *inner, extent), *row = poly_sub(arena, *outer, poly_constant(arena, 1));
    if (!moved || !row || !mentions(*inner, high->variables[0]) || mentions(moved, high->variables[0])) continue;
    *inner = moved;
    *outer = row;
  }
}

/* A pointer to the first inner cell of a grid has ghost cells before it. The rows then begin with those. */
static void include_ghosts(const Search *search, Shape *shape, int dim) {
  enum { MAX_GHOSTS = 8 };
  Arena *arena = search->lifter->arena;
  int64_t ghosts = 0;
  for (int r = 0; r < search->references.count; r++) {
    const Poly *inner = *subscript(shape, r, dim);
    if (!poly_is_invariant(inner)) ghosts = MAX(ghosts, -poly_constant_term(inner));
  }
  if (ghosts > MAX_GHOSTS) return;
  shape->offset = poly_sub(arena, shape->offset, poly_scale(arena, shape->stride[dim], ghosts));
  for (int r = 0; r < search->references.count; r++)
    *subscript(shape, r, dim) = poly_add(arena, *subscript(shape, r, dim), poly_constant(arena, ghosts));
}

static Shape divide_by_chain(const Search *search, PolyList chain, int bytes) {
  Arena *arena = search->lifter->arena;
  Shape shape = {chain.count + 1, .offset = common_offset(search, chain, bytes)};
  shape.subscripts = NEW_ARRAY(arena, const Poly *, search->references.count *MAX_RANK);
  for (int d = 0; d < shape.rank; d++)
    shape.stride[d] = d < chain.count ? chain.items[chain.count - 1 - d] : poly_constant(arena, bytes);
  for (int r = 0; r < search->references.count; r++) {
    const Poly *rest = poly_sub(arena, search->references.items[r]->offset, shape.offset);
    for (int d = 0; d < shape.rank; d++) {
      const Poly *quotient = poly_divide(arena, rest, shape.stride[d], &rest);
      if (!quotient || (chain.count && has_symbolic_coefficient(quotient))) return (Shape){0};
      *subscript(&shape, r, d) = quotient;
    }
    if (rest->count) return (Shape){0};
  }
  if (search->has_lower_bounds || is_fortran(scratch_source(search->lifter->scratch)))
    anchor_subscripts(search->lifter, search->references, &shape);
  for (int d = shape.rank - 1; d > 0; d--) {
    count_from_lower_bound(search, &shape, d);
    if (search->has_ghosts) include_ghosts(search, &shape, d);
    if (!shape.offset || !settle_dimension(search, &shape, d, false)) return (Shape){0};
  }
  return shape;
}

/* The shape with dimension `dim` cut into rows of a constant length, or one of rank 0. */
static Shape cut_dimension(const Search *search, const Shape *whole, int dim, int64_t length) {
  Arena *arena = search->lifter->arena;
  Shape shape = *whole;
  shape.rank++;
  shape.subscripts = NEW_ARRAY(arena, const Poly *, search->references.count *MAX_RANK);
  shape.violations = (SetList){0};
  EACH(violation, whole->violations) PUSH(arena, shape.violations, violation);
  for (int d = shape.rank - 1; d > dim; d--) {
    shape.stride[d] = whole->stride[d - 1];
    shape.extent[d] = whole->extent[d - 1];
  }
  shape.stride[dim] = poly_scale(arena, whole->stride[dim], length);
  shape.extent[dim] = poly_divide_exactly(arena, whole->extent[dim], poly_constant(arena, length));
  if (!shape.stride[dim] || (whole->extent[dim] && !shape.extent[dim])) return (Shape){0};
  bool has_inner = false, walks_row = false;
  for (int r = 0; r < search->references.count; r++) {
    for (int d = 0; d < shape.rank; d++) *subscript(&shape, r, d) = *subscript(whole, r, d - (d > dim));
    const Poly *old = *subscript(whole, r, dim), *outer = poly_constant(arena, 0);
    EACH(term, *old) {
      term.coefficient = (term.coefficient + (term.coefficient < 0 ? -(length - 1) / 2 : (length - 1) / 2)) / length;
      outer = poly_add(arena, outer, poly_term(arena, term));
    }
    const Poly *inner = poly_sub(arena, old, poly_scale(arena, outer, length));
    if (!inner) return (Shape){0};
    has_inner |= inner->count > 0;
    walks_row |= !poly_is_invariant(inner);
    *subscript(&shape, r, dim) = outer;
    *subscript(&shape, r, dim + 1) = inner;
  }
  /* Constant places in a long row are the fields of a record, which matter only if it is written. */
  bool is_record = length < LIKELY_ROW || !walks_row;
  if (length >= LIKELY_ROW && !walks_row && !(search->demands & SHAPE_STRICT)) return (Shape){0};
  return has_inner && settle_dimension(search, &shape, dim + 1, is_record) ? shape : (Shape){0};
}

typedef struct {
  int64_t length;
  int votes;
} Candidate;

static int compare_candidates(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  /* The coefficient of a diagonal is one more than a row, so it is odd more often. */
  if (a->votes == b->votes && llabs(a->length - b->length) == 1) return (int)(a->length % 2 - b->length % 2);
  return a->votes != b->votes ? b->votes - a->votes : (a->length > b->length) - (a->length < b->length);
}

static Shape cut_constant_rows(const Search *search, Shape shape) {
  enum { MAX_SOURCE_RANK = 6, MAX_TRIES = 3 };
  for (int dim = shape.rank - 1; dim >= 0 && shape.rank < MAX_SOURCE_RANK; dim--) {
    VEC(Candidate) candidates = {0};
    for (int r = 0; r < search->references.count; r++) {
      PolyList coefficients = coefficients_of(search->lifter->arena, *subscript(&shape, r, dim));
      EACH(coefficient, coefficients) {
        int64_t length;
        if (!poly_is_constant(coefficient, &length) ||
            llabs(length) < (search->demands & SHAPE_STRICT ? 2 : LIKELY_ROW))
          continue;
        int i = 0;
        while (i < candidates.count && candidates.items[i].length != llabs(length)) i++;
        if (i == candidates.count) PUSH(search->lifter->arena, candidates, (Candidate){llabs(length), 0});
        candidates.items[i].votes += coefficients.count;
      }
    }
    if (candidates.count) qsort(candidates.items, (size_t)candidates.count, sizeof(Candidate), compare_candidates);
    for (int i = 0; i < MIN(candidates.count, MAX_TRIES); i++) {
      Shape cut = cut_dimension(search, &shape, dim, candidates.items[i].length);
      if (!cut.rank) continue;
      shape = cut;
      dim += 2; /* Both halves may have rows of their own. */
      break;
    }
  }
  return shape;
}

static Shape divide_by_some_chain(Search search, PolyList coefficients, int bytes) {
  enum { ATTEMPTS = 6 };
  Lifter *lifter = search.lifter;
  PolyList tried = {0};
  Shape shape = {0};
  for (int attempt = 0; attempt < ATTEMPTS && !shape.rank; attempt++) {
    PolyList chain = stride_chain(lifter->arena, coefficients, attempt);
    bool is_new = false;
    EACH(stride, chain) {
      bool is_old = false;
      EACH(old, tried) is_old |= poly_equal(old, stride);
      is_new |= !is_old;
      PUSH(lifter->arena, tried, stride);
    }
    if (is_new) shape = divide_by_chain(&search, chain, bytes);
  }
  return shape;
}

static Shape search_shape(Search search, int bytes) {
  Lifter *lifter = search.lifter;
  ReferenceList references = search.references;
  PolyList coefficients = offset_coefficients(lifter->arena, references);
  PolyList with_planes = coefficients;
  EACH(reference, references) {
    const Poly *distance = distance_of_planes(lifter, references.items[0], reference);
    if (distance) PUSH(lifter->arena, with_planes, distance);
  }
  Shape shape = with_planes.count > coefficients.count ? divide_by_some_chain(search, with_planes, bytes) : (Shape){0};
  if (!shape.rank) shape = divide_by_some_chain(search, coefficients, bytes);
  if (!shape.rank && search.demands == (SHAPE_STRICT | SHAPE_MAY_SHIFT)) {
    Search padded = {lifter, references, search.demands, .has_ghosts = true};
    Search bounded = {lifter, references, search.demands, .has_lower_bounds = true};
    shape = divide_by_some_chain(padded, coefficients, bytes);
    if (!shape.rank) shape = divide_by_some_chain(bounded, coefficients, bytes);
  }
  if (!shape.rank) shape = divide_by_chain(&search, (PolyList){0}, bytes);
  return shape.rank ? cut_constant_rows(&search, shape) : shape;
}

/* A member begins anywhere in its object. It is taken to begin with the first element that its loops touch. */
static Shape shape_of_member(Lifter *lifter, ReferenceList references, int bytes, unsigned demands) {
  int64_t start = INT64_MAX;
  EACH(reference, references) start = MIN(start, first_byte(lifter, reference));
  Shape shape = search_shape((Search){lifter, references, demands, .slide = start}, bytes);
  return shape.rank ? shape : search_shape((Search){lifter, references, .demands = demands}, bytes);
}

Shape find_shape(Lifter *lifter, ReferenceList references, int bytes, unsigned demands) {
  enum { MAX_SLIDES = 4 };
  if (references.items[0]->member) return shape_of_member(lifter, references, bytes, demands);
  Shape best = search_shape((Search){lifter, references, .demands = demands}, bytes);
  int64_t tried[MAX_SLIDES];
  int count = 0, most = 0;
  bool are_all_moved = demands & SHAPE_MAY_SLIDE;
  EACH(reference, references) {
    most = MAX(most, coefficients_of(lifter->arena, reference->offset).count);
    are_all_moved &= poly_constant_term(reference->offset) > 0 || !reference->is_write || reference->is_padded;
  }
  /* An array that begins inside its allocation is most likely written at its own subscripts. */
  EACH(reference, references) {
    int64_t slide = poly_constant_term(reference->offset);
    bool is_new = are_all_moved && best.rank < most && reference->is_write && slide && count < MAX_SLIDES;
    for (int i = 0; i < count; i++) is_new &= tried[i] != slide;
    if (!is_new) continue;
    Shape shape = search_shape((Search){lifter, references, demands, .slide = tried[count++] = slide}, bytes);
    if (shape.rank > best.rank) best = shape;
  }
  return best;
}

unsigned private_demands(const Lifter *lifter, ReferenceList references) {
  EACH(reference, references)
    if (poly_has_data(lifter, reference->offset) || isl_set_is_bounded(reference->domain) != isl_bool_true) return 0;
  return SHAPE_MAY_SHIFT | SHAPE_MAY_SLIDE;
}
