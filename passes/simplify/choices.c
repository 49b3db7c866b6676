/* Turns a read whose subscript data picks among a few neighbours into a choice among their reads. Vectors then load
 * each neighbour whole, under a mask, and need no gather. */
#include "sluice/passes.h"

enum { MAX_BITS = 2 };

/* Collects the conditions in a subscript, and tells whether the rest of it is fixed. */
static bool find_bits(Arena *arena, const Expr *expr, ExprList *bits) {
  if (!expr || expr->kind == EXPR_CONSTANT || expr->kind == EXPR_SYMBOL) return true;
  if (expr->op == OP_ZEXT && expr->operands[0]->type.bits == 1) {
    bool is_new = true;
    EACH(bit, *bits) is_new &= bit != expr;
    if (is_new) PUSH(arena, *bits, expr);
    return true;
  }
  bool is_fixed = expr->op == OP_ADD || expr->op == OP_MUL || expr->op == OP_SEXT;
  for (int i = 0; is_fixed && i < expr->count; i++) is_fixed = find_bits(arena, expr->operands[i], bits);
  return is_fixed;
}

static const Expr *with_value(State *state, const Expr *expr, const Expr *bit, bool value) {
  if (!expr || !expr->count || (expr->op == OP_ZEXT && expr != bit)) return expr;
  if (expr == bit) return expr_constant(state, bit->type, value);
  Expr model = *expr;
  for (int i = 0; i < expr->count; i++) model.operands[i] = with_value(state, expr->operands[i], bit, value);
  return expr_operation(state, model);
}

static const Expr *open_read(State *state, const Memlet *memlet, const Expr *const *bits, int count) {
  if (!count) return expr_read(state, memlet);
  const Expr *ways[2];
  for (int value = 0; value < 2; value++) {
    Subscript subscripts[MAX_RANK];
    for (int d = 0; d < memlet->container->rank; d++) {
      Subscript *own = &subscripts[d];
      *own =
          (Subscript){memlet->subscripts[d].affine, with_value(state, memlet->subscripts[d].computed, bits[0], value)};
      if (!own->computed || own->computed->kind != EXPR_CONSTANT) continue;
      isl_val *offset = isl_val_int_from_si(state->isl, expr_signed_value(own->computed));
      *own = (Subscript){.affine = KEEP(state->arena, isl_pw_aff_add_constant_val(COPY(own->affine), offset))};
    }
    ways[value] = open_read(state, memlet_create(state, memlet->container, subscripts), bits + 1, count - 1);
  }
  return expr_choice(state, OP_CHOOSE, bits[0]->operands[0], ways[1], ways[0]);
}

static const Expr *open_choice(Rewrite *rewrite, const Expr *expr) {
  const Tasklet *tasklet = rewrite->user;
  if (!expr->memlet || tasklet_writes(tasklet, expr->memlet->container)) return expr;
  ExprList bits = {0};
  for (int d = 0; d < expr->memlet->container->rank; d++)
    if (!find_bits(rewrite->state->arena, expr->memlet->subscripts[d].computed, &bits)) return expr;
  bool varies = false;
  EACH(bit, bits) varies |= tasklet->depth && expr_uses_dim(rewrite->state, bit, tasklet->depth - 1);
  return varies && bits.count <= MAX_BITS ? open_read(rewrite->state, expr->memlet, bits.items, bits.count) : expr;
}

static const Scope *open_choices(State *state, const Tasklet *tasklet, void *user) {
  Location *location = user;
  const Tasklet *opened = tasklet_rewrite(&(Rewrite){state, (void *)tasklet, .expr = open_choice}, tasklet);
  if (opened != tasklet && !location->line) *location = tasklet->location;
  return scope_tasklet(state, opened);
}

void choose_among_reads(State *state) {
  const Scope *before = state->root;
  Location location = {0};
  state->root = scope_map(state, before, 0, open_choices, &location);
  if (state->root == before) return;
  state_remark(state, REMARK_PASSED, "NeighbourChoice", location,
               "chooses among the values of neighbours, and not among their indices");
  state_propose(state);
}
