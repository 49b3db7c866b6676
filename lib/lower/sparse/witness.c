/* The guard's search for an access that proves a late load safe. It nearly always ends at the first entry. */
#include "sparse.h"

static void place_reads(Emitter *emitter, const Expr *expr) {
  ExprList nodes = expr_nodes(emitter->state, expr);
  EACH(node, nodes)
    if (node->memlet) placement_of(emitter, node->memlet->container);
}

void require_witness(Emitter *emitter, const Symbol *pointer) {
  State *state = emitter->state;
  const SureAccess *witness = witness_of(state, pointer);
  place_reads(emitter, state->product->ends);
  place_reads(emitter, witness->when);
  Value zero = index_constant(emitter, 0),
        count = build_extremum(emitter, false, count_rows(emitter), index_constant(emitter, WINDOW));
  require(emitter, bool_constant(emitter, true), "an array is too large", state->location);
  emitter->in_guard = false;
  LLVMBasicBlockRef found = new_block(emitter, "sluice.witnessed");
  OpenLoop rows = begin_for(emitter, zero, count);
  OpenLoop entries = begin_for(emitter, zero, witness->is_of_entries ? NULL : index_constant(emitter, 1));
  Instance instance = entry_instance(emitter, rows.counter, entries.counter);
  if (witness->is_of_entries)
    continue_if(emitter, LLVMBuildNot(emitter->builder, emit_expr(&instance, state->product->ends), ""), entries.after);
  Value is_made = witness->when ? emit_expr(&instance, witness->when) : bool_constant(emitter, true);
  continue_if(emitter, LLVMBuildNot(emitter->builder, is_made, ""), found);
  end_for(emitter, entries);
  end_for(emitter, rows);
  require(emitter, bool_constant(emitter, false),
          arena_format(emitter->arena, "the first rows do not use '%s'", pointer->name), state->location);
  LLVMBuildUnreachable(emitter->builder);
  continue_in(emitter, found);
  emitter->in_guard = true;
}
