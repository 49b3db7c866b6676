/* Gives a run over a whole array one loop for each of the array's dimensions: memset, memcpy, and flat loops. */
#include "../lifter.h"

typedef struct {
  int count;
  const Poly *trips[MAX_RANK], *offset; /* The offset is in bytes. */
  isl_set *rows;                        /* If set, the values of the first counter, in place of its trips. */
} Nest;

ReferenceList witnesses_of(Lifter *lifter, const Base *base, const LoopModel *skipped) {
  ReferenceList all = references_to(lifter, base), witnesses = {0};
  EACH(reference, all)
    if (reference->domain && reference->place.block->loop != skipped &&
        (!witnesses.count || type_bytes(reference->type) == type_bytes(witnesses.items[0]->type)))
      PUSH(lifter->arena, witnesses, reference);
  return witnesses;
}

static bool is_written(Lifter *lifter, const Base *base) {
  ReferenceList all = references_to(lifter, base);
  EACH(reference, all)
    if (reference->is_write) return true;
  return false;
}

/* Whether the length is a size that the loops over the rows know nothing of, such as that of a whole vector. */
static bool is_total(Lifter *lifter, ReferenceList witnesses, const Poly *length) {
  if (!length || length->count != 1 || length->items[0].degree != 1 || !poly_is_invariant(length)) return false;
  int variable = length->items[0].variables[0];
  const Symbol *size = lifter->state->symbols.items[variable];
  EACH(witness, witnesses) {
    isl_set *bounds = KEEP(lifter->arena, isl_set_drop_constraints_not_involving_dims(
                                              COPY(witness->domain), isl_dim_set, 0, set_depth(witness->domain)));
    int at = size->id ? isl_set_find_dim_by_id(bounds, isl_dim_param, size->id) : -1;
    if ((at >= 0 && isl_set_involves_dims(bounds, isl_dim_param, at, 1) != isl_bool_false) ||
        !poly_equal(witness->offset,
                    poly_substitute(lifter->arena, witness->offset, variable, poly_constant(lifter->arena, 0))))
      return false;
  }
  return true;
}

/* The rows in such a length, which the guard tests to be whole. */
static const Poly *whole_rows(Lifter *lifter, const Poly *length, const Poly *stride) {
  State *state = lifter->state;
  Arena *arena = lifter->arena;
  const Expr *quotient = expr_binary(state, OP_SDIV, expr_of_poly(state, length), expr_of_poly(state, stride));
  const Poly *rows = poly_variable(arena, state_derive_symbol(state, quotient)->index);
  const Poly *rest = poly_sub(arena, length, poly_mul(arena, rows, stride));
  if (!poly_is_affine(lifter, rest)) return NULL;
  assume_outside(lifter, isl_set_params(isl_pw_aff_non_zero_set(poly_function(lifter, rest, 0))), state->location,
                 "an array does not consist of whole rows");
  return rows;
}

/* The rows of the witnesses, as rows of units of `step` bytes: their elements, or else records of several. */
static Shape rows_of(Lifter *lifter, ReferenceList witnesses, int step) {
  const Poly *unit = poly_constant(lifter->arena, step);
  int bytes = witnesses.count ? type_bytes(witnesses.items[0]->type) : step;
  Shape shape = witnesses.count ? find_shape(lifter, witnesses, MIN(bytes, step), SHAPE_STRICT) : (Shape){0};
  if (shape.rank && step <= bytes) return shape;
  for (int64_t stride; shape.rank && poly_is_constant(shape.stride[shape.rank - 1], &stride) && stride <= step;)
    shape.rank--;
  if (shape.rank) shape.extent[shape.rank] = poly_divide_exactly(lifter->arena, shape.stride[shape.rank - 1], unit);
  shape.stride[shape.rank++] = unit;
  return shape;
}

