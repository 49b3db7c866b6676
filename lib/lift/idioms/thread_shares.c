/* A thread's share of a loop lies within the whole. Once the guard has tested that, the edges of a grid are known to be
 * near the ends of the share or beyond them. prepare/shares.c has put a marker before each such loop. */
#include "../lifter.h"
#include "sluice/bridge_calls.h"

static const Poly *operand_of(Lifter *lifter, LLVMValueRef marker, unsigned index) {
  const Poly *poly = plain_form(lifter, LLVMGetOperand(marker, index))->poly;
  return poly_is_affine(lifter, poly) && poly_is_invariant(poly) ? poly : NULL;
}

static void exclude_positive(Lifter *lifter, LLVMValueRef marker, const Poly *poly) {
  if (poly)
    exclude(lifter, isl_set_params(isl_pw_aff_pos_set(poly_function(lifter, poly, 0))), value_location(lifter, marker),
            "a thread's share leaves its loop");
}

static bool is_used(const Lifter *lifter, LLVMValueRef value) {
  return table_get(&lifter->forms, value) || (LLVMIsACastInst(value) && is_used(lifter, LLVMGetOperand(value, 0)));
}

void bound_thread_shares(Lifter *lifter) {
  Arena *arena = lifter->arena;
  LLVMValueRef function = LLVMGetNamedFunction(lifter->module, SHARE_MARKER);
  if (!function) return;
  EACH_USE(use, function) {
    LLVMValueRef marker = LLVMGetUser(use);
    if (LLVMIsAConstant(LLVMGetOperand(marker, 0)) || !is_used(lifter, LLVMGetOperand(marker, 0)) ||
        !scratch_dominates(lifter->scratch, LLVMGetInstructionParent(marker), lifter->region->entry))
      continue;
    const Poly *first = operand_of(lifter, marker, 0);
    if (!first) continue;
    exclude_positive(lifter, marker, poly_scale(arena, first, -1));
    if (LLVMIsNull(LLVMGetOperand(marker, 2))) continue;
    const Poly *count = operand_of(lifter, marker, 1), *size = operand_of(lifter, marker, 2);
    if (count && size) exclude_positive(lifter, marker, poly_sub(arena, poly_add(arena, first, count), size));
  }
}
