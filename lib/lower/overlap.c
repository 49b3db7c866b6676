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

Interval emit_footprint(Emitter *emitter, const Footprint *footprint) {
  LLVMBuilderRef builder = emitter->builder;
  Interval *known = table_get(&emitter->ranges, footprint);
  if (known) return *known;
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
  table_put(emitter->arena, &emitter->ranges, footprint, arena_copy(emitter->arena, &total, sizeof total));
  return total;
}

/* The bytes from `low` up to, but not including, `high`. */
static Interval bytes_at(Emitter *emitter, const Container *container, Value start) {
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

Value emit_apart(Emitter *emitter, const Check *check) {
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
      Value apart = LLVMBuildAnd(builder, starts_after(emitter, a, b), starts_after(emitter, b, a), "");
      apart = LLVMBuildOr(builder, apart, LLVMBuildOr(builder, a.is_empty, b.is_empty, ""), "");
      if (check->may_coincide)
        apart = LLVMBuildOr(builder, apart,
                            LLVMBuildFreeze(builder, build_compare(emitter, LLVMIntEQ, first, second), ""), "");
      all = build_and(emitter, all, apart);
    }
  return all;
}

/* Entries are {start, end, is written}. Sorted by start, none may begin before an earlier one ends, unless neither is
 * written. */
static const char *const rows_helpers = "define internal i32 @sluice.compare_rows(ptr %a, ptr %b) nounwind {\n"
                                        "  %x = load i64, ptr %a, align 4\n"
                                        "  %y = load i64, ptr %b, align 4\n"
                                        "  %order = call i32 @llvm.ucmp.i32.i64(i64 %x, i64 %y)\n"
                                        "  ret i32 %order\n"
                                        "}\n"
                                        "define internal i1 @sluice.rows_apart(ptr %first, ptr %last) nounwind {\n"
                                        "entry:\n"
                                        "  br label %test\n"
                                        "test:\n"
                                        "  %at = phi ptr [%first, %entry], [%next, %row]\n"
                                        "  %reached = phi i64 [0, %entry], [%reached.now, %row]\n"
                                        "  %written = phi i64 [0, %entry], [%written.now, %row]\n"
                                        "  %done = icmp eq ptr %at, %last\n"
                                        "  br i1 %done, label %exit, label %row\n"
                                        "row:\n"
                                        "  %entry.row = load {i64, i64, i64}, ptr %at, align 4\n"
                                        "  %start = extractvalue {i64, i64, i64} %entry.row, 0\n"
                                        "  %end = extractvalue {i64, i64, i64} %entry.row, 1\n"
                                        "  %flag = extractvalue {i64, i64, i64} %entry.row, 2\n"
                                        "  %writes = icmp ne i64 %flag, 0\n"
                                        "  %limit = select i1 %writes, i64 %reached, i64 %written\n"
                                        "  %reached.now = call i64 @llvm.umax.i64(i64 %reached, i64 %end)\n"
                                        "  %further = call i64 @llvm.umax.i64(i64 %written, i64 %end)\n"
                                        "  %written.now = select i1 %writes, i64 %further, i64 %written\n"
                                        "  %next = getelementptr i8, ptr %at, i32 24\n"
                                        "  %early = icmp ult i64 %start, %limit\n"
                                        "  %wraps = icmp ult i64 %end, %start\n"
                                        "  %clash = or i1 %early, %wraps\n"
                                        "  br i1 %clash, label %exit, label %test\n"
                                        "exit:\n"
                                        "  ret i1 %done\n"
                                        "}\n";

enum { ENTRY_BYTES = 24, WORK_PER_ROW = 2000 };

static int table_rank(const Container *container) {
  return container->rows ? container->rows->rank : container->base_count > 1;
}

