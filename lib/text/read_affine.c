/* Reads affine functions and conditions: `2*i + n*m - 1`, `floor(i/4)`, `(i >= n ? 0 : i)`, `i >= 1 && n > i`. */
#include "reader.h"

static isl_pw_aff *function_of(Reader *reader, __isl_take isl_aff *aff) {
  return KEEP(reader->arena, isl_pw_aff_from_aff(aff));
}

/* Null unless it is a polynomial in symbols. */
static const Poly *poly_of(Reader *reader, isl_pw_aff *function) {
  return state_poly(reader->state, KEEP(reader->arena, pw_aff_single(function)));
}

static isl_pw_aff *read_number(Reader *reader) {
  size_t length = strspn(reader->at, "0123456789");
  isl_val *value =
      isl_val_read_from_str(reader->state->isl, arena_format(reader->arena, "%.*s", (int)length, reader->at));
  reader->at += length;
  return function_of(
      reader, isl_aff_val_on_domain(isl_local_space_from_space(state_space(reader->state, reader->depth)), value));
}

static isl_pw_aff *read_variable(Reader *reader) {
  const char *start = here(reader);
  if (*start != '"' && !plain_name_length(start)) fail_expected(reader, "a number, a counter or a symbol");
  Binding binding = read_binding(reader);
  if (binding.container || binding.callee || binding.value ||
      (binding.symbol && binding.symbol->type.kind == TYPE_FLOAT))
    fail_at(reader, start, "'%s' is no counter or integer symbol, so this is not affine", binding.name);
  if (!binding.symbol) return function_of(reader, state_counter(reader->state, reader->depth, binding.dim));
  return function_of(reader,
                     state_affine(reader->state, poly_variable(reader->arena, binding.symbol->index), reader->depth));
}

/* Whether a `?` comes before the end of the operand. */
static bool is_choice(Reader *reader) {
  const char *start = here(reader);
  int open = 0;
  while (!is_at_end(reader) && (open || !strchr("?:)", *reader->at)))
    if (!accept_name(reader)) open += (*reader->at == '(') - (*reader->at == ')'), reader->at++;
  bool has_question = *reader->at == '?';
  reader->at = start;
  return has_question;
}

static isl_pw_aff *read_choice(Reader *reader) {
  if (!is_choice(reader)) return read_affine(reader);
  descend(reader);
  isl_set *condition = read_condition(reader);
  expect(reader, "?");
  isl_pw_aff *yes = read_affine(reader);
  expect(reader, ":");
  isl_pw_aff *no = read_choice(reader);
  reader->nesting--;
  return KEEP(reader->arena, isl_pw_aff_cond(isl_set_indicator_function(COPY(condition)), COPY(yes), COPY(no)));
}

static isl_pw_aff *read_floor(Reader *reader) {
  bool was_in_floor = reader->is_in_floor;
  reader->is_in_floor = true;
  isl_pw_aff *quotient = read_affine(reader);
  reader->is_in_floor = was_in_floor;
  return KEEP(reader->arena, isl_pw_aff_floor(COPY(quotient)));
}

static isl_pw_aff *read_extremum(Reader *reader, bool is_max) {
  isl_pw_aff *extremum = read_affine(reader);
  while (accept(reader, ",")) {
    isl_pw_aff *next = read_affine(reader);
    extremum = KEEP(reader->arena, (is_max ? isl_pw_aff_max : isl_pw_aff_min)(COPY(extremum), COPY(next)));
  }
  return extremum;
}

static isl_pw_aff *read_factor(Reader *reader) {
  if (strspn(here(reader), "0123456789")) return read_number(reader);
  descend(reader);
  isl_pw_aff *inner = accept(reader, "(")        ? read_choice(reader)
                      : accept(reader, "floor(") ? read_floor(reader)
                      : accept(reader, "min(")   ? read_extremum(reader, false)
                      : accept(reader, "max(")   ? read_extremum(reader, true)
                                                 : NULL;
  reader->nesting--;
  if (!inner) return read_variable(reader);
  expect(reader, ")");
  return inner;
}

