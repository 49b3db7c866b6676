/* A loop that divides its counter by a fixed length walks over rows, as in
 *
 *   for (k = 0; k < n; k++) sum[k] = a[k] + b[k % m];
 *
 * It gets two counters, with k = m * row + column and 0 <= column < m. The quotient and the remainder are then affine,
 * and a[k] is a[row][column]. The first and the last row may be partial. A loop over whole planes gets three counters.
 */
#include "../lifter.h"

/* A shorter constant row would not fill vectors. Up to so many rows are better seen as a boundary that wraps. */
enum { SHORTEST_ROW = 16, FEW_ROWS = 3 };

typedef struct {
  LLVMValueRef counter, test, bound;
} Count;

static LLVMValueRef without_extension(LLVMValueRef value) {
  return opcode_of(value) == LLVMSExt || opcode_of(value) == LLVMZExt ? LLVMGetOperand(value, 0) : value;
}

/* Whether only the header leaves the loop, once a counter that goes up by one has reached a bound. */
static bool find_count(Lifter *lifter, const Loop *loop, Count *count) {
  LLVMValueRef branch = terminator_of(loop->header);
  if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || !LLVMIsAICmpInst(LLVMGetCondition(branch)) ||
      !loop->preheader || !loop->latch)
    return false;
  const Edge *exit = sole_exit(lifter->arena, loop);
  if (!exit || exit->from != loop->header) return false;
  LLVMValueRef test = LLVMGetCondition(branch);
  int side = cfg_block_of(lifter->cfg, without_extension(LLVMGetOperand(test, 0))) != loop->header ||
             !LLVMIsAPHINode(without_extension(LLVMGetOperand(test, 0)));
  *count = (Count){without_extension(LLVMGetOperand(test, side)), test, LLVMGetOperand(test, !side)};
  if (!LLVMIsAPHINode(count->counter) || cfg_block_of(lifter->cfg, count->counter) != loop->header) return false;
  unsigned outcomes = comparison_of(test) % COMPARE_UNSIGNED;
  unsigned stays = exit->successor ? outcomes : outcomes ^ (COMPARE_LESS | COMPARE_EQUAL | COMPARE_GREATER);
  LLVMValueRef next = incoming_value(count->counter, loop->latch);
  LLVMValueRef step = opcode_of(next) == LLVMAdd ? LLVMIsAConstantInt(LLVMGetOperand(next, 1)) : NULL;
  return (stays == (side ? COMPARE_GREATER : COMPARE_LESS) || stays == (COMPARE_LESS | COMPARE_GREATER)) && step &&
         LLVMGetOperand(next, 0) == count->counter && LLVMConstIntGetSExtValue(step) == 1;
}

/* The users of the counter, also through casts, remainders, and sums with fixed values. */
static void find_users(Lifter *lifter, LLVMValueRef value, int hops, ValueList *users) {
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_first = LLVMGetOperand(user, 0) == value;
    if (is_first) PUSH(lifter->arena, *users, user);
    bool is_shifted = opcode_of(user) == LLVMAdd && !is_inside(lifter, LLVMGetOperand(user, is_first));
    bool is_rest = is_first && (opcode_of(user) == LLVMSRem || opcode_of(user) == LLVMURem);
    if (hops && (LLVMIsACastInst(user) || is_shifted || is_rest)) find_users(lifter, user, hops - 1, users);
  }
}

static bool reaches_address(LLVMValueRef value, int hops) {
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user) ||
        (hops && (LLVMIsACastInst(user) || LLVMIsABinaryOperator(user)) && reaches_address(user, hops - 1)))
      return true;
  }
  return false;
}

