/* Integers and pointers as polynomials over symbols, counters and atoms.
 *
 * Arithmetic is exact modulo the width. A form is exact outright where the IR's no-wrap flags say so; elsewhere, a
 * use that needs it adds an obligation, which the guard must establish. */
#include "../lifter.h"

const Form *form_create(Lifter *lifter, Form model) {
  return model.poly ? arena_copy(lifter->arena, &model, sizeof model) : NULL;
}

const Obligation *oblige(Lifter *lifter, const Obligation *pending, const Poly *poly, int64_t low, int64_t high,
                         LLVMValueRef culprit) {
  int64_t value;
  if (poly_is_constant(poly, &value) && value >= low && value <= high) return pending;
  return arena_copy(lifter->arena, &(Obligation){poly, low, high, culprit, .next = pending}, sizeof(Obligation));
}

const Obligation *oblige_as_guess(Lifter *lifter, const Obligation *pending, const Poly *poly, const Poly *shortfall,
                                  LLVMValueRef culprit) {
  Obligation model = {poly, 0, INT64_MAX, culprit, pending, true, .shortfall = shortfall};
  return arena_copy(lifter->arena, &model, sizeof model);
}

static bool same_obligation(const Obligation *a, const Obligation *b) {
  return a->low == b->low && a->high == b->high && poly_equal(a->poly, b->poly);
}

const Obligation *merge_obligations(Lifter *lifter, const Obligation *a, const Obligation *b) {
  for (; b; b = b->next) {
    const Obligation *twin = a;
    while (twin && !same_obligation(twin, b)) twin = twin->next;
    if (twin) continue;
    Obligation *copy = arena_copy(lifter->arena, b, sizeof *b);
    copy->next = a;
    a = copy;
  }
  return a;
}

void commit(Lifter *lifter, const Obligation *pending, BlockModel *block) {
  for (; pending; pending = pending->next) {
    bool is_new = true;
    EACH(old, lifter->commitments) is_new &= old.block != block || !same_obligation(old.obligation, pending);
    if (is_new) PUSH(lifter->arena, lifter->commitments, (Commitment){pending, block});
  }
}

bool bases_equal(const Base *a, const Base *b) {
  if (!a || !b) return a == b;
  return same_storage(a, b) && (a->count == 1 || poly_equal(a->phase, b->phase)) &&
         (!a->row || poly_equal(a->row, b->row)) && bases_equal(a->table, b->table) &&
         (a->instance == b->instance || poly_equal(a->instance, b->instance)) &&
         (a->outer_instance == b->outer_instance || poly_equal(a->outer_instance, b->outer_instance));
}

bool forms_equal(const Form *a, const Form *b) {
  return a && b && bases_equal(a->base, b->base) && poly_equal(a->poly, b->poly);
}

bool instance_follows(const Lifter *lifter, const Base *base, int dim) {
  return (base->instance && poly_depth(lifter, base->instance) > dim) ||
         (base->outer_instance && poly_depth(lifter, base->outer_instance) > dim);
}

static const Form *base_form(Lifter *lifter, Base base, const Obligation *pending) {
  return form_create(lifter, (Form){arena_copy(lifter->arena, &base, sizeof base), poly_constant(lifter->arena, 0),
                                    .pending = pending});
}

/* Whether a variable picks the entry of a plain table, as the result of a search does. Its values may well be known. */
static bool is_picked_entry(const Lifter *lifter, const Form *address) {
  const Poly *poly = address->poly;
  if (address->base->row || address->base->count > 1 || poly->count != 1 || poly->items[0].degree != 1 ||
      poly->items[0].variables[0] < FIRST_ATOM)
    return false;
  LLVMValueRef value = lifter->atoms.items[poly->items[0].variables[0] - FIRST_ATOM].value;
  while (value && LLVMIsACastInst(value)) value = LLVMGetOperand(value, 0);
  return value && LLVMIsAPHINode(value);
}

/* A pointer that is loaded from a table, at an affine place. */
static const Form *row_form(Lifter *lifter, LLVMValueRef load) {
  if (!LLVMIsALoadInst(load) || table_get(lifter->demoted, load)) return NULL;
  const Form *address = form_of(lifter, LLVMGetOperand(load, 0));
  if (!address || indirections(address->base) == MAX_INDIRECTIONS ||
      (address->base->row && !poly_is_affine(lifter, address->base->row)) ||
      !(poly_is_affine(lifter, address->poly) || is_picked_entry(lifter, address)) ||
      (poly_is_invariant(address->poly) && address->base->count == 1 && !address->base->row && !address->pending))
    return NULL;
  Base base = *address->base;
  base.table = base.row ? address->base : NULL;
  base.row = address->poly;
  base.value = load;
  return base_form(lifter, base, address->pending);
}

