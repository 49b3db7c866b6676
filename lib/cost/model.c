/* The cycles of a scope tree: for each nest its instructions and its traffic, which overlap, and for its transients
 * their allocation and their fresh pages. */
#include "model.h"
#include "sluice/gang.h"
#include "sluice/threads.h"

#include <math.h>

typedef struct {
  BodyList bodies;
  Traffic *traffic;
  bool has_threads;
} Nest;

struct Model {
  const State *state;
  bool is_original;
  WorkerList workers;
  VEC(Nest) nests;
  Traffic *traffic;
  ContainerList on_heap;
  double resident; /* The bytes that it touches, at the sizes that were last asked about. */
};

static bool counts_alike(const Site *a, const Site *b) {
  bool is_alike = a->tasklet->is_border == b->tasklet->is_border && a->tasklet->depth == b->tasklet->depth &&
                  sites_common_depth(a, b) == a->tasklet->depth;
  return is_alike && (a->tasklet->domain == b->tasklet->domain ||
                      isl_set_plain_is_equal(a->tasklet->domain, b->tasklet->domain) == isl_bool_true);
}

/* The loops outside which a screened loop's search begins anew. */
static int search_depth(State *state, const Scope *loop) {
  int depth = 0;
  EACH(child, loop->children) {
    const Memlet *write = child->tasklet->write;
    unsigned dims = memlet_dims(state, write);
    if (dims >> loop->depth || write->container->private_depth > loop->depth) continue;
    for (depth = MAX(depth, write->container->private_depth); dims >> depth;) depth++;
  }
  return depth;
}

/* Of k strips in a random order, about 1 + ln k hold a record. Data is seldom quite random. */
static void count_screened(Worker *worker) {
  double *points = worker->counts.points + worker->site->tasklet->depth;
  double strips = fmax(1, points[-1] / fmax(1, worker->counts.points[worker->search_depth]));
  *points *= fmin(1, TUNING.records + (1 + log(strips)) / strips);
}

/* A sifted loop visits only some iterations. The original is still taken to do all its work, which stands for the
 * branches that it mispredicts. That is a guess, so it may not pay for an inspector. */
static void count_sifted(const State *state, Worker *worker) {
  EACH(check, state->checks)
    if (check->kind == CHECK_INSPECTOR) return;
  const Site *site = worker->site;
  double share = 1;
  for (int d = 0; d < site->tasklet->depth; d++) {
    if (site->loops[d] && site->loops[d]->is_sifted) share *= TUNING.sifted;
    worker->counts.points[d + 1] *= share;
  }
}

/* A gang runs each loop inside it over the ranges of all its iterations together, and masks the lanes without work. */
static const Site *as_it_runs(State *state, const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  int dim = 0;
  while (dim < tasklet->depth - 1 && !(site->loops[dim] && site->loops[dim]->gang)) dim++;
  const GangPlan *plan = dim < tasklet->depth - 1 ? plan_gang(state, site->loops[dim]) : NULL;
  isl_set *part = plan ? table_get(&plan->parts, tasklet) : NULL;
  if (!part || isl_set_involves_dims(part, isl_dim_set, dim + 1, tasklet->depth - dim - 1) != isl_bool_true)
    return site;
  Site *wide = arena_copy(state->arena, site, sizeof *site);
  Tasklet model = *tasklet;
  model.domain = table_get(&plan->reached, part);
  wide->tasklet = tasklet_create(state, model);
  for (int d = dim + 1; d < tasklet->depth; d++) {
    Scope *loop = arena_copy(state->arena, site->loops[d], sizeof *loop);
    if (loop->loop == LOOP_COUNTED && !tasklet_has_fixed_dim(wide->tasklet, d))
      loop->trips =
          MAX(loop->trips, MIN(plan->loop->trips, estimate_trips((TaskletList){&wide->tasklet, 1, 1}, d, false)));
    wide->loops[d] = loop;
  }
  return wide;
}

static void add_workers(State *state, Model *model, const Scope *scope) {
  SiteList sites = scope_sites(state, scope);
  Worker *last = NULL;
  EACH(site, sites) {
    Worker *worker = NEW(state->arena, Worker);
    worker->site = site;
    worker->twin = last && counts_alike(last->site, site) ? last : NULL;
    worker->counted = worker->twin ? last->counted : as_it_runs(state, site);
    worker->outline = worker->twin ? last->outline : outline_of(state, worker->counted->tasklet);
    const Scope *loop = site->tasklet->depth ? site->loops[site->tasklet->depth - 1] : NULL;
    worker->search_depth = loop && loop->is_screened ? search_depth(state, loop) : -1;
    PUSH(state->arena, model->workers, worker);
    last = worker;
  }
}

static bool may_read_own_store(const Tasklet *tasklet) {
  EACH(node, tasklet->nodes)
    if (node->memlet && table_get(&node->memlet->container->may_see, tasklet->write->container)) return true;
  return false;
}

/* LLVM reorders a sum that allows it, once that is in a register. */
static const Scope *mark_reduction(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  const Memlet *sum = tasklet->write;
  bool is_in_register = sum && tasklet->depth && memlet_is_affine(sum) &&
                        !memlet_uses_dim(state, sum, tasklet->depth - 1) && !may_read_own_store(tasklet);
  const Tasklet *marked = is_in_register ? tasklet_as_update(state, tasklet) : tasklet;
  return scope_tasklet(state, marked->may_commute ? marked : tasklet);
}

