/* The stateful dataflow multigraph. docs/sdfg.md explains it.
 *
 * Expressions, memlets, tasklets and scopes are immutable, so a rewrite builds new ones, and undoing it means keeping
 * the old pointer. Dimension d of a tasklet's domain is the counter of the loop at depth d around it: the scope tree
 * is the whole schedule. A `Handle` is an LLVM object that only lift and lower look into. */
#ifndef SLUICE_SDFG_H
#define SLUICE_SDFG_H

#include "sluice/options.h"
#include "sluice/support.h"

enum { MAX_DEPTH = 14, MAX_RANK = 12, MAX_DEGREE = 6, MAX_OPERANDS = 3, MAX_BANKS = 4 };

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

/* ---- Types ---- */

typedef enum { TYPE_INTEGER, TYPE_FLOAT, TYPE_POINTER } TypeKind;

typedef struct {
  TypeKind kind;
  int bits;
} Type;

#define BOOL_TYPE ((Type){TYPE_INTEGER, 1})
#define INDEX_TYPE ((Type){TYPE_INTEGER, 64})

static inline bool type_equal(Type a, Type b) { return a.kind == b.kind && a.bits == b.bits; }
static inline int type_bytes(Type type) { return type.bits <= 8 ? 1 : type.bits <= 16 ? 2 : type.bits <= 32 ? 4 : 8; }

/* ---- Polynomials with integer coefficients. In the graph, variable k is symbol k.
 *      Null means "no polynomial" (it overflowed, say), and passes through every operation. ---- */

typedef struct {
  int64_t coefficient;
  int degree;
  int variables[MAX_DEGREE]; /* Descending. */
} Term;

typedef struct {
  Term *items; /* Highest degree first. */
  int count;
} Poly;

const Poly *poly_constant(Arena *arena, int64_t value);
const Poly *poly_variable(Arena *arena, int variable);
const Poly *poly_term(Arena *arena, Term term);
const Poly *poly_add(Arena *arena, const Poly *a, const Poly *b);
const Poly *poly_sub(Arena *arena, const Poly *a, const Poly *b);
const Poly *poly_mul(Arena *arena, const Poly *a, const Poly *b);
const Poly *poly_scale(Arena *arena, const Poly *a, int64_t factor);
const Poly *poly_substitute(Arena *arena, const Poly *a, int variable, const Poly *value);
/* a = quotient * b + remainder, where the leading term of b divides no term of the remainder. */
const Poly *poly_divide(Arena *arena, const Poly *a, const Poly *b, const Poly **remainder);
/* The quotient, or null when there is a remainder. */
const Poly *poly_divide_exactly(Arena *arena, const Poly *a, const Poly *b);
bool poly_equal(const Poly *a, const Poly *b);
bool poly_is_constant(const Poly *a, int64_t *value);
int64_t poly_constant_term(const Poly *a);
int poly_degree(const Poly *a);
/* The greatest common divisor of the coefficients. */
int64_t poly_content(const Poly *a);
int64_t gcd(int64_t a, int64_t b);

/* ---- Symbols: values that are fixed while a state runs. ---- */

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

/* ---- Containers ---- */

typedef enum {
  STORAGE_MEMORY,    /* The program's memory: base + offset + sum of subscript * stride. */
  STORAGE_TRANSIENT, /* Nothing outside the state sees it; lowering gives it storage. */
  STORAGE_OUTPUT,    /* A scalar that is used after the state. */
} Storage;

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
  int first_use, last_use; /* Positions in the original code, widened to whole loop nests. */
  bool is_hoisted;         /* The guard has read it, as a symbol. */
  bool is_field;           /* One field of an array of records. */
  bool is_unobserved;      /* Only this state uses it, but one run of the state may read what the last one wrote. */

  /* Transients. */
  bool is_value;                  /* An SSA value or variable, expanded by the loops around it. */
  bool is_panel;                  /* Such a value that is a packed copy, and may be made long before it is used. */
  int private_depth;              /* No value passes between iterations of that many loops around its uses. */
  bool is_per_thread;             /* Each thread has its own. */
  int fold[MAX_RANK];             /* Where not 0, the subscript lies in [0, fold), and all of that is stored. */
  const Poly *original;           /* The bytes that the source allocated for it. */
  bool was_allocated;             /* Its heap allocation is part of the state, and goes away. */
  bool was_in_loop;               /* That allocation stood in a loop. */
  int source_rank;                /* Its dimensions in the source. */
  bool is_expanded;               /* It has leading dimensions for loops, which the source does not have. */
  const struct Container *shares; /* The transient whose storage it takes over. */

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

/* ---- Expressions. They are interned: equal expressions are the same pointer. ---- */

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
  int cost;
  ErrnoEffect errno_effect;
} Callee;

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
bool expr_uses_dim(State *state, const Expr *expr, int dim);
bool memlet_uses_dim(State *state, const Memlet *memlet, int dim);

