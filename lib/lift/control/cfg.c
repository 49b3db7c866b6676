/* Builds the control-flow graph that lifting sees: loops, order, and the edges that handle errors. */
#include "../cfg.h"

Block *cfg_block(const Cfg *cfg, LLVMBasicBlockRef ref) { return table_get(&cfg->blocks, ref); }

Block *cfg_block_of(const Cfg *cfg, LLVMValueRef value) {
  return LLVMIsAInstruction(value) ? cfg_block(cfg, LLVMGetInstructionParent(value)) : NULL;
}

LLVMValueRef terminator_of(const Block *block) { return LLVMGetBasicBlockTerminator(block->ref); }

bool loop_contains(const Loop *loop, const Block *block) {
  const Loop *around = block->loop;
  while (around && around != loop) around = around->parent;
  return around == loop;
}

bool block_is_header(const Block *block) { return block->loop && block->loop->header == block; }

Block *member_of(const Loop *level, Block *block) {
  if (block->loop == level) return block;
  for (const Loop *around = block->loop; around; around = around->parent)
    if (around->parent == level) return around->header;
  return NULL;
}

EdgeList member_exits(Arena *arena, const Loop *level, const Block *member) {
  EdgeList exits = {0};
  if (member->loop == level) {
    EACH(edge, member->out) PUSH(arena, exits, edge);
    return exits;
  }
  EACH(inner, member->loop->members) {
    EdgeList edges = member_exits(arena, member->loop, inner);
    EACH(edge, edges)
      if (!edge->is_cold && !loop_contains(member->loop, edge->to)) PUSH(arena, exits, edge);
  }
  return exits;
}

const Edge *sole_exit(Arena *arena, const Loop *loop) {
  EdgeList exits = member_exits(arena, loop->parent, loop->header);
  return exits.count == 1 ? exits.items[0] : NULL;
}

bool is_header_phi(const Loop *loop, LLVMValueRef value) {
  return LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == loop->header->ref;
}

bool has_inner_loop(const Loop *loop) {
  EACH(member, loop->members)
    if (member->loop != loop) return true;
  return false;
}

typedef enum { NEVER, ALWAYS, SOMETIMES } Truth;

/* The value of a condition if every allocation succeeds. */
static Truth truth_on_success(LLVMValueRef condition, int depth) {
  if (LLVMIsAConstantInt(condition)) return LLVMIsNull(condition) ? NEVER : ALWAYS;
  if (!LLVMIsAInstruction(condition) || depth > 16) return SOMETIMES;
  LLVMOpcode opcode = opcode_of(condition);
  if (opcode == LLVMICmp && LLVMIsNull(LLVMGetOperand(condition, 1)) &&
      is_allocation_call(LLVMGetOperand(condition, 0))) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(condition);
    return predicate == LLVMIntEQ ? NEVER : predicate == LLVMIntNE ? ALWAYS : SOMETIMES;
  }
  if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMSelect) return SOMETIMES;
  Truth first = truth_on_success(LLVMGetOperand(condition, 0), depth + 1);
  Truth second = truth_on_success(LLVMGetOperand(condition, 1), depth + 4);
  Truth yes = opcode == LLVMOr ? ALWAYS : second;
  Truth no = opcode == LLVMAnd  ? NEVER
             : opcode == LLVMOr ? second
                                : truth_on_success(LLVMGetOperand(condition, 2), depth + 4);
  return first == ALWAYS ? yes : first == NEVER ? no : yes == no ? yes : SOMETIMES;
}

static bool is_failure_edge(const Edge *edge) {
  LLVMValueRef terminator = terminator_of(edge->from);
  if (LLVMIsAInvokeInst(terminator)) return edge->successor == 1;
  if (!LLVMIsABranchInst(terminator) || !LLVMIsConditional(terminator)) return false;
  return truth_on_success(LLVMGetCondition(terminator), 0) == (edge->successor ? ALWAYS : NEVER);
}

