/* Finds the largest single-entry, single-exit regions that can be modelled, and lifts them.
 *
 * Regions are handed out from the last to the first. A later region may look through the arithmetic of an earlier
 * one, which is simplest while that one is still intact. */
#include "../lifter.h"
#include "../survey.h"
#include "sluice/fortran.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_REGION_BLOCKS = 600, MAX_REGION_STORES = 320, MAX_NEST_STORES = 1600, MAX_ATTEMPTS = 12 };

/* Each region costs a few walks over the whole function, outside isl. The budget bounds those too, at this rate. */
enum { OPERATIONS_PER_BLOCK = 12 };
/* LLVM takes far longer over the generated code than Sluice does, so the budget also bounds how a function grows. */
enum { OPERATIONS_PER_INSTRUCTION = 500 };

struct Finder {
  const State *model;
  Arena *arena;
  Scratch *scratch;
  LLVMModuleRef module;
  WorkArrays *work_arrays;
  Cfg *original, *cfg;
  Table refusals, demoted, units;
  Table examined;  /* The blocks that were not cold at first. A lowering may make others warm. */
  Table dead_ends; /* Blocks whose terminator no region can cross. */
  Table taken;     /* From blocks to the region that has them. */
  Table opened;    /* The same for a region whose inner nests have been offered again. */
  Table lowered;   /* From blocks to the first region that replaced them. */
  Table replaced;  /* The same, without the versions for likely values. */
  Table versions;  /* From the first header of a region to its Versions. */
  Table alone;     /* Headers of loops that share no region with other loops. */
  Table ignored;   /* Headers. */
  Table locations; /* Of the original loops. */
  VEC(Region *) pending;
  RemarkList bugs; /* The errors of isl that were no spent budget. */
  bool is_stale, makes_versions, makes_only_rare, follows_usual_paths;
  int states;
  uint64_t blocks_walked;
  int first_size, growth; /* In instructions. */
};

/* How far a region has come with its likely values. */
typedef struct {
  GuessList guesses;
  bool has_assumed; /* In its last attempt. */
  enum { FIRST_VALUES, NEXT_VALUES, ANY_VALUES } stage;
} Versions;

static void add_refusal(Finder *finder, LLVMBasicBlockRef block, RefusalKind kind, LLVMValueRef culprit) {
  table_put(finder->arena, &finder->refusals, block,
            arena_copy(finder->arena, &(Refusal){kind, culprit}, sizeof(Refusal)));
}

/* Whether the address is computed from a phi of the loop's header. */
static bool follows_loop(const Cfg *cfg, const Loop *loop, LLVMValueRef value, int depth) {
  const Block *block = cfg_block_of(cfg, value);
  if (!block || !loop_contains(loop, block) || !depth) return false;
  if (LLVMIsAPHINode(value)) return block == loop->header;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (follows_loop(cfg, loop, LLVMGetOperand(value, i), depth - 1)) return true;
  return false;
}

/* LLVM vectorizes a loop only if it can unroll all loops inside it, for which it must know their trips. */
static bool holds_open_loop(const Finder *finder, const Loop *loop) {
  EACH(member, loop->members)
    if (member->loop != loop &&
        (!LLVMIsAConstantInt(evolution_node(scratch_back_edge_count(finder->scratch, member->ref)).value) ||
         holds_open_loop(finder, member->loop)))
      return true;
  return false;
}

/* A request for vectors lets LLVM reorder a sum in that loop, in a variable or in memory. Only LLVM knows the order. */
static bool may_hold_sum(const Finder *finder, const Loop *loop, const Loop *part) {
  enum { LONGEST_ADDRESS = 10 };
  EACH(member, part->members) {
    if (member->loop != part && may_hold_sum(finder, loop, member->loop)) return true;
    EACH_INSTRUCTION(instruction, member->ref) {
      if (member == loop->header && LLVMIsAPHINode(instruction) && is_real(instruction)) return true;
      if (LLVMIsAStoreInst(instruction) && is_real(LLVMGetOperand(instruction, 0)) &&
          !follows_loop(finder->cfg, loop, LLVMGetOperand(instruction, 1), LONGEST_ADDRESS))
        return true;
    }
  }
  return false;
}

