/* Keeps the values of a wavefront in registers. What a statement writes is a stream, with one value for each lane and
 * step. A read of the row above takes that stream, moved by one lane, and only the first lane loads:
 *
 *   d[i][j] = f(d[i][j - 1], d[i - 1][j])   =>   above[0] = d[i - 1][j];  above[1:] = last[:-1];  last = f(last, above)
 *
 * A lane stores only what no later one overwrites, so a table of one or two rows receives only the last rows of a band.
 */
#include "wave.h"

enum { MAX_LANE_DISTANCE = 3, MAX_STEP_DISTANCE = 8 };

/* The value of a write that was made so many lanes and steps before. */
typedef struct {
  const Site *writer;
  int lanes, steps;
} Origin;

typedef struct {
  const Memlet *registers[MAX_LANE_DISTANCE + 1][MAX_STEP_DISTANCE + 1];
  const Memlet *elements[MAX_LANE_DISTANCE + 1][MAX_STEP_DISTANCE + 1]; /* Where memory has the same values. */
  bool is_filled[MAX_LANE_DISTANCE + 1][MAX_STEP_DISTANCE + 1];         /* Some statement moves it between lanes. */
  int first_storing; /* The lanes before this one do not store in the loop. */
} Streams;

typedef struct {
  State *state;
  const Front *front;
  SiteList sites;
  const Scope *lane;
  int step_dim, lane_dim;
  Table streams; /* From sites. */
  Table origins; /* From sites to tables, from the memlets that they read. */
  Table replays; /* From containers to the number of last steps whose stores are made after the loop. */
} Job;

static Streams *streams_of(const Job *job, const Site *writer) { return table_get(&job->streams, writer); }

/* ---- Where values come from ---- */

/* From the writer's instances to the later ones of the site that touch the same element, in one run of the loop. */
static isl_map *later_uses(const Job *job, const Site *writer, const Site *site, const Memlet *memlet) {
  State *state = job->state;
  isl_map *pairs = writes_meeting(state, writer->tasklet, site->tasklet, memlet);
  return KEEP(state->arena, runs_before(map_equate_outer(pairs, job->step_dim), writer, site, job->step_dim));
}

static const Memlet *element_at(const Job *job, Origin origin) {
  State *state = job->state;
  int depth = job->lane_dim + 1;
  isl_multi_aff *back = isl_multi_aff_pullback_multi_aff(state_offset(state, depth, job->step_dim, -origin.steps),
                                                         state_offset(state, depth, job->lane_dim, -origin.lanes));
  return memlet_pull_back(state, origin.writer->tasklet->write, KEEP(state->arena, back));
}

static bool is_same_element(State *state, const Memlet *a, const Memlet *b, isl_set *domain) {
  return isl_map_is_equal(KEEP(state->arena, memlet_relation(state, a, domain)),
                          KEEP(state->arena, memlet_relation(state, b, domain))) == isl_bool_true;
}

/* Tells whether the latest write is the same one for all instances of the read. It has no writer if the loop does not
 * write those elements first. */
static bool find_origin(const Job *job, const Site *reader, const Memlet *memlet, Origin *origin) {
  State *state = job->state;
  isl_map *nearest = NULL;
  int64_t steps = INT64_MAX, lanes, first_served = INT64_MAX;
  EACH(writer, job->sites) {
    isl_map *pairs =
        tasklet_writes(writer->tasklet, memlet->container) ? later_uses(job, writer, reader, memlet) : NULL;
    if (!pairs || isl_map_is_empty(pairs) == isl_bool_true) continue;
    int64_t least, lane;
    distance_bounds(pairs, job->step_dim, job->step_dim, &least, NULL);
    if (!val_to_int(isl_set_dim_min_val(isl_map_range(COPY(pairs)), job->lane_dim), &lane)) return false;
    first_served = MIN(first_served, lane);
    if (least <= steps) steps = least, nearest = pairs, origin->writer = writer;
  }
  if (!nearest) return true;
  if (!memlet_is_affine(memlet) || origin->writer->tasklet->predicate || steps < (origin->writer == reader) ||
      steps > MIN(job->front->reach, MAX_STEP_DISTANCE))
    return false;
  isl_map *back = isl_map_from_multi_aff(state_offset(state, job->lane_dim + 1, job->step_dim, (int)steps));
  back = isl_map_drop_constraints_involving_dims(back, isl_dim_in, job->lane_dim, 1);
  distance_bounds(KEEP(state->arena, isl_map_intersect(COPY(nearest), back)), job->lane_dim, job->lane_dim, &lanes,
                  NULL);
  /* The lanes that load must find nothing that the loop has written, since its stores may be left out. */
  if (lanes < 0 || lanes > MIN(MAX_LANE_DISTANCE, job->lane->lanes - 1) || first_served < lanes) return false;
  origin->steps = (int)steps;
  origin->lanes = (int)lanes;
  return is_same_element(state, element_at(job, *origin), memlet, reader->tasklet->domain);
}

