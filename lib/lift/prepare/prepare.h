/* The steps that bring a scratch function into the form that lifting expects. Each keeps its meaning. */
#ifndef SLUICE_LIFT_PREPARE_H
#define SLUICE_LIFT_PREPARE_H

#include "../survey.h"

ValueList collect_instructions(Arena *arena, LLVMValueRef function, bool (*wanted)(LLVMValueRef));
bool can_split_before(LLVMValueRef instruction);

/* callbacks.c */
/* Puts a direct call of each likely callee before the calls through pointers in loops. Tells whether there was any. */
bool guess_callbacks(Survey *survey, Scratch *scratch);

/* shares.c. It lists its gains in the survey. */
void prepare_shares(Survey *survey, Scratch *scratch, LLVMBuilderRef builder);

/* collapsed.c. Clang spells x % n as x - x / n * n, which would hide the rows of a team of one. */
void restore_remainders(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* captures.c */
/* The first argument of a fork that goes to its team. */
enum { FIRST_CAPTURE = 3 };

ValueList record_stores(Arena *arena, LLVMValueRef fork);
ValueList captures_of(Arena *arena, LLVMValueRef fork);
bool can_copy_capture(Arena *arena, Scratch *scratch, LLVMValueRef local);
/* If the function is a parallel region, loads the shared variables that nothing can change only as it begins, and takes
 * its own copies of those that are constants. Tells whether LLVM would have done worse. */
bool read_shared_values_once(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* forks.c */
bool calls_runtime(LLVMValueRef call, const char *prefix);
/* Puts plain loops beside each fork of OpenMP that has no more than those. Tells whether there was any. */
bool expose_forks(Survey *survey, Scratch *scratch, LLVMBuilderRef builder);
/* Removes the calls that would share those loops among a team. SROA must have run. */
void drop_worksharing(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* small_objects.c */
/* Tells whether there was any. The function must then be simplified again. */
bool unroll_over_small_objects(Arena *arena, Scratch *scratch);
/* The same for loops that a constant 1 bounds. Their counters have become flags, which would end them as data does. */
bool unroll_single_runs(Arena *arena, Scratch *scratch);

/* small_tables.c. Tells whether there were any. The function must then be simplified again. */
bool unroll_over_neighbours(Arena *arena, Scratch *scratch);

/* high_bits.c. Tells whether it has changed a constant. InstCombine would change it back. */
bool restore_high_bits(Arena *arena, Scratch *scratch);

/* appends.c */
/* Two phis of the header. Each iteration moves `end` by `step` bytes, and takes a new block if it has reached `limit`.
 */
typedef struct {
  LLVMValueRef end, limit;
  int64_t step;
} Appending;

/* Gives one loop variables for the two ends of a vector in memory, and tells whether there was any. SROA must follow.
 */
bool carry_vector_ends(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);
/* Without a step if the function has reserved room, since the vector may then never have to grow. */
Appending appending_of(Scratch *scratch, const Cfg *cfg, const Loop *loop);

/* quiet_steps.c */
/* Of two unsigned numbers. */
LLVMValueRef build_lesser(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b);
/* Cuts one time loop into runs, and tells whether there was any. The loops must then be brought into form again. */
bool separate_quiet_steps(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* records.c. A local for the first bytes of a block. It may be cleared wherever the allocation is made. */
LLVMValueRef local_for(LLVMBuilderRef builder, LLVMValueRef allocation, uint64_t bytes, bool is_cleared);

/* rejoined.c */
bool has_rejoined_paths(Arena *arena, Scratch *scratch);

/* diagonals.c. Tells whether it has cut a loop. The function must then be simplified again. */
bool separate_diagonals(Arena *arena, Scratch *scratch);

/* headers.c. Tells whether there were any. The function must then be simplified again. */
bool clear_headers(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* iterators.c. Tells whether there were any searches. The function must then be simplified again. */
bool remember_subscripts(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* Lets the subscript leave such a loop, in place of its address. */
void address_after_searches(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* ordered_calls.c */
/* Chains the calls that draw or print in loops over items, and tells whether there were any. SROA must follow. */
bool order_library_calls(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* late_errors.c. Tells whether it has changed a loop, whose form must then be restored. */
bool postpone_error_exit(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* pairs.c */
/* Takes complex numbers and other pairs of floats apart into scalars. */
void split_pairs(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* branch_loads.c. Tells whether it has moved any. */
bool return_loads_to_branches(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* chosen_loads.c. Tells whether it has split any. What is then dead must be removed. */
bool separate_chosen_loads(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

#endif
