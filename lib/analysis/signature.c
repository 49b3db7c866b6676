/* Writes down all that the copy of a matrix depends on, with symbols numbered as they appear. Those symbols are the
 * key: while they keep their values and nothing writes the matrix, the copy stays right. */
#include "sluice/sparse.h"

typedef struct {
  State *state;
  Product *product;
  Text text;
} Signer;

static void sign_symbol(Signer *signer, const Symbol *symbol) {
  int number = 0;
  while (number < signer->product->key.count && signer->product->key.items[number] != symbol) number++;
  if (number == signer->product->key.count) PUSH(signer->state->arena, signer->product->key, symbol);
  text_add(&signer->text, "s%d:%d ", number, symbol->type.bits);
}

static void sign_poly(Signer *signer, const Poly *poly) {
  for (int t = 0; poly && t < poly->count; t++) {
    text_add(&signer->text, "+%lld ", (long long)poly->items[t].coefficient);
    for (int i = 0; i < poly->items[t].degree; i++)
      sign_symbol(signer, signer->state->symbols.items[poly->items[t].variables[i]]);
  }
  text_add(&signer->text, ";");
}

/* A function with pieces or divisions makes the signature unlike any other. */
static void sign_index(Signer *signer, isl_pw_aff *index, bool with_constant) {
  State *state = signer->state;
  isl_aff *aff = KEEP(state->arena, pw_aff_single(index));
  for (int d = 0; aff_is_linear(aff) && d < isl_aff_dim(aff, isl_dim_in); d++) {
    text_add(&signer->text, "%lld,", (long long)aff_coefficient(aff, d));
    aff = KEEP(state->arena, isl_aff_set_coefficient_si(COPY(aff), isl_dim_in, d, 0));
  }
  const Poly *constant = aff_is_linear(aff) ? state_poly(state, aff) : NULL;
  if (constant) {
    sign_poly(signer, with_constant ? constant : NULL);
    return;
  }
  text_add(&signer->text, "%p", (void *)index);
  EACH(symbol, state->symbols) {
    int at = symbol->id ? isl_pw_aff_find_dim_by_name(index, isl_dim_param, isl_id_get_name(symbol->id)) : -1;
    if (at >= 0) sign_symbol(signer, symbol);
  }
}

static void sign_expr(Signer *signer, const Expr *expr);

/* Where an operand begins does not matter. */
static void sign_memlet(Signer *signer, const Memlet *memlet, bool with_origin) {
  for (const Container *at = memlet->container; at; at = at->rows) {
    text_add(&signer->text, "[%d %d ", at->type.kind, at->type.bits);
    if (with_origin && !at->rows) sign_symbol(signer, at->bases[0]);
    sign_poly(signer, with_origin ? at->offset : NULL);
    for (int d = 0; d < at->rank; d++) sign_poly(signer, at->stride[d]);
  }
  for (int d = 0; d < memlet->container->rank; d++) {
    sign_index(signer, memlet->subscripts[d].affine, with_origin);
    sign_expr(signer, memlet->subscripts[d].computed);
  }
}

static void sign_expr(Signer *signer, const Expr *expr) {
  ExprList nodes = expr_nodes(signer->state, expr);
  EACH(node, nodes) {
    text_add(&signer->text, "(%d %d %d %d %llx", node->kind, node->op, node->type.kind, node->type.bits,
             (unsigned long long)node->bits);
    for (int i = 0; i < node->count; i++)
      for (int at = 0; at < nodes.count; at++)
        if (nodes.items[at] == node->operands[i]) text_add(&signer->text, " #%d", at);
    if (node->symbol) sign_symbol(signer, node->symbol);
    if (node->index) sign_index(signer, node->index, true);
    if (node->memlet) sign_memlet(signer, node->memlet, true);
  }
  text_add(&signer->text, ")");
}

void sign_product(State *state, Product *product) {
  Signer signer = {state, product, {.arena = state->arena}};
  sign_expr(&signer, product->ends);
  EACH(reading, product->readings) {
    text_add(&signer.text, "{%d %d %d %d ", reading.role, reading.is_stream, reading.is_index, !reading.address_when);
    sign_memlet(&signer, reading.memlet, reading.role != ROLE_OPERAND);
    sign_expr(&signer, reading.when);
  }
  product->signature = text_string(&signer.text);
}
