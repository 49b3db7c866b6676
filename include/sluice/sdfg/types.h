/* The limits of the graph, the types of its values, and places in the source. */
#ifndef SLUICE_SDFG_TYPES_H
#define SLUICE_SDFG_TYPES_H

#include "sluice/support.h"

enum { MAX_DEPTH = 14, MAX_RANK = 12, MAX_DEGREE = 6, MAX_OPERANDS = 8, MAX_BANKS = 4 };

/* The guard bounds every symbol that isl sees by this, so that index arithmetic cannot overflow. */
#define SYMBOL_LIMIT ((int64_t)1 << 40)

typedef void *Handle;
typedef struct Expr Expr;
typedef struct Scope Scope;
typedef struct State State;
typedef struct Tasklet Tasklet;

typedef struct {
  const char *file;
  int line, column;
  Handle handle;
} Location;

typedef enum { TYPE_INTEGER, TYPE_FLOAT, TYPE_POINTER } TypeKind;

typedef struct {
  TypeKind kind;
  int bits;
} Type;

#define BOOL_TYPE ((Type){TYPE_INTEGER, 1})
#define INDEX_TYPE ((Type){TYPE_INTEGER, 64})

static inline bool type_equal(Type a, Type b) { return a.kind == b.kind && a.bits == b.bits; }
static inline int type_bytes(Type type) { return type.bits <= 8 ? 1 : type.bits <= 16 ? 2 : type.bits <= 32 ? 4 : 8; }

#endif
