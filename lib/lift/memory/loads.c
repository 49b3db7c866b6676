/* Loads of bounds and bases that the guard makes in advance, as symbols. */
#include "../lifter.h"
#include "sluice/guard.h"

bool is_fixed_address(const Form *address) {
  return address && address->base->count == 1 && !address->base->row && poly_is_invariant(address->poly) &&
         address->base->symbols[0]->kind != SYMBOL_ALLOCATION && !address->pending;
}

/* It is taken to be invariant, until settle_hoisted_loads finds otherwise. */
const Symbol *hoist_load(Lifter *lifter, HoistedLoad load) {
  State *state = lifter->state;
  const Form *address = load.address;
  Type type = value_type(lifter, load.load);
  const Expr *place =
      expr_binary(state, OP_PTRADD, expr_symbol(state, address->base->symbols[0]), expr_of_poly(state, address->poly));
  const Expr *key = expr_intern(state, (Expr){EXPR_OPERATION, type, .op = OP_BITCAST, .count = 1, .operands = {place}});
  load.symbol = table_get(&lifter->loads_by_address, key);
  if (!load.symbol) {
    const char *otherwise =
        arena_format(lifter->arena, "%s[%s]", address->base->symbols[0]->name, format_poly(state, address->poly));
    load.symbol = add_named_symbol(lifter, SYMBOL_LOAD, load.load, otherwise);
    load.symbol->definition = place;
    table_put(lifter->arena, &lifter->loads_by_address, key, load.symbol);
  }
  EACH(old, lifter->hoisted)
    if (old.load == load.load && old.symbol == load.symbol && old.length == load.length) return load.symbol;
  PUSH(lifter->arena, lifter->hoisted, load);
  return load.symbol;
}

/* Whether the store rotates a ring, and the load either knows that or comes first. */
static bool allows_turn(Lifter *lifter, const HoistedLoad *load, LLVMValueRef store) {
  const LoopModel *loop = table_get(&lifter->turns, store);
  const Place *place = table_get(&lifter->places, load->load);
  if (!loop || !place || !same_cell(lifter, load->load, store)) return false;
  return place->position < loop->first_position ||
         (table_get(&lifter->known_loads, load->load) && !load->ring && place->position < loop->last_position);
}

/* The instruction that may overwrite what the load reads, or null. */
static LLVMValueRef find_overwrite(Lifter *lifter, const HoistedLoad *load) {
  int bytes = type_bytes(load->symbol->type);
  const Place *place = table_get(&lifter->places, load->load);
  int last = !place ? INT32_MAX : place->block->loop->loop ? outermost_loop(*place)->last_position : place->position;
  EACH(write, lifter->references) {
    if (write->place.position > last) break;
    if (!write->is_write || write->base->row || allows_turn(lifter, load, write->instruction)) continue;
    bool shares_base = false;
    for (int i = 0; i < write->base->count; i++)
      shares_base |= write->base->symbols[i] == load->address->base->symbols[0];
    if (!shares_base) continue;
    /* A field that lies before an array in one struct is left to the guard's test of overlap. */
    const Poly *distance = poly_sub(lifter->arena, write->offset, load->address->poly);
    int64_t gap;
    if (!distance) return write->instruction;
    if (LLVMIsAStoreInst(write->instruction) && poly_is_constant(distance, &gap)) {
      if (gap < bytes && -gap < type_bytes(write->type)) return write->instruction;
    } else if (!poly_is_constant(load->address->poly, &gap) ||
               (scratch_types_may_alias(lifter->scratch, load->load, write->instruction) &&
                (type_equal(write->type, load->symbol->type) || poly_constant_term(distance) < bytes))) {
      return write->instruction;
    }
  }
  return NULL;
}

LLVMValueRef struct_type_of(Lifter *lifter, LLVMValueRef load, int64_t *field) {
  LLVMValueRef tag = LLVMGetMetadata(load, LLVMGetMDKindIDInContext(LLVMGetModuleContext(lifter->module), "tbaa", 4));
  if (!tag || LLVMGetMDNodeNumOperands(tag) != 3) return NULL;
  LLVMValueRef operands[3];
  LLVMGetMDNodeOperands(tag, operands);
  if (operands[0] == operands[1] || !LLVMIsAConstantInt(operands[2])) return NULL;
  *field = LLVMConstIntGetSExtValue(operands[2]);
  return operands[0];
}

