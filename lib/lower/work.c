/* The guard's test that there is enough work. */
#include "emitter.h"

/* The sum of the boxes around the sets. Each saturates, far above any threshold. */
static Value measure_work(Emitter *emitter, SetList sets) {
  LLVMBuilderRef builder = emitter->builder;
  Value total = index_constant(emitter, 0);
  EACH(set, sets) {
    Value volume = index_constant(emitter, 1);
    for (int d = 0; d < set_depth(set); d++) {
      Interval bounds = emit_bounds(emitter, set, d);
      Value count =
          LLVMBuildAdd(builder, LLVMBuildSub(builder, bounds.high, bounds.low, ""), index_constant(emitter, 1), "");
      count = LLVMBuildSelect(builder, bounds.is_empty, index_constant(emitter, 0),
                              build_extremum(emitter, false, count, index_constant(emitter, 1 << 27)), "");
      volume = build_extremum(emitter, false, LLVMBuildMul(builder, volume, count, ""),
                              index_constant(emitter, (int64_t)1 << 35));
    }
    total = LLVMBuildAdd(builder, total, volume, "");
  }
  return total;
}

Value emit_work_test(Emitter *emitter, const Check *check) {
  emitter->work = measure_work(emitter, check->work);
  return build_compare(emitter, LLVMIntSGE, emitter->work, index_constant(emitter, check->low));
}
