/* One attempt to lift one region. The steps, in order:
 *   control.c      walks the blocks, and finds domains, predicates, references and effects
 *   forms.c        on demand: integers and pointers as polynomials; symbols.c and loads.c: invariants
 *                  (piecewise.c: divisions; powers.c: masks; choices.c: selects; distances.c: differences of pointers)
 *   containers.c   groups references into containers; shapes.c recovers their shapes; bulk.c expands copies
 *                  (blocks.c: several arrays in one allocation)
 *   assumptions.c  turns what was taken on trust into checks
 *   variables.c    finds the variables behind phis; tasklets.c builds the scope tree
 *   load_order.c   orders the guard's loads after the checks that make them safe
 * An attempt is optimistic. When it finds that it trusted too much, it leaves a hint and is started again. */
#ifndef SLUICE_LIFT_LIFTER_H
#define SLUICE_LIFT_LIFTER_H

#include "cfg.h"

enum { MAX_INDIRECTIONS = 3, MAX_SOURCE_DEPTH = 8, MAX_SYMBOLS = 24 };

/* Polynomials here have three kinds of variables: symbols, then counters, then atoms. */
enum { FIRST_COUNTER = 1 << 20, FIRST_ATOM = FIRST_COUNTER + MAX_DEPTH };

/* A value that is no polynomial: a quasi-affine function, or else data. */
typedef struct {
  isl_pw_aff *function;
  LLVMValueRef value;
  int depth;
  double bound; /* On the magnitude of the function. */
} Atom;

/* A fact that a form relies on: low <= poly <= high. */
typedef struct Obligation {
  const Poly *poly;
  int64_t low, high;
  LLVMValueRef culprit;
  const struct Obligation *next;
  bool is_guess; /* It must hold for all but tiny sizes, or else the form is given up. */
  /* Set for the guess that a numerator wraps at most once: how far it stays below the divisor. */
  const Poly *shortfall;
  const Check *check; /* Set if the poly is a symbol whose likely value this check tests. */
} Obligation;

/* The number that an invariant is taken to be. */
typedef struct {
  LLVMValueRef value;
  int number;
  bool has_next;      /* The next number is likely too. */
  LLVMValueRef rival; /* Or else this may have the number. */
  bool is_rare;       /* Most calls have another. */
} Guess;

typedef VEC(Guess) GuessList;

/* Where a pointer starts. */
typedef struct Base {
  const Symbol *symbols[MAX_BANKS];
  int count;
  const Poly *phase;        /* With several symbols: picks one, modulo their number. */
  const Poly *row;          /* If set, the pointer is loaded from this offset of the above, */
  const struct Base *table; /* or of this one, which is a row itself. */
  LLVMValueRef value;       /* The load of a row. */
  const Poly *instance;     /* For an allocation in a loop that has ended: the counter of the iteration that made it. */
  const Poly *outer_instance; /* The same for the loop around that one, if it has ended too. */
  int part;                   /* From 1, if it is one of several arrays in a private allocation. */
} Base;

/* value = base + poly, modulo its width, provided that the obligations hold. */
typedef struct {
  const Base *base;
  const Poly *poly;
  bool is_signed, is_unsigned; /* The poly is the value under that reading, without a modulus. */
  const Obligation *pending;
} Form;

/* The distance between the two ends of a row, which is taken to be `bytes` in all rows. */
typedef struct {
  LLVMValueRef length;
  const Base *end, *start;
  const Poly *bytes;
} RowLength;

typedef enum {
  IF_VALUE,
  IF_CASE,
  IF_MEMBER,
  IF_LEFT_BY,
  IF_OTHER_LENGTH,
  IF_OTHER_ENTRY,
  IF_NOT,
  IF_BOTH,
  IF_EITHER
} PredicateKind;

/* A data-dependent condition. Null is true. */
typedef struct Predicate {
  PredicateKind kind;
  LLVMValueRef value, constant;
  isl_set *set;
  const struct LoopModel *loop;
  int exit;
  const RowLength *row;
  const struct Predicate *a, *b;
} Predicate;

/* When a block or edge runs, given that an iteration of the loop around it has begun. */
typedef struct {
  isl_set *set;
  const Predicate *predicate;
} Condition;

