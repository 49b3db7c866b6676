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

static bool is_lifetime_marker(Value value) { return is_call(value) && classify_call(value) == CALL_LIFETIME; }

/* The new code has no lifetime markers, so a local that has one in the region must be alive throughout. */
static void erase_lifetime_markers(Arena *arena, const Region *region) {
  ValueList markers = {0};
  Table seen = {0};
  EACH(block, region->blocks)
    EACH_INSTRUCTION(instruction, block) {
      Value local = is_lifetime_marker(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
      if (!local || !LLVMIsAAllocaInst(local) || !table_add(arena, &seen, local)) continue;
      EACH_USE(use, local)
        if (is_lifetime_marker(LLVMGetUser(use))) PUSH(arena, markers, LLVMGetUser(use));
    }
  EACH(marker, markers) LLVMInstructionEraseFromParent(marker);
}

static void emit_state(Emitter *emitter) {
  State *state = emitter->state;
  emit_guard(emitter);
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) placement_of(emitter, container);
  declare_alias_scopes(emitter);
  emit_scope(emitter, state->root, state->context);
  if (emitter->heap) call_library(emitter, "free", NULL, &emitter->heap, 1);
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
  erase_lifetime_markers(emitter->arena, region);
  LLVMBasicBlockRef done = current_block(emitter);
  LLVMBuildBr(builder, split_block_before(LLVMGetBasicBlockTerminator(region->last)));
  Value first = LLVMGetFirstInstruction(region->entry);
  while (LLVMIsAPHINode(first) || is_static_alloca(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderAtEnd(builder, emitter->fallback);
  LLVMBuildBr(builder, split_block_before(first));
  LLVMSetSuccessor(LLVMGetBasicBlockTerminator(region->entry), 0, guard);
  for (int i = 0; i < outputs.count; i++) merge_definitions(outputs.items[i]->value, results.items[i], done);
}

bool lower_region(Scratch *scratch, const Region *region, int *stack_bytes) {
  State *state = region->state;
  Emitter emitter = {state, state->arena, scratch, .function = scratch_function(scratch), .stack_bytes = stack_bytes};
  emitter.module = LLVMGetGlobalParent(emitter.function);
  emitter.context = LLVMGetModuleContext(emitter.module);
  emitter.builder = LLVMCreateBuilderInContext(emitter.context);
  emitter.index = LLVMInt64TypeInContext(emitter.context);
  emitter.boolean = LLVMInt1TypeInContext(emitter.context);
  emitter.pointer = LLVMPointerTypeInContext(emitter.context, 0);
  emitter.size = LLVMIntPtrTypeInContext(emitter.context, LLVMGetModuleDataLayout(emitter.module));
  emitter.overflow = bool_constant(&emitter, false);
  LLVMBasicBlockRef guard = new_block(&emitter, "sluice.guard");
  emitter.fallback = new_block(&emitter, "sluice.fallback");
  continue_in(&emitter, guard);
  LLVMMetadataRef subprogram = LLVMGetSubprogram(emitter.function);
  if (subprogram) set_location(&emitter, LLVMDIBuilderCreateDebugLocation(emitter.context, 0, 0, subprogram, NULL));
  set_location(&emitter, state->location.handle);

  emit_state(&emitter);
  bool succeeded = !emitter.has_failed && !budget_failed(state->isl);
  if (succeeded)
    connect(&emitter, region, guard);
  else
    discard_blocks(emitter.blocks);
  LLVMDisposeBuilder(emitter.builder);
  return succeeded;
}
