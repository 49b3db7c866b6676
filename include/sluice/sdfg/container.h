/* Containers, which hold data, and memlets, which name their elements. */
#ifndef SLUICE_SDFG_CONTAINER_H
#define SLUICE_SDFG_CONTAINER_H

#include "sluice/sdfg/symbol.h"

typedef enum {
  STORAGE_MEMORY,    /* The program's memory: base + offset + sum of subscript * stride. */
  STORAGE_TRANSIENT, /* Nothing outside the state sees it; lowering gives it storage. */
  STORAGE_OUTPUT,    /* A scalar that is used after the state. */
} Storage;

/* So many entries of a sieve are looked at together. */
enum { SIEVE_WORD = 64 };

typedef struct Container {
  const char *name;
  int index;
  Storage storage;
  Type type;
  int rank;
  Location location;
  const Poly *extent[MAX_RANK]; /* Null where unknown. */

  /* Memory. With several bases, subscript 0 picks one. With `rows`, it picks an entry of that table of pointers. */
  const Symbol *bases[MAX_BANKS];
  int base_count;
  const struct Container *rows;
  const Poly *offset, *stride[MAX_RANK];
  int alignment;
  Handle tbaa;
  Table may_overlap;       /* The containers that it may share bytes with. */
  Table may_see;           /* Those of them whose stores a later load of it may see. */
  int first_use, last_use; /* Positions in the original code, widened to whole loop nests. */
  bool is_hoisted;         /* The guard has read it, as a symbol. */
  bool may_be_spared;      /* An error exit may keep the original from some of its accesses. */
  bool has_picked_rows;    /* Data picks the entries of `rows`. */
  bool is_field;           /* One field of an array of records. */
  bool is_unobserved;      /* Only this state uses it, but one run of the state may read what the last one wrote. */

  /* Transients. */
  bool is_value;                      /* An SSA value or variable, expanded by the loops around it. */
  bool is_panel;                      /* Such a value that is a packed copy, and may be made long before it is used. */
  bool is_table;                      /* A panel of results, whose size no array of the program bounds. */
  bool is_sieve;                      /* A value that tells which iterations of a sifted loop have work. */
  int private_depth;                  /* No value passes between iterations of that many loops around its uses. */
  bool is_per_thread;                 /* Each thread has its own. */
  int fold[MAX_RANK];                 /* Where not 0, the subscript lies in [0, fold), and all of that is stored. */
  const Poly *original;               /* The bytes that the source allocated for it; also of a global table. */
  bool was_allocated;                 /* Its heap allocation is part of the state, and goes away. */
  bool was_in_loop;                   /* That allocation stood in a loop. */
  int source_rank;                    /* Its dimensions in the source. */
  bool is_expanded;                   /* It has leading dimensions for loops, which the source does not have. */
  const struct Container *stands_for; /* The histogram whose counters it holds copies of. */
  const struct Container *shares;     /* The transient whose storage it takes over. */

  Handle value; /* Output: the instruction that it stands for. */
} Container;

typedef VEC(const Container *) ContainerList;

/* ---- Memlets ---- */

/* affine + computed. `computed`, which may be null, depends on data. */
typedef struct {
  isl_pw_aff *affine;
  const Expr *computed;
} Subscript;

typedef struct {
  const Container *container;
  Subscript subscripts[];
} Memlet;

typedef VEC(const Memlet *) MemletList;

#endif
