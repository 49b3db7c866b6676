/* Shelves, on which a loop keeps the buffers that its steps allocate and free. They begin as zeros. Each function here
 * adds a helper to the module of `parent`, which is built like it. */
#ifndef SLUICE_SHELVES_H
#define SLUICE_SHELVES_H

#include "sluice/lift.h"

enum { SHELF_WORDS = 3 };

typedef VEC(const LibraryFunction *) AllocatorList;

/* Stands in for the allocator, with the shelf as a further argument. */
LLVMValueRef shelf_taker(Arena *arena, LLVMValueRef parent, const LibraryFunction *allocator);
/* The same for its release. The block must be null, or one that the shelf's taker gave. */
LLVMValueRef shelf_returner(Arena *arena, LLVMValueRef parent, const LibraryFunction *allocator);
/* Releases what lies on a row of shelves. */
LLVMValueRef shelf_clearer(Arena *arena, LLVMValueRef parent, AllocatorList allocators);

#endif
