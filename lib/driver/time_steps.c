/* Makes a procedure of the body of a Fortran time loop, where the loop could not be specialized in place:
 *
 *   read *, n;  allocate(u(n, n))                     read *, n;  allocate(u(n, n))
 *   do while (change > limit)                 =>      do while (change > limit)
 *     next = ...;  u = next;  print *, change           call step
 *
 * The test for the usual case sees only what is known as a procedure begins. Here the shapes are known when a step
 * begins, and an array that the first step allocates passes from the second on. Each step is inlined again at the end,
 * and a function in which nothing is rewritten gets its old body back. */
#include "driver.h"
#include "sluice/bridge_calls.h"
#include "sluice/bridge_fortran.h"
#include "sluice/fortran.h"
#include "sluice/passes.h"

struct SplitFunction {
  LLVMValueRef function;
  Scratch *unsplit;
  ValueList steps;
};

/* The outermost loops that hold other loops, and that a call keeps from being modelled as a whole. */
static BasicBlockList time_loops(Run *run, LLVMValueRef function) {
  BasicBlockList headers = {0};
  Table with_nest = {0}, with_call = {0};
  EACH_BLOCK(block, function) {
    LLVMBasicBlockRef header = host_outermost_header(run->host, block);
    if (host_loop_depth(run->host, block) > 1) table_add(run->arena, &with_nest, header);
    EACH_INSTRUCTION(call, block)
      if (header && survey_stays_call(&run->survey, function, call)) table_add(run->arena, &with_call, header);
  }
  EACH_BLOCK(block, function)
    if (table_get(&with_nest, block) && table_get(&with_call, block)) PUSH(run->arena, headers, block);
  return headers;
}

static bool loses_shapes(Run *run, LLVMValueRef function) {
  Survey survey = {.arena = run->arena};
  Scratch *scratch = survey_objection(&survey, function) ? NULL : prepare_function(&survey, function);
  bool is_lost = scratch && has_descriptors_in_loops(run->arena, scratch);
  if (scratch) scratch_destroy(scratch);
  return is_lost;
}

static void set_inlining(LLVMValueRef step, const char *wanted, const char *unwanted) {
  LLVMRemoveEnumAttributeAtIndex(step, LLVMAttributeFunctionIndex,
                                 LLVMGetEnumAttributeKindForName(unwanted, strlen(unwanted)));
  add_function_attribute(step, wanted, 0);
}

/* Whether nothing keeps the address, and only the local itself is passed on, and only to the step. */
static bool stays_unshared(LLVMValueRef address, LLVMValueRef step) {
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_access = LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address) ||
                     LLVMIsAIntrinsicInst(user) || is_array_runtime_call(user);
    bool is_passed = is_call(user) && LLVMGetCalledValue(user) == step && LLVMIsAAllocaInst(address);
    if (!is_access && !is_passed && !(LLVMIsAGetElementPtrInst(user) && stays_unshared(user, step))) return false;
  }
  return true;
}

/* The step must still know that its function's locals overlap nothing. */
static void keep_locals_apart(LLVMValueRef step) {
  LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(step));
  LLVMAttributeRef apart = LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(step)),
                                                   LLVMGetEnumAttributeKindForName("noalias", strlen("noalias")), 0);
  for (unsigned i = 0; i < LLVMCountParams(step); i++) {
    LLVMValueRef local = LLVMIsAAllocaInst(LLVMGetOperand(call, i));
    if (local && stays_unshared(local, step) && stays_unshared(LLVMGetParam(step, i), step))
      LLVMAddAttributeAtIndex(step, i + 1, apart);
  }
}

SplitFunctionList split_off_steps(Run *run) {
  SplitFunctionList splits = {0};
  if (!makes_copies(run)) return splits;
  ValueList functions = {0};
  EACH_FUNCTION(function, run->module)
  if (is_fortran(function) && is_chosen(run, function)) PUSH(run->arena, functions, function);
  EACH(function, functions) {
    BasicBlockList headers = time_loops(run, function);
    if (!headers.count || !loses_shapes(run, function)) continue;
    SplitFunction *split = NEW(run->arena, SplitFunction);
    *split = (SplitFunction){function, .unsplit = scratch_create(function)};
    EACH(header, headers) {
      LLVMValueRef step = extract_loop_body(run->host, header, is_local_descriptor);
      if (!step) continue;
      set_inlining(step, "noinline", "alwaysinline");
      keep_locals_apart(step);
      PUSH(run->arena, split->steps, step);
      table_add(run->arena, &run->survey.split, step);
      table_add(run->arena, &run->survey.split, function);
    }
    PUSH(run->arena, splits, split);
  }
  run->survey.functions = (Table){0};
  return splits;
}

void rejoin_steps(Run *run, SplitFunctionList splits, const Table *rewritten) {
  EACH(split, splits) {
    bool has_gained = table_get(rewritten, split->function) != NULL;
    EACH(step, split->steps) {
      has_gained |= table_get(rewritten, step) != NULL;
      set_inlining(step, "alwaysinline", "noinline");
    }
    if (!has_gained) scratch_commit(split->unsplit);
    scratch_destroy(split->unsplit);
    host_changed(run->host, split->function);
  }
}
