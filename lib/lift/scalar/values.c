/* SSA values as expressions. A value is computed where it is used, unless that would be wrong or wasteful; then it
 * gets a tasklet and a container of its own. */
#include "../lifter.h"

/* A value that costs more than this is not computed twice. */
enum { CHEAP = 6, MAX_NESTING = 300 };

static const Container *make_temporary(Lifter *lifter, LLVMValueRef value) {
  Container *container = table_get(&lifter->temporaries, value);
  if (container) return container;
  const Place *place = table_get(&lifter->places, value);
  container = add_value_container(lifter, value_type(lifter, value), place->block->loop->depth,
                                  value_name(lifter, value, "value"));
  table_put(lifter->arena, &lifter->temporaries, value, container);
  Effect *effect = add_effect(lifter, EFFECT_TEMPORARY, *place, place->block->condition);
  effect->value = value;
  effect->container = container;
  return container;
}

static const Symbol *symbol_for(const Lifter *lifter, LLVMValueRef value) {
  EACH(load, lifter->hoisted)
    if (load.load == value && !load.entry) return table_get(&lifter->known_loads, value) ? NULL : load.symbol;
  EACH(allocation, lifter->allocations)
    if (allocation->instruction == value) return allocation->symbol;
  return NULL;
}

static bool is_operation(const Lifter *lifter, LLVMValueRef value) {
  return is_inside(lifter, value) && operator_of(value) && !table_get(&lifter->temporaries, value);
}

static int operand_count(LLVMValueRef value) {
  return is_call(value) ? (int)LLVMGetNumArgOperands(value) : LLVMGetNumOperands(value);
}

static int weight_of(Lifter *lifter, LLVMValueRef value, int *fuel) {
  if (!is_operation(lifter, value) || --*fuel < 0) return LLVMIsALoadInst(value) && is_inside(lifter, value);
  Operator op = operator_of(value);
  int weight = op == OP_CALL                                     ? describe_callee(value).cost
               : op == OP_FDIV || op == OP_SQRT || op == OP_FREM ? CHEAP + 1
                                                                 : 0;
  weight += value_type(lifter, value).kind == TYPE_FLOAT;
  for (int i = 0; i < operand_count(value) && weight <= CHEAP; i++)
    weight += weight_of(lifter, LLVMGetOperand(value, i), fuel);
  return weight;
}

static void claim(Lifter *lifter, LLVMValueRef value, const Effect *owner, Table *owners, int nesting) {
  if (!value || !is_operation(lifter, value) || table_get(owners, value) == owner) return;
  const Place *place = table_get(&lifter->places, value);
  bool is_repeated = table_get(owners, value) || place->block->loop != owner->place.block->loop;
  if (nesting > MAX_NESTING / 2 || (is_repeated && weight_of(lifter, value, &(int){64}) > CHEAP)) {
    make_temporary(lifter, value);
    return;
  }
  table_put(lifter->arena, owners, value, owner);
  for (int i = 0; i < operand_count(value); i++) claim(lifter, LLVMGetOperand(value, i), owner, owners, nesting + 1);
}

static void claim_predicate(Lifter *lifter, const Predicate *predicate, const Effect *owner, Table *owners,
                            Table *seen) {
  if (!predicate || !table_add(lifter->arena, seen, predicate)) return;
  claim(lifter, predicate->value, owner, owners, 0);
  claim_predicate(lifter, predicate->a, owner, owners, seen);
  claim_predicate(lifter, predicate->b, owner, owners, seen);
}

void find_shared_values(Lifter *lifter) {
  Table owners = {0};
  EACH(call, lifter->errno_calls) make_temporary(lifter, call);
  int original_count = lifter->effects.count - lifter->errno_calls.count;
  for (int i = 0; i < lifter->effects.count; i++) {
    const Effect *effect = lifter->effects.items[i];
    if (effect->is_needless || effect->kind == EFFECT_ERROR ||
        (effect->kind == EFFECT_LEFT_BY && !effect->loop->exit_variable))
      continue;
    if (effect->kind != EFFECT_TEMPORARY) {
      claim(lifter, effect->value, effect, &owners, 0);
      claim_predicate(lifter, predicate_in_loop(lifter, effect->place.block->loop, effect->condition.predicate), effect,
                      &owners, &(Table){0});
    }
    for (int j = 0; i >= original_count && j < operand_count(effect->value); j++) {
      LLVMValueRef operand = LLVMGetOperand(effect->value, j);
      /* The operands of a shared value belong to it now, unless they have other users. */
      if (LLVMIsAInstruction(operand) && !LLVMGetNextUse(LLVMGetFirstUse(operand)) && table_get(&owners, operand))
        continue;
      claim(lifter, operand, effect, &owners, 0);
    }
  }
}

