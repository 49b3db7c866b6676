/* Proves that a function reads from a work array only what the same run of one state has written. The proof must also
 * hold where the guard fails: the original code would then look for values that an earlier call has left out. */
#include "../lifter.h"
#include "sluice/work_arrays.h"

/* Whether the violation needs a size that is negative, or so large that 32 bits hardly hold it. */
static bool needs_absurd_size(isl_set *violation) {
  isl_set *sane = COPY(violation);
  for (int i = 0; i < isl_set_dim(violation, isl_dim_param); i++)
    sane = isl_set_upper_bound_si(isl_set_lower_bound_si(sane, isl_dim_param, i, 0), isl_dim_param, i, 1 << 30);
  return set_was_empty(sane);
}

static bool is_loop_test(Lifter *lifter, LLVMValueRef test) {
  const Block *block = LLVMIsAICmpInst(test) ? cfg_block_of(lifter->cfg, test) : NULL;
  return block && block_is_header(block) && LLVMGetICmpPredicate(test) == LLVMIntULT &&
         LLVMIsAPHINode(LLVMGetOperand(test, 0));
}

static bool is_only_upper_bound(Lifter *lifter, LLVMValueRef value) {
  if (LLVMIsAICmpInst(value)) return is_loop_test(lifter, value);
  EACH_USE(use, value)
    if (!is_loop_test(lifter, LLVMGetUser(use)) || LLVMGetOperand(LLVMGetUser(use), 1) != value) return false;
  return true;
}

static bool may_drop_below_zero(Lifter *lifter, Commitment commitment) {
  const Poly *poly = commitment.obligation->poly;
  if (commitment.obligation->low < 0 || !poly_is_affine(lifter, poly)) return false;
  isl_set *domain = block_domain(lifter, commitment.block);
  isl_set *below = isl_pw_aff_pos_set(isl_pw_aff_neg(poly_function(lifter, poly, set_depth(domain))));
  return !needs_absurd_size(KEEP(lifter->arena, isl_set_params(isl_set_intersect(below, COPY(domain)))));
}

/* An unsigned bound such as n - 1 may wrap around, since its loop then runs off its arrays. */
static bool only_bounds_wrap(Lifter *lifter) {
  EACH(commitment, lifter->commitments) {
    const Obligation *obligation = commitment.obligation;
    bool is_bound = poly_is_invariant(obligation->poly) && is_only_upper_bound(lifter, obligation->culprit);
    if (obligation->high < INT32_MAX || obligation->low > 0 || (!is_bound && may_drop_below_zero(lifter, commitment)))
      return false;
  }
  return true;
}

/* Whether the original still makes its accesses as the model has them, or else stops, when the check fails. Equal
 * subscripts name one address, also outside their row. */
static bool model_survives(Lifter *lifter, const Check *check) {
  if (check->kind == CHECK_RANGE) return check->high >= INT32_MAX;
  if (check->kind != CHECK_SYMBOLS) return check->kind == CHECK_APART;
  if (strstr(check->failure, "leaves its row") || needs_absurd_size(check->violation)) return true;
  EACH(departure, lifter->departures)
    if (departure.check->failure == check->failure) return departure.is_exit || only_bounds_wrap(lifter);
  return false;
}

/* Whether only loads and stores by its name can reach the variable. */
static bool is_never_pointed_to(LLVMValueRef variable) {
  EACH_USE(use, variable) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_field = LLVMIsAConstantExpr(user) && LLVMGetConstOpcode(user) == LLVMGetElementPtr;
    if (is_field ? !is_never_pointed_to(user)
                 : !LLVMIsALoadInst(user) && !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable))
      return false;
  }
  return true;
}

static bool may_be_overwritten(Lifter *lifter, const Container *cell, const Table *own) {
  LLVMValueRef variable = scratch_original(lifter->scratch, cell->bases[0]->value);
  if (variable && LLVMGetLinkage(variable) == LLVMInternalLinkage && is_never_pointed_to(variable)) return false;
  EACH(other, lifter->state->containers)
    if (table_get(&cell->may_overlap, other) && !table_get(own, other)) return true;
  return false;
}

static bool model_always_holds(Lifter *lifter, const Table *own) {
  EACH(edge, lifter->avoided_edges)
    if (!edge->is_cold || edge->grows) return false;
  EACH(check, lifter->state->checks)
    if (!model_survives(lifter, check)) return false;
  EACH(container, lifter->state->containers)
    if (container->is_hoisted && may_be_overwritten(lifter, container, own)) return false;
  return true;
}

/* From instances to elements; null if data picks the element. */
static __isl_give isl_map *relation_of(Lifter *lifter, const Reference *reference) {
  isl_map *relation = isl_map_from_domain(COPY(reference->domain));
  for (int d = 0; d < reference->container->rank; d++) {
    if (!poly_is_affine(lifter, reference->subscripts[d])) return isl_map_free(relation);
    isl_pw_aff *subscript = poly_function(lifter, reference->subscripts[d], set_depth(reference->domain));
    relation = isl_map_flat_range_product(relation, isl_map_from_pw_aff(subscript));
  }
  return relation;
}

