/* Symbols that are nearly always one of two small numbers: the stride of a convolution, the side of a pooling window,
 * the channels of a pixel. As a factor of a counter, such a symbol keeps a subscript from being affine, or hides that a
 * loop is tiny:
 *
 *   out[y*wide + x] += in[(y*stride + j)*width + x*stride + i];
 *
 * The region is then lifted once for each likely value, which the guard tests, and once more for all others. This file
 * tells those symbols from the lengths of rows. A wrong guess costs only code that never runs. */
#include "../lifter.h"

/* The first of the two likely values. */
enum { LIKELY_STEP = 1, LIKELY_WINDOW = 2, LIKELY_CHANNELS = 3 };

enum { MAX_GUESSES = 4, MAX_LOOPS_STEPPED = 2 };

/* How far a polynomial moves with one counter, or with a function of counters whose innermost is `dim`. */
typedef struct {
  int variable, dim;
  const Poly *distance;
} Move;

typedef VEC(Move) MoveList;

/* None if data moves it. */
static MoveList moves_of(Lifter *lifter, const Poly *poly) {
  Arena *arena = lifter->arena;
  MoveList moves = {0};
  EACH(term, *poly) {
    const Poly *varying = poly_term(arena, term_varying_part(term));
    if (!poly_degree(varying)) continue;
    if (!poly_is_affine(lifter, varying)) return (MoveList){0};
    Move own = {term.variables[0], poly_depth(lifter, varying) - 1, poly_term(arena, term_invariant_part(term))};
    int i = 0;
    while (i < moves.count && moves.items[i].variable != own.variable) i++;
    if (i < moves.count && !(moves.items[i].distance = poly_add(arena, moves.items[i].distance, own.distance)))
      return (MoveList){0};
    if (i == moves.count && own.dim >= 0) PUSH(arena, moves, own);
  }
  return moves;
}

static bool has_factor(Lifter *lifter, const Poly *poly, const Symbol *symbol) {
  return poly_divide_exactly(lifter->arena, poly, poly_variable(lifter->arena, symbol->index)) != NULL;
}

static bool divides(Lifter *lifter, const Poly *a, const Poly *b) {
  return poly_divide_exactly(lifter->arena, poly_scale(lifter->arena, b, poly_content(a)), a) != NULL;
}

/* The symbol of which the polynomial is a multiple by a number, or null. */
static const Symbol *lone_symbol(const Lifter *lifter, const Poly *poly) {
  return poly->count == 1 && poly->items[0].degree == 1 ? lifter->state->symbols.items[poly->items[0].variables[0]]
                                                        : NULL;
}

/* What the program computes from other sizes is seldom small, and what a loop computes has many values. */
static bool may_be_guessed(const Symbol *symbol) {
  if (!symbol || !symbol->value || symbol->type.kind != TYPE_INTEGER || symbol->type.bits < 8) return false;
  return symbol->kind == SYMBOL_LOAD || (symbol->kind == SYMBOL_INPUT && !LLVMIsAPHINode(symbol->value)) ||
         (symbol->kind == SYMBOL_DERIVED && symbol->definition->op == OP_TRUNC);
}

static const LoopModel *loop_at(const Reference *reference, int dim) {
  const LoopModel *loop = reference->place.block->loop;
  while (loop->loop && loop->dim > dim) loop = loop->parent;
  return loop;
}

/* Whether the loop runs at most as often as the symbol says, whatever the other symbols are. */
static bool is_bounded_by(Lifter *lifter, const LoopModel *loop, const Symbol *symbol) {
  if (!loop->loop || loop->rows || loop->is_while || !symbol->id) return false;
  const Poly *excess =
      poly_sub(lifter->arena, iteration_number(lifter, loop), poly_variable(lifter->arena, symbol->index));
  if (!poly_is_affine(lifter, excess)) return false;
  isl_set *beyond = isl_pw_aff_pos_set(poly_function(lifter, excess, loop->depth));
  beyond = isl_set_intersect(
      beyond, isl_pw_aff_pos_set(poly_function(lifter, poly_variable(lifter->arena, symbol->index), loop->depth)));
  return set_was_empty(isl_set_intersect(beyond, COPY(loop->iterations)));
}

