/* Writes schedules as scripts, and builds with them. A script takes over a whole function, so it also has to repeat the
 * automatic schedules of that function's other regions. */
#include "tune.h"

static const Choice *choice_for(const Tuning *tuning, const Choice *only, const Region *region) {
  if (only) return equal(only->target->region->label, region->label) ? only : NULL;
  EACH(target, tuning->targets) {
    if (!target->best || !equal(target->region->label, region->label)) continue;
    Choice *choice = MAKE(Choice);
    *choice = (Choice){target, target->attempts.items[target->best].steps, target->keeps_model};
    return choice;
  }
  return NULL;
}

static void add_section(Text *script, const Choice *choice) {
  const Target *target = choice->target;
  if (!choice->steps) return;
  text_add(script, "region %d%s", target->region->number, target->region->is_alone ? " alone" : "");
  if (target->best)
    text_add(script, "  # line %d: %.2f times as fast as the automatic schedule",
             target->region->loops.items[0].place.line, 1 / target->attempts.items[target->best].cost);
  text_add(script, "\n%s", choice->keeps_model ? "  weigh\n" : "");
  Strings lines = split_lines(choice->steps);
  EACH(line, lines) text_add(script, "  %s\n", line);
}

static const char *script_word(const char *name) {
  return strpbrk(name, " \t#\"") ? format("\"%s\"", replace_all(replace_all(name, "\\", "\\\\"), "\"", "\\\"")) : name;
}

static void add_function(Text *script, const Tuning *tuning, const Choice *only, const char *function) {
  Strings written = {0};
  text_add(script, "\nfunction %s\n", script_word(function));
  EACH(region, tuning->catalog.regions) {
    if (!equal(region->function, function) || contains(written, region->label)) continue;
    ADD(written, region->label);
    const Choice *choice = choice_for(tuning, only, region);
    if (choice)
      add_section(script, choice);
    else
      text_add(script, "%s", region->section);
  }
}

/* The new script takes the place of one that the build has already. */
static bool was_scripted(const Region *region) {
  EACH(remark, region->remarks)
    if (equal(remark.name, "Scripted")) return true;
  return false;
}

const char *format_script(const Tuning *tuning, const Choice *choice) {
  Strings functions = {0};
  EACH(region, tuning->catalog.regions)
    if (was_scripted(region) || choice_for(tuning, choice, region)) add_once(&functions, region->function);
  Text script = new_text();
  text_add(&script, "sluice 1\n" SCRIPT_MARK " It names loops as a compile with -g does.\n");
  EACH(function, functions) add_function(&script, tuning, choice, function);
  return text_string(&script);
}

static Strings sources_of(const Tuning *tuning, const Choice *choice) {
  Strings sources = {0};
  EACH(region, tuning->catalog.regions)
    if (choice_for(tuning, choice, region)) add_once(&sources, region->unit->source);
  return sources;
}

const Programs *build_choice(Tuning *tuning, const Choice *choice, const char *options, double seconds) {
  const char *path = path_in(tuning->project->work, "candidate.sluice");
  write_text(path, format_script(tuning, choice));
  Recipe recipe = {"with a script", .has_plugin = true, .options = split_words(options), .only = tuning->scripted};
  ADD(recipe.options, format("-sluice-script=%s", path));
  Strings sources = sources_of(tuning, choice);
  EACH(source, sources) add_once(&recipe.only, source);
  /* The final script is for all files, as it will be in the user's build. */
  if (!choice) recipe.only = (Strings){0};
  double start = now();
  const Programs *programs = try_build(tuning->project, &recipe, seconds);
  tuning->scripted = programs ? sources : recipe.only;
  if (programs && choice) tuning->build_seconds = now() - start;
  return programs;
}