/* Whether the lanes of one step write different elements. */
static bool keeps_lanes_apart(const Job *job, const Site *site) {
  if (!memlet_is_affine(site->tasklet->write)) return false;
  return map_was_empty(map_equate_outer(COPY(later_uses(job, site, site, site->tasklet->write)), job->lane_dim));
}

static void need_stream(Job *job, Origin origin) {
  State *state = job->state;
  Streams *streams = streams_of(job, origin.writer);
  if (streams->registers[origin.lanes][origin.steps]) return;
  const Container *target = origin.writer->tasklet->write->container;
  Container *registers = state_add_container(
      state, STORAGE_TRANSIENT, target->type, job->step_dim + 1,
      arena_format(state->arena, "%s.%s%d", target->name, origin.lanes ? "above" : "carried", origin.steps));
  registers->is_value = true;
  registers->fold[job->step_dim] = job->lane->lanes;
  int dims[MAX_DEPTH];
  for (int d = 0; d <= job->step_dim; d++) dims[d] = d + (d == job->step_dim);
  streams->registers[origin.lanes][origin.steps] = memlet_of_counters(state, registers, job->lane_dim + 1, dims);
  streams->elements[origin.lanes][origin.steps] = element_at(job, origin);
  need_stream(job, (Origin){origin.writer, 0, origin.lanes ? 0 : MAX(0, origin.steps - 1)});
}

static bool find_origins(Job *job, const Site *reader) {
  Arena *arena = job->state->arena;
  Table *origins = NEW(arena, Table);
  table_put(arena, &job->origins, reader, origins);
  EACH(node, reader->tasklet->nodes) {
    Origin origin = {0};
    if (node->memlet && !find_origin(job, reader, node->memlet, &origin)) return false;
    if (!origin.writer) continue;
    need_stream(job, origin);
    table_put(arena, origins, node->memlet, arena_copy(arena, &origin, sizeof origin));
  }
  return true;
}

/* Stores that last are made by the last lanes, or in the last steps. Only the former need be in the loop. */
static void plan_stores(Job *job, const Container *container) {
  State *state = job->state;
  const Front *front = job->front;
  int depth = job->lane_dim + 1;
  isl_aff *left = KEEP(state->arena, aff_difference(isl_aff_add_dims(COPY(front->last), isl_dim_in, 2),
                                                    state_counter(state, depth, job->step_dim)));
  isl_aff *reach = KEEP(state->arena, aff_constant(state_space(state, depth), MIN(front->reach, MAX_STEP_DISTANCE)));
  int *replays = NEW(state->arena, int);
  table_put(state->arena, &job->replays, container, replays);
  EACH(site, job->sites)
    if (tasklet_writes(site->tasklet, container) && site->tasklet->predicate) return;
  EACH(site, job->sites) {
    if (!tasklet_writes(site->tasklet, container)) continue;
    int64_t first = job->lane->lanes, steps;
    if (!table_get(&front->locals, container)) {
      isl_set *lasting = KEEP(state->arena, surviving_writes(state, job->sites, site, job->step_dim));
      isl_set *early = isl_set_intersect(COPY(lasting), isl_aff_ge_set(COPY(left), COPY(reach)));
      if (!val_to_int(isl_set_dim_min_val(early, job->lane_dim), &first)) first = job->lane->lanes;
      if (job->lane->lanes - first > MAX_LANE_DISTANCE) first = 0;
      isl_set *late =
          KEEP(state->arena, isl_set_upper_bound_si(COPY(lasting), isl_dim_set, job->lane_dim, (int)first - 1));
      if (val_to_int(isl_set_max_val(late, left), &steps)) *replays = MAX(*replays, (int)steps + 1);
    }
    streams_of(job, site)->first_storing = (int)first;
  }
  EACH(site, job->sites)
    if (tasklet_writes(site->tasklet, container)) need_stream(job, (Origin){site, 0, *replays});
}

