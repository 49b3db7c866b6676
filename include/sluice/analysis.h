/* Questions about a state: dependences, dataflow and storage. */
#ifndef SLUICE_ANALYSIS_H
#define SLUICE_ANALYSIS_H

#include "sluice/sdfg.h"

/* ---- Dependences ---- */

/* The pairs of instances whose order matters, within one iteration of the first `depth` loops. Null if none does. */
__isl_give isl_map *conflicts_within(State *state, const Tasklet *a, const Tasklet *b, int depth);
/* Those in which `a` runs in an earlier iteration of the loop at `dim` than `b`. Transients that each iteration writes
 * before it reads them are left out. */
__isl_give isl_map *carried_conflicts(State *state, const Tasklet *a, const Tasklet *b, int dim);
/* The pairs in `pairs` of which the first runs before the second. */
__isl_give isl_map *runs_before(__isl_take isl_map *pairs, const Site *a, const Site *b, int depth);
/* The dependences from `a` to `b` within one iteration of the first `depth` loops. Null if there are none. */
__isl_give isl_map *dependences(State *state, const Site *a, const Site *b, int depth);
/* Whether `exit` can leave a while loop that holds `site`. */
bool is_exit_around(const Site *exit, const Site *site);
bool scopes_conflict(State *state, const Scope *a, const Scope *b);

/* A dependence that stands in the way. A null container is errno, or the order of a while loop. */
typedef struct {
  const Tasklet *source, *sink;
  const Container *container;
} Obstacle;

Obstacle obstacle_between(State *state, const Tasklet *source, const Tasklet *sink, __isl_keep isl_map *pairs);
const char *describe_obstacle(State *state, Obstacle obstacle);
/* Whether `after`, whose tasklets descend from those of `before`, keeps every dependence. */
bool keeps_dependences(State *state, const Scope *before, const Scope *after, Obstacle *obstacle);

typedef enum {
  CARRIES_ANY,
  CARRIES_MEMORY, /* Leave out scalars, which live in registers. */
} CarryTest;

/* Whether different iterations of the loop conflict. */
bool loop_carries(State *state, const Scope *loop, CarryTest test, Obstacle *obstacle);
static inline bool loop_is_map(State *state, const Scope *loop) {
  return !loop_carries(state, loop, CARRIES_ANY, NULL);
}
/* The least and greatest of sink[sink_dim] - source[source_dim] over the pairs; INT64_MIN or INT64_MAX if unbounded. */
void distance_bounds(__isl_keep isl_map *pairs, int source_dim, int sink_dim, int64_t *least, int64_t *greatest);

/* The pairs of iterations in one run of the loop at `dim`. */
__isl_give isl_map *counter_pairs(__isl_keep isl_set *domain, int dim);

/* ---- Summaries ---- */

/* Whether some subscript moves by a constant, other than 0, from one iteration to the next. */
bool moves_with(State *state, const Memlet *memlet, int dim);
/* Has a source if an iteration of the loop writes an element of the container that another one touches. Updates that
 * commute do not count unless data picks their element, nor do transients that are private to an iteration. */
Obstacle crossing_on(State *state, const Scope *loop, const Container *container);
/* The same for the first container for which that holds. */
Obstacle find_crossed_container(State *state, const Scope *loop);

/* From each iteration of the loop at `dim` to those before it in the same run. */
__isl_give isl_map *earlier_iterations(State *state, int dim);

/* What each iteration of a loop does with a container. The maps lead from iterations to elements. */
typedef struct {
  isl_map *written; /* Certainly. */
  isl_map *exposed; /* Certainly read before they are written. */
  isl_set *unclear; /* The sizes at which data decides whether it touches an element that it has not written. */
} IterationUse;

IterationUse use_in_iterations(State *state, const Scope *loop, const Container *container);

/* ---- Accesses ---- */

typedef struct {
  const Memlet *memlet;
  const Expr *condition; /* Under which the tasklet touches it. */
} GuardedMemlet;

typedef VEC(GuardedMemlet) GuardedMemletList;

GuardedMemletList guarded_memlets(State *state, const Tasklet *tasklet);
/* Some of the elements of the memlet's array that the original touches, whatever its data is. */
isl_set *certain_elements(State *state, const Memlet *any);
/* Whether all those instances can make the read, even if a condition or an exit says that they need not. */
bool is_safe_read(State *state, isl_set *instances, const Memlet *memlet);
/* Whether the state is certain to write all the elements that the tasklet may write. */
bool is_written_anyway(State *state, const Tasklet *tasklet);
const Expr *subscript_expr(State *state, const Memlet *memlet, int dim);

typedef enum {
  STRIDE_NONE,  /* The same element in each iteration. */
  STRIDE_UNIT,  /* The next element, or the one before. */
  STRIDE_SHORT, /* A few elements on. */
  STRIDE_LONG,  /* Another cache line, or one that depends on data. */
} StrideClass;

/* Whether each iteration touches the element right after that of the last. */
bool is_contiguous(State *state, const Memlet *memlet, int dim);
StrideClass stride_class(State *state, const Memlet *memlet, int dim);
/* The bytes from one iteration's element to the next one's, if that is a polynomial in symbols. Memory only. */
const Poly *stride_bytes(State *state, const Memlet *memlet, int dim);
/* The bytes from one element to the other, if that is a constant: in one array of the program, and at one depth. */
bool memlet_distance(State *state, const Memlet *a, const Memlet *b, int64_t *bytes);
/* The change of a subscript from one iteration to the next, if it is a constant. */
bool subscript_step(State *state, Subscript subscript, int dim, int64_t *step);
/* The counters that it uses, as bits. */
unsigned expr_dims(State *state, const Expr *expr);
unsigned memlet_dims(State *state, const Memlet *memlet);