static bool reads_storage(const Lifter *lifter, LLVMValueRef value) {
  return is_inside(lifter, value) &&
         (variable_of(lifter, value) ||
          (LLVMIsALoadInst(value) && !symbol_for(lifter, value) && !table_get(&lifter->known_loads, value)));
}

static bool is_inlinable(Reader *reader, LLVMValueRef value) {
  static const bool answers[] = {false, true};
  Lifter *lifter = reader->lifter;
  const bool *known = table_get(&reader->inlinable, value);
  if (known) return *known;
  bool answer = true;
  if (!table_get(&lifter->temporaries, value) && reads_storage(lifter, value))
    answer = !is_clobbered(lifter, value, reader->place, reader->anywhere);
  for (int i = 0; answer && is_operation(lifter, value) && i < operand_count(value); i++)
    answer = is_inlinable(reader, LLVMGetOperand(value, i));
  table_put(lifter->arena, &reader->inlinable, value, &answers[answer]);
  return answer;
}

static const Poly *in_new_counters(const Reader *reader, const Poly *poly) {
  const LoopModel *loop = reader->place.block->loop;
  if (!loop->unfolded) return poly;
  return has_inner_atom(reader->lifter, poly, loop->dim)
             ? NULL
             : poly_substitute(reader->lifter->arena, poly, FIRST_COUNTER + loop->dim, loop->unfolded);
}

static Subscript read_poly(Reader *reader, const Poly *poly) {
  Lifter *lifter = reader->lifter;
  State *state = lifter->state;
  const Poly *affine = poly_constant(lifter->arena, 0);
  const Expr *computed = NULL;
  EACH(term, *poly) {
    const Poly *longer = poly_add(lifter->arena, affine, poly_term(lifter->arena, term));
    if (poly_is_affine(lifter, longer)) {
      affine = longer;
      continue;
    }
    const Expr *product = expr_of_poly(state, poly_term(lifter->arena, term_invariant_part(term)));
    for (int i = 0; i < term_varying_part(term).degree; i++) {
      int variable = term.variables[i];
      LLVMValueRef data = variable >= FIRST_ATOM ? lifter->atoms.items[variable - FIRST_ATOM].value : NULL;
      const Expr *factor =
          data ? expr_convert(state, read_value(reader, data), INDEX_TYPE)
               : expr_index(state, poly_function(lifter, poly_variable(lifter->arena, variable), reader->depth));
      product = expr_binary(state, OP_MUL, product, factor);
    }
    computed = computed ? expr_binary(state, OP_ADD, computed, product) : product;
  }
  return (Subscript){KEEP(lifter->arena, poly_function(lifter, affine, reader->depth)), computed};
}

const Memlet *reference_memlet(Reader *reader, const Reference *reference) {
  Subscript subscripts[MAX_RANK];
  for (int d = 0; d < reference->container->rank; d++) subscripts[d] = read_poly(reader, reference->subscripts[d]);
  return memlet_create(reader->lifter->state, reference->container, subscripts);
}

static const Expr *poly_expr(Reader *reader, const Poly *poly) {
  State *state = reader->lifter->state;
  poly = in_new_counters(reader, poly);
  if (!poly) {
    demote(reader->lifter, terminator_of(reader->place.block->loop->loop->header));
    return expr_constant(state, INDEX_TYPE, 0);
  }
  /* Symbols that serve only as data stay out of isl, and so need no bounds. */
  const Poly *invariant = poly_constant(state->arena, 0);
  EACH(term, *poly)
    if (term.degree && !term_varying_part(term).degree)
      invariant = poly_add(state->arena, invariant, poly_term(state->arena, term));
  Subscript parts = read_poly(reader, poly_sub(state->arena, poly, invariant));
  const Expr *sum = expr_binary(state, OP_ADD, expr_index(state, COPY(parts.affine)), expr_of_poly(state, invariant));
  return parts.computed ? expr_binary(state, OP_ADD, sum, parts.computed) : sum;
}

static const Expr *form_expr(Reader *reader, const Form *form, Type type) {
  State *state = reader->lifter->state;
  const Expr *offset = poly_expr(reader, form->poly);
  const Base *base = form->base;
  if (!base) return expr_convert(state, offset, type);
  const Expr *start = base->row ? read_value(reader, base->value) : expr_symbol(state, base->symbols[0]);
  for (int bank = 1; !base->row && bank < base->count; bank++) {
    const Expr *phase = expr_binary(state, OP_UREM, poly_expr(reader, base->phase),
                                    expr_constant(state, INDEX_TYPE, (uint64_t)base->count));
    const Expr *is_bank = expr_compare(state, COMPARE_EQUAL, phase, expr_constant(state, INDEX_TYPE, (uint64_t)bank));
    start = expr_choice(state, OP_SELECT, is_bank, expr_symbol(state, base->symbols[bank]), start);
  }
  return expr_convert(state, expr_binary(state, OP_PTRADD, start, offset), type);
}

static const Expr *read_operand(Lifter *lifter, LLVMValueRef operand, void *reader) {
  (void)lifter;
  return read_value(reader, operand);
}

