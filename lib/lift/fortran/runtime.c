/* Writes the calls of flang's run-time library that move arrays as plain loops and allocations.
 *
 * Each expansion means the same as its call, for all operands: what it does not cover still goes to the library.
 *
 *   if (usually(the plain case)) { loops } else { the call, on copies of the local descriptors }
 *
 * The copies let SROA dissolve the descriptors, and so decide most of these branches. */
#include "editor.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_OPERANDS_OF_CALL = 8, STATUS_NO_MEMORY = 19 };

/* One call on its way out. Its first two operands may be descriptors. */
typedef struct {
  const Editor *editor;
  LLVMBuilderRef builder;
  Value call;
  int ranks[2]; /* -1 for an operand that is none. */
  Descriptor first, second;
  LLVMTypeRef element;
  int type_code;
  LLVMBasicBlockRef unusual, done;
  Value result; /* A local that holds the call's result, if it has one. */
} CallSite;

static Value operand(const CallSite *site, int index) { return LLVMGetOperand(site->call, (unsigned)index); }

static int64_t bytes_of_type(const CallSite *site, LLVMTypeRef type) {
  return (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(site->editor->module), type);
}

static int64_t element_bytes(const CallSite *site) { return bytes_of_type(site, site->element); }

/* A complex number is an array of two reals. */
static LLVMTypeRef scalar_of(LLVMTypeRef element) {
  return LLVMGetTypeKind(element) == LLVMArrayTypeKind ? LLVMGetElementType(element) : element;
}

/* Goes on in a new block if the condition holds, and else in `otherwise`. */
static void continue_if(const CallSite *site, Value condition, LLVMBasicBlockRef otherwise) {
  LLVMBasicBlockRef next = append_block(site->editor);
  LLVMBuildCondBr(site->builder, condition, next, otherwise);
  LLVMPositionBuilderAtEnd(site->builder, next);
}

static Value usually(const CallSite *site, Value condition) {
  return call_marker(site->editor, USUALLY, site->editor->boolean, &condition, 1);
}

static void only_if(const CallSite *site, Value condition) {
  continue_if(site, usually(site, condition), site->unusual);
}

static void only_if_equal(const CallSite *site, Value value, int64_t number) {
  only_if(site, build_equal(site->editor, value, number));
}

static void finish_with(const CallSite *site, Value result) {
  if (site->result) LLVMBuildStore(site->builder, result, site->result);
  LLVMBuildBr(site->builder, site->done);
}

static void finish(const CallSite *site) {
  finish_with(site, site->result ? LLVMConstNull(LLVMTypeOf(site->call)) : NULL);
}

static Value copy_of(const CallSite *site, const Descriptor *descriptor) {
  Value local = entry_local(site->editor, descriptor_type(site->editor, descriptor->rank));
  store_descriptor(site->editor, local, descriptor);
  return local;
}

