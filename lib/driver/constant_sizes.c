/* Gives a call that passes small constants as sizes a copy of its callee that knows them.
 *
 * LLVM would learn them later, when it inlines, and unroll the loops into code that beats any rewrite for unknown
 * sizes. In the copy, the cost model weighs a rewrite against that code. The same goes for a function that is passed,
 * as the right-hand side is to an integrator: in the copy its calls are no longer opaque. */
#include "driver.h"
#include "sluice/bridge_calls.h"
#include "sluice/passes.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { MAX_COPIES = 6, MAX_HOPS = 8 };

struct SizedCopy {
  LLVMValueRef general, function;
  LLVMValueRef *constants; /* For each argument; null where it stays unknown. */
  ValueList calls;
  bool is_kept;
  LLVMValueRef stand_in; /* What its calls get otherwise. */
};

typedef struct {
  Run *run;
  Survey survey; /* The run's own must not see the calls before they are redirected. */
  Table sizes;   /* From arguments to whether they are sizes. */
  SizedCopyList copies;
} Sizer;

static LLVMValueRef copyable_callee(LLVMValueRef call) {
  LLVMValueRef callee = is_call(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
  if (!callee || LLVMIsDeclaration(callee) || LLVMGlobalGetValueType(callee) != LLVMGetCalledFunctionType(call))
    return NULL;
  /* LLVM would never learn the constants of such a function. */
  return has_function_attribute(callee, "noinline") && LLVMGetLinkage(callee) != LLVMInternalLinkage ? NULL : callee;
}

static bool is_size(Sizer *sizer, LLVMValueRef argument);

/* Whether an inner loop that Sluice will look at uses the value, or arithmetic on it. */
static bool shapes_nest(Sizer *sizer, LLVMValueRef value, int hops) {
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use), callee = copyable_callee(user);
    int depth = host_loop_depth(sizer->run->host, LLVMGetInstructionParent(user));
    if (depth >= (callee ? 1 : 2) && survey_is_promising(&sizer->survey, function_of(user), sizer->run->options->force))
      return true;
    for (unsigned i = 0; callee && i < LLVMCountParams(callee); i++)
      if (LLVMGetOperand(user, i) == value && is_size(sizer, LLVMGetParam(callee, i))) return true;
    bool is_arithmetic = LLVMIsABinaryOperator(user) || LLVMIsACastInst(user);
    if (is_arithmetic && hops && LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMIntegerTypeKind &&
        shapes_nest(sizer, user, hops - 1))
      return true;
  }
  return false;
}

static bool is_size(Sizer *sizer, LLVMValueRef argument) {
  static const bool answers[] = {false, true};
  if (!table_get(&sizer->sizes, argument)) {
    table_put(sizer->run->arena, &sizer->sizes, argument, &answers[false]);
    bool answer = shapes_nest(sizer, argument, MAX_HOPS);
    table_put(sizer->run->arena, &sizer->sizes, argument, &answers[answer]);
  }
  return *(const bool *)table_get(&sizer->sizes, argument);
}

/* Whether its function calls the argument, or passes it on to one that does. */
static bool is_called(LLVMValueRef argument, int hops) {
  EACH_USE(use, argument) {
    LLVMValueRef user = LLVMGetUser(use), callee = hops ? copyable_callee(user) : NULL;
    if (is_call(user) && LLVMGetCalledValue(user) == argument) return true;
    if (callee && operand_index(use) < LLVMCountParams(callee) &&
        is_called(LLVMGetParam(callee, operand_index(use)), hops - 1))
      return true;
  }
  return false;
}

static bool is_worth_knowing(Sizer *sizer, LLVMValueRef value, LLVMValueRef argument) {
  enum { MAX_CALLS = 3 };
  LLVMValueRef callee = LLVMGetParamParent(argument);
  if (!LLVMIsAFunction(value)) return is_small_size(value) && is_size(sizer, argument);
  return is_called(argument, MAX_CALLS) && survey_has_loop(&sizer->survey, callee) &&
         survey_is_plain_callee(&sizer->survey, callee, value);
}

/* Null if the call passes none. */
static LLVMValueRef *constant_sizes(Sizer *sizer, LLVMValueRef call, LLVMValueRef callee) {
  LLVMValueRef *constants = NULL;
  for (unsigned i = 0; i < LLVMCountParams(callee); i++) {
    if (!is_worth_knowing(sizer, LLVMGetOperand(call, i), LLVMGetParam(callee, i))) continue;
    if (!constants) constants = NEW_ARRAY(sizer->run->arena, LLVMValueRef, LLVMCountParams(callee));
    constants[i] = LLVMGetOperand(call, i);
  }
  return constants;
}

static SizedCopy *copy_for(Sizer *sizer, LLVMValueRef callee, LLVMValueRef *constants) {
  int count = 0;
  EACH(copy, sizer->copies) {
    if (copy->general != callee) continue;
    if (!memcmp((void *)copy->constants, (void *)constants, LLVMCountParams(callee) * sizeof(LLVMValueRef)))
      return copy;
    count++;
  }
  if (count >= MAX_COPIES) return NULL;
  SizedCopy *copy = NEW(sizer->run->arena, SizedCopy);
  *copy = (SizedCopy){callee, clone_with_constants(callee, constants), .constants = constants};
  PUSH(sizer->run->arena, sizer->copies, copy);
  return copy;
}

