/* Seeded random nests with small constant bounds, as text, and the trace of their accesses. The trace comes from plain
 * loops, so it is an answer that owes nothing to isl. */
#ifndef SLUICE_UNITTESTS_NESTS_H
#define SLUICE_UNITTESTS_NESTS_H

#include "graphs.h"

enum { NEST_DEPTH = 3, ARRAYS = 2, READS = 2, TRIPS = 4 };

/* constant + sum of factor * counter */
typedef struct {
  int constant, factors[NEST_DEPTH];
} Linear;

typedef struct {
  int array;
  Linear subscripts[2];
} Reference;

/* A loop over [0, TRIPS), or up to the counter around it; or else a statement that runs where `condition` >= 0. */
typedef struct Node {
  VEC(struct Node *) body;
  bool is_triangular, is_conditional;
  int statement, depth;
  Linear condition;
  Reference references[1 + READS]; /* The write is first. */
} Node;

/* One run of a statement. */
typedef struct {
  const Node *node;
  int counters[NEST_DEPTH];
  int elements[1 + READS][3]; /* The array and the subscripts. */
} Event;

typedef struct {
  Arena *arena;
  uint64_t *seed;
  Text text;
  VEC(Node *) statements;
  VEC(Event) trace;
  Node top;
} Nest;

static inline int linear_value(Linear linear, const int *counters) {
  int value = linear.constant;
  for (int d = 0; d < NEST_DEPTH; d++) value += linear.factors[d] * counters[d];
  return value;
}

static inline Linear random_linear(Nest *nest, int depth, int least, int most) {
  static const int factors[] = {0, 0, 0, 1, 1, 1, -1, 2};
  Linear linear = {.constant = random_between(nest->seed, least, most)};
  text_add(&nest->text, "%d", linear.constant);
  for (int d = 0; d < depth; d++) {
    linear.factors[d] = factors[random_between(nest->seed, 0, LENGTH(factors) - 1)];
    text_add(&nest->text, " %c %d*i%d", linear.factors[d] < 0 ? '-' : '+', MAX(linear.factors[d], -linear.factors[d]),
             d);
  }
  return linear;
}

static inline void random_statement(Nest *nest, Node *node) {
  node->statement = nest->statements.count;
  PUSH(nest->arena, nest->statements, node);
  node->is_conditional = !random_between(nest->seed, 0, 5);
  text_add(&nest->text, "%s", node->is_conditional ? "if (c) " : "");
  for (int r = 0; r <= READS; r++) {
    Reference *reference = &node->references[r];
    reference->array = random_between(nest->seed, 0, ARRAYS - 1);
    text_add(&nest->text, "%s%c[", r == 0 ? "" : r == 1 ? " = " : " - ", 'a' + reference->array);
    for (int d = 0; d < 2; d++) {
      reference->subscripts[d] = random_linear(nest, node->depth, 0, 1);
      text_add(&nest->text, "%s", d ? "]" : ", ");
    }
  }
  /* It holds at the origin, so the statement runs. */
  text_add(&nest->text, "  where ");
  node->condition = random_linear(nest, node->depth, 0, 2);
  text_add(&nest->text, " >= 0\n");
}

static inline void random_body(Nest *nest, Node *loop, int depth) {
  for (int count = random_between(nest->seed, 1, 2); count; count--) {
    Node *node = NEW(nest->arena, Node);
    node->depth = depth;
    PUSH(nest->arena, loop->body, node);
    text_add(&nest->text, "%*s", 2 + 2 * depth, "");
    if (depth == NEST_DEPTH || random_between(nest->seed, 0, 2) < depth) {
      random_statement(nest, node);
      continue;
    }
    node->is_triangular = depth && !random_between(nest->seed, 0, 2);
    text_add(&nest->text, node->is_triangular ? "loop i%d = 0:i%d + 1\n" : "loop i%d = 0:%d\n", depth,
             node->is_triangular ? depth - 1 : TRIPS);
    random_body(nest, node, depth + 1);
  }
}

static inline void run_statement(Nest *nest, Event event) {
  const Node *node = event.node;
  if (linear_value(node->condition, event.counters) < 0) return;
  for (int r = 0; r <= READS; r++) {
    event.elements[r][0] = node->references[r].array;
    for (int d = 0; d < 2; d++)
      event.elements[r][1 + d] = linear_value(node->references[r].subscripts[d], event.counters);
  }
  PUSH(nest->arena, nest->trace, event);
}

static inline void run_body(Nest *nest, const Node *loop, Event outer) {
  EACH(node, loop->body) {
    Event event = outer;
    event.node = node;
    if (!node->body.count) run_statement(nest, event);
    int trips = !node->body.count ? 0 : node->is_triangular ? event.counters[node->depth - 1] + 1 : TRIPS;
    for (int i = 0; i < trips; i++) {
      event.counters[node->depth] = i;
      run_body(nest, node, event);
    }
  }
}

static inline Nest *random_nest(Arena *arena, uint64_t *seed) {
  Nest *nest = NEW(arena, Nest);
  nest->arena = nest->text.arena = arena;
  nest->seed = seed;
  text_add(&nest->text, "  symbols c: bool\n  transient a: double[][]\n  array b: double[][]\n");
  random_body(nest, &nest->top, 0);
  run_body(nest, &nest->top, (Event){0});
  return nest;
}

static inline bool is_same_element(const Event *a, int in_a, const Event *b, int in_b) {
  return !memcmp(a->elements[in_a], b->elements[in_b], sizeof a->elements[in_a]);
}

#endif
