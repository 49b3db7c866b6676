/* From LLVM IR to the graph. */
#ifndef SLUICE_LIFT_H
#define SLUICE_LIFT_H

#include "sluice/bridge_link.h"
#include "sluice/sdfg.h"

#define EACH_FUNCTION(function, module)                                                                                \
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
#define EACH_BLOCK(block, function)                                                                                    \
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
#define EACH_INSTRUCTION(instruction, block)                                                                           \
  for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;                                         \
       instruction = LLVMGetNextInstruction(instruction))
#define EACH_USE(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

/* The property of the loops that Sluice has dealt with. */
#define LOOP_DONE "llvm.loop.sluice.done"
/* Begins the names of the functions that stand for OpenMP's forks. */
#define FORK_MARKER "sluice.fork"
/* It takes the first number of a thread's share of a loop, their count, and that of the whole loop or else 0. */
#define SHARE_MARKER "sluice.share"

typedef VEC(LLVMValueRef) ValueList;
typedef VEC(LLVMBasicBlockRef) BasicBlockList;

/* ---- Prepare ---- */

typedef VEC(int) NumberList;

/* A function that is expected to gain much by itself. */
typedef struct {
  LLVMValueRef function;
  double gain;
} Gainer;

/* What is known of the functions in the user's module, found without copying them. */
typedef struct {
  Arena *arena;
  Table functions;
  Table joiners;       /* The functions that share a work array with their callees, and so inline them. */
  ValueList callbacks; /* The functions that return a real number, and that a pointer may lead to. */
  bool knows_callbacks;
  Table rewritten;            /* The functions that gain by themselves. */
  VEC(Gainer) gainers;        /* Those that gain much. */
  NumberList inlined_gainers; /* Their places in that list, if the last function has their loops. */
  Table spared;               /* Callees that stay calls. */
  Table split;                /* The steps that have left their time loops, and the functions that they came from. */
  bool is_beyond_scripts;     /* The last function would have other regions under a script. */
  Table products;             /* Which functions hold sparse products. */
  bool keeps_calls;           /* Only small helpers are inlined. */
  bool has_lost_shape;        /* The last function had an array whose strides are unknown bytes. */
  bool keeps_numbers;         /* Scripts number loops as they are with no `noinline` callee inlined. */
  bool joins_loops;           /* Preparing inlines whatever a loop calls, to show what that writes. */
  bool prepares_shares;       /* Preparing marks each thread's share of a loop, and undoes `collapse` in it. */
  RemarkList early_gains;     /* What the last function has gained by that alone. */
  bool exposes_forks;         /* Preparing shows the loops of OpenMP's parallel regions. */
} Survey;

/* Call it once all regions of a prepared function have been lifted. */
void remove_share_markers(Scratch *scratch);
/* Null if the function may be optimized, or else the reason that it is left alone. */
const char *survey_objection(Survey *survey, LLVMValueRef function);
/* Whether it has a floating-point loop or a temporary on the heap, or is a small one with a nest. Other code has little
 * to gain. */
bool survey_is_numerical(Survey *survey, LLVMValueRef function);
/* Whether the function, with what would be inlined into it, has loops that could gain. */
bool survey_is_promising(Survey *survey, LLVMValueRef function, bool force);
/* Whether the function calls unknown code, and so may be on the stack many times. */
bool survey_may_recurse(Survey *survey, LLVMValueRef function);
/* Whether a state in another file could hold its body, once the link has shown what it calls. */
bool survey_could_serve_others(Survey *survey, LLVMValueRef function);
/* Whether a body from another file would be inlined into it. */
bool survey_crosses_files(Survey *survey, LLVMValueRef function);
/* Whether it runs several worksharing loops, in parallel regions that hold nothing opaque. */
bool survey_has_chain(Survey *survey, LLVMValueRef function);
/* Whether the value is a function that can be inlined there, and holds nothing opaque. */
bool survey_is_plain_callee(Survey *survey, LLVMValueRef caller, LLVMValueRef callee);
bool survey_stays_call(Survey *survey, LLVMValueRef caller, LLVMValueRef call);
bool survey_has_loop(Survey *survey, LLVMValueRef function);
bool survey_is_recursive(Survey *survey, LLVMValueRef function);
bool survey_has_float_loop(Survey *survey, LLVMValueRef function);
/* Whether it has a loop in a loop, whatever they hold. */
bool survey_has_any_nest(Survey *survey, LLVMValueRef function);
/* A copy of the function in which callees are inlined, the code is simplified, and each call that might end a state has
 * a block of its own. Null if it cannot be copied faithfully. */
Scratch *prepare_function(Survey *survey, LLVMValueRef original);

/* Whether the loop of a prepared function was inlined from that one of the survey's gainers. */
bool comes_from_gainer(Arena *arena, Scratch *scratch, LLVMBasicBlockRef header, int number);

/* Moves opaque calls out from between the loops that share a temporary, with a remark for each. It leaves those that
 * stand just before one of the loops with these numbers. */
