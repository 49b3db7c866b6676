/* Domains from Polly's SCoP, for loops with several exits and for exits that conditions.c cannot express. Polly sees
 * one loop at a time, as a skeleton. Its parameters come back as affine functions of symbols and outer counters. */
#include "skeleton.h"

#include <stdlib.h>

enum { MAX_PARTS = 16 };

struct Scop {
  bool is_exact;
  Table domains;    /* From the skeleton's originals to sets at the depth of the loop's body. */
  isl_set *trusted; /* The outer iterations in which Polly's assumptions hold. */
  const Obligation *pending;
};

/* From `depth` counters to the skeleton's parameters and, inside the loop, the number of the iteration. */
static __isl_give isl_map *to_skeleton(Lifter *lifter, const LoopModel *loop, const Poly **arguments, int count,
                                       int depth) {
  isl_map *map = isl_map_from_domain(state_universe(lifter->state, depth));
  for (int i = 0; i < count + (depth == loop->depth); i++) {
    const Poly *poly = i < count ? arguments[i] : iteration_number(lifter, loop);
    map = isl_map_flat_range_product(map, isl_map_from_pw_aff(poly_function(lifter, poly, depth)));
  }
  return map;
}

static isl_set *read_set(Lifter *lifter, const char *text, isl_map *coordinates) {
  isl_set *set = isl_set_read_from_str(lifter->state->isl, text);
  if (set && isl_set_dim(set, isl_dim_set) != isl_map_dim(coordinates, isl_dim_out)) return isl_set_free(set);
  set = KEEP(lifter->arena, isl_set_coalesce(isl_map_domain(isl_map_intersect_range(COPY(coordinates), set))));
  return set && isl_set_n_basic_set(set) <= MAX_PARTS ? set : NULL;
}

static bool fill_scop(Lifter *lifter, const LoopModel *loop, const Skeleton *skeleton, Scop *scop) {
  Arena *arena = lifter->arena;
  int count = skeleton->arguments.count, blocks = skeleton->blocks.count;
  const Poly **arguments = NEW_ARRAY(arena, const Poly *, count + 1);
  for (int i = 0; i < count; i++) {
    const Form *form = exact_form(lifter, skeleton->arguments.items[i], true);
    if (!form || !poly_is_affine(lifter, form->poly) || poly_depth(lifter, form->poly) > loop->dim) return false;
    arguments[i] = form->poly;
    scop->pending = merge_obligations(lifter, scop->pending, form->pending);
  }
  char **texts = NEW_ARRAY(arena, char *, blocks + 1);
  ScopQuestion question = {skeleton->blocks.items, skeleton->parameters.items, blocks, count};
  bool is_exact = polly_domains(&question, texts, &texts[blocks]);
  for (int i = 0; i <= blocks; i++)
    if (texts[i]) arena_own(arena, texts[i], free);
  if (!is_exact) return false;
  isl_map *inside = KEEP(arena, to_skeleton(lifter, loop, arguments, count, loop->depth));
  for (int i = 0; i < blocks; i++) {
    isl_set *domain = read_set(lifter, texts[i], inside);
    if (!domain) return false;
    table_put(arena, &scop->domains, skeleton->originals.items[i], domain);
  }
  scop->trusted = read_set(lifter, texts[blocks], KEEP(arena, to_skeleton(lifter, loop, arguments, count, loop->dim)));
  return scop->trusted != NULL;
}

/* The hint that Polly's assumptions about this loop have proved too strong. */
static LLVMValueRef hint_of(const LoopModel *loop) { return terminator_of(loop->loop->latch); }

static const Scop *scop_of(Lifter *lifter, LoopModel *loop, const Block *wanted) {
  if (!loop->scop && !loop->rows && !table_get(lifter->demoted, hint_of(loop))) {
    Skeleton skeleton = {0};
    bool is_static = skeleton_build(lifter, loop->loop, wanted, &skeleton);
    if (skeleton.context) loop->scop = NEW(lifter->arena, Scop);
    if (is_static) loop->scop->is_exact = fill_scop(lifter, loop, &skeleton, loop->scop);
    skeleton_destroy(&skeleton);
  }
  return loop->scop && loop->scop->is_exact ? loop->scop : NULL;
}

static void rely_on_polly(Lifter *lifter, LoopModel *loop) {
  loop->is_from_polly = true;
  loop->domain_source = "polly";
  commit(lifter, loop->scop->pending, block_model(lifter, loop->loop->preheader));
}

