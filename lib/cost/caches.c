/* The bytes that move through each level of cache. If one iteration of a loop fits a cache, a run of the loop brings
 * each byte that it touches into that cache once. Otherwise every iteration starts afresh. */
#include "model.h"

#include <math.h>
#include <stdlib.h>

/* The way in which a memlet walks through its container. */
typedef struct {
  const Container *container;
  const Worker *worker;
  int steps[MAX_RANK][MAX_DEPTH];
  unsigned picked[MAX_RANK]; /* The counters with which data picks another subscript. */
  uint64_t plane;            /* Tells apart the parts of a container that fixed subscripts name. */
  int period[MAX_RANK];      /* If not 0, a remainder leaves the subscript so many values. */
  unsigned dims;
  bool is_written;
} Stream;

struct Traffic {
  const Machine *machine;
  const Scope *scope;
  int lanes;                   /* The iterations of a gang around it, which are in the cache together. */
  VEC(const Stream *) streams; /* Those of one plane of a container stand together. */
  VEC(Traffic *) children;
};

static int period_of(isl_pw_aff *subscript) {
  int64_t least, most;
  /* isl bounds no function with fractional coefficients, as a subscript in a loop with a stride may have. */
  isl_pw_aff *whole = isl_pw_aff_floor(COPY(subscript));
  bool is_bounded = val_to_int(isl_pw_aff_min_val(COPY(whole)), &least) &&
                    val_to_int(isl_pw_aff_max_val(COPY(whole)), &most) && most - least < MAX_BANKS;
  isl_pw_aff_free(whole);
  return is_bounded ? (int)(most - least + 1) : 0;
}

/* A private copy holds only what is in use, and in a gang each of its elements is a vector. So no line is wasted. */
static bool is_dense(const Container *container) {
  return container->storage == STORAGE_TRANSIENT && container->is_expanded && container->private_depth;
}

/* What the memlet alone says of its streams. */
static const Stream *walk_of(State *state, const Memlet *memlet) {
  Stream *stream = table_get(&state->walks, memlet);
  if (stream) return stream;
  stream = NEW(state->arena, Stream);
  stream->container = memlet->container;
  unsigned dims = stream->dims = memlet_dims(state, memlet);
  for (int d = 0; d < memlet->container->rank; d++) {
    Subscript affine = {.affine = memlet->subscripts[d].affine};
    stream->picked[d] = expr_dims(state, memlet->subscripts[d].computed);
    bool may_wrap = memlet->container->rows || !aff_is_linear(KEEP(state->arena, pw_aff_single(affine.affine)));
    if (may_wrap && !stream->picked[d]) stream->period[d] = period_of(affine.affine);
    bool moves = stream->picked[d];
    for (int dim = 0; dims >> dim; dim++) {
      int64_t step = 0;
      if (dims >> dim & 1 && !subscript_step(state, affine, dim, &step)) step = 1;
      stream->steps[d][dim] = (int)MIN(llabs(step), 1 << 20);
      moves |= step != 0;
    }
    int64_t constant = 0;
    if (!moves && (d + 1 < memlet->container->rank || is_dense(memlet->container)))
      val_to_int(isl_aff_get_constant_val(KEEP(state->arena, pw_aff_single(affine.affine))), &constant);
    stream->plane = stream->plane * 1000003 + (uint64_t)constant;
  }
  if (!budget_failed(state->isl)) table_put(state->arena, &state->walks, memlet, stream);
  return stream;
}

static const Stream *stream_of(State *state, const Worker *worker, const Memlet *memlet, bool is_written) {
  Stream *stream = arena_copy(state->arena, walk_of(state, memlet), sizeof *stream);
  stream->worker = worker;
  stream->is_written = is_written;
  return stream;
}

static bool same_plane(const Stream *a, const Stream *b) {
  return a->container == b->container && a->plane == b->plane;
}

/* Of streams that walk alike, one stands for all. */
static void add_stream(State *state, Traffic *traffic, const Stream *stream) {
  int place = traffic->streams.count;
  for (int i = 0; i < traffic->streams.count; i++) {
    const Stream *old = traffic->streams.items[i];
    if (!same_plane(old, stream)) continue;
    place = i;
    if (old->worker->outline == stream->worker->outline && old->is_written >= stream->is_written &&
        !memcmp(old->steps, stream->steps, sizeof old->steps))
      return;
  }
  PUSH(state->arena, traffic->streams, stream);
  for (int i = traffic->streams.count - 1; i > place; i--) traffic->streams.items[i] = traffic->streams.items[i - 1];
  traffic->streams.items[place] = stream;
}

static Traffic *build(State *state, const Scope *scope, WorkerList workers, int *next, int lanes) {
  Traffic *traffic = NEW(state->arena, Traffic);
  *traffic = (Traffic){state->target, scope, .lanes = MAX(lanes, scope->gang)};
  const Worker *worker = scope->tasklet ? workers.items[(*next)++] : NULL;
  if (worker) {
    const Memlet *write = scope->tasklet->write;
    if (write && !lives_in_registers(write->container))
      add_stream(state, traffic, stream_of(state, worker, write, true));
    EACH(node, scope->tasklet->nodes)
      if (node->memlet && !lives_in_registers(node->memlet->container))
        add_stream(state, traffic, stream_of(state, worker, node->memlet, false));
  }
  EACH(child, scope->children) {
    Traffic *own = build(state, child, workers, next, traffic->lanes);
    PUSH(state->arena, traffic->children, own);
    EACH(stream, own->streams) add_stream(state, traffic, stream);
  }
  return traffic;
}

