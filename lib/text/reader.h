/* The parts of the parser. It reads a line at a time, by recursive descent. The arena owns all that it makes, isl's
 * objects too, so an error just jumps out. */
#ifndef SLUICE_TEXT_READER_H
#define SLUICE_TEXT_READER_H

#include "form.h"

#include <setjmp.h>

typedef struct {
  const char *text; /* Without its end. */
  int number, indent;
} Line;

/* What a name stands for: one of these, or else the counter at `dim`. */
typedef struct {
  const char *name;
  Symbol *symbol;
  Container *container;
  const Callee *callee;
  Type result; /* Of the callee. */
  const Expr *value;
  int dim;
} Binding;

typedef struct {
  Arena *arena;
  const State *model;
  const char *path, *error;
  jmp_buf escape;

  VEC(Line) lines; /* Those that hold more than a comment. */
  int next;
  Line line;
  const char *at;
  int nesting; /* Of the parentheses around `at`. */

  State *state;
  VEC(Binding) bindings;
  unsigned fast_math;
  int depth; /* The loops around the line. */
  bool is_in_while, is_in_floor;
} Reader;

/* ---- reader.c: lines and tokens. Each function skips the blanks before what it reads. ---- */

_Noreturn void fail_at(Reader *reader, const char *at, const char *format, ...) PRINTF_LIKE(3);
/* Fails with "expected WHAT, but found ...". */
_Noreturn void fail_expected(Reader *reader, const char *what);
void split_lines(Reader *reader, const char *text, size_t length);
/* The indentation of the next line; -1 at the end. */
int next_indent(const Reader *reader);
void begin_line(Reader *reader);
/* The place of the next token. */
const char *here(Reader *reader);
Location location_here(Reader *reader);
bool is_at_end(Reader *reader);
void expect_end(Reader *reader);
/* All that is left of the line, a `#` included. */
const char *rest_of_line(Reader *reader);
/* Takes those characters, unless they end in a letter and more of a name follows. */
bool accept(Reader *reader, const char *token);
void expect(Reader *reader, const char *token);
/* Takes a word that begins a statement, unless it is the target of an assignment. */
bool accept_keyword(Reader *reader, const char *word);
int read_count(Reader *reader, int least, int most);
/* Null if no name is next. */
const char *accept_name(Reader *reader);
const char *read_name(Reader *reader);
Type read_type(Reader *reader);
/* Counts a level of nesting, and refuses more than the stack is sure to hold. */
void descend(Reader *reader);
/* Null if the name is unknown. */
const Binding *binding_of(const Reader *reader, const char *name);
/* Reads a name that must be known. */
Binding read_binding(Reader *reader);
/* Reads a name that must be unknown. */
const char *read_new_name(Reader *reader);
/* The name as the graph has it: without the primes that the printer adds. */
const char *label_of(Reader *reader, const char *name);

/* ---- read_affine.c. The results are over the counters around the line. ---- */

isl_pw_aff *read_affine(Reader *reader);
/* One summand of that, with no sign before it. */
isl_pw_aff *read_affine_product(Reader *reader);
isl_set *read_condition(Reader *reader);
const Poly *read_poly(Reader *reader);

/* ---- read_expr.c ---- */

/* Of whatever type it has, or of the given one. */
const Expr *read_expr(Reader *reader);
const Expr *read_expr_as(Reader *reader, Type type);
const Memlet *read_memlet(Reader *reader, const Container *container);

/* ---- read_operation.c ---- */

/* An expression, or a number whose type is yet to be implied. */
typedef struct {
  const Expr *expr;
  const char *at;
  size_t length; /* Of the number. */
} Operand;

const Expr *with_type(Reader *reader, Operand operand, Type type);
const Expr *with_own_type(Reader *reader, Operand operand);
/* The operation that `model` names, once the operands have been given their types and those are checked. An integer
 * operator stands for its floating-point twin too. Only a cast or a call has a type yet. */
const Expr *build_operation(Reader *reader, Expr model, const Operand *operands, const char *at);

/* ---- read_declarations.c ---- */

/* Reads one trait of the table, after its "(", if it is next. */
bool accept_trait(Reader *reader, const Trait *traits, void *object, const void *plain);
_Noreturn void fail_trait(Reader *reader, const Trait *traits, const char *others);
/* Reads the line if it is a declaration. */
bool accept_declaration(Reader *reader);

#endif