static bool bounds_a_loop(Lifter *lifter, const Symbol *symbol) {
  EACH(loop, lifter->loops)
    if (is_bounded_by(lifter, loop, symbol)) return true;
  return false;
}

/* Whether the reference touches the third of several bytes in a row. */
static bool is_third_channel(Lifter *lifter, const Reference *reference) {
  EACH(other, lifter->references) {
    int64_t gap;
    if (bases_equal(other->base, reference->base) &&
        poly_is_constant(poly_sub(lifter->arena, reference->offset, other->offset), &gap) && gap == 2)
      return true;
  }
  return false;
}

/* The rows of a grey image look like records too, but nothing longer lies around them. */
static bool is_walked_as_record(Lifter *lifter, const Reference *reference, MoveList moves, const Symbol *length) {
  bool has_rows = reference->base->row != NULL, is_walked = false, has_neighbours = false;
  EACH(move, moves) {
    if (poly_degree(move.distance)) {
      has_rows |= lone_symbol(lifter, move.distance) != length;
      continue;
    }
    bool is_channel = poly_content(move.distance) == 1 && is_bounded_by(lifter, loop_at(reference, move.dim), length);
    *(is_channel ? &is_walked : &has_neighbours) = true;
  }
  return !has_neighbours && (is_walked ? has_rows : is_third_channel(lifter, reference));
}

/* The length of a record of bytes, which either a loop or constant subscripts walk. */
static const Symbol *find_channels(Lifter *lifter, const Reference *reference) {
  MoveList moves = reference->type.bits == 8 ? moves_of(lifter, reference->offset) : (MoveList){0};
  const Symbol *found = NULL;
  int innermost = -1;
  EACH(move, moves) {
    const Symbol *length = lone_symbol(lifter, move.distance);
    if (may_be_guessed(length) && move.dim >= innermost && is_walked_as_record(lifter, reference, moves, length))
      found = length, innermost = move.dim;
  }
  return found;
}

/* The length of a row is a factor of all longer strides, and a step only of those of its own counters. */
static int strides_with(Lifter *lifter, MoveList moves, const Symbol *symbol) {
  int count = 0;
  for (int i = 0; i < moves.count; i++) {
    bool is_new = has_factor(lifter, moves.items[i].distance, symbol);
    for (int j = 0; j < i; j++) is_new &= !poly_equal(moves.items[i].distance, moves.items[j].distance);
    count += is_new;
  }
  return count;
}

/* How little the counter moves the arrays that are written. */
static int least_degree_in_writes(Lifter *lifter, const LoopModel *loop) {
  int least = MAX_DEGREE;
  EACH(write, lifter->references) {
    MoveList moves =
        write->is_write && loop_at(write, loop->dim) == loop ? moves_of(lifter, write->offset) : (MoveList){0};
    EACH(move, moves)
      if (move.dim == loop->dim) least = MIN(least, poly_degree(move.distance));
  }
  return least;
}

/* Whether the reference walks along whole rows: in a loop that moves the output too, or for the length of a product.
 * The taps of a filter do neither. */
static bool walks_rows(Lifter *lifter, const Reference *reference, MoveList moves) {
  EACH(move, moves) {
    if (poly_degree(move.distance)) continue;
    const LoopModel *loop = loop_at(reference, move.dim);
    if (least_degree_in_writes(lifter, loop) < MAX_DEGREE) return true;
    bool has_partner = false, fills_stride = false;
    EACH(other, lifter->references)
      has_partner |= !bases_equal(other->base, reference->base) && loop_at(other, move.dim) == loop &&
                     poly_depth(lifter, other->offset) > move.dim;
    EACH(other, moves) {
      const Symbol *length = lone_symbol(lifter, other.distance);
      fills_stride |= length && is_bounded_by(lifter, loop, length);
    }
    if (has_partner && fills_stride) return true;
  }
  return false;
}