/* ---- Tasklets ---- */

typedef struct {
  const Memlet *memlet;
  isl_map *relation; /* From instances to the elements that they may touch. */
  bool is_write;
  bool is_exact; /* Each instance touches exactly its element. */
} Access;

typedef VEC(Access) AccessList;

/* For each point of `domain`: if `predicate` holds, write `value`. With no `write`, leave the innermost while loop. */
struct Tasklet {
  isl_set *domain;
  const Memlet *write;
  const Expr *value, *predicate;
  bool may_be_cut;  /* An exit may skip some of its instances. */
  Operator update;  /* value = (what `write` held) op (something else). */
  bool may_commute; /* The update may trade places with others of its operator. */
  Location location;

  /* Where it came from, if only its coordinates or its domain have changed. A null map is the identity. */
  const Tasklet *previous;
  isl_multi_aff *to_previous;

  /* Derived from the above. */
  int depth;
  ExprList nodes;
  ErrnoEffect errno_effect;
  struct TaskletCache *cache;
};

typedef VEC(const Tasklet *) TaskletList;

/* A new tasklet, with no history, from the first group of fields. `model.domain` must be kept. */
const Tasklet *tasklet_create(State *state, Tasklet model);
const Tasklet *tasklet_rewrite(Rewrite *rewrite, const Tasklet *tasklet);
/* The same work on a part of the domain, or null when that part is empty. */
const Tasklet *tasklet_restrict(State *state, const Tasklet *tasklet, __isl_take isl_set *part);
/* The same work in new coordinates. `to_old` must map the points of `where` (null: all) one to one. */
const Tasklet *tasklet_reindex(State *state, const Tasklet *tasklet, __isl_take isl_multi_aff *to_old,
                               __isl_take isl_set *where);
/* One instance for all iterations of `dim`, which the tasklet must not use. It has no history. */
const Tasklet *tasklet_project(State *state, const Tasklet *tasklet, int dim);
AccessList tasklet_accesses(State *state, const Tasklet *tasklet);
/* From the instances in `domain` to the elements that the memlet may touch. */
__isl_give isl_map *memlet_relation(State *state, const Memlet *memlet, __isl_keep isl_set *domain);
/* Whether the outer counters leave that counter only one value. */
bool tasklet_has_fixed_dim(const Tasklet *tasklet, int dim);
bool tasklet_reads(const Tasklet *tasklet, const Container *container);
bool tasklet_writes(const Tasklet *tasklet, const Container *container);
bool tasklet_uses_dim(State *state, const Tasklet *tasklet, int dim);
/* Whether it writes only if the new value is greater, or only if it is less, than the old one. */
bool tasklet_keeps_record(const Tasklet *tasklet);
static inline bool tasklet_always_runs(const Tasklet *tasklet) { return !tasklet->predicate && !tasklet->may_be_cut; }

/* ---- Scopes ---- */

typedef enum { SCOPE_TASKLET, SCOPE_LOOP, SCOPE_SEQUENCE } ScopeKind;

typedef enum {
  LOOP_COUNTED,
  LOOP_WHILE,    /* Holds tasklets that leave it, so it is never split or reordered. */
  LOOP_UNROLLED, /* Runs over [0, lanes) as straight code. Holds one tasklet or one vector loop. */
  LOOP_VECTOR,   /* Runs over [0, lanes) as vectors. Holds one tasklet. */
} LoopKind;

typedef VEC(const Scope *) ScopeList;

struct Scope {
  ScopeKind kind;
  const Tasklet *tasklet;
  ScopeList children;
  int depth; /* The number of loops around it, which for a loop is also its dimension. */

