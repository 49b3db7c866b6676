/* Restores the nest behind a worksharing loop of OpenMP that divides its counter, as `collapse` makes it do. A thread's
 * share begins and ends anywhere, so it is walked as a few boxes: the rest of a row, whole rows, the start of a row.
 *
 *   for (k = first; k < end; k++)          for (k = first; k < end; k += rows * columns) {
 *     work(k / n, k % n);            =>      choose rows and columns;
 *                                            for (i = 0; i < rows; i++)
 *                                              for (j = 0; j < columns; j++) work(k / n + i, k % n + j);
 *                                          }
 *
 * Each thread keeps its iterations and their order. Where numbers are negative or wrap around, a box is one point. */
#include "shares.h"
#include "sluice/bridge_calls.h"

#include <llvm-c/DebugInfo.h>

/* LLVM divides by a constant without a division, and so short a row would not fill vectors. */
enum { SHORTEST_ROW = 16, MAX_DIGITS = 5, MAX_HOPS = 10 };

/* The number of the iteration, or a quotient or remainder that comes from it. */
typedef struct Part {
  ValueList values;
  LLVMValueRef divisor; /* If set, the part is high * divisor + low. Otherwise it is a digit. */
  struct Part *high, *low;
  LLVMValueRef first, extent; /* Its value as the box begins, and the number of its values; null for no limit. */
  LLVMValueRef size;          /* The same number as the source spells it, if that shows. */
  LLVMValueRef count, counter;
} Part;

typedef struct {
  Arena *arena;
  LLVMBuilderRef builder;
  const Share *share;
  VEC(Part *) digits; /* The highest comes first. */
  LLVMValueRef is_regular;
} Cut;

/* ---- Finding the parts ---- */

static ValueList users_of(const Cut *cut, ValueList values, LLVMOpcode opcode, LLVMValueRef other, unsigned side) {
  ValueList users = {0};
  EACH(value, values)
    EACH_USE(use, value) {
      LLVMValueRef user = LLVMGetUser(use);
      if (opcode_of(user) == opcode && operand_index(use) == side && is_in_share(cut->share, user) &&
          (!other || LLVMGetOperand(user, !side) == other))
        PUSH(cut->arena, users, user);
    }
  return users;
}

static bool is_short(LLVMValueRef divisor) {
  return LLVMIsAConstantInt(divisor) && LLVMConstIntGetSExtValue(divisor) < SHORTEST_ROW;
}

static bool always_runs(const Cut *cut, LLVMValueRef wanted) {
  EACH_INSTRUCTION(instruction, cut->share->body) {
    if (instruction == wanted) return true;
    if (is_call(instruction) && classify_call(instruction) == CALL_OPAQUE) break;
  }
  return false;
}

static bool may_overwrite(const Cut *cut, LLVMValueRef writer, LLVMValueRef load) {
  LLVMValueRef address = LLVMGetOperand(load, 0);
  if (is_call(writer)) return scratch_call_reaches(cut->share->scratch, writer, address, true);
  if (LLVMIsAStoreInst(writer) && LLVMGetOrdering(writer) == LLVMAtomicOrderingNotAtomic)
    return scratch_objects_may_alias(cut->share->scratch, LLVMGetOperand(writer, 1), address) &&
           scratch_types_may_alias(cut->share->scratch, writer, load);
  return LLVMIsAStoreInst(writer) || LLVMIsAAtomicRMWInst(writer) || LLVMIsAAtomicCmpXchgInst(writer) ||
         LLVMIsAFenceInst(writer) ||
         (LLVMIsALoadInst(writer) && LLVMGetOrdering(writer) != LLVMAtomicOrderingNotAtomic);
}

/* Whether all iterations have the same value, which each box can then compute. */
static bool is_fixed(const Cut *cut, LLVMValueRef value, int hops) {
  if (!is_in_share(cut->share, value)) return true;
  bool is_load = LLVMIsALoadInst(value) && !LLVMGetVolatile(value);
  if (!hops || !always_runs(cut, value) ||
      !(is_load || LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value)))
    return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (!is_fixed(cut, LLVMGetOperand(value, i), hops - 1)) return false;
  EACH_BLOCK(block, function_of(value)) {
    if (!is_load || !is_in_body(cut->share, block)) continue;
    EACH_INSTRUCTION(writer, block)
      if (may_overwrite(cut, writer, value)) return false;
  }
  return true;
}

