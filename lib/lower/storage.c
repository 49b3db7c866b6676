/* Where containers live. A transient is the bounding box of its subscripts: in registers, on the stack, or in one
 * block that is allocated for the whole state. */
#include "threads.h"

enum { STACK_LIMIT = 3072, STACK_BLOCK = 1024, LINE = 64, LARGEST_TABLE = 64 << 20 };

static void place_memory(Emitter *emitter, const Container *container, Placement *placement) {
  Value offset = emit_poly(emitter, container->offset, false);
  for (int bank = 0; bank < container->base_count; bank++) {
    Value base = container->rows ? NULL : emit_symbol(emitter, container->bases[bank]);
    placement->base[bank] = !base ? offset : LLVMIsNull(offset) ? base : build_offset(emitter, base, offset);
  }
  for (int d = 0; d < container->rank; d++)
    if (container->stride[d]) placement->stride[d] = emit_poly(emitter, container->stride[d], false);
}

/* The first request must come from code that dominates all later ones. */
Placement *placement_of(Emitter *emitter, const Container *container) {
  Placement *placement = table_get(&emitter->placements, container);
  if (placement) return placement;
  placement = NEW(emitter->arena, Placement);
  table_put(emitter->arena, &emitter->placements, container, placement);
  if (container->rows) placement_of(emitter, container->rows);
  if (container->storage == STORAGE_MEMORY) {
    place_memory(emitter, container, placement);
  } else if (!container->rank) {
    int bytes = type_bytes(container->type);
    placement->base[0] = build_local(emitter, llvm_type(emitter, (Type){container->type.kind, 8 * bytes}), bytes);
    placement->is_register = true;
  }
  return placement;
}

/* Whether every subscript is a constant once lanes are unrolled, so that LLVM keeps the elements in registers. Those
 * are read and written without masks, so all lanes need room. */
static bool fits_registers(State *state, SiteList sites, const Container *container) {
  SiteList users = sites_using(state, sites, container, &(int){0});
  for (int d = 0; d < container->rank; d++) {
    int64_t reach = container->fold[d] ? lanes_reach(state, users, container, d) : 0;
    if (!reach || reach > container->fold[d]) return false;
  }
  return true;
}

static isl_set *stored_elements(State *state, const Container *container) {
  isl_set *elements = elements_used(state, state->root, container);
  for (int d = 0; d < container->rank && isl_set_is_bounded(elements) == isl_bool_false; d++) {
    if (!container->extent[d]) continue;
    isl_aff *extent = state_affine(state, container->extent[d], container->rank);
    elements = isl_set_intersect(isl_set_lower_bound_si(elements, isl_dim_set, d, 0),
                                 isl_aff_lt_set(state_counter(state, container->rank, d), extent));
  }
  return KEEP(state->arena, elements);
}

/* The column at which the busiest writer begins, if that is a constant. */
static bool first_column(State *state, const Container *container, int64_t *column) {
  const Site *busiest = NULL;
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites)
    if (tasklet_writes(site->tasklet, container) && (!busiest || site_instances(site) > site_instances(busiest)))
      busiest = site;
  if (!busiest) return false;
  isl_set *elements = isl_map_range(memlet_relation(state, busiest->tasklet->write, busiest->tasklet->domain));
  return val_to_int(isl_set_dim_min_val(elements, container->rank - 1), column);
}

/* Widens long rows to whole cache lines, of which one begins where most stores do. A vector that is stored across two
 * lines takes several times as long. */
static Interval in_whole_lines(Emitter *emitter, const Container *container, Interval row) {
  enum { LONG_ROW = 4 * LINE };
  LLVMBuilderRef builder = emitter->builder;
  int64_t size = type_bytes(container->type), column;
  if (!first_column(emitter->state, container, &column)) return row;
  Value start = index_constant(emitter, column), mask = index_constant(emitter, LINE / size - 1);
  Value before = LLVMBuildAnd(builder, LLVMBuildSub(builder, row.low, start, ""), mask, "");
  Value after = LLVMBuildAnd(builder, LLVMBuildNot(builder, LLVMBuildSub(builder, row.high, start, ""), ""), mask, "");
  Value is_long = build_compare(emitter, LLVMIntSGE, LLVMBuildSub(builder, row.high, row.low, ""),
                                index_constant(emitter, LONG_ROW / size));
  Value none = index_constant(emitter, 0);
  row.low = LLVMBuildSub(builder, row.low,
                         LLVMIsNull(before) ? none : LLVMBuildSelect(builder, is_long, before, none, ""), "");
  row.high = LLVMBuildAdd(builder, row.high, LLVMBuildSelect(builder, is_long, after, none, ""), "");
  return row;
}