  LoopKind loop;
  const char *name;
  const char *domain_source;
  Location location;
  double trips;        /* The cost model's guess. */
  int lanes, width;    /* `width` lanes make one vector. */
  bool has_conditions; /* In the source, its body branches on its counter. */
  bool is_settled;     /* Its schedule is final. */
  bool is_threaded;    /* Its iterations are shared among threads. */
  bool is_flat;        /* It runs over the ends of rows, and carries no dependence through memory. */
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

/* ---- The guard ---- */

/* The values sum(x[d] * stride[d]) for x in `points`. */
typedef struct {
  isl_set *points;
  const Poly *stride[MAX_RANK];
  /* Where isl cannot bound a dimension, an inspector stores its least and greatest value in these. */
  const Container *low[MAX_RANK], *high[MAX_RANK];
} Footprint;

typedef enum {
  CHECK_SYMBOLS,   /* The symbols lie outside `violation`. */
  CHECK_RANGE,     /* `range` lies in [low, high]. */
  CHECK_INSPECTOR, /* Runs `inspector`, which must leave `verdict` (if any) false. */
  CHECK_APART,     /* `first` and `second` share no byte. */
  CHECK_ROWS,      /* The rows of `containers` share no byte with each other or with the other containers there. */
  CHECK_WORK,      /* There is enough work: the sum of the sizes of the boxes around `work` reaches `low`. */
} CheckKind;

typedef struct {
  CheckKind kind;
  const char *failure; /* What is wrong when it fails, in the user's terms. */
  Location location;
  isl_set *violation;
  const Footprint *range;
  int64_t low, high;
  const Scope *inspector;
  const Container *verdict;
  const Container *first, *second;
  bool may_coincide; /* The two may also be exactly the same array. */
  ContainerList containers;
  SetList work;
} Check;

typedef VEC(const Check *) CheckList;

/* ---- Remarks ---- */

typedef enum { REMARK_PASSED, REMARK_MISSED, REMARK_ANALYSIS, REMARK_WARNING, REMARK_ERROR } RemarkKind;

typedef struct {
  RemarkKind kind;
  const char *name; /* Stable: users filter optimization records by it. */
  Location location;
  const char *message;
} Remark;

typedef VEC(Remark) RemarkList;

/* ---- States ---- */

typedef struct {
  int vector_bytes, vector_registers;
  int cache_bytes[2], line_bytes;
} Target;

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
  const Target *target;
  const char *function;
  int index;
  Location location;

  int first_loop;      /* The number of its first loop among those of the function, from 1. Scripts name it by that. */
  bool is_alone;       /* It is one nest of an earlier state, which fell back or failed. */
  bool is_speculative; /* Its guard assumes that an array has room, which may well be false. */
  bool is_scripted;    /* A script replaces the schedule passes in its function. */
  const struct Section *section; /* That script's commands for it, if any. */
  Table contracted;              /* From the script's contract commands to their transients. */

  VEC(Symbol *) symbols;
  VEC(Container *) containers;
  isl_set *context; /* What holds of the symbols once the guard has passed. */
  CheckList checks;
  Table footprints; /* From containers in memory, for the guard. */
  const Scope *lifted, *root;
  bool may_use_heap, may_use_stack;

  RemarkList remarks;
  VEC(Location) dead_loops; /* Those that lifting found never to run. */
  VEC(Snapshot) history;
  VEC(const char *) script; /* The schedule operations applied, in the script language. */
  bool gains;               /* Some pass expects its rewrite to pay. */
  bool is_unfinished;       /* The budget ran out before the root could be lowered. */
  bool is_lowered;
  int64_t least_work; /* Less work than this is left to the original code. */

  Table exprs, memlets, conflicts, flows, names, stages, inner_loops;
};

State *state_create(Arena *arena, isl_ctx *isl, const Options *options, const Target *target);
Symbol *state_add_symbol(State *state, SymbolKind kind, Type type, const char *name);
/* The symbol that `definition` gives, created at the first request. */
Symbol *state_derive_symbol(State *state, const Expr *definition);
Container *state_add_container(State *state, Storage storage, Type type, int rank, const char *name);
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
/* Records that a rewrite pays once the state does this much work. */
void state_expect_gain(State *state, int64_t least_work);

/* What is needed to undo a tentative rewrite. */
typedef struct {
  const Scope *root;
  int remarks, script, checks;
  bool gains;
  int64_t least_work;
} Checkpoint;

Checkpoint state_checkpoint(const State *state);
void state_restore(State *state, Checkpoint checkpoint);

/* ---- The graph of a function: an outline of its control flow, whose leaves are states and opaque nodes. ---- */

typedef struct {
  int nesting;
  State *state;
  const char *opaque; /* Describes a node that is no state. */
  Location location;
} OutlineNode;

typedef struct {
  const char *function;
  Location location;
  VEC(OutlineNode) outline;
  int opaque_loops;
  RemarkList remarks;
} Sdfg;

/* ---- Validation and printing ---- */

/* Null, or the first broken invariant. */
const char *state_validate(State *state);

const char *format_poly(State *state, const Poly *poly);
/* `counters` names the dimensions. */
const char *format_index(State *state, __isl_keep isl_pw_aff *index, const char *const *counters);
const char *format_set(State *state, __isl_keep isl_set *set, const char *const *counters);
const char *format_expr(State *state, const Expr *expr, const char *const *counters);
const char *format_memlet(State *state, const Memlet *memlet, const char *const *counters);
const char *format_type(State *state, Type type);
/* The bounds of dimension `dim` in terms of those before it, as "0:n". */
const char *format_range(State *state, __isl_keep isl_set *set, int dim, const char *const *counters);
/* What one run of `scope` reads or writes of a container, as "a[i, 0:n]"; null if nothing. */
const char *format_subset(State *state, const Scope *scope, const Container *container, bool written,
                          const char *const *counters);

#endif
