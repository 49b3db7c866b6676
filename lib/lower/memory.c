/* Loads and stores, scalar and vector, with what the graph knows about them. */
#include "gang.h"

LLVMTypeRef stored_type(Emitter *emitter, const Container *container) {
  Type type = container->type;
  return llvm_type(emitter, (Type){type.kind, 8 * type_bytes(type)});
}

Value annotate(Emitter *emitter, const Container *container, Value access) {
  const Placement *placement = placement_of(emitter, container);
  if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access))
    LLVMSetAlignment(
        access, (unsigned)(container->storage == STORAGE_MEMORY ? container->alignment : type_bytes(container->type)));
  if (container->storage == STORAGE_MEMORY) set_metadata(emitter, access, "tbaa", container->tbaa);
  if (container->storage != STORAGE_MEMORY && !container->rank) return access;
  set_metadata(emitter, access, "alias.scope", placement->scope);
  set_metadata(emitter, access, "noalias", placement->apart);
  set_metadata(emitter, access, "llvm.access.group", emitter->access_group);
  return access;
}

void forget_aliases(Emitter *emitter, Value access) {
  static const char *const kinds[] = {"tbaa", "alias.scope", "noalias"};
  for (int i = 0; i < LENGTH(kinds); i++)
    LLVMSetMetadata(access, LLVMGetMDKindIDInContext(emitter->context, kinds[i], (unsigned)strlen(kinds[i])), NULL);
}

