/* Conveniences over LLVM's instruction builder. */
#include "instance.h"

LLVMTypeRef llvm_type(Emitter *emitter, Type type) {
  if (type.kind == TYPE_INTEGER) return LLVMIntTypeInContext(emitter->context, (unsigned)type.bits);
  if (type.kind == TYPE_POINTER) return emitter->pointer;
  return type.bits == 32 ? LLVMFloatTypeInContext(emitter->context) : LLVMDoubleTypeInContext(emitter->context);
}

Value index_constant(Emitter *emitter, int64_t value) { return LLVMConstInt(emitter->index, (uint64_t)value, true); }

Value bool_constant(Emitter *emitter, bool value) { return LLVMConstInt(emitter->boolean, value, false); }

LLVMBasicBlockRef new_block(Emitter *emitter, const char *name) {
  LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(emitter->context, emitter->function, name);
  PUSH(emitter->arena, emitter->blocks, block);
  return block;
}

LLVMBasicBlockRef current_block(Emitter *emitter) { return LLVMGetInsertBlock(emitter->builder); }

void continue_in(Emitter *emitter, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef current = current_block(emitter);
  if (current && !LLVMGetBasicBlockTerminator(current)) LLVMBuildBr(emitter->builder, block);
  if (current && LLVMGetBasicBlockParent(current) == LLVMGetBasicBlockParent(block))
    LLVMMoveBasicBlockAfter(block, current);
  LLVMPositionBuilderAtEnd(emitter->builder, block);
}

void continue_if(Emitter *emitter, Value condition, LLVMBasicBlockRef otherwise) {
  if (condition == bool_constant(emitter, true)) return;
  LLVMBasicBlockRef next = new_block(emitter, "sluice.then");
  LLVMBuildCondBr(emitter->builder, condition, next, otherwise);
  continue_in(emitter, next);
}

void expect_successor(Emitter *emitter, LLVMBasicBlockRef block, int successor) {
  LLVMTypeRef weight = LLVMInt32TypeInContext(emitter->context);
  LLVMMetadataRef weights[] = {LLVMMDStringInContext2(emitter->context, "branch_weights", strlen("branch_weights")),
                               LLVMValueAsMetadata(LLVMConstInt(weight, successor ? 1 : 31, false)),
                               LLVMValueAsMetadata(LLVMConstInt(weight, successor ? 1000 : 1, false))};
  set_metadata(emitter, LLVMGetBasicBlockTerminator(block), "prof",
               LLVMMetadataAsValue(emitter->context, LLVMMDNodeInContext2(emitter->context, weights, LENGTH(weights))));
}

void continue_mostly_if(Emitter *emitter, Value condition, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef before = current_block(emitter);
  continue_if(emitter, condition, otherwise);
  if (before != current_block(emitter)) expect_successor(emitter, before, 0);
}

Value build_phi(Emitter *emitter, Value a, LLVMBasicBlockRef from_a, Value b, LLVMBasicBlockRef from_b) {
  Value phi = LLVMBuildPhi(emitter->builder, LLVMTypeOf(a), "");
  LLVMAddIncoming(phi, (Value[]){a, b}, (LLVMBasicBlockRef[]){from_a, from_b}, b ? 2 : 1);
  return phi;
}

Value build_local(Emitter *emitter, LLVMTypeRef type, int alignment) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(emitter->function);
  LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  Value local = LLVMBuildAlloca(builder, type, "sluice.local");
  LLVMSetAlignment(local, (unsigned)alignment);
  LLVMDisposeBuilder(builder);
  return local;
}

Value build_offset(Emitter *emitter, Value pointer, Value bytes) {
  return LLVMBuildGEP2(emitter->builder, LLVMInt8TypeInContext(emitter->context), pointer, &bytes, 1, "");
}

Value build_splat(Emitter *emitter, Value value, int width) {
  if (is_vector(value)) return value;
  LLVMTypeRef type = LLVMVectorType(LLVMTypeOf(value), (unsigned)width);
  Value first = LLVMBuildInsertElement(emitter->builder, LLVMGetPoison(type), value, index_constant(emitter, 0), "");
  Value zeros = LLVMConstNull(LLVMVectorType(LLVMInt32TypeInContext(emitter->context), (unsigned)width));
  return LLVMBuildShuffleVector(emitter->builder, first, LLVMGetPoison(type), zeros, "");
}

