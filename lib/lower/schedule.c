/* The scope tree as an isl schedule tree, and that as an isl AST. */
#include "emitter.h"
#include "sluice/gang.h"
#include "sluice/threads.h"

#include <isl/ast_build.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>

typedef struct {
  State *state;
  int statements;
  const GangPlan *gang; /* That of a loop around the scope that is being translated. */
  Table overlaps;       /* From loops to the iterations that get a loop of their own. */
} Translator;

static __isl_give isl_schedule *statement_schedule(Translator *translator, const Scope *statement) {
  State *state = translator->state;
  const Tasklet *tasklet = scope_tasklets(state, statement).items[0];
  isl_id *id = isl_id_alloc(state->isl, arena_format(state->arena, "S%d", translator->statements++), (void *)statement);
  isl_set *domain = translator->gang ? gang_domain(translator->gang, tasklet) : COPY(tasklet->domain);
  domain = isl_set_align_params(set_at_depth(domain, statement->depth), isl_set_get_space(state->context));
  /* A tile in which no row has work does nothing, and is not worth a division to avoid. */
  if (statement->kind == SCOPE_LOOP) domain = isl_set_remove_divs(domain);
  return isl_schedule_from_domain(isl_union_set_from_set(isl_set_set_tuple_id(domain, id)));
}

typedef struct {
  int dim;
  isl_union_pw_aff *counter;
} CounterCollector;

static isl_stat add_counter(isl_set *domain, void *user) {
  CounterCollector *collector = user;
  collector->counter = isl_union_pw_aff_add_pw_aff(
      collector->counter, isl_pw_aff_from_aff(aff_dim(isl_set_get_space(domain), collector->dim)));
  isl_set_free(domain);
  return isl_stat_ok;
}

/* Whether some statements run in one iteration only, as at the ends of a stencil. Left inside, they mask the others. */
static bool has_end_statements(State *state, const Scope *loop) {
  enum { MOST_STATEMENTS = 24 };
  int ends = 0;
  if (loop->children.count > MOST_STATEMENTS || loop->trips <= TINY_LOOP) return false;
  EACH(child, loop->children) ends += tasklet_has_fixed_dim(child->tasklet, loop->depth);
  return ends && ends < loop->children.count && !has_tangled_conditions(state, loop);
}

/* The different ranges of a vector loop's statements, as after a fusion. The shorter ones would run under masks. */
static SetList ranges_in(State *state, const Scope *loop) {
  enum { MOST_STATEMENTS = 24 };
  SetList ranges = {0};
  if (loop->children.count > MOST_STATEMENTS || loop->trips <= TINY_LOOP) return ranges;
  EACH(child, loop->children) {
    isl_set *range = KEEP(state->arena, isl_set_drop_constraints_not_involving_dims(COPY(child->tasklet->domain),
                                                                                    isl_dim_set, loop->depth, 1));
    bool is_new = true;
    EACH(old, ranges) is_new = is_new && isl_set_plain_is_equal(old, range) != isl_bool_true;
    if (is_new) PUSH(state->arena, ranges, range);
  }
  return ranges.count > 1 && loop_vectorizes(state, loop) ? ranges : (SetList){0};
}

static const Scope *marked_loop(State *state, isl_schedule_node *node) {
  bool is_mark = isl_schedule_node_get_type(node) == isl_schedule_node_mark;
  return is_mark ? isl_id_get_user(KEEP(state->arena, isl_schedule_node_mark_get_id(node))) : NULL;
}

/* Gives the iterations that lie in all the ranges a loop of their own. That refers to the loops around it, so it must
 * wait until the tree has those. */
static __isl_give isl_schedule_node *isolate_overlap(__isl_take isl_schedule_node *node, void *user) {
  Translator *translator = user;
  const Scope *loop = marked_loop(translator->state, node);
  isl_set *overlap = loop ? table_get(&translator->overlaps, loop) : NULL;
  if (!overlap) return node;
  isl_map *by_outer = isl_map_move_dims(isl_map_from_domain(COPY(overlap)), isl_dim_out, 0, isl_dim_in, loop->depth, 1);
  isl_set *option = isl_set_set_tuple_name(isl_map_wrap(by_outer), "isolate");
  node = isl_schedule_node_band_set_ast_build_options(isl_schedule_node_child(node, 0), isl_union_set_from_set(option));
  return isl_schedule_node_parent(isl_schedule_node_band_member_set_ast_loop_type(node, 0, isl_ast_loop_atomic));
}