typedef struct Scop Scop;

/* Of a loop that has several counters from the start: for a row and a column, and perhaps first for a plane. */
typedef struct {
  int counters;
  const Poly *extents[3]; /* The first is unknown. */
  const Poly *number;     /* Of the iteration. */
  isl_set *iterations;
  ValueList guessed; /* The phis that are taken to be its counters. */
} Rows;

typedef struct LoopModel {
  const Loop *loop; /* Null for the region itself. */
  struct LoopModel *parent;
  int dim, depth;     /* Its counter, and the depth of its body. */
  const Poly *origin; /* The counter's first value. */
  Condition entry;
  isl_set *iterations, *domain; /* Of its header: given the entry, and in all. */
  isl_set *stops;               /* The outer iterations in which an affine exit ends it. */
  isl_set *own_iterations;      /* As the exits imply them, even if `iterations` is Polly's. */
  Scop *scop;                   /* Polly's answer, once it has been asked. */
  bool is_from_polly;
  bool is_while, is_walked, has_conditions;
  int first_position, last_position;
  int affine_exits;
  const Container *exit_variable;
  const char *name, *domain_source;
  const Poly *unfolded; /* If the loop became a nest over rows, its old counter in terms of the new ones. */
  const Rows *rows;
  int divisions, wraps; /* As in a Scope. */
} LoopModel;

typedef struct {
  const Block *block;
  LoopModel *loop;
  Condition condition;
  isl_set *domain;
  const Block *dominator;
  int affine_exits; /* Those of its loop that come before it. */
  bool after_data_exit;
} BlockModel;

typedef struct {
  Condition condition; /* At the level of the edge's source, */
  Condition outside;   /* and at the level that the walk has reached. */
} EdgeModel;

/* A point in the code. On an edge, `block` is its source. */
typedef struct {
  int position;
  BlockModel *block;
  const Edge *edge;
} Place;

typedef struct {
  LLVMValueRef instruction;
  Place place;
  const Base *base;
  const Poly *offset;
  Type type;
  int alignment;
  bool is_write;
  int member;     /* From 1, if its object holds several arrays. */
  bool is_padded; /* It fills whole rows, which may stick out of the allocation. */
  isl_set *domain;
  Container *container;
  const Poly *subscripts[MAX_RANK];
} Reference;

typedef VEC(Reference *) ReferenceList;

typedef enum {
  EFFECT_STORE,
  EFFECT_BULK,
  EFFECT_PHI,       /* Sets the variable of `target` to `value`. */
  EFFECT_TEMPORARY, /* Keeps `value` in a container of its own. */
  EFFECT_LEFT_BY,   /* Records which exit a loop takes. */
  EFFECT_EXIT,
  EFFECT_ERROR, /* Takes a cold edge, or shows that the form of `target` is wrong. */
  EFFECT_OUTPUT,
} EffectKind;

typedef struct {
  EffectKind kind;
  Place place;
  Condition condition;
  LLVMValueRef value, target;
  Reference *write, *read;
  const Container *container;
  LoopModel *loop;
  int exit;
  const Poly *length; /* Of a bulk effect, in bytes. */
  bool is_needless;
  const Scope *scope;
} Effect;

typedef struct {
  LLVMValueRef instruction;
  Symbol *symbol;
  BlockModel *block;
  const Poly *bytes;
  const Poly *count; /* The first factor of calloc. */
  bool is_transient;
  ValueList releases;
} Allocation;

typedef struct {
  LLVMValueRef load;
  Symbol *symbol;
  const Form *address;
  const Base *ring; /* If set, the load reads this address only when the ring is at `bank`. */
  int bank;
  const Poly *entry;   /* If set, the load walks along a table, and reads this address only at first. */
  LLVMValueRef length; /* What it then serves. */
} HoistedLoad;

/* A load of the original that shows a symbol's address to be valid, whenever it has an instance. */
typedef struct {
  const Symbol *symbol;
  LLVMValueRef load;
  Place place;
  BlockModel *block;  /* Its own, or the preheader of loops in whose first iteration it runs. */
  isl_set *instances; /* Of that block. */
} Witness;

