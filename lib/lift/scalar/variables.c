/* The variables behind phis, and when a value that was read earlier can still be read later.
 *
 * A phi is a load from its variable, and each edge into it a store. That is right however phis are grouped, as long
 * as no two of one block share a variable. Grouping those that feed each other gives back the source's variables. */
#include "../lifter.h"

Variable *variable_of(const Lifter *lifter, LLVMValueRef phi) {
  Variable *variable = table_get(&lifter->variables, phi);
  while (variable && variable->merged) variable = variable->merged;
  return variable;
}

static void merge(Lifter *lifter, Variable *a, Variable *b) {
  if (!a || !b || a == b) return;
  EACH(x, a->phis)
    EACH(y, b->phis)
      if (LLVMGetInstructionParent(x) == LLVMGetInstructionParent(y)) return;
  EACH(phi, b->phis) PUSH(lifter->arena, a->phis, phi);
  b->merged = a;
}

const LoopModel *common_loop(const LoopModel *a, const LoopModel *b) {
  while (a != b) {
    if (a->dim + !!a->loop > b->dim + !!b->loop)
      a = a->parent;
    else
      b = b->parent;
  }
  return a;
}

Container *add_value_container(Lifter *lifter, Type type, int depth, const char *name) {
  return state_add_value(lifter->state, type, depth, state_unique_name(lifter->state, name));
}

static void create_container(Lifter *lifter, Variable *variable) {
  const LoopModel *scope = block_model_of(lifter, variable->phis.items[0])->loop;
  const char *name = NULL;
  EACH(phi, variable->phis) {
    const BlockModel *block = block_model_of(lifter, phi);
    scope = common_loop(scope, block->loop);
    EACH(edge, block->block->in) scope = common_loop(scope, block_model(lifter, edge->from)->loop);
    if (!name) name = value_name(lifter, phi, NULL);
  }
  variable->container =
      add_value_container(lifter, value_type(lifter, variable->phis.items[0]), scope->depth, name ? name : "variable");
}

static bool is_within(const LoopModel *inner, const LoopModel *outer) { return common_loop(inner, outer) == outer; }

static bool reaches(Lifter *lifter, const Block *from, const Block *to, Table *seen) {
  if (from == to) return true;
  if (from->order > to->order || !table_add(lifter->arena, seen, from)) return false;
  EACH(edge, from->out)
    if (!edge->is_cold && edge->to->order > from->order && reaches(lifter, edge->to, to, seen)) return true;
  return false;
}

/* Whether one pass through the code can meet `write` and then `use`. */
static bool may_precede(Lifter *lifter, Place write, Place use) {
  if (write.edge && write.edge == use.edge) return true;
  const Block *from = write.edge ? write.edge->to : write.block->block;
  for (const LoopModel *loop = write.block->loop; !is_within(use.block->loop, loop); loop = loop->parent)
    from = loop->loop->header;
  if (write.edge && from == write.edge->to && from->order <= write.block->block->order &&
      write.block->loop == use.block->loop)
    return false;
  return reaches(lifter, from, use.block->block, &(Table){0}) || (use.edge && use.edge->from != use.block->block);
}

static const Container *written_by(const Lifter *lifter, const Effect *effect) {
  if (effect->is_needless) return NULL;
  if (effect->kind != EFFECT_PHI) return effect->write ? effect->write->container : NULL;
  const Variable *variable = variable_of(lifter, effect->target);
  return variable ? variable->container : NULL;
}

/* Whether two references with the same counters certainly name different elements. */
static bool is_other_element(Lifter *lifter, const Reference *a, const Reference *b, int shared_depth) {
  for (int d = 0; a && b && d < a->container->rank; d++) {
    int64_t gap;
    if (poly_is_constant(poly_sub(lifter->arena, a->subscripts[d], b->subscripts[d]), &gap) && gap &&
        poly_is_affine(lifter, a->subscripts[d]) && poly_depth(lifter, a->subscripts[d]) <= shared_depth)
      return true;
  }
  return false;
}

bool is_clobbered(Lifter *lifter, LLVMValueRef value, Place use, bool anywhere) {
  const Place *source = table_get(&lifter->places, value);
  const Reference *read = table_get(&lifter->references_by_value, value);
  const Container *container = read ? read->container : variable_of(lifter, value)->container;
  /* A use in an inner loop comes after everything in that loop. */
  int end = use.position;
  for (const LoopModel *loop = use.block->loop; !is_within(source->block->loop, loop); loop = loop->parent)
    end = loop->last_position;
  EACH(effect, lifter->effects) {
    Place write = effect->place;
    if (write.position <= source->position || write.position >= end || written_by(lifter, effect) != container)
      continue;
    int shared_depth = common_loop(write.block->loop, source->block->loop)->depth;
    if (is_other_element(lifter, read, effect->write, shared_depth)) continue;
    if (anywhere || end != use.position || may_precede(lifter, write, use)) return true;
  }
  return false;
}

/* Whether a loop has just built the value from a constant, and a condition now takes it in place of one that an outer
 * loop carries, as in `if (sum < best) best = sum`. In one variable, each sum would wait for the one before it. */
static bool is_offered_sum(const Lifter *lifter, const Effect *effect) {
  const Variable *sum = variable_of(lifter, effect->value);
  if (!sum || block_is_header(effect->place.edge->to)) return false;
  bool is_fresh = false, has_rival = false;
  EACH(phi, sum->phis) {
    const Block *block = cfg_block_of(lifter->cfg, phi);
    is_fresh |= block_is_header(block) && !loop_contains(block->loop, effect->place.edge->to) &&
                LLVMIsAConstant(incoming_value(phi, block->loop->preheader));
  }
  EACH(edge, effect->place.edge->to->in) {
    const Variable *other = variable_of(lifter, incoming_value(effect->target, edge->from));
    has_rival |= other && other != sum;
  }
  return is_fresh && has_rival;
}

void find_variables(Lifter *lifter) {
  EACH(effect, lifter->effects) {
    if (effect->kind != EFFECT_PHI || variable_of(lifter, effect->target) || !is_inside(lifter, effect->target))
      continue;
    const Form *form = table_get(&lifter->forms, effect->target);
    if (form && form->poly && !form_is_data(lifter, form, effect->target)) continue;
    Variable *variable = NEW(lifter->arena, Variable);
    PUSH(lifter->arena, variable->phis, effect->target);
    table_put(lifter->arena, &lifter->variables, effect->target, variable);
  }
  EACH(effect, lifter->effects)
    if (effect->kind == EFFECT_PHI && !is_offered_sum(lifter, effect))
      merge(lifter, variable_of(lifter, effect->target), variable_of(lifter, effect->value));
  EACH(effect, lifter->effects) {
    if (effect->kind != EFFECT_PHI) continue;
    Variable *variable = variable_of(lifter, effect->target);
    if (variable && !variable->container) create_container(lifter, variable);
    effect->is_needless = !variable || variable == variable_of(lifter, effect->value) || LLVMIsUndef(effect->value);
  }
  /* A variable need not be copied to itself, unless it has been overwritten since. */
  for (bool changed = true; changed;) {
    changed = false;
    EACH(effect, lifter->effects) {
      if (effect->kind != EFFECT_PHI || !effect->is_needless || !variable_of(lifter, effect->target) ||
          LLVMIsUndef(effect->value) || !is_clobbered(lifter, effect->value, effect->place, false))
        continue;
      effect->is_needless = false;
      changed = true;
    }
  }
}
