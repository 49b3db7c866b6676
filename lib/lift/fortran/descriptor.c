/* flang's array descriptors: finds them by their types, and reads and writes their fields. */
#include "editor.h"

#define DESCRIPTOR_TAG "descriptor member"

enum { HEADER_FIELDS = 7 };

bool is_fortran(Value function) {
  static const char root[] = "Flang function root";
  if (LLVMPointerSize(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function))) != 8) return false;
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(access, block)
      if (*access_root_name(access)) return !strncmp(access_root_name(access), root, strlen(root));
  return false;
}

bool is_main_program(Value function) { return !strcmp(LLVMGetValueName2(function, &(size_t){0}), "_QQmain"); }

bool is_descriptor_access(Value access) { return !strcmp(access_type_name(access), DESCRIPTOR_TAG); }

LLVMTypeRef descriptor_type(const Editor *editor, int rank) {
  LLVMTypeRef byte = editor->byte, dimensions = LLVMArrayType2(LLVMArrayType2(editor->index, 3), (uint64_t)rank);
  LLVMTypeRef fields[] = {
      editor->pointer, editor->index, LLVMInt32TypeInContext(editor->context), byte, byte, byte, byte, dimensions};
  return LLVMStructTypeInContext(editor->context, fields, HEADER_FIELDS + (rank > 0), false);
}

/* The rank of the descriptor that lies at this offset of the type, or -1. */
static int rank_within(const Editor *editor, LLVMTypeRef type, int64_t offset) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(editor->module);
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind || !LLVMTypeIsSized(type)) return -1;
  int64_t bytes = (int64_t)LLVMABISizeOfType(layout, type), rank = (bytes - AT_DIMENSIONS) / DIMENSION_BYTES;
  if (offset < 0 || offset >= bytes) return -1;
  if (!offset && rank >= 0 && rank <= FORTRAN_RANKS && type == descriptor_type(editor, (int)rank)) return (int)rank;
  unsigned field = LLVMElementAtOffset(layout, type, (uint64_t)offset);
  return rank_within(editor, LLVMStructGetTypeAtIndex(type, field),
                     offset - (int64_t)LLVMOffsetOfElement(layout, type, field));
}

/* The type of an object in which the address lies, and its offset there; or null. */
static LLVMTypeRef type_around(const Editor *editor, Value address, int64_t *offset) {
  Value root = strip_offsets(editor->module, address, offset);
  if (LLVMIsAAllocaInst(root)) return LLVMGetAllocatedType(root);
  if (LLVMIsAGlobalVariable(root)) return LLVMGlobalGetValueType(root);
  /* Elsewhere only the way to a component shows a type. */
  bool is_component = LLVMIsAGetElementPtrInst(address) && LLVMGetOperand(address, 0) == root;
  return is_component ? LLVMGetGEPSourceElementType(address) : NULL;
}

int descriptor_rank(const Editor *editor, Value address) {
  int64_t offset;
  LLVMTypeRef type = type_around(editor, address, &offset);
  return type ? rank_within(editor, type, offset) : -1;
}

bool is_local_descriptor(Value local) {
  Editor editor = editor_of_types(LLVMGetGlobalParent(function_of(local)));
  int rank = descriptor_rank(&editor, local);
  return rank >= 0 && LLVMGetAllocatedType(local) == descriptor_type(&editor, rank);
}

bool has_descriptors_in_loops(Arena *arena, Scratch *scratch) {
  Editor editor = editor_create(arena, scratch);
  ValueList accesses = instructions_where(&editor, is_descriptor_access);
  EACH(access, accesses)
    if (LLVMIsALoadInst(access) && scratch_loop_header(scratch, LLVMGetInstructionParent(access))) return true;
  ValueList calls = instructions_where(&editor, is_array_runtime_call);
  EACH(call, calls)
    if (scratch_loop_header(scratch, LLVMGetInstructionParent(call))) return true;
  return false;
}

