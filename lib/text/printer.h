/* The parts of the printer. The text must mean exactly the graph, and should not depend on how isl holds its sets. */
#ifndef SLUICE_TEXT_PRINTER_H
#define SLUICE_TEXT_PRINTER_H

#include "form.h"

/* ---- names.c ---- */

typedef VEC(const Expr *) CallList;

/* What a graph declares, in order, and a name for each that no other has. */
typedef struct {
  State *state;
  ContainerList containers;
  VEC(const Symbol *) symbols;
  CallList calls; /* One for each callee. */
  unsigned fast_math;
  Table names;
  VEC(const char *) taken;
} Glossary;

Glossary *glossary_of(State *state, const Scope *root);
/* The name with primes until it is unlike those in the glossary and the first `depth` counters, and perhaps quotes. */
const char *unused_name(const Glossary *glossary, const char *name, const char *const *counters, int depth);

/* ---- allowance.c ---- */

/* Gives isl what is left of the allowance, and at least what one label may spend. */
void begin_large_item(const Allowance *allowance);

/* ---- print_affine.c ---- */

typedef struct {
  const char *text;
  isl_pw_aff *meaning; /* The text's value, also outside the domain that it was made for. */
} Spelled;

Spelled spell_index(const Notation *notation, __isl_keep isl_pw_aff *index, __isl_keep isl_set *domain);
/* What a point of `around` must meet to lie in `set`; null if nothing. */
const char *spell_condition(const Notation *notation, __isl_keep isl_set *set, __isl_keep isl_set *around);
/* As format_range. Gives the points that the text admits, too. */
const char *spell_range(const Notation *notation, __isl_keep isl_set *set, int dim, isl_set **admitted);
/* What one run of `scope` reads or writes of a container; null if nothing. */
const char *spell_subset(const Notation *notation, const Scope *scope, const Container *container, bool written);

/* ---- print_tasklet.c ---- */

/* Adds the lines that name its shared values, and then its own up to its `where`. */
void print_assignment(Text *text, const Notation *notation, const Glossary *glossary, const Tasklet *tasklet,
                      int indent);
/* The fewest digits that give the number back. */
const char *spell_real(Arena *arena, double value, int bits);

/* ---- print_declarations.c ---- */

void print_traits(Text *text, const Notation *notation, const Trait *traits, const void *object, const void *plain);
void print_declarations(Text *text, const Glossary *glossary, int indent);

#endif
