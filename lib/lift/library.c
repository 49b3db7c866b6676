/* The one table of library functions. A name alone proves nothing: a call is the library's only if LLVM's
 * TargetLibraryInfo says so for that call, and generated code calls only what that allows too. */
#include "cfg.h"

#define MATH_LIKE(name, effect, like)                                                                                  \
  {name, CALL_PURE, effect, like, NULL, NULL, false}, { name "f", CALL_PURE, effect, like "f", NULL, NULL, false }
#define MATH(name, effect) MATH_LIKE(name, effect, name)
#define REMOVABLE(name, kind) {name, kind, .is_beyond_scripts = true}
#define OPERATOR_NEW(name, delete) {name, CALL_NEW, .quiet = name "RKSt9nothrow_t", .release = (delete)}

// clang-format off
static const LibraryFunction functions[] = {
    {"malloc", CALL_MALLOC, .release = "free"},
    {"calloc", CALL_CALLOC, .release = "free"},
    {"aligned_alloc", CALL_ALIGNED_ALLOC, .release = "free"},
    {"posix_memalign", .kind = CALL_OPAQUE}, /* Preparing wraps it in ALIGNED_BLOCK. */
    OPERATOR_NEW("_Znwm", "_ZdlPv"), OPERATOR_NEW("_Znam", "_ZdaPv"),
    OPERATOR_NEW("_Znwj", "_ZdlPv"), OPERATOR_NEW("_Znaj", "_ZdaPv"),
    /* These can be removed, but the guard cannot make them. */
    REMOVABLE("memalign", CALL_ALIGNED_ALLOC), REMOVABLE("valloc", CALL_MALLOC),
    REMOVABLE("_ZnwmRKSt9nothrow_t", CALL_NEW), REMOVABLE("_ZnamRKSt9nothrow_t", CALL_NEW),
    REMOVABLE("_ZnwmSt11align_val_t", CALL_NEW), REMOVABLE("_ZnamSt11align_val_t", CALL_NEW),
    REMOVABLE("_ZdlPvSt11align_val_t", CALL_FREE), REMOVABLE("_ZdlPvmSt11align_val_t", CALL_FREE),
    REMOVABLE("_ZdaPvSt11align_val_t", CALL_FREE), REMOVABLE("_ZdaPvmSt11align_val_t", CALL_FREE),
    {"free", .kind = CALL_FREE},
    {"_ZdlPv", .kind = CALL_FREE}, {"_ZdlPvm", .kind = CALL_FREE}, {"_ZdlPvj", .kind = CALL_FREE},
    {"_ZdaPv", .kind = CALL_FREE}, {"_ZdaPvm", .kind = CALL_FREE}, {"_ZdaPvj", .kind = CALL_FREE},
    MATH("sqrt", ERRNO_DOMAIN),  MATH("sin", ERRNO_ANY),       MATH("cos", ERRNO_DOMAIN), MATH("tan", ERRNO_ANY),
    MATH("acos", ERRNO_DOMAIN),  MATH("asin", ERRNO_ANY),      MATH("atan", ERRNO_RANGE), MATH("atan2", ERRNO_ANY),
    MATH("acosh", ERRNO_DOMAIN), MATH("asinh", ERRNO_RANGE),   MATH("atanh", ERRNO_ANY),  MATH("sinh", ERRNO_RANGE),
    MATH("cosh", ERRNO_RANGE),   MATH("tanh", ERRNO_RANGE),    MATH("exp", ERRNO_RANGE),  MATH("exp2", ERRNO_RANGE),
    MATH("exp10", ERRNO_RANGE),  MATH("expm1", ERRNO_RANGE),   MATH("log", ERRNO_ANY),    MATH("log2", ERRNO_ANY),
    MATH("log10", ERRNO_ANY),    MATH("log1p", ERRNO_ANY),     MATH("pow", ERRNO_ANY),    MATH("cbrt", ERRNO_RANGE),
    MATH("erf", ERRNO_RANGE),    MATH("fmod", ERRNO_DOMAIN),   MATH("ldexp", ERRNO_RANGE), MATH("remainder", ERRNO_ANY),
    MATH_LIKE("erfc", ERRNO_RANGE, "erf"),    MATH_LIKE("tgamma", ERRNO_ANY, "erf"),
    MATH_LIKE("hypot", ERRNO_RANGE, "atan2"), MATH_LIKE("fdim", ERRNO_RANGE, "atan2"),
    MATH_LIKE("lrint", ERRNO_DOMAIN, "rint"),   MATH_LIKE("llrint", ERRNO_DOMAIN, "rint"),
    MATH_LIKE("lround", ERRNO_DOMAIN, "round"), MATH_LIKE("llround", ERRNO_DOMAIN, "round"),
    MATH_LIKE("scalbn", ERRNO_RANGE, "ldexp"),  MATH_LIKE("nextafter", ERRNO_RANGE, "atan2"),
};

