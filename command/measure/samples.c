/* Turns the addresses that the hook has sampled into functions and lines, with llvm-symbolizer. */
#include "../hook/hook.h"
#include "measure.h"

#include <stdlib.h>

typedef struct {
  uint64_t start, end, bias;
  const char *path;
} Module;

typedef VEC(Module) Modules;

/* One address of one file. */
typedef struct {
  const char *path;
  uint64_t offset;
  VEC(Frame) frames;
} Site;

typedef struct {
  VEC(Site *) sites;
  double seconds;
} Chain;

typedef struct {
  const Project *project;
  VEC(Site *) sites;
  json_t *numbers; /* Of the sites, by path and offset. */
  VEC(Chain) chains;
} Sampled;

/* Code that the compiler made up has no line. It takes that of the nearest code before it that has one. */
static const uint64_t look_back[] = {0, 4, 12, 32, 80, 200};

static Modules read_modules(const char *path) {
  Modules modules = {0};
  Strings lines = split_lines(read_text(path));
  EACH(line, lines) {
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest, &rest, 16), bias = strtoull(rest, &rest, 16);
    if (*rest) ADD(modules, (Module){start, end, bias, rest + 1});
  }
  return modules;
}

static Site *site_at(Sampled *sampled, Modules modules, uint64_t address) {
  Module home = {.bias = address, .path = "unknown code"};
  EACH(module, modules)
    if (module.start <= address && address < module.end) home = module;
  const char *key = format("%llx %s", (unsigned long long)(address - home.bias), home.path);
  if (!json_object_get(sampled->numbers, key)) {
    json_object_set_new_nocheck(sampled->numbers, key, json_integer(sampled->sites.count));
    Site *site = MAKE(Site);
    *site = (Site){home.path, .offset = address - home.bias};
    ADD(sampled->sites, site);
  }
  return sampled->sites.items[int_at(sampled->numbers, key)];
}

static void read_samples(Sampled *sampled, const char *path) {
  Bytes bytes = map_file(path);
  const Samples *samples = (const Samples *)bytes.data;
  uint64_t count = bytes.length == sizeof *samples ? samples->count : 0;
  Modules modules = read_modules(format("%s" MODULES_ENDING, path));
  for (const Sample *sample = samples->items; count && sample < samples->items + MIN(count, MAX_SAMPLES); sample++) {
    Chain chain = {.seconds = sample->periods * (SAMPLE_NANOSECONDS / 1e9)};
    /* A return address may belong to the line after the call. */
    for (uint32_t i = 0; i < MIN(sample->depth, MAX_FRAMES); i++)
      ADD(chain.sites, site_at(sampled, modules, sample->frames[i] - (i > 0)));
    if (chain.sites.count) ADD(sampled->chains, chain);
  }
  unmap_file(bytes);
}

/* A line of JSON for each address. */
static Strings ask_symbolizer(const Project *project, const char *path, const char *addresses) {
  Process process = {.input = path_in(project->work, "addresses"),
                     .output = path_in(project->work, "symbols"),
                     .errors = path_in(project->work, "symbols.log")};
  write_text(process.input, addresses);
  ADD(process.words, SLUICE_LLVM_TOOLS "/llvm-symbolizer");
  add_all(&process.words, split_words("--output-style=JSON --inlines --no-debuginfod --functions=short --obj"));
  ADD(process.words, path);
  Ending ending = run_process(&process);
  if (!has_succeeded(ending)) fail("llvm-symbolizer %s%s", describe_ending(ending), tail_of(project, process.errors));
  return split_lines(read_text(process.output));
}

/* Tells whether the innermost frame has a line. */
static bool read_frames(const Project *project, Site *site, const char *answer) {
  json_t *whole = json_loads(answer, 0, NULL), *frames = json_object_get(whole, "Symbol");
  bool has_line = int_at(json_array_get(frames, 0), "Line") > 0;
  if (has_line) site->frames.count = 0;
  for (size_t i = 0, count = site->frames.count ? 0 : json_array_size(frames); i < count; i++) {
    const json_t *frame = json_array_get(frames, i);
    const char *file = text_at(frame, "FileName"), *function = text_at(frame, "FunctionName");
    ADD(site->frames,
        (Frame){format("%s", *function ? function : base_name(site->path)),
                {*file ? user_path(project, file) : NULL, int_at(frame, "Line"), int_at(frame, "Column")}});
  }
  json_decref(whole);
  return has_line;
}

static void symbolize(const Sampled *sampled, const char *path) {
  Text addresses = new_text();
  EACH(site, sampled->sites)
    for (int i = 0; i < LENGTH(look_back) && equal(site->path, path); i++)
      text_add(&addresses, "0x%llx\n", (unsigned long long)(site->offset - MIN(site->offset, look_back[i])));
  Strings answers = ask_symbolizer(sampled->project, path, text_string(&addresses));
  int first = 0;
  EACH(site, sampled->sites) {
    if (!equal(site->path, path)) continue;
    for (int i = first; i < MIN(first + LENGTH(look_back), answers.count); i++)
      if (read_frames(sampled->project, site, answers.items[i])) break;
    first += LENGTH(look_back);
  }
}

void add_to_profile(Profile *profile, const Project *project, const Outcome *outcome) {
  Sampled sampled = {project, .numbers = keep_json(json_object())};
  Strings names = list_folder(outcome->profile), programs = {0};
  EACH(name, names)
    if (!strchr(name, '.')) read_samples(&sampled, path_in(outcome->profile, name));
  EACH(site, sampled.sites)
    if (is_within(site->path, project->work) && exists(site->path)) add_once(&programs, site->path);
  EACH(program, programs) symbolize(&sampled, program);
  EACH(chain, sampled.chains) {
    Stack stack = {.seconds = chain.seconds};
    EACH(site, chain.sites) {
      if (!site->frames.count) ADD(stack.frames, (Frame){.function = base_name(site->path)});
      EACH(frame, site->frames) ADD(stack.frames, frame);
    }
    ADD(profile->stacks, stack);
    profile->seconds += stack.seconds;
    profile->samples++;
  }
  profile->runs++;
}

void insist_on_samples(const Profile *profile) {
  EACH(stack, profile->stacks)
    EACH(frame, stack.frames)
      if (frame.place.path) return;
  fail("the run spends no measurable time in the programs that the build has made; the run command must start one of "
       "them, with enough work, and must not clear the environment");
}

bool has_used_programs(const Outcome *outcome) {
  Strings names = list_folder(outcome->profile);
  EACH(name, names) {
    Modules modules = ends_with(name, MODULES_ENDING) ? read_modules(path_in(outcome->profile, name)) : (Modules){0};
    EACH(module, modules)
      if (contains(outcome->programs->paths, module.path)) return true;
  }
  return false;
}
