/* The code that keeps a buffer from one step of a loop to the next. A shelf is three words on the stack of the loop's
 * function: the block that lies on it, the block that was last taken, and the size of that one. A block in use is on no
 * shelf, and is one that the program's own allocator gave, so whatever else the program does with it stays right. */
#include "sluice/shelves.h"

typedef struct {
  Arena *arena;
  LLVMValueRef parent;
  const char *size; /* The type of sizes. */
} Helpers;

static Helpers helpers_for(Arena *arena, LLVMValueRef parent) {
  unsigned bytes = LLVMPointerSize(LLVMGetModuleDataLayout(LLVMGetGlobalParent(parent)));
  return (Helpers){arena, parent, arena_format(arena, "i%u", 8 * bytes)};
}

/* In the text, `$` is the type of sizes and `#` the function's name. */
static LLVMValueRef define(Helpers helpers, const char *stem, const char *text) {
  LLVMModuleRef module = LLVMGetGlobalParent(helpers.parent);
  const char *name = stem;
  for (int i = 2; LLVMGetNamedFunction(module, name); i++) name = arena_format(helpers.arena, "%s.%d", stem, i);
  Text source = {.arena = helpers.arena};
  for (const char *at = text; *at; at++)
    text_add(&source, "%s", *at == '$' ? helpers.size : *at == '#' ? name : (char[]){*at, 0});
  link_assembly(module, text_string(&source));
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  inherit_attributes(function, helpers.parent);
  return function;
}

#define FIELDS                                                                                                         \
  "  %%lent = getelementptr ptr, ptr %%shelf, i32 1\n"                                                                 \
  "  %%room = getelementptr ptr, ptr %%shelf, i32 2\n"

LLVMValueRef shelf_taker(Arena *arena, LLVMValueRef parent, const LibraryFunction *allocator) {
  bool has_two = allocator->kind == CALL_CALLOC || allocator->kind == CALL_ALIGNED_ALLOC;
  const char *arguments = has_two ? "$ %first, $ %last" : "$ %last";
  const char *size = allocator->kind == CALL_CALLOC ? "call {$, i1} @llvm.umul.with.overflow.$($ %first, $ %last)"
                                                    : "insertvalue {$, i1} zeroinitializer, $ %last, 0";
  /* A sized `delete` elsewhere must be told the size that `new` was. */
  const char *fits = allocator->kind == CALL_NEW ? "eq" : "ule";
  const char *clear =
      allocator->kind == CALL_CALLOC ? "call void @llvm.memset.p0.$(ptr %kept, i8 0, $ %size, i1 false)" : "";
  LLVMValueRef taker = define(helpers_for(arena, parent), "sluice.take",
                              arena_format(arena,
                                           "declare ptr @%s(%s)\n"
                                           "declare void @%s(ptr)\n"
                                           "define internal ptr @#(%s, ptr %%shelf) {\n" FIELDS "  %%checked = %s\n"
                                           "  %%size = extractvalue {$, i1} %%checked, 0\n"
                                           "  %%overflows = extractvalue {$, i1} %%checked, 1\n"
                                           "  %%kept = load ptr, ptr %%shelf\n"
                                           "  store ptr null, ptr %%shelf\n"
                                           "  %%is_empty = icmp eq ptr %%kept, null\n"
                                           "  br i1 %%is_empty, label %%allocate, label %%measure\n"
                                           "measure:\n"
                                           "  %%capacity = load $, ptr %%room\n"
                                           "  %%fits = icmp %s $ %%size, %%capacity\n"
                                           "  %%serves = select i1 %%overflows, i1 false, i1 %%fits\n"
                                           "  br i1 %%serves, label %%reuse, label %%release\n"
                                           "reuse:\n"
                                           "  %s\n"
                                           "  ret ptr %%kept\n"
                                           "release:\n"
                                           "  call void @%s(ptr %%kept)\n"
                                           "  br label %%allocate\n"
                                           "allocate:\n"
                                           "  %%block = call ptr @%s(%s)\n"
                                           "  store ptr %%block, ptr %%lent\n"
                                           "  store $ %%size, ptr %%room\n"
                                           "  ret ptr %%block\n"
                                           "}\n",
                                           allocator->name, arguments, allocator->release, arguments, size, fits, clear,
                                           allocator->release, allocator->name, arguments));
  unsigned no_unwind = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));
  if (allocator->kind == CALL_NEW)
    LLVMRemoveEnumAttributeAtIndex(taker, LLVMAttributeFunctionIndex, no_unwind);
  else
    LLVMAddAttributeAtIndex(taker, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(taker)), no_unwind, 0));
  return taker;
}

LLVMValueRef shelf_returner(Arena *arena, LLVMValueRef parent, const LibraryFunction *allocator) {
  return define(helpers_for(arena, parent), "sluice.return",
                arena_format(arena,
                             "declare void @%s(ptr)\n"
                             "define internal void @#(ptr %%block, ptr %%shelf) nounwind {\n" FIELDS
                             "  %%last = load ptr, ptr %%lent\n"
                             "  %%is_last = icmp eq ptr %%block, %%last\n"
                             "  br i1 %%is_last, label %%keep, label %%release\n"
                             "keep:\n"
                             "  store ptr %%block, ptr %%shelf\n"
                             "  ret void\n"
                             "release:\n"
                             "  call void @%s(ptr %%block)\n"
                             "  ret void\n"
                             "}\n",
                             allocator->release, allocator->release));
}

LLVMValueRef shelf_clearer(Arena *arena, LLVMValueRef parent, AllocatorList allocators) {
  Text declarations = {.arena = arena}, body = {.arena = arena};
  for (int i = 0; i < allocators.count; i++) {
    const char *release = allocators.items[i]->release;
    const char *declaration = arena_format(arena, "declare void @%s(ptr)\n", release);
    if (!strstr(text_string(&declarations), declaration)) text_add(&declarations, "%s", declaration);
    text_add(&body,
             "  %%shelf%d = getelementptr ptr, ptr %%shelves, i32 %d\n"
             "  %%kept%d = load ptr, ptr %%shelf%d\n"
             "  store [2 x ptr] zeroinitializer, ptr %%shelf%d\n"
             "  call void @%s(ptr %%kept%d)\n",
             i, SHELF_WORDS * i, i, i, i, release, i);
  }
  return define(helpers_for(arena, parent), "sluice.clear",
                arena_format(arena, "%sdefine internal void @#(ptr %%shelves) nounwind {\n%s  ret void\n}\n",
                             text_string(&declarations), text_string(&body)));
}
