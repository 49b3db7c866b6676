/* The floating-point mode belongs to a thread, and not every OpenMP runtime passes it on. These intrinsics read and
 * write it with the target's own instructions; the portable ones would call the math library. */
#include "emitter.h"

typedef struct {
  const char *architecture, *get, *set;
  unsigned bits; /* Of the integer by which the intrinsics are overloaded, or 0. */
} ModeAccess;

static const ModeAccess *access_of(Emitter *emitter) {
  static const ModeAccess targets[] = {
      {"x86_64", "llvm.get.fpenv", "llvm.set.fpenv", 256},   {"i386", "llvm.get.fpenv", "llvm.set.fpenv", 256},
      {"i586", "llvm.get.fpenv", "llvm.set.fpenv", 256},     {"i686", "llvm.get.fpenv", "llvm.set.fpenv", 256},
      {"aarch64", "llvm.get.fpmode", "llvm.set.fpmode", 32}, {"arm64", "llvm.get.fpmode", "llvm.set.fpmode", 32},
      {"riscv64", "llvm.get.fpenv", "llvm.set.fpenv", 64},   {"powerpc64", "llvm.ppc.readflm", "llvm.ppc.setflm", 0},
      {"s390x", "llvm.s390.efpc", "llvm.s390.sfpc", 0},
  };
  if (lacks_fp_environment(emitter->module)) return NULL;
  for (int i = 0; i < LENGTH(targets); i++)
    if (!strncmp(LLVMGetTarget(emitter->module), targets[i].architecture, strlen(targets[i].architecture)))
      return &targets[i];
  return NULL;
}

Value get_fp_mode(Emitter *emitter) {
  const ModeAccess *access = access_of(emitter);
  if (!access) return NULL;
  LLVMTypeRef type = access->bits ? LLVMIntTypeInContext(emitter->context, access->bits) : NULL;
  return call_intrinsic(emitter, access->get, &type, type != NULL, NULL, 0);
}

void set_fp_mode(Emitter *emitter, Value mode) {
  const ModeAccess *access = access_of(emitter);
  call_intrinsic(emitter, access->set, (LLVMTypeRef[]){LLVMTypeOf(mode)}, access->bits != 0, &mode, 1);
}
