/* The loads and stores of a gang, by the distance between the elements of its lanes: none, a whole vector, fields of
 * records that are shuffled apart or together, or else one element at a time. A masked lane touches nothing. */
#include "gang.h"

#include <stdlib.h>

static void emit_subscripts(Instance *instance, const Memlet *memlet) {
  for (int d = 0; d < memlet->container->rank; d++)
    if (memlet->subscripts[d].computed) emit_across_lanes(instance, memlet->subscripts[d].computed);
}

static LLVMTypeRef vector_of(Instance *instance, const Container *container, int count) {
  return LLVMVectorType(stored_type(instance->emitter, container), (unsigned)count);
}

/* The lanes' elements lie `step` apart in a block, in which the lowest comes first. */
typedef struct {
  int width, step, length;
} Spread;

static Spread spread_of(int width, int64_t step) {
  return (Spread){width, (int)step, (width - 1) * (int)llabs(step) + 1};
}

static int place_of(Spread spread, int lane) {
  return spread.step > 0 ? lane * spread.step : (spread.width - 1 - lane) * -spread.step;
}

static Value block_address(Instance *instance, const Memlet *memlet, Spread spread, Value mask) {
  int64_t bytes = (int64_t)place_of(spread, 0) * type_bytes(memlet->container->type);
  return build_offset(instance->emitter, lane_address(instance, memlet, 0, mask),
                      index_constant(instance->emitter, -bytes));
}

/* The lanes in their places in the block, with zeros between them. */
static Value spread_out(Emitter *emitter, Value lanes, Spread spread) {
  if (spread.step == 1) return lanes;
  int *picks = NEW_ARRAY(emitter->arena, int, spread.length);
  for (int i = 0; i < spread.length; i++) picks[i] = spread.width;
  for (int lane = 0; lane < spread.width; lane++) picks[place_of(spread, lane)] = lane;
  return build_shuffle(emitter, lanes, LLVMConstNull(LLVMTypeOf(lanes)), picks, spread.length);
}

/* Whole vectors that cover the block, the last of which may overlap the one before it. */
static Value load_fields(Instance *instance, const Container *container, Value address, Spread spread) {
  Emitter *emitter = instance->emitter;
  int width = spread.width, count = (spread.length + width - 1) / width, overlap = count * width - spread.length;
  Value *parts = NEW_ARRAY(emitter->arena, Value, count);
  for (int i = 0; i < count; i++) {
    Value offset =
        index_constant(emitter, (int64_t)MIN(i * width, spread.length - width) * type_bytes(container->type));
    parts[i] = LLVMBuildLoad2(emitter->builder, vector_of(instance, container, width),
                              build_offset(emitter, address, offset), "");
    forget_aliases(emitter, annotate(emitter, container, parts[i]));
  }
  int *picks = NEW_ARRAY(emitter->arena, int, width);
  for (int lane = 0; lane < width; lane++)
    picks[lane] = place_of(spread, lane) + (place_of(spread, lane) >= (count - 1) * width ? overlap : 0);
  Value all = concatenate(emitter, parts, count);
  return build_shuffle(emitter, all, LLVMGetPoison(LLVMTypeOf(all)), picks, width);
}

/* What lies between two elements of one array can be read too. */
static Value load_block(Instance *instance, const Memlet *memlet, Spread spread, Value mask) {
  Emitter *emitter = instance->emitter;
  const Container *container = memlet->container;
  LLVMTypeRef type = vector_of(instance, container, spread.length);
  Value address = block_address(instance, memlet, spread, mask);
  if (!mask && llabs(spread.step) > 1) return load_fields(instance, container, address, spread);
  Value block = mask ? call_masked(emitter, container, "llvm.masked.load", type,
                                   (Value[]){address, spread_out(emitter, mask, spread), LLVMConstNull(type)}, 0)
                     : annotate(emitter, container, LLVMBuildLoad2(emitter->builder, type, address, ""));
  if (spread.step == 1) return block;
  if (llabs(spread.step) > 1) forget_aliases(emitter, LLVMIsAFreezeInst(block) ? LLVMGetOperand(block, 0) : block);
  int *picks = NEW_ARRAY(emitter->arena, int, spread.width);
  for (int lane = 0; lane < spread.width; lane++) picks[lane] = place_of(spread, lane);
  return build_shuffle(emitter, block, LLVMGetPoison(type), picks, spread.width);
}

