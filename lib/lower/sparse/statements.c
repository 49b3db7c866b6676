/* Lets the conversion be written as plain statements. LLVM turns the variables into registers later. */
#include "sparse.h"

Value new_variable(Emitter *emitter, Value initial) {
  Value variable = build_local(emitter, emitter->index, 8);
  set(emitter, variable, initial);
  return variable;
}

Value get(Emitter *emitter, Value variable) { return LLVMBuildLoad2(emitter->builder, emitter->index, variable, ""); }

void set(Emitter *emitter, Value variable, Value value) {
  LLVMBuildStore(emitter->builder, LLVMBuildZExtOrBitCast(emitter->builder, value, emitter->index, ""), variable);
}

void increase(Emitter *emitter, Value variable, Value amount) {
  set(emitter, variable, plus(emitter, get(emitter, variable), amount));
}

Value plus(Emitter *emitter, Value a, Value b) {
  return LLVMBuildAdd(emitter->builder, a, LLVMBuildZExtOrBitCast(emitter->builder, b, emitter->index, ""), "");
}

Value plus_constant(Emitter *emitter, Value a, int64_t b) { return plus(emitter, a, index_constant(emitter, b)); }

Value minus(Emitter *emitter, Value a, Value b) { return LLVMBuildSub(emitter->builder, a, b, ""); }

Value times(Emitter *emitter, Value a, int64_t b) {
  return LLVMBuildMul(emitter->builder, a, index_constant(emitter, b), "");
}

Value choose(Emitter *emitter, Value condition, Value yes, Value no) {
  return LLVMBuildSelect(emitter->builder, condition, yes, no, "");
}

Value compare_with(Emitter *emitter, LLVMIntPredicate predicate, Value a, int64_t b) {
  return build_compare(emitter, predicate, a, index_constant(emitter, b));
}

Value get_word(Emitter *emitter, Value words, Value index) {
  Value address = build_offset(emitter, words, times(emitter, index, sizeof(uint16_t)));
  Value word = LLVMBuildLoad2(emitter->builder, LLVMInt16TypeInContext(emitter->context), address, "");
  return LLVMBuildZExt(emitter->builder, word, emitter->index, "");
}

void set_word(Emitter *emitter, Value words, Value index, Value value) {
  Value word = LLVMBuildTrunc(emitter->builder, value, LLVMInt16TypeInContext(emitter->context), "");
  LLVMBuildStore(emitter->builder, word, build_offset(emitter, words, times(emitter, index, sizeof(uint16_t))));
}

LLVMBasicBlockRef begin_if(Emitter *emitter, Value condition) {
  LLVMBasicBlockRef after = new_block(emitter, "sluice.next");
  continue_if(emitter, condition, after);
  return after;
}

OpenLoop begin_for(Emitter *emitter, Value low, Value end) {
  Value one = index_constant(emitter, 1);
  return open_loop(emitter, low, end ? LLVMBuildNSWSub(emitter->builder, end, one, "") : NULL, one);
}

/* These loops are short or cold, so further copies of their bodies would only take time to compile. */
void end_for(Emitter *emitter, OpenLoop loop) {
  Value one = LLVMConstInt(LLVMInt32TypeInContext(emitter->context), 1, false);
  LLVMMetadataRef hints[] = {named_node(emitter, "llvm.loop.unroll.disable", NULL),
                             named_node(emitter, "llvm.loop.isvectorized", LLVMValueAsMetadata(one))};
  close_loop(emitter, loop, hints, LENGTH(hints));
}

void call_outline(Emitter *emitter, Outline outline) {
  Value frame = end_outline(emitter, outline);
  LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(outline.function), outline.function, &frame, 1, "");
  build_lifetime_end(emitter->builder, frame);
}
