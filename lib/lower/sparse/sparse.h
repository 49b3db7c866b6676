/* What the lowering of sparse products shares.
 *   statements.c  variables, branches and loops     layout.c   the slot, and where things lie in its two blocks
 *   measure.c     the extents of the readings       plan.c     sorts the rows into slices
 *   fill.c        copies the streams                slices.c   the product, on the copy
 *   policy.c      when to plan and when to fill     watch.c    what the rest of the loop writes
 *   witness.c     pointers that only entries load  product.c  the whole */
#ifndef SLUICE_LOWER_SPARSE_H
#define SLUICE_LOWER_SPARSE_H

#include "../gang.h"
#include "sluice/sparse.h"

/* Rows are sorted within windows of so many, which keeps their operands and results in the cache. */
enum { WINDOW = 1024 };

/* The plan is a list of slices in 16-bit words. Each has these, then its first row or all its rows, counted from the
 * start of the window, and in a list also their lengths. Squares have their number in place of the
 * shortest length. A kind of SLICE_KINDS ends the window. */
enum { WORD_KIND, WORD_ROWS, WORD_SHORTEST, WORD_LONGEST, WORD_FIRST_ROW, SLICE_WORDS };
enum { WORD_FIRST_LENGTH = WORD_FIRST_ROW + SLICE_LANES, LIST_WORDS = WORD_FIRST_LENGTH + SLICE_LANES };
enum { LONGEST_SLICE = UINT16_MAX - 1, LEAST_BLOCK = 2, LARGEST_SQUARE = 6 };

typedef enum { STAGE_UNKNOWN, STAGE_PLANNED, STAGE_FILLED } Stage;
enum { CHANGED_VALUES = 1, CHANGED_STRUCTURE = 2, CHANGED_ALL = 3 };

/* The 64-bit words of a slot, which all begin as 0. The key, the extent of each reading and the gaps follow. */
typedef enum {
  SLOT_PLAN, /* Two blocks from malloc, or null. */
  SLOT_COPY,
  SLOT_STAGE,
  SLOT_CHANGED,  /* Since the last product. */
  SLOT_RUNS,     /* Products since the last change. */
  SLOT_SETBACKS, /* How often a change has come before the work on the copy had paid. */
  SLOT_NEEDED,   /* The products that pay for filling the copy. */
  SLOT_PAID,     /* The runs at which the work so far will have paid. */
  SLOT_VALUES,   /* The elements of each stream that is no index. */
  SLOT_INDICES,
  SLOT_GAPS,       /* The gaps between rows that are in use. */
  SLOT_KNOWN_GAPS, /* The others have been written, but may not be gaps at all. */
  SLOT_ROWS,
  SLOT_KEY,
} SlotWord;

struct Slot {
  Value local;
  const Product *product;
};

/* One product, as its code is emitted. */
typedef struct {
  Emitter *emitter;
  const Product *product;
  SparsePrices prices;
  Value slot, rows;
  Value remaining; /* Null, or the most runs that the loop around it has left, this one included. */
  Reuse reuse;
} Sparse;

/* statements.c. All numbers are 64 bits wide, and a variable is its address. */
Value new_variable(Emitter *emitter, Value initial);
Value get(Emitter *emitter, Value variable);
void set(Emitter *emitter, Value variable, Value value);
void increase(Emitter *emitter, Value variable, Value amount);
Value plus(Emitter *emitter, Value a, Value b);
Value plus_constant(Emitter *emitter, Value a, int64_t b);
Value minus(Emitter *emitter, Value a, Value b);
Value times(Emitter *emitter, Value a, int64_t b);
Value choose(Emitter *emitter, Value condition, Value yes, Value no);
Value compare_with(Emitter *emitter, LLVMIntPredicate predicate, Value a, int64_t b);
/* An element of an array of 16-bit words. */
Value get_word(Emitter *emitter, Value words, Value index);
void set_word(Emitter *emitter, Value words, Value index, Value value);
/* Returns the block for continue_in to end the branch with. */
LLVMBasicBlockRef begin_if(Emitter *emitter, Value condition);
/* From `low` up to, but not including, `end`. A null one makes the loop endless. */
OpenLoop begin_for(Emitter *emitter, Value low, Value end);
void end_for(Emitter *emitter, OpenLoop loop);
/* Calls the function that has been emitted since begin_outline. */
void call_outline(Emitter *emitter, Outline outline);

