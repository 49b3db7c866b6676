/* What the parts of lowering share.
 *   indices.c  affine functions and sets      exprs.c    expressions       memory.c  loads and stores
 *   lanes.c    tasklets and register tiles    loops.c    the isl AST       storage.c transients
 *   guard.c    symbols and checks             overlap.c  address ranges    lower.c   the whole */
#ifndef SLUICE_LOWER_EMITTER_H
#define SLUICE_LOWER_EMITTER_H

#include "sluice/bridge_versions.h"
#include "sluice/guard.h"
#include "sluice/lower.h"

#include <isl/ast.h>
#include <llvm-c/DebugInfo.h>

typedef LLVMValueRef Value;

/* Where a container's elements are. Strides are in bytes. */
typedef struct {
  Value base[MAX_BANKS];
  Value stride[MAX_RANK], low[MAX_RANK];
  bool is_register; /* A local that only constant subscripts touch. */
  Value scope, apart;
  Value thread_stride; /* Between the threads' copies, if they lie in the heap block. */
} Placement;

typedef struct {
  Value is_empty, low, high; /* Bounds included. */
} Interval;

typedef struct {
  State *state;
  Arena *arena;
  Scratch *scratch;
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMBuilderRef builder;
  Value function;
  LLVMTypeRef index, pointer, boolean, size;
  BasicBlockList blocks; /* All that were created. */

  Table values, indices; /* Of symbols: as they are, and widened for isl. */
  Table placements;      /* Of containers. */
  Table ranges;          /* Of footprints, as offsets. */
  Value heap;            /* The block that holds the transients, or null. */
  Value work;            /* What the guard has measured. */
  Value spare;           /* A safe address for loads that are masked off. */
  Value threads;         /* How many a loop may use; null if none runs on threads. */
  Table forks;           /* Of the loops that do. */
  Value has_traced, clock;
  Value saved_stack; /* Where the stack stood before the transients took some. */
  int *stack_bytes;  /* Added to the function so far. */

  bool has_failed;
  bool lacks_heap; /* That is why it has failed. */
  bool in_guard;   /* Values may be poison and divisors zero. */
  Value overflow;
  LLVMBasicBlockRef fallback;
  const Check *check;

  LLVMBasicBlockRef after_while, after_skipped;
  Value access_group;
  const Container *sieve; /* Its entry for this iteration is set. */
  bool is_in_long_loop;   /* The innermost loop around the statement is long, and holds no other. */
} Emitter;

/* lower.c */
/* An emitter whose code stands nowhere yet. Dispose of its builder. */
Emitter open_emitter(Scratch *scratch, State *state);
typedef void (*RegionEmitter)(Emitter *emitter, const Region *region, void *user);
/* Emits code in front of the region. Unless it jumps to the fallback, it takes the region's place if `replaces` is set,
 * and else goes on there too. */
Lowering emit_before_region(Scratch *scratch, const Region *region, bool replaces, RegionEmitter emit, void *user);
void mark_lifetimes(Emitter *emitter, LifetimeList lifetimes, bool is_after);

/* build.c */
LLVMTypeRef llvm_type(Emitter *emitter, Type type);
Value index_constant(Emitter *emitter, int64_t value);
Value bool_constant(Emitter *emitter, bool value);
LLVMBasicBlockRef new_block(Emitter *emitter, const char *name);
LLVMBasicBlockRef current_block(Emitter *emitter);
void continue_in(Emitter *emitter, LLVMBasicBlockRef block);
/* Goes on if `condition` holds, and else to `otherwise`. */
void continue_if(Emitter *emitter, Value condition, LLVMBasicBlockRef otherwise);
/* The same, and tells the register allocator which way matters. */
void continue_mostly_if(Emitter *emitter, Value condition, LLVMBasicBlockRef otherwise);
/* Says that the branch which ends the block mostly takes its first way, or nearly always its second. */
void expect_successor(Emitter *emitter, LLVMBasicBlockRef block, int successor);
Value build_phi(Emitter *emitter, Value a, LLVMBasicBlockRef from_a, Value b, LLVMBasicBlockRef from_b);
/* The same value, of which LLVM knows nothing. */
Value hide_integer(Emitter *emitter, Value value);
Value build_local(Emitter *emitter, LLVMTypeRef type, int alignment);
Value build_offset(Emitter *emitter, Value pointer, Value bytes);
Value build_and(Emitter *emitter, Value a, Value b);
/* Whether any lane of a mask is set. A scalar stands for all lanes. */
Value build_any(Emitter *emitter, Value mask);
Value build_compare(Emitter *emitter, LLVMIntPredicate predicate, Value a, Value b);
/* Whether two addresses, as integers, lie in one page. */
Value build_in_one_page(Emitter *emitter, Value a, Value b);
Value build_extremum(Emitter *emitter, bool is_max, Value a, Value b);
Value build_splat(Emitter *emitter, Value value, int width);
Value call_intrinsic(Emitter *emitter, const char *name, LLVMTypeRef *types, int type_count, Value *arguments,
                     int count);
/* `target` is a function or a call. */
void add_attribute(Emitter *emitter, Value target, unsigned index, const char *name, uint64_t value);
void set_metadata(Emitter *emitter, Value instruction, const char *kind, Value node);
LLVMMetadataRef named_node(Emitter *emitter, const char *name, LLVMMetadataRef operand);
void set_location(Emitter *emitter, Handle location);

/* A loop from `low` to `high` included. Either may be null for an endless one. */
typedef struct {
  Value counter, high, step;
  LLVMBasicBlockRef header, after;
} OpenLoop;
OpenLoop open_loop(Emitter *emitter, Value low, Value high, Value step);
void close_loop(Emitter *emitter, OpenLoop loop, LLVMMetadataRef *properties, int count);