/* A block is doomed when it leads to neither a return nor a loop, but only to abort, exit or throw. */
static Table find_doomed(Arena *arena, const BlockList *blocks) {
  Table doomed = {0};
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = blocks->count - 1; i >= 0; i--) {
      Block *block = blocks->items[i];
      bool ends_badly = !LLVMIsAReturnInst(terminator_of(block));
      EACH(edge, block->out) ends_badly &= edge->is_cold || table_get(&doomed, edge->to);
      changed |= ends_badly && table_add(arena, &doomed, block);
    }
  }
  return doomed;
}

/* Whether the blocks that only this edge leads to allocate memory, release other memory, and hold no loop. */
static bool leads_to_growth(Arena *arena, const Edge *edge) {
  enum { MAX_BLOCKS = 24 };
  BlockList found = {0};
  Table members = {0};
  bool allocates = false, releases = false;
  if (LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(edge->to->ref)))) return false;
  PUSH(arena, found, edge->to);
  table_add(arena, &members, edge->to->ref);
  for (int i = 0; i < found.count; i++) {
    if (found.count > MAX_BLOCKS || found.items[i]->loop != edge->from->loop) continue;
    EACH_INSTRUCTION(call, found.items[i]->ref) {
      allocates |= is_allocation_call(call);
      LLVMValueRef freed = is_call(call) && classify_call(call) == CALL_FREE ? LLVMGetOperand(call, 0) : NULL;
      releases |= allocates && freed &&
                  !(LLVMIsAInstruction(freed) && !LLVMIsALoadInst(freed) &&
                    table_get(&members, LLVMGetInstructionParent(freed)));
    }
    EACH(next, found.items[i]->out) {
      bool is_dominated = !next->is_cold;
      EACH_USE(use, LLVMBasicBlockAsValue(next->to->ref))
        is_dominated &=
            LLVMIsAInstruction(LLVMGetUser(use)) && table_get(&members, LLVMGetInstructionParent(LLVMGetUser(use)));
      if (!next->is_cold && block_is_header(next->to) && next->to->loop != edge->from->loop) return false;
      if (is_dominated && table_add(arena, &members, next->to->ref)) PUSH(arena, found, next->to);
    }
  }
  return allocates && releases;
}

/* The call has a block of its own, which may follow an empty one. */
static LLVMValueRef unforeseen_call_after(const Edge *edge) {
  if (edge->from->out.count != 2 || edge->from->loop != edge->to->loop) return NULL;
  LLVMValueRef first = LLVMGetFirstInstruction(edge->to->ref);
  if (LLVMIsABranchInst(first) && !LLVMIsConditional(first))
    first = LLVMGetFirstInstruction(LLVMGetSuccessor(first, 0));
  return is_unforeseen_call(first) ? first : NULL;
}

/* Gives the doomed blocks. */
static Table mark_error_edges(Arena *arena, const BlockList *blocks) {
  EACH(block, *blocks)
    EACH(edge, block->out) {
      edge->unforeseen = unforeseen_call_after(edge);
      edge->is_cold = edge->unforeseen || is_failure_edge(edge);
    }
  Table doomed = find_doomed(arena, blocks), can_be_left = {0};
  EACH(block, *blocks)
    EACH(edge, block->out)
      for (Loop *loop = block->loop; loop && !loop_contains(loop, edge->to); loop = loop->parent)
        if (!edge->is_cold && !table_get(&doomed, edge->to)) table_add(arena, &can_be_left, loop);
  /* The last loop of a program that ends in exit() leaves by its ordinary condition. */
  EACH(block, *blocks) {
    bool is_only_way_out = block_is_header(block) && !table_get(&can_be_left, block->loop);
    EACH(edge, block->out)
      edge->is_cold |= table_get(&doomed, edge->to) && !table_get(&doomed, block) && !is_only_way_out;
  }
  return doomed;
}

/* Of nested branches, the innermost is the one that decides on growth. */
static void mark_growth(Arena *arena, const BlockList *blocks) {
  for (int b = blocks->count - 1; b >= 0; b--)
    for (int i = 0; i < 2 && blocks->items[b]->out.count == 2; i++) {
      Edge *edge = blocks->items[b]->out.items[i], *other = blocks->items[b]->out.items[!i];
      if (!edge->is_cold && !other->is_cold && other->to->loop == edge->from->loop)
        edge->is_cold = edge->grows = leads_to_growth(arena, edge);
    }
}

