/* Walks the region in order, and finds when each block runs: an affine set, and a predicate on data.
 *
 * Conditions are relative to one iteration of the loop around them, since that loop's own domain is known only once
 * its exits have been seen. */
#include "../lifter.h"
#include "sluice/bridge_versions.h"

BlockModel *block_model(const Lifter *lifter, const Block *block) { return table_get(&lifter->block_models, block); }

BlockModel *block_model_of(const Lifter *lifter, LLVMValueRef instruction) {
  return block_model(lifter, cfg_block_of(lifter->cfg, instruction));
}

static EdgeModel *edge_model(const Lifter *lifter, const Edge *edge) { return table_get(&lifter->edge_models, edge); }

isl_set *loop_domain(Lifter *lifter, LoopModel *loop) {
  if (!loop->domain) {
    isl_set *entry = isl_set_intersect(COPY(loop_domain(lifter, loop->parent)), COPY(loop->entry.set));
    loop->domain = KEEP(lifter->arena,
                        isl_set_coalesce(isl_set_intersect(set_at_depth(entry, loop->depth), COPY(loop->iterations))));
  }
  return loop->domain;
}

isl_set *block_domain(Lifter *lifter, BlockModel *block) {
  if (block->domain) return block->domain;
  EACH(other, lifter->blocks)
    if (other->domain && other->loop == block->loop && other->condition.set == block->condition.set)
      return block->domain = other->domain;
  isl_set *domain = isl_set_intersect(COPY(loop_domain(lifter, block->loop)), COPY(block->condition.set));
  return block->domain = KEEP(lifter->arena, set_tidy(domain));
}

isl_set *edge_domain(Lifter *lifter, const Edge *edge) {
  return isl_set_intersect(COPY(block_domain(lifter, block_model(lifter, edge->from))),
                           COPY(edge_model(lifter, edge)->condition.set));
}

bool block_always_runs(const BlockModel *block) {
  for (const LoopModel *loop = block->loop; loop; loop = loop->parent)
    if (loop->is_while || loop->entry.predicate) return false;
  return !block->condition.predicate;
}

bool opens_iteration(const BlockModel *block) {
  return block->loop->loop && !block->condition.predicate && block->affine_exits == 0 && !block->after_data_exit &&
         isl_set_plain_is_universe(block->condition.set) == isl_bool_true;
}

const Predicate *predicate_create(Lifter *lifter, Predicate model) {
  return arena_copy(lifter->arena, &model, sizeof model);
}

static const Predicate *predicate_both(Lifter *lifter, const Predicate *a, const Predicate *b) {
  return !a ? b : !b ? a : predicate_create(lifter, (Predicate){IF_BOTH, .a = a, .b = b});
}

static const Predicate *predicate_not(Lifter *lifter, const Predicate *a) {
  return predicate_create(lifter, (Predicate){IF_NOT, .a = a});
}

static const Predicate *predicate_either(Lifter *lifter, const Predicate *a, const Predicate *b) {
  return !a ? b : predicate_create(lifter, (Predicate){IF_EITHER, .a = a, .b = b});
}

const Predicate *predicate_in_loop(Lifter *lifter, const LoopModel *loop, const Predicate *predicate) {
  for (; loop && !loop->is_while; loop = loop->parent)
    predicate = predicate_both(lifter, loop->entry.predicate, predicate);
  return predicate;
}

/* ---- Branches ---- */

