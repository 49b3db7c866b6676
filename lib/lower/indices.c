/* Affine functions, sets and polynomials as 64-bit arithmetic. Bounded symbols keep the affine ones from overflowing.
 */
#include "instance.h"

static Value count_ticks(Emitter *emitter, const Symbol *symbol) {
  LLVMBuilderRef builder = emitter->builder;
  const Expr *parts[] = {symbol->clock->start, symbol->clock->step, symbol->clock->end};
  Value values[LENGTH(parts)];
  for (int i = 0; i < LENGTH(parts); i++)
    values[i] = LLVMBuildFreeze(builder, emit_expr(&(Instance){.emitter = emitter}, parts[i]), "");
  LLVMTypeRef type = llvm_type(emitter, symbol->type);
  LLVMBasicBlockRef before = current_block(emitter), loop = new_block(emitter, "clock"),
                    after = new_block(emitter, "clock.end");
  continue_in(emitter, loop);
  Value now = build_phi(emitter, values[0], before, NULL, NULL),
        count = build_phi(emitter, LLVMConstNull(type), before, NULL, NULL);
  LLVMAddIncoming(now, (Value[]){LLVMBuildFAdd(builder, now, values[1], "")}, &loop, 1);
  LLVMAddIncoming(count, (Value[]){LLVMBuildAdd(builder, count, LLVMConstInt(type, 1, false), "")}, &loop, 1);
  Value goes_on = LLVMBuildFCmp(builder, (LLVMRealPredicate)symbol->clock->outcomes, now, values[2], "");
  Value has_room = build_compare(emitter, LLVMIntULT, count, LLVMConstInt(type, MAX_TICKS, false));
  LLVMBuildCondBr(builder, build_and(emitter, goes_on, has_room), loop, after);
  LLVMPositionBuilderAtEnd(builder, after);
  return count;
}

Value emit_symbol(Emitter *emitter, const Symbol *symbol) {
  Value value = table_get(&emitter->values, symbol);
  if (value) return value;
  if (symbol->kind == SYMBOL_INPUT) return symbol->value;
  if (symbol->kind == SYMBOL_ERRNO) return errno_address(emitter);
  /* An allocation that has been removed has no address; a transient's checks need none. */
  if (symbol->kind != SYMBOL_DERIVED && symbol->kind != SYMBOL_TICKS)
    return LLVMConstNull(llvm_type(emitter, symbol->type));
  bool was_in_guard = emitter->in_guard;
  emitter->in_guard = true;
  value = symbol->clock
              ? count_ticks(emitter, symbol)
              : LLVMBuildFreeze(emitter->builder, emit_expr(&(Instance){.emitter = emitter}, symbol->definition), "");
  emitter->in_guard = was_in_guard;
  return value;
}

Value emit_parameter(Emitter *emitter, const Symbol *symbol) {
  Value value = table_get(&emitter->indices, symbol);
  if (value) return value;
  value = emit_symbol(emitter, symbol);
  if (!LLVMIsAConstantInt(value)) value = LLVMBuildFreeze(emitter->builder, value, "");
  return LLVMBuildIntCast2(emitter->builder, value, emitter->index, symbol->type.bits > 1, "");
}

Value emit_floor_division(Emitter *emitter, Value numerator, int64_t divisor) {
  LLVMBuilderRef builder = emitter->builder;
  if (divisor <= 1) return numerator;
  if (!(divisor & (divisor - 1)))
    return LLVMBuildAShr(builder, numerator, index_constant(emitter, __builtin_ctzll((uint64_t)divisor)), "");
  /* Complementing a negative numerator makes it one that rounds the right way. */
  Value sign = LLVMBuildAShr(builder, numerator, index_constant(emitter, 63), "");
  return LLVMBuildXor(
      builder, LLVMBuildUDiv(builder, LLVMBuildXor(builder, numerator, sign, ""), index_constant(emitter, divisor), ""),
      sign, "");
}

