/* A search that remembers only the place of the best element reads that again in each step. Here it keeps the value:
 *
 *   for j: if (a[j] < a[b]) b = j;      =>      m = a[b];  for j: { c = a[j] < m; b = c ? j : b; m = c ? a[j] : m; }
 *
 * All subscripts in the loop are then affine, and no load waits for a comparison. Later reads of a[b] take m too. */
#include "sluice/passes.h"

/* The tasklet sets `variable` to `offer` if `test` has that outcome. */
typedef struct {
  const Tasklet *tasklet;
  const Expr *variable, *offer, *test;
  bool outcome;
} Search;

static Search search_of(State *state, const Scope *loop, const Tasklet *tasklet) {
  const Memlet *write = tasklet->write;
  if (!write || !write->container->is_value || write->container->type.kind != TYPE_INTEGER || tasklet->predicate ||
      tasklet->may_be_cut || memlet_uses_dim(state, write, loop->depth) || tasklet->value->op != OP_SELECT)
    return (Search){0};
  const Expr *variable = expr_read(state, write), *const *operands = tasklet->value->operands;
  bool outcome = operands[2] == variable;
  return operands[outcome ? 2 : 1] == variable
             ? (Search){tasklet, variable, operands[outcome ? 1 : 2], operands[0], outcome}
             : (Search){0};
}

static const Expr *without_resizing(const Expr *expr) {
  return expr->op == OP_SEXT || expr->op == OP_ZEXT || expr->op == OP_TRUNC ? expr->operands[0] : expr;
}

/* The sum of counters, symbols and constants, modulo its width; or null. */
static __isl_give isl_pw_aff *function_of_offer(State *state, const Expr *offer, int depth) {
  if (offer->op == OP_TRUNC) return function_of_offer(state, offer->operands[0], depth);
  if (offer->kind == EXPR_CONSTANT)
    return isl_pw_aff_from_aff(aff_constant(state_space(state, depth), expr_signed_value(offer)));
  if (offer->op != OP_ADD) return offer->index ? COPY(offer->index) : NULL;
  isl_pw_aff *first = function_of_offer(state, offer->operands[0], depth);
  isl_pw_aff *second = first ? function_of_offer(state, offer->operands[1], depth) : NULL;
  return second ? isl_pw_aff_add(first, second) : isl_pw_aff_free(first);
}

/* The memlet with the offer in place of the variable; null unless that is its only data. */
static const Memlet *offered_element(State *state, const Memlet *kept, const Search *search, isl_pw_aff *offer) {
  Subscript subscripts[MAX_RANK];
  int picks = 0;
  for (int d = 0; d < kept->container->rank; d++) {
    subscripts[d] = kept->subscripts[d];
    if (!subscripts[d].computed) continue;
    if (subscripts[d].computed->op == OP_TRUNC || without_resizing(subscripts[d].computed) != search->variable)
      return NULL;
    subscripts[d] = (Subscript){KEEP(state->arena, isl_pw_aff_add(COPY(subscripts[d].affine), COPY(offer))), NULL};
    picks++;
  }
  return picks ? memlet_create(state, kept->container, subscripts) : NULL;
}

static bool always_reads(State *state, const Tasklet *tasklet, const Memlet *memlet) {
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets)
    if (guarded.memlet == memlet && !guarded.condition) return true;
  return false;
}

static const Expr *read_best(Rewrite *rewrite, const Expr *expr) {
  const Expr **pair = rewrite->user;
  return expr == pair[0] ? pair[1] : expr;
}

/* The variable must hold each offer as it is, whether it is then read with a sign or without. */
static void require_fit(State *state, const Search *search, isl_pw_aff *offer, isl_set *where) {
  int bits = search->variable->type.bits;
  if (bits == INDEX_TYPE.bits) return;
  isl_pw_aff *most =
      isl_pw_aff_from_aff(aff_constant(state_space(state, search->tasklet->depth), INT64_MAX >> (64 - bits)));
  isl_set *outside =
      isl_set_union(isl_pw_aff_gt_set(COPY(offer), most), isl_pw_aff_pos_set(isl_pw_aff_neg(COPY(offer))));
  Check *check = state_add_check(state, CHECK_SYMBOLS, search->tasklet->location, "an index wraps around");
  check->violation = KEEP(state->arena, isl_set_params(isl_set_intersect(outside, COPY(where))));
}