/* The one value by which the part is divided, or null. A box must not divide where the original would not. */
static LLVMValueRef divisor_of(const Cut *cut, const Part *part) {
  LLVMValueRef divisor = NULL;
  bool is_safe = false;
  EACH(value, part->values)
    EACH_USE(use, value) {
      LLVMValueRef user = LLVMGetUser(use);
      if (!is_division(user) || operand_index(use) || !is_in_share(cut->share, user)) continue;
      bool is_signed = opcode_of(user) == LLVMSDiv || opcode_of(user) == LLVMSRem;
      if (is_signed != cut->share->is_signed || (divisor && divisor != LLVMGetOperand(user, 1))) return NULL;
      divisor = LLVMGetOperand(user, 1);
      is_safe |= always_runs(cut, user);
    }
  return is_safe && !is_short(divisor) && is_fixed(cut, divisor, MAX_HOPS) ? divisor : NULL;
}

static Part *find_parts(Cut *cut, ValueList values, int *spare_digits) {
  Part *part = NEW(cut->arena, Part);
  part->values = values;
  part->divisor = *spare_digits ? divisor_of(cut, part) : NULL;
  if (!part->divisor) {
    PUSH(cut->arena, cut->digits, part);
    return part;
  }
  --*spare_digits;
  ValueList quotients = users_of(cut, values, cut->share->is_signed ? LLVMSDiv : LLVMUDiv, NULL, 0);
  ValueList remainders = users_of(cut, values, cut->share->is_signed ? LLVMSRem : LLVMURem, NULL, 0);
  for (unsigned side = 0; side < 2; side++) {
    ValueList products = users_of(cut, quotients, LLVMMul, part->divisor, side);
    EACH(value, values) {
      ValueList differences = users_of(cut, products, LLVMSub, value, 1);
      EACH(difference, differences) PUSH(cut->arena, remainders, difference);
    }
  }
  part->high = find_parts(cut, quotients, spare_digits);
  part->low = find_parts(cut, remainders, spare_digits);
  return part;
}

/* Whether the call chooses a schedule whose shares are too short to have rows. */
static bool asks_for_crumbs(LLVMValueRef call) {
  enum { STATIC_CHUNKS = 33, DYNAMIC_CHUNKS = 35, WITHOUT_MODIFIERS = 0xff };
  if (!calls_runtime(call, "__kmpc_for_static_init_") && !calls_runtime(call, "__kmpc_dispatch_init_")) return false;
  LLVMValueRef kind = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
  LLVMValueRef chunk = LLVMIsAConstantInt(LLVMGetOperand(call, (int)LLVMGetNumArgOperands(call) - 1));
  uint64_t schedule = kind ? LLVMConstIntGetZExtValue(kind) & WITHOUT_MODIFIERS : 0;
  return (schedule == STATIC_CHUNKS || schedule == DYNAMIC_CHUNKS) && chunk &&
         LLVMConstIntGetZExtValue(chunk) < SHORTEST_ROW;
}

static LLVMValueRef total_of(LLVMValueRef last) {
  if (LLVMIsAConstantInt(last)) return LLVMConstAdd(last, LLVMConstInt(LLVMTypeOf(last), 1, false));
  bool is_less = opcode_of(last) == LLVMSub && LLVMGetOperand(last, 1) == LLVMConstInt(LLVMTypeOf(last), 1, false);
  return is_less ? LLVMGetOperand(last, 0) : NULL;
}

/* What is left of a product without the sizes of the part's digits; or null. */
static LLVMValueRef cofactor(LLVMValueRef product, const Part *part) {
  if (part->divisor) return cofactor(cofactor(product, part->low), part->high);
  if (!product || !part->size) return NULL;
  LLVMValueRef whole = without_casts(product), size = without_casts(part->size);
  if (LLVMIsAConstantInt(whole) && LLVMIsAConstantInt(size) && !LLVMIsNull(size))
    return LLVMConstInt(LLVMTypeOf(whole), LLVMConstIntGetZExtValue(whole) / LLVMConstIntGetZExtValue(size), false);
  for (unsigned i = 0; opcode_of(whole) == LLVMMul && i < 2; i++)
    if (without_casts(LLVMGetOperand(whole, !i)) == size) return LLVMGetOperand(whole, i);
  return NULL;
}

