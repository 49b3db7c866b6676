/* Branches that a version of a region takes to go one way, since the other leads to what cannot be modelled:
 *
 *   if (verbose) printf(…);        a flag that no loop changes is off;
 *   if (i >= n) complain(…);       no subscript is out of range;
 *   if (a[i] == 0) return -1;      no row of a nest fails the test of its input;
 *   if (b[k] != 0) for (…) …       a dense matrix has no zeros to skip;
 *   old = now;                     two vectors are equally long, so that no element is made or destroyed.
 *
 * The other edge becomes cold, and the guard tests that it is not taken. */
#include "../cfg.h"
#include "sluice/bridge_calls.h"

static bool is_two_way(const Block *block) {
  return LLVMIsABranchInst(terminator_of(block)) && block->out.count == 2 && !block->out.items[0]->is_cold &&
         !block->out.items[1]->is_cold;
}

static bool lies_behind(Scratch *scratch, const Edge *edge, const Block *block) {
  return !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(edge->to->ref))) &&
         scratch_dominates(scratch, edge->to->ref, block->ref);
}

/* Those outside the loop of the branch only clean up after an exception. */
static bool any_behind(Scratch *scratch, const Edge *edge, BlockList blocks) {
  EACH(block, blocks)
    if (loop_contains(edge->from->loop, block) && lies_behind(scratch, edge, block)) return true;
  return false;
}

/* The blocks with a call of that kind, but for those that end in an error. */
static BlockList blocks_calling(Arena *arena, BlockList blocks, const Table *doomed, CallKind kind) {
  BlockList found = {0};
  EACH(block, blocks) {
    bool calls = false;
    EACH_INSTRUCTION(call, block->ref) calls |= is_call(call) && classify_call(call) == kind;
    if (calls && !table_get(doomed, block)) PUSH(arena, found, block);
  }
  return found;
}

/* Whether no counter goes into the value. It may still be loaded from a place that the loops write. */
static bool seems_fixed(const Cfg *cfg, LLVMValueRef value, int hops) {
  const Block *block = cfg_block_of(cfg, value);
  if (!block || !block->loop || block->loop->joins_runs) return true;
  if (!hops || LLVMIsAPHINode(value) || is_call(value) || is_real(value)) return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (!seems_fixed(cfg, LLVMGetOperand(value, i), hops - 1)) return false;
  return true;
}

/* Whether the condition can have that outcome only if a flag lets it. */
static bool needs_flag(const Cfg *cfg, LLVMValueRef condition, bool outcome) {
  enum { MAX_HOPS = 6 };
  if (seems_fixed(cfg, condition, MAX_HOPS)) return true;
  bool is_select = opcode_of(condition) == LLVMSelect;
  LLVMValueRef decided = is_select ? LLVMIsAConstantInt(LLVMGetOperand(condition, outcome ? 2 : 1)) : NULL;
  bool needs_both =
      is_select ? decided && LLVMIsNull(decided) == outcome : opcode_of(condition) == (outcome ? LLVMAnd : LLVMOr);
  return needs_both && (seems_fixed(cfg, LLVMGetOperand(condition, 0), MAX_HOPS) ||
                        seems_fixed(cfg, LLVMGetOperand(condition, is_select && !outcome ? 2 : 1), MAX_HOPS));
}

static void avoid(Edge *edge, const char *usually) {
  edge->is_cold = true;
  edge->usually = usually;
}

static void avoid_optional_calls(Scratch *scratch, const Cfg *cfg, const Block *block, BlockList calls) {
  for (int i = 0; i < 2 && block->loop && !block_is_header(block); i++) {
    Edge *edge = block->out.items[i], *other = block->out.items[!i];
    if (loop_contains(block->loop, edge->to) && loop_contains(block->loop, other->to) &&
        needs_flag(cfg, LLVMGetCondition(terminator_of(block)), !i) && any_behind(scratch, edge, calls)) {
      avoid(edge, "its optional calls are off");
      return;
    }
  }
}

bool is_range_test(LLVMValueRef test) {
  enum { MAX_JOINS = 4 };
  for (int i = 0; i < MAX_JOINS && (opcode_of(test) == LLVMAnd || opcode_of(test) == LLVMOr || LLVMIsASelectInst(test));
       i++)
    test = LLVMGetOperand(test, 0);
  return LLVMIsAICmpInst(test) && !(comparison_of(test) & COMPARE_LESS) != !(comparison_of(test) & COMPARE_GREATER) &&
         LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(test, 0))) == LLVMIntegerTypeKind;
}

/* Whether a call follows before the path forks, or meets the other one. */
static bool leads_to_call(Scratch *scratch, const Edge *edge, BlockList calls) {
  enum { MAX_BLOCKS = 4 };
  const Block *block = edge->to;
  for (int i = 0; i < MAX_BLOCKS && block->out.count == 1 && block->loop == edge->from->loop;
       i++, block = block->out.items[0]->to) {
    if (i && !scratch_dominates(scratch, edge->to->ref, block->ref)) return false;
    EACH(call, calls)
      if (call == block) return true;
  }
  return false;
}

/* An accessor that complains of a subscript, and then goes on. */
static void avoid_complaints(Scratch *scratch, const Block *block, BlockList calls) {
  if (!block->loop || !block->loop->parent || block_is_header(block) ||
      !is_range_test(LLVMGetCondition(terminator_of(block))))
    return;
  EACH(edge, block->out)
    if (is_two_way(block) && leads_to_call(scratch, edge, calls)) avoid(edge, "its range tests pass");
}

