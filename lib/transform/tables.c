/* Index tables that hold `j + offset` except near their ends, as those of clamped or periodic neighbours do.
 *
 * An inspector reads the offset of each table from its middle entry, and finds how wide a border must be to hold all
 * entries that differ. The loop is cut at that width. Its interior needs no table, and its borders stay as they were,
 * so the result is right for any table: at worst the interior is empty. */
#include "sluice/transform.h"

typedef struct {
  const Container *container;
  isl_set *entries;         /* Those that the loop certainly reads. */
  isl_pw_aff *first, *last; /* Of those, as functions of the symbols. */
  Operator extension;
  const Symbol *offset;
} IndexTable;

typedef struct {
  State *state;
  const Scope *loop;
  VEC(IndexTable *) tables;
  Table lookups; /* From the reads that become affine to their tables. */
  const Symbol *border;
  isl_set *early, *late;
} Inspection;

static bool is_fixed_table(State *state, const Container *table) {
  return table->storage == STORAGE_MEMORY && table->rank == 1 && table->type.kind == TYPE_INTEGER && !table->rows &&
         table->base_count == 1 && table->bases[0]->kind != SYMBOL_ALLOCATION && !scope_writes(state->lifted, table);
}

/* The inspector pays only if some loop around reads the same entries again. */
static bool is_reused(State *state, const Site *site, const Memlet *memlet, int dim) {
  for (int d = 0; d < dim; d++)
    if (site->loops[d]->trips > TINY_LOOP && !memlet_uses_dim(state, memlet, d)) return true;
  return false;
}

static IndexTable *table_for(Inspection *inspection, const Container *container) {
  State *state = inspection->state;
  EACH(table, inspection->tables)
    if (table->container == container) return table;
  IndexTable *table = NEW(state->arena, IndexTable);
  *table = (IndexTable){container, KEEP(state->arena, isl_set_empty(state_space(state, 1))), .extension = OP_SEXT};
  PUSH(state->arena, inspection->tables, table);
  return table;
}

static void find_lookups(Inspection *inspection, const Site *site, const Expr *subscript) {
  State *state = inspection->state;
  const Tasklet *tasklet = site->tasklet;
  ExprList nodes = expr_nodes(state, subscript);
  EACH(node, nodes) {
    const Expr *read = node->op == OP_ZEXT ? node->operands[0] : node;
    int64_t step;
    if (!read->memlet || !is_fixed_table(state, read->memlet->container) || !memlet_is_affine(read->memlet) ||
        !subscript_step(state, read->memlet->subscripts[0], inspection->loop->depth, &step) || step != 1 ||
        !is_reused(state, site, read->memlet, inspection->loop->depth))
      continue;
    IndexTable *table = table_for(inspection, read->memlet->container);
    table_put(state->arena, &inspection->lookups, read, table);
    if (read != node) table->extension = OP_ZEXT;
    GuardedMemletList memlets = guarded_memlets(state, tasklet);
    EACH(guarded, memlets)
      if (guarded.memlet == read->memlet && !guarded.condition && !tasklet->may_be_cut) {
        isl_set *own = isl_map_range(memlet_relation(state, read->memlet, tasklet->domain));
        table->entries = KEEP(state->arena, isl_set_coalesce(isl_set_union(own, COPY(table->entries))));
      }
  }
}

static __isl_give isl_pw_aff *at_depth(isl_pw_aff *of_symbols, int depth) {
  return isl_pw_aff_add_dims(isl_pw_aff_from_range(COPY(of_symbols)), isl_dim_in, (unsigned)depth);
}

static __isl_give isl_pw_aff *border_at(const Inspection *inspection, int depth) {
  State *state = inspection->state;
  return isl_pw_aff_from_aff(state_affine(state, poly_variable(state->arena, inspection->border->index), depth));
}

/* Adds the iterations in which the tasklet looks near an end of a table. Tells whether the others look only at entries
 * that the inspector reads. */