/* The length of the rows that the instruction suggests, or null. */
static const Form *suggested_length(Lifter *lifter, LLVMValueRef user) {
  LLVMOpcode opcode = opcode_of(user);
  if (!is_division(user) && opcode != LLVMAnd) return NULL;
  LLVMValueRef divisor = LLVMGetOperand(user, 1);
  if (!LLVMIsAConstantInt(divisor))
    return opcode != LLVMAnd && invariant_of(lifter, divisor) ? exact_form(lifter, divisor, true) : NULL;
  int64_t length = LLVMConstIntGetSExtValue(divisor);
  if (length < SHORTEST_ROW - 1 || length >= 1 << 20 || opcode == LLVMSDiv || opcode == LLVMUDiv ||
      (opcode == LLVMAnd && length & (length + 1)) || !reaches_address(user, 3))
    return NULL;
  return form_create(lifter, (Form){.poly = poly_constant(lifter->arena, length + (opcode == LLVMAnd))});
}

static bool is_size(Lifter *lifter, const Form *form) {
  return form && poly_is_affine(lifter, form->poly) && poly_is_invariant(form->poly);
}

static bool holds_long_loop(Lifter *lifter, const Loop *loop) {
  EACH(inner, lifter->cfg->loops) {
    Count count;
    if (inner->parent == loop && !(find_count(lifter, inner, &count) && LLVMIsAConstantInt(count.bound) &&
                                   LLVMConstIntGetSExtValue(count.bound) < SHORTEST_ROW))
      return true;
  }
  return false;
}

static bool is_worth_cutting(Lifter *lifter, const Loop *loop, Count count, const Form *length) {
  const Form *end = is_size(lifter, length) ? exact_form(lifter, count.bound, true) : NULL;
  if (!is_size(lifter, end)) return false;
  const Poly *rest, *rows = poly_divide(lifter->arena, end->poly, length->poly, &rest);
  int64_t size, total;
  if (poly_is_constant(length->poly, &size) && size < SHORTEST_ROW) return false;
  bool are_constant = !poly_degree(length->poly) && poly_is_constant(end->poly, &total);
  bool is_short = are_constant ? total <= FEW_ROWS * size : rows && !poly_degree(rows) && !poly_degree(rest);
  /* Around another loop the division costs little, and is worth removing only for the sake of a plain nest. */
  bool is_plain = rows && !rest->count && poly_degree(length->poly);
  return !is_short && (is_plain || !holds_long_loop(lifter, loop));
}

/* The first length that the loop divides its counter by, or else a factor of it that the loop divides by too. */
static const Form *own_length(Lifter *lifter, const Loop *loop, Count count) {
  ValueList users = {0};
  find_users(lifter, count.counter, 2, &users);
  const Form *shortest = NULL;
  for (int i = users.count - 1; i >= 0; i--) {
    const Block *block = cfg_block_of(lifter->cfg, users.items[i]);
    const Form *length = block && loop_contains(loop, block) ? suggested_length(lifter, users.items[i]) : NULL;
    if (is_worth_cutting(lifter, loop, count, length) &&
        (!shortest || poly_divide_exactly(lifter->arena, shortest->poly, length->poly)))
      shortest = length;
  }
  return shortest;
}

/* The rows in a plane, if the loop runs over whole planes and divides by their size or their height; or null. */
static const Poly *plane_height(Lifter *lifter, const Loop *loop, const Poly *length, const Poly *end) {
  const Poly *rows = poly_divide_exactly(lifter->arena, end, length);
  EACH(block, loop->members)
    EACH_INSTRUCTION(division, block->ref) {
      const Form *divisor =
          rows && block->loop == loop && is_division(division) && invariant_of(lifter, LLVMGetOperand(division, 1))
              ? exact_form(lifter, LLVMGetOperand(division, 1), true)
              : NULL;
      if (!is_size(lifter, divisor)) continue;
      LLVMOpcode source = opcode_of(without_extension(LLVMGetOperand(division, 0)));
      const Poly *height = source == LLVMSDiv || source == LLVMUDiv
                               ? divisor->poly
                               : poly_divide_exactly(lifter->arena, divisor->poly, length);
      const Poly *planes = height && poly_degree(height) ? poly_divide_exactly(lifter->arena, rows, height) : NULL;
      if (planes && !poly_equal(planes, poly_constant(lifter->arena, 1))) return height;
    }
  return NULL;
}