/* The instances at which the original leaves the model, and the check that excludes them all. */
typedef struct {
  const Check *check;
  Place place;
  isl_set *instances;
  bool is_exit; /* Nothing after it runs. Otherwise a value wraps around. */
} Departure;

typedef struct {
  LLVMValueRef a, b;
} ValuePair;

/* A load that sees what one store put into a table. */
typedef struct {
  LLVMValueRef load;
  const Reference *store;
} TableEntry;

typedef struct {
  const Obligation *obligation;
  BlockModel *block;
} Commitment;

typedef struct {
  State *state;
  Arena *arena;
  Scratch *scratch;
  LLVMModuleRef module;
  const Cfg *cfg;
  const Region *region;

  Table *demoted;     /* Hint: values to treat as data. */
  Table *refusals;    /* Hint: from basic blocks to the reason that they are opaque. */
  Table *units;       /* Hint: from the end of a range of bytes to the size of its elements. */
  GuessList *guesses; /* Hint; null if none may be made. */
  bool guesses_only_rare;
  bool follows_usual_paths;
  bool must_retry, has_new_units;
  const Refusal *refusal;
  WorkArrays *work_arrays;

  Table inside, block_models, edge_models, places;
  Table forms, conditions, invariants, inputs, differences, callees, references_by_value, loads_by_address;
  Table guessed_forms; /* From symbols. */
  Table known_loads;   /* From loads of pointers that rings and tables explain to their forms. */
  Table turns;         /* From the stores that rotate a ring to their loop. */
  Table table_stores;  /* The stores to tables that have been dropped. */
  VEC(TableEntry) entries;
  ValueList index_entries;  /* The loads that are known from the stores to their table. */
  ValueList likely_entries; /* Those that are taken to give what their table began with. */
  LoopModel *top;
  VEC(LoopModel *) loops;
  VEC(BlockModel *) blocks;
  VEC(Atom) atoms;
  VEC(Commitment) commitments;
  VEC(const Edge *) avoided_edges;
  VEC(HoistedLoad) hoisted;
  VEC(Witness) witnesses;
  VEC(Departure) departures;
  LifetimeList lifetimes;
  const Scope *with_errors;        /* The scope tree before its tests on data moved into an inspector. */
  double origin_bounds[MAX_DEPTH]; /* On the magnitudes of the counters' first values. */
  Table under_freeze;              /* The operations whose results may reach a freeze. */
  VEC(RowLength) row_lengths;
  VEC(Allocation *) allocations;
  VEC(Effect *) effects;
  ReferenceList references;
  ValueList foreign_releases, errno_calls;
  SetList excluded; /* Values of the symbols that the guard turns away, and that the context may leave out. */
  VEC(ValuePair) likely_equal;        /* Sizes whose equality makes a guess a good one. Nothing relies on that. */
  VEC(const Poly *) bent_comparisons; /* The differences that only a symbolic factor keeps from being affine. */
  ContainerList unchecked_rows;       /* Those whose inner subscripts depend on data. */
  int position;

  int premature; /* Counts questions about blocks that the walk has not reached. Such answers are not kept. */
  int nesting;   /* Of the recursive questions about values. */
  Table variables, temporaries, after_region, privacies, large_sizes, origins;
  const Container *verdict;
} Lifter;

/* thread_shares.c */
void bound_thread_shares(Lifter *lifter);

/* lift.c */
State *lift_region(Lifter *lifter);
void refuse(Lifter *lifter, RefusalKind kind, LLVMValueRef culprit);
/* Gives up only the outermost loop around the culprit. What changes with that loop may be fixed in those inside it. */
void refuse_from_outside(Lifter *lifter, RefusalKind kind, LLVMValueRef culprit);
void demote(Lifter *lifter, LLVMValueRef value);
int count_nests(const Lifter *lifter);
bool lifter_has_failed(const Lifter *lifter);
bool is_inside(const Lifter *lifter, LLVMValueRef value);
/* Whether control can reach a use after the region, without passing through the region again. */
bool is_used_after(const Lifter *lifter, LLVMUseRef use);
Type value_type(const Lifter *lifter, LLVMValueRef value);
const char *value_name(Lifter *lifter, LLVMValueRef value, const char *otherwise);
/* A new symbol, named after the value. */
Symbol *add_named_symbol(Lifter *lifter, SymbolKind kind, LLVMValueRef value, const char *otherwise);
Location value_location(Lifter *lifter, LLVMValueRef value);