static const OrderedFunction ordered_functions[] = {
    {"rand", false, -1}, {"random", false, -1}, {"drand48", false, -1}, {"lrand48", false, -1}, {"mrand48", false, -1},
    {"printf", true, -1}, {"__printf_chk", true, -1}, {"puts", true, -1}, {"putchar", true, -1},
    {"fprintf", true, 0}, {"__fprintf_chk", true, 0}, {"fputs", true, 1}, {"fputc", true, 1}, {"fwrite", true, 3},
    {"putc", true, 1},
};
// clang-format on

static const LibraryFunction *function_named(const char *name) {
  for (int i = 0; i < LENGTH(functions); i++)
    if (*name == *functions[i].name && !strcmp(name, functions[i].name)) return &functions[i];
  return NULL;
}

const LibraryFunction *library_function(LLVMValueRef call) {
  static const LibraryFunction aligned_block = {ALIGNED_BLOCK, CALL_ALIGNED_ALLOC, .release = "free"};
  const char *name = callee_name(call);
  if (!strcmp(name, ALIGNED_BLOCK)) return &aligned_block;
  const LibraryFunction *function = function_named(name);
  return function && is_library_call(call, function->like) ? function : NULL;
}

/* LLVM does not know the generators. The library's header declares them as functions that throw nothing, which a
 * program's own declaration in C does not. */
static bool is_library_generator(LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  return LLVMIsDeclaration(callee) && has_function_attribute(callee, "nounwind") && !LLVMGetNumArgOperands(call) &&
         type_of(LLVMGetGlobalParent(callee), LLVMTypeOf(call), &(Type){0}) &&
         LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMFloatTypeKind &&
         LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMPointerTypeKind && library_has(function_of(call), "printf");
}

const OrderedFunction *ordered_function(LLVMValueRef call) {
  const char *name = LLVMIsACallInst(call) ? callee_name(call) : "";
  for (const OrderedFunction *at = ordered_functions; *name && at < ordered_functions + LENGTH(ordered_functions); at++)
    if (!strcmp(name, at->name))
      return (at->prints ? is_library_call(call, NULL) : is_library_generator(call)) ? at : NULL;
  return NULL;
}

bool calls_library(LLVMValueRef call, const char *name) {
  return is_call(call) && !strcmp(callee_name(call), name) && is_library_call(call, NULL);
}

bool is_math_name(const char *name) {
  const LibraryFunction *function = function_named(name);
  return function && function->kind == CALL_PURE;
}

bool may_call(LLVMValueRef function, const char *name) {
  return library_has(function, name) && !module_claims_name(LLVMGetGlobalParent(function), name);
}

/* The first entry whose system is part of the triple counts. */
static const struct {
  const char *system, *function;
} errno_functions[] = {{"android", "__errno"},  {"linux", "__errno_location"}, {"apple", "__error"},
                       {"freebsd", "__error"},  {"netbsd", "__errno"},         {"openbsd", "__errno"},
                       {"solaris", "___errno"}, {"windows-gnu", "_errno"},     {"windows-msvc", "_errno"}};

const char *errno_function(LLVMModuleRef module) {
  for (int i = 0; i < LENGTH(errno_functions); i++)
    if (strstr(LLVMGetTarget(module), errno_functions[i].system)) return errno_functions[i].function;
  return NULL;
}

bool is_errno_address(LLVMValueRef value) {
  const char *name = callee_name(value);
  for (int i = 0; *name == '_' && i < LENGTH(errno_functions); i++)
    if (!strcmp(name, errno_functions[i].function)) return true;
  return false;
}
