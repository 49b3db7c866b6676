/* Finds the nests that may be sparse products, and the functions whose loops run them.
 *
 * A cheap walk over the user's functions counts the loops around each indexed access, through calls. Only where that
 * gives two is the function prepared, to see whether they are the right two. */
#include "../survey.h"
#include "sluice/bridge_calls.h"
#include "sluice/reuse.h"

enum { MAX_HOPS = 8, MAX_CALL_DEPTH = 5, LARGE_KERNEL = 300, NOWHERE = -1 };

static bool is_in(const Cfg *cfg, const Loop *loop, LLVMValueRef value) {
  const Block *block = cfg_block_of(cfg, value);
  return block && loop_contains(loop, block);
}

/* Whether the value comes from a counter of the loop, by way of at least so many loads. */
static bool follows_counter(const Cfg *cfg, const Loop *loop, LLVMValueRef value, int loads, int hops) {
  if (!hops || !is_in(cfg, loop, value)) return false;
  if (LLVMIsAPHINode(value)) return loads <= 0 && cfg_block_of(cfg, value) == loop->header;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (follows_counter(cfg, loop, LLVMGetOperand(value, i), loads - (LLVMIsALoadInst(value) != NULL), hops - 1))
      return true;
  return false;
}

static bool gathers(const Cfg *cfg, const Loop *loop) {
  bool found = false;
  EACH(block, loop->members) {
    if (block->loop != loop) return false;
    EACH_INSTRUCTION(load, block->ref)
      found = found || (LLVMIsALoadInst(load) && follows_counter(cfg, loop, load, 2, 2 * MAX_HOPS));
  }
  return found;
}

static void add_blocks(Arena *arena, const Loop *loop, BasicBlockList *blocks) {
  EACH(member, loop->members)
    if (member->loop == loop)
      PUSH(arena, *blocks, member->ref);
    else
      add_blocks(arena, member->loop, blocks);
}

BasicBlockList blocks_of_loop(Arena *arena, Scratch *scratch, LLVMBasicBlockRef header) {
  BasicBlockList blocks = {0};
  EACH_BLOCK(block, scratch_function(scratch)) {
    LLVMBasicBlockRef around = scratch_loop_header(scratch, block);
    while (around && around != header) around = scratch_outer_header(scratch, around);
    if (around) PUSH(arena, blocks, block);
  }
  return blocks;
}

/* In a product with a dense matrix, the loop around the entries may be that over its columns, which all take the same
 * entries. */
static bool picks_entries(const Cfg *cfg, const Loop *rows, const Loop *entries) {
  EACH(block, entries->members)
    EACH_INSTRUCTION(instruction, block->ref) {
      bool is_start = LLVMIsAPHINode(instruction) && block == entries->header && entries->preheader;
      if (is_start && follows_counter(cfg, rows, incoming_value(instruction, entries->preheader), 0, 2 * MAX_HOPS))
        return true;
      bool is_bound = LLVMIsAICmpInst(instruction) != NULL;
      bool is_index = LLVMIsALoadInst(instruction) && !follows_counter(cfg, entries, instruction, 2, 2 * MAX_HOPS);
      for (int i = 0; (is_bound || is_index) && i < LLVMGetNumOperands(instruction); i++)
        if (follows_counter(cfg, rows, LLVMGetOperand(instruction, i), 0, 2 * MAX_HOPS)) return true;
    }
  return false;
}

static bool is_row_loop(Scratch *scratch, const Cfg *cfg, const Loop *entries) {
  const Loop *rows = entries->parent;
  if (!rows || !rows->preheader || scratch_loop_property(scratch, rows->header->ref, LOOP_DONE)) return false;
  EACH(member, rows->members)
    if (member->loop != rows && member->loop != entries) return false;
  return gathers(cfg, entries) && picks_entries(cfg, rows, entries);
}

ProductNestList find_product_nests(Arena *arena, Scratch *scratch) {
  ProductNestList nests = {0};
  const Cfg *cfg = cfg_build(arena, scratch);
  EACH(entries, cfg->loops) {
    const Loop *rows = entries->parent, *around = rows ? rows->parent : NULL, *outermost = around;
    if (!around || !around->preheader || !around->latch || !is_row_loop(scratch, cfg, entries)) continue;
    while (outermost->parent) outermost = outermost->parent;
    ProductNest nest = {rows->header->ref,      entries->header->ref,   around->header->ref,
                        outermost->header->ref, around->preheader->ref, .latch = around->latch->ref};
    PUSH(arena, nest.blocks, rows->preheader->ref);
    add_blocks(arena, rows, &nest.blocks);
    EdgeList exits = member_exits(arena, around, rows->header);
    EACH(exit, exits) PUSH(arena, nest.blocks, exit->to->ref);
    PUSH(arena, nests, nest);
  }
  return nests;
}

/* ---- Before a function is prepared. An accessor, such as operator[], takes its index last. ---- */

