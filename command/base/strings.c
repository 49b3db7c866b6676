/* Strings and lists of them, and the quoting that keeps a user's text from being obeyed. */
#include "base.h"

#include <ctype.h>
#include <xxhash.h>

static Arena *current;

Arena *lasting(void) {
  if (!current) current = arena_create();
  return current;
}

Arena *allocate_from(Arena *arena) {
  Arena *before = lasting();
  current = arena;
  return before;
}

const char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const char *text = arena_vformat(lasting(), pattern, arguments);
  va_end(arguments);
  return text;
}

bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && equal(text + strlen(text) - strlen(end), end);
}

bool is_one_of(const char *word, const char *list) {
  for (size_t length; *list; list += length + (list[length] == ' ')) {
    length = strcspn(list, " ");
    if (length == strlen(word) && !strncmp(list, word, length)) return true;
  }
  return false;
}

bool contains(Strings strings, const char *string) {
  EACH(other, strings)
    if (equal(other, string)) return true;
  return false;
}

void add_once(Strings *strings, const char *string) {
  if (!contains(*strings, string)) ADD(*strings, string);
}

void add_all(Strings *strings, Strings more) {
  EACH(string, more) ADD(*strings, string);
}

const char *join(Strings strings, const char *separator) {
  Text text = new_text();
  for (int i = 0; i < strings.count; i++) text_add(&text, "%s%s", i ? separator : "", strings.items[i]);
  return text_string(&text);
}

Strings split_lines(const char *text) {
  Strings lines = {0};
  while (*text) {
    size_t length = strcspn(text, "\r\n");
    char *line = arena_alloc(lasting(), length + 1);
    ADD(lines, memcpy(line, text, length));
    text += length;
    text += *text == '\r';
    text += *text == '\n';
  }
  return lines;
}

const char *replace_all(const char *text, const char *old, const char *replacement) {
  Text result = new_text();
  for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
    text_add(&result, "%.*s%s", (int)(found - text), text, replacement);
  text_add(&result, "%s", text);
  return text_string(&result);
}

const char *hash_of(const char *data, size_t length) {
  return format("%016llx", (unsigned long long)XXH3_64bits(data, length));
}

/* Copies the word at `*text` to `word`, without its quotes, and tells where its copy ends. */
static char *read_word(const char **text, char *word) {
  const char *at = *text;
  for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
    bool escapes = *at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`", at[1]));
    if (escapes)
      *word++ = *++at;
    else if (quote ? *at == quote : *at == '"' || *at == '\'')
      quote = quote ? 0 : *at;
    else
      *word++ = *at;
  }
  *text = at;
  return word;
}

Strings split_words(const char *text) {
  Strings words = {0};
  char *room = arena_alloc(lasting(), strlen(text) + 1);
  while (*(text += strspn(text, " \t\r\n\f\v"))) {
    ADD(words, room);
    room = read_word(&text, room) + 1;
  }
  return words;
}

const char *shell_word(const char *word) {
  bool is_plain = *word;
  for (const char *c = word; *c; c++) is_plain &= isalnum((unsigned char)*c) || strchr("_-+=/.,:@%", *c);
  return is_plain ? word : format("'%s'", replace_all(word, "'", "'\\''"));
}

const char *shell_words(Strings words) {
  Strings quoted = {0};
  EACH(word, words) ADD(quoted, shell_word(word));
  return join(quoted, " ");
}

const char *regex_literal(const char *text) {
  Text pattern = new_text();
  for (; *text; text++) text_add(&pattern, "%s%c", strchr("\\^$.|?*+()[{", *text) ? "\\" : "", *text);
  return text_string(&pattern);
}