/* ---- The statements ---- */

static const Tasklet *copy(const Job *job, const Site *site, const Memlet *to, const Memlet *from) {
  const Tasklet *model = site->tasklet;
  return tasklet_create(job->state,
                        (Tasklet){model->domain, to, expr_read(job->state, from), .location = model->location});
}

static const Scope *in_all_lanes(const Job *job, const Tasklet *tasklet) {
  return tasklet ? scope_loop(job->state, job->lane, tasklet->depth - 1, scope_tasklet(job->state, tasklet)) : NULL;
}

/* The instances at which the counter has that value, without the counter. */
static const Tasklet *fixed_at(const Job *job, const Tasklet *tasklet, int dim, __isl_take isl_aff *value) {
  State *state = job->state;
  int depth = job->lane_dim;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth + 1);
  if (dim < depth) to_old = isl_multi_aff_set_at(to_old, depth, state_counter(state, depth, dim));
  to_old = isl_multi_aff_set_at(to_old, dim, isl_aff_add_dims(value, isl_dim_in, depth - dim));
  tasklet = tasklet_reindex(state, tasklet, to_old, NULL);
  return tasklet ? tasklet_restrict(state, tasklet, state_universe(state, depth)) : NULL;
}

static const Scope *in_lanes_between(const Job *job, const Tasklet *tasklet, int first, int end) {
  ScopeList items = {0};
  for (int lane = first; lane < end; lane++)
    PUSH(job->state->arena, items,
         scope_tasklet(job->state, fixed_at(job, tasklet, job->lane_dim,
                                            aff_constant(state_space(job->state, job->lane_dim), lane))));
  return scope_sequence(job->state, items);
}

static const Scope *in_step(const Job *job, const Tasklet *tasklet, isl_aff *step) {
  return in_all_lanes(job, fixed_at(job, tasklet, job->step_dim, COPY(step)));
}

/* Whether the stream takes the value that another one had in the last step. */
static bool is_delayed(const Streams *streams, int lanes, int steps) {
  return steps && streams->registers[lanes][steps] && streams->registers[lanes][steps - 1];
}

/* Fills a stream that comes from other lanes. LLVM makes shuffles of the copies. */
static const Scope *move_lanes(Job *job, Origin origin) {
  State *state = job->state;
  Streams *streams = streams_of(job, origin.writer);
  if (!origin.lanes || is_delayed(streams, origin.lanes, origin.steps) ||
      streams->is_filled[origin.lanes][origin.steps])
    return NULL;
  streams->is_filled[origin.lanes][origin.steps] = true;
  need_stream(job, (Origin){origin.writer, 0, origin.steps});
  int depth = job->lane_dim + 1;
  const Memlet *moved = streams->registers[origin.lanes][origin.steps];
  isl_multi_aff *ahead = KEEP(state->arena, state_offset(state, depth, job->lane_dim, origin.lanes));
  Scope others = *job->lane;
  others.loop = LOOP_UNROLLED;
  others.trips = others.lanes -= origin.lanes;
  others.width = 0;
  const Tasklet *shuffle = tasklet_restrict(
      state, copy(job, origin.writer, memlet_pull_back(state, moved, ahead), streams->registers[0][origin.steps]),
      isl_set_upper_bound_si(state_universe(state, depth), isl_dim_set, job->lane_dim, others.lanes - 1));
  const Tasklet *load = copy(job, origin.writer, moved, streams->elements[origin.lanes][origin.steps]);
  return scope_pair(state, in_lanes_between(job, load, 0, origin.lanes),
                    scope_loop(state, &others, job->lane_dim, scope_tasklet(state, shuffle)));
}

typedef struct {
  const Job *job;
  const Table *origins;
} Reading;

static const Expr *read_stream(Rewrite *rewrite, const Expr *expr) {
  const Reading *reading = rewrite->user;
  const Origin *origin = expr->memlet ? table_get(reading->origins, expr->memlet) : NULL;
  if (!origin) return expr;
  return expr_read(rewrite->state, streams_of(reading->job, origin->writer)->registers[origin->lanes][origin->steps]);
}