static Condition switch_test(Lifter *lifter, BlockModel *block, LLVMValueRef branch, int successor) {
  LLVMValueRef value = LLVMGetOperand(branch, 0);
  const Form *form = exact_form(lifter, value, true);
  bool is_affine = form && poly_is_affine(lifter, form->poly) && LLVMGetNumSuccessors(branch) <= 9;
  isl_set *from_polly = is_affine ? NULL : polly_branch_test(lifter, block, successor);
  if (from_polly) return (Condition){.set = from_polly};
  int depth = block->loop->depth;
  isl_set *matches = is_affine ? isl_set_empty(state_space(lifter->state, depth)) : NULL;
  const Predicate *predicate = NULL;
  for (unsigned i = 1; i < LLVMGetNumSuccessors(branch); i++) {
    if (successor && (int)i != successor) continue;
    LLVMValueRef constant = switch_case_value(branch, (int)i);
    const Poly *rest = is_affine ? poly_sub(lifter->arena, form->poly, form_of(lifter, constant)->poly) : NULL;
    if (rest)
      matches = isl_set_union(matches, isl_pw_aff_zero_set(poly_function(lifter, rest, depth)));
    else if (is_affine)
      refuse(lifter, REFUSE_INSTRUCTION, branch);
    predicate = predicate_either(lifter, predicate,
                                 predicate_create(lifter, (Predicate){IF_CASE, value, .constant = constant}));
  }
  if (!is_affine)
    return (Condition){.predicate = successor || !predicate ? predicate : predicate_not(lifter, predicate)};
  commit(lifter, form->pending, block);
  return (Condition){.set = KEEP(lifter->arena, successor ? matches : isl_set_complement(matches))};
}

/* What the terminator asks before it takes this successor. A null part asks nothing. */
static Condition branch_test(Lifter *lifter, BlockModel *block, int successor) {
  LLVMValueRef branch = terminator_of(block->block);
  if (LLVMIsASwitchInst(branch)) return switch_test(lifter, block, branch, successor);
  if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch)) return (Condition){0};
  const AffineCondition *affine = condition_of(lifter, LLVMGetCondition(branch));
  isl_set *from_polly = affine ? NULL : polly_branch_test(lifter, block, successor);
  if (from_polly) return (Condition){.set = from_polly};
  if (!affine) {
    const Predicate *predicate = predicate_create(lifter, (Predicate){IF_VALUE, .value = LLVMGetCondition(branch)});
    return (Condition){.predicate = successor ? predicate_not(lifter, predicate) : predicate};
  }
  commit(lifter, affine->pending, block);
  isl_set *set = set_at_depth(COPY(affine->set), block->loop->depth);
  return (Condition){.set = KEEP(lifter->arena, successor ? isl_set_complement(set) : set)};
}

static Condition refine(Lifter *lifter, Condition condition, Condition test) {
  if (test.set)
    condition.set = KEEP(lifter->arena, isl_set_coalesce(isl_set_intersect(COPY(condition.set), COPY(test.set))));
  condition.predicate = predicate_both(lifter, condition.predicate, test.predicate);
  return condition;
}

static bool leaves(const LoopModel *loop, const Edge *edge) {
  return loop->loop && !loop_contains(loop->loop, edge->to);
}

/* Notes that the edge leaves `loop` under the condition. Control that goes on knows that it did not. */
static void record_exit(Lifter *lifter, LoopModel *loop, BlockModel *at, const Edge *edge, Condition condition) {
  Effect *mark = add_effect(lifter, EFFECT_LEFT_BY, next_place(lifter, at, edge), condition);
  mark->loop = loop;
  mark->exit = edge->to->order;
  if (!condition.predicate) {
    loop->affine_exits++;
    return;
  }
  loop->is_while = true;
  add_effect(lifter, EFFECT_EXIT, next_place(lifter, at, edge), condition)->loop = loop;
}

static void record_cold_edge(Lifter *lifter, BlockModel *block, const Edge *edge) {
  if (LLVMIsAInvokeInst(terminator_of(block->block))) return;
  Condition test = branch_test(lifter, block, edge->successor);
  Condition condition = refine(lifter, block->condition, test);
  table_put(lifter->arena, &lifter->edge_models, edge,
            arena_copy(lifter->arena, &(EdgeModel){condition, condition}, sizeof(EdgeModel)));
  if (edge->is_inspected) add_to_version(lifter, edge->usually);
  if (test.predicate && (edge->grows || edge->usually) && !edge->is_inspected)
    refuse(lifter, REFUSE_GROWTH, terminator_of(block->block));
  else if (test.predicate && edge->unforeseen)
    refuse(lifter, REFUSE_CALL, edge->unforeseen);
  else if (test.predicate && !lifter->state->is_scripted &&
           LLVMIsAUnreachableInst(LLVMGetFirstInstruction(edge->to->ref)))
    lifter->state->is_beyond_scripts = true; /* No program gets there, as past all cases of a switch. */
  else if (test.predicate)
    add_effect(lifter, EFFECT_ERROR, next_place(lifter, block, edge), condition)->value = terminator_of(block->block);
  else
    PUSH(lifter->arena, lifter->avoided_edges, edge);
}

