/* Guesses the bounds of an allocatable variable from the ALLOCATE statements that the file has for it.
 *
 * After `allocate(u(0:n, m), v(0:n, m))` both arrays start at 0 and 1, and have the same extents. Their statements then
 * share their symbols, and the distances between their elements are constants. */
#include "editor.h"

/* An empty dimension has the lower bound 1, whatever the statement says. */
static Value without_empty_case(Value bound) {
  Value inserted = LLVMIsAExtractValueInst(bound) ? inserted_value(bound) : NULL;
  if (inserted) bound = inserted;
  return LLVMIsASelectInst(bound) && is_number(LLVMGetOperand(bound, 1), 1) ? LLVMGetOperand(bound, 2) : bound;
}

static void collect_stored(const Editor *editor, LLVMModuleRef module, Value address, int64_t wanted,
                           ValueList *stored) {
  int64_t offset;
  strip_offsets(module, address, &offset);
  EACH_USE(use, address) {
    Value user = LLVMGetUser(use);
    if (LLVMIsAConstantExpr(user)) collect_stored(editor, module, user, wanted, stored);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address && offset == wanted)
      PUSH(editor->arena, *stored, without_empty_case(LLVMGetOperand(user, 0)));
  }
}

/* The one value that the user's module gives to this bound or extent, or null. */
static Value allocated_value(const Editor *editor, const Cell *cell) {
  bool is_field = cell->is_in_descriptor && is_index(cell->value) && LLVMIsAGlobalVariable(cell->root);
  Value variable = is_field ? scratch_original(editor->scratch, cell->root) : NULL;
  int place = variable ? place_in_descriptor(editor, cell->root, cell->offset) - AT_DIMENSIONS : -1;
  if (place < 0 || place % DIMENSION_BYTES == DIMENSION_STRIDE) return NULL;
  ValueList stored = {0};
  collect_stored(editor, LLVMGetGlobalParent(variable), variable, cell->offset, &stored);
  EACH(value, stored)
    if (value != stored.items[0]) return NULL;
  return stored.count && is_index(stored.items[0]) ? stored.items[0] : NULL;
}

bool guess_allocations(Entry *entry) {
  Table holders = {0};
  bool has_changed = false;
  EACH(cell, entry->cells) {
    Value value = cell->root ? allocated_value(&entry->body, cell) : NULL;
    if (!value) continue;
    const Cell *other = table_get(&holders, value);
    if (!other) table_put(entry->body.arena, &holders, value, cell);
    if (cell->is_replaced || !(LLVMIsAConstantInt(value) || (other && !other->is_replaced))) continue;
    if (LLVMIsAConstantInt(value))
      equate_cell(entry, cell, LLVMConstIntGetSExtValue(value), NULL);
    else
      equate_cell(entry, cell, 1, other);
    has_changed = true;
  }
  return has_changed;
}
