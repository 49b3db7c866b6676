/* What LLVM's C API lacks. The bridge answers questions and decides nothing. */
#ifndef SLUICE_BRIDGE_H
#define SLUICE_BRIDGE_H

#include "sluice/options.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The compiler that runs the pass ---- */

typedef struct Host Host;

/* The pass itself, in lib/driver. Tells whether it changed the module. */
bool sluice_run(Host *host, LLVMModuleRef module, const Options *options);

typedef enum { HOST_PASSED, HOST_MISSED, HOST_ANALYSIS, HOST_WARNING, HOST_ERROR } HostMessage;

/* `name` must outlive the call. `location` is a DILocation or null. */
void host_report(LLVMValueRef function, HostMessage kind, const char *name, LLVMMetadataRef location,
                 const char *message);
bool host_wants_remarks(LLVMValueRef function);
void host_error(LLVMModuleRef module, const char *message);
void host_print(const char *text);
/* The caller frees the result. */
char *host_demangle(const char *name);

/* ---- A copy of one function, in a module of its own ---- */

typedef struct Scratch Scratch;

/* Null when the function cannot be copied faithfully. */
Scratch *scratch_create(LLVMValueRef function);
void scratch_destroy(Scratch *scratch);
LLVMValueRef scratch_function(Scratch *scratch);
/* The function that was copied. */
LLVMValueRef scratch_source(Scratch *scratch);
/* What a global of the scratch module stands for in the user's module, or null. */
LLVMValueRef scratch_original(Scratch *scratch, LLVMValueRef global);
/* The reverse. It declares the global in the scratch module, if need be. */
LLVMValueRef scratch_import(Scratch *scratch, LLVMValueRef original);
/* Calls that function of the user's module directly if the call's pointer leads to it. The call stays, for the rest. */
void scratch_guess_callee(Scratch *scratch, LLVMValueRef call, LLVMValueRef callee);
/* Whether the body of `callee` may stand in for a call from `caller`. Both are in the user's module. */
bool can_inline(LLVMValueRef caller, LLVMValueRef callee);
/* Inlines the original body of the call's target. */
bool scratch_inline(Scratch *scratch, LLVMValueRef call);
void scratch_run_passes(Scratch *scratch, const char *pipeline);
/* Forgets all analyses. Call it after changing the function. */
void scratch_changed(Scratch *scratch);
/* Null if the function is valid IR, or else a message for the caller to free. */
char *scratch_verify(Scratch *scratch);
/* Makes the copy the function's body. */
void scratch_commit(Scratch *scratch);

/* ---- Analyses of the copy ---- */

/* The header of the innermost loop that holds the block, or null. */
LLVMBasicBlockRef scratch_loop_header(Scratch *scratch, LLVMBasicBlockRef block);
LLVMBasicBlockRef scratch_outer_header(Scratch *scratch, LLVMBasicBlockRef header);
LLVMMetadataRef scratch_loop_location(Scratch *scratch, LLVMBasicBlockRef header);
/* By the rules of its language, or since its iterations can be counted. */
bool scratch_loop_must_progress(Scratch *scratch, LLVMBasicBlockRef header);
/* Unrolls the loops of these headers in full, where that gives no more instructions than `limit`. Tells whether it did.
 */
bool scratch_unroll(Scratch *scratch, const LLVMBasicBlockRef *headers, int count, int limit);
/* Puts a copy before the loop, which takes its iterations for as long as `test` has that outcome. The test compares a
 * phi of the header with an invariant. The loops must be in LCSSA form. False if LLVM cannot copy them. */
bool scratch_copy_loop_ahead(Scratch *scratch, LLVMBasicBlockRef header, LLVMValueRef test, bool outcome);
/* Whether the loop tests first, and then runs its body exactly once. */
bool scratch_runs_once(Scratch *scratch, LLVMBasicBlockRef header);
/* The node of that name among the loop's hints, or null. */
LLVMMetadataRef scratch_loop_property(Scratch *scratch, LLVMBasicBlockRef header, const char *name);
void scratch_loop_add_property(Scratch *scratch, LLVMBasicBlockRef header, const char *name);
/* Whether accesses through the two pointers, at any offsets, may touch the same object. */
bool scratch_objects_may_alias(Scratch *scratch, LLVMValueRef a, LLVMValueRef b);
bool scratch_types_may_alias(Scratch *scratch, LLVMValueRef access, LLVMValueRef other);
/* Whether `pointer + offset` can be loaded from without a trap, wherever `pointer` is defined. */
bool is_dereferenceable(LLVMModuleRef module, LLVMValueRef pointer, int64_t offset, int bytes, int alignment);

typedef const struct Evolution *EvolutionRef;

