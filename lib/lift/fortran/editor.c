/* Small helpers for building IR in the scratch copy. */
#include "editor.h"

static void release_builder(void *builder) { LLVMDisposeBuilder(builder); }

Editor editor_of_types(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  return (Editor){.module = module,
                  .context = context,
                  .index = LLVMInt64TypeInContext(context),
                  .boolean = LLVMInt1TypeInContext(context),
                  .byte = LLVMInt8TypeInContext(context),
                  .pointer = LLVMPointerTypeInContext(context, 0)};
}

Editor editor_create(Arena *arena, Scratch *scratch) {
  Editor editor = editor_of_types(LLVMGetGlobalParent(scratch_function(scratch)));
  editor.arena = arena;
  editor.scratch = scratch;
  editor.function = scratch_function(scratch);
  editor.builder = arena_own(arena, LLVMCreateBuilderInContext(editor.context), release_builder);
  return editor;
}

ValueList instructions_where(const Editor *editor, bool (*wanted)(Value)) {
  ValueList found = {0};
  EACH_BLOCK(block, editor->function)
    EACH_INSTRUCTION(instruction, block)
      if (wanted(instruction)) PUSH(editor->arena, found, instruction);
  return found;
}

ValueList calls_of(const Editor *editor, const char *name) {
  ValueList calls = instructions_where(editor, is_call), found = {0};
  EACH(call, calls)
    if (!strcmp(callee_name(call), name)) PUSH(editor->arena, found, call);
  return found;
}

void replace_instruction(Value instruction, Value replacement) {
  if (replacement) LLVMReplaceAllUsesWith(instruction, replacement);
  LLVMInstructionEraseFromParent(instruction);
}

bool is_index(Value value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == 64;
}

bool is_number(Value value, int64_t number) {
  return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 &&
         LLVMConstIntGetSExtValue(value) == number;
}

Value as_index(const Editor *editor, int64_t number) { return LLVMConstInt(editor->index, (uint64_t)number, true); }

LLVMBasicBlockRef append_block(const Editor *editor) {
  return LLVMAppendBasicBlockInContext(editor->context, editor->function, "");
}

Value entry_local(const Editor *editor, LLVMTypeRef type) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(editor->context);
  LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(editor->function);
  LLVMPositionBuilder(builder, first, LLVMGetFirstInstruction(first));
  Value local = LLVMBuildAlloca(builder, type, "");
  LLVMDisposeBuilder(builder);
  return local;
}

Value call_named(const Editor *editor, const char *name, LLVMTypeRef result, Value *arguments, int count) {
  LLVMTypeRef *types = NEW_ARRAY(editor->arena, LLVMTypeRef, count + 1);
  for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
  LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)count, false);
  Value callee = LLVMGetNamedFunction(editor->module, name);
  if (!callee) callee = LLVMAddFunction(editor->module, name, type);
  return LLVMBuildCall2(editor->builder, type, callee, arguments, (unsigned)count, "");
}

Value call_marker(const Editor *editor, const char *name, LLVMTypeRef result, Value *arguments, int count) {
  Value call = call_named(editor, name, result, arguments, count);
  make_marker(LLVMGetCalledValue(call));
  return call;
}

Value bytes_after(const Editor *editor, Value pointer, Value bytes) {
  return LLVMBuildGEP2(editor->builder, editor->byte, pointer, &bytes, 1, "");
}

Value build_equal(const Editor *editor, Value value, int64_t number) {
  Value other = number ? LLVMConstInt(LLVMTypeOf(value), (uint64_t)number, true) : LLVMConstNull(LLVMTypeOf(value));
  return LLVMBuildICmp(editor->builder, LLVMIntEQ, value, other, "");
}