/* The loops, from counter `dim` on, that cover `length` bytes in the rows of the witnesses, in steps of `step`. */
static Nest nest_over(Lifter *lifter, ReferenceList witnesses, int step, const Poly *length, int dim,
                      bool is_from_start) {
  Arena *arena = lifter->arena;
  Shape shape = rows_of(lifter, witnesses, step);
  Nest nest = {.offset = poly_constant(arena, 0)};
  for (int d = 0; d < shape.rank; d++) {
    const Poly *trips = nest.count ? shape.extent[d] : poly_divide_exactly(arena, length, shape.stride[d]);
    if (!trips && !d && shape.rank > 1 && is_from_start && is_total(lifter, witnesses, length))
      trips = whole_rows(lifter, length, shape.stride[0]);
    bool is_one_row = !nest.count && d + 1 < shape.rank && poly_equal(trips, poly_constant(arena, 1));
    if (!nest.count && (!trips || is_one_row)) continue;
    if (!poly_is_affine(lifter, trips) || dim + nest.count >= MAX_SOURCE_DEPTH) return (Nest){0};
    nest.offset =
        poly_add(arena, nest.offset, poly_mul(arena, shape.stride[d], counter_poly(lifter, dim + nest.count)));
    nest.trips[nest.count++] = trips;
  }
  return nest;
}

/* The loops that fill a whole private allocation, slack and all. They cover just the rows that the witnesses name,
 * since nothing can see the rest. */
static Nest nest_over_used_rows(Lifter *lifter, ReferenceList witnesses, int dim) {
  Arena *arena = lifter->arena;
  unsigned demands = witnesses.count ? private_demands(lifter, witnesses) : 0;
  Shape shape = demands ? find_shape(lifter, witnesses, type_bytes(witnesses.items[0]->type), SHAPE_STRICT | demands)
                        : (Shape){0};
  isl_set *rows = shape.rank ? elements_in_shape(lifter, witnesses, &shape, 1, NULL) : NULL;
  if (!rows || dim + shape.rank > MAX_SOURCE_DEPTH) return (Nest){0};
  isl_set *hull = KEEP(arena, isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(COPY(rows)))));
  if (isl_set_is_bounded(hull) == isl_bool_true) rows = hull;
  Nest nest = {shape.rank, .offset = shape.offset, .rows = rows};
  for (int d = 0; d < shape.rank; d++) {
    if (d && !poly_is_affine(lifter, shape.extent[d])) return (Nest){0};
    nest.trips[d] = shape.extent[d];
    nest.offset = poly_add(arena, nest.offset, poly_mul(arena, shape.stride[d], counter_poly(lifter, dim + d)));
  }
  return nest;
}

/* Whether all that touches the storage, apart from whole fills and the loop `skipped`, is among the witnesses. */
static bool are_all_witnesses(Lifter *lifter, const Base *base, ReferenceList witnesses, const LoopModel *skipped) {
  int count = witnesses.count;
  ReferenceList all = references_to(lifter, base);
  EACH(reference, all) count += reference->place.block->loop == skipped;
  EACH(effect, lifter->effects)
    count += effect->kind == EFFECT_BULK && !effect->is_needless && !effect->write->domain &&
             same_storage(effect->write->base, base) && is_whole_fill(lifter, effect);
  return count == all.count;
}

static isl_set *nest_domain(Lifter *lifter, isl_set *around, const Nest *nest, LLVMValueRef culprit) {
  int dim = set_depth(around), depth = dim + nest->count;
  isl_set *domain = set_at_depth(COPY(around), depth);
  if (nest->rows)
    domain = isl_set_intersect(domain, set_at_depth(isl_set_insert_dims(COPY(nest->rows), isl_dim_set, 0, dim), depth));
  for (int i = nest->rows != NULL; i < nest->count; i++) {
    isl_pw_aff *trips = poly_function(lifter, nest->trips[i], depth);
    /* Two negative extents have a positive product. */
    if (nest->count > 1 && i)
      assume_outside(lifter,
                     isl_set_params(isl_set_intersect(set_at_depth(COPY(around), depth),
                                                      isl_pw_aff_pos_set(isl_pw_aff_neg(COPY(trips))))),
                     value_location(lifter, culprit), "an extent is negative");
    domain = isl_set_intersect(
        domain, isl_pw_aff_lt_set(isl_pw_aff_from_aff(state_counter(lifter->state, depth, dim + i)), trips));
    domain = isl_set_lower_bound_si(domain, isl_dim_set, dim + i, 0);
  }
  return KEEP(lifter->arena, domain);
}

