/* Spreads the counters of a histogram over several copies, which take turns. An increment then no longer waits for the
 * one before it when both hit the same bin. So `for i: h[x[i]] += v` becomes
 *
 *   copies[0:8][0:bins] = 0;  for i: copies[i % 8][x[i]] += v;  for bin: if (total != 0) h[bin] += total;
 *
 * Only integers are added, so the order does not matter, and a bin with a total is one that the original writes. */
#include "sluice/transform.h"

/* Without padding, the processor would take the same bin of two copies for one address. */
enum { COPIES = 8, PADDING = 16, MAX_BINS = 1024 };

/* A number above all values of the expression, which has no negative one; or INT64_MAX. */
static int64_t limit_of(const Expr *expr) {
  const Expr *a = expr->operands[0], *b = expr->operands[1];
  int64_t constant = b && b->kind == EXPR_CONSTANT ? expr_signed_value(b) : -1, half = INT64_MAX;
  if (expr->type.bits <= 32) half = (int64_t)1 << (expr->type.bits - 1);
  switch (expr->op) {
  case OP_ZEXT: return MIN(limit_of(a), a->type.bits <= 32 ? (int64_t)1 << a->type.bits : INT64_MAX);
  case OP_SEXT: return limit_of(a);
  case OP_UMIN:
  case OP_AND: return constant >= 0 && constant < MAX_BINS ? constant + 1 : INT64_MAX;
  case OP_UREM: return constant > 0 ? constant : INT64_MAX;
  case OP_LSHR:
    if (constant <= 0 || constant >= expr->type.bits) return INT64_MAX;
    if (limit_of(a) < INT64_MAX) return ((limit_of(a) - 1) >> constant) + 1;
    return expr->type.bits - constant <= 32 ? MIN(half, (int64_t)1 << (expr->type.bits - constant)) : INT64_MAX;
  default: return INT64_MAX;
  }
}

/* The one subscript that data picks, if the others are fixed while the loop runs; or -1. */
static int binned_dim(const Memlet *memlet, const Scope *loop, int depth) {
  int binned = -1;
  for (int d = 0; d < memlet->container->rank; d++) {
    Subscript subscript = memlet->subscripts[d];
    for (int dim = loop->depth; dim < depth; dim++)
      if (pw_aff_uses_dim(subscript.affine, dim)) return -1;
    if (subscript.computed && (binned >= 0 || limit_of(subscript.computed) > MAX_BINS)) return -1;
    if (subscript.computed) binned = d;
  }
  return binned;
}

const Tasklet *find_tally(State *state, const Scope *loop, const Container *container) {
  const Tasklet *tally = NULL;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    if (!tasklet_writes(tasklet, container) && !tasklet_reads(tasklet, container)) continue;
    if (tally || !tasklet_writes(tasklet, container)) return NULL;
    tally = tasklet;
  }
  if (!tally || tally->update != OP_ADD || !tally->may_commute || tally->may_be_cut || container->stands_for ||
      container->rows || binned_dim(tally->write, loop, tally->depth) < 0)
    return NULL;
  EACH(node, tally->nodes)
    if (node->memlet && node->memlet->container == container && node->memlet != tally->write) return NULL;
  return tally;
}

static const Memlet *exchange(Rewrite *rewrite, const Memlet *memlet) {
  const Memlet **pair = rewrite->user;
  return memlet == pair[0] ? pair[1] : memlet;
}

static isl_pw_aff *as_subscript(State *state, __isl_take isl_aff *aff) {
  return KEEP(state->arena, isl_pw_aff_from_aff(aff));
}

/* The instances of a further loop of so many iterations. */
static isl_set *with_loop(State *state, isl_set *around, int64_t trips) {
  int dim = set_depth(around);
  isl_set *domain = isl_set_lower_bound_si(set_at_depth(COPY(around), dim + 1), isl_dim_set, dim, 0);
  return KEEP(state->arena, isl_set_upper_bound_si(domain, isl_dim_set, dim, (int)trips - 1));
}