isl_set *polly_branch_test(Lifter *lifter, BlockModel *block, int successor) {
  const Scop *scop = block->loop->loop ? scop_of(lifter, block->loop, block->block) : NULL;
  isl_set *reached = scop ? table_get(&scop->domains, block->block) : NULL;
  if (!reached) return NULL;
  rely_on_polly(lifter, block->loop);
  isl_set *taken = NULL, *leaving = COPY(reached);
  bool is_first_exit = true;
  EACH(edge, block->block->out) {
    isl_set *own = table_get(&scop->domains, edge);
    if (own) leaving = isl_set_subtract(leaving, COPY(own));
    if (edge->successor == successor) taken = own;
    is_first_exit &= own || edge->successor >= successor;
  }
  KEEP(lifter->arena, leaving);
  /* The exits of one branch lead to one block, so the first can stand for all. */
  if (!taken && !is_first_exit) return KEEP(lifter->arena, isl_set_empty(isl_set_get_space(reached)));
  return KEEP(lifter->arena, isl_set_coalesce(isl_set_gist(COPY(taken ? taken : leaving), COPY(reached))));
}

void polly_iterations(Lifter *lifter, LoopModel *loop) {
  bool is_hard = loop->is_from_polly || (loop->affine_exits > 1 && !loop->is_while);
  bool is_checked = lifter->state->options->verify && !loop->is_while;
  const Scop *scop = is_hard || is_checked ? scop_of(lifter, loop, NULL) : NULL;
  if (!scop || !is_hard) return;
  rely_on_polly(lifter, loop);
  loop->iterations = table_get(&scop->domains, loop->loop);
  /* Polly leaves out the cases in which the loop does not end. */
  loop->stops = KEEP(lifter->arena, isl_set_coalesce(set_at_depth(COPY(loop->iterations), loop->dim)));
}

static __isl_give isl_set *entries_of(Lifter *lifter, const LoopModel *loop) {
  return isl_set_intersect(COPY(loop_domain(lifter, loop->parent)), COPY(loop->entry.set));
}

void assume_like_polly(Lifter *lifter) {
  EACH(loop, lifter->loops) {
    if (!loop->is_from_polly) continue;
    isl_set *violation = isl_set_params(isl_set_subtract(entries_of(lifter, loop), COPY(loop->scop->trusted)));
    violation = possible_part(lifter, violation);
    if (!violation) continue;
    if (!is_plausible(lifter, loop_domain(lifter, loop), violation)) demote(lifter, hint_of(loop));
    assume_outside(lifter, COPY(violation), value_location(lifter, hint_of(loop)), "a loop's counter wraps around");
  }
}

/* The entries into the loop for which both models claim to be exact; null if that is no affine set. */
static isl_set *common_ground(Lifter *lifter, const LoopModel *loop) {
  State *state = lifter->state;
  isl_set *ground = isl_set_intersect(entries_of(lifter, loop), COPY(loop->scop->trusted));
  ground = isl_set_intersect_params(ground, COPY(state->context));
  for (const Obligation *at = loop->scop->pending; at; at = at->next) {
    if (!poly_is_affine(lifter, at->poly)) return isl_set_free(ground);
    isl_pw_aff *value = KEEP(lifter->arena, poly_function(lifter, at->poly, loop->dim));
    isl_pw_aff *low = isl_pw_aff_from_aff(aff_constant(state_space(state, loop->dim), at->low));
    isl_pw_aff *high = isl_pw_aff_from_aff(aff_constant(state_space(state, loop->dim), at->high));
    ground = isl_set_intersect(ground, isl_pw_aff_le_set(low, COPY(value)));
    ground = isl_set_intersect(ground, isl_pw_aff_le_set(COPY(value), high));
  }
  return KEEP(lifter->arena, set_at_depth(ground, loop->depth));
}

static bool is_turned_away(Lifter *lifter, __isl_take isl_set *symbols) {
  EACH(check, lifter->state->checks)
    if (check->kind == CHECK_SYMBOLS && isl_set_is_empty(symbols) == isl_bool_false)
      symbols = isl_set_subtract(symbols, COPY(check->violation));
  return !possible_part(lifter, symbols);
}

void compare_with_polly(Lifter *lifter) {
  State *state = lifter->state;
  EACH(loop, lifter->loops) {
    bool has_both = state->options->verify && loop->scop && loop->scop->is_exact && !loop->is_while;
    isl_set *ground = has_both ? common_ground(lifter, loop) : NULL;
    if (!ground) continue;
    isl_set *theirs = table_get(&loop->scop->domains, loop->loop), *ours = loop->own_iterations;
    isl_set *differing =
        isl_set_union(isl_set_subtract(COPY(ours), COPY(theirs)), isl_set_subtract(COPY(theirs), COPY(ours)));
    Location location = value_location(lifter, terminator_of(loop->loop->latch));
    if (is_turned_away(lifter, isl_set_params(isl_set_intersect(differing, COPY(ground)))))
      state_remark(state, REMARK_ANALYSIS, "DomainChecked", location, "the domain of this loop agrees with Polly's");
    else if (!budget_failed(state->isl))
      state_remark(state, REMARK_ERROR, "InternalError", location,
                   "internal error in '%s': the domain of a loop differs from Polly's", state->function);
  }
}