/* Loops over the same range get the same rows, so that they agree on the shapes of their arrays. */
static const Form *borrowed_length(Lifter *lifter, const Loop *loop, Count count) {
  EACH(other, lifter->cfg->loops) {
    Count its;
    if (other == loop || other->parent != loop->parent || !is_inside(lifter, terminator_of(other->header)) ||
        !find_count(lifter, other, &its) || its.bound != count.bound)
      continue;
    const Form *length = own_length(lifter, other, its);
    if (length) return length;
  }
  return NULL;
}

static void require_at_least(Lifter *lifter, const LoopModel *loop, const Poly *poly, int64_t least) {
  LLVMValueRef branch = terminator_of(loop->loop->header);
  isl_pw_aff *lack = poly_function(lifter, poly_sub(lifter->arena, poly_constant(lifter->arena, least), poly), 0);
  isl_set *violation = KEEP(lifter->arena, isl_pw_aff_pos_set(lack));
  const Check *check =
      exclude(lifter, isl_set_params(COPY(violation)), value_location(lifter, branch), "a size is out of range");
  const Place *entry = table_get(&lifter->places, terminator_of(loop->loop->preheader));
  note_departure(lifter, check, *entry, set_at_depth(COPY(violation), loop->dim), true);
}

typedef struct {
  const Poly *row, *column;
} Position;

static Position position_of(Lifter *lifter, const LoopModel *loop, const Poly *index, const Poly *length) {
  State *state = lifter->state;
  Arena *arena = lifter->arena;
  Position position;
  position.row = poly_divide(arena, index, length, &position.column);
  int64_t offset, size;
  if (poly_is_constant(position.column, &offset) && poly_is_constant(length, &size)) {
    position.row = poly_add(arena, position.row, poly_constant(arena, offset / size));
    position.column = poly_constant(arena, offset %= size);
  }
  if (!position.row || poly_degree(position.column)) {
    const Expr *row = expr_binary(state, OP_SDIV, expr_of_poly(state, index), expr_of_poly(state, length));
    const Expr *column = expr_binary(state, OP_SREM, expr_of_poly(state, index), expr_of_poly(state, length));
    position = (Position){poly_variable(arena, state_derive_symbol(state, row)->index),
                          poly_variable(arena, state_derive_symbol(state, column)->index)};
  } else if (offset < 0) {
    position =
        (Position){poly_sub(arena, position.row, poly_constant(arena, 1)), poly_add(arena, position.column, length)};
  }
  require_at_least(lifter, loop, position.row, 0);
  require_at_least(lifter, loop, position.column, 0);
  require_at_least(lifter, loop, poly_sub(arena, length, position.column), 1);
  return position;
}

/* The points before the position; with `further`, up to that many columns on. A plane's rows are all whole. */
static __isl_give isl_set *iterations_before(Lifter *lifter, const LoopModel *loop, Position position, int further) {
  const Poly *limits[] = {position.row, poly_constant(lifter->arena, 0), NULL};
  limits[loop->rows->counters - 1] = poly_add(lifter->arena, position.column, poly_constant(lifter->arena, further));
  return points_before(lifter, loop->dim, limits, loop->rows->counters);
}

/* The old counter's distance from the start of the row or plane that the counters before `level` name. */
static const Poly *index_from(Lifter *lifter, const LoopModel *loop, int level) {
  const Poly *index = counter_poly(lifter, loop->dim + level);
  for (int d = level + 1; d < loop->rows->counters; d++)
    index = poly_add(lifter->arena, poly_mul(lifter->arena, index, loop->rows->extents[d]),
                     counter_poly(lifter, loop->dim + d));
  return index;
}