static Value address_unless_idle(Emitter *emitter, Value address, Value mask) {
  if (!mask) return address;
  if (!emitter->spare) {
    emitter->spare = LLVMAddGlobal(emitter->module, emitter->index, "sluice.spare");
    LLVMSetInitializer(emitter->spare, index_constant(emitter, 0));
    LLVMSetLinkage(emitter->spare, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(emitter->spare, true);
    LLVMSetAlignment(emitter->spare, 8);
  }
  return LLVMBuildSelect(emitter->builder, build_any(emitter, mask), address, emitter->spare, "");
}

Value load_scalar(Emitter *emitter, const Container *container, Value address, Value mask) {
  address = address_unless_idle(emitter, address, mask);
  return annotate(emitter, container, LLVMBuildLoad2(emitter->builder, stored_type(emitter, container), address, ""));
}

/* A vector of a partial tile may lie wholly outside its array. Where no page is mapped, even an empty mask takes
 * hundreds of cycles. */
static bool may_stick_out(Instance *instance, const Memlet *memlet) {
  return memlet->container->storage == STORAGE_MEMORY && tile_mask(instance, memlet, false);
}

/* The stride, if it can be the size of a type; otherwise 0. */
static int64_t element_bytes(Value stride) {
  int64_t bytes = LLVMIsAConstantInt(stride) && !is_vector(stride) ? LLVMConstIntGetSExtValue(stride) : 0;
  return bytes > 0 && bytes <= INT32_MAX ? bytes : 0;
}

/* The position may be a vector. Any other stride than such a size must then be one too. */
static Value advance(Emitter *emitter, Value address, Value position, Value stride) {
  int64_t bytes = element_bytes(stride);
  if (!bytes) return build_offset(emitter, address, LLVMBuildMul(emitter->builder, position, stride, ""));
  return LLVMBuildGEP2(emitter->builder, LLVMArrayType2(LLVMInt8TypeInContext(emitter->context), (uint64_t)bytes),
                       address, &position, 1, "");
}

Value emit_address(Emitter *emitter, const Container *container, const Value *subscripts, Value mask) {
  LLVMBuilderRef builder = emitter->builder;
  const Placement *placement = placement_of(emitter, container);
  Value address = placement->base[0];
  int dim = 0;
  if (container->rows) {
    address = load_scalar(emitter, container->rows, emit_address(emitter, container->rows, subscripts, mask), mask);
    if (!LLVMIsNull(placement->base[0])) address = build_offset(emitter, address, placement->base[0]);
    dim = container->rows->rank;
  } else if (container->storage == STORAGE_MEMORY && container->base_count > 1) {
    for (int bank = 1; bank < container->base_count; bank++)
      address =
          LLVMBuildSelect(builder, build_compare(emitter, LLVMIntEQ, subscripts[0], index_constant(emitter, bank)),
                          placement->base[bank], address, "");
    dim = 1;
  }
  for (; dim < container->rank && subscripts[dim]; dim++) {
    Value position =
        placement->low[dim] ? LLVMBuildSub(builder, subscripts[dim], placement->low[dim], "") : subscripts[dim];
    address = advance(emitter, address, position, placement->stride[dim]);
  }
  return address;
}

Value lane_address(Instance *instance, const Memlet *memlet, int lane, Value mask) {
  Emitter *emitter = instance->emitter;
  Value subscripts[MAX_RANK] = {0}, counters[MAX_DEPTH];
  memcpy((void *)counters, (const void *)instance->counters, sizeof counters);
  if (lane && instance->gang)
    counters[instance->vector_dim] = lane_counter(instance->gang, lane);
  else if (lane)
    counters[instance->vector_dim] =
        LLVMBuildAdd(emitter->builder, counters[instance->vector_dim], index_constant(emitter, lane), "");
  for (int d = 0; d < memlet->container->rank; d++) {
    subscripts[d] = emit_function(emitter, memlet->subscripts[d].affine, counters);
    Value computed = memlet->subscripts[d].computed ? emit_expr(instance, memlet->subscripts[d].computed) : NULL;
    if (computed && is_vector(computed))
      computed = LLVMBuildExtractElement(emitter->builder, computed, index_constant(emitter, lane), "");
    if (computed) subscripts[d] = LLVMBuildNSWAdd(emitter->builder, computed, subscripts[d], "");
  }
  if (instance->gang && table_get(&instance->gang->plan->varying, memlet->container))
    subscripts[memlet->container->rank - 1] = index_constant(emitter, lane);
  return emit_address(emitter, memlet->container, subscripts, mask);
}

void prefetch(Emitter *emitter, Value address) {
  enum { FOR_READING = 0, INTO_ALL_LEVELS = 3, OF_DATA = 1 };
  LLVMTypeRef number = LLVMInt32TypeInContext(emitter->context);
  Value arguments[] = {address, LLVMConstInt(number, FOR_READING, false), LLVMConstInt(number, INTO_ALL_LEVELS, false),
                       LLVMConstInt(number, OF_DATA, false)};
  call_intrinsic(emitter, "llvm.prefetch", &emitter->pointer, 1, arguments, LENGTH(arguments));
}

static bool spans_lanes(Instance *instance, const Memlet *memlet) {
  return instance->width && memlet_uses_dim(instance->emitter->state, memlet, instance->vector_dim);
}

/* One base and vectors of positions, as a gather instruction takes them; null unless only data tells the lanes apart.
 */
static Value picked_addresses(Instance *instance, const Memlet *memlet) {
  Emitter *emitter = instance->emitter;
  const Container *container = memlet->container;
  if (container->storage != STORAGE_MEMORY || container->rows || container->base_count > 1) return NULL;
  Value subscripts[MAX_RANK] = {0};
  for (int d = 0; d < container->rank; d++) {
    if (pw_aff_uses_dim(memlet->subscripts[d].affine, instance->vector_dim)) return NULL;
    subscripts[d] = emit_function(emitter, memlet->subscripts[d].affine, instance->counters);
  }
  Value address = emit_address(emitter, container, subscripts, NULL);
  for (int d = 0; d < container->rank; d++) {
    if (!memlet->subscripts[d].computed) continue;
    Value positions = emit_expr(instance, memlet->subscripts[d].computed),
          stride = placement_of(emitter, container)->stride[d];
    address = advance(emitter, address, positions,
                      is_vector(positions) && !element_bytes(stride) ? widen(instance, stride) : stride);
  }
  return is_vector(address) ? address : NULL;
}

static Value lane_addresses(Instance *instance, const Memlet *memlet, Value mask) {
  Emitter *emitter = instance->emitter;
  Value picked = picked_addresses(instance, memlet);
  if (picked) return picked;
  Value addresses = LLVMGetPoison(LLVMVectorType(emitter->pointer, (unsigned)instance->width));
  for (int lane = 0; lane < instance->width; lane++) {
    Value own = LLVMBuildExtractElement(emitter->builder, mask, index_constant(emitter, lane), "");
    addresses = LLVMBuildInsertElement(emitter->builder, addresses, lane_address(instance, memlet, lane, own),
                                       index_constant(emitter, lane), "");
  }
  return addresses;
}

Value call_masked(Emitter *emitter, const Container *container, const char *name, LLVMTypeRef type, Value *arguments,
                  int address_at) {
  int alignment = MIN(container->alignment, type_bytes(container->type));
  Value access =
      annotate(emitter, container, build_masked_access(emitter->builder, name, type, arguments, address_at, alignment));
  /* LLVM 22 moves a masked load down to a select with the same mask, even past a store. */
  return strcmp(name, "llvm.masked.load") ? access : LLVMBuildFreeze(emitter->builder, access, "");
}

Value hide_integer(Emitter *emitter, Value value) {
  static const char *const facts[] = {"memory", "nounwind", "willreturn"};
  LLVMTypeRef type = LLVMTypeOf(value), signature = LLVMFunctionType(type, &type, 1, false);
  Value barrier =
      LLVMGetInlineAsm(signature, "", 0, "=r,0", strlen("=r,0"), false, false, LLVMInlineAsmDialectATT, false);
  value = LLVMBuildCall2(emitter->builder, signature, barrier, &value, 1, "");
  for (int f = 0; f < LENGTH(facts); f++) add_attribute(emitter, value, LLVMAttributeFunctionIndex, facts[f], 0);
  return value;
}

/* The same mask, of which no part is known to be constant. */
static Value hide_mask(Emitter *emitter, Value mask) {
  enum { WORD = 64 };
  LLVMBuilderRef builder = emitter->builder;
  unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(mask)), words = (lanes + WORD - 1) / WORD;
  LLVMTypeRef word = LLVMInt64TypeInContext(emitter->context), bits = LLVMIntTypeInContext(emitter->context, lanes),
              padded = LLVMIntTypeInContext(emitter->context, words * WORD);
  Value all = LLVMBuildZExtOrBitCast(builder, LLVMBuildBitCast(builder, mask, bits, ""), padded, "");
  all = LLVMBuildBitCast(builder, all, LLVMVectorType(word, words), "");
  for (unsigned w = 0; w < words; w++) {
    Value part = hide_integer(emitter, LLVMBuildExtractElement(builder, all, index_constant(emitter, w), ""));
    all = LLVMBuildInsertElement(builder, all, part, index_constant(emitter, w), "");
  }
  all = LLVMBuildTruncOrBitCast(builder, LLVMBuildBitCast(builder, all, padded, ""), bits, "");
  return LLVMBuildBitCast(builder, all, LLVMTypeOf(mask), "");
}