static LLVMValueRef index_of(LLVMValueRef value) {
  int count = is_call(value)                    ? (int)LLVMGetNumArgOperands(value)
              : LLVMIsAGetElementPtrInst(value) ? LLVMGetNumOperands(value)
                                                : 0;
  LLVMValueRef last = count > 1 && !LLVMIsAIntrinsicInst(value) ? LLVMGetOperand(value, count - 1) : NULL;
  return last && !LLVMIsAConstant(last) && LLVMGetTypeKind(LLVMTypeOf(last)) == LLVMIntegerTypeKind ? last : NULL;
}

static bool comes_from_element(LLVMValueRef value, int hops) {
  if (is_call(value)) return index_of(value) != NULL;
  if (LLVMIsALoadInst(value)) {
    LLVMValueRef address = LLVMGetOperand(value, 0);
    while (LLVMIsAGetElementPtrInst(address) && !index_of(address)) address = LLVMGetOperand(address, 0);
    return LLVMIsAGetElementPtrInst(address) || LLVMIsAPHINode(address) || is_call(address);
  }
  for (int i = 0; hops && (LLVMIsACastInst(value) || LLVMIsABinaryOperator(value)) && i < LLVMGetNumOperands(value);
       i++)
    if (comes_from_element(LLVMGetOperand(value, i), hops - 1)) return true;
  return false;
}

typedef struct {
  int loops;          /* The most around an indexed access, through calls; NOWHERE if there is none. */
  bool closes_nest;   /* Here such an access comes to lie in two loops. */
  bool repeats_nest;  /* And in a third. */
  ValueList callees;  /* Those that have two loops around one. */
  ValueList repeated; /* Those of them that a loop calls. */
  bool is_known, holds_product;
} Indexing;

static bool prepared_has_rows(Survey *survey, LLVMValueRef function) {
  const Summary *summary = survey_summary(survey, function);
  if (!summary->has_nest || (!summary->has_float_loop && summary->size > LARGE_KERNEL)) return false;
  Scratch *scratch = prepare_function(survey, function);
  if (!scratch) return false;
  Arena *arena = arena_create();
  const Cfg *cfg = cfg_build(arena, scratch);
  bool found = false;
  EACH(entries, cfg->loops) found = found || is_row_loop(scratch, cfg, entries);
  arena_destroy(arena);
  scratch_destroy(scratch);
  return found;
}

static Indexing *indexing_of(Survey *survey, Host *host, LLVMValueRef function, int calls) {
  Indexing *known = table_get(&survey->products, function), own = {.loops = NOWHERE};
  if (known) return known;
  table_put(survey->arena, &survey->products, function, known = arena_copy(survey->arena, &own, sizeof own));
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block) {
      LLVMValueRef index = index_of(instruction);
      LLVMValueRef callee = calls && is_call(instruction) ? called_body(LLVMGetCalledValue(instruction)) : NULL;
      int inner = callee ? indexing_of(survey, host, callee, calls - 1)->loops : NOWHERE;
      if (inner == NOWHERE && index && comes_from_element(index, MAX_HOPS / 2)) inner = 0;
      if (inner == NOWHERE) continue;
      int loops = host_loop_depth(host, block);
      own.loops = MAX(own.loops, loops + inner);
      own.closes_nest |= inner < 2 && loops + inner >= 2;
      own.repeats_nest |= inner < 2 && loops + inner > 2;
      if (inner >= 2) PUSH(survey->arena, own.callees, callee);
      if (inner >= 2 && loops) PUSH(survey->arena, own.repeated, callee);
    }
  *known = own;
  return known;
}

static bool holds_product(Survey *survey, LLVMValueRef function) {
  Indexing *indexing = table_get(&survey->products, function);
  if (indexing->is_known) return indexing->holds_product;
  indexing->is_known = true;
  bool holds = indexing->closes_nest && prepared_has_rows(survey, function);
  EACH(callee, indexing->callees) holds = holds || holds_product(survey, callee);
  return indexing->holds_product = holds;
}

/* One step of a solver that allocates and frees its vectors gains more by fusing its product with their readers, and
 * does so from the first step on. */
static bool has_own_temporaries(Survey *survey, LLVMValueRef function) {
  const Summary *summary = survey_summary(survey, function);
  const Indexing *indexing = table_get(&survey->products, function);
  bool returns_vector =
      LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) == LLVMPointerTypeKind ||
      LLVMGetEnumAttributeAtIndex(function, 1, LLVMGetEnumAttributeKindForName("sret", strlen("sret")));
  return !returns_vector && indexing->closes_nest && !indexing->repeats_nest && summary->allocates &&
         summary->releases && !summary->is_opaque && summary->own_loops > 2;
}

bool survey_reuses_product(Survey *survey, Host *host, LLVMValueRef function) {
  if (!survey_summary(survey, function)->has_loop) return false;
  const Indexing *indexing = indexing_of(survey, host, function, MAX_CALL_DEPTH);
  EACH(callee, indexing->repeated)
    if (!has_own_temporaries(survey, callee) && holds_product(survey, callee)) return true;
  return indexing->repeats_nest && holds_product(survey, function);
}
