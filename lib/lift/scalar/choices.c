/* The forms of values that a condition picks: `no + [condition] * (yes - no)`.
 *
 * What both ways have in common stays a polynomial, so the strides in `y == 0 ? k : k - width` remain visible. An
 * affine condition gives a function in pieces. One on data gives a bit, which bounds the subscript to a few
 * neighbours. */
#include "../lifter.h"

/* The successor of the fork that the edge lies behind, or -1. */
static int side_of(const Lifter *lifter, const Edge *edge, const BlockModel *fork) {
  while (edge->from != fork->block) {
    const BlockModel *block = block_model(lifter, edge->from);
    if (block->loop != fork->loop) return -1;
    while (block->dominator && block->dominator != fork->block) block = block_model(lifter, block->dominator);
    if (!block->dominator || block->block->in.count != 1) return -1;
    edge = block->block->in.items[0];
  }
  return edge->successor;
}

bool find_choice(const Lifter *lifter, LLVMValueRef value, Alternatives *choice) {
  if (!is_inside(lifter, value)) return false;
  if (LLVMIsASelectInst(value)) {
    *choice = (Alternatives){LLVMGetOperand(value, 0), LLVMGetOperand(value, 1), LLVMGetOperand(value, 2)};
    return true;
  }
  const BlockModel *block = LLVMIsAPHINode(value) ? block_model_of(lifter, value) : NULL;
  if (!block || block_is_header(block->block) || !block->dominator) return false;
  LLVMValueRef branch = terminator_of(block->dominator), ways[2] = {0};
  if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
      (block->block->in.count != 2 && value_type(lifter, value).bits != 1))
    return false;
  EACH(edge, block->block->in) {
    int side = side_of(lifter, edge, block_model(lifter, block->dominator));
    if (side < 0 || (ways[side] && ways[side] != incoming_value(value, edge->from))) return false;
    ways[side] = incoming_value(value, edge->from);
  }
  *choice = (Alternatives){LLVMGetCondition(branch), ways[0], ways[1]};
  return ways[0] && ways[1];
}

/* Each stride gets an atom of its own. */
const Poly *only_within(Lifter *lifter, isl_set *set, const Poly *poly) {
  Arena *arena = lifter->arena;
  if (!poly || !poly->count) return poly;
  const Poly *stride = poly_constant(arena, poly_content(poly)), *rest;
  EACH(term, *poly)
    if (!poly_degree(stride) && term_varying_part(term).degree && term_invariant_part(term).degree) {
      term.coefficient = poly_content(poly);
      stride = poly_term(arena, term_invariant_part(term));
    }
  const Poly *steps = poly_divide(arena, poly, stride, &rest);
  if (!poly_is_affine(lifter, steps)) return NULL;
  int depth = MAX(set_depth(set), poly_depth(lifter, steps));
  isl_pw_aff *function =
      isl_pw_aff_cond(isl_set_indicator_function(set_at_depth(COPY(set), depth)), poly_function(lifter, steps, depth),
                      poly_function(lifter, poly_constant(arena, 0), depth));
  return poly_add(arena, poly_mul(arena, function_atom(lifter, function), stride), only_within(lifter, set, rest));
}

static bool is_in_allocation(const Form *form) {
  return form && form->base && form->base->symbols[0]->kind == SYMBOL_ALLOCATION;
}