Traffic *build_traffic(State *state, const Scope *scope, WorkerList workers) {
  return build(state, scope, workers, &(int){0}, 1);
}

/* The values that a subscript takes while the loops from `first` on run, and the least step between them. */
static double values_of(const Stream *stream, int d, int first, int *least_step) {
  enum { PICKED_AMONG = 2048 };
  const Container *container = stream->container;
  double span = 1, points = 1, picks = 1;
  *least_step = 1 << 20;
  for (int dim = first; dim < stream->worker->site->tasklet->depth; dim++) {
    int step = stream->steps[d][dim];
    if (!step && !(stream->picked[d] >> dim & 1)) continue;
    double trips = fmax(1, mean_trips(&stream->worker->counts, dim));
    span += step * (trips - 1);
    *(step ? &points : &picks) *= trips;
    *least_step = MIN(*least_step, MAX(1, step));
  }
  double values = fmin(fmin(span, points), stream->period[d] ? stream->period[d] : INFINITY);
  values = values > 1 ? values * picks : fmin(picks, PICKED_AMONG);
  int64_t extent;
  if (container->extent[d] && poly_is_constant(container->extent[d], &extent))
    values = fmin(values, fmax(1, (double)extent));
  return container->storage != STORAGE_MEMORY && container->fold[d] ? fmin(values, container->fold[d]) : values;
}

static double stream_bytes(const Stream *stream, int first, double line, Sizes sizes) {
  const Container *container = stream->container;
  if (stream->worker->counts.points[stream->worker->site->tasklet->depth] <= 0) return 0;
  double bytes = type_bytes(container->type), most = 1;
  /* A counter may move two subscripts, but gives only one element in each iteration. */
  for (int dim = first; dim < stream->worker->site->tasklet->depth; dim++)
    if (stream->dims >> dim & 1) most *= fmax(1, mean_trips(&stream->worker->counts, dim));
  /* Buffers that take turns are all in use. */
  int banks = MAX(1, container->storage != STORAGE_MEMORY ? 1 : container->base_count);
  for (int d = container->rank - 1; d >= (banks > 1); d--) {
    int step;
    double values = fmin(values_of(stream, d, first, &step), ceil(most)),
           room = is_dense(container) ? bytes : fmax(bytes, line);
    double stride = container->storage == STORAGE_MEMORY && container->stride[d]
                        ? fabs(poly_value(container->stride[d], sizes))
                    : d + 1 == container->rank || container->is_value ? bytes
                                                                      : room;
    most /= values;
    bytes += (values - 1) * (stride > 0 ? fmin(fmax(stride * step, bytes), room) : room);
  }
  return banks * bytes;
}

/* The bytes of a line that fall to one iteration, if the lanes of a gang outside `first` lie side by side in it. */
static double share_of_line(const Machine *machine, const Stream *stream, int first) {
  const Site *site = stream->worker->site;
  int rank = stream->container->rank;
  for (int dim = 0; rank && dim < MIN(first, site->tasklet->depth); dim++)
    if (site->loops[dim] && site->loops[dim]->gang && stream->steps[rank - 1][dim] == 1)
      return (double)machine->line_bytes / site->loops[dim]->gang;
  return machine->line_bytes;
}

/* With `write_back`, a byte that is written counts twice. */
static double bytes_from(const Traffic *traffic, const Container *only, int first, bool write_back, Sizes sizes) {
  double total = 0, plane = 0;
  const Stream *last = NULL;
  EACH(stream, traffic->streams) {
    if (only && stream->container != only) continue;
    if (last && !same_plane(last, stream)) total += plane, plane = 0;
    plane = fmax(plane, stream_bytes(stream, first, share_of_line(traffic->machine, stream, first), sizes) *
                            (1 + (write_back && stream->is_written)));
    last = stream;
  }
  return total + plane;
}

double touched_bytes(const Traffic *traffic, const Container *container, Sizes sizes) {
  return bytes_from(traffic, container, traffic->scope->depth, false, sizes);
}

double rows_touched(const Traffic *traffic, const Container *container) {
  double most = 1;
  EACH(stream, traffic->streams) {
    double rows = 1;
    for (int d = 0; stream->container == container && container->rows && d < container->rows->rank; d++)
      rows *= values_of(stream, d, 0, &(int){0});
    most = fmax(most, rows);
  }
  return most;
}

/* The cycles for the levels before `levels`, none of which holds an iteration of the loop around the scope. */
static double cycles_below(const Traffic *traffic, int levels, Sizes sizes) {
  int depth = traffic->scope->depth, missed = levels;
  if (!levels || !traffic->streams.count) return 0;
  double iteration = traffic->scope->kind == SCOPE_SEQUENCE
                         ? INFINITY
                         : traffic->lanes * bytes_from(traffic, NULL, depth + 1, false, sizes);
  double cycles = 0, runs = 0, each = 0;
  while (missed && iteration <= TUNING.cache_share * traffic->machine->cache_bytes[missed - 1])
    each += TUNING.byte_from[--missed];
  EACH(stream, traffic->streams) runs = fmax(runs, stream->worker->counts.points[depth]);
  if (each > 0) cycles = each * runs * bytes_from(traffic, NULL, depth, true, sizes);
  EACH(child, traffic->children) cycles += cycles_below(child, missed, sizes);
  return cycles;
}

double traffic_cycles(const Traffic *traffic, double resident, Sizes sizes) {
  int levels = 0;
  while (levels < CACHE_LEVELS && resident > TUNING.cache_share * traffic->machine->cache_bytes[levels]) levels++;
  return cycles_below(traffic, levels, sizes);
}