/* Whether the two read fields of one struct, and not of two in an array. */
static bool are_siblings(Lifter *lifter, const HoistedLoad *a, const HoistedLoad *b) {
  int64_t first = 0, second = 0, gap;
  LLVMValueRef record = struct_type_of(lifter, a->load, &first);
  return record && record == struct_type_of(lifter, b->load, &second) &&
         a->address->base->symbols[0] == b->address->base->symbols[0] &&
         poly_is_constant(poly_sub(lifter->arena, a->address->poly, b->address->poly), &gap) && gap == first - second;
}

/* The instances of the block in which the load reads its address. */
static __isl_give isl_set *where_read(Lifter *lifter, const HoistedLoad *load, BlockModel *block) {
  isl_set *domain = COPY(block_domain(lifter, block));
  if (!load->ring) return domain;
  const Poly *lead = poly_sub(lifter->arena, load->ring->phase, poly_constant(lifter->arena, load->bank));
  isl_pw_aff *turn = isl_pw_aff_mod_val(poly_function(lifter, lead, block->loop->depth),
                                        isl_val_int_from_si(lifter->state->isl, load->ring->count));
  return isl_set_intersect(domain, isl_pw_aff_zero_set(turn));
}

static int first_position(const Lifter *lifter, const Symbol *symbol) {
  int first = INT32_MAX;
  EACH(load, lifter->hoisted) {
    const Place *place = load.symbol == symbol ? table_get(&lifter->places, load.load) : NULL;
    if (place) first = MIN(first, place->position);
  }
  return first;
}

/* Symbols are not made in the order of the code: the step of a running index asks for the bounds of inner loops. */
static bool needs_only_earlier_loads(Lifter *lifter, isl_set *set, const Symbol *symbol) {
  Needs needs = {.state = lifter->state};
  need_set(&needs, set);
  int own = first_position(lifter, symbol);
  EACH(load, needs.loads) {
    int other = first_position(lifter, load);
    if (other > own || (other == own && load->index >= symbol->index)) return false;
  }
  return !needs.is_last;
}

/* Lets the guard load the symbol wherever the original certainly runs this load, if earlier symbols decide that and
 * no error exit is taken. Tells whether that adds anything. */
static bool add_witness(Lifter *lifter, Symbol *symbol, const HoistedLoad *load) {
  Arena *arena = lifter->arena;
  BlockModel *block = block_model_of(lifter, load->load);
  if (!block || is_barred_witness(lifter, load->load)) return false;
  /* A header runs at least once, and so does whatever follows it until the loop can be left. */
  while (!load->ring && opens_iteration(block)) block = block_model(lifter, block->loop->loop->preheader);
  if (!block_always_runs(block)) return false;
  isl_set *instances = KEEP(arena, load->entry ? at_first_entry(lifter, load, block, COPY(block_domain(lifter, block)))
                                               : where_read(lifter, load, block));
  isl_set *where = KEEP(arena, set_tidy(isl_set_params(COPY(instances))));
  if (!where || !needs_only_earlier_loads(lifter, where, symbol) || set_is_subset(where, symbol->when)) return false;
  symbol->when = KEEP(arena, set_tidy(isl_set_union(COPY(symbol->when), COPY(where))));
  const Place *place = table_get(&lifter->places, load->load);
  PUSH(arena, lifter->witnesses, (Witness){symbol, load->load, *place, block, instances});
  return true;
}

/* Whether the guard loads the symbol wherever the region may. */
static bool is_covered(Lifter *lifter, const Symbol *symbol) {
  EACH(load, lifter->hoisted) {
    BlockModel *block = load.symbol == symbol ? block_model_of(lifter, load.load) : NULL;
    if (block && !set_is_subset(KEEP(lifter->arena, isl_set_params(where_read(lifter, &load, block))), symbol->when))
      return false;
  }
  return true;
}

