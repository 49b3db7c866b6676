/* A loop over the set entries of a sieve. Each word of them becomes a mask, whose lowest bit is taken in turn. */
#include "instance.h"

enum { SHORT_BODY = 8 };

/* The entries from `first` on, as far as they lie from `low` to `high`. Those of no instance hold anything. */
static Value load_word(Emitter *emitter, const Container *sieve, Value first, Value low, Value high) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef word = LLVMIntTypeInContext(emitter->context, SIEVE_WORD);
  Value bytes = LLVMBuildLoad2(builder, LLVMVectorType(LLVMInt8TypeInContext(emitter->context), SIEVE_WORD),
                               emit_address(emitter, sieve, &first, NULL), "");
  LLVMSetAlignment(bytes, 1);
  Value entries =
      LLVMBuildTrunc(builder, LLVMBuildFreeze(builder, bytes, ""), LLVMVectorType(emitter->boolean, SIEVE_WORD), "");
  Value bits = LLVMBuildBitCast(builder, entries, word, ""), none = index_constant(emitter, 0);
  if (LLVMByteOrder(LLVMGetModuleDataLayout(emitter->module)) == LLVMBigEndian)
    bits = call_intrinsic(emitter, "llvm.bitreverse", &word, 1, &bits, 1);
  Value last = LLVMBuildNSWAdd(builder, first, index_constant(emitter, SIEVE_WORD - 1), "");
  Value before = build_extremum(emitter, true, LLVMBuildNSWSub(builder, low, first, ""), none),
        beyond = build_extremum(emitter, true, LLVMBuildNSWSub(builder, last, high, ""), none);
  bits = LLVMBuildAnd(builder, bits, LLVMBuildShl(builder, LLVMConstAllOnes(word), before, ""), "");
  return LLVMBuildAnd(builder, bits, LLVMBuildLShr(builder, LLVMConstAllOnes(word), beyond, ""), "");
}

/* Where all iterations have work, a plain loop is faster than the search for the next. */
static void emit_full_word(Emitter *emitter, Value word, Value first, LLVMBasicBlockRef next, IterationEmitter emit,
                           void *user) {
  LLVMBasicBlockRef sparse = new_block(emitter, "sluice.sparse");
  continue_if(emitter, build_compare(emitter, LLVMIntEQ, word, LLVMConstAllOnes(LLVMTypeOf(word))), sparse);
  OpenLoop loop = open_loop(emitter, index_constant(emitter, 0), index_constant(emitter, SIEVE_WORD - 1),
                            index_constant(emitter, 1));
  emit(user, LLVMBuildNSWAdd(emitter->builder, first, loop.counter, ""));
  close_loop(emitter, loop, (LLVMMetadataRef[]){named_node(emitter, "llvm.loop.unroll.disable", NULL)}, 1);
  LLVMBuildBr(emitter->builder, next);
  continue_in(emitter, sparse);
}

void emit_sifted(Emitter *emitter, const Scope *loop, const Container *sieve, Value low, Value high,
                 IterationEmitter emit, void *user) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBasicBlockRef after = new_block(emitter, "sluice.after"), visit = new_block(emitter, "sluice.visit"),
                    next = new_block(emitter, "sluice.next");
  continue_if(emitter, build_compare(emitter, LLVMIntSLE, low, high), after);
  OpenLoop words = open_loop(emitter, LLVMBuildAnd(builder, low, index_constant(emitter, -SIEVE_WORD), ""), high,
                             index_constant(emitter, SIEVE_WORD));
  Value word = load_word(emitter, sieve, words.counter, low, high);
  const Container *outer = emitter->sieve;
  emitter->sieve = sieve;
  if (scope_is_innermost(loop) && loop->children.count <= SHORT_BODY)
    emit_full_word(emitter, word, words.counter, next, emit, user);
  continue_if(emitter, LLVMBuildIsNotNull(builder, word, ""), next);
  LLVMBasicBlockRef before = current_block(emitter);
  continue_in(emitter, visit);
  Value left = build_phi(emitter, word, before, NULL, NULL);
  LLVMTypeRef type = LLVMTypeOf(left);
  Value place = call_intrinsic(emitter, "llvm.cttz", &type, 1, (Value[]){left, bool_constant(emitter, true)}, 2);
  emit(user, LLVMBuildNSWAdd(builder, words.counter, place, ""));
  emitter->sieve = outer;
  Value rest = LLVMBuildAnd(builder, left, LLVMBuildAdd(builder, left, LLVMConstAllOnes(type), ""), "");
  LLVMAddIncoming(left, &rest, (LLVMBasicBlockRef[]){current_block(emitter)}, 1);
  LLVMMetadataRef done = named_node(emitter, LOOP_DONE, NULL);
  set_metadata(emitter, LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, rest, ""), visit, next), "llvm.loop",
               LLVMMetadataAsValue(emitter->context, self_referential_node(emitter->context, &done, 1)));
  continue_in(emitter, next);
  close_loop(emitter, words, (LLVMMetadataRef[]){named_node(emitter, "llvm.loop.unroll.disable", NULL)}, 1);
  continue_in(emitter, after);
}
