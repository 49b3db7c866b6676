/* Finds the three parts of a product in a nest, and proves that its rows may run side by side. */
#include "sluice/sparse.h"

static const Scope *only_loop(ScopeList items) {
  const Scope *loop = NULL;
  EACH(item, items) {
    if (item->kind != SCOPE_LOOP) continue;
    if (loop) return NULL;
    loop = item;
  }
  return loop;
}

static isl_set *instances_of(State *state, const Scope *scope, int depth) {
  isl_set *all = isl_set_empty(state_space(state, depth));
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) all = isl_set_union(all, set_at_depth(COPY(tasklet->domain), depth));
  return KEEP(state->arena, isl_set_coalesce(all));
}

/* The points whose last counter lies between 0 and that of a point in the set. */
static isl_set *from_zero(State *state, isl_set *set) {
  int last = set_depth(set) - 1;
  isl_map *down = map_equate_outer(isl_map_universe(isl_space_map_from_set(isl_set_get_space(set))), last);
  isl_set *below = isl_set_apply(COPY(set), isl_map_order_ge(down, isl_dim_in, last, isl_dim_out, last));
  return KEEP(state->arena, isl_set_coalesce(isl_set_lower_bound_si(below, isl_dim_set, last, 0)));
}

/* Null if all of `whole` lies in `part`. */
static const Expr *test_for(State *state, isl_set *part, isl_set *whole) {
  isl_set *known = KEEP(state->arena, isl_set_intersect_params(COPY(whole), isl_set_params(COPY(state->context))));
  return set_is_subset(known, part) ? NULL : expr_member(state, isl_set_gist(COPY(part), COPY(known)));
}

static const Tasklet *on_whole(State *state, const Tasklet *tasklet, isl_set *whole) {
  Tasklet model = *tasklet;
  model.predicate = expr_both(state, test_for(state, tasklet->domain, whole), tasklet->predicate);
  model.domain = whole;
  return tasklet_create(state, model);
}

static const char *take_entries(State *state, Product *product, const Scope *entries) {
  isl_set *domain = from_zero(state, instances_of(state, entries, 2));
  isl_set *endless = isl_set_lower_bound_si(set_at_depth(COPY(product->rows), 2), isl_dim_set, ENTRY_DIM, 0);
  const Expr *goes_on = test_for(state, domain, KEEP(state->arena, endless));
  EACH(child, entries->children) {
    const Tasklet *tasklet = on_whole(state, child->tasklet, domain);
    if (tasklet->write)
      PUSH(state->arena, product->body, tasklet);
    else if (product->body.count || !tasklet->predicate)
      return "a row may end in the middle of an entry";
    else
      goes_on = expr_both(state, goes_on, expr_not(state, tasklet->predicate));
  }
  if (!goes_on || !product->body.count) return "its rows do nothing";
  product->ends = expr_not(state, goes_on);
  return NULL;
}

static bool crosses_rows(State *state, TaskletList sources, TaskletList sinks) {
  EACH(source, sources)
    EACH(sink, sinks) {
      isl_map *pairs = conflicts_within(state, source, sink, 0);
      if (pairs && !map_was_empty(isl_map_order_lt(pairs, isl_dim_in, ROW_DIM, isl_dim_out, ROW_DIM))) return true;
    }
  return false;
}

static bool has_independent_rows(State *state, const Product *product) {
  return !crosses_rows(state, product->body, product->body) && !crosses_rows(state, product->body, product->before) &&
         !crosses_rows(state, product->after, product->body) && !crosses_rows(state, product->after, product->before);
}

static bool is_used_by(TaskletList tasklets, const Container *container) {
  EACH(tasklet, tasklets)
    if (tasklet_reads(tasklet, container) || tasklet_writes(tasklet, container)) return true;
  return false;
}

static bool has_only(State *state, TaskletList tasklets, const Memlet *memlet) {
  EACH(tasklet, tasklets) {
    MemletList memlets = memlets_of(state, tasklet, memlet->container);
    EACH(other, memlets)
      if (other != memlet) return false;
  }
  return true;
}

static const Memlet *in_first_entry(State *state, const Memlet *memlet) {
  return memlet_pull_back(state, memlet, KEEP(state->arena, state_coordinates(state, 1, 2)));
}

static const Tasklet *last_write(const Product *product, const Container *container) {
  for (int i = product->before.count - 1; i >= 0; i--)
    if (tasklet_writes(product->before.items[i], container)) return product->before.items[i];
  return NULL;
}