/* A container may give null for its elements when its size is 0. The guard leaves that case to the original. */
static const Form *unless_empty(Lifter *lifter, LLVMValueRef value, Alternatives choice) {
  bool is_null_if_true = LLVMIsAConstantPointerNull(choice.yes) != NULL;
  LLVMValueRef test = LLVMIsAICmpInst(choice.test), size = test ? LLVMGetOperand(test, 0) : NULL;
  if (!test || !LLVMIsAConstantPointerNull(is_null_if_true ? choice.yes : choice.no) ||
      !LLVMIsNull(LLVMGetOperand(test, 1)) ||
      !type_equal(value_type(lifter, size), (Type){TYPE_INTEGER, value_type(lifter, value).bits}) ||
      comparison_of(test) != (is_null_if_true ? COMPARE_EQUAL : COMPARE_LESS | COMPARE_GREATER))
    return NULL;
  const AffineCondition *condition = condition_of(lifter, test);
  const Place *place = table_get(&lifter->places, value);
  const Form *elements = condition && place && !set_depth(condition->set)
                             ? form_of(lifter, is_null_if_true ? choice.no : choice.yes)
                             : NULL;
  if (!elements) return NULL;
  commit(lifter, condition->pending, place->block);
  isl_set *empty =
      KEEP(lifter->arena, is_null_if_true ? COPY(condition->set) : isl_set_complement(COPY(condition->set)));
  const Check *check = exclude(lifter, isl_set_params(COPY(empty)), value_location(lifter, value), "an array is empty");
  note_departure(lifter, check, *place, set_at_depth(COPY(empty), place->block->loop->depth), true);
  return elements;
}

const Form *choice_form(Lifter *lifter, LLVMValueRef value) {
  Alternatives choice;
  if (!find_choice(lifter, value, &choice)) return NULL;
  const Form *elements = unless_empty(lifter, value, choice);
  if (elements) return elements;
  const Form *a = form_of(lifter, choice.yes), *b = form_of(lifter, choice.no);
  bool has_allocation = is_in_allocation(a) || is_in_allocation(b);
  if (!has_allocation && invariant_of(lifter, value)) return NULL;
  const AffineCondition *condition = condition_of(lifter, choice.test);
  if (!condition) return NULL;
  if (!condition->pending && set_is_empty(condition->set)) return b;
  if (!condition->pending && isl_set_plain_is_universe(condition->set) == isl_bool_true) return a;
  if (a && b && a->base && b->base && !same_storage(a->base, b->base) && !has_allocation)
    return chosen_base_form(lifter, condition, a, b);
  if (!a || !b || !bases_equal(a->base, b->base) || poly_has_data(lifter, a->poly) || poly_has_data(lifter, b->poly))
    return NULL;
  const Poly *extra = only_within(lifter, condition->set, poly_sub(lifter->arena, a->poly, b->poly));
  const Obligation *pending =
      merge_obligations(lifter, merge_obligations(lifter, a->pending, b->pending), condition->pending);
  return form_create(lifter, (Form){a->base, poly_add(lifter->arena, b->poly, extra), a->is_signed && b->is_signed,
                                    a->is_unsigned && b->is_unsigned, pending});
}

/* ---- Choices by data ---- */

static bool is_bit(const Lifter *lifter, int variable) {
  LLVMValueRef value = variable >= FIRST_ATOM ? lifter->atoms.items[variable - FIRST_ATOM].value : NULL;
  return value && value_type(lifter, value).bits == 1;
}

static bool has_bit(const Lifter *lifter, Term term) {
  for (int i = 0; i < term.degree; i++)
    if (is_bit(lifter, term.variables[i])) return true;
  return false;
}

const Poly *extreme_choice(Lifter *lifter, const Poly *poly, bool is_greatest) {
  const Poly *extreme = poly_constant(lifter->arena, 0);
  EACH(term, *poly) {
    bool is_bits = term.degree > 0;
    for (int i = 0; i < term.degree; i++) is_bits &= is_bit(lifter, term.variables[i]);
    if (is_bits) term = (Term){.coefficient = (term.coefficient > 0) == is_greatest ? term.coefficient : 0};
    extreme = poly_add(lifter->arena, extreme, poly_term(lifter->arena, term));
  }
  return extreme && !poly_has_data(lifter, extreme) ? extreme : NULL;
}

/* Whether all that varies in the polynomial is bits; with `may_count`, also counters and their functions. */
static bool has_only_bits(const Lifter *lifter, const Poly *poly, bool may_count) {
  EACH(term, *poly)
    for (int i = 0; i < term_varying_part(term).degree; i++) {
      int variable = term.variables[i];
      bool is_data = variable >= FIRST_ATOM && lifter->atoms.items[variable - FIRST_ATOM].value;
      if (!is_bit(lifter, variable) && (is_data || !may_count || has_bit(lifter, term))) return false;
    }
  return true;
}

static const Form *open_choices(Lifter *lifter, const Form *form, int hops);

