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

static Value is_in_range(Emitter *emitter, const SizeRange *range, const Value *sizes, int count) {
  LLVMBuilderRef builder = emitter->builder;
  Value holds = bool_constant(emitter, true), volume = index_constant(emitter, 1);
  Value enough = index_constant(emitter, range->volume);
  double least_volume = 1;
  for (int k = 0; k < count; k++) {
    if (range->least[k] > 1)
      holds = build_and(emitter, holds,
                        build_compare(emitter, LLVMIntSGE, sizes[k], index_constant(emitter, range->least[k])));
    if (range->most[k] < INT64_MAX)
      holds = build_and(emitter, holds,
                        build_compare(emitter, LLVMIntSLE, sizes[k], index_constant(emitter, range->most[k])));
    least_volume *= (double)range->least[k];
  }
  if (least_volume >= (double)range->volume) return holds;
  /* Each factor stays between 1 and the volume, so that no product overflows. */
  for (int k = 0; k < count; k++) {
    Value factor = build_extremum(emitter, false, sizes[k], enough);
    if (range->least[k] <= 1) factor = build_extremum(emitter, true, factor, index_constant(emitter, 1));
    volume =
        k ? LLVMBuildMul(builder, k > 1 ? build_extremum(emitter, false, volume, enough) : volume, factor, "") : factor;
  }
  return build_and(emitter, holds, build_compare(emitter, LLVMIntSGE, volume, enough));
}

static Value is_past_crossing(Emitter *emitter, const Crossing *crossing) {
  Value sizes[MAX_SIZES], pays = bool_constant(emitter, false);
  for (int k = 0; k < crossing->sizes.count; k++) sizes[k] = emit_aff(emitter, crossing->sizes.items[k], NULL);
  EACH(range, crossing->ranges)
    pays = LLVMBuildOr(emitter->builder, is_in_range(emitter, &range, sizes, crossing->sizes.count), pays, "");
  return pays;
}

Value emit_work_test(Emitter *emitter, const Check *check) {
  if (check->crossing) return is_past_crossing(emitter, check->crossing);
  emitter->work = measure_work(emitter, check->work);
  return build_compare(emitter, LLVMIntSGE, emitter->work, index_constant(emitter, check->low));
}