static int64_t scaled_integer(Emitter *emitter, __isl_take isl_val *value, int64_t denominator) {
  if (denominator != 1) value = isl_val_mul_ui(value, (unsigned long)denominator);
  bool fits = value && isl_val_cmp_si(value, INT64_MAX) <= 0 && isl_val_cmp_si(value, -INT64_MAX) >= 0;
  int64_t result = fits ? isl_val_get_num_si(value) : 0;
  emitter->has_failed |= !fits;
  isl_val_free(value);
  return result;
}

/* Rounds down, as the divisions inside isl's functions do. */
Value emit_aff(Emitter *emitter, isl_aff *aff, const Value *counters) {
  static const enum isl_dim_type types[] = {isl_dim_param, isl_dim_in, isl_dim_div};
  LLVMBuilderRef builder = emitter->builder;
  int64_t denominator = scaled_integer(emitter, isl_aff_get_denominator_val(aff), 1);
  if (!denominator) return index_constant(emitter, 0);
  Value sum = NULL;
  for (int t = 0; t < LENGTH(types); t++)
    for (int i = 0; i < isl_aff_dim(aff, types[t]); i++) {
      int64_t coefficient = scaled_integer(emitter, isl_aff_get_coefficient_val(aff, types[t], i), denominator);
      if (!coefficient) continue;
      Value term = t == 1 ? counters[i] : NULL;
      if (t == 0) {
        isl_space *space = isl_aff_get_domain_space(aff);
        isl_id *id = isl_space_get_dim_id(space, isl_dim_param, i);
        const Symbol *symbol = isl_id_get_user(id);
        term = symbol ? emit_parameter(emitter, symbol) : index_constant(emitter, 0);
        emitter->has_failed |= symbol && symbol->type.bits > 32 && (coefficient > 1 << 21 || coefficient < -(1 << 21));
        isl_id_free(id);
        isl_space_free(space);
      }
      if (t == 2) term = emit_aff(emitter, KEEP(emitter->arena, isl_aff_get_div(aff, i)), counters);
      if (coefficient != 1) term = LLVMBuildNSWMul(builder, term, index_constant(emitter, coefficient), "");
      sum = sum ? LLVMBuildNSWAdd(builder, sum, term, "") : term;
    }
  int64_t constant = scaled_integer(emitter, isl_aff_get_constant_val(aff), denominator);
  emitter->has_failed |= sum && (constant > INT64_MAX / 2 || constant < INT64_MIN / 2);
  if (!sum || constant)
    sum =
        sum ? LLVMBuildNSWAdd(builder, sum, index_constant(emitter, constant), "") : index_constant(emitter, constant);
  return emit_floor_division(emitter, sum, denominator);
}

Value emit_member(Emitter *emitter, isl_set *set, const Value *counters) {
  Value any = NULL;
  SetList parts = set_parts(emitter->arena, KEEP(emitter->arena, isl_set_compute_divs(COPY(set))));
  EACH(part, parts) {
    Value all = bool_constant(emitter, true);
    AffList inequalities = inequalities_of(emitter->arena, part);
    EACH(aff, inequalities)
      all = build_and(emitter, all,
                      build_compare(emitter, LLVMIntSGE, emit_aff(emitter, aff, counters), index_constant(emitter, 0)));
    any = any ? LLVMBuildOr(emitter->builder, any, all, "") : all;
  }
  return any ? any : bool_constant(emitter, false);
}

Value emit_function(Emitter *emitter, isl_pw_aff *function, const Value *counters) {
  Value value = NULL;
  PieceList pieces = pw_aff_pieces(emitter->arena, function);
  EACH(piece, pieces) {
    Value own = emit_aff(emitter, piece.value, counters);
    value =
        value ? LLVMBuildSelect(emitter->builder, emit_member(emitter, piece.where, counters), own, value, "") : own;
  }
  return value ? value : index_constant(emitter, 0);
}

