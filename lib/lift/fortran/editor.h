/* What the files that specialize Fortran share. */
#ifndef SLUICE_LIFT_FORTRAN_EDITOR_H
#define SLUICE_LIFT_FORTRAN_EDITOR_H

#include "../survey.h"
#include "sluice/bridge_fortran.h"
#include "sluice/fortran.h"

typedef LLVMValueRef Value;

/* ---- editor.c: building IR in the scratch copy ---- */

typedef struct {
  Arena *arena;
  Scratch *scratch;
  Value function;
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMBuilderRef builder; /* The arena owns it. */
  LLVMTypeRef index, boolean, byte, pointer;
} Editor;

Editor editor_create(Arena *arena, Scratch *scratch);
/* One that can only be asked about types. */
Editor editor_of_types(LLVMModuleRef module);
ValueList instructions_where(const Editor *editor, bool (*wanted)(Value));
ValueList calls_of(const Editor *editor, const char *name);
void replace_instruction(Value instruction, Value replacement);
bool is_index(Value value);
bool is_number(Value value, int64_t number);
Value as_index(const Editor *editor, int64_t number);
LLVMBasicBlockRef append_block(const Editor *editor);
Value entry_local(const Editor *editor, LLVMTypeRef type);
/* Calls a function that is declared on demand. */
Value call_named(const Editor *editor, const char *name, LLVMTypeRef result, Value *arguments, int count);
/* The same, for a marker that LLVM must neither drop nor look into, but that touches none of the program's memory. */
Value call_marker(const Editor *editor, const char *name, LLVMTypeRef result, Value *arguments, int count);
Value bytes_after(const Editor *editor, Value pointer, Value bytes);
Value build_equal(const Editor *editor, Value value, int64_t number);

/* ---- descriptor.c: the layout of CFI_cdesc_t, as flang's ISO_Fortran_binding.h has it on 64-bit targets ---- */

enum { FORTRAN_RANKS = 15 };
enum {
  AT_BASE = 0,
  AT_ELEMENT_BYTES = 8,
  AT_VERSION = 16,
  AT_RANK = 20,
  AT_TYPE,
  AT_ATTRIBUTE,
  AT_EXTRA,
  AT_DIMENSIONS
};
enum { DIMENSION_LOWER = 0, DIMENSION_EXTENT = 8, DIMENSION_STRIDE = 16, DIMENSION_BYTES = 24 };
enum { ATTRIBUTE_ALLOCATABLE = 2 };

typedef struct {
  Value lower, extent, stride; /* The stride is in bytes. */
} Dimension;

/* The fields of a descriptor. `extra` is 0 unless it has an addendum or another allocator. */
typedef struct {
  int rank;
  Value base, element_bytes, version, stored_rank, type, attribute, extra;
  Dimension dimensions[FORTRAN_RANKS];
} Descriptor;

bool is_descriptor_access(Value access);
/* The rank of the descriptor at this address, or -1 if its type does not show or has an addendum. */
int descriptor_rank(const Editor *editor, Value address);
/* Where in a descriptor the place lies that is so many bytes beyond the address, or -1. */
int place_in_descriptor(const Editor *editor, Value address, int64_t beyond);
/* The field that an extractvalue takes, or null. */
Value inserted_value(Value extraction);
LLVMTypeRef descriptor_type(const Editor *editor, int rank);
/* The type code that the descriptor is likely to hold, or 0. */
int likely_type_code(const Editor *editor, Value address);
/* The type of the numbers or default logicals with this code, or null. */
LLVMTypeRef element_type(const Editor *editor, int code);
Descriptor load_descriptor(const Editor *editor, Value address, int rank);
void store_descriptor(const Editor *editor, Value address, const Descriptor *descriptor);

/* ---- runtime.c ---- */

/* Markers in the expansions. USUALLY gives its operand, which is expected to be true. APART gives false, or true if the
 * two pointers certainly point into different objects. SHARED does the same for one object. */
#define USUALLY "sluice.usually"
#define APART "sluice.apart"
#define SHARED "sluice.shared"
/* It stands before a write that loads have been moved across. The body is right only once none is left. */
#define MUST_VANISH "sluice.must_vanish"

/* The tag of a call that writes only reals, and the descriptors that are its first two operands. */
#define MOVES_REALS "moves reals"

