/* Generates a state beside its region, and wires the two together. */
#include "instance.h"

static void discard_blocks(BasicBlockList blocks) {
  EACH(block, blocks)
    while (LLVMGetLastInstruction(block)) {
      Value last = LLVMGetLastInstruction(block);
      if (LLVMGetFirstUse(last)) LLVMReplaceAllUsesWith(last, LLVMGetPoison(LLVMTypeOf(last)));
      LLVMInstructionEraseFromParent(last);
    }
  EACH(block, blocks) LLVMDeleteBasicBlock(block);
}

static void erase_lifetime_markers(Arena *arena, Value local) {
  ValueList markers = {0};
  EACH_USE(use, local)
    if (is_call(LLVMGetUser(use)) && classify_call(LLVMGetUser(use)) == CALL_LIFETIME)
      PUSH(arena, markers, LLVMGetUser(use));
  EACH(marker, markers) LLVMInstructionEraseFromParent(marker);
}

/* Lives that end come before those that begin, so that as few as possible overlap. */
void mark_lifetimes(Emitter *emitter, LifetimeList lifetimes, bool is_after) {
  for (int starts = 0; starts < 2; starts++)
    EACH(lifetime, lifetimes) {
      bool was_alive = is_after ? lifetime.is_used : lifetime.is_alive_before;
      bool is_alive = is_after ? lifetime.is_alive_after : lifetime.is_used;
      bool stays_alive = lifetime.is_alive_before && lifetime.is_alive_after;
      if (!lifetime.is_irregular && !stays_alive && was_alive != is_alive && is_alive == starts)
        (starts ? build_lifetime_start : build_lifetime_end)(emitter->builder, lifetime.local);
    }
}

static void emit_state(Emitter *emitter, const Region *region, void *stack_bytes) {
  State *state = emitter->state;
  emitter->stack_bytes = stack_bytes;
  start_clock(emitter);
  emit_guard(emitter);
  mark_lifetimes(emitter, region->lifetimes, false);
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) placement_of(emitter, container);
  declare_alias_scopes(emitter);
  emit_scope(emitter, state->root, state->context);
  release_transients(emitter);
  mark_lifetimes(emitter, region->lifetimes, true);
}

static void enter_through(Emitter *emitter, const Region *region, LLVMBasicBlockRef guard) {
  Value first = LLVMGetFirstInstruction(region->entry);
  while (LLVMIsAPHINode(first) || is_static_alloca(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderAtEnd(emitter->builder, emitter->fallback);
  LLVMBuildBr(emitter->builder, split_block_before(first));
  LLVMSetSuccessor(LLVMGetBasicBlockTerminator(region->entry), 0, guard);
}

static void connect(Emitter *emitter, const Region *region, LLVMBasicBlockRef guard) {
  LLVMBuilderRef builder = emitter->builder;
  ContainerList outputs = {0};
  ValueList results = {0};
  EACH(container, emitter->state->containers) {
    if (container->storage != STORAGE_OUTPUT || !container->value) continue;
    PUSH(emitter->arena, outputs, container);
    PUSH(emitter->arena, results,
         emit_load(&(Instance){.emitter = emitter}, memlet_create(emitter->state, container, NULL)));
  }
  /* With no markers at all, a local is alive throughout. */
  EACH(lifetime, region->lifetimes)
    if (lifetime.is_irregular) erase_lifetime_markers(emitter->arena, lifetime.local);
  LLVMBasicBlockRef done = current_block(emitter);
  LLVMBasicBlockRef meeting = split_block_before(LLVMGetBasicBlockTerminator(region->last));
  LLVMBuildBr(builder, meeting);
  stop_clock(emitter, meeting);
  enter_through(emitter, region, guard);
  for (int i = 0; i < outputs.count; i++) merge_definitions(outputs.items[i]->value, results.items[i], done);
}

Emitter open_emitter(Scratch *scratch, State *state) {
  Emitter emitter = {state, state->arena, scratch, .function = scratch_function(scratch)};
  emitter.module = LLVMGetGlobalParent(emitter.function);
  emitter.context = LLVMGetModuleContext(emitter.module);
  emitter.builder = LLVMCreateBuilderInContext(emitter.context);
  emitter.index = LLVMInt64TypeInContext(emitter.context);
  emitter.boolean = LLVMInt1TypeInContext(emitter.context);
  emitter.pointer = LLVMPointerTypeInContext(emitter.context, 0);
  emitter.size = LLVMIntPtrTypeInContext(emitter.context, LLVMGetModuleDataLayout(emitter.module));
  emitter.overflow = bool_constant(&emitter, false);
  return emitter;
}

Lowering emit_before_region(Scratch *scratch, const Region *region, bool replaces, RegionEmitter emit, void *user) {
  State *state = region->state;
  Emitter emitter = open_emitter(scratch, state);
  LLVMBasicBlockRef guard = new_block(&emitter, "sluice.guard");
  emitter.fallback = new_block(&emitter, "sluice.fallback");
  continue_in(&emitter, guard);
  LLVMMetadataRef subprogram = LLVMGetSubprogram(emitter.function);
  if (subprogram) set_location(&emitter, LLVMDIBuilderCreateDebugLocation(emitter.context, 0, 0, subprogram, NULL));
  set_location(&emitter, state->location.handle);

  emit(&emitter, region, user);
  if (!replaces) continue_in(&emitter, emitter.fallback);
  bool succeeded = !emitter.has_failed && !budget_failed(state->isl);
  if (succeeded)
    (replaces ? connect : enter_through)(&emitter, region, guard);
  else
    discard_blocks(emitter.blocks);
  LLVMDisposeBuilder(emitter.builder);
  return succeeded ? LOWERED : emitter.lacks_heap ? LOWERING_NEEDS_HEAP : LOWERING_FAILED;
}

Lowering lower_region(Scratch *scratch, const Region *region, int *stack_bytes) {
  return emit_before_region(scratch, region, true, emit_state, stack_bytes);
}
