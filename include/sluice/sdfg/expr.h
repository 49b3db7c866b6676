/* Expressions. They are interned: equal expressions are the same pointer. */
#ifndef SLUICE_SDFG_EXPR_H
#define SLUICE_SDFG_EXPR_H

#include "sluice/sdfg/container.h"

// clang-format off
#define OPERATORS(X) \
  X(ADD, "+") X(SUB, "-") X(MUL, "*") X(SDIV, "/") X(UDIV, "/u") X(SREM, "%") X(UREM, "%u") X(SHL, "<<") \
  X(LSHR, ">>u") X(ASHR, ">>") X(AND, "&") X(OR, "|") X(XOR, "^") X(FADD, "+") X(FSUB, "-") X(FMUL, "*") X(FDIV, "/") \
  X(FREM, "%") X(PTRADD, "+") X(AND_THEN, "&&") X(OR_ELSE, "||") X(ICMP, "icmp") X(FCMP, "fcmp") X(FNEG, "neg") \
  X(TRUNC, "trunc") X(ZEXT, "zext") X(SEXT, "sext") X(FPTOUI, "fptoui") X(FPTOSI, "fptosi") X(UITOFP, "uitofp") \
  X(SITOFP, "sitofp") X(FPTRUNC, "fptrunc") X(FPEXT, "fpext") X(PTRTOINT, "ptrtoint") X(INTTOPTR, "inttoptr") \
  X(BITCAST, "bitcast") X(FREEZE, "freeze") X(SELECT, "select") X(CHOOSE, "choose") X(SMIN, "min") X(SMAX, "max") \
  X(UMIN, "umin") X(UMAX, "umax") X(FMULADD, "fmuladd") X(SQRT, "sqrt") X(CALL, "call")
// clang-format on

/* AND_THEN, OR_ELSE and CHOOSE evaluate later operands only when needed. The others evaluate all. */
#define OPERATOR_ENUM(name, text) OP_##name,
typedef enum { OP_NONE, OPERATORS(OPERATOR_ENUM) } Operator;

/* A comparison is the set of outcomes for which it holds. */
enum { COMPARE_EQUAL = 1, COMPARE_GREATER = 2, COMPARE_LESS = 4, COMPARE_UNORDERED = 8, COMPARE_UNSIGNED = 16 };

/* What a call may store in errno. Calls that can store only the same value commute. */
typedef enum { ERRNO_NONE = 0, ERRNO_DOMAIN = 1, ERRNO_RANGE = 2, ERRNO_ANY = 3 } ErrnoEffect;

enum { FAST_MATH_REASSOCIATE = 1 };

typedef struct {
  const char *name;
  Handle call;                 /* A call to imitate. */
  bool is_widenable;           /* The target has it for vectors. */
  const char *vector_function; /* Its C name, if the chosen vector math library has it. */
  bool is_square_root;
  bool is_portable; /* It gives the same result on every thread. */
  int cost;
  ErrnoEffect errno_effect;
  bool is_muted; /* It could set errno, so lowering puts that back after each call. */
} Callee;

/* It draws a number or prints, so each call counts, whatever its operands are. */
static inline bool is_ordered(const Callee *callee) { return callee && callee->errno_effect && !callee->is_portable; }

typedef enum { EXPR_CONSTANT, EXPR_SYMBOL, EXPR_INDEX, EXPR_READ, EXPR_OPERATION } ExprKind;

struct Expr {
  ExprKind kind;
  Type type;
  uint64_t bits; /* A constant's bits, zero-extended; or an operation's comparison. */
  const Symbol *symbol;
  isl_pw_aff *index;
  const Memlet *memlet;
  Operator op;
  unsigned fast_math;
  const Callee *callee;
  int count;
  const Expr *operands[MAX_OPERANDS];
  Handle location;
};

typedef VEC(const Expr *) ExprList;

const Expr *expr_constant(State *state, Type type, uint64_t bits);
const Expr *expr_float(State *state, Type type, double value);
const Expr *expr_symbol(State *state, const Symbol *symbol);
const Expr *expr_index(State *state, __isl_take isl_pw_aff *index);
/* Whether the instance lies in `set`. */
const Expr *expr_member(State *state, __isl_take isl_set *set);
const Expr *expr_read(State *state, const Memlet *memlet);
/* The operation that `model` describes, folded where that is exact. */
const Expr *expr_operation(State *state, Expr model);
const Expr *expr_unary(State *state, Operator op, Type type, const Expr *a);
const Expr *expr_binary(State *state, Operator op, const Expr *a, const Expr *b);
const Expr *expr_compare(State *state, unsigned outcomes, const Expr *a, const Expr *b);
const Expr *expr_choice(State *state, Operator op, const Expr *condition, const Expr *yes, const Expr *no);
const Expr *expr_not(State *state, const Expr *a);
/* Conjunction of predicates, where null means true. */
const Expr *expr_both(State *state, const Expr *a, const Expr *b);
/* The outcomes of a comparison with its operands exchanged. */
unsigned mirrored_outcomes(unsigned outcomes);
/* The part of a predicate that is always evaluated. */
const Expr *leading_conjunct(const Expr *predicate);
/* Sign-extends (a bool is zero-extended), truncates, or reinterprets. */
const Expr *expr_convert(State *state, const Expr *a, Type type);
const Expr *expr_of_poly(State *state, const Poly *poly);
int64_t expr_signed_value(const Expr *constant);
double expr_float_value(const Expr *constant);
const Expr *expr_intern(State *state, Expr model);

const Memlet *memlet_create(State *state, const Container *container, const Subscript *subscripts);
/* The memlet container[counter of dims[0], ...] for a tasklet of the given depth. Null `dims` means 0, 1, ... */
const Memlet *memlet_of_counters(State *state, const Container *container, int depth, const int *dims);
bool memlet_is_affine(const Memlet *memlet);

/* A bottom-up rewrite. Each callback may be null. */
typedef struct Rewrite {
  State *state;
  void *user;
  __isl_give isl_pw_aff *(*index)(struct Rewrite *rewrite, __isl_take isl_pw_aff *index);
  const Memlet *(*memlet)(struct Rewrite *rewrite, const Memlet *memlet);
  const Expr *(*expr)(struct Rewrite *rewrite, const Expr *expr);
  Table done;
} Rewrite;

const Expr *rewrite_expr(Rewrite *rewrite, const Expr *expr);
const Memlet *rewrite_memlet(Rewrite *rewrite, const Memlet *memlet);
/* The expression in other coordinates, given as a map from the new ones to the old. */
const Expr *expr_pull_back(State *state, const Expr *expr, __isl_keep isl_multi_aff *to_old);
const Memlet *memlet_pull_back(State *state, const Memlet *memlet, __isl_keep isl_multi_aff *to_old);
/* The expression for a tasklet of another depth. It must not use the dimensions that go. */
const Expr *expr_at_depth(State *state, const Expr *expr, int depth, int new_depth);
/* Each node once, operands and computed subscripts first. */
ExprList expr_nodes(State *state, const Expr *expr);
bool expr_reads(State *state, const Expr *expr, const Container *container);
bool expr_uses_dim(State *state, const Expr *expr, int dim);
bool memlet_uses_dim(State *state, const Memlet *memlet, int dim);

#endif