/* control.c */
void walk_region(Lifter *lifter);
BlockModel *block_model(const Lifter *lifter, const Block *block);
BlockModel *block_model_of(const Lifter *lifter, LLVMValueRef instruction);
isl_set *loop_domain(Lifter *lifter, LoopModel *loop);
isl_set *block_domain(Lifter *lifter, BlockModel *block);
__isl_give isl_set *edge_domain(Lifter *lifter, const Edge *edge);
/* Whether every path from `from` that stays in the level meets `target`. */
bool always_meets(Lifter *lifter, const Loop *level, const Block *from, const Block *target, Table *seen);
/* Whether the block runs at each point of its domain. */
bool block_always_runs(const BlockModel *block);
/* Whether the block runs in each iteration that begins, before its loop can be left. */
bool opens_iteration(const BlockModel *block);
const Predicate *predicate_create(Lifter *lifter, Predicate model);
/* The predicate together with those of the loops around it, out to the nearest while loop. */
const Predicate *predicate_in_loop(Lifter *lifter, const LoopModel *loop, const Predicate *predicate);

/* polly.c */
/* When the branch takes this successor, if it helps to decide the end of a loop that Polly can model; or null. */
isl_set *polly_branch_test(Lifter *lifter, BlockModel *block, int successor);
/* Takes the iterations of a loop with hard static control from Polly. */
void polly_iterations(Lifter *lifter, LoopModel *loop);
void assume_like_polly(Lifter *lifter);
/* For -sluice-verify. */
void compare_with_polly(Lifter *lifter);

/* effects.c */
Effect *add_effect(Lifter *lifter, EffectKind kind, Place place, Condition condition);
Place next_place(Lifter *lifter, BlockModel *block, const Edge *edge);
void record_instruction(Lifter *lifter, BlockModel *block, LLVMValueRef instruction);
Allocation *allocation_of(const Lifter *lifter, const Symbol *symbol);

/* forms.c */
const Form *form_create(Lifter *lifter, Form model);
/* Of an integer, or of a pointer; null for a pointer without a base. */
const Form *form_of(Lifter *lifter, LLVMValueRef value);
/* The form of an integer, with no base. */
const Form *plain_form(Lifter *lifter, LLVMValueRef value);
/* The same, exact under the signed or unsigned reading. */
const Form *exact_form(Lifter *lifter, LLVMValueRef value, bool is_signed);
/* Equal in its low 32 bits, with the first int in place of each pair of ints that came as one value. */
const Poly *in_low_halves(Lifter *lifter, const Poly *poly);
const Form *opaque_form(Lifter *lifter, LLVMValueRef value);
/* Whether the form says no more than that the value is itself. */
bool form_is_data(const Lifter *lifter, const Form *form, LLVMValueRef value);
bool forms_equal(const Form *a, const Form *b);
bool bases_equal(const Base *a, const Base *b);
/* Whether the counter at `dim`, or one further in, picks the allocation. */
bool instance_follows(const Lifter *lifter, const Base *base, int dim);
const Obligation *oblige(Lifter *lifter, const Obligation *pending, const Poly *poly, int64_t low, int64_t high,
                         LLVMValueRef culprit);
/* The polynomial is not negative. See `is_guess` and `shortfall`. */
const Obligation *oblige_as_guess(Lifter *lifter, const Obligation *pending, const Poly *poly, const Poly *shortfall,
                                  LLVMValueRef culprit);
const Obligation *merge_obligations(Lifter *lifter, const Obligation *a, const Obligation *b);
void commit(Lifter *lifter, const Obligation *pending, BlockModel *block);

/* piecewise.c */
const Form *piecewise_form(Lifter *lifter, LLVMValueRef value);
/* The form of a division by a symbol, if it is known and needs no division. */
const Form *solved_division(const Lifter *lifter, LLVMValueRef value);

