/* Vectors made from the lanes of others, and masks made from counters. */
#include "instance.h"

#include <stdlib.h>

Value build_shuffle(Emitter *emitter, Value a, Value b, const int *picks, int count) {
  Value *mask = NEW_ARRAY(emitter->arena, Value, count);
  for (int i = 0; i < count; i++)
    mask[i] = LLVMConstInt(LLVMInt32TypeInContext(emitter->context), (uint64_t)picks[i], false);
  return LLVMBuildShuffleVector(emitter->builder, a, b, LLVMConstVector(mask, (unsigned)count), "");
}

static int length_of(Value vector) { return (int)LLVMGetVectorSize(LLVMTypeOf(vector)); }

Value concatenate(Emitter *emitter, const Value *vectors, int count) {
  if (count == 1) return vectors[0];
  int half = (count + 1) / 2;
  Value first = concatenate(emitter, vectors, half), second = concatenate(emitter, vectors + half, count - half);
  int total = length_of(first) + length_of(second), *picks = NEW_ARRAY(emitter->arena, int, total);
  for (int i = 0; i < total; i++) picks[i] = i;
  if (length_of(second) < length_of(first))
    second = build_shuffle(emitter, second, LLVMGetPoison(LLVMTypeOf(second)), picks, length_of(first));
  return build_shuffle(emitter, first, second, picks, total);
}

Value lanes_up_to(Instance *instance, Value first, int64_t step) {
  Emitter *emitter = instance->emitter;
  /* Narrow lanes make a mask with fewer instructions. */
  bool is_narrow = llabs(step) < 1 << 20;
  LLVMTypeRef type = is_narrow ? LLVMInt32TypeInContext(emitter->context) : emitter->index;
  if (is_narrow)
    first = build_extremum(emitter, true, build_extremum(emitter, false, first, index_constant(emitter, 1 << 30)),
                           index_constant(emitter, -(1 << 30)));
  Value *steps = NEW_ARRAY(emitter->arena, Value, instance->width);
  for (int lane = 0; lane < instance->width; lane++) steps[lane] = LLVMConstInt(type, (uint64_t)(-step * lane), true);
  return build_compare(emitter, LLVMIntSGE, widen(instance, LLVMBuildTruncOrBitCast(emitter->builder, first, type, "")),
                       LLVMConstVector(steps, (unsigned)instance->width));
}

Value lanes_where(Instance *instance, isl_aff *aff) {
  Emitter *emitter = instance->emitter;
  Value first = emit_aff(emitter, aff, instance->counters);
  int64_t step = instance->width ? aff_coefficient(aff, instance->vector_dim) : 0;
  if (!step || LLVMIsAConstantInt(first)) {
    bool holds_for_all = !step || (LLVMConstIntGetSExtValue(first) + MIN(0, step * (instance->width - 1)) >= 0);
    if (holds_for_all) return build_compare(emitter, LLVMIntSGE, first, index_constant(emitter, 0));
  }
  return lanes_up_to(instance, first, step);
}
