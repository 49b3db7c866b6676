/* Affine functions, sets and polynomials in the notation of C: `2*i + n - 1`, `i >= 1 && n >= i + 2`. */
#include "sluice/sdfg/notation.h"

#include <inttypes.h>
#include <stdlib.h>

typedef VEC(const char *) WordList;

const char *spell_name(const Notation *notation, const void *object, const char *own_name) {
  const char *given = notation->names ? table_get(notation->names, object) : NULL;
  return given ? given : own_name;
}

static void add_term(Text *text, bool is_negative, const char *magnitude, const char *name) {
  text_add(text, "%s", is_negative ? (text->length ? " - " : "-") : text->length ? " + " : "");
  if (strcmp(magnitude, "1") != 0 || !*name) text_add(text, "%s%s", magnitude, *name ? "*" : "");
  text_add(text, "%s", name);
}

const char *spell_poly(const Notation *notation, const Poly *poly) {
  if (!poly) return "?";
  Arena *arena = notation->state->arena;
  Text text = {.arena = arena};
  EACH(term, *poly) {
    Text name = {.arena = arena};
    for (int i = term.degree - 1; i >= 0; i--) {
      const Symbol *symbol = notation->state->symbols.items[term.variables[i]];
      text_add(&name, "%s%s", spell_name(notation, symbol, symbol->name), i ? "*" : "");
    }
    const char *digits = arena_format(arena, "%" PRId64, term.coefficient);
    if (term.coefficient) add_term(&text, *digits == '-', digits + (*digits == '-'), text_string(&name));
  }
  return text.length ? text.data : "0";
}

/* Counters come first, then symbols, then products and floors, and the constant last. */
enum { RANK_SYMBOL = MAX_RANK + MAX_DEPTH, RANK_PRODUCT = 1 << 28, RANK_FLOOR, RANK_CONSTANT };

typedef struct {
  int rank;
  const char *name, *digits;
} Summand;

typedef VEC(Summand) SummandList;

static int compare_summands(const void *first, const void *second) {
  const Summand *a = first, *b = second;
  return a->rank != b->rank ? a->rank - b->rank : strcmp(a->name, b->name);
}

/* Null for zero. */
static const char *digits_of(Arena *arena, __isl_take isl_val *value) {
  char *digits = isl_val_is_zero(value) == isl_bool_false ? isl_val_to_str(value) : NULL;
  isl_val_free(value);
  return digits ? arena_own(arena, digits, free) : NULL;
}

static Summand summand_of(const Notation *notation, isl_aff *aff, enum isl_dim_type type, int position) {
  Arena *arena = notation->state->arena;
  if (type == isl_dim_div) {
    const char *quotient = spell_aff(notation, KEEP(arena, isl_aff_get_div(aff, position)));
    return (Summand){RANK_FLOOR, .name = arena_format(arena, "floor(%s)", quotient)};
  }
  if (type == isl_dim_in) {
    const char *name = notation->counters ? notation->counters[position] : NULL;
    return (Summand){position, .name = name ? name : arena_format(arena, "i%d", position)};
  }
  isl_space *space = KEEP(arena, isl_aff_get_domain_space(aff));
  isl_id *id = KEEP(arena, isl_space_get_dim_id(space, isl_dim_param, position));
  const Symbol *symbol = notation->names ? isl_id_get_user(id) : NULL;
  if (!symbol) return (Summand){RANK_SYMBOL, .name = id ? isl_id_get_name(id) : "?"};
  return (Summand){factors_of(symbol) ? RANK_PRODUCT : RANK_SYMBOL + symbol->index,
                   .name = spell_name(notation, symbol, symbol->name)};
}

static SummandList summands_of(const Notation *notation, isl_aff *aff) {
  static const enum isl_dim_type types[] = {isl_dim_in, isl_dim_param, isl_dim_div};
  Arena *arena = notation->state->arena;
  SummandList summands = {0};
  for (int t = 0; t < LENGTH(types); t++)
    for (int i = 0; i < isl_aff_dim(aff, types[t]); i++) {
      const char *digits = digits_of(arena, isl_aff_get_coefficient_val(aff, types[t], i));
      if (!digits) continue;
      PUSH(arena, summands, summand_of(notation, aff, types[t], i));
      summands.items[summands.count - 1].digits = digits;
    }
  if (notation->names && summands.count)
    qsort(summands.items, (size_t)summands.count, sizeof(Summand), compare_summands);
  const char *constant = digits_of(arena, isl_aff_get_constant_val(aff));
  if (constant) PUSH(arena, summands, (Summand){RANK_CONSTANT, "", constant});
  return summands;
}