typedef struct {
  const Container *best;
  const Expr *kept; /* At the depth of the search. */
  isl_set *starts;  /* Where the best value is needed, outside the loop. */
} Keeping;

/* The loop with a tasklet that updates the best value; or null. */
static const Scope *with_update(State *state, const Scope *loop, const Search *search, const Keeping *job,
                                const Memlet *offered) {
  const Tasklet *tasklet = search->tasklet;
  const Memlet *inside = memlet_of_counters(state, job->best, loop->depth + 1, NULL);
  const Expr *pair[] = {job->kept, expr_read(state, inside)}, *candidate = expr_read(state, offered);
  Rewrite rewrite = {state, (void *)pair, .expr = read_best};
  const Expr *test = rewrite_expr(&rewrite, search->test);
  Tasklet update = *tasklet;
  update.write = inside;
  update.value =
      expr_choice(state, OP_SELECT, test, search->outcome ? candidate : pair[1], search->outcome ? pair[1] : candidate);
  update.update = OP_NONE;
  update.may_commute = false;
  ScopeList body = {0};
  EACH(child, loop->children) {
    bool knows_best = set_is_subset(child->tasklet->domain, tasklet->domain);
    PUSH(state->arena, body, knows_best ? scope_tasklet(state, tasklet_rewrite(&rewrite, child->tasklet)) : child);
    if (child->tasklet == tasklet) break;
  }
  const Tasklet *last = tasklet_create(state, update);
  if (tasklet_reads(last, tasklet->write->container)) return NULL;
  PUSH(state->arena, body, scope_tasklet(state, last));
  for (int i = body.count - 1; i < loop->children.count; i++) PUSH(state->arena, body, loop->children.items[i]);
  return scope_with_children(state, loop, body);
}

/* Where the search is empty, such a reader shows that the element exists. */
static const Scope *use_result(State *state, const Tasklet *tasklet, void *user) {
  Keeping *job = user;
  int depth = job->best->rank;
  const Expr *pair[] = {expr_at_depth(state, job->kept, depth + 1, tasklet->depth),
                        expr_read(state, memlet_of_counters(state, job->best, tasklet->depth, NULL))};
  if (tasklet->may_be_cut || !always_reads(state, tasklet, pair[0]->memlet)) return scope_tasklet(state, tasklet);
  job->starts = KEEP(state->arena,
                     isl_set_coalesce(isl_set_union(COPY(job->starts), set_at_depth(COPY(tasklet->domain), depth))));
  return scope_tasklet(state, tasklet_rewrite(&(Rewrite){state, (void *)pair, .expr = read_best}, tasklet));
}

/* The place from which the search starts, if it is known wherever that happens; or null. */
static isl_pw_aff *first_place(State *state, const Scope *parent, const Scope *loop, const Search *search,
                               isl_set *starts) {
  const Memlet *variable = search->variable->memlet;
  const Expr *value = NULL;
  isl_set *left = starts;
  for (int i = 0; parent && parent->children.items[i] != loop; i++) {
    if (!scope_writes(parent->children.items[i], variable->container)) continue;
    const Tasklet *tasklet = parent->children.items[i]->tasklet;
    if (!tasklet || tasklet->predicate || (value && tasklet->value != value) ||
        expr_at_depth(state, expr_read(state, tasklet->write), loop->depth, loop->depth + 1) != search->variable)
      return NULL;
    value = tasklet->value;
    left = KEEP(state->arena, isl_set_subtract(COPY(left), COPY(tasklet->domain)));
  }
  if (!value || !set_is_empty(left)) return NULL;
  return KEEP(state->arena,
              function_of_offer(state, expr_at_depth(state, value, loop->depth, loop->depth + 1), loop->depth + 1));
}

