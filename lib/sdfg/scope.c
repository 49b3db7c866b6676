/* The scope tree: construction, rewriting and queries. */
#include "sluice/sdfg.h"

static const Scope *store(State *state, Scope scope) { return arena_copy(state->arena, &scope, sizeof scope); }

const Scope *scope_tasklet(State *state, const Tasklet *tasklet) {
  if (!tasklet) return NULL;
  return store(state, (Scope){SCOPE_TASKLET, tasklet, .depth = tasklet->depth, .location = tasklet->location});
}

ScopeList scope_items(State *state, const Scope *scope) {
  ScopeList items = {0};
  if (scope && scope->kind != SCOPE_SEQUENCE) PUSH(state->arena, items, scope);
  if (scope && scope->kind == SCOPE_SEQUENCE)
    EACH(child, scope->children) PUSH(state->arena, items, child);
  return items;
}

const Scope *scope_sequence(State *state, ScopeList children) {
  ScopeList flat = {0};
  EACH(child, children) {
    ScopeList items = scope_items(state, child);
    EACH(item, items) PUSH(state->arena, flat, item);
  }
  if (flat.count <= 1) return flat.count ? flat.items[0] : NULL;
  const Scope *first = flat.items[0];
  return store(state, (Scope){SCOPE_SEQUENCE, .children = flat, .depth = first->depth, .location = first->location});
}

const Scope *scope_pair(State *state, const Scope *first, const Scope *second) {
  return scope_sequence(state, (ScopeList){(const Scope *[]){first, second}, 2, 2});
}

const Scope *scope_loop(State *state, const Scope *model, int depth, const Scope *body) {
  if (!body) return NULL;
  Scope loop = *model;
  loop.kind = SCOPE_LOOP;
  loop.depth = depth;
  loop.children = scope_items(state, body);
  return store(state, loop);
}

const Scope *scope_body(State *state, const Scope *scope) { return scope_sequence(state, scope->children); }

const Scope *scope_with_children(State *state, const Scope *scope, ScopeList children) {
  bool same = children.count == scope->children.count;
  for (int i = 0; same && i < children.count; i++) same = children.items[i] == scope->children.items[i];
  if (same) return scope;
  const Scope *body = scope_sequence(state, children);
  return scope->kind == SCOPE_LOOP ? scope_loop(state, scope, scope->depth, body) : body;
}

const Scope *scope_map(State *state, const Scope *scope, int shift, TaskletMapper mapper, void *user) {
  if (!scope) return NULL;
  if (scope->kind == SCOPE_TASKLET) {
    const Scope *result = mapper(state, scope->tasklet, user);
    return result && result->tasklet == scope->tasklet ? scope : result;
  }
  ScopeList children = {0};
  EACH(child, scope->children) PUSH(state->arena, children, scope_map(state, child, shift, mapper, user));
  if (!shift || scope->kind == SCOPE_SEQUENCE) return scope_with_children(state, scope, children);
  return scope_loop(state, scope, scope->depth + shift, scope_sequence(state, children));
}

static const Scope *replace(State *state, const Scope *scope, const void *old, const Scope *replacement) {
  if (!scope) return NULL;
  if (scope == old || scope->tasklet == old) return replacement;
  ScopeList children = {0};
  EACH(child, scope->children) PUSH(state->arena, children, replace(state, child, old, replacement));
  return scope_with_children(state, scope, children);
}

const Scope *scope_replace(State *state, const Scope *scope, const Scope *old, const Scope *replacement) {
  return replace(state, scope, old, replacement);
}

const Scope *scope_replace_tasklet(State *state, const Scope *scope, const Tasklet *old, const Scope *replacement) {
  return replace(state, scope, old, replacement);
}

static const Scope *keep_listed(State *state, const Tasklet *tasklet, void *kept) {
  return table_get(kept, tasklet) ? scope_tasklet(state, tasklet) : NULL;
}

const Scope *scope_filter(State *state, const Scope *scope, const Table *kept) {
  return scope_map(state, scope, 0, keep_listed, (void *)kept);
}

const Scope *scope_map_loops(State *state, const Scope *scope, LoopMapper visit) {
  if (!scope) return NULL;
  ScopeList children = {0};
  EACH(child, scope->children) PUSH(state->arena, children, scope_map_loops(state, child, visit));
  const Scope *result = scope_with_children(state, scope, children);
  return result && scope->kind == SCOPE_LOOP ? visit(state, result) : result;
}

