/* The analyses against brute force: each answer for a random nest must be what its trace shows. */
#include "nests.h"
#include "sluice/analysis_verify.h"

enum { ROUNDS = 60 };

/* A nest, and its graph. */
typedef struct {
  Arena *arena;
  Nest *nest;
  State *state;
  SiteList sites;
  int yes, no; /* How often the property was seen to hold, and not to; both must happen. */
} Case;

static void on_random_nests(void (*check)(Case *), uint64_t seed) {
  Case own = {0};
  for (int round = 0; round < ROUNDS; round++) {
    own.arena = arena_create();
    own.nest = random_nest(own.arena, &seed);
    own.state = state_from(model_state(own.arena), own.nest->text.data);
    own.sites = scope_sites(own.state, own.state->root);
    assert_int_equal(own.sites.count, own.nest->statements.count);
    check(&own);
    assert_false(budget_failed(own.state->isl));
    arena_destroy(own.arena);
  }
  assert_in_range(own.yes, 10, INT32_MAX);
  assert_in_range(own.no, 10, INT32_MAX);
}

static void require(Case *own, bool holds, const char *what) {
  if (!holds) fail_msg("%s, in\n%s", what, own->nest->text.data);
}

static bool tally(Case *own, bool answer) {
  ++*(answer ? &own->yes : &own->no);
  return answer;
}

/* ---- Comparing sets of points ---- */

static __isl_give isl_set *point_of(State *state, const int *coordinates, int count) {
  isl_set *point = state_universe(state, count);
  for (int d = 0; d < count; d++) point = isl_set_fix_si(point, isl_dim_set, d, coordinates[d]);
  return point;
}

typedef struct {
  int coordinates[2 * NEST_DEPTH];
} Point;

typedef VEC(Point) PointList;

/* `second` may be null. */
static Point point_at(const Event *first, const Event *second) {
  Point point = {0};
  for (int d = 0; d < first->node->depth; d++) point.coordinates[d] = first->counters[d];
  for (int d = 0; second && d < second->node->depth; d++)
    point.coordinates[first->node->depth + d] = second->counters[d];
  return point;
}

/* Whether the set, which is null if empty, holds just these different points. */
static bool holds_exactly(Case *own, __isl_take isl_set *set, PointList points) {
  if (!set) return !points.count;
  KEEP(own->arena, set);
  int64_t count;
  isl_set *plain = KEEP(own->arena, isl_set_project_out_all_params(COPY(set)));
  if (!val_to_int(isl_set_count_val(plain), &count) || count != points.count) return false;
  EACH(point, points)
    if (!set_is_subset(KEEP(own->arena, point_of(own->state, point.coordinates, set_depth(set))), set)) return false;
  return true;
}

static __isl_give isl_set *pairs_of(__isl_take isl_map *map) { return map ? isl_set_flatten(isl_map_wrap(map)) : NULL; }

/* ---- Domains and the text form ---- */

static void check_domains(Case *own) {
  Text printed = {.arena = own->arena};
  print_state(&printed, own->state, own->state->root, 2);
  budget_limit(own->state->isl, UINT32_MAX);
  own->state = state_from(own->state, printed.data);
  own->sites = scope_sites(own->state, own->state->root);
  require(own, own->sites.count == own->nest->statements.count, "a statement is lost");
  EACH(node, own->nest->statements) {
    const Tasklet *tasklet = own->sites.items[node->statement]->tasklet;
    PointList instances = {0};
    EACH(event, own->nest->trace) {
      if (event.node != node) continue;
      PUSH(own->arena, instances, point_at(&event, NULL));
      isl_set *point = KEEP(own->arena, point_of(own->state, event.counters, node->depth));
      isl_set *written = isl_map_range(memlet_relation(own->state, tasklet->write, point));
      PointList element = {&(Point){{event.elements[0][1], event.elements[0][2]}}, 1, 1};
      require(own, holds_exactly(own, written, element), "a subscript has changed");
    }
    require(own, holds_exactly(own, COPY(tasklet->domain), instances), "a domain has changed");
    tally(own, instances.count > TRIPS);
  }
}