static void find_sizes(Part *part, LLVMValueRef size) {
  part->size = size;
  if (!part->divisor) return;
  find_sizes(part->low, part->divisor);
  find_sizes(part->high, cofactor(size, part->low));
}

/* ---- The boxes ---- */

static LLVMValueRef constant(const Cut *cut, int64_t number) {
  return LLVMConstInt(LLVMTypeOf(cut->share->counter), (uint64_t)number, true);
}

static LLVMValueRef compare(const Cut *cut, LLVMIntPredicate predicate, LLVMValueRef value, int64_t number) {
  return LLVMBuildICmp(cut->builder, predicate, value, constant(cut, number), "");
}

static void require(Cut *cut, LLVMValueRef condition) {
  cut->is_regular = LLVMBuildAnd(cut->builder, cut->is_regular, condition, "");
}

static LLVMValueRef positive_or_one(const Cut *cut, LLVMValueRef value) {
  return LLVMBuildSelect(cut->builder, compare(cut, LLVMIntSGT, value, 0), value, constant(cut, 1), "");
}

static void move_here(const Cut *cut, LLVMValueRef value) {
  if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != cut->share->body) return;
  for (int i = 0; i < LLVMGetNumOperands(value); i++) move_here(cut, LLVMGetOperand(value, i));
  LLVMInstructionRemoveFromParent(value);
  LLVMInsertIntoBuilder(cut->builder, value);
}

static void take_apart(Cut *cut, Part *part, LLVMValueRef first, LLVMValueRef extent) {
  LLVMBuilderRef builder = cut->builder;
  part->first = first;
  part->extent = extent;
  if (!part->divisor) return;
  LLVMValueRef divisor = part->divisor;
  move_here(cut, divisor);
  require(cut, compare(cut, LLVMIntSGT, divisor, 0));
  if (extent) require(cut, LLVMBuildIsNull(builder, LLVMBuildURem(builder, extent, divisor, ""), ""));
  take_apart(cut, part->high, LLVMBuildBinOp(builder, cut->share->is_signed ? LLVMSDiv : LLVMUDiv, first, divisor, ""),
             extent ? LLVMBuildUDiv(builder, extent, divisor, "") : NULL);
  take_apart(cut, part->low, LLVMBuildBinOp(builder, cut->share->is_signed ? LLVMSRem : LLVMURem, first, divisor, ""),
             divisor);
}

/* From the lowest digit up, each takes as many values as it can. It gets more than one only if all below it are whole.
 * Gives the volume. */
static LLVMValueRef choose_box(Cut *cut, Part *number) {
  LLVMBuilderRef builder = cut->builder;
  LLVMValueRef first =
      cut->share->base ? LLVMBuildAdd(builder, cut->share->counter, cut->share->base, "") : cut->share->counter;
  LLVMValueRef left = LLVMBuildSub(builder, cut->share->bound, cut->share->counter, ""), volume = constant(cut, 1);
  if (cut->share->includes_bound) left = LLVMBuildAdd(builder, left, constant(cut, 1), "");
  cut->is_regular = compare(cut, LLVMIntSGE, first, 0);
  require(cut, compare(cut, LLVMIntSGT, left, 0));
  require(cut, compare(cut, LLVMIntSGT, LLVMBuildAdd(builder, first, left, ""), 0));
  take_apart(cut, number, first, NULL);
  for (int i = cut->digits.count - 1; i >= 0; i--) {
    Part *digit = cut->digits.items[i];
    LLVMValueRef count = left;
    if (digit->extent) count = build_lesser(builder, left, LLVMBuildSub(builder, digit->extent, digit->first, ""));
    digit->count = LLVMBuildSelect(builder, cut->is_regular, count, constant(cut, 1), "");
    volume = LLVMBuildMul(builder, volume, digit->count, "");
    if (!digit->extent) break;
    require(cut, LLVMBuildICmp(builder, LLVMIntEQ, count, digit->extent, ""));
    left = LLVMBuildUDiv(builder, left, positive_or_one(cut, digit->extent), "");
  }
  return volume;
}

static LLVMValueRef without_wrapping(const Cut *cut, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
  LLVMValueRef result = LLVMBuildBinOp(cut->builder, opcode, a, b, "");
  if (LLVMIsAInstruction(result)) (cut->share->is_signed ? LLVMSetNSW : LLVMSetNUW)(result, true);
  return result;
}

