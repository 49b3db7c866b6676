/* Tells the inputs of a compiler's command line from its options. */
#include "project.h"

SourceKind source_kind(const char *path) {
  if (is_one_of(extension(path), "c i cc cp cpp cxx c++ C CPP ii")) return C_SOURCE;
  return is_one_of(extension(path), "f F for FOR ftn fpp FPP f77 f90 F90 f95 F95 f03 F03 f08 F08 f18 F18")
             ? FORTRAN_SOURCE
             : NO_SOURCE;
}

static SourceKind kind_in_language(const char *language) {
  if (is_one_of(language, "c c++ cpp-output c++-cpp-output")) return C_SOURCE;
  return is_one_of(language, "f77 f77-cpp-input f95 f95-cpp-input") ? FORTRAN_SOURCE : NO_SOURCE;
}

static bool takes_value(const char *word) {
  return is_one_of(word, "-o -x -I -D -U -L -l -B -F -J -T -e -u -z -MF -MT -MQ -MJ -include -imacros -include-pch "
                         "-isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot --sysroot "
                         "-Xlinker -Xclang -Xflang -Xassembler -Xpreprocessor -mllvm -mmlir -module-dir -target "
                         "-fintrinsic-modules-path --param -arch -rpath -dumpbase -dumpdir -dumpbase-ext");
}

static void add_expanded(Strings *all, Strings words, int depth) {
  enum { DEEPEST = 16 };
  EACH(word, words)
    if (*word == '@' && depth < DEEPEST && exists(word + 1))
      add_expanded(all, split_words(read_text(word + 1)), depth + 1);
    else
      ADD(*all, word);
}

Invocation read_invocation(Strings given) {
  Strings words = {0};
  add_expanded(&words, given, 0);
  Invocation invocation = {0};
  const char *language = NULL;
  for (int i = 0; i < words.count; i++) {
    Argument argument = {.word = words.items[i]};
    if (takes_value(argument.word) && i + 1 < words.count) argument.value = words.items[++i];
    argument.is_input = *argument.word != '-' || equal(argument.word, "-");
    if (argument.is_input) {
      argument.language = language;
      argument.source = language ? kind_in_language(language) : source_kind(argument.word);
    }
    if (starts_with(argument.word, "-o")) {
      invocation.output = argument.value ? argument.value : argument.word + 2;
    } else if (starts_with(argument.word, "-x")) {
      language = argument.value ? argument.value : argument.word + 2;
      if (equal(language, "none")) language = NULL;
    } else {
      ADD(invocation.arguments, argument);
    }
  }
  return invocation;
}

bool has_argument(const Invocation *invocation, const char *list) {
  EACH(argument, invocation->arguments)
    if (is_one_of(argument.word, list)) return true;
  return false;
}
