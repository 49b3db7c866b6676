/* Reads LLVM's remark files. Beside the plugin's ordinary remarks they hold its descriptions of loops and regions, as
 * JSON. The remarks of a region come just before its description. */
#include "measure.h"
#include "sluice/lower_counters.h"

#include <stdlib.h>
#include <yaml.h>

const char *user_path(const Project *project, const char *path) {
  static json_t *resolved, *unique;
  if (!resolved) resolved = keep_json(json_object()), unique = keep_json(json_object());
  if (!json_object_get(resolved, path)) {
    const char *own = unrelocate(&project->mirror, real_path(path));
    if (!json_object_get(unique, own)) json_object_set_new_nocheck(unique, own, json_string_nocheck(own));
    json_object_set_nocheck(resolved, path, json_object_get(unique, own));
  }
  return text_at(resolved, path);
}

const char *short_path(const char *path) {
  static const char *here;
  if (!here) here = current_folder();
  const char *up = "", *folder = here;
  for (int levels = 0; levels < 3 && !equal(folder, "/"); levels++, up = format("../%s", up)) {
    if (is_within(path, folder) && !equal(path, folder)) return format("%s%s", up, path + strlen(folder) + 1);
    folder = folder_name(folder);
  }
  return path;
}

typedef struct {
  const char *kind, *name, *symbol, *message, *file;
  int line, column;
} Record;

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *node, const char *key) {
  if (!node || node->type != YAML_MAPPING_NODE) return NULL;
  for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++) {
    const yaml_node_t *name = yaml_document_get_node(document, pair->key);
    if (name->type == YAML_SCALAR_NODE && equal((const char *)name->data.scalar.value, key))
      return yaml_document_get_node(document, pair->value);
  }
  return NULL;
}

static const char *scalar(yaml_document_t *document, const yaml_node_t *node, const char *key) {
  const yaml_node_t *value = member(document, node, key);
  return value && value->type == YAML_SCALAR_NODE ? format("%s", (const char *)value->data.scalar.value) : "";
}

static Record read_record(yaml_document_t *document, const yaml_node_t *root) {
  const yaml_node_t *place = member(document, root, "DebugLoc"), *parts = member(document, root, "Args");
  bool has_parts =
      parts && parts->type == YAML_SEQUENCE_NODE && parts->data.sequence.items.start < parts->data.sequence.items.top;
  const yaml_node_t *first = has_parts ? yaml_document_get_node(document, *parts->data.sequence.items.start) : NULL;
  return (Record){format("%s", (const char *)root->tag),
                  scalar(document, root, "Name"),
                  scalar(document, root, "Function"),
                  scalar(document, first, "String"),
                  scalar(document, place, "File"),
                  (int)strtol(scalar(document, place, "Line"), NULL, 10),
                  (int)strtol(scalar(document, place, "Column"), NULL, 10)};
}

typedef VEC(Record) Records;

static Records read_records(const char *path) {
  Records records = {0};
  Bytes bytes = map_file(path);
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (const unsigned char *)bytes.data, bytes.length);
  for (bool has_more = true; has_more;) {
    yaml_document_t document;
    if (!yaml_parser_load(&parser, &document)) fail("cannot read the remarks in '%s': %s", path, parser.problem);
    const yaml_node_t *root = yaml_document_get_root_node(&document);
    if (root && equal(scalar(&document, root, "Pass"), "sluice")) ADD(records, read_record(&document, root));
    has_more = root != NULL;
    yaml_document_delete(&document);
  }
  yaml_parser_delete(&parser);
  unmap_file(bytes);
  return records;
}

typedef struct {
  const Project *project;
  Catalog *catalog;
  const Unit *unit;
  json_t *paths;   /* A remark names its file from a folder that only the descriptions tell. */
  Remarks pending; /* Since the last description of a region. */
} Reading;

static Loop read_loop(const Reading *reading, const json_t *description, const char *function) {
  Place place = {user_path(reading->project, text_at(description, "path")), int_at(description, "line"),
                 int_at(description, "column")};
  return (Loop){place, MAX(place.line, int_at(description, "last")), int_at(description, "depth"), function,
                reading->unit};
}