/* Tells whether there was an ALLOCATE with STAT=. */
bool expand_runtime_calls(const Editor *editor);

/* ---- entry.c: values that are known as the function begins, and the test on them ---- */

/* A function with the same parameters, which returns only for the usual arguments. */
#define USUAL_TEST "sluice.usual_test"

/* An entry value. Once the test shows it to be a product of others, the body uses that product in its place. */
typedef struct Cell {
  Value value, in_test;
  int number;
  const struct Cell *origin; /* The field of a descriptor that it stands for, if it is not loaded itself. */
  Value root;                /* If the test loads it: from this argument, global or entry value, */
  int64_t offset;            /* at this offset. */
  bool is_in_descriptor, is_replaced;
  int64_t constant; /* The first factor, unless there is `multiple_of`. */
  const struct Cell *multiple_of, *factor;
  const struct Cell *first; /* If set, the product counts from this, and the cell is the last of so many. */
} Cell;

typedef struct {
  Editor body, test;
  LLVMBasicBlockRef failure;
  VEC(Cell *) cells;
  Table cells_by_value;
  Table known;      /* The answers of is_known_at_entry. Forget them when instructions are deleted. */
  Table null_tests; /* The pointers that the test has found not to be null. */
  bool is_of_team;  /* The procedure is a parallel region of OpenMP. */
  bool may_use_induction, has_used_induction;
} Entry;

Entry entry_create(Arena *arena, Scratch *scratch);
/* Whether it is computed from arguments and entry values alone, by operations that cannot trap. */
bool is_known_at_entry(Entry *entry, Value value);
/* The test's own copy of such a value. */
Value in_test(Entry *entry, Value value);
/* Lets only arguments pass for which this condition, a value of the test, holds. */
void test_that(Entry *entry, Value condition);
/* Gives the body a value of the test. */
Cell *add_cell(Entry *entry, Value in_the_test, const char *name);
/* The same in 32 bits, which the test requires to be enough. */
Cell *add_narrow_cell(Entry *entry, Value in_the_test, const Cell *origin);
/* The step of a time loop gets the extents of local arrays by value. As cells they can be found equal to others. */
void add_argument_cells(Entry *entry);
/* Names the fields of descriptors after their arrays, for remarks. */
void name_cells(const Entry *entry);
/* Tests that the cell equals the constant times the other cell, if there is one, and lets the body use that. */
void equate_cell(Entry *entry, Cell *cell, int64_t constant, const Cell *other);
/* Lets the body compute the upper bound of a range from the lower one and a new cell, its length. */
void measure_range(Entry *entry, const Cell *lower, Cell *upper);
/* Tests that the cell is no smaller, and lets lifting know. */
void bound_cell(Entry *entry, const Cell *cell, int64_t least);
Cell *cell_at(const Entry *entry, Value root, int64_t offset);
/* The cell of a dimension's field, in the descriptor that has this base; or null. */
Cell *field_of(const Entry *entry, const Cell *base, int dimension, int field);
/* The cell that the body uses in the place of this one, or null. */
Cell *stand_in(Cell *cell);
Cell *cell_of(const Entry *entry, Value value);
/* Its value in the test, as an index. */
Value wide_in_test(const Entry *entry, const Cell *cell);

/* Each of these steps tells whether it has changed the body. */

/* entry.c */
bool replace_cells(Entry *entry);
/* loads.c */
bool load_at_entry(Entry *entry);
bool load_by_induction(Entry *entry);
/* allocations.c */
bool guess_allocations(Entry *entry);
/* strides.c */
bool guess_strides(Entry *entry);
bool divide_offsets(Entry *entry);
/* guesses.c */
bool guess_markers(Entry *entry);
bool guess_contiguity(Entry *entry);
bool guess_sizes(Entry *entry);
bool narrow_sizes(Entry *entry);
/* statements.c */
bool guess_conformance(Entry *entry);
bool unroll_short_statements(Entry *entry);

/* The value as a polynomial over the numbers of cells, if integers did not wrap; or null. */
const Poly *size_poly(const Entry *entry, Value value);
/* The cell to which the polynomial only adds a constant, or null. */
Cell *sole_cell(const Entry *entry, const Poly *poly);

#endif