typedef enum {
  EVOLUTION_OTHER,
  EVOLUTION_VALUE, /* A constant, or a value that ScalarEvolution does not look into. */
  EVOLUTION_SUM,
  EVOLUTION_PRODUCT,
  EVOLUTION_SIGNED_MAX,
  EVOLUTION_SIGNED_MIN,
  EVOLUTION_TRUNCATE,
  EVOLUTION_ZERO_EXTEND,
  EVOLUTION_SIGN_EXTEND,
  EVOLUTION_RECURRENCE, /* {operand 0, +, operand 1} in the loop of `header`. */
} EvolutionKind;

typedef struct {
  EvolutionKind kind;
  int bits, count;
  LLVMValueRef value;
  LLVMBasicBlockRef header;
  bool no_signed_wrap;
} EvolutionNode;

/* What ScalarEvolution knows of an integer or pointer, seen from the loop that defines it. */
EvolutionRef scratch_evolution(Scratch *scratch, LLVMValueRef value);
EvolutionRef scratch_back_edge_count(Scratch *scratch, LLVMBasicBlockRef header);
EvolutionNode evolution_node(EvolutionRef evolution);
EvolutionRef evolution_operand(EvolutionRef evolution, int index);

/* ---- Polly ---- */

/* The blocks of a function's only loop, its header first, and the integers that the loop does not change. */
typedef struct {
  const LLVMBasicBlockRef *blocks;
  const LLVMValueRef *parameters;
  int block_count, parameter_count;
} ScopQuestion;

/* Gives, in isl's notation, each block's domain over [parameters, iteration], and the parameters for which Polly's
 * assumptions hold. False if Polly has no exact model. The caller frees whatever was set, in either case. */
bool polly_domains(const ScopQuestion *question, char **domains, char **trusted);

/* ---- Editing ---- */

/* Moves `instruction` and all after it into a new block, which it returns. */
LLVMBasicBlockRef split_block_before(LLVMValueRef instruction);
/* Makes each use of `original` see `replacement` when control comes from the end of `block`. */
void merge_definitions(LLVMValueRef original, LLVMValueRef replacement, LLVMBasicBlockRef block);
/* A distinct node whose first operand is itself, as loops and alias scopes need. */
LLVMMetadataRef self_referential_node(LLVMContextRef context, const LLVMMetadataRef *operands, int count);
LLVMMetadataRef access_group(LLVMContextRef context);
/* Gives a function that shares the subprogram of another, if any, its own, and moves its locations there. */
void separate_debug_info(LLVMValueRef function);
/* Makes generated code be built for the same processor, and be protected in the same ways, as `parent`. */
void inherit_attributes(LLVMValueRef function, LLVMValueRef parent);
/* Copies the definitions in `text`, which is LLVM assembly, into the module unless it has them. */
bool link_assembly(LLVMModuleRef module, const char *text);

/* ---- Small facts ---- */

/* Splits a GEP into a constant and up to `capacity` scaled indices. Returns their number, or -1. */
int decompose_gep(LLVMModuleRef module, LLVMValueRef gep, int64_t *constant, LLVMValueRef *indices, int64_t *scales,
                  int capacity);
LLVMValueRef underlying_object(LLVMValueRef pointer);
/* The integer or real that the load gives if the object holds `contents`; null unless its place there is constant. */
LLVMValueRef number_loaded_from(LLVMValueRef load, LLVMValueRef object, LLVMValueRef contents);
bool is_thread_dependent(LLVMValueRef constant);
uint64_t float_constant_bits(LLVMValueRef constant);

typedef struct {
  bool is_pure;       /* It touches no memory, and always returns. */
  bool is_arithmetic; /* An intrinsic whose result depends only on its operands and the floating-point mode. */
  bool is_widenable;
} CallFacts;

CallFacts call_facts(LLVMValueRef call);

typedef enum {
  NAME_IN_SOURCE,
  NAME_OF_VERSION_1, /* As the first scripts have it: a global's symbol, or the library's variable for a vector's
                        elements. */
} Spelling;

/* Writes the name of a value, or of the field that a load reads. Tells whether there is one. */
bool source_name(LLVMValueRef value, Spelling spelling, char *name, size_t size);

/* ---- The target's C and C++ libraries ---- */

/* Whether the call's target is the library's: a declaration, with the right prototype, that the target has and no flag
 * disowns. If LLVM does not know its name, it is judged as `like`, which may be null. */
bool is_library_call(LLVMValueRef call, const char *like);
/* Whether the target has that function, and the flags of `caller` let the compiler add calls of it. */
bool library_has(LLVMValueRef caller, const char *name);
/* Whether the module gives that name a meaning of its own, which the linker would see. */
bool module_claims_name(LLVMModuleRef module, const char *name);
int library_int_bits(LLVMModuleRef module);
/* The attribute that the ABI wants on an `int` argument, or 0. */
unsigned library_int_extension(LLVMModuleRef module, bool is_signed);

#ifdef __cplusplus
}
#endif

#endif