/* The size of a fresh array is known without its address, which would keep the allocation alive. */
static const Form *size_form(const Lifter *lifter, LLVMValueRef value) {
  const Form *form = opcode_of(value) == LLVMSub ? table_get(&lifter->forms, value) : NULL;
  const Form *operand = form ? table_get(&lifter->forms, LLVMGetOperand(value, 0)) : NULL;
  return operand && operand->base && form->poly && !form->base && !form->pending && !poly_has_data(lifter, form->poly)
             ? form
             : NULL;
}

const Expr *compute_value(Reader *reader, LLVMValueRef value) {
  Lifter *lifter = reader->lifter;
  State *state = lifter->state;
  Type type = value_type(lifter, value);
  const Symbol *symbol = symbol_for(lifter, value);
  if (symbol) return expr_symbol(state, symbol);
  if (opcode_of(value) == LLVMFreeze && table_get(&lifter->invariants, value) && invariant_of(lifter, value))
    return invariant_of(lifter, value);
  if (table_get(&lifter->known_loads, value)) return form_expr(reader, table_get(&lifter->known_loads, value), type);
  if (variable_of(lifter, value))
    return expr_read(state, memlet_of_counters(state, variable_of(lifter, value)->container, reader->depth, NULL));
  if (LLVMIsAPHINode(value) || size_form(lifter, value) || solved_division(lifter, value))
    return form_expr(reader, table_get(&lifter->forms, value), type);
  if (LLVMIsALoadInst(value))
    return expr_convert(
        state, expr_read(state, reference_memlet(reader, table_get(&lifter->references_by_value, value))), type);
  const Expr *operation = operation_expr(lifter, value, read_operand, reader);
  if (!operation) refuse(lifter, REFUSE_INSTRUCTION, value);
  return operation ? operation : expr_constant(state, type, 0);
}

const Expr *read_value(Reader *reader, LLVMValueRef value) {
  Lifter *lifter = reader->lifter;
  const Expr *expr = outside_expr(lifter, value);
  if (!expr) expr = table_get(&reader->exprs, value);
  if (expr) return expr;
  const Container *temporary = table_get(&lifter->temporaries, value);
  if (!temporary && lifter->nesting > MAX_NESTING && is_operation(lifter, value))
    temporary = make_temporary(lifter, value);
  if (!temporary && !is_inlinable(reader, value)) {
    Reader at_home = {lifter, .place = *(Place *)table_get(&lifter->places, value)};
    if (is_inlinable(&at_home, value)) temporary = make_temporary(lifter, value);
  }
  lifter->nesting++;
  expr = temporary ? expr_read(lifter->state, memlet_of_counters(lifter->state, temporary, reader->depth, NULL))
                   : compute_value(reader, value);
  lifter->nesting--;
  table_put(lifter->arena, &reader->exprs, value, expr);
  return expr;
}

static const Expr *predicate_expr(Reader *reader, const Predicate *predicate) {
  State *state = reader->lifter->state;
  const LoopModel *loop = reader->place.block->loop;
  switch (predicate->kind) {
  case IF_VALUE: return read_value(reader, predicate->value);
  case IF_CASE:
    return expr_compare(state, COMPARE_EQUAL, read_value(reader, predicate->value),
                        read_value(reader, predicate->constant));
  case IF_MEMBER:
    if (loop->unfolded) demote(reader->lifter, terminator_of(loop->loop->header));
    return expr_member(state, set_at_depth(COPY(predicate->set), reader->depth));
  case IF_LEFT_BY: {
    const Expr *taken =
        expr_read(state, memlet_of_counters(state, predicate->loop->exit_variable, reader->depth, NULL));
    return expr_compare(state, COMPARE_EQUAL, taken, expr_constant(state, taken->type, (uint64_t)predicate->exit));
  }
  case IF_OTHER_LENGTH: return has_other_length(reader, predicate->row);
  case IF_OTHER_ENTRY: {
    const Expr *entry = compute_value(reader, predicate->value);
    return expr_compare(state, COMPARE_LESS | COMPARE_GREATER, entry,
                        form_expr(reader, form_of(reader->lifter, predicate->value), entry->type));
  }
  case IF_NOT: return expr_not(state, read_predicate(reader, predicate->a));
  default: {
    const Expr *first = read_predicate(reader, predicate->a);
    return expr_binary(state, predicate->kind == IF_BOTH ? OP_AND_THEN : OP_OR_ELSE, first,
                       read_predicate(reader, predicate->b));
  }
  }
}

const Expr *read_predicate(Reader *reader, const Predicate *predicate) {
  const Expr *expr = table_get(&reader->exprs, predicate);
  if (expr || !predicate) return expr;
  expr = predicate_expr(reader, predicate);
  table_put(reader->lifter->arena, &reader->exprs, predicate, expr);
  return expr;
}
