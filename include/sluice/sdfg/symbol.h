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
  SYMBOL_INSPECTED,  /* What `definition` reads, once an inspector has written it. */
  SYMBOL_TICKS,      /* How often `clock` goes on, or MAX_TICKS if that is less. */
} SymbolKind;

enum { MAX_TICKS = 1 << 22 };

/* A real that begins at `start`, and grows by `step` while its comparison with `end` has one of the `outcomes`. */
typedef struct {
  const Expr *start, *step, *end;
  unsigned outcomes;
} Clock;

/* How the guard makes a load. */
typedef struct {
  int stage; /* Its place among the loads, from 1. Each check runs as soon as the loads that it needs have been made. */
  int alignment;
  bool is_late; /* It waits until the guard has found an entry of a product that needs it. */
  /* Not 0 if the original is certain to read only other fields of the record. These bytes around the address hold those
   * fields and this one, and must lie in one page. */
  int64_t bytes_before, bytes_from;
} LoadPlan;

typedef struct {
  SymbolKind kind;
  int index;
  const char *name;
  Type type;
  Handle value;
  const Expr *definition;
  const Poly *product; /* Set when the symbol stands for a product of others. */
  isl_set *when;
  isl_id *id; /* Set once isl knows the symbol as a parameter: sign-extended, but 0 or 1 for a bool. */
  LoadPlan load;
  const Clock *clock;
  const char *former_name; /* Null, or another name that scripts may use, such as a global's symbol. */
  bool allocated;          /* The generated code still needs this allocation. */
} Symbol;

#endif
