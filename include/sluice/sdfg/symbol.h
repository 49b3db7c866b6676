/* Symbols: values that are fixed while a state runs. */
#ifndef SLUICE_SDFG_SYMBOL_H
#define SLUICE_SDFG_SYMBOL_H

#include "sluice/sdfg/poly.h"

typedef enum {
  SYMBOL_INPUT,      /* `value`, defined before the state. */
  SYMBOL_DERIVED,    /* `definition`, over other symbols. */
  SYMBOL_LOAD,       /* What `definition` points to; the guard loads it where `when` holds. */
  SYMBOL_ALLOCATION, /* The result of the allocation `value`, of `product` bytes, made where `when` holds. */
  SYMBOL_ERRNO,      /* The address of errno. */
} SymbolKind;

typedef struct {
  SymbolKind kind;
  int index;
  const char *name;
  Type type;
  Handle value;
  const Expr *definition;
  const Poly *product; /* Set when the symbol stands for a product of others. */
  isl_set *when;
  isl_id *id;     /* Set once isl knows the symbol as a parameter: sign-extended, but 0 or 1 for a bool. */
  int alignment;  /* Of a load. */
  bool allocated; /* The generated code still needs this allocation. */
} Symbol;

#endif