/* The one subscript by which the lanes differ, if data picks it. */
static const Expr *only_pick(const Gang *gang, const Memlet *memlet) {
  const Expr *pick = NULL;
  for (int d = 0; d < memlet->container->rank; d++) {
    Subscript subscript = memlet->subscripts[d];
    bool varies = varies_in_gang(gang->emitter->state, gang->plan, subscript.computed);
    if (pw_aff_uses_dim(subscript.affine, gang->dim) || (varies && pick)) return NULL;
    if (varies) pick = subscript.computed;
  }
  return memlet->container->storage == STORAGE_MEMORY ? pick : NULL;
}

/* The instance with that value, a scalar or a vector, for the subscript. */
static Instance with_pick(Instance *instance, const Expr *pick, Value value) {
  Emitter *emitter = instance->emitter;
  Instance own = *instance;
  own.outer = instance;
  own.cache = (Table){0};
  LLVMTypeRef wide = is_vector(value) ? LLVMVectorType(emitter->index, (unsigned)instance->width) : emitter->index;
  table_put(emitter->arena, &own.cache, pick,
            LLVMBuildIntCast2(emitter->builder, value, wide, pick->op != OP_ZEXT, ""));
  return own;
}

/* The lanes that are masked repeat the subscript of the first that is not, and so need no mask. */
static Value gather_unmasked(Instance *instance, const Memlet *memlet, const Expr *pick, Value places) {
  Emitter *emitter = instance->emitter;
  LLVMBuilderRef builder = emitter->builder;
  if (emitter->state->target->has_fast_gathers) return gather_lanes(instance, memlet, instance->mask);
  LLVMTypeRef bits = LLVMIntTypeInContext(emitter->context, (unsigned)instance->width);
  Value operands[] = {LLVMBuildBitCast(builder, instance->mask, bits, ""), bool_constant(emitter, true)};
  Value one = LLVMBuildExtractElement(builder, places, call_intrinsic(emitter, "llvm.cttz", &bits, 1, operands, 2), "");
  Instance own = with_pick(instance, pick, LLVMBuildSelect(builder, instance->mask, places, widen(instance, one), ""));
  return gather_lanes(&own, memlet, NULL);
}

/* A step of a search, in which some lane is still active. Where the keys are sorted, all lanes mostly look at the first
 * one's element, and scalar code would predict each of its branches. */
static Value load_in_search(Instance *instance, const Memlet *memlet, const Expr *pick) {
  Emitter *emitter = instance->emitter;
  LLVMBuilderRef builder = emitter->builder;
  /* It has fewer vectors before it is widened. */
  const Expr *narrow = pick->op == OP_SEXT || pick->op == OP_ZEXT ? pick->operands[0] : pick;
  Value places = LLVMBuildFreeze(builder, widen(instance, emit_across_lanes(instance, narrow)), "");
  Value first = LLVMBuildExtractElement(builder, places, index_constant(emitter, 0), "");
  Value others = build_and(emitter, instance->mask, build_compare(emitter, LLVMIntNE, places, widen(instance, first)));
  LLVMBasicBlockRef apart = new_block(emitter, "sluice.apart"), after = new_block(emitter, "sluice.join");
  continue_if(emitter, LLVMBuildNot(builder, build_any(emitter, others), ""), apart);
  Instance one = with_pick(instance, pick, first);
  Value shared = widen(instance, load_scalar(emitter, memlet->container, lane_address(&one, memlet, 0, NULL), NULL));
  LLVMBasicBlockRef together = current_block(emitter);
  LLVMBuildBr(builder, after);
  continue_in(emitter, apart);
  Value gathered = gather_unmasked(instance, memlet, pick, places);
  apart = current_block(emitter);
  continue_in(emitter, after);
  return build_phi(emitter, shared, together, gathered, apart);
}