const Form *opaque_form(Lifter *lifter, LLVMValueRef value) {
  const Symbol *symbol = symbol_of(lifter, value);
  Type type = value_type(lifter, value);
  if (type.kind == TYPE_POINTER)
    return symbol ? base_form(lifter, (Base){{symbol}, .count = 1}, NULL) : row_form(lifter, value);
  const Form *guessed = symbol ? guessed_form(lifter, symbol) : NULL;
  if (guessed) return guessed;
  const Poly *poly = symbol ? poly_variable(lifter->arena, symbol->index) : data_atom(lifter, value);
  return form_create(lifter, (Form){.poly = poly, .is_signed = type.bits > 1, .is_unsigned = type.bits == 1});
}

bool form_is_data(const Lifter *lifter, const Form *form, LLVMValueRef value) {
  if (!form) return true;
  if (form->base || form->poly->count != 1 || form->poly->items[0].degree != 1) return false;
  int variable = form->poly->items[0].variables[0];
  return variable >= FIRST_ATOM && lifter->atoms.items[variable - FIRST_ATOM].value == value;
}

const Form *plain_form(Lifter *lifter, LLVMValueRef value) {
  const Form *form = form_of(lifter, value);
  return form->base ? opaque_form(lifter, value) : form;
}

const Form *exact_form(Lifter *lifter, LLVMValueRef value, bool is_signed) {
  int bits = value_type(lifter, value).bits;
  if (LLVMIsAConstantInt(value) && !is_signed && bits < 64)
    return form_create(lifter, (Form){.poly = poly_constant(lifter->arena, (int64_t)LLVMConstIntGetZExtValue(value)),
                                      .is_unsigned = true});
  const Form *form = plain_form(lifter, value);
  if (is_signed ? form->is_signed : form->is_unsigned) return form;
  if (bits == 1) return NULL;
  /* The guard cannot vouch for data, nor is a narrow value likely to leave its sign bit alone. */
  if (poly_has_data(lifter, form->poly)) return is_signed ? opaque_form(lifter, value) : NULL;
  if (!is_signed && bits < 32 && poly_is_invariant(form->poly)) return NULL;
  int64_t signed_max = (int64_t)(UINT64_MAX >> (65 - bits));
  int64_t low = !is_signed ? 0 : form->is_unsigned ? INT64_MIN : -signed_max - 1;
  int64_t high = is_signed ? signed_max : form->is_signed || bits == 64 ? INT64_MAX : 2 * signed_max + 1;
  Form exact = *form;
  exact.pending = oblige(lifter, form->pending, form->poly, low, high, value);
  *(is_signed ? &exact.is_signed : &exact.is_unsigned) = true;
  return form_create(lifter, exact);
}

static const Form *arithmetic_form(Lifter *lifter, LLVMValueRef value) {
  Arena *arena = lifter->arena;
  LLVMOpcode opcode = opcode_of(value);
  LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
  const Form *a = form_of(lifter, left), *b = form_of(lifter, right);
  if (opcode == LLVMSub && a->base && b->base) {
    int64_t unit = unit_of_difference(value);
    if (a->base->count > 1 && !same_storage(a->base, b->base)) return ring_difference(lifter, a, b, unit, value);
    const Form *length = row_length_form(lifter, value, a, b, unit);
    return length ? length : pointer_difference(lifter, a, b, unit);
  }
  bool is_sum = opcode == LLVMAdd || opcode == LLVMSub;
  if (!is_sum) a = plain_form(lifter, left);
  b = plain_form(lifter, right);
  bool no_signed_wrap = opcode == LLVMOr || LLVMGetNSW(value), no_unsigned_wrap = opcode == LLVMOr || LLVMGetNUW(value);
  /* Narrow data is worth keeping apart from its strides, even at the price of making it an atom. */
  if (no_signed_wrap && !a->base && value_type(lifter, value).bits < 64) {
    if (poly_has_data(lifter, a->poly)) a = exact_form(lifter, left, true);
    if (poly_has_data(lifter, b->poly)) b = exact_form(lifter, right, true);
  }
  Form result = {a->base, .pending = merge_obligations(lifter, a->pending, b->pending)};
  result.is_signed = no_signed_wrap && a->is_signed && b->is_signed;
  result.is_unsigned = no_unsigned_wrap && a->is_unsigned && b->is_unsigned;
  int64_t shift;
  if (opcode == LLVMShl && poly_is_constant(b->poly, &shift) && shift >= 0 && shift < 62)
    result.poly = poly_scale(arena, a->poly, (int64_t)1 << shift);
  if (opcode == LLVMShl && !result.poly) return shifted_form(lifter, value);
  if (opcode == LLVMAdd || opcode == LLVMOr) result.poly = poly_add(arena, a->poly, b->poly);
  if (opcode == LLVMSub) result.poly = poly_sub(arena, a->poly, b->poly);
  if (opcode == LLVMMul) result.poly = poly_mul(arena, a->poly, b->poly);
  return form_create(lifter, result);
}

