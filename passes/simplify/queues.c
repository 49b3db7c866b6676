/* Gives the elements of a queue the places of the iterations that make them. Fortran's WHERE passes its values so:
 *
 *   n = 0; for i: if (m[i]) t[n++] = f(i);             for i: if (m[i]) t[i] = f(i);
 *   k = 0; for i: if (m[i]) a[i] = t[k++];      =>     for i: if (m[i]) a[i] = t[i];
 *
 * Both nests take the same iterations in the same order, so each takes out what its twin put in. */
#include "sluice/passes.h"

/* One end of a queue: a tasklet whose last subscript counts the instances that have run before it. */
typedef struct {
  const Site *user, *start, *step;
  const Memlet *element;
  int depth; /* Of the nest. */
} End;

static int position_of(SiteList sites, const Site *site) {
  int position = 0;
  while (sites.items[position] != site) position++;
  return position;
}

static bool counts_instances(State *state, SiteList sites, const End *end, const Expr *count) {
  const Tasklet *user = end->user->tasklet, *start = end->start->tasklet, *step = end->step->tasklet;
  int depth = end->depth;
  if (!tasklet_writes(start, count->memlet->container) || !tasklet_always_runs(start) ||
      start->value->kind != EXPR_CONSTANT || depth >= user->depth || sites_common_depth(end->start, end->user) != depth)
    return false;
  if (step->write != count->memlet || step->predicate != user->predicate || step->may_be_cut ||
      step->value != expr_binary(state, OP_ADD, count, expr_constant(state, count->type, 1)) ||
      step->depth != user->depth || sites_common_depth(end->user, end->step) != user->depth ||
      memlet_dims(state, count->memlet) >> depth || !memlet_is_affine(count->memlet))
    return false;
  return position_of(sites, end->start) < position_of(sites, end->user) && set_is_equal(step->domain, user->domain) &&
         expr_at_depth(state, expr_read(state, start->write), depth, user->depth) == count &&
         set_is_subset(KEEP(state->arena, set_at_depth(COPY(user->domain), depth)), start->domain);
}

typedef struct {
  const Memlet *element;
  const Container *dense;
  int depth;
} Exchange;

static const Memlet *exchange_element(Rewrite *rewrite, const Memlet *memlet) {
  const Exchange *exchange = rewrite->user;
  return memlet == exchange->element ? memlet_of_counters(rewrite->state, exchange->dense, exchange->depth, NULL)
                                     : memlet;
}

static bool find_end(State *state, SiteList sites, const Site *site, const Container *queue, End *end) {
  const Tasklet *user = site->tasklet;
  MemletList memlets = memlets_of(state, user, queue);
  const Memlet *element = memlets.items[0];
  const Expr *count = element->subscripts[queue->rank - 1].computed;
  if (!user->predicate || user->may_be_cut || !count || !count->memlet || !count->memlet->container->is_value ||
      count->type.bits != 64)
    return false;
  EACH(memlet, memlets)
    if (memlet != element) return false;
  SiteList users = sites_using(state, sites, count->memlet->container, &(int){0});
  if (users.count != 3 || users.items[1] != site) return false;
  *end = (End){site, users.items[0], users.items[2], element, users.items[0]->tasklet->depth};
  for (int d = 0; d < queue->rank; d++) {
    if (d < queue->rank - 1 && element->subscripts[d].computed) return false;
    for (int dim = end->depth; dim < user->depth; dim++)
      if (pw_aff_uses_dim(element->subscripts[d].affine, dim)) return false;
  }
  return counts_instances(state, sites, end, count);
}

/* Whether nothing from the first nest to the end of the second changes what the condition reads. */
static bool keeps_condition(State *state, SiteList sites, const End *in, const End *out) {
  ExprList nodes = expr_nodes(state, in->user->tasklet->predicate);
  bool has_begun = false;
  int last = position_of(sites, out->user);
  for (int i = 0; i < sites.count; i++) {
    const Site *site = sites.items[i];
    has_begun |= sites_common_depth(site, in->user) > in->depth;
    if (i > last && sites_common_depth(site, out->user) <= in->depth) break;
    const Container *written = has_begun && site->tasklet->write ? site->tasklet->write->container : NULL;
    EACH(node, nodes)
      if (written && node->memlet && node->memlet->container == written) return false;
  }
  return true;
}

static bool are_twins(State *state, SiteList sites, const End *in, const End *out) {
  const Tasklet *writer = in->user->tasklet, *reader = out->user->tasklet;
  if (in->depth != out->depth || sites_common_depth(in->user, out->user) != in->depth ||
      writer->predicate != reader->predicate || writer->depth != reader->depth ||
      in->start->tasklet->value != out->start->tasklet->value || !set_is_equal(writer->domain, reader->domain))
    return false;
  for (int d = 0; d < in->element->container->rank; d++)
    if (isl_pw_aff_is_equal(in->element->subscripts[d].affine, out->element->subscripts[d].affine) != isl_bool_true)
      return false;
  return keeps_condition(state, sites, in, out);
}

static void place_elements(State *state, const Container *queue) {
  SiteList sites = scope_sites(state, state->root), users = sites_using(state, sites, queue, &(int){0});
  End ends[2];
  if (users.count != 2 || !tasklet_writes(users.items[0]->tasklet, queue) ||
      tasklet_reads(users.items[0]->tasklet, queue) || tasklet_writes(users.items[1]->tasklet, queue) ||
      users.items[0]->tasklet->depth > MAX_RANK - 2 || !find_end(state, sites, users.items[0], queue, &ends[0]) ||
      !find_end(state, sites, users.items[1], queue, &ends[1]) || !are_twins(state, sites, &ends[0], &ends[1]))
    return;
  int depth = users.items[0]->tasklet->depth;
  Container *dense = state_clone_container(state, queue, depth);
  memset((void *)dense->extent, 0, sizeof dense->extent);
  dense->source_rank = depth - ends[0].depth;
  const Scope *root = state->root;
  for (int i = 0; i < 2; i++) {
    const Tasklet *user = ends[i].user->tasklet;
    Rewrite rewrite = {state, &(Exchange){ends[i].element, dense, depth}, .memlet = exchange_element};
    Tasklet model = *tasklet_rewrite(&rewrite, user);
    if (tasklet_reads(&model, ends[i].step->tasklet->write->container)) return;
    root = scope_replace_tasklet(state, root, user, scope_tasklet(state, tasklet_create(state, model)));
    root = scope_replace_tasklet(state, root, ends[i].start->tasklet, NULL);
    root = scope_replace_tasklet(state, root, ends[i].step->tasklet, NULL);
  }
  state->root = root;
}

void dissolve_queues(State *state) {
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && !container->is_value && container->rank)
      place_elements(state, container);
}
