/* Lets a loop keep the buffers that its steps allocate and free, whether in its own body or in callees. The system
 * would otherwise take their pages back, and clear them again, at each step. This runs last, when LLVM has inlined the
 * containers and Sluice has removed what it can. A callee that has buffers is cloned, to take the loop's shelves. */
#include "driver.h"
#include "sluice/bridge_calls.h"
#include "sluice/shelves.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { MAX_SHELVES = 16, MAX_CALL_DEPTH = 3, MAX_CLONED_SIZE = 20000 };
/* An allocator keeps smaller blocks at hand by itself. */
enum { LARGE_BLOCK = 1 << 16 };

/* A call that needs shelves: an allocation, or a call of a function that has some. */
typedef struct {
  LLVMValueRef call;
  ValueList releases;
  struct Plan *callee;
  int first_shelf;
} Customer;

/* For a function or a loop. */
typedef struct Plan {
  LLVMValueRef function, clone;
  VEC(Customer) customers;
  AllocatorList shelves;
} Plan;

typedef struct {
  Run *run;
  Table plans;
} Keeper;

typedef struct {
  Run *run;
  Table seen;
  bool is_walked, is_passed;
} Usage;

static void find_usage(Usage *usage, LLVMValueRef pointer) {
  if (!table_add(usage->run->arena, &usage->seen, pointer)) return;
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) find_usage(usage, user);
    bool is_store = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == pointer;
    if (!usage->is_walked && (is_store || LLVMIsALoadInst(user)))
      usage->is_walked = host_walks_array(usage->run->host, user, pointer);
    LLVMValueRef callee = is_call(user) ? called_body(LLVMGetCalledValue(user)) : NULL;
    usage->is_passed |= callee && survey_has_float_loop(&usage->run->survey, callee);
  }
}

static bool is_null_or(LLVMValueRef allocation, LLVMValueRef value, int depth) {
  if (value == allocation || LLVMIsNull(value)) return true;
  if (!depth || !LLVMIsAPHINode(value)) return false;
  for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
    if (!is_null_or(allocation, LLVMGetIncomingValue(value, i), depth - 1)) return false;
  return true;
}

static void find_releases(Arena *arena, Customer *buffer, LLVMValueRef pointer, Table *seen) {
  enum { MAX_MERGES = 4 };
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!table_add(arena, seen, user)) continue;
    if (LLVMIsAPHINode(user) && is_null_or(buffer->call, user, MAX_MERGES)) find_releases(arena, buffer, user, seen);
    if (LLVMIsACallInst(user) && classify_call(user) == CALL_FREE) PUSH(arena, buffer->releases, user);
  }
}

static bool may_be_large(LLVMValueRef allocation, CallKind kind) {
  double bytes = 1;
  for (unsigned i = kind == CALL_ALIGNED_ALLOC; i < LLVMGetNumArgOperands(allocation); i++) {
    LLVMValueRef factor = LLVMIsAConstantInt(LLVMGetOperand(allocation, i));
    bytes *= factor ? (double)LLVMConstIntGetZExtValue(factor) : LARGE_BLOCK;
  }
  return bytes >= LARGE_BLOCK;
}

/* A block from calloc costs nothing where it is not touched, so clearing it pays only if a loop walks it. */
static bool is_buffer(Run *run, Customer *buffer) {
  LLVMValueRef call = buffer->call, function = function_of(call);
  const LibraryFunction *allocator = library_function(call);
  if (!may_be_large(call, allocator->kind) || !may_call(function, allocator->name) || !allocator->release ||
      !may_call(function, allocator->release) ||
      (allocator->kind == CALL_ALIGNED_ALLOC && !LLVMIsAConstant(LLVMGetOperand(call, 0))))
    return false;
  find_releases(run->arena, buffer, call, &(Table){0});
  Usage usage = {.run = run};
  if (buffer->releases.count) find_usage(&usage, call);
  return usage.is_walked || usage.is_passed;
}

static bool may_rewrite(Run *run, LLVMValueRef function) {
  return !LLVMIsDeclaration(function) && !is_excluded_at_compile(function) && is_chosen(run, function) &&
         !survey_objection(&run->survey, function);
}

static Plan *plan_of(Keeper *keeper, LLVMValueRef function, int depth);

/* With a header, only what lies in that loop counts. */
static void add_customer(Keeper *keeper, Plan *plan, LLVMValueRef call, LLVMBasicBlockRef header, int depth) {
  Run *run = keeper->run;
  Customer customer = {call, .first_shelf = plan->shelves.count};
  if (!is_call(call) || LLVMGetNumOperandBundles(call) || plan->shelves.count == MAX_SHELVES) return;
  if (is_allocation_call(call)) {
    if (!is_buffer(run, &customer)) return;
    ValueList releases = customer.releases;
    customer.releases = (ValueList){0};
    EACH(release, releases)
      if (!header || host_outermost_header(run->host, LLVMGetInstructionParent(release)) == header)
        PUSH(run->arena, customer.releases, release);
    if (!customer.releases.count) return;
    PUSH(run->arena, plan->shelves, library_function(call));
  } else {
    LLVMValueRef callee = *callee_name(call) ? called_body(LLVMGetCalledValue(call)) : NULL;
    customer.callee = callee && callee != plan->function && depth ? plan_of(keeper, callee, depth - 1) : NULL;
    if (!customer.callee || plan->shelves.count + customer.callee->shelves.count > MAX_SHELVES) return;
    EACH(shelf, customer.callee->shelves) PUSH(run->arena, plan->shelves, shelf);
  }
  PUSH(run->arena, plan->customers, customer);
}

static void serve(Keeper *keeper, const Plan *plan, LLVMValueRef shelves);

