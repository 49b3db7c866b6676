/* What runs in the place of a compiler. It has LLVM's driver do the same work as the build's recipe asks, one source
 * at a time, and leaves a record of each unit. It speaks with the command through files in the work folder:
 *
 *   recipe.json    how to build
 *   units/KEY/     a unit's record, remarks and pages
 *   dropped        the flags of another compiler that LLVM does not know, one a line
 *   failed         exists if a unit did not compile
 *   outside        an output that would have gone into the user's own folders */
#include "../hook/hook.h"
#include "project.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  const char *work, *driver, *compiler;
  const json_t *recipe;
  Invocation invocation;
  bool is_foreign; /* The build named a compiler that is not LLVM's. */
  bool is_probe;   /* A test of the compiler by CMake, Meson or configure, and no part of the program. */
} Job;

static void append_line(const Job *job, const char *name, const char *line) {
  FILE *file = fopen(path_in(job->work, name), "a");
  if (!file) return;
  fprintf(file, "%s\n", line);
  fclose(file);
}

/* A command line that came from a response file may be too long for anything else. */
static Strings fit_into_command(const Job *job, Strings words) {
  enum { MOST_WORDS = 2000 };
  if (words.count < MOST_WORDS) return words;
  const char *path = format("%s/tmp/%ld.rsp", job->work, (long)getpid());
  Strings rest = {words.items + 1, words.count - 1, 0}, fitted = {0};
  write_text(path, shell_words(rest));
  ADD(fitted, words.items[0]);
  ADD(fitted, format("@%s", path));
  return fitted;
}

