/* The file beside the script, from which a search is resumed. It holds each schedule that has been tried. */
#include "tune.h"

static const char *state_path(const Tuning *tuning) { return format("%s.state", tuning->path); }

static bool load_attempts(Target *target, const json_t *saved) {
  const json_t *attempts = json_object_get(saved, "attempts");
  int best = int_at(saved, "best");
  if (best < 0 || best >= (int)json_array_size(attempts) ||
      !(json_number_value(json_object_get(json_array_get(attempts, (size_t)best), "cost")) > 0))
    return false;
  target->attempts.count = 0;
  for (size_t i = 0; i < json_array_size(attempts); i++) {
    const json_t *attempt = json_array_get(attempts, i);
    ADD(target->attempts, (Attempt){text_at(attempt, "steps"), json_number_value(json_object_get(attempt, "cost")),
                                    text_at(attempt, "fault")});
  }
  target->best = best;
  return true;
}

/* The regions that were hot then need not be just those that are now. */
static int load_regions(Tuning *tuning, const json_t *regions) {
  int tried = 0;
  EACH(region, tuning->catalog.regions) {
    const json_t *saved = json_object_get(regions, region->label);
    Target *target = saved ? target_for(tuning, region) : NULL;
    if (target && target->attempts.count == 1 && load_attempts(target, saved)) tried += target->attempts.count - 1;
  }
  return tried;
}

void load_state(Tuning *tuning) {
  const char *path = state_path(tuning);
  if (tuning->request->restart || !exists(path)) return;
  const json_t *state = read_json(path);
  if (!equal(text_at(state, "identity"), tuning->identity)) {
    note("'%s' is from another program, build or run, so the search starts anew", path);
    return;
  }
  int tried = load_regions(tuning, json_object_get(state, "regions"));
  note("resuming the search in '%s', which has tried %d schedule%s", path, tried, plural(tried));
}

void save_state(const Tuning *tuning) {
  json_t *regions = json_object();
  EACH(target, tuning->targets) {
    json_t *attempts = json_array();
    EACH(attempt, target->attempts)
      json_array_append_new(attempts, json_pack("{sosfso}", "steps", json_text(attempt.steps), "cost", attempt.cost,
                                                "fault", json_text(attempt.fault)));
    json_object_set_new(regions, target->region->label,
                        json_pack("{siso}", "best", target->best, "attempts", attempts));
  }
  json_t *state = json_pack("{ssso}", "identity", tuning->identity, "regions", regions);
  make_folders(folder_name(tuning->path));
  write_json(state_path(tuning), state);
  json_decref(state);
  write_text(tuning->path, format_script(tuning, NULL));
}
