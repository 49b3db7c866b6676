/* Tells the matrix of a product from its operands, by what each read is used for. In
 *
 *   for k in start[i] : start[i + 1]: sum += value[k] * x[column[k]]
 *
 * `start` ends the row and `column` picks elements, so both are structure. `value` and `column` move along with the
 * entries, so both are streams. `x` is an operand. No other shape is looked for. */
#include "sluice/sparse.h"

enum { SMALL_BODY = 24 };

/* All reads of one memlet. */
typedef struct {
  const Memlet *memlet;
  const Expr *when;
  bool is_in_body, is_in_row, is_in_exit, is_structure, is_index;
} Use;

typedef struct {
  State *state;
  Product *product;
  VEC(Use *) uses;
  Table by_memlet;
} Reader;

static const Memlet *table_entry(State *state, const Memlet *memlet) {
  return memlet->container->rows ? memlet_create(state, memlet->container->rows, memlet->subscripts) : NULL;
}

static void add_use(Reader *reader, const Memlet *memlet, const Expr *when, bool is_in_body) {
  State *state = reader->state;
  if (!memlet || memlet->container->storage != STORAGE_MEMORY) return;
  add_use(reader, table_entry(state, memlet), when, is_in_body);
  Use *use = table_get(&reader->by_memlet, memlet);
  if (!use) {
    use = arena_copy(state->arena, &(Use){memlet, .when = when}, sizeof *use);
    table_put(state->arena, &reader->by_memlet, memlet, use);
    PUSH(state->arena, reader->uses, use);
  }
  /* The body's conditions are those within an entry. */
  if (use->is_in_exit && use->when) when = expr_both(state, expr_not(state, reader->product->ends), when);
  use->is_in_body |= is_in_body;
  use->is_in_row |= !is_in_body;
  if (!use->when || use->when == when) return;
  use->when = !when || when == expr_not(state, use->when) ? NULL : expr_binary(state, OP_OR_ELSE, use->when, when);
}

static void add_uses(Reader *reader, TaskletList tasklets, bool is_in_body) {
  EACH(tasklet, tasklets) {
    GuardedMemletList memlets = guarded_memlets(reader->state, tasklet);
    EACH(guarded, memlets) add_use(reader, guarded.memlet, guarded.condition, is_in_body);
  }
}

/* Whether the counter of the entries reaches the value by arithmetic, and not only through memory. */
static bool counts_entries(const Expr *expr) {
  if (!expr) return false;
  bool counts = expr->index && pw_aff_uses_dim(expr->index, ENTRY_DIM);
  for (int i = 0; i < expr->count; i++) counts = counts || counts_entries(expr->operands[i]);
  return counts;
}

static bool moves_with_entries(const Use *use) {
  bool moves = false;
  for (int d = 0; use->is_in_body && d < use->memlet->container->rank; d++)
    moves |= pw_aff_uses_dim(use->memlet->subscripts[d].affine, ENTRY_DIM) ||
             counts_entries(use->memlet->subscripts[d].computed);
  return moves;
}

static bool may_trap(const Expr *node) {
  bool divides = node->op >= OP_SDIV && node->op <= OP_UREM;
  return node->callee ||
         (divides && !(node->operands[1]->kind == EXPR_CONSTANT && expr_signed_value(node->operands[1]) > 0));
}

/* Whether the conversion can compute the expression ahead of the loop, from the matrix. */
static bool is_foreseeable(const Reader *reader, const Expr *expr) {
  ExprList nodes = expr_nodes(reader->state, expr);
  EACH(node, nodes) {
    const Use *use = node->memlet ? table_get(&reader->by_memlet, node->memlet) : NULL;
    if (may_trap(node) || (node->memlet && !(use && (use->is_structure || moves_with_entries(use))))) return false;
  }
  return true;
}

static void mark_structure(Reader *reader, const Expr *expr, bool picks) {
  ExprList nodes = expr_nodes(reader->state, expr);
  EACH(node, nodes) {
    Use *use = node->memlet ? table_get(&reader->by_memlet, node->memlet) : NULL;
    if (use) use->is_structure = true;
    if (use) use->is_index |= picks;
  }
}

/* The reads that the memlet's address depends on. */
static MemletList address_reads(State *state, const Memlet *memlet) {
  MemletList reads = {0};
  for (const Memlet *entry = table_entry(state, memlet); entry; entry = table_entry(state, entry))
    PUSH(state->arena, reads, entry);
  for (int d = 0; d < memlet->container->rank; d++) {
    ExprList nodes = expr_nodes(state, memlet->subscripts[d].computed);
    EACH(node, nodes)
      if (node->memlet) PUSH(state->arena, reads, node->memlet);
  }
  return reads;
}

static void find_structure(Reader *reader) {
  mark_structure(reader, reader->product->ends, false);
  EACH(use, reader->uses) {
    MemletList reads = address_reads(reader->state, use->memlet);
    EACH(read, reads) mark_structure(reader, expr_read(reader->state, read), true);
  }
  EACH(use, reader->uses)
    if ((use->is_structure || moves_with_entries(use) || !memlet_is_affine(use->memlet)) &&
        is_foreseeable(reader, use->when))
      mark_structure(reader, use->when, false);
}

bool is_measured(State *state, const Container *container) {
  if (container->rows) return true;
  return isl_set_is_bounded(KEEP(state->arena, elements_used(state, state->lifted, container))) != isl_bool_true;
}

/* An operand's extent is kept as offsets from its origin, which must not depend on symbols outside the key. */
static bool has_plain_subscripts(State *state, const Memlet *memlet) {
  for (int d = 0; d < memlet->container->rank; d++)
    if (!aff_is_linear(KEEP(state->arena, pw_aff_single(memlet->subscripts[d].affine)))) return false;
  return true;
}

