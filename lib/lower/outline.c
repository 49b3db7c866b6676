/* Moves generated code into a function of its own. The code is emitted there as if it stood in the parent; afterwards
 * each value of the parent that it uses is passed through a frame. */
#include "emitter.h"

Outline begin_outline(Emitter *emitter, const char *suffix) {
  Outline outline = {.parent = emitter->function,
                     .resume = current_block(emitter),
                     .location = LLVMGetCurrentDebugLocation2(emitter->builder)};
  Value original = scratch_source(emitter->scratch);
  const char *name = arena_format(emitter->arena, "%s.%s", LLVMGetValueName2(original, &(size_t){0}), suffix);
  outline.function = LLVMAddFunction(
      emitter->module, name, LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), &emitter->pointer, 1, false));
  LLVMSetLinkage(outline.function, LLVMInternalLinkage);
  inherit_attributes(outline.function, outline.parent);
  add_attribute(emitter, outline.function, LLVMAttributeFunctionIndex, "nounwind", 0);
  add_attribute(emitter, outline.function, LLVMAttributeFunctionIndex, "noinline", 0);
  /* Locations belong to the parent until the function is complete. */
  if (LLVMGetSubprogram(outline.parent)) LLVMSetSubprogram(outline.function, LLVMGetSubprogram(outline.parent));
  emitter->function = outline.function;
  LLVMPositionBuilderAtEnd(emitter->builder, new_block(emitter, "sluice.entry"));
  return outline;
}

static bool is_foreign(Value function, Value value) {
  if (LLVMIsAInstruction(value)) return LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)) != function;
  if (LLVMIsAArgument(value)) return LLVMGetParamParent(value) != function;
  /* The address of a thread-local variable is a constant, but another one on each thread. */
  return LLVMIsAConstant(value) && is_thread_dependent(value);
}

static ValueList find_captures(Emitter *emitter, Value function) {
  ValueList captures = {0};
  Table seen = {0};
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block)
      for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        Value operand = LLVMGetOperand(instruction, i);
        if (is_foreign(function, operand) && table_add(emitter->arena, &seen, operand))
          PUSH(emitter->arena, captures, operand);
      }
  return captures;
}

static void load_captures(Emitter *emitter, Value function, ValueList captures, LLVMTypeRef frame) {
  LLVMBuilderRef builder = emitter->builder;
  Table loads = {0};
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  for (int i = 0; i < captures.count; i++) {
    Value field = LLVMBuildStructGEP2(builder, frame, LLVMGetParam(function, 0), (unsigned)i, "");
    table_put(emitter->arena, &loads, captures.items[i],
              LLVMBuildLoad2(builder, LLVMTypeOf(captures.items[i]), field, ""));
  }
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block)
      for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        Value load = table_get(&loads, LLVMGetOperand(instruction, i));
        if (load) LLVMSetOperand(instruction, (unsigned)i, load);
      }
}

Value end_outline(Emitter *emitter, Outline outline) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBuildRetVoid(builder);
  ValueList captures = find_captures(emitter, outline.function);
  LLVMTypeRef *fields = NEW_ARRAY(emitter->arena, LLVMTypeRef, captures.count + 1);
  for (int i = 0; i < captures.count; i++) fields[i] = LLVMTypeOf(captures.items[i]);
  LLVMTypeRef type = LLVMStructTypeInContext(emitter->context, fields, (unsigned)captures.count, false);
  load_captures(emitter, outline.function, captures, type);
  separate_debug_info(outline.function);

  emitter->function = outline.parent;
  LLVMPositionBuilderAtEnd(builder, outline.resume);
  LLVMSetCurrentDebugLocation2(builder, outline.location);
  Value frame =
      build_local(emitter, type, (int)LLVMPreferredAlignmentOfType(LLVMGetModuleDataLayout(emitter->module), type));
  /* Frames that are not alive together share their stack slot. */
  build_lifetime_start(emitter->builder, frame);
  for (int i = 0; i < captures.count; i++)
    LLVMBuildStore(builder, captures.items[i], LLVMBuildStructGEP2(builder, type, frame, (unsigned)i, ""));
  return frame;
}
