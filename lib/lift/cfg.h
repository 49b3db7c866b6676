/* The control-flow graph without its error paths, and what can be modelled of its instructions. */
#ifndef SLUICE_LIFT_CFG_H
#define SLUICE_LIFT_CFG_H

#include "sluice/lift.h"

/* The reasons that code stays opaque: the remark's name, what was found, and what would help. */
#define REFUSALS(X)                                                                                                    \
  X(CALL, "OpaqueCall", "a call with unknown effects", "define the callee in this file, or move the call out")         \
  X(ORDERED, "OrderedAccess", "a volatile or atomic access", "work on a plain copy inside the loop")                   \
  X(TYPE, "UnsupportedType", "a value that is no integer, float, double or pointer", "use scalar types")               \
  X(INSTRUCTION, "UnsupportedInstruction", "an instruction that is not modelled", "move it out of the loop")           \
  X(CONTROL, "UnstructuredControl", "a jump into a cycle", "write the cycle as a loop")                                \
  X(EXITS, "UnstructuredControl", "an exit into code that cannot be modelled",                                         \
    "leave with break, and act after the loop")                                                                        \
  X(FRAME, "SharedStack", "local arrays that share their place on the stack", "declare them in one scope")             \
  X(ISL, "IslError", "something on which Sluice misused isl", "please report this bug")                                \
  X(ENDLESS, "EndlessLoop", "a loop that may never end", "give the loop a condition or a bound")                       \
  X(POINTER, "UnknownPointer", "an access through a pointer that changes unpredictably",                               \
    "index a base pointer that is fixed before the loop")                                                              \
  X(MIXED, "MixedAccess", "an access to an array as another type", "access each array as one type")                    \
  X(BULK, "UnknownLength", "a copy or fill whose length is not a whole, known number of elements",                     \
    "write it as a loop")                                                                                              \
  X(ALLOCATION, "EscapingAllocation", "an allocation or release of memory that is used elsewhere",                     \
    "allocate and free temporaries in the code that uses them")                                                        \
  X(GROWTH, "GrowingArray", "an array that grows", "reserve its size before the loop")                                 \
  X(EXIT, "ErrorExit", "an error exit that depends on data which the loops write", "test the data after the loop")     \
  X(LARGE, "TooLarge", "more nesting, statements or symbols than the limits allow", "split the loop")                  \
  X(BUDGET, "BudgetSpent", "more analysis than the budget allows", "raise -sluice-budget")                             \
  X(PRAGMA, "UserPragma", "a pragma that lets LLVM reorder a sum", "remove the pragma to let Sluice decide")           \
  X(DONE, "AlreadyOptimized", "code that Sluice has already optimized", "nothing needs to change")

#define REFUSAL_ENUM(name, remark, found, remedy) REFUSE_##name,
typedef enum { REFUSE_NOTHING, REFUSALS(REFUSAL_ENUM) } RefusalKind;

typedef struct {
  RefusalKind kind;
  LLVMValueRef culprit;
} Refusal;

typedef struct Block Block;
typedef VEC(Block *) BlockList;

typedef struct Loop {
  Block *header, *preheader, *latch;
  struct Loop *parent;
  BlockList members; /* Its own blocks and the headers of its children, in order. */
  bool joins_runs;   /* It is not in the source, but goes from one run of a time loop's steps to the next. */
} Loop;

#define LOOP_OF_RUNS "llvm.loop.sluice.runs"

typedef struct {
  Block *from, *to;
  int successor;           /* Its index in the terminator. */
  bool is_cold;            /* It leads to error handling, and is assumed not to be taken. */
  LLVMValueRef unforeseen; /* It is cold, since it leads to this call of a function that was not guessed. */
  bool grows;              /* It is cold, since it leads to code that replaces one allocation by another. */
  bool is_inspected;       /* A test of data decides on it, which the guard of a version makes ahead. */
  const char *usually;     /* It is cold in a version, which is for when this holds. */
} Edge;

struct Block {
  LLVMBasicBlockRef ref;
  int order;  /* In reverse postorder, from 1; 0 when only cold edges lead here. */
  Loop *loop; /* Null at the top level. */
  VEC(Edge *) out;
  VEC(Edge *) in; /* Without cold edges and edges from dead blocks. */
};

typedef struct {
  Table blocks;
  BlockList order;
  VEC(Loop *) loops;
} Cfg;

