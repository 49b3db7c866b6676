/* The guard's tests that containers share no byte. */
#include "instance.h"

/* Arrays often lie end to end, so even a few elements too many would make them overlap. */
static Interval exact_bounds(Emitter *emitter, isl_set *points, int dim) {
  Arena *arena = emitter->arena;
  if (isl_set_involves_locals(points) != isl_bool_true || isl_set_n_basic_set(points) > 2)
    return emit_bounds(emitter, points, dim);
  isl_set *alone = KEEP(arena, isl_set_project_out(set_at_depth(COPY(points), dim + 1), isl_dim_set, 0, dim));
  Value exists = emit_member(emitter, KEEP(arena, isl_set_params(COPY(alone))), NULL);
  Value low = emit_function(emitter, KEEP(arena, isl_set_dim_min(COPY(alone), 0)), NULL);
  return (Interval){LLVMBuildNot(emitter->builder, exists, ""), low,
                    emit_function(emitter, KEEP(arena, isl_set_dim_max(COPY(alone), 0)), NULL)};
}

static Interval dimension_bounds(Emitter *emitter, const Footprint *footprint, int dim) {
  if (!footprint->low[dim]) return exact_bounds(emitter, footprint->points, dim);
  Instance instance = {.emitter = emitter};
  Value low = emit_load(&instance, memlet_create(emitter->state, footprint->low[dim], NULL));
  Value high = emit_load(&instance, memlet_create(emitter->state, footprint->high[dim], NULL));
  return (Interval){build_compare(emitter, LLVMIntSGT, low, high), low, high};
}

static Interval emit_box(Emitter *emitter, const Footprint *footprint) {
  LLVMBuilderRef builder = emitter->builder;
  Value outer_overflow = emitter->overflow;
  emitter->overflow = bool_constant(emitter, false);
  Interval total = {NULL, index_constant(emitter, 0), index_constant(emitter, 0)};
  for (int d = 0; d < set_depth(footprint->points); d++) {
    if (!footprint->stride[d]) continue;
    Interval bounds = dimension_bounds(emitter, footprint, d);
    Value stride = emit_poly(emitter, footprint->stride[d], true);
    Value ends[] = {emit_checked(emitter, "mul", stride, bounds.low),
                    emit_checked(emitter, "mul", stride, bounds.high)};
    bool is_forward = LLVMIsAConstantInt(stride) && LLVMConstIntGetSExtValue(stride) >= 0;
    total.low = emit_checked(emitter, "add", total.low,
                             is_forward ? ends[0] : build_extremum(emitter, false, ends[0], ends[1]));
    total.high = emit_checked(emitter, "add", total.high,
                              is_forward ? ends[1] : build_extremum(emitter, true, ends[0], ends[1]));
    total.is_empty = total.is_empty ? LLVMBuildOr(builder, total.is_empty, bounds.is_empty, "") : bounds.is_empty;
  }
  if (!total.is_empty)
    total.is_empty = LLVMBuildNot(
        builder, emit_member(emitter, KEEP(emitter->arena, isl_set_params(COPY(footprint->points))), NULL), "");
  emitter->overflow = LLVMBuildOr(builder, outer_overflow,
                                  build_and(emitter, LLVMBuildNot(builder, total.is_empty, ""), emitter->overflow), "");
  return total;
}

/* Whether the last dimensions of the two are bounded by the same symbols. */
static bool have_like_rows(Arena *arena, isl_set *a, isl_set *b) {
  int inner = set_depth(a) - 1;
  a = KEEP(arena, isl_set_drop_constraints_not_involving_dims(COPY(a), isl_dim_set, 1, inner));
  b = KEEP(arena, isl_set_drop_constraints_not_involving_dims(COPY(b), isl_dim_set, 1, inner));
  for (int i = 0; i < isl_set_dim(a, isl_dim_param); i++)
    if (isl_set_involves_dims(a, isl_dim_param, i, 1) != isl_set_involves_dims(b, isl_dim_param, i, 1)) return false;
  return true;
}

/* Layers of different sizes get a box each. One around all would reach into the next array. */
static SetList layers_of(Arena *arena, const Footprint *footprint) {
  enum { MAX_LAYERS = 3 };
  int rank = set_depth(footprint->points);
  bool is_plain = rank > 1 && isl_set_n_basic_set(footprint->points) <= MAX_LAYERS;
  for (int d = 0; d < rank; d++) is_plain &= !footprint->low[d] && footprint->stride[d];
  SetList parts = is_plain ? set_parts(arena, footprint->points) : (SetList){0};
  EACH(part, parts)
    if (!have_like_rows(arena, part, parts.items[0])) return parts;
  return (SetList){0};
}

static Interval around_both(Emitter *emitter, Interval a, Interval b) {
  LLVMBuilderRef builder = emitter->builder;
  Value low = LLVMBuildSelect(builder, b.is_empty, a.low, build_extremum(emitter, false, a.low, b.low), "");
  Value high = LLVMBuildSelect(builder, b.is_empty, a.high, build_extremum(emitter, true, a.high, b.high), "");
  return (Interval){build_and(emitter, a.is_empty, b.is_empty), LLVMBuildSelect(builder, a.is_empty, b.low, low, ""),
                    LLVMBuildSelect(builder, a.is_empty, b.high, high, "")};
}

