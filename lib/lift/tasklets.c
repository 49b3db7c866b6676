/* Makes a tasklet of each effect, and nests the tasklets as their loops were. */
#include "lifter.h"
#include "sluice/cost.h"
#include "sluice/fortran.h"

#include <stdlib.h>

static isl_set *instances_within(Lifter *lifter, const Effect *effect, isl_set *context) {
  BlockModel *block = effect->place.block;
  isl_set *domain = effect->kind == EFFECT_BULK ? effect->write->domain : block_domain(lifter, block);
  bool is_narrower = effect->condition.set != block->condition.set && !block->loop->unfolded;
  if (!is_narrower && (!context || isl_set_plain_is_universe(context) == isl_bool_true)) return domain;
  domain = context ? isl_set_intersect_params(COPY(domain), COPY(context)) : COPY(domain);
  return KEEP(lifter->arena, set_tidy(is_narrower ? isl_set_intersect(domain, COPY(effect->condition.set)) : domain));
}

isl_set *effect_instances(Lifter *lifter, const Effect *effect) { return instances_within(lifter, effect, NULL); }

static isl_set *effect_domain(Lifter *lifter, const Effect *effect) {
  const LoopModel *loop = effect->place.block->loop;
  if (loop->unfolded && effect->place.edge && !loop_contains(loop->loop, effect->place.edge->to))
    demote(lifter, terminator_of(loop->loop->header));
  return instances_within(lifter, effect, lifter->state->context);
}

/* The byte of a memset, repeated to fill an element. */
static const Expr *fill_value(Reader *reader, const Effect *effect, Type type) {
  State *state = reader->lifter->state;
  Type bits = {TYPE_INTEGER, type.bits};
  if (!effect->value) return expr_constant(state, type, 0);
  const Expr *byte = read_value(reader, effect->value);
  if (type.bits > 8) byte = expr_unary(state, OP_ZEXT, bits, byte);
  return expr_binary(state, OP_MUL, byte, expr_constant(state, bits, UINT64_MAX / 255));
}

static const Scope *wrap_in_loops(Lifter *lifter, const Scope *body, Scope model, int depth) {
  if (!body) return NULL;
  TaskletList tasklets = scope_tasklets(lifter->state, body);
  const char *name = model.name;
  for (int dim = body->depth - 1; dim >= depth; dim--) {
    model.name = name ? name : arena_format(lifter->arena, "%c", "ijklmpqr"[dim % 8]);
    model.trips = likely_trips(lifter->state, tasklets, dim, model.loop == LOOP_WHILE);
    body = scope_loop(lifter->state, &model, dim, body);
  }
  return body;
}

static const Scope *bulk_scope(Reader *reader, const Effect *effect, Tasklet model) {
  Lifter *lifter = reader->lifter;
  State *state = lifter->state;
  Scope loop = {.domain_source = "length", .location = model.location};
  int depth = effect->place.block->loop->depth;
  model.write = reference_memlet(reader, effect->write);
  Type type = model.write->container->type;
  model.value =
      effect->read ? expr_read(state, reference_memlet(reader, effect->read)) : fill_value(reader, effect, type);
  model.value = expr_convert(state, model.value, type);
  const Scope *staging = NULL;
  /* Within one array, all is read before anything is written. The guard keeps two arrays apart. */
  if (classify_call(effect->target) == CALL_MEMMOVE && effect->read->container == effect->write->container) {
    Container *buffer = add_value_container(lifter, type, reader->depth, "moved");
    Tasklet fill = model;
    fill.write = memlet_of_counters(state, buffer, reader->depth, NULL);
    staging = wrap_in_loops(lifter, scope_tasklet(state, tasklet_create(state, fill)), loop, depth);
    model.value = expr_read(state, fill.write);
  }
  return scope_pair(state, staging,
                    wrap_in_loops(lifter, scope_tasklet(state, tasklet_create(state, model)), loop, depth));
}