/* A field that only data leads to has no witness of its own. Nor does another field show that it exists, since a caller
 * may allocate a part of a struct. But memory is mapped in whole pages, and the guard tests that the two share one. */
static bool borrow_witnesses(Lifter *lifter, Symbol *symbol, const HoistedLoad *first) {
  enum { NEAR = 512 };
  LoadPlan *plan = &symbol->load;
  EACH(load, lifter->hoisted) {
    int64_t gap;
    if (load.symbol == symbol || !are_siblings(lifter, first, &load) ||
        !poly_is_constant(poly_sub(lifter->arena, load.address->poly, first->address->poly), &gap) || gap > NEAR ||
        gap < -NEAR || !add_witness(lifter, symbol, &load))
      continue;
    plan->bytes_before = MAX(plan->bytes_before, -gap);
    plan->bytes_from = MAX(plan->bytes_from, MAX(gap + 1, type_bytes(symbol->type)));
    if (is_covered(lifter, symbol)) return true;
  }
  return false;
}

/* Decides when the guard may load the symbol. Tells whether that covers every place where the region does. */
static bool settle_symbol(Lifter *lifter, Symbol *symbol, const HoistedLoad *first) {
  isl_space *space = isl_set_get_space(lifter->state->context);
  const Symbol *base = first->address->base->symbols[0];
  int64_t offset;
  bool is_field = poly_is_constant(first->address->poly, &offset);
  bool is_always_there =
      is_field && base->kind == SYMBOL_INPUT &&
      is_dereferenceable(lifter->module, base->value, offset, type_bytes(symbol->type), symbol->load.alignment);
  symbol->when = KEEP(lifter->arena, is_always_there ? isl_set_universe(space) : isl_set_empty(space));
  if (is_always_there) return true;
  EACH(load, lifter->hoisted)
    if (load.symbol == symbol) add_witness(lifter, symbol, &load);
  if (is_covered(lifter, symbol)) return true;
  if (!lifter->state->is_reused || symbol->type.kind != TYPE_POINTER || !set_is_empty(symbol->when))
    return is_field && borrow_witnesses(lifter, symbol, first);
  symbol->when = KEEP(lifter->arena, isl_set_universe(isl_set_get_space(symbol->when)));
  return symbol->load.is_late = true;
}

/* What stands before a barred load is most often another nest, without which it can be hoisted after all. */
static void give_up_load(Lifter *lifter, const HoistedLoad *load) {
  if (is_barred_witness(lifter, load->load) && count_nests(lifter) > 1)
    refuse(lifter, REFUSE_POINTER, NULL);
  else
    demote(lifter, load->length ? load->length : load->load);
}

void settle_hoisted_loads(Lifter *lifter) {
  Table refuted = {0};
  EACH(load, lifter->hoisted) {
    int alignment = (int)LLVMGetAlignment(load.load);
    LoadPlan *plan = &load.symbol->load;
    plan->alignment = plan->alignment ? MIN(plan->alignment, alignment) : alignment;
    LLVMValueRef overwrite = find_overwrite(lifter, &load);
    bool is_base = false;
    EACH(reference, lifter->references) is_base |= reference->base->symbols[0] == load.symbol;
    if (overwrite && load.length) {
      demote(lifter, load.length);
      continue;
    }
    /* After the loop that rotates it, the pointer is data again. */
    if (table_get(&lifter->turns, overwrite) && !table_get(&lifter->known_loads, load.load)) {
      demote(lifter, load.load);
      continue;
    }
    /* A base that changes cannot be data, but it is fixed in the loops that do not hold the store. */
    if (overwrite && is_base && LLVMGetInstructionParent(overwrite) != LLVMGetInstructionParent(load.load))
      refuse(lifter, REFUSE_POINTER, overwrite);
    else if (overwrite)
      demote(lifter, load.load);
    else if (!load.symbol->when && !settle_symbol(lifter, load.symbol, &load))
      table_add(lifter->arena, &refuted, load.symbol);
  }
  EACH(load, lifter->hoisted)
    if (table_get(&refuted, load.symbol)) give_up_load(lifter, &load);
}