static bool find_borders(Inspection *inspection, const Tasklet *tasklet) {
  State *state = inspection->state;
  int depth = tasklet->depth;
  EACH(node, tasklet->nodes) {
    const IndexTable *table = table_get(&inspection->lookups, node);
    if (!table) continue;
    if (!set_is_subset(KEEP(state->arena, isl_map_range(memlet_relation(state, node->memlet, tasklet->domain))),
                       table->entries))
      return false;
    isl_pw_aff *entry = node->memlet->subscripts[0].affine;
    isl_set *sides[] = {
        isl_pw_aff_lt_set(COPY(entry), isl_pw_aff_add(at_depth(table->first, depth), border_at(inspection, depth))),
        isl_pw_aff_gt_set(COPY(entry), isl_pw_aff_sub(at_depth(table->last, depth), border_at(inspection, depth)))};
    for (int is_late = 0; is_late < 2; is_late++) {
      isl_set **side = is_late ? &inspection->late : &inspection->early;
      isl_set *own =
          set_at_depth(isl_set_intersect(sides[is_late], COPY(tasklet->domain)), inspection->loop->depth + 1);
      *side = KEEP(state->arena, isl_set_coalesce(isl_set_union(own, COPY(*side))));
    }
  }
  return true;
}

static const Symbol *add_finding(State *state, const char *name) {
  name = state_unique_name(state, name);
  Symbol *symbol = state_add_symbol(state, SYMBOL_INSPECTED, INDEX_TYPE, name);
  symbol->definition =
      expr_read(state, memlet_create(state, state_add_container(state, STORAGE_OUTPUT, INDEX_TYPE, 0, name), NULL));
  return symbol;
}

static const Scope *assignment(State *state, __isl_take isl_set *domain, const Memlet *target, const Expr *value,
                               const Expr *predicate) {
  const Tasklet *tasklet =
      tasklet_create(state, (Tasklet){KEEP(state->arena, domain), target, value, .predicate = predicate});
  const Scope *scope = scope_tasklet(state, tasklet);
  if (!tasklet->depth) return scope;
  return scope_loop(state, &(Scope){.name = "entry", .trips = estimate_trips((TaskletList){&tasklet, 1, 1}, 0, false)},
                    0, scope);
}

/* What the entry at the counter plus `ahead` holds, less its own index. */
static const Expr *offset_of_entry(State *state, const IndexTable *table, int ahead) {
  isl_pw_aff *index =
      KEEP(state->arena, isl_pw_aff_from_aff(isl_aff_add_constant_si(state_counter(state, 1, 0), ahead)));
  const Expr *entry = expr_read(state, memlet_create(state, table->container, &(Subscript){.affine = index}));
  if (entry->type.bits < INDEX_TYPE.bits) entry = expr_unary(state, table->extension, INDEX_TYPE, entry);
  return expr_binary(state, OP_SUB, entry, expr_index(state, COPY(index)));
}

static __isl_give isl_set *middle_entry(State *state, const IndexTable *table) {
  isl_pw_aff *sum = isl_pw_aff_add(at_depth(table->first, 1), at_depth(table->last, 1));
  isl_pw_aff *middle = isl_pw_aff_floor(isl_pw_aff_scale_down_val(sum, isl_val_int_from_si(state->isl, 2)));
  return isl_set_intersect(isl_pw_aff_eq_set(isl_pw_aff_from_aff(state_counter(state, 1, 0)), middle),
                           COPY(table->entries));
}

static const Scope *measure_table(const Inspection *inspection, const IndexTable *table) {
  State *state = inspection->state;
  const Expr *offset = table->offset->definition, *border = inspection->border->definition,
             *own = offset_of_entry(state, table, 0);
  const Expr *zero = expr_constant(state, INDEX_TYPE, 0);
  const Scope *start = scope_pair(state, assignment(state, state_universe(state, 0), offset->memlet, zero, NULL),
                                  assignment(state, middle_entry(state, table), offset->memlet, own, NULL));
  isl_pw_aff *entry = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, 1, 0)));
  const Expr *inward =
      expr_binary(state, OP_SMIN, expr_index(state, isl_pw_aff_sub(COPY(entry), at_depth(table->first, 1))),
                  expr_index(state, isl_pw_aff_sub(at_depth(table->last, 1), COPY(entry))));
  const Expr *width = expr_choice(state, OP_SELECT, expr_compare(state, COMPARE_EQUAL, own, offset), zero,
                                  expr_binary(state, OP_ADD, inward, expr_constant(state, INDEX_TYPE, 1)));
  return scope_pair(
      state, start,
      assignment(state, COPY(table->entries), border->memlet, expr_binary(state, OP_SMAX, border, width), NULL));
}