/* Whether it is a few steps away from loads and counters, with no result of a loop among them. */
static bool is_made_of_inputs(const Cfg *cfg, const Loop *loop, LLVMValueRef value, int hops, bool *has_load) {
  const Block *block = cfg_block_of(cfg, value);
  if (!block || !loop_contains(loop, block)) return true;
  if (LLVMIsAPHINode(value)) return is_header_phi(loop, value) && !is_real(value);
  if (!hops || (is_call(value) && !LLVMIsAIntrinsicInst(value))) return false;
  *has_load |= LLVMIsALoadInst(value) != NULL;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (!is_made_of_inputs(cfg, loop, LLVMGetOperand(value, i), hops - 1, has_load)) return false;
  return true;
}

/* Beside the inner loops of a row, the guard's test of its input costs little. */
static bool tests_input_of_row(const Cfg *cfg, const Block *block, BlockList inner_headers) {
  enum { MAX_HOPS = 10 };
  bool has_load = false, is_outer = false;
  EACH(header, inner_headers) is_outer |= header->loop->parent == block->loop;
  return is_outer && !block_is_header(block) && is_two_way(block) &&
         is_made_of_inputs(cfg, block->loop, LLVMGetCondition(terminator_of(block)), MAX_HOPS, &has_load) && has_load;
}

/* The terms of a product can stay in registers only if none is skipped. */
static void avoid_zeros(Scratch *scratch, const Block *block, BlockList inner_headers) {
  LLVMValueRef test = LLVMIsAFCmpInst(LLVMGetCondition(terminator_of(block)));
  LLVMRealPredicate predicate =
      test && LLVMIsNull(LLVMGetOperand(test, 1)) ? LLVMGetFCmpPredicate(test) : LLVMRealPredicateFalse;
  if (!block->loop->parent || (predicate != LLVMRealOEQ && predicate != LLVMRealUNE)) return;
  Edge *if_zero = block->out.items[predicate == LLVMRealUNE], *otherwise = block->out.items[predicate != LLVMRealUNE];
  if (!loop_contains(block->loop, if_zero->to) || any_behind(scratch, if_zero, inner_headers) ||
      !any_behind(scratch, otherwise, inner_headers))
    return;
  if_zero->is_inspected = true;
  avoid(if_zero, "no factor is zero");
}

/* A loop that may end early cannot run in lanes. */
static void avoid_early_exit(const Block *block) {
  const Loop *loop = block->loop;
  bool has_end = false;
  EACH(edge, loop->header->out) has_end |= !edge->is_cold && !loop_contains(loop, edge->to);
  EACH(edge, block->out) {
    if (!has_end || loop_contains(loop, edge->to)) continue;
    edge->is_inspected = true;
    avoid(edge, "no row ends its loop early");
  }
}

static bool is_distance(LLVMValueRef value) {
  if (LLVMIsABinaryOperator(value) && LLVMIsAConstantInt(LLVMGetOperand(value, 1))) value = LLVMGetOperand(value, 0);
  return opcode_of(value) == LLVMSub && LLVMIsAPtrToIntInst(LLVMGetOperand(value, 1));
}

/* The edge that the branch takes if the two lengths that it compares are equal; null if it compares none. */
static Edge *edge_for_equal_lengths(const Block *block) {
  LLVMValueRef test = LLVMIsAICmpInst(LLVMGetCondition(terminator_of(block)));
  if (!test || block_is_header(block) || LLVMIsAConstant(LLVMGetOperand(test, 1)) ||
      !(is_distance(LLVMGetOperand(test, 0)) || is_distance(LLVMGetOperand(test, 1))))
    return NULL;
  return block->out.items[!(comparison_of(test) & COMPARE_EQUAL)];
}

static bool stores(BlockList blocks, const Loop *loop) {
  EACH(block, blocks)
    EACH_INSTRUCTION(instruction, block->ref)
      if (LLVMIsAStoreInst(instruction) && loop_contains(loop, block)) return true;
  return false;
}

/* An assignment destroys the elements that are left over, in a loop that only frees. That loop then has none. */
static void avoid_surplus(Scratch *scratch, const Edge *kept, BlockList blocks, BlockList releases) {
  EACH(release, releases) {
    const Block *header = release->loop ? release->loop->header : NULL;
    if (!header || !is_two_way(header) || !lies_behind(scratch, kept, header) || stores(blocks, release->loop))
      continue;
    EACH(edge, header->out)
      if (loop_contains(release->loop, edge->to)) avoid(edge, SIZES_ARE_EQUAL);
  }
}

void avoid_unusual_edges(Arena *arena, Scratch *scratch, const Cfg *cfg, BlockList blocks, const Table *doomed) {
  BlockList calls = blocks_calling(arena, blocks, doomed, CALL_OPAQUE),
            releases = blocks_calling(arena, blocks, doomed, CALL_FREE),
            moves = blocks_calling(arena, blocks, doomed, CALL_MEMMOVE);
  BlockList inner_headers = {0};
  EACH(block, blocks)
    if (block_is_header(block) && block->loop->parent) PUSH(arena, inner_headers, block);
  EACH(block, blocks) {
    if (!is_two_way(block)) continue;
    const Edge *kept = edge_for_equal_lengths(block);
    if (!kept || !any_behind(scratch, block->out.items[!kept->successor], moves)) {
      avoid_optional_calls(scratch, cfg, block, calls);
      avoid_complaints(scratch, block, calls);
      if (!tests_input_of_row(cfg, block, inner_headers)) continue;
      avoid_early_exit(block);
      if (is_two_way(block)) avoid_zeros(scratch, block, inner_headers);
      continue;
    }
    avoid(block->out.items[!kept->successor], SIZES_ARE_EQUAL);
    avoid_surplus(scratch, kept, blocks, releases);
  }
}
