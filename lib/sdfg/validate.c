/* The invariants that every pass may rely on, and must keep. */
#include "sluice/sdfg.h"

static bool has_depth(isl_pw_aff *index, int depth) { return index && isl_pw_aff_dim(index, isl_dim_in) == depth; }

static const char *validate_memlet(const Memlet *memlet, const Tasklet *tasklet) {
  for (int d = 0; d < memlet->container->rank; d++) {
    Subscript subscript = memlet->subscripts[d];
    if (!has_depth(subscript.affine, tasklet->depth)) return "a subscript has the wrong depth";
    if (subscript.computed && !type_equal(subscript.computed->type, INDEX_TYPE)) return "a subscript is no index";
    isl_set *defined = isl_pw_aff_domain(COPY(subscript.affine));
    bool is_total = isl_set_is_subset(tasklet->domain, defined) != isl_bool_false;
    isl_set_free(defined);
    if (!is_total) return "a subscript is undefined on part of its domain";
  }
  return NULL;
}

static const char *validate_node(const Expr *node, const Tasklet *tasklet) {
  if (node->kind == EXPR_INDEX && !has_depth(node->index, tasklet->depth)) return "an index has the wrong depth";
  if (node->memlet) return validate_memlet(node->memlet, tasklet);
  bool is_binary = node->op && node->op <= OP_FCMP && node->op != OP_PTRADD;
  if (is_binary && (node->count != 2 || !type_equal(node->operands[0]->type, node->operands[1]->type)))
    return "operands differ in type";
  return NULL;
}

static const char *validate_tasklet(const Tasklet *tasklet, int depth, bool is_in_while) {
  if (tasklet->depth != depth) return "a tasklet's domain does not match its loops";
  if (tasklet->may_be_cut != is_in_while) return "a tasklet has left or entered a while loop";
  if (!tasklet->write && (!is_in_while || tasklet->value)) return "an exit is malformed";
  if (tasklet->predicate && !type_equal(tasklet->predicate->type, BOOL_TYPE)) return "a predicate is no bool";
  if (tasklet->write && (!tasklet->value || !type_equal(tasklet->value->type, tasklet->write->container->type)))
    return "a value does not have the type of its container";
  if (!is_in_while && isl_set_is_bounded(tasklet->domain) == isl_bool_false) return "a domain is unbounded";
  const char *problem = tasklet->write ? validate_memlet(tasklet->write, tasklet) : NULL;
  EACH(node, tasklet->nodes)
    if (!problem) problem = validate_node(node, tasklet);
  return problem;
}

static const char *validate_lanes(const Scope *loop) {
  const Scope *child = loop->children.items[0];
  bool is_vector_inside = loop->loop == LOOP_UNROLLED && child->kind == SCOPE_LOOP && child->loop == LOOP_VECTOR;
  if (loop->children.count != 1 || (child->kind != SCOPE_TASKLET && !is_vector_inside))
    return "lanes hold more than one tasklet";
  const Tasklet *tasklet = is_vector_inside ? child->children.items[0]->tasklet : child->tasklet;
  int64_t low, high;
  if (tasklet && set_constant_bounds(tasklet->domain, loop->depth, &low, &high) && (low < 0 || high >= loop->lanes))
    return "lanes are out of range";
  return NULL;
}

static const char *validate_scope(const Scope *scope, int depth, bool is_in_while) {
  if (scope->depth != depth || depth > MAX_DEPTH) return "a scope has the wrong depth";
  if (scope->kind == SCOPE_TASKLET) return validate_tasklet(scope->tasklet, depth, is_in_while);
  if (!scope->children.count) return "a scope is empty";
  bool is_loop = scope->kind == SCOPE_LOOP;
  const char *problem = scope_is_lanes(scope) ? validate_lanes(scope) : NULL;
  EACH(child, scope->children) {
    if (child->kind == SCOPE_SEQUENCE) return "sequences are nested";
    if (!problem)
      problem = validate_scope(child, depth + is_loop, is_in_while || (is_loop && scope->loop == LOOP_WHILE));
  }
  return problem;
}

const char *state_validate(State *state) { return state->root ? validate_scope(state->root, 0, false) : NULL; }