RemarkList fuse_states(Arena *arena, Scratch *scratch, NumberList kept_loops);

/* Whether a prepared function has floating-point loops, a temporary, a nest over an array, or two long loops over one.
 */
bool has_prospects(Arena *arena, Scratch *scratch);

/* ---- Lift ---- */

/* A local with lifetime markers in a region. The new code needs markers of its own, or else the local would seem alive
 * along with those whose place on the stack it shares. */
typedef struct {
  LLVMValueRef local;
  bool is_used;                         /* The new code may touch it. */
  bool is_alive_before, is_alive_after; /* On some path. */
  bool is_irregular;                    /* The region may end its life and begin another. */
} Lifetime;

typedef VEC(Lifetime) LifetimeList;

/* The blocks from the first non-phi of `entry` up to the terminator of `last`. */
typedef struct {
  LLVMBasicBlockRef entry, last;
  BasicBlockList blocks, headers;
  State *state;
  const State *fallback_of; /* Set if it lies in a region that has been lowered. */
  LifetimeList lifetimes;
  bool has_versions; /* It runs only if none of those for likely values does. */
} Region;

typedef struct Finder Finder;
typedef struct WorkArrays WorkArrays;

/* `model` gives each state its options, target and isl context. */
Finder *finder_create(const State *model, Scratch *scratch, WorkArrays *work_arrays);
/* One that offers only the regions which can do without unusual paths, each as a version. */
Finder *finder_of_usual_paths(const State *model, Scratch *scratch);
/* Keeps all regions within these blocks, and allocations out of them. With `is_apart`, each nest gets its own. */
void finder_confine(Finder *finder, BasicBlockList blocks, bool is_apart);
/* Leaves the loop out of all regions and remarks. */
void finder_ignore(Finder *finder, LLVMBasicBlockRef header);
/* Lifts the last region that has not been handed out, within the limit on isl operations. Null when none is left. */
Region *finder_next(Finder *finder, uint64_t limit);
/* Tells the finder that a region's code has been replaced. */
void finder_lowered(Finder *finder, const Region *region);
/* Lets regions be lifted for the likely values of their symbols first. Such a state has a `version`. */
void finder_allow_versions(Finder *finder, bool only_rare);
/* Offers the region of such a state again, for the next values or for all. */
void finder_next_version(Finder *finder, const Region *region);
/* Offers the region again in smaller parts. Tells whether it has any. */
bool finder_split(Finder *finder, const Region *region);
/* Offers the body of one of the region's loops again. */
void finder_open(Finder *finder, const Region *region, LLVMBasicBlockRef header);
/* From 1, as scripts count. */
int finder_loop_number(const Finder *finder, LLVMBasicBlockRef header);
/* Marks the loops of fallbacks as done. Gives the outline, and a remark for each loop that is in no state. */
void finder_finish(Finder *finder, Survey *survey, Sdfg *graph);

/* ---- Shared with lower ---- */

typedef enum {
  CALL_OPAQUE,
  CALL_IGNORED,
  CALL_LIFETIME,
  CALL_STACK, /* Saves or restores the stack pointer. */
  CALL_PURE,
  CALL_MALLOC,
  CALL_CALLOC,
  CALL_ALIGNED_ALLOC,
  CALL_NEW,
  CALL_FREE,
  CALL_MEMSET,
  CALL_MEMCPY,
  CALL_MEMMOVE,
} CallKind;

typedef struct {
  const char *name;
  CallKind kind;
  ErrnoEffect errno_effect;
  const char *like;       /* If LLVM does not know it: one that comes with it, and has the same prototype. */
  const char *quiet;      /* For an allocation that throws: the form that returns null. */
  const char *release;    /* For an allocation: what undoes it. Null if only the original may make it. */
  bool is_beyond_scripts; /* Their regions end at such a call. */
} LibraryFunction;

/* The function that the call is known to reach, or null. */
const LibraryFunction *library_function(LLVMValueRef call);
/* Whether generated code in `function`, which is in the user's module, may call that function of the library. */
bool may_call(LLVMValueRef function, const char *name);
/* The function that gives the address of errno on the module's target, or null if that is not known. */
const char *errno_function(LLVMModuleRef module);

/* The function that holds an instruction or has an argument. */
LLVMValueRef function_of(LLVMValueRef value);
unsigned operand_index(LLVMUseRef use);
bool is_call(LLVMValueRef value);
/* Whether it is a constant for which LLVM would unroll a loop fully. */
bool is_small_size(LLVMValueRef value);
bool is_static_alloca(LLVMValueRef value);
bool is_allocation_call(LLVMValueRef value);
/* The name of a call's target, or "". */
const char *callee_name(LLVMValueRef call);
CallKind classify_call(LLVMValueRef call);
bool has_function_attribute(LLVMValueRef function, const char *name);
void add_function_attribute(LLVMValueRef function, const char *name, uint64_t value);
Location location_of(Arena *arena, LLVMMetadataRef location);

#endif
