/* A cheap summary of a function in the user's module, its inlinable callees included. */
#ifndef SLUICE_LIFT_SURVEY_H
#define SLUICE_LIFT_SURVEY_H

#include "cfg.h"

/* Sizes of callees, in instructions. */
enum { SMALL_HELPER = 200, LARGE_HELPER = 600 };

typedef struct {
  int size;          /* Instructions. */
  int array_loops;   /* Loops that touch memory, and make no call that would stay opaque. */
  int copies;        /* Calls of memcpy and memset with a variable length. */
  int own_loops;     /* Array loops that compute, leaving out the callees that only a temporary would bring in. */
  bool has_own_work; /* With the same callees left out: a nest, or a loop with a math call or a bent index. */
  bool has_nest, has_loop;
  bool has_frame;          /* It has a local of its own that may well stay on the stack. */
  bool computes;           /* It stores computed integers to an array, or has floating-point values. */
  bool combines;           /* It does arithmetic on elements. */
  bool has_computing_loop; /* One that does either. */
  bool has_slow_step;      /* A math call, a quotient of reals or a tally, which makes a single loop worth a look. */
  bool has_floats, has_float_loop, indexes;
  bool allocates, releases, has_local_array;
  bool aligns;       /* It calls posix_memalign. */
  bool is_opaque;    /* Apart from error paths, it holds something that cannot be modelled. */
  bool is_optional;  /* All of that lies behind flags or range tests, which a version may assume away. */
  bool is_recursive; /* Or still being summarized. */
  bool may_recurse;  /* It calls unknown code. */
  bool stays_opaque; /* It is opaque, and not only for its calls into other files. */
  bool crosses_files;
  bool forks;       /* It has parallel regions of OpenMP that hold only loops. */
  int shared_loops; /* Worksharing loops. */
} Summary;

const Summary *survey_summary(Survey *survey, LLVMValueRef function);
/* Whether a callee is inlined wherever it is called. */
bool is_small_helper(const Summary *callee);
/* The function to inline for a call from `caller` to the global `callee`, or null. */
LLVMValueRef survey_inlinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee);
/* The same for one call, whose arguments may speak for it. */
LLVMValueRef survey_inlinable_at(Survey *survey, LLVMValueRef caller, LLVMValueRef callee, LLVMValueRef call);
/* The same, if all that matters is to see what it writes. */
LLVMValueRef survey_joinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee);

/* The small functions of the module that a call through a pointer is likely to reach. */
ValueList likely_callees(Survey *survey, LLVMValueRef caller, LLVMValueRef call);

/* The bytes of a local whose size is fixed. */
uint64_t local_bytes(LLVMValueRef local);

/* collapsed.c. Whether it has a worksharing loop, and divides as `collapse` would make it. */
bool may_be_collapsed(Arena *arena, LLVMValueRef function);

/* forks.c */
/* What the call runs on a team of OpenMP's threads, or null. */
LLVMValueRef forked_function(LLVMValueRef call);
/* Whether only forks call it, so that all threads of its team run it from start to end. */
bool is_team_function(LLVMValueRef function);
bool asks_for_thread(LLVMValueRef call);
/* Whether the call writes nothing of the program's but the bounds that it is given, and waits for no other thread. */
bool only_deals_work(LLVMValueRef call);
/* Whether the call does nothing in a team of one: it belongs to a loop with a static schedule, or is a barrier. */
bool shares_work(LLVMValueRef call);

/* records.c */
bool accesses_field(LLVMValueRef user, LLVMValueRef pointer);
/* Whether the pointer only serves to read and write at constant offsets. */
bool has_only_field_accesses(LLVMValueRef pointer);
/* `tail` says that a call touches no local of its caller. */
void clear_tail_marks(LLVMValueRef pointer);
/* Tells whether there were any. The function must then be simplified again. */
bool localize_records(Arena *arena, Scratch *scratch, LLVMBuilderRef builder);

/* What keeps a loop out of the graph, in the user's terms. */
typedef struct {
  const char *remark, *found, *remedy;
} Explanation;

/* obstacles.c */
Explanation explain_refusal(Survey *survey, Scratch *scratch, const Refusal *refusal);

bool has_variable_index(LLVMValueRef address);

#endif
