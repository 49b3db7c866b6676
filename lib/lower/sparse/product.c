/* A product's guard and its loops. The guard finds the slot of the matrix and brings it up to date. Until there is a
 * copy, and whenever that cannot serve, the original runs. */
#include "sparse.h"

typedef struct {
  Reuse reuse;
  SlotList others;
  Slot *own;
  WriteList writes;
} Lowerer;

static Value key_word(Emitter *emitter, const Symbol *symbol) {
  LLVMBuilderRef builder = emitter->builder;
  Value value = LLVMBuildFreeze(builder, emit_symbol(emitter, symbol), "");
  if (symbol->type.kind == TYPE_POINTER) return LLVMBuildPtrToInt(builder, value, emitter->index, "");
  value = LLVMBuildBitCast(builder, value, llvm_type(emitter, (Type){TYPE_INTEGER, symbol->type.bits}), "");
  return LLVMBuildZExtOrBitCast(builder, value, emitter->index, "");
}

static Value holds_key(Emitter *emitter, Value slot, ValueList key) {
  Value holds = bool_constant(emitter, true);
  for (int i = 0; i < key.count; i++)
    holds = LLVMBuildAnd(
        emitter->builder, holds,
        build_compare(emitter, LLVMIntEQ, key.items[i], get(emitter, slot_word(emitter, slot, SLOT_ROWS + i))), "");
  return holds;
}

static bool can_share(const Product *product, const Product *owner) {
  return !strcmp(product->signature, owner->signature) && product->has_squares == owner->has_squares &&
         product->buffers.count == owner->buffers.count;
}

/* Another product's slot if that has the same matrix, and else its own. */
static Value find_slot(const Sparse *sparse, const Lowerer *lowerer) {
  Emitter *emitter = sparse->emitter;
  ValueList key = {0};
  PUSH(emitter->arena, key, sparse->rows);
  EACH(symbol, sparse->product->key) PUSH(emitter->arena, key, key_word(emitter, symbol));
  Value own = lowerer->own->local, slot = own;
  EACH(other, lowerer->others)
    if (can_share(sparse->product, other->product))
      slot = choose(
          emitter,
          build_and(emitter, build_compare(emitter, LLVMIntEQ, slot, own), holds_key(emitter, other->local, key)),
          other->local, slot);
  LLVMBasicBlockRef known = begin_if(emitter, LLVMBuildNot(emitter->builder, holds_key(emitter, slot, key), ""));
  note_change(emitter, slot, index_constant(emitter, CHANGED_ALL));
  for (int i = 0; i < key.count; i++) set(emitter, slot_word(emitter, slot, SLOT_ROWS + i), key.items[i]);
  continue_in(emitter, known);
  return slot;
}

static Value count_down(Emitter *emitter, Reuse reuse) {
  if (!reuse.trips) return NULL;
  LLVMBasicBlockRef resume = current_block(emitter);
  LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(emitter->builder);
  LLVMPositionBuilderBefore(emitter->builder, LLVMGetBasicBlockTerminator(reuse.preheader));
  Value counter = new_variable(emitter, reuse.trips);
  LLVMPositionBuilderAtEnd(emitter->builder, resume);
  LLVMSetCurrentDebugLocation2(emitter->builder, location);
  Value remaining = get(emitter, counter);
  set(emitter, counter, plus_constant(emitter, remaining, -1));
  return remaining;
}

static void require_operands_apart(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  ContainerList written = written_memory(emitter->state);
  for (int i = 0; i < sparse->product->readings.count; i++) {
    const Reading *reading = &sparse->product->readings.items[i];
    const Container *operand = reading->memlet->container;
    if (reading->role != ROLE_OPERAND) continue;
    Interval bytes = extent_of(emitter, (Slot){sparse->slot, sparse->product}, i);
    bytes.low = plus(emitter, bytes.low, operand_origin(sparse, reading));
    bytes.high = plus(emitter, bytes.high, operand_origin(sparse, reading));
    EACH(result, written)
      for (int bank = 0; table_get(&operand->may_overlap, result) && bank < result->base_count; bank++)
        require(emitter,
                are_apart(emitter, bytes, bytes_at(emitter, result, placement_of(emitter, result)->base[bank])),
                arena_format(emitter->arena, "'%s' overlaps '%s'", result->name, operand->name), result->location);
  }
}