static const char *add_reading(Reader *reader, const Use *use) {
  State *state = reader->state;
  const Memlet *memlet = use->memlet;
  const Container *container = memlet->container;
  bool moves = moves_with_entries(use), is_known = is_foreseeable(reader, use->when);
  if (!use->is_structure && !moves && !is_measured(state, container)) return NULL;
  if (scope_writes(state->lifted, container)) return "it writes an array whose elements data picks, or its matrix";
  Reading reading = {memlet,
                     use->is_structure          ? ROLE_STRUCTURE
                     : moves || container->rows ? ROLE_VALUES
                                                : ROLE_OPERAND,
                     is_known, .when = is_known ? use->when : NULL};
  reading.is_of_entries = !use->is_in_row;
  reading.is_per_entry = use->is_in_body && memlet_uses_dim(state, memlet, ENTRY_DIM);
  reading.is_linear = has_plain_subscripts(state, memlet);
  reading.is_stream = reading.is_per_entry && reading.role != ROLE_OPERAND && is_known;
  reading.is_index = reading.is_stream && use->is_index;
  if (container->base_count > 1 || container->has_picked_rows || (reading.role == ROLE_OPERAND && !reading.is_linear))
    return "data picks among several of its arrays";
  bool is_sure = is_known || !use->is_structure;
  for (int d = 0; d < container->rank; d++) {
    is_sure &= is_foreseeable(reader, memlet->subscripts[d].computed);
    reading.is_linear &= !reading.is_per_entry || !expr_uses_dim(state, memlet->subscripts[d].computed, ENTRY_DIM);
  }
  MemletList reads = address_reads(state, memlet);
  EACH(read, reads) {
    const Use *inner = table_get(&reader->by_memlet, read);
    if (inner && inner->when) reading.address_when = use->when;
  }
  if (!is_sure || (reading.address_when && !is_known)) return "which elements it reads depends on its operands";
  PUSH(state->arena, reader->product->readings, reading);
  return NULL;
}

/* The conversion runs ahead of the loop. It must not follow an index that the loop would first have overwritten, and
 * whose extent the guard cannot test before. */
static bool follows_stale_index(State *state, const Product *product, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes) {
    const Reading *reading = node->memlet ? reading_of(product, node->memlet) : NULL;
    if (reading && node->memlet->container->may_see.count && is_measured(state, node->memlet->container)) return true;
  }
  return false;
}

static const char *check_readings(State *state, Product *product) {
  bool gathers = false, is_stale = follows_stale_index(state, product, product->ends);
  product->has_patterns = true;
  EACH(reading, product->readings) {
    gathers |= reading.role == ROLE_OPERAND && reading.is_per_entry;
    if (reading.is_index)
      product->has_patterns &= !reading.when && reading.memlet->container->type.kind == TYPE_INTEGER;
    product->has_patterns &= !reading.address_when;
    if (reading.role != ROLE_STRUCTURE) continue;
    is_stale |= follows_stale_index(state, product, reading.when);
    for (int d = 0; d < reading.memlet->container->rank; d++)
      is_stale |= follows_stale_index(state, product, reading.memlet->subscripts[d].computed);
  }
  int nodes = 0;
  EACH(tasklet, product->body) nodes += tasklet->nodes.count;
  product->has_squares = product->has_patterns && nodes <= SMALL_BODY;
  if (is_stale) return "it may overwrite its indices; declare the arrays restrict";
  return gathers && stream_bytes(product, true) ? NULL : "its entries pick no elements";
}

const char *find_readings(State *state, Product *product) {
  Reader reader = {state, .product = product};
  const Tasklet *exit =
      tasklet_create(state, (Tasklet){product->body.items[0]->domain, .predicate = product->ends, .may_be_cut = true});
  add_uses(&reader, (TaskletList){&exit, 1, 1}, true);
  EACH(use, reader.uses) {
    /* Its extent is measured at the first entry. */
    bool varies = memlet_uses_dim(state, use->memlet, ENTRY_DIM) ||
                  (address_reads(state, use->memlet).count && expr_uses_dim(state, use->when, ENTRY_DIM));
    if (varies) return "its entries tell where a row ends";
    use->is_in_row = use->is_in_exit = true;
  }
  add_uses(&reader, product->body, true);
  add_uses(&reader, product->before, false);
  add_uses(&reader, product->after, false);
  find_structure(&reader);
  if (!is_foreseeable(&reader, product->ends)) return "a row's bounds are not read from an array for that row";
  EACH(use, reader.uses) {
    const char *objection = add_reading(&reader, use);
    if (objection) return objection;
  }
  EACH(use, reader.uses)
    if ((use->is_in_exit || use->is_in_row != use->is_in_body) && is_foreseeable(&reader, use->when) &&
        !follows_stale_index(state, product, use->when))
      PUSH(state->arena, product->sure_accesses, (SureAccess){use->memlet->container, use->when, !use->is_in_row});
  return check_readings(state, product);
}

const Reading *reading_of(const Product *product, const Memlet *memlet) {
  for (int i = 0; i < product->readings.count; i++)
    if (product->readings.items[i].memlet == memlet) return &product->readings.items[i];
  return NULL;
}

int stream_bytes(const Product *product, bool of_indices) {
  int bytes = 0;
  EACH(reading, product->readings)
    if (reading.is_stream && reading.is_index == of_indices) bytes += type_bytes(reading.memlet->container->type);
  return bytes;
}
