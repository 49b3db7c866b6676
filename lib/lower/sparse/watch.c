/* Keeps a copy true to its matrix. Whatever else the loop writes is compared with the extents that the conversion has
 * measured: a whole nest by its footprints, and a lone store by its address. What cannot be compared counts as a
 * change.
 */
#include "sluice/bridge_calls.h"
#include "sparse.h"

/* The store is volatile, so that no later state takes this code in. */
void note_change(Emitter *emitter, Value slot, Value changes) {
  Value word = slot_word(emitter, slot, SLOT_CHANGED);
  LLVMSetVolatile(
      LLVMBuildStore(emitter->builder, LLVMBuildOr(emitter->builder, get(emitter, word), changes, ""), word), true);
}

Interval extent_of(Emitter *emitter, Slot slot, int reading) {
  Value low = get(emitter, slot_word(emitter, slot.local, extent_word(slot.product, reading)));
  Value high = get(emitter, slot_word(emitter, slot.local, extent_word(slot.product, reading) + 1));
  return (Interval){build_compare(emitter, LLVMIntEQ, low, high), low, high};
}

static Value is_measured_now(Emitter *emitter, Slot slot) {
  return compare_with(emitter, LLVMIntNE, get(emitter, slot_word(emitter, slot.local, SLOT_STAGE)), STAGE_UNKNOWN);
}

Value change_of(Emitter *emitter, const Reading *reading) {
  return index_constant(emitter, reading->role == ROLE_STRUCTURE ? CHANGED_STRUCTURE : CHANGED_VALUES);
}

/* Unless a gap holds the bytes, the next product must find out whether they lie in one. */
static void note_among_rows(Emitter *emitter, Slot slot, Interval bytes, Value is_among) {
  LLVMBasicBlockRef done = begin_if(emitter, LLVMBuildFreeze(emitter->builder, is_among, ""));
  Value used = slot_word(emitter, slot.local, SLOT_GAPS), count = get(emitter, used);
  OpenLoop gaps = begin_for(emitter, index_constant(emitter, 0), count);
  Value gap = gap_word(emitter, slot, gaps.counter);
  Value begins_before = build_compare(emitter, LLVMIntSLT, bytes.low, get(emitter, gap)),
        ends_after = build_compare(emitter, LLVMIntSGT, bytes.high, get(emitter, slot_word(emitter, gap, 1)));
  continue_if(emitter, LLVMBuildOr(emitter->builder, begins_before, ends_after, ""), done);
  end_for(emitter, gaps);
  Value has_room = compare_with(emitter, LLVMIntSLT, count, MAX_GAPS);
  note_change(emitter, slot.local,
              choose(emitter, has_room, index_constant(emitter, 0), index_constant(emitter, CHANGED_ALL)));
  continue_if(emitter, has_room, done);
  set(emitter, gap_word(emitter, slot, count), bytes.low);
  set(emitter, slot_word(emitter, gap_word(emitter, slot, count), 1), bytes.high);
  set(emitter, used, plus_constant(emitter, count, 1));
  continue_in(emitter, done);
}

static void note_interval(Emitter *emitter, Slot slot, Interval bytes) {
  LLVMBuilderRef builder = emitter->builder;
  Value none = index_constant(emitter, 0), changes = none, is_outside = bool_constant(emitter, true);
  for (int i = 0; i < slot.product->readings.count; i++) {
    const Reading *reading = &slot.product->readings.items[i];
    if (reading->role == ROLE_OPERAND) continue;
    Value is_apart = are_apart(emitter, bytes, extent_of(emitter, slot, i));
    if (reading->memlet->container->rows)
      is_outside = LLVMBuildAnd(builder, is_outside, is_apart, "");
    else
      changes = LLVMBuildOr(builder, changes, choose(emitter, is_apart, none, change_of(emitter, reading)), "");
  }
  note_change(emitter, slot.local, LLVMBuildFreeze(builder, changes, ""));
  if (has_scattered_rows(slot.product)) note_among_rows(emitter, slot, bytes, LLVMBuildNot(builder, is_outside, ""));
}

static void note_intervals(Emitter *emitter, Slot slot, IntervalList written) {
  LLVMBasicBlockRef done = begin_if(emitter, is_measured_now(emitter, slot));
  EACH(bytes, written) note_interval(emitter, slot, bytes);
  continue_in(emitter, done);
}