static LLVMValueRef instruction_of(const Effect *effect) {
  if (effect->write) return effect->write->instruction;
  bool has_own = effect->value && LLVMIsAInstruction(effect->value) && !LLVMIsAPHINode(effect->value);
  return has_own ? effect->value : terminator_of(effect->place.block->block);
}

static const Scope *effect_scope(Lifter *lifter, const Effect *effect) {
  State *state = lifter->state;
  if (effect->is_needless || (effect->kind == EFFECT_LEFT_BY && !effect->loop->exit_variable)) return NULL;
  const LoopModel *loop = effect->place.block->loop;
  Tasklet model = {effect_domain(lifter, effect), .location = value_location(lifter, instruction_of(effect))};
  if (!model.domain || set_is_empty(model.domain)) return NULL;
  /* A bulk effect is a loop, all of whose instances must see the values from before it. */
  Place place = effect->place;
  place.position += effect->kind == EFFECT_BULK;
  Reader reader = {lifter, place, .depth = set_depth(model.domain)}, tester = reader;
  tester.anywhere = true;
  model.predicate = read_predicate(&tester, predicate_in_loop(lifter, loop, effect->condition.predicate));
  for (const LoopModel *around = loop; around; around = around->parent) model.may_be_cut |= around->is_while;

  const Container *target = effect->container;
  switch (effect->kind) {
  case EFFECT_BULK: return bulk_scope(&reader, effect, model);
  case EFFECT_STORE: model.write = reference_memlet(&reader, effect->write); break;
  case EFFECT_PHI: target = variable_of(lifter, effect->target)->container; break;
  case EFFECT_TEMPORARY: model.value = compute_value(&reader, effect->value); break;
  case EFFECT_LEFT_BY:
    target = effect->loop->exit_variable;
    model.value = expr_constant(state, target->type, (uint64_t)effect->exit);
    break;
  case EFFECT_ERROR:
    target = lifter->verdict;
    model.value = expr_constant(state, BOOL_TYPE, 1);
    break;
  default: break;
  }
  if (target) model.write = memlet_of_counters(state, target, reader.depth, NULL);
  if (model.write && !model.value)
    model.value = expr_convert(state, read_value(&reader, effect->value), model.write->container->type);
  return scope_tasklet(state, tasklet_create(state, model));
}

/* A while loop under a predicate must also end when that predicate is false. */
static void add_entry_tests(Lifter *lifter) {
  EACH(loop, lifter->loops) {
    const Predicate *entry = predicate_in_loop(lifter, loop->parent, loop->entry.predicate);
    if (!loop->is_while || !entry) continue;
    BlockModel *header = block_model(lifter, loop->loop->header);
    Condition skipped = {header->condition.set, predicate_create(lifter, (Predicate){IF_NOT, .a = entry})};
    add_effect(lifter, EFFECT_EXIT, (Place){loop->first_position + 1, header, NULL}, skipped);
  }
}

static void add_outputs(Lifter *lifter) {
  BlockModel *last = block_model(lifter, cfg_block(lifter->cfg, lifter->region->last));
  EACH(block, lifter->region->blocks)
    EACH_INSTRUCTION(instruction, block) {
      bool is_live = false;
      EACH_USE(use, instruction) is_live |= is_used_after(lifter, use);
      if (!is_live || !is_inside(lifter, instruction)) continue;
      const char *name = state_unique_name(lifter->state, value_name(lifter, instruction, "result"));
      Container *output = state_add_container(lifter->state, STORAGE_OUTPUT, value_type(lifter, instruction), 0, name);
      output->value = instruction;
      Effect *effect = add_effect(lifter, EFFECT_OUTPUT, next_place(lifter, last, NULL), last->condition);
      effect->value = instruction;
      effect->container = output;
      if (block_model_of(lifter, instruction)->loop->loop) refuse(lifter, REFUSE_CONTROL, instruction);
    }
}

static int compare_positions(const void *a, const void *b) {
  return (*(Effect *const *)a)->place.position - (*(Effect *const *)b)->place.position;
}

