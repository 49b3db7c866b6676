/* Cuts a text into lines and tokens, and keeps the names that it has declared. */
#include "reader.h"

#include <stdlib.h>

enum { TAB_WIDTH = 8, MAX_NESTING = 200, SHOWN_BYTES = 24 };

static bool continues_character(char c) { return (c & 0xc0) == 0x80; }

static int column_of(const Reader *reader, const char *at) {
  int column = 1;
  for (const char *c = reader->line.text; c < at; c++) column += !continues_character(*c);
  return column;
}

void fail_at(Reader *reader, const char *at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *problem = arena_vformat(reader->arena, format, arguments);
  va_end(arguments);
  reader->error =
      arena_format(reader->arena, "%s:%d:%d: %s", reader->path, reader->line.number, column_of(reader, at), problem);
  longjmp(reader->escape, 1);
}

void fail_expected(Reader *reader, const char *what) {
  if (is_at_end(reader)) fail_at(reader, reader->at, "expected %s, but the line ends", what);
  size_t length = MIN(MAX(plain_name_length(reader->at), MAX(strspn(reader->at, "0123456789."), 1)), SHOWN_BYTES);
  while (continues_character(reader->at[length])) length++;
  fail_at(reader, reader->at, "expected %s, but found '%.*s'", what, (int)length, reader->at);
}

/* Each line may begin with a byte order mark, since files get concatenated. A no-break space is a space. */
static void add_line(Reader *reader, const char *start, const char *end, int number) {
  if (end - start >= 3 && !memcmp(start, "\xef\xbb\xbf", 3)) start += 3;
  char *text = arena_alloc(reader->arena, (size_t)(end - start) + 1), *to = text;
  reader->line = (Line){text, number, 0};
  for (const char *c = start; c < end; c++) {
    if (!*c) fail_at(reader, to, "this is no text in UTF-8; save the file in that encoding");
    bool is_no_break = *c == '\xc2' && c + 1 < end && c[1] == '\xa0';
    c += is_no_break;
    *to++ = (char)(is_no_break || *c == '\f' || *c == '\x1a' ? ' ' : *c);
  }
  while (to > text && (to[-1] == ' ' || to[-1] == '\t')) *--to = 0;
  for (; *text == ' ' || *text == '\t'; text++)
    reader->line.indent += *text == ' ' ? 1 : TAB_WIDTH - reader->line.indent % TAB_WIDTH;
  if (*text && *text != '#') PUSH(reader->arena, reader->lines, reader->line);
}

void split_lines(Reader *reader, const char *text, size_t length) {
  const char *end = text + length;
  for (int number = 1; text < end; number++) {
    const char *start = text;
    while (text < end && *text != '\n' && *text != '\r') text++;
    add_line(reader, start, text, number);
    text += text < end && *text == '\r';
    text += text < end && *text == '\n';
  }
}

int next_indent(const Reader *reader) {
  return reader->next < reader->lines.count ? reader->lines.items[reader->next].indent : -1;
}

void begin_line(Reader *reader) {
  reader->line = reader->lines.items[reader->next++];
  reader->at = reader->line.text;
}

const char *here(Reader *reader) { return reader->at += strspn(reader->at, " \t"); }

Location location_here(Reader *reader) {
  return (Location){reader->path, reader->line.number, column_of(reader, here(reader)), NULL};
}

bool is_at_end(Reader *reader) { return !*here(reader) || *reader->at == '#'; }

void expect_end(Reader *reader) {
  if (!is_at_end(reader)) fail_expected(reader, "the end of the line");
}

const char *rest_of_line(Reader *reader) {
  const char *rest = here(reader);
  reader->at += strlen(rest);
  return rest;
}

bool accept(Reader *reader, const char *token) {
  size_t length = strlen(token);
  if (strncmp(here(reader), token, length) != 0 || plain_name_length(reader->at + length - 1) > 1) return false;
  reader->at += length;
  return true;
}

void expect(Reader *reader, const char *token) {
  if (!accept(reader, token)) fail_expected(reader, arena_format(reader->arena, "'%s'", token));
}

bool accept_keyword(Reader *reader, const char *word) {
  const char *start = here(reader);
  if (accept(reader, word) && *here(reader) != '[' && *reader->at != '=') return true;
  reader->at = start;
  return false;
}

int read_count(Reader *reader, int least, int most) {
  const char *start = here(reader);
  if (!strspn(start, "0123456789")) fail_expected(reader, "a number");
  char *end;
  long count = strtol(start, &end, 10);
  if (count < least || count > most) fail_at(reader, start, "this number must be from %d to %d", least, most);
  reader->at = end;
  return (int)count;
}

static const char *read_quoted(Reader *reader) {
  Text name = {.arena = reader->arena};
  const char *start = reader->at++;
  for (; *reader->at != '"'; reader->at++) {
    reader->at += *reader->at == '\\';
    if (!*reader->at) fail_at(reader, start, "this name has no closing quote");
    text_add(&name, "%c", *reader->at);
  }
  reader->at++;
  return text_string(&name);
}

const char *accept_name(Reader *reader) {
  if (*here(reader) == '"') return read_quoted(reader);
  size_t length = plain_name_length(reader->at);
  reader->at += length;
  return length ? arena_format(reader->arena, "%.*s", (int)length, reader->at - length) : NULL;
}

const char *read_name(Reader *reader) {
  const char *name = accept_name(reader);
  if (!name) fail_expected(reader, "a name");
  return name;
}

Type read_type(Reader *reader) {
  const char *start = here(reader), *word = accept_name(reader);
  Type type;
  if (word && type_named(word, &type)) return type;
  reader->at = start;
  fail_expected(reader, "a type, such as double or int32");
}

void descend(Reader *reader) {
  if (++reader->nesting > MAX_NESTING)
    fail_at(reader, here(reader), "this is nested too deeply; name a part with 'let'");
}

const Binding *binding_of(const Reader *reader, const char *name) {
  for (int i = reader->bindings.count - 1; i >= 0; i--)
    if (!strcmp(reader->bindings.items[i].name, name)) return &reader->bindings.items[i];
  return NULL;
}

Binding read_binding(Reader *reader) {
  const char *start = here(reader), *name = read_name(reader);
  const Binding *binding = binding_of(reader, name);
  if (!binding) fail_at(reader, start, "'%s' is not declared", name);
  return *binding;
}

const char *read_new_name(Reader *reader) {
  const char *start = here(reader), *name = read_name(reader);
  if (is_reserved(name)) fail_at(reader, start, "'%s' is a reserved word", name);
  if (binding_of(reader, name)) fail_at(reader, start, "'%s' is already declared", name);
  return name;
}

const char *label_of(Reader *reader, const char *name) {
  size_t length = strlen(name);
  while (length && name[length - 1] == '\'') length--;
  return arena_format(reader->arena, "%.*s", (int)length, name);
}