/* The summands whose coefficients have the given sign (0: all), negated if that is negative. */
static const char *spell_sum(Arena *arena, SummandList summands, int sign) {
  Text text = {.arena = arena};
  for (int turn = 0; turn < 3; turn++)
    EACH(summand, summands) {
      bool is_negative = *summand.digits == '-';
      if (turn == (summand.rank == RANK_CONSTANT ? 2 : is_negative) && sign != (is_negative ? 1 : -1))
        add_term(&text, is_negative && !sign, summand.digits + is_negative, summand.name);
    }
  return text.length ? text.data : "0";
}

/* "e % d" for e - d*floor(e/d), and otherwise null. */
static const char *spell_remainder(const Notation *notation, isl_aff *aff) {
  Arena *arena = notation->state->arena;
  int64_t factor;
  if (isl_aff_dim(aff, isl_dim_div) != 1 || !val_to_int(isl_aff_get_coefficient_val(aff, isl_dim_div, 0), &factor) ||
      factor > -2)
    return NULL;
  isl_aff *dividend = KEEP(arena, aff_scale(isl_aff_get_div(aff, 0), -factor));
  isl_aff *remainder = isl_aff_mod_val(COPY(dividend), isl_val_int_from_si(notation->state->isl, -factor));
  if (isl_aff_plain_is_equal(KEEP(arena, remainder), aff) != isl_bool_true) return NULL;
  const char *text = spell_sum(arena, summands_of(notation, dividend), 0);
  return arena_format(arena, strchr(text, ' ') ? "(%s) %% %" PRId64 : "%s %% %" PRId64, text, -factor);
}

const char *spell_aff(const Notation *notation, isl_aff *aff) {
  Arena *arena = notation->state->arena;
  const char *remainder = spell_remainder(notation, aff);
  if (remainder) return remainder;
  int64_t denominator;
  if (!val_to_int(isl_aff_get_denominator_val(aff), &denominator)) return "?";
  const char *numerator = spell_sum(arena, summands_of(notation, KEEP(arena, aff_scale(COPY(aff), denominator))), 0);
  if (denominator == 1) return numerator;
  return arena_format(arena, strchr(numerator, ' ') ? "(%s)/%" PRId64 : "%s/%" PRId64, numerator, denominator);
}

static int compare_words(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *join(const Notation *notation, WordList words, const char *between, const char *none) {
  if (!words.count) return none;
  if (notation->names) qsort((void *)words.items, (size_t)words.count, sizeof *words.items, compare_words);
  Text text = {.arena = notation->state->arena};
  EACH(word, words) text_add(&text, "%s%s", text.length ? between : "", word);
  return text_string(&text);
}

static const char *spell_constraint(const Notation *notation, isl_constraint *constraint) {
  Arena *arena = notation->state->arena;
  SummandList summands = summands_of(notation, KEEP(arena, isl_constraint_get_aff(constraint)));
  bool is_equality = isl_constraint_is_equality(constraint) == isl_bool_true;
  int left = is_equality && notation->names && summands.count && *summands.items[0].digits == '-' ? -1 : 1;
  return arena_format(arena, "%s %s %s", spell_sum(arena, summands, left),
                      is_equality ? "==" : ">=", spell_sum(arena, summands, -left));
}

static const char *spell_conjunction(const Notation *notation, __isl_take isl_basic_set *part) {
  WordList words = {0};
  isl_constraint_list *constraints = isl_basic_set_get_constraint_list(part);
  for (int c = 0; c < isl_constraint_list_size(constraints); c++) {
    isl_constraint *constraint = isl_constraint_list_get_at(constraints, c);
    if (isl_constraint_is_div_constraint(constraint) == isl_bool_false)
      PUSH(notation->state->arena, words, spell_constraint(notation, constraint));
    isl_constraint_free(constraint);
  }
  isl_constraint_list_free(constraints);
  isl_basic_set_free(part);
  return join(notation, words, " && ", "true");
}

const char *spell_set(const Notation *notation, isl_set *set) {
  Arena *arena = notation->state->arena;
  WordList words = {0};
  isl_basic_set_list *parts = isl_set_get_basic_set_list(KEEP(arena, isl_set_compute_divs(COPY(set))));
  for (int p = 0; p < isl_basic_set_list_size(parts); p++)
    PUSH(arena, words, spell_conjunction(notation, isl_basic_set_list_get_at(parts, p)));
  isl_basic_set_list_free(parts);
  return join(notation, words, " || ", "false");
}

const char *operator_text(Operator op, uint64_t outcomes) {
#define OPERATOR_TEXT(name, text) [OP_##name] = (text),
  static const char *const texts[] = {OPERATORS(OPERATOR_TEXT)};
  static const char *const comparisons[] = {"never", "==", ">", ">=", "<", "<=", "!=", "<=>"};
  return op == OP_ICMP || op == OP_FCMP ? comparisons[outcomes & 7] : texts[op];
}