/* powers.c. Each may give null. */
/* Of a shift to the left by a fixed number of bits. */
const Form *shifted_form(Lifter *lifter, LLVMValueRef shift);
/* Of a bitwise or that fills those bits. */
const Form *joined_bits_form(Lifter *lifter, LLVMValueRef value);
/* Of a bitwise and with a size less one. */
const Form *masked_form(Lifter *lifter, LLVMValueRef value);

/* choices.c */
/* The polynomial where the set holds, and 0 elsewhere. */
const Poly *only_within(Lifter *lifter, isl_set *set, const Poly *poly);

typedef struct {
  LLVMValueRef test, yes, no;
} Alternatives;

/* Whether it is a select, or the phi after a branch with two ways. */
bool find_choice(const Lifter *lifter, LLVMValueRef value, Alternatives *choice);
/* Of a select or a merge under an affine condition; or null. */
const Form *choice_form(Lifter *lifter, LLVMValueRef value);
/* The address with bits in place of its data, if all of that picks among neighbours. */
const Form *with_choices_open(Lifter *lifter, const Form *address);
/* The least or greatest value over all bits; null if the polynomial has other data. */
const Poly *extreme_choice(Lifter *lifter, const Poly *poly, bool is_greatest);

/* flat_rows.c */
/* Before its walk, gives the loop a second counter if it divides its first. */
void cut_into_rows(Lifter *lifter, LoopModel *loop);
/* After that walk. */
void settle_rows(Lifter *lifter, LoopModel *loop);
/* Whether the polynomial is a position within a row or plane of that length, in `loop` or one around it. */
bool is_within_rows(Lifter *lifter, const LoopModel *loop, const Poly *poly, const Poly *length);
/* Starts the attempt again, with one counter for each loop. */
void give_up_rows(Lifter *lifter);

/* likely_values.c */
/* Whether a symbol in their strides is most likely a small number. */
bool has_likely_step(Lifter *lifter, ReferenceList references);
/* Adds a guess, and starts the attempt again, if one seems worth a version of the region. */
void guess_values(Lifter *lifter);
/* Null unless the symbol is taken to be a number. */
const Form *guessed_form(Lifter *lifter, const Symbol *symbol);
/* Makes the state a version, which is for when the fact holds. */
void add_to_version(Lifter *lifter, const char *fact);
bool has_guessed_bound(const Lifter *lifter, const LoopModel *loop);

/* silent_stores.c */
void drop_silent_stores(Lifter *lifter);
/* The same for a pointer that the loop carries in a variable. Null unless it is likely to keep its first value. */
const Form *silent_phi_form(Lifter *lifter, LLVMValueRef phi, const LoopModel *loop);

/* wrapping_counters.c */
/* The length at which a counter of the loop seems to return to 0, or null. */
const Form *wrapping_length(Lifter *lifter, const Loop *loop);
void guess_wrapping_counters(Lifter *lifter, const LoopModel *loop, Rows *rows);
bool confirm_wrapping_counters(Lifter *lifter, const LoopModel *loop);

/* distances.c */
/* An exact division, or a step from one end to the other, shows the size of the elements between two pointers. */
void learn_unit(Lifter *lifter, const Poly *bytes, int64_t unit);
bool has_known_distance(Lifter *lifter, const Base *a, const Base *b);
const Form *pointer_difference(Lifter *lifter, const Form *a, const Form *b, int64_t unit);
/* The element size by which the users of a byte distance divide it, or 0. */
int64_t unit_of_difference(LLVMValueRef difference);