Cfg *cfg_build(Arena *arena, Scratch *scratch);
#define SIZES_ARE_EQUAL "its arrays keep their sizes"
/* The same without the paths that are not usually taken. */
Cfg *cfg_of_usual_paths(Arena *arena, Scratch *scratch);
void avoid_unusual_edges(Arena *arena, Scratch *scratch, const Cfg *cfg, BlockList blocks, const Table *doomed);
/* Whether the condition, or the first of those that it joins, orders two integers. */
bool is_range_test(LLVMValueRef test);
Block *cfg_block(const Cfg *cfg, LLVMBasicBlockRef ref);
/* The block that defines a value, or null if it is no instruction. */
Block *cfg_block_of(const Cfg *cfg, LLVMValueRef value);
bool loop_contains(const Loop *loop, const Block *block);
bool block_is_header(const Block *block);
/* The member of `level` that holds the block: the block itself, or the header of a child loop. Null if outside. */
Block *member_of(const Loop *level, Block *block);
/* The edges that leave a member of `level`, cold ones included. */
typedef VEC(Edge *) EdgeList;
EdgeList member_exits(Arena *arena, const Loop *level, const Block *member);
/* The one edge that leaves the loop and is not cold; null if there are more, or none. */
const Edge *sole_exit(Arena *arena, const Loop *loop);
bool is_header_phi(const Loop *loop, LLVMValueRef value);
bool has_inner_loop(const Loop *loop);
LLVMValueRef terminator_of(const Block *block);

/* What posix_memalign allocates, as a result. It takes the alignment and the size. */
#define ALIGNED_BLOCK "sluice.aligned_block"

/* Begins the names of functions that stand for a path which is hardly ever taken. */
#define RARE_PREFIX "sluice.rare."
/* These begin the names of functions that draw a random number or print, and that depend on the last such call. */
#define DRAW_PREFIX "sluice.draw."
#define PRINT_PREFIX "sluice.print."

typedef struct {
  const char *name;
  bool prints;
  int stream; /* The argument that holds it, or -1. */
} OrderedFunction;

/* The function of the library that the call reaches, if all that it changes is a generator or a stream; or null. */
const OrderedFunction *ordered_function(LLVMValueRef call);
/* Marks the call through a pointer that is left once its likely callees have been tried. */
#define UNFORESEEN "sluice.unforeseen"

bool is_unforeseen_call(LLVMValueRef value);
/* Whether it calls the run-time library's product of two complex numbers. */
bool is_complex_product(LLVMValueRef call);
bool calls_library(LLVMValueRef call, const char *name);
bool is_math_name(const char *name);
/* Whether it calls a function of the library that is opaque under a script. */
bool is_beyond_scripts(LLVMValueRef instruction);

/* globals.c. The initializer of a variable that its file never writes, or null. Another file still might. */
LLVMValueRef likely_contents(Scratch *scratch, LLVMValueRef object);
/* The same, if none can. */
LLVMValueRef fixed_contents(Scratch *scratch, LLVMValueRef object);
/* Whether a little arithmetic makes an index of it. */
bool feeds_subscript(LLVMValueRef value);
bool is_errno_address(LLVMValueRef value);

/* Whether it is a float or a double. */
bool is_real(LLVMValueRef value);
bool type_of(LLVMModuleRef module, LLVMTypeRef ref, Type *type);
RefusalKind instruction_refusal(LLVMModuleRef module, LLVMValueRef instruction);
/* Whether it adds to an integer that the element of another array picks. */
bool is_tally(LLVMValueRef store);
/* A pointer-sized place at a constant distance from some value. */
typedef struct {
  LLVMValueRef root;
  int64_t offset;
} Spot;

/* The place that a load or store names, as a constant offset from a pointer. */
Spot spot_of(LLVMModuleRef module, LLVMValueRef access);
/* Looks through the phis that only carry a value out of its loop. */
LLVMValueRef through_exits(LLVMValueRef value);
/* The operator of an instruction or pure call, or OP_NONE. */
Operator operator_of(LLVMValueRef instruction);
unsigned comparison_of(LLVMValueRef instruction);
Callee describe_callee(LLVMValueRef call);
LLVMValueRef incoming_value(LLVMValueRef phi, const Block *from);
/* The opcode of an instruction or constant expression, or 0. */
LLVMOpcode opcode_of(LLVMValueRef value);
/* Whether it is a quotient or a remainder of integers. */
bool is_division(LLVMValueRef value);
LLVMValueRef without_casts(LLVMValueRef value);
/* For a value that is used. */
bool has_one_use(LLVMValueRef value);
/* Declares that calls of the function must stay where they are, but touch nothing of the program's. */
void make_marker(LLVMValueRef function);

#endif
