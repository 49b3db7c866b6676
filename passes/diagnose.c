/* Warns of accesses that are wrong whenever they run: those that leave their array, and reads of a transient that
 * nothing has written. That means: for all values of the symbols for which the tasklet has an instance. */
#include "sluice/passes.h"

static const Poly *allocated_bytes(const Container *container) {
  if (container->is_value || container->rows || container->base_count != 1) return NULL;
  if (container->original) return container->original;
  return container->bases[0]->kind == SYMBOL_ALLOCATION ? container->bases[0]->product : NULL;
}

/* Null unless isl already knows each product in it: a warning must not give the guard more symbols. */
static __isl_give isl_aff *known_affine(State *state, const Poly *poly) {
  EACH(term, *poly) {
    bool is_known = !term.degree;
    term.coefficient = 1;
    EACH(symbol, state->symbols)
      is_known |= symbol->id &&
                  (term.degree == 1 ? symbol->index == term.variables[0]
                                    : symbol->product && poly_equal(symbol->product, poly_term(state->arena, term)));
    if (!is_known) return NULL;
  }
  return state_affine(state, poly, 0);
}

static bool is_positive(State *state, const Poly *poly, isl_set *sizes) {
  if (!poly) return false;
  isl_aff *aff = known_affine(state, poly);
  if (aff)
    return set_was_empty(
        isl_set_intersect_params(isl_aff_le_set(aff, aff_constant(state_space(state, 0), 0)), COPY(sizes)));
  EACH(term, *poly) {
    if (term.coefficient < 0 || poly_degree(poly) < 2) return false;
    for (int i = 0; i < term.degree; i++)
      if (!is_positive(state, poly_variable(state->arena, term.variables[i]), sizes)) return false;
  }
  return true;
}

/* The first or last element that a memlet touches, as one offset in bytes for each part of the sizes. */
typedef struct {
  State *state;
  const Container *container;
  bool is_last, is_outside;
  const Poly *offset;
} Extreme;

static isl_stat examine_piece(isl_set *where, isl_multi_aff *element, void *user) {
  Extreme *extreme = user;
  State *state = extreme->state;
  Arena *arena = state->arena;
  const Container *container = extreme->container;
  KEEP(arena, element);
  isl_set *sizes = KEEP(arena, isl_set_params(where));
  const Poly *offset = container->offset;
  for (int d = container->rank - container->source_rank; d < container->rank; d++) {
    isl_aff *subscript = KEEP(arena, isl_multi_aff_get_at(element, d));
    offset =
        poly_add(arena, offset,
                 poly_mul(arena, aff_is_linear(subscript) ? state_poly(state, subscript) : NULL, container->stride[d]));
  }
  if (extreme->is_last) offset = poly_add(arena, offset, poly_constant(arena, type_bytes(container->type)));
  extreme->is_outside &= is_positive(
      state, extreme->is_last ? poly_sub(arena, offset, allocated_bytes(container)) : poly_scale(arena, offset, -1),
      sizes);
  if (offset && (!extreme->offset || poly_degree(offset) > poly_degree(extreme->offset))) extreme->offset = offset;
  return isl_stat_ok;
}

/* The offset at which the memlet ends (or begins), if that is always outside the allocation. */
static const Poly *overrun(State *state, const Memlet *memlet, isl_set *domain, bool is_last) {
  Extreme extreme = {state, memlet->container, is_last, .is_outside = true};
  isl_set *elements = isl_map_range(memlet_relation(state, memlet, domain));
  isl_pw_multi_aff *element = (is_last ? isl_set_lexmax_pw_multi_aff : isl_set_lexmin_pw_multi_aff)(elements);
  isl_pw_multi_aff_foreach_piece(element, examine_piece, &extreme);
  isl_pw_multi_aff_free(element);
  return extreme.is_outside && !budget_failed(state->isl) ? extreme.offset : NULL;
}

static const char *name_memlet(State *state, const Site *site, const Memlet *memlet) {
  const char *counters[MAX_DEPTH] = {0};
  for (int d = 0; d < site->tasklet->depth; d++) counters[d] = site->loops[d]->name;
  return memlet->container->rank == memlet->container->source_rank ? format_memlet(state, memlet, counters)
                                                                   : memlet->container->name;
}

/* The loops of a memcpy stand where the call does. */
static bool is_bulk_copy(const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  const Scope *loop = tasklet->depth ? site->loops[tasklet->depth - 1] : NULL;
  return loop && tasklet->value && tasklet->value->memlet && tasklet->location.line &&
         loop->location.line == tasklet->location.line && loop->location.column == tasklet->location.column;
}

