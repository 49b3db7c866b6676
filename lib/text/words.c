/* The vocabulary of the text form: what a name looks like, and the words for types and operators. */
#include "form.h"

#include <stdlib.h>

static bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* Lifting makes names such as `p->rows`, `t.2` and `old|new`. Primes tell equal names apart. */
size_t plain_name_length(const char *text) {
  if (!is_letter(*text)) return 0;
  const char *end = text;
  for (;; end++) {
    if (end[0] == '-' && end[1] == '>' && is_letter(end[2]))
      end++;
    else if (!is_letter(*end) && !(*end >= '0' && *end <= '9') && *end != '.' && !(*end == '|' && is_letter(end[1])))
      break;
  }
  return (size_t)(end - text) + strspn(end, "'");
}

const char *type_word(Arena *arena, Type type) {
  if (type.kind == TYPE_FLOAT) return type.bits == 32 ? "float" : "double";
  if (type.kind == TYPE_POINTER) return type.bits == 64 ? "pointer" : arena_format(arena, "pointer%d", type.bits);
  return type.bits == 1 ? "bool" : arena_format(arena, "int%d", type.bits);
}

bool type_named(const char *word, Type *type) {
  static const struct {
    const char *word;
    Type type;
  } types[] = {{"bool", {TYPE_INTEGER, 1}},
               {"float", {TYPE_FLOAT, 32}},
               {"double", {TYPE_FLOAT, 64}},
               {"pointer", {TYPE_POINTER, 64}}};
  for (int i = 0; i < LENGTH(types); i++)
    if (!strcmp(word, types[i].word)) return *type = types[i].type, true;
  size_t stem = strcspn(word, "123456789");
  bool is_integer = stem == strlen("int") && !strncmp(word, "int", stem);
  if (!is_integer && (stem != strlen("pointer") || strncmp(word, "pointer", stem) != 0)) return false;
  char *end;
  long bits = strtol(word + stem, &end, 10);
  if (*end || bits < 1 || bits > 64) return false;
  *type = (Type){is_integer ? TYPE_INTEGER : TYPE_POINTER, (int)bits};
  return true;
}

/* `sqrt` is left to the library's function. */
const char *function_word(Operator op) { return op == OP_SQRT ? "fsqrt" : operator_text(op, 0); }

Operator function_named(const char *word, size_t length) {
  for (Operator op = OP_FNEG; op < OP_CALL; op++)
    if (strlen(function_word(op)) == length && !strncmp(word, function_word(op), length)) return op;
  return OP_NONE;
}

bool is_reserved(const char *word) {
  static const char *const words[] = {"if", "break", "where", "true", "false", "inf", "nan", "never", "none"};
  for (int i = 0; i < LENGTH(words); i++)
    if (!strcmp(word, words[i])) return true;
  return false;
}

Operator natural_cast(Type from, Type to) {
  if (type_equal(to, BOOL_TYPE) || type_equal(from, to)) return OP_NONE;
  if (from.kind == TYPE_POINTER) return to.kind == TYPE_INTEGER ? OP_PTRTOINT : OP_NONE;
  if (to.kind == TYPE_POINTER) return from.kind == TYPE_INTEGER ? OP_INTTOPTR : OP_NONE;
  if (from.kind == TYPE_FLOAT) return to.kind == TYPE_INTEGER ? OP_FPTOSI : from.bits < to.bits ? OP_FPEXT : OP_FPTRUNC;
  if (to.kind == TYPE_FLOAT) return from.bits == 1 ? OP_UITOFP : OP_SITOFP;
  return from.bits > to.bits ? OP_TRUNC : from.bits == 1 ? OP_ZEXT : OP_SEXT;
}

bool takes_fast_math(const Expr *operation) {
  Operator op = operation->op;
  bool computes = op && !is_cast(op) && op != OP_FREEZE && op != OP_SELECT && op != OP_CHOOSE;
  return op == OP_FCMP || (computes && operation->type.kind == TYPE_FLOAT);
}
