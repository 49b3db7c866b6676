/* What sluice tune prints at its end. */
#include "tune.h"

static int count_faults(const Target *target, const char *fault) {
  int count = 0;
  EACH(attempt, target->attempts) count += equal(attempt.fault, fault);
  return count;
}

static const char *script_flags(const Tuning *tuning) {
  Strings options = {0};
  ADD(options, format("-sluice-script=%s", absolute_path(tuning->path)));
  return flags_for_user(tuning->project, options);
}

static json_t *target_json(const Target *target) {
  Place place = target->region->loops.items[0].place;
  return json_pack("{sosisosi sisisb soso}", "function", json_text(target->region->function), "region",
                   target->region->number, "file", json_text(short_path(place.path)), "line", place.line, "tried",
                   target->attempts.count - 1, "wrong_output", count_faults(target, FAULT_OUTPUT), "exhausted",
                   target->is_exhausted, "gain", target->best ? spread_json(target->gain) : json_null(), "schedule",
                   json_texts(split_lines(target->attempts.items[target->best].steps)));
}

static void print_as_json(const Tuning *tuning, const Spread *gain) {
  json_t *regions = json_array();
  EACH(target, tuning->targets) json_array_append_new(regions, target_json(target));
  print_json(
      keep_json(json_pack("{sosososo}", "script", json_text(tuning->path), "flags", json_text(script_flags(tuning)),
                          "regions", regions, "gain", gain ? spread_json(*gain) : json_null())));
}

static const char *format_gain(Spread gain) {
  return gain.least == gain.most ? format("%.2f", gain.median)
                                 : format("%.2f  (%.2f to %.2f)", gain.median, gain.least, gain.most);
}

static void print_target(const Target *target) {
  int wrong = count_faults(target, FAULT_OUTPUT);
  printf("%5d  %-22s  %s%s\n", target->attempts.count - 1, target->best ? format_gain(target->gain) : "none",
         printable(target->title),
         wrong ? format(": %d changed the output, and %s rejected", wrong, wrong == 1 ? "was" : "were") : "");
}

void print_tuning(const Tuning *tuning, const Spread *gain) {
  if (tuning->request->json) {
    print_as_json(tuning, gain);
    return;
  }
  progress_end();
  printf("Tried  %-22s  Region\n", "Gain over automatic");
  bool has_more = false;
  EACH(target, tuning->targets) {
    print_target(target);
    has_more |= !target->is_exhausted;
  }
  if (gain)
    printf(
        "%5s  %-22s  the whole run, with equal output\n\nThe schedules are in %s. To use them, compile with:\n  %s\n",
        "", format_gain(*gain), printable(tuning->path), printable(script_flags(tuning)));
  else
    printf("\nNo schedule has beaten the automatic one, so %s changes nothing.\n", printable(tuning->path));
  if (has_more) puts("The same command resumes the search.");
}