static void settle_gaps(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  if (!has_scattered_rows(sparse->product)) return;
  LLVMBasicBlockRef done =
      begin_if(emitter, build_compare(emitter, LLVMIntNE, get(emitter, slot_word(emitter, sparse->slot, SLOT_GAPS)),
                                      get(emitter, slot_word(emitter, sparse->slot, SLOT_KNOWN_GAPS))));
  Outline outline = begin_outline(emitter, "gaps");
  measure_gaps(sparse);
  call_outline(emitter, outline);
  continue_in(emitter, done);
}

/* Slots that do not exist yet must hear of the write too, so it gets a place at which they can. */
static void announce(Emitter *emitter, Lowerer *lowerer, const Interval *bytes) {
  Write write = {0};
  if (bytes) {
    write.address = LLVMBuildIntToPtr(emitter->builder, bytes->low, emitter->pointer, "");
    write.factors[0] =
        choose(emitter, bytes->is_empty, index_constant(emitter, 0), minus(emitter, bytes->high, bytes->low));
  }
  LLVMBasicBlockRef before = current_block(emitter);
  continue_in(emitter, new_block(emitter, "sluice.next"));
  write.place = LLVMGetBasicBlockTerminator(before);
  PUSH(emitter->arena, lowerer->writes, write);
}

/* If one of these fails, the original may write anywhere. */
static IntervalList check_writes(Emitter *emitter, Lowerer *lowerer) {
  LLVMBasicBlockRef original = emitter->fallback, unwatched = new_block(emitter, "sluice.unwatched");
  emitter->fallback = unwatched;
  emit_checks(emitter);
  IntervalList written = written_bytes(emitter);
  LLVMBasicBlockRef passed = current_block(emitter);
  LLVMPositionBuilderAtEnd(emitter->builder, unwatched);
  announce(emitter, lowerer, NULL);
  LLVMBuildBr(emitter->builder, emitter->fallback = original);
  LLVMPositionBuilderAtEnd(emitter->builder, passed);
  return written;
}

static void guard_product(Sparse *sparse, Lowerer *lowerer) {
  Emitter *emitter = sparse->emitter;
  State *state = emitter->state;
  sparse->remaining = count_down(emitter, lowerer->reuse);
  IntervalList written = check_writes(emitter, lowerer);
  sparse->rows = count_rows(emitter);
  EACH(container, state->containers)
    if (container->storage == STORAGE_MEMORY) placement_of(emitter, container);
  sparse->slot = find_slot(sparse, lowerer);
  emitter->in_guard = false;
  Value is_planned = review_slot(sparse);
  EACH(bytes, written) announce(emitter, lowerer, &bytes);
  require(emitter, is_planned, NOT_YET, state->location);
  settle_gaps(sparse);
  require(emitter, compare_with(emitter, LLVMIntEQ, get(emitter, slot_word(emitter, sparse->slot, SLOT_CHANGED)), 0),
          "the matrix has changed, or the product writes to it", state->location);
  require_operands_apart(sparse);
  complete_slot(sparse);
  trace_entry(emitter);
}

static void run_tasklet(Emitter *emitter, const Tasklet *tasklet, Value row) {
  emit_statement(emitter, scope_tasklet(emitter->state, tasklet), (Value[MAX_DEPTH]){row}, TILE_UNKNOWN);
}

