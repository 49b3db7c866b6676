/* Settles which arrays are work arrays, before any function is rewritten. Each reader is lifted for a proof that it
 * writes first. Where it has none, the proof is sought in all its callers, into which it is inlined. */
#include "sluice/work_arrays.h"
#include "driver.h"

enum { MAX_ASCENT = 3 };

static void lift_for_proofs(Run *run, LLVMValueRef function) {
  Scratch *scratch = prepare_function(&run->survey, function);
  if (!scratch) return;
  Arena *arena = arena_create();
  Machine target = target_of(run->host, function);
  State model = {arena, budget_create_context(arena), run->options, &target, .function = source_symbol(function)};
  model.may_use_heap = true;
  Finder *finder = finder_create(&model, scratch, run->work_arrays);
  while (finder_next(finder, run->options->budget / 8)) continue;
  arena_destroy(arena);
  scratch_destroy(scratch);
}

static bool writes_first(Run *run, const WorkArray *array, LLVMValueRef function) {
  if (!table_get(&array->writers, function) || table_get(&array->unfit, function)) return false;
  if (!survey_objection(&run->survey, function) && survey_is_promising(&run->survey, function, true) &&
      table_add(run->arena, &run->survey.joiners, function))
    lift_for_proofs(run, function);
  return table_get(&array->writes_first, function) != NULL;
}

static void rely_on_callees(Run *run, WorkArray *array, LLVMValueRef function) {
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(call, block) {
      LLVMValueRef callee = is_call(call) ? called_body(LLVMGetCalledValue(call)) : NULL;
      if (callee && table_add(run->arena, &array->relied_on, callee)) rely_on_callees(run, array, callee);
    }
}

static bool is_covered(Run *run, WorkArray *array, LLVMValueRef function, int ascent) {
  if (writes_first(run, array, function)) {
    rely_on_callees(run, array, function);
    return true;
  }
  ValueList calls = {0};
  if (!ascent || !find_calls(run->work_arrays, function, &calls) || has_function_attribute(function, "noinline"))
    return false;
  EACH(call, calls)
    if (!is_covered(run, array, function_of(call), ascent - 1)) return false;
  return true;
}

void settle_work_arrays(Run *run) {
  run->work_arrays = find_work_arrays(run->arena, run->module);
  EACH(array, run->work_arrays->arrays) {
    array->is_settled = true;
    EACH(reader, array->readers) array->is_settled = array->is_settled && is_covered(run, array, reader, MAX_ASCENT);
  }
  run->work_arrays->are_settled = true;
  EACH_FUNCTION(function, run->module)
  if (table_get(&run->survey.joiners, function) && !count_work_arrays(run, function))
    table_put(run->arena, &run->survey.joiners, function, NULL);
}

int count_work_arrays(const Run *run, LLVMValueRef function) {
  int count = 0;
  EACH(array, run->work_arrays->arrays)
    count += array->is_settled && table_get(&array->writes_first, function) && !table_get(&array->relied_on, function);
  return count;
}