/* Makes the call, with other first operands where they are not null. */
static Value call_library(const CallSite *site, const Value replacements[2]) {
  Value call = LLVMInstructionClone(site->call);
  for (unsigned i = 0; i < 2; i++)
    if (replacements[i]) LLVMSetOperand(call, i, replacements[i]);
  LLVMSetTailCall(call, false);
  LLVMTypeKind kind = site->element ? LLVMGetTypeKind(scalar_of(site->element)) : LLVMVoidTypeKind;
  if (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
    LLVMSetMetadata(call, LLVMGetMDKindIDInContext(site->editor->context, "tbaa", strlen("tbaa")),
                    unrelated_access_tag(site->editor->context, MOVES_REALS));
  LLVMInsertIntoBuilder(site->builder, call);
  return call;
}

static void build_unusual_case(const CallSite *site) {
  Value copies[2] = {0};
  LLVMPositionBuilderAtEnd(site->builder, site->unusual);
  for (int i = 0; i < 2; i++)
    if (site->ranks[i] >= 0 && LLVMIsAAllocaInst(underlying_object(operand(site, i))))
      copies[i] =
          i && operand(site, 0) == operand(site, 1) ? copies[0] : copy_of(site, i ? &site->second : &site->first);
  Value result = call_library(site, copies);
  for (int i = 0; i < 2; i++) {
    if (!copies[i]) continue;
    Descriptor changed = load_descriptor(site->editor, copies[i], site->ranks[i]);
    store_descriptor(site->editor, operand(site, i), &changed);
  }
  finish_with(site, result);
}

/* ---- Arrays ---- */

static Value larger(const CallSite *site, Value value, int64_t least) {
  Value is_positive = LLVMBuildICmp(site->builder, LLVMIntSGT, value, as_index(site->editor, 0), "");
  return LLVMBuildSelect(site->builder, is_positive, value, as_index(site->editor, least), "");
}

/* The bounds that the library gives to a dimension: an empty one starts at 1. */
static Dimension bounds(const CallSite *site, Value lower, Value extent) {
  Value has_elements = LLVMBuildICmp(site->builder, LLVMIntSGT, extent, as_index(site->editor, 0), "");
  return (Dimension){LLVMBuildSelect(site->builder, has_elements, lower, as_index(site->editor, 1), ""),
                     larger(site, extent, 0), as_index(site->editor, 0)};
}

/* Gives the descriptor contiguous storage for its extents. The base is null if there is none to be had. */
static void allocate(const CallSite *site, Descriptor *array) {
  Value bytes = array->element_bytes;
  for (int d = 0; d < array->rank; d++) {
    array->dimensions[d].stride = bytes;
    bytes = LLVMBuildMul(site->builder, bytes, array->dimensions[d].extent, "");
  }
  Value size =
      LLVMBuildSelect(site->builder, build_equal(site->editor, bytes, 0), as_index(site->editor, 1), bytes, "");
  array->base = call_named(site->editor, "malloc", site->editor->pointer, &size, 1);
}

static void release(const CallSite *site, Value base) {
  call_named(site->editor, "free", LLVMVoidTypeInContext(site->editor->context), &base, 1);
}

/* A copy of the descriptor, for an array that no machine has room for. */
static Value too_large(const CallSite *site, Descriptor array) {
  array.element_bytes = as_index(site->editor, (int64_t)1 << 62);
  for (int d = 0; d < array.rank; d++) array.dimensions[d].extent = as_index(site->editor, 1);
  return copy_of(site, &array);
}

/* Without memory the library ends the program, in its own words. So it is asked for what it cannot allocate either. */
static void end_if_null(const CallSite *site, Value base) {
  LLVMBasicBlockRef failure = append_block(site->editor);
  continue_if(site, LLVMBuildIsNotNull(site->builder, base, ""), failure);
  LLVMBasicBlockRef next = LLVMGetInsertBlock(site->builder);
  LLVMPositionBuilderAtEnd(site->builder, failure);
  Descriptor first = site->first;
  first.base = LLVMConstNull(site->editor->pointer);
  Value requests[] = {too_large(site, first), site->ranks[1] >= 0 ? too_large(site, site->second) : NULL};
  call_library(site, requests);
  call_named(site->editor, "llvm.trap", LLVMVoidTypeInContext(site->editor->context), NULL, 0);
  LLVMBuildUnreachable(site->builder);
  LLVMPositionBuilderAtEnd(site->builder, next);
}

/* Copies the elements in the first `rank` dimensions of `to`. A scalar `from` goes to all of them. */
static void copy_part(const CallSite *site, const Descriptor *to, const Descriptor *from, int rank, Value target,
                      Value source) {
  const Editor *editor = site->editor;
  LLVMBuilderRef builder = site->builder;
  if (!rank) {
    /* The library copies bytes, so nothing is known of the alignment. */
    LLVMTypeRef type = scalar_of(site->element);
    for (int64_t at = 0; at < element_bytes(site); at += bytes_of_type(site, type)) {
      Value element = LLVMBuildLoad2(builder, type, bytes_after(editor, source, as_index(editor, at)), "");
      LLVMSetAlignment(element, 1);
      LLVMSetAlignment(LLVMBuildStore(builder, element, bytes_after(editor, target, as_index(editor, at))), 1);
    }
    return;
  }
  int d = rank - 1;
  LLVMBasicBlockRef edges[] = {LLVMGetInsertBlock(builder), NULL}, header = append_block(editor),
                    after = append_block(editor);
  LLVMBuildBr(builder, header);
  LLVMPositionBuilderAtEnd(builder, header);
  Value counter = LLVMBuildPhi(builder, editor->index, "");
  continue_if(site, LLVMBuildICmp(builder, LLVMIntSLT, counter, to->dimensions[d].extent, ""), after);
  target = bytes_after(editor, target, LLVMBuildNSWMul(builder, counter, to->dimensions[d].stride, ""));
  if (from->rank)
    source = bytes_after(editor, source, LLVMBuildNSWMul(builder, counter, from->dimensions[d].stride, ""));
  copy_part(site, to, from, d, target, source);
  Value values[] = {as_index(editor, 0), LLVMBuildNSWAdd(builder, counter, as_index(editor, 1), "")};
  edges[1] = LLVMGetInsertBlock(builder);
  LLVMAddIncoming(counter, values, edges, 2);
  LLVMBuildBr(builder, header);
  LLVMPositionBuilderAtEnd(builder, after);
}

static void copy_array(const CallSite *site, const Descriptor *to, const Descriptor *from) {
  copy_part(site, to, from, to->rank, to->base, from->base);
}

/* Goes on only for numbers or logicals of the likely type, whose size the descriptor then has as a constant. */
static Descriptor plain_array(const CallSite *site, Descriptor array) {
  only_if_equal(site, array.extra, 0);
  only_if_equal(site, array.type, site->type_code);
  only_if_equal(site, array.element_bytes, element_bytes(site));
  array.element_bytes = as_index(site->editor, element_bytes(site));
  return array;
}

static void only_if_conforming(const CallSite *site, const Descriptor *a, const Descriptor *b) {
  for (int d = 0; d < b->rank; d++)
    only_if(site, LLVMBuildICmp(site->builder, LLVMIntEQ, a->dimensions[d].extent, b->dimensions[d].extent, ""));
}

static void only_if_unallocated(const CallSite *site) {
  only_if_equal(site, site->first.attribute, ATTRIBUTE_ALLOCATABLE);
  only_if_equal(site, site->first.extra, 0);
  only_if_equal(site, site->first.base, 0);
}

/* ---- The functions ---- */

/* Whether all of the first array, which must run upward, lies before the second. */
static Value ends_before(const CallSite *site, const Descriptor *first, const Descriptor *second) {
  LLVMBuilderRef builder = site->builder;
  const Editor *editor = site->editor;
  Value end =
      LLVMBuildAdd(builder, LLVMBuildPtrToInt(builder, first->base, editor->index, ""), first->element_bytes, "");
  for (int d = 0; d < first->rank; d++) {
    Dimension dimension = first->dimensions[d];
    only_if(site, LLVMBuildICmp(builder, LLVMIntSGE, dimension.stride, as_index(editor, 0), ""));
    Value last = LLVMBuildSub(builder, dimension.extent, as_index(editor, 1), "");
    end = LLVMBuildAdd(builder, end, LLVMBuildMul(builder, last, dimension.stride, ""), "");
  }
  return LLVMBuildICmp(builder, LLVMIntULE, end, LLVMBuildPtrToInt(builder, second->base, editor->index, ""), "");
}

static void only_if_apart(const CallSite *site, const Descriptor *to, const Descriptor *from) {
  LLVMBasicBlockRef apart = append_block(site->editor), unknown = append_block(site->editor);
  Value is_apart = call_marker(site->editor, APART, site->editor->boolean, (Value[]){to->base, from->base}, 2);
  LLVMBuildCondBr(site->builder, is_apart, apart, unknown);
  LLVMPositionBuilderAtEnd(site->builder, unknown);
  Value is_below = ends_before(site, to, from), is_above = ends_before(site, from, to);
  only_if(site, LLVMBuildOr(site->builder, is_below, is_above, ""));
  LLVMBuildBr(site->builder, apart);
  LLVMPositionBuilderAtEnd(site->builder, apart);
}

/* Sections of one array may overlap, so all elements are read before any is written. */
static void assign_if_shared(const CallSite *site, const Descriptor *to, const Descriptor *from) {
  LLVMBasicBlockRef other = append_block(site->editor);
  continue_if(site, call_marker(site->editor, SHARED, site->editor->boolean, (Value[]){to->base, from->base}, 2),
              other);
  Descriptor temporary = *from;
  allocate(site, &temporary);
  continue_if(site, LLVMBuildIsNotNull(site->builder, temporary.base, ""), site->unusual);
  copy_array(site, &temporary, from);
  copy_array(site, to, &temporary);
  release(site, temporary.base);
  finish(site);
  LLVMPositionBuilderAtEnd(site->builder, other);
}

static void assign_to_allocated(const CallSite *site, Descriptor to, const Descriptor *from) {
  only_if_conforming(site, &to, from);
  assign_if_shared(site, &to, from);
  only_if_apart(site, &to, from);
  if (LLVMIsAAllocaInst(underlying_object(operand(site, 0)))) {
    LLVMBasicBlockRef allocatable = append_block(site->editor);
    continue_if(site, LLVMBuildNot(site->builder, build_equal(site->editor, to.attribute, ATTRIBUTE_ALLOCATABLE), ""),
                allocatable);
    copy_array(site, &to, from);
    finish(site);
    LLVMPositionBuilderAtEnd(site->builder, allocatable);
  }
  /* Other statements address an allocatable by its extents, and this one should look alike. A section may have gaps. */
  Value bytes = to.element_bytes;
  for (int d = 0; d < to.rank; d++) {
    Dimension *dimension = &to.dimensions[d];
    only_if(site, LLVMBuildICmp(site->builder, LLVMIntEQ, dimension->stride, bytes, ""));
    dimension->stride = bytes;
    bytes = LLVMBuildMul(site->builder, bytes, dimension->extent, "");
    if (from->rank) dimension->extent = from->dimensions[d].extent;
  }
  copy_array(site, &to, from);
  finish(site);
}

static void expand_assign(const CallSite *site) {
  Descriptor to = plain_array(site, site->first), from = plain_array(site, site->second);
  LLVMBasicBlockRef unallocated = append_block(site->editor);
  continue_if(site, usually(site, LLVMBuildIsNotNull(site->builder, to.base, "")), unallocated);
  assign_to_allocated(site, to, &from);
  LLVMPositionBuilderAtEnd(site->builder, unallocated);
  if (!from.rank) {
    LLVMBuildBr(site->builder, site->unusual);
    return;
  }
  only_if_equal(site, to.attribute, ATTRIBUTE_ALLOCATABLE);
  for (int d = 0; d < to.rank; d++)
    to.dimensions[d] = bounds(site, from.dimensions[d].lower, from.dimensions[d].extent);
  allocate(site, &to);
  end_if_null(site, to.base);
  store_descriptor(site->editor, operand(site, 0), &to);
  copy_array(site, &to, &from);
  finish(site);
}

static void expand_set_bounds(const CallSite *site) {
  only_if_unallocated(site);
  Descriptor array = site->first;
  Dimension *dimension = &array.dimensions[LLVMConstIntGetZExtValue(operand(site, 1))];
  Value lower = operand(site, 2), upper = operand(site, 3), one = as_index(site->editor, 1);
  Dimension set =
      bounds(site, lower, LLVMBuildAdd(site->builder, LLVMBuildSub(site->builder, upper, lower, ""), one, ""));
  *dimension = (Dimension){set.lower, set.extent, dimension->stride};
  store_descriptor(site->editor, operand(site, 0), &array);
  finish(site);
}

static void expand_apply_mold(const CallSite *site) {
  only_if_unallocated(site);
  Descriptor array = plain_array(site, site->first), mold = plain_array(site, site->second);
  for (int d = 0; d < mold.rank; d++) array.dimensions[d] = mold.dimensions[d];
  store_descriptor(site->editor, operand(site, 0), &array);
  finish(site);
}

/* Both forms have STAT= as their third operand, and ERRMSG= as their fourth. */
static void expand_allocate(const CallSite *site) {
  bool has_source = site->ranks[1] >= 0;
  only_if_unallocated(site);
  only_if_equal(site, operand(site, 3), 0);
  Descriptor array = has_source ? plain_array(site, site->first) : site->first, source = {0};
  if (has_source) {
    source = plain_array(site, site->second);
    only_if_conforming(site, &array, &source);
  }
  allocate(site, &array);
  if (LLVMIsNull(operand(site, 2))) end_if_null(site, array.base);
  store_descriptor(site->editor, operand(site, 0), &array);
  LLVMBasicBlockRef failure = append_block(site->editor);
  continue_if(site, LLVMBuildIsNotNull(site->builder, array.base, ""), failure);
  if (has_source) copy_array(site, &array, &source);
  finish(site);
  LLVMPositionBuilderAtEnd(site->builder, failure);
  finish_with(site, LLVMConstInt(LLVMTypeOf(site->call), STATUS_NO_MEMORY, false));
}

static void release_operand(const CallSite *site, int index, Descriptor array) {
  release(site, array.base);
  array.base = LLVMConstNull(site->editor->pointer);
  store_descriptor(site->editor, operand(site, index), &array);
  finish(site);
}

static void expand_deallocate(const CallSite *site) {
  only_if_equal(site, site->first.attribute, ATTRIBUTE_ALLOCATABLE);
  only_if_equal(site, site->first.extra, 0);
  only_if(site, LLVMBuildIsNotNull(site->builder, site->first.base, ""));
  release_operand(site, 0, site->first);
}

static void expand_is_contiguous(const CallSite *site) {
  LLVMBuilderRef builder = site->builder;
  Value bytes = site->first.element_bytes, has_no_gaps = LLVMConstInt(site->editor->boolean, 1, false);
  for (int d = 0; d < site->first.rank; d++) {
    Dimension dimension = site->first.dimensions[d];
    Value is_next = LLVMBuildICmp(builder, LLVMIntEQ, dimension.stride, bytes, "");
    Value is_dense = LLVMBuildOr(builder, is_next, build_equal(site->editor, dimension.extent, 1), "");
    has_no_gaps = LLVMBuildAnd(builder, has_no_gaps, is_dense, "");
    bytes = LLVMBuildMul(builder, bytes, dimension.extent, "");
  }
  finish_with(site, LLVMBuildOr(builder, has_no_gaps, build_equal(site->editor, bytes, 0), ""));
}

/* The library does not test this allocation either. */
static void expand_copy_in(const CallSite *site) {
  Descriptor variable = plain_array(site, site->second), temporary = variable;
  temporary.attribute = LLVMConstInt(site->editor->byte, ATTRIBUTE_ALLOCATABLE, false);
  allocate(site, &temporary);
  store_descriptor(site->editor, operand(site, 0), &temporary);
  copy_array(site, &temporary, &variable);
  finish(site);
}

static void expand_copy_out(const CallSite *site) {
  Descriptor temporary = plain_array(site, site->second);
  if (site->ranks[0] >= 0) {
    Descriptor variable = plain_array(site, site->first);
    only_if_conforming(site, &variable, &temporary);
    copy_array(site, &variable, &temporary);
  }
  release_operand(site, 1, temporary);
}

static void expand_spread(const CallSite *site) {
  Descriptor source = plain_array(site, site->second), result = source, view = source;
  int along = (int)LLVMConstIntGetZExtValue(operand(site, 2)) - 1;
  result.rank = view.rank = source.rank + 1;
  result.stored_rank = LLVMConstInt(site->editor->byte, (uint64_t)result.rank, false);
  result.attribute = LLVMConstInt(site->editor->byte, ATTRIBUTE_ALLOCATABLE, false);
  for (int d = 0; d < result.rank; d++) {
    view.dimensions[d] = d == along ? (Dimension){NULL, operand(site, 3), as_index(site->editor, 0)}
                                    : source.dimensions[d - (d > along)];
    result.dimensions[d] = bounds(site, as_index(site->editor, 1), view.dimensions[d].extent);
  }
  allocate(site, &result);
  end_if_null(site, result.base);
  store_descriptor(site->editor, operand(site, 0), &result);
  copy_array(site, &result, &view);
  finish(site);
}

/* ---- Which calls can be expanded ---- */

static bool has_one_array(const CallSite *site) { return site->ranks[0] > 0; }

/* Whether an array that outlives the call is allocated differs from call to call, so there is no usual case. */
static bool has_local_array(const CallSite *site) {
  return has_one_array(site) && LLVMIsAAllocaInst(underlying_object(operand(site, 0)));
}

static bool has_dimension(const CallSite *site) {
  return has_local_array(site) && LLVMIsAConstantInt(operand(site, 1)) &&
         (int64_t)LLVMConstIntGetZExtValue(operand(site, 1)) < site->ranks[0];
}

static bool has_like_arrays(const CallSite *site) {
  return site->element && site->ranks[0] > 0 && site->ranks[1] == site->ranks[0];
}

static bool has_array_and_source(const CallSite *site) {
  return has_like_arrays(site) || (site->element && site->ranks[0] > 0 && !site->ranks[1]);
}

static bool has_mold(const CallSite *site) {
  return has_local_array(site) && has_like_arrays(site) && is_number(operand(site, 2), site->ranks[0]);
}

static bool can_allocate(const CallSite *site) { return has_local_array(site) && LLVMIsAConstantInt(operand(site, 2)); }

static bool can_allocate_from(const CallSite *site) { return can_allocate(site) && has_array_and_source(site); }

static bool can_copy_out(const CallSite *site) {
  return has_like_arrays(site) || (site->element && LLVMIsNull(operand(site, 0)) && site->ranks[1] > 0);
}

static bool can_spread(const CallSite *site) {
  int64_t along = LLVMIsAConstantInt(operand(site, 2)) ? LLVMConstIntGetSExtValue(operand(site, 2)) : 0;
  return site->element && site->ranks[1] >= 0 && site->ranks[0] == site->ranks[1] + 1 && along >= 1 &&
         along <= site->ranks[0];
}

typedef struct {
  const char *name;
  const char *prototype; /* The result and the parameters: void, pointer, bool, int or long. */
  int descriptors;
  bool (*applies)(const CallSite *);
  void (*expand)(const CallSite *);
} RuntimeFunction;

static const RuntimeFunction functions[] = {
    {"Assign", "vpppi", 2, has_array_and_source, expand_assign},
    {"AssignTemporary", "vpppi", 2, has_array_and_source, expand_assign},
    {"AllocatableSetBounds", "vpill", 1, has_dimension, expand_set_bounds},
    {"AllocatableApplyMold", "vppi", 2, has_mold, expand_apply_mold},
    {"AllocatableAllocate", "ippbppip", 1, can_allocate, expand_allocate},
    {"AllocatableAllocateSource", "ippbppi", 2, can_allocate_from, expand_allocate},
    {"AllocatableDeallocate", "ipbppi", 1, has_local_array, expand_deallocate},
    {"IsContiguous", "bp", 1, has_one_array, expand_is_contiguous},
    {"CopyInAssign", "vpppi", 2, has_like_arrays, expand_copy_in},
    {"CopyOutAssign", "vpppi", 2, can_copy_out, expand_copy_out},
    {"Spread", "vppilpi", 2, can_spread, expand_spread},
};

static char letter_of(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind != LLVMIntegerTypeKind) return kind == LLVMVoidTypeKind ? 'v' : kind == LLVMPointerTypeKind ? 'p' : '?';
  unsigned bits = LLVMGetIntTypeWidth(type);
  return bits == 1 ? 'b' : bits == 32 ? 'i' : bits == 64 ? 'l' : '?';
}