static void examine_loop(Finder *finder, const Loop *loop) {
  LLVMBasicBlockRef header = loop->header->ref;
  Location location = location_of(finder->arena, scratch_loop_location(finder->scratch, header));
  table_put(finder->arena, &finder->locations, header, arena_copy(finder->arena, &location, sizeof location));
  if (!loop->latch || !loop->preheader) add_refusal(finder, header, REFUSE_CONTROL, NULL);
  EACH(member, loop->members) {
    EdgeList edges = member_exits(finder->arena, loop, member);
    EACH(edge, edges)
      if (!edge->is_cold && edge->to != loop->header && loop_contains(loop, edge->to) &&
          edge->to->order <= member->order)
        add_refusal(finder, header, REFUSE_CONTROL, terminator_of(edge->from));
  }
  bool is_vectorized = scratch_loop_property(finder->scratch, header, "llvm.loop.isvectorized");
  if (!is_vectorized && scratch_loop_property(finder->scratch, header, "llvm.loop.vectorize.enable") &&
      may_hold_sum(finder, loop, loop) && !holds_open_loop(finder, loop))
    add_refusal(finder, header, REFUSE_PRAGMA, NULL);
  if (scratch_loop_property(finder->scratch, header, LOOP_DONE)) add_refusal(finder, header, REFUSE_DONE, NULL);
}

static int count_instructions(const Cfg *cfg) {
  int count = 0;
  EACH(block, cfg->order)
    EACH_INSTRUCTION(instruction, block->ref) count++;
  return count;
}

static Cfg *build_cfg(Finder *finder) {
  return (finder->follows_usual_paths ? cfg_of_usual_paths : cfg_build)(finder->arena, finder->scratch);
}

static Finder *create(const State *model, Scratch *scratch, WorkArrays *work_arrays, bool follows_usual_paths) {
  Finder *finder = NEW(model->arena, Finder);
  *finder = (Finder){model, model->arena, scratch, LLVMGetGlobalParent(scratch_function(scratch)), .is_stale = true};
  finder->work_arrays = work_arrays;
  finder->makes_versions = finder->follows_usual_paths = follows_usual_paths;
  finder->original = finder->cfg = build_cfg(finder);
  finder->first_size = count_instructions(finder->cfg);
  EACH(block, finder->cfg->order)
    EACH_INSTRUCTION(instruction, block->ref) {
      RefusalKind kind = instruction_refusal(finder->module, instruction);
      if (!kind && model->is_scripted && is_beyond_scripts(instruction)) kind = REFUSE_CALL;
      if (kind && LLVMIsATerminatorInst(instruction)) table_add(finder->arena, &finder->dead_ends, block->ref);
      if (kind && (!LLVMIsATerminatorInst(instruction) || is_call(instruction)) &&
          !table_get(&finder->refusals, block->ref))
        add_refusal(finder, block->ref, kind, instruction);
    }
  EACH(block, finder->cfg->order) table_add(finder->arena, &finder->examined, block->ref);
  EACH(loop, finder->cfg->loops) examine_loop(finder, loop);
  EACH(loop, finder->cfg->loops)
    if (loop->joins_runs) finder_ignore(finder, loop->header->ref);
  return finder;
}

Finder *finder_create(const State *model, Scratch *scratch, WorkArrays *work_arrays) {
  return create(model, scratch, work_arrays, false);
}

Finder *finder_of_usual_paths(const State *model, Scratch *scratch) { return create(model, scratch, NULL, true); }

void finder_confine(Finder *finder, BasicBlockList blocks, bool is_apart) {
  Table allowed = {0};
  EACH(block, blocks) table_add(finder->arena, &allowed, block);
  EACH(block, finder->cfg->order) {
    if (!table_get(&allowed, block->ref)) add_refusal(finder, block->ref, REFUSE_DONE, NULL);
    EACH_INSTRUCTION(instruction, block->ref)
      if (is_allocation_call(instruction)) add_refusal(finder, block->ref, REFUSE_ALLOCATION, instruction);
    if (is_apart && block_is_header(block)) table_add(finder->arena, &finder->alone, block->ref);
  }
}