static Hints hints_of(Lifter *lifter, const LoopModel *loop) {
  static const char *const kinds[] = {"full", "enable", "count", "disable"};
  LLVMBasicBlockRef header = loop->loop->header->ref;
  Hints hints = {.vectorizes = scratch_loop_property(lifter->scratch, header, "llvm.loop.vectorize.enable") != NULL};
  hints.has_guessed_bound = has_guessed_bound(lifter, loop);
  hints.is_strided = scratch_loop_property(lifter->scratch, header, LOOP_STRIDED) != NULL;
  EACH(edge, lifter->avoided_edges) hints.may_grow |= edge->grows && edge->from->loop == loop->loop;
  for (int i = 0; i < LENGTH(kinds) && !hints.unrolling; i++) {
    hints.unrolling =
        scratch_loop_property(lifter->scratch, header, arena_format(lifter->arena, "llvm.loop.unroll.%s", kinds[i]));
    hints.unrolls = hints.unrolling && i < 2;
  }
  return hints;
}

/* The body of `loop`, from the sorted effects at `*next` and after. */
static const Scope *nest_effects(Lifter *lifter, const LoopModel *loop, int *next) {
  ScopeList items = {0};
  while (*next < lifter->effects.count) {
    const Effect *effect = lifter->effects.items[*next];
    const LoopModel *child = effect->place.block->loop;
    while (child && child != loop && child->parent != loop) child = child->parent;
    if (!child) break;
    if (child == loop) {
      PUSH(lifter->arena, items, effect->scope);
      ++*next;
      continue;
    }
    Scope model = {.loop = child->is_while ? LOOP_WHILE : LOOP_COUNTED,
                   .name = child->name,
                   .domain_source = child->domain_source,
                   .header = child->loop->header->ref,
                   .hints = hints_of(lifter, child),
                   .has_conditions = child->has_conditions,
                   .follows_outer = !poly_is_invariant(child->origin),
                   .divisions = child->divisions,
                   .wraps = child->wraps};
    model.location = location_of(lifter->arena, scratch_loop_location(lifter->scratch, child->loop->header->ref));
    const Scope *body = nest_effects(lifter, child, next);
    if (!body &&
        set_was_empty(isl_set_intersect_params(COPY(block_domain(lifter, block_model(lifter, child->loop->latch))),
                                               COPY(lifter->state->context))))
      PUSH(lifter->arena, lifter->state->dead_loops, model.location);
    for (int inner = child->rows && body ? child->rows->counters - 1 : 0; inner; inner--) {
      body = wrap_in_loops(lifter, body, model, child->dim + inner);
      model.name = arena_format(lifter->arena, "%s_%s", child->name ? child->name : "i",
                                inner + 1 == child->rows->counters ? "row" : "plane");
      model.divisions = model.wraps = 0;
    }
    PUSH(lifter->arena, items, wrap_in_loops(lifter, body, model, child->dim));
  }
  return scope_sequence(lifter->state, items);
}

void build_tasklets(Lifter *lifter) {
  lifter->verdict = state_add_container(lifter->state, STORAGE_OUTPUT, BOOL_TYPE, 0, "failed");
  add_entry_tests(lifter);
  add_length_tests(lifter);
  add_entry_comparisons(lifter);
  add_outputs(lifter);
  if (lifter_has_failed(lifter)) return;
  find_shared_values(lifter);
  find_frozen_operations(lifter);
  /* Building a tasklet may add effects, for the values that it cannot compute itself. */
  for (int i = 0; i < lifter->effects.count && !lifter_has_failed(lifter); i++) {
    Effect *effect = lifter->effects.items[i];
    effect->scope = effect_scope(lifter, effect);
  }
  if (lifter_has_failed(lifter) || !lifter->effects.count) return;
  qsort((void *)lifter->effects.items, (size_t)lifter->effects.count, sizeof(Effect *), compare_positions);
  lifter->state->root = nest_effects(lifter, lifter->top, &(int){0});
}
