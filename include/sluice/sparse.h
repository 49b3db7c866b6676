/* Products: nests that walk the rows of a sparse matrix. docs/sparse.md explains how they get another layout. */
#ifndef SLUICE_SPARSE_H
#define SLUICE_SPARSE_H

#include "sluice/analysis.h"

/* The dimensions of a product's tasklets. */
enum { ROW_DIM, ENTRY_DIM };

typedef enum {
  ROLE_STRUCTURE, /* It decides how long a row is, or which elements are touched. */
  ROLE_VALUES,    /* Any other part of the matrix. */
  ROLE_OPERAND,   /* The structure picks its elements. Its address and its contents may change between products. */
} Role;

/* A read whose extent only the data can tell, or on which such an extent depends. */
typedef struct {
  const Memlet *memlet;
  Role role;
  bool is_foreseen;         /* The structure tells where it is read: */
  const Expr *when;         /* there, or always if this is null. */
  const Expr *address_when; /* Where its address can be computed; null if always. */
  bool is_of_entries;       /* Only a row with entries makes it. */
  bool is_per_entry;        /* It differs from entry to entry. */
  bool is_linear;           /* Within a row, it moves by a fixed step. */
  bool is_stream;           /* The copy holds its value for each entry. */
  bool is_index;            /* It is a stream that picks elements. */
} Reading;

/* An access of which the matrix alone tells whether it is made. */
typedef struct {
  const Container *container;
  const Expr *when;
  bool is_of_entries;
} SureAccess;

/* What the entries of a row write. It stays in a register while they run. */
typedef struct {
  const Memlet *memlet;
  const Expr *initial; /* Null unless it starts as a constant. */
  bool outlives_entry;
} Sum;

/* for row in rows: { before; for (entry = 0; !ends; entry++) body; after; }
 *
 * No dependence leads from one row's `body` to another's, or from a later of the three parts back to an earlier one. So
 * each part can run for a whole window of rows in turn, and the bodies in any order. */
typedef struct Product {
  const Scope *loop;
  isl_set *rows; /* They begin at 0. */
  const Expr *ends;
  TaskletList before, body, after; /* Their domains are whole; predicates say where they apply. */
  VEC(Reading) readings;
  VEC(SureAccess) sure_accesses;
  VEC(Sum) sums;
  ContainerList buffers; /* The values that pass from one part to another. */
  bool has_patterns;     /* Each index is an integer that every entry reads, so rows can be compared. */
  bool has_squares;      /* And its body is so small that each size of square can have its own code. */
  /* Two products can share a copy if their signatures are equal, and their keys have the same values. */
  const char *signature;
  VEC(const Symbol *) key;
} Product;

/* Takes the state's only nest apart, and makes `state->product` of it. Returns null, or why it is no product. */
const char *find_product(State *state);
/* The steps of that. */
const char *find_readings(State *state, Product *product);
void sign_product(State *state, Product *product);

const Reading *reading_of(const Product *product, const Memlet *memlet);
/* Whether the guard learns the extent of the container from the conversion, and not from its subscripts. */
bool is_measured(State *state, const Container *container);
/* The bytes that the streams take for one entry; only the indices, or only the others. */
int stream_bytes(const Product *product, bool of_indices);

/* ---- Slices: the rows that run together ---- */

typedef enum {
  SLICE_BAND,       /* Neighbours on the same diagonals. One index serves all, and an operand is one vector. */
  SLICE_BLOCK,      /* A few neighbours with the same columns. They share the index and the operand. */
  SLICE_WIDE_BLOCK, /* More of them. */
  SLICE_SQUARES,    /* A block whose columns come in runs as long as it is high. One index serves a whole run. */
  SLICE_LIST,       /* Any rows of about one length. */
  SLICE_ROW,        /* One row, which stays where it is. */
  SLICE_KINDS
} SliceKind;

enum { SLICE_LANES = 8 };

static inline int slice_lanes(SliceKind kind) {
  return kind == SLICE_ROW ? 1 : kind == SLICE_BLOCK || kind == SLICE_SQUARES ? SLICE_LANES / 2 : SLICE_LANES;
}

enum { TICKS_PER_CYCLE = 256 };

/* In ticks, where the name does not say otherwise. */
typedef struct {
  int64_t step[SLICE_KINDS];                  /* One entry of each row of a slice. */
  int64_t overlapped_entries, waiting_entry;  /* Beyond so many entries, each waits for the sum of its row. */
  int64_t row, new_length, sliced_row, slice; /* A length unlike the last costs a wrong guess of the branch. */
  int64_t cached_bytes, cached_byte, far_byte, copied_byte;
  int64_t least_gain_percent, first_wait[2]; /* The products before a plan is made: for few rows, and for many. */
} SparsePrices;

/* From the cost model. */
SparsePrices sparse_prices(State *state, const Product *product);

#endif
