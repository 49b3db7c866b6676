/* Passes speak only of the nests that they change. The other nests of a state that is generated anew get their remark
 * here, so that the user hears of each. */
#include "driver.h"

static bool is_same_place(Location a, Location b) { return a.line == b.line && a.column == b.column; }

static bool stands_in(const Scope *scope, Location location) {
  if (scope->kind != SCOPE_SEQUENCE &&
      is_same_place(scope->tasklet ? scope->tasklet->location : scope->location, location))
    return true;
  EACH(child, scope->children)
    if (stands_in(child, location)) return true;
  return false;
}

static bool has_remark(const State *state, const Scope *nest) {
  EACH(remark, state->remarks)
    if (remark.kind <= REMARK_MISSED && stands_in(nest, remark.location)) return true;
  return false;
}

void remark_on_silent_nests(State *state) {
  ScopeList nests = scope_items(state, state->lifted), after = scope_items(state, state->root);
  EACH(nest, nests) {
    if (nest->kind != SCOPE_LOOP || !nest->location.line || has_remark(state, nest)) continue;
    bool remains = false;
    EACH(other, after) remains |= other->kind == SCOPE_LOOP && is_same_place(other->location, nest->location);
    state_remark(state, REMARK_MISSED, "NoGain", nest->location, "loop has no rewrite of its own: %s",
                 remains ? "it keeps its order among loops that are rewritten"
                         : "it has gone into the rewrite of other loops");
  }
}