static void record_edge(Lifter *lifter, BlockModel *block, const Edge *edge, int warm, int staying) {
  Condition test = warm > 1 ? branch_test(lifter, block, edge->successor) : (Condition){0};
  if (staying == 1 && !leaves(block->loop, edge)) test.predicate = NULL;
  if (staying > 1 && test.set && block->loop->loop)
    block->loop->has_conditions |= isl_set_involves_dims(test.set, isl_dim_set, block->loop->dim, 1) == isl_bool_true &&
                                   isl_set_involves_locals(test.set) == isl_bool_false;
  Condition condition = refine(lifter, block->condition, test);
  table_put(lifter->arena, &lifter->edge_models, edge,
            arena_copy(lifter->arena, &(EdgeModel){condition, condition}, sizeof(EdgeModel)));
  EACH_INSTRUCTION(phi, edge->to->ref) {
    if (!LLVMIsAPHINode(phi)) break;
    Effect *effect = add_effect(lifter, EFFECT_PHI, next_place(lifter, block, edge), condition);
    effect->target = phi;
    effect->value = incoming_value(phi, edge->from);
  }
  if (leaves(block->loop, edge)) record_exit(lifter, block->loop, block, edge, condition);
}

static void walk_block(Lifter *lifter, BlockModel *block) {
  EACH_INSTRUCTION(instruction, block->block->ref) {
    if (LLVMIsATerminatorInst(instruction) && block->block->ref == lifter->region->last) return;
    if (is_inside(lifter, instruction)) record_instruction(lifter, block, instruction);
  }
  int warm = 0, staying = 0;
  EACH(edge, block->block->out) {
    if (edge->is_cold) record_cold_edge(lifter, block, edge);
    warm += !edge->is_cold;
    staying += !edge->is_cold && !leaves(block->loop, edge);
  }
  for (int exits_first = 1; exits_first >= 0; exits_first--)
    EACH(edge, block->block->out)
      if (!edge->is_cold && leaves(block->loop, edge) == exits_first) record_edge(lifter, block, edge, warm, staying);
}

/* ---- Merges ---- */

static const Loop *level_of(const Lifter *lifter, const LoopModel *loop) {
  return loop->loop ? loop->loop : cfg_block(lifter->cfg, lifter->region->entry)->loop;
}

/* The model that stands for a member of the level: of the block, or of the preheader for a loop. */
static BlockModel *member_model(const Lifter *lifter, const Loop *level, Block *block) {
  const Block *member = member_of(level, block);
  return block_model(lifter, member->loop == level ? member : member->loop->preheader);
}

static const Block *common_dominator(const Lifter *lifter, const Block *a, const Block *b) {
  while (a != b) {
    if (a->order > b->order)
      a = block_model(lifter, a)->dominator;
    else
      b = block_model(lifter, b)->dominator;
  }
  return a;
}

bool always_meets(Lifter *lifter, const Loop *level, const Block *from, const Block *target, Table *seen) {
  if (from == target || !table_add(lifter->arena, seen, from)) return true;
  EdgeList edges = member_exits(lifter->arena, level, from);
  EACH(edge, edges) {
    const Block *next = edge->is_cold ? NULL : member_of(level, edge->to);
    if (next &&
        (next->order > target->order || next->order <= from->order || !always_meets(lifter, level, next, target, seen)))
      return false;
  }
  return true;
}

