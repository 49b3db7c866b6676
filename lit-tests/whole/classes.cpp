// Constructors and destructors that are defined out of line are called through aliases.
// RUN: for kind in full thin; do \
// RUN:   %same_output %s %S/Inputs/field.cpp -flto=$kind -fuse-ld=lld --enters=shown || exit 1; \
// RUN: done
#include "../Inputs/kernels.h"
#include "Inputs/field.h"

KERNEL(shown) {
  if (n >= 0) add_to(c, Field(n * m, a) * Field(n * m, b));
}

RUN_KERNELS(shown)