/* Whether it is a long result of which the program keeps an int, as atoi does with that of strtol. */
static bool is_narrowed_result(LLVMValueRef value) {
  if (!is_call(value)) return false;
  bool is_truncated = false;
  EACH_USE(use, value) {
    LLVMOpcode opcode = opcode_of(LLVMGetUser(use));
    is_truncated |= opcode == LLVMTrunc;
    if (opcode == LLVMICmp || opcode == LLVMGetElementPtr || opcode == LLVMPHI) return false;
  }
  return is_truncated;
}

/* Whether a 64-bit invariant holds an int in its low half: it is such a result, or a small struct passed by value. */
static bool is_packed(Lifter *lifter, LLVMValueRef value) {
  if (value_type(lifter, value).bits == 64 && is_narrowed_result(value)) return invariant_of(lifter, value) != NULL;
  bool has_high_half = false;
  if (LLVMIsAConstant(value) || value_type(lifter, value).bits != 64 ||
      !(LLVMIsAArgument(value) || LLVMIsALoadInst(value) || LLVMIsAExtractValueInst(value)))
    return false;
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    has_high_half |= (opcode_of(user) == LLVMLShr || opcode_of(user) == LLVMAShr) &&
                     LLVMIsAConstantInt(LLVMGetOperand(user, 1)) &&
                     LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)) == 32;
  }
  return has_high_half && invariant_of(lifter, value);
}

/* One half of such a value, as the same symbol however it is taken out and extended. */
static const Form *half_form(Lifter *lifter, LLVMValueRef value) {
  LLVMOpcode opcode = opcode_of(value);
  LLVMValueRef whole = LLVMGetOperand(value, 0),
               by = opcode == LLVMTrunc ? NULL : LLVMIsAConstantInt(LLVMGetOperand(value, 1));
  bool is_high = by && opcode != LLVMAnd && LLVMConstIntGetZExtValue(by) == 32;
  if (opcode == LLVMTrunc ? value_type(lifter, value).bits != 32
                          : !is_high && !(by && opcode == LLVMAnd && LLVMConstIntGetZExtValue(by) == UINT32_MAX))
    return NULL;
  if (opcode == LLVMAShr && opcode_of(whole) == LLVMShl && LLVMGetOperand(whole, 1) == by) {
    whole = LLVMGetOperand(whole, 0);
    is_high = false;
  }
  if (!is_packed(lifter, whole)) return NULL;
  const Poly *half = poly_variable(
      lifter->arena,
      state_derive_symbol(lifter->state, half_of(lifter->state, invariant_of(lifter, whole), is_high))->index);
  bool is_zero_extended = opcode == LLVMAnd || opcode == LLVMLShr;
  return form_create(lifter, (Form){NULL, half, true, is_zero_extended,
                                    is_zero_extended ? oblige(lifter, NULL, half, 0, INT64_MAX, value) : NULL});
}

const Poly *in_low_halves(Lifter *lifter, const Poly *poly) {
  State *state = lifter->state;
  const Poly *narrow = poly;
  EACH(term, *poly)
    for (int i = term_varying_part(term).degree; i < term.degree; i++) {
      const Symbol *whole = state->symbols.items[term.variables[i]];
      if (!whole->value || whole->type.kind != TYPE_INTEGER || !is_packed(lifter, whole->value)) continue;
      const Symbol *half = state_derive_symbol(state, half_of(state, expr_symbol(state, whole), false));
      narrow = poly_substitute(lifter->arena, narrow, whole->index, poly_variable(lifter->arena, half->index));
    }
  return narrow ? narrow : poly;
}

