/* Picks the sizes of a state among the trips of its source's loops, and finds values of the symbols that give them.
 *
 *   for i = k + 1:n, for j = 0:min(m, n), for l = 0:m      has the sizes n - k - 1, with k at 0, and m. */
#include "sizes.h"

#include <math.h>

enum { UNKNOWN_VALUE = 1000 };

/* The bounds on the trips of one run of the loop at `dim`. */
static void add_extents(State *state, isl_set *domain, int dim, AffList *extents) {
  isl_set *distances = isl_set_project_out(isl_map_deltas(counter_pairs(domain, dim)), isl_dim_set, 0, dim);
  AffList bounds = inequalities_of(state->arena, KEEP(state->arena, isl_set_remove_divs(distances)));
  EACH(bound, bounds) {
    if (aff_coefficient(bound, 0) >= 0) continue;
    isl_aff *extent = isl_aff_add_constant_si(isl_aff_drop_dims(COPY(bound), isl_dim_in, 0, 1), 1);
    if (isl_aff_is_cst(KEEP(state->arena, extent)) == isl_bool_false) PUSH(state->arena, *extents, extent);
  }
}

/* The hull of a domain in pieces can have slanted sides, whose lengths are no sizes of the program. */
static isl_set *plain_domain_in(State *state, const Scope *loop, const Tasklet *deepest) {
  TaskletList tasklets = set_is_polyhedron(deepest->domain) ? (TaskletList){0} : scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (set_is_polyhedron(tasklet->domain) && !tasklet_has_fixed_dim(tasklet, loop->depth)) return tasklet->domain;
  return deepest->domain;
}

/* Those of the deepest tasklets come first. One that runs in a single iteration tells nothing about its loop. */
static AffList extents_of(State *state, LoopKind kind) {
  AffList extents = {0};
  Table seen = {0};
  SiteList sites = scope_sites(state, state->lifted);
  for (int depth = MAX_DEPTH; depth; depth--)
    EACH(site, sites)
      for (int d = 0; site->tasklet->depth == depth && d < depth; d++)
        if (site->loops[d]->loop == kind && !table_get(&seen, site->loops[d]) &&
            !tasklet_has_fixed_dim(site->tasklet, d) && table_add(state->arena, &seen, site->loops[d]))
          add_extents(state, plain_domain_in(state, site->loops[d], site->tasklet), d, &extents);
  return extents;
}

static int unset_symbols(const Sizing *sizing, const Poly *poly) {
  int count = 0;
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++) count += !sizing->is_set[term.variables[i]];
  return count;
}

static void find_demands(Sizing *sizing) {
  State *state = sizing->state;
  EACH(check, state->checks) {
    AffList demands = check->assumed && set_is_polyhedron(check->assumed)
                          ? inequalities_of(state->arena, KEEP(state->arena, isl_set_from_params(COPY(check->assumed))))
                          : (AffList){0};
    EACH(demand, demands) {
      const Poly *poly = state_poly(state, demand);
      if (poly) PUSH(state->arena, sizing->demands, poly);
    }
  }
}

/* Two opposite demands make two bounds equal, and those are then one size. */
static void tie_symbols(Sizing *sizing) {
  EACH(demand, sizing->demands)
    EACH(other, sizing->demands) {
      const Poly *sum = poly_add(sizing->state->arena, demand, other);
      if (!sum || sum->count || poly_degree(demand) != 1 || unset_symbols(sizing, demand) != 1) continue;
      EACH(term, *demand)
        if (term.degree && !sizing->is_set[term.variables[0]]) {
          sizing->is_set[term.variables[0]] = true;
          PUSH(sizing->state->arena, sizing->ties, (Tie){demand, term.variables[0], (double)term.coefficient});
        }
    }
}

/* 0, unless the busiest tasklet has work only from a little later on, as where subscripts count from 1. */
static double first_value(State *state, const Symbol *symbol) {
  const Site *site = hottest_site(state, state->lifted);
  int at = site && symbol->id ? isl_set_find_dim_by_id(site->tasklet->domain, isl_dim_param, symbol->id) : -1;
  if (at < 0) return 0;
  isl_set *values = isl_set_from_params(isl_set_params(COPY(site->tasklet->domain)));
  int64_t least;
  bool is_bounded =
      val_to_int(isl_set_dim_min_val(isl_set_move_dims(values, isl_dim_set, 0, isl_dim_param, at, 1), 0), &least);
  return is_bounded && least > 0 && least <= FEW ? (double)least : 0;
}