void finder_ignore(Finder *finder, LLVMBasicBlockRef header) {
  add_refusal(finder, header, REFUSE_DONE, NULL);
  table_add(finder->arena, &finder->ignored, header);
}

/* A region as it grows, one member of its level at a time. */
typedef struct {
  BasicBlockList blocks, headers;
  int stores, nests;
  bool has_lonely_loop, is_wanted;
} Growth;

static bool absorb(Finder *finder, Growth *growth, const Loop *level, const Block *member) {
  if (member->loop != level) {
    PUSH(finder->arena, growth->headers, member->ref);
    growth->has_lonely_loop |= table_get(&finder->alone, member->ref) != NULL;
    growth->is_wanted = true;
    EACH(inner, member->loop->members)
      if (!absorb(finder, growth, member->loop, inner) || table_get(&finder->dead_ends, inner->ref)) return false;
    return true;
  }
  if (table_get(&finder->refusals, member->ref) || table_get(&finder->taken, member->ref) ||
      !table_get(&finder->examined, member->ref))
    return false;
  PUSH(finder->arena, growth->blocks, member->ref);
  EACH_INSTRUCTION(instruction, member->ref) {
    growth->stores += LLVMIsAStoreInst(instruction) != NULL;
    CallKind kind = is_call(instruction) ? classify_call(instruction) : CALL_OPAQUE;
    growth->is_wanted |=
        kind > CALL_PURE || kind == CALL_LIFETIME || kind == CALL_STACK || LLVMIsAAllocaInst(instruction);
  }
  return growth->blocks.count <= MAX_REGION_BLOCKS &&
         growth->stores <= (growth->nests > 1 ? MAX_REGION_STORES : MAX_NEST_STORES);
}

static bool has_all_predecessors(const Loop *level, const Block *member, const Table *members) {
  EACH(edge, member->in) {
    const Block *source = member_of(level, edge->from);
    if (source == member ? member->loop == level : !table_get(members, source)) return false;
  }
  return true;
}

/* The longest region from `entry` that ends soon after its last loop, allocation or release; null if it has no loop. */
static Region *grow_region(Finder *finder, Block *entry) {
  const Loop *level = entry->loop;
  Growth growth = {0};
  Region best = {.entry = entry->ref};
  Table members = {0};
  BlockList frontier = {0};
  PUSH(finder->arena, frontier, entry);
  while (frontier.count) {
    int first = 0;
    for (int i = 1; i < frontier.count; i++)
      if (frontier.items[i]->order < frontier.items[first]->order) first = i;
    Block *member = frontier.items[first];
    frontier.items[first] = frontier.items[--frontier.count];
    growth.nests += member->loop != level;
    if ((member != entry && !has_all_predecessors(level, member, &members)) ||
        !absorb(finder, &growth, level, member) || (growth.nests > 1 && growth.has_lonely_loop))
      break;
    table_add(finder->arena, &members, member);
    if (!frontier.count && member->loop == level) {
      /* Stores before the first loop or allocation are better left outside. */
      if (!growth.is_wanted && !best.last && growth.stores) return NULL;
      const Region *around = table_get(&finder->replaced, member->ref);
      if (growth.is_wanted)
        best = (Region){entry->ref,
                        member->ref,
                        growth.blocks,
                        growth.headers,
                        .fallback_of = around ? around->state : NULL,
                        .has_versions = table_get(&finder->lowered, member->ref) != around};
      growth.is_wanted = false;
    }
    EdgeList edges = member_exits(finder->arena, level, member);
    bool can_go_on = !table_get(&finder->dead_ends, member->ref);
    EACH(edge, edges) {
      Block *next = edge->is_cold ? member : member_of(level, edge->to);
      can_go_on &= edge->is_cold || (next && next->order > member->order);
      bool is_new = can_go_on && !edge->is_cold;
      EACH(waiting, frontier) is_new &= waiting != next;
      if (is_new) PUSH(finder->arena, frontier, next);
    }
    if (!can_go_on) break;
  }
  return best.headers.count ? arena_copy(finder->arena, &best, sizeof best) : NULL;
}