Model *model_of(State *state, const Scope *scope, bool is_original) {
  const Scope *key = scope;
  Model *model = scope ? table_get(&state->models, scope) : NULL;
  if (model && model->is_original == is_original) return model;
  model = NEW(state->arena, Model);
  model->state = state;
  model->is_original = is_original;
  if (!scope) return model;
  if (is_original) scope = scope_map(state, scope, 0, mark_reduction, NULL);
  add_workers(state, model, scope);
  ScopeList items = scope_items(state, scope);
  WorkerList own = {.items = model->workers.items};
  EACH(item, items) {
    own = (WorkerList){own.items + own.count, scope_tasklets(state, item).count, 0};
    PUSH(state->arena, model->nests,
         (Nest){build_bodies(state, own, is_original), build_traffic(state, item, own), holds_threads(item)});
  }
  model->traffic = items.count == 1 ? model->nests.items[0].traffic : build_traffic(state, scope, model->workers);
  ContainerList containers = scope_containers(state, scope);
  EACH(container, containers)
    if (is_original ? container->was_allocated
                    : container->storage == STORAGE_TRANSIENT && !lives_in_registers(container) && !container->shares)
      PUSH(state->arena, model->on_heap, container);
  if (!budget_failed(state->isl)) table_put(state->arena, &state->models, key, model);
  return model;
}

static bool uses(const Worker *worker, const Container *container) {
  return tasklet_reads(worker->site->tasklet, container) || tasklet_writes(worker->site->tasklet, container);
}

static const Worker *user_of(const Model *model, const Container *container) {
  const Worker *busiest = NULL;
  EACH(worker, model->workers)
    if (uses(worker, container) && (!busiest || worker->site->tasklet->depth > busiest->site->tasklet->depth))
      busiest = worker;
  return busiest;
}

/* The iterations of the loops around all uses of an array that is allocated in a loop. */
static double lives_of(const Model *model, const Container *container) {
  const Worker *busiest = user_of(model, container);
  int depth = container->rank - container->source_rank;
  EACH(worker, model->workers)
    if (uses(worker, container)) depth = MIN(depth, sites_common_depth(busiest->site, worker->site));
  return fmax(1, busiest->counts.points[depth]);
}

/* The original allocates each array by itself, and the new code one block for all that do not fit the stack. */
static double allocation_cycles(const Model *model, Sizes sizes) {
  enum { ON_STACK = 1024 };
  double cycles = 0, block = 0, all = 0, largest = 0;
  EACH(container, model->on_heap) {
    double bytes = touched_bytes(model->traffic, container, sizes), times = 1;
    if (model->is_original && container->was_in_loop)
      times = fmax(1, user_of(model, container)->counts.points[container->rank - container->source_rank]);
    if (model->is_original) cycles += times * TUNING.allocation;
    /* The rows of a matrix are allocated one by one, and are all alive together. */
    double lives = times > 1 ? lives_of(model, container) : 1;
    block += bytes / lives;
    all += bytes / lives * (lives < times ? lives : 1);
    largest = model->is_original ? fmax(largest, bytes / times) : block;
  }
  if (!model->is_original && block > ON_STACK) cycles += TUNING.allocation;
  /* glibc learns to keep less than twice the largest block that it has seen freed, up to a limit, and gives back more.
   */
  bool is_fresh = largest > TUNING.most_kept_bytes || block >= fmax(2 * largest, TUNING.least_kept_bytes);
  return cycles + (is_fresh ? all * TUNING.fresh_byte : 0);
}

static double running_cycles(Model *model, const Model *original, double doubt, Sizes sizes) {
  EACH(worker, model->workers) {
    worker->counts = worker->twin ? worker->twin->counts : count_instances(worker->outline, worker->counted, sizes);
    if (!worker->twin && worker->search_depth >= 0) count_screened(worker);
    if (!worker->twin) count_sifted(model->state, worker);
  }
  double cycles = 0, resident = model->traffic ? touched_bytes(model->traffic, NULL, sizes) : 0;
  /* The box around a skewed walk is larger than its array. */
  if (original) {
    double most = original->resident;
    EACH(container, model->on_heap) most += touched_bytes(model->traffic, container, sizes);
    resident = fmin(resident, most);
  }
  model->resident = resident;
  EACH(nest, model->nests) {
    double busy = 0, moving = traffic_cycles(nest.traffic, resident, sizes);
    EACH(body, nest.bodies) busy += doubt * body_cycles(body, sizes);
    double alone = fmax(busy, moving) + TUNING.unhidden * fmin(busy, moving);
    /* The built program forks only where that pays. */
    cycles += nest.has_threads && sizes ? fmin(alone, alone / 2 + TUNING.fork) : alone;
  }
  return cycles;
}

double doubt_of_size(const Model *original) {
  return 1 + TUNING.doubt * fmin(1, (double)original->workers.count / MANY_TASKLETS);
}

double model_cycles(Model *model, const Model *original, Sizes sizes) {
  double cycles = running_cycles(model, original, original ? doubt_of_size(original) : 1, sizes);
  return cycles + allocation_cycles(model, sizes);
}

double estimate_cycles(State *state, const Scope *scope) {
  return 1 + running_cycles(model_of(state, scope, false), NULL, 1, NULL);
}

int busy_tasklets(const Model *model) {
  int busy = 0;
  EACH(worker, model->workers) busy += worker->counts.points[worker->site->tasklet->depth] > 0;
  return busy;
}

double rows_in_use(const Model *model, const Container *container) {
  return model->traffic ? rows_touched(model->traffic, container) : 1;
}