static void add_region(Reading *reading, const json_t *description) {
  Region *region = MAKE(Region);
  *region = (Region){text_at(description, "function"),
                     .number = int_at(description, "number"),
                     .is_alone = int_at(description, "alone"),
                     .is_lowered = int_at(description, "lowered"),
                     .steps = text_at(description, "steps"),
                     .section = text_at(description, "section"),
                     .remarks = reading->pending,
                     .unit = reading->unit};
  region->label =
      format(COUNTER_REGION, region->function, region->number, region->is_alone, int_at(description, "line"));
  const json_t *loops = json_object_get(description, "loops");
  for (size_t i = 0; i < json_array_size(loops); i++)
    ADD(region->loops, read_loop(reading, json_array_get(loops, i), region->function));
  reading->pending = (Remarks){0};
  ADD(reading->catalog->regions, region);
}

static void flush_obstacles(Reading *reading) {
  EACH(remark, reading->pending)
    if (!remark.is_rewrite) ADD(reading->catalog->obstacles, remark);
  reading->pending = (Remarks){0};
}

static Rewritten *note_rewritten(const Reading *reading, const char *symbol) {
  Rewritten *function = NULL;
  EACH(known, reading->catalog->rewritten)
    if (equal(known->symbol, symbol)) function = known;
  if (!function) {
    function = MAKE(Rewritten);
    *function = (Rewritten){symbol, .name = symbol};
    ADD(reading->catalog->rewritten, function);
  }
  if (*reading->unit->source) add_once(&function->sources, reading->unit->source);
  return function;
}

static void add_description(Reading *reading, Record record) {
  const json_t *description = keep_json(json_loads(record.message, 0, NULL));
  if (equal(record.name, "SourceLoop")) {
    ADD(reading->catalog->loops, read_loop(reading, description, text_at(description, "function")));
    json_object_set_nocheck(reading->paths, record.file, json_object_get(description, "path"));
  } else if (equal(record.name, "Region")) {
    add_region(reading, description);
    if (int_at(description, "lowered"))
      note_rewritten(reading, text_at(description, "symbol"))->name = text_at(description, "function");
  } else {
    ADD(reading->catalog->candidates,
        (Candidate){text_at(description, "steps"), json_number_value(json_object_get(description, "cycles"))});
  }
}

static void add_record(Reading *reading, Record record) {
  bool is_rewrite = equal(record.kind, "!Passed");
  if (is_one_of(record.name, "SourceLoop Region Candidate")) add_description(reading, record);
  if (equal(record.name, "Loops")) flush_obstacles(reading);
  if (!is_rewrite && !equal(record.kind, "!Missed")) return;
  const char *path = text_at(reading->paths, record.file);
  Place place = {user_path(reading->project, *path ? path : path_in(reading->unit->directory, record.file)),
                 record.line, record.column};
  const char *message = unrelocate(&reading->project->mirror, record.message);
  ADD(reading->pending, (Remark){record.name, message, is_rewrite, place});
  /* These belong to no region. */
  if (equal(record.name, "BuffersKept")) note_rewritten(reading, record.symbol);
  if (equal(record.name, "FunctionSkipped")) flush_obstacles(reading);
}

Catalog read_catalog(const Project *project) {
  Catalog catalog = {0};
  EACH(unit, project->units) {
    Reading reading = {project, &catalog, unit, .paths = keep_json(json_object())};
    Strings names = list_folder(unit->folder);
    EACH(name, names) {
      Records records = starts_with(name, "remarks.") ? read_records(path_in(unit->folder, name)) : (Records){0};
      EACH(record, records) add_record(&reading, record);
      flush_obstacles(&reading);
    }
  }
  return catalog;
}

Strings rewritten_sources(const Catalog *catalog) {
  Strings sources = {0};
  EACH(function, catalog->rewritten) {
    if (!function->sources.count) return (Strings){0};
    EACH(source, function->sources) add_once(&sources, source);
  }
  return sources;
}
