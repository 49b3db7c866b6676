/* A loop's control flow alone, as a function of its own: the branches that decide when the loop ends, and the integer
 * arithmetic behind them. What the loop does not change is a parameter. Inner loops, and branches that rejoin before
 * the next exit, are left out, so no load or call in the body can make Polly refuse it. */
#include "skeleton.h"
#include "sluice/bridge_versions.h"

enum { MAX_BLOCKS = 48, MAX_INSTRUCTIONS = 96, MAX_PARAMETERS = 8 };

typedef struct {
  Lifter *lifter;
  const Loop *loop;
  Skeleton *skeleton;
  LLVMContextRef context;
  LLVMBuilderRef builder;
  LLVMValueRef function, cell;
  LLVMBasicBlockRef entry, preheader, header, latch, exit;
  Table deciders; /* From each member to the next one whose branch stays. */
  Table values;
  ValueList phis;
  int instructions;
} Builder;

static bool stays(const Loop *loop, const Edge *edge) { return loop_contains(loop, edge->to); }

/* Members come in reverse postorder, so those after one are settled before it. The header stands for the back edge. */
static bool find_deciders(Builder *builder) {
  const Loop *loop = builder->loop;
  for (int i = loop->members.count - 1; i >= 0; i--) {
    const Block *member = loop->members.items[i], *next = NULL;
    bool decides = false;
    EdgeList edges = member_exits(builder->lifter->arena, loop, member);
    EACH(edge, edges) {
      if (edge->is_cold) continue;
      const Block *own = !stays(loop, edge)         ? NULL
                         : edge->to == loop->header ? loop->header
                                                    : table_get(&builder->deciders, member_of(loop, edge->to));
      if (stays(loop, edge) && !own) return false;
      decides |= !own || (next && next != own);
      next = own;
    }
    if (decides)
      EACH(edge, edges)
        if (edge->is_cold || member->loop != loop) return false;
    if (!decides && !next) return false;
    table_put(builder->lifter->arena, &builder->deciders, member, decides ? member : next);
  }
  return true;
}

static LLVMTypeRef copy_type(Builder *builder, LLVMValueRef value) {
  return LLVMIntTypeInContext(builder->context, LLVMGetIntTypeWidth(LLVMTypeOf(value)));
}

/* The lifter can be asked only about what its walk has reached. */
static bool is_fixed(Builder *builder, LLVMValueRef value) {
  Lifter *lifter = builder->lifter;
  const Block *block = cfg_block_of(lifter->cfg, value);
  if (!block || !loop_contains(builder->loop, block)) return true;
  bool can_ask = block_model(lifter, block) || (LLVMIsALoadInst(value) && is_fixed(builder, LLVMGetOperand(value, 0)));
  return can_ask && invariant_of(lifter, value);
}

static LLVMValueRef add_parameter(Builder *builder, LLVMValueRef value) {
  Skeleton *skeleton = builder->skeleton;
  if (skeleton->parameters.count == MAX_PARAMETERS) return NULL;
  LLVMPositionBuilderAtEnd(builder->builder, builder->entry);
  LLVMValueRef parameter = LLVMBuildLoad2(builder->builder, copy_type(builder, value), builder->cell, "");
  PUSH(builder->lifter->arena, skeleton->parameters, parameter);
  PUSH(builder->lifter->arena, skeleton->arguments, value);
  return parameter;
}

static LLVMValueRef copy_value(Builder *builder, LLVMValueRef value);

static LLVMValueRef copy_arithmetic(LLVMBuilderRef to, LLVMValueRef value, const LLVMValueRef *operands) {
  LLVMOpcode opcode = opcode_of(value);
  Operator op = operator_of(value);
  bool is_division = op >= OP_SDIV && op <= OP_UREM;
  if (is_division && (!LLVMIsAConstantInt(operands[1]) || LLVMConstIntGetSExtValue(operands[1]) <= 0)) return NULL;
  LLVMValueRef copy = LLVMBuildBinOp(to, opcode, operands[0], operands[1], "");
  if (!LLVMIsAInstruction(copy)) return copy;
  if (op == OP_OR) LLVMSetIsDisjoint(copy, LLVMGetIsDisjoint(value));
  if (op <= OP_MUL || op == OP_SHL) {
    LLVMSetNSW(copy, LLVMGetNSW(value));
    LLVMSetNUW(copy, LLVMGetNUW(value));
  }
  return copy;
}