/* atoms.c */
const Poly *counter_poly(Lifter *lifter, int dim);
const Poly *function_atom(Lifter *lifter, __isl_take isl_pw_aff *function);
const Poly *data_atom(Lifter *lifter, LLVMValueRef value);
bool poly_is_invariant(const Poly *poly);
bool poly_has_atoms(const Poly *poly);
/* Whether it has a function of the counter at `dim`, or of one further in. */
bool has_inner_atom(const Lifter *lifter, const Poly *poly, int dim);
bool poly_has_data(const Lifter *lifter, const Poly *poly);
bool term_is_affine(const Lifter *lifter, Term term);
bool poly_is_affine(const Lifter *lifter, const Poly *poly);
/* A bound on the magnitude of an affine polynomial, and of all that goes into computing it. */
double poly_bound(const Lifter *lifter, const Poly *poly);
/* The depth of the deepest loop whose counter or data the polynomial needs. */
int poly_depth(const Lifter *lifter, const Poly *poly);
__isl_give isl_pw_aff *poly_function(Lifter *lifter, const Poly *poly, int depth);
/* A subscript with as few pieces as the domain needs, and with pieces for a remainder that wraps just once in it. */
const Poly *simplest_subscript(Lifter *lifter, const Poly *poly, isl_set *domain);
/* The points whose counters from `dim` on come before `limits`, in lexicographic order. */
__isl_give isl_set *points_before(Lifter *lifter, int dim, const Poly *const *limits, int count);
/* The term's factor of counters and atoms, with coefficient 1, and its factor of symbols. */
Term term_varying_part(Term term);
Term term_invariant_part(Term term);

/* phis.c */
const Form *phi_form(Lifter *lifter, LLVMValueRef phi);
const Poly *iteration_number(Lifter *lifter, const LoopModel *loop);
const Poly *loop_origin(Lifter *lifter, LoopModel *loop);

/* conditions.c */
typedef struct {
  isl_set *set;
  const Obligation *pending;
} AffineCondition;
/* Null unless the bool is an affine condition on counters and symbols. */
const AffineCondition *condition_of(Lifter *lifter, LLVMValueRef value);

/* clocks.c */
/* If the comparison of reals ends a time loop, how many more times it lets that loop go on; otherwise null. */
const Poly *ticks_left(Lifter *lifter, LLVMValueRef test, bool *goes_on_if_true);

/* rings.c */
/* Each is null if the pointer is no member of a ring. */
const Form *ring_form(Lifter *lifter, LLVMValueRef value, const LoopModel *loop);
/* Also asks tables.c. */
const Form *loaded_pointer_form(Lifter *lifter, LLVMValueRef load);
const Form *chosen_base_form(Lifter *lifter, const AffineCondition *condition, const Form *yes, const Form *no);
bool same_cell(const Lifter *lifter, LLVMValueRef access, LLVMValueRef other);
const Form *ring_difference(Lifter *lifter, const Form *a, const Form *b, int64_t unit, LLVMValueRef culprit);

/* tables.c */
const Form *table_entry_form(Lifter *lifter, LLVMValueRef load, const Form *address);
void settle_tables(Lifter *lifter);

/* index_tables.c */
const Form *index_entry_form(Lifter *lifter, LLVMValueRef load);
void settle_index_tables(Lifter *lifter);
void add_entry_comparisons(Lifter *lifter);

/* symbols.c */
/* The value as an expression over symbols, or null. */
const Expr *invariant_of(Lifter *lifter, LLVMValueRef value);
const Expr *half_of(State *state, const Expr *whole, bool is_high);
const Symbol *symbol_of(Lifter *lifter, LLVMValueRef value);
/* The expression of a constant or of a value from outside the region, or null. */
const Expr *outside_expr(Lifter *lifter, LLVMValueRef value);
typedef const Expr *(*OperandSource)(Lifter *lifter, LLVMValueRef operand, void *user);
/* The operation of an instruction, over the expressions that `source` gives. Null if it gives none. */
const Expr *operation_expr(Lifter *lifter, LLVMValueRef instruction, OperandSource source, void *user);

/* loads.c */
bool is_fixed_address(const Form *address);
/* The symbol for what lies at the load's address as the region begins. */
const Symbol *hoist_load(Lifter *lifter, HoistedLoad load);
/* The struct of which the load reads a field, as a node of type-based alias analysis; or null. Gives the field's
 * offset. */
LLVMValueRef struct_type_of(Lifter *lifter, LLVMValueRef load, int64_t *field);
void settle_hoisted_loads(Lifter *lifter);

/* load_order.c */
/* Whether an earlier attempt found that the guard cannot tell when this load runs. */
bool is_barred_witness(const Lifter *lifter, LLVMValueRef load);
void order_loads(Lifter *lifter);

/* lifetimes.c */
void find_lifetimes(Lifter *lifter);

/* freezes.c */
void find_frozen_operations(Lifter *lifter);
/* The operation in a form that never gives poison, and else the same result. */
Expr without_poison(State *state, Expr operation);

