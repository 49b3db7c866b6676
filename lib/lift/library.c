/* The one table of library functions. A name alone proves nothing: a call is the library's only if LLVM's
 * TargetLibraryInfo says so for that call, and generated code calls only what that allows too. */
#include "cfg.h"

#define MATH_LIKE(name, effect, like)                                                                                  \
  {name, CALL_PURE, effect, like, NULL, NULL}, { name "f", CALL_PURE, effect, like "f", NULL, NULL }
#define MATH(name, effect) MATH_LIKE(name, effect, name)
#define OPERATOR_NEW(name, delete) {name, CALL_NEW, .quiet = name "RKSt9nothrow_t", .release = (delete)}

// clang-format off
static const LibraryFunction functions[] = {
    {"malloc", CALL_MALLOC, .release = "free"},
    {"calloc", CALL_CALLOC, .release = "free"},
    {"aligned_alloc", CALL_ALIGNED_ALLOC, .release = "free"},
    {"posix_memalign", .kind = CALL_OPAQUE}, /* Preparing wraps it in ALIGNED_BLOCK. */
    OPERATOR_NEW("_Znwm", "_ZdlPv"), OPERATOR_NEW("_Znam", "_ZdaPv"),
    OPERATOR_NEW("_Znwj", "_ZdlPv"), OPERATOR_NEW("_Znaj", "_ZdaPv"),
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
