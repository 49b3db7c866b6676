/* Loops that run a sparse product again and again, as LLVM IR shows them. */
#ifndef SLUICE_REUSE_H
#define SLUICE_REUSE_H

#include "sluice/lift.h"

/* Two loops, of which the inner one picks elements by an array of indices. All four are headers. */
typedef struct {
  LLVMBasicBlockRef rows, entries;
  LLVMBasicBlockRef around, outermost; /* The loops that run it again. */
  LLVMBasicBlockRef preheader, latch;  /* Of `around`. */
  BasicBlockList blocks;               /* Those of the nest, with the one before it and the one after it. */
} ProductNest;

typedef VEC(ProductNest) ProductNestList;

/* Whether a loop of the function, which is in the user's module, runs such a nest, in its own body or in a callee. */
bool survey_reuses_product(Survey *survey, Host *host, LLVMValueRef function);
/* Those of a prepared function that lie in a loop. */
ProductNestList find_product_nests(Arena *arena, Scratch *scratch);

/* What an instruction may write. */
typedef struct {
  LLVMValueRef culprit;
  LLVMValueRef place;      /* The instruction before which it is to be noted. */
  LLVMValueRef address;    /* Null if it may write anywhere. */
  LLVMValueRef factors[2]; /* Their product is the number of bytes. The second may be null. */
  bool spares_integers;    /* Without an address: it changes no integer and no pointer that the nests read. */
} Write;

typedef VEC(Write) WriteList;

/* The blocks of the loop, those of inner loops included. */
BasicBlockList blocks_of_loop(Arena *arena, Scratch *scratch, LLVMBasicBlockRef header);
/* All by which the loop with that header could change what the nests read. */
WriteList find_writes(Arena *arena, Scratch *scratch, LLVMBasicBlockRef header, ProductNestList nests);
/* Whether the call writes to a stream of the C++ library that the program has from the start. */
bool is_standard_output(LLVMValueRef call);
/* Whether the program makes streams of its own memory or functions. Printing may then touch anything. */
bool has_own_streams(Scratch *scratch);
/* Whether the call is known to write none of the program's memory. */
bool writes_nothing(Scratch *scratch, LLVMValueRef call);
/* Whether the call is of a small function that writes nothing but its own locals and output, as a timer does. */
bool is_self_contained(Scratch *scratch, LLVMValueRef call);

#endif