/* The outermost loops whose bodies would be more regular as states of their own. */
ScopeList loops_hiding_nests(State *state, const Scope *scope);
/* Whether the busiest nest would be more regular without the code before it, which finds a pivot, say. */
bool hides_own_nest(State *state);
/* Whether the busiest tasklet lies in such a loop, and only products of counters and symbols keep it from being affine.
 */
bool is_affine_inside(State *state);

/* ---- Dataflow ---- */

typedef struct {
  const Tasklet *writer;
  isl_map *instances; /* From the reader's instances to the writer's. */
  bool is_exact;      /* Each of these reads certainly sees that write. */
} Source;

typedef struct {
  VEC(Source) sources;
  isl_set *unwritten; /* The instances that may see what the container held on entry. */
} Flow;

/* Which writes the reader's memlet sees. `sites` are those of the state's root. */
const Flow *flow_into(State *state, SiteList sites, const Site *reader, const Memlet *memlet);
/* The instances of the writer whose value may still be there after `sites`, in each iteration of `depth` loops. */
__isl_give isl_set *surviving_writes(State *state, SiteList sites, const Site *writer, int depth);
/* The outermost of the first `limit` loops across which a source's instances flow, or `limit`. */
int carrying_depth(__isl_keep isl_map *instances, int limit);
Site *site_of(SiteList sites, const Tasklet *tasklet);

/* The uses of a container between which values may pass. A tasklet's reads and its write belong together. */
typedef struct {
  SiteList users;
  int depth; /* No value passes between the iterations of that many loops around them all. */
} Web;

typedef VEC(Web) WebList;

/* `reads_old` tells whether a read may see what the container held before `sites`. */
WebList find_webs(State *state, SiteList sites, const Container *container, bool *reads_old);
/* The scope with `expanded` in place of `old`. The further dimensions come first, and count the outermost loops. */
const Scope *expand_uses(State *state, const Scope *scope, const Container *old, const Container *expanded);

/* ---- Storage ---- */

/* The transient without the dimensions that merely count the loops around all its uses. */
const Scope *drop_private_dims(State *state, const Scope *root, const Container *container);
/* Does that for SSA values, and for arrays that were allocated inside loops. */
const Scope *settle_values(State *state, const Scope *root);
/* Whether the tasklet is the first in the loop's body to touch a transient of which each iteration has its own. */
bool starts_variable(const Scope *loop, const Tasklet *tasklet);
/* Whether each iteration has its own, and writes it either at all those places or at none. */
bool is_written_in_one_branch(State *state, const Scope *loop, const Container *variable);
/* Sets a scalar to 0 before such a tasklet, if that has a predicate and runs in no gang. */
const Scope *start_private_values(State *state, const Scope *scope);
/* The dimensions of a transient that have no small, fixed extent. */
int long_dims(const Container *container);
/* The sites that use the container, and the number of loops around them all. */
SiteList sites_using(State *state, SiteList sites, const Container *container, int *common_depth);
MemletList memlets_of(State *state, const Tasklet *tasklet, const Container *container);
/* The extent that one dimension needs for all lanes, those outside the domain included; 0 unless its subscripts are
 * constants once the lanes are unrolled. */
int64_t lanes_reach(State *state, SiteList users, const Container *container, int dim);
/* The relations of the scope's accesses to the container, each once. */
MapList relations_to(State *state, const Scope *scope, const Container *container, bool only_certain_writes);
/* The elements that a scope may touch. */
__isl_give isl_set *elements_used(State *state, const Scope *scope, const Container *container);
/* The same, with what is known of the values of subscripts that data picks. */
__isl_give isl_set *elements_in_reach(State *state, const Scope *scope, const Container *container);
/* The values that a computed subscript of the tasklet can have, or null. `root` holds all that write its variables.
 * With `trusts_widths`, types and masks bound them too. */
isl_set *picked_values(State *state, const Scope *root, const Tasklet *tasklet, const Expr *computed,
                       bool trusts_widths);
/* Replaces a container by another, whose subscripts `convert` derives from the old ones. */
typedef void (*SubscriptConverter)(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts,
                                   void *user);
const Scope *replace_container(State *state, const Scope *root, const Container *old, const Container *replacement,
                               SubscriptConverter convert, void *user);
/* The same for those of its memlets that `only` holds; null means all. */
const Scope *replace_memlets(State *state, const Scope *root, const Container *old, const Table *only,
                             const Container *replacement, SubscriptConverter convert, void *user);

/* ---- Nominal sizes ---- */

/* Loops with no more iterations than this are unrolled by LLVM, and are left innermost. */
enum { TINY_LOOP = 8 };
enum { NOMINAL_TRIPS = 500, NOMINAL_WHILE_TRIPS = 8 };

double estimate_trips(TaskletList tasklets, int dim, bool is_while);
/* The same, but no more than rows of a fixed length allow. */
double likely_trips(State *state, TaskletList tasklets, int dim, bool is_while);
/* Whether the set holds two points that lie so far apart along that dimension. */
bool set_spans(State *state, __isl_keep isl_set *set, int dim, int distance);
/* Issue slots for one scalar evaluation, reads included. */
int expr_cost(State *state, const Expr *expr);
int node_cost(const Expr *node);
/* How often the site runs in one run of the scope that it was found in. */
double site_instances(const Site *site);
/* The site that runs most often; the one with the most work among equals. */
Site *hottest_site(State *state, const Scope *scope);

#endif
