/* Short forms of Jansson's calls. */
#include "base.h"
#include "sluice/report_escape.h"

#include <stdlib.h>

enum { LAYOUT = JSON_INDENT(2) | JSON_REAL_PRECISION(6) };

static void release(void *value) { json_decref(value); }

json_t *keep_json(json_t *value) { return arena_own(lasting(), value, release); }

json_t *read_json(const char *path) { return keep_json(json_load_file(path, 0, NULL)); }

void write_json(const char *path, const json_t *value) {
  char *text = json_dumps(value, LAYOUT);
  if (!text) fail("cannot write '%s'", path);
  write_text(path, format("%s\n", text));
  free(text);
}

void print_json(const json_t *value) {
  progress_end();
  json_dumpf(value, stdout, LAYOUT);
  putchar('\n');
}

json_t *json_text(const char *text) {
  json_t *value = json_string(text);
  return value ? value : json_loads(format("\"%s\"", escape_json(lasting(), text)), JSON_DECODE_ANY, NULL);
}

json_t *json_texts(Strings strings) {
  json_t *array = json_array();
  EACH(string, strings) json_array_append_new(array, json_text(string));
  return array;
}

const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

int int_at(const json_t *object, const char *key) { return (int)json_integer_value(json_object_get(object, key)); }

Strings texts_at(const json_t *object, const char *key) {
  Strings strings = {0};
  const json_t *array = json_object_get(object, key);
  for (size_t i = 0; i < json_array_size(array); i++)
    if (json_is_string(json_array_get(array, i))) ADD(strings, json_string_value(json_array_get(array, i)));
  return strings;
}
