/* Looks in a prepared function for anything that a pass could gain from. Lifting the loops of ordinary integer code
 * takes far longer than LLVM needs to compile them, and this walk takes next to nothing. */
#include "../cfg.h"

/* Constant trips up to which LLVM unrolls a loop, and up to which its arrays stay in the cache. */
enum { TINY = 8, SHORT = 4096 };
enum { MAX_SEARCH = 6 };

typedef struct {
  Arena *arena;
  const Cfg *cfg;
} Search;

static bool is_invariant(const Search *search, const Loop *loop, LLVMValueRef value) {
  const Block *block = cfg_block_of(search->cfg, value);
  return !block || !loop_contains(loop, block) || LLVMIsALoadInst(value);
}

/* A phi of the loop's header that moves by a fixed step. A loaded step may well be fixed. */
static bool is_counter(const Search *search, const Loop *loop, LLVMValueRef value) {
  if (!is_header_phi(loop, value) || !loop->latch) return false;
  LLVMValueRef next = incoming_value(value, loop->latch);
  /* An inner loop may carry a pointer on. */
  const Block *block = cfg_block_of(search->cfg, next);
  if (LLVMIsAPHINode(next) && LLVMGetTypeKind(LLVMTypeOf(next)) == LLVMPointerTypeKind)
    return block && LLVMCountIncoming(next) == 1;
  LLVMOpcode opcode = opcode_of(next);
  if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) || LLVMGetNumOperands(next) != 2)
    return false;
  bool is_first = LLVMGetOperand(next, 0) == value;
  return LLVMGetOperand(next, !is_first) == value && is_invariant(search, loop, LLVMGetOperand(next, is_first));
}

/* Whether the value is computed from a counter of the loop. A loaded pointer counts, since it may be a row. */
static bool follows_counter(const Search *search, const Loop *loop, LLVMValueRef value, int depth) {
  const Block *block = cfg_block_of(search->cfg, value);
  if (!block || !loop_contains(loop, block)) return false;
  if (is_counter(search, loop, value)) return true;
  bool is_data = LLVMIsALoadInst(value) && LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind;
  bool is_carried = LLVMIsAPHINode(value) && block_is_header(block) && !is_counter(search, block->loop, value);
  if (!depth || is_data || is_carried) return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (follows_counter(search, loop, LLVMGetOperand(value, i), depth - !LLVMIsACastInst(value))) return true;
  return false;
}

/* The trips of a loop that only its counter ends, taken to be many unless its bounds are constants; or else 0. */
static int64_t counted_trips(const Search *search, const Loop *loop) {
  int64_t trips = 0;
  EACH(block, loop->members) {
    bool exits = false;
    EACH(edge, block->out) exits |= !edge->is_cold && !loop_contains(loop, edge->to);
    LLVMValueRef branch = terminator_of(block);
    LLVMValueRef test =
        exits && LLVMIsABranchInst(branch) && LLVMIsConditional(branch) ? LLVMGetCondition(branch) : NULL;
    if (!exits) continue;
    if (!test || !follows_counter(search, loop, test, MAX_SEARCH)) return 0;
    LLVMValueRef counter = LLVMIsAICmpInst(test) ? LLVMGetOperand(test, 0) : NULL;
    bool is_constant = counter && is_counter(search, loop, counter) && loop->preheader &&
                       LLVMIsAConstantInt(LLVMGetOperand(test, 1)) &&
                       LLVMIsAConstantInt(incoming_value(counter, loop->preheader));
    int64_t start = is_constant ? LLVMConstIntGetSExtValue(incoming_value(counter, loop->preheader)) : 0;
    int64_t end = is_constant ? LLVMConstIntGetSExtValue(LLVMGetOperand(test, 1)) : INT32_MAX;
    trips = MAX(trips, MIN(MAX(start, end), INT32_MAX) - MAX(MIN(start, end), INT32_MIN));
  }
  return trips;
}

/* The addresses in `part` that move with the counter of `loop`. */
static ValueList walks_of(const Search *search, const Loop *loop, const Loop *part) {
  ValueList addresses = {0};
  EACH(block, part->members) {
    if (block->loop != part) continue;
    EACH_INSTRUCTION(access, block->ref) {
      bool is_bulk = is_call(access) && classify_call(access) >= CALL_MEMSET;
      LLVMValueRef address = LLVMIsALoadInst(access) || is_bulk ? LLVMGetOperand(access, 0)
                             : LLVMIsAStoreInst(access)         ? LLVMGetOperand(access, 1)
                                                                : NULL;
      if (address && follows_counter(search, loop, address, MAX_SEARCH)) PUSH(search->arena, addresses, address);
    }
  }
  return addresses;
}

/* Whether an array is walked inside a counted loop, by that loop or by the inner one. */
static bool is_in_nest(const Search *search, const Loop *inner) {
  int64_t trips = counted_trips(search, inner);
  for (const Loop *outer = inner->parent; outer && (!trips || trips > TINY); outer = outer->parent)
    if (counted_trips(search, outer) &&
        (walks_of(search, outer, inner).count || (trips && walks_of(search, inner, inner).count)))
      return true;
  return false;
}

/* Where a walk begins: the pointer, or the place that it is loaded from. */
static LLVMValueRef start_of(const Search *search, const Loop *loop, LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address) && follows_counter(search, loop, address, MAX_SEARCH))
    address = LLVMGetOperand(address, 0);
  if (is_counter(search, loop, address) && loop->preheader) address = incoming_value(address, loop->preheader);
  return LLVMIsALoadInst(address) ? LLVMGetOperand(address, 0) : address;
}

static bool share_array(const Search *search, const Loop *a, const Loop *b) {
  if (counted_trips(search, a) <= SHORT || counted_trips(search, b) <= SHORT) return false;
  ValueList first = walks_of(search, a, a), second = walks_of(search, b, b);
  EACH(x, first)
    EACH(y, second)
      if (start_of(search, a, x) == start_of(search, b, y)) return true;
  return false;
}

static bool is_local_array(LLVMValueRef instruction) {
  enum { FEW_ELEMENTS = 4 };
  if (!LLVMIsAAllocaInst(instruction)) return false;
  LLVMTypeRef type = LLVMGetAllocatedType(instruction);
  return !is_static_alloca(instruction) ||
         (LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
          (LLVMGetArrayLength2(type) > FEW_ELEMENTS || LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMArrayTypeKind));
}

static bool is_prospect(LLVMValueRef instruction, bool is_in_loop) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(instruction));
  return is_allocation_call(instruction) || is_local_array(instruction) ||
         (is_in_loop && (is_tally(instruction) || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind));
}

static bool divides_counter(const Search *search, const Loop *loop, LLVMValueRef instruction) {
  if (opcode_of(instruction) != LLVMSRem && opcode_of(instruction) != LLVMURem) return false;
  for (; loop; loop = loop->parent)
    if (follows_counter(search, loop, LLVMGetOperand(instruction, 0), 3) && counted_trips(search, loop) > TINY)
      return true;
  return false;
}

bool has_prospects(Arena *arena, Scratch *scratch) {
  Search search = {arena, cfg_build(arena, scratch)};
  const Loop *last = NULL;
  EACH(block, search.cfg->order) {
    EACH_INSTRUCTION(instruction, block->ref)
      if (is_prospect(instruction, block->loop) || divides_counter(&search, block->loop, instruction)) return true;
    if (!block_is_header(block)) continue;
    const Loop *loop = block->loop;
    if (is_in_nest(&search, loop) || (last && last->parent == loop->parent && share_array(&search, last, loop)))
      return true;
    last = loop;
  }
  return false;
}
