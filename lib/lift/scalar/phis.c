/* The forms of phis: recurrences, values at loop exits, and merges. */
#include "../lifter.h"

static bool is_in_loop(const Lifter *lifter, const LoopModel *loop, LLVMValueRef value) {
  const Block *block = cfg_block_of(lifter->cfg, value);
  return block && loop_contains(loop->loop, block);
}

/* ScalarEvolution's expression as a form, if it does not change in `loop`. */
static const Form *evolution_form(Lifter *lifter, EvolutionRef evolution, const LoopModel *loop, LLVMValueRef phi) {
  Arena *arena = lifter->arena;
  EvolutionNode node = evolution_node(evolution);
  if (node.kind == EVOLUTION_OTHER || node.bits > 64 || node.bits < 2) return NULL;
  if (node.kind == EVOLUTION_VALUE) {
    const Form *form = is_in_loop(lifter, loop, node.value) ? NULL : form_of(lifter, node.value);
    return form && !form->base ? form : NULL;
  }
  Form result = {0};
  for (int i = 0; i < node.count; i++) {
    EvolutionRef operand = evolution_operand(evolution, i);
    const Form *part = evolution_form(lifter, operand, loop, phi);
    if (!part || poly_has_data(lifter, part->poly)) return NULL;
    result.pending = merge_obligations(lifter, result.pending, part->pending);
    const Poly *poly = part->poly;
    int64_t half = (int64_t)(UINT64_MAX >> (65 - evolution_node(operand).bits)), least;
    if (node.kind == EVOLUTION_ZERO_EXTEND && !part->is_unsigned)
      result.pending = oblige(lifter, result.pending, poly, 0, half, phi);
    bool is_extremum = node.kind == EVOLUTION_SIGNED_MAX || node.kind == EVOLUTION_SIGNED_MIN;
    if ((node.kind == EVOLUTION_SIGN_EXTEND || is_extremum) && !part->is_signed)
      result.pending = oblige(lifter, result.pending, poly, -half - 1, half, phi);
    if (!i) {
      result.poly = poly;
    } else if (node.kind == EVOLUTION_SUM) {
      result.poly = poly_add(arena, result.poly, poly);
    } else if (node.kind == EVOLUTION_PRODUCT) {
      result.poly = poly_mul(arena, result.poly, poly);
    } else if (is_extremum && poly_is_constant(result.poly, &least)) {
      /* This is a trip count, and the loop is taken to run. */
      result.pending = oblige(lifter, result.pending, poly, least, INT64_MAX, phi);
      if (node.kind == EVOLUTION_SIGNED_MAX) result.poly = poly;
    } else {
      return NULL;
    }
  }
  return form_create(lifter, result);
}

static const Form *chain_step(Lifter *lifter, LLVMValueRef phi, LLVMValueRef value, const LoopModel *loop);

/* The one value of a merge whose other values come along cold edges; or null. */
static LLVMValueRef warm_value(const Block *block, LLVMValueRef phi) {
  LLVMValueRef value = NULL;
  EACH(edge, block->in) {
    if (edge->from->loop != block->loop || (value && incoming_value(phi, edge->from) != value)) return NULL;
    value = incoming_value(phi, edge->from);
  }
  return value;
}

static const Form *fixed_form(Lifter *lifter, LLVMValueRef value, const LoopModel *loop) {
  const Form *form =
      is_in_loop(lifter, loop, value) && !invariant_of(lifter, value) ? NULL : exact_form(lifter, value, true);
  return form && !poly_has_data(lifter, form->poly) ? form : NULL;
}

/* The outcomes for which the loop goes on, if its header ends it by comparing one of its phis with a bound; else 0. */
static unsigned header_test(const Loop *loop, LLVMValueRef *test) {
  LLVMValueRef branch = terminator_of(loop->header);
  *test = LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
  LLVMValueRef counter = *test ? LLVMIsAPHINode(LLVMGetOperand(*test, 0)) : NULL;
  if (!counter || LLVMGetInstructionParent(counter) != loop->header->ref) return 0;
  bool stays_if_true = loop_contains(loop, loop->header->out.items[0]->to);
  if (stays_if_true == loop_contains(loop, loop->header->out.items[1]->to)) return 0;
  return (comparison_of(*test) % COMPARE_UNSIGNED) ^
         (stays_if_true ? 0 : COMPARE_LESS | COMPARE_EQUAL | COMPARE_GREATER);
}