static const RuntimeFunction *runtime_function(Value call) {
  static const char prefix[] = "_FortranA";
  const char *name = callee_name(call);
  if (strncmp(name, prefix, strlen(prefix)) != 0 || !LLVMIsACallInst(call) ||
      !LLVMIsDeclaration(LLVMGetCalledValue(call)) || LLVMGetNumArgOperands(call) > MAX_OPERANDS_OF_CALL)
    return NULL;
  char prototype[MAX_OPERANDS_OF_CALL + 2] = {letter_of(LLVMTypeOf(call))};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    prototype[i + 1] = letter_of(LLVMTypeOf(LLVMGetOperand(call, i)));
  for (int i = 0; i < LENGTH(functions); i++)
    if (!strcmp(name + strlen(prefix), functions[i].name) && !strcmp(prototype, functions[i].prototype))
      return &functions[i];
  return NULL;
}

bool is_array_runtime_call(Value call) { return runtime_function(call) != NULL; }

static CallSite examine(const Editor *editor, Value call, const RuntimeFunction *function) {
  CallSite site = {editor, editor->builder, call, .ranks = {-1, -1}};
  for (int i = function->descriptors - 1; i >= 0; i--) {
    if (LLVMIsNull(operand(&site, i))) continue;
    site.ranks[i] = descriptor_rank(editor, operand(&site, i));
    if (!site.type_code) site.type_code = likely_type_code(editor, operand(&site, i));
  }
  /* An allocatable dummy shows no type, but Fortran assigns to it only arrays of its own rank. */
  if (!strcmp(function->name, "Assign") && LLVMIsAArgument(operand(&site, 0)) && site.ranks[1] > 0)
    site.ranks[0] = site.ranks[1];
  site.element = element_type(editor, site.type_code);
  return site;
}