/* Most tables are no such thing, and two entries tell. The original then runs, and no further check is paid for. */
static void add_quick_test(const Inspection *inspection, const IndexTable *table) {
  State *state = inspection->state;
  isl_set *pair = isl_set_intersect(middle_entry(state, table),
                                    isl_set_preimage_multi_aff(COPY(table->entries), state_offset(state, 1, 0, 1)));
  const Expr *differs = expr_compare(state, COMPARE_LESS | COMPARE_GREATER, offset_of_entry(state, table, 0),
                                     offset_of_entry(state, table, 1));
  Check *check = state_add_check(state, CHECK_INSPECTOR, inspection->loop->location,
                                 arena_format(state->arena, "'%s' does not hold neighbours", table->container->name));
  check->verdict = state_add_container(state, STORAGE_OUTPUT, BOOL_TYPE, 0, "scattered");
  check->inspector =
      assignment(state, pair, memlet_create(state, check->verdict, NULL), expr_constant(state, BOOL_TYPE, 1), differs);
}

/* Splits a sum into the lookups that are terms of it, which are added to `affine`, and the rest. */
static const Expr *without_lookups(const Inspection *inspection, const Expr *sum, int64_t factor, isl_pw_aff **affine) {
  enum { MAX_FACTOR = 1 << 10 };
  State *state = inspection->state;
  const Expr *read = sum->op == OP_SEXT || sum->op == OP_ZEXT ? sum->operands[0] : sum, *left = sum->operands[0];
  const IndexTable *table = table_get(&inspection->lookups, read);
  if (table && (read == sum || sum->op == table->extension)) {
    *affine = isl_pw_aff_add(*affine, isl_pw_aff_scale_val(COPY(read->memlet->subscripts[0].affine),
                                                           isl_val_int_from_si(state->isl, factor)));
    return expr_symbol(state, table->offset);
  }
  if (sum->op == OP_ADD) {
    left = without_lookups(inspection, left, factor, affine);
    return expr_binary(state, OP_ADD, left, without_lookups(inspection, sum->operands[1], factor, affine));
  }
  if (sum->op == OP_MUL && left->kind == EXPR_CONSTANT && left->bits <= MAX_FACTOR && factor == 1)
    return expr_binary(state, OP_MUL, left, without_lookups(inspection, sum->operands[1], (int64_t)left->bits, affine));
  return sum;
}

static const Memlet *move_lookups(Rewrite *rewrite, const Memlet *memlet) {
  Subscript subscripts[MAX_RANK];
  for (int d = 0; d < memlet->container->rank; d++) {
    subscripts[d] = memlet->subscripts[d];
    if (!subscripts[d].computed) continue;
    isl_pw_aff *affine = COPY(subscripts[d].affine);
    subscripts[d].computed = without_lookups(rewrite->user, subscripts[d].computed, 1, &affine);
    subscripts[d].affine = KEEP(rewrite->state->arena, affine);
  }
  return memlet_create(rewrite->state, memlet->container, subscripts);
}

/* What is left of the lookups, in values and in other subscripts, is computed from the counter. */
static const Expr *compute_lookup(Rewrite *rewrite, const Expr *expr) {
  State *state = rewrite->state;
  const IndexTable *table = table_get(&((const Inspection *)rewrite->user)->lookups, expr);
  if (!table) return expr;
  const Expr *index = expr_index(state, COPY(expr->memlet->subscripts[0].affine));
  return expr_convert(state, expr_binary(state, OP_ADD, index, expr_symbol(state, table->offset)), expr->type);
}

static const Scope *without_tables(State *state, const Tasklet *tasklet, void *inspection) {
  tasklet = tasklet_rewrite(&(Rewrite){state, inspection, .memlet = move_lookups}, tasklet);
  return scope_tasklet(state, tasklet_rewrite(&(Rewrite){state, inspection, .expr = compute_lookup}, tasklet));
}

