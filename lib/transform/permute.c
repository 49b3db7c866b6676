/* Steps that name the new order outright: two loops trade places, or a node moves past its siblings. */
#include "sluice/transform.h"

bool scope_holds(const Scope *outer, const Scope *inner) { return parent_of(outer, inner) != NULL; }

/* What stands before and after the inner loop gets loops of its own. */
Outcome exchange_loops(State *state, const Scope *outer, const Scope *inner) {
  if (!scope_holds(outer, inner)) return refused("neither loop is inside the other");
  const Scope *nest = scope_exchange_dims(state, scope_body(state, inner), outer->depth, inner->depth);
  for (const Scope *at = inner; at; at = parent_of(outer, at)) {
    if (at->loop != LOOP_COUNTED) return refused("only counted loops can trade places; 'sink' can enter a while loop");
    nest = scope_loop(state, at == inner ? outer : at == outer ? inner : at, at->depth, nest);
  }
  Table sides[2] = {0};
  TaskletList all = scope_tasklets(state, outer), moved = scope_tasklets(state, inner);
  int first = 0;
  while (all.items[first] != moved.items[0]) first++;
  for (int i = 0; i < all.count; i++)
    if (i < first || i >= first + moved.count) table_add(state->arena, &sides[i > first], all.items[i]);
  const Scope *head = scope_pair(state, scope_filter(state, outer, &sides[0]), nest);
  return checked(state, outer, scope_pair(state, head, scope_filter(state, outer, &sides[1])));
}

Outcome move_node(State *state, const Scope *node, const Scope *anchor, bool is_after) {
  const Scope *parent = parent_of(state->root, node);
  if (!parent || node == anchor || parent != parent_of(state->root, anchor))
    return refused("they are not two nodes of the same loop");
  ScopeList items = {0};
  int seen = 0;
  EACH(item, parent->children) {
    seen += item == node || item == anchor;
    if (seen == 1 && item->tasklet && !item->tasklet->write) return refused("it would pass an exit of its while loop");
    if (item == anchor && !is_after) PUSH(state->arena, items, node);
    if (item != node) PUSH(state->arena, items, item);
    if (item == anchor && is_after) PUSH(state->arena, items, node);
  }
  Outcome outcome = checked(state, parent, scope_with_children(state, parent, items));
  outcome.whole = outcome.result;
  return outcome;
}