static void expand(Lifter *lifter, Effect *effect) {
  Reference *sides[] = {effect->write, effect->read};
  isl_set *around = block_domain(lifter, effect->place.block);
  Type type = {TYPE_INTEGER, 8 * (int)gcd(8, poly_content(effect->length))};
  Nest nest = {0};
  for (int i = 0; i < 2 && sides[i]; i++) {
    ReferenceList witnesses = witnesses_of(lifter, sides[i]->base, NULL);
    if (!witnesses.count || (nest.count && !is_written(lifter, sides[i]->base))) continue;
    /* The length may be that of a vector whose size nothing else asks for. */
    learn_unit(lifter, effect->length, type_bytes(witnesses.items[0]->type));
    lifter->must_retry |= lifter->has_new_units;
    Nest own = nest_over(lifter, witnesses, type_bytes(witnesses.items[0]->type), effect->length, set_depth(around),
                         !sides[i]->offset->count && !is_whole_fill(lifter, effect));
    if (own.count <= nest.count) continue;
    nest = own;
    type = witnesses.items[0]->type;
  }
  ReferenceList users = witnesses_of(lifter, effect->write->base, NULL);
  if (is_whole_fill(lifter, effect) && are_all_witnesses(lifter, effect->write->base, users, NULL)) {
    Nest used = nest_over_used_rows(lifter, users, set_depth(around));
    effect->write->is_padded = used.count > nest.count || (used.count && effect->write->base->part);
    if (effect->write->is_padded) nest = used, type = users.items[0]->type;
  }
  if (effect->write->base->part && !effect->write->is_padded) demote(lifter, effect->write->base->symbols[0]->value);
  if (!nest.count)
    nest = nest_over(lifter, (ReferenceList){0}, type_bytes(type), effect->length, set_depth(around), false);
  if (!nest.count) {
    refuse(lifter, REFUSE_BULK, effect->target);
    return;
  }
  isl_set *domain = nest_domain(lifter, around, &nest, effect->target);
  for (int i = 0; i < 2 && sides[i]; i++) {
    sides[i]->offset = poly_add(lifter->arena, sides[i]->offset, nest.offset);
    sides[i]->type = type;
    sides[i]->domain = domain;
    unsigned align = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    LLVMAttributeRef known = LLVMGetCallSiteEnumAttribute(effect->target, (unsigned)i + 1, align);
    sides[i]->alignment = known ? (int)MIN(LLVMGetEnumAttributeValue(known), (uint64_t)type_bytes(type)) : 1;
    if (!sides[i]->offset) refuse(lifter, REFUSE_BULK, effect->target);
  }
}

void expand_bulk_effects(Lifter *lifter) {
  /* Copies that touch an array with a known shape go first, and pass that shape on. Whole fills wait for all others. */
  for (int round = 0; round < 4; round++)
    EACH(effect, lifter->effects) {
      if (effect->kind != EFFECT_BULK || effect->is_needless || effect->write->domain || lifter_has_failed(lifter))
        continue;
      if (round < 3 && is_whole_fill(lifter, effect)) continue;
      if (round >= 2 || witnesses_of(lifter, effect->write->base, NULL).count ||
          (effect->read && witnesses_of(lifter, effect->read->base, NULL).count))
        expand(lifter, effect);
    }
}

/* Such a function, a remainder or a clamp, would go on to take the first of the new counters for the old one. */
static bool has_function_of_counter(Lifter *lifter, const LoopModel *loop) {
  EACH(reference, lifter->references)
    if (reference->place.block->loop == loop && has_inner_atom(lifter, reference->offset, loop->dim)) return true;
  EACH(member, loop->loop->members)
    EACH_INSTRUCTION(instruction, member->ref) {
      const Form *form = table_get(&lifter->forms, instruction);
      if (form && (has_inner_atom(lifter, form->poly, loop->dim) ||
                   (form->base && has_inner_atom(lifter, form->base->phase, loop->dim))))
        return true;
    }
  return false;
}