static void make_clone(Keeper *keeper, Plan *plan) {
  Arena *arena = keeper->run->arena;
  ValueList calls = {0};
  EACH(customer, plan->customers) {
    PUSH(arena, calls, customer.call);
    EACH(release, customer.releases) PUSH(arena, calls, release);
  }
  plan->clone = clone_with_pointer(plan->function, ".shelved", calls.items, calls.count);
  LLVMValueRef *next = calls.items;
  for (Customer *customer = plan->customers.items; customer < plan->customers.items + plan->customers.count;
       customer++) {
    customer->call = *next++;
    for (int i = 0; i < customer->releases.count; i++) customer->releases.items[i] = *next++;
  }
  serve(keeper, plan, LLVMGetLastParam(plan->clone));
}

/* Null unless the function has buffers. One that is still being planned has none, so a recursive call stays. */
static Plan *plan_of(Keeper *keeper, LLVMValueRef function, int depth) {
  Run *run = keeper->run;
  Plan *known = table_get(&keeper->plans, function);
  if (known) return known->shelves.count ? known : NULL;
  table_put(run->arena, &keeper->plans, function, known = NEW(run->arena, Plan));
  Plan plan = {.function = function};
  int size = 0;
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block) {
      add_customer(keeper, &plan, instruction, NULL, depth);
      size++;
    }
  if (!plan.shelves.count || size > MAX_CLONED_SIZE || !may_rewrite(run, function) || !can_clone(function)) return NULL;
  *known = plan;
  return known;
}

static LLVMValueRef shelf_before(LLVMValueRef instruction, LLVMValueRef shelves, int number) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(shelves));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMValueRef word = LLVMConstInt(LLVMInt32TypeInContext(context), (uint64_t)number * SHELF_WORDS, false);
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMValueRef shelf = LLVMBuildGEP2(builder, LLVMTypeOf(shelves), shelves, &word, 1, "");
  LLVMDisposeBuilder(builder);
  return shelf;
}

static void serve(Keeper *keeper, const Plan *plan, LLVMValueRef shelves) {
  Arena *arena = keeper->run->arena;
  EACH(customer, plan->customers) {
    const LibraryFunction *allocator = plan->shelves.items[customer.first_shelf];
    if (customer.callee && !customer.callee->clone) make_clone(keeper, customer.callee);
    LLVMValueRef returner = customer.callee ? NULL : shelf_returner(arena, plan->function, allocator);
    EACH(release, customer.releases)
      redirect_call(release, returner, shelf_before(release, shelves, customer.first_shelf), false);
    redirect_call(customer.call,
                  customer.callee ? customer.callee->clone : shelf_taker(arena, plan->function, allocator),
                  shelf_before(customer.call, shelves, customer.first_shelf), customer.callee != NULL);
  }
}

static LLVMValueRef make_shelves(LLVMValueRef function, int count) {
  LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMTypeRef type = LLVMArrayType2(LLVMPointerTypeInContext(context, 0), (uint64_t)count * SHELF_WORDS);
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMValueRef shelves = LLVMBuildAlloca(builder, type, "shelves");
  LLVMBuildStore(builder, LLVMConstNull(type), shelves);
  LLVMDisposeBuilder(builder);
  return shelves;
}

typedef struct {
  Plan plan;
  LLVMBasicBlockRef header;
} StepLoop;

typedef VEC(StepLoop *) StepLoopList;

static void find_step_loops(Keeper *keeper, LLVMValueRef function, StepLoopList *loops) {
  Run *run = keeper->run;
  Table by_header = {0};
  StepLoopList own = {0};
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(call, block) {
      bool may_need = is_allocation_call(call) || (is_call(call) && called_body(LLVMGetCalledValue(call)));
      LLVMBasicBlockRef header = may_need ? host_outermost_header(run->host, block) : NULL;
      if (!header) continue;
      StepLoop *loop = table_get(&by_header, header);
      if (!loop) {
        loop = arena_copy(run->arena, &(StepLoop){.plan.function = function, .header = header}, sizeof *loop);
        table_put(run->arena, &by_header, header, loop);
        PUSH(run->arena, own, loop);
      }
      add_customer(keeper, &loop->plan, call, header, MAX_CALL_DEPTH);
    }
  EACH(loop, own)
    if (loop->plan.shelves.count && may_rewrite(run, function) && !survey_is_recursive(&run->survey, function) &&
        can_call_on_leaving(run->host, loop->header))
      PUSH(run->arena, *loops, loop);
}

bool keep_buffers(Run *run) {
  Keeper keeper = {.run = run};
  StepLoopList loops = {0};
  EACH_FUNCTION(function, run->module)
  if (!LLVMIsDeclaration(function)) find_step_loops(&keeper, function, &loops);
  /* Clones come first, while the calls that their plans name are still there. */
  EACH(loop, loops)
    EACH(customer, loop->plan.customers)
      if (customer.callee && !customer.callee->clone) make_clone(&keeper, customer.callee);
  EACH(loop, loops) {
    const Plan *plan = &loop->plan;
    int count = plan->shelves.count;
    host_report(plan->function, HOST_PASSED, "BuffersKept", LLVMInstructionGetDebugLoc(plan->customers.items[0].call),
                arena_format(run->arena, "the loop keeps %d %s from one step to the next", count,
                             count == 1 ? "buffer" : "buffers"));
    LLVMValueRef shelves = make_shelves(plan->function, count);
    serve(&keeper, plan, shelves);
    host_changed(run->host, plan->function);
    call_on_leaving(run->host, loop->header, shelf_clearer(run->arena, plan->function, plan->shelves), shelves);
  }
  return loops.count > 0;
}