/* The iterations of a loop that counts up or down by one, between bounds which may be loaded. It is taken to run. */
static const Form *plain_trip_count(Lifter *lifter, const Loop *inner, const LoopModel *loop, LLVMValueRef test,
                                    unsigned stays, int64_t direction) {
  Arena *arena = lifter->arena;
  LLVMValueRef counter = LLVMGetOperand(test, 0);
  if ((direction != 1 && direction != -1) || !(stays & (direction > 0 ? COMPARE_LESS : COMPARE_GREATER))) return NULL;
  const Form *start = fixed_form(lifter, incoming_value(counter, inner->preheader), loop);
  const Form *end = start ? fixed_form(lifter, LLVMGetOperand(test, 1), loop) : NULL;
  if (!end) return NULL;
  const Poly *beyond = poly_add(arena, end->poly, poly_constant(arena, stays & COMPARE_EQUAL ? direction : 0));
  const Poly *trips = poly_scale(arena, poly_sub(arena, beyond, start->poly), direction);
  if (!trips) return NULL;
  /* The counter stays where both of its readings agree, and does not wrap around. */
  int64_t most = (int64_t)(UINT64_MAX >> (65 - MAX(2, value_type(lifter, counter).bits)));
  int64_t least = comparison_of(test) & COMPARE_UNSIGNED ? 0 : -most - 1;
  const Obligation *pending = merge_obligations(lifter, start->pending, end->pending);
  pending = oblige(lifter, oblige(lifter, pending, start->poly, least, most, counter), beyond, least, most, counter);
  if (stays & COMPARE_EQUAL) pending = oblige(lifter, pending, end->poly, least, most, counter);
  return form_create(lifter, (Form){NULL, trips, true, true, oblige(lifter, pending, trips, 0, INT64_MAX, counter)});
}

/* The same for a loop that moves a pointer up to an end. */
static const Form *pointer_trip_count(Lifter *lifter, const Loop *inner, const LoopModel *loop, LLVMValueRef test,
                                      unsigned stays, int64_t bytes) {
  LLVMValueRef pointer = LLVMGetOperand(test, 0);
  if (bytes <= 0 || !(stays & COMPARE_LESS) || stays & COMPARE_EQUAL) return NULL;
  const Form *ends[2];
  for (int i = 0; i < 2; i++) {
    LLVMValueRef end = i ? LLVMGetOperand(test, 1) : incoming_value(pointer, inner->preheader);
    ends[i] = is_in_loop(lifter, loop, end) && !invariant_of(lifter, end) ? NULL : form_of(lifter, end);
    if (!ends[i]) return NULL;
  }
  const Form *span = pointer_difference(lifter, ends[1], ends[0], bytes);
  const Poly *trips = span ? poly_divide_exactly(lifter->arena, span->poly, poly_constant(lifter->arena, bytes)) : NULL;
  if (!trips || poly_has_data(lifter, trips)) return NULL;
  return form_create(
      lifter, (Form){NULL, trips, true, true, oblige(lifter, span->pending, trips, 0, INT64_MAX / bytes, pointer)});
}

/* Either, for a loop whose header compares a phi that moves by a constant step. */
static const Form *trip_count(Lifter *lifter, const Loop *inner, const LoopModel *loop) {
  LLVMValueRef test;
  unsigned stays = header_test(inner, &test);
  if (!stays) return NULL;
  LLVMValueRef counter = LLVMGetOperand(test, 0);
  const Form *step = chain_step(lifter, counter, incoming_value(counter, inner->latch), &(LoopModel){.loop = inner});
  int64_t distance;
  if (!step || !poly_is_constant(step->poly, &distance)) return NULL;
  if (value_type(lifter, counter).kind == TYPE_POINTER)
    return pointer_trip_count(lifter, inner, loop, test, stays, distance);
  return value_type(lifter, counter).kind == TYPE_INTEGER ? plain_trip_count(lifter, inner, loop, test, stays, distance)
                                                          : NULL;
}