/* The trip count of an innermost loop from 0 to an invariant bound, with no other affine condition in it. */
static const Poly *flat_trip_count(Lifter *lifter, const LoopModel *loop) {
  const Block *header = loop->loop->header;
  LLVMValueRef branch = terminator_of(header);
  if (loop->is_while || loop->rows || loop->affine_exits != 1 || loop->origin->count ||
      table_get(lifter->demoted, branch) || loop->loop->members.count < 2)
    return NULL;
  if (has_function_of_counter(lifter, loop)) return NULL;
  isl_set *body = block_domain(lifter, block_model(lifter, loop->loop->latch));
  const Poly *trips = NULL;
  AffList constraints = inequalities_of(
      lifter->arena, KEEP(lifter->arena, set_tidy(isl_set_intersect_params(COPY(body), COPY(lifter->state->context)))));
  EACH(constraint, constraints)
    if (aff_coefficient(constraint, loop->dim) == -1)
      trips = state_poly(
          lifter->state,
          KEEP(lifter->arena,
               isl_aff_add_constant_si(isl_aff_set_coefficient_si(COPY(constraint), isl_dim_in, loop->dim, 0), 1)));
  if (!poly_is_affine(lifter, trips)) return NULL;
  isl_set *around = KEEP(lifter->arena, set_at_depth(COPY(loop->domain), loop->dim));
  isl_set *box = nest_domain(lifter, around, &(Nest){1, .trips = {trips}}, branch);
  box = KEEP(lifter->arena, isl_set_intersect_params(COPY(box), COPY(lifter->state->context)));
  EACH(member, loop->loop->members) {
    if (member->loop != loop->loop) return NULL;
    isl_set *own = KEEP(lifter->arena, isl_set_intersect_params(COPY(block_domain(lifter, block_model(lifter, member))),
                                                                COPY(lifter->state->context)));
    if (member != header && !set_is_equal(own, box)) return NULL;
  }
  EACH(effect, lifter->effects)
    if (effect->place.block->loop == loop && (effect->kind == EFFECT_BULK || effect->kind == EFFECT_ERROR ||
                                              (effect->kind == EFFECT_STORE && effect->place.block->block == header)))
      return NULL;
  EACH(allocation, lifter->allocations)
    if (allocation->block->loop == loop) return NULL;
  return trips;
}

/* With `skips_first`, the loop begins at the second element, as the one that fills a std::vector does. */
static void unfold(Lifter *lifter, LoopModel *loop, const Nest *nest, int bytes, bool skips_first) {
  isl_set *around = KEEP(lifter->arena, set_at_depth(COPY(loop->domain), loop->dim));
  loop->domain = nest_domain(lifter, around, nest, terminator_of(loop->loop->header));
  loop->depth = loop->dim + nest->count;
  loop->unfolded = poly_divide_exactly(lifter->arena, nest->offset, poly_constant(lifter->arena, bytes));
  if (skips_first) {
    isl_set *first = state_universe(lifter->state, loop->depth);
    for (int d = loop->dim; d < loop->depth; d++) first = isl_set_fix_si(first, isl_dim_set, d, 0);
    loop->domain = KEEP(lifter->arena, isl_set_subtract(COPY(loop->domain), first));
    loop->unfolded = poly_sub(lifter->arena, loop->unfolded, poly_constant(lifter->arena, 1));
  }
  EACH(member, loop->loop->members) block_model(lifter, member)->domain = loop->domain;
  EACH(reference, lifter->references) {
    if (reference->place.block->loop != loop) continue;
    reference->offset = poly_substitute(lifter->arena, reference->offset, FIRST_COUNTER + loop->dim, loop->unfolded);
    reference->domain = loop->domain;
    if (instance_follows(lifter, reference->base, loop->dim)) demote(lifter, terminator_of(loop->loop->header));
    if (!reference->offset || reference->base->row || reference->base->count > 1) {
      bool varies = !reference->offset || reference->base->table ||
                    (reference->base->row && poly_depth(lifter, reference->base->row) > loop->dim) ||
                    (reference->base->count > 1 && poly_depth(lifter, reference->base->phase) > loop->dim);
      if (varies) demote(lifter, terminator_of(loop->loop->header));
    }
  }
}

