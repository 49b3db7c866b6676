/* The guard's tests of containers whose rows lie wherever a table of pointers says. */
#include "instance.h"

enum { ENTRY_BYTES = 24, MAX_ROWS = 1 << 26 };

static int table_rank(const Container *container) {
  return container->rows ? container->rows->rank : container->base_count > 1;
}

/* The rows of a container that are in use. One without a table has a single row, or one for each bank. */
typedef struct {
  const Container *container;
  Value is_empty;
  Interval box[MAX_RANK];
} Rows;

/* The original reads one entry of the table, and only the data tells which. The others can be read if they share its
 * page. */
static void require_one_page(Emitter *emitter, const Rows *rows) {
  const Container *table = rows->container->rows;
  Value ends[2];
  emitter->has_failed |= table->rank != 1;
  for (int i = 0; i < 2; i++) {
    Value entry = emit_address(emitter, table, (Value[MAX_RANK]){i ? rows->box[0].high : rows->box[0].low}, NULL);
    entry = build_offset(emitter, entry, index_constant(emitter, (int64_t)i * (type_bytes(table->type) - 1)));
    ends[i] = LLVMBuildPtrToInt(emitter->builder, entry, emitter->index, "");
  }
  Value is_near = build_in_one_page(emitter, ends[0], ends[1]);
  require(emitter,
          LLVMBuildSelect(emitter->builder, rows->is_empty, bool_constant(emitter, true),
                          LLVMBuildFreeze(emitter->builder, is_near, ""), ""),
          arena_format(emitter->arena, "the table '%s' lies in two pages", table->name), rows->container->location);
}

/* Whether the original uses each row that data may pick, as an elimination does with its candidates for a pivot. */
static bool uses_all_rows(State *state, const Container *container) {
  isl_set *certain = certain_elements(state, memlet_of_counters(state, container, container->rank, NULL));
  isl_set *reached = footprint_of(state, container)->points;
  return set_is_subset(KEEP(state->arena, set_at_depth(COPY(reached), table_rank(container))),
                       KEEP(state->arena, set_at_depth(COPY(certain), table_rank(container))));
}

static Rows find_rows(Emitter *emitter, const Container *container) {
  const Footprint *footprint = footprint_of(emitter->state, container);
  placement_of(emitter, container);
  Rows rows = {container, .is_empty = emit_footprint(emitter, footprint).is_empty};
  for (int d = 0; d < table_rank(container); d++) rows.box[d] = emit_bounds(emitter, footprint->points, d);
  if (container->has_picked_rows && !uses_all_rows(emitter->state, container)) require_one_page(emitter, &rows);
  return rows;
}

/* Loops over the rows, with the bytes of the one at hand. */
typedef struct {
  OpenLoop loops[MAX_RANK];
  int rank;
  LLVMBasicBlockRef next, after;
  Interval bytes;
} Walk;

static Walk open_walk(Emitter *emitter, const Rows *rows) {
  const Container *container = rows->container;
  Walk walk = {
      .rank = table_rank(container), new_block(emitter, "sluice.next"), .after = new_block(emitter, "sluice.after")};
  Value subscripts[MAX_RANK] = {0};
  continue_if(emitter, LLVMBuildNot(emitter->builder, rows->is_empty, ""), walk.after);
  for (int d = 0; d < walk.rank; d++) {
    walk.loops[d] = open_loop(emitter, rows->box[d].low, rows->box[d].high, index_constant(emitter, 1));
    subscripts[d] = walk.loops[d].counter;
  }
  isl_set *used = KEEP(emitter->arena, set_at_depth(COPY(footprint_of(emitter->state, container)->points), walk.rank));
  if (walk.rank) continue_if(emitter, emit_member(emitter, used, subscripts), walk.next);
  Value start = emit_address(emitter, container, subscripts, NULL);
  /* Only a volatile load may leave its object. */
  if (container->has_picked_rows) LLVMSetVolatile(underlying_object(start), true);
  walk.bytes = bytes_at(emitter, container, start);
  return walk;
}

static void close_walk(Emitter *emitter, const Walk *walk) {
  continue_in(emitter, walk->next);
  for (int d = walk->rank - 1; d >= 0; d--) close_loop(emitter, walk->loops[d], NULL, 0);
  continue_in(emitter, walk->after);
}

Value emit_apart_from_rows(Emitter *emitter, const Container *plain, const Container *in_rows) {
  LLVMBuilderRef builder = emitter->builder;
  Interval banks[MAX_BANKS];
  int count = 0;
  for (int bank = 0; bank < plain->base_count; bank++)
    if (plain->bases[bank]->kind != SYMBOL_ALLOCATION)
      banks[count++] = bytes_at(emitter, plain, placement_of(emitter, plain)->base[bank]);
  Rows rows = find_rows(emitter, in_rows);
  Value verdict = build_local(emitter, emitter->boolean, 1);
  LLVMBuildStore(builder, bool_constant(emitter, true), verdict);
  Walk walk = open_walk(emitter, &rows);
  Value all = LLVMBuildLoad2(builder, emitter->boolean, verdict, "");
  for (int i = 0; i < count; i++) all = LLVMBuildAnd(builder, all, are_apart(emitter, banks[i], walk.bytes), "");
  LLVMBuildStore(builder, all, verdict);
  close_walk(emitter, &walk);
  return LLVMBuildLoad2(builder, emitter->boolean, verdict, "");
}

