/* Frees the search for a greatest real from its order, if it starts at a number that is not negative:
 *
 *   e = 0;  for i: if (d[i] > e) e = d[i];      =>      e = 0;  for i: e = max(e, bits of (d[i] > 0 ? d[i] : 0));
 *
 * In general the order decides between -0 and +0, and what a NaN does. Here neither can ever win. The other numbers
 * are ordered as their bits are, and the greatest of some integers may be taken in any order. */
#include "sluice/passes.h"

/* The number that takes the place of `old` if it is greater; null if the value is anything else. */
static const Expr *challenger(const Expr *value, const Expr *old) {
  if (value->callee && !strncmp(value->callee->name, "llvm.maxnum.", strlen("llvm.maxnum.")))
    return value->operands[0] == old ? value->operands[1] : value->operands[1] == old ? value->operands[0] : NULL;
  const Expr *test = value->op == OP_SELECT ? value->operands[0] : NULL;
  if (!test || test->op != OP_FCMP || (value->operands[1] == old) == (value->operands[2] == old)) return NULL;
  bool keeps_if_true = value->operands[1] == old;
  const Expr *other = value->operands[1 + keeps_if_true];
  uint64_t replaces = keeps_if_true ? ~test->bits & (2 * COMPARE_UNORDERED - 1) : test->bits;
  for (int i = 0; i < 2; i++)
    if (test->operands[i] == other && test->operands[!i] == old && replaces == (i ? COMPARE_LESS : COMPARE_GREATER))
      return other;
  return NULL;
}

static bool is_start(const Expr *value) {
  return value->kind == EXPR_CONSTANT && (!value->bits || expr_float_value(value) > 1e-37);
}

/* Whether it is only ever started and challenged, and no loop reads it on the way. */
static bool is_peak(State *state, const Container *variable) {
  if (!variable->is_value || variable->type.kind != TYPE_FLOAT) return false;
  SiteList users = sites_using(state, scope_sites(state, state->root), variable, &(int){0});
  const Site *search = NULL;
  EACH(site, users) {
    const Tasklet *tasklet = site->tasklet;
    if (!tasklet_writes(tasklet, variable) || is_start(tasklet->value)) continue;
    const Expr *other = challenger(tasklet->value, expr_read(state, tasklet->write));
    if (!other || expr_reads(state, other, variable) || expr_reads(state, tasklet->predicate, variable)) return false;
    if (tasklet->depth > variable->rank) search = site;
  }
  EACH(site, users)
    if (search && !tasklet_writes(site->tasklet, variable) &&
        sites_common_depth(site, search) == search->tasklet->depth)
      return false;
  return search != NULL;
}

typedef struct {
  const Container *real, *bits;
} Peak;

static const Expr *read_bits(Rewrite *rewrite, const Expr *expr) {
  const Peak *peak = rewrite->user;
  State *state = rewrite->state;
  if (!expr->memlet || expr->memlet->container != peak->real) return expr;
  return expr_convert(state, expr_read(state, memlet_create(state, peak->bits, expr->memlet->subscripts)), expr->type);
}

static const Scope *keep_as_bits(State *state, const Tasklet *tasklet, void *user) {
  const Peak *peak = user;
  if (!tasklet_writes(tasklet, peak->real))
    return scope_tasklet(state, tasklet_reads(tasklet, peak->real)
                                    ? tasklet_rewrite(&(Rewrite){state, user, .expr = read_bits}, tasklet)
                                    : tasklet);
  Tasklet model = *tasklet;
  const Expr *other = challenger(tasklet->value, expr_read(state, tasklet->write));
  const Expr *zero = expr_float(state, peak->real->type, 0);
  model.write = memlet_create(state, peak->bits, tasklet->write->subscripts);
  model.predicate = model.predicate ? rewrite_expr(&(Rewrite){state, user, .expr = read_bits}, model.predicate) : NULL;
  if (other) other = expr_choice(state, OP_SELECT, expr_compare(state, COMPARE_GREATER, other, zero), other, zero);
  model.value = expr_convert(state, other ? other : tasklet->value, peak->bits->type);
  if (other) model.value = expr_binary(state, OP_SMAX, expr_read(state, model.write), model.value);
  return scope_tasklet(state, tasklet_create(state, model));
}

void free_peaks(State *state) {
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    if (!is_peak(state, container)) continue;
    Container *bits = state_clone_container(state, container, container->rank);
    bits->type.kind = TYPE_INTEGER;
    state->root = scope_map(state, state->root, 0, keep_as_bits, &(Peak){container, bits});
    state_remark(state, REMARK_PASSED, "Peak", state->location, "finds the greatest value, '%s', in any order",
                 container->name);
    state_propose(state);
  }
}
