/* Names and source text, made harmless for HTML, DOT and JSON. */
#include "sluice/report_escape.h"

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static int character_length(const unsigned char *text) {
  static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*text < 0x80) return 1;
  int length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
  unsigned code = *text & (0x7fU >> length);
  for (int i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

static const char *escape(Arena *arena, const char *text, const char *special, const char *const *replacements) {
  Text result = {.arena = arena};
  for (int length; *text; text += MAX(length, 1)) {
    length = character_length((const unsigned char *)text);
    const char *found = strchr(special, *text);
    if (found)
      text_add(&result, "%s", replacements[found - special]);
    else if (!length || (unsigned char)*text < ' ')
      text_add(&result, "\xef\xbf\xbd");
    else
      text_add(&result, "%.*s", length, text);
  }
  return text_string(&result);
}

const char *escape_html(Arena *arena, const char *text) {
  return escape(arena, text, "&<>\"\n\t\f", (const char *[]){"&amp;", "&lt;", "&gt;", "&quot;", "\n", "\t", " "});
}

const char *escape_dot(Arena *arena, const char *text) {
  return escape(arena, text, "&\"\\\n", (const char *[]){"&amp;", "\\\"", "\\\\", "\\n"});
}

const char *escape_json(Arena *arena, const char *text) {
  return escape(arena, text, "<\"\\\n\t", (const char *[]){"\\u003c", "\\\"", "\\\\", "\\n", "\\t"});
}