/* shapes.c */
typedef struct {
  int rank;
  const Poly *stride[MAX_RANK], *offset;
  const Poly **subscripts; /* MAX_RANK for each reference. */
  const Poly *extent[MAX_RANK];
  SetList violations;
  isl_set *must_nest; /* The elements, if only the guard can tell that they are distinct. */
} Shape;
typedef VEC(const Poly *) PolyList;
/* The coefficient, over symbols, of each product of counters and atoms in each offset. */
PolyList offset_coefficients(Arena *arena, ReferenceList references);
bool has_symbolic_coefficient(const Poly *poly);
/* Whether a symbol is left as the factor of a counter. */
bool is_bent(ReferenceList references, const Shape *shape);
/* The polynomial without its content. One that is negative for all positive symbols is turned round. */
const Poly *primitive_part(Arena *arena, const Poly *poly, bool flip_mixed);
enum {
  SHAPE_STRICT = 1,    /* Different subscripts must name different elements. */
  SHAPE_MAY_SHIFT = 2, /* The offset may absorb symbols. */
  SHAPE_MAY_SLIDE = 8, /* The offset may absorb a constant. */
  SHAPE_FLAT = 4,      /* Data may not appear in inner subscripts. */
};
/* The rank is 0 when the references do not fall on a grid of `bytes`. */
Shape find_shape(Lifter *lifter, ReferenceList references, int bytes, unsigned demands);
/* The symbolic stride of the reference's outermost dimension, up to a constant factor; null if it has none. */
const Poly *leading_stride(Lifter *lifter, const Reference *reference);

/* The demands on the shape of a private array, whose place in its allocation is of no account. */
unsigned private_demands(const Lifter *lifter, ReferenceList references);

/* pitches.c */
/* The rank is 0 unless all subscripts are affine. */
Shape shape_of_pitches(Lifter *lifter, ReferenceList references, int bytes, bool is_strict);
void check_nesting(State *state, const Container *container, const Shape *shape);

/* blocks.c */
void split_allocations(Lifter *lifter);
void keep_parts_apart(Lifter *lifter);
/* The first `rank` subscripts of the references in `wanted` (null: all). Null unless they are affine. */
isl_set *elements_in_shape(Lifter *lifter, ReferenceList references, const Shape *shape, int rank, const Table *wanted);
/* Whether so many bytes are all of the private allocation that the reference writes. */
bool fills_private_block(Lifter *lifter, const Reference *write, const Poly *bytes);
bool is_whole_fill(Lifter *lifter, const Effect *effect);

/* fortran/shapes.c */
/* The subscript in the first iteration of all loops, if none of them makes it smaller; or null. */
const Poly *least_value(Lifter *lifter, const Reference *reference, const Poly *subscript);
/* Moves the shape's offset so that its inner subscripts start at 0, if it has absorbed unknown lower bounds. */
void anchor_subscripts(Lifter *lifter, ReferenceList references, Shape *shape);
/* The distance between the two, if constant subscripts of an outer dimension may be what sets them apart; or null. */
const Poly *distance_of_planes(Lifter *lifter, const Reference *a, const Reference *b);

/* members.c */
/* The constant part of its offset in the first iteration of its loops. */
int64_t first_byte(Lifter *lifter, const Reference *reference);
const char *member_name(Lifter *lifter, const Reference *reference);
/* Numbers the arrays that the references to one shared object touch, if there are several. */
void find_members(Lifter *lifter, ReferenceList references);

/* equal_rows.c */
void equate_row_lengths(Lifter *lifter);

/* bulk.c */
/* The references to the same storage that show its shape, other than those in `skipped`. */
ReferenceList witnesses_of(Lifter *lifter, const Base *base, const LoopModel *skipped);
void expand_bulk_effects(Lifter *lifter);
void unfold_flat_loops(Lifter *lifter);

/* containers.c */
/* The loads that lead from the symbols to the pointer. */
int indirections(const Base *base);
bool same_storage(const Base *a, const Base *b);
/* That of the region itself, for a place outside all loops. */
const LoopModel *outermost_loop(Place place);
ReferenceList references_to(Lifter *lifter, const Base *base);
bool is_any_written(ReferenceList references);
void drop_references(Lifter *lifter, const Table *dropped);
void unify_bases(Lifter *lifter);
void build_containers(Lifter *lifter);