static bool are_rivals(Lifter *lifter, Move a, Move b) {
  return a.distance->count && b.distance->count && !divides(lifter, a.distance, b.distance) &&
         !divides(lifter, b.distance, a.distance);
}

/* Whether some array has rows and planes whose strides are sizes of their own. */
static bool has_pitches(Lifter *lifter) {
  EACH(reference, lifter->references) {
    MoveList moves = moves_of(lifter, reference->offset);
    bool has_rivals = false;
    EACH(move, moves)
      EACH(rival, moves) has_rivals |= are_rivals(lifter, move, rival);
    if (has_rivals && walks_rows(lifter, reference, moves)) return true;
  }
  return false;
}

/* Beside such an array, or where it moves no output, only what steps through the rows of an image is a step. */
static bool is_pitch(Lifter *lifter, const Reference *reference, MoveList moves, const Symbol *symbol) {
  bool has_row = false, has_window = false, moves_output = false;
  EACH(move, moves) {
    moves_output |= has_factor(lifter, move.distance, symbol) &&
                    least_degree_in_writes(lifter, loop_at(reference, move.dim)) < MAX_DEGREE;
    has_row |= !poly_degree(move.distance);
    /* A window's next row lies as far as the next window's, but for the step. */
    EACH(other, moves)
      has_window |= poly_degree(other.distance) && !has_factor(lifter, other.distance, symbol) &&
                    poly_equal(move.distance,
                               poly_mul(lifter->arena, other.distance, poly_variable(lifter->arena, symbol->index)));
  }
  return has_row && !has_window && (!moves_output || has_pitches(lifter));
}

/* Of two strides neither of which divides the other, one holds a step. Ties go to the symbol that comes later in the
 * source, as the stride of the last dimension does. */
static const Symbol *find_step(Lifter *lifter, const Reference *reference) {
  MoveList moves = moves_of(lifter, reference->offset);
  const Symbol *best = NULL;
  int best_rank = INT32_MAX;
  EACH(move, moves)
    EACH(rival, moves) {
      if (!are_rivals(lifter, move, rival)) continue;
      EACH(symbol, lifter->state->symbols) {
        if (!may_be_guessed(symbol) || !has_factor(lifter, move.distance, symbol) ||
            has_factor(lifter, rival.distance, symbol))
          continue;
        /* Without the step, it would move as the output does. */
        int degree = poly_degree(move.distance);
        bool is_like_output = least_degree_in_writes(lifter, loop_at(reference, move.dim)) == degree - 1;
        int rank = 2 * (degree * MAX_DEPTH + strides_with(lifter, moves, symbol)) + !is_like_output;
        if (rank < best_rank || (rank == best_rank && symbol->index > best->index)) best = symbol, best_rank = rank;
      }
    }
  return best && is_pitch(lifter, reference, moves, best) ? NULL : best;
}

bool has_likely_step(Lifter *lifter, ReferenceList references) {
  EACH(reference, references)
    if (find_step(lifter, reference)) return true;
  return false;
}

static bool moves_any_array(Lifter *lifter, const Symbol *step) {
  EACH(reference, lifter->references) {
    MoveList moves = moves_of(lifter, reference->offset);
    if (strides_with(lifter, moves, step)) return true;
  }
  return false;
}

/* A factor of one counter in a comparison, such as that of `for (y = 0; y < height; y += stride)`. The side of a tile
 * looks the same, but steps more loops. */
static const Symbol *find_compared_step(Lifter *lifter) {
  EACH(difference, lifter->bent_comparisons) {
    MoveList moves = moves_of(lifter, difference);
    EACH(move, moves) {
      const Symbol *step = lone_symbol(lifter, move.distance);
      if (!may_be_guessed(step) || !moves_any_array(lifter, step)) continue;
      unsigned dims = 0;
      EACH(other, lifter->bent_comparisons) {
        MoveList own = moves_of(lifter, other);
        EACH(each, own) dims |= (unsigned)has_factor(lifter, each.distance, step) << each.dim;
      }
      if (__builtin_popcount(dims) <= MAX_LOOPS_STEPPED) return step;
    }
  }
  return NULL;
}