/* Fills in the strides and lower bounds, and returns the size in bytes. */
static Value lay_out(Emitter *emitter, const Container *container, Placement *placement) {
  LLVMBuilderRef builder = emitter->builder;
  isl_set *elements = NULL;
  Value bytes = index_constant(emitter, type_bytes(container->type));
  for (int d = container->rank - 1; d >= 0; d--) {
    int64_t low = 0, high = container->fold[d] - 1;
    if (!container->fold[d] && !elements) elements = stored_elements(emitter->state, container);
    Interval bounds;
    if (container->fold[d] || (set_constant_bounds(elements, d, &low, &high) && high - low < STACK_BLOCK))
      bounds = (Interval){bool_constant(emitter, false), index_constant(emitter, low), index_constant(emitter, high)};
    else
      bounds = emit_bounds(emitter, elements, d);
    if (d && d == container->rank - 1 && !container->fold[d]) bounds = in_whole_lines(emitter, container, bounds);
    Value count =
        LLVMBuildAdd(builder, LLVMBuildSub(builder, bounds.high, bounds.low, ""), index_constant(emitter, 1), "");
    placement->low[d] = LLVMIsNull(bounds.low) ? NULL : bounds.low;
    placement->stride[d] = bytes;
    bytes = emit_checked(emitter, "mul", bytes,
                         LLVMBuildSelect(builder, bounds.is_empty, index_constant(emitter, 0), count, ""));
  }
  return bytes;
}

static Value stack_bytes(Emitter *emitter, int64_t bytes, int alignment) {
  return build_local(emitter, LLVMArrayType2(LLVMInt8TypeInContext(emitter->context), (uint64_t)bytes), alignment);
}

static bool takes_stack(Emitter *emitter, int64_t bytes) {
  int *used = emitter->stack_bytes;
  bool fits = emitter->state->may_use_stack && *used + bytes + LINE <= STACK_LIMIT;
  if (fits) *used += (int)bytes + LINE;
  return fits;
}

static Value next_line(Emitter *emitter, Value pointer) {
  LLVMBuilderRef builder = emitter->builder;
  Value address = LLVMBuildPtrToInt(builder, pointer, emitter->index, "");
  return build_offset(emitter, pointer,
                      LLVMBuildAnd(builder, LLVMBuildNeg(builder, address, ""), index_constant(emitter, LINE - 1), ""));
}

static bool calls_program(State *state) {
  TaskletList tasklets = scope_tasklets(state, state->root);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->callee && !node->callee->is_portable) return true;
  return false;
}

/* Buffers for strips that found no room in the frame take stack only while the state runs. A recursion never holds
 * more than one such block. Null if the block is of another kind. */
static Value borrow_stack(Emitter *emitter, Value bytes) {
  if (!LLVMIsAConstantInt(bytes) || LLVMConstIntGetZExtValue(bytes) + LINE > STACK_LIMIT ||
      calls_program(emitter->state))
    return NULL;
  emitter->saved_stack = call_intrinsic(emitter, "llvm.stacksave", &emitter->pointer, 1, NULL, 0);
  /* With a constant size it would join the frame, once the guard has folded. */
  Value size = hide_integer(emitter, LLVMConstInt(emitter->size, LLVMConstIntGetZExtValue(bytes) + LINE, false));
  return next_line(emitter, LLVMBuildArrayAlloca(emitter->builder, LLVMInt8TypeInContext(emitter->context), size,
                                                 "sluice.borrowed"));
}

void release_transients(Emitter *emitter) {
  if (emitter->heap) emit_release(emitter, "free", emitter->heap);
  if (emitter->saved_stack)
    call_intrinsic(emitter, "llvm.stackrestore", &emitter->pointer, 1, &emitter->saved_stack, 1);
}

/* The block for `bytes`: from the stack if it is small at run time, and else from the heap. Null if that fails. */
static Value allocate_block(Emitter *emitter, Value bytes) {
  LLVMBuilderRef builder = emitter->builder;
  Value null = LLVMConstNull(emitter->pointer),
        local = takes_stack(emitter, STACK_BLOCK) ? stack_bytes(emitter, STACK_BLOCK, LINE) : NULL;
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.allocated");
  if (local)
    continue_if(
        emitter,
        LLVMBuildFreeze(builder, build_compare(emitter, LLVMIntUGT, bytes, index_constant(emitter, STACK_BLOCK)), ""),
        after);
  emitter->heap = emit_malloc(emitter, LLVMBuildAdd(builder, bytes, index_constant(emitter, LINE), ""));
  Value block = next_line(emitter, emitter->heap);
  LLVMBasicBlockRef allocated = current_block(emitter);
  continue_in(emitter, after);
  if (!local) return block;
  emitter->heap = build_phi(emitter, null, before, emitter->heap, allocated);
  return build_phi(emitter, local, before, block, allocated);
}

/* Room for each thread, on cache lines of its own. */
static Value for_each_thread(Emitter *emitter, Placement *placement, Value bytes) {
  placement->thread_stride =
      LLVMBuildAnd(emitter->builder, emit_checked(emitter, "add", bytes, index_constant(emitter, 2 * LINE - 1)),
                   index_constant(emitter, -2 * LINE), "");
  return emit_checked(emitter, "mul", placement->thread_stride, emitter->threads);
}

