/* Groups the uses of a container by the values that pass between them. */
#include "sluice/analysis.h"

static int leader_of(const int *leaders, int user) {
  return leaders[user] == user ? user : leader_of(leaders, leaders[user]);
}

WebList find_webs(State *state, SiteList sites, const Container *container, bool *reads_old) {
  SiteList users = sites_using(state, sites, container, &(int){0});
  int *leaders = NEW_ARRAY(state->arena, int, users.count);
  Web *webs = NEW_ARRAY(state->arena, Web, users.count);
  for (int i = 0; i < users.count; i++) {
    leaders[i] = i;
    webs[i].depth = users.items[i]->tasklet->depth;
  }
  *reads_old = false;
  for (int i = 0; i < users.count; i++) {
    const Site *reader = users.items[i];
    EACH(node, reader->tasklet->nodes) {
      if (!node->memlet || node->memlet->container != container) continue;
      const Flow *flow = flow_into(state, sites, reader, node->memlet);
      *reads_old |= !set_is_empty(flow->unwritten);
      EACH(source, flow->sources) {
        int j = 0;
        while (users.items[j]->tasklet != source.writer) j++;
        int a = leader_of(leaders, i), b = leader_of(leaders, j);
        int shared = MIN(MIN(webs[a].depth, webs[b].depth), sites_common_depth(reader, users.items[j]));
        leaders[MAX(a, b)] = MIN(a, b);
        webs[MIN(a, b)].depth = carrying_depth(source.instances, shared);
      }
    }
  }
  WebList found = {0};
  for (int i = 0; i < users.count; i++) PUSH(state->arena, webs[leader_of(leaders, i)].users, users.items[i]);
  for (int i = 0; i < users.count; i++)
    if (leaders[i] == i) PUSH(state->arena, found, webs[i]);
  return found;
}

static void prepend_counters(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts,
                             void *count) {
  for (int d = 0; d < *(int *)count; d++)
    subscripts[d].affine = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, tasklet->depth, d)));
  memcpy(subscripts + *(int *)count, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
}

const Scope *expand_uses(State *state, const Scope *scope, const Container *old, const Container *expanded) {
  return replace_container(state, scope, old, expanded, prepend_counters, &(int){expanded->rank - old->rank});
}