Value emit_checked(Emitter *emitter, const char *operation, Value a, Value b) {
  const char *name = arena_format(emitter->arena, "llvm.s%s.with.overflow", operation);
  int64_t result;
  if (LLVMIsAConstantInt(a) && LLVMIsAConstantInt(b)) {
    int64_t x = LLVMConstIntGetSExtValue(a), y = LLVMConstIntGetSExtValue(b);
    if (!(*operation == 'm' ? __builtin_mul_overflow(x, y, &result) : __builtin_add_overflow(x, y, &result)))
      return index_constant(emitter, result);
  }
  if (a == index_constant(emitter, *operation == 'm')) return b;
  Value pair = call_intrinsic(emitter, name, &emitter->index, 1, (Value[]){a, b}, 2);
  emitter->overflow =
      LLVMBuildOr(emitter->builder, LLVMBuildExtractValue(emitter->builder, pair, 1, ""), emitter->overflow, "");
  return LLVMBuildExtractValue(emitter->builder, pair, 0, "");
}

Value emit_poly(Emitter *emitter, const Poly *poly, bool is_checked) {
  Value sum = index_constant(emitter, 0);
  EACH(term, *poly) {
    Value product = index_constant(emitter, term.coefficient);
    for (int i = 0; i < term.degree; i++) {
      Value factor = emit_parameter(emitter, emitter->state->symbols.items[term.variables[i]]);
      product = is_checked ? emit_checked(emitter, "mul", product, factor)
                           : LLVMBuildMul(emitter->builder, factor, product, "");
    }
    sum = is_checked        ? emit_checked(emitter, "add", sum, product)
          : LLVMIsNull(sum) ? product
                            : LLVMBuildAdd(emitter->builder, sum, product, "");
  }
  return sum;
}

Interval emit_bounds(Emitter *emitter, isl_set *set, int dim) {
  LLVMBuilderRef builder = emitter->builder;
  Interval bounds = {bool_constant(emitter, true), index_constant(emitter, 0), index_constant(emitter, 0)};
  isl_set *alone = isl_set_project_out(set_at_depth(COPY(set), dim + 1), isl_dim_set, 0, dim);
  SetList parts = set_parts(emitter->arena, KEEP(emitter->arena, isl_set_coalesce(isl_set_remove_divs(alone))));
  EACH(part, parts) {
    /* With one dimension left, each constraint is a lower bound, an upper bound, or a condition. */
    Value ends[2] = {0}, exists = bool_constant(emitter, true), origin = index_constant(emitter, 0);
    AffList inequalities = inequalities_of(emitter->arena, part);
    EACH(aff, inequalities) {
      int64_t coefficient = aff_coefficient(aff, 0);
      Value rest = emit_aff(emitter, aff, &origin);
      if (!coefficient) {
        exists = build_and(emitter, exists, build_compare(emitter, LLVMIntSGE, rest, origin));
        continue;
      }
      bool is_upper = coefficient < 0;
      Value end = emit_floor_division(emitter, rest, is_upper ? -coefficient : coefficient);
      if (!is_upper) end = LLVMBuildNeg(builder, end, "");
      ends[is_upper] = ends[is_upper] ? build_extremum(emitter, !is_upper, ends[is_upper], end) : end;
    }
    emitter->has_failed |= !ends[0] || !ends[1];
    if (emitter->has_failed) break;
    exists = build_and(emitter, exists, build_compare(emitter, LLVMIntSLE, ends[0], ends[1]));
    for (int is_high = 0; is_high < 2; is_high++) {
      Value *bound = is_high ? &bounds.high : &bounds.low;
      if (part == parts.items[0]) {
        *bound = ends[is_high];
        continue;
      }
      Value wider = LLVMBuildSelect(builder, bounds.is_empty, ends[is_high],
                                    build_extremum(emitter, is_high, *bound, ends[is_high]), "");
      *bound = LLVMBuildSelect(builder, exists, wider, *bound, "");
    }
    bounds.is_empty = build_and(emitter, bounds.is_empty, LLVMBuildNot(builder, exists, ""));
  }
  return bounds;
}