Interval emit_footprint(Emitter *emitter, const Footprint *footprint) {
  Interval *known = table_get(&emitter->ranges, footprint);
  if (known) return *known;
  SetList layers = layers_of(emitter->arena, footprint);
  Footprint layer = *footprint;
  if (layers.count) layer.points = layers.items[0];
  Interval total = emit_box(emitter, &layer);
  for (int i = 1; i < layers.count; i++) {
    layer.points = layers.items[i];
    total = around_both(emitter, total, emit_box(emitter, &layer));
  }
  table_put(emitter->arena, &emitter->ranges, footprint, arena_copy(emitter->arena, &total, sizeof total));
  return total;
}

/* Two different points then lie an element apart or more: the longest stride in which they differ outweighs the others.
 */
Value emit_nested(Emitter *emitter, const Footprint *footprint) {
  LLVMBuilderRef builder = emitter->builder;
  int rank = set_depth(footprint->points);
  Value outer_overflow = emitter->overflow, zero = index_constant(emitter, 0), minus = index_constant(emitter, -1);
  Value steps[MAX_RANK], spans[MAX_RANK], reaches[MAX_RANK], is_empty = bool_constant(emitter, false);
  emitter->overflow = bool_constant(emitter, false);
  for (int d = 0; d < rank; d++) {
    Interval bounds = dimension_bounds(emitter, footprint, d);
    Value stride = emit_poly(emitter, footprint->stride[d], true);
    steps[d] = build_extremum(emitter, true, stride, emit_checked(emitter, "mul", minus, stride));
    spans[d] = emit_checked(emitter, "add", bounds.high, emit_checked(emitter, "mul", minus, bounds.low));
    reaches[d] = emit_checked(emitter, "mul", steps[d], spans[d]);
    is_empty = LLVMBuildOr(builder, is_empty, bounds.is_empty, "");
  }
  Value nests = bool_constant(emitter, true);
  for (int d = 0; d < rank; d++) {
    Value inside = steps[rank - 1];
    for (int other = 0; other < rank; other++) {
      if (other == d) continue;
      Value is_shorter = build_compare(emitter, LLVMIntSLE, steps[other], steps[d]);
      inside = emit_checked(emitter, "add", inside, LLVMBuildSelect(builder, is_shorter, reaches[other], zero, ""));
    }
    nests = build_and(emitter, nests,
                      LLVMBuildOr(builder, build_compare(emitter, LLVMIntSLE, spans[d], zero),
                                  build_compare(emitter, LLVMIntSGE, steps[d], inside), ""));
  }
  nests = build_and(emitter, nests, LLVMBuildNot(builder, emitter->overflow, ""));
  emitter->overflow = outer_overflow;
  return LLVMBuildOr(builder, is_empty, nests, "");
}

/* The bytes from `low` up to, but not including, `high`. */
Interval bytes_at(Emitter *emitter, const Container *container, Value start) {
  LLVMBuilderRef builder = emitter->builder;
  Interval range = emit_footprint(emitter, footprint_of(emitter->state, container));
  Value address = LLVMBuildPtrToInt(builder, LLVMBuildFreeze(builder, start, ""), emitter->index, "");
  Value end = LLVMBuildAdd(builder, range.high, index_constant(emitter, type_bytes(container->type)), "");
  return (Interval){range.is_empty, LLVMBuildAdd(builder, address, range.low, ""),
                    LLVMBuildAdd(builder, address, end, "")};
}

/* Distances are taken modulo the address space, so an overestimated range that wraps round is still tested soundly. */
static Value starts_after(Emitter *emitter, Interval a, Interval b) {
  return build_compare(emitter, LLVMIntUGE, LLVMBuildSub(emitter->builder, a.low, b.low, ""),
                       LLVMBuildSub(emitter->builder, b.high, b.low, ""));
}

Value are_apart(Emitter *emitter, Interval a, Interval b) {
  LLVMBuilderRef builder = emitter->builder;
  Value apart = LLVMBuildAnd(builder, starts_after(emitter, a, b), starts_after(emitter, b, a), "");
  return LLVMBuildOr(builder, apart, LLVMBuildOr(builder, a.is_empty, b.is_empty, ""), "");
}

Value emit_apart(Emitter *emitter, const Check *check) {
  if (check->first->rows) return emit_apart_from_rows(emitter, check->second, check->first);
  if (check->second->rows) return emit_apart_from_rows(emitter, check->first, check->second);
  LLVMBuilderRef builder = emitter->builder;
  Value all = bool_constant(emitter, true);
  for (int i = 0; i < check->first->base_count; i++)
    for (int j = check->first == check->second ? i + 1 : 0; j < check->second->base_count; j++) {
      const Symbol *x = check->first->bases[i], *y = check->second->bases[j];
      /* Fresh memory has no address yet, and overlaps nothing but itself. */
      if (x->kind == SYMBOL_ALLOCATION || y->kind == SYMBOL_ALLOCATION) {
        all = build_and(emitter, all, bool_constant(emitter, x != y));
        continue;
      }
      Value first = placement_of(emitter, check->first)->base[i],
            second = placement_of(emitter, check->second)->base[j];
      Interval a = bytes_at(emitter, check->first, first), b = bytes_at(emitter, check->second, second);
      Value apart = are_apart(emitter, a, b);
      if (check->may_coincide)
        apart = LLVMBuildOr(builder, apart,
                            LLVMBuildFreeze(builder, build_compare(emitter, LLVMIntEQ, first, second), ""), "");
      all = build_and(emitter, all, apart);
    }
  return all;
}
