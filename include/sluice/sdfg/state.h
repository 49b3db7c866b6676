/* States: regions of pure dataflow, with their symbols, containers and checks. */
#ifndef SLUICE_SDFG_STATE_H
#define SLUICE_SDFG_STATE_H

#include "sluice/machine.h"
#include "sluice/options.h"
#include "sluice/sdfg/check.h"
#include "sluice/sdfg/remark.h"

typedef VEC(const char *) LineList;

/* The scope tree after a pass that changed it. */
typedef struct {
  const char *pass;
  const Scope *root;
} Snapshot;

/* A single-entry, single-exit region of pure dataflow. */
struct State {
  Arena *arena;
  isl_ctx *isl;
  const Options *options;
  const Machine *target;
  const char *function;
  int index;
  Location location;

  bool is_in_nest;      /* Two or more loops that are not modelled lie around it. */
  int first_loop;       /* The number of its first loop among those of the function, from 1. Scripts name it by that. */
  bool is_alone;        /* It is one nest of an earlier state, which fell back or failed. */
  const char *version;  /* Null, or the likely values that it is lifted for: "'stride' is 1". */
  bool is_rare_version; /* That its guard fails is nothing to report. */
  bool is_speculative;  /* Its guard assumes what may well be false, such as that an array has room. */
  bool is_scripted;     /* A script replaces the schedule passes in its function. */
  bool is_beyond_scripts;        /* It could not have been lifted there. */
  const struct Section *section; /* That script's commands for it, if any. */
  Table contracted;              /* From the script's contract commands to their transients. */

  bool is_reused;                /* It may be a sparse product, in a loop that could keep a copy of its matrix. */
  const struct Product *product; /* Set if it gets one. */

  VEC(Symbol *) symbols;
  VEC(Container *) containers;
  isl_set *context;      /* What holds of the symbols once the guard has passed. */
  isl_set *likely_sizes; /* Null, or the values at which the loops have work, and stay within their rows. */
  CheckList checks;
  Table footprints; /* From containers in memory, for the guard. */
  const Scope *lifted, *root;
  const Scope *with_fewer_picks; /* Null, or a form of `lifted` that reaches all its elements, and has more bounds. */
  bool may_use_heap, may_use_stack;

  RemarkList remarks;
  VEC(Location) dead_loops; /* Those that lifting found never to run. */
  VEC(Snapshot) history;
  LineList script;    /* The schedule operations applied, in the script language. */
  bool is_proposed;   /* Some pass has made a rewrite that may pay. */
  bool is_unfinished; /* The budget ran out before the root could be lowered. */
  bool is_lowered;
  int threshold; /* From a script: less work than this is left to the original code. With 0, the cost model decides. */

  isl_set *last_domain;
  Table exprs, memlets, relations, conflicts, flows, names, stages, dims, inner_loops, written, walks, outlines, models,
      gangs, safe_reads;
};

State *state_create(Arena *arena, isl_ctx *isl, const Options *options, const Machine *target);
Symbol *state_add_symbol(State *state, SymbolKind kind, Type type, const char *name);
/* The symbol that `definition` gives, created at the first request. */
Symbol *state_derive_symbol(State *state, const Expr *definition);
Container *state_add_container(State *state, Storage storage, Type type, int rank, const char *name);
/* A transient that stands for a variable, with a dimension for each loop around it. */
Container *state_add_value(State *state, Type type, int rank, const char *name);
/* A container like `model`, with another identity and rank. */
Container *state_clone_container(State *state, const Container *model, int rank);
/* `name`, or `name` with a number, unlike any other in the state. */
const char *state_unique_name(State *state, const char *name);
/* The space of domains of this depth, with the state's parameters. */
__isl_give isl_space *state_space(State *state, int depth);
__isl_give isl_set *state_universe(State *state, int depth);
__isl_give isl_aff *state_counter(State *state, int depth, int dim);
/* The map from new coordinates to old ones that keeps the leading counters, and makes further old ones 0. */
__isl_give isl_multi_aff *state_coordinates(State *state, int new_depth, int old_depth);
/* The map that adds `distance` to one counter. */
__isl_give isl_multi_aff *state_offset(State *state, int depth, int dim, int distance);
/* A polynomial over symbols as an affine function, in which each product is a derived symbol. */
__isl_give isl_aff *state_affine(State *state, const Poly *poly, int depth);
/* The reverse, for a function of symbols alone; null if it is no polynomial. */
const Poly *state_poly(State *state, __isl_keep isl_aff *aff);
Check *state_add_check(State *state, CheckKind kind, Location location, const char *failure);
void state_remark(State *state, RemarkKind kind, const char *name, Location location, const char *format, ...)
    PRINTF_LIKE(5);
/* Asks that the cost model weigh the new schedule against the original. */
void state_propose(State *state);

/* What is needed to undo a tentative rewrite, or to take it up again. */
typedef struct {
  const Scope *root;
  RemarkList remarks;
  LineList script;
  CheckList checks;
  bool is_proposed;
  const Scope *with_fewer_picks;
} Checkpoint;

Checkpoint state_checkpoint(const State *state);
void state_restore(State *state, Checkpoint checkpoint);

#endif