static bool check_bounds(State *state, const Site *site, const Memlet *memlet, isl_set *domain) {
  const Tasklet *tasklet = site->tasklet;
  const char *name = memlet->container->name;
  const char *size = format_poly(state, allocated_bytes(memlet->container));
  const Poly *end = overrun(state, memlet, domain, true), *start = end ? NULL : overrun(state, memlet, domain, false);
  if (end && is_bulk_copy(site))
    state_remark(state, REMARK_WARNING, "CopySize", tasklet->location,
                 "the copy needs %s bytes of its %s, but '%s' has %s bytes", format_poly(state, end),
                 memlet == tasklet->write ? "destination" : "source", name, size);
  else if (end)
    state_remark(state, REMARK_WARNING, "OutOfBounds", tasklet->location, "'%s' needs %s bytes, but '%s' has %s bytes",
                 name_memlet(state, site, memlet), format_poly(state, end), name, size);
  else if (start)
    state_remark(state, REMARK_WARNING, "OutOfBounds", tasklet->location,
                 "'%s' begins at byte %s, before the %s bytes of '%s'", name_memlet(state, site, memlet),
                 format_poly(state, start), size, name);
  return end || start;
}

/* Copying unwritten elements is harmless, and LLVM may have moved a load out of its branch into a select. */
static bool uses_what_it_reads(const Tasklet *tasklet) {
  EACH(node, tasklet->nodes)
    if (node->op == OP_SELECT || node->op == OP_FREEZE) return false;
  return tasklet->value && !tasklet->value->memlet;
}

static void check_written(State *state, SiteList sites, const Site *reader, const Memlet *memlet, isl_set *domain) {
  Arena *arena = state->arena;
  const Container *container = memlet->container;
  isl_map *read = KEEP(arena, memlet_relation(state, memlet, domain));
  isl_set *unwritten = COPY(domain);
  EACH(writer, sites) {
    if (!tasklet_writes(writer->tasklet, container) || isl_set_plain_is_empty(unwritten) != isl_bool_false) continue;
    isl_map *pairs = isl_map_apply_range(memlet_relation(state, writer->tasklet->write, writer->tasklet->domain),
                                         isl_map_reverse(COPY(read)));
    unwritten = isl_set_subtract(unwritten, isl_map_range(runs_before(pairs, writer, reader, 0)));
  }
  if (set_is_empty(KEEP(arena, unwritten)) ||
      !set_is_subset(KEEP(arena, isl_set_params(COPY(domain))), KEEP(arena, isl_set_params(COPY(unwritten)))))
    return;
  isl_set *elements = KEEP(arena, isl_map_range(memlet_relation(state, memlet, unwritten)));
  Text subset = {.arena = arena};
  for (int d = container->rank - container->source_rank; d < container->rank; d++) {
    isl_set *one = KEEP(arena, isl_set_project_out(set_at_depth(COPY(elements), d + 1), isl_dim_set, 0, d));
    text_add(&subset, "%s%s", subset.length ? ", " : "", format_range(state, one, 0, NULL));
  }
  if (!budget_failed(state->isl))
    state_remark(state, REMARK_WARNING, "ReadBeforeWrite", reader->tasklet->location,
                 "'%s' reads %s[%s] before anything writes there; '%s' has %s bytes",
                 name_memlet(state, reader, memlet), container->name, text_string(&subset), container->name,
                 format_poly(state, container->original));
}

/* The model describes the code only where its assumptions hold. */
static bool is_modelled(State *state, isl_set *domain) {
  isl_set *sizes = isl_set_params(COPY(domain));
  EACH(check, state->checks)
    if (check->violation) sizes = isl_set_subtract(sizes, COPY(check->violation));
  return isl_set_is_empty(KEEP(state->arena, sizes)) == isl_bool_false;
}

static void check_site(State *state, SiteList sites, const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  isl_set *domain = NULL;
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets) {
    const Memlet *memlet = guarded.memlet;
    if (guarded.condition || !memlet_is_affine(memlet) || !allocated_bytes(memlet->container)) continue;
    if (!domain) {
      domain = KEEP(state->arena, isl_set_intersect_params(COPY(tasklet->domain), COPY(state->context)));
      if (!is_modelled(state, domain)) return;
    }
    bool is_read = false;
    EACH(node, tasklet->nodes) is_read |= node->memlet == memlet;
    if (!check_bounds(state, site, memlet, domain) && is_read && memlet->container->storage == STORAGE_TRANSIENT &&
        uses_what_it_reads(tasklet))
      check_written(state, sites, site, memlet, domain);
  }
}

void diagnose_sizes(State *state) {
  budget_limit(state->isl, budget_spent(state->isl) + state->options->budget / 32);
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites)
    if (tasklet_always_runs(site->tasklet) && !budget_failed(state->isl)) check_site(state, sites, site);
}
