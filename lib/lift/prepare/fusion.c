/* Fuses the states on either side of an opaque call, so that a temporary which passes between them can go:
 *
 *   for i: t[i] = 2 * a[i];            report();
 *   report();                    =>    for i: t[i] = 2 * a[i];
 *   for i: b[i] = t[i] + 1;            for i: b[i] = t[i] + 1;
 *
 * The call, with any branch around it, moves ahead of loops that write only temporaries which it cannot reach, and read
 * only what it cannot change. Nothing can tell that those now run later, not even if the call never returns. A call
 * whose result is used stays, since it may be a clock. */
#include "prepare.h"
#include "sluice/bridge_calls.h"
#include "sluice/reuse.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_MEMBERS = 32, MAX_CROSSED = 24, MAX_MOVES = 16 };

/* Blocks that are entered by one plain jump, and left by another. */
typedef struct {
  Block *first, *last;
  ValueList instructions;
  bool may_not_end;
} Stretch;

typedef struct {
  Arena *arena;
  Scratch *scratch;
  const Cfg *cfg;
  NumberList kept_loops;
  Table ending_in; /* From blocks to the stretch whose last they are. */
} Mover;

static bool is_temporary(LLVMValueRef object) { return LLVMIsAAllocaInst(object) || is_allocation_call(object); }

static bool is_opaque_call(LLVMValueRef value) { return is_call(value) && classify_call(value) == CALL_OPAQUE; }

/* Whether it is made only for what it does elsewhere. One that fills a local, as a clock may, is not; nor is a barrier
 * to the compiler, or a change of the rounding mode. */
static bool is_report(LLVMValueRef call) {
  if (!LLVMIsACallInst(call) || LLVMIsAIntrinsicInst(call) || LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ||
      LLVMGetNumOperandBundles(call) || !strncmp(callee_name(call), "fe", 2))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(argument)) == LLVMPointerTypeKind && LLVMIsAAllocaInst(underlying_object(argument)))
      return false;
  }
  return !LLVMGetFirstUse(call) || is_standard_output(call);
}

/* The address that a plain load, store, copy or fill reads, or writes; or null. */
static LLVMValueRef address_of(LLVMValueRef instruction, bool written) {
  CallKind kind = is_call(instruction) ? classify_call(instruction) : CALL_OPAQUE;
  if (kind >= CALL_MEMSET) return written || kind != CALL_MEMSET ? LLVMGetOperand(instruction, !written) : NULL;
  return (written ? LLVMIsAStoreInst : LLVMIsALoadInst)(instruction) ? LLVMGetOperand(instruction, written) : NULL;
}

static bool is_plain_jump(const Block *from) {
  const Block *to = from->out.count == 1 ? from->out.items[0]->to : NULL;
  return to && LLVMIsABranchInst(terminator_of(from)) && to->loop == from->loop && !block_is_header(to) &&
         !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(to->ref))) &&
         !LLVMIsAPHINode(LLVMGetFirstInstruction(to->ref));
}

static void take_in(const Mover *mover, Stretch *stretch, const Loop *level, const Block *member) {
  if (member->loop != level) {
    stretch->may_not_end |= !scratch_loop_must_progress(mover->scratch, member->ref);
    EACH(inner, member->loop->members) take_in(mover, stretch, member->loop, inner);
    return;
  }
  EACH(edge, member->out) stretch->may_not_end |= edge->is_cold;
  EACH_INSTRUCTION(instruction, member->ref) PUSH(mover->arena, stretch->instructions, instruction);
}

