/* The graph passes. passes/pipeline.c lists them in order; docs/passes.md describes them.
 *
 * A pass replaces state->root. It need not check for a spent budget: the pipeline undoes a pass during which isl
 * failed. */
#ifndef SLUICE_PASSES_H
#define SLUICE_PASSES_H

#include "sluice/gang.h"
#include "sluice/transform.h"

/* Null, or the first name in a comma-separated list that is no pass. */
const char *find_unknown_pass(Arena *arena, const char *names);
const char *list_passes(Arena *arena);
bool is_pass_selected(const Options *options, const char *name);
/* Runs the selected passes, and then what lowering needs, within `limit` isl operations in all. Returns null, or what
 * -sluice-verify found. Text for -sluice-print-after goes to `printed`. */
const char *run_pipeline(State *state, uint64_t limit, Text *printed);

/* Adds a warning for each access of a lifted state that is wrong whenever it runs. */
void diagnose_sizes(State *state);

#define STATE_FUSION "state-fusion"
#define VERSIONS "versions"
#define PASSES(X)                                                                                                      \
  X(remove_dead_states, "dead-states")                                                                                 \
  X(keep_best_values, "searches")                                                                                      \
  X(privatize_transients, "privatize")                                                                                 \
  X(slide_delay_lines, "delay-lines")                                                                                  \
  X(fold_predicates, "fold-predicates")                                                                                \
  X(remove_dead_dataflow, "dead-dataflow")                                                                             \
  X(hoist_invariant_calls, "invariant-calls")                                                                          \
  X(forward_values, "forward")                                                                                         \
  X(eliminate_copies, "copies")                                                                                        \
  X(slice_matrix, "sparse")                                                                                            \
  X(reuse_prefixes, "prefixes")                                                                                        \
  X(choose_among_reads, "choices")                                                                                     \
  X(free_peaks, "peaks")                                                                                               \
  X(detect_updates, "updates")                                                                                         \
  X(expose_square_roots, "square-roots")                                                                               \
  X(level_windows, "windows")                                                                                          \
  X(share_common_calls, "common-calls")                                                                                \
  X(tabulate_repeated_calls, "tabulate")                                                                               \
  X(reverse_loops, "reverse")                                                                                          \
  X(split_borders, "borders")                                                                                          \
  X(join_lines, "lines")                                                                                               \
  X(tile_registers, "register-tiles")                                                                                  \
  X(block_pivots, "pivots")                                                                                            \
  X(interchange_loops, "interchange")                                                                                  \
  X(split_index_sets, "index-sets")                                                                                    \
  X(tile_time, "time-tiles")                                                                                           \
  X(fuse_nests, "fuse")                                                                                                \
  X(free_from_tables, "tables")                                                                                        \
  X(select_writes, "selects")                                                                                          \
  X(run_records_in_lanes, "records")                                                                                   \
  X(run_in_lanes, "lanes")                                                                                             \
  X(run_in_waves, "waves")                                                                                             \
  X(jam_rows, "jam")                                                                                                   \
  X(spread_histograms, "histograms")                                                                                   \
  X(sift_iterations, "sift")                                                                                           \
  X(isolate_scalar_work, "distribute")                                                                                 \
  X(keep_planes, "planes")                                                                                             \
  X(skip_rare_writes, "rare-writes")                                                                                   \
  X(tile_caches, "cache-tiles")                                                                                        \
  X(shrink_workspaces, "workspaces")                                                                                   \
  X(review_vector_math, "vector-math")                                                                                 \
  X(share_among_threads, "threads")                                                                                    \
  X(contract_transients, "contract")                                                                                   \
  X(hoist_allocations, "allocations")                                                                                  \
  X(reuse_buffers, "reuse-buffers")                                                                                    \
  X(flatten_nests, "flatten")

/* The passes from the one to the other are repeated until nothing changes. */
#define FIRST_REPEATED_PASS "fold-predicates"
#define LAST_REPEATED_PASS "copies"

/* A script replaces the passes from the one up to the other, which stays, and also the last pass. */
#define FIRST_SCHEDULE_PASS "windows"
#define FIRST_STORAGE_PASS "contract"

#define DECLARE_PASS(function, name) void function(State *state);
PASSES(DECLARE_PASS)

/* ---- Shared by the passes ---- */

/* Whether a transient is large enough, or costly enough to get, for its removal to be a gain. */
bool is_worth_removing(const Container *container);
/* "'blurred' (4*width*height bytes)" */
const char *describe_transient(State *state, const Container *container);
/* Reports, under the remark's name, each transient that `before` uses and the state no longer does. */
void report_vanished(State *state, const Scope *before, const char *name, const char *how);
/* Calls `visit` for each loop, outer loops first, except those that a call has replaced, or that are settled. */
typedef bool (*LoopVisitor)(State *state, const Scope *loop);
void visit_loops(State *state, LoopVisitor visit);
/* Gives each iteration of the loop its own copy of every workspace that allows it, and adds their names to the text.
 * Returns the new loop. */
const Scope *privatize_workspaces(State *state, const Scope *loop, Text *names);
/* Makes register tiles of a nest that is a product of matrices as it stands. */
bool tile_product(State *state, const Scope *nest);
/* Makes the schedule of a loop final, and gives the cost model its trips. */
void settle_loop(State *state, const Scope *loop, double trips);
/* The state as contraction will leave it, in which the private values of the nest have lost their dimensions. */
const Scope *with_private_storage(State *state, const Scope *nest);
/* Makes the loop a gang, and gives the state's cycles then; 0 if it cannot be one. */
double try_gang(State *state, const Scope *loop);
/* The same, and undoes it. */
double cycles_in_lanes(State *state, const Scope *loop);
/* The state's cycles if the innermost loop only sheds its recurrences, and LLVM vectorizes the rest; or 0. */
double cycles_if_distributed(State *state, const Scope *loop);
/* Sifts the loop, and gives the state's cycles then, between few and all iterations with work; 0 if that does not pay.
 */
double try_sifting(State *state, const Scope *loop);
/* A part of `privatize`. */
void dissolve_queues(State *state);
/* Whether the loop looks for a least or greatest value. */
bool is_search(State *state, const Scope *loop);
/* Whether the loop writes a workspace, in which a sibling then looks for the place of the least or greatest value. */
bool fills_searched_array(State *state, const Scope *parent, const Scope *loop);
/* The first depth from which all loops around the site are tiny, or end by data: what LLVM sees as straight code. */
int effective_depth(const Site *site);
/* Whether all loops inside it are short enough for LLVM to unroll, like those over the taps of a filter. */
bool is_innermost_when_unrolled(State *state, const Scope *loop);

#endif