/* A constant start that nothing else reads is made in the registers. */
static bool is_idle_start(const Product *product, const Tasklet *tasklet) {
  bool is_idle = false;
  EACH(sum, product->sums) is_idle |= sum.initial && tasklet_writes(tasklet, sum.memlet->container);
  EACH(other, product->before) is_idle &= !tasklet_reads(other, tasklet->write->container);
  return is_idle && !tasklet->errno_effect;
}

static void run_rows(const Sparse *sparse, TaskletList tasklets, bool are_starts, Value window, Value end) {
  Emitter *emitter = sparse->emitter;
  OpenLoop loop = begin_for(emitter, window, end);
  EACH(tasklet, tasklets)
    if (!are_starts || !is_idle_start(sparse->product, tasklet)) run_tasklet(emitter, tasklet, loop.counter);
  close_loop(emitter, loop, NULL, 0);
}

/* A value that stays within one part needs no more than a register. */
static void place_values(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  EACH(container, emitter->state->containers) {
    if (container->storage == STORAGE_MEMORY || container->rank != 1) continue;
    Placement *placement = placement_of(emitter, container);
    placement->base[0] = build_local(emitter, stored_type(emitter, container), type_bytes(container->type));
    placement->stride[0] = index_constant(emitter, 0);
  }
  EACH(buffer, sparse->product->buffers) {
    Placement *placement = placement_of(emitter, buffer);
    placement->base[0] = build_offset(emitter, aligned_copy(sparse), buffer_offset(sparse, buffer));
    placement->stride[0] = index_constant(emitter, type_bytes(buffer->type));
  }
}

/* In the same function, this would take the registers of the original loop, which runs until the copy pays. */
static void run_windows(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  const Product *product = sparse->product;
  Outline outline = begin_outline(emitter, "product");
  place_values(sparse);
  const Value *streams = find_streams(sparse);
  Cursor cursor = new_cursor(sparse);
  Value end;
  OpenLoop windows = begin_windows(sparse, &end);
  EACH(buffer, product->buffers) placement_of(emitter, buffer)->low[0] = windows.counter;
  run_rows(sparse, product->before, true, windows.counter, end);
  run_slices(sparse, streams, cursor, windows.counter);
  run_rows(sparse, product->after, false, windows.counter, end);
  end_for(emitter, windows);
  call_outline(emitter, outline);
}

static void emit_product(Emitter *emitter, const Region *region, void *user) {
  State *state = emitter->state;
  Lowerer *lowerer = user;
  LLVMTypeRef words = LLVMArrayType2(emitter->index, (uint64_t)slot_words(state->product));
  Value slot = build_local(emitter, words, 8);
  *lowerer->own = (Slot){slot, state->product};
  Sparse sparse = {emitter, state->product, sparse_prices(state, state->product), .reuse = lowerer->reuse};
  start_clock(emitter);
  guard_product(&sparse, lowerer);
  mark_lifetimes(emitter, region->lifetimes, false);
  declare_alias_scopes(emitter);
  ScopeList items = scope_items(state, state->root);
  EACH(item, items)
    if (item->tasklet)
      emit_scope(emitter, item, state->context);
    else
      run_windows(&sparse);
  mark_lifetimes(emitter, region->lifetimes, true);
}

static void clear_on_entry(Value local) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(local)));
  Value first = local;
  while (is_static_alloca(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderBefore(builder, first);
  LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstNull(LLVMGetAllocatedType(local)), local), true);
  LLVMDisposeBuilder(builder);
}

Lowering lower_product(Scratch *scratch, const Region *region, Reuse reuse, SlotList *slots, WriteList *writes) {
  Lowerer lowerer = {reuse, *slots, .own = NEW(region->state->arena, Slot)};
  Lowering outcome = emit_before_region(scratch, region, true, emit_product, &lowerer);
  if (outcome != LOWERED) return outcome;
  clear_on_entry(lowerer.own->local);
  PUSH(region->state->arena, *slots, lowerer.own);
  EACH(write, lowerer.writes) PUSH(region->state->arena, *writes, write);
  return outcome;
}
