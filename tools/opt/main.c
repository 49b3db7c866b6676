/* sluice-opt: reads graphs in the text form, runs passes or a script on them, validates them, and prints them. */
#include "sluice/passes.h"
#include "sluice/script.h"
#include "sluice/text.h"
#include "sluice/vector_math.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>

static const char usage[] =
    "usage: sluice-opt [OPTION...] [FILE]\n"
    "Reads graphs from FILE or from standard input, and prints them again. Each pass is verified.\n"
    "  --passes=A,B          run these passes, in the order of the pipeline; 'all' runs every pass\n"
    "  --script=FILE         apply this script in place of the passes that schedule\n"
    "  --remarks             print the remarks, as comments after each heading\n"
    "  --machine=NAME        sse2, avx2 (the default), avx512 or neon\n"
    "  --force               as -sluice-force\n"
    "  --parallel            as -sluice-parallel\n"
    "  --vector-math=NAME    as -sluice-vector-math\n";

enum { EXIT_WRONG_INPUT = 1, EXIT_WRONG_USE = 2 };

typedef struct {
  Arena *arena;
  Options options;
  Machine machine;
  Script script;
  const char *path;
  bool shows_remarks, wants_help;
} Tool;

/* Null, or the error; so for the functions below. */
static const char *choose_machine(Tool *tool, const char *name) {
  static const struct {
    const char *name, *processor;
    Machine known;
  } machines[] = {{"sse2", "x86-64", {.vector_bytes = 16, .vector_registers = 16}},
                  {"avx2", "skylake", {.vector_bytes = 32, .vector_registers = 16, .has_masked_memory = true}},
                  {"avx512", "x86-64-v4", {.vector_bytes = 64, .vector_registers = 32, .has_masked_memory = true}},
                  {"neon", "neoverse", {.vector_bytes = 16, .vector_registers = 32}}};
  for (int i = 0; i < LENGTH(machines); i++)
    if (!strcmp(name, machines[i].name)) {
      tool->machine = complete_machine(machines[i].known, machines[i].processor);
      return NULL;
    }
  return arena_format(tool->arena, "there is no machine '%s'; the machines are sse2, avx2, avx512, neon", name);
}

static const char *choose_passes(Tool *tool, const char *names) {
  tool->options.passes = strcmp(names, "all") ? names : NULL;
  const char *unknown = tool->options.passes ? find_unknown_pass(tool->arena, names) : NULL;
  if (!unknown) return NULL;
  return arena_format(tool->arena, "there is no pass '%s'; the passes are %s", unknown, list_passes(tool->arena));
}

static const char *take_option(Tool *tool, int letter) {
  switch (letter) {
  case 'p': return choose_passes(tool, optarg);
  case 'm': return choose_machine(tool, optarg);
  case 'v': return check_vector_library(tool->arena, tool->options.vector_math = optarg);
  case 's': tool->options.script = optarg; return NULL;
  case 'r': tool->shows_remarks = true; return NULL;
  case 'f': tool->options.force = true; return NULL;
  case 't': tool->options.parallel = true; return NULL;
  case 'h': tool->wants_help = true; return NULL;
  default: return "see --help";
  }
}

static const char *read_arguments(Tool *tool, int count, char **arguments) {
  static const struct option known[] = {{"passes", required_argument, NULL, 'p'},
                                        {"script", required_argument, NULL, 's'},
                                        {"machine", required_argument, NULL, 'm'},
                                        {"vector-math", required_argument, NULL, 'v'},
                                        {"remarks", no_argument, NULL, 'r'},
                                        {"force", no_argument, NULL, 'f'},
                                        {"parallel", no_argument, NULL, 't'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  const char *error = choose_machine(tool, "avx2");
  for (int letter; !error && (letter = getopt_long(count, arguments, "h", known, NULL)) != -1;)
    error = take_option(tool, letter);
  if (!error && optind + 1 < count) return "it reads one file; see --help";
  tool->path = optind < count && strcmp(arguments[optind], "-") != 0 ? arguments[optind] : NULL;
  return error;
}

static const char *rewrite_state(Tool *tool, State *state, Text *remarks) {
  static const char *const kinds[] = {[REMARK_PASSED] = "Passed",
                                      [REMARK_MISSED] = "Missed",
                                      [REMARK_ANALYSIS] = "Analysis",
                                      [REMARK_WARNING] = "Warning",
                                      [REMARK_ERROR] = "Error"};
  const FunctionScript *script = script_for_function(&tool->script, state->function, state->function);
  state->is_scripted = script != NULL;
  state->section = script ? script_for_state(script, state) : NULL;
  const char *problem = run_pipeline(state, budget_spent(state->isl) + DEFAULT_BUDGET, &(Text){.arena = tool->arena});
  EACH(remark, state->remarks) {
    if (remark.kind == REMARK_ERROR) return remark.message;
    if (tool->shows_remarks) text_add(remarks, "  # %s %s: %s\n", kinds[remark.kind], remark.name, remark.message);
  }
  return problem ? arena_format(tool->arena, "internal error in '%s': %s", state->function, problem) : NULL;
}

static const char *rewrite_and_print(Tool *tool, ParsedGraph *parsed) {
  Text remarks = {.arena = tool->arena}, text = {.arena = tool->arena};
  if (!tool->options.passes || *tool->options.passes || *tool->options.script) {
    parsed->after = NULL;
    EACH(node, parsed->graph.outline) {
      const char *error = node.state ? rewrite_state(tool, node.state, &remarks) : NULL;
      if (error) return error;
    }
  }
  print_parsed_graph(&text, parsed);
  const char *body = strchr(text_string(&text), '\n') + 1;
  printf("%.*s%s%s", (int)(body - text.data), text.data, text_string(&remarks), body);
  return NULL;
}

static const char *run(Tool *tool) {
  const char *error = *tool->options.script ? script_load(tool->arena, tool->options.script, &tool->script) : NULL;
  if (error) return error;
  size_t length;
  const char *name = tool->path ? tool->path : "<stdin>";
  const char *text = read_whole_file(tool->arena, tool->path ? tool->path : "/dev/stdin", &length);
  if (!text) return arena_format(tool->arena, "cannot read '%s': %s", name, strerror(errno));
  State model = {tool->arena, budget_create_context(tool->arena), &tool->options, .target = &tool->machine};
  ParsedGraphList graphs = {0};
  error = parse_graphs(&model, name, text, length, &graphs);
  if (!error && !graphs.count)
    return arena_format(tool->arena, "'%s' holds no graph; one begins with 'sdfg NAME'", name);
  for (int i = 0; !error && i < graphs.count; i++) error = rewrite_and_print(tool, graphs.items[i]);
  return error;
}

int main(int count, char **arguments) {
  Tool tool = {arena_create(), .options = {.passes = "",
                                           .print_after = "",
                                           .vector_math = "",
                                           .script = "",
                                           .budget = DEFAULT_BUDGET,
                                           .sparse_bytes = UINT64_MAX,
                                           .verify = true}};
  const char *misuse = read_arguments(&tool, count, arguments);
  if (tool.wants_help) fputs(usage, stdout);
  const char *error = misuse || tool.wants_help ? misuse : run(&tool);
  if (error) fprintf(stderr, "sluice-opt: %s\n", error);
  arena_destroy(tool.arena);
  return misuse ? EXIT_WRONG_USE : error ? EXIT_WRONG_INPUT : 0;
}
