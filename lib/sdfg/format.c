/* The parts of the graph as text, in the notation of C. */
#include "sluice/sdfg.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_term(Text *text, int64_t coefficient, const char *name) {
  if (!coefficient) return;
  text_add(text, "%s", coefficient < 0 ? (text->length ? " - " : "-") : text->length ? " + " : "");
  if (llabs(coefficient) != 1 || !*name) text_add(text, "%lld%s", llabs(coefficient), *name ? "*" : "");
  text_add(text, "%s", name);
}

const char *format_poly(State *state, const Poly *poly) {
  if (!poly) return "?";
  Text text = {.arena = state->arena};
  EACH(term, *poly) {
    Text name = {.arena = state->arena};
    for (int i = term.degree - 1; i >= 0; i--)
      text_add(&name, "%s%s", state->symbols.items[term.variables[i]]->name, i ? "*" : "");
    add_term(&text, term.coefficient, text_string(&name));
  }
  return text.length ? text.data : "0";
}

/* The terms of `aff` whose coefficients have the given sign (0: all), negated if that is negative. */
static const char *format_terms(State *state, isl_aff *aff, int sign, const char *const *counters);

/* "e % d" for e - d*floor(e/d), and otherwise null. */
static const char *format_remainder(State *state, isl_aff *aff, const char *const *counters) {
  int64_t factor;
  if (isl_aff_dim(aff, isl_dim_div) != 1 || !val_to_int(isl_aff_get_coefficient_val(aff, isl_dim_div, 0), &factor) ||
      factor > -2)
    return NULL;
  isl_aff *dividend = KEEP(state->arena, aff_scale(isl_aff_get_div(aff, 0), -factor));
  isl_aff *remainder = isl_aff_mod_val(COPY(dividend), isl_val_int_from_si(state->isl, -factor));
  if (isl_aff_plain_is_equal(KEEP(state->arena, remainder), aff) != isl_bool_true) return NULL;
  const char *text = format_terms(state, dividend, 0, counters);
  return arena_format(state->arena, strchr(text, ' ') ? "(%s) %% %" PRId64 : "%s %% %" PRId64, text, -factor);
}

static const char *format_aff(State *state, isl_aff *aff, const char *const *counters) {
  const char *remainder = format_remainder(state, aff, counters);
  if (remainder) return remainder;
  int64_t denominator;
  if (!val_to_int(isl_aff_get_denominator_val(aff), &denominator)) return "?";
  const char *numerator = format_terms(state, KEEP(state->arena, aff_scale(COPY(aff), denominator)), 0, counters);
  if (denominator == 1) return numerator;
  return arena_format(state->arena, strchr(numerator, ' ') ? "(%s)/%" PRId64 : "%s/%" PRId64, numerator, denominator);
}

static const char *format_terms(State *state, isl_aff *aff, int sign, const char *const *counters) {
  static const enum isl_dim_type types[] = {isl_dim_in, isl_dim_param, isl_dim_div};
  Text text = {.arena = state->arena};
  int64_t value;
  for (int wanted = 1; wanted >= -1; wanted -= 2)
    for (int t = 0; t < LENGTH(types) && wanted != -sign; t++)
      for (int i = 0; i < isl_aff_dim(aff, types[t]); i++) {
        if (!val_to_int(isl_aff_get_coefficient_val(aff, types[t], i), &value) || value * wanted <= 0) continue;
        const char *name = t == 0 ? (counters && counters[i] ? counters[i] : arena_format(state->arena, "i%d", i))
                           : t == 1
                               ? isl_aff_get_dim_name(aff, isl_dim_param, i)
                               : arena_format(state->arena, "floor(%s)",
                                              format_aff(state, KEEP(state->arena, isl_aff_get_div(aff, i)), counters));
        add_term(&text, sign ? value * sign : value, name);
      }
  if (val_to_int(isl_aff_get_constant_val(aff), &value) && value * sign >= 0)
    add_term(&text, sign ? value * sign : value, "");
  return text.length ? text.data : "0";
}

