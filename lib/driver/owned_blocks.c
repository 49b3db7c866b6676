/* Keeps what LLVM knows of the blocks behind static pointers, as in
 *
 *   static double *u, *rhs;   u = malloc(…);   rhs = malloc(…);
 *
 * LLVM finds that these do not overlap only while no function does more with them than index them, and a guard compares
 * them. Loops all over the file would get slower, so the fact is written into their accesses as alias scopes. */
#include "driver.h"

static bool is_store_to(LLVMValueRef user, LLVMValueRef variable) {
  return LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == variable && LLVMGetOperand(user, 0) != variable;
}

/* Whether it is a fresh block that is stored in no other place. */
static bool is_own_block(LLVMValueRef value, LLVMValueRef variable) {
  if (!is_allocation_call(value)) return false;
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value && !is_store_to(user, variable)) return false;
  }
  return true;
}

/* Whether the variable only ever holds null or blocks of its own. */
static bool owns_its_blocks(LLVMValueRef variable) {
  LLVMLinkage linkage = LLVMGetLinkage(variable);
  if ((linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage) || LLVMIsExternallyInitialized(variable) ||
      !LLVMIsAConstantPointerNull(LLVMGetInitializer(variable)))
    return false;
  EACH_USE(use, variable) {
    LLVMValueRef user = LLVMGetUser(use), stored = is_store_to(user, variable) ? LLVMGetOperand(user, 0) : NULL;
    if (stored ? !LLVMIsAConstantPointerNull(stored) && !is_own_block(stored, variable) : !LLVMIsALoadInst(user))
      return false;
  }
  return true;
}

ValueList find_owners(Arena *arena, LLVMModuleRef module) {
  enum { MAX_OWNERS = 200 };
  ValueList owners = {0};
  for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable))
    if (owners.count < MAX_OWNERS && owns_its_blocks(variable)) PUSH(arena, owners, variable);
  return owners;
}

typedef struct {
  unsigned kind;
  LLVMValueRef scopes;
} Annotation;

static void annotate_accesses(LLVMValueRef pointer, const Annotation *annotations) {
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) annotate_accesses(user, annotations);
    bool is_access = LLVMIsALoadInst(user) || is_store_to(user, pointer);
    if (!is_access || LLVMGetMetadata(user, annotations[0].kind) || LLVMGetMetadata(user, annotations[1].kind))
      continue;
    for (int i = 0; i < 2; i++) LLVMSetMetadata(user, annotations[i].kind, annotations[i].scopes);
  }
}

static Annotation annotation_of(LLVMContextRef context, const char *kind, LLVMMetadataRef *scopes, int count) {
  return (Annotation){LLVMGetMDKindIDInContext(context, kind, (unsigned)strlen(kind)),
                      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, scopes, (size_t)count))};
}

void keep_blocks_apart(Arena *arena, ValueList owners) {
  if (owners.count < 2) return;
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(owners.items[0]));
  LLVMMetadataRef domain = self_referential_node(context, NULL, 0);
  /* Twice over, so that all the others follow each. */
  LLVMMetadataRef *scopes = NEW_ARRAY(arena, LLVMMetadataRef, 2 * owners.count);
  for (int i = 0; i < owners.count; i++)
    scopes[i] = scopes[owners.count + i] = self_referential_node(context, &domain, 1);
  for (int i = 0; i < owners.count; i++) {
    Annotation annotations[] = {annotation_of(context, "alias.scope", scopes + i, 1),
                                annotation_of(context, "noalias", scopes + i + 1, owners.count - 1)};
    EACH_USE(use, owners.items[i])
      if (LLVMIsALoadInst(LLVMGetUser(use))) annotate_accesses(LLVMGetUser(use), annotations);
  }
}