/* Appends an entry for each row in use. The leading subscripts from `dim` on lie in `boxes`. */
static void list_rows(Emitter *emitter, const Container *container, const Interval *boxes, Value *subscripts, int dim,
                      Value cursor) {
  LLVMBuilderRef builder = emitter->builder;
  if (dim < table_rank(container)) {
    OpenLoop loop = open_loop(emitter, boxes[dim].low, boxes[dim].high, index_constant(emitter, 1));
    subscripts[dim] = loop.counter;
    list_rows(emitter, container, boxes, subscripts, dim + 1, cursor);
    close_loop(emitter, loop, NULL, 0);
    return;
  }
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  isl_set *used = KEEP(emitter->arena, set_at_depth(COPY(footprint_of(emitter->state, container)->points), dim));
  if (dim) continue_if(emitter, emit_member(emitter, used, subscripts), next);
  Interval bytes = bytes_at(emitter, container, emit_address(emitter, container, subscripts, NULL));
  Value fields[] = {bytes.low, bytes.high, index_constant(emitter, scope_writes(emitter->state->lifted, container))};
  Value entry = LLVMBuildLoad2(builder, emitter->pointer, cursor, "");
  for (int i = 0; i < LENGTH(fields); i++)
    LLVMSetAlignment(LLVMBuildStore(builder, fields[i], build_offset(emitter, entry, index_constant(emitter, 8L * i))),
                     4);
  LLVMBuildStore(builder, build_offset(emitter, entry, index_constant(emitter, ENTRY_BYTES)), cursor);
  continue_in(emitter, next);
}

Value emit_rows_apart(Emitter *emitter, const Check *check) {
  LLVMBuilderRef builder = emitter->builder;
  if (!LLVMGetNamedFunction(emitter->module, "sluice.rows_apart"))
    emitter->has_failed |= !link_assembly(emitter->module, rows_helpers);
  emitter->has_failed |= !emitter->state->may_use_heap;
  if (emitter->has_failed) return bool_constant(emitter, false);
  Interval *boxes = NEW_ARRAY(emitter->arena, Interval, check->containers.count * MAX_RANK);
  Value total = index_constant(emitter, 1), *is_empty = NEW_ARRAY(emitter->arena, Value, check->containers.count);
  for (int c = 0; c < check->containers.count; c++) {
    const Container *container = check->containers.items[c];
    const Footprint *footprint = footprint_of(emitter->state, container);
    placement_of(emitter, container);
    is_empty[c] = emit_footprint(emitter, footprint).is_empty;
    Value count = LLVMBuildZExt(builder, LLVMBuildNot(builder, is_empty[c], ""), emitter->index, "");
    for (int d = 0; d < table_rank(container); d++) {
      Interval box = boxes[c * MAX_RANK + d] = emit_bounds(emitter, footprint->points, d);
      count = emit_checked(
          emitter, "mul", count,
          LLVMBuildAdd(builder, LLVMBuildSub(builder, box.high, box.low, ""), index_constant(emitter, 1), ""));
    }
    total = emit_checked(emitter, "add", total, count);
  }
  Value limit = emitter->work
                    ? build_extremum(emitter, false,
                                     LLVMBuildSDiv(builder, emitter->work, index_constant(emitter, WORK_PER_ROW), ""),
                                     index_constant(emitter, 1 << 26))
                    : index_constant(emitter, 1 << 26);
  require(emitter, build_compare(emitter, LLVMIntULE, total, limit), "there is too little work for so many rows",
          check->location);
  Value entry_bytes = LLVMConstInt(emitter->size, ENTRY_BYTES, false);
  Value bytes = LLVMBuildMul(builder, LLVMBuildTruncOrBitCast(builder, total, emitter->size, ""), entry_bytes, "");
  Value first = call_library(emitter, "malloc", emitter->pointer, &bytes, 1),
        cursor = build_local(emitter, emitter->pointer, 8);
  require(emitter, LLVMBuildIsNotNull(builder, first, ""), "memory is exhausted", check->location);
  LLVMBuildStore(builder, first, cursor);
  for (int c = 0; c < check->containers.count; c++) {
    LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
    continue_if(emitter, LLVMBuildNot(builder, is_empty[c], ""), next);
    list_rows(emitter, check->containers.items[c], &boxes[(ptrdiff_t)c * MAX_RANK], (Value[MAX_RANK]){0}, 0, cursor);
    continue_in(emitter, next);
  }
  Value last = LLVMBuildLoad2(builder, emitter->pointer, cursor, "");
  Value filled = LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, last, emitter->size, ""),
                              LLVMBuildPtrToInt(builder, first, emitter->size, ""), "");
  Value count = LLVMBuildUDiv(builder, filled, entry_bytes, "");
  call_library(emitter, "qsort", NULL,
               (Value[]){first, count, entry_bytes, LLVMGetNamedFunction(emitter->module, "sluice.compare_rows")}, 4);
  Value apart = call_library(emitter, "sluice.rows_apart", emitter->boolean, (Value[]){first, last}, 2);
  call_library(emitter, "free", NULL, &first, 1);
  return apart;
}
