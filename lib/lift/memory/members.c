/* Finds the arrays of a fixed size that lie in one object of the program: the members of a struct, or those of a COMMON
 * block. In
 *
 *   for (i = 0; i < n; i++) p.ax[i] += p.x[i];
 *
 * both are one array to LLVM, and meet if n is large enough. Each member gets a container and a shape of its own, and
 * the guard tests them for overlap like any others. */
#include "../lifter.h"
#include "sluice/fortran.h"

#include <stdlib.h>

/* A distance of up to so many steps of a loop, or so many bytes, is that of a neighbour. */
enum { FEW_STEPS = 16, FEW_BYTES = 128 };

int64_t first_byte(Lifter *lifter, const Reference *reference) {
  const Poly *first = least_value(lifter, reference, reference->offset);
  return poly_constant_term(first ? first : reference->offset);
}

static bool has_constant_strides(const Reference *reference) {
  EACH(term, *reference->offset)
    if (term.degree > 1 || term.coefficient > INT32_MAX || term.coefficient < -INT32_MAX) return false;
  return true;
}

/* How far from its first byte a reference gets, or else has its neighbours. */
static int64_t reach_of(const Reference *reference) {
  int64_t reach = FEW_BYTES;
  EACH(term, *reference->offset) {
    if (!term_varying_part(term).degree) continue;
    int dim = term.variables[0] - FIRST_COUNTER;
    int64_t low, high;
    bool is_known = dim < set_depth(reference->domain) && set_constant_bounds(reference->domain, dim, &low, &high) &&
                    high - low < INT32_MAX;
    reach = MAX(reach, (is_known ? high - low : FEW_STEPS) * llabs(term.coefficient));
  }
  return reach;
}

static bool is_list_of_numbers(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMArrayTypeKind) return false;
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMGetElementType(type));
  return kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind;
}

/* In a plain array, a long distance is more likely a delay. flang declares a COMMON block as bytes. */
static bool may_have_members(Lifter *lifter, const Symbol *base, int64_t last_start) {
  LLVMValueRef object = base->kind == SYMBOL_INPUT || base->kind == SYMBOL_LOAD ? base->value : NULL;
  if (!object) return false;
  if (LLVMIsAGlobalVariable(object)) {
    LLVMTypeRef type = LLVMGlobalGetValueType(object);
    return !is_list_of_numbers(type) || (is_fortran(scratch_source(lifter->scratch)) &&
                                         LLVMGetElementType(type) == LLVMInt8TypeInContext(LLVMGetTypeContext(type)));
  }
  if (LLVMIsAAllocaInst(object)) return !is_list_of_numbers(LLVMGetAllocatedType(object));
  EACH(load, lifter->hoisted)
    if (load.address->base->symbols[0] == base && struct_type_of(lifter, load.load, &(int64_t){0})) return true;
  return LLVMIsAArgument(object) && is_dereferenceable(lifter->module, object, last_start, 1, 1);
}

/* With constant bounds, isl sees by itself where each member ends. */
static bool has_open_bounds(ReferenceList references) {
  EACH(reference, references) {
    isl_set *bounds = isl_set_drop_constraints_not_involving_dims(COPY(reference->domain), isl_dim_set, 0,
                                                                  set_depth(reference->domain));
    bool is_open = isl_set_involves_dims(bounds, isl_dim_param, 0, isl_set_dim(bounds, isl_dim_param)) == isl_bool_true;
    isl_set_free(bounds);
    if (is_open && !poly_is_invariant(reference->offset)) return true;
  }
  return false;
}

/* flang's tags name each array of a block. */
const char *member_name(Lifter *lifter, const Reference *reference) {
  const char *whole = reference->base->symbols[0]->name;
  LLVMValueRef access = reference->instruction;
  if (is_call(access) || !is_fortran(scratch_source(lifter->scratch)))
    return arena_format(lifter->arena, "%s+%lld", whole, (long long)first_byte(lifter, reference));
  return value_name(lifter, LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL), whole);
}

typedef struct {
  Reference *reference;
  int64_t start;
} Placed;

static int compare_starts(const void *left, const void *right) {
  const Placed *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

void find_members(Lifter *lifter, ReferenceList references) {
  const Options *options = lifter->state->options;
  const Base *base = references.items[0]->base;
  /* Scripts know the whole object as one array. */
  if (*options->script || options->explore) return;
  VEC(Placed) sorted = {0};
  EACH(reference, references) {
    if (!has_constant_strides(reference)) return;
    PUSH(lifter->arena, sorted, (Placed){reference, first_byte(lifter, reference)});
  }
  if (sorted.count < 2) return;
  qsort(sorted.items, (size_t)sorted.count, sizeof(Placed), compare_starts);
  int64_t last_start = sorted.items[sorted.count - 1].start, end = INT64_MIN;
  if (last_start <= sorted.items[0].start + FEW_BYTES || !may_have_members(lifter, base->symbols[0], last_start) ||
      !has_open_bounds(references))
    return;
  int members = 0;
  EACH(placed, sorted) {
    placed.reference->member = members += placed.start > end;
    end = MAX(end, placed.start + reach_of(placed.reference));
  }
  EACH(reference, references) reference->member *= members > 1;
}
