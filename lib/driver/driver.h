/* One run of the pass over a module. */
#ifndef SLUICE_DRIVER_DRIVER_H
#define SLUICE_DRIVER_DRIVER_H

#include "sluice/lift.h"
#include "sluice/report.h"
#include "sluice/script.h"

#include <regex.h>

typedef struct {
  Host *host;
  LLVMModuleRef module;
  const Options *options;
  Arena *arena;
  Survey survey;
  Script script;
  Report *report; /* Null unless one is wanted. */
  regex_t *only, *skip;
  WorkArrays *work_arrays;
  ValueList small_functions; /* Those that are rewritten, and that LLVM would have inlined. */
} Run;

const char *name_of(Run *run, LLVMValueRef function);
/* Whether the options let Sluice rewrite the function. */
bool is_chosen(Run *run, LLVMValueRef function);
/* Optimizes the function if it is chosen and could gain. Gives the copy to commit, or null. */
Scratch *consider_function(Run *run, LLVMValueRef function);
/* A program that is built without OpenMP may have stubs under the runtime's names. */
bool claims_thread_runtime(LLVMModuleRef module);
void settle_work_arrays(Run *run);
/* Those that the function could do without. */
int count_work_arrays(const Run *run, LLVMValueRef function);
/* Each tells whether it changed a function. */
bool keep_early_copies(Run *run);
bool optimize_at_link(Run *run);
bool keep_buffers(Run *run);
/* Whether the options of its compile left the function out, which the link would not know. */
bool is_excluded_at_compile(LLVMValueRef function);

/* Whether a function may get copies of itself or of its parts. */
bool makes_copies(const Run *run);

typedef struct SizedCopy SizedCopy;
typedef VEC(SizedCopy *) SizedCopyList;

/* Redirects the calls that pass small constants as sizes. It comes before all else. */
SizedCopyList copy_for_constant_sizes(Run *run);
/* Whether nothing is left that could call the function. */
bool is_replaced_by_copies(SizedCopyList copies, LLVMValueRef function);
/* A copy stays if it or something that it calls is rewritten. Choose before the commit, and drop
 * the others after it. */
void choose_sized_copies(Run *run, SizedCopyList copies, const Table *rewritten);
void drop_unchosen_copies(Run *run, SizedCopyList copies);

typedef struct SplitFunction SplitFunction;
typedef VEC(SplitFunction *) SplitFunctionList;

/* Makes functions of the steps of Fortran's time loops. Rejoin them after the commit. */
SplitFunctionList split_off_steps(Run *run);
void rejoin_steps(Run *run, SplitFunctionList splits, const Table *rewritten);

bool is_small_enough_to_inline(LLVMValueRef function);
/* For such a function that has been rewritten. */
void keep_inlined(Run *run, LLVMValueRef function);

Machine target_of(Host *host, LLVMValueRef function);
/* The copy to commit, or null if the function stays as it is. One that the survey has passed over only gets remarks. */
Scratch *optimize_function(Run *run, LLVMValueRef function, const char *name, const FunctionScript *script,
                           bool is_passed_over);

/* How much of a state's work comes from each callee that gains by itself, by their numbers in the survey. */
typedef struct {
  State *state;
  double work;
  double *of_state, *of_call; /* In one run of the state, and in one call. */
} Shares;

typedef VEC(Shares) SharesList;

/* Ask before the state is lowered. */
Shares measure_shares(const Survey *survey, Scratch *scratch, State *state);
/* The predicted gain of the busiest of its states. */
double gain_of_function(SharesList states);
/* Keeps the callees from being inlined whose gains the states have lost. Tells whether there are any. */
bool spare_gainers(Survey *survey, SharesList states);

typedef struct {
  LLVMValueRef user;
  unsigned index;
} Operand;

/* One of OpenMP's parallel regions in a prepared function. */
typedef struct {
  LLVMValueRef marker;
  VEC(Operand) uses;
  ValueList tests; /* All that depends on the marker's answer. */
} Fork;

typedef VEC(Fork *) ForkList;

/* Between these two, the function runs the plain loops in place of its forks. */
ForkList assume_teams_of_one(Arena *arena, Scratch *scratch);
void restore_forks(ForkList forks);
/* Whether the region holds several loops of forks, and no fork in part. */
bool is_chain(ForkList forks, const Region *region);
/* Whether all the work that matters runs on threads. */
bool keeps_threads(State *state);

bool may_have_loop(Arena *arena, LLVMValueRef function);
/* What the `sluice` command asks for, as remarks whose messages are JSON. */
void describe_loops(LLVMValueRef function);
/* It follows the region's own remarks. */
void describe_region(LLVMValueRef function, State *state);
void describe_candidate(LLVMValueRef function, State *state, double cycles);
/* Describes schedules that the state could have. It is fit for nothing afterwards. */
void explore_schedules(LLVMValueRef function, State *state);

/* What has become of a function's sparse products. */
typedef struct {
  VEC(State *) states;    /* Those that run on a copy. If there are none, the scratch copy is of no more use. */
  BasicBlockList headers; /* The loops that have been dealt with. */
  RemarkList remarks;     /* On the others. */
} Conversion;

bool may_convert_products(Run *run, LLVMValueRef function);
Conversion convert_products(Scratch *scratch, const State *model);

/* The static pointers that hold nothing but blocks of their own. Ask before any function is replaced. */
ValueList find_owners(Arena *arena, LLVMModuleRef module);
void keep_blocks_apart(Arena *arena, ValueList owners);

/* Gives a remark to each nest of a lowered state that has none. */
void remark_on_silent_nests(State *state);

#endif