static void merge_conditions(Lifter *lifter, BlockModel *block) {
  const Loop *level = level_of(lifter, block->loop);
  Condition first = edge_model(lifter, block->block->in.items[0])->outside;
  bool same_set = true, same_predicate = true;
  EACH(edge, block->block->in) {
    const Block *source = member_model(lifter, level, edge->from)->block;
    block->dominator = block->dominator ? common_dominator(lifter, block->dominator, source) : source;
    same_set &= edge_model(lifter, edge)->outside.set == first.set;
    same_predicate &= edge_model(lifter, edge)->outside.predicate == first.predicate;
  }
  block->condition = first;
  if (same_set && same_predicate) return;
  const BlockModel *dominator = block_model(lifter, block->dominator);
  bool rejoins = always_meets(lifter, level, block->dominator, block->block, &(Table){0});
  if (rejoins) block->condition = dominator->condition;
  if (rejoins && dominator->affine_exits == block->affine_exits) return;
  isl_set *set = isl_set_empty(isl_set_get_space(first.set));
  const Predicate *predicate = NULL;
  EACH(edge, block->block->in) {
    Condition way = edge_model(lifter, edge)->outside;
    set = isl_set_union(set, COPY(way.set));
    const Predicate *member =
        same_set && way.predicate ? NULL : predicate_create(lifter, (Predicate){IF_MEMBER, .set = way.set});
    predicate = predicate_either(lifter, predicate, predicate_both(lifter, member, way.predicate));
  }
  block->condition.set = KEEP(lifter->arena, isl_set_coalesce(set));
  if (!rejoins && !same_predicate) block->condition.predicate = predicate;
}

/* ---- Loops ---- */

static void walk_members(Lifter *lifter, LoopModel *loop, BlockList members);

/* The iterations that begin: those from the origin on, before which no affine exit was taken. */
static void find_iterations(Lifter *lifter, LoopModel *loop, EdgeList exits) {
  State *state = lifter->state;
  isl_pw_aff *origin = poly_function(lifter, loop->origin, loop->depth);
  isl_set *all = isl_pw_aff_ge_set(isl_pw_aff_from_aff(state_counter(state, loop->depth, loop->dim)), origin);
  isl_set *stops = isl_set_empty(state_space(state, loop->depth));
  EACH(edge, exits) {
    Condition condition = edge_model(lifter, edge)->outside;
    if (!condition.predicate) stops = isl_set_union(stops, COPY(condition.set));
  }
  stops = isl_set_intersect(stops, COPY(all));
  isl_map *later = isl_map_universe(isl_space_map_from_set(state_space(state, loop->depth)));
  later = map_equate_outer(later, loop->dim);
  later = isl_map_order_lt(later, isl_dim_in, loop->dim, isl_dim_out, loop->dim);
  loop->stops = KEEP(lifter->arena, set_at_depth(COPY(stops), loop->dim));
  loop->iterations = KEEP(lifter->arena, isl_set_coalesce(isl_set_subtract(all, isl_set_apply(stops, later))));
}

/* Restates the conditions of a loop's exits at the level around it. */
static void pass_exits_outward(Lifter *lifter, LoopModel *loop, EdgeList exits) {
  LoopModel *outer = loop->parent;
  BlockModel *preheader = block_model(lifter, loop->loop->preheader);
  bool one_target = true;
  int staying = 0;
  Table targets = {0}, predicates = {0};
  EACH(edge, exits) {
    one_target &= edge->to == exits.items[0]->to;
    staying += table_add(lifter->arena, &targets, edge->to) && !leaves(outer, edge);
  }
  if (loop->is_while && !one_target)
    loop->exit_variable = add_value_container(lifter, (Type){TYPE_INTEGER, 32}, loop->dim, "exit");
  EACH(edge, exits) {
    EdgeModel *model = edge_model(lifter, edge);
    Condition test = {0};
    if (!loop->is_while && exits.count > 1)
      test.set = KEEP(lifter->arena,
                      set_at_depth(isl_set_intersect(COPY(model->outside.set), COPY(loop->iterations)), loop->dim));
    if (loop->exit_variable && (staying > 1 || leaves(outer, edge)))
      test.predicate = predicate_create(lifter, (Predicate){IF_LEFT_BY, .loop = loop, .exit = edge->to->order});
    model->outside = refine(lifter, loop->entry, test);
    if (table_get(&predicates, edge->to)) model->outside.predicate = table_get(&predicates, edge->to);
    table_put(lifter->arena, &predicates, edge->to, model->outside.predicate);
    if (leaves(outer, edge)) record_exit(lifter, outer, preheader, edge, model->outside);
  }
}