Value build_and(Emitter *emitter, Value a, Value b) {
  if (!a || a == bool_constant(emitter, true)) return b ? b : a;
  if (!b || b == bool_constant(emitter, true)) return a;
  if (is_vector(a) != is_vector(b)) {
    int width = (int)LLVMGetVectorSize(LLVMTypeOf(is_vector(a) ? a : b));
    a = build_splat(emitter, a, width);
    b = build_splat(emitter, b, width);
  }
  /* Where `a` is false, `b` may be poison. */
  return LLVMBuildSelect(emitter->builder, a, b, LLVMConstNull(LLVMTypeOf(b)), "");
}

Value build_any(Emitter *emitter, Value mask) {
  if (!is_vector(mask)) return mask;
  return call_intrinsic(emitter, "llvm.vector.reduce.or", (LLVMTypeRef[]){LLVMTypeOf(mask)}, 1, &mask, 1);
}

Value build_compare(Emitter *emitter, LLVMIntPredicate predicate, Value a, Value b) {
  return LLVMBuildICmp(emitter->builder, predicate, a, b, "");
}

Value build_in_one_page(Emitter *emitter, Value a, Value b) {
  enum { SMALLEST_PAGE = 4096 };
  return build_compare(emitter, LLVMIntULT, LLVMBuildXor(emitter->builder, a, b, ""),
                       index_constant(emitter, SMALLEST_PAGE));
}

Value build_extremum(Emitter *emitter, bool is_max, Value a, Value b) {
  if (LLVMIsAConstantInt(a) && LLVMIsAConstantInt(b))
    return (LLVMConstIntGetSExtValue(a) > LLVMConstIntGetSExtValue(b)) == is_max ? a : b;
  return call_intrinsic(emitter, is_max ? "llvm.smax" : "llvm.smin", (LLVMTypeRef[]){LLVMTypeOf(a)}, 1, (Value[]){a, b},
                        2);
}

Value call_intrinsic(Emitter *emitter, const char *name, LLVMTypeRef *types, int type_count, Value *arguments,
                     int count) {
  Value callee = LLVMGetIntrinsicDeclaration(emitter->module, LLVMLookupIntrinsicID(name, strlen(name)), types,
                                             (size_t)type_count);
  return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(callee), callee, arguments, (unsigned)count, "");
}

void add_attribute(Emitter *emitter, Value target, unsigned index, const char *name, uint64_t value) {
  LLVMAttributeRef attribute =
      LLVMCreateEnumAttribute(emitter->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), value);
  (LLVMIsAFunction(target) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(target, index, attribute);
}

void set_metadata(Emitter *emitter, Value instruction, const char *kind, Value node) {
  if (node)
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(emitter->context, kind, (unsigned)strlen(kind)), node);
}

LLVMMetadataRef named_node(Emitter *emitter, const char *name, LLVMMetadataRef operand) {
  LLVMMetadataRef operands[] = {LLVMMDStringInContext2(emitter->context, name, strlen(name)), operand};
  return LLVMMDNodeInContext2(emitter->context, operands, operand ? 2 : 1);
}

void set_location(Emitter *emitter, Handle location) {
  if (location && LLVMGetSubprogram(emitter->function)) LLVMSetCurrentDebugLocation2(emitter->builder, location);
}

OpenLoop open_loop(Emitter *emitter, Value low, Value high, Value step) {
  OpenLoop loop = {.high = high, step, new_block(emitter, "sluice.loop"), new_block(emitter, "sluice.after")};
  if (high) continue_if(emitter, build_compare(emitter, LLVMIntSLE, low, high), loop.after);
  LLVMBasicBlockRef before = current_block(emitter);
  continue_in(emitter, loop.header);
  loop.counter = build_phi(emitter, low, before, NULL, NULL);
  return loop;
}

void close_loop(Emitter *emitter, OpenLoop loop, LLVMMetadataRef *properties, int count) {
  Value next = LLVMBuildNSWAdd(emitter->builder, loop.counter, loop.step, "");
  LLVMAddIncoming(loop.counter, &next, (LLVMBasicBlockRef[]){current_block(emitter)}, 1);
  Value goes_on = loop.high ? build_compare(emitter, LLVMIntSLE, next, loop.high) : bool_constant(emitter, true);
  Value branch = LLVMBuildCondBr(emitter->builder, goes_on, loop.header, loop.after);
  LLVMMetadataRef all[8] = {named_node(emitter, LOOP_DONE, NULL), named_node(emitter, "llvm.loop.mustprogress", NULL)};
  for (int i = 0; i < count; i++) all[2 + i] = properties[i];
  set_metadata(emitter, branch, "llvm.loop",
               LLVMMetadataAsValue(emitter->context, self_referential_node(emitter->context, all, 2 + count)));
  continue_in(emitter, loop.after);
}