static void printing_and_parsing_keep_instances_and_elements(void **unused) {
  (void)unused;
  on_random_nests(check_domains, 1);
}

/* ---- Dependences ---- */

static bool conflict(const Event *a, const Event *b) {
  for (int r = 0; r <= READS; r++)
    if (is_same_element(a, 0, b, r) || is_same_element(a, r, b, 0)) return true;
  return false;
}

static PointList traced_dependences(Case *own, const Node *source, const Node *sink) {
  PointList pairs = {0};
  const Event *trace = own->nest->trace.items;
  for (int late = 0; late < own->nest->trace.count; late++)
    for (int early = 0; trace[late].node == sink && early < late; early++)
      if (trace[early].node == source && conflict(&trace[early], &trace[late]))
        PUSH(own->arena, pairs, point_at(&trace[early], &trace[late]));
  return pairs;
}

static void check_distances(Case *own, isl_map *found, PointList pairs, int source_depth) {
  int64_t least, greatest, traced_least = INT64_MAX, traced_greatest = INT64_MIN;
  distance_bounds(found, 0, 0, &least, &greatest);
  EACH(pair, pairs) {
    traced_least = MIN(traced_least, pair.coordinates[source_depth] - pair.coordinates[0]);
    traced_greatest = MAX(traced_greatest, pair.coordinates[source_depth] - pair.coordinates[0]);
  }
  require(own, least == traced_least && greatest == traced_greatest, "a distance is wrong");
}

static void check_dependences(Case *own) {
  EACH(source, own->nest->statements)
    EACH(sink, own->nest->statements) {
      PointList pairs = traced_dependences(own, source, sink);
      isl_map *found =
          dependences(own->state, own->sites.items[source->statement], own->sites.items[sink->statement], 0);
      require(own, holds_exactly(own, pairs_of(COPY(KEEP(own->arena, found))), pairs), "a dependence is wrong");
      if (tally(own, pairs.count)) check_distances(own, found, pairs, source->depth);
    }
}

static void dependences_are_the_ordered_conflicts(void **unused) {
  (void)unused;
  on_random_nests(check_dependences, 2);
}

static bool is_inside(Case *own, const Event *event, const Scope *loop) {
  return event->node->depth > loop->depth && own->sites.items[event->node->statement]->loops[loop->depth] == loop;
}

static bool traced_carry(Case *own, const Scope *loop) {
  EACH(a, own->nest->trace)
    EACH(b, own->nest->trace)
      if (is_inside(own, &a, loop) && is_inside(own, &b, loop) && a.counters[loop->depth] != b.counters[loop->depth] &&
          !memcmp(a.counters, b.counters, sizeof(int) * (size_t)loop->depth) && conflict(&a, &b))
        return true;
  return false;
}

static void check_maps(Case *own) {
  ScopeList loops = scope_loops(own->state, own->state->root);
  EACH(loop, loops) {
    bool carries = tally(own, traced_carry(own, loop));
    require(own, loop_is_map(own->state, loop) != carries, "dependences judge a loop wrongly");
    require(own, (find_crossed_container(own->state, loop).source != NULL) == carries,
            "summaries judge a loop wrongly");
  }
}

static void a_loop_is_a_map_unless_two_iterations_conflict(void **unused) {
  (void)unused;
  on_random_nests(check_maps, 3);
}

/* ---- Dataflow ---- */

static const Memlet *memlet_of_read(Case *own, const Node *node, int read) {
  return own->sites.items[node->statement]->tasklet->value->operands[read - 1]->memlet;
}