/* Null if it has no vector form. */
static const Scope *statement(Job *job, const Site *site) {
  State *state = job->state;
  const Tasklet *tasklet = site->tasklet;
  Reading reading = {job, table_get(&job->origins, site)};
  const Scope *moves = NULL;
  EACH(node, tasklet->nodes)
    if (node->memlet && table_get(reading.origins, node->memlet))
      moves = scope_pair(state, moves, move_lanes(job, *(Origin *)table_get(reading.origins, node->memlet)));
  Rewrite rewrite = {state, &reading, .expr = read_stream};
  const Streams *streams = streams_of(job, site);
  const Memlet *own = streams->registers[0][0];
  Tasklet model = {tasklet->domain, own ? own : tasklet->write, rewrite_expr(&rewrite, tasklet->value),
                   tasklet->predicate ? rewrite_expr(&rewrite, tasklet->predicate) : NULL,
                   .location = tasklet->location};
  const Tasklet *work = tasklet_create(state, model), *store = own ? copy(job, site, tasklet->write, own) : NULL;
  if (!tasklet_is_widenable(work)) return NULL;
  const Scope *stores = store && streams->first_storing
                            ? in_lanes_between(job, store, streams->first_storing, job->lane->lanes)
                            : in_all_lanes(job, store);
  return scope_pair(state, moves, scope_pair(state, in_all_lanes(job, work), stores));
}

/* Whether the original is certain to touch what the new code loads without a condition. */
static bool loads_safely(const Job *job, const Site *reader) {
  State *state = job->state;
  const Table *origins = table_get(&job->origins, reader);
  GuardedMemletList memlets = guarded_memlets(state, reader->tasklet);
  Table certain = {0};
  EACH(guarded, memlets)
    if (!guarded.condition) table_add(state->arena, &certain, guarded.memlet);
  EACH(guarded, memlets) {
    const Origin *origin = table_get(origins, guarded.memlet);
    if (origin && origin->lanes && !table_get(&certain, guarded.memlet) &&
        guarded.memlet->container->storage == STORAGE_MEMORY &&
        !is_safe_read(state, reader->tasklet->domain, guarded.memlet) &&
        !is_written_anyway(state, copy(job, reader, guarded.memlet, guarded.memlet)))
      return false;
  }
  return true;
}

static const Scope *around_steps(const Job *job, ScopeList body) {
  State *state = job->state;
  ScopeList items = {0};
  EACH(site, job->sites) {
    const Streams *streams = streams_of(job, site);
    for (int lanes = 0; lanes <= MAX_LANE_DISTANCE; lanes++)
      for (int steps = MAX_STEP_DISTANCE; steps > 0; steps--) {
        if (!is_delayed(streams, lanes, steps)) continue;
        const Memlet *delayed = streams->registers[lanes][steps];
        PUSH(state->arena, items,
             in_step(job, copy(job, site, delayed, streams->elements[lanes][steps]), job->front->first));
        PUSH(state->arena, body, in_all_lanes(job, copy(job, site, delayed, streams->registers[lanes][steps - 1])));
      }
  }
  PUSH(state->arena, items, scope_with_children(state, job->front->steps, body));
  for (int steps = MAX_STEP_DISTANCE; steps > 0; steps--)
    EACH(site, job->sites) {
      const Streams *streams = streams_of(job, site);
      if (steps > *(int *)table_get(&job->replays, site->tasklet->write->container)) continue;
      const Memlet *element = element_at(job, (Origin){site, 0, steps - 1});
      PUSH(state->arena, items, in_step(job, copy(job, site, element, streams->registers[0][steps]), job->front->last));
    }
  return scope_sequence(state, items);
}

Outcome stream_values(State *state, const Front *front) {
  const Scope *steps = front->steps;
  Job job = {
      state, front, scope_sites(state, steps), steps->children.items[0], steps->depth, .lane_dim = steps->depth + 1};
  EACH(site, job.sites) {
    if (!keeps_lanes_apart(&job, site)) return refused("its rows write the same elements");
    table_put(state->arena, &job.streams, site, NEW(state->arena, Streams));
  }
  EACH(site, job.sites)
    if (!find_origins(&job, site) || !loads_safely(&job, site))
      return refused("a value does not always come from the same neighbour");
  EACH(site, job.sites)
    if (!table_get(&job.replays, site->tasklet->write->container)) plan_stores(&job, site->tasklet->write->container);
  ScopeList body = {0};
  EACH(site, job.sites) {
    PUSH(state->arena, body, statement(&job, site));
    if (!body.items[body.count - 1]) return refused("a statement has no vector form");
  }
  const Scope *result = around_steps(&job, body);
  return has_simple_lanes(state, result) ? (Outcome){.result = result} : refused("its bands have no simple shape");
}