static const Form *cast_form(Lifter *lifter, LLVMValueRef value) {
  LLVMValueRef operand = LLVMGetOperand(value, 0);
  if (opcode_of(value) == LLVMTrunc) {
    const Form *wide = plain_form(lifter, operand);
    const Poly *poly = value_type(lifter, value).bits <= 32 ? in_low_halves(lifter, wide->poly) : wide->poly;
    return form_create(lifter, (Form){.poly = poly, .pending = wide->pending});
  }
  if (value_type(lifter, operand).bits == 1) {
    const AffineCondition *condition = condition_of(lifter, operand);
    if (!condition || invariant_of(lifter, value)) return NULL;
    const Poly *indicator = function_atom(lifter, isl_set_indicator_function(COPY(condition->set)));
    bool is_one = opcode_of(value) == LLVMZExt;
    return form_create(
        lifter, (Form){NULL, poly_scale(lifter->arena, indicator, is_one ? 1 : -1), true, is_one, condition->pending});
  }
  bool is_zero_extension = opcode_of(value) == LLVMZExt;
  const Form *narrow = exact_form(lifter, operand, !is_zero_extension || LLVMGetNNeg(value));
  return narrow ? form_create(lifter, (Form){NULL, narrow->poly, true, is_zero_extension, narrow->pending}) : NULL;
}

static const Form *address_form(Lifter *lifter, LLVMValueRef gep) {
  LLVMValueRef indices[MAX_RANK];
  int64_t scales[MAX_RANK], constant;
  int count = decompose_gep(lifter->module, gep, &constant, indices, scales, MAX_RANK);
  const Form *start = count < 0 ? NULL : form_of(lifter, LLVMGetOperand(gep, 0));
  if (!start) return NULL;
  Form address = {start->base, poly_add(lifter->arena, start->poly, poly_constant(lifter->arena, constant)),
                  .pending = start->pending};
  for (int i = 0; i < count; i++) {
    bool is_wide = value_type(lifter, indices[i]).bits == 64;
    const Form *index = is_wide ? plain_form(lifter, indices[i]) : exact_form(lifter, indices[i], true);
    if (!index) return NULL;
    address.poly = poly_add(lifter->arena, address.poly, poly_scale(lifter->arena, index->poly, scales[i]));
    address.pending = merge_obligations(lifter, address.pending, index->pending);
  }
  return with_choices_open(lifter, form_create(lifter, address));
}

static const Form *structured_form(Lifter *lifter, LLVMValueRef value) {
  Type type = value_type(lifter, value);
  if (LLVMIsAConstantInt(value)) {
    int64_t number = type.bits == 1 ? !LLVMIsNull(value) : LLVMConstIntGetSExtValue(value);
    return form_create(
        lifter,
        (Form){.poly = poly_constant(lifter->arena, number), .is_signed = type.bits > 1, .is_unsigned = number >= 0});
  }
  LLVMOpcode opcode = opcode_of(value);
  if (opcode == LLVMGetElementPtr) return address_form(lifter, value);
  if (opcode == LLVMLoad)
    return type.kind == TYPE_POINTER ? loaded_pointer_form(lifter, value) : index_entry_form(lifter, value);
  if (!LLVMIsAInstruction(value) || type.bits == 1 || instruction_refusal(lifter->module, value)) return NULL;
  Operator op = operator_of(value);
  const Form *half = op == OP_TRUNC || op == OP_AND || op == OP_LSHR || op == OP_ASHR ? half_form(lifter, value) : NULL;
  if (half) return half;
  switch (op) {
  case OP_OR: return LLVMGetIsDisjoint(value) ? arithmetic_form(lifter, value) : joined_bits_form(lifter, value);
  case OP_ADD:
  case OP_SUB:
  case OP_MUL:
  case OP_SHL: return arithmetic_form(lifter, value);
  case OP_TRUNC:
  case OP_ZEXT:
  case OP_SEXT: return cast_form(lifter, value);
  case OP_PTRTOINT:
    return type.bits == value_type(lifter, LLVMGetOperand(value, 0)).bits ? form_of(lifter, LLVMGetOperand(value, 0))
                                                                          : NULL;
  default: break;
  }
  if (opcode != LLVMPHI || !is_inside(lifter, value)) return piecewise_form(lifter, value);
  const Form *merged = phi_form(lifter, value);
  return merged ? merged : choice_form(lifter, value);
}

const Form *form_of(Lifter *lifter, LLVMValueRef value) {
  static const Form none = {0}, in_progress = {0};
  enum { MAX_NESTING = 200 };
  const Form *form = table_get(&lifter->forms, value);
  if (form == &in_progress) return opaque_form(lifter, value);
  if (form) return form == &none ? NULL : form;
  table_put(lifter->arena, &lifter->forms, value, &in_progress);
  int premature = lifter->premature;
  if (!table_get(lifter->demoted, value) && lifter->nesting < MAX_NESTING) {
    lifter->nesting++;
    form = structured_form(lifter, value);
    lifter->nesting--;
  }
  if (!form) form = opaque_form(lifter, value);
  table_put(lifter->arena, &lifter->forms, value, premature != lifter->premature ? NULL : form ? form : &none);
  return form;
}