/* sieves.c */
typedef void (*IterationEmitter)(void *user, Value counter);
void emit_sifted(Emitter *emitter, const Scope *loop, const Container *sieve, Value low, Value high,
                 IterationEmitter emit, void *user);

/* library.c */
LLVMTypeRef c_int_type(Emitter *emitter);
/* The caller answers for the function being there; see may_call. A null result is void. */
Value call_library(Emitter *emitter, const char *name, LLVMTypeRef result, Value *arguments, int count);
Value call_keeping_errno(Emitter *emitter, const char *name, LLVMTypeRef result, Value *arguments, int count);
/* Null on a target where that is not known. No call that sets errno is lifted there. */
Value errno_address(Emitter *emitter);
typedef struct {
  Value address, value;
} SavedErrno;
SavedErrno save_errno(Emitter *emitter);
void restore_errno(Emitter *emitter, SavedErrno saved);
/* The most bytes that an object can have on the target. */
int64_t largest_size(Emitter *emitter);
/* Null at run time if that fails, or if `bytes`, an index, is too large for the target. */
Value emit_malloc(Emitter *emitter, Value bytes);
/* Calls `free` or the like, unless the pointer is null. */
void emit_release(Emitter *emitter, const char *name, Value memory);
/* Refers to a function in a way that cannot fail the link, and tells at run time whether it is there. */
Value is_linked(Emitter *emitter, const char *name, LLVMTypeRef type);

/* fp_mode.c */
/* The thread's rounding and flushing of floating-point results. Null on a target where Sluice cannot read that. */
Value get_fp_mode(Emitter *emitter);
void set_fp_mode(Emitter *emitter, Value mode);

/* allocations.c */
/* Makes the allocations that the program goes on to use, and that of the transients, or else takes the fallback. */
void emit_allocations(Emitter *emitter);

/* outline.c */
typedef struct {
  Value function, parent;
  LLVMBasicBlockRef resume;
  LLVMMetadataRef location;
} Outline;
/* What is emitted from here on goes into a new function, which takes a frame. */
Outline begin_outline(Emitter *emitter, const char *suffix);
/* Goes on in the parent, and returns the filled frame. The caller ends its lifetime. */
Value end_outline(Emitter *emitter, Outline outline);

/* indices.c */
Value emit_symbol(Emitter *emitter, const Symbol *symbol);
Value emit_parameter(Emitter *emitter, const Symbol *symbol);
Value emit_aff(Emitter *emitter, isl_aff *aff, const Value *counters);
Value emit_function(Emitter *emitter, isl_pw_aff *function, const Value *counters);
Value emit_member(Emitter *emitter, isl_set *set, const Value *counters);
Value emit_floor_division(Emitter *emitter, Value numerator, int64_t divisor);
/* Arithmetic that notes in `emitter->overflow` when it overflows. */
Value emit_checked(Emitter *emitter, const char *operation, Value a, Value b);
Value emit_poly(Emitter *emitter, const Poly *poly, bool is_checked);
/* The bounds of one dimension of a set. */
Interval emit_bounds(Emitter *emitter, isl_set *set, int dim);

/* vector_math.c */
Value emit_vector_math(Emitter *emitter, const Expr *expr, LLVMTypeRef type, const Value *operands);
/* Tells LLVM's vectorizer which library functions can stand for the scalar call. */
void offer_vector_variants(Emitter *emitter, const Expr *expr, Value call);

/* schedule.c: marks carry loops, statements their scope, and iterators the address of their value. */
__isl_give isl_ast_node *generate_ast(State *state, const Scope *root, isl_set *context, Value *iterators);

/* loops.c */
void emit_scope(Emitter *emitter, const Scope *root, isl_set *context);

/* storage.c */
Placement *placement_of(Emitter *emitter, const Container *container);
/* Sizes the transients, and allocates them. Tells whether that succeeded at run time; null if it cannot fail. */
Value allocate_transients(Emitter *emitter);
void release_transients(Emitter *emitter);
void declare_alias_scopes(Emitter *emitter);

/* guard.c */
void emit_guard(Emitter *emitter);
/* Its first part, which allocates nothing, and leaves `in_guard` set. */
void emit_checks(Emitter *emitter);
/* Takes the fallback unless the condition holds. */
void require(Emitter *emitter, Value condition, const char *failure, Location location);

/* sparse/witness.c */
/* Takes the fallback unless the original is certain to load the pointer. */
void require_witness(Emitter *emitter, const Symbol *pointer);

/* work.c */
Value emit_work_test(Emitter *emitter, const Check *check);

/* tracing.c */
/* The fallback; or, if the options ask for that, a block that says or counts why it runs, and then takes it. */
LLVMBasicBlockRef refusing_block(Emitter *emitter, const char *failure, Location location);
/* These add nothing unless the options ask for it. The clock runs from the guard to where both versions meet. */
void trace_entry(Emitter *emitter);
void trace_event(Emitter *emitter, const char *text);
void start_clock(Emitter *emitter);
void stop_clock(Emitter *emitter, LLVMBasicBlockRef meeting);

/* overlap.c */
Interval emit_footprint(Emitter *emitter, const Footprint *footprint);
Value emit_nested(Emitter *emitter, const Footprint *footprint);
Value emit_apart(Emitter *emitter, const Check *check);
/* The addresses of a container's footprint if it begins at `start`; `high` is not included. */
Interval bytes_at(Emitter *emitter, const Container *container, Value start);
Value are_apart(Emitter *emitter, Interval a, Interval b);

/* rows.c */
Value emit_apart_from_rows(Emitter *emitter, const Container *plain, const Container *rows);
Value emit_rows_apart(Emitter *emitter, const Check *check);

#endif
