/* Warns of accesses that are wrong whenever they run: those that leave their array, and reads of a transient that
 * nothing has written. That means: for all values of the symbols for which the tasklet has an instance. */
#include "sluice/passes.h"
#include "sluice/text.h"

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

/* Whether every bit of the operands can show in the result. A select, a mask or a shift may well be there to leave out
 * what was never written, as when one bit-field of a word is set. */
static bool uses_all_bits(Operator op) {
  return op != OP_SELECT && op != OP_CHOOSE && op != OP_FREEZE && op != OP_TRUNC && op != OP_AND_THEN &&
         op != OP_OR_ELSE && (op < OP_SHL || op > OP_XOR);
}

/* Whether the tasklet's result or the place of a read depends on all that the memlet holds. */
static bool needs_value(State *state, const Tasklet *tasklet, const Memlet *memlet) {
  Table needed = {0};
  if (tasklet->value) table_add(state->arena, &needed, tasklet->value);
  for (int i = tasklet->nodes.count - 1; i >= 0; i--) {
    const Expr *node = tasklet->nodes.items[i];
    if (!table_get(&needed, node)) continue;
    if (node->memlet == memlet) return true;
    for (int k = 0; uses_all_bits(node->op) && k < node->count; k++)
      table_add(state->arena, &needed, node->operands[k]);
    for (int d = 0; node->memlet && d < node->memlet->container->rank; d++)
      if (node->memlet->subscripts[d].computed) table_add(state->arena, &needed, node->memlet->subscripts[d].computed);
  }
  return false;
}

/* Instances whose results certainly leave the state, through at most `hops` transients. */
static __isl_give isl_set *used_instances(State *state, SiteList sites, const Site *site, int hops) {
  const Tasklet *tasklet = site->tasklet;
  if (!tasklet->write || tasklet->write->container->storage != STORAGE_TRANSIENT) return COPY(tasklet->domain);
  isl_set *used = isl_set_empty(isl_set_get_space(tasklet->domain));
  EACH(reader, sites)
    EACH(node, reader->tasklet->nodes) {
      if (!hops || reader == site || !node->memlet || node->memlet->container != tasklet->write->container ||
          !tasklet_always_runs(reader->tasklet) || !needs_value(state, reader->tasklet, node->memlet) ||
          budget_failed(state->isl))
        continue;
      EACH(source, flow_into(state, sites, reader, node->memlet)->sources)
        if (source.writer == tasklet && source.is_exact)
          used = isl_set_union(used,
                               isl_set_apply(used_instances(state, sites, reader, hops - 1), COPY(source.instances)));
    }
  if (!needs_value(state, tasklet, tasklet->write)) return used;
  /* All that was added to an element is used with it. */
  isl_map *written = memlet_relation(state, tasklet->write, tasklet->domain);
  isl_set *elements = isl_set_apply(used, COPY(written));
  return isl_map_domain(isl_map_intersect_range(written, elements));
}

static bool check_written(State *state, SiteList sites, const Site *reader, const Memlet *memlet, isl_set *domain) {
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
    return false;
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
  return true;
}

/* The model describes the code only where its assumptions hold. */
static bool is_modelled(State *state, isl_set *domain) {
  isl_set *sizes = isl_set_params(COPY(domain));
  EACH(check, state->checks)
    if (check->violation) sizes = isl_set_subtract(sizes, COPY(check->violation));
  return isl_set_is_empty(KEEP(state->arena, sizes)) == isl_bool_false;
}

static bool check_access(State *state, SiteList sites, const Site *site, const Memlet *memlet, isl_set *domain) {
  const Tasklet *tasklet = site->tasklet;
  /* Copying unwritten elements is harmless. */
  return check_bounds(state, site, memlet, domain) ||
         (memlet->container->storage == STORAGE_TRANSIENT && needs_value(state, tasklet, memlet) &&
          tasklet->value->memlet != memlet && check_written(state, sites, site, memlet, domain));
}

/* A read is wrong only if its value is used. Finding that out takes longer, so it waits for a suspicion. */
static void check_memlet(State *state, SiteList sites, const Site *site, const Memlet *memlet, isl_set *domain) {
  enum { MAX_HOPS = 3 };
  Checkpoint before = state_checkpoint(state);
  bool is_stored_outside = memlet == site->tasklet->write && check_bounds(state, site, memlet, domain);
  if (is_stored_outside || !check_access(state, sites, site, memlet, domain)) return;
  state_restore(state, before);
  isl_set *used = KEEP(state->arena,
                       isl_set_coalesce(isl_set_intersect(used_instances(state, sites, site, MAX_HOPS), COPY(domain))));
  if (isl_set_is_empty(used) == isl_bool_false) check_access(state, sites, site, memlet, used);
}

static void check_site(State *state, SiteList sites, const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  isl_set *domain = NULL;
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets) {
    const Memlet *memlet = guarded.memlet;
    if (guarded.condition || !memlet_is_affine(memlet) || !allocated_bytes(memlet->container) ||
        memlet->container->may_be_spared)
      continue;
    if (!domain) {
      domain = KEEP(state->arena, isl_set_intersect_params(COPY(tasklet->domain), COPY(state->context)));
      if (!is_modelled(state, domain)) return;
    }
    check_memlet(state, sites, site, memlet, domain);
  }
}

void diagnose_sizes(State *state) {
  budget_limit(state->isl, budget_spent(state->isl) + state->options->budget / 32);
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites)
    if (tasklet_always_runs(site->tasklet) && !budget_failed(state->isl)) check_site(state, sites, site);
  const char *misuse = budget_misuse(state->isl);
  if (misuse) PUSH(state->arena, state->remarks, isl_error_remark(state, "the search for faults", misuse));
}