/* sure_rows.c */
/* Whether the original is certain to load each entry that this load may. `references` are those of its table. */
bool is_sure_entry(Lifter *lifter, const Reference *load, ReferenceList references);

/* overlaps.c */
/* A container for the guard alone: those elements of `whole`. */
const Container *part_of_container(State *state, const Container *whole, __isl_take isl_set *elements);
void find_overlaps(Lifter *lifter);

/* escapes.c */
typedef enum { SHARED, PRIVATE, PRIVATE_ACROSS_RUNS } Privacy;
Privacy privacy_of(Lifter *lifter, const Symbol *base);
/* The bytes of the allocation that a symbol points to, if they are known and fixed. */
const Poly *allocation_size(Lifter *lifter, const Symbol *base);
void settle_allocations(Lifter *lifter);

/* writes_first.c */
void find_unobserved_arrays(Lifter *lifter);

/* assumptions.c */
/* The violation without the parts that cannot happen, or null if that is all of it. */
isl_set *possible_part(Lifter *lifter, __isl_take isl_set *violation);
/* Each gives the check, or null if none is needed. */
const Check *assume_outside(Lifter *lifter, __isl_take isl_set *violation, Location location, const char *failure);
const Check *exclude(Lifter *lifter, __isl_take isl_set *violation, Location location, const char *failure);
void note_departure(Lifter *lifter, const Check *check, Place place, __isl_take isl_set *instances, bool is_exit);
/* Whether large sizes exist for which the domain has points and the symbols lie outside `violation`. */
bool is_plausible(Lifter *lifter, isl_set *domain, isl_set *violation);
/* Lets the passes know that the symbols lie outside `violation`, if that keeps the context as simple or it `must`. */
void narrow_context(Lifter *lifter, isl_set *violation, bool must);
void discharge_assumptions(Lifter *lifter);
void simplify_violations(Lifter *lifter);
void extract_inspectors(Lifter *lifter);

/* variables.c */
typedef struct Variable {
  struct Variable *merged;
  ValueList phis;
  Container *container;
} Variable;
const LoopModel *common_loop(const LoopModel *a, const LoopModel *b);
Container *add_value_container(Lifter *lifter, Type type, int depth, const char *name);
void find_variables(Lifter *lifter);
Variable *variable_of(const Lifter *lifter, LLVMValueRef phi);
/* Whether what a load or phi read may have been overwritten by the time control is at `use`. With `anywhere`, the
 * value is needed there even when control takes another path. */
bool is_clobbered(Lifter *lifter, LLVMValueRef value, Place use, bool anywhere);

/* values.c */
typedef struct {
  Lifter *lifter;
  Place place;
  int depth;
  bool anywhere; /* As for is_clobbered. */
  Table exprs, inlinable;
} Reader;
void find_shared_values(Lifter *lifter);
const Expr *read_value(Reader *reader, LLVMValueRef value);
/* The value computed afresh, even if it has a temporary. */
const Expr *compute_value(Reader *reader, LLVMValueRef value);
const Expr *read_predicate(Reader *reader, const Predicate *predicate);
const Memlet *reference_memlet(Reader *reader, const Reference *reference);

/* tasklets.c */
/* Where the effect happens, whether or not the guard's checks hold. */
isl_set *effect_instances(Lifter *lifter, const Effect *effect);
void build_tasklets(Lifter *lifter);

/* row_lengths.c */
/* end - start, for the subtraction or comparison `length`. Null unless they are based on the two ends of one row. */
const Form *row_length_form(Lifter *lifter, LLVMValueRef length, const Form *end, const Form *start, int64_t unit);
/* The part of the block's domain in which the load is at its first entry. */
__isl_give isl_set *at_first_entry(Lifter *lifter, const HoistedLoad *load, const BlockModel *block,
                                   __isl_take isl_set *domain);
void add_length_tests(Lifter *lifter);
const Expr *has_other_length(Reader *reader, const RowLength *row);

#endif
