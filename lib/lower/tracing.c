/* What a program tells of its guards. A traced one says on standard error, once for each guard, why it took the
 * fallback, or that it passed. A counting one says nothing, and keeps counters for the `sluice` command to find. */
#include "emitter.h"
#include "sluice/lower_counters.h"

static Value new_flag(Emitter *emitter) {
  LLVMTypeRef byte = LLVMInt8TypeInContext(emitter->context);
  Value flag = LLVMAddGlobal(emitter->module, byte, "sluice.traced");
  LLVMSetInitializer(flag, LLVMConstNull(byte));
  LLVMSetLinkage(flag, LLVMPrivateLinkage);
  return flag;
}

/* Prints the message unless the flag is set, sets the flag, and jumps to `next`. */
static void say_once(Emitter *emitter, Value flag, const char *place, const char *text, LLVMBasicBlockRef next) {
  LLVMBuilderRef builder = emitter->builder;
  const char *message = arena_format(emitter->arena, "sluice: %s: %s\n", place, text);
  Value before =
      LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpXchg, flag, LLVMConstInt(LLVMGlobalGetValueType(flag), 1, false),
                         LLVMAtomicOrderingMonotonic, false);
  continue_if(emitter, LLVMBuildIsNull(builder, before, ""), next);
  Value arguments[] = {LLVMConstInt(c_int_type(emitter), 2, false),
                       LLVMBuildGlobalString(builder, message, "sluice.why"),
                       LLVMConstInt(emitter->size, strlen(message), false)};
  if (!module_claims_name(LLVMGetGlobalParent(scratch_source(emitter->scratch)), "write"))
    call_keeping_errno(emitter, "write", emitter->size, arguments, 3);
  LLVMBuildBr(builder, next);
}

static Value new_counter(Emitter *emitter, CounterKind kind, const char *failure) {
  const State *state = emitter->state;
  const char *label = arena_format(emitter->arena, COUNTER_REGION "%s", state->function, state->first_loop,
                                   state->is_alone, state->location.line, failure);
  Value fields[] = {LLVMConstInt(emitter->index, COUNTER_MARK, false),
                    index_constant(emitter, kind),
                    index_constant(emitter, 0),
                    index_constant(emitter, 0),
                    index_constant(emitter, 0),
                    LLVMConstStringInContext2(emitter->context, label, strlen(label), false)};
  Value contents = LLVMConstStructInContext(emitter->context, fields, LENGTH(fields), false);
  Value counter = LLVMAddGlobal(emitter->module, LLVMTypeOf(contents), "sluice.counter");
  LLVMSetInitializer(counter, contents);
  LLVMSetLinkage(counter, LLVMPrivateLinkage);
  LLVMSetAlignment(counter, sizeof(uint64_t));
  return counter;
}

static Value field_of(Emitter *emitter, Value counter, size_t offset) {
  return LLVMBuildStructGEP2(emitter->builder, LLVMGlobalGetValueType(counter), counter,
                             (unsigned)(offset / sizeof(uint64_t)), "");
}

/* Nothing in the program reads a counter, so only a volatile update keeps it. */
static void add_to(Emitter *emitter, Value counter, size_t offset, Value amount) {
  Value field = field_of(emitter, counter, offset);
  LLVMSetVolatile(
      LLVMBuildAtomicRMW(emitter->builder, LLVMAtomicRMWBinOpAdd, field, amount, LLVMAtomicOrderingMonotonic, false),
      true);
}

static void count(Emitter *emitter, CounterKind kind, const char *failure) {
  if (emitter->state->options->count_guards)
    add_to(emitter, new_counter(emitter, kind, failure), offsetof(Counter, count), index_constant(emitter, 1));
}

LLVMBasicBlockRef refusing_block(Emitter *emitter, const char *failure, Location location) {
  if (emitter->state->is_rare_version) return emitter->fallback;
  const State *state = emitter->state;
  if (!state->options->trace_guards && !state->options->count_guards) return emitter->fallback;
  LLVMBasicBlockRef resume = current_block(emitter), trace = new_block(emitter, "sluice.trace");
  LLVMPositionBuilderAtEnd(emitter->builder, trace);
  count(emitter, COUNTER_REFUSED, failure);
  if (state->options->trace_guards) {
    if (!emitter->has_traced) emitter->has_traced = new_flag(emitter);
    if (!location.line) location = state->location;
    const char *place =
        location.line ? arena_format(emitter->arena, "%s:%d", location.file, location.line) : state->function;
    say_once(emitter, emitter->has_traced, place, failure, emitter->fallback);
  } else {
    LLVMBuildBr(emitter->builder, emitter->fallback);
  }
  LLVMPositionBuilderAtEnd(emitter->builder, resume);
  return trace;
}

void trace_event(Emitter *emitter, const char *text) {
  if (!emitter->state->options->trace_entries) return;
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  say_once(emitter, new_flag(emitter), emitter->state->function, text, next);
  continue_in(emitter, next);
}

void trace_entry(Emitter *emitter) {
  count(emitter, COUNTER_PASSED, "");
  trace_event(emitter, "the new code runs");
}

static Value read_ticks(Emitter *emitter) {
  LLVMBuilderRef builder = emitter->builder;
  Value cycles = call_intrinsic(emitter, "llvm.readcyclecounter", NULL, 0, NULL, 0);
  Value reader =
      LLVMBuildLoad2(builder, emitter->index, field_of(emitter, emitter->clock, offsetof(Counter, reader)), "");
  LLVMSetVolatile(reader, true);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.timed");
  continue_if(emitter, LLVMBuildIsNotNull(builder, reader, ""), after);
  Value ticks = LLVMBuildCall2(builder, LLVMFunctionType(emitter->index, NULL, 0, false),
                               LLVMBuildIntToPtr(builder, reader, emitter->pointer, ""), NULL, 0, "");
  add_attribute(emitter, ticks, LLVMAttributeFunctionIndex, "nounwind", 0);
  LLVMBasicBlockRef called = current_block(emitter);
  continue_in(emitter, after);
  return build_phi(emitter, cycles, before, ticks, called);
}

/* The sum of the ends less the sum of the starts needs no value that lives through the region. */
static void read_clock(Emitter *emitter, int64_t sign) {
  Value now = read_ticks(emitter);
  add_to(emitter, emitter->clock, offsetof(Counter, ticks),
         LLVMBuildMul(emitter->builder, now, index_constant(emitter, sign), ""));
  add_to(emitter, emitter->clock, offsetof(Counter, count), index_constant(emitter, -sign));
}

void start_clock(Emitter *emitter) {
  if (!emitter->state->options->count_guards) return;
  emitter->clock = new_counter(emitter, COUNTER_CLOCK, "");
  read_clock(emitter, -1);
}

void stop_clock(Emitter *emitter, LLVMBasicBlockRef meeting) {
  if (!emitter->clock) return;
  LLVMBasicBlockRef rest = split_block_before(LLVMGetBasicBlockTerminator(meeting));
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(meeting));
  LLVMPositionBuilderAtEnd(emitter->builder, meeting);
  read_clock(emitter, 1);
  LLVMBuildBr(emitter->builder, rest);
}