Value load_spread(Instance *instance, const Memlet *memlet, int64_t step) {
  return load_block(instance, memlet, spread_of(instance->width, step), NULL);
}

Value load_in_gang(Instance *instance, const Memlet *memlet) {
  Gang *gang = instance->gang;
  if (gang->load) return gang->load(instance, memlet);
  Emitter *emitter = instance->emitter;
  State *state = emitter->state;
  const Container *container = memlet->container;
  Value known = table_get(&gang->transposed, memlet), mask = instance->mask;
  if (known) return known;
  bool is_private = is_private_to_gang(container, gang->plan->loop),
       is_same = is_same_in_lanes(state, gang->plan, memlet);
  /* Subscripts that are already known may hold only in some lanes. */
  Instance whole = gang_instance(gang, instance->counters);
  if (mask != gang->tail && !is_private && instance->tasklet &&
      is_safe_in_gang(state, gang->plan, instance->tasklet, memlet))
    instance = &whole, mask = gang->tail;
  emit_subscripts(instance, memlet);
  /* The first lane is never beyond the loop's range, and a private array has room for all lanes. */
  bool is_safe = is_same && (mask == gang->tail || mask == gang->busy || (is_private && memlet_is_affine(memlet)) ||
                             (container->storage != STORAGE_MEMORY && !container->rank));
  if (is_safe) mask = NULL;
  if (is_same && !table_get(&gang->plan->varying, container))
    return load_scalar(emitter, container, lane_address(instance, memlet, 0, mask), mask);
  int64_t step;
  bool has_step = has_lane_step(state, gang->plan, memlet, &step);
  if (has_step && (!mask || llabs(step) == 1 || state->target->has_masked_memory))
    return load_block(instance, memlet, spread_of(gang->width, step), mask);
  if (mask == gang->tail && !has_varying_subscript(state, gang->plan, memlet)) mask = NULL;
  const Expr *pick = gang->live && mask && mask == gang->busy ? only_pick(gang, memlet) : NULL;
  return pick ? load_in_search(instance, memlet, pick) : gather_lanes(instance, memlet, mask);
}

/* If the waiting stores fill whole records, one store of their lanes in turn makes them all. */
static bool store_records(Gang *gang) {
  Emitter *emitter = gang->emitter;
  int fields = gang->waiting.count, width = gang->width, lowest = 0;
  const Container *container = gang->waiting.items[0].memlet->container;
  int64_t *places = NEW_ARRAY(emitter->arena, int64_t, fields), size = type_bytes(container->type);
  for (int i = 0; i < fields; i++) {
    const FieldStore *store = &gang->waiting.items[i];
    if (store->fields != fields ||
        !memlet_distance(emitter->state, gang->waiting.items[0].memlet, store->memlet, &places[i]))
      return false;
    if (places[i] < places[lowest]) lowest = i;
  }
  Value *values = NEW_ARRAY(emitter->arena, Value, fields);
  for (int i = 0; i < fields; i++) {
    int64_t place = places[i] - places[lowest];
    if (place % size || place / size >= fields || values[place / size]) return false;
    values[place / size] = gang->waiting.items[i].value;
  }
  int *picks = NEW_ARRAY(emitter->arena, int, fields *width);
  for (int i = 0; i < fields * width; i++) picks[i] = i % fields * width + i / fields;
  Value all = concatenate(emitter, values, fields),
        records = build_shuffle(emitter, all, LLVMGetPoison(LLVMTypeOf(all)), picks, fields * width);
  Value store = LLVMBuildStore(emitter->builder, records, gang->waiting.items[lowest].address);
  forget_aliases(emitter, annotate(emitter, gang->waiting.items[lowest].memlet->container, store));
  return true;
}

static bool has_same_base(const Container *a, const Container *b) {
  return a->storage == STORAGE_MEMORY && a->bases[0] == b->bases[0];
}