static const Scope *in_loop(State *state, const Scope *body, const char *name, int64_t trips) {
  return scope_loop(state, &(Scope){.name = name, .trips = (double)trips, .is_settled = true}, body->depth - 1, body);
}

static const Scope *clear_copies(State *state, const Container *copies, Tasklet model, int64_t bins) {
  int dim = set_depth(model.domain);
  model.domain = with_loop(state, with_loop(state, model.domain, COPIES), bins);
  model.write = memlet_of_counters(state, copies, dim + 2, (int[]){dim, dim + 1});
  model.value = expr_constant(state, copies->type, 0);
  return in_loop(state, in_loop(state, scope_tasklet(state, tasklet_create(state, model)), "bin", bins), "copy",
                 COPIES);
}

static const Scope *add_totals(State *state, const Container *copies, Tasklet model, int64_t bins, const Tasklet *tally,
                               int binned) {
  int dim = set_depth(model.domain);
  isl_pw_aff *bin = as_subscript(state, state_counter(state, dim + 1, dim));
  const Expr *zero = expr_constant(state, copies->type, 0), *total = zero;
  for (int copy = 0; copy < COPIES; copy++) {
    Subscript place[] = {{as_subscript(state, aff_constant(state_space(state, dim + 1), copy)), NULL}, {bin, NULL}};
    total = expr_binary(state, OP_ADD, total, expr_read(state, memlet_create(state, copies, place)));
  }
  Subscript subscripts[MAX_RANK] = {0};
  for (int d = 0; d < tally->write->container->rank; d++) {
    isl_pw_aff *fixed = isl_pw_aff_pullback_multi_aff(COPY(tally->write->subscripts[d].affine),
                                                      state_coordinates(state, dim + 1, tally->depth));
    subscripts[d].affine = KEEP(state->arena, d == binned ? isl_pw_aff_add(fixed, COPY(bin)) : fixed);
  }
  model.domain = with_loop(state, model.domain, bins);
  model.write = memlet_create(state, tally->write->container, subscripts);
  model.value = expr_binary(state, OP_ADD, expr_read(state, model.write), total);
  model.predicate = expr_compare(state, COMPARE_LESS | COMPARE_GREATER, total, zero);
  return in_loop(state, scope_tasklet(state, tasklet_create(state, model)), "bin", bins);
}

Outcome spread_counters(State *state, const Scope *loop, const Container *container) {
  const Tasklet *tally = find_tally(state, loop, container);
  if (!tally || loop->depth + 2 > MAX_DEPTH) return refused("that is no array of a few counters, picked by data");
  int binned = binned_dim(tally->write, loop, tally->depth), depth = tally->depth;
  const Expr *bin = tally->write->subscripts[binned].computed;
  int64_t bins = limit_of(bin);
  Container *copies = state_add_container(state, STORAGE_TRANSIENT, container->type, 2,
                                          arena_format(state->arena, "%s.copies", container->name));
  copies->stands_for = container;
  copies->extent[0] = poly_constant(state->arena, COPIES);
  copies->extent[1] = poly_constant(state->arena, bins + PADDING);
  isl_aff *turn = isl_aff_mod_val(state_counter(state, depth, depth - 1), isl_val_int_from_si(state->isl, COPIES));
  Subscript place[] = {{as_subscript(state, turn), NULL},
                       {as_subscript(state, aff_constant(state_space(state, depth), 0)), bin}};
  const Memlet *pair[] = {tally->write, memlet_create(state, copies, place)};
  const Tasklet *spread = tasklet_rewrite(&(Rewrite){state, (void *)pair, .memlet = exchange}, tally);
  Tasklet around = {KEEP(state->arena, set_at_depth(COPY(tally->domain), loop->depth)), .location = tally->location};
  const Scope *counting = scope_replace_tasklet(state, loop, tally, scope_tasklet(state, spread));
  return (Outcome){
      .result = scope_pair(state, scope_pair(state, clear_copies(state, copies, around, bins + PADDING), counting),
                           add_totals(state, copies, around, bins, tally, binned))};
}
