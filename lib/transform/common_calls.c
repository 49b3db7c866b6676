/* Lets a math call take the result of an earlier one with the same arguments. LLVM cannot, if another call lies between
 * them, since both may set errno.
 *
 *   for j: s += exp(x[j]);   for j: y[j] = exp(x[j]) / s;   =>   for j: s += t[j] = exp(x[j]);   for j: y[j] = t[j] /
 * s;
 *
 * If a call between the two could leave another errno, the second is still made for any result that an error gives. */
#include "sluice/invariants.h"
#include "sluice/transform.h"

#include <float.h>

typedef struct {
  State *state;
  SiteList sites;
  int later;                   /* The site of the call that is to go. */
  VEC(const Callee *) callees; /* One for each name. */
  Rewrite forms;
} Search;

typedef struct {
  int first, last;
} Span;

static bool shares_item(const Site *a, const Site *b, int depth) {
  return sites_common_depth(a, b) >= depth && a->position[depth] == b->position[depth];
}

/* The sites that may run from an instance of one to the instance of the later site that has the same counters. */
static Span span_from(const Search *search, int earlier) {
  Site **sites = search->sites.items;
  int depth = sites_common_depth(sites[earlier], sites[search->later]);
  Span span = {earlier, search->later};
  while (span.first && shares_item(sites[span.first - 1], sites[earlier], depth)) span.first--;
  while (span.last + 1 < search->sites.count && shares_item(sites[span.last + 1], sites[search->later], depth))
    span.last++;
  /* A tasklet writes after it has made its calls. */
  span.last -= sites[search->later]->tasklet->depth == depth;
  return span;
}

static bool stays_the_same(const Search *search, int earlier, const Expr *expr) {
  Span span = span_from(search, earlier);
  ExprList nodes = expr_nodes(search->state, expr);
  EACH(node, nodes) {
    if (node->op == OP_FREEZE) return false;
    for (int i = span.first; node->memlet && i <= span.last; i++)
      if (tasklet_writes(search->sites.items[i]->tasklet, node->memlet->container)) return false;
  }
  return true;
}

static const Callee *first_of_name(Search *search, const Callee *callee) {
  EACH(known, search->callees)
    if (!strcmp(known->name, callee->name)) return known;
  PUSH(search->state->arena, search->callees, callee);
  return callee;
}

/* Replaces variables by their definitions, where those still hold at the later site. */
static const Expr *in_plain_form(Rewrite *rewrite, const Expr *expr) {
  Search *search = rewrite->user;
  State *state = search->state;
  if (expr->callee) {
    Expr call = *expr;
    call.callee = first_of_name(search, expr->callee);
    return expr_operation(state, call);
  }
  const Tasklet *user = search->sites.items[search->later]->tasklet,
                *writer = expr->memlet ? definition_of(state, expr->memlet->container) : NULL;
  if (!writer || writer->depth != user->depth || writer->write != expr->memlet) return expr;
  int site = 0;
  while (search->sites.items[site]->tasklet != writer) site++;
  const Expr *form = site < search->later ? rewrite_expr(rewrite, writer->value) : NULL;
  return form && stays_the_same(search, site, form) ? form : expr;
}

static bool is_implied(const Expr *predicate, const Expr *by) {
  while (by && by != predicate) by = by->op == OP_AND_THEN ? by->operands[0] : NULL;
  return by == predicate;
}

/* Whether the earlier site has run, with all of its value, for each instance of the later one. */
static bool has_run(Search *search, int earlier) {
  const Site *a = search->sites.items[earlier], *b = search->sites.items[search->later];
  if (!a->tasklet->write || a->tasklet->depth != b->tasklet->depth || a->tasklet->depth > MAX_RANK) return false;
  for (int d = sites_common_depth(a, b); d < a->tasklet->depth; d++)
    if (a->loops[d]->loop != LOOP_COUNTED) return false;
  EACH(node, a->tasklet->nodes)
    if (node->op == OP_CHOOSE || node->op == OP_OR_ELSE || (node->op == OP_AND_THEN && !a->tasklet->value->callee))
      return false;
  return is_implied(a->tasklet->predicate, b->tasklet->predicate) &&
         stays_the_same(search, earlier, a->tasklet->predicate) &&
         set_is_subset(b->tasklet->domain, a->tasklet->domain);
}

static bool is_worth_keeping(const Expr *node) {
  return node->callee && node->callee->cost >= WORTH_A_BUFFER && !node->callee->is_widenable &&
         !node->callee->is_square_root && node->type.kind == TYPE_FLOAT;
}