static bool keep_best(State *state, const Scope *loop, const Search *search, const Memlet *kept,
                      const Memlet *offered) {
  const Tasklet *tasklet = search->tasklet;
  int depth = loop->depth;
  Container *best = state_add_value(state, kept->container->type, depth, state_unique_name(state, "best"));
  Keeping job = {best, expr_read(state, kept), KEEP(state->arena, set_at_depth(COPY(tasklet->domain), depth))};
  const Scope *updating = with_update(state, loop, search, &job, offered), *parent = parent_of(state->root, loop);
  if (!updating) return false;
  bool is_current = false;
  for (int i = 0; parent && i < parent->children.count; i++) {
    const Scope *sibling = parent->children.items[i];
    is_current &= !scope_writes(sibling, kept->container) && !scope_writes(sibling, tasklet->write->container);
    if (is_current)
      state->root = scope_replace(state, state->root, sibling, scope_map(state, sibling, 0, use_result, &job));
    is_current |= sibling == loop;
  }
  isl_pw_aff *first = first_place(state, parent, loop, search, job.starts);
  if (first) require_fit(state, search, first, KEEP(state->arena, set_at_depth(COPY(job.starts), depth + 1)));
  const Expr *element = first ? expr_read(state, offered_element(state, kept, search, first)) : job.kept;
  Tasklet start = {job.starts, memlet_of_counters(state, best, depth, NULL),
                   expr_at_depth(state, element, depth + 1, depth), .location = tasklet->location};
  /* Data picks only elements that exist, and a known place need not. */
  isl_set *valid = isl_map_domain(
      isl_map_intersect(memlet_relation(state, start.value->memlet, job.starts),
                        memlet_relation(state, expr_at_depth(state, job.kept, depth + 1, depth)->memlet, job.starts)));
  isl_set *sizes =
      KEEP(state->arena, set_tidy(isl_set_complement(isl_set_params(isl_set_subtract(COPY(job.starts), valid)))));
  const Scope *starting = assume_sizes(state, scope_tasklet(state, tasklet_create(state, start)), sizes, loop->location,
                                       "a search starts outside its array");
  state->root = scope_replace(state, state->root, loop, scope_pair(state, starting, updating));
  return true;
}

static bool is_only_writer(const Scope *loop, const Tasklet *tasklet) {
  EACH(child, loop->children)
    if (child->tasklet != tasklet && tasklet_writes(child->tasklet, tasklet->write->container)) return false;
  return true;
}

static bool keep_value(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->depth >= MAX_RANK) return false;
  EACH(child, loop->children) {
    Search search = search_of(state, loop, child->tasklet);
    isl_pw_aff *offer =
        search.tasklet ? KEEP(state->arena, function_of_offer(state, search.offer, loop->depth + 1)) : NULL;
    ExprList nodes = offer && is_only_writer(loop, search.tasklet) ? expr_nodes(state, search.test) : (ExprList){0};
    EACH(node, nodes) {
      const Memlet *kept = node->memlet, *offered = kept ? offered_element(state, kept, &search, offer) : NULL;
      if (!offered || memlet_uses_dim(state, kept, loop->depth) || scope_writes(loop, kept->container) ||
          !always_reads(state, search.tasklet, kept) || !always_reads(state, search.tasklet, offered))
        continue;
      if (!keep_best(state, loop, &search, kept, offered)) continue;
      require_fit(state, &search, offer, search.tasklet->domain);
      state_remark(state, REMARK_PASSED, "BestKept", loop->location, "keeps the best value of '%s' beside its place",
                   kept->container->name);
      state->is_beyond_scripts = true;
      return true;
    }
  }
  return false;
}

void keep_best_values(State *state) {
  /* The arrays and loops that a script names might vanish afterwards. */
  if (state->is_scripted || state->options->explore) return;
  const Scope *before = state->root;
  visit_loops(state, keep_value);
  if (before == state->lifted && state->root != before) state->with_fewer_picks = state->root;
}