/* The iterations up to the last one in the set, in each run of the loop; with `is_late`, from the first one on. */
static isl_set *side_up_to(State *state, isl_set *set, int dim, bool is_late) {
  isl_map *order = map_equate_outer(isl_map_universe(isl_space_map_from_set(isl_set_get_space(set))), dim);
  order = (is_late ? isl_map_order_le : isl_map_order_ge)(order, isl_dim_in, dim, isl_dim_out, dim);
  return KEEP(state->arena, isl_set_coalesce(isl_set_apply(COPY(set), order)));
}

static const Scope *restrict_to(State *state, const Tasklet *tasklet, void *part) {
  return scope_tasklet(state, tasklet_restrict(state, tasklet, set_at_depth(isl_set_copy(part), tasklet->depth)));
}

static const Scope *cut_borders(Inspection *inspection) {
  State *state = inspection->state;
  const Scope *loop = inspection->loop;
  isl_set *early = side_up_to(state, inspection->early, loop->depth, false),
          *late = side_up_to(state, inspection->late, loop->depth, true);
  isl_set *sizes = isl_pw_aff_nonneg_set(border_at(inspection, loop->depth + 1));
  isl_set *interior = KEEP(state->arena, isl_set_subtract(sizes, isl_set_union(COPY(early), COPY(late))));
  const Scope *first = scope_map(state, loop, 0, restrict_to, early);
  const Scope *middle =
      scope_map(state, scope_map(state, loop, 0, without_tables, inspection), 0, restrict_to, interior);
  const Scope *last =
      scope_map(state, loop, 0, restrict_to, KEEP(state->arena, isl_set_subtract(COPY(late), COPY(early))));
  if (!first || !middle || !last) return NULL;
  ContainerList locals = local_values(state, loop);
  first = as_border(state, loop, scope_items(state, first), locals).items[0];
  last = as_border(state, loop, scope_items(state, last), locals).items[0];
  return scope_pair(state, scope_pair(state, first, middle), last);
}

Outcome inspect_tables(State *state, const Scope *loop, bool may_fall_back) {
  Arena *arena = state->arena;
  Inspection inspection = {state, .loop = loop};
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites) {
    if (site->tasklet->depth <= loop->depth || site->loops[loop->depth] != loop) continue;
    AccessList accesses = tasklet_accesses(state, site->tasklet);
    EACH(access, accesses)
      for (int d = 0; d < access.memlet->container->rank; d++)
        find_lookups(&inspection, site, access.memlet->subscripts[d].computed);
  }
  if (!inspection.tables.count) return refused("it has no subscript from a fixed table that an outer loop reads again");
  inspection.border = add_finding(state, "border");
  EACH(table, inspection.tables) {
    if (set_is_empty(table->entries) || isl_set_is_bounded(table->entries) != isl_bool_true)
      return refused("it reads a table only under a condition");
    table->first = KEEP(arena, isl_set_dim_min(COPY(table->entries), 0));
    table->last = KEEP(arena, isl_set_dim_max(COPY(table->entries), 0));
    table->offset = add_finding(state, arena_format(arena, "%s.offset", table->container->name));
  }
  isl_set *is_width = isl_set_params(isl_pw_aff_nonneg_set(border_at(&inspection, 0)));
  isl_set *context = KEEP(arena, isl_set_intersect(COPY(state->context), is_width));
  if (context) state->context = context;
  inspection.early = inspection.late = KEEP(arena, isl_set_empty(state_space(state, loop->depth + 1)));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (!find_borders(&inspection, tasklet)) return refused("it reads a table only under a condition");
  const Scope *parts = budget_failed(state->isl) ? NULL : cut_borders(&inspection);
  if (!parts) return refused("it has no interior");

  const Scope *inspector = assignment(state, state_universe(state, 0), inspection.border->definition->memlet,
                                      expr_constant(state, INDEX_TYPE, 0), NULL);
  EACH(table, inspection.tables) {
    if (may_fall_back) add_quick_test(&inspection, table);
    inspector = scope_pair(state, inspector, measure_table(&inspection, table));
  }
  state_add_check(state, CHECK_INSPECTOR, loop->location, "")->inspector = inspector;
  return (Outcome){.result = parts};
}