const char *format_set(State *state, isl_set *set, const char *const *counters) {
  Text text = {.arena = state->arena};
  isl_basic_set_list *parts = isl_set_get_basic_set_list(KEEP(state->arena, isl_set_compute_divs(COPY(set))));
  for (int p = 0; p < isl_basic_set_list_size(parts); p++) {
    isl_basic_set *part = isl_basic_set_list_get_at(parts, p);
    isl_constraint_list *constraints = isl_basic_set_get_constraint_list(part);
    int printed = 0;
    for (int c = 0; c < isl_constraint_list_size(constraints); c++) {
      isl_constraint *constraint = isl_constraint_list_get_at(constraints, c);
      isl_aff *aff = KEEP(state->arena, isl_constraint_get_aff(constraint));
      if (isl_constraint_is_div_constraint(constraint) == isl_bool_false)
        text_add(&text, "%s%s %s %s",
                 printed++ ? " && "
                 : p       ? " || "
                           : "",
                 format_terms(state, aff, 1, counters),
                 isl_constraint_is_equality(constraint) == isl_bool_true ? "==" : ">=",
                 format_terms(state, aff, -1, counters));
      isl_constraint_free(constraint);
    }
    if (!printed) text_add(&text, "%strue", p ? " || " : "");
    isl_constraint_list_free(constraints);
    isl_basic_set_free(part);
  }
  isl_basic_set_list_free(parts);
  return text.length ? text.data : "false";
}

const char *format_index(State *state, isl_pw_aff *index, const char *const *counters) {
  PieceList pieces = pw_aff_pieces(state->arena, index);
  if (pieces.count < 2) return pieces.count ? format_aff(state, pieces.items[0].value, counters) : "?";
  Text text = {.arena = state->arena};
  isl_set *domain = KEEP(state->arena, isl_set_coalesce(isl_pw_aff_domain(COPY(index))));
  for (int i = 0; i + 1 < pieces.count; i++) {
    isl_set *where = KEEP(state->arena, isl_set_gist(COPY(pieces.items[i].where), COPY(domain)));
    text_add(&text, "%s ? %s : ", format_set(state, where, counters),
             format_aff(state, pieces.items[i].value, counters));
  }
  return arena_format(state->arena, "(%s%s)", text_string(&text),
                      format_aff(state, pieces.items[pieces.count - 1].value, counters));
}

const char *format_type(State *state, Type type) {
  if (type.kind == TYPE_INTEGER) return type.bits == 1 ? "bool" : arena_format(state->arena, "int%d", type.bits);
  return type.kind == TYPE_POINTER ? "pointer" : type.bits == 32 ? "float" : "double";
}

static const char *format_constant(State *state, const Expr *constant) {
  if (constant->type.kind != TYPE_FLOAT)
    return arena_format(state->arena, "%" PRId64,
                        constant->type.bits == 1 ? (int64_t)constant->bits : expr_signed_value(constant));
  return arena_format(state->arena, "%g", expr_float_value(constant));
}

static const char *operator_text(const Expr *expr) {
#define OPERATOR_TEXT(name, text) [OP_##name] = (text),
  static const char *const texts[] = {OPERATORS(OPERATOR_TEXT)};
  static const char *const comparisons[] = {"never", "==", ">", ">=", "<", "<=", "!=", "<=>"};
  if (expr->op == OP_ICMP || expr->op == OP_FCMP) return comparisons[expr->bits & 7];
  return expr->callee ? expr->callee->name : texts[expr->op];
}

static const char *format_node(State *state, const Expr *expr, const char *const *counters, bool is_nested, int *fuel);

static const char *format_subscripts(State *state, const Memlet *memlet, const char *const *counters, int *fuel) {
  Text text = {.arena = state->arena};
  text_add(&text, "%s", memlet->container->name);
  for (int d = 0; d < memlet->container->rank; d++) {
    Subscript subscript = memlet->subscripts[d];
    const char *affine = format_index(state, subscript.affine, counters);
    bool has_affine = !subscript.computed || strcmp(affine, "0") != 0;
    text_add(&text, "%s%s%s%s%s", d ? ", " : "[",
             subscript.computed ? format_node(state, subscript.computed, counters, false, fuel) : "",
             subscript.computed && has_affine ? " + " : "", has_affine ? affine : "",
             d + 1 == memlet->container->rank ? "]" : "");
  }
  return text_string(&text);
}