/* Whether the symbol spreads the taps of a filter, or the elements of every array, which is rarer than a stride. */
static bool is_mostly_one(Lifter *lifter, const Symbol *step) {
  if (lifter->guesses->count && !lifter->guesses->items[0].has_next) return true;
  bool moves_output = false;
  EACH(reference, lifter->references) {
    MoveList moves = moves_of(lifter, reference->offset);
    EACH(move, moves) {
      if (!has_factor(lifter, move.distance, step)) continue;
      if (reference->is_write) return true;
      moves_output |= least_degree_in_writes(lifter, loop_at(reference, move.dim)) < MAX_DEGREE;
    }
  }
  return !moves_output;
}

/* The counters that step by the side of a tile move no array by less, and others walk the tile as it is written. */
static bool is_side_of_tile(Lifter *lifter, const Symbol *step) {
  const Poly *side = poly_variable(lifter->arena, step->index);
  Table stepped = {0}, plain = {0};
  bool is_walked = false;
  EACH(reference, lifter->references) {
    MoveList moves = moves_of(lifter, reference->offset);
    EACH(move, moves) {
      bool is_stepped = has_factor(lifter, move.distance, step);
      table_add(lifter->arena, is_stepped ? &stepped : &plain, loop_at(reference, move.dim));
      EACH(point, moves)
        is_walked |= reference->is_write && point.dim > move.dim &&
                     poly_equal(move.distance, poly_mul(lifter->arena, point.distance, side));
    }
  }
  EACH(loop, lifter->loops)
    if (table_get(&stepped, loop) && table_get(&plain, loop)) return false;
  return is_walked;
}

/* The counters that move the reference; none if data does. `*along` is the one that moves it by a constant. */
static unsigned dims_moving(Lifter *lifter, const Reference *reference, int *along) {
  unsigned dims = 0;
  int count = 0;
  MoveList moves = moves_of(lifter, reference->offset);
  EACH(move, moves) {
    dims |= 1U << move.dim;
    if (!poly_degree(move.distance)) *along = move.dim, count++;
  }
  moves = reference->base->row ? moves_of(lifter, reference->base->row) : (MoveList){0};
  EACH(move, moves) dims |= 1U << move.dim;
  return count == 1 ? dims : 0;
}

/* A size that bounds this loop of the three around the reference, and neither of the others. */
static const Symbol *own_bound(Lifter *lifter, const Reference *reference, int dim) {
  int last = reference->place.block->loop->dim;
  EACH(symbol, lifter->state->symbols) {
    bool is_own = may_be_guessed(symbol);
    for (int d = last - 2; is_own && d <= last; d++)
      is_own = is_bounded_by(lifter, loop_at(reference, d), symbol) == (d == dim);
    if (is_own) return symbol;
  }
  return NULL;
}

/* Programs that have one routine for all products of matrices also pass it a single column, or a single row. The
 * register tiles of the general code would be nearly empty. */
static Guess find_vector_operand(Lifter *lifter) {
  enum { FEW_LOOPS = 6 };
  ReferenceList references = lifter->loops.count <= FEW_LOOPS ? lifter->references : (ReferenceList){0};
  EACH(left, references) {
    const LoopModel *sum = left->place.block->loop;
    int k = -1, j = -1;
    unsigned rows = sum->loop && sum->dim >= 2 && !left->is_write ? dims_moving(lifter, left, &k) : 0;
    if (!rows || k != sum->dim) continue;
    EACH(right, references) {
      unsigned columns = right->place.block->loop == sum && !right->is_write ? dims_moving(lifter, right, &j) : 0;
      if (j < k - 2 || j == k || columns != (1U << k | 1U << j)) continue;
      int i = 2 * k - 3 - j;
      const Symbol *width = rows == (1U << k | 1U << i) ? own_bound(lifter, right, j) : NULL,
                   *height = width ? own_bound(lifter, left, i) : NULL;
      if (width) return (Guess){width->value, 1, .rival = height ? height->value : NULL, .is_rare = true};
    }
  }
  return (Guess){0};
}