/* Gives the part's value at a point of the box, and makes the body use it. */
static LLVMValueRef put_together(const Cut *cut, const Part *part) {
  if (!part->divisor) {
    LLVMValueRef digit = without_wrapping(cut, LLVMAdd, part->first, part->counter);
    EACH(value, part->values) LLVMReplaceAllUsesWith(value, digit);
    return digit;
  }
  LLVMValueRef high = put_together(cut, part->high), low = put_together(cut, part->low);
  LLVMValueRef whole = without_wrapping(cut, LLVMAdd, without_wrapping(cut, LLVMMul, high, part->divisor), low);
  EACH(value, part->values)
    if (value != cut->share->counter) LLVMReplaceAllUsesWith(value, whole);
  return whole;
}

/* A phi of the header, and the uses that see its value in a run of the body. */
typedef struct {
  LLVMValueRef phi;
  VEC(LLVMUseRef) uses;
  LLVMValueRef outermost, innermost; /* Its phis in the new loops. */
} Variable;

typedef VEC(Variable *) VariableList;

static Variable *variable_of(const Cut *cut, LLVMValueRef phi) {
  Variable *variable = NEW(cut->arena, Variable);
  variable->phi = variable->innermost = phi;
  EACH_USE(use, phi) {
    LLVMValueRef user = LLVMGetUser(use);
    if (is_in_body(cut->share, LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, operand_index(use))
                                                    : LLVMGetInstructionParent(user)))
      PUSH(cut->arena, variable->uses, use);
  }
  return variable;
}

static void replace_in_body(const Variable *variable, LLVMValueRef value) {
  EACH(use, variable->uses) LLVMSetOperand(LLVMGetUser(use), operand_index(use), value);
}

/* Begins a loop where the builder stands, and leaves the builder in it. It exits to `after`. Gives its latch. */
static LLVMBasicBlockRef open_loop(const Cut *cut, Part *digit, VariableList variables, LLVMBasicBlockRef after) {
  LLVMBuilderRef builder = cut->builder;
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(cut->share->counter));
  LLVMBasicBlockRef before = LLVMGetInsertBlock(builder),
                    header = LLVMInsertBasicBlockInContext(context, cut->share->body, "");
  LLVMBasicBlockRef inside = LLVMInsertBasicBlockInContext(context, cut->share->body, "");
  LLVMBasicBlockRef latch = LLVMInsertBasicBlockInContext(context, after, "");
  LLVMBuildBr(builder, header);
  LLVMPositionBuilderAtEnd(builder, header);
  EACH(variable, variables) {
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(variable->phi), "");
    LLVMAddIncoming(phi, &variable->innermost, &before, 1);
    if (variable->outermost) LLVMAddIncoming(variable->innermost, &phi, &after, 1);
    if (!variable->outermost) variable->outermost = phi;
    variable->innermost = phi;
  }
  digit->counter = LLVMBuildPhi(builder, LLVMTypeOf(cut->share->counter), "");
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, digit->counter, digit->count, ""), inside, after);
  LLVMPositionBuilderAtEnd(builder, latch);
  LLVMValueRef next = LLVMBuildNSWAdd(builder, digit->counter, constant(cut, 1), "");
  LLVMAddIncoming(digit->counter, (LLVMValueRef[]){constant(cut, 0), next}, (LLVMBasicBlockRef[]){before, latch}, 2);
  LLVMBuildBr(builder, header);
  LLVMPositionBuilderAtEnd(builder, inside);
  return latch;
}

static unsigned back_edge_of(const Cut *cut, LLVMValueRef phi) {
  return LLVMGetIncomingBlock(phi, 0) == cut->share->loop->preheader->ref;
}