/* The small constant that is stored or copied to this byte of the object, or 0. */
static int likely_byte(const Editor *editor, Value root, int64_t offset, int depth) {
  Value original = LLVMIsAGlobalVariable(root) ? scratch_original(editor->scratch, root) : NULL;
  Value initial = original && offset == AT_TYPE ? LLVMGetInitializer(original) : NULL;
  Value field = initial && LLVMIsAConstantStruct(initial) ? LLVMGetAggregateElement(initial, 4) : NULL;
  if (field && LLVMTypeOf(field) == editor->byte && LLVMIsAConstantInt(field))
    return (int)LLVMConstIntGetZExtValue(field);
  EACH_BLOCK(block, editor->function)
    EACH_INSTRUCTION(store, block) {
      int64_t at;
      if (!depth || !LLVMIsAStoreInst(store) || LLVMTypeOf(LLVMGetOperand(store, 0)) != editor->byte ||
          strip_offsets(editor->module, LLVMGetOperand(store, 1), &at) != root || at != offset)
        continue;
      Value value = LLVMGetOperand(store, 0);
      if (LLVMIsAPHINode(value)) value = LLVMGetIncomingValue(value, 0);
      if (LLVMIsAConstantInt(value)) return (int)LLVMConstIntGetZExtValue(value);
      if (!LLVMIsALoadInst(value)) continue;
      Value source = strip_offsets(editor->module, LLVMGetOperand(value, 0), &at);
      int found = likely_byte(editor, source, at, depth - 1);
      if (found) return found;
    }
  return 0;
}

int likely_type_code(const Editor *editor, Value address) {
  enum { FEW_COPIES = 4 };
  int64_t offset;
  Value root = strip_offsets(editor->module, address, &offset);
  return likely_byte(editor, root, offset + AT_TYPE, FEW_COPIES);
}

LLVMTypeRef element_type(const Editor *editor, int code) {
  enum { INT8 = 7, INT64 = 10, LOGICAL4 = 14, FLOAT = 27, DOUBLE = 28, FLOAT_COMPLEX = 34, DOUBLE_COMPLEX = 35 };
  if (code == FLOAT_COMPLEX || code == DOUBLE_COMPLEX)
    return LLVMArrayType2(element_type(editor, code - FLOAT_COMPLEX + FLOAT), 2);
  if (code == LOGICAL4) return LLVMInt32TypeInContext(editor->context);
  if (code >= INT8 && code <= INT64) return LLVMIntTypeInContext(editor->context, 8U << (code - INT8));
  if (code == FLOAT) return LLVMFloatTypeInContext(editor->context);
  return code == DOUBLE ? LLVMDoubleTypeInContext(editor->context) : NULL;
}

typedef struct {
  Value *value;
  LLVMTypeRef type;
  int offset;
} Field;

typedef VEC(Field) FieldList;

static FieldList fields_of(const Editor *editor, Descriptor *descriptor) {
  const Field header[] = {{&descriptor->base, editor->pointer, AT_BASE},
                          {&descriptor->element_bytes, editor->index, AT_ELEMENT_BYTES},
                          {&descriptor->version, LLVMInt32TypeInContext(editor->context), AT_VERSION},
                          {&descriptor->stored_rank, editor->byte, AT_RANK},
                          {&descriptor->type, editor->byte, AT_TYPE},
                          {&descriptor->attribute, editor->byte, AT_ATTRIBUTE},
                          {&descriptor->extra, editor->byte, AT_EXTRA}};
  FieldList fields = {0};
  for (int i = 0; i < LENGTH(header); i++) PUSH(editor->arena, fields, header[i]);
  for (int d = 0; d < descriptor->rank; d++) {
    Dimension *dimension = &descriptor->dimensions[d];
    int start = AT_DIMENSIONS + d * DIMENSION_BYTES;
    PUSH(editor->arena, fields, (Field){&dimension->lower, editor->index, start + DIMENSION_LOWER});
    PUSH(editor->arena, fields, (Field){&dimension->extent, editor->index, start + DIMENSION_EXTENT});
    PUSH(editor->arena, fields, (Field){&dimension->stride, editor->index, start + DIMENSION_STRIDE});
  }
  return fields;
}

