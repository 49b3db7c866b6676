/* A tasklet as an assignment. The text gives the type of every node, but leaves out what the parser can infer: the type
 * of a number, and a sign extension, wherever the place or another operand implies the type. */
#include "printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A value is named if it is used twice and has more nodes than the one, or if it has more than the other. */
enum { FEW_NODES = 8, MANY_NODES = 60 };

typedef struct {
  const Notation *notation;
  const Glossary *glossary;
  const Tasklet *tasklet;
  Arena *arena;
  Table named;
} Writer;

typedef enum { PLAIN = 0, NESTED = 1, IMPLIED = 2 } Place;

const char *spell_real(Arena *arena, double value, int bits) {
  for (int digits = 6;; digits++) {
    const char *text = arena_format(arena, "%.*g", digits, value);
    if (digits == 17 || (bits == 32 ? strtof(text, NULL) : strtod(text, NULL)) == value) return text;
  }
}

static const char *spell_constant(Arena *arena, const Expr *constant, bool is_implied) {
  Type type = constant->type;
  const char *text =
      arena_format(arena, "%" PRId64, type.bits == 1 ? (int64_t)constant->bits : expr_signed_value(constant));
  if (type.kind == TYPE_FLOAT) {
    bool is_nan = isnan(expr_float_value(constant));
    if (is_nan && constant->bits != (type.bits == 32 ? 0x7fc00000 : (uint64_t)0x7ff8 << 48))
      return arena_format(arena, "bitcast.%s(int%d(%s))", type_word(arena, type), type.bits, text);
    text = is_nan ? "nan" : spell_real(arena, expr_float_value(constant), type.bits);
  }
  if (is_implied || type_equal(type, INDEX_TYPE)) return text;
  if (type.kind == TYPE_FLOAT && type.bits == 64)
    return strpbrk(text, ".en") ? text : arena_format(arena, "%s.0", text);
  return arena_format(arena, "%s(%s)", type_word(arena, type), text);
}

static const char *spell_node(Writer *writer, const Expr *expr, unsigned place);

static bool reads_data(Writer *writer, const Expr *expr) {
  ExprList nodes = expr_nodes(writer->notation->state, expr);
  EACH(node, nodes)
    if (node->memlet) return true;
  return false;
}

static const char *spell_subscript(Writer *writer, Subscript subscript) {
  const char *affine = spell_index(writer->notation, subscript.affine, writer->tasklet->domain).text;
  if (!subscript.computed) return affine;
  /* Without a read, it would be taken for affine. */
  const char *computed =
      reads_data(writer, subscript.computed)
          ? spell_node(writer, subscript.computed, NESTED | IMPLIED)
          : arena_format(writer->arena, "int64(%s)", spell_node(writer, subscript.computed, IMPLIED));
  if (!strcmp(affine, "0")) return computed;
  return arena_format(writer->arena, "%s %c %s", computed, *affine == '-' ? '-' : '+', affine + (*affine == '-'));
}

static const char *spell_memlet(Writer *writer, const Memlet *memlet) {
  Text text = {.arena = writer->arena};
  text_add(&text, "%s", spell_name(writer->notation, memlet->container, NULL));
  for (int d = 0; d < memlet->container->rank; d++)
    text_add(&text, "%s%s", d ? ", " : "[", spell_subscript(writer, memlet->subscripts[d]));
  text_add(&text, "%s", memlet->container->rank ? "]" : "");
  return text_string(&text);
}

/* Braces tell an affine function, which never wraps, from arithmetic. A counter alone needs none. */
static const char *spell_index_node(Writer *writer, const Expr *expr) {
  const char *text = spell_index(writer->notation, expr->index, writer->tasklet->domain).text;
  for (int d = 0; d < writer->tasklet->depth; d++)
    if (!strcmp(text, writer->notation->counters[d])) return text;
  return arena_format(writer->arena, "{%s}", text);
}

static bool is_silent_extension(const Expr *expr) { return expr->op == OP_SEXT && expr->operands[0]->type.bits > 1; }

/* Of the operands from `first` on, which have one type, the one that says it. */
static int anchor_of(const Expr *expr, int first) {
  int anchor = first, best = -1;
  for (int i = first; i < expr->count; i++) {
    int rank = expr->operands[i]->kind == EXPR_CONSTANT ? 0 : is_silent_extension(expr->operands[i]) ? 1 : 2;
    if (rank > best) anchor = i, best = rank;
  }
  return anchor;
}

static const char *spell_operand(Writer *writer, const Expr *expr, int position, unsigned place) {
  bool is_alone = expr->op == OP_CALL || expr->op == OP_PTRADD;
  int anchor = anchor_of(expr, expr->op == OP_SELECT || expr->op == OP_CHOOSE);
  return spell_node(writer, expr->operands[position], is_alone || position == anchor ? place : place | IMPLIED);
}