static bool is_in_while_loop(const Reference *reference) {
  for (const LoopModel *loop = reference->place.block->loop; loop; loop = loop->parent)
    if (loop->is_while) return true;
  return false;
}

/* The instances of the read whose element the write has certainly set before. */
static __isl_give isl_set *covered_by(const Table *relations, const Reference *read, const Reference *write) {
  isl_map *pairs = isl_map_apply_range(isl_map_copy(table_get(relations, write)),
                                       isl_map_reverse(isl_map_copy(table_get(relations, read))));
  isl_set *covered = isl_set_empty(isl_set_get_space(read->domain));
  for (int d = 0; d < common_loop(read->place.block->loop, write->place.block->loop)->depth; d++) {
    covered = isl_set_union(covered, isl_map_range(isl_map_order_lt(COPY(pairs), isl_dim_in, d, isl_dim_out, d)));
    pairs = isl_map_equate(pairs, isl_dim_in, d, isl_dim_out, d);
  }
  if (write->place.position < read->place.position) covered = isl_set_union(covered, isl_map_range(COPY(pairs)));
  isl_map_free(pairs);
  return covered;
}

/* Whether some subscripts of the two are different constants. */
static bool are_plainly_apart(const Reference *a, const Reference *b) {
  int64_t x, y;
  for (int d = 0; d < a->container->rank; d++)
    if (poly_is_constant(a->subscripts[d], &x) && poly_is_constant(b->subscripts[d], &y) && x != y) return true;
  return false;
}

static bool reads_only_own_writes(Lifter *lifter, ReferenceList references) {
  Table relations = {0};
  EACH(reference, references) {
    isl_map *relation = KEEP(lifter->arena, relation_of(lifter, reference));
    if (!relation || is_in_while_loop(reference)) return false;
    table_put(lifter->arena, &relations, reference, relation);
  }
  EACH(read, references) {
    if (read->is_write) continue;
    isl_set *exposed = COPY(read->domain);
    EACH(write, references)
      if (write->is_write && write->container == read->container && block_always_runs(write->place.block) &&
          !are_plainly_apart(read, write) && isl_set_plain_is_empty(exposed) == isl_bool_false)
        exposed = isl_set_subtract(exposed, covered_by(&relations, read, write));
    if (!set_was_empty(exposed)) return false;
  }
  return true;
}

static bool is_start(const ArrayUses *uses, LLVMValueRef value) {
  if (!LLVMIsAPHINode(value)) return table_get(&uses->starts, value) != NULL;
  for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
    if (!table_get(&uses->starts, LLVMGetIncomingValue(value, i))) return false;
  return true;
}

static bool is_among(ReferenceList references, LLVMValueRef access, bool is_write) {
  EACH(reference, references)
    if (reference->instruction == access && reference->is_write == is_write) return true;
  return false;
}

/* The references through which the state makes all its accesses, and the function all its reads. Else none. */
static ReferenceList references_of_array(Lifter *lifter, const ArrayUses *uses) {
  ReferenceList references = {0};
  EACH(reference, lifter->references) {
    const Base *base = reference->base;
    if (!references.count && base->count == 1 && !base->row && is_start(uses, base->symbols[0]->value))
      references = references_to(lifter, base);
  }
  EACH(read, uses->reads)
    if (!is_among(references, read, false)) return (ReferenceList){0};
  EACH(write, uses->writes)
    if (is_inside(lifter, write) && !is_among(references, write, true)) return (ReferenceList){0};
  return uses->reads.count ? references : (ReferenceList){0};
}

static void set_apart(Lifter *lifter, Container *container) {
  container->is_unobserved = true;
  container->may_overlap = container->may_see = (Table){0};
  EACH(other, lifter->state->containers) {
    table_put(lifter->arena, &other->may_overlap, container, NULL);
    table_put(lifter->arena, &other->may_see, container, NULL);
  }
}

void find_unobserved_arrays(Lifter *lifter) {
  WorkArrays *all = lifter->work_arrays;
  LLVMValueRef function = scratch_source(lifter->scratch);
  if (!all || lifter->region->fallback_of || lifter->state->version || !lifter->state->may_use_heap) return;
  EACH(array, all->arrays) {
    ArrayUses uses;
    bool is_barred = all->are_settled && (!array->is_settled || table_get(&array->relied_on, function));
    if (is_barred || !table_get(&array->reaching, function) || !find_array_uses(all, array, lifter->scratch, &uses))
      continue;
    ReferenceList references = references_of_array(lifter, &uses);
    Table own = {0};
    bool is_memory = references.count > 0;
    EACH(reference, references) {
      table_add(lifter->arena, &own, reference->container);
      is_memory &= reference->container->storage == STORAGE_MEMORY;
    }
    if (!is_memory || !model_always_holds(lifter, &own) || !reads_only_own_writes(lifter, references)) continue;
    if (!all->are_settled) table_add(all->arena, &array->writes_first, function);
    EACH(reference, references)
      if (all->are_settled) set_apart(lifter, reference->container);
  }
}
