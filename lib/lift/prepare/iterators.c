/* A search that remembers a pointer, as std::min_element does, remembers a subscript in its place:
 *
 *   for (best = at = first; ++at != last;)        for (best = i = 0, at = first; ++at != last; i++)
 *     if (*at < *best) best = at;            =>     if (*at < first[best]) best = i + 1;
 *
 * So does one that narrows a range, as std::lower_bound does. */
#include "prepare.h"

/* A pointer as a constant number of bytes from another. */
static Spot split_pointer(LLVMModuleRef module, LLVMValueRef pointer) {
  Spot spot = {pointer, 0};
  for (int64_t bytes; LLVMIsAGetElementPtrInst(spot.root) && !decompose_gep(module, spot.root, &bytes, NULL, NULL, 0) &&
                      bytes > INT32_MIN && bytes < INT32_MAX;
       spot.root = LLVMGetOperand(spot.root, 0))
    spot.offset += bytes;
  return spot;
}

typedef struct {
  Arena *arena;
  LLVMBuilderRef builder;
  LLVMModuleRef module;
  LLVMTypeRef index;
  LLVMValueRef root;
  int64_t step;
  bool is_in_bounds; /* The source reaches each element from the root without leaving its array. */
} Walk;

static LLVMValueRef first_after_phis(LLVMValueRef phi) {
  while (LLVMIsAPHINode(phi)) phi = LLVMGetNextInstruction(phi);
  return phi;
}

/* The subscript of a pointer at a fixed place, or null. */
static LLVMValueRef fixed_subscript(const Walk *walk, LLVMValueRef pointer) {
  Spot spot = split_pointer(walk->module, pointer);
  return spot.root == walk->root && spot.offset % walk->step == 0
             ? LLVMConstInt(walk->index, (uint64_t)(spot.offset / walk->step), true)
             : NULL;
}

static void replace_by_element(const Walk *walk, LLVMValueRef pointer, LLVMValueRef subscript);

/* The result may meet that for an empty range. */
static void convert_merge(const Walk *walk, LLVMValueRef phi, LLVMValueRef pointer, LLVMValueRef subscript) {
  unsigned count = LLVMCountIncoming(phi);
  LLVMValueRef *values = NEW_ARRAY(walk->arena, LLVMValueRef, count);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef source = LLVMGetIncomingValue(phi, i);
    if (!(values[i] = source == pointer ? subscript : fixed_subscript(walk, source))) return;
  }
  if (LLVMIsALandingPadInst(first_after_phis(phi)) || LLVMIsAFuncletPadInst(first_after_phis(phi))) return;
  LLVMPositionBuilderBefore(walk->builder, phi);
  LLVMValueRef merged = LLVMBuildPhi(walk->builder, walk->index, "");
  for (unsigned i = 0; i < count; i++)
    LLVMAddIncoming(merged, &values[i], &(LLVMBasicBlockRef){LLVMGetIncomingBlock(phi, i)}, 1);
  replace_by_element(walk, phi, merged);
}

static void replace_by_element(const Walk *walk, LLVMValueRef pointer, LLVMValueRef subscript) {
  ValueList merges = {0};
  Table seen = {0};
  EACH_USE(use, pointer)
    if (LLVMIsAPHINode(LLVMGetUser(use)) && table_add(walk->arena, &seen, LLVMGetUser(use)))
      PUSH(walk->arena, merges, LLVMGetUser(use));
  EACH(phi, merges) convert_merge(walk, phi, pointer, subscript);
  LLVMPositionBuilderBefore(walk->builder, first_after_phis(pointer));
  LLVMTypeRef element = LLVMArrayType2(LLVMInt8TypeInContext(LLVMGetModuleContext(walk->module)), (uint64_t)walk->step);
  LLVMValueRef address = LLVMBuildGEP2(walk->builder, element, walk->root, &subscript, 1, "");
  LLVMSetIsInBounds(address, walk->is_in_bounds);
  LLVMReplaceAllUsesWith(pointer, address);
}