static LLVMValueRef copy_operation(Builder *builder, LLVMValueRef value) {
  static const LLVMIntPredicate extrema[] = {LLVMIntSLT, LLVMIntSGT, LLVMIntULT, LLVMIntUGT};
  LLVMBuilderRef to = builder->builder;
  Operator op = operator_of(value);
  bool is_extremum = op >= OP_SMIN && op <= OP_UMAX, is_cast = op >= OP_TRUNC && op <= OP_SEXT;
  if (!op || !(op <= OP_XOR || op == OP_ICMP || op == OP_SELECT || op == OP_FREEZE || is_cast || is_extremum))
    return NULL;
  LLVMValueRef operands[MAX_OPERANDS] = {0};
  for (int i = 0; i < (is_extremum ? 2 : LLVMGetNumOperands(value)); i++)
    if (!(operands[i] = copy_value(builder, LLVMGetOperand(value, i)))) return NULL;
  LLVMPositionBuilderAtEnd(to, builder->header);
  if (op == OP_FREEZE) return operands[0];
  if (is_cast) return LLVMBuildCast(to, opcode_of(value), operands[0], copy_type(builder, value), "");
  if (op == OP_ICMP) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
    /* Polly takes the operands of an unsigned comparison not to be negative. */
    if (compares_same_signs(value) && predicate >= LLVMIntUGT && predicate <= LLVMIntULE)
      predicate += LLVMIntSGT - LLVMIntUGT;
    return LLVMBuildICmp(to, predicate, operands[0], operands[1], "");
  }
  if (is_extremum)
    return LLVMBuildSelect(to, LLVMBuildICmp(to, extrema[op - OP_SMIN], operands[0], operands[1], ""), operands[0],
                           operands[1], "");
  if (op != OP_SELECT) return copy_arithmetic(to, value, operands);
  /* Polly knows && and || only as `and` and `or`. */
  LLVMTypeRef boolean = LLVMInt1TypeInContext(builder->context);
  if (operands[2] == LLVMConstNull(boolean)) return LLVMBuildAnd(to, operands[0], operands[1], "");
  if (operands[1] == LLVMConstAllOnes(boolean)) return LLVMBuildOr(to, operands[0], operands[2], "");
  return LLVMBuildSelect(to, operands[0], operands[1], operands[2], "");
}

static LLVMValueRef copy_phi(Builder *builder, LLVMValueRef phi) {
  if (LLVMGetInstructionParent(phi) != builder->loop->header->ref) return NULL;
  LLVMPositionBuilder(builder->builder, builder->header, LLVMGetFirstInstruction(builder->header));
  PUSH(builder->lifter->arena, builder->phis, phi);
  return LLVMBuildPhi(builder->builder, copy_type(builder, phi), "");
}

/* All arithmetic stands in the header. Null if the value depends on data. */
static LLVMValueRef copy_value(Builder *builder, LLVMValueRef value) {
  LLVMValueRef copy = table_get(&builder->values, value);
  if (copy) return copy;
  if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
    return NULL;
  if (LLVMIsAConstantInt(value)) return LLVMConstInt(copy_type(builder, value), LLVMConstIntGetZExtValue(value), false);
  if (builder->instructions++ > MAX_INSTRUCTIONS) return NULL;
  /* A comparison of parameters is a condition that Polly can read; a bool that is a parameter is none. */
  if (LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 1 && is_fixed(builder, value))
    copy = add_parameter(builder, value);
  else if (LLVMIsAInstruction(value))
    copy = LLVMIsAPHINode(value) ? copy_phi(builder, value) : copy_operation(builder, value);
  if (copy) table_put(builder->lifter->arena, &builder->values, value, copy);
  return copy;
}

static LLVMBasicBlockRef add_block(Builder *builder, const void *original) {
  LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(builder->context, builder->function, "");
  PUSH(builder->lifter->arena, builder->skeleton->blocks, block);
  PUSH(builder->lifter->arena, builder->skeleton->originals, original);
  table_put(builder->lifter->arena, &builder->values, original, block);
  return block;
}

static LLVMBasicBlockRef block_after(Builder *builder, const Block *member) {
  return member == builder->loop->header ? builder->latch
                                         : table_get(&builder->values, table_get(&builder->deciders, member));
}

/* An edge that stays in the loop gets a block, whose domain tells when it is taken. */
static LLVMBasicBlockRef copy_edge(Builder *builder, const Edge *edge) {
  const Loop *loop = builder->loop;
  if (!stays(loop, edge)) return builder->exit;
  const Block *member = member_of(loop, edge->to);
  bool goes_round = member == loop->header || table_get(&builder->deciders, member) == loop->header;
  LLVMBasicBlockRef block = add_block(builder, edge);
  LLVMPositionBuilderAtEnd(builder->builder, block);
  LLVMBuildBr(builder->builder, goes_round ? builder->latch : block_after(builder, member));
  return block;
}