static Guess find_guess(Lifter *lifter) {
  const Symbol *step = NULL;
  EACH(reference, lifter->references) {
    const Symbol *channels = find_channels(lifter, reference);
    if (channels) return (Guess){channels->value, LIKELY_CHANNELS, .has_next = true};
    if (!step && reference->is_write) step = find_step(lifter, reference);
  }
  EACH(reference, lifter->references)
    if (!step) step = find_step(lifter, reference);
  bool is_compared = !step && (step = find_compared_step(lifter));
  if (!step) return lifter->guesses->count ? (Guess){0} : find_vector_operand(lifter);
  if (is_side_of_tile(lifter, step)) return (Guess){0};
  if (bounds_a_loop(lifter, step)) return (Guess){step->value, LIKELY_WINDOW, .has_next = true};
  return (Guess){step->value, LIKELY_STEP, .has_next = is_compared || !is_mostly_one(lifter, step)};
}

void guess_values(Lifter *lifter) {
  GuessList *guesses = lifter->guesses;
  bool has_nest = lifter->loops.count > count_nests(lifter);
  Guess guess = guesses && has_nest && guesses->count < MAX_GUESSES ? find_guess(lifter) : (Guess){0};
  /* The usual paths get only one version. */
  if (!guess.value || (guess.is_rare ? lifter->follows_usual_paths : lifter->guesses_only_rare)) return;
  PUSH(lifter->arena, *guesses, guess);
  lifter->must_retry = true;
}

void add_to_version(Lifter *lifter, const char *fact) {
  const char *old = lifter->state->version;
  if (old && strstr(old, fact)) return;
  lifter->state->version = old ? arena_format(lifter->arena, "%s and %s", old, fact) : fact;
}

static const Check *assume_value(Lifter *lifter, const Symbol *symbol, int number) {
  Arena *arena = lifter->arena;
  const Poly *difference = poly_sub(arena, poly_variable(arena, symbol->index), poly_constant(arena, number));
  add_to_version(lifter, arena_format(arena, "'%s' is %d", symbol->name, number));
  return assume_outside(lifter, isl_set_params(isl_pw_aff_non_zero_set(poly_function(lifter, difference, 0))),
                        value_location(lifter, symbol->value),
                        arena_format(arena, "'%s' is not %d", symbol->name, number));
}

const Form *guessed_form(Lifter *lifter, const Symbol *symbol) {
  const Form *form = table_get(&lifter->guessed_forms, symbol);
  for (int i = 0; !form && lifter->guesses && i < lifter->guesses->count; i++) {
    Guess guess = lifter->guesses->items[i];
    if (guess.value != symbol->value) continue;
    lifter->state->is_rare_version |= guess.is_rare;
    Obligation equal = {poly_variable(lifter->arena, symbol->index), guess.number, guess.number, guess.value,
                        .check = assume_value(lifter, symbol, guess.number)};
    form = form_create(lifter, (Form){NULL, poly_constant(lifter->arena, guess.number), true, true,
                                      arena_copy(lifter->arena, &equal, sizeof equal)});
    table_put(lifter->arena, &lifter->guessed_forms, symbol, form);
  }
  return form;
}

bool has_guessed_bound(const Lifter *lifter, const LoopModel *loop) {
  EACH(commitment, lifter->commitments) {
    if (!commitment.obligation->check || commitment.block->loop != loop) continue;
    EACH(edge, commitment.block->block->out)
      if (!edge->is_cold && !loop_contains(loop->loop, edge->to)) return true;
  }
  return false;
}