/* Whether a small region holds a nest, and does without some path. */
static bool is_worth_version(const Finder *finder, const Region *region) {
  enum { MAX_LOOPS = 24 };
  bool avoids = false;
  EACH(block, region->blocks)
    EACH(edge, cfg_block(finder->cfg, block)->out) avoids |= edge->usually && block != region->last;
  return avoids && region->headers.count > 1 && region->headers.count <= MAX_LOOPS;
}

static void find_regions(Finder *finder) {
  finder->pending.count = 0;
  Table covered = {0};
  EACH(block, finder->cfg->order) {
    Region *region = table_get(&covered, block->ref) ? NULL : grow_region(finder, block);
    if (!region) continue;
    bool is_free = true;
    EACH(ref, region->blocks) is_free &= table_add(finder->arena, &covered, ref);
    if (is_free && (!finder->follows_usual_paths || is_worth_version(finder, region)))
      PUSH(finder->arena, finder->pending, region);
  }
  finder->is_stale = false;
}

static void set_taken(Finder *finder, const Region *region, const Region *owner) {
  EACH(block, region->blocks) table_put(finder->arena, &finder->taken, block, owner);
}

void finder_allow_versions(Finder *finder, bool only_rare) {
  finder->makes_versions = true;
  finder->makes_only_rare = only_rare;
}

static Versions *versions_of(Finder *finder, const Region *region) {
  Versions *versions = table_get(&finder->versions, region->headers.items[0]);
  if (versions) return versions;
  versions = NEW(finder->arena, Versions);
  versions->stage = finder->makes_versions && !region->fallback_of ? FIRST_VALUES : ANY_VALUES;
  table_put(finder->arena, &finder->versions, region->headers.items[0], versions);
  return versions;
}

void finder_next_version(Finder *finder, const Region *region) {
  Versions *versions = versions_of(finder, region);
  bool has_next = false;
  for (int i = 0; i < versions->guesses.count; i++) {
    Guess *guess = &versions->guesses.items[i];
    guess->number += guess->has_next;
    has_next |= guess->has_next || guess->rival;
    if (guess->rival) guess->value = guess->rival;
  }
  versions->stage = versions->stage == FIRST_VALUES && has_next ? NEXT_VALUES : ANY_VALUES;
  /* Its parts would only repeat them. */
  EACH(header, region->headers)
    if (versions->stage == ANY_VALUES) table_put(finder->arena, &finder->versions, header, versions);
  set_taken(finder, region, NULL);
  finder->is_stale = true;
}

bool finder_split(Finder *finder, const Region *region) {
  const Loop *level = cfg_block(finder->original, region->entry)->loop;
  BasicBlockList nests = {0};
  EACH(header, region->headers)
    if (cfg_block(finder->original, header)->loop->parent == level) PUSH(finder->arena, nests, header);
  if (nests.count < 2) return false;
  EACH(header, nests) table_add(finder->arena, &finder->alone, header);
  set_taken(finder, region, NULL);
  finder->is_stale = true;
  return true;
}

void finder_open(Finder *finder, const Region *region, LLVMBasicBlockRef header) {
  const Loop *loop = cfg_block(finder->original, header)->loop;
  EACH(block, region->blocks) {
    if (!table_get(&finder->opened, block)) table_put(finder->arena, &finder->opened, block, region);
    if (block != header && loop_contains(loop, cfg_block(finder->original, block)) &&
        table_get(&finder->taken, block) == region)
      table_put(finder->arena, &finder->taken, block, NULL);
  }
  finder->is_stale = true;
}