/* For AVX-512, LLVM 22 folds a truncation of integers into the store. If it then finds one lane alone in the mask, or
 * in a half of it, it stores that element at its old width. */
void store_masked(Emitter *emitter, const Container *container, Value value, Value address, Value mask) {
  LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(value));
  if (emitter->state->target->has_mask_registers && LLVMGetTypeKind(element) == LLVMIntegerTypeKind &&
      LLVMGetIntTypeWidth(element) < 64)
    mask = hide_mask(emitter, mask);
  call_masked(emitter, container, "llvm.masked.store", LLVMTypeOf(value), (Value[]){value, address, mask}, 1);
}

Value gather_lanes(Instance *instance, const Memlet *memlet, Value mask) {
  Emitter *emitter = instance->emitter;
  const Container *container = memlet->container;
  LLVMTypeRef type = LLVMVectorType(stored_type(emitter, container), (unsigned)instance->width);
  if (mask) mask = widen(instance, mask);
  if (mask && emitter->state->target->has_mask_registers)
    return call_masked(emitter, container, "llvm.masked.gather", type,
                       (Value[]){lane_addresses(instance, memlet, mask), mask, LLVMConstNull(type)}, 0);
  /* LLVM would branch for each lane. */
  Value lanes = LLVMGetPoison(type);
  for (int lane = 0; lane < instance->width; lane++) {
    Value place = index_constant(emitter, lane);
    Value own = mask ? LLVMBuildExtractElement(emitter->builder, mask, place, "") : NULL;
    Value element = load_scalar(emitter, container, lane_address(instance, memlet, lane, own), own);
    lanes = LLVMBuildInsertElement(emitter->builder, lanes, element, place, "");
  }
  return lanes;
}