/* The writes that a read may see are the last certain one, and the conditional ones since. */
static void check_flow(Case *own, const Node *reader, int read) {
  PointList *seen = NEW_ARRAY(own->arena, PointList, own->sites.count), unwritten = {0};
  const Event *trace = own->nest->trace.items;
  for (int late = 0; late < own->nest->trace.count; late++) {
    bool is_hidden = trace[late].node != reader;
    for (int early = late - 1; early >= 0 && !is_hidden; early--) {
      if (!is_same_element(&trace[early], 0, &trace[late], read)) continue;
      PUSH(own->arena, seen[trace[early].node->statement], point_at(&trace[late], &trace[early]));
      is_hidden = !trace[early].node->is_conditional;
    }
    if (!is_hidden) PUSH(own->arena, unwritten, point_at(&trace[late], NULL));
  }
  const Flow *flow =
      flow_into(own->state, own->sites, own->sites.items[reader->statement], memlet_of_read(own, reader, read));
  require(own, holds_exactly(own, COPY(flow->unwritten), unwritten), "the reads of old values are wrong");
  for (int writer = 0; writer < own->sites.count; writer++) {
    isl_map *found = NULL;
    EACH(source, flow->sources)
      if (source.writer == own->sites.items[writer]->tasklet)
        found = found ? isl_map_union(found, COPY(source.instances)) : COPY(source.instances);
    require(own, holds_exactly(own, pairs_of(found), seen[writer]), "the sources of a read are wrong");
    tally(own, seen[writer].count);
  }
}

static void check_flows(Case *own) {
  EACH(reader, own->nest->statements)
    for (int read = 1; read <= READS; read++) check_flow(own, reader, read);
}

static void a_read_sees_the_last_writes_of_its_element(void **unused) {
  (void)unused;
  on_random_nests(check_flows, 4);
}

static void check_survivors(Case *own) {
  const Event *trace = own->nest->trace.items;
  EACH(writer, own->nest->statements) {
    PointList survivors = {0};
    for (int early = 0; early < own->nest->trace.count; early++) {
      bool survives = trace[early].node == writer;
      for (int late = early + 1; survives && late < own->nest->trace.count; late++)
        survives = trace[late].node->is_conditional || !is_same_element(&trace[early], 0, &trace[late], 0);
      if (trace[early].node == writer && tally(own, survives))
        PUSH(own->arena, survivors, point_at(&trace[early], NULL));
    }
    isl_set *found = surviving_writes(own->state, own->sites, own->sites.items[writer->statement], 0);
    require(own, holds_exactly(own, found, survivors), "the surviving writes are wrong");
  }
}

static void a_write_survives_until_a_certain_one_follows(void **unused) {
  (void)unused;
  on_random_nests(check_survivors, 5);
}

/* ---- The verifier of storage ---- */

/* The event whose write a read sees if the rows of `a` are taken modulo `rows`; -1 if none. */
static int traced_source(Case *own, int late, int read, int rows) {
  const Event *trace = own->nest->trace.items;
  const int *element = trace[late].elements[read];
  for (int early = late - 1; early >= 0; early--) {
    const int *written = trace[early].elements[0];
    if (!written[0] && (written[1] - element[1]) % rows == 0 && written[2] == element[2]) return early;
  }
  return -1;
}

static bool folding_changes_a_read(Case *own, int rows) {
  for (int late = 0; late < own->nest->trace.count; late++)
    for (int read = 1; read <= READS; read++) {
      int source = own->nest->trace.items[late].elements[read][0] ? -1 : traced_source(own, late, read, INT32_MAX);
      if (source >= 0 && source != traced_source(own, late, read, rows)) return true;
    }
  return false;
}

static void fold_rows(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *rows) {
  (void)tasklet;
  isl_val *modulus = isl_val_int_from_si(state->isl, *(int *)rows);
  subscripts[0].affine = KEEP(state->arena, isl_pw_aff_mod_val(COPY(old->subscripts[0].affine), modulus));
  subscripts[1] = old->subscripts[1];
}

static void check_foldings(Case *own) {
  EACH(node, own->nest->statements)
    if (node->is_conditional) return;
  State *state = own->state;
  const Container *a = state->containers.items[0];
  for (int rows = 1; rows <= 3; rows++) {
    const Scope *folded =
        replace_container(state, state->root, a, state_clone_container(state, a, 2), fold_rows, &rows);
    bool is_wrong = tally(own, folding_changes_a_read(own, rows));
    require(own, (find_changed_read(state, state->root, folded) != NULL) == is_wrong, "a folding is judged wrongly");
  }
}