static bool copy_branch(Builder *builder, const Block *member) {
  LLVMBuilderRef to = builder->builder;
  LLVMValueRef branch = terminator_of(member);
  bool is_switch = LLVMIsASwitchInst(branch) != NULL;
  if ((!is_switch && (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch))) ||
      builder->skeleton->blocks.count + member->out.count > MAX_BLOCKS)
    return false;
  LLVMValueRef test = copy_value(builder, is_switch ? LLVMGetOperand(branch, 0) : LLVMGetCondition(branch));
  if (!test) return false;
  LLVMBasicBlockRef targets[MAX_BLOCKS] = {0};
  const Block *way_out = NULL;
  EACH(edge, member->out) {
    targets[edge->successor] = copy_edge(builder, edge);
    if (stays(builder->loop, edge)) continue;
    /* An exit is what the other edges leave over, so two of them could not be told apart. */
    if (way_out && way_out != edge->to) return false;
    way_out = edge->to;
  }
  LLVMPositionBuilderAtEnd(to, table_get(&builder->values, member));
  LLVMValueRef copy = is_switch ? LLVMBuildSwitch(to, test, targets[0], (unsigned)member->out.count)
                                : LLVMBuildCondBr(to, test, targets[0], targets[1]);
  for (int i = 1; is_switch && i < member->out.count; i++)
    LLVMAddCase(copy, copy_value(builder, switch_case_value(branch, i)), targets[i]);
  return true;
}

static bool complete_phis(Builder *builder) {
  for (int i = 0; i < builder->phis.count; i++) {
    LLVMValueRef phi = builder->phis.items[i];
    LLVMValueRef incoming[] = {copy_value(builder, incoming_value(phi, builder->loop->preheader)),
                               copy_value(builder, incoming_value(phi, builder->loop->latch))};
    if (!incoming[0] || !incoming[1]) return false;
    LLVMAddIncoming(table_get(&builder->values, phi), incoming,
                    (LLVMBasicBlockRef[]){builder->preheader, builder->latch}, 2);
  }
  return true;
}

static void end_with_jump(Builder *builder, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
  LLVMPositionBuilderAtEnd(builder->builder, from);
  LLVMBuildBr(builder->builder, to);
}

static bool copy_loop(Builder *builder) {
  const Loop *loop = builder->loop;
  LLVMBasicBlockRef *plain[] = {&builder->entry, &builder->preheader, &builder->latch, &builder->exit};
  for (int i = 0; i < LENGTH(plain); i++)
    *plain[i] = LLVMAppendBasicBlockInContext(builder->context, builder->function, "");
  builder->header = add_block(builder, loop);
  EACH(member, loop->members)
    if (table_get(&builder->deciders, member) == member) add_block(builder, member);
  EACH(member, loop->members)
    if (table_get(&builder->deciders, member) == member && !copy_branch(builder, member)) return false;
  LLVMBasicBlockRef first = table_get(&builder->values, table_get(&builder->deciders, loop->header));
  if (!first || !complete_phis(builder)) return false;
  /* Polly keeps no SCoP that writes nothing. */
  LLVMPositionBuilderAtEnd(builder->builder, builder->header);
  LLVMBuildStore(builder->builder, LLVMConstNull(LLVMGlobalGetValueType(builder->cell)), builder->cell);
  end_with_jump(builder, builder->entry, builder->preheader);
  end_with_jump(builder, builder->preheader, builder->header);
  end_with_jump(builder, builder->header, first);
  end_with_jump(builder, builder->latch, builder->header);
  LLVMPositionBuilderAtEnd(builder->builder, builder->exit);
  LLVMBuildRetVoid(builder->builder);
  return true;
}

/* The skeleton has a context of its own, so that Polly's remarks about it reach nobody. */
bool skeleton_build(Lifter *lifter, const Loop *loop, const Block *wanted, Skeleton *skeleton) {
  Builder builder = {lifter, loop, .skeleton = skeleton};
  if (!find_deciders(&builder) || (wanted && table_get(&builder.deciders, wanted) != wanted)) return false;
  builder.context = skeleton->context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("sluice.skeleton", builder.context);
  builder.function =
      LLVMAddFunction(module, "skeleton", LLVMFunctionType(LLVMVoidTypeInContext(builder.context), NULL, 0, false));
  builder.cell = LLVMAddGlobal(module, LLVMInt64TypeInContext(builder.context), "cell");
  builder.builder = LLVMCreateBuilderInContext(builder.context);
  bool is_complete = copy_loop(&builder);
  LLVMDisposeBuilder(builder.builder);
  return is_complete;
}

void skeleton_destroy(Skeleton *skeleton) {
  if (skeleton->context) LLVMContextDispose(skeleton->context);
}
