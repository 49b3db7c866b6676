/* Scopes: the tree of loops and sequences around tasklets, which is the schedule. */
#ifndef SLUICE_SDFG_SCOPE_H
#define SLUICE_SDFG_SCOPE_H

#include "sluice/sdfg/tasklet.h"

typedef enum { SCOPE_TASKLET, SCOPE_LOOP, SCOPE_SEQUENCE } ScopeKind;

typedef enum {
  LOOP_COUNTED,
  LOOP_WHILE,    /* Holds tasklets that leave it, so it is never split or reordered. */
  LOOP_UNROLLED, /* Runs over [0, lanes) as straight code. Holds one tasklet or one vector loop. */
  LOOP_VECTOR,   /* Runs over [0, lanes) as vectors. Holds one tasklet. */
} LoopKind;

typedef VEC(const Scope *) ScopeList;

/* What the source asks of a loop, and tells LLVM about it. */
typedef struct {
  Handle unrolling; /* The metadata that says how it is to be unrolled, or null. */
  bool unrolls;     /* It is to be unrolled fully. */
  bool vectorizes;
  bool may_grow;          /* In the source, it appends to an array that may be full. */
  bool is_strided;        /* In the source, LLVM does not know that it walks its arrays element by element. */
  bool has_guessed_bound; /* Only this version of the state knows how often it runs. */
} Hints;

struct Scope {
  ScopeKind kind;
  const Tasklet *tasklet;
  ScopeList children;
  int depth; /* The number of loops around it, which for a loop is also its dimension. */

  LoopKind loop;
  const char *name;
  const char *domain_source;
  Location location;
  Handle header;    /* Of the loop that it was lifted from, if any. */
  double trips;     /* The cost model's guess. */
  int lanes, width; /* `width` lanes make one vector. */
  int gang;         /* If not 0, its whole body runs for that many iterations at once, in the lanes of vectors. */
  Hints hints;
  bool has_conditions; /* In the source, its body branches on its counter. */
  bool follows_outer;  /* Its counter still starts where the source has it, at a function of outer ones. */
  /* In one iteration of the source, and affine since lifting: divisions by symbols, and cheaper ways to wrap. */
  int divisions, wraps;
  bool is_settled;  /* Its schedule is final. */
  bool is_screened; /* It is skipped unless one of its iterations sets a record. */
  bool is_sifted;   /* An iteration does nothing unless its entry of a sieve is set. */
  bool is_threaded; /* Its iterations are shared among threads. */
  bool is_flat;     /* It runs over the ends of rows, and carries no dependence through memory. */
};

/* A tasklet, with the loops around it and its position in each. */
typedef struct {
  const Tasklet *tasklet;
  const Scope *loops[MAX_DEPTH]; /* Null above the scope that was searched. */
  int position[MAX_DEPTH + 1];
} Site;

typedef VEC(Site *) SiteList;

/* A null scope is empty. Constructors drop empty children and splice sequences. */
const Scope *scope_tasklet(State *state, const Tasklet *tasklet);
const Scope *scope_sequence(State *state, ScopeList children);
const Scope *scope_pair(State *state, const Scope *first, const Scope *second);
/* A loop like `model`, at `depth`, around `body`. */
const Scope *scope_loop(State *state, const Scope *model, int depth, const Scope *body);
/* The children of a loop or sequence, as one scope. */
const Scope *scope_body(State *state, const Scope *scope);
const Scope *scope_with_children(State *state, const Scope *scope, ScopeList children);
/* What the scope runs at its own level: a sequence's children, or the scope itself. */
ScopeList scope_items(State *state, const Scope *scope);
/* Replaces each tasklet by a scope. Loop depths move by `shift`. */
typedef const Scope *(*TaskletMapper)(State *state, const Tasklet *tasklet, void *user);
const Scope *scope_map(State *state, const Scope *scope, int shift, TaskletMapper mapper, void *user);
/* The same work for when two of the loops around it have traded places. */
const Scope *scope_exchange_dims(State *state, const Scope *scope, int outer, int inner);
const Scope *scope_replace(State *state, const Scope *scope, const Scope *old, const Scope *replacement);
const Scope *scope_replace_tasklet(State *state, const Scope *scope, const Tasklet *old, const Scope *replacement);
/* Keeps the tasklets that the table holds. */
const Scope *scope_filter(State *state, const Scope *scope, const Table *kept);
/* Applies `visit` to each loop, inner loops first. */
typedef const Scope *(*LoopMapper)(State *state, const Scope *loop);
const Scope *scope_map_loops(State *state, const Scope *scope, LoopMapper visit);
TaskletList scope_tasklets(State *state, const Scope *scope);
ScopeList scope_loops(State *state, const Scope *scope);
SiteList scope_sites(State *state, const Scope *scope);
ContainerList scope_containers(State *state, const Scope *scope);
bool scope_reads(const Scope *scope, const Container *container);
bool scope_writes(const Scope *scope, const Container *container);
bool scope_uses(const Scope *scope, const Container *container);
bool scope_is_innermost(const Scope *loop);
bool scope_is_lanes(const Scope *scope);
/* The loop's name, numbered from its second use in `root` on: i, i.2, i.3. */
const char *loop_label(State *state, const Scope *root, const Scope *loop);
/* The loops that two sites share, counted from depth 0. */
int sites_common_depth(const Site *a, const Site *b);

#endif