/* layout.c */
int slot_words(const Product *product);
Value slot_word(Emitter *emitter, Value slot, int word);
/* The first byte of a reading's extent; the next word has the byte after it. */
int extent_word(const Product *product, int reading);
/* Rows with pointers of their own may have other arrays between them. A slot remembers so many of those places. */
enum { MAX_GAPS = 8 };
bool has_scattered_rows(const Product *product);
/* The first byte of a gap; the next word has the byte after it. */
Value gap_word(Emitter *emitter, Slot slot, Value gap);
Value slot_block(const Sparse *sparse, SlotWord word);
void free_block(const Sparse *sparse, SlotWord word);
Value count_rows(Emitter *emitter);
Value window_rows(const Sparse *sparse);
/* For each reading that is a stream, its array in the copy. */
const Value *find_streams(const Sparse *sparse);
/* The buffers follow the streams. With null, where they end. */
Value buffer_offset(const Sparse *sparse, const Container *buffer);
Value aligned_copy(const Sparse *sparse);
Value copy_bytes(const Sparse *sparse);
Instance entry_instance(Emitter *emitter, Value row, Value entry);
Value row_length(const Sparse *sparse, Value row);
/* The address of a reading; for an operand, its distance from operand_origin. */
Value reading_position(const Sparse *sparse, const Reading *reading, Value row, Value entry);
Value operand_origin(const Sparse *sparse, const Reading *reading);

/* A slice, as a walk over the plan finds it. */
typedef struct {
  Value words, window;
  Value kind, rows, shortest, longest;
  Value values, indices; /* Where it begins in the streams. */
} Slice;

typedef struct {
  Value at, values, indices; /* Variables. */
  Value plan;
} Cursor;

Cursor new_cursor(const Sparse *sparse);
/* The loop over the slices of one window. The cursor moves past the first word, and pass_slice past the rest. */
OpenLoop begin_slices(const Sparse *sparse, Cursor cursor, Value window, Slice *slice);
void pass_slice(Emitter *emitter, Cursor cursor, const Slice *slice, Value is_list);
Value slice_word(Emitter *emitter, const Slice *slice, int word);
OpenLoop begin_windows(const Sparse *sparse, Value *end);

/* measure.c. It stores the extents in the slot. */
typedef struct {
  Value entries, waiting_entries, new_lengths;
} Census;
Census measure_matrix(const Sparse *sparse);
/* Finds out whether what has been written among the rows has touched one. */
void measure_gaps(const Sparse *sparse);
Value waiting_entries(const Sparse *sparse, Value length);

/* plan.c. It stores the lengths of the streams in the slot. */
Value plan_bytes(const Sparse *sparse);
/* Returns the ticks that the slices take, apart from the traffic, and the entries that stay where they are. */
Value plan_slices(const Sparse *sparse, Value *unsliced);

/* fill.c. The indices are left alone unless `with_indices` holds. */
void fill_copy(const Sparse *sparse, Value with_indices);

/* slices.c */
void run_slices(const Sparse *sparse, const Value *streams, Cursor cursor, Value window);

/* policy.c */
#define NOT_YET "the matrix is too small for a copy, or has not been used often enough"
/* Deals with changes, and plans when that is due. Tells whether the slot may go on to be filled. */
Value review_slot(const Sparse *sparse);
/* Fills the copy when that is due. */
void complete_slot(const Sparse *sparse);

/* watch.c */
void note_change(Emitter *emitter, Value slot, Value changes);
Value change_of(Emitter *emitter, const Reading *reading);
typedef VEC(Interval) IntervalList;
/* The footprints of the state's writes. */
IntervalList written_bytes(Emitter *emitter);
Interval extent_of(Emitter *emitter, Slot slot, int reading);

#endif