/* The step so far of a value that has run through an inner loop, and left by its only exit. */
static const Form *step_through_loop(Lifter *lifter, LLVMValueRef phi, LLVMValueRef exit, const LoopModel *loop) {
  if (LLVMCountIncoming(exit) != 1) return NULL;
  LLVMValueRef last = LLVMGetIncomingValue(exit, 0), running = last;
  while (opcode_of(running) == LLVMGetElementPtr || opcode_of(running) == LLVMAdd) running = LLVMGetOperand(running, 0);
  const Block *header = LLVMIsAPHINode(running) ? cfg_block_of(lifter->cfg, running) : NULL;
  const Block *from = cfg_block(lifter->cfg, LLVMGetIncomingBlock(exit, 0));
  if (!header || !block_is_header(header) || from->loop != header->loop || header->loop->parent != loop->loop ||
      member_exits(lifter->arena, loop->loop, header).count != 1)
    return NULL;
  const Loop *inner = header->loop;
  const Form *before = chain_step(lifter, phi, incoming_value(running, inner->preheader), loop);
  const Form *step =
      before ? chain_step(lifter, running, incoming_value(running, inner->latch), &(LoopModel){.loop = inner}) : NULL;
  const Form *rest = step ? chain_step(lifter, running, last, &(LoopModel){.loop = inner}) : NULL;
  if (!rest || !poly_is_invariant(step->poly) || !poly_is_invariant(rest->poly)) return NULL;
  const Form *trips = trip_count(lifter, inner, loop);
  if (!trips) {
    EvolutionRef count = scratch_back_edge_count(lifter->scratch, header->ref);
    trips = evolution_form(lifter, count, loop, phi);
    int64_t most = (int64_t)(UINT64_MAX >> (65 - MAX(2, evolution_node(count).bits)));
    if (trips)
      trips = form_create(
          lifter, (Form){.poly = trips->poly, .pending = oblige(lifter, trips->pending, trips->poly, 0, most, phi)});
  }
  if (!trips || poly_has_data(lifter, trips->poly)) return NULL;
  Form sum = {NULL, poly_mul(lifter->arena, step->poly, trips->poly), step->is_signed, step->is_unsigned,
              merge_obligations(lifter, step->pending, trips->pending)};
  for (int i = 0; i < 2; i++) {
    const Form *part = i ? rest : before;
    sum = (Form){NULL, poly_add(lifter->arena, sum.poly, part->poly), sum.is_signed && part->is_signed,
                 sum.is_unsigned && part->is_unsigned, merge_obligations(lifter, sum.pending, part->pending)};
  }
  return form_create(lifter, sum);
}