static LLVMValueRef add_header_phi(const Walk *walk, const Loop *loop, LLVMValueRef start) {
  LLVMPositionBuilderBefore(walk->builder, LLVMGetFirstInstruction(loop->header->ref));
  LLVMValueRef phi = LLVMBuildPhi(walk->builder, walk->index, "");
  LLVMAddIncoming(phi, &start, &loop->preheader->ref, 1);
  return phi;
}

static bool convert_search(Arena *arena, LLVMBuilderRef builder, const Loop *loop, LLVMValueRef best) {
  LLVMModuleRef module = LLVMGetGlobalParent(function_of(best));
  LLVMValueRef choice = LLVMIsASelectInst(incoming_value(best, loop->latch));
  unsigned side = choice && LLVMGetOperand(choice, 1) == best ? 2 : 1;
  if (!choice || LLVMGetOperand(choice, 3 - side) != best) return false;
  Spot offered = split_pointer(module, LLVMGetOperand(choice, side));
  if (!is_header_phi(loop, offered.root)) return false;
  Spot next = split_pointer(module, incoming_value(offered.root, loop->latch));
  LLVMValueRef first = incoming_value(offered.root, loop->preheader);
  LLVMTypeRef index = LLVMIntPtrTypeInContext(LLVMGetModuleContext(module), LLVMGetModuleDataLayout(module));
  Walk walk = {arena, builder, module, index, split_pointer(module, first).root, .step = next.offset};
  if (next.root != offered.root || next.offset <= 0 || offered.offset % next.offset) return false;
  LLVMValueRef start = fixed_subscript(&walk, first),
               kept = fixed_subscript(&walk, incoming_value(best, loop->preheader));
  if (!start || !kept) return false;
  LLVMValueRef counter = add_header_phi(&walk, loop, start), subscript = add_header_phi(&walk, loop, kept);
  LLVMPositionBuilderBefore(builder, choice);
  LLVMValueRef own =
      LLVMBuildNSWAdd(builder, counter, LLVMConstInt(index, (uint64_t)(offered.offset / walk.step), true), "");
  LLVMValueRef chosen =
      LLVMBuildSelect(builder, LLVMGetOperand(choice, 0), side == 1 ? own : subscript, side == 1 ? subscript : own, "");
  LLVMValueRef later = LLVMBuildNSWAdd(builder, counter, LLVMConstInt(index, 1, false), "");
  LLVMAddIncoming(counter, &later, &loop->latch->ref, 1);
  LLVMAddIncoming(subscript, &chosen, &loop->latch->ref, 1);
  replace_by_element(&walk, best, subscript);
  return true;
}

/* Whether choices and steps of whole elements lead from the phi to the pointer. The first step by a variable tells how
 * large an element is. */
static bool descends_from(Walk *walk, LLVMValueRef pointer, LLVMValueRef phi, int depth) {
  enum { LONGEST = 5 };
  if (pointer == phi || depth == LONGEST) return pointer == phi;
  if (LLVMIsASelectInst(pointer))
    return descends_from(walk, LLVMGetOperand(pointer, 1), phi, depth + 1) &&
           descends_from(walk, LLVMGetOperand(pointer, 2), phi, depth + 1);
  int64_t bytes, scale;
  LLVMValueRef variable;
  int count = LLVMIsAGetElementPtrInst(pointer) && LLVMIsInBounds(pointer)
                  ? decompose_gep(walk->module, pointer, &bytes, &variable, &scale, 1)
                  : -1;
  if (count < 0 || count > 1 || !descends_from(walk, LLVMGetOperand(pointer, 0), phi, depth + 1)) return false;
  if (count && !walk->step) walk->step = scale;
  return walk->step > 0 && bytes % walk->step == 0 &&
         (!count || (scale == walk->step && LLVMTypeOf(variable) == walk->index));
}

