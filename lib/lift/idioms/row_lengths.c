/* The length of a row that keeps its own ends, as in a vector of vectors. It is taken to be that of the first row that
 * the loops use, and an inspector tests the others. */
#include "../lifter.h"

/* The place in the table with each counter at its origin, or null if that is no fixed place. */
static const Poly *first_entry(Lifter *lifter, const Poly *entry, const LoopModel *loop) {
  for (; loop->loop; loop = loop->parent)
    entry = poly_substitute(lifter->arena, entry, FIRST_COUNTER + loop->dim, loop->origin);
  return entry && poly_is_invariant(entry) ? entry : NULL;
}

/* The same end of the first row. */
static const Form *first_end(Lifter *lifter, const Form *end, LLVMValueRef length) {
  const BlockModel *block = block_model_of(lifter, end->base->value);
  const Poly *entry = block ? first_entry(lifter, end->base->row, block->loop) : NULL;
  Base table = {{end->base->symbols[0]}, .count = 1};
  const Form *address = form_create(lifter, (Form){arena_copy(lifter->arena, &table, sizeof table), .poly = entry});
  if (!is_fixed_address(address)) return NULL;
  HoistedLoad load = {end->base->value, .address = address, .entry = end->base->row, .length = length};
  Base row = {{hoist_load(lifter, load)}, .count = 1};
  return form_create(lifter, (Form){arena_copy(lifter->arena, &row, sizeof row), end->poly, .pending = end->pending});
}

const Form *row_length_form(Lifter *lifter, LLVMValueRef length, const Form *end, const Form *start, int64_t unit) {
  const Base *a = end->base, *b = start->base;
  int64_t gap;
  if (indirections(a) != 1 || indirections(b) != 1 || a->count > 1 || b->count > 1 || a->symbols[0] != b->symbols[0] ||
      !is_inside(lifter, length) || !poly_is_constant(poly_sub(lifter->arena, a->row, b->row), &gap) || !gap)
    return NULL;
  const Form *first = first_end(lifter, start, length), *last = first ? first_end(lifter, end, length) : NULL;
  const Form *form = last ? pointer_difference(lifter, last, first, unit) : NULL;
  const Poly *bytes =
      form ? poly_sub(lifter->arena, form->poly, poly_sub(lifter->arena, end->poly, start->poly)) : NULL;
  if (!bytes) return NULL;
  EACH(known, lifter->row_lengths)
    if (known.length == length) return form;
  PUSH(lifter->arena, lifter->row_lengths, (RowLength){length, a, b, bytes});
  return form;
}

isl_set *at_first_entry(Lifter *lifter, const HoistedLoad *load, const BlockModel *block, isl_set *domain) {
  for (const LoopModel *loop = block->loop; loop->loop; loop = loop->parent) {
    const Poly *first = poly_substitute(lifter->arena, load->entry, FIRST_COUNTER + loop->dim, loop->origin);
    if (poly_equal(first, load->entry)) continue;
    isl_pw_aff *number = poly_function(lifter, iteration_number(lifter, loop), block->loop->depth);
    domain = isl_set_intersect(domain, isl_pw_aff_zero_set(number));
  }
  return domain;
}

/* Rows that hold indices, as those of a graph do, are not likely to be equally long. The result of a search is none. */
static bool has_indirection(Lifter *lifter) {
  EACH(reference, lifter->references)
    EACH(term, *reference->offset)
      for (int i = 0; i < term.degree && term.variables[i] >= FIRST_ATOM; i++) {
        LLVMValueRef data = lifter->atoms.items[term.variables[i] - FIRST_ATOM].value;
        if (data && (!LLVMIsAPHINode(data) || lifter->state->is_scripted)) return true;
      }
  return false;
}

void add_length_tests(Lifter *lifter) {
  EACH(row, lifter->row_lengths) {
    /* A length that a loop tests in each iteration is inspected once, before that loop. */
    Place place = *(Place *)table_get(&lifter->places, row.length);
    while (opens_iteration(place.block) && place.block->loop->dim >= poly_depth(lifter, row.end->row)) {
      const Block *preheader = place.block->loop->loop->preheader;
      place = *(Place *)table_get(&lifter->places, terminator_of(preheader));
    }
    const Predicate *differs =
        predicate_create(lifter, (Predicate){IF_OTHER_LENGTH, .row = arena_copy(lifter->arena, &row, sizeof row)});
    if (!block_always_runs(place.block) || has_indirection(lifter)) demote(lifter, row.length);
    add_effect(lifter, EFFECT_ERROR, place, (Condition){place.block->condition.set, differs})->target = row.length;
  }
}

static const Expr *read_end(Reader *reader, const Base *end, Type type) {
  const Reference *load = table_get(&reader->lifter->references_by_value, end->value);
  return expr_convert(reader->lifter->state, expr_read(reader->lifter->state, reference_memlet(reader, load)), type);
}

const Expr *has_other_length(Reader *reader, const RowLength *row) {
  State *state = reader->lifter->state;
  Type type = {TYPE_INTEGER, value_type(reader->lifter, row->end->value).bits};
  const Expr *bytes = expr_binary(state, OP_SUB, read_end(reader, row->end, type), read_end(reader, row->start, type));
  return expr_compare(state, COMPARE_LESS | COMPARE_GREATER, bytes,
                      expr_convert(state, expr_of_poly(state, row->bytes), type));
}
