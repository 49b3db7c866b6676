/* Work arrays: those that outlive a call, but whose values do not. Such an array is a variable of the module, or a
 * variable or a field points to it. If all uses are known, and each function that reads it has first written what it
 * reads, then a state may treat it as a transient. */
#ifndef SLUICE_WORK_ARRAYS_H
#define SLUICE_WORK_ARRAYS_H

#include "sluice/lift.h"

enum { NO_CELL = -1 };

typedef struct {
  LLVMValueRef object; /* A global, a local or an allocation: the array itself, or what holds the pointer to it. */
  int64_t cell;        /* The offset of that pointer. */
  ValueList readers;   /* The functions that take the array from the object, to read it or to have it read. */
  Table writers;       /* The same for writing, with their callers. */
  Table reaching;      /* The readers, with their callers. */
  Table names;         /* The arguments that may point into the object. */
  Table unfit;        /* Functions that may see the array, or the object, in a way that their own code does not show. */
  Table writes_first; /* Functions that have been shown to read only what they wrote in the same state. */
  Table relied_on;    /* Functions whose stores such a proof of a caller may need. */
  bool is_settled;    /* Every reader has a proof, or its callers have. */
} WorkArray;

/* The module as the program will run it: a function that has an early copy is seen only as that. */
struct WorkArrays {
  Arena *arena;
  Table originals; /* From early copies to their functions. */
  VEC(WorkArray *) arrays;
  bool are_settled; /* Until then, lifting only notes proofs. */
};

/* The arrays whose uses are all known. */
WorkArrays *find_work_arrays(Arena *arena, LLVMModuleRef module);
/* Adds the direct calls of the function, and tells whether nothing else can run it. */
bool find_calls(const WorkArrays *all, LLVMValueRef function, ValueList *calls);

/* The uses of a work array in a prepared function. */
typedef struct {
  ValueList reads, writes;
  Table starts; /* The values that are the array's address. */
} ArrayUses;

/* False if the function may do more with the array than these uses. */
bool find_array_uses(const WorkArrays *all, const WorkArray *array, Scratch *scratch, ArrayUses *uses);

#endif