static unsigned tag_kind(const Editor *editor) {
  return LLVMGetMDKindIDInContext(editor->context, "tbaa", strlen("tbaa"));
}

static Value field_address(const Editor *editor, Value address, Field field) {
  return field.offset ? bytes_after(editor, address, as_index(editor, field.offset)) : address;
}

static Value load_field(const Editor *editor, Value address, Field field, Value tag) {
  Value load = LLVMBuildLoad2(editor->builder, field.type, field_address(editor, address, field), "");
  LLVMSetMetadata(load, tag_kind(editor), tag);
  return load;
}

Descriptor load_descriptor(const Editor *editor, Value address, int rank) {
  Descriptor descriptor = {.rank = rank};
  FieldList fields = fields_of(editor, &descriptor);
  EACH(field, fields)
    *field.value = load_field(editor, address, field, unrelated_access_tag(editor->context, DESCRIPTOR_TAG));
  return descriptor;
}

void store_descriptor(const Editor *editor, Value address, const Descriptor *descriptor) {
  Descriptor copy = *descriptor;
  FieldList fields = fields_of(editor, &copy);
  EACH(field, fields) LLVMBuildStore(editor->builder, *field.value, field_address(editor, address, field));
}

static bool is_copy(Value call) {
  return is_call(call) && classify_call(call) == CALL_MEMCPY && is_descriptor_access(call) &&
         LLVMIsAConstantInt(LLVMGetOperand(call, 2));
}

int place_in_descriptor(const Editor *editor, Value address, int64_t beyond) {
  int64_t offset;
  LLVMTypeRef type = type_around(editor, address, &offset);
  offset += beyond;
  for (int place = 0; type && place <= offset && place < AT_DIMENSIONS + FORTRAN_RANKS * DIMENSION_BYTES; place += 8) {
    int rank = rank_within(editor, type, offset - place);
    if (rank >= 0) return place < AT_DIMENSIONS + rank * DIMENSION_BYTES ? place : -1;
  }
  return -1;
}

/* SROA has already taken some fields out of many copies. Most often it has left those between base and dimensions. */
static void unpack_copy(const Editor *editor, Value copy) {
  Value to = LLVMGetOperand(copy, 0), from = LLVMGetOperand(copy, 1);
  int64_t bytes = LLVMConstIntGetSExtValue(LLVMGetOperand(copy, 2)), end = 0;
  int start = MAX(place_in_descriptor(editor, to, 0), place_in_descriptor(editor, from, 0));
  if (start < 0 && (bytes == AT_EXTRA - AT_ELEMENT_BYTES || bytes == AT_DIMENSIONS - AT_ELEMENT_BYTES))
    start = AT_ELEMENT_BYTES;
  FieldList all = fields_of(editor, &(Descriptor){.rank = FORTRAN_RANKS}), copied = {0};
  EACH(field, all) {
    field.offset -= start;
    if (start < 0 || field.offset != end || end >= bytes) continue;
    PUSH(editor->arena, copied, field);
    end += (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(editor->module), field.type);
  }
  if (end != bytes) return;
  LLVMPositionBuilderBefore(editor->builder, copy);
  EACH(field, copied) {
    Value tag = LLVMGetMetadata(copy, tag_kind(editor)), load = load_field(editor, from, field, tag);
    Value store = LLVMBuildStore(editor->builder, load, field_address(editor, to, field));
    LLVMSetMetadata(store, tag_kind(editor), tag);
    LLVMSetAlignment(load, 1);
    LLVMSetAlignment(store, 1);
  }
  LLVMInstructionEraseFromParent(copy);
}

