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
    load.symbol =
        state_add_symbol(state, SYMBOL_LOAD, type, state_unique_name(state, value_name(lifter, load.load, otherwise)));
    load.symbol->definition = place;
    load.symbol->value = load.load;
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

/* The values of the symbols for which the load may read its address. */
static __isl_give isl_set *where_read(Lifter *lifter, const HoistedLoad *load, BlockModel *block) {
  isl_set *domain = COPY(block_domain(lifter, block));
  if (!load->ring) return isl_set_params(domain);
  const Poly *lead = poly_sub(lifter->arena, load->ring->phase, poly_constant(lifter->arena, load->bank));
  isl_pw_aff *turn = isl_pw_aff_mod_val(poly_function(lifter, lead, block->loop->depth),
                                        isl_val_int_from_si(lifter->state->isl, load->ring->count));
  return isl_set_params(isl_set_intersect(domain, isl_pw_aff_zero_set(turn)));
}

/* The values of the symbols for which the original certainly runs this load, if earlier symbols decide that. */
static __isl_give isl_set *where_certain(Lifter *lifter, const HoistedLoad *load, const Symbol *for_symbol) {
  BlockModel *block = block_model_of(lifter, load->load);
  if (!block) return NULL;
  /* A header runs at least once, and so does whatever follows it until the loop can be left. */
  while (!load->ring && opens_iteration(block)) block = block_model(lifter, block->loop->loop->preheader);
  if (!block_always_runs(block)) return NULL;
  isl_set *where =
      set_tidy(load->entry ? isl_set_params(at_first_entry(lifter, load, block, COPY(block_domain(lifter, block))))
                           : where_read(lifter, load, block));
  if (latest_load_in_set(lifter->state, where) < for_symbol->index) return where;
  return isl_set_free(where);
}

/* Decides when the guard may load the symbol. Tells whether that covers every place where the region does. */
static bool settle_symbol(Lifter *lifter, Symbol *symbol, const HoistedLoad *first) {
  State *state = lifter->state;
  const Symbol *base = first->address->base->symbols[0];
  int64_t offset;
  bool is_field = poly_is_constant(first->address->poly, &offset);
  if (is_field && base->kind == SYMBOL_INPUT &&
      is_dereferenceable(lifter->module, base->value, offset, type_bytes(symbol->type))) {
    symbol->when = KEEP(lifter->arena, isl_set_universe(isl_set_get_space(state->context)));
    return true;
  }
  isl_set *when = isl_set_empty(isl_set_get_space(state->context));
  EACH(load, lifter->hoisted) {
    /* Reading one field of a struct shows that all of it is there. */
    bool is_sibling = is_field && are_siblings(lifter, first, &load);
    isl_set *certain = load.symbol == symbol || is_sibling ? where_certain(lifter, &load, symbol) : NULL;
    if (certain) when = isl_set_union(when, certain);
  }
  symbol->when = KEEP(lifter->arena, set_tidy(when));
  bool covers = true;
  EACH(load, lifter->hoisted) {
    BlockModel *block = load.symbol == symbol ? block_model_of(lifter, load.load) : NULL;
    if (block) covers &= set_is_subset(KEEP(lifter->arena, where_read(lifter, &load, block)), symbol->when);
  }
  return covers;
}

void settle_hoisted_loads(Lifter *lifter) {
  Table refuted = {0};
  EACH(load, lifter->hoisted) {
    int alignment = (int)LLVMGetAlignment(load.load);
    load.symbol->alignment = load.symbol->alignment ? MIN(load.symbol->alignment, alignment) : alignment;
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
    if (table_get(&refuted, load.symbol)) demote(lifter, load.length ? load.length : load.load);
}