/* Only an innermost loop is worth several copies, which free it of conditions. */
static __isl_give isl_schedule_node *choose_copies(Translator *translator, __isl_take isl_schedule_node *band,
                                                   const Scope *loop) {
  State *state = translator->state;
  bool is_leaf = true, is_ragged = false;
  EACH(child, loop->children) {
    is_leaf &= child->kind == SCOPE_TASKLET;
    is_ragged |= child->tasklet && loop->children.count > 1 && isl_set_n_basic_set(child->tasklet->domain) > 1;
  }
  if (!is_leaf || loop->loop == LOOP_WHILE || loop->gang || has_tangled_conditions(state, loop))
    return isl_schedule_node_band_member_set_ast_loop_type(band, 0, isl_ast_loop_atomic);
  if (loop->is_threaded) return band;
  bool is_separated = is_ragged || has_end_statements(state, loop);
  SetList ranges = is_separated ? (SetList){0} : ranges_in(state, loop);
  if (is_separated || ranges.count == 2)
    return isl_schedule_node_band_member_set_ast_loop_type(band, 0, isl_ast_loop_separate);
  if (!ranges.count || translator->gang) return band;
  isl_set *overlap = state_universe(state, loop->depth + 1);
  EACH(range, ranges) overlap = isl_set_intersect(overlap, COPY(range));
  table_put(state->arena, &translator->overlaps, loop, KEEP(state->arena, overlap));
  return band;
}

static __isl_give isl_schedule *scope_schedule(Translator *translator, const Scope *scope) {
  if (scope->kind == SCOPE_TASKLET || scope_is_lanes(scope)) return statement_schedule(translator, scope);
  isl_schedule *schedule = NULL;
  if (scope->gang) translator->gang = plan_gang(translator->state, scope);
  EACH(child, scope->children) {
    isl_schedule *own = scope_schedule(translator, child);
    schedule = child == scope->children.items[0] ? own : isl_schedule_sequence(schedule, own);
  }
  if (scope->gang) translator->gang = NULL;
  if (scope->kind == SCOPE_SEQUENCE || !schedule) return schedule;
  isl_union_set *domain = isl_schedule_get_domain(schedule);
  CounterCollector collector = {scope->depth, isl_union_pw_aff_empty(isl_union_set_get_space(domain))};
  isl_union_set_foreach_set(domain, add_counter, &collector);
  bool has_instances = isl_union_set_n_set(domain) > 0;
  isl_union_set_free(domain);
  if (!has_instances) {
    isl_union_pw_aff_free(collector.counter);
    return schedule;
  }
  schedule =
      isl_schedule_insert_partial_schedule(schedule, isl_multi_union_pw_aff_from_union_pw_aff(collector.counter));
  isl_schedule_node *band = isl_schedule_node_child(isl_schedule_get_root(schedule), 0);
  isl_schedule_free(schedule);
  band = choose_copies(translator, band, scope);
  band = isl_schedule_node_insert_mark(band, isl_id_alloc(translator->state->isl, "loop", (void *)scope));
  schedule = isl_schedule_node_get_schedule(band);
  isl_schedule_node_free(band);
  return schedule;
}

/* isl may test inside a loop whether it has any instances. A loop without a bound would then never meet its exits, so
 * a guard node keeps that test outside. */
static __isl_give isl_schedule_node *guard_while_loop(__isl_take isl_schedule_node *node, void *user) {
  State *state = user;
  const Scope *loop = marked_loop(state, node);
  if (!loop || loop->loop != LOOP_WHILE) return node;
  isl_set *entered = isl_set_empty(state_space(state, loop->depth));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) entered = isl_set_union(entered, set_at_depth(COPY(tasklet->domain), loop->depth));
  return isl_schedule_node_insert_guard(node, isl_set_coalesce(entered));
}

isl_ast_node *generate_ast(State *state, const Scope *root, isl_set *context, Value *iterators) {
  isl_options_set_ast_build_scale_strides(state->isl, false);
  isl_options_set_ast_build_detect_min_max(state->isl, true);
  /* A thread or a lane must get whole iterations, so isl may not peel off some of the statements of one. */
  isl_options_set_ast_build_group_coscheduled(state->isl, holds_threads(root) || holds_gang(root));
  isl_id_list *names = isl_id_list_alloc(state->isl, MAX_DEPTH);
  for (int d = 0; d < MAX_DEPTH; d++)
    names =
        isl_id_list_add(names, isl_id_alloc(state->isl, arena_format(state->arena, "#%d", d), (void *)&iterators[d]));
  isl_ast_build *build = isl_ast_build_set_iterators(isl_ast_build_from_context(COPY(context)), names);
  Translator translator = {.state = state};
  isl_schedule *schedule = scope_schedule(&translator, root);
  if (translator.overlaps.count)
    schedule = isl_schedule_map_schedule_node_bottom_up(schedule, isolate_overlap, &translator);
  schedule = isl_schedule_map_schedule_node_bottom_up(schedule, guard_while_loop, state);
  isl_ast_node *ast = isl_ast_build_node_from_schedule(build, schedule);
  isl_ast_build_free(build);
  return ast;
}
