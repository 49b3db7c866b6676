/* Differences of pointers. That between two bases, such as the ends of a vector, is a symbol that counts elements. */
#include "../lifter.h"
#include "sluice/bridge_fortran.h"

static const Expr *bytes_between(State *state, const Symbol *end, const Symbol *start) {
  Type address = {TYPE_INTEGER, end->type.bits};
  return expr_binary(state, OP_SUB, expr_convert(state, expr_symbol(state, end), address),
                     expr_convert(state, expr_symbol(state, start), address));
}

static bool is_subtracted_from(LLVMValueRef start, LLVMValueRef end) {
  if (!start || !end || LLVMIsAConstant(end)) return false;
  EACH_USE(cast, end)
    EACH_USE(use, LLVMGetUser(cast)) {
      LLVMValueRef user = LLVMGetUser(use);
      if (opcode_of(user) == LLVMSub && LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)) &&
          LLVMGetOperand(LLVMGetOperand(user, 1), 0) == start)
        return true;
    }
  return false;
}

/* A record that holds both ends of a range has its start first. */
static bool is_stored_before(const Lifter *lifter, LLVMValueRef start, LLVMValueRef end) {
  int64_t first, second;
  return start && end && LLVMIsALoadInst(start) && LLVMIsALoadInst(end) &&
         strip_offsets(lifter->module, LLVMGetOperand(start, 0), &first) ==
             strip_offsets(lifter->module, LLVMGetOperand(end, 0), &second) &&
         first < second;
}

bool has_known_distance(Lifter *lifter, const Base *a, const Base *b) {
  LLVMValueRef x = a->symbols[0]->value, y = b->symbols[0]->value;
  return is_subtracted_from(x, y) || is_subtracted_from(y, x) ||
         table_get(&lifter->differences, bytes_between(lifter->state, a->symbols[0], b->symbols[0])) ||
         table_get(&lifter->differences, bytes_between(lifter->state, b->symbols[0], a->symbols[0]));
}

const Form *pointer_difference(Lifter *lifter, const Form *a, const Form *b, int64_t unit) {
  Arena *arena = lifter->arena;
  State *state = lifter->state;
  Form difference = {.poly = poly_sub(arena, a->poly, b->poly), .is_signed = true};
  difference.pending = merge_obligations(lifter, a->pending, b->pending);
  if (bases_equal(a->base, b->base)) return form_create(lifter, difference);
  const Symbol *first = a->base->symbols[0], *second = b->base->symbols[0];
  if (a->base->count > 1 || b->base->count > 1 || a->base->row || b->base->row || first->kind == SYMBOL_ALLOCATION ||
      second->kind == SYMBOL_ALLOCATION || !difference.poly)
    return NULL;
  Type address = {TYPE_INTEGER, first->type.bits};
  bool is_swapped =
      table_get(&lifter->differences, bytes_between(state, second, first)) ||
      (!table_get(&lifter->differences, bytes_between(state, first, second)) &&
       (is_subtracted_from(first->value, second->value) || is_stored_before(lifter, first->value, second->value) ||
        (difference.poly->count && difference.poly->items[0].degree && difference.poly->items[0].coefficient > 0)));
  const Expr *bytes = is_swapped ? bytes_between(state, second, first) : bytes_between(state, first, second);
  const Poly *distance = table_get(&lifter->differences, bytes);
  if (!distance) {
    LLVMValueRef end = (is_swapped ? second : first)->value;
    if (table_get(lifter->units, end)) unit = *(int64_t *)table_get(lifter->units, end);
    if (!unit) unit = MAX(1, poly_content(difference.poly));
    const Expr *size = expr_constant(state, address, (uint64_t)unit);
    Symbol *count = state_derive_symbol(state, expr_binary(state, OP_SDIV, bytes, size));
    const Symbol *start = is_swapped ? first : second;
    count->name = state_unique_name(state, arena_format(arena, "%s.size", start->name));
    if (start->former_name)
      count->former_name = state_unique_name(state, arena_format(arena, "%s.size", start->former_name));
    table_put(arena, &lifter->differences, count, end);
    distance = poly_scale(arena, poly_variable(arena, count->index), unit);
    table_put(arena, &lifter->differences, bytes, distance);
    const Expr *rest = expr_binary(state, OP_SREM, bytes, size);
    const Symbol *uneven = state_derive_symbol(
        state, expr_compare(state, COMPARE_LESS | COMPARE_GREATER, rest, expr_constant(state, address, 0)));
    Check *check = state_add_check(state, CHECK_RANGE, state->location, "two pointers are not whole elements apart");
    Footprint range = {.points = KEEP(arena, isl_set_fix_si(state_universe(state, 1), isl_dim_set, 0, 1)),
                       .stride = {poly_variable(arena, uneven->index)}};
    check->range = arena_copy(arena, &range, sizeof range);
  }
  difference.poly = poly_add(arena, difference.poly, poly_scale(arena, distance, is_swapped ? -1 : 1));
  return form_create(lifter, difference);
}

int64_t unit_of_difference(LLVMValueRef difference) {
  EACH_USE(use, difference) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode = opcode_of(user);
    if ((opcode != LLVMAShr && opcode != LLVMLShr && opcode != LLVMSDiv) || !LLVMGetExact(user) ||
        !LLVMIsAConstantInt(LLVMGetOperand(user, 1)))
      continue;
    int64_t by = LLVMConstIntGetSExtValue(LLVMGetOperand(user, 1));
    if (by > 0 && by < (opcode == LLVMSDiv ? 1 << 16 : 16)) return opcode == LLVMSDiv ? by : (int64_t)1 << by;
  }
  return 0;
}

void learn_unit(Lifter *lifter, const Poly *bytes, int64_t unit) {
  EACH(term, *bytes) {
    if (term.degree != 1 || term.variables[0] >= FIRST_COUNTER || term.coefficient % unit == 0) continue;
    LLVMValueRef end = table_get(&lifter->differences, lifter->state->symbols.items[term.variables[0]]);
    if (!end || table_get(lifter->units, end)) continue;
    table_put(lifter->arena, lifter->units, end, arena_copy(lifter->arena, &unit, sizeof unit));
    lifter->has_new_units = true;
  }
}