static void redirect(Sizer *sizer, LLVMValueRef call) {
  LLVMValueRef callee = copyable_callee(call), caller = function_of(call);
  LLVMValueRef *constants = callee ? constant_sizes(sizer, call, callee) : NULL;
  if (!constants || is_sized_copy(callee) || !can_clone(callee) || !can_inline(caller, callee) ||
      !is_chosen(sizer->run, callee) || survey_objection(&sizer->survey, callee) ||
      survey_objection(&sizer->survey, caller) || survey_is_recursive(&sizer->survey, callee))
    return;
  SizedCopy *copy = copy_for(sizer, callee, constants);
  if (!copy) return;
  LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, copy->function);
  PUSH(sizer->run->arena, copy->calls, call);
}

/* Scripts, and the tuner that writes them, know one schedule for each function. */
bool makes_copies(const Run *run) {
  const Options *options = run->options;
  return is_pass_selected(options, VERSIONS) && !run->script.functions.count && !options->explore &&
         !options->print_only;
}

SizedCopyList copy_for_constant_sizes(Run *run) {
  Sizer sizer = {run, .survey.arena = run->arena};
  if (!makes_copies(run)) return sizer.copies;
  /* New copies come last, so their own calls get a turn. */
  EACH_FUNCTION(function, run->module)
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(call, block) redirect(&sizer, call);
  return sizer.copies;
}

static bool is_in_use(SizedCopyList copies, LLVMValueRef function, int hops) {
  bool is_copied = false;
  EACH(copy, copies) is_copied |= copy->general == function || copy->function == function;
  bool is_local = LLVMGetLinkage(function) == LLVMInternalLinkage || LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage;
  if (!is_copied || !is_local || !hops) return true;
  EACH_USE(use, function)
    if (!LLVMIsAInstruction(LLVMGetUser(use)) || is_in_use(copies, function_of(LLVMGetUser(use)), hops - 1))
      return true;
  return false;
}

bool is_replaced_by_copies(SizedCopyList copies, LLVMValueRef function) {
  return !is_in_use(copies, function, MAX_HOPS);
}

/* Whether the function calls a copy that stays, or one whose general function will no longer be what it is. */
static bool needs_its_calls(SizedCopyList copies, LLVMValueRef function, const Table *rewritten) {
  EACH(copy, copies)
    EACH(call, copy->calls)
      if (function_of(call) == function && (copy->is_kept || table_get(rewritten, copy->general))) return true;
  return false;
}

/* The calls of a copy that gains nothing should meet the inliner as in a plain build: with the constants not yet
 * folded, and no less welcome for what has become of the function's other calls. */
static LLVMValueRef stand_in_for(Run *run, SizedCopyList copies, const SizedCopy *own, const Table *rewritten) {
  bool is_changed = table_get(rewritten, own->general) != NULL;
  EACH(copy, copies) {
    if (copy->general == own->general && copy->stand_in) return copy->stand_in;
    is_changed |= copy->general == own->general && copy->is_kept;
  }
  if (!is_changed) return own->general;
  LLVMValueRef plain = clone_with_constants(own->general, NULL);
  /* LLVM would fold into a local function the constants that its remaining calls share. */
  const char *file = arena_own(run->arena, identify_file(run->module), free);
  if (!*file) return plain;
  const char *name = arena_format(run->arena, "%s.plain%s", source_symbol(plain), file);
  LLVMSetValueName2(plain, name, strlen(name));
  LLVMSetLinkage(plain, LLVMLinkOnceODRLinkage);
  LLVMSetVisibility(plain, LLVMHiddenVisibility);
  return plain;
}

void choose_sized_copies(Run *run, SizedCopyList copies, const Table *rewritten) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    EACH(copy, copies) {
      if (copy->is_kept) continue;
      copy->is_kept = table_get(rewritten, copy->function) || needs_its_calls(copies, copy->function, rewritten);
      has_grown |= copy->is_kept;
    }
  }
  EACH(copy, copies)
    if (!copy->is_kept) copy->stand_in = stand_in_for(run, copies, copy, rewritten);
  EACH(copy, copies)
    EACH(call, copy->calls)
      if (copy->is_kept && !is_replaced_by_copies(copies, function_of(call)))
        host_report(function_of(call), HOST_PASSED, "ConstantSizes", LLVMInstructionGetDebugLoc(call),
                    arena_format(run->arena, "calls a copy of '%s' that knows its constant arguments",
                                 name_of(run, copy->general)));
}

void drop_unchosen_copies(Run *run, SizedCopyList copies) {
  EACH(copy, copies) {
    if (copy->is_kept) continue;
    LLVMReplaceAllUsesWith(copy->function, copy->stand_in);
    host_changed(run->host, copy->function);
    LLVMDeleteFunction(copy->function);
  }
}