/* The call of the earlier site that has the same result; or null. */
static const Expr *same_call(Search *search, int earlier, const Expr *call) {
  State *state = search->state;
  const Tasklet *tasklet = search->sites.items[earlier]->tasklet;
  if (!tasklet->write || tasklet->depth != search->sites.items[search->later]->tasklet->depth) return NULL;
  ExprList nodes = expr_nodes(state, tasklet->value);
  EACH(node, nodes) {
    if (!is_worth_keeping(node) || strcmp(node->callee->name, call->callee->name) != 0 ||
        node->callee->errno_effect != call->callee->errno_effect)
      continue;
    const Expr *form = rewrite_expr(&search->forms, node);
    if (form == rewrite_expr(&search->forms, call) && stays_the_same(search, earlier, form) && has_run(search, earlier))
      return node;
  }
  return NULL;
}

/* An error gives a NaN, or a number with one of the two least or the two greatest exponents. */
static const Expr *is_ordinary(State *state, const Expr *value) {
  bool is_double = value->type.bits == 64;
  Type bits = {TYPE_INTEGER, value->type.bits};
  /* Without its sign, and with the exponent on top. */
  const Expr *size = expr_binary(state, OP_SHL, expr_convert(state, value, bits), expr_constant(state, bits, 1));
  uint64_t least = 2ULL << (is_double ? DBL_MANT_DIG : FLT_MANT_DIG);
  return expr_compare(state, COMPARE_LESS | COMPARE_UNSIGNED,
                      expr_binary(state, OP_SUB, size, expr_constant(state, bits, least)),
                      expr_constant(state, bits, -2 * least));
}

/* What stands for the later call, given the result of the earlier one. */
static const Expr *in_place_of(const Search *search, int earlier, const Expr *call, const Expr *result) {
  State *state = search->state;
  Span span = span_from(search, earlier);
  unsigned errors = call->callee->errno_effect;
  for (int i = span.first; errors && i <= span.last; i++) errors |= search->sites.items[i]->tasklet->errno_effect;
  if (errors != ERRNO_ANY) return result;
  Callee *rare = arena_copy(state->arena, call->callee, sizeof *rare);
  rare->cost = 0;
  Expr again = *call;
  again.callee = rare;
  return expr_choice(state, OP_CHOOSE, is_ordinary(state, result), result, expr_operation(state, again));
}

static const Expr *exchange(Rewrite *rewrite, const Expr *expr) {
  const Expr **pair = rewrite->user;
  return expr == pair[0] ? pair[1] : expr;
}

static const Scope *with_value_for(State *state, const Tasklet *tasklet, const Expr *call, const Expr *value) {
  Tasklet model = *tasklet;
  model.value = rewrite_expr(&(Rewrite){state, (const Expr *[]){call, value}, .expr = exchange}, tasklet->value);
  return scope_tasklet(state, tasklet_create(state, model));
}

/* A read of the call's result, which the earlier site then keeps. */
static const Expr *keep_result(const Search *search, int earlier, const Expr *call) {
  State *state = search->state;
  const Site *site = search->sites.items[earlier];
  const Tasklet *tasklet = site->tasklet;
  bool is_table = sites_common_depth(site, search->sites.items[search->later]) < tasklet->depth;
  const Container *own = tasklet->write->container;
  if (tasklet->value == call && definition_of(state, own) == tasklet && (own->is_table || !is_table))
    return expr_read(state, tasklet->write);
  Container *kept = state_add_value(state, call->type, tasklet->depth, state_unique_name(state, "table"));
  kept->is_panel = kept->is_table = is_table;
  Tasklet fill = {tasklet->domain,
                  memlet_of_counters(state, kept, tasklet->depth, NULL),
                  call,
                  tasklet->predicate,
                  tasklet->may_be_cut,
                  .location = tasklet->location};
  const Expr *result = expr_read(state, fill.write);
  state->root = scope_replace_tasklet(state, state->root, tasklet,
                                      scope_pair(state, scope_tasklet(state, tasklet_create(state, fill)),
                                                 with_value_for(state, tasklet, call, result)));
  return result;
}

static bool share_one_call(Search *search) {
  State *state = search->state;
  const Tasklet *tasklet = search->sites.items[search->later]->tasklet;
  ExprList nodes = expr_nodes(state, tasklet->depth && tasklet->write ? tasklet->value : NULL);
  search->forms = (Rewrite){state, search, .expr = in_plain_form};
  EACH(call, nodes)
    for (int earlier = 0; is_worth_keeping(call) && earlier < search->later; earlier++) {
      const Expr *same = same_call(search, earlier, call);
      if (!same) continue;
      const Expr *value = in_place_of(search, earlier, call, keep_result(search, earlier, same));
      state->root = scope_replace_tasklet(state, state->root, tasklet, with_value_for(state, tasklet, call, value));
      return true;
    }
  return false;
}

int share_calls(State *state) {
  int shared = 0;
  Search search = {state, .sites = scope_sites(state, state->root)};
  for (; search.later < search.sites.count && !budget_failed(state->isl); search.later++)
    for (; share_one_call(&search); shared++) search.sites = scope_sites(state, state->root);
  if (shared) PUSH(state->arena, state->script, "share");
  return shared;
}