/* The step of a phi that only has invariants added to it. These may be loads, which ScalarEvolution cannot know. */
static const Form *chain_step(Lifter *lifter, LLVMValueRef phi, LLVMValueRef value, const LoopModel *loop) {
  Arena *arena = lifter->arena;
  if (value == phi) return form_create(lifter, (Form){NULL, poly_constant(arena, 0), true, true, NULL});
  LLVMOpcode opcode = is_in_loop(lifter, loop, value) ? opcode_of(value) : 0;
  const Block *block = opcode == LLVMPHI ? cfg_block_of(lifter->cfg, value) : NULL;
  /* Its other values come along cold edges. */
  if (block && block->in.count == 1 && LLVMCountIncoming(value) > 1)
    return chain_step(lifter, phi, incoming_value(value, block->in.items[0]->from), loop);
  if (block && warm_value(block, value)) return chain_step(lifter, phi, warm_value(block, value), loop);
  if (block) return step_through_loop(lifter, phi, value, loop);
  if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) return NULL;
  LLVMValueRef indices[MAX_RANK] = {LLVMGetOperand(value, LLVMGetNumOperands(value) - 1)};
  int64_t scales[MAX_RANK] = {opcode == LLVMSub ? -1 : 1}, constant = 0;
  int count =
      opcode == LLVMGetElementPtr ? decompose_gep(lifter->module, value, &constant, indices, scales, MAX_RANK) : 1;
  LLVMValueRef rest = LLVMGetOperand(value, 0);
  if (opcode == LLVMAdd && indices[0] == phi) {
    indices[0] = rest;
    rest = phi;
  }
  const Form *before = count < 0 ? NULL : chain_step(lifter, phi, rest, loop);
  if (!before) return NULL;
  Form step = *before;
  step.poly = poly_add(arena, step.poly, poly_constant(arena, constant));
  for (int i = 0; i < count; i++) {
    /* The step of a sum depends on the phi's own loop, and asking for it says nothing about the phi. */
    int premature = lifter->premature;
    bool varies = is_in_loop(lifter, loop, indices[i]) && !invariant_of(lifter, indices[i]);
    if (varies) lifter->premature = premature;
    if (varies) return NULL;
    const Form *part = exact_form(lifter, indices[i], true);
    if (!part) return NULL;
    step.poly = poly_add(arena, step.poly, poly_scale(arena, part->poly, scales[i]));
    step.pending = merge_obligations(lifter, step.pending, part->pending);
    step.is_signed &= opcode != LLVMGetElementPtr && LLVMGetNSW(value);
    step.is_unsigned &= opcode != LLVMGetElementPtr && LLVMGetNUW(value) && part->is_unsigned;
  }
  return form_create(lifter, step);
}

/* Whether the header leaves the loop unless the phi is less than something, as unsigned numbers. */
static bool stays_below_bound(LLVMValueRef phi, const Loop *loop) {
  LLVMValueRef branch = terminator_of(loop->header);
  LLVMValueRef test =
      LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
  return test && LLVMGetOperand(test, 0) == phi && LLVMGetICmpPredicate(test) == LLVMIntULT &&
         !loop_contains(loop, loop->header->out.items[1]->to);
}

/* The step, whose flags tell whether adding it can wrap. */
static const Form *step_of(Lifter *lifter, LLVMValueRef phi, const LoopModel *loop) {
  const Form *step = chain_step(lifter, phi, incoming_value(phi, loop->loop->latch), loop);
  int64_t constant;
  if (step && step->poly && !step->is_signed && poly_is_constant(step->poly, &constant) && constant == 1 &&
      value_type(lifter, phi).kind == TYPE_INTEGER && stays_below_bound(phi, loop->loop))
    return form_create(lifter, (Form){.poly = step->poly, .is_unsigned = true, .pending = step->pending});
  if (step && (step->is_signed || value_type(lifter, phi).kind == TYPE_POINTER)) return step;
  EvolutionRef evolution = scratch_evolution(lifter->scratch, phi);
  EvolutionNode node = evolution_node(evolution);
  if (node.kind != EVOLUTION_RECURRENCE || node.header != loop->loop->header->ref) return step;
  if (!step) step = evolution_form(lifter, evolution_operand(evolution, 1), loop, phi);
  if (!step) return NULL;
  return form_create(lifter, (Form){.poly = step->poly,
                                    .pending = step->pending,
                                    .is_signed = node.no_signed_wrap && poly_is_constant(step->poly, &constant)});
}

const Poly *iteration_number(Lifter *lifter, const LoopModel *loop) {
  return loop->rows ? loop->rows->number : poly_sub(lifter->arena, counter_poly(lifter, loop->dim), loop->origin);
}