/* At least their number. */
static Value count_rows(Emitter *emitter, const Rows *rows) {
  LLVMBuilderRef builder = emitter->builder;
  Value count = LLVMBuildZExt(builder, LLVMBuildNot(builder, rows->is_empty, ""), emitter->index, "");
  for (int d = 0; d < table_rank(rows->container); d++) {
    Value span = LLVMBuildSub(builder, rows->box[d].high, rows->box[d].low, "");
    count = emit_checked(emitter, "mul", count, LLVMBuildAdd(builder, span, index_constant(emitter, 1), ""));
  }
  return count;
}

/* Locals with the least and the greatest address of some rows. */
typedef struct {
  Value low, high;
} Hull;

typedef VEC(Hull) HullList;

static Value load_index(Emitter *emitter, Value local) {
  return LLVMBuildLoad2(emitter->builder, emitter->index, local, "");
}

static Hull add_hull(Emitter *emitter, HullList *hulls) {
  Hull hull = {build_local(emitter, emitter->index, 8), build_local(emitter, emitter->index, 8)};
  LLVMBuildStore(emitter->builder, index_constant(emitter, -1), hull.low);
  LLVMBuildStore(emitter->builder, index_constant(emitter, 0), hull.high);
  PUSH(emitter->arena, *hulls, hull);
  return hull;
}

static void widen_hull(Emitter *emitter, Hull hull, Interval bytes) {
  Value ends[][2] = {{load_index(emitter, hull.low), bytes.low}, {load_index(emitter, hull.high), bytes.high}};
  for (int i = 0; i < 2; i++)
    LLVMBuildStore(emitter->builder,
                   call_intrinsic(emitter, i ? "llvm.umax" : "llvm.umin", &emitter->index, 1, ends[i], 2),
                   i ? hull.high : hull.low);
}

static Value meets_hull(Emitter *emitter, HullList hulls, Interval bytes) {
  Value meets = build_compare(emitter, LLVMIntUGT, bytes.low, bytes.high);
  EACH(hull, hulls)
    meets =
        LLVMBuildOr(emitter->builder, meets,
                    build_and(emitter, build_compare(emitter, LLVMIntULT, bytes.low, load_index(emitter, hull.high)),
                              build_compare(emitter, LLVMIntUGT, bytes.high, load_index(emitter, hull.low))),
                    "");
  return meets;
}

/* Appends an entry for each row that is written, or that lies among those. The local `filled` counts them. */
static void list_rows(Emitter *emitter, const Rows *rows, Value entries, Value filled, HullList *written) {
  LLVMBuilderRef builder = emitter->builder;
  Hull hull = scope_writes(emitter->state->lifted, rows->container) ? add_hull(emitter, written) : (Hull){0};
  Walk walk = open_walk(emitter, rows);
  Value is_written = index_constant(emitter, hull.low != NULL);
  if (hull.low)
    widen_hull(emitter, hull, walk.bytes);
  else
    continue_if(emitter, meets_hull(emitter, *written, walk.bytes), walk.next);
  Value fields[] = {walk.bytes.low, walk.bytes.high, is_written},
        number = LLVMBuildLoad2(builder, emitter->index, filled, "");
  Value entry = build_offset(emitter, entries, LLVMBuildMul(builder, number, index_constant(emitter, ENTRY_BYTES), ""));
  for (int i = 0; i < LENGTH(fields); i++)
    LLVMSetAlignment(LLVMBuildStore(builder, fields[i], build_offset(emitter, entry, index_constant(emitter, 8L * i))),
                     1);
  LLVMBuildStore(builder, LLVMBuildAdd(builder, number, index_constant(emitter, 1), ""), filled);
  close_walk(emitter, &walk);
}

Value emit_rows_apart(Emitter *emitter, const Check *check) {
  LLVMBuilderRef builder = emitter->builder;
  if (!LLVMGetNamedFunction(emitter->module, "sluice.rows_apart"))
    emitter->has_failed |= !link_assembly(emitter->module, ROWS_APART);
  if (emitter->has_failed) return bool_constant(emitter, false);
  Rows *all = NEW_ARRAY(emitter->arena, Rows, check->containers.count);
  Value total = index_constant(emitter, 1), limit = index_constant(emitter, MAX_ROWS);
  for (int c = 0; c < check->containers.count; c++) {
    all[c] = find_rows(emitter, check->containers.items[c]);
    total = emit_checked(emitter, "add", total, count_rows(emitter, &all[c]));
  }
  if (emitter->work)
    limit = build_extremum(emitter, false,
                           LLVMBuildSDiv(builder, emitter->work, index_constant(emitter, WORK_PER_ROW), ""), limit);
  require(emitter, build_compare(emitter, LLVMIntULE, total, limit), "there is too little work for so many rows",
          check->location);
  Value entries = emit_malloc(emitter, LLVMBuildMul(builder, total, index_constant(emitter, 2L * ENTRY_BYTES), ""));
  require(emitter, LLVMBuildIsNotNull(builder, entries, ""), "memory is exhausted", check->location);
  Value filled = build_local(emitter, emitter->index, 8);
  LLVMBuildStore(builder, index_constant(emitter, 0), filled);
  HullList written = {0};
  for (int writes = 1; writes >= 0; writes--)
    for (int c = 0; c < check->containers.count; c++)
      if (scope_writes(emitter->state->lifted, all[c].container) == writes)
        list_rows(emitter, &all[c], entries, filled, &written);
  Value arguments[] = {entries, LLVMBuildLoad2(builder, emitter->index, filled, "")};
  Value apart = call_library(emitter, "sluice.rows_apart", emitter->boolean, arguments, LENGTH(arguments));
  emit_release(emitter, "free", entries);
  return apart;
}