int finder_loop_number(const Finder *finder, LLVMBasicBlockRef header) {
  int number = 1;
  EACH(block, finder->original->order) {
    if (block->ref == header) break;
    number += block_is_header(block) && !block->loop->joins_runs;
  }
  return number;
}

static State *attempt(Finder *finder, Region *region, const Refusal **refusal) {
  const State *model = finder->model;
  /* What is data in this region may be fixed in a smaller one. */
  finder->demoted = (Table){0};
  Versions *versions = versions_of(finder, region);
  for (int i = 0; i < MAX_ATTEMPTS; i++) {
    State *state = state_create(finder->arena, model->isl, model->options, model->target);
    state->function = model->function;
    state->may_use_heap = model->may_use_heap;
    state->may_use_stack = model->may_use_stack;
    state->is_scripted = model->is_scripted;
    state->is_reused = model->is_reused;
    state->location = *(Location *)table_get(&finder->locations, region->headers.items[0]);
    state->first_loop = finder_loop_number(finder, region->headers.items[0]);
    const Loop *around = cfg_block(finder->original, region->entry)->loop;
    state->is_in_nest = around && around->parent;
    Lifter lifter = {state,
                     finder->arena,
                     finder->scratch,
                     finder->module,
                     finder->cfg,
                     region,
                     &finder->demoted,
                     .refusals = &finder->refusals,
                     .units = &finder->units,
                     .follows_usual_paths = finder->follows_usual_paths,
                     .guesses = versions->stage == ANY_VALUES ? NULL : &versions->guesses,
                     .guesses_only_rare = finder->makes_only_rare,
                     .work_arrays = finder->work_arrays};
    if (lift_region(&lifter)) {
      region->lifetimes = lifter.lifetimes;
      return state;
    }
    const char *misuse = budget_misuse(model->isl);
    if (misuse) PUSH(finder->arena, finder->bugs, isl_error_remark(state, "lifting", misuse));
    versions->has_assumed = state->version != NULL;
    *refusal = lifter.refusal;
    if (*refusal) return NULL;
  }
  *refusal = arena_copy(finder->arena, &(Refusal){REFUSE_LARGE, NULL}, sizeof(Refusal));
  return NULL;
}

Region *finder_next(Finder *finder, uint64_t limit) {
  isl_ctx *isl = finder->model->isl;
  for (;;) {
    if (finder->is_stale) find_regions(finder);
    if (!finder->pending.count) return NULL;
    Region *region = finder->pending.items[--finder->pending.count];
    uint64_t spent = budget_spent(isl);
    finder->blocks_walked += finder->cfg->order.count;
    if (spent >= limit || finder->blocks_walked > limit / OPERATIONS_PER_BLOCK ||
        finder->growth > (int64_t)(finder->model->options->budget / OPERATIONS_PER_INSTRUCTION)) {
      EACH(header, region->headers) add_refusal(finder, header, REFUSE_BUDGET, NULL);
      continue;
    }
    /* A region that proves too hard leaves enough for its parts. */
    budget_limit(isl, MIN(limit, spent + finder->model->options->budget / 8));
    const Refusal *refusal = NULL;
    region->state = attempt(finder, region, &refusal);
    if (region->state) {
      set_taken(finder, region, region);
      return region;
    }
    finder->is_stale = true;
    const Versions *versions = versions_of(finder, region);
    if (refusal->culprit) continue;
    if (finder->follows_usual_paths)
      set_taken(finder, region, region);
    else if (versions->stage != ANY_VALUES && versions->has_assumed)
      finder_next_version(finder, region);
    else if (!finder_split(finder, region))
      add_refusal(finder, region->headers.items[0], refusal->kind, NULL);
  }
}