/* The shortest one that begins at the block, or null. */
static Stretch *stretch_from(const Mover *mover, Block *first) {
  const Loop *level = first->loop;
  Stretch stretch = {.first = first};
  Table reached = {0};
  int open = table_add(mover->arena, &reached, first), members = 0;
  for (int i = first->order - 1; open && i < mover->cfg->order.count && members < MAX_MEMBERS; i++) {
    Block *member = mover->cfg->order.items[i];
    if (!table_get(&reached, member)) continue;
    if (member != first && !scratch_dominates(mover->scratch, first->ref, member->ref)) return NULL;
    members++;
    take_in(mover, &stretch, level, member);
    if (!--open && member->loop == level && is_plain_jump(member)) {
      stretch.last = member;
      return arena_copy(mover->arena, &stretch, sizeof stretch);
    }
    EdgeList edges = member_exits(mover->arena, level, member);
    if (!edges.count) return NULL;
    EACH(edge, edges) {
      Block *next = member_of(level, edge->to);
      if (edge->is_cold || !next || next->order <= member->order) return NULL;
      open += table_add(mover->arena, &reached, next);
    }
  }
  return NULL;
}

/* Whether all that the instruction does to memory is at address_of. */
static bool is_plain(LLVMValueRef instruction) {
  LLVMModuleRef module = LLVMGetGlobalParent(function_of(instruction));
  if (instruction_refusal(module, instruction) || LLVMIsAAllocaInst(instruction)) return false;
  if (!is_call(instruction)) return true;
  CallKind kind = classify_call(instruction);
  return kind == CALL_IGNORED || kind >= CALL_MEMSET ||
         (kind == CALL_PURE && !describe_callee(instruction).errno_effect);
}

static bool can_move(const Stretch *stretch) {
  bool calls = false;
  EACH(instruction, stretch->instructions) {
    bool is_opaque = is_opaque_call(instruction);
    if (is_opaque ? !is_report(instruction) : !is_plain(instruction)) return false;
    calls |= is_opaque;
  }
  return calls && !stretch->may_not_end;
}

static bool meets(const Mover *mover, LLVMValueRef moved, LLVMValueRef address, bool is_written) {
  if (is_opaque_call(moved))
    return is_written
               ? scratch_call_reaches(mover->scratch, moved, address, false)
               : scratch_call_reaches(mover->scratch, moved, address, true) && !writes_nothing(mover->scratch, moved);
  for (int writes = !is_written; writes < 2; writes++)
    if (address_of(moved, writes) && scratch_objects_may_alias(mover->scratch, address, address_of(moved, writes)))
      return true;
  return false;
}

static bool can_cross(const Mover *mover, const Stretch *moved, const Stretch *crossed) {
  Table defined = {0};
  EACH(instruction, crossed->instructions) {
    LLVMValueRef read = address_of(instruction, false), written = address_of(instruction, true);
    if (!is_plain(instruction) && !(is_allocation_call(instruction) && LLVMIsACallInst(instruction))) return false;
    if (written && !is_temporary(underlying_object(written))) return false;
    EACH(other, moved->instructions)
      if ((read && meets(mover, other, read, false)) || (written && meets(mover, other, written, true))) return false;
    table_add(mover->arena, &defined, instruction);
  }
  EACH(instruction, moved->instructions)
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
      if (table_get(&defined, LLVMGetOperand(instruction, i))) return false;
  return !crossed->may_not_end;
}

/* The temporaries that loops read after the stretch. Null if the first of those loops must go on beginning a state. */
static const Table *read_later(const Mover *mover, const Stretch *moved) {
  Table *objects = NEW(mover->arena, Table);
  int number = 0, later = 0;
  EACH(block, mover->cfg->order) {
    number += block_is_header(block);
    if (block->order <= moved->first->order || block->loop == moved->first->loop) continue;
    if (block->order <= moved->last->order) return NULL;
    EACH(kept, mover->kept_loops)
      if (!later && block_is_header(block) && kept == number) return NULL;
    later += block_is_header(block);
    EACH_INSTRUCTION(instruction, block->ref)
      if (address_of(instruction, false))
        table_add(mover->arena, objects, underlying_object(address_of(instruction, false)));
  }
  return objects;
}

static bool makes_any(const Mover *mover, const Stretch *stretch, const Table *objects) {
  EACH(instruction, stretch->instructions) {
    LLVMValueRef written = address_of(instruction, true);
    bool is_array = cfg_block_of(mover->cfg, instruction)->loop != stretch->first->loop || is_call(instruction);
    if (is_array && table_get(objects, written ? underlying_object(written) : instruction)) return true;
  }
  return false;
}

