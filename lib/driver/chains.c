/* Decides whether a state may replace a chain of OpenMP's parallel regions. lib/lift/prepare/forks.c has put a marker
 * and plain loops in the place of each. */
#include "driver.h"
#include "sluice/cost.h"
#include "sluice/threads.h"

static void find_tests(Arena *arena, Fork *fork, LLVMValueRef value) {
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (value == fork->marker) PUSH(arena, fork->uses, (Operand){user, operand_index(use)});
    bool is_new = true;
    EACH(test, fork->tests) is_new &= test != user;
    if (!is_new) continue;
    PUSH(arena, fork->tests, user);
    find_tests(arena, fork, user);
  }
}

static void set_answers(ForkList forks, bool is_alone) {
  EACH(fork, forks)
    EACH(use, fork->uses) LLVMSetOperand(use.user, use.index, LLVMConstInt(LLVMTypeOf(fork->marker), is_alone, false));
}

ForkList assume_teams_of_one(Arena *arena, Scratch *scratch) {
  ForkList forks = {0};
  EACH_BLOCK(block, scratch_function(scratch))
    EACH_INSTRUCTION(call, block) {
      if (strncmp(callee_name(call), FORK_MARKER, strlen(FORK_MARKER)) != 0) continue;
      Fork *fork = arena_copy(arena, &(Fork){.marker = call}, sizeof *fork);
      find_tests(arena, fork, call);
      PUSH(arena, forks, fork);
    }
  set_answers(forks, true);
  scratch_changed(scratch);
  return forks;
}

void restore_forks(ForkList forks) { set_answers(forks, false); }

static bool holds(const Region *region, LLVMValueRef instruction) {
  LLVMBasicBlockRef own = LLVMGetInstructionParent(instruction);
  if (LLVMIsATerminatorInst(instruction) ? own == region->last : own == region->entry && LLVMIsAPHINode(instruction))
    return false;
  EACH(block, region->blocks)
    if (block == own) return true;
  return false;
}

bool is_chain(ForkList forks, const Region *region) {
  int count = 0;
  EACH(fork, forks) {
    bool is_inside = holds(region, fork->marker);
    count += is_inside;
    EACH(test, fork->tests)
      if (holds(region, test) != is_inside) return false;
  }
  int nests = 0;
  ScopeList items = scope_items(region->state, region->state->lifted);
  EACH(item, items) nests += item->kind == SCOPE_LOOP;
  return count > 1 || (count && nests > 1);
}

bool keeps_threads(State *state) {
  enum { SMALL_SHARE = 16 };
  const Site *hottest = hottest_site(state, state->root);
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites) {
    bool is_shared = !site->tasklet->depth || SMALL_SHARE * site_instances(site) < site_instances(hottest);
    for (int d = 0; d < site->tasklet->depth; d++) is_shared |= site->loops[d] && site->loops[d]->is_threaded;
    if (!is_shared) return false;
  }
  return true;
}