/* An integer that flips between 0 and 1. */
static const Form *toggle_form(Lifter *lifter, LLVMValueRef phi, const LoopModel *loop) {
  LLVMValueRef start = incoming_value(phi, loop->loop->preheader), next = incoming_value(phi, loop->loop->latch);
  LLVMOpcode opcode = LLVMIsAInstruction(next) ? opcode_of(next) : 0;
  if (!LLVMIsAConstantInt(start) || LLVMConstIntGetZExtValue(start) > 1 || (opcode != LLVMXor && opcode != LLVMSub))
    return NULL;
  LLVMValueRef one = LLVMGetOperand(next, opcode == LLVMXor);
  if (LLVMGetOperand(next, opcode == LLVMSub) != phi || !LLVMIsAConstantInt(one) || LLVMConstIntGetZExtValue(one) != 1)
    return NULL;
  const Poly *flips =
      poly_add(lifter->arena, iteration_number(lifter, loop), poly_constant(lifter->arena, !LLVMIsNull(start)));
  isl_pw_aff *parity =
      isl_pw_aff_mod_val(poly_function(lifter, flips, loop->dim + 1), isl_val_int_from_si(lifter->state->isl, 2));
  return form_create(lifter, (Form){NULL, function_atom(lifter, parity), true, true, NULL});
}

static const Form *recurrence_form(Lifter *lifter, LLVMValueRef phi, const LoopModel *loop) {
  const Form *step = step_of(lifter, phi, loop);
  bool is_pointer = value_type(lifter, phi).kind == TYPE_POINTER;
  if (!step && !is_pointer) return toggle_form(lifter, phi, loop);
  if (!step) {
    const Form *ring = ring_form(lifter, phi, loop);
    return ring ? ring : silent_phi_form(lifter, phi, loop);
  }
  LLVMValueRef first = incoming_value(phi, loop->loop->preheader);
  const Form *start = form_of(lifter, first);
  if (start && !is_pointer && (start->base || (step->is_signed && !start->is_signed)))
    start = exact_form(lifter, first, true);
  if (!start) return NULL;
  const Poly *travelled = poly_mul(lifter->arena, step->poly, iteration_number(lifter, loop));
  return form_create(lifter, (Form){start->base, poly_add(lifter->arena, start->poly, travelled),
                                    start->is_signed && step->is_signed, start->is_unsigned && step->is_unsigned,
                                    merge_obligations(lifter, start->pending, step->pending)});
}

/* A counter that starts further out than this counts from 0, so that it still has room for a coefficient. */
#define MAX_ORIGIN 0x1p52

const Poly *loop_origin(Lifter *lifter, LoopModel *loop) {
  EACH_INSTRUCTION(phi, loop->loop->header->ref) {
    if (!LLVMIsAPHINode(phi)) break;
    Type type = value_type(lifter, phi);
    LLVMValueRef next = incoming_value(phi, loop->loop->latch);
    if (type.bits < 2 || opcode_of(next) != LLVMAdd || LLVMGetOperand(next, 0) != phi ||
        !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
      continue;
    bool is_tested = false;
    EACH_USE(use, phi) is_tested |= LLVMIsAICmpInst(LLVMGetUser(use)) || LLVMIsACastInst(LLVMGetUser(use));
    EACH_USE(use, next) is_tested |= LLVMIsAICmpInst(LLVMGetUser(use)) != NULL;
    if (!is_tested) continue;
    loop->name = value_name(lifter, phi, NULL);
    const Form *start = form_of(lifter, incoming_value(phi, loop->loop->preheader));
    if (LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1)) != 1 || start->base || !poly_is_affine(lifter, start->poly))
      break;
    bool has_atom = false;
    EACH(term, *start->poly) has_atom |= term.degree && term.variables[0] >= FIRST_ATOM;
    double bound = poly_bound(lifter, start->poly);
    if (has_atom || bound > MAX_ORIGIN) break;
    lifter->origin_bounds[loop->dim] = MAX(lifter->origin_bounds[loop->dim], bound);
    return start->poly;
  }
  return poly_constant(lifter->arena, 0);
}