static const Stretch *stretch_before(const Mover *mover, const Stretch *stretch) {
  return table_get(&mover->ending_in, stretch->first->in.items[0]->from);
}

static void jump(const Block *from, const Block *to) { LLVMSetSuccessor(terminator_of(from), 0, to->ref); }

/* It goes as far as the earliest stretch that makes a temporary for later loops, if it crosses a loop on the way. */
static bool try_to_move(const Mover *mover, const Stretch *moved) {
  const Table *objects = can_move(moved) ? read_later(mover, moved) : NULL;
  const Stretch *crossed = moved, *farthest = NULL;
  bool writes = false;
  for (int i = 0;
       objects && i < MAX_CROSSED && (crossed = stretch_before(mover, crossed)) && can_cross(mover, moved, crossed);
       i++) {
    if (!makes_any(mover, crossed, objects)) continue;
    EACH(instruction, crossed->instructions) writes |= address_of(instruction, true) != NULL;
    if (writes) farthest = crossed;
  }
  if (!farthest) return false;
  jump(farthest->first->in.items[0]->from, moved->first);
  jump(moved->first->in.items[0]->from, moved->last->out.items[0]->to);
  jump(moved->last, farthest->first);
  return true;
}

/* Gives the call, or null. */
static LLVMValueRef move_one(Arena *arena, Scratch *scratch, NumberList kept_loops) {
  Mover mover = {arena, scratch, cfg_build(arena, scratch), .kept_loops = kept_loops};
  VEC(Stretch *) stretches = {0};
  EACH(block, mover.cfg->order) {
    Stretch *stretch = is_plain_jump(block) ? stretch_from(&mover, block->out.items[0]->to) : NULL;
    if (!stretch) continue;
    PUSH(arena, stretches, stretch);
    table_put(arena, &mover.ending_in, stretch->last, stretch);
  }
  EACH(stretch, stretches) {
    if (!try_to_move(&mover, stretch)) continue;
    EACH(instruction, stretch->instructions)
      if (is_opaque_call(instruction)) return instruction;
  }
  return NULL;
}

/* Whether loops write a temporary before some call, and read it afterwards. */
static bool has_candidate(Arena *arena, const Cfg *cfg) {
  Table written = {0}, passed = {0};
  ValueList waiting = {0};
  EACH(block, cfg->order)
    EACH_INSTRUCTION(instruction, block->ref) {
      LLVMValueRef read = address_of(instruction, false), store = address_of(instruction, true);
      if (read && block->loop && table_get(&passed, underlying_object(read))) return true;
      if (store && is_temporary(underlying_object(store)) && table_add(arena, &written, underlying_object(store)))
        PUSH(arena, waiting, underlying_object(store));
      if (!is_opaque_call(instruction) || !is_report(instruction)) continue;
      EACH(object, waiting) table_add(arena, &passed, object);
      waiting.count = 0;
    }
  return false;
}

/* A stretch can then end where branches meet, or where a loop is left. */
static void split_after_joins(const Cfg *cfg) {
  EACH(block, cfg->order) {
    LLVMValueRef first = LLVMGetFirstInstruction(block->ref);
    bool is_join = block->in.count > 1 || (block->in.count && block->in.items[0]->from->loop != block->loop);
    while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
    if (is_join && !block_is_header(block) && can_split_before(first)) split_block_before(first);
  }
}

RemarkList fuse_states(Arena *arena, Scratch *scratch, NumberList kept_loops) {
  RemarkList remarks = {0};
  const Cfg *cfg = cfg_build(arena, scratch);
  if (!has_candidate(arena, cfg)) return remarks;
  split_after_joins(cfg);
  scratch_changed(scratch);
  for (LLVMValueRef call; remarks.count < MAX_MOVES && (call = move_one(arena, scratch, kept_loops));) {
    scratch_changed(scratch);
    PUSH(arena, remarks,
         (Remark){REMARK_PASSED, "StatesFused", location_of(arena, LLVMInstructionGetDebugLoc(call)),
                  "this call now comes before the loops that fill a temporary, which it cannot reach"});
  }
  return remarks;
}