static bool is_extraction(Value value) { return LLVMIsAExtractValueInst(value) != NULL; }

/* flang builds a descriptor by inserting into a constant, whose fields only InstCombine would find again. */
Value inserted_value(Value extraction) {
  const unsigned *wanted = LLVMGetIndices(extraction);
  unsigned count = LLVMGetNumIndices(extraction);
  Value whole = LLVMGetOperand(extraction, 0);
  for (; LLVMIsAInsertValueInst(whole); whole = LLVMGetOperand(whole, 0)) {
    if (memcmp(LLVMGetIndices(whole), wanted, MIN(count, LLVMGetNumIndices(whole)) * sizeof *wanted) != 0) continue;
    return LLVMGetNumIndices(whole) == count ? LLVMGetOperand(whole, 1) : NULL;
  }
  for (unsigned i = 0; i < count && whole; i++)
    whole = LLVMIsAConstant(whole) ? LLVMGetAggregateElement(whole, wanted[i]) : NULL;
  return whole;
}

static bool is_choice_of_descriptors(const Editor *editor, Value phi) {
  if (!LLVMIsAPHINode(phi)) return false;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
    if (!LLVMIsAAllocaInst(LLVMGetIncomingValue(phi, i)) || descriptor_rank(editor, LLVMGetIncomingValue(phi, i)) < 0)
      return false;
  return true;
}

static bool may_change_choice(Value instruction, Value phi) {
  if (is_call(instruction)) return true;
  if (!LLVMIsAStoreInst(instruction)) return false;
  Value object = underlying_object(LLVMGetOperand(instruction, 1));
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
    if (LLVMGetIncomingValue(phi, i) == object) return true;
  return !LLVMIsAAllocaInst(object);
}

/* A choice between descriptors would keep both in memory. Its first loads become choices between their fields. */
static void unpack_choice(const Editor *editor, Value phi) {
  ValueList loads = {0};
  int64_t offset;
  for (Value next = phi; next && !may_change_choice(next, phi); next = LLVMGetNextInstruction(next))
    if (LLVMIsALoadInst(next) && strip_offsets(editor->module, LLVMGetOperand(next, 0), &offset) == phi)
      PUSH(editor->arena, loads, next);
  EACH(load, loads) {
    strip_offsets(editor->module, LLVMGetOperand(load, 0), &offset);
    LLVMPositionBuilderBefore(editor->builder, phi);
    Value merged = LLVMBuildPhi(editor->builder, LLVMTypeOf(load), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
      LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
      LLVMPositionBuilderBefore(editor->builder, LLVMGetBasicBlockTerminator(from));
      Value address = bytes_after(editor, LLVMGetIncomingValue(phi, i), as_index(editor, offset));
      Value field = LLVMBuildLoad2(editor->builder, LLVMTypeOf(load), address, "");
      LLVMAddIncoming(merged, &field, &from, 1);
    }
    replace_instruction(load, merged);
  }
}

static bool is_pointer_phi(Value value) {
  if (!LLVMIsAPHINode(value) || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind) return false;
  for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
    if (!LLVMIsABranchInst(LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(value, i)))) return false;
  return true;
}

void unpack_descriptors(Arena *arena, Scratch *scratch) {
  if (!is_fortran(scratch_source(scratch))) return;
  Editor editor = editor_create(arena, scratch);
  ValueList copies = instructions_where(&editor, is_copy), phis = instructions_where(&editor, is_pointer_phi);
  ValueList extractions = instructions_where(&editor, is_extraction);
  EACH(extraction, extractions)
    if (inserted_value(extraction)) replace_instruction(extraction, inserted_value(extraction));
  EACH(copy, copies) unpack_copy(&editor, copy);
  EACH(phi, phis)
    if (is_choice_of_descriptors(&editor, phi)) unpack_choice(&editor, phi);
  scratch_changed(scratch);
}