static int spawn(const Job *job, Strings given, const char *errors) {
  Strings words = {0};
  add_all(&words, fit_into_command(job, given));
  ADD(words, NULL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  pid_t child;
  int status = 0, error = posix_spawn(&child, words.items[0], &actions, NULL, (char **)words.items, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) fail("cannot run '%s', which stands in for '%s': %s", words.items[0], job->compiler, strerror(error));
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static Strings refused_flags(const char *errors) {
  static const char *const complaints[] = {"error: unknown argument: '", "error: unknown argument '",
                                           "error: unsupported option '", "error: Unknown diagnostic option: "};
  Strings flags = {0}, lines = split_lines(errors);
  EACH(line, lines)
    for (int i = 0; i < LENGTH(complaints); i++) {
      const char *found = strstr(line, complaints[i]), *flag = found ? found + strlen(complaints[i]) : NULL;
      if (flag) ADD(flags, format("%.*s", (int)strcspn(flag, "'\033"), flag));
    }
  return flags;
}

/* Tries again without the flags that only the build's own compiler knows. */
static int run_driver(const Job *job, Strings words) {
  const char *path = format("%s/tmp/%ld.errors", job->work, (long)getpid());
  int status = spawn(job, words, path);
  const char *errors = read_text(path);
  unlink(path);
  Strings refused = status && job->is_foreign ? refused_flags(errors) : (Strings){0}, kept = {0};
  EACH(word, words)
    if (!contains(refused, word))
      ADD(kept, word);
    else if (!job->is_probe)
      append_line(job, "dropped", word);
  if (kept.count < words.count) return run_driver(job, kept);
  fputs(errors, stderr);
  return status;
}

static bool is_plugin_option(Argument argument) {
  return equal(argument.word, "-mllvm") && argument.value && starts_with(argument.value, "-sluice-");
}

/* A build may use Sluice already, or throw away what the command needs to name loops and to sample a program. */
static bool is_in_the_way(const Job *job, Argument argument, const char *driver) {
  const char *word = argument.word;
  if (argument.is_input) return false;
  bool is_gfortran_only = starts_with(word, "-std=") || (starts_with(word, "-W") && !starts_with(word, "-Wl,"));
  return strstr(word, "libSluice.so") || is_plugin_option(argument) ||
         is_one_of(word, "-s -Wl,-s -Wl,--strip-all -Wl,-S -Wl,--strip-debug -gsplit-dwarf") ||
         starts_with(word, "-ffile-prefix-map=") || starts_with(word, "-fdebug-prefix-map=") ||
         (job->is_foreign && equal(driver, "flang") && is_gfortran_only) ||
         (equal(word, "-static") && int_at(job->recipe, "is_watched") && !job->is_probe);
}

static void add_argument(Strings *words, Argument argument) {
  if (argument.language) add_all(words, split_words(format("-x %s", argument.language)));
  ADD(*words, argument.word);
  if (argument.value) ADD(*words, argument.value);
}

static Strings begin_command(const Job *job, const char *driver, bool with_inputs) {
  Strings words = {0};
  ADD(words, path_in(SLUICE_LLVM_TOOLS, driver));
  bool has_language = false;
  EACH(argument, job->invocation.arguments) {
    if (is_in_the_way(job, argument, driver) || (argument.is_input && !with_inputs)) continue;
    if (argument.is_input && has_language && !argument.language) argument.language = "none";
    has_language |= argument.language != NULL;
    add_argument(&words, argument);
  }
  /* Another compiler has other warnings. */
  if (job->is_foreign && !job->is_probe && !equal(driver, "flang")) ADD(words, "-w");
  return words;
}

static void add_output(Strings *words, const char *output) {
  ADD(*words, "-o");
  ADD(*words, output);
}

/* Gives the build's own options for the plugin. Its patterns for functions to skip go to `skips`. */
static Strings own_options(const Job *job, Strings *skips) {
  Strings options = {0};
  EACH(argument, job->invocation.arguments)
    if (is_plugin_option(argument) && starts_with(argument.value, "-sluice-skip="))
      ADD(*skips, strchr(argument.value, '=') + 1);
    else if (is_plugin_option(argument))
      ADD(options, argument.value);
  return options;
}

static void ask_for_remarks(Strings *words, const char *unit) {
  ADD(*words, "-fsave-optimization-record");
  ADD(*words, "-foptimization-record-passes=sluice");
  ADD(*words, format("-foptimization-record-file=%s/remarks.yaml", unit));
}

static void add_plugin(const Job *job, Strings *words, const char *unit, SourceKind kind) {
  const char *plugin = text_at(job->recipe, "plugin");
  if (!*plugin) return;
  Strings skips = {0}, options = own_options(job, &skips), asked = texts_at(job->recipe, "options");
  EACH(option, asked)
    if (starts_with(option, "-sluice-skip="))
      ADD(skips, strchr(option, '=') + 1);
    else
      ADD(options, option);
  if (skips.count) ADD(options, format("-sluice-skip=%s", join(skips, "|")));
  if (int_at(job->recipe, "has_pages")) ADD(options, format("-sluice-report=%s/pages", unit));
  ADD(*words, format("-fpass-plugin=%s", plugin));
  if (SLUICE_OPTIONS_NEED_LOADING && kind == C_SOURCE) ADD(*words, format("-fplugin=%s", plugin));
  EACH(option, options) add_argument(words, (Argument){"-mllvm", .value = option});
  ask_for_remarks(words, unit);
}

static bool optimizes_for_speed(Strings words) {
  const char *level = "";
  EACH(word, words)
    if (starts_with(word, "-O")) level = word;
  return is_one_of(level, "-O2 -O3 -O4 -Ofast");
}

/* Gives the unit's folder, emptied. */
static const char *open_unit(const Job *job, const char *source, const char *output) {
  const char *key = format("%s\n%s", source, output);
  const char *folder = format("%s/units/%s", job->work, hash_of(key, strlen(key)));
  remove_tree(folder);
  make_folders(folder);
  return folder;
}

static int run_unit(const Job *job, Strings words, const char *folder, const char *source, const char *output) {
  int status = run_driver(job, words);
  Strings skips = {0};
  own_options(job, &skips);
  if (status)
    append_line(job, "failed", source);
  else
    write_json(path_in(folder, "unit.json"),
               keep_json(json_pack("{sososososo si}", "source", json_text(source), "output", json_text(output),
                                   "directory", json_text(current_folder()), "compiler", json_text(job->compiler),
                                   "skip", json_text(join(skips, "|")), "optimized", optimizes_for_speed(words))));
  return status;
}

static Strings begin_unit(const Job *job, const char *driver, bool with_inputs) {
  Strings words = begin_command(job, driver, with_inputs);
  add_all(&words, texts_at(job->recipe, "flags"));
  add_all(&words, split_words("-g -Qunused-arguments"));
  return words;
}

/* `product` is what the build knows of: the object itself, or the program that it is linked into at once. */
static int compile(const Job *job, Argument source, const char *object, const char *product) {
  const char *driver = source.source == FORTRAN_SOURCE ? "flang" : equal(job->driver, "flang") ? "clang" : job->driver;
  const char *path = real_path(source.word), *folder = open_unit(job, path, real_path(product));
  Strings words = begin_unit(job, driver, false);
  if (!has_argument(&job->invocation, "-c -S")) ADD(words, "-c");
  add_plugin(job, &words, folder, source.source);
  add_argument(&words, source);
  add_output(&words, object);
  return run_unit(job, words, folder, path, real_path(product));
}

static void refuse_outside(const Job *job, const char *output) {
  const char *folder = real_path(folder_name(output));
  if (is_within(folder, job->work) || is_within(folder, "/dev")) return;
  append_line(job, "outside", folder);
  fail("'%s' lies outside the copy of the project", path_in(folder, base_name(output)));
}

static int run_unchanged(const Job *job) {
  Strings words = job->is_probe ? begin_command(job, job->driver, true) : begin_unit(job, job->driver, true);
  if (job->invocation.output) add_output(&words, job->invocation.output);
  return run_driver(job, words);
}

static const char *default_object(const Job *job, const char *source) {
  const char *name = base_name(source), *dot = strrchr(name, '.');
  return format("%.*s.%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name,
                has_argument(&job->invocation, "-S") ? "s" : "o");
}

static int compile_each(const Job *job) {
  Job rest = *job;
  rest.invocation = (Invocation){.output = job->invocation.output};
  bool has_other_inputs = false;
  EACH(argument, job->invocation.arguments) {
    has_other_inputs |= argument.is_input && !argument.source;
    if (!argument.source) ADD(rest.invocation.arguments, argument);
    if (!argument.source) continue;
    const char *object = job->invocation.output ? job->invocation.output : default_object(job, argument.word);
    refuse_outside(job, object);
    int status = compile(job, argument, object, object);
    if (status) return status;
  }
  return has_other_inputs ? run_unchanged(&rest) : 0;
}

static bool has_lto(Strings words) {
  bool is_on = false;
  EACH(word, words) is_on = equal(word, "-flto") || starts_with(word, "-flto=") || (is_on && !equal(word, "-fno-lto"));
  return is_on;
}

static int link_program(const Job *job, const char *output) {
  const char *folder = open_unit(job, "", real_path(output)), *plugin = text_at(job->recipe, "plugin");
  Strings words = begin_unit(job, job->driver, true);
  if (has_lto(words)) ADD(words, "-fuse-ld=lld");
  if (has_lto(words) && *plugin) {
    add_argument(&words, (Argument){"-Xlinker", .value = format("--load-pass-plugin=%s", plugin)});
    ask_for_remarks(&words, folder);
  }
  add_output(&words, output);
  return run_unit(job, words, folder, "", real_path(output));
}

static int compile_and_link(const Job *job) {
  const char *output = job->invocation.output ? job->invocation.output : "a.out";
  refuse_outside(job, output);
  Job link = *job;
  link.invocation = (Invocation){0};
  Strings objects = {0};
  int status = 0;
  EACH(argument, job->invocation.arguments) {
    if (argument.source && !status) {
      const char *object = format("%s/tmp/%ld-%d.o", job->work, (long)getpid(), objects.count);
      ADD(objects, object);
      status = compile(job, argument, object, output);
      argument = (Argument){object, .is_input = true};
    }
    ADD(link.invocation.arguments, argument);
  }
  if (!status) status = link_program(&link, output);
  EACH(object, objects) unlink(object);
  return status;
}

static bool is_probe_path(const char *path) {
  static const char *const marks[] = {
      "/CMakeFiles/CMakeScratch", "/CMakeFiles/CMakeTmp",          "/CompilerId",
      "/meson-private",           "/CMakeFiles/FortranCInterface", "/CMakeFiles/_CMakeLTOTest"};
  for (int i = 0; i < LENGTH(marks); i++)
    if (strstr(path, marks[i])) return true;
  return starts_with(base_name(path), "conftest") || equal(base_name(path), "-") || equal(path, "/dev/null");
}

static bool is_header(Argument input) {
  return input.language ? ends_with(input.language, "-header") : is_one_of(extension(input.word), "h hh hpp hxx");
}

int stand_in(const char *driver, int count, char **words) {
  const char *work = getenv(WORK_VARIABLE);
  if (!work) fail_usage(STAND_IN_WORD " is for the command's own use");
  unsetenv(STAND_IN_VARIABLE);
  Job job = {work, driver, base_name(words[0]), read_json(path_in(work, "recipe.json")),
             .invocation = read_invocation((Strings){(const char **)words + 1, count - 1, 0})};
  job.is_foreign = !strstr(job.compiler, "lang");
  int inputs = 0, headers = 0;
  EACH(argument, job.invocation.arguments) {
    if (!argument.is_input) continue;
    inputs++;
    headers += is_header(argument);
    job.is_probe |= is_probe_path(path_in(current_folder(), argument.word));
  }
  job.is_probe |= !inputs || (job.invocation.output && is_probe_path(path_in(current_folder(), job.invocation.output)));
  if (job.is_probe || headers || has_argument(&job.invocation, "-E -M -MM -fsyntax-only -### --version"))
    return run_unchanged(&job);
  return has_argument(&job.invocation, "-c -S") ? compile_each(&job) : compile_and_link(&job);
}