/* The counter of the loop that `edge` leaves, when it does so. */
static const Poly *last_counter(Lifter *lifter, const Edge *edge, const LoopModel *loop) {
  const EdgeModel *model = table_get(&lifter->edge_models, edge);
  isl_set *taken = isl_set_intersect(COPY(model->condition.set), COPY(loop->iterations));
  isl_map *by_outer = isl_map_move_dims(isl_map_from_range(taken), isl_dim_in, 0, isl_dim_out, 0, loop->dim);
  return function_atom(lifter, isl_map_dim_min(by_outer, 0));
}

static const Poly *substitute_counter(Lifter *lifter, const Poly *poly, const Edge *edge, const LoopModel *loop) {
  if (poly_depth(lifter, poly) <= loop->dim) return poly;
  if (loop->is_while || loop->rows) return NULL;
  poly = poly_substitute(lifter->arena, poly, FIRST_COUNTER + loop->dim, last_counter(lifter, edge, loop));
  return poly && poly_depth(lifter, poly) <= loop->dim ? poly : NULL;
}

/* The form of the value that `edge` brings, seen from the edge's target. */
static const Form *incoming_form(Lifter *lifter, LLVMValueRef phi, const Edge *edge) {
  LLVMValueRef value = incoming_value(phi, edge->from);
  const Form *form = form_of(lifter, value);
  BlockModel *from = block_model(lifter, edge->from);
  const LoopModel *loop = from->loop;
  if (!form || !loop->loop || loop_contains(loop->loop, edge->to)) return form;
  if (!loop->is_walked || (loop->parent->loop && !loop_contains(loop->parent->loop, edge->to))) return NULL;
  Form result = {.poly = substitute_counter(lifter, form->poly, edge, loop),
                 .is_signed = form->is_signed,
                 .is_unsigned = form->is_unsigned};
  for (const Obligation *old = form->pending; old; old = old->next) {
    const Poly *poly = substitute_counter(lifter, old->poly, edge, loop);
    if (!poly) return NULL;
    result.pending = oblige(lifter, result.pending, poly, old->low, old->high, old->culprit);
  }
  if (form->base) {
    Base base = *form->base;
    const Allocation *allocation = base.instance ? NULL : allocation_of(lifter, base.symbols[0]);
    if (allocation && loop_contains(loop->loop, allocation->block->block)) return NULL;
    if (base.row || instance_follows(lifter, &base, loop->dim) ||
        (base.count > 1 && !(base.phase = substitute_counter(lifter, base.phase, edge, loop))))
      return NULL;
    result.base = arena_copy(lifter->arena, &base, sizeof base);
  }
  return form_create(lifter, result);
}

/* Whether the edge is taken only when some symbol has one particular value. */
static bool is_special_case(Lifter *lifter, const Edge *edge) {
  const EdgeModel *model = table_get(&lifter->edge_models, edge);
  SetList parts = set_parts(lifter->arena, KEEP(lifter->arena, isl_set_params(COPY(model->condition.set))));
  EACH(part, parts) {
    isl_basic_set *hull = isl_set_affine_hull(COPY(part));
    bool is_general = isl_basic_set_plain_is_universe(hull) != isl_bool_false;
    isl_basic_set_free(hull);
    if (is_general) return false;
  }
  return true;
}

static bool points_into_allocation(const Form *form) {
  return form && form->base && form->base->symbols[0]->kind == SYMBOL_ALLOCATION;
}

/* A pointer into a fresh allocation that is null or different only for tiny sizes, as in std::vector, is specialized
 * to the general case. */
static const Form *specialized_form(Lifter *lifter, LLVMValueRef phi, const Block *block) {
  const Form *general = NULL;
  EdgeList avoided = {0};
  EACH(edge, block->in) {
    const Form *form = incoming_form(lifter, phi, edge);
    const EdgeModel *model = table_get(&lifter->edge_models, edge);
    if (LLVMIsNull(incoming_value(phi, edge->from)) || is_special_case(lifter, edge)) {
      if (model->outside.predicate) return NULL;
      PUSH(lifter->arena, avoided, edge);
    } else if (!points_into_allocation(form) || (general && !forms_equal(general, form))) {
      return NULL;
    } else {
      general = form;
    }
  }
  if (general)
    EACH(edge, avoided) PUSH(lifter->arena, lifter->avoided_edges, edge);
  return general;
}

