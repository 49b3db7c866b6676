/* The guard's last step. An allocation that the program goes on to use is made here, in a way that can fail quietly:
 * all is then undone, and the fallback makes it again, to fail at the right place and in the right way. */
#include "instance.h"

/* `new` is called in the form that does not throw. The program may not link that one. */
static void require_quiet_form(Emitter *emitter, const LibraryFunction *function) {
  LLVMTypeRef allocates =
      LLVMFunctionType(emitter->pointer, (LLVMTypeRef[]){emitter->size, emitter->pointer}, 2, false);
  LLVMTypeRef releases = LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), &emitter->pointer, 1, false);
  Value has_quiet_form = is_linked(emitter, function->quiet, allocates);
  require(emitter, build_and(emitter, has_quiet_form, is_linked(emitter, function->release, releases)),
          "the program does not link the operator new that returns null", emitter->state->location);
}

static Value reallocate(Emitter *emitter, const Symbol *symbol, Value bytes) {
  const LibraryFunction *function = library_function(symbol->value);
  Value size = LLVMBuildTruncOrBitCast(emitter->builder, bytes, emitter->size, "");
  Value arguments[] = {size, size};
  /* Lifting has made sure that neither factor is negative. */
  if (function->kind == CALL_CALLOC) arguments[1] = LLVMConstInt(emitter->size, 1, false);
  if (function->kind == CALL_ALIGNED_ALLOC) arguments[0] = LLVMGetOperand(symbol->value, 0);
  if (function->quiet) arguments[1] = build_local(emitter, LLVMInt8TypeInContext(emitter->context), 1);
  Value memory = call_keeping_errno(emitter, function->quiet ? function->quiet : function->name, emitter->pointer,
                                    arguments, function->kind == CALL_MALLOC ? 1 : 2);
  add_attribute(emitter, memory, LLVMAttributeReturnIndex, "noalias", 0);
  return memory;
}

static Value checked_size(Emitter *emitter, const Symbol *symbol) {
  Value bytes = emit_poly(emitter, symbol->product, true);
  Value fits = build_compare(emitter, LLVMIntULE, bytes, index_constant(emitter, largest_size(emitter)));
  Value is_skipped = LLVMBuildNot(emitter->builder, emit_member(emitter, symbol->when, NULL), "");
  require(emitter, LLVMBuildOr(emitter->builder, fits, is_skipped, ""), "an allocation is too large",
          emitter->state->location);
  return bytes;
}

/* Tells at run time whether it succeeded, or was not needed. */
static Value make_allocation(Emitter *emitter, const Symbol *symbol, Value bytes) {
  LLVMBuilderRef builder = emitter->builder;
  Value is_made = emit_member(emitter, symbol->when, NULL);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.allocated");
  continue_if(emitter, is_made, after);
  Value memory = reallocate(emitter, symbol, bytes);
  LLVMBasicBlockRef made = current_block(emitter);
  continue_in(emitter, after);
  if (made != before) memory = build_phi(emitter, LLVMConstNull(emitter->pointer), before, memory, made);
  table_put(emitter->arena, &emitter->values, symbol, memory);
  return LLVMBuildOr(builder, LLVMBuildIsNotNull(builder, memory, ""), LLVMBuildNot(builder, is_made, ""), "");
}

static void undo_unless(Emitter *emitter, Value succeeded) {
  State *state = emitter->state;
  LLVMBasicBlockRef failed = new_block(emitter, "sluice.exhausted"), done = new_block(emitter, "sluice.ready");
  LLVMBuildCondBr(emitter->builder, succeeded, done, failed);
  continue_in(emitter, failed);
  release_transients(emitter);
  EACH(symbol, state->symbols)
    if (symbol->allocated)
      emit_release(emitter, library_function(symbol->value)->release, emit_symbol(emitter, symbol));
  require(emitter, bool_constant(emitter, false), "memory is exhausted", state->location);
  LLVMBuildUnreachable(emitter->builder);
  continue_in(emitter, done);
}

void emit_allocations(Emitter *emitter) {
  State *state = emitter->state;
  Table sizes = {0};
  EACH(symbol, state->symbols) {
    if (!symbol->allocated) continue;
    table_put(emitter->arena, &sizes, symbol, checked_size(emitter, symbol));
    if (library_function(symbol->value)->quiet) require_quiet_form(emitter, library_function(symbol->value));
  }
  Value succeeded = allocate_transients(emitter);
  require(emitter, bool_constant(emitter, true), "the temporaries are too large", state->location);
  EACH(symbol, state->symbols)
    if (symbol->allocated)
      succeeded = build_and(emitter, succeeded, make_allocation(emitter, symbol, table_get(&sizes, symbol)));
  /* The checks may have placed a container before one of its buffers existed. */
  EACH(container, state->containers)
    for (int bank = 0; container->storage == STORAGE_MEMORY && bank < container->base_count; bank++)
      if (container->bases[bank]->allocated) table_put(emitter->arena, &emitter->placements, container, NULL);
  if (succeeded) undo_unless(emitter, succeeded);
}