/* Shared nodes are spelled out at each use, so `fuel` bounds the text. */
static const char *format_node(State *state, const Expr *expr, const char *const *counters, bool is_nested, int *fuel) {
  Arena *arena = state->arena;
  if (--*fuel < 0) return "...";
  if (expr->kind == EXPR_CONSTANT) return format_constant(state, expr);
  if (expr->kind == EXPR_SYMBOL) return expr->symbol->name;
  if (expr->kind == EXPR_READ) return format_subscripts(state, expr->memlet, counters, fuel);
  if (expr->kind == EXPR_INDEX) {
    const char *index = format_index(state, expr->index, counters);
    return is_nested && strchr(index, ' ') && *index != '(' ? arena_format(arena, "(%s)", index) : index;
  }
  if (expr->op == OP_SEXT || expr->op == OP_ZEXT || (expr->op == OP_TRUNC && expr->operands[0]->kind == EXPR_INDEX))
    return format_node(state, expr->operands[0], counters, is_nested, fuel);
  if (expr->op == OP_XOR && expr->type.bits == 1 && expr->operands[1]->kind == EXPR_CONSTANT)
    return arena_format(arena, "!%s", format_node(state, expr->operands[0], counters, true, fuel));
  if (expr->op <= OP_FCMP) {
    const char *left = format_node(state, expr->operands[0], counters, true, fuel);
    const char *mark = expr->op == OP_ICMP && expr->bits & COMPARE_UNSIGNED ? "u" : "";
    return arena_format(arena, is_nested ? "(%s %s%s %s)" : "%s %s%s %s", left, operator_text(expr), mark,
                        format_node(state, expr->operands[1], counters, true, fuel));
  }
  Text text = {.arena = arena};
  for (int i = 0; i < expr->count; i++)
    text_add(&text, "%s%s", i ? ", " : "", format_node(state, expr->operands[i], counters, false, fuel));
  return arena_format(arena, "%s(%s)", operator_text(expr), text_string(&text));
}

enum { FUEL = 200 };

const char *format_expr(State *state, const Expr *expr, const char *const *counters) {
  return format_node(state, expr, counters, false, &(int){FUEL});
}

const char *format_memlet(State *state, const Memlet *memlet, const char *const *counters) {
  return format_subscripts(state, memlet, counters, &(int){FUEL});
}

/* The bounds of the relation's one output, in terms of its inputs. */
static const char *format_bounds(State *state, __isl_take isl_map *values, const char *const *counters) {
  Arena *arena = state->arena;
  isl_map *hull = KEEP(arena, isl_map_coalesce(values));
  isl_set *where = KEEP(arena, isl_set_coalesce(isl_map_domain(COPY(hull))));
  isl_set *flat = isl_set_flatten(isl_map_wrap(COPY(hull)));
  int last = set_depth(flat) - 1;
  bool is_bounded[] = {isl_set_dim_has_lower_bound(flat, isl_dim_set, last) == isl_bool_true,
                       isl_set_dim_has_upper_bound(flat, isl_dim_set, last) == isl_bool_true};
  isl_set_free(flat);
  const char *texts[] = {"", ""}, *greatest = "";
  for (int is_max = 0; is_max < 2; is_max++) {
    if (!is_bounded[is_max]) continue;
    isl_pw_aff *bound = (is_max ? isl_map_dim_max : isl_map_dim_min)(COPY(hull), 0);
    bound = KEEP(arena, isl_pw_aff_coalesce(isl_pw_aff_gist(isl_pw_aff_coalesce(bound), COPY(where))));
    greatest = format_index(state, bound, counters);
    texts[is_max] =
        is_max ? format_index(state, KEEP(arena, isl_pw_aff_add_constant_val(COPY(bound), isl_val_one(state->isl))),
                              counters)
               : greatest;
  }
  return is_bounded[0] && is_bounded[1] && !strcmp(texts[0], greatest)
             ? greatest
             : arena_format(arena, "%s:%s", texts[0], texts[1]);
}

const char *format_range(State *state, isl_set *set, int dim, const char *const *counters) {
  isl_map *values = isl_map_from_range(set_at_depth(COPY(set), dim + 1));
  return format_bounds(state, isl_map_move_dims(values, isl_dim_in, 0, isl_dim_out, 0, dim), counters);
}

const char *format_subset(State *state, const Scope *scope, const Container *container, bool written,
                          const char *const *counters) {
  isl_map *elements = NULL;
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container || access.is_write != written) continue;
      isl_map *own =
          isl_map_project_out(COPY(access.relation), isl_dim_in, scope->depth, tasklet->depth - scope->depth);
      elements = elements ? isl_map_union(elements, own) : own;
    }
  }
  if (!KEEP(state->arena, elements)) return NULL;
  Text text = {.arena = state->arena};
  text_add(&text, "%s", container->name);
  for (int d = 0; d < container->rank; d++) {
    isl_map *one = isl_map_project_out(COPY(elements), isl_dim_out, d + 1, container->rank - d - 1);
    text_add(&text, "%s%s", d ? ", " : "[",
             format_bounds(state, isl_map_project_out(one, isl_dim_out, 0, d), counters));
  }
  text_add(&text, "%s", container->rank ? "]" : "");
  return text_string(&text);
}
