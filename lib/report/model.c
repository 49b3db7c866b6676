/* The profiles of a state before and after, as JSON for page.js.
 *
 * A polynomial is a list of terms, and a term a coefficient followed by the numbers of its symbols. The symbol after
 * the state's last stands for the iterations of a loop that data ends. */
#include "page.h"
#include "sluice/traffic.h"

#include <math.h>

static void print_poly(Text *text, const Poly *poly) {
  if (!poly) {
    text_add(text, "null");
    return;
  }
  text_add(text, "[");
  for (int t = 0; t < poly->count; t++) {
    text_add(text, "%s[%lld", t ? "," : "", (long long)poly->items[t].coefficient);
    for (int i = 0; i < poly->items[t].degree; i++) text_add(text, ",%d", poly->items[t].variables[i]);
    text_add(text, "]");
  }
  text_add(text, "]");
}

static double or_zero(double number) { return isfinite(number) ? number : 0; }

static void print_linear(Text *text, State *state, Linear linear) {
  text_add(text, "[[%.12g]", or_zero(linear.constant));
  if (linear.while_trips != 0) text_add(text, ",[%.12g,%d]", or_zero(linear.while_trips), state->symbols.count);
  for (int k = 0; linear.by_symbol && k < state->symbols.count; k++)
    if (linear.by_symbol[k] != 0) text_add(text, ",[%.12g,%d]", or_zero(linear.by_symbol[k]), k);
  text_add(text, "]");
}

static void print_box(Text *text, State *state, const Box *box) {
  const Container *container = box->container;
  text_add(text, "{\"bytes\":%d,\"owned\":%d,\"dims\":[", type_bytes(container->type),
           container->storage == STORAGE_TRANSIENT && !container->shares);
  for (int d = box->first_dim; d < container->rank; d++) {
    /* Transients are dense, and the fields of a record share their cache lines. */
    bool is_dense = container->storage != STORAGE_MEMORY || (container->is_field && d == container->rank - 1);
    text_add(text, "%s{\"dense\":%d,\"stride\":", d > box->first_dim ? "," : "", is_dense);
    print_poly(text, container->stride[d]);
    text_add(text, ",\"extent\":[");
    for (int i = 0; i < box->extents[d].count; i++) {
      text_add(text, "%s", i ? "," : "");
      print_linear(text, state, box->extents[d].items[i]);
    }
    text_add(text, "]}");
  }
  text_add(text, "]}");
}

static void print_boxes(Text *text, State *state, const char *key, BoxList boxes) {
  text_add(text, ",\"%s\":[", key);
  for (int i = 0; i < boxes.count; i++) {
    text_add(text, "%s", i ? "," : "");
    print_box(text, state, &boxes.items[i]);
  }
  text_add(text, "]");
}

static void print_profile(Text *text, State *state, const Profile *profile) {
  if (!profile) profile = NEW(state->arena, Profile);
  text_add(text, "{\"operations\":%d,\"trips\":", profile->operations);
  print_linear(text, state, profile->trips);
  print_boxes(text, state, "whole", profile->whole);
  print_boxes(text, state, "iteration", profile->iteration);
  text_add(text, ",\"children\":[");
  for (int i = 0; i < profile->children.count; i++) {
    text_add(text, "%s", i ? "," : "");
    print_profile(text, state, profile->children.items[i]);
  }
  text_add(text, "]}");
}

void print_model(Text *text, State *state) {
  enum { WHILE_TRIPS = 8 };
  const int64_t *sizes = nominal_sizes(state);
  const Profile *before = profile_scope(state, state->lifted, sizes, false);
  const Profile *after = state->is_lowered ? profile_scope(state, state->root, sizes, true) : before;
  if (budget_failed(state->isl)) {
    text_add(text, "null");
    return;
  }
  text_add(text, "{\"cache\":%d,\"line\":%d,\"symbols\":[", state->target->cache_bytes[1], state->target->line_bytes);
  EACH(symbol, state->symbols) {
    text_add(text, "{\"name\":\"%s\",\"value\":%lld,\"product\":", escape_json(state->arena, symbol->name),
             (long long)sizes[symbol->index]);
    print_poly(text, symbol->kind == SYMBOL_DERIVED ? symbol->product : NULL);
    text_add(text, "},");
  }
  text_add(text, "{\"name\":\"while_trips\",\"value\":%d}],\"before\":", WHILE_TRIPS);
  print_profile(text, state, before);
  text_add(text, ",\"after\":");
  print_profile(text, state, after);
  text_add(text, "}");
}