static void number_blocks(Arena *arena, Cfg *cfg, Block *entry) {
  typedef struct {
    Block *block;
    int left;
  } Frame;
  VEC(Frame) stack = {0};
  BlockList postorder = {0};
  Table seen = {0};
  table_add(arena, &seen, entry);
  PUSH(arena, stack, (Frame){entry, entry->out.count});
  while (stack.count) {
    Frame *top = &stack.items[stack.count - 1];
    if (!top->left) {
      PUSH(arena, postorder, top->block);
      stack.count--;
      continue;
    }
    Edge *edge = top->block->out.items[--top->left];
    if (!edge->is_cold && table_add(arena, &seen, edge->to)) PUSH(arena, stack, (Frame){edge->to, edge->to->out.count});
  }
  for (int i = postorder.count - 1; i >= 0; i--) {
    PUSH(arena, cfg->order, postorder.items[i]);
    postorder.items[i]->order = cfg->order.count;
  }
}

static Loop *loop_of_header(Arena *arena, Cfg *cfg, Scratch *scratch, LLVMBasicBlockRef ref) {
  if (!ref) return NULL;
  Block *header = cfg_block(cfg, ref);
  if (!header->loop) {
    header->loop = NEW(arena, Loop);
    header->loop->header = header;
    header->loop->joins_runs = scratch_loop_property(scratch, ref, LOOP_OF_RUNS) != NULL;
    header->loop->parent = loop_of_header(arena, cfg, scratch, scratch_outer_header(scratch, ref));
  }
  return header->loop;
}

static void connect_loop(Arena *arena, Cfg *cfg, Loop *loop) {
  PUSH(arena, cfg->loops, loop);
  if (loop->parent) PUSH(arena, loop->parent->members, loop->header);
  if (loop->header->in.count != 2) return;
  EACH(edge, loop->header->in) *(loop_contains(loop, edge->from) ? &loop->latch : &loop->preheader) = edge->from;
}

/* What is left of a loop whose body is cold is its header, as a plain block. */
static void dissolve_idle_loops(Cfg *cfg) {
  EACH(block, cfg->order) {
    bool is_idle = false;
    EACH(edge, block->out) is_idle |= edge->usually && block_is_header(block) && block->in.count == 1;
    if (is_idle) block->loop = block->loop->parent;
  }
}

static Cfg *build(Arena *arena, Scratch *scratch, bool is_usual) {
  Cfg *cfg = NEW(arena, Cfg);
  BlockList blocks = {0};
  EACH_BLOCK(ref, scratch_function(scratch)) {
    Block *block = NEW(arena, Block);
    block->ref = ref;
    table_put(arena, &cfg->blocks, ref, block);
    PUSH(arena, blocks, block);
  }
  EACH(block, blocks) {
    block->loop = loop_of_header(arena, cfg, scratch, scratch_loop_header(scratch, block->ref));
    LLVMValueRef terminator = terminator_of(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      Edge edge = {block, cfg_block(cfg, LLVMGetSuccessor(terminator, i)), .successor = (int)i};
      PUSH(arena, block->out, arena_copy(arena, &edge, sizeof edge));
    }
  }
  Table doomed = mark_error_edges(arena, &blocks);
  if (is_usual) avoid_unusual_edges(arena, scratch, cfg, blocks, &doomed);
  mark_growth(arena, &blocks);
  number_blocks(arena, cfg, cfg_block(cfg, LLVMGetEntryBasicBlock(scratch_function(scratch))));
  EACH(block, cfg->order)
    EACH(edge, block->out)
      if (!edge->is_cold) PUSH(arena, edge->to->in, edge);
  dissolve_idle_loops(cfg);
  EACH(block, cfg->order) {
    if (block_is_header(block)) connect_loop(arena, cfg, block->loop);
    if (block->loop) PUSH(arena, block->loop->members, block);
  }
  return cfg;
}

Cfg *cfg_build(Arena *arena, Scratch *scratch) { return build(arena, scratch, false); }

Cfg *cfg_of_usual_paths(Arena *arena, Scratch *scratch) { return build(arena, scratch, true); }
