/* The parts of the graph as short labels, in the notation of C, for remarks, names and drawings. They leave out types
 * and extensions; lib/text has the form that is exact. */
#include "sluice/sdfg/notation.h"

#include <inttypes.h>

const char *format_poly(State *state, const Poly *poly) { return spell_poly(&(Notation){.state = state}, poly); }

static const char *format_aff(State *state, isl_aff *aff, const char *const *counters) {
  return spell_aff(&(Notation){state, counters, NULL}, aff);
}

const char *format_set(State *state, isl_set *set, const char *const *counters) {
  return spell_set(&(Notation){state, counters, NULL}, set);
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

static const char *format_constant(State *state, const Expr *constant) {
  if (constant->type.kind != TYPE_FLOAT)
    return arena_format(state->arena, "%" PRId64,
                        constant->type.bits == 1 ? (int64_t)constant->bits : expr_signed_value(constant));
  return arena_format(state->arena, "%g", expr_float_value(constant));
}

static const char *operation_text(const Expr *expr) {
  return expr->callee ? expr->callee->name : operator_text(expr->op, expr->bits);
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
    return arena_format(arena, is_nested ? "(%s %s%s %s)" : "%s %s%s %s", left, operation_text(expr), mark,
                        format_node(state, expr->operands[1], counters, true, fuel));
  }
  Text text = {.arena = arena};
  for (int i = 0; i < expr->count; i++)
    text_add(&text, "%s%s", i ? ", " : "", format_node(state, expr->operands[i], counters, false, fuel));
  return arena_format(arena, "%s(%s)", operation_text(expr), text_string(&text));
}

enum { FUEL = 200 };

const char *format_expr(State *state, const Expr *expr, const char *const *counters) {
  return format_node(state, expr, counters, false, &(int){FUEL});
}

const char *format_memlet(State *state, const Memlet *memlet, const char *const *counters) {
  return format_subscripts(state, memlet, counters, &(int){FUEL});
}
