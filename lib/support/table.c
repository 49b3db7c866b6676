/* An open-addressing hash table from pointers to pointers. */
#include "sluice/support.h"

typedef struct TableSlot {
  const void *key, *value;
} TableSlot;

static TableSlot *slot_for(const Table *table, const void *key) {
  size_t at = (size_t)(((uint64_t)(uintptr_t)key * 0x9e3779b97f4a7c15U) >> 32);
  for (;; at++) {
    TableSlot *slot = &table->slots[at & (table->capacity - 1)];
    if (!slot->key || slot->key == key) return slot;
  }
}

void *table_get(const Table *table, const void *key) {
  return table->capacity && key ? (void *)slot_for(table, key)->value : NULL;
}

void table_put(Arena *arena, Table *table, const void *key, const void *value) {
  if (2 * table->count >= table->capacity) {
    Table old = *table;
    table->capacity = old.capacity ? 4 * old.capacity : 16;
    table->slots = NEW_ARRAY(arena, TableSlot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.slots[i].key) *slot_for(table, old.slots[i].key) = old.slots[i];
  }
  TableSlot *slot = slot_for(table, key);
  table->count += !slot->key;
  *slot = (TableSlot){key, value};
}

bool table_add(Arena *arena, Table *table, const void *key) {
  if (table_get(table, key)) return false;
  table_put(arena, table, key, key);
  return true;
}