void store_lane(Instance *instance, const Memlet *memlet, Value lanes, int lane) {
  Emitter *emitter = instance->emitter;
  Value element = LLVMBuildExtractElement(emitter->builder, lanes, index_constant(emitter, lane), "");
  annotate(emitter, memlet->container,
           LLVMBuildStore(emitter->builder, element, lane_address(instance, memlet, lane, NULL)));
}

void scatter_lanes(Instance *instance, const Memlet *memlet, Value value, Value mask) {
  Emitter *emitter = instance->emitter;
  if (mask) {
    mask = widen(instance, mask);
    call_masked(emitter, memlet->container, "llvm.masked.scatter", LLVMTypeOf(value),
                (Value[]){value, lane_addresses(instance, memlet, mask), mask}, 1);
    return;
  }
  for (int lane = 0; lane < instance->width; lane++) store_lane(instance, memlet, value, lane);
}

/* Whether each lane's element lies a few before that of the last, as along an antidiagonal. */
static bool runs_backward(Instance *instance, const Memlet *memlet, int64_t *step) {
  enum { FEW = 3 };
  State *state = instance->emitter->state;
  const Container *container = memlet->container;
  int64_t unit = container->storage == STORAGE_MEMORY ? type_bytes(container->type) : 1;
  bool is_constant =
      container->storage == STORAGE_MEMORY
          ? poly_is_constant(stride_bytes(state, memlet, instance->vector_dim), step)
          : container->rank == 1 && subscript_step(state, memlet->subscripts[0], instance->vector_dim, step);
  if (!is_constant || *step % unit) return false;
  *step /= unit;
  return *step < 0 && *step >= -FEW;
}

/* LLVM would test each lane. Of the vectors in a partial tile, all but one are full or empty. */
static Value load_without_masks(Instance *instance, const Container *container, Value address, Value mask) {
  Emitter *emitter = instance->emitter;
  LLVMTypeRef type = LLVMVectorType(stored_type(emitter, container), (unsigned)instance->width);
  LLVMBasicBlockRef other = new_block(emitter, "sluice.masked"), after = new_block(emitter, "sluice.join");
  continue_if(emitter, LLVMBuildNot(emitter->builder, build_any(emitter, LLVMBuildNot(emitter->builder, mask, "")), ""),
              other);
  Value values[] = {annotate(emitter, container, LLVMBuildLoad2(emitter->builder, type, address, "")),
                    LLVMConstNull(type), NULL};
  LLVMBasicBlockRef blocks[] = {current_block(emitter), other, NULL};
  LLVMBuildBr(emitter->builder, after);
  continue_in(emitter, other);
  continue_if(emitter, build_any(emitter, mask), after);
  values[2] =
      call_masked(emitter, container, "llvm.masked.load", type, (Value[]){address, mask, LLVMConstNull(type)}, 0);
  blocks[2] = current_block(emitter);
  continue_in(emitter, after);
  Value phi = LLVMBuildPhi(emitter->builder, type, "");
  LLVMAddIncoming(phi, values, blocks, LENGTH(values));
  return phi;
}

static Value load_vector(Instance *instance, const Memlet *memlet, Value mask) {
  Emitter *emitter = instance->emitter;
  const Container *container = memlet->container;
  int64_t step;
  if (!mask && runs_backward(instance, memlet, &step)) return load_spread(instance, memlet, step);
  if (!is_contiguous(emitter->state, memlet, instance->vector_dim)) return gather_lanes(instance, memlet, mask);
  LLVMTypeRef type = LLVMVectorType(stored_type(emitter, container), (unsigned)instance->width);
  Value address = lane_address(instance, memlet, 0, mask);
  bool has_masks = can_mask(emitter->state->target, type_bytes(container->type));
  if (mask && !has_masks && !instance->mask && is_vector(mask) && !LLVMIsAConstant(mask))
    return load_without_masks(instance, container, address, mask);
  if (may_stick_out(instance, memlet)) address = address_unless_idle(emitter, address, mask);
  return mask ? call_masked(emitter, container, "llvm.masked.load", type,
                            (Value[]){address, widen(instance, mask), LLVMConstNull(type)}, 0)
              : annotate(emitter, container, LLVMBuildLoad2(emitter->builder, type, address, ""));
}