bool is_within_rows(Lifter *lifter, const LoopModel *loop, const Poly *poly, const Poly *length) {
  for (; loop; loop = loop->parent) {
    const Poly *size = poly_constant(lifter->arena, 1);
    for (int d = loop->rows ? loop->rows->counters - 1 : 0; d; d--) {
      size = poly_mul(lifter->arena, size, loop->rows->extents[d]);
      if ((poly_equal(length, loop->rows->extents[d]) && poly_equal(poly, counter_poly(lifter, loop->dim + d))) ||
          (poly_equal(length, size) && poly_equal(poly, index_from(lifter, loop, d))))
        return true;
    }
  }
  return false;
}

/* Gives the loop its counters, the iterations of its header, and the outcome of its test. */
static Rows *set_counters(Lifter *lifter, LoopModel *loop, Count count, const Poly *start, const Poly *end,
                          Rows model) {
  Arena *arena = lifter->arena;
  Rows *rows = arena_copy(arena, &model, sizeof model);
  loop->rows = rows;
  loop->depth = loop->dim + rows->counters;
  const Poly *unit = poly_constant(arena, 1);
  isl_set *all = state_universe(lifter->state, loop->depth);
  for (int d = 1; d < rows->counters; d++) {
    const Poly *counter = counter_poly(lifter, loop->dim + d);
    all = isl_set_intersect(all, isl_pw_aff_nonneg_set(poly_function(lifter, counter, loop->depth)));
    all = isl_set_intersect(
        all, isl_pw_aff_pos_set(poly_function(lifter, poly_sub(arena, rows->extents[d], counter), loop->depth)));
    require_at_least(lifter, loop, rows->extents[d], 1);
    unit = poly_mul(arena, unit, rows->extents[d]);
  }
  Position first = position_of(lifter, loop, start, unit), last = position_of(lifter, loop, end, unit);
  all = isl_set_subtract(isl_set_intersect(all, iterations_before(lifter, loop, last, 1)),
                         iterations_before(lifter, loop, first, 0));
  loop->origin = first.row;
  rows->iterations = KEEP(arena, isl_set_coalesce(all));
  rows->number = poly_sub(arena, index_from(lifter, loop, 0), start);
  table_put(arena, &lifter->forms, count.counter,
            form_create(lifter, (Form){NULL, index_from(lifter, loop, 0), true, true, NULL}));
  isl_set *stays = iterations_before(lifter, loop, last, 0);
  bool stays_if_true =
      loop_contains(loop->loop, cfg_block(lifter->cfg, LLVMGetSuccessor(terminator_of(loop->loop->header), 0)));
  AffineCondition test = {.set = KEEP(arena, stays_if_true ? stays : isl_set_complement(stays))};
  table_put(arena, &lifter->conditions, count.test, arena_copy(arena, &test, sizeof test));
  return rows;
}

static const void *hint_of(const Loop *loop) { return LLVMGetOperandUse(terminator_of(loop->header), 0); }

static bool has_term(LLVMValueRef sum, LLVMValueRef term, int hops) {
  sum = without_extension(sum);
  if (sum == term) return true;
  return hops && opcode_of(sum) == LLVMAdd &&
         (has_term(LLVMGetOperand(sum, 0), term, hops - 1) || has_term(LLVMGetOperand(sum, 1), term, hops - 1));
}

static bool are_same_field(Lifter *lifter, LLVMValueRef a, LLVMValueRef b) {
  int64_t fields[2] = {0};
  LLVMValueRef record = LLVMIsALoadInst(a) && LLVMIsALoadInst(b) ? struct_type_of(lifter, a, &fields[0]) : NULL;
  return record && record == struct_type_of(lifter, b, &fields[1]) && fields[0] == fields[1];
}

/* In `for (x = 0; x < a.width; x++) … (x - 1 + b.width) % b.width`, the two grids are likely to be equally wide. Tells
 * whether the loop has such a remainder. */
