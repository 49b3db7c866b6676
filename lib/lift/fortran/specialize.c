/* Specializes the scratch copy of a Fortran procedure for its usual arguments, and makes it whole again afterwards.
 *
 * flang's code is ready for any strides, for empty arrays, and for an assignment that changes a shape. That hides the
 * loops and arrays which the programmer wrote. Nearly all of those questions can be answered as the procedure begins:
 *
 *   if (strides are those of a C array, and no array is empty, and ...)
 *     the specialized body, which Sluice lifts and rewrites
 *   else
 *     the original body
 *
 * Only the first branch exists while Sluice works, so lifting and the passes know nothing of Fortran. */
#include "editor.h"
#include "sluice/bridge_versions.h"

enum { MAX_ROUNDS = 200 };

/* InstCombine stays out until the end, since the guesses go by the forms that flang gives its conditions. */
#define TIDY "sroa,early-cse<memssa>,instsimplify,simplifycfg,sroa,instsimplify,adce"

/* A guess waits for the steps before it, which may yet remove or decide its condition. */
static bool take_step(Entry *entry) {
  static bool (*const steps[])(Entry *) = {load_at_entry,    guess_markers,     guess_strides,          guess_sizes,
                                           guess_contiguity, guess_allocations, guess_conformance,      narrow_sizes,
                                           divide_offsets,   load_by_induction, unroll_short_statements};
  entry->known = (Table){0};
  bool has_changed = false;
  for (int i = 0; i < LENGTH(steps) && !has_changed; i++) has_changed = steps[i](entry);
  has_changed |= replace_cells(entry);
  scratch_changed(entry->body.scratch);
  return has_changed;
}

static void remove_markers(const Entry *entry) {
  ValueList guesses = calls_of(&entry->body, USUALLY), questions = calls_of(&entry->body, APART);
  EACH(call, guesses) replace_instruction(call, LLVMGetOperand(call, 0));
  EACH(call, questions) replace_instruction(call, LLVMConstNull(entry->body.boolean));
  questions = calls_of(&entry->body, SHARED);
  EACH(call, questions) replace_instruction(call, LLVMConstNull(entry->body.boolean));
  EACH(cell, entry->cells)
    if (!LLVMGetFirstUse(cell->value)) LLVMInstructionEraseFromParent(cell->value);
}

static bool is_arithmetic(Value value) { return opcode_of(value) == LLVMAdd || opcode_of(value) == LLVMSub; }

/* flang says that the subscripts of a circular shift do not wrap as unsigned numbers, which is false. */
static void drop_unsigned_flags(const Editor *editor) {
  ValueList operations = instructions_where(editor, is_arithmetic);
  EACH(operation, operations) LLVMSetNUW(operation, false);
}

bool specialize_fortran(Survey *survey, Scratch *scratch, bool may_use_induction) {
  Value source = scratch_source(scratch);
  if (!is_fortran(source) || !can_append_original(scratch)) return true;
  Entry entry = entry_create(survey->arena, scratch);
  entry.may_use_induction = may_use_induction;
  entry.is_of_team = !survey->keeps_numbers && is_team_function(source);
  if (table_get(&survey->split, source)) add_argument_cells(&entry);
  drop_unsigned_flags(&entry.body);
  bool has_status = expand_runtime_calls(&entry.body);
  scratch_changed(scratch);
  int round = 0;
  do {
    /* The test of a status then joins that of its allocation. */
    scratch_run_passes(scratch, has_status ? TIDY ",jump-threading,simplifycfg" : TIDY);
  } while (round++ < MAX_ROUNDS && take_step(&entry));
  name_cells(&entry);
  remove_markers(&entry);
  LLVMBuildUnreachable(entry.test.builder);
  scratch_changed(scratch);
  survey->is_beyond_scripts |= entry.has_used_induction;
  return !calls_of(&entry.body, MUST_VANISH).count;
}

/* Gives each entry value in the body what the test has computed for it. */
static void connect_entry_values(const Editor *editor, const Editor *test) {
  ValueList definitions = instructions_where(test, is_entry_value), uses = instructions_where(editor, is_entry_value);
  EACH(use, uses)
    EACH(definition, definitions)
      if (LLVMGetCalledValue(definition) == LLVMGetCalledValue(use)) {
        replace_instruction(use, LLVMGetOperand(definition, 0));
        break;
      }
  EACH(definition, definitions) LLVMInstructionEraseFromParent(definition);
}

static bool has_lifetime(Value local) {
  EACH_USE(use, local)
    if (is_call(LLVMGetUser(use)) && classify_call(LLVMGetUser(use)) == CALL_LIFETIME) return true;
  return false;
}

/* The locals of the body begin their lives only after the test, so that the original's can share their place. */
static void move_locals(const Editor *editor, ValueList locals, LLVMBasicBlockRef body) {
  Value first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(editor->function));
  EACH(local, locals) {
    LLVMInstructionRemoveFromParent(local);
    LLVMPositionBuilderBefore(editor->builder, first);
    LLVMSetCurrentDebugLocation2(editor->builder, NULL);
    LLVMInsertIntoBuilder(editor->builder, local);
    LLVMPositionBuilderBefore(editor->builder, LLVMGetFirstInstruction(body));
    if (!has_lifetime(local)) build_lifetime_start(editor->builder, local);
  }
}

static void mark_loops_from(const Editor *editor, LLVMBasicBlockRef block, Table *seen) {
  BasicBlockList stack = {0};
  PUSH(editor->arena, stack, block);
  while (stack.count) {
    block = stack.items[--stack.count];
    if (scratch_loop_header(editor->scratch, block) == block)
      scratch_loop_add_property(editor->scratch, block, LOOP_DONE);
    Value last = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
      if (table_add(editor->arena, seen, LLVMGetSuccessor(last, i)))
        PUSH(editor->arena, stack, LLVMGetSuccessor(last, i));
  }
}

void generalize_fortran(Arena *arena, Scratch *scratch) {
  Editor editor = editor_create(arena, scratch), test = editor;
  test.function = LLVMGetNamedFunction(editor.module, USUAL_TEST);
  if (!test.function) return;
  LLVMBasicBlockRef body = LLVMGetEntryBasicBlock(editor.function), passed = LLVMGetLastBasicBlock(test.function);
  LLVMBasicBlockRef failure = LLVMGetNextBasicBlock(LLVMGetEntryBasicBlock(test.function));
  if (passed == failure) passed = LLVMGetEntryBasicBlock(test.function);
  ValueList locals = instructions_where(&editor, is_static_alloca);
  connect_entry_values(&editor, &test);
  for (unsigned i = 0; i < LLVMCountParams(test.function); i++)
    LLVMReplaceAllUsesWith(LLVMGetParam(test.function, i), LLVMGetParam(editor.function, i));
  move_blocks_before(test.function, body);
  LLVMDeleteFunction(test.function);
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(passed));
  LLVMPositionBuilderAtEnd(editor.builder, passed);
  LLVMBuildBr(editor.builder, body);
  move_locals(&editor, locals, body);
  if (!LLVMGetFirstUse(LLVMBasicBlockAsValue(failure))) {
    LLVMDeleteBasicBlock(failure);
  } else {
    scratch_append_original(scratch, failure);
    if (LLVMGetBasicBlockTerminator(failure)) mark_loops_from(&editor, failure, &(Table){0});
  }
  scratch_changed(scratch);
}