static void build_nest(Cut *cut, Part *number) {
  LLVMBuilderRef builder = cut->builder;
  VariableList variables = {0};
  const Variable *counter = variable_of(cut, cut->share->counter);
  EACH_INSTRUCTION(phi, cut->share->loop->header->ref)
    if (LLVMIsAPHINode(phi) && phi != cut->share->counter) PUSH(cut->arena, variables, variable_of(cut, phi));
  LLVMValueRef branch = terminator_of(cut->share->loop->header), back = terminator_of(cut->share->loop->latch);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(branch));
  LLVMBasicBlockRef box = LLVMInsertBasicBlockInContext(context, cut->share->body, "");
  LLVMSetSuccessor(branch, 0, box);
  LLVMPositionBuilderAtEnd(builder, box);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(branch));
  LLVMValueRef volume = choose_box(cut, number);
  find_sizes(number, cut->share->last ? total_of(cut->share->last) : NULL);
  EACH(digit, cut->digits) mark_share(builder, cut->share, digit->first, digit->count, digit->size);
  /* The old latch goes on to the innermost new one. Its branch closes the loop over the boxes. */
  LLVMBasicBlockRef after = split_block_before(back);
  EACH(digit, cut->digits) after = open_loop(cut, digit, variables, after);
  LLVMSetSuccessor(terminator_of(cut->share->loop->latch), 0, after);
  LLVMValueRef point = put_together(cut, number);
  replace_in_body(counter, cut->share->base ? LLVMBuildSub(builder, point, cut->share->base, "") : point);
  LLVMBuildBr(builder, cut->share->body);
  EACH(variable, variables) replace_in_body(variable, variable->innermost);
  EACH(variable, variables) {
    LLVMValueRef next = LLVMGetIncomingValue(variable->phi, back_edge_of(cut, variable->phi));
    LLVMAddIncoming(variable->innermost, &next, &after, 1);
    LLVMSetOperand(variable->phi, back_edge_of(cut, variable->phi), variable->outermost);
  }
  LLVMPositionBuilderBefore(builder, back);
  /* The region of the nest ends here, and so need not know how its box was chosen. */
  mark_share(builder, cut->share, constant(cut, 0), constant(cut, 0), NULL);
  LLVMSetOperand(cut->share->counter, back_edge_of(cut, cut->share->counter),
                 LLVMBuildAdd(builder, cut->share->counter, volume, ""));
  unsigned hints = LLVMGetMDKindIDInContext(context, "llvm.loop", strlen("llvm.loop"));
  LLVMSetMetadata(LLVMGetBasicBlockTerminator(after), hints, LLVMGetMetadata(back, hints));
  LLVMSetMetadata(back, hints, NULL);
}

/* ---- A team of one ---- */

static bool is_spelled_out(LLVMValueRef value) {
  LLVMValueRef product = opcode_of(value) == LLVMSub ? LLVMGetOperand(value, 1) : NULL;
  LLVMValueRef quotient = product && opcode_of(product) == LLVMMul ? LLVMGetOperand(product, 0) : NULL;
  return quotient && (opcode_of(quotient) == LLVMSDiv || opcode_of(quotient) == LLVMUDiv) &&
         LLVMGetOperand(quotient, 0) == LLVMGetOperand(value, 0) &&
         LLVMGetOperand(quotient, 1) == LLVMGetOperand(product, 1);
}

void restore_remainders(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  if (!collect_instructions(arena, scratch_function(scratch), is_division).count) return;
  scratch_run_passes(scratch, "early-cse");
  ValueList differences = collect_instructions(arena, scratch_function(scratch), is_spelled_out);
  EACH(difference, differences) {
    LLVMValueRef quotient = LLVMGetOperand(LLVMGetOperand(difference, 1), 0);
    LLVMPositionBuilderBefore(builder, difference);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(difference));
    LLVMReplaceAllUsesWith(difference, LLVMBuildBinOp(builder, opcode_of(quotient) == LLVMSDiv ? LLVMSRem : LLVMURem,
                                                      LLVMGetOperand(quotient, 0), LLVMGetOperand(quotient, 1), ""));
  }
  scratch_changed(scratch);
}

/* ---- Which loops ---- */

static bool divides_by_length(LLVMValueRef value) { return is_division(value) && !is_short(LLVMGetOperand(value, 1)); }

bool may_be_collapsed(Arena *arena, LLVMValueRef function) {
  return collect_instructions(arena, function, gives_share).count &&
         !collect_instructions(arena, function, asks_for_crumbs).count &&
         collect_instructions(arena, function, divides_by_length).count;
}

bool cut_into_boxes(Arena *arena, LLVMBuilderRef builder, const Share *share) {
  Cut cut = {arena, builder, .share = share};
  ValueList values = {0};
  PUSH(arena, values, share->number);
  Part *number = find_parts(&cut, values, &(int){MAX_DIGITS - 1});
  if (!number->divisor) return false;
  build_nest(&cut, number);
  scratch_changed(share->scratch);
  scratch_loop_add_property(share->scratch, share->loop->header->ref, LOOP_OF_RUNS);
  return true;
}