static const char *spell_function(Writer *writer, const Expr *expr) {
  if (expr->callee) return spell_name(writer->notation, expr->callee, NULL);
  if (!is_cast(expr->op)) return function_word(expr->op);
  const char *type = type_word(writer->arena, expr->type);
  /* `float(2)` is a constant. */
  if (expr->op == natural_cast(expr->operands[0]->type, expr->type) && expr->operands[0]->kind != EXPR_CONSTANT)
    return type;
  return arena_format(writer->arena, "%s.%s", function_word(expr->op), type);
}

static const char *spell_operation(Writer *writer, const Expr *expr, bool is_nested) {
  if (expr->op == OP_XOR && expr->type.bits == 1 && expr->operands[1]->kind == EXPR_CONSTANT)
    return arena_format(writer->arena, "!%s", spell_node(writer, expr->operands[0], NESTED));
  Text text = {.arena = writer->arena};
  if (expr->op <= OP_FCMP) {
    text_add(&text, "%s%s ", is_nested ? "(" : "", spell_operand(writer, expr, 0, NESTED));
    text_add(&text, "%s%s ", operator_text(expr->op, expr->bits),
             expr->bits & (COMPARE_UNSIGNED | COMPARE_UNORDERED) ? "u" : "");
    text_add(&text, "%s%s", spell_operand(writer, expr, 1, NESTED), is_nested ? ")" : "");
    return text_string(&text);
  }
  for (int i = 0; i < expr->count; i++) text_add(&text, "%s%s", i ? ", " : "", spell_operand(writer, expr, i, PLAIN));
  return arena_format(writer->arena, "%s(%s)", spell_function(writer, expr), text_string(&text));
}

static const char *spell_node(Writer *writer, const Expr *expr, unsigned place) {
  const char *name = table_get(&writer->named, expr);
  if (name) return name;
  if (expr->kind == EXPR_CONSTANT) return spell_constant(writer->arena, expr, place & IMPLIED);
  if (expr->kind == EXPR_INDEX) return spell_index_node(writer, expr);
  if (expr->kind == EXPR_READ) return spell_memlet(writer, expr->memlet);
  if (expr->kind == EXPR_SYMBOL)
    return arena_format(writer->arena, factors_of(expr->symbol) ? "{%s}" : "%s",
                        spell_name(writer->notation, expr->symbol, NULL));
  if (place & IMPLIED && is_silent_extension(expr)) return spell_node(writer, expr->operands[0], place & NESTED);
  if (expr->fast_math == (takes_fast_math(expr) ? writer->glossary->fast_math : 0))
    return spell_operation(writer, expr, place & NESTED);
  return arena_format(writer->arena, "flags.%u(%s)", expr->fast_math, spell_operation(writer, expr, false));
}

/* ---- Shared values ---- */

typedef struct {
  int uses, nodes;
} Tally;

/* Counts a use of each value that `user`, or else the memlet, is made of, and gives the nodes in their text. */
static int visit_parts(const Expr *user, const Memlet *memlet, const Table *tallies, int uses) {
  int nodes = 0;
  for (int i = 0; i < (memlet ? memlet->container->rank : user ? user->count : 0); i++) {
    const Expr *part = memlet ? memlet->subscripts[i].computed : user->operands[i];
    Tally *tally = part ? table_get(tallies, part) : NULL;
    if (tally) tally->uses += uses, nodes += tally->nodes;
  }
  return nodes;
}

/* Spelled out at each use, shared values could make the text exponentially long. */
static void name_shared_values(Writer *writer, Text *text, int indent) {
  const Tasklet *tasklet = writer->tasklet;
  Table tallies = {0};
  EACH(node, tasklet->nodes) {
    Tally tally = {.uses = (node == tasklet->value) + (node == tasklet->predicate)};
    table_put(writer->arena, &tallies, node, arena_copy(writer->arena, &tally, sizeof tally));
    visit_parts(node, node->memlet, &tallies, 1);
  }
  visit_parts(NULL, tasklet->write, &tallies, 1);
  EACH(node, tasklet->nodes) {
    Tally *tally = table_get(&tallies, node);
    tally->nodes = 1 + visit_parts(node, node->memlet, &tallies, 0);
    if (tally->nodes <= (tally->uses > 1 ? FEW_NODES : MANY_NODES)) continue;
    const char *name = unused_name(writer->glossary, arena_format(writer->arena, "$%zu", writer->named.count + 1),
                                   writer->notation->counters, tasklet->depth);
    text_add(text, "%*slet %s = %s\n", indent, "", name, spell_node(writer, node, PLAIN));
    table_put(writer->arena, &writer->named, node, name);
    tally->nodes = 1;
  }
}

void print_assignment(Text *text, const Notation *notation, const Glossary *glossary, const Tasklet *tasklet,
                      int indent) {
  Writer writer = {notation, glossary, tasklet, .arena = notation->state->arena};
  name_shared_values(&writer, text, indent);
  text_add(text, "%*s", indent, "");
  if (tasklet->predicate) text_add(text, "if (%s) ", spell_node(&writer, tasklet->predicate, IMPLIED));
  if (tasklet->write) text_add(text, "%s = ", spell_memlet(&writer, tasklet->write));
  text_add(text, "%s", tasklet->write ? spell_node(&writer, tasklet->value, IMPLIED) : "break");
}