static void expand(CallSite *site, const RuntimeFunction *function) {
  const Editor *editor = site->editor;
  LLVMTypeRef type = LLVMTypeOf(site->call);
  LLVMBasicBlockRef before = LLVMGetInstructionParent(site->call);
  site->done = split_block_before(site->call);
  site->unusual = append_block(editor);
  site->result = LLVMGetTypeKind(type) == LLVMVoidTypeKind ? NULL : entry_local(editor, type);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
  LLVMPositionBuilderAtEnd(site->builder, before);
  LLVMSetCurrentDebugLocation2(site->builder, LLVMInstructionGetDebugLoc(site->call));
  for (int i = 0; i < 2; i++) {
    Descriptor *descriptor = i ? &site->second : &site->first;
    if (site->ranks[i] >= 0) *descriptor = load_descriptor(editor, operand(site, i), site->ranks[i]);
  }
  function->expand(site);
  build_unusual_case(site);
  LLVMPositionBuilderBefore(site->builder, site->call);
  replace_instruction(site->call, site->result ? LLVMBuildLoad2(site->builder, type, site->result, "") : NULL);
}

bool expand_runtime_calls(const Editor *editor) {
  Value source = scratch_source(editor->scratch);
  if (!may_call(source, "malloc") || !may_call(source, "free")) return false;
  ValueList calls = instructions_where(editor, is_array_runtime_call);
  VEC(CallSite) sites = {0};
  EACH(call, calls) PUSH(editor->arena, sites, examine(editor, call, runtime_function(call)));
  bool has_status = false;
  EACH(site, sites) {
    const RuntimeFunction *function = runtime_function(site.call);
    if (!function->applies(&site)) continue;
    has_status |= function->expand == expand_allocate && !LLVMIsNull(operand(&site, 2));
    expand(&site, function);
  }
  return has_status;
}