static void add_size(Sizing *sizing, isl_aff *extent, const Poly *poly) {
  Size size = {poly, .pivot = -1};
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++)
      if (term.coefficient > 0 && !sizing->is_set[term.variables[i]] && size.pivot < 0) size.pivot = term.variables[i];
  if (size.pivot < 0) return;
  /* The other symbols of a difference are starts and borders, and those of a product are further factors. */
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++) {
      if (!sizing->is_set[term.variables[i]]) sizing->values[term.variables[i]] = term.degree > 1;
      sizing->is_set[term.variables[i]] = true;
    }
  sizing->sizes[sizing->count++] = size;
  PUSH(sizing->state->arena, sizing->extents, extent);
  tie_symbols(sizing);
}

/* What is left of a loop whose end is a size already, as in step k of an elimination. */
static void add_remainder(Sizing *sizing, AffList extents, isl_aff *extent) {
  const Poly *poly = state_poly(sizing->state, extent);
  EACH(term, *poly) {
    if (term.degree != 1 || sizing->is_set[term.variables[0]] || term.coefficient > 0) continue;
    const Symbol *start = sizing->state->symbols.items[term.variables[0]];
    if (start->kind == SYMBOL_INSPECTED) continue;
    sizing->is_set[start->index] = true;
    /* Nobody starts beyond the end of another loop. */
    EACH(other, extents) {
      const Poly *rest = state_poly(sizing->state, other);
      for (int t = 0; rest && t < rest->count; t++)
        if (rest->items[t].degree == 1 && rest->items[t].variables[0] == start->index && rest->items[t].coefficient < 0)
          PUSH(sizing->state->arena, sizing->demands,
               poly_sub(sizing->state->arena, rest, poly_constant(sizing->state->arena, 1)));
    }
    sizing->sizes[sizing->count++] = (Size){poly, start->index, .earliest = first_value(sizing->state, start)};
    PUSH(sizing->state->arena, sizing->extents, extent);
  }
}

static bool is_plain_arithmetic(const Expr *node) {
  return node->type.kind == TYPE_INTEGER &&
         (node->kind == EXPR_CONSTANT || node->symbol || (node->op >= OP_ADD && node->op <= OP_MUL) ||
          node->op == OP_ICMP || (node->op >= OP_TRUNC && node->op <= OP_SEXT) ||
          (node->op >= OP_SELECT && node->op <= OP_UMAX));
}

/* Sizes are positive, and far from any overflow. */
static double value_of(const Sizing *sizing, const Expr *expr) {
  if (!expr->count) return expr->symbol ? sizing->values[expr->symbol->index] : (double)expr_signed_value(expr);
  double a = value_of(sizing, expr->operands[0]), b = expr->count > 1 ? value_of(sizing, expr->operands[1]) : 0;
  switch (expr->op) {
  case OP_ADD: return a + b;
  case OP_SUB: return a - b;
  case OP_MUL: return a * b;
  case OP_SMIN:
  case OP_UMIN: return fmin(a, b);
  case OP_SMAX:
  case OP_UMAX: return fmax(a, b);
  case OP_ICMP: return (expr->bits & (a < b ? COMPARE_LESS : a > b ? COMPARE_GREATER : COMPARE_EQUAL)) != 0;
  case OP_SELECT:
  case OP_CHOOSE: return a != 0 ? b : value_of(sizing, expr->operands[2]);
  default: return a;
  }
}

static bool is_choice(const Symbol *symbol) {
  return symbol->kind == SYMBOL_DERIVED && !symbol->product && symbol->definition->op >= OP_SELECT &&
         symbol->definition->op <= OP_UMAX;
}

static bool has_open_choice(const Sizing *sizing, const Poly *poly) {
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++)
      if (!sizing->is_set[term.variables[i]] && is_choice(sizing->state->symbols.items[term.variables[i]])) return true;
  return false;
}

static void find_followers(Sizing *sizing) {
  enum { LONGEST = 12 };
  EACH(symbol, sizing->state->symbols) {
    ExprList nodes = is_choice(symbol) && !sizing->is_set[symbol->index] ? expr_nodes(sizing->state, symbol->definition)
                                                                         : (ExprList){0};
    bool follows = nodes.count && nodes.count <= LONGEST;
    EACH(node, nodes) follows &= is_plain_arithmetic(node) && (!node->symbol || sizing->is_set[node->symbol->index]);
    if (follows) PUSH(sizing->state->arena, sizing->followers, symbol);
    sizing->is_set[symbol->index] |= follows;
  }
}

static void add_sizes(Sizing *sizing, AffList extents, bool takes_choices) {
  for (int most = 1; most <= MAX_DEGREE; most++)
    EACH(extent, extents) {
      const Poly *poly = state_poly(sizing->state, extent);
      if (poly && sizing->count < MAX_SIZES && unset_symbols(sizing, poly) <= most &&
          (takes_choices || !has_open_choice(sizing, poly)))
        add_size(sizing, extent, poly);
    }
}