/* The guard bounds the subscripts of a binary search by its first range, so that should be in symbols. */
static void hoist_search_range(Lifter *lifter, const Loop *source) {
  EACH_INSTRUCTION(phi, source->header->ref) {
    if (!LLVMIsAPHINode(phi)) break;
    if (LLVMGetTypeKind(LLVMTypeOf(phi)) != LLVMIntegerTypeKind ||
        !LLVMIsASelectInst(incoming_value(phi, source->latch)))
      continue;
    LLVMValueRef start = incoming_value(phi, source->preheader);
    lifter->state->is_beyond_scripts |= is_inside(lifter, start) && invariant_of(lifter, start);
  }
}

static void walk_loop(Lifter *lifter, LoopModel *parent, const Loop *source) {
  LoopModel *loop = NEW(lifter->arena, LoopModel);
  *loop = (LoopModel){source, parent, parent->depth, parent->depth + 1, .domain_source = "exits"};
  LLVMValueRef branch = terminator_of(source->header);
  if (loop->depth > MAX_SOURCE_DEPTH) {
    refuse(lifter, REFUSE_LARGE, NULL);
    return;
  }
  PUSH(lifter->arena, lifter->loops, loop);
  EACH(edge, source->header->in)
    if (edge->from == source->preheader) loop->entry = edge_model(lifter, edge)->outside;
  loop->origin = loop_origin(lifter, loop);
  cut_into_rows(lifter, loop);
  loop->first_position = lifter->position += 4;
  walk_members(lifter, loop, source->members);
  if (lifter_has_failed(lifter)) return;
  loop->last_position = lifter->position += 4;

  EdgeList exits = member_exits(lifter->arena, source->parent, source->header);
  if (loop->rows) {
    settle_rows(lifter, loop);
  } else {
    find_iterations(lifter, loop, exits);
    loop->own_iterations = loop->iterations;
    polly_iterations(lifter, loop);
  }
  loop->is_walked = true;
  if (loop->is_while && source->latch && !lifter->state->is_scripted) hoist_search_range(lifter, source);
  if (!loop->affine_exits && (!loop->is_while || !scratch_loop_must_progress(lifter->scratch, source->header->ref)))
    refuse(lifter, REFUSE_ENDLESS, branch);
  pass_exits_outward(lifter, loop, exits);
}

static void walk_members(Lifter *lifter, LoopModel *loop, BlockList members) {
  EACH(member, members) {
    if (lifter_has_failed(lifter)) return;
    if (member->loop != level_of(lifter, loop)) {
      walk_loop(lifter, loop, member->loop);
      continue;
    }
    BlockModel *block = NEW(lifter->arena, BlockModel);
    *block = (BlockModel){member, loop, .affine_exits = loop->affine_exits, .after_data_exit = loop->is_while};
    table_put(lifter->arena, &lifter->block_models, member, block);
    PUSH(lifter->arena, lifter->blocks, block);
    if (member == members.items[0])
      block->condition.set = KEEP(lifter->arena, state_universe(lifter->state, loop->depth));
    else
      merge_conditions(lifter, block);
    walk_block(lifter, block);
  }
}

void walk_region(Lifter *lifter) {
  lifter->top = NEW(lifter->arena, LoopModel);
  lifter->top->domain = KEEP(lifter->arena, state_universe(lifter->state, 0));
  if (!lifter->top->domain) return;
  const Loop *level = level_of(lifter, lifter->top);
  BlockList members = {0};
  EACH(block, lifter->cfg->order)
    if (table_get(&lifter->inside, block->ref) && member_of(level, block) == block) PUSH(lifter->arena, members, block);
  walk_members(lifter, lifter->top, members);
  lifter->must_retry |= lifter->has_new_units;
}
