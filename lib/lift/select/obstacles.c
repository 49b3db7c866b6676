/* Puts what keeps a loop out of the graph into the user's terms. Calls stay opaque for many reasons, and each has a
 * remedy of its own. */
#include "../survey.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

#define REFUSAL_TEXT(kind, remark, found, remedy) [REFUSE_##kind] = {remark, found, remedy},
static const Explanation explanations[] = {REFUSALS(REFUSAL_TEXT)};

static Explanation opaque_call(const char *found, const char *remedy) {
  return (Explanation){explanations[REFUSE_CALL].remark, found, remedy};
}

/* __mulsc3, __divdc3 and the like. */
static bool is_complex_helper(const char *name) {
  return strlen(name) == strlen("__mulsc3") && (!strncmp(name, "__mul", 5) || !strncmp(name, "__div", 5)) &&
         !strcmp(name + 6, "c3");
}

static bool can_be_replaced(LLVMValueRef function) {
  LLVMLinkage linkage = LLVMGetLinkage(function);
  return linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage;
}

/* Why a function of this file was not inlined. */
static Explanation explain_definition(Survey *survey, LLVMValueRef caller, LLVMValueRef callee) {
  const Summary *summary = survey_summary(survey, callee);
  if (callee != caller && !strcmp(source_symbol(callee), source_symbol(caller)))
    return opaque_call("a step that is optimized by itself", "see the remarks on the loops inside it");
  if (survey_objection(survey, callee))
    return opaque_call("a call of a function that is left alone", "move the call out");
  if (summary->is_recursive) return opaque_call("a call of a recursive function", "move the call out");
  if (summary->is_opaque)
    return opaque_call("a call of a function that itself makes an opaque call", "move the call out");
  if (has_function_attribute(callee, "noinline"))
    return opaque_call("a call of a noinline function", "remove that attribute, or move the call out");
  if (can_be_replaced(callee))
    return opaque_call("a call of a function that the linker may replace", "make it static, or move the call out");
  if (!can_inline(caller, callee))
    return opaque_call("a call of a function that cannot be inlined here",
                       "give both the same attributes, or move the call out");
  if (!survey_inlinable(survey, caller, callee))
    return opaque_call("a call of a very large function", "split it, or move the call out");
  if (summary->has_frame && survey_may_recurse(survey, caller))
    return opaque_call("a call of a function whose locals would enlarge a frame that may recurse",
                       "mark it always_inline, or move the call out");
  return opaque_call("a call of a function that is optimized by itself", "mark it always_inline to join their loops");
}

static Explanation explain_call(Survey *survey, Scratch *scratch, LLVMValueRef call) {
  if (!is_call(call) || is_errno_address(call))
    return opaque_call("an access to errno", "use errno before or after the loop");
  LLVMValueRef target = LLVMGetCalledValue(call), callee = scratch_original(scratch, target);
  if (LLVMIsAInlineAsm(target)) return opaque_call("inline assembly", "move it out of the loop");
  if (!LLVMIsAFunction(target)) return opaque_call("a call through a pointer", "call the function by its name");
  if (is_complex_helper(callee_name(call)))
    return opaque_call("a complex quotient or long product, which calls the run-time library",
                       "write out its real and imaginary parts");
  if (called_body(callee)) callee = called_body(callee);
  if (callee && !LLVMIsAFunction(callee))
    return opaque_call("a call through an alias", "define the callee inline, or move the call out");
  if (callee && !LLVMIsDeclaration(callee)) return explain_definition(survey, scratch_source(scratch), callee);
  if (is_library_call(call, NULL)) return opaque_call(explanations[REFUSE_CALL].found, "move the call out");
  if (is_math_name(callee_name(call)) && !library_has(scratch_source(scratch), callee_name(call)))
    return opaque_call("a call that is not known to be the library's", "compile without -fno-builtin");
  return explanations[REFUSE_CALL];
}

/* The name under which the user knows the target of a call, or null. */
static const char *target_name(Arena *arena, Scratch *scratch, LLVMValueRef call) {
  const char *name = callee_name(call);
  if (!*name || is_complex_helper(name) || is_errno_address(call)) return NULL;
  if (!strcmp(name, ALIGNED_BLOCK)) return "posix_memalign";
  if (LLVMIsAIntrinsicInst(call)) {
    name += strlen("llvm.");
    /* The types at its end are no part of the operation. */
    size_t length = strlen(name);
    for (const char *dot = strchr(name, '.'); dot && length == strlen(name); dot = strchr(dot + 1, '.'))
      if (dot[1] && strchr("ifpv", dot[1]) && dot[2] >= '0' && dot[2] <= '9') length = (size_t)(dot - name);
    return arena_format(arena, "%.*s", (int)length, name);
  }
  LLVMValueRef original = scratch_original(scratch, LLVMGetCalledValue(call));
  return arena_own(arena, host_demangle(original ? source_symbol(original) : name), free);
}

Explanation explain_refusal(Survey *survey, Scratch *scratch, const Refusal *refusal) {
  Arena *arena = survey->arena;
  LLVMValueRef culprit = refusal->culprit;
  Explanation why = refusal->kind == REFUSE_CALL ? explain_call(survey, scratch, culprit) : explanations[refusal->kind];
  const char *name = culprit && refusal->kind != REFUSE_FRAME ? target_name(arena, scratch, culprit) : NULL;
  Location at = location_of(arena, culprit ? LLVMInstructionGetDebugLoc(culprit) : NULL);
  if (name) why.found = arena_format(arena, "%s ('%s')", why.found, name);
  if (at.line) why.found = arena_format(arena, "%s at line %d", why.found, at.line);
  return why;
}