/* A start is taken to be 0, unless the guard demands more of it. */
static void raise_starts(Sizing *sizing) {
  EACH(demand, sizing->demands) {
    Term term = demand->count == 2 ? demand->items[0] : (Term){0};
    if (term.degree != 1 || term.coefficient != 1 || poly_constant_term(demand) >= 0) continue;
    double *value = &sizing->values[term.variables[0]];
    *value = fmax(*value, (double)-poly_constant_term(demand));
  }
}

static void find_sizes(Sizing *sizing) {
  State *state = sizing->state;
  AffList extents = extents_of(state, LOOP_COUNTED);
  sizing->is_set = NEW_ARRAY(state->arena, bool, state->symbols.count + 1);
  sizing->values = NEW_ARRAY(state->arena, double, state->symbols.count + 1);
  /* What an inspector finds is the width of a border. */
  EACH(symbol, state->symbols) sizing->values[symbol->index] = symbol->kind == SYMBOL_INSPECTED ? 1 : UNKNOWN_VALUE;
  add_sizes(sizing, extents, false);
  find_followers(sizing);
  add_sizes(sizing, extents, true);
  EACH(extent, extents) {
    const Poly *poly = state_poly(state, extent);
    if (poly && sizing->count < MAX_SIZES && unset_symbols(sizing, poly) == 1) add_remainder(sizing, extents, extent);
  }
  raise_starts(sizing);
  /* What also bounds a while loop is no mere border, or that loop would never run. */
  extents = extents_of(state, LOOP_WHILE);
  EACH(extent, extents) {
    const Poly *poly = state_poly(state, extent);
    for (int t = 0; poly && t < poly->count; t++) {
      double *value = poly->items[t].degree == 1 ? &sizing->values[poly->items[t].variables[0]] : NULL;
      if (value && poly->items[t].coefficient > 0) *value = fmax(*value, NOMINAL_WHILE_TRIPS);
    }
  }
}

/* An array of a constant shape bounds the loops over it, by a check that their subscripts stay in its rows. */
static void bound_sizes(Sizing *sizing) {
  State *state = sizing->state;
  isl_set *allowed = isl_set_from_params(COPY(state->likely_sizes ? state->likely_sizes : state->context));
  EACH(size, sizing->extents)
    allowed = isl_set_intersect(allowed,
                                isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(isl_aff_add_constant_si(COPY(size), -FEW))));
  EACH(check, state->checks) {
    if (check->kind != CHECK_SYMBOLS) continue;
    isl_set *rest =
        isl_set_coalesce(isl_set_subtract(COPY(allowed), isl_set_from_params(isl_set_params(COPY(check->violation)))));
    bool is_simple = isl_set_n_basic_set(rest) == 1 && !set_is_empty(rest);
    isl_set_free(is_simple ? allowed : rest);
    if (is_simple) allowed = rest;
  }
  for (int k = 0; k < sizing->count; k++) {
    isl_set *values = isl_set_apply(COPY(allowed), isl_map_from_aff(COPY(sizing->extents.items[k])));
    isl_val *most = isl_set_dim_max_val(values, 0);
    bool is_bounded = isl_val_is_int(most) == isl_bool_true && isl_val_cmp_si(most, INT32_MAX) < 0;
    /* Programs mostly fill such an array, but for a border. */
    sizing->sizes[k].most = is_bounded ? isl_val_get_num_si(most) * 7 / 8 : INT64_MAX;
    isl_val_free(most);
  }
  isl_set_free(allowed);
}

static void set_products(Sizing *sizing) {
  EACH(symbol, sizing->state->symbols)
    if (symbol->kind == SYMBOL_DERIVED && symbol->product)
      sizing->values[symbol->index] = poly_value(symbol->product, sizing->values);
}

bool set_sizes(Sizing *sizing, const int64_t *sizes) {
  for (int k = 0; k < sizing->count; k++) {
    double *pivot = &sizing->values[sizing->sizes[k].pivot];
    *pivot = 0;
    double start = poly_value(sizing->sizes[k].poly, sizing->values);
    *pivot = 1;
    double slope = poly_value(sizing->sizes[k].poly, sizing->values) - start;
    *pivot = slope != 0 ? ceil(((double)sizes[k] - start) / slope) : (double)sizes[k];
    if (slope < 0) *pivot = fmax(*pivot, sizing->sizes[k].earliest);
    EACH(symbol, sizing->followers) sizing->values[symbol->index] = value_of(sizing, symbol->definition);
    EACH(tie, sizing->ties) sizing->values[tie.symbol] -= poly_value(tie.poly, sizing->values) / tie.coefficient;
  }
  set_products(sizing);
  EACH(demand, sizing->demands)
    if (poly_value(demand, sizing->values) < 0) return false;
  return true;
}

Sizing choose_sizes(State *state) {
  Sizing sizing = {.state = state};
  find_demands(&sizing);
  find_sizes(&sizing);
  bound_sizes(&sizing);
  return sizing;
}