static void collect_sites(Arena *arena, const Scope *scope, Site site, SiteList *sites) {
  if (scope->kind == SCOPE_TASKLET) {
    site.tasklet = scope->tasklet;
    PUSH(arena, *sites, arena_copy(arena, &site, sizeof site));
    return;
  }
  bool is_loop = scope->kind == SCOPE_LOOP;
  if (is_loop) site.loops[scope->depth] = scope;
  for (int i = 0; i < scope->children.count; i++) {
    site.position[scope->depth + is_loop] = i;
    collect_sites(arena, scope->children.items[i], site, sites);
  }
}

SiteList scope_sites(State *state, const Scope *scope) {
  SiteList sites = {0};
  if (scope) collect_sites(state->arena, scope, (Site){0}, &sites);
  return sites;
}

int sites_common_depth(const Site *a, const Site *b) {
  int depth = 0;
  while (depth < a->tasklet->depth && depth < b->tasklet->depth && a->position[depth] == b->position[depth]) depth++;
  return depth;
}

static void collect_scopes(Arena *arena, const Scope *scope, ScopeKind kind, ScopeList *found) {
  if (!scope) return;
  if (scope->kind == kind) PUSH(arena, *found, scope);
  EACH(child, scope->children) collect_scopes(arena, child, kind, found);
}

TaskletList scope_tasklets(State *state, const Scope *scope) {
  ScopeList leaves = {0};
  collect_scopes(state->arena, scope, SCOPE_TASKLET, &leaves);
  TaskletList tasklets = {0};
  EACH(leaf, leaves) PUSH(state->arena, tasklets, leaf->tasklet);
  return tasklets;
}

ScopeList scope_loops(State *state, const Scope *scope) {
  ScopeList loops = {0};
  collect_scopes(state->arena, scope, SCOPE_LOOP, &loops);
  return loops;
}

ContainerList scope_containers(State *state, const Scope *scope) {
  Arena *arena = state->arena;
  ContainerList containers = {0};
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    EACH(node, tasklet->nodes)
      if (node->memlet && table_add(arena, &seen, node->memlet->container))
        PUSH(arena, containers, node->memlet->container);
    if (tasklet->write && table_add(arena, &seen, tasklet->write->container))
      PUSH(arena, containers, tasklet->write->container);
  }
  return containers;
}

static bool any_tasklet(const Scope *scope, bool (*test)(const Tasklet *, const Container *),
                        const Container *container) {
  if (!scope) return false;
  EACH(child, scope->children)
    if (any_tasklet(child, test, container)) return true;
  return scope->tasklet && test(scope->tasklet, container);
}

bool scope_reads(const Scope *scope, const Container *container) {
  return any_tasklet(scope, tasklet_reads, container);
}

bool scope_writes(const Scope *scope, const Container *container) {
  return any_tasklet(scope, tasklet_writes, container);
}

bool scope_uses(const Scope *scope, const Container *container) {
  return scope_writes(scope, container) || scope_reads(scope, container);
}

bool scope_is_innermost(const Scope *loop) {
  EACH(child, loop->children)
    if (child->kind != SCOPE_TASKLET) return false;
  return loop->kind == SCOPE_LOOP;
}

bool scope_is_lanes(const Scope *scope) {
  return scope->kind == SCOPE_LOOP && (scope->loop == LOOP_UNROLLED || scope->loop == LOOP_VECTOR);
}

const char *loop_label(State *state, const Scope *root, const Scope *loop) {
  int number = 1;
  ScopeList loops = scope_loops(state, root);
  for (int i = 0; i < loops.count && loops.items[i] != loop; i++) number += !strcmp(loops.items[i]->name, loop->name);
  return number == 1 ? loop->name : arena_format(state->arena, "%s.%d", loop->name, number);
}

typedef struct {
  int outer, inner;
} Exchange;

static const Scope *exchange_dims(State *state, const Tasklet *tasklet, void *user) {
  const Exchange *exchange = user;
  int depth = tasklet->depth;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth);
  to_old = isl_multi_aff_set_at(to_old, exchange->outer, state_counter(state, depth, exchange->inner));
  to_old = isl_multi_aff_set_at(to_old, exchange->inner, state_counter(state, depth, exchange->outer));
  return scope_tasklet(state, tasklet_reindex(state, tasklet, to_old, NULL));
}

const Scope *scope_exchange_dims(State *state, const Scope *scope, int outer, int inner) {
  return scope_map(state, scope, 0, exchange_dims, &(Exchange){outer, inner});
}