static void a_folding_is_refused_if_a_read_then_sees_another_write(void **unused) {
  (void)unused;
  on_random_nests(check_foldings, 6);
}

static void a_lost_write_and_shared_storage_in_use_are_found(void **arena) {
  State *state = state_from(model_state(*arena), "  array b: double[]\n"
                                                 "  transient t: double[]\n"
                                                 "  transient u: double[] in the storage of t\n"
                                                 "  t[0] = 1\n  b[0] = t[0]\n  u[0] = 2\n  b[1] = u[0]\n");
  const Scope *root = state->root, **items = root->children.items;
  assert_null(find_changed_read(state, root, root));
  assert_string_equal(find_changed_read(state, root, scope_replace(state, root, items[0], NULL)),
                      "a read of 't' at line 6 sees no write");
  const Scope *mixed = scope_pair(state, scope_pair(state, items[0], items[2]), scope_pair(state, items[1], items[3]));
  assert_string_equal(find_changed_read(state, root, mixed), "'u' and 't' share storage while both are in use");
}

/* ---- Strides ---- */

static void strides_follow_the_layout(void **arena) {
  static const struct {
    const char *memlet;
    StrideClass stride;
  } cases[] = {{"a[0, n]", STRIDE_NONE},           {"a[n, i]", STRIDE_UNIT},       {"a[0, n - i]", STRIDE_UNIT},
               {"a[0, 3*i]", STRIDE_SHORT},        {"a[0, 9*i]", STRIDE_LONG},     {"a[i, 0]", STRIDE_LONG},
               {"a[0, floor(i/2)]", STRIDE_SHORT}, {"a[0, a[1, i]]", STRIDE_LONG}, {"pairs[i, 0]", STRIDE_SHORT}};
  for (int i = 0; i < LENGTH(cases); i++) {
    State *state =
        state_from(model_state(*arena), arena_format(*arena,
                                                     "  symbols n\n  array a: int32[][n]\n  array pairs: int32[][2]\n"
                                                     "  loop i = 0:n\n    %s = 0\n",
                                                     cases[i].memlet));
    const Memlet *memlet = scope_tasklets(state, state->root).items[0]->write;
    assert_int_equal(stride_class(state, memlet, 0), cases[i].stride);
    assert_int_equal(is_contiguous(state, memlet, 0), !strcmp(cases[i].memlet, "a[n, i]"));
  }
}

static void a_distance_survives_a_new_symbol(void **arena) {
  State *state = state_from(model_state(*arena), "  symbols n\n  array a: int32[]\n  loop i = 0:n\n    a[2*i] = 0\n");
  const Memlet *first = scope_tasklets(state, state->root).items[0]->write;
  const Poly *n =
      state_poly(state, KEEP(state->arena, isl_aff_param_on_domain_space_id(state_space(state, 0),
                                                                            isl_id_copy(state->symbols.items[0]->id))));
  isl_aff_free(state_affine(state, poly_mul(state->arena, n, n), 0));
  isl_aff *odd = isl_aff_add_constant_si(aff_scale(state_counter(state, 1, 0), 2), 1);
  const Memlet *second =
      memlet_create(state, first->container, &(Subscript){.affine = KEEP(state->arena, isl_pw_aff_from_aff(odd))});
  int64_t bytes;
  assert_true(memlet_distance(state, first, second, &bytes));
  assert_int_equal(bytes, 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(printing_and_parsing_keep_instances_and_elements),
                                     cmocka_unit_test(dependences_are_the_ordered_conflicts),
                                     cmocka_unit_test(a_loop_is_a_map_unless_two_iterations_conflict),
                                     cmocka_unit_test(a_read_sees_the_last_writes_of_its_element),
                                     cmocka_unit_test(a_write_survives_until_a_certain_one_follows),
                                     cmocka_unit_test(a_folding_is_refused_if_a_read_then_sees_another_write),
                                     ARENA_TEST(a_lost_write_and_shared_storage_in_use_are_found),
                                     ARENA_TEST(strides_follow_the_layout),
                                     ARENA_TEST(a_distance_survives_a_new_symbol)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