static LLVMValueRef subscript_of(const Walk *walk, LLVMValueRef pointer, LLVMValueRef phi, LLVMValueRef subscript) {
  if (pointer == phi) return subscript;
  if (LLVMIsASelectInst(pointer)) {
    LLVMValueRef yes = subscript_of(walk, LLVMGetOperand(pointer, 1), phi, subscript),
                 no = subscript_of(walk, LLVMGetOperand(pointer, 2), phi, subscript);
    LLVMPositionBuilderBefore(walk->builder, pointer);
    return LLVMBuildSelect(walk->builder, LLVMGetOperand(pointer, 0), yes, no, "");
  }
  int64_t bytes, scale;
  LLVMValueRef variable, sum = subscript_of(walk, LLVMGetOperand(pointer, 0), phi, subscript);
  LLVMPositionBuilderBefore(walk->builder, pointer);
  if (decompose_gep(walk->module, pointer, &bytes, &variable, &scale, 1))
    sum = LLVMBuildAdd(walk->builder, sum, variable, "");
  return LLVMBuildAdd(walk->builder, sum, LLVMConstInt(walk->index, (uint64_t)(bytes / walk->step), true), "");
}

static bool convert_bisection(Arena *arena, LLVMBuilderRef builder, const Loop *loop, LLVMValueRef first) {
  LLVMModuleRef module = LLVMGetGlobalParent(function_of(first));
  LLVMTypeRef index = LLVMIntPtrTypeInContext(LLVMGetModuleContext(module), LLVMGetModuleDataLayout(module));
  Walk walk = {arena, builder, module, index, incoming_value(first, loop->preheader), .is_in_bounds = true};
  LLVMValueRef next = incoming_value(first, loop->latch);
  if (!LLVMGetFirstUse(first) || !descends_from(&walk, next, first, 0) || !walk.step) return false;
  LLVMValueRef subscript = add_header_phi(&walk, loop, LLVMConstNull(index)),
               later = subscript_of(&walk, next, first, subscript);
  LLVMAddIncoming(subscript, &later, &loop->latch->ref, 1);
  replace_by_element(&walk, first, subscript);
  return true;
}

static bool is_choice_of_pointers(LLVMValueRef value) {
  return LLVMIsASelectInst(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind &&
         !LLVMGetPointerAddressSpace(LLVMTypeOf(value)) &&
         (LLVMIsAPHINode(LLVMGetOperand(value, 1)) || LLVMIsAPHINode(LLVMGetOperand(value, 2)));
}

bool remember_subscripts(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  ValueList choices = collect_instructions(arena, scratch_function(scratch), is_choice_of_pointers);
  const Cfg *cfg = choices.count ? cfg_build(arena, scratch) : NULL;
  bool has_changed = false;
  EACH(choice, choices) {
    const Loop *loop = cfg_block_of(cfg, choice)->loop;
    for (unsigned side = 1; side <= 2 && loop && loop->latch && loop->preheader && !has_inner_loop(loop); side++) {
      LLVMValueRef best = LLVMGetOperand(choice, side);
      has_changed |= is_header_phi(loop, best) && LLVMCountIncoming(best) == 2 &&
                     (convert_search(arena, builder, loop, best) || convert_bisection(arena, builder, loop, best));
    }
  }
  if (has_changed) scratch_changed(scratch);
  return has_changed;
}

static bool hands_on_element(LLVMValueRef phi) {
  LLVMValueRef gep = LLVMIsAPHINode(phi) && LLVMCountIncoming(phi) == 1
                         ? LLVMIsAGetElementPtrInst(LLVMGetIncomingValue(phi, 0))
                         : NULL;
  return gep && LLVMGetNumOperands(gep) == 2 && LLVMIsAPHINode(LLVMGetOperand(gep, 1)) &&
         !LLVMIsALandingPadInst(first_after_phis(phi)) && !LLVMIsAFuncletPadInst(first_after_phis(phi));
}

void address_after_searches(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  ValueList phis = collect_instructions(arena, scratch_function(scratch), hands_on_element);
  EACH(phi, phis) {
    LLVMValueRef address = LLVMInstructionClone(LLVMGetIncomingValue(phi, 0));
    LLVMPositionBuilderBefore(builder, first_after_phis(phi));
    LLVMInsertIntoBuilder(builder, address);
    LLVMReplaceAllUsesWith(phi, address);
    LLVMInstructionEraseFromParent(phi);
  }
  scratch_changed(scratch);
}