static bool equate_periods(Lifter *lifter, const LoopModel *loop, Count count) {
  enum { MAX_TERMS = 4 };
  LLVMValueRef bound = without_extension(count.bound);
  bool has_period = false;
  EACH(block, lifter->cfg->order) {
    if (!LLVMIsALoadInst(bound) || !loop_contains(loop->loop, block)) continue;
    EACH_INSTRUCTION(rest, block->ref) {
      if (opcode_of(rest) != LLVMSRem && opcode_of(rest) != LLVMURem) continue;
      LLVMValueRef sum = LLVMGetOperand(rest, 0), period = without_extension(LLVMGetOperand(rest, 1));
      bool is_neighbour =
          has_term(sum, period, MAX_TERMS) || (opcode_of(sum) == LLVMAdd && LLVMIsAConstantInt(LLVMGetOperand(sum, 1)));
      if (!are_same_field(lifter, bound, period) || !is_neighbour || !has_term(sum, count.counter, MAX_TERMS)) continue;
      /* No symbols are made of them yet: the guard loads symbols in the order in which they were made. */
      PUSH(lifter->arena, lifter->likely_equal, (ValuePair){bound, period});
      has_period = true;
    }
  }
  return has_period;
}

void cut_into_rows(Lifter *lifter, LoopModel *loop) {
  Count count;
  if (loop->depth + 2 > MAX_SOURCE_DEPTH || !find_count(lifter, loop->loop, &count) ||
      table_get(lifter->demoted, hint_of(loop->loop)) || equate_periods(lifter, loop, count))
    return;
  LLVMValueRef first = incoming_value(count.counter, loop->loop->preheader);
  const Form *divisor = own_length(lifter, loop->loop, count);
  const Form *period = !divisor && LLVMIsNull(first) ? wrapping_length(lifter, loop->loop) : NULL;
  if (!is_worth_cutting(lifter, loop->loop, count, period)) period = NULL;
  const Form *length = divisor ? divisor : period ? period : borrowed_length(lifter, loop->loop, count);
  const Form *start = length ? exact_form(lifter, first, true) : NULL,
             *end = length ? exact_form(lifter, count.bound, true) : NULL;
  if (!is_size(lifter, start) || !is_size(lifter, end)) return;

  /* The counter then goes from `start` to `end` without a wrap, however it is compared and extended. */
  int64_t most = INT64_MAX >> (64 - value_type(lifter, count.counter).bits);
  const Obligation *pending =
      merge_obligations(lifter, merge_obligations(lifter, start->pending, end->pending), length->pending);
  pending = oblige(lifter, pending, end->poly, 0, most, count.test);
  pending = oblige(lifter, pending, poly_sub(lifter->arena, end->poly, start->poly), 0, INT64_MAX, count.test);
  commit(lifter, pending, block_model(lifter, loop->loop->preheader));

  const Poly *height =
      divisor && !start->poly->count ? plane_height(lifter, loop->loop, length->poly, end->poly) : NULL;
  Rows model = height ? (Rows){3, .extents = {NULL, height, length->poly}} : (Rows){2, .extents = {NULL, length->poly}};
  Rows *rows = set_counters(lifter, loop, count, start->poly, end->poly, model);
  if (period) guess_wrapping_counters(lifter, loop, rows);
  /* Divisions by symbols are counted as they are met. */
  loop->wraps = period || (divisor && !poly_degree(length->poly));
}

void settle_rows(Lifter *lifter, LoopModel *loop) {
  loop->iterations = loop->own_iterations = loop->rows->iterations;
  loop->stops = KEEP(lifter->arena, state_universe(lifter->state, loop->dim));
  EACH(block, lifter->blocks)
    EACH_INSTRUCTION(instruction, block->block->ref)
      if (block->loop == loop && is_division(instruction)) form_of(lifter, instruction);
  if (!confirm_wrapping_counters(lifter, loop)) give_up_rows(lifter);
}

void give_up_rows(Lifter *lifter) {
  bool is_new = false;
  EACH(loop, lifter->loops)
    if (loop->rows) is_new |= table_add(lifter->arena, lifter->demoted, hint_of(loop->loop));
  lifter->must_retry |= is_new;
}