void flush_stores(Gang *gang, const Tasklet *tasklet) {
  Emitter *emitter = gang->emitter;
  if (!gang->waiting.count) return;
  const Container *container = gang->waiting.items[0].memlet->container;
  bool must = !tasklet || tasklet->may_commute;
  for (int i = 0; tasklet && i < tasklet->nodes.count; i++)
    must |= tasklet->nodes.items[i]->memlet && has_same_base(tasklet->nodes.items[i]->memlet->container, container);
  if (!must) return;
  if (!store_records(gang))
    EACH(store, gang->waiting)
      for (int lane = 0; lane < gang->width; lane++) {
        Value offset =
            index_constant(emitter, (int64_t)lane * store.fields * type_bytes(store.memlet->container->type));
        Value element = LLVMBuildExtractElement(emitter->builder, store.value, index_constant(emitter, lane), "");
        annotate(emitter, store.memlet->container,
                 LLVMBuildStore(emitter->builder, element, build_offset(emitter, store.address, offset)));
      }
  gang->waiting.count = 0;
}

static void store_block(Instance *instance, const Memlet *memlet, Value value, Spread spread, Value mask) {
  Emitter *emitter = instance->emitter;
  Value address = block_address(instance, memlet, spread, mask), block = spread_out(emitter, value, spread);
  if (mask)
    store_masked(emitter, memlet->container, block, address, spread_out(emitter, mask, spread));
  else
    annotate(emitter, memlet->container, LLVMBuildStore(emitter->builder, block, address));
}

void store_shared(Instance *instance, const Memlet *memlet, Value value) {
  Emitter *emitter = instance->emitter;
  emit_subscripts(instance, memlet);
  value = resize(emitter, value, stored_type(emitter, memlet->container));
  annotate(emitter, memlet->container,
           LLVMBuildStore(emitter->builder, value, lane_address(instance, memlet, 0, NULL)));
}

void store_in_gang(Instance *instance, const Memlet *memlet, Value value) {
  Gang *gang = instance->gang;
  Emitter *emitter = instance->emitter;
  State *state = emitter->state;
  const Container *container = memlet->container;
  bool is_private = is_private_to_gang(container, gang->plan->loop);
  if (is_private && !table_get(&gang->plan->varying, container)) {
    store_shared(instance, memlet, value);
    return;
  }
  emit_subscripts(instance, memlet);
  value = widen(instance, resize(emitter, value, stored_type(emitter, container)));
  Value mask = instance->mask;
  int64_t step;
  bool has_step = has_lane_step(state, gang->plan, memlet, &step), is_field = has_step && step > 1 && !mask;
  if (!is_private && gang->waiting.count &&
      (!is_field || !has_same_base(container, gang->waiting.items[0].memlet->container)))
    flush_stores(gang, NULL);
  if (has_step && is_private && memlet_is_affine(memlet)) {
    if (mask != gang->tail && !table_get(&gang->careless, instance->tasklet))
      value = LLVMBuildSelect(
          emitter->builder, mask, value,
          disguise_old_value(emitter, load_block(instance, memlet, spread_of(gang->width, 1), NULL)), "");
    mask = NULL;
  }
  if (is_field) {
    PUSH(emitter->arena, gang->waiting,
         (FieldStore){memlet, lane_address(instance, memlet, 0, NULL), value, (int)step});
    if (gang->waiting.count >= step) flush_stores(gang, NULL);
  } else if (has_step && llabs(step) == 1) {
    store_block(instance, memlet, value, spread_of(gang->width, step), mask);
  } else if (mask && mask == gang->tail && !is_private && !has_varying_subscript(state, gang->plan, memlet) &&
             moves_with(state, memlet, gang->dim)) {
    /* A lane beyond the loop's range has the last one's address but not its value, so that one stores after it. */
    for (int lane = gang->width - 1; lane >= 0; lane--) store_lane(instance, memlet, value, lane);
  } else {
    scatter_lanes(instance, memlet, value, mask);
  }
}