/* A product of symbols is a symbol itself. */
static isl_pw_aff *multiply(Reader *reader, isl_pw_aff *a, isl_pw_aff *b, const char *at) {
  if (isl_pw_aff_is_cst(a) == isl_bool_true || isl_pw_aff_is_cst(b) == isl_bool_true)
    return KEEP(reader->arena, isl_pw_aff_mul(COPY(a), COPY(b)));
  const Poly *product = poly_mul(reader->arena, poly_of(reader, a), poly_of(reader, b));
  if (!product) fail_at(reader, at, "this product is not affine");
  return function_of(reader, state_affine(reader->state, product, reader->depth));
}

static isl_pw_aff *divide(Reader *reader, isl_pw_aff *dividend, const char *at) {
  if (*at == '/' && !reader->is_in_floor) fail_at(reader, at, "an affine quotient is written floor(a/b)");
  const char *start = here(reader);
  isl_aff *divisor = strspn(start, "0123456789") ? pw_aff_single(read_number(reader)) : NULL;
  isl_val *value = isl_aff_get_constant_val(KEEP(reader->arena, divisor));
  if (isl_val_is_pos(value) != isl_bool_true) {
    isl_val_free(value);
    fail_at(reader, start, "an affine divisor must be a positive number");
  }
  return KEEP(reader->arena, (*at == '/' ? isl_pw_aff_scale_down_val : isl_pw_aff_mod_val)(COPY(dividend), value));
}

isl_pw_aff *read_affine_product(Reader *reader) {
  isl_pw_aff *product = read_factor(reader);
  for (const char *at; *(at = here(reader)) && strchr("*/%", *at);) {
    reader->at++;
    product = *at == '*' ? multiply(reader, product, read_factor(reader), at) : divide(reader, product, at);
  }
  return product;
}

isl_pw_aff *read_affine(Reader *reader) {
  isl_pw_aff *sum = function_of(reader, aff_constant(state_space(reader->state, reader->depth), 0));
  bool is_negative = accept(reader, "-");
  do {
    isl_pw_aff *summand = read_affine_product(reader);
    sum = KEEP(reader->arena, (is_negative ? isl_pw_aff_sub : isl_pw_aff_add)(COPY(sum), COPY(summand)));
  } while ((is_negative = accept(reader, "-")) || accept(reader, "+"));
  return sum;
}

const Poly *read_poly(Reader *reader) {
  const char *start = here(reader);
  const Poly *poly = poly_of(reader, read_affine(reader));
  if (!poly) fail_at(reader, start, "this is no polynomial in the symbols");
  return poly;
}

static isl_set *read_comparison(Reader *reader) {
  static const struct {
    const char *token;
    isl_set *(*holds)(isl_pw_aff *, isl_pw_aff *);
  } relations[] = {{">=", isl_pw_aff_ge_set}, {"<=", isl_pw_aff_le_set}, {"==", isl_pw_aff_eq_set},
                   {"!=", isl_pw_aff_ne_set}, {">", isl_pw_aff_gt_set},  {"<", isl_pw_aff_lt_set}};
  if (accept(reader, "true")) return KEEP(reader->arena, state_universe(reader->state, reader->depth));
  if (accept(reader, "false")) return KEEP(reader->arena, isl_set_empty(state_space(reader->state, reader->depth)));
  isl_pw_aff *left = read_affine(reader);
  for (int i = 0; i < LENGTH(relations); i++)
    if (accept(reader, relations[i].token)) {
      isl_pw_aff *right = read_affine(reader);
      return KEEP(reader->arena, relations[i].holds(COPY(left), COPY(right)));
    }
  fail_expected(reader, "a comparison");
}

static isl_set *read_conjunction(Reader *reader) {
  isl_set *all = read_comparison(reader);
  while (accept(reader, "&&")) {
    isl_set *next = read_comparison(reader);
    all = KEEP(reader->arena, isl_set_intersect(COPY(all), COPY(next)));
  }
  return all;
}

isl_set *read_condition(Reader *reader) {
  isl_set *any = read_conjunction(reader);
  while (accept(reader, "||")) {
    isl_set *next = read_conjunction(reader);
    any = KEEP(reader->arena, isl_set_union(COPY(any), COPY(next)));
  }
  return any;
}