IntervalList written_bytes(Emitter *emitter) {
  IntervalList intervals = {0};
  ContainerList written = written_memory(emitter->state);
  EACH(container, written)
    for (int bank = 0; bank < container->base_count; bank++)
      PUSH(emitter->arena, intervals, bytes_at(emitter, container, placement_of(emitter, container)->base[bank]));
  require(emitter, bool_constant(emitter, true), "an array is too large", emitter->state->location);
  return intervals;
}

static void emit_watch(Emitter *emitter, const Region *region, void *user) {
  (void)region;
  const SlotList *slots = user;
  Value any = bool_constant(emitter, false);
  EACH(slot, *slots) any = LLVMBuildOr(emitter->builder, any, is_measured_now(emitter, *slot), "");
  LLVMBasicBlockRef original = emitter->fallback;
  continue_if(emitter, any, original);
  emitter->fallback = new_block(emitter, "sluice.unwatched");
  emit_checks(emitter);
  IntervalList written = written_bytes(emitter);
  EACH(slot, *slots) note_intervals(emitter, *slot, written);
  LLVMBuildBr(emitter->builder, original);
  continue_in(emitter, emitter->fallback);
  EACH(slot, *slots) note_change(emitter, slot->local, index_constant(emitter, CHANGED_ALL));
  emitter->fallback = original;
}

Lowering watch_region(Scratch *scratch, const Region *region, SlotList slots) {
  return emit_before_region(scratch, region, false, emit_watch, &slots);
}

static Interval bytes_of(Emitter *emitter, Write write) {
  LLVMBuilderRef builder = emitter->builder;
  Value low = LLVMBuildPtrToInt(builder, write.address, emitter->index, ""), bytes = index_constant(emitter, 1);
  for (int i = 0; i < LENGTH(write.factors) && write.factors[i]; i++)
    bytes = LLVMBuildMul(builder, bytes, LLVMBuildZExtOrBitCast(builder, write.factors[i], emitter->index, ""), "");
  return (Interval){LLVMBuildIsNull(builder, bytes, ""), low, plus(emitter, low, bytes)};
}

static bool has_integer_structure(const Product *product) {
  EACH(reading, product->readings)
    if (reading.role == ROLE_STRUCTURE && reading.memlet->container->type.kind == TYPE_FLOAT) return false;
  return true;
}

void watch_write(Scratch *scratch, State *model, Write write, SlotList slots) {
  Emitter emitter = open_emitter(scratch, model);
  LLVMBasicBlockRef before = LLVMGetInstructionParent(write.place), after = split_block_before(write.place);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
  LLVMPositionBuilderAtEnd(emitter.builder, before);
  Interval bytes = write.address ? bytes_of(&emitter, write) : (Interval){0};
  EACH(slot, slots)
    if (write.address)
      note_intervals(&emitter, *slot, (IntervalList){&bytes, 1, 1});
    else
      note_change(&emitter, slot->local,
                  index_constant(&emitter, write.spares_integers && has_integer_structure(slot->product)
                                               ? CHANGED_VALUES
                                               : CHANGED_ALL));
  LLVMBuildBr(emitter.builder, after);
  LLVMDisposeBuilder(emitter.builder);
}

void release_slots(Scratch *scratch, State *model, LLVMBasicBlockRef header, SlotList slots) {
  LLVMModuleRef module = LLVMGetGlobalParent(scratch_function(scratch));
  if (!LLVMGetNamedFunction(module, "sluice.release"))
    link_assembly(module, arena_format(model->arena,
                                       "declare void @free(ptr)\n"
                                       "define internal void @sluice.release(ptr %%slot) nounwind {\n"
                                       "  %%second = getelementptr i64, ptr %%slot, i32 %d\n"
                                       "  %%plan = load ptr, ptr %%slot\n"
                                       "  %%copy = load ptr, ptr %%second\n"
                                       "  store [%d x i64] zeroinitializer, ptr %%slot, align 8\n"
                                       "  call void @free(ptr %%plan)\n"
                                       "  call void @free(ptr %%copy)\n"
                                       "  ret void\n"
                                       "}\n",
                                       SLOT_COPY, SLOT_KEY));
  EACH(slot, slots)
    scratch_call_on_leaving(scratch, header, LLVMGetNamedFunction(module, "sluice.release"), slot->local);
}