/* The polynomial of the general case, if the special cases agree with it where they apply. */
static const Poly *general_value(Lifter *lifter, LLVMValueRef phi, const BlockModel *block) {
  const Poly *general = NULL;
  EACH(edge, block->block->in)
    if (!general && !is_special_case(lifter, edge)) general = incoming_form(lifter, phi, edge)->poly;
  EACH(edge, block->block->in) {
    const EdgeModel *model = table_get(&lifter->edge_models, edge);
    const Poly *difference = poly_sub(lifter->arena, general, incoming_form(lifter, phi, edge)->poly);
    if (!poly_is_affine(lifter, difference) || poly_depth(lifter, general) > block->loop->depth) return NULL;
    EACH(term, *general)
      if (term.degree && term.variables[0] >= FIRST_ATOM) return NULL;
    isl_set *differs = isl_pw_aff_non_zero_set(poly_function(lifter, difference, block->loop->depth));
    if (!set_was_empty(isl_set_intersect(differs, COPY(model->outside.set)))) return NULL;
  }
  return general;
}

static const Form *merge_form(Lifter *lifter, LLVMValueRef phi, const BlockModel *block) {
  Form merged = {.is_signed = true, .is_unsigned = true};
  const Form *first = NULL;
  bool all_equal = true, all_affine = true, is_address = value_type(lifter, phi).kind == TYPE_POINTER;
  EACH(edge, block->block->in) {
    const Form *form = incoming_form(lifter, phi, edge);
    const EdgeModel *model = table_get(&lifter->edge_models, edge);
    if (!first) first = form;
    is_address |= points_into_allocation(form);
    all_equal &= forms_equal(first, form);
    all_affine &= form && !form->base && poly_is_affine(lifter, form->poly) && !model->outside.predicate &&
                  !block_model(lifter, edge->from)->loop->is_while;
    if (!form) continue;
    merged.pending = merge_obligations(lifter, merged.pending, form->pending);
    merged.is_signed &= form->is_signed;
    merged.is_unsigned &= form->is_unsigned;
  }
  if (all_equal && first) {
    merged.base = first->base;
    merged.poly = first->poly;
    return form_create(lifter, merged);
  }
  if (is_address) return specialized_form(lifter, phi, block->block);
  if (!all_affine) return NULL;
  merged.poly = general_value(lifter, phi, block);
  if (merged.poly) return form_create(lifter, merged);
  isl_pw_aff *function = NULL;
  EACH(edge, block->block->in) {
    const EdgeModel *model = table_get(&lifter->edge_models, edge);
    isl_pw_aff *piece = poly_function(lifter, incoming_form(lifter, phi, edge)->poly, block->loop->depth);
    piece = isl_pw_aff_intersect_domain(piece, COPY(model->outside.set));
    /* Several edges from one loop share a condition, and so cannot be told apart by it. */
    if (function && !set_was_empty(isl_set_intersect(isl_pw_aff_domain(COPY(function)), COPY(model->outside.set)))) {
      isl_pw_aff_free(piece);
      isl_pw_aff_free(function);
      return NULL;
    }
    function = function ? isl_pw_aff_union_add(function, piece) : piece;
  }
  merged.poly = function_atom(lifter, function);
  return form_create(lifter, merged);
}

const Form *phi_form(Lifter *lifter, LLVMValueRef phi) {
  const BlockModel *block = block_model_of(lifter, phi);
  LLVMValueRef only = !block && lifter->follows_usual_paths ? warm_value(cfg_block_of(lifter->cfg, phi), phi) : NULL;
  if (only) return form_of(lifter, only);
  lifter->premature += !block;
  if (!block) return NULL;
  return block_is_header(block->block) ? recurrence_form(lifter, phi, block->loop) : merge_form(lifter, phi, block);
}