Value resize(Emitter *emitter, Value value, LLVMTypeRef element) {
  LLVMTypeRef type = is_vector(value) ? LLVMVectorType(element, LLVMGetVectorSize(LLVMTypeOf(value))) : element;
  return type == LLVMTypeOf(value) ? value : LLVMBuildIntCast2(emitter->builder, value, type, false, "");
}

/* LLVM makes a masked store of one that keeps some of the old lanes, unless it cannot tell that they are those. */
Value disguise_old_value(Emitter *emitter, Value old) {
  return emitter->state->target->has_slow_masked_stores ? LLVMBuildFreeze(emitter->builder, old, "") : old;
}

static bool may_keep_old_value(State *state, const Tasklet *tasklet, const Memlet *memlet) {
  const Expr *value = tasklet && tasklet->write == memlet && tasklet->depth ? tasklet->value : NULL;
  return value && (value->op == OP_SELECT || value->op == OP_CHOOSE) &&
         (value->operands[1]->memlet == memlet || value->operands[2]->memlet == memlet) &&
         memlet_uses_dim(state, memlet, tasklet->depth - 1);
}

static Value load_element(Instance *instance, const Memlet *memlet) {
  Emitter *emitter = instance->emitter;
  const Container *container = memlet->container;
  if (instance->gang) return resize(emitter, load_in_gang(instance, memlet), llvm_type(emitter, container->type));
  Value mask = NULL;
  if (!placement_of(emitter, container)->is_register)
    mask = build_and(emitter, tile_mask(instance, memlet, false),
                     instance->mask && is_safe_in_tile(instance, memlet) ? NULL : instance->mask);
  Value value = spans_lanes(instance, memlet)
                    ? load_vector(instance, memlet, mask)
                    : load_scalar(emitter, container, lane_address(instance, memlet, 0, mask), mask);
  return resize(emitter, value, llvm_type(emitter, container->type));
}

Value emit_load(Instance *instance, const Memlet *memlet) {
  Value value = load_element(instance, memlet);
  bool is_kept = may_keep_old_value(instance->emitter->state, instance->tasklet, memlet);
  return is_kept ? disguise_old_value(instance->emitter, value) : value;
}

void emit_store(Instance *instance, const Memlet *memlet, Value value) {
  Emitter *emitter = instance->emitter;
  LLVMBuilderRef builder = emitter->builder;
  const Container *container = memlet->container;
  value = resize(emitter, value, stored_type(emitter, container));
  if (!instance->width) {
    annotate(emitter, container, LLVMBuildStore(builder, value, lane_address(instance, memlet, 0, NULL)));
    return;
  }
  value = widen(instance, value);
  Value mask = build_and(emitter, tile_mask(instance, memlet, true), instance->mask);
  bool is_dense = is_contiguous(emitter->state, memlet, instance->vector_dim);
  if (mask && is_dense && placement_of(emitter, container)->is_register) {
    value = LLVMBuildSelect(builder, mask, value, load_vector(instance, memlet, NULL), "");
    mask = NULL;
  }
  if (!is_dense) {
    scatter_lanes(instance, memlet, value, mask);
    return;
  }
  Value address = lane_address(instance, memlet, 0, mask);
  if (!mask) {
    annotate(emitter, container, LLVMBuildStore(builder, value, address));
    return;
  }
  LLVMBasicBlockRef after = new_block(emitter, "sluice.next");
  if (may_stick_out(instance, memlet)) continue_if(emitter, build_any(emitter, mask), after);
  store_masked(emitter, container, value, address, widen(instance, mask));
  continue_in(emitter, after);
}