Value allocate_transients(Emitter *emitter) {
  typedef struct {
    const void *owner;
    Value bytes, start;
  } Slot;
  State *state = emitter->state;
  VEC(Slot) slots = {0};
  ContainerList containers = scope_containers(state, state->root), in_block = {0};
  SiteList sites = scope_sites(state, state->root);
  CopiesList reductions = prepare_threads(emitter);
  EACH(copies, reductions)
    PUSH(emitter->arena, slots,
         (Slot){copies, for_each_thread(emitter, &copies->layout, lay_out_copies(emitter, copies)), NULL});
  EACH(container, containers) {
    if (container->storage == STORAGE_MEMORY || !container->rank) continue;
    Placement *placement = placement_of(emitter, container);
    Value bytes = lay_out(emitter, container, placement);
    int64_t constant = LLVMIsAConstantInt(bytes) ? LLVMConstIntGetSExtValue(bytes) : INT32_MAX;
    placement->is_register = constant <= STACK_LIMIT && fits_registers(state, sites, container);
    if (placement->is_register || takes_stack(emitter, constant)) {
      placement->base[0] = stack_bytes(emitter, MAX(1, constant), constant < LINE ? 16 : LINE);
      continue;
    }
    if (container->is_table)
      require(emitter, build_compare(emitter, LLVMIntULE, bytes, index_constant(emitter, LARGEST_TABLE)),
              "a table of results would be too large", state->location);
    if (container->is_per_thread && emitter->threads) bytes = for_each_thread(emitter, placement, bytes);
    const Container *owner = container->shares ? container->shares : container;
    int slot = 0;
    while (slot < slots.count && slots.items[slot].owner != owner) slot++;
    if (slot == slots.count)
      PUSH(emitter->arena, slots, (Slot){owner, bytes, NULL});
    else
      slots.items[slot].bytes = build_extremum(emitter, true, slots.items[slot].bytes, bytes);
    PUSH(emitter->arena, in_block, container);
  }
  if (!slots.count) return NULL;
  Value total = index_constant(emitter, 0);
  for (int slot = 0; slot < slots.count; slot++) {
    slots.items[slot].start = total;
    total = emit_checked(emitter, "add", total,
                         emit_checked(emitter, "add", slots.items[slot].bytes, index_constant(emitter, LINE - 1)));
    total = LLVMBuildAnd(emitter->builder, total, index_constant(emitter, -LINE), "");
  }
  int64_t limit = largest_size(emitter) - LINE;
  require(emitter, build_compare(emitter, LLVMIntULE, total, index_constant(emitter, limit)),
          "the temporaries are too large", state->location);
  Value block = borrow_stack(emitter, total);
  if (!block) block = allocate_block(emitter, total);
  for (int i = 0; i < reductions.count; i++)
    reductions.items[i]->layout.base[0] = build_offset(emitter, block, slots.items[i].start);
  EACH(container, in_block)
    EACH(slot, slots)
      if (slot.owner == (container->shares ? container->shares : container))
        placement_of(emitter, container)->base[0] = build_offset(emitter, block, slot.start);
  return LLVMBuildIsNotNull(emitter->builder, block, "");
}

static Value node_of(Emitter *emitter, LLVMMetadataRef *operands, int count) {
  return LLVMMetadataAsValue(emitter->context, LLVMMDNodeInContext2(emitter->context, operands, (size_t)count));
}

/* The scopes are declared here, since they hold for one run of the state and not across runs. */
void declare_alias_scopes(Emitter *emitter) {
  State *state = emitter->state;
  ContainerList used = scope_containers(state, state->root), arrays = {0};
  Table listed = {0};
  EACH(container, used) {
    if (container->storage == STORAGE_MEMORY || !placement_of(emitter, container)->is_register)
      if (table_add(emitter->arena, &listed, container)) PUSH(emitter->arena, arrays, container);
    for (const Container *table = container->rows; table && table_add(emitter->arena, &listed, table);
         table = table->rows)
      PUSH(emitter->arena, arrays, table);
  }
  LLVMMetadataRef domain = self_referential_node(emitter->context, NULL, 0);
  LLVMMetadataRef *scopes = NEW_ARRAY(emitter->arena, LLVMMetadataRef, 2 * arrays.count + 1),
                  *others = scopes + arrays.count;
  for (int i = 0; i < arrays.count; i++) scopes[i] = self_referential_node(emitter->context, &domain, 1);
  for (int i = 0; i < arrays.count; i++) {
    Placement *placement = placement_of(emitter, arrays.items[i]);
    int count = 0;
    for (int j = 0; j < arrays.count; j++)
      if (known_apart(state, arrays.items[i], arrays.items[j])) others[count++] = scopes[j];
    placement->scope = node_of(emitter, &scopes[i], 1);
    placement->apart = count ? node_of(emitter, others, count) : NULL;
    call_intrinsic(emitter, "llvm.experimental.noalias.scope.decl", NULL, 0, &placement->scope, 1);
  }
}