/* Gives a sum in the program's memory a value of its own, which is copied in and out where the original touches it. */
static bool take_out_of_memory(State *state, Product *product, const Memlet *sum) {
  const Memlet *element = in_first_entry(state, sum);
  const Tasklet *start = last_write(product, sum->container);
  bool is_set = start && start->write == element && !start->predicate, is_written = is_set;
  EACH(tasklet, product->body) is_written |= tasklet->write == sum && !tasklet->predicate;
  if (!is_written) return false;
  Container *value = state_add_value(state, sum->container->type, 1, sum->container->name);
  const Memlet *pair[] = {sum, memlet_of_counters(state, value, 2, NULL)}, *own = in_first_entry(state, pair[1]);
  for (int i = 0; i < product->body.count; i++)
    product->body.items[i] = tasklet_exchange(state, product->body.items[i], pair[0], pair[1]);
  const Expr *is_empty = expr_pull_back(state, product->ends, KEEP(state->arena, state_coordinates(state, 1, 2)));
  Tasklet copy = {product->rows, own,
                  is_set && start->value->kind == EXPR_CONSTANT ? start->value : expr_read(state, element),
                  is_set ? NULL : expr_not(state, is_empty), .location = product->loop->location};
  PUSH(state->arena, product->before, tasklet_create(state, copy));
  copy.write = element;
  copy.value = expr_read(state, own);
  TaskletList after = {0};
  PUSH(state->arena, after, tasklet_create(state, copy));
  EACH(tasklet, product->after) PUSH(state->arena, after, tasklet);
  product->after = after;
  return true;
}

static const char *find_sums(State *state, Product *product) {
  Table seen = {0};
  for (int i = 0; i < product->body.count; i++) {
    const Memlet *write = product->body.items[i]->write;
    bool is_in_memory = write->container->storage == STORAGE_MEMORY;
    if (!memlet_is_affine(write) || !memlet_uses_dim(state, write, ROW_DIM) || !has_only(state, product->body, write) ||
        (is_in_memory && (memlet_uses_dim(state, write, ENTRY_DIM) || !take_out_of_memory(state, product, write))))
      return "its entries write more than the results of their row";
    write = product->body.items[i]->write;
    if (!table_add(state->arena, &seen, write)) continue;
    const Tasklet *start = last_write(product, write->container);
    bool is_constant = start && !start->predicate && start->value->kind == EXPR_CONSTANT;
    PUSH(state->arena, product->sums,
         (Sum){write, is_constant ? start->value : NULL, !memlet_uses_dim(state, write, ENTRY_DIM)});
  }
  return NULL;
}

/* Each transient array must be a value that belongs to one row, or to one entry. */
static const char *find_buffers(State *state, Product *product) {
  EACH(container, state->containers) {
    bool in_body = is_used_by(product->body, container), before = is_used_by(product->before, container),
         after = is_used_by(product->after, container);
    if (container->storage == STORAGE_MEMORY || !container->rank || !(in_body || before || after)) continue;
    if (!container->is_value || container->rank > (before || after ? 1 : 2)) return "it has a temporary array";
    const Memlet *own = memlet_of_counters(state, container, 2, NULL);
    if (!has_only(state, product->body, own) || !has_only(state, product->before, in_first_entry(state, own)) ||
        !has_only(state, product->after, in_first_entry(state, own)))
      return "it has a temporary array";
    if (container->rank == 1 && (in_body || (before && after))) PUSH(state->arena, product->buffers, container);
  }
  return NULL;
}

static const char *check_surroundings(State *state, const Product *product) {
  EACH(check, state->checks)
    if (check_reads_data(check)) return "it tests its data on the way";
  EACH(symbol, state->symbols)
    if (symbol->kind == SYMBOL_ALLOCATION) return "it allocates memory";
  EACH(container, state->containers)
    if (container->storage == STORAGE_MEMORY && scope_writes(state->lifted, container) && is_measured(state, container))
      return "data picks the elements that it writes";
  ScopeList items = scope_items(state, state->root);
  EACH(item, items) {
    ContainerList containers = item->tasklet ? scope_containers(state, item) : (ContainerList){0};
    EACH(container, containers)
      if (container->rank && (container->storage != STORAGE_MEMORY || is_measured(state, container)))
        return "the statements around it use its arrays";
  }
  EACH(tasklet, product->body)
    EACH(node, tasklet->nodes)
      if (node->callee && !node->callee->is_widenable && !node->callee->is_square_root)
        return "its entries call a function";
  return NULL;
}

static const char *take_apart(State *state, Product *product) {
  const Scope *loop = product->loop = only_loop(scope_items(state, state->root));
  const Scope *entries = loop && loop->loop == LOOP_COUNTED ? only_loop(loop->children) : NULL;
  if (!entries || !scope_is_innermost(entries)) return "it is not one counted loop over rows around one over entries";
  product->rows = from_zero(state, instances_of(state, loop, 1));
  TaskletList *part = &product->before;
  EACH(child, loop->children)
    if (child == entries)
      part = &product->after;
    else
      PUSH(state->arena, *part, on_whole(state, child->tasklet, product->rows));
  const char *objection = take_entries(state, product, entries);
  if (!objection && !has_independent_rows(state, product)) objection = "its rows depend on each other";
  if (!objection) objection = find_sums(state, product);
  if (!objection) objection = find_buffers(state, product);
  if (!objection) objection = find_readings(state, product);
  return objection ? objection : check_surroundings(state, product);
}

const char *find_product(State *state) {
  Product *product = NEW(state->arena, Product);
  const char *objection = take_apart(state, product);
  if (objection) return objection;
  sign_product(state, product);
  if (budget_failed(state->isl)) return "the budget is spent";
  state->product = product;
  return NULL;
}