static const Form *opened_operand(Lifter *lifter, LLVMValueRef value, int hops) {
  const Form *form = open_choices(lifter, plain_form(lifter, value), hops);
  if (!form || !has_only_bits(lifter, form->poly, true)) return NULL;
  if (!poly_has_data(lifter, form->poly) && !form->is_signed) return exact_form(lifter, value, true);
  return form->is_signed ? form : NULL;
}

/* An int whose arithmetic may wrap is exact if it stays in range, whatever the bits are. */
static const Form *opened_int(Lifter *lifter, LLVMValueRef value, bool is_signed, int hops) {
  if (value_type(lifter, value).bits != 32 || table_get(lifter->demoted, value)) return NULL;
  const Form *form = open_choices(lifter, plain_form(lifter, value), hops);
  const Poly *least = form && poly_has_data(lifter, form->poly) ? extreme_choice(lifter, form->poly, false) : NULL;
  if (!least) return NULL;
  int64_t low = is_signed ? INT32_MIN : 0;
  const Obligation *pending = oblige(lifter, form->pending, least, low, INT32_MAX, value);
  pending = oblige(lifter, pending, extreme_choice(lifter, form->poly, true), low, INT32_MAX, value);
  return form_create(lifter, (Form){NULL, form->poly, true, !is_signed, pending});
}

/* The signed value of a data atom, in terms of bits; or null. */
static const Form *opened_atom(Lifter *lifter, LLVMValueRef value, int hops) {
  Arena *arena = lifter->arena;
  bool is_extension = opcode_of(value) == LLVMZExt || opcode_of(value) == LLVMSExt;
  Alternatives choice;
  if (is_extension && value_type(lifter, LLVMGetOperand(value, 0)).bits > 1)
    return opened_int(lifter, LLVMGetOperand(value, 0), opcode_of(value) == LLVMSExt, hops);
  if (LLVMIsABinaryOperator(value) && !form_is_data(lifter, form_of(lifter, value), value))
    return opened_int(lifter, value, true, hops);
  if (is_extension) {
    LLVMTypeRef type = LLVMTypeOf(value);
    choice = (Alternatives){LLVMGetOperand(value, 0),
                            opcode_of(value) == LLVMZExt ? LLVMConstInt(type, 1, false) : LLVMConstAllOnes(type),
                            LLVMConstNull(type)};
  } else if (value_type(lifter, value).bits == 1 || !find_choice(lifter, value, &choice)) {
    return NULL;
  }
  const Form *a = opened_operand(lifter, choice.yes, hops), *b = a ? opened_operand(lifter, choice.no, hops) : NULL;
  const Poly *distance = b && is_inside(lifter, choice.test) ? poly_sub(arena, a->poly, b->poly) : NULL;
  if (!distance || !has_only_bits(lifter, distance, false)) return NULL;
  return form_create(lifter,
                     (Form){NULL, poly_add(arena, b->poly, poly_mul(arena, data_atom(lifter, choice.test), distance)),
                            .is_signed = true, .pending = merge_obligations(lifter, a->pending, b->pending)});
}

static const Form *open_choices(Lifter *lifter, const Form *form, int hops) {
  if (!form || !hops) return form;
  Form opened = *form;
  EACH(term, *form->poly) {
    int variable = term.degree ? term.variables[0] : 0;
    LLVMValueRef value = variable >= FIRST_ATOM ? lifter->atoms.items[variable - FIRST_ATOM].value : NULL;
    const Form *own = value && !table_get(lifter->demoted, value) ? opened_atom(lifter, value, hops - 1) : NULL;
    if (!own) continue;
    opened.poly = poly_substitute(lifter->arena, opened.poly, variable, own->poly);
    opened.pending = merge_obligations(lifter, opened.pending, own->pending);
  }
  return opened.poly ? form_create(lifter, opened) : form;
}

const Form *with_choices_open(Lifter *lifter, const Form *address) {
  enum { MAX_HOPS = 4 };
  const Form *opened = open_choices(lifter, address, MAX_HOPS);
  return opened && has_only_bits(lifter, opened->poly, true) ? opened : address;
}