/* Whether all that the loop does is to store one value in each element. */
static bool is_fill_loop(Lifter *lifter, const LoopModel *loop, const Reference *write) {
  EACH(reference, lifter->references)
    if (reference->place.block->loop == loop && reference != write) return false;
  EACH(call, lifter->errno_calls)
    if (block_model_of(lifter, call)->loop == loop) return false;
  EACH_INSTRUCTION(phi, loop->loop->header->ref) {
    const Form *form = table_get(&lifter->forms, phi);
    if (LLVMIsAPHINode(phi) && (!form || !form->poly || poly_has_data(lifter, form->poly))) return false;
  }
  const Block *source = write->is_write ? cfg_block_of(lifter->cfg, LLVMGetOperand(write->instruction, 0)) : NULL;
  return write->is_write && !write->place.block->condition.predicate && !(source && loop_contains(loop->loop, source));
}

/* The bytes from one iteration's element to the next: its own size, or that of the record in which it is a field. */
static int step_of(const Reference *reference, const LoopModel *loop) {
  enum { LONGEST_RECORD = 256 };
  int bytes = type_bytes(reference->type);
  EACH(term, *reference->offset)
    if (term.degree == 1 && term.variables[0] == FIRST_COUNTER + loop->dim && term.coefficient > bytes &&
        term.coefficient <= LONGEST_RECORD)
      return (int)term.coefficient;
  return bytes;
}

/* A plain symbol is no multiple of a row of a constant length. */
static bool may_span_rows(const Poly *trips, ReferenceList witnesses) {
  EACH(witness, witnesses)
    if (poly_degree(witness->offset) > 1) return true;
  return poly_degree(trips) != 1 || llabs(poly_content(trips)) > 1;
}

static void unfold_if_flat(Lifter *lifter, LoopModel *loop) {
  Arena *arena = lifter->arena;
  /* No loop over all of an array has that many accesses. */
  enum { MAX_REFERENCES = 64 };
  int references = 0;
  EACH(reference, lifter->references) references += reference->place.block->loop == loop;
  if (references > MAX_REFERENCES) return;
  Table records = {0};
  EACH(reference, lifter->references) {
    if (reference->place.block->loop != loop || !reference->domain || !is_written(lifter, reference->base)) continue;
    int bytes = step_of(reference, loop);
    const Poly *step = poly_scale(arena, counter_poly(lifter, loop->dim), bytes);
    const Poly *start = poly_sub(arena, reference->offset, step);
    if (!start || poly_depth(lifter, start) > loop->dim) continue;
    ReferenceList witnesses = witnesses_of(lifter, reference->base, loop);
    bool has_rows = false;
    EACH(witness, witnesses)
      has_rows |= poly_depth(lifter, witness->offset) > poly_depth(lifter, start) + 1 && witness->offset->count > 1;
    bool skips_first = poly_equal(start, poly_constant(arena, bytes));
    const Poly *trips =
        has_rows ? poly_add(arena, flat_trip_count(lifter, loop), poly_constant(arena, skips_first)) : NULL;
    if (!trips) continue;
    /* The search for a shape is costly, and gives the same for each field of a record. */
    if (bytes > type_bytes(reference->type) && (witnesses.count > MAX_REFERENCES || !may_span_rows(trips, witnesses) ||
                                                !table_add(arena, &records, reference->base)))
      continue;
    const Poly *length = poly_scale(arena, trips, bytes);
    bool fills_block = bytes == type_bytes(reference->type) && (skips_first || !start->count) &&
                       is_fill_loop(lifter, loop, reference) && fills_private_block(lifter, reference, length) &&
                       are_all_witnesses(lifter, reference->base, witnesses, loop);
    Nest nest = nest_over(lifter, witnesses, bytes, length, loop->dim, !start->count && !fills_block);
    if (nest.count < 2 && fills_block) {
      nest = nest_over_used_rows(lifter, witnesses, loop->dim);
      /* The first element must be the first of a row, to be left out. */
      for (int t = 0; skips_first && nest.count && t < nest.offset->count; t++)
        if (!term_varying_part(nest.offset->items[t]).degree) nest.count = 0;
      reference->is_padded = nest.count > 1;
    }
    if (nest.count > 1) {
      unfold(lifter, loop, &nest, bytes, skips_first);
      return;
    }
  }
}

void unfold_flat_loops(Lifter *lifter) {
  EACH(loop, lifter->loops)
    if (!lifter_has_failed(lifter) && loop_domain(lifter, loop)) unfold_if_flat(lifter, loop);
}