void finder_lowered(Finder *finder, const Region *region) {
  EACH(block, region->blocks) {
    if (!table_get(&finder->lowered, block)) table_put(finder->arena, &finder->lowered, block, region);
    if (!table_get(&finder->replaced, block) && !region->state->version)
      table_put(finder->arena, &finder->replaced, block, region);
  }
  /* What the entry held is now in the block after it, at which the next version begins. */
  if (region->state->version) {
    LLVMBasicBlockRef moved = LLVMGetNextBasicBlock(region->entry);
    table_add(finder->arena, &finder->examined, moved);
    table_put(finder->arena, &finder->original->blocks, moved, cfg_block(finder->original, region->entry));
  }
  /* The entry now holds the guard. */
  table_add(finder->arena, &finder->dead_ends, region->entry);
  scratch_changed(finder->scratch);
  finder->cfg = build_cfg(finder);
  finder->growth = count_instructions(finder->cfg) - finder->first_size;
}

static const Refusal *refusal_in(Finder *finder, const Loop *loop) {
  EACH(member, loop->members) {
    const Refusal *refusal =
        member->loop == loop ? table_get(&finder->refusals, member->ref) : refusal_in(finder, member->loop);
    if (refusal) return refusal;
  }
  return NULL;
}

/* The obstacle of a loop that holds none: it is too large for a region, or else no region can close around its exits.
 */
static const Refusal *refusal_of_whole(const Finder *finder, const Loop *loop) {
  static const Refusal too_large = {REFUSE_LARGE, NULL}, exits = {REFUSE_EXITS, NULL};
  int blocks = 0, stores = 0;
  EACH(block, finder->original->order) {
    if (!loop_contains(loop, block)) continue;
    blocks++;
    EACH_INSTRUCTION(instruction, block->ref) stores += LLVMIsAStoreInst(instruction) != NULL;
  }
  bool is_large = blocks > MAX_REGION_BLOCKS || stores > MAX_NEST_STORES;
  return is_large || member_exits(finder->arena, loop->parent, loop->header).count < 2 ? &too_large : &exits;
}

void finder_finish(Finder *finder, Survey *survey, Sdfg *graph) {
  Arena *arena = finder->arena;
  EACH(bug, finder->bugs) PUSH(arena, graph->remarks, bug);
  EACH(block, finder->original->order) {
    if (block->loop && table_get(&finder->ignored, block->loop->header->ref) &&
        !table_get(&finder->taken, block->ref) && !table_get(&finder->lowered, block->ref))
      continue;
    int nesting = 0;
    for (const Loop *loop = block->loop; loop; loop = loop->parent) nesting += !loop->joins_runs;
    const Region *region = table_get(&finder->lowered, block->ref);
    if (region && block_is_header(block) && region->entry != block->ref)
      scratch_loop_add_property(finder->scratch, block->ref, LOOP_DONE);
    if (!region) region = table_get(&finder->opened, block->ref);
    if (!region) region = table_get(&finder->taken, block->ref);
    if (block_is_header(block) && (!region || region->entry == block->ref)) {
      const Refusal *refusal = refusal_in(finder, block->loop);
      Explanation why =
          explain_refusal(survey, finder->scratch, refusal ? refusal : refusal_of_whole(finder, block->loop));
      Location location = *(Location *)table_get(&finder->locations, block->ref);
      PUSH(arena, graph->outline, (OutlineNode){nesting - 1, NULL, "loop", location});
      const char *message = arena_format(arena, "loop left alone: it holds %s; %s", why.found, why.remedy);
      PUSH(arena, graph->remarks, (Remark){REMARK_MISSED, why.remark, location, message});
      graph->opaque_loops++;
      survey->has_lost_shape |= refusal && refusal->kind == REFUSE_MIXED;
    }
    const Refusal *own = table_get(&finder->refusals, block->ref);
    if (region && region->entry == block->ref) {
      region->state->index = finder->states++;
      PUSH(arena, graph->outline, (OutlineNode){nesting, region->state, NULL, region->state->location});
    } else if (!region && own && own->culprit && !is_static_alloca(own->culprit) && !is_entry_value(own->culprit)) {
      PUSH(arena, graph->outline,
           (OutlineNode){nesting, NULL, explain_refusal(survey, finder->scratch, own).found,
                         location_of(arena, LLVMInstructionGetDebugLoc(own->culprit))});
    }
  }
}
