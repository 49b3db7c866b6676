/* Tells the `sluice` command which lines each loop covers, and which loops each region holds. With that it can lay a
 * profile and the other remarks over the source. The messages are JSON, and travel in LLVM's remark files. */
#include "driver.h"
#include "sluice/report_escape.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

static const char *format_place(Arena *arena, Location location) {
  return arena_format(arena, "\"path\":\"%s\",\"line\":%d,\"column\":%d",
                      escape_json(arena, source_path(arena, location)), location.line, location.column);
}

bool may_have_loop(Arena *arena, LLVMValueRef function) {
  Table earlier = {0};
  EACH_BLOCK(block, function) {
    table_add(arena, &earlier, block);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
      if (table_get(&earlier, LLVMGetSuccessor(branch, i))) return true;
  }
  return false;
}

typedef struct {
  Location start;
  int last_line, depth;
} Extent;

typedef struct {
  Arena *arena;
  Scratch *scratch;
  Table of_header;
  VEC(Extent *) all;
} Extents;

static Extent *extent_of(Extents *extents, LLVMBasicBlockRef header) {
  Extent *extent = table_get(&extents->of_header, header);
  if (extent) return extent;
  LLVMBasicBlockRef outer = scratch_outer_header(extents->scratch, header);
  extent = NEW(extents->arena, Extent);
  extent->start = location_of(extents->arena, scratch_loop_location(extents->scratch, header));
  extent->last_line = extent->start.line;
  extent->depth = outer ? extent_of(extents, outer)->depth + 1 : 0;
  table_put(extents->arena, &extents->of_header, header, extent);
  PUSH(extents->arena, extents->all, extent);
  return extent;
}

static void extend_over(Extents *extents, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef innermost = scratch_loop_header(extents->scratch, block);
  if (!innermost) return;
  EACH_INSTRUCTION(instruction, block) {
    Location at = location_of(extents->arena, LLVMInstructionGetDebugLoc(instruction));
    for (LLVMBasicBlockRef header = innermost; header; header = scratch_outer_header(extents->scratch, header)) {
      Extent *extent = extent_of(extents, header);
      if (extent->start.line && at.line > extent->last_line && !strcmp(at.file, extent->start.file))
        extent->last_line = at.line;
    }
  }
}

void describe_loops(LLVMValueRef function) {
  Arena *arena = arena_create();
  Extents extents = {arena, .scratch = may_have_loop(arena, function) ? scratch_create(function) : NULL};
  if (extents.scratch) {
    EACH_BLOCK(block, scratch_function(extents.scratch)) extend_over(&extents, block);
    const char *name = escape_json(arena, arena_own(arena, host_demangle(source_symbol(function)), free));
    EACH(extent, extents.all)
      if (extent->start.line)
        host_report(function, HOST_ANALYSIS, "SourceLoop", extent->start.handle,
                    arena_format(arena, "{\"function\":\"%s\",%s,\"last\":%d,\"depth\":%d}", name,
                                 format_place(arena, extent->start), extent->last_line, extent->depth));
    scratch_destroy(extents.scratch);
  }
  arena_destroy(arena);
}

static const char *format_steps(State *state) {
  Text steps = {.arena = state->arena};
  EACH(line, state->script) text_add(&steps, "%s\n", line);
  return escape_json(state->arena, text_string(&steps));
}

void describe_region(LLVMValueRef function, State *state) {
  Arena *arena = state->arena;
  Text text = {.arena = arena}, section = {.arena = arena};
  print_section(&section, state);
  text_add(&text, "{\"function\":\"%s\",\"number\":%d,\"alone\":%d,\"lowered\":%d,\"line\":%d,",
           escape_json(arena, state->function), state->first_loop, state->is_alone, state->is_lowered,
           state->location.line);
  text_add(&text, "\"symbol\":\"%s\",", escape_json(arena, source_symbol(function)));
  text_add(&text, "\"steps\":\"%s\",\"section\":\"%s\",\"loops\":[", format_steps(state),
           escape_json(arena, text_string(&section)));
  ScopeList loops = scope_loops(state, state->lifted);
  int count = 0;
  EACH(loop, loops)
    if (loop->location.line)
      text_add(&text, "%s{%s,\"depth\":%d}", count++ ? "," : "", format_place(arena, loop->location), loop->depth);
  text_add(&text, "]}");
  host_report(function, HOST_ANALYSIS, "Region", state->location.handle, text_string(&text));
}

void describe_candidate(LLVMValueRef function, State *state, double cycles) {
  host_report(function, HOST_ANALYSIS, "Candidate", state->location.handle,
              arena_format(state->arena, "{\"cycles\":%.0f,\"steps\":\"%s\"}", cycles, format_steps(state)));
}
